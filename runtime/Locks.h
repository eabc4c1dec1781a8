// The runtime's mutexes. `fork` waits for all of them, so a child process finds
// each unlocked, and the data that it protects consistent.

#ifndef HLO_RUNTIME_LOCKS_H
#define HLO_RUNTIME_LOCKS_H

#include <mutex>

namespace hlo_runtime {
/// In lock order: the holder of one may acquire only those after it.
enum class LockId {
  Libraries,
  Modules,
  Devices,
  Loader,
  LapackQueue,
  Lapack,
  Tables,
  ThreadPool,
  RandomStates,
  Allocator,
  Last = Allocator
};

/// `hlo_fail` runs no destructors, so do not call it with the mutex held.
std::mutex &getMutex(LockId id);

/// Has `fork` wait for `LockId::Lapack` before it runs the handlers of the
/// libraries loaded so far. OpenBLAS's stops its threads, even during a call.
void lockLapackEarlyInFork();
} // namespace hlo_runtime

#endif // HLO_RUNTIME_LOCKS_H
