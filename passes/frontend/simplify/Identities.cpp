// Ops whose result is a value that the program has already.

#include "passes/frontend/simplify/Rules.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::mhlo;
using hlo::getInts;

namespace {

/// A real constant that fills a tensor. Complex numbers match nothing, since
/// (inf + 0i) * 1 has a NaN.
class Splat {
public:
  explicit Splat(Value value) : element(hlo::matchSplat(value)) {}

  bool isIntegerZero() const { return integer() && integer()->isZero(); }
  bool isAllOnes() const { return integer() && integer()->isAllOnes(); }
  bool isOne() const {
    return real() ? real()->isExactlyValue(1.0)
                  : integer() && integer()->isOne();
  }
  /// x + -0.0 and x - 0.0 are x, but -0.0 + 0.0 is 0.0.
  bool isZero(bool negative) const {
    return real() ? real()->isZero() && real()->isNegative() == negative
                  : isIntegerZero();
  }
  bool isInfinity(bool negative) const {
    return real() && real()->isInfinity() && real()->isNegative() == negative;
  }

private:
  std::optional<APInt> integer() const {
    auto value = dyn_cast_if_present<IntegerAttr>(element);
    return value ? std::optional(value.getValue()) : std::nullopt;
  }
  std::optional<APFloat> real() const {
    auto value = dyn_cast_if_present<FloatAttr>(element);
    return value ? std::optional(value.getValue()) : std::nullopt;
  }

  Attribute element;
};

Value when(bool condition, Value value) { return condition ? value : Value(); }

/// `x op y`, where only `y` is looked at for a constant.
Value findEqualOperand(Operation *op, Value x, Value y) {
  if (x == y && isa<AndOp, OrOp, MaxOp, MinOp>(op))
    return x;
  Splat c(y);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](AddOp) { return when(c.isZero(/*negative=*/true), x); })
      .Case([&](SubtractOp) { return when(c.isZero(/*negative=*/false), x); })
      .Case([&](MulOp) { return c.isOne() ? x : when(c.isIntegerZero(), y); })
      .Case<DivOp, PowOp>([&](auto) { return when(c.isOne(), x); })
      .Case(
          [&](AndOp) { return c.isAllOnes() ? x : when(c.isIntegerZero(), y); })
      .Case(
          [&](OrOp) { return c.isAllOnes() ? y : when(c.isIntegerZero(), x); })
      .Case<XorOp, ShiftLeftOp, ShiftRightArithmeticOp, ShiftRightLogicalOp>(
          [&](auto) { return when(c.isIntegerZero(), x); })
      .Case([&](MaxOp) { return when(c.isInfinity(/*negative=*/true), x); })
      .Case([&](MinOp) { return when(c.isInfinity(/*negative=*/false), x); })
      .Default(Value());
}

/// Operand `index` of the `Producer` that defines `value`, if one does.
template <typename Producer>
Value operandOf(Value value, unsigned index = 0) {
  auto producer = hlo::matchProducer<Producer>(value);
  return producer ? producer->getOperand(index) : Value();
}

bool isAll(DenseIntElementsAttr list, int64_t value) {
  return llvm::all_of(getInts(list), [&](int64_t i) { return i == value; });
}

Value findEqual(Operation *op) {
  Value x = op->getOperand(0);
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  bool isStatic = type && type.hasStaticShape();
  return TypeSwitch<Operation *, Value>(op)
      .Case<AddOp, MulOp, AndOp, OrOp, XorOp, MaxOp, MinOp>([&](auto) {
        Value equal = findEqualOperand(op, x, op->getOperand(1));
        return equal ? equal : findEqualOperand(op, op->getOperand(1), x);
      })
      .Case<SubtractOp, DivOp, PowOp, ShiftLeftOp, ShiftRightArithmeticOp,
            ShiftRightLogicalOp>(
          [&](auto) { return findEqualOperand(op, x, op->getOperand(1)); })
      .Case([&](NotOp) { return operandOf<NotOp>(x); })
      .Case([&](NegOp) {
        // A quantized negation saturates, and so does not undo itself.
        return when(
            isa<IntegerType, FloatType, ComplexType>(getElementTypeOrSelf(x)),
            operandOf<NegOp>(x));
      })
      .Case([&](RealOp) {
        Value part = operandOf<ComplexOp>(x, 0);
        return part ? part : x;
      })
      .Case([&](ImagOp) { return operandOf<ComplexOp>(x, 1); })
      .Case([&](ComplexOp op) {
        Value whole = operandOf<RealOp>(x);
        return when(whole == operandOf<ImagOp>(op.getRhs()), whole);
      })
      .Case([&](SelectOp op) -> Value {
        Splat predicate(x);
        if (predicate.isOne() || op.getOnTrue() == op.getOnFalse())
          return op.getOnTrue();
        return when(predicate.isIntegerZero(), op.getOnFalse());
      })
      // With equal types, which the caller checks, these do nothing.
      .Case<ConvertOp, BitcastConvertOp, BroadcastOp>([&](auto) { return x; })
      .Case<ReshapeOp, SliceOp, DynamicSliceOp>(
          [&](auto) { return when(isStatic, x); })
      .Case([&](DynamicUpdateSliceOp op) {
        return when(isStatic, op.getUpdate());
      })
      .Case([&](BroadcastInDimOp op) {
        return when(llvm::is_sorted(getInts(op.getBroadcastDimensions())), x);
      })
      .Case([&](TransposeOp op) {
        return when(isIdentityPermutation(getInts(op.getPermutation())), x);
      })
      .Case([&](ReverseOp op) {
        auto isUnit = [&](int64_t dim) { return type.getDimSize(dim) == 1; };
        return when(type && llvm::all_of(getInts(op.getDimensions()), isUnit),
                    x);
      })
      .Case([&](PadOp op) {
        return when(isAll(op.getEdgePaddingLow(), 0) &&
                        isAll(op.getEdgePaddingHigh(), 0) &&
                        isAll(op.getInteriorPadding(), 0),
                    x);
      })
      .Case([&](ConcatenateOp) { return when(op->getNumOperands() == 1, x); })
      .Case([&](GetTupleElementOp op) {
        return operandOf<TupleOp>(x, op.getIndex());
      })
      .Case([&](TupleOp) -> Value {
        Value whole = operandOf<GetTupleElementOp>(x);
        for (auto [index, part] : llvm::enumerate(op->getOperands())) {
          auto get = hlo::matchProducer<GetTupleElementOp>(part);
          if (!get || get.getOperand() != whole || get.getIndex() != index)
            return {};
        }
        return whole;
      })
      .Default(Value());
}

} // namespace

Value hlo::findEqualValue(Operation *op) {
  if (op->getNumResults() != 1 || !op->getNumOperands() || isAnnotated(op))
    return {};
  Value equal = findEqual(op);
  return when(equal && equal.getType() == op->getResult(0).getType(), equal);
}
