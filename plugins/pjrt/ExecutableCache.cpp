#include "plugins/pjrt/ExecutableCache.h"

#include <algorithm>

namespace mlir::hlo::pjrt {
ExecutableCache::Value ExecutableCache::find(std::string_view key) {
  std::lock_guard lock(mutex);
  auto entry = std::ranges::find(entries, key, &Entry::key);
  if (entry == entries.end())
    return nullptr;
  entries.splice(entries.begin(), entries, entry);
  return entry->executable;
}

void ExecutableCache::insert(std::string key, Value executable) {
  uint64_t codeBytes = executable->getMemoryUsage().codeBytes;
  // Destroyed after the lock is released.
  std::list<Entry> evicted;
  std::lock_guard lock(mutex);
  if (codeBytes > kMaxByteCount ||
      std::ranges::find(entries, key, &Entry::key) != entries.end())
    return;
  entries.push_front({std::move(key), std::move(executable), codeBytes});
  byteCount += codeBytes;
  while (entries.size() > kMaxEntryCount || byteCount > kMaxByteCount) {
    byteCount -= entries.back().byteCount;
    evicted.splice(evicted.end(), entries, std::prev(entries.end()));
  }
}
} // namespace mlir::hlo::pjrt
