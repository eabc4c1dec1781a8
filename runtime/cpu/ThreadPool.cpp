#include "runtime/cpu/ThreadPool.h"

#include "runtime/cpu/ResourceLimits.h"

#include <algorithm>
#include <chrono>
#include <fenv.h>
#include <span>
#include <string>
#include <system_error>
#include <thread>

using namespace hlo_runtime;
using namespace std::chrono_literals;

/// After this, a waiting thread lets others have its core.
static constexpr auto kYieldDelay = 30us;
/// After this, it sleeps. Waking it then adds little to the time it has waited.
static constexpr auto kSleepDelay = 2ms;

static void pauseCpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Returns false on timeout.
template <typename Condition>
static bool spinUntil(Condition condition) {
  auto poll = [&] {
    constexpr int kPollCount = 64;
    for (int i = 0; i < kPollCount; ++i, pauseCpu())
      if (condition())
        return true;
    return false;
  };
  if (poll())
    return true;
  for (auto start = std::chrono::steady_clock::now(); !poll();) {
    auto elapsed = std::chrono::steady_clock::now() - start;
    if (elapsed > kSleepDelay)
      return false;
    if (elapsed > kYieldDelay)
      std::this_thread::yield();
  }
  return true;
}

template <typename Condition>
void Waiter::waitUntil(Condition condition) {
  while (!spinUntil(condition)) {
    isSleeping = 1;
    if (!condition())
      isSleeping.wait(1);
    isSleeping = 0;
  }
}

void Waiter::wake() {
  if (isSleeping) {
    isSleeping = 0;
    isSleeping.notify_one();
  }
}

namespace {
struct Job {
  ThreadPool::Task task;
  const void *context;
  int count;
  /// The caller's rounding and subnormal modes, so that a result does not
  /// depend on the thread that computes it.
  femode_t floatMode;
};
} // namespace

class alignas(64) ThreadPool::Worker {
public:
  Worker(int index, Waiter &caller)
      : index(index), caller(caller), thread(&Worker::serve, this) {}

  ~Worker() {
    state = State::Stopping;
    waiter.wake();
    thread.join();
  }

  /// A fence and `wake` must follow.
  void assign(const Job &next) {
    job = next;
    state.store(State::Assigned, std::memory_order_release);
  }
  void wake() { waiter.wake(); }

  /// Waits for the job, or runs it here if the worker has not started it.
  const char *finish() {
    if (claim(State::Idle))
      return job.task(job.context, index, job.count);
    caller.waitUntil([&] { return state == State::Idle; });
    return failure;
  }

private:
  enum class State { Idle, Assigned, Running, Stopping };

  bool claim(State next) {
    State expected = State::Assigned;
    return state == expected && state.compare_exchange_strong(expected, next);
  }

  void serve() {
    undoDefaultBinding();
    while (state != State::Stopping) {
      waiter.waitUntil([&] { return state != State::Idle; });
      if (!claim(State::Running))
        continue;
      fesetmode(&job.floatMode);
      failure = job.task(job.context, index, job.count);
      state = State::Idle;
      caller.wake();
    }
  }

  // What the two threads exchange lies in one cache line.
  std::atomic<State> state = State::Idle;
  const int index;
  Job job = {};
  const char *failure = nullptr;
  Waiter &caller;

  Waiter waiter;
  std::thread thread;
};

ThreadPool::ThreadPool() = default;

// The workers use `caller` until they are joined.
ThreadPool::~ThreadPool() { workers.clear(); }

const char *ThreadPool::run(Task task, const void *context, int threadCount) {
  try {
    while (std::ssize(workers) + 1 < threadCount)
      workers.push_back(std::make_unique<Worker>(workers.size() + 1, caller));
  } catch (const std::system_error &) {
    threadCount = workers.size() + 1;
  }

  Job job = {task, context, threadCount, {}};
  fegetmode(&job.floatMode);
  std::span active(workers.data(), threadCount - 1);
  // One fence for all, so that the stores' cache misses overlap.
  for (auto &worker : active)
    worker->assign(job);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (auto &worker : active)
    worker->wake();

  const char *firstFailure = nullptr;
  auto record = [&](const char *failure) {
    if (!failure || firstFailure)
      return;
    static thread_local std::string message;
    firstFailure = message.assign(failure).c_str();
  };
  record(task(context, 0, threadCount));
  for (auto &worker : active)
    record(worker->finish());
  return firstFailure;
}
