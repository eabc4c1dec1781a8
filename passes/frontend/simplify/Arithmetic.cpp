// Rewrites of elementwise ops and of dots.

#include "passes/frontend/simplify/Rules.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::mhlo;
using hlo::getInts;

/// Whether `to` holds every value of `from`.
static bool isExactWidening(Type from, Type to) {
  if (to.isF32() || to.isF64())
    return isa<FloatType>(from) &&
           from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth();
  return from.isInteger() && to.isInteger() &&
         from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth() &&
         (from.isUnsignedInteger() || from.isInteger(1) ||
          !to.isUnsignedInteger());
}

/// convert(convert(x)) = convert(x), if the first loses nothing.
static LogicalResult mergeConverts(ConvertOp op, PatternRewriter &rewriter) {
  auto first = hlo::matchProducer<ConvertOp>(op.getOperand());
  if (!first || !getElementTypeOrSelf(op.getType()).isIntOrFloat() ||
      !isExactWidening(getElementTypeOrSelf(first.getOperand()),
                       getElementTypeOrSelf(first.getType())))
    return rewriter.notifyMatchFailure(op, "operand is no exact widening");
  rewriter.modifyOpInPlace(op, [&] { op->setOperand(0, first.getOperand()); });
  return success();
}

/// x ^ 2 = x * x
static LogicalResult square(PowOp op, PatternRewriter &rewriter) {
  auto exponent = dyn_cast_if_present<FloatAttr>(hlo::matchSplat(op.getRhs()));
  if (!exponent || exponent.getValueAsDouble() != 2.0)
    return rewriter.notifyMatchFailure(op, "exponent is not 2.0");
  rewriter.replaceOpWithNewOp<MulOp>(op, op.getType(), op.getLhs(),
                                     op.getLhs());
  return success();
}

/// select(not p, a, b) = select(p, b, a)
static LogicalResult swapSelect(SelectOp op, PatternRewriter &rewriter) {
  auto negation = hlo::matchProducer<NotOp>(op.getPred());
  if (!negation)
    return rewriter.notifyMatchFailure(op, "predicate is no negation");
  rewriter.replaceOpWithNewOp<SelectOp>(op, op.getType(), negation.getOperand(),
                                        op.getOnFalse(), op.getOnTrue());
  return success();
}

static void replaceWithSplat(PatternRewriter &rewriter, Operation *op,
                             Attribute element) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  rewriter.replaceOpWithNewOp<ConstantOp>(
      op, DenseElementsAttr::get(type, element));
}

/// Whether both operands are one static tensor of integers, which has no NaN.
static bool hasSameIntegerOperands(Operation *op) {
  return op->getOperand(0) == op->getOperand(1) &&
         getElementTypeOrSelf(op->getOperand(0)).isInteger() &&
         cast<ShapedType>(op->getResult(0).getType()).hasStaticShape();
}

/// x - x = x xor x = 0
template <typename OpTy>
static LogicalResult cancel(OpTy op, PatternRewriter &rewriter) {
  if (!hasSameIntegerOperands(op))
    return rewriter.notifyMatchFailure(op, "operands are not equal integers");
  replaceWithSplat(rewriter, op,
                   rewriter.getZeroAttr(getElementTypeOrSelf(op.getType())));
  return success();
}

static LogicalResult compareWithItself(CompareOp op,
                                       PatternRewriter &rewriter) {
  if (!hasSameIntegerOperands(op))
    return rewriter.notifyMatchFailure(op, "operands are not equal integers");
  using enum ComparisonDirection;
  bool holds = llvm::is_contained({EQ, GE, LE}, op.getComparisonDirection());
  replaceWithSplat(rewriter, op, rewriter.getBoolAttr(holds));
  return success();
}

namespace {
/// One operand of a dot_general and the roles of its dimensions.
struct DotSide {
  Value value;
  SmallVector<int64_t> batching, contracting;

  int64_t getRank() const {
    return cast<ShapedType>(value.getType()).getRank();
  }

  /// Reads the operand of a transpose instead, if that leaves the free
  /// dimensions, and so the result, in the same order.
  bool absorbTranspose() {
    auto transpose = hlo::matchProducer<TransposeOp>(value);
    if (!transpose)
      return false;
    SmallVector<int64_t> permutation = getInts(transpose.getPermutation());
    SmallVector<int64_t> free;
    for (auto [dim, source] : llvm::enumerate(permutation))
      if (!llvm::is_contained(batching, int64_t(dim)) &&
          !llvm::is_contained(contracting, int64_t(dim)))
        free.push_back(source);
    if (!llvm::is_sorted(free))
      return false;
    for (int64_t &dim : llvm::concat<int64_t>(batching, contracting))
      dim = permutation[dim];
    value = transpose.getOperand();
    return true;
  }
};
} // namespace

/// Quantized operands have rules of their own for each side.
static std::optional<std::pair<DotSide, DotSide>> getSides(DotGeneralOp op) {
  for (Type type : op->getOperandTypes())
    if (!isa<RankedTensorType>(type) ||
        !isa<IntegerType, FloatType, ComplexType>(getElementTypeOrSelf(type)))
      return std::nullopt;
  DotDimensionNumbersAttr dims = op.getDotDimensionNumbers();
  return std::pair(
      DotSide{op.getLhs(), llvm::to_vector(dims.getLhsBatchingDimensions()),
              llvm::to_vector(dims.getLhsContractingDimensions())},
      DotSide{op.getRhs(), llvm::to_vector(dims.getRhsBatchingDimensions()),
              llvm::to_vector(dims.getRhsContractingDimensions())});
}

static void setSides(DotGeneralOp op, const DotSide &lhs, const DotSide &rhs) {
  op->setOperands({lhs.value, rhs.value});
  op.setDotDimensionNumbersAttr(
      DotDimensionNumbersAttr::get(op.getContext(), lhs.batching, rhs.batching,
                                   lhs.contracting, rhs.contracting));
}

/// dot(transpose(a), b) = dot(a, b), with other dimension numbers.
static LogicalResult absorbTransposes(DotGeneralOp op,
                                      PatternRewriter &rewriter) {
  auto sides = getSides(op);
  if (!sides ||
      !(sides->first.absorbTranspose() || sides->second.absorbTranspose()))
    return rewriter.notifyMatchFailure(op, "no transpose to absorb");
  rewriter.modifyOpInPlace(op,
                           [&] { setSides(op, sides->first, sides->second); });
  return success();
}

/// transpose(dot(a, b)) = dot(b, a), as in the gradient of a weight.
static LogicalResult swapDot(TransposeOp op, PatternRewriter &rewriter) {
  auto dot = hlo::matchProducer<DotGeneralOp>(op.getOperand());
  if (!dot || !dot->hasOneUse() || dot->getBlock() != op->getBlock() ||
      dot.getAlgorithm())
    return rewriter.notifyMatchFailure(op, "operand is no dot to change");
  auto sides = getSides(dot);
  if (!sides)
    return rewriter.notifyMatchFailure(op, "operands are quantized");
  auto &[lhs, rhs] = *sides;
  SmallVector<int64_t> permutation = getInts(op.getPermutation());
  auto swapped = llvm::to_vector(llvm::seq<int64_t>(permutation.size()));
  std::rotate(swapped.begin() + lhs.batching.size(),
              swapped.begin() + lhs.getRank() - lhs.contracting.size(),
              swapped.end());
  if (permutation != swapped)
    return rewriter.notifyMatchFailure(op, "does not swap the two sides");

  auto result = cast<DotGeneralOp>(rewriter.clone(*dot));
  setSides(result, rhs, lhs);
  result.getResult().setType(op.getType());
  if (ArrayAttr precisions = dot.getPrecisionConfigAttr())
    result.setPrecisionConfigAttr(
        rewriter.getArrayAttr(llvm::to_vector(llvm::reverse(precisions))));
  rewriter.replaceOp(op, result);
  return success();
}

void hlo::populateArithmeticPatterns(RewritePatternSet &patterns) {
  patterns.add(mergeConverts).add(square).add(swapSelect);
  patterns.add(cancel<SubtractOp>).add(cancel<XorOp>).add(compareWithItself);
  patterns.add(absorbTransposes).add(swapDot);
}
