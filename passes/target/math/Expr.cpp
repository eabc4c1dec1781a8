#include "passes/target/math/Expr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace mlir::hlo::expr {
using enum Primitive;

//===----------------------------------------------------------------------===//
// The arith and math spelling
//===----------------------------------------------------------------------===//

template <typename OpT>
static Value make(Expr first, ValueRange operands) {
  return first.emit<OpT>(TypeRange(first.getType()), operands);
}

template <typename FloatOp, typename IntOp>
static Value makeEither(Expr first, ValueRange operands) {
  return first.isFloat() ? make<FloatOp>(first, operands)
                         : make<IntOp>(first, operands);
}

static Value convertNumber(Expr x, Type result) {
  Type element = getElementTypeOrSelf(result);
  bool widens = element.getIntOrFloatBitWidth() > x.getWidth();
  if (x.isFloat() && isa<FloatType>(element))
    return widens ? x.emit<arith::ExtFOp>(result, x.getValue())
                  : x.emit<arith::TruncFOp>(result, x);
  if (x.isFloat())
    return x.emit<arith::FPToSIOp>(result, x);
  if (isa<FloatType>(element))
    return x.emit<arith::SIToFPOp>(result, x);
  return widens ? x.emit<arith::ExtSIOp>(result, x)
                : x.emit<arith::TruncIOp>(result, x);
}

static Value applyArith(Primitive primitive, Type result, Expr first,
                        ValueRange operands) {
  using arith::CmpFPredicate, arith::CmpIPredicate;
  auto compare = [&](CmpFPredicate floats, CmpIPredicate integers) {
    return first.isFloat()
               ? first.emit<arith::CmpFOp>(floats, first, operands[1])
               : first.emit<arith::CmpIOp>(integers, first, operands[1]);
  };
  switch (primitive) {
  case Neg:
    return first.isFloat() ? make<arith::NegFOp>(first, operands)
                           : (0 - first).getValue();
  case Add:
    return makeEither<arith::AddFOp, arith::AddIOp>(first, operands);
  case Sub:
    return makeEither<arith::SubFOp, arith::SubIOp>(first, operands);
  case Mul:
    return makeEither<arith::MulFOp, arith::MulIOp>(first, operands);
  case Div:
    return makeEither<arith::DivFOp, arith::DivSIOp>(first, operands);
  case Abs:
    return makeEither<math::AbsFOp, math::AbsIOp>(first, operands);
  case Min:
    return makeEither<arith::MinimumFOp, arith::MinSIOp>(first, operands);
  case Max:
    return makeEither<arith::MaximumFOp, arith::MaxSIOp>(first, operands);
  case Eq:
    return compare(CmpFPredicate::OEQ, CmpIPredicate::eq);
  case Ne:
    return compare(CmpFPredicate::UNE, CmpIPredicate::ne);
  case Lt:
    return compare(CmpFPredicate::OLT, CmpIPredicate::slt);
  case Le:
    return compare(CmpFPredicate::OLE, CmpIPredicate::sle);
  case Gt:
    return compare(CmpFPredicate::OGT, CmpIPredicate::sgt);
  case Ge:
    return compare(CmpFPredicate::OGE, CmpIPredicate::sge);
  case Select:
    return first.emit<arith::SelectOp>(first, operands[1], operands[2]);
  case And:
    return make<arith::AndIOp>(first, operands);
  case Or:
    return make<arith::OrIOp>(first, operands);
  case Xor:
    return make<arith::XOrIOp>(first, operands);
  case Shl:
    return make<arith::ShLIOp>(first, operands);
  case AShr:
    return make<arith::ShRSIOp>(first, operands);
  case LShr:
    return make<arith::ShRUIOp>(first, operands);
  case Convert:
    return convertNumber(first, result);
  case Bitcast:
    return first.emit<arith::BitcastOp>(result, first);
  case CopySign:
    return make<math::CopySignOp>(first, operands);
  case Fma:
    return make<math::FmaOp>(first, operands);
  case Floor:
    return make<math::FloorOp>(first, operands);
  case RoundEven:
    return make<math::RoundEvenOp>(first, operands);
  case Sqrt:
    return make<math::SqrtOp>(first, operands);
  case Cbrt:
    return make<math::CbrtOp>(first, operands);
  case Exp:
    return make<math::ExpOp>(first, operands);
  case Expm1:
    return make<math::ExpM1Op>(first, operands);
  case Log:
    return make<math::LogOp>(first, operands);
  case Log1p:
    return make<math::Log1pOp>(first, operands);
  case Sin:
    return make<math::SinOp>(first, operands);
  case Cos:
    return make<math::CosOp>(first, operands);
  case Tan:
    return make<math::TanOp>(first, operands);
  case Sinh:
    return make<math::SinhOp>(first, operands);
  case Cosh:
    return make<math::CoshOp>(first, operands);
  case Asinh:
    return make<math::AsinhOp>(first, operands);
  case Atan2:
    return make<math::Atan2Op>(first, operands);
  case Pow:
    return make<math::PowFOp>(first, operands);
  }
  llvm_unreachable("unknown primitive");
}

static Value splatArith(Expr like, TypedAttr element) {
  auto shaped = dyn_cast<ShapedType>(like.getType(element.getType()));
  if (shaped && shaped.hasStaticShape())
    return like.emit<arith::ConstantOp>(
        DenseElementsAttr::get(shaped, ArrayRef<Attribute>(element)));
  Value scalar = like.emit<arith::ConstantOp>(element);
  if (!shaped)
    return scalar;
  return like.emit<tensor::SplatOp>(
      scalar, shaped,
      tensor::createDynamicDimValues(like.getBuilder(), like.getLoc(), like));
}

const Emitter arithEmitter = {applyArith, splatArith};

//===----------------------------------------------------------------------===//
// Expr and Term
//===----------------------------------------------------------------------===//

Type Expr::getType(Type element) const {
  auto shaped = dyn_cast<ShapedType>(getType());
  return shaped ? shaped.clone(element) : element;
}

Type Expr::getElementType() const { return getElementTypeOrSelf(value); }

const llvm::fltSemantics &Expr::getSemantics() const {
  return cast<FloatType>(getElementType()).getFloatSemantics();
}

Expr Expr::apply(Primitive primitive, Type result, ValueRange others) const {
  SmallVector<Value, 3> operands = {value};
  llvm::append_range(operands, others);
  return with(emitter->apply(primitive, result, *this, operands));
}

Expr Expr::constant(double number) const {
  return splat(FloatAttr::get(getElementType(), number));
}

Expr Expr::constant(const APInt &number) const {
  return splat(
      IntegerAttr::get(getElementType(), number.sextOrTrunc(getWidth())));
}

Expr Expr::splat(TypedAttr element) const {
  return with(emitter->splat(*this, element));
}

Expr Term::materialize(Expr like) const {
  if (const auto *number = std::get_if<double>(&content))
    return like.constant(*number);
  if (const auto *number = std::get_if<int64_t>(&content))
    return like.constant(*number);
  return *std::get_if<Expr>(&content);
}

//===----------------------------------------------------------------------===//
// Operators and functions
//===----------------------------------------------------------------------===//

/// Gives a number among two operands the type of the other.
static std::pair<Expr, Expr> unify(Term a, Term b) {
  const Expr *like = std::get_if<Expr>(&a.content);
  if (!like)
    like = std::get_if<Expr>(&b.content);
  assert(like && "two numbers have no type");
  return {a.materialize(*like), b.materialize(*like)};
}

static Expr binary(Primitive primitive, Term a, Term b) {
  auto [x, y] = unify(a, b);
  return x.apply(primitive, x.getType(), y.getValue());
}

static Expr compare(Primitive primitive, Term a, Term b) {
  auto [x, y] = unify(a, b);
  return x.apply(primitive, x.getType(x.getBuilder().getI1Type()),
                 y.getValue());
}

Expr operator-(Expr x) { return x.apply(Neg, x.getType()); }
Expr abs(Expr x) { return x.apply(Abs, x.getType()); }
Expr floor(Expr x) { return x.apply(Floor, x.getType()); }
Expr roundEven(Expr x) { return x.apply(RoundEven, x.getType()); }
Expr sqrt(Expr x) { return x.apply(Sqrt, x.getType()); }
Expr cbrt(Expr x) { return x.apply(Cbrt, x.getType()); }
Expr exp(Expr x) { return x.apply(Exp, x.getType()); }
Expr expm1(Expr x) { return x.apply(Expm1, x.getType()); }
Expr log(Expr x) { return x.apply(Log, x.getType()); }
Expr log1p(Expr x) { return x.apply(Log1p, x.getType()); }
Expr sin(Expr x) { return x.apply(Sin, x.getType()); }
Expr cos(Expr x) { return x.apply(Cos, x.getType()); }
Expr tan(Expr x) { return x.apply(Tan, x.getType()); }
Expr sinh(Expr x) { return x.apply(Sinh, x.getType()); }
Expr cosh(Expr x) { return x.apply(Cosh, x.getType()); }
Expr asinh(Expr x) { return x.apply(Asinh, x.getType()); }

Expr operator+(Term a, Term b) { return binary(Add, a, b); }
Expr operator-(Term a, Term b) { return binary(Sub, a, b); }
Expr operator*(Term a, Term b) { return binary(Mul, a, b); }
Expr operator/(Term a, Term b) { return binary(Div, a, b); }
Expr min(Term a, Term b) { return binary(Min, a, b); }
Expr max(Term a, Term b) { return binary(Max, a, b); }
Expr operator&(Term a, Term b) { return binary(And, a, b); }
Expr operator|(Term a, Term b) { return binary(Or, a, b); }
Expr operator^(Term a, Term b) { return binary(Xor, a, b); }
Expr operator<<(Term a, Term b) { return binary(Shl, a, b); }
Expr operator>>(Term a, Term b) { return binary(AShr, a, b); }
Expr lshr(Term a, Term b) { return binary(LShr, a, b); }
Expr atan2(Term y, Term x) { return binary(Atan2, y, x); }
Expr pow(Term base, Term exponent) { return binary(Pow, base, exponent); }

Expr operator==(Term a, Term b) { return compare(Eq, a, b); }
Expr operator!=(Term a, Term b) { return compare(Ne, a, b); }
Expr operator<(Term a, Term b) { return compare(Lt, a, b); }
Expr operator<=(Term a, Term b) { return compare(Le, a, b); }
Expr operator>(Term a, Term b) { return compare(Gt, a, b); }
Expr operator>=(Term a, Term b) { return compare(Ge, a, b); }

Expr ult(Term a, Term b) {
  auto [x, y] = unify(a, b);
  return x.emit<arith::CmpIOp>(arith::CmpIPredicate::ult, x, y);
}

Expr select(Expr condition, Term onTrue, Term onFalse) {
  auto [x, y] = unify(onTrue, onFalse);
  return condition.apply(Select, x.getType(), {x, y});
}

Expr operator~(Expr x) { return x ^ -1; }

Expr convert(Expr x, Type element) {
  return x.getElementType() == element ? x
                                       : x.apply(Convert, x.getType(element));
}

Expr bitcast(Expr x, Type element) {
  return x.getElementType() == element ? x
                                       : x.apply(Bitcast, x.getType(element));
}

Expr toBits(Expr x) {
  return bitcast(x, x.getBuilder().getIntegerType(x.getWidth()));
}

Expr isNan(Expr x) { return x != x; }
Expr isInf(Expr x) { return abs(x) == HUGE_VAL; }
Expr isFinite(Expr x) { return abs(x) < HUGE_VAL; }

Expr copySign(Term magnitude, Expr sign) {
  return binary(CopySign, magnitude, sign);
}

Expr fma(Term a, Term b, Term c) {
  auto [x, y] = unify(a, b);
  return x.apply(Fma, x.getType(), {y, c.materialize(x)});
}

Expr horner(Expr x, ArrayRef<double> coefficients) {
  Expr sum = x.constant(coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = fma(sum, x, coefficient);
  return sum;
}

} // namespace mlir::hlo::expr
