// Builds the mhlo ops that cut, mask and exchange shards.

#ifndef HLO_PASSES_FRONTEND_PARTITION_SHARDBUILDER_H
#define HLO_PASSES_FRONTEND_PARTITION_SHARDBUILDER_H

#include "dialects/mhlo/MhloOps.h"
#include "passes/frontend/partition/Plans.h"

namespace mlir::hlo::partition {
/// Shard `i` needs `length` elements, from index `start + i * step` on.
struct HaloRange {
  int64_t start, step, length;
};

class ShardBuilder : public ImplicitLocOpBuilder {
public:
  ShardBuilder(Location loc, const Meshes &meshes, Listener *listener)
      : ImplicitLocOpBuilder(loc, loc.getContext(), listener), meshes(meshes) {}

  /// Moves `shard`, of a tensor of type `whole`, as `plan` says. `combiner` is
  /// the op for partial results.
  Value reshard(Value shard, RankedTensorType whole, const Sharding &from,
                const ReshardPlan &plan, StringRef combiner = "");
  /// Joins the shards along `axes`, in dimension `dim`.
  Value allGather(Value shard, const Mesh &mesh, ArrayRef<unsigned> axes,
                  int64_t dim);

  /// This device's `range` along `dim`. Outside the whole tensor, it holds the
  /// scalar `fill`, or zero.
  Value exchangeHalo(Value shard, const Sharding &sharding, int64_t dim,
                     int64_t wholeSize, HaloRange range, Value fill);

  /// A tensor<i64>: `base` plus `scale` times the index of this device's shard.
  Value getOffset(const Mesh &mesh, ArrayRef<unsigned> axes, int64_t scale,
                  int64_t base = 0);
  /// Puts the scalar `fill`, or zero, in the padding of `shard` along `dim`.
  Value fillPadding(Value shard, const Sharding &sharding, int64_t dim,
                    int64_t wholeSize, Value fill = nullptr);

  Value createZero(Type elementType);
  /// The scalar that changes no sum: a negative zero, where there is one.
  Value createSumIdentity(Type elementType);
  Value createIndex(int64_t value, ArrayRef<int64_t> shape);
  Value splat(Value scalar, ArrayRef<int64_t> shape);
  Value reshape(Value tensor, ArrayRef<int64_t> shape);
  /// `size` elements from `start` along `dim`.
  Value slice(Value tensor, int64_t dim, int64_t start, int64_t size);
  Value compare(mhlo::ComparisonDirection direction, Value lhs, Value rhs);

  const Meshes &meshes;

private:
  Value createCollective(StringRef mnemonic, Value shard,
                         ArrayRef<int64_t> shape, const Mesh &mesh,
                         ArrayRef<unsigned> axes,
                         ArrayRef<NamedAttribute> attributes,
                         StringRef combiner = "");
  Value createPermute(Value shard, ArrayRef<int64_t> pairs);
  /// The shard that is `distance` after this device's, or zeros.
  Value shiftShards(Value shard, const Mesh &mesh, ArrayRef<unsigned> axes,
                    int64_t distance);
  /// `shard` starts at index `offset` of `dim`. Puts `fill` where an index is
  /// negative or at least `wholeSize`.
  Value fillOutside(Value shard, int64_t dim, Value offset, int64_t wholeSize,
                    Value fill);
  Value permute(Value shard, const Sharding &from, const Sharding &to);
  Value padTo(Value tensor, int64_t dim, int64_t size);
  mhlo::ChannelHandleAttr createChannel();

  int64_t channelCount = 0;
};

inline ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

/// Makes `op`, whose operands are shards already, compute the shards that
/// `plan` gives it. Returns its results, which are partial along
/// `plan.partialAxes` if its rule has a combiner.
SmallVector<Value> localizeOp(ShardBuilder &b, const Link &link,
                              const OpPlan &plan);
} // namespace mlir::hlo::partition

#endif // HLO_PASSES_FRONTEND_PARTITION_SHARDBUILDER_H
