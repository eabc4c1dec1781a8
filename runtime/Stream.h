// An ordered queue of work for a device.

#ifndef HLO_RUNTIME_STREAM_H
#define HLO_RUNTIME_STREAM_H

#include "runtime/Device.h"
#include "runtime/Event.h"

namespace hlo_runtime {
/// Runs tasks in order on a thread of its own, which the first task starts.
/// Thread-safe. The streams of a GPU share its one hardware queue.
class Stream {
public:
  using Task = std::move_only_function<Status()>;

  explicit Stream(std::shared_ptr<Device> device);
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  /// Waits for the tasks, so no task may destroy its stream.
  ~Stream();

  const std::shared_ptr<Device> &getDevice() const { return device; }

  /// `event` completes with the task's status, after the task is destroyed.
  /// Blocks while 64 tasks are pending, unless it is called by one.
  Event enqueue(Task task, Event event = Event::createPending());
  /// Whether every task has finished.
  bool isIdle() const;
  /// Waits for the tasks that have been enqueued.
  void synchronize();

  /// The stream of the task or the executable that this thread is running, or
  /// null. A host callback that waits for a task of that stream may deadlock.
  static Stream *getCurrent();

  /// Makes a stream the current one of this thread, until it is destroyed.
  class Scope {
  public:
    explicit Scope(Stream &stream);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    Stream *previous;
  };

private:
  struct Queue;
  void runTasks();

  std::shared_ptr<Device> device;
  std::unique_ptr<Queue> queue;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_STREAM_H
