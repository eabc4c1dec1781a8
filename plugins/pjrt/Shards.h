// Cuts arrays into shards and joins them, in the IR; and describes shardings.

#ifndef HLO_PLUGINS_PJRT_SHARDS_H
#define HLO_PLUGINS_PJRT_SHARDS_H

#include "mlir/IR/Builders.h"
#include "passes/frontend/partition/ShardGrid.h"

namespace mlir::hlo::pjrt {
/// Also refuses a sharding with unreduced axes. `sharding` may be null.
FailureOr<ShardGrid> computeShardGrid(Operation *user,
                                      sdy::TensorShardingAttr sharding,
                                      Type whole, int64_t partitionCount);

/// The block of `whole` that is of `type` and at `position`, counted in blocks.
Value createBlockSlice(ImplicitLocOpBuilder &b, Value whole, Type type,
                       ArrayRef<int64_t> position);
Value createConcatenation(ImplicitLocOpBuilder &b, ValueRange parts,
                          int64_t dim);
/// `shards` are in the order of `ShardGrid::getShardIndex`.
Value joinShards(ImplicitLocOpBuilder &b, ArrayRef<Value> shards,
                 const ShardGrid &grid);

/// An `xla.OpSharding` message.
std::string serializeSharding(const ShardGrid &grid, int64_t partitionCount);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_SHARDS_H
