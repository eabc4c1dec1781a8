// The worker threads that help one calling thread.

#ifndef HLO_RUNTIME_CPU_THREADPOOL_H
#define HLO_RUNTIME_CPU_THREADPOOL_H

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

namespace hlo_runtime {
/// Lets one thread wait for a condition: it spins at first, and then sleeps.
class alignas(64) Waiter {
public:
  template <typename Condition>
  void waitUntil(Condition condition);

  /// The change to the condition must precede this in the sequentially
  /// consistent order.
  void wake();

private:
  std::atomic<int> isSleeping = 0;
};

/// Only one thread at a time may use a thread pool.
class ThreadPool {
public:
  /// Returns null, or the message of a failure, which must last until the
  /// thread's next failure.
  using Task = const char *(*)(const void *context, int index, int count);

  ThreadPool();
  /// Joins the workers.
  ~ThreadPool();

  /// Runs `task` for each index in [0, count): 0 on this thread, and each other
  /// on the worker of that index, unless it starts too late. `count` is
  /// `threadCount`, or less if the system refuses a thread. Returns null, or
  /// the failure of the lowest index, which lasts until this thread's next run.
  const char *run(Task task, const void *context, int threadCount);

private:
  class Worker;

  std::vector<std::unique_ptr<Worker>> workers;
  Waiter caller;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_CPU_THREADPOOL_H
