#include "passes/frontend/partition/ShardGrid.h"

#include "passes/frontend/partition/Mesh.h"
#include "passes/frontend/portable/Shardings.h"

using namespace mlir;
using namespace mlir::hlo;

ShardGrid ShardGrid::getWhole(Type type, int64_t partitionCount) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  int64_t rank = tensor ? tensor.getRank() : 0;
  return {type, SmallVector<int64_t>(rank, 1),
          SmallVector<int64_t>(partitionCount * rank, 0)};
}

FailureOr<ShardGrid> ShardGrid::compute(Operation *user,
                                        sdy::TensorShardingAttr sharding,
                                        Type whole, int64_t partitionCount) {
  ShardGrid grid = getWhole(whole, partitionCount);
  ArrayRef<sdy::DimensionShardingAttr> dimensions = sharding.getDimShardings();
  if (llvm::all_of(dimensions, [](auto d) { return d.getAxes().empty(); }))
    return grid;

  sdy::MeshAttr mesh = findMesh(user, sharding.getMeshOrRef());
  if (partition::countDevices(mesh) != partitionCount)
    return user->emitOpError("needs a mesh of the devices 0 to ")
           << partitionCount - 1 << " in " << sharding;
  partition::Meshes meshes(sharding.getMeshOrRef(), mesh, /*replicaCount=*/1);
  FailureOr<partition::Sharding> split = meshes.read(
      user, sharding.getMeshOrRef(),
      llvm::map_to_vector(dimensions, [](sdy::DimensionShardingAttr dimension) {
        return partition::Meshes::AxisRefs(dimension.getAxes());
      }));
  if (failed(split))
    return failure();
  auto type = dyn_cast<RankedTensorType>(whole);
  if (!type || !type.hasStaticShape() || !split->isEven(type.getShape()))
    return user->emitOpError("cannot split ")
           << whole << " evenly by " << sharding;
  return ShardGrid{type.clone(split->getShardShape(type.getShape())),
                   split->getShardCounts(), split->getPositions()};
}

int64_t ShardGrid::getShardIndex(int64_t partition) const {
  int64_t index = 0;
  for (auto [count, position] : llvm::zip(shardCounts, getPosition(partition)))
    index = index * count + position;
  return index;
}
