// Gives a forked child other random numbers than its parent and its siblings.

#include "runtime/Locks.h"
#include "runtime/Runtime.h"

#include <atomic>
#include <pthread.h>
#include <vector>

using namespace hlo_runtime;

/// Never destroyed: programs unregister from global destructors.
static auto &rngCounters = *new std::vector<uint64_t *>;
static std::atomic<uint64_t> forkCount;
/// The ordinal of the `fork` that this thread is in.
static thread_local uint64_t forkOrdinal;

void hlo_register_rng_state(uint64_t *counter) {
  std::lock_guard lock(getMutex(LockId::RandomStates));
  rngCounters.push_back(counter);
}

void hlo_unregister_rng_state(uint64_t *counter) {
  std::lock_guard lock(getMutex(LockId::RandomStates));
  std::erase(rngCounters, counter);
}

/// Output `ordinal` of the SplitMix64 generator.
static uint64_t deriveStream(uint64_t seed, uint64_t ordinal) {
  uint64_t bits = seed + ordinal * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

/// Draws use up only the low word of a counter, so the high one names a stream.
[[gnu::constructor]] static void registerRandomForkHandlers() {
  pthread_atfork([] { forkOrdinal = ++forkCount; }, nullptr,
                 [] {
                   for (uint64_t *counter : rngCounters)
                     counter[1] = deriveStream(counter[1], forkOrdinal);
                 });
}
