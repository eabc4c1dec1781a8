// Halo exchange: a device gets the elements that its windows reach from the
// devices beside it.

#include "mlir/IR/TypeUtilities.h"
#include "passes/frontend/partition/ShardBuilder.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

Value ShardBuilder::shiftShards(Value shard, const Mesh &mesh,
                                ArrayRef<unsigned> axes, int64_t distance) {
  SmallVector<int64_t> groups = mesh.getGroups(axes), pairs;
  int64_t count = mesh.countShards(axes);
  for (int64_t index : llvm::seq(std::ssize(groups)))
    if (int64_t source = index % count + distance;
        source >= 0 && source < count)
      pairs.append({groups[index + distance], groups[index]});
  return createPermute(shard, pairs);
}

Value ShardBuilder::exchangeHalo(Value shard, const Sharding &sharding,
                                 int64_t dim, int64_t wholeSize,
                                 HaloRange range, Value fill) {
  const Mesh &mesh = *sharding.mesh;
  const Axes &axes = sharding.dims[dim];
  int64_t count = mesh.countShards(axes), size = getShape(shard)[dim];
  // Relative to a device's own shard, its range begins at `start + drift * i`.
  int64_t drift = range.step - size;
  int64_t begin = range.start + std::min<int64_t>(drift * (count - 1), 0);
  int64_t end =
      range.start + std::max<int64_t>(drift * (count - 1), 0) + range.length;

  if (!fill)
    fill = createZero(getElementTypeOrSelf(shard));
  SmallVector<Value> pieces;
  for (int64_t position = begin; position < end;) {
    int64_t distance = llvm::divideFloorSigned(position, size);
    int64_t limit = distance <= -count  ? (1 - count) * size
                    : distance >= count ? end
                                        : (distance + 1) * size;
    Shape shape(getShape(shard));
    shape[dim] = std::min(limit, end) - position;
    Value piece =
        std::abs(distance) >= count
            ? splat(fill, shape)
            : slice(shard, dim, position - distance * size, shape[dim]);
    pieces.push_back(distance == 0 || std::abs(distance) >= count
                         ? piece
                         : shiftShards(piece, mesh, axes, distance));
    position += shape[dim];
  }
  Value result = pieces.size() == 1
                     ? pieces.front()
                     : mhlo::ConcatenateOp::create(*this, pieces, dim);

  Shape shape(getShape(shard));
  shape[dim] = range.length;
  if (drift != 0) {
    SmallVector<Value> starts(shape.size(), createIndex(0, {}));
    starts[dim] = getOffset(mesh, axes, drift, range.start - begin);
    result = mhlo::DynamicSliceOp::create(
        *this, cast<ShapedType>(shard.getType()).clone(shape), result, starts,
        getI64TensorAttr(shape));
  }
  if (range.start >= 0 &&
      range.start + range.step * (count - 1) + range.length <= wholeSize)
    return result;
  return fillOutside(result, dim,
                     getOffset(mesh, axes, range.step, range.start), wholeSize,
                     fill);
}
