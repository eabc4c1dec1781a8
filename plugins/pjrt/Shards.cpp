#include "plugins/pjrt/Shards.h"

#include "dialects/stablehlo/StablehloOps.h"
#include "plugins/pjrt/Protobuf.h"

namespace mlir::hlo::pjrt {
FailureOr<ShardGrid> computeShardGrid(Operation *user,
                                      sdy::TensorShardingAttr sharding,
                                      Type whole, int64_t partitionCount) {
  if (!sharding || partitionCount == 1)
    return ShardGrid::getWhole(whole, partitionCount);
  if (!sharding.getUnreducedAxes().empty())
    return user->emitOpError("has the sharding ")
           << sharding << ", but unreduced axes are not supported";
  return ShardGrid::compute(user, sharding, whole, partitionCount);
}

Value createBlockSlice(ImplicitLocOpBuilder &b, Value whole, Type type,
                       ArrayRef<int64_t> position) {
  if (whole.getType() == type)
    return whole;
  SmallVector<int64_t> starts, limits, strides(position.size(), 1);
  for (auto [size, index] :
       llvm::zip(cast<ShapedType>(type).getShape(), position)) {
    starts.push_back(index * size);
    limits.push_back((index + 1) * size);
  }
  return stablehlo::SliceOp::create(b, type, whole, starts, limits, strides);
}

Value createConcatenation(ImplicitLocOpBuilder &b, ValueRange parts,
                          int64_t dim) {
  if (parts.size() == 1)
    return parts.front();
  return stablehlo::ConcatenateOp::create(b, parts, dim);
}

Value joinShards(ImplicitLocOpBuilder &b, ArrayRef<Value> shards,
                 const ShardGrid &grid) {
  SmallVector<Value> parts(shards);
  for (int64_t dim = std::ssize(grid.shardCounts); dim-- > 0;) {
    SmallVector<Value> joined;
    for (ArrayRef<Value> rest = parts; !rest.empty();
         rest = rest.drop_front(grid.shardCounts[dim]))
      joined.push_back(
          createConcatenation(b, rest.take_front(grid.shardCounts[dim]), dim));
    parts = std::move(joined);
  }
  return parts.front();
}

std::string serializeSharding(const ShardGrid &grid, int64_t partitionCount) {
  // The numbers are those of xla/xla_data.proto. The default is replication.
  enum Field { kType = 1, kTileCounts = 3, kDevices, kIsLastReplicated = 6 };
  constexpr uint64_t kTiledType = 3;
  std::string message;
  if (grid.isWhole())
    return message;
  appendIntegerField(message, kType, kTiledType);
  for (int64_t count : grid.shardCounts)
    appendIntegerField(message, kTileCounts, count);
  if (int64_t copyCount = partitionCount / llvm::product_of(grid.shardCounts);
      copyCount > 1) {
    appendIntegerField(message, kTileCounts, copyCount);
    appendIntegerField(message, kIsLastReplicated, 1);
  }
  auto partitions = llvm::to_vector(llvm::seq(partitionCount));
  std::ranges::sort(partitions, {}, [&](int64_t partition) {
    return std::pair(grid.getShardIndex(partition), partition);
  });
  for (int64_t partition : partitions)
    appendIntegerField(message, kDevices, partition);
  return message;
}
} // namespace mlir::hlo::pjrt
