// The host's caching allocator, for the rest of the runtime.

#ifndef HLO_RUNTIME_CPU_ALLOCATOR_H
#define HLO_RUNTIME_CPU_ALLOCATOR_H

#include "runtime/Device.h"

namespace hlo_runtime {
/// Like `hlo_try_alloc`. The block is freed if the call `owner` fails.
void *allocateHostBlock(size_t bytes, CallId owner);

/// As `Device::claimBlock`, `freeBlocks` and `getMemoryStatistics`.
bool claimHostBlock(const void *block, CallId call);
void freeHostBlocks(CallId call);
MemoryStatistics getHostMemoryStatistics();
} // namespace hlo_runtime

#endif // HLO_RUNTIME_CPU_ALLOCATOR_H
