#include "passes/frontend/partition/ShardBuilder.h"

#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

static RankedTensorType withShape(Value tensor, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(tensor));
}

Value ShardBuilder::createIndex(int64_t value, ArrayRef<int64_t> shape) {
  return mhlo::ConstantOp::create(
      *this, DenseElementsAttr::get(RankedTensorType::get(shape, getI64Type()),
                                    value));
}

Value ShardBuilder::createZero(Type elementType) {
  auto complex = dyn_cast<ComplexType>(elementType);
  Type part = complex ? complex.getElementType() : elementType;
  SmallVector<char> bytes(llvm::divideCeil(part.getIntOrFloatBitWidth(), 8) *
                          (complex ? 2 : 1));
  return mhlo::ConstantOp::create(
      *this, DenseElementsAttr::getFromRawBuffer(
                 RankedTensorType::get({}, elementType), bytes));
}

Value ShardBuilder::createSumIdentity(Type elementType) {
  Value zero = createZero(elementType);
  return isa<IntegerType>(elementType) ? zero
                                       : mhlo::NegOp::create(*this, zero);
}

Value ShardBuilder::splat(Value scalar, ArrayRef<int64_t> shape) {
  return mhlo::BroadcastInDimOp::create(*this, withShape(scalar, shape), scalar,
                                        getI64TensorAttr({}));
}

Value ShardBuilder::reshape(Value tensor, ArrayRef<int64_t> shape) {
  return mhlo::ReshapeOp::create(*this, withShape(tensor, shape), tensor);
}

Value ShardBuilder::slice(Value tensor, int64_t dim, int64_t start,
                          int64_t size) {
  Shape shape(getShape(tensor)), limits = shape, starts(shape.size(), 0);
  if (shape[dim] == size)
    return tensor;
  starts[dim] = start;
  limits[dim] = start + size;
  shape[dim] = size;
  return mhlo::SliceOp::create(
      *this, withShape(tensor, shape), tensor, getI64TensorAttr(starts),
      getI64TensorAttr(limits), getI64TensorAttr(Shape(shape.size(), 1)));
}

Value ShardBuilder::compare(mhlo::ComparisonDirection direction, Value lhs,
                            Value rhs) {
  return mhlo::CompareOp::create(*this, lhs, rhs, direction);
}

Value ShardBuilder::padTo(Value tensor, int64_t dim, int64_t size) {
  Shape shape(getShape(tensor)), none(shape.size(), 0), high = none;
  high[dim] = size - shape[dim];
  if (high[dim] == 0)
    return tensor;
  shape[dim] = size;
  Value zero = createZero(getElementTypeOrSelf(tensor));
  return mhlo::PadOp::create(*this, withShape(tensor, shape), tensor, zero,
                             getI64TensorAttr(none), getI64TensorAttr(high),
                             getI64TensorAttr(none));
}

Value ShardBuilder::getOffset(const Mesh &mesh, ArrayRef<unsigned> axes,
                              int64_t scale, int64_t base) {
  auto offsets = llvm::map_to_vector(
      llvm::seq(mesh.getDeviceCount()), [&](int64_t device) {
        return base + scale * mesh.getShardIndex(axes, device);
      });
  Value table = mhlo::ConstantOp::create(*this, getI64TensorAttr(offsets));
  Value id = mhlo::PartitionIdOp::create(
      *this, RankedTensorType::get({}, getIntegerType(32, /*isSigned=*/false)));
  return reshape(mhlo::DynamicSliceOp::create(*this, withShape(table, 1), table,
                                              id, getI64TensorAttr(1)),
                 {});
}

Value ShardBuilder::fillOutside(Value shard, int64_t dim, Value offset,
                                int64_t wholeSize, Value fill) {
  ArrayRef<int64_t> shape = getShape(shard);
  offset = splat(offset, shape);
  Value iota = mhlo::IotaOp::create(*this, offset.getType(), dim);
  Value index = mhlo::AddOp::create(*this, iota, offset);
  Value first = createIndex(0, {}), last = createIndex(wholeSize - 1, {});
  Value isInside = compare(mhlo::ComparisonDirection::EQ, index,
                           mhlo::ClampOp::create(*this, first, index, last));
  return mhlo::SelectOp::create(*this, isInside, shard, splat(fill, shape));
}

Value ShardBuilder::fillPadding(Value shard, const Sharding &sharding,
                                int64_t dim, int64_t wholeSize, Value fill) {
  const Axes &axes = sharding.dims[dim];
  if (wholeSize % sharding.mesh->countShards(axes) == 0)
    return shard;
  if (!fill)
    fill = createZero(getElementTypeOrSelf(shard));
  return fillOutside(shard, dim,
                     getOffset(*sharding.mesh, axes, getShape(shard)[dim]),
                     wholeSize, fill);
}

/// Any channel makes a collective cross partitions; its handle has no meaning.
mhlo::ChannelHandleAttr ShardBuilder::createChannel() {
  return mhlo::ChannelHandleAttr::get(getContext(), ++channelCount, /*type=*/1);
}

Value ShardBuilder::createCollective(StringRef mnemonic, Value shard,
                                     ArrayRef<int64_t> shape, const Mesh &mesh,
                                     ArrayRef<unsigned> axes,
                                     ArrayRef<NamedAttribute> attributes,
                                     StringRef combiner) {
  OperationState state(getLoc(), ("mhlo." + mnemonic).str(), shard,
                       withShape(shard, shape), attributes);
  SmallVector<int64_t> groups = mesh.getGroups(axes);
  // An all_to_all names partitions, and the others name ranks.
  if (mnemonic != "all_to_all") {
    state.addAttribute("use_global_device_ids", getUnitAttr());
    int64_t count = groups.size();
    for (int64_t index : llvm::seq((meshes.replicaCount - 1) * count))
      groups.push_back(groups[index] + count);
  }
  int64_t width = mesh.countShards(axes);
  state.addAttribute("replica_groups",
                     DenseIntElementsAttr::get(
                         RankedTensorType::get(
                             {std::ssize(groups) / width, width}, getI64Type()),
                         groups));
  state.addAttribute("channel_handle", createChannel());
  if (!combiner.empty()) {
    Type scalar = withShape(shard, {});
    Block &body = state.addRegion()->emplaceBlock();
    body.addArguments({scalar, scalar}, {getLoc(), getLoc()});
    OpBuilder inner(getContext());
    inner.setInsertionPointToStart(&body);
    Operation *combined =
        inner.create(getLoc(), getStringAttr("mhlo." + combiner),
                     body.getArguments(), scalar);
    mhlo::ReturnOp::create(inner, getLoc(), combined->getResults());
  }
  return OpBuilder::create(state)->getResult(0);
}

Value ShardBuilder::allGather(Value shard, const Mesh &mesh,
                              ArrayRef<unsigned> axes, int64_t dim) {
  Shape shape(getShape(shard));
  shape[dim] *= mesh.countShards(axes);
  return createCollective(
      "all_gather", shard, shape, mesh, axes,
      getNamedAttr("all_gather_dim", getI64IntegerAttr(dim)));
}

/// A device that has the shard that it needs keeps it.
Value ShardBuilder::permute(Value shard, const Sharding &from,
                            const Sharding &to) {
  SmallVector<int64_t> held = from.getPositions(), needed = to.getPositions();
  size_t rank = from.dims.size();
  auto getRow = [&](ArrayRef<int64_t> table, int64_t device) {
    return Shape(table.slice(device * rank, rank));
  };
  auto devices = llvm::seq(from.mesh->getDeviceCount());
  std::map<Shape, SmallVector<int64_t>> senders;
  for (int64_t device : devices)
    if (getRow(held, device) != getRow(needed, device))
      senders[getRow(held, device)].push_back(device);
  SmallVector<int64_t> pairs;
  for (int64_t device : devices) {
    Shape position = getRow(needed, device);
    pairs.append({position == getRow(held, device)
                      ? device
                      : senders[position].pop_back_val(),
                  device});
  }
  return createPermute(shard, pairs);
}

Value ShardBuilder::createPermute(Value shard, ArrayRef<int64_t> pairs) {
  auto type = RankedTensorType::get({std::ssize(pairs) / 2, 2}, getI64Type());
  return mhlo::CollectivePermuteOp::create(
      *this, shard.getType(), shard, DenseIntElementsAttr::get(type, pairs),
      createChannel());
}

Value ShardBuilder::reshard(Value shard, RankedTensorType whole,
                            const Sharding &from, const ReshardPlan &plan,
                            StringRef combiner) {
  const Sharding *current = &from;
  for (const Move &move : plan.moves) {
    const Mesh &mesh = *move.result.mesh;
    Shape shape = move.result.getShardShape(whole.getShape());
    int64_t dim = move.splitDim;
    if (dim >= 0)
      shard = padTo(shard, dim, shape[dim] * mesh.countShards(move.axes));
    auto getInteger = [&](StringRef name, int64_t value) {
      return getNamedAttr(name, getI64IntegerAttr(value));
    };
    switch (move.kind) {
    case Move::Slice: {
      SmallVector<Value> starts(shape.size(), createIndex(0, {}));
      starts[dim] = getOffset(mesh, move.axes, shape[dim]);
      shard = mhlo::DynamicSliceOp::create(*this, whole.clone(shape), shard,
                                           starts, getI64TensorAttr(shape));
      break;
    }
    case Move::AllGather:
      shard = slice(allGather(shard, mesh, move.axes, move.joinedDim),
                    move.joinedDim, 0, shape[move.joinedDim]);
      break;
    case Move::AllReduce:
      shard = createCollective("all_reduce", shard, shape, mesh, move.axes, {},
                               combiner);
      break;
    case Move::AllToAll:
      shard = createCollective(
          "all_to_all", shard, shape, mesh, move.axes,
          {getInteger("split_dimension", dim),
           getInteger("concat_dimension", move.joinedDim),
           getInteger("split_count", mesh.countShards(move.axes))});
      break;
    case Move::Permute:
      shard = permute(shard, *current, move.result);
      break;
    case Move::ReduceScatter:
      shard = createCollective("reduce_scatter", shard, shape, mesh, move.axes,
                               getInteger("scatter_dimension", dim), combiner);
      break;
    }
    current = &move.result;
  }
  return shard;
}
