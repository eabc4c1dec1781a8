#include "runtime/Event.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <vector>

using namespace hlo_runtime;

struct Event::State {
  std::mutex mutex;
  std::condition_variable readyCondition;
  /// `status` is immutable once this is set.
  std::atomic<bool> isReady = false;
  Status status;
  std::vector<Callback> callbacks;
};

Event Event::createPending() {
  Event event;
  event.state = std::make_shared<State>();
  return event;
}

void Event::complete(Status status) const {
  // A waiter or a callback may destroy this handle.
  std::shared_ptr<State> shared = state;
  std::vector<Callback> callbacks;
  {
    std::lock_guard lock(shared->mutex);
    shared->status = std::move(status);
    shared->isReady = true;
    callbacks.swap(shared->callbacks);
  }
  shared->readyCondition.notify_all();
  for (Callback &callback : callbacks)
    callback(shared->status);
}

bool Event::isReady() const { return !state || state->isReady; }

Status Event::wait() const {
  if (!state)
    return {};
  if (!state->isReady) {
    std::unique_lock lock(state->mutex);
    state->readyCondition.wait(lock, [&] { return state->isReady.load(); });
  }
  return state->status;
}

void Event::callWhenReady(Callback callback) const {
  if (!isReady()) {
    std::lock_guard lock(state->mutex);
    if (!state->isReady)
      return state->callbacks.push_back(std::move(callback));
  }
  callback(wait());
}
