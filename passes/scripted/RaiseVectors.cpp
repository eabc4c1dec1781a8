// `transform.structured.vectorize` leaves vectors of any size and rank. As
// Linalg ops of the same shapes, they get the back ends' register tiles and
// matrix instructions, and a mask becomes a shorter loop.

#include "passes/scripted/Steps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Dominance.h"
#include "passes/support/Nests.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::scripted;

/// The extents of the part of a vector that starts at its first element.
using Box = SmallVector<OpFoldResult>;

//===----------------------------------------------------------------------===//
// Which vectors are raised
//===----------------------------------------------------------------------===//

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

/// Such an op is rebuilt for each user, so it does not connect them.
static bool isVectorLeaf(Operation *op) {
  return isa_and_nonnull<arith::ConstantOp, vector::CreateMaskOp,
                         vector::ConstantMaskOp, vector::StepOp>(op) ||
         (op && op->hasTrait<OpTrait::ConstantLike>());
}

/// The mask of `op`, as an operand or from the `vector.mask` around it.
static Value getMask(Operation *op) {
  if (auto masking = dyn_cast<vector::MaskOp>(op->getParentOp()))
    return masking.getMask();
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  return transfer ? transfer.getMask() : Value();
}

static bool isBoxMask(Value mask) {
  return !mask || isa_and_nonnull<vector::CreateMaskOp, vector::ConstantMaskOp>(
                      mask.getDefiningOp());
}

/// The ops that scripts get from their own lowering of contractions.
static bool isLowLevelVectorOp(Operation *op) {
  return isa<vector::ExtractOp, vector::InsertOp, vector::ExtractStridedSliceOp,
             vector::InsertStridedSliceOp, vector::FMAOp,
             vector::OuterProductOp>(op);
}

static bool canRaise(Operation *op) {
  auto isPlain = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return !vector || !vector.isScalable();
  };
  if (!llvm::all_of(op->getOperandTypes(), isPlain) ||
      !llvm::all_of(op->getResultTypes(), isPlain))
    return false;
  return TypeSwitch<Operation *, bool>(op)
      .Case([](vector::MaskOp masking) {
        return !masking.getPassthru() && isBoxMask(masking.getMask()) &&
               isa_and_nonnull<VectorTransferOpInterface, vector::ContractionOp,
                               vector::MultiDimReductionOp,
                               vector::ReductionOp>(masking.getMaskableOp());
      })
      .Case([&](VectorTransferOpInterface transfer) {
        return isBoxMask(getMask(op)) &&
               !isa<VectorType>(transfer.getShapedType().getElementType());
      })
      .Case([](vector::GatherOp gather) {
        return isa<TensorType>(gather.getBaseType()) &&
               ShapedType::isStaticShape(
                   gather.getBaseType().getShape().drop_front());
      })
      .Case<vector::ExtractOp, vector::InsertOp>([](auto access) {
        return !llvm::is_contained(access.getStaticPosition(),
                                   access.kPoisonIndex);
      })
      .Case([&](scf::YieldOp) { return isa<scf::ForOp>(op->getParentOp()); })
      .Case<scf::ForOp, vector::YieldOp, vector::BroadcastOp,
            vector::TransposeOp, vector::ShapeCastOp, vector::ContractionOp,
            vector::MultiDimReductionOp, vector::ReductionOp>(
          [](auto) { return true; })
      .Default([&](Operation *) {
        return isLowLevelVectorOp(op) ||
               (OpTrait::hasElementwiseMappableTraits(op) &&
                op->getNumResults() == 1 && isMemoryEffectFree(op));
      });
}

/// The ops that pass vectors to one another, in groups and in program order.
static SmallVector<SmallVector<Operation *>>
findVectorGroups(func::FuncOp function) {
  llvm::EquivalenceClasses<Operation *> classes;
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isVectorLeaf(op) || (llvm::none_of(op->getOperands(), isVector) &&
                             llvm::none_of(op->getResults(), isVector)))
      return;
    ops.push_back(op);
    classes.insert(op);
    if (op->hasTrait<OpTrait::IsTerminator>() ||
        isa<vector::MaskOp>(op->getParentOp()))
      classes.unionSets(op, op->getParentOp());
    for (Value operand : llvm::make_filter_range(op->getOperands(), isVector)) {
      Operation *producer = operand.getDefiningOp();
      if (!isVectorLeaf(producer))
        classes.unionSets(
            op, producer ? producer : operand.getParentBlock()->getParentOp());
    }
  });
  llvm::MapVector<Operation *, SmallVector<Operation *>> groups;
  for (Operation *op : ops)
    groups[classes.getLeaderValue(op)].push_back(op);
  // A vector that is an argument of a function has no op that stands for it.
  groups.remove_if([&](auto &group) {
    return classes.isEquivalent(group.first, function) ||
           llvm::any_of(group.second, isInDeviceCode);
  });
  return llvm::to_vector(llvm::make_second_range(groups));
}

static int64_t getLargestVectorSize(ArrayRef<Operation *> group) {
  int64_t size = 0;
  for (Operation *op : group)
    for (TypeRange types :
         {TypeRange(op->getOperands()), TypeRange(op->getResults())})
      for (Type type : types)
        if (auto vector = dyn_cast<VectorType>(type))
          size = std::max(size, vector.getNumElements());
  return size;
}

/// Whether `op` gives or takes a part of a vector that is no mere element.
static bool isLoweringOp(Operation *op) {
  return isLowLevelVectorOp(op) &&
         (!isa<vector::ExtractOp>(op) || isVector(op->getResult(0)));
}

static bool isBufferTransfer(Operation *op) {
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  return transfer && isa<MemRefType>(transfer.getShapedType());
}

static bool mayBePartial(Operation *op) {
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  return getMask(op) || (transfer && transfer.hasOutOfBoundsDim());
}

/// Whether each lane of `op` keeps to itself and to consecutive addresses.
static bool isLanewise(Operation *op) {
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
    return transfer.getPermutationMap().isMinorIdentity();
  return OpTrait::hasElementwiseMappableTraits(op) ||
         (isa<vector::BroadcastOp>(op) && !isVector(op->getOperand(0)));
}

/// Whether the CPU runs `group` as it is written.
static bool suitsCpu(ArrayRef<Operation *> group) {
  // LLVM unrolls each op into registers, and spills what does not fit.
  constexpr int64_t kMaxLanewiseSize = 256, kMaxLoweredSize = 4096;
  int64_t size = getLargestVectorSize(group);
  bool isWhole = llvm::none_of(group, mayBePartial);
  if (size <= kMaxLanewiseSize && isWhole && llvm::all_of(group, isLanewise))
    return true;
  const auto *lowered = llvm::find_if(group, [&](Operation *op) {
    return isLoweringOp(op) || (isWhole && isBufferTransfer(op));
  });
  if (size > kMaxLoweredSize || lowered == group.end())
    return false;
  remarkSlowPath((*lowered)->getLoc(), "VectorCode")
      << "vector code that the script has lowered or bufferized runs as "
         "written: no operand is packed, and vectors that exceed the registers "
         "are spilled";
  return true;
}

//===----------------------------------------------------------------------===//
// Boxes
//===----------------------------------------------------------------------===//

static Box getWholeBox(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? getAsIndexOpFoldResult(value.getContext(), type.getShape())
              : Box();
}

static bool isAtMost(OpFoldResult lhs, OpFoldResult rhs) {
  return lhs == rhs || ValueBoundsConstraintSet::compare(
                           lhs, ValueBoundsConstraintSet::LE, rhs);
}

/// Whether `size` is that of a tensor or a slice, and so is not negative.
static bool isTensorSize(OpFoldResult size) {
  auto value = dyn_cast<Value>(size);
  return value &&
         (value.getDefiningOp<tensor::DimOp>() ||
          llvm::any_of(value.getUsers(), [&](Operation *user) {
            auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(user);
            return slice && llvm::is_contained(slice.getSizes(), value);
          }));
}

namespace {
class VectorRaiser {
public:
  explicit VectorRaiser(MLIRContext *context)
      : b(UnknownLoc::get(context), context) {}

  void raise(ArrayRef<Operation *> group);

private:
  using BodyBuilder = function_ref<Value(ValueRange)>;

  /// A tensor with the elements of `vector` in `box`. A scalar has rank 0.
  Value get(Value vector, const Box &box);
  Value get(Value vector) { return get(vector, getWholeBox(vector)); }
  Value build(Operation *op, const Box &box);
  Value buildRead(vector::TransferReadOp op, const Box &box);
  Value buildReduction(Operation *op, const Box &box);
  Value buildMask(Operation *op, const Box &box);
  Value buildGather(vector::GatherOp op, const Box &box);
  Value buildReshape(vector::ShapeCastOp op, const Box &box);
  Value buildOuterProduct(vector::OuterProductOp op, const Box &box);
  Value buildPart(Operation *op);
  void raiseWrite(vector::TransferWriteOp op);
  void raiseLoop(scf::ForOp loop);

  void moveTo(Operation *op);
  OpFoldResult clamp(OpFoldResult size, OpFoldResult limit);
  Box getMaskedBox(Value mask, Box box);
  Box getAccessedBox(VectorTransferOpInterface op, const Box &box);
  Value createSlice(Value source, Box offsets, const Box &sizes);
  Value createInsert(Value source, Value target, Box offsets, const Box &sizes);
  Value createEmpty(const Box &box, Type element);
  Value createGeneric(ValueRange inputs, Value init, ArrayRef<AffineMap> maps,
                      BodyBuilder body);
  /// The element at each index of `box` is that of `source` at `map` of it.
  Value createView(Value source, AffineMap map, const Box &box);
  Value createMap(ValueRange vectors, const Box &box, Type element,
                  BodyBuilder body);

  ImplicitLocOpBuilder b;
  DominanceInfo dominance;
  DenseMap<Value, SmallVector<std::pair<Box, Value>, 1>> tensors;
  /// These stand for the vectors of loops that carry tensors already.
  SetVector<Operation *> casts;
};
} // namespace

static Operation *getOutsideMask(Operation *op) {
  return isa<vector::MaskOp>(op->getParentOp()) ? op->getParentOp() : op;
}

void VectorRaiser::moveTo(Operation *op) {
  b.setInsertionPoint(getOutsideMask(op));
  b.setLoc(op->getLoc());
}

/// min(max(size, 0), limit)
OpFoldResult VectorRaiser::clamp(OpFoldResult size, OpFoldResult limit) {
  if (isAtMost(limit, size))
    return limit;
  AffineMap both = b.getMultiDimIdentityMap(2);
  if (!isTensorSize(size))
    size = affine::makeComposedFoldedAffineMax(b, b.getLoc(), both,
                                               {size, b.getIndexAttr(0)});
  if (isAtMost(size, limit))
    return size;
  return affine::makeComposedFoldedAffineMin(b, b.getLoc(), both,
                                             {size, limit});
}

/// The part of `box` where `mask` is true.
Box VectorRaiser::getMaskedBox(Value mask, Box box) {
  if (!mask)
    return box;
  auto constant = mask.getDefiningOp<vector::ConstantMaskOp>();
  Box sizes = constant ? getAsIndexOpFoldResult(b.getContext(),
                                                constant.getMaskDimSizes())
                       : getAsOpFoldResult(mask.getDefiningOp()->getOperands());
  for (auto [extent, size] : llvm::zip(box, sizes))
    extent = clamp(size, extent);
  return box;
}

/// The sizes, in the dimensions of its base, of what `op` transfers of `box`.
Box VectorRaiser::getAccessedBox(VectorTransferOpInterface op, const Box &box) {
  AffineMap map = op.getPermutationMap();
  Box sizes(map.getNumDims(), b.getIndexAttr(1));
  // A mask has the dimensions that the map uses, in the order of the base.
  Box used;
  for (unsigned dim : llvm::seq(map.getNumDims()))
    if (auto position = map.getResultPosition(b.getAffineDimExpr(dim)))
      used.push_back(box[*position]);
  used = getMaskedBox(getMask(op), used);
  OpFoldResult *next = used.begin();
  for (unsigned dim : llvm::seq(map.getNumDims())) {
    auto position = map.getResultPosition(b.getAffineDimExpr(dim));
    if (!position)
      continue;
    sizes[dim] = *next++;
    if (op.isDimInBounds(*position))
      continue;
    OpFoldResult room = affine::makeComposedFoldedAffineApply(
        b, b.getLoc(), b.getAffineDimExpr(0) - b.getAffineDimExpr(1),
        {linalg::createFoldedDimOp(b, b.getLoc(), op.getBase(), dim),
         op.getIndices()[dim]});
    sizes[dim] = clamp(room, sizes[dim]);
  }
  return sizes;
}

//===----------------------------------------------------------------------===//
// Tensor ops
//===----------------------------------------------------------------------===//

/// Missing `offsets` are zero.
Value VectorRaiser::createSlice(Value source, Box offsets, const Box &sizes) {
  offsets.resize(sizes.size(), b.getIndexAttr(0));
  Box strides(sizes.size(), b.getIndexAttr(1));
  if (isa<MemRefType>(source.getType()))
    return memref::SubViewOp::create(b, source, offsets, sizes, strides);
  return b.createOrFold<tensor::ExtractSliceOp>(source, offsets, sizes,
                                                strides);
}

Value VectorRaiser::createInsert(Value source, Value target, Box offsets,
                                 const Box &sizes) {
  offsets.resize(sizes.size(), b.getIndexAttr(0));
  return b.createOrFold<tensor::InsertSliceOp>(
      source, target, offsets, sizes, Box(sizes.size(), b.getIndexAttr(1)));
}

Value VectorRaiser::createEmpty(const Box &box, Type element) {
  return tensor::EmptyOp::create(b, box, element);
}

/// The last map is that of `init`. The loops that it lacks are reductions.
Value VectorRaiser::createGeneric(ValueRange inputs, Value init,
                                  ArrayRef<AffineMap> maps, BodyBuilder body) {
  SmallVector<utils::IteratorType> iterators;
  for (unsigned dim : llvm::seq(maps.back().getNumDims()))
    iterators.push_back(maps.back().isFunctionOfDim(dim)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  auto generic = linalg::GenericOp::create(
      b, init.getType(), inputs, init, maps, iterators,
      [&](OpBuilder &, Location, ValueRange arguments) {
        Value result = body(arguments);
        linalg::YieldOp::create(b, result);
      });
  return generic.getResult(0);
}

Value VectorRaiser::createView(Value source, AffineMap map, const Box &box) {
  if (map.isIdentity())
    return source;
  return createGeneric(source, createEmpty(box, getElementTypeOrSelf(source)),
                       {map, b.getMultiDimIdentityMap(box.size())},
                       [](ValueRange arguments) { return arguments[0]; });
}

/// `body` gets an element of each of `vectors`, or the scalar that is there.
Value VectorRaiser::createMap(ValueRange vectors, const Box &box, Type element,
                              BodyBuilder body) {
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  AffineMap identity = b.getMultiDimIdentityMap(box.size());
  for (Value value : vectors) {
    inputs.push_back(isVector(value) ? get(value, box) : get(value));
    maps.push_back(isVector(value) ? identity : identity.getSubMap({}));
  }
  maps.push_back(identity);
  return createGeneric(
      inputs, createEmpty(box, element), maps,
      [&](ValueRange arguments) { return body(arguments.drop_back()); });
}

//===----------------------------------------------------------------------===//
// Vector ops
//===----------------------------------------------------------------------===//

Value VectorRaiser::get(Value vector, const Box &box) {
  for (const auto &[known, tensor] : tensors[vector])
    if (known == box)
      return tensor;
  if (!isVector(vector)) {
    auto extract = vector.getDefiningOp<tensor::ExtractOp>();
    if (extract && extract.getIndices().empty())
      return extract.getTensor();
    return tensor::FromElementsOp::create(
        b, RankedTensorType::get({}, vector.getType()), vector);
  }
  Operation *op = vector.getDefiningOp();
  if (casts.contains(op))
    return createSlice(op->getOperand(0), {}, box);
  if (llvm::any_of(box,
                   [&](OpFoldResult size) {
                     auto value = dyn_cast<Value>(size);
                     return value && !dominance.properlyDominates(value, op);
                   }) &&
      !isVectorLeaf(op))
    return createSlice(get(vector), {}, box);
  if (isVectorLeaf(op))
    return build(op, box);

  OpBuilder::InsertionGuard guard(b);
  Location userLoc = b.getLoc();
  if (auto masking = dyn_cast<vector::MaskOp>(op))
    op = masking.getMaskableOp();
  moveTo(op);
  Value tensor = build(op, box);
  b.setLoc(userLoc);
  tensors[vector].emplace_back(box, tensor);
  return tensor;
}

Value VectorRaiser::buildRead(vector::TransferReadOp op, const Box &box) {
  Box sizes = getAccessedBox(op, box);
  Value tile =
      createSlice(op.getBase(), getAsOpFoldResult(op.getIndices()), sizes);
  if (isa<MemRefType>(tile.getType()))
    tile = bufferization::ToTensorOp::create(
        b, memref::getTensorTypeFromMemRefType(tile.getType()), tile);
  AffineMap map =
      inverseAndBroadcastProjectedPermutation(op.getPermutationMap());
  Box padded = sizes, high;
  for (auto [dim, expr] : llvm::enumerate(map.getResults())) {
    if (auto position = dyn_cast<AffineDimExpr>(expr))
      padded[dim] = box[position.getPosition()];
    high.push_back(affine::makeComposedFoldedAffineApply(
        b, b.getLoc(), b.getAffineDimExpr(0) - b.getAffineDimExpr(1),
        {padded[dim], sizes[dim]}));
  }
  if (padded != sizes)
    tile = tensor::PadOp::create(b,
                                 cast<ShapedType>(tile.getType())
                                     .clone(decomposeMixedValues(padded).first),
                                 tile, Box(sizes.size(), b.getIndexAttr(0)),
                                 high, op.getPadding());
  return createView(tile, map, box);
}

/// Takes a contraction, a multi_reduction or a reduction.
Value VectorRaiser::buildReduction(Operation *op, const Box &box) {
  SmallVector<Value> inputs = {op->getOperand(0)};
  Box loops = getWholeBox(inputs[0]);
  SmallVector<AffineMap> maps(2, b.getMultiDimIdentityMap(loops.size()));
  Value init;
  vector::CombiningKind kind;
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (auto contraction = dyn_cast<vector::ContractionOp>(op)) {
    inputs.push_back(contraction.getRhs());
    maps = contraction.getIndexingMapsArray();
    loops = getAsIndexOpFoldResult(b.getContext(),
                                   *contraction.getShapeForUnroll());
    init = contraction.getAcc();
    kind = contraction.getKind();
  } else if (auto reduction = dyn_cast<vector::MultiDimReductionOp>(op)) {
    maps[1] = maps[1].dropResults(llvm::to_vector(
        llvm::make_filter_range(llvm::seq<int64_t>(loops.size()), [&](int dim) {
          return reduction.isReducedDim(dim);
        })));
    init = reduction.getAcc();
    kind = reduction.getKind();
  } else {
    maps[1] = maps[1].getSubMap({});
    kind = cast<vector::ReductionOp>(op).getKind();
    init = cast<vector::ReductionOp>(op).getAcc();
    if (!init)
      init = kernel::buildNeutralElement(b, b.getLoc(), kind, element);
  }
  for (auto [index, size] : llvm::enumerate(box))
    loops[maps.back().getDimPosition(index)] = size;
  loops = getMaskedBox(getMask(op), loops);
  for (auto [input, map] : llvm::zip(inputs, maps))
    input = get(input, applyPermutationMap<OpFoldResult>(map, loops));
  Box active = applyPermutationMap<OpFoldResult>(maps.back(), loops);

  auto widen = [&](Value value) -> Value {
    if (value.getType() == element)
      return value;
    if (isa<FloatType>(element))
      return convertScalarToDtype(b, b.getLoc(), value, element, false);
    return arith::ExtSIOp::create(b, element, value);
  };
  Value result =
      createGeneric(inputs, get(init, active), maps, [&](ValueRange arguments) {
        Value term = widen(arguments[0]);
        if (inputs.size() == 2)
          term = vector::makeArithReduction(b, b.getLoc(),
                                            vector::CombiningKind::MUL, term,
                                            widen(arguments[1]));
        return vector::makeArithReduction(b, b.getLoc(), kind, arguments.back(),
                                          term);
      });
  return active == box ? result
                       : createInsert(result, get(init, box), {}, active);
}

Value VectorRaiser::buildMask(Operation *op, const Box &box) {
  Box sizes = getMaskedBox(op->getResult(0), getWholeBox(op->getResult(0)));
  return createMap({}, box, b.getI1Type(), [&](ValueRange) {
    Value isInside = arith::ConstantIntOp::create(b, 1, 1);
    for (auto [dim, size] : llvm::enumerate(sizes)) {
      Value index = linalg::IndexOp::create(b, dim);
      Value limit = getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
      isInside = arith::AndIOp::create(
          b, isInside,
          arith::CmpIOp::create(b, arith::CmpIPredicate::slt, index, limit));
    }
    return isInside;
  });
}

/// An index counts elements from the gather's offsets, in row-major order.
Value VectorRaiser::buildGather(vector::GatherOp op, const Box &box) {
  SmallVector<int64_t> shape(op.getBaseType().getShape());
  shape[0] = INT32_MAX;
  Type element = op.getVectorType().getElementType();
  auto body = [&](ValueRange arguments) -> Value {
    auto branch = scf::IfOp::create(b, element, arguments[1],
                                    /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, arguments[2]);
    b.setInsertionPointToStart(branch.thenBlock());
    Value index = getValueOrCreateCastToIndexLike(
        b, b.getLoc(), b.getIndexType(), arguments[0]);
    kernel::IndexExpr position =
        kernel::linearize(kernel::toSubscripts(op.getOffsets()), shape) +
        kernel::IndexExpr::of(index);
    scf::YieldOp::create(
        b, kernel::createLoad(b, b.getLoc(), op.getBase(),
                              kernel::delinearize(position, shape)));
    return branch.getResult(0);
  };
  return createMap({op.getIndices(), op.getMask(), op.getPassThru()}, box,
                   element, body);
}

Value VectorRaiser::buildReshape(vector::ShapeCastOp op, const Box &box) {
  ArrayRef<int64_t> from = op.getSourceVectorType().getShape();
  ArrayRef<int64_t> to = op.getResultVectorType().getShape();
  auto isLong = [](int64_t extent) { return extent != 1; };
  if (llvm::filter_to_vector(from, isLong) ==
      llvm::filter_to_vector(to, isLong)) {
    SmallVector<AffineExpr> indices(from.size(), b.getAffineConstantExpr(0));
    Box sourceBox = getWholeBox(op.getSource());
    const int64_t *next = to.begin();
    for (auto [dim, extent] : llvm::enumerate(from)) {
      if (extent == 1)
        continue;
      next = std::find_if(next, to.end(), isLong);
      indices[dim] = b.getAffineDimExpr(next - to.begin());
      sourceBox[dim] = box[next++ - to.begin()];
    }
    return createView(get(op.getSource(), sourceBox),
                      AffineMap::get(to.size(), 0, indices, b.getContext()),
                      box);
  }
  Value shape = arith::ConstantOp::create(b, b.getIndexTensorAttr(to));
  return createSlice(
      tensor::ReshapeOp::create(
          b, RankedTensorType::get(to, getElementTypeOrSelf(op.getType())),
          get(op.getSource()), shape),
      {}, box);
}

Value VectorRaiser::buildOuterProduct(vector::OuterProductOp op,
                                      const Box &box) {
  AffineMap identity = b.getMultiDimIdentityMap(box.size());
  SmallVector<AffineMap> maps = {identity.getMajorSubMap(1),
                                 identity.dropResult(0), identity};
  Value lhs = get(op.getLhs(), {box[0]});
  Value rhs = get(op.getRhs(), Box(llvm::drop_begin(box)));
  Value init = op.getAcc() ? get(op.getAcc(), box)
                           : createEmpty(box, getElementTypeOrSelf(lhs));
  return createGeneric({lhs, rhs}, init, maps, [&](ValueRange arguments) {
    Value product = vector::makeArithReduction(
        b, b.getLoc(), vector::CombiningKind::MUL, arguments[0], arguments[1]);
    return op.getAcc() ? vector::makeArithReduction(b, b.getLoc(), op.getKind(),
                                                    arguments[2], product)
                       : product;
  });
}

/// Takes the ops that extract or insert a part of a vector.
Value VectorRaiser::buildPart(Operation *op) {
  bool isInsertion = isa<vector::InsertOp, vector::InsertStridedSliceOp>(op);
  Value whole = op->getOperand(isInsertion);
  Value part = isInsertion ? op->getOperand(0) : op->getResult(0);
  Box offsets =
      TypeSwitch<Operation *, Box>(op)
          .Case<vector::ExtractOp, vector::InsertOp>(
              [](auto access) { return access.getMixedPosition(); })
          .Case<vector::ExtractStridedSliceOp, vector::InsertStridedSliceOp>(
              [](auto access) {
                return getAsOpFoldResult(access.getOffsets());
              });
  for (OpFoldResult &offset : offsets)
    if (std::optional<int64_t> constant = getConstantIntValue(offset))
      offset = b.getIndexAttr(*constant);
  Box box = getWholeBox(part), sizes = box;
  size_t rank = getWholeBox(whole).size();
  sizes.insert(sizes.begin(), rank - box.size(), b.getIndexAttr(1));
  Value tensor = get(whole);
  if (isInsertion)
    return createInsert(get(part), tensor, offsets, sizes);
  return createView(
      createSlice(tensor, offsets, sizes),
      inverseAndBroadcastProjectedPermutation(
          AffineMap::getMinorIdentityMap(rank, box.size(), b.getContext())),
      box);
}

Value VectorRaiser::build(Operation *op, const Box &box) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](vector::TransferReadOp read) { return buildRead(read, box); })
      .Case<vector::ContractionOp, vector::MultiDimReductionOp,
            vector::ReductionOp>([&](auto) { return buildReduction(op, box); })
      .Case<vector::CreateMaskOp, vector::ConstantMaskOp>(
          [&](auto) { return buildMask(op, box); })
      .Case([&](vector::GatherOp gather) { return buildGather(gather, box); })
      .Case([&](vector::ShapeCastOp cast) { return buildReshape(cast, box); })
      .Case([&](vector::OuterProductOp product) {
        return buildOuterProduct(product, box);
      })
      .Case<vector::ExtractOp, vector::InsertOp, vector::ExtractStridedSliceOp,
            vector::InsertStridedSliceOp>(
          [&](auto) { return createSlice(buildPart(op), {}, box); })
      .Case([&](arith::ConstantOp constant) {
        auto values = cast<DenseElementsAttr>(constant.getValue());
        auto type = RankedTensorType::get(values.getType().getShape(), element);
        return createSlice(arith::ConstantOp::create(b, values.reshape(type)),
                           {}, box);
      })
      .Case([&](vector::StepOp) {
        return createMap({}, box, element, [&](ValueRange) -> Value {
          return linalg::IndexOp::create(b, 0);
        });
      })
      .Case([&](vector::TransposeOp transpose) {
        SmallVector<int64_t> order =
            invertPermutationVector(transpose.getPermutation());
        return createView(
            get(transpose.getVector(), applyPermutation(box, order)),
            AffineMap::getPermutationMap(order, b.getContext()), box);
      })
      .Case([&](vector::BroadcastOp broadcast) {
        Box sourceBox = getWholeBox(broadcast.getSource());
        SmallVector<AffineExpr> indices;
        for (auto [index, size] : llvm::enumerate(sourceBox)) {
          size_t dim = box.size() - sourceBox.size() + index;
          bool isRepeated = isOneInteger(size);
          indices.push_back(isRepeated ? b.getAffineConstantExpr(0)
                                       : b.getAffineDimExpr(dim));
          size = isRepeated ? size : box[dim];
        }
        return createView(
            get(broadcast.getSource(), sourceBox),
            AffineMap::get(box.size(), 0, indices, b.getContext()), box);
      })
      .Case([&](vector::FMAOp) {
        return createMap(op->getOperands(), box, element,
                         [&](ValueRange arguments) -> Value {
                           return math::FmaOp::create(b, arguments);
                         });
      })
      .Default([&](Operation *) -> Value {
        // Poison is the only other constant.
        if (isVectorLeaf(op))
          return createEmpty(box, element);
        return createMap(
            op->getOperands(), box, element, [&](ValueRange arguments) {
              return mlir::clone(b, op, element, arguments)->getResult(0);
            });
      });
}

void VectorRaiser::raiseWrite(vector::TransferWriteOp op) {
  AffineMap map = op.getPermutationMap();
  Box sizes = getAccessedBox(op, getWholeBox(op.getValueToStore()));
  Value tile = createView(
      get(op.getValueToStore(), applyPermutationMap<OpFoldResult>(map, sizes)),
      map, sizes);
  Box offsets = getAsOpFoldResult(op.getIndices());
  if (op->getNumResults())
    return getOutsideMask(op)->getResult(0).replaceAllUsesWith(
        createInsert(tile, op.getBase(), offsets, sizes));
  bufferization::MaterializeInDestinationOp::create(
      b, tile, createSlice(op.getBase(), offsets, sizes))
      .setWritable(true);
}

void VectorRaiser::raiseLoop(scf::ForOp loop) {
  for (OpOperand &init : loop.getInitArgsMutable()) {
    if (!isVector(loop.getTiedLoopResult(&init)))
      continue;
    init.set(get(init.get()));
    for (Value carried : {Value(loop.getTiedLoopRegionIterArg(&init)),
                          Value(loop.getTiedLoopResult(&init))}) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointAfterValue(carried);
      auto cast =
          UnrealizedConversionCastOp::create(b, carried.getType(), carried);
      carried.replaceAllUsesExcept(cast.getResult(0), cast);
      carried.setType(init.get().getType());
      casts.insert(cast);
    }
  }
}

void VectorRaiser::raise(ArrayRef<Operation *> group) {
  // The ops whose results are not vectors ask for the tensors that they need.
  for (Operation *op : group) {
    moveTo(op);
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      raiseLoop(loop);
    } else if (auto write = dyn_cast<vector::TransferWriteOp>(op)) {
      raiseWrite(write);
    } else if (isa<scf::YieldOp>(op)) {
      for (OpOperand &yielded : op->getOpOperands())
        if (isVector(yielded.get()))
          yielded.set(get(yielded.get()));
    } else if (!isa<vector::MaskOp, vector::YieldOp>(op) &&
               !isVector(op->getResult(0))) {
      getOutsideMask(op)->replaceAllUsesWith(
          tensor::ExtractOp::create(b, build(op, {}), ValueRange()));
    }
  }
  SmallVector<Operation *> replaced =
      llvm::filter_to_vector(group, [](Operation *op) {
        return !isa<scf::ForOp, scf::YieldOp>(op) && getOutsideMask(op) == op;
      });
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  for (Operation *cast : casts)
    cast->erase();
}

void scripted::raiseVectors(func::FuncOp function, bool forGpu) {
  for (ArrayRef<Operation *> group : findVectorGroups(function)) {
    if (!forGpu && suitsCpu(group))
      continue;
    const auto *unsupported = llvm::find_if_not(group, canRaise);
    if (unsupported != group.end()) {
      remarkSlowPath((*unsupported)->getLoc(), "VectorCode")
          << llvm::formatv(
                 "'{0}' has no Linalg form, so the vectors that it is "
                 "connected to, of up to {1} elements, are unrolled "
                 "and not scheduled",
                 (*unsupported)->getName(), getLargestVectorSize(group))
                 .str();
      continue;
    }
    const auto *fma = llvm::find_if(group, llvm::IsaPred<vector::FMAOp>);
    if (forGpu && fma != group.end())
      remarkSlowPath((*fma)->getLoc(), "MatrixInstructions")
          << "vector.fma gets no matrix instruction; leave the vector.contract "
             "for the pipeline to lower";
    const auto *onBuffer = llvm::find_if(group, isBufferTransfer);
    if (onBuffer != group.end())
      remarkSlowPath((*onBuffer)->getLoc(), "VectorCode")
          << "these vectors are copied through temporaries; leave "
             "bufferization to the pipeline";
    VectorRaiser(function.getContext()).raise(group);
  }
}
