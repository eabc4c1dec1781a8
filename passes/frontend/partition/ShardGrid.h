// Where the shard of each partition lies in a sharded array.

#ifndef HLO_PASSES_FRONTEND_PARTITION_SHARDGRID_H
#define HLO_PASSES_FRONTEND_PARTITION_SHARDGRID_H

#include "dialects/sdy/SdyOps.h"

namespace mlir::hlo {
struct ShardGrid {
  /// The grid of an array of which each partition has all.
  static ShardGrid getWhole(Type type, int64_t partitionCount);
  /// Reports an error at `user` unless `sharding` splits `whole` evenly. It
  /// disregards unreduced axes.
  static FailureOr<ShardGrid> compute(Operation *user,
                                      sdy::TensorShardingAttr sharding,
                                      Type whole, int64_t partitionCount);

  bool isWhole() const { return llvm::product_of(shardCounts) == 1; }
  /// For each dimension, the number of shards before that of `partition`.
  ArrayRef<int64_t> getPosition(int64_t partition) const {
    return ArrayRef(positions).slice(partition * shardCounts.size(),
                                     shardCounts.size());
  }
  /// The position of `partition`, as a row-major index into the grid.
  int64_t getShardIndex(int64_t partition) const;

  Type shardType;
  /// For each dimension.
  SmallVector<int64_t> shardCounts;
  /// A row for each partition.
  SmallVector<int64_t> positions;
};
} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_PARTITION_SHARDGRID_H
