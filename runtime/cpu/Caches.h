// What the runtime keeps between calls, and `hlo_trim` releases. Each function
// leaves alone what another thread's call is using.

#ifndef HLO_RUNTIME_CPU_CACHES_H
#define HLO_RUNTIME_CPU_CACHES_H

namespace hlo_runtime {
void joinIdleThreads();
void freeScratchOfThisThread();
void freeUnusedTables();
void freeCachedBlocks();
} // namespace hlo_runtime

#endif // HLO_RUNTIME_CPU_CACHES_H
