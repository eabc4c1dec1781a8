// The custom calls that JAX exports where an op's attribute depends on a size.

#include "passes/linalg/Decompose.h"
#include "passes/linalg/FastPaths.h"
#include "passes/linalg/Random.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/linalg/Sort.h"
#include "passes/linalg/Window.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

// A custom call has no verifier of its own, so its types are checked here.
constexpr StringLiteral wrongSignature =
    "has operands or results that its target does not take";

static bool isIntegers(Value value, ArrayRef<int64_t> shape) {
  auto type = cast<RankedTensorType>(value.getType());
  return type.getShape() == shape && type.getElementType().isInteger();
}

static bool hasType(Value value, int64_t rank, Type element) {
  return getRank(value) == rank && getElementTypeOrSelf(value) == element;
}

/// (operand, k) -> (values, indices).
static Lowered lowerDynamicTopK(LinalgBuilder &b, mhlo::CustomCallOp op) {
  if (op->getNumOperands() != 2 || op->getNumResults() != 2)
    return Lowered::refuse(wrongSignature);
  Value operand = op->getOperand(0), k = op->getOperand(1);
  Type element = getElementTypeOrSelf(operand);
  int64_t rank = getRank(operand);
  if (rank == 0 || !element.isIntOrFloat() || !isIntegers(k, {}) ||
      !hasType(op->getResult(0), rank, element) ||
      !hasType(op->getResult(1), rank, b.getI32Type()))
    return Lowered::refuse(wrongSignature);
  Index count = b.readIndices(b.toSignless(k), k).front();
  return emitTopK(b, b.toSignless(operand), element, count, /*largest=*/true);
}

/// (state, shape) -> (state, bits).
static Lowered lowerDynamicRngBitGenerator(LinalgBuilder &b,
                                           mhlo::CustomCallOp op) {
  auto algorithm = op->getAttrOfType<mhlo::RngAlgorithmAttr>("rng_algorithm");
  if (!algorithm || op->getNumOperands() != 2 || op->getNumResults() != 2)
    return Lowered::refuse(wrongSignature);
  Value state = op->getOperand(0), shape = op->getOperand(1);
  Value bits = op->getResult(1);
  Type element = getSignlessType(getElementTypeOrSelf(bits));
  if (!element.isIntOrFloat() || !isIntegers(shape, {getRank(bits)}) ||
      op->getResult(0).getType() != state.getType())
    return Lowered::refuse(wrongSignature);
  return emitRandomBits(
      b, algorithm.getValue(), b.toSignless(state), element,
      [&] { return b.readShape(b.toSignless(shape), shape, bits.getType()); });
}

/// Replaces the `elements` of a list by constants, where it was put together
/// from some. The ops that did so have not been lowered yet.
static void refineElements(Value list, MutableArrayRef<Index> elements) {
  DenseIntElementsAttr known;
  auto joined = list.getDefiningOp<mhlo::ConcatenateOp>();
  if (matchPattern(list, m_Constant(&known))) {
    for (auto [element, value] : llvm::zip(elements, known))
      if (!value.isNegative())
        element = value.getSExtValue();
  } else if (auto reshape = list.getDefiningOp<mhlo::ReshapeOp>()) {
    refineElements(reshape.getOperand(), elements);
  } else if (joined && joined.getDimension() == 0) {
    for (Value part : joined->getOperands()) {
      auto type = cast<ShapedType>(part.getType());
      if (!type.hasStaticShape())
        return;
      refineElements(part, elements.take_front(type.getNumElements()));
      elements = elements.drop_front(type.getNumElements());
    }
  }
}

/// (inputs, initial values, window sizes, strides, base dilations, window
/// dilations, padding) -> results. The reducer is a function.
template <bool FastPaths>
static Lowered lowerDynamicReduceWindow(LinalgBuilder &b,
                                        mhlo::CustomCallOp op) {
  size_t count = op->getNumResults();
  ArrayAttr callees = op.getCalledComputations();
  if (count == 0 || op->getNumOperands() != 2 * count + 5 ||
      callees.size() != 1)
    return Lowered::refuse(wrongSignature);
  auto reducer = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      op, cast<FlatSymbolRefAttr>(callees[0]));
  ValueRange data = op->getOperands().drop_back(5);
  ValueRange lists = op->getOperands().take_back(5);
  int64_t rank = getRank(data.front());
  SmallVector<Type> scalars = llvm::to_vector(data.take_back(count).getTypes());
  SmallVector<Type> arguments = scalars;
  arguments.append(scalars);
  bool isValid =
      reducer && reducer.getBody().hasOneBlock() &&
      reducer.getFunctionType() == b.getFunctionType(arguments, scalars) &&
      isIntegers(lists.back(), {rank, 2}) &&
      llvm::all_of(lists.drop_back(),
                   [&](Value list) { return isIntegers(list, {rank}); });
  for (auto [input, init, result] :
       llvm::zip(data, data.take_back(count), op->getResults())) {
    Type element = getElementTypeOrSelf(init);
    isValid &= getRank(init) == 0 && hasType(input, rank, element) &&
               hasType(result, rank, element);
  }
  if (!isValid)
    return Lowered::refuse(wrongSignature);

  SmallVector<Indices, 2> values;
  for (Value list : lists) {
    values.push_back(b.readIndices(b.toSignless(list), list));
    refineElements(list, values.back());
  }
  for (Indices &list : MutableArrayRef(values).drop_back()) {
    for (Index &value : list) {
      b.require(b.less(0, value), "a window's parameter is not positive");
      value = value.max(1);
    }
  }
  Window window(rank);
  window.setSizes(values[0])
      .setStrides(values[1])
      .setBaseDilations(values[2])
      .setDilations(values[3])
      .setPadding(values[4]);
  auto operands =
      llvm::map_to_vector(data, [&](Value x) { return b.toSignless(x); });
  Region &body = reducer.getBody();
  return FastPaths
             ? emitScanOrReduceWindow(b, operands, data, window, body)
             : emitReduceWindow(b, operands, data.getTypes(), window, body);
}

template <bool FastPaths>
static LogicalResult lowerCustomCall(mhlo::CustomCallOp op,
                                     PatternRewriter &rewriter) {
  auto *lower =
      llvm::StringSwitch<decltype(&lowerDynamicTopK)>(op.getCallTargetName())
          .Case("stablehlo.dynamic_reduce_window",
                lowerDynamicReduceWindow<FastPaths>)
          .Case("stablehlo.dynamic_rng_bit_generator",
                lowerDynamicRngBitGenerator)
          .Case("stablehlo.dynamic_top_k", lowerDynamicTopK)
          .Default(nullptr);
  if (!lower)
    return rewriter.notifyMatchFailure(op, "has another target");
  auto takes = [](TypeRange types) {
    return canLower(types) &&
           llvm::all_of(types, llvm::IsaPred<RankedTensorType>);
  };
  LinalgBuilder b(rewriter, op.getLoc());
  Lowered lowered = takes(op->getOperandTypes()) && takes(op->getResultTypes())
                        ? lower(b, op)
                        : Lowered::refuse(wrongSignature);
  if (!lowered.refusal.empty()) {
    explainRefusal(op, lowered.refusal);
    return rewriter.notifyMatchFailure(op, lowered.refusal);
  }
  for (auto [value, type] :
       llvm::zip_equal(lowered.values, op->getResultTypes()))
    value = b.castTo(value, type);
  rewriter.replaceOp(op, lowered.values);
  return success();
}

void hlo::populateDynamicCustomCallPatterns(RewritePatternSet &patterns,
                                            bool fastPaths) {
  patterns.add(fastPaths ? lowerCustomCall<true> : lowerCustomCall<false>);
}
