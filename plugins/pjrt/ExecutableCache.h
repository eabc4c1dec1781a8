// The executables that were used last, by the content of their programs.

#ifndef HLO_PLUGINS_PJRT_EXECUTABLECACHE_H
#define HLO_PLUGINS_PJRT_EXECUTABLECACHE_H

#include "runtime/Executable.h"

#include <list>
#include <mutex>

namespace mlir::hlo::pjrt {
/// Thread-safe. Evicts the least recently used entries.
class ExecutableCache {
public:
  using Value = std::shared_ptr<hlo_runtime::Executable>;

  /// Null if there is no such entry.
  Value find(std::string_view key);
  void insert(std::string key, Value executable);

private:
  static constexpr size_t kMaxEntryCount = 256;
  /// Of machine code and constants.
  static constexpr uint64_t kMaxByteCount = 64 << 20;

  struct Entry {
    std::string key;
    Value executable;
    uint64_t byteCount;
  };

  std::mutex mutex;
  /// The most recently used is first.
  std::list<Entry> entries;
  uint64_t byteCount = 0;
};
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_EXECUTABLECACHE_H
