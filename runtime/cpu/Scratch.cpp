// The block in which a thread's kernels keep their packed operands and tiles.

#include "runtime/Runtime.h"
#include "runtime/cpu/Caches.h"

#include <cstdlib>

using namespace hlo_runtime;

// These have no destructor: `exit` unloads libraries after it has destroyed the
// thread's objects.
static thread_local void *scratchBlock = nullptr;
static thread_local size_t scratchCapacity = 0;

void hlo_runtime::freeScratchOfThisThread() {
  std::free(scratchBlock);
  scratchBlock = nullptr;
  scratchCapacity = 0;
}

namespace {
struct ScratchOwner {
  ~ScratchOwner() { freeScratchOfThisThread(); }
};
} // namespace

void *hlo_thread_scratch(size_t bytes) {
  if (bytes <= scratchCapacity)
    return scratchBlock;
  static thread_local ScratchOwner owner;
  freeScratchOfThisThread();
  constexpr size_t kPage = 4096;
  size_t rounded = (bytes + kPage - 1) / kPage * kPage;
  scratchBlock = std::aligned_alloc(kPage, rounded);
  if (!scratchBlock)
    hlo_failf("out of memory: a kernel needs %zu bytes of scratch", bytes);
  scratchCapacity = rounded;
  return scratchBlock;
}
