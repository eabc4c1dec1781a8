// XLA stores a bounded dimension at the size of its bound, with the actual size
// beside it, so its producers mix it freely with static dimensions of that
// size. Here a tensor has its actual size, so those dimensions must shrink to
// it.

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/frontend/simplify/Rules.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_PROPAGATEBOUNDEDSIZESPASS
#include "passes/frontend/simplify/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static constexpr int64_t kDynamic = ShapedType::kDynamic;

//===----------------------------------------------------------------------===//
// Types and sizes
//===----------------------------------------------------------------------===//

static RankedTensorType getRankedType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// The bound of a dimension, or kDynamic if it has none.
static int64_t getBound(Type type, int64_t dim) {
  ArrayRef<int64_t> bounds = getBounds(type);
  return bounds.empty() ? kDynamic : bounds[dim];
}

static bool isBounded(Type type, int64_t dim) {
  return getBound(type, dim) != kDynamic;
}

/// The sizes of a type, with bounds in place of the dynamic ones.
static SmallVector<int64_t> getLimits(RankedTensorType type) {
  SmallVector<int64_t> limits(type.getShape());
  for (auto [limit, bound] : llvm::zip(limits, getBounds(type)))
    if (bound != kDynamic)
      limit = bound;
  return limits;
}

/// Makes the static size of `dim`, if it has one, its bound.
static RankedTensorType makeBounded(RankedTensorType type, int64_t dim) {
  if (type.isDynamicDim(dim))
    return type;
  SmallVector<int64_t> shape(type.getShape()), bounds(getBounds(type));
  bounds.resize(shape.size(), kDynamic);
  bounds[dim] = std::exchange(shape[dim], kDynamic);
  return RankedTensorType::get(
      shape, type.getElementType(),
      mhlo::TypeExtensionsAttr::get(type.getContext(), bounds));
}

/// Makes the bound of `dim` its static size.
static RankedTensorType makeBoundStatic(RankedTensorType type, int64_t dim) {
  SmallVector<int64_t> shape(type.getShape()), bounds(getBounds(type));
  shape[dim] = std::exchange(bounds[dim], kDynamic);
  Attribute encoding;
  if (!llvm::all_of(bounds, ShapedType::isDynamic))
    encoding = mhlo::TypeExtensionsAttr::get(type.getContext(), bounds);
  return RankedTensorType::get(shape, type.getElementType(), encoding);
}

static Value createSizeConstant(ImplicitLocOpBuilder &b, int64_t size) {
  return mhlo::ConstantOp::create(b, b.getI32IntegerAttr(size));
}

static Value createGetSize(ImplicitLocOpBuilder &b, Value tensor, int64_t dim) {
  return mhlo::GetDimensionSizeOp::create(
      b, RankedTensorType::get({}, b.getI32Type()), tensor, dim);
}

static Value createSetSize(ImplicitLocOpBuilder &b, Value tensor, int64_t dim,
                           Value size) {
  return mhlo::SetDimensionSizeOp::create(
      b, makeBounded(getRankedType(tensor), dim), tensor, size, dim);
}

/// Pads a bounded dimension to its bound.
static Value createPadToBound(ImplicitLocOpBuilder &b, Value tensor,
                              int64_t dim) {
  return mhlo::SetDimensionSizeOp::create(
      b, makeBoundStatic(getRankedType(tensor), dim), tensor,
      createSizeConstant(b, getBound(tensor.getType(), dim)), dim);
}

/// Whether `op` is valid for any operand type that could be the right one.
static bool acceptsBoundedOperands(Operation *op) {
  return op->getNumResults() && acceptsRefinedOperands(op) &&
         !isa<mhlo::CustomCallOp, tensor::CastOp>(op);
}

/// Has the `uses` of a value of `oldType` take `value`. An op that needs the
/// old type gets a conversion, which checks the sizes at run time.
static void replaceUses(ArrayRef<OpOperand *> uses, Type oldType, Value value) {
  for (OpOperand *use : uses) {
    Operation *user = use->getOwner();
    ImplicitLocOpBuilder b(user->getLoc(), user);
    use->set(value.getType() == oldType || acceptsBoundedOperands(user)
                 ? value
                 : mhlo::ConvertOp::create(b, oldType, value));
  }
}

static SmallVector<OpOperand *> getUses(Value value) {
  return llvm::to_vector(llvm::make_pointer_range(value.getUses()));
}

static void changeType(Value value, Type type) {
  Type oldType = value.getType();
  value.setType(type);
  replaceUses(getUses(value), oldType, value);
}

//===----------------------------------------------------------------------===//
// Operands whose dimensions must be equal
//===----------------------------------------------------------------------===//

namespace {
/// One dimension of one operand.
struct OperandDim {
  unsigned operand;
  int64_t dim;
};
using DimGroups = SmallVector<SmallVector<OperandDim, 2>>;
} // namespace

/// Groups the dimensions of the first `count` operands, aligned at the last.
static DimGroups groupByPosition(Operation *op, unsigned count) {
  DimGroups groups;
  for (unsigned operand : llvm::seq(count)) {
    int64_t rank = getRankedType(op->getOperand(operand)).getRank();
    groups.resize(std::max<size_t>(groups.size(), rank));
    for (int64_t dim : llvm::seq(rank))
      groups[rank - 1 - dim].push_back({operand, dim});
  }
  std::reverse(groups.begin(), groups.end());
  return groups;
}

static void addPairs(DimGroups &groups, unsigned lhs, ArrayRef<int64_t> lhsDims,
                     unsigned rhs, ArrayRef<int64_t> rhsDims) {
  for (auto [lhsDim, rhsDim] : llvm::zip(lhsDims, rhsDims))
    groups.push_back({{lhs, lhsDim}, {rhs, rhsDim}});
}

/// The dimensions of `tensor` that are in neither list.
static SmallVector<int64_t> getOtherDims(Value tensor, ArrayRef<int64_t> first,
                                         ArrayRef<int64_t> second = {}) {
  return llvm::filter_to_vector(llvm::seq(getRankedType(tensor).getRank()),
                                [&](int64_t dim) {
                                  return !llvm::is_contained(first, dim) &&
                                         !llvm::is_contained(second, dim);
                                });
}

static DimGroups groupScatterDims(mhlo::ScatterOp op) {
  auto dims = op.getScatterDimensionNumbers();
  unsigned count = op.getInputs().size(), indices = count;
  DimGroups groups = groupByPosition(op, count);
  for (auto [input, index] : llvm::zip(dims.getInputBatchingDims(),
                                       dims.getScatterIndicesBatchingDims()))
    groups[input].push_back({indices, index});
  SmallVector<int64_t> windowDims =
      getOtherDims(op.getInputs()[0], dims.getInsertedWindowDims(),
                   dims.getInputBatchingDims());
  SmallVector<int64_t> indexDims =
      getOtherDims(op.getScatterIndices(), dims.getIndexVectorDim());
  SmallVector<int64_t> scatterDims =
      getOtherDims(op.getUpdates()[0], dims.getUpdateWindowDims());
  for (unsigned updates : llvm::seq(count + 1, 2 * count + 1)) {
    addPairs(groups, indices, indexDims, updates, scatterDims);
    // A window as long as the input's bound spans the input.
    for (auto [input, update] :
         llvm::zip(windowDims, dims.getUpdateWindowDims()))
      if (isBounded(op.getInputs()[0].getType(), input))
        groups[input].push_back({updates, update});
  }
  return groups;
}

static DimGroups groupEqualDims(Operation *op) {
  DimGroups groups;
  TypeSwitch<Operation *>(op)
      .Case<mhlo::MapOp, mhlo::SortOp>(
          [&](auto) { groups = groupByPosition(op, op->getNumOperands()); })
      .Case<mhlo::ReduceOp, mhlo::ReduceWindowOp>(
          [&](auto) { groups = groupByPosition(op, op->getNumResults()); })
      .Case([&](mhlo::SelectAndScatterOp) { groups = groupByPosition(op, 2); })
      .Case([&](mhlo::ConcatenateOp concatenate) {
        groups = groupByPosition(op, op->getNumOperands());
        groups[concatenate.getDimension()].clear();
      })
      .Case([&](mhlo::DynamicUpdateSliceOp update) {
        // A bounded update is a part of a static operand.
        groups = groupByPosition(op, 2);
        llvm::erase_if(groups, [&](ArrayRef<OperandDim> group) {
          return !isBounded(update.getOperand().getType(), group[0].dim);
        });
      })
      .Case([&](mhlo::TriangularSolveOp solve) {
        groups = groupByPosition(op, 2);
        int64_t column = groups.size() - 1, row = column - 1;
        groups.pop_back_n(2);
        groups.push_back(
            {{0, row}, {0, column}, {1, solve.getLeftSide() ? row : column}});
      })
      .Case([&](mhlo::BatchNormGradOp grad) {
        SmallVector<int64_t> dims = getOtherDims(grad.getOperand(), {});
        addPairs(groups, 0, dims, 4, dims);
      })
      .Case([&](mhlo::DotOp dot) {
        addPairs(groups, 0, getRankedType(dot.getLhs()).getRank() - 1, 1, 0);
      })
      .Case([&](mhlo::DotGeneralOp dot) {
        auto dims = dot.getDotDimensionNumbers();
        addPairs(groups, 0, dims.getLhsBatchingDimensions(), 1,
                 dims.getRhsBatchingDimensions());
        addPairs(groups, 0, dims.getLhsContractingDimensions(), 1,
                 dims.getRhsContractingDimensions());
      })
      .Case([&](mhlo::ConvolutionOp convolution) {
        auto dims = convolution.getDimensionNumbers();
        addPairs(groups, 0, dims.getInputFeatureDimension(), 1,
                 dims.getKernelInputFeatureDimension());
      })
      .Case([&](mhlo::GatherOp gather) {
        auto dims = gather.getDimensionNumbers();
        addPairs(groups, 0, dims.getOperandBatchingDims(), 1,
                 dims.getStartIndicesBatchingDims());
      })
      .Case(
          [&](mhlo::ScatterOp scatter) { groups = groupScatterDims(scatter); })
      .Default([&](Operation *) {
        if ((op->hasTrait<mlir::OpTrait::Elementwise>() ||
             op->hasTrait<hlo::OpTrait::BroadcastingElementwise>()) &&
            !op->hasAttr("broadcast_dimensions"))
          groups = groupByPosition(op, op->getNumOperands());
      });
  return groups;
}

/// Shrinks the static dimensions that must equal a bounded one, and returns
/// whether there were any.
static bool shrinkStaticOperands(Operation *op, const DimGroups &groups) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  bool changed = false;
  for (ArrayRef<OperandDim> group : groups) {
    const auto *source = llvm::find_if(group, [&](OperandDim member) {
      return isBounded(op->getOperand(member.operand).getType(), member.dim);
    });
    if (source == group.end())
      continue;
    Value bounded = op->getOperand(source->operand);
    int64_t bound = getBound(bounded.getType(), source->dim);
    for (auto [operand, dim] : group) {
      Value tensor = op->getOperand(operand);
      if (getRankedType(tensor).getDimSize(dim) != bound)
        continue;
      Value size = createGetSize(b, bounded, source->dim);
      op->setOperand(operand, createSetSize(b, tensor, dim, size));
      changed = true;
    }
  }
  return changed;
}

//===----------------------------------------------------------------------===//
// Ops whose attributes give sizes
//===----------------------------------------------------------------------===//

/// Pads `dim` of the op's first operand to its bound. Adds to `resultSizes` the
/// size of `resultDim`, which `computeSize` derives from the operand's.
static void padSlicedDim(
    Operation *op, int64_t dim, int64_t resultDim,
    SmallVectorImpl<std::pair<int64_t, Value>> &resultSizes,
    function_ref<Value(ImplicitLocOpBuilder &, Value)> computeSize = nullptr) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value size = createGetSize(b, op->getOperand(0), dim);
  resultSizes.emplace_back(resultDim,
                           computeSize ? computeSize(b, size) : size);
  op->setOperand(0, createPadToBound(b, op->getOperand(0), dim));
}

/// A slice of a bounded dimension ends at its actual size, if it spans the
/// bound or its result is bounded.
static void shrinkSlice(Operation *op) {
  RankedTensorType operandType = getRankedType(op->getOperand(0));
  Value result = op->getResult(0);
  RankedTensorType resultType = getRankedType(result);
  SmallVector<std::pair<int64_t, Value>> resultSizes;
  auto spansBound = [&](int64_t dim, int64_t size) {
    return getBound(operandType, dim) == size;
  };

  if (auto slice = dyn_cast<mhlo::SliceOp>(op)) {
    for (auto [dim, start, limit, stride] : llvm::enumerate(
             getInts(slice.getStartIndices()), getInts(slice.getLimitIndices()),
             getInts(slice.getStrides()))) {
      if (!isBounded(operandType, dim) ||
          (!isBounded(resultType, dim) &&
           (stride != 1 || !spansBound(dim, limit - start))))
        continue;
      // ceil((clamp(start, size, limit) - start) / stride)
      auto computeSize = [&](ImplicitLocOpBuilder &b, Value size) -> Value {
        Value begin = createSizeConstant(b, start);
        Value end =
            mhlo::ClampOp::create(b, begin, size, createSizeConstant(b, limit));
        int64_t step = std::min(stride, std::max<int64_t>(limit - start, 1));
        Value roundedUp = mhlo::AddOp::create(
            b, end, createSizeConstant(b, step - 1 - start));
        return mhlo::DivOp::create(b, roundedUp, createSizeConstant(b, step));
      };
      padSlicedDim(op, dim, dim, resultSizes, computeSize);
    }
  } else if (auto slice = dyn_cast<mhlo::DynamicSliceOp>(op)) {
    for (auto [dim, size] : llvm::enumerate(getInts(slice.getSliceSizes())))
      if (spansBound(dim, size))
        padSlicedDim(op, dim, dim, resultSizes);
  } else {
    auto gather = cast<mhlo::GatherOp>(op);
    auto dims = gather.getDimensionNumbers();
    SmallVector<int64_t> sizes = getInts(gather.getSliceSizes());
    for (auto [dim, resultDim] : llvm::zip(
             getOtherDims(gather.getOperand(), dims.getCollapsedSliceDims(),
                          dims.getOperandBatchingDims()),
             dims.getOffsetDims()))
      if (spansBound(dim, sizes[dim]))
        padSlicedDim(op, dim, resultDim, resultSizes);
  }

  FailureOr<SmallVector<Type>> inferred = inferResultTypes(op);
  if (resultSizes.empty() || failed(inferred))
    return;
  SmallVector<OpOperand *> uses = getUses(result);
  result.setType(inferred->front());
  ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
  b.setInsertionPointAfter(op);
  for (auto [dim, size] : resultSizes)
    result = createSetSize(b, result, dim, size);
  replaceUses(uses, resultType, result);
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

/// A dimension of the result is bounded exactly if it comes from a bounded one.
static void propagateThroughBroadcast(mhlo::BroadcastInDimOp op) {
  RankedTensorType type = getRankedType(op);
  for (int64_t dim : llvm::seq(type.getRank()))
    if (isBounded(type, dim))
      type = makeBoundStatic(type, dim);
  RankedTensorType operandType = getRankedType(op.getOperand());
  if (operandType.getNumDynamicDims() > 1 ||
      (!operandType.hasStaticShape() && getBounds(operandType).empty()))
    return;
  for (auto [dim, resultDim] :
       llvm::enumerate(getInts(op.getBroadcastDimensions()))) {
    if (!isBounded(operandType, dim))
      continue;
    if (getBound(operandType, dim) != type.getDimSize(resultDim))
      return;
    type = makeBounded(type, resultDim);
  }
  changeType(op, type);
}

/// The bounded dimension becomes the outermost result dimension that holds a
/// part of it.
static void propagateThroughReshape(mhlo::ReshapeOp op) {
  RankedTensorType operandType = getRankedType(op.getOperand()),
                   type = getRankedType(op);
  SmallVector<int64_t> limits = getLimits(operandType);
  SmallVector<int64_t> resultLimits = getLimits(type);
  if (!ShapedType::isStaticShape(limits) ||
      !ShapedType::isStaticShape(resultLimits) ||
      countElements(limits) != countElements(resultLimits))
    return;
  if (operandType.hasStaticShape())
    return changeType(
        op, RankedTensorType::get(resultLimits, type.getElementType()));
  if (!type.hasStaticShape() || operandType.getNumDynamicDims() != 1)
    return;
  size_t boundedDim = llvm::find(operandType.getShape(), kDynamic) -
                      operandType.getShape().begin();
  int64_t outerCount =
      llvm::product_of(ArrayRef(limits).take_front(boundedDim));
  int64_t count = 1;
  for (auto [dim, size] : llvm::enumerate(type.getShape())) {
    count *= size;
    if (count > outerCount)
      return changeType(op, makeBounded(type, dim));
  }
}

/// A result's dimension is bounded exactly if the op's rule infers that.
static void propagateByInference(Operation *op) {
  for (auto [result, inferredType] :
       llvm::zip(op->getResults(),
                 inferResultTypes(op).value_or(SmallVector<Type>()))) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    auto inferred = dyn_cast<RankedTensorType>(inferredType);
    if (!type || !inferred)
      continue;
    for (auto [dim, size] : llvm::enumerate(inferred.getShape())) {
      if (isBounded(inferred, dim) &&
          getBound(inferred, dim) == type.getDimSize(dim))
        type = makeBounded(type, dim);
      else if (isBounded(type, dim) && getBound(type, dim) == size)
        type = makeBoundStatic(type, dim);
    }
    changeType(result, type);
  }
}

bool hlo::usesBoundedShapes(Operation *op) {
  auto hasBounds = [](Type type) { return !getBounds(type).empty(); };
  return llvm::any_of(op->getOperandTypes(), hasBounds) ||
         llvm::any_of(op->getResultTypes(), hasBounds);
}

static void propagateSizes(Operation *op) {
  if (!usesBoundedShapes(op) || !op->hasTrait<hlo::OpTrait::HasOpRules>() ||
      !acceptsBoundedOperands(op) ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return;
  if (auto broadcast = dyn_cast<mhlo::BroadcastInDimOp>(op))
    return propagateThroughBroadcast(broadcast);
  if (auto reshape = dyn_cast<mhlo::ReshapeOp>(op))
    return propagateThroughReshape(reshape);

  // A dimension that has shrunk may be in another group too.
  DimGroups groups = groupEqualDims(op);
  while (shrinkStaticOperands(op, groups)) {
  }
  if (isa<mhlo::SliceOp, mhlo::DynamicSliceOp, mhlo::GatherOp>(op))
    shrinkSlice(op);
  propagateByInference(op);
}

namespace {
struct PropagateBoundedSizes final
    : hlo::impl::PropagateBoundedSizesPassBase<PropagateBoundedSizes> {
  void runOnOperation() override {
    // The ops that this creates are consistent, and are not visited.
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>(
        [&](Operation *op) { ops.push_back(op); });
    llvm::for_each(ops, propagateSizes);
  }
};
} // namespace
