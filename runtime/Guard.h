// What the allocator and the threads know of the call in progress.

#ifndef HLO_RUNTIME_GUARD_H
#define HLO_RUNTIME_GUARD_H

#include "runtime/Runtime.h"

#include <cstdint>

namespace hlo_runtime {
/// Names one call of compiled code, on every thread that works for it; 0 is
/// none.
using CallId = uint64_t;

CallId createCallId();
CallId getCurrentCall();

/// Runs `body` as a part of `call`. Returns null or the failure's message.
const char *runGuarded(CallId call, void (*body)(void *), void *context);

template <typename Body>
const char *runGuarded(CallId call, Body body) {
  return runGuarded(
      call, [](void *body) { (*static_cast<Body *>(body))(); }, &body);
}

/// Runs `body` while a `Scope` exists, which is destroyed even if `body` fails.
template <typename Scope, typename Body>
void runInScope(Body body) {
  const char *failure = [&] {
    Scope scope;
    return runGuarded(getCurrentCall(), body);
  }();
  if (failure)
    hlo_fail(failure);
}

/// Returns a copy of `message` that lasts until this thread's next failure.
const char *storeFailure(const char *message);
} // namespace hlo_runtime

#endif // HLO_RUNTIME_GUARD_H
