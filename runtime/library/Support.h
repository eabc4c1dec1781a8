// What the library's routines share.

#ifndef HLO_RUNTIME_LIBRARY_SUPPORT_H
#define HLO_RUNTIME_LIBRARY_SUPPORT_H

#include "runtime/Locks.h"
#include "runtime/Runtime.h"

#include <dlfcn.h>

#define HLO_INLINE [[gnu::always_inline]] inline

namespace hlo_runtime {

/// A symbol of a system library, or null. The library is opened only now, since
/// linking it would slow the start of every program.
inline void *findSymbol(const char *library, const char *symbol) {
  // A forked child must not inherit a library that is half loaded.
  std::lock_guard lock(getMutex(LockId::Loader));
  void *handle = dlopen(library, RTLD_LAZY);
  return handle ? dlsym(handle, symbol) : nullptr;
}

/// Like `findSymbol`, but fails instead of returning null.
template <typename Function = void>
Function *loadFunction(const char *library, const char *package,
                       const char *symbol) {
  void *function = findSymbol(library, symbol);
  if (!function)
    hlo_failf("%s; install the package %s", dlerror(), package);
  return reinterpret_cast<Function *>(function);
}

#ifdef __x86_64__
template <auto Task>
[[gnu::target("avx512f,fma")]] void withAvx512(void *context, int64_t begin,
                                               int64_t end) {
  Task(context, begin, end);
}
template <auto Task>
[[gnu::target("avx2,fma")]] void withAvx2(void *context, int64_t begin,
                                          int64_t end) {
  Task(context, begin, end);
}
#endif

inline bool hasAvx512() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

/// Runs an HLO_INLINE task as compiled for this CPU's vectors. `target_clones`
/// will not do: its resolvers can run before the library is relocated.
template <auto Task, auto Avx512Task = Task>
void withBestVectors(void *context, int64_t begin, int64_t end) {
#ifdef __x86_64__
  if (hasAvx512())
    return withAvx512<Avx512Task>(context, begin, end);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return withAvx2<Task>(context, begin, end);
#endif
  Task(context, begin, end);
}

/// Runs `task` on [0, count), on several threads if that touches enough
/// elements to pay for them.
inline void runTasks(void (*task)(void *, int64_t, int64_t), void *context,
                     int64_t count, int64_t elements) {
  constexpr int64_t kThreadedElements = 8192;
  if (elements < kThreadedElements)
    task(context, 0, count);
  else
    hlo_parallel_for(task, context, count);
}

/// Like `runTasks`, for a function of a range's begin and end.
template <typename Task>
void runRanges(int64_t count, int64_t elements, Task task) {
  auto callTask = [](void *context, int64_t begin, int64_t end) {
    (*static_cast<Task *>(context))(begin, end);
  };
  runTasks(callTask, &task, count, elements);
}

} // namespace hlo_runtime

#endif // HLO_RUNTIME_LIBRARY_SUPPORT_H
