// With shift = clamp(maximum) to finite values, and r and f the same for all of
// a row's keys:
//
//   sum(exp(x - r) * f * v) = sum(exp(x - shift) * v) * exp(shift - r) * f
//
// A back end can rescale the sum on the right as the maximum grows. The clamp
// keeps a row's leading -inf from becoming NaN; where the whole row is -inf, or
// has a +inf, exp(shift - r) restores the NaN.

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "passes/fusion/ScoreGraph.h"

using namespace mlir;
using namespace mlir::kernel;

Value kernel::findSoftmaxExponential(ReduceOp sum) {
  if (sum.getKind() != vector::CombiningKind::ADD)
    return nullptr;
  for (Value exponential : sum.getOps<math::ExpOp>())
    if (dependsOn(exponential, isScore) &&
        dependsOnAny(sum.getYielded(), exponential) &&
        isProportional(sum.getYielded(), exponential))
      return exponential;
  return nullptr;
}

static Value clampToFinite(ImplicitLocOpBuilder &b, Value value) {
  auto type = cast<FloatType>(value.getType());
  auto createLargest = [&](bool isNegative) -> Value {
    return arith::ConstantFloatOp::create(
        b, type, APFloat::getLargest(type.getFloatSemantics(), isNegative));
  };
  Value lowest = createLargest(true), highest = createLargest(false);
  return arith::MinimumFOp::create(
      b, arith::MaximumFOp::create(b, value, lowest), highest);
}

/// Replaces the uses of `value` that exist before `build` runs.
static void replaceExistingUses(Value value, function_ref<Value()> build) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  Value replacement = build();
  for (OpOperand *use : uses)
    use->set(replacement);
}

static LogicalResult rewriteSum(ReduceOp sum, Value maximum, Value shift) {
  Value exponential = findSoftmaxExponential(sum);
  if (!exponential || !matchPattern(sum.getInit(), m_AnyZeroFloat()))
    return failure();
  auto isRowValue = [&](Value value) {
    return value.getParentBlock() != sum.getBody();
  };
  OpOperand &exponent = exponential.getDefiningOp()->getOpOperand(0);
  Value x = exponent.get();
  while (dependsOnAny(x, maximum)) {
    auto difference = x.getDefiningOp<arith::SubFOp>();
    if (!difference || !isRowValue(difference.getRhs()))
      return failure();
    x = difference.getLhs();
  }

  ImplicitLocOpBuilder b(sum.getLoc(), sum);
  IRMapping mapping;
  mapping.map(x, shift);
  Value factor = cloneUnmapped(b, exponential, sum, mapping);
  bool isGuarded = false;
  // Each with its value for the rows that keep their terms.
  SmallVector<std::pair<Value, bool>, 1> rowConditions;
  for (OpOperand *use = &sum.getBody()->back().getOpOperand(0);
       use->get() != exponential;) {
    Operation *op = use->get().getDefiningOp();
    auto operands = llvm::filter_to_vector(
        llvm::make_pointer_range(op->getOpOperands()), [&](OpOperand *operand) {
          return dependsOnAny(operand->get(), exponential);
        });
    if (operands.size() != 1 || !op->hasOneUse())
      return failure();
    auto select = dyn_cast<arith::SelectOp>(op);
    if (select && isRowValue(select.getCondition()) &&
        dependsOnAny(select.getCondition(), maximum)) {
      rowConditions.emplace_back(select.getCondition(),
                                 operands[0]->getOperandNumber() == 1);
      use->set(operands[0]->get());
      op->erase();
      continue;
    }
    isGuarded |= isa<arith::SelectOp>(op);
    Value other = isa<arith::MulFOp>(op)
                      ? op->getOperand(1 - operands[0]->getOperandNumber())
                      : Value();
    if (other && isRowValue(other) && dependsOnAny(other, maximum)) {
      factor = arith::MulFOp::create(b, factor, other);
      use->set(operands[0]->get());
      op->erase();
    } else {
      use = operands[0];
    }
  }
  Value zero = sum.getInit();
  for (auto [condition, expected] : rowConditions)
    factor = arith::SelectOp::create(b, condition, expected ? factor : zero,
                                     expected ? zero : factor);
  b.setInsertionPoint(exponent.getOwner());
  exponent.set(arith::SubFOp::create(b, x, shift));

  b.setInsertionPointAfter(sum);
  replaceExistingUses(sum, [&]() -> Value {
    Value total = arith::MulFOp::create(b, sum, factor);
    if (!isGuarded)
      return total;
    // A row whose terms are all deselected is zero, whatever the factor.
    Value isZero =
        arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, sum, sum.getInit());
    return arith::SelectOp::create(b, isZero, sum, total);
  });
  return success();
}

/// A maximum that ignores NaN takes one instruction on every GPU. The sum of
/// the exponentials is NaN just where the true maximum is, and so restores it.
static void ignoreNaNInMaximum(ReduceOp maximum, ReduceOp sum) {
  maximum.setKind(vector::CombiningKind::MAXNUMF);
  ImplicitLocOpBuilder b(maximum.getLoc(), sum->getNextNode());
  Value isNaN = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, sum, sum);
  auto restored = arith::SelectOp::create(b, isNaN, sum, maximum);
  maximum->replaceUsesWithIf(restored, [&](OpOperand &use) {
    return use.getOwner()->getBlock() == sum->getBlock() &&
           restored->isBeforeInBlock(use.getOwner());
  });
}

LogicalResult kernel::rewriteAsOnlineSoftmax(ReduceOp maximum) {
  auto nest = cast<ParallelOp>(maximum->getParentOp());
  ImplicitLocOpBuilder b(maximum.getLoc(), maximum->getNextNode());
  Value shift = clampToFinite(b, maximum);
  for (ReduceOp sum : llvm::to_vector(nest.getOps<ReduceOp>()))
    if (sum != maximum && failed(rewriteSum(sum, maximum, shift)))
      return failure();
  // The old exponents and factors would still tie the sums together.
  for (auto reduce : nest.getOps<ReduceOp>())
    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(*reduce.getBody())))
      if (isOpTriviallyDead(&op))
        op.erase();
  std::optional<Attention> attention = matchAttention(nest);
  if (!attention)
    return failure();
  auto *plain = llvm::find_if(attention->reductions, [&](ReduceOp sum) {
    return llvm::is_contained(attention->exponentials, sum.getYielded());
  });
  if (plain != attention->reductions.end() &&
      matchPattern(maximum.getInit(), m_NegInfFloat()))
    ignoreNaNInMaximum(maximum, *plain);
  return success();
}
