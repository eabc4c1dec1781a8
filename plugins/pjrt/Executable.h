// A compiled program, with what PJRT's callers ask about it.

#ifndef HLO_PLUGINS_PJRT_EXECUTABLE_H
#define HLO_PLUGINS_PJRT_EXECUTABLE_H

#include "passes/frontend/partition/ShardGrid.h"
#include "plugins/pjrt/Client.h"
#include "plugins/pjrt/Cost.h"
#include "plugins/pjrt/ForeignCall.h"

#include <atomic>

namespace mlir::hlo::pjrt {
/// The parameters or the results of a program, in the forms that the API has.
/// The API has a shard of each value for each partition. The code has each
/// distinct shard once.
struct ValueList {
  struct Shard {
    size_t valueIndex;
    /// One of those that have it.
    size_t partition;
  };

  void append(ArrayType type, const Memory &memory, ShardGrid grid,
              size_t partitionCount);
  size_t size() const { return types.size(); }
  /// The index in `shards`.
  size_t findShard(size_t valueIndex, size_t partition) const {
    return firstShards[valueIndex] + grids[valueIndex].getShardIndex(partition);
  }

  /// Of a shard.
  std::vector<ArrayType> types;
  /// Their MLIR types are valid only during the compilation.
  std::vector<ShardGrid> grids;
  /// In the order of the code's arguments or results.
  std::vector<Shard> shards;
  std::vector<size_t> firstShards;
  std::vector<int> memoryKindIndices;
  std::vector<ElementCode> elementCodes;
  /// The shapes, one after another.
  std::vector<int64_t> dimensions;
  std::vector<size_t> ranks;
  std::vector<const char *> memoryKinds;
  std::vector<size_t> memoryKindSizes;
  std::vector<const std::string *> layouts;
  /// Empty for a program on one device.
  std::vector<const char *> shardings;
  std::vector<size_t> shardingSizes;
  std::list<std::string> stringStorage;
};

/// Immutable once it is compiled. Programs of the same content share `code`.
struct CompiledProgram {
  /// The device on whose stream it runs.
  Device &getDevice() const { return *devices.front(); }

  /// For each partition.
  std::vector<Device *> devices;
  std::vector<LogicalDeviceIds> logicalIds;
  /// As the caller gave them.
  std::string source, compileOptions;
  std::string name;
  /// A digest of the settings, and of the program without its name and its
  /// locations.
  std::string fingerprint;
  ValueList parameters, results;
  ProgramCost cost;
  std::array<NamedValue, 2> costProperties;
  ForeignCalls foreignCalls;
  std::shared_ptr<hlo_runtime::Executable> code;
  /// Whether it takes less time than handing it to another thread.
  bool isCheap = false;
};

struct Executable {
  std::shared_ptr<const CompiledProgram> program;
};

struct LoadedExecutable {
  std::shared_ptr<const CompiledProgram> program;
  std::atomic<bool> isDeleted = false;
};
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_EXECUTABLE_H
