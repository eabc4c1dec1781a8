// The completion of asynchronous work.

#ifndef HLO_RUNTIME_EVENT_H
#define HLO_RUNTIME_EVENT_H

#include "runtime/Error.h"

#include <functional>
#include <memory>

namespace hlo_runtime {
/// A thread-safe handle: its copies share one state.
class Event {
public:
  using Callback = std::move_only_function<void(const Status &)>;

  /// An event that has succeeded already. It allocates nothing.
  Event() = default;
  /// An event that is ready once `complete` has been called, exactly once.
  static Event createPending();
  void complete(Status status) const;

  bool isReady() const;
  Status wait() const;
  /// Calls `callback` now if the event is ready, or else in `complete`.
  void callWhenReady(Callback callback) const;

private:
  struct State;
  std::shared_ptr<State> state;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_EVENT_H
