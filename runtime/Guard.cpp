// Turns a failure deep in compiled code into an error that the caller gets.

#include "runtime/Guard.h"
#include "runtime/Runtime.h"
#include "runtime/cpu/Allocator.h"

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>

using namespace hlo_runtime;

namespace {
struct Guard {
  CallId call;
  Guard *outer;
  std::jmp_buf target;
};
} // namespace

static thread_local Guard *innermost = nullptr;
/// Has no destructor, since exit handlers run after those of thread-locals.
static thread_local char lastFailure[8192];

CallId hlo_runtime::createCallId() {
  static std::atomic<CallId> lastCall;
  return ++lastCall;
}

CallId hlo_runtime::getCurrentCall() { return innermost ? innermost->call : 0; }

const char *hlo_runtime::runGuarded(CallId call, void (*body)(void *),
                                    void *context) {
  Guard guard;
  guard.call = call;
  guard.outer = innermost;
  innermost = &guard;
  if (setjmp(guard.target)) {
    innermost = guard.outer;
    return lastFailure;
  }
  body(context);
  innermost = guard.outer;
  return nullptr;
}

const char *hlo_guard(void (*body)(void *), void *context) {
  CallId call = createCallId();
  const char *failure = runGuarded(call, body, context);
  if (failure)
    freeHostBlocks(call);
  return failure;
}

const char *hlo_runtime::storeFailure(const char *message) {
  // `message` may be this very buffer.
  size_t length = strnlen(message, sizeof(lastFailure) - 1);
  std::memmove(lastFailure, message, length);
  lastFailure[length] = '\0';
  return lastFailure;
}

void hlo_fail(const char *message) {
  if (!innermost) {
    std::fflush(stdout);
    std::fprintf(stderr, "error: %s\n", message);
    std::_Exit(1);
  }
  storeFailure(message);
  std::longjmp(innermost->target, 1);
}

void hlo_failf(const char *format, ...) {
  char message[2048];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  hlo_fail(message);
}

namespace {
struct Stack {
  Stack() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes))
      return;
    pthread_attr_getstack(&attributes, &end, &bytes);
    pthread_attr_destroy(&attributes);
  }
  void *end = nullptr;
  size_t bytes = 0;
};
} // namespace

void hlo_check_stack() {
  // For the buffers of the next function, and for its kernels.
  constexpr size_t kReserve = 256 << 10;
  static thread_local const Stack stack;
  uintptr_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) -
                   reinterpret_cast<uintptr_t>(stack.end);
  if (left < std::min(kReserve, stack.bytes / 2))
    hlo_failf("calls nest too deep for this thread's stack of %zu KiB",
              stack.bytes >> 10);
}
