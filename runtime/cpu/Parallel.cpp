// Runs a kernel's iterations on a pool of threads.

#include "runtime/Guard.h"
#include "runtime/Locks.h"
#include "runtime/Runtime.h"
#include "runtime/cpu/Caches.h"
#include "runtime/cpu/ResourceLimits.h"
#include "runtime/cpu/ThreadPool.h"

#include <algorithm>
#include <bitset>
#include <chrono>
#include <cstdlib>
#include <pthread.h>

using namespace hlo_runtime;

namespace {
constexpr int kMaxThreadCount = 1024;

/// A loop that has taken this long has its shares cut into pieces, which idle
/// threads steal. A shorter one would lose more by leaving its data's cache.
constexpr std::chrono::microseconds kMinStealingDuration(100);
/// Where the pieces of a share start, in sixteenths. They are few because a
/// task may pack an operand again at the start of each.
constexpr int kPieceStarts[] = {0, 9, 13, 15, 16};
constexpr int kPieceCount = std::size(kPieceStarts) - 1;

struct alignas(64) PieceCounter {
  std::atomic<int> next;
};

/// Each concurrent caller has a thread pool. It takes the first that is free,
/// which keeps the later ones small.
struct PoolSlot {
  std::unique_ptr<ThreadPool> threadPool;
  /// By a hash of the task and its count: whether its last run was long.
  std::bitset<4093> isLongLoop;
  /// For each share of the current loop.
  std::vector<PieceCounter> pieceCounters;
  bool isBusy = false;
  PoolSlot *next = nullptr;
};

/// Has no destructor, since other threads may still call during `exit`.
struct PoolList {
  PoolSlot *slots = nullptr;
  int callerCount = 0;
};

struct Loop {
  void (*task)(void *, int64_t, int64_t);
  void *context;
  int64_t count;
  CallId call;
  /// Null if each thread runs only its own share.
  PieceCounter *pieceCounters;
};
} // namespace

static constinit PoolList pools;
/// Each is 0 until it is set.
static std::atomic<int> chosenThreadCount, defaultThreadCount;
static thread_local bool isInParallelLoop = false;

static int readDefaultThreadCount() {
  if (const char *text = std::getenv("OMP_NUM_THREADS"))
    if (long count = std::strtol(text, nullptr, 10); count > 0)
      return std::min<long>(count, kMaxThreadCount);
  return std::min(countUsableCpus(), kMaxThreadCount);
}

void hlo_set_thread_count(int count) {
  chosenThreadCount = std::clamp(count, 0, kMaxThreadCount);
}

int hlo_get_thread_count() {
  if (int count = chosenThreadCount)
    return count;
  if (int count = defaultThreadCount)
    return count;
  return defaultThreadCount = readDefaultThreadCount();
}

/// Returns the slot, and the number of callers, this one included.
static std::pair<PoolSlot *, int> acquireSlot() {
  std::lock_guard lock(getMutex(LockId::ThreadPool));
  PoolSlot **link = &pools.slots;
  while (*link && (*link)->isBusy)
    link = &(*link)->next;
  if (!*link)
    *link = new PoolSlot;
  (*link)->isBusy = true;
  return {*link, ++pools.callerCount};
}

static void releaseSlot(PoolSlot &slot) {
  std::lock_guard lock(getMutex(LockId::ThreadPool));
  slot.isBusy = false;
  --pools.callerCount;
}

void hlo_runtime::joinIdleThreads() {
  // Destroyed, and so joined, after the lock is released.
  std::vector<std::unique_ptr<ThreadPool>> idlePools;
  std::lock_guard lock(getMutex(LockId::ThreadPool));
  for (PoolSlot *slot = pools.slots; slot; slot = slot->next)
    if (!slot->isBusy)
      idlePools.push_back(std::move(slot->threadPool));
}

/// A forked child has none of the pool's threads, and may get other CPUs.
[[gnu::constructor]] static void registerPoolForkHandler() {
  pthread_atfork(nullptr, nullptr, [] {
    pools = {};
    defaultThreadCount = 0;
  });
}

static void runShares(const Loop &loop, int index, int shareCount) {
  int64_t size = loop.count / shareCount, remainder = loop.count % shareCount;
  auto runPieces = [&](int share, int first, int last) {
    int64_t start = share * size + std::min<int64_t>(share, remainder);
    int64_t length = size + (share < remainder);
    auto locate = [&](int piece) {
      return start + static_cast<int64_t>(static_cast<__int128>(length) *
                                          kPieceStarts[piece] / 16);
    };
    if (locate(first) < locate(last))
      loop.task(loop.context, locate(first), locate(last));
  };
  if (!loop.pieceCounters)
    return runPieces(index, 0, kPieceCount);
  for (int offset = 0; offset < shareCount; ++offset) {
    int share = (index + offset) % shareCount;
    std::atomic<int> &next = loop.pieceCounters[share].next;
    for (int piece; next < kPieceCount && (piece = next++) < kPieceCount;)
      runPieces(share, piece, piece + 1);
  }
}

static const char *runThread(const void *context, int index, int threadCount) {
  const Loop &loop = *static_cast<const Loop *>(context);
  isInParallelLoop = true;
  const char *failure =
      runGuarded(loop.call, [&] { runShares(loop, index, threadCount); });
  isInParallelLoop = false;
  return failure;
}

static PieceCounter *resetPieceCounters(PoolSlot &slot, int shareCount) {
  if (std::ssize(slot.pieceCounters) < shareCount)
    slot.pieceCounters = std::vector<PieceCounter>(shareCount);
  for (int share = 0; share < shareCount; ++share)
    slot.pieceCounters[share].next.store(0, std::memory_order_relaxed);
  return slot.pieceCounters.data();
}

void hlo_parallel_for(void (*task)(void *, int64_t, int64_t), void *context,
                      int64_t count) {
  if (count <= 0)
    return;
  int threadCount = hlo_get_thread_count();
  if (threadCount == 1 || count == 1 || isInParallelLoop)
    return task(context, 0, count);

  auto [slot, callerCount] = acquireSlot();
  if (!slot->threadPool)
    slot->threadPool = std::make_unique<ThreadPool>();
  threadCount = std::clamp<int64_t>(threadCount / callerCount, 1, count);
  size_t key =
      (reinterpret_cast<uintptr_t>(task) + count) % slot->isLongLoop.size();
  bool steals = slot->isLongLoop[key] && 1 < threadCount && threadCount < count;
  Loop loop = {task, context, count, getCurrentCall(),
               steals ? resetPieceCounters(*slot, threadCount) : nullptr};
  auto start = std::chrono::steady_clock::now();
  const char *failure = slot->threadPool->run(runThread, &loop, threadCount);
  slot->isLongLoop[key] =
      std::chrono::steady_clock::now() - start > kMinStealingDuration;
  releaseSlot(*slot);
  if (failure)
    hlo_fail(failure);
}
