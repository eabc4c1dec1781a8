#include "runtime/cpu/Caches.h"

#include "runtime/Runtime.h"

using namespace hlo_runtime;

void hlo_trim() {
  joinIdleThreads();
  freeScratchOfThisThread();
  freeUnusedTables();
  freeCachedBlocks();
}
