#include "runtime/Stream.h"

#include <condition_variable>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

using namespace hlo_runtime;

/// Bounds the memory that the arguments of pending tasks hold.
static constexpr size_t kMaxPendingTaskCount = 64;

static thread_local Stream *currentStream = nullptr;

struct Stream::Queue {
  std::mutex mutex;
  std::condition_variable taskAdded, taskFinished;
  /// The first one stays in the list while it runs.
  std::list<std::pair<Task, Event>> tasks;
  bool isStopping = false;
  std::thread worker;
};

Stream::Stream(std::shared_ptr<Device> device)
    : device(std::move(device)), queue(std::make_unique<Queue>()) {}

Stream::~Stream() {
  if (!queue->worker.joinable())
    return;
  {
    std::lock_guard lock(queue->mutex);
    queue->isStopping = true;
  }
  queue->taskAdded.notify_one();
  queue->worker.join();
}

Event Stream::enqueue(Task task, Event event) {
  std::unique_lock lock(queue->mutex);
  try {
    if (!queue->worker.joinable())
      queue->worker = std::thread(&Stream::runTasks, this);
  } catch (const std::system_error &error) {
    lock.unlock();
    task = nullptr;
    event.complete(createError(
        std::string("cannot start the thread of a stream: ") + error.what()));
    return event;
  }
  if (currentStream != this)
    queue->taskFinished.wait(
        lock, [&] { return queue->tasks.size() < kMaxPendingTaskCount; });
  queue->tasks.emplace_back(std::move(task), event);
  lock.unlock();
  queue->taskAdded.notify_one();
  return event;
}

void Stream::runTasks() {
  Scope scope(*this);
  while (true) {
    std::unique_lock lock(queue->mutex);
    queue->taskAdded.wait(
        lock, [&] { return queue->isStopping || !queue->tasks.empty(); });
    if (queue->tasks.empty())
      return;
    auto [task, event] = std::move(queue->tasks.front());
    lock.unlock();
    Status status = task();
    // A thread that has waited for `event` may donate the task's buffers.
    task = nullptr;
    lock.lock();
    queue->tasks.pop_front();
    lock.unlock();
    queue->taskFinished.notify_all();
    event.complete(std::move(status));
  }
}

bool Stream::isIdle() const {
  std::lock_guard lock(queue->mutex);
  return queue->tasks.empty();
}

void Stream::synchronize() {
  if (!isIdle())
    std::ignore = enqueue([] { return Status(); }).wait();
}

Stream *Stream::getCurrent() { return currentStream; }

Stream::Scope::Scope(Stream &stream)
    : previous(std::exchange(currentStream, &stream)) {}

Stream::Scope::~Scope() { currentStream = previous; }
