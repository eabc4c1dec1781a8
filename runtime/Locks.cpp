#include "runtime/Locks.h"

#include <pthread.h>

using namespace hlo_runtime;

namespace {
/// Has a cache line of its own.
struct alignas(64) PaddedMutex : std::mutex {};
} // namespace

static constinit PaddedMutex mutexes[int(LockId::Last) + 1];

std::mutex &hlo_runtime::getMutex(LockId id) { return mutexes[int(id)]; }

/// How many of the mutexes this thread has locked for its `fork`.
static thread_local int lockedMutexCount = 0;

static void lockMutexesThrough(LockId last) {
  while (lockedMutexCount <= int(last))
    mutexes[lockedMutexCount++].lock();
}

static void unlockMutexes() {
  while (lockedMutexCount > 0)
    mutexes[--lockedMutexCount].unlock();
}

[[gnu::constructor]] static void registerLockForkHandlers() {
  pthread_atfork([] { lockMutexesThrough(LockId::Last); }, unlockMutexes,
                 unlockMutexes);
}

void hlo_runtime::lockLapackEarlyInFork() {
  // The handler that was registered last prepares first.
  pthread_atfork([] { lockMutexesThrough(LockId::Lapack); }, nullptr, nullptr);
}
