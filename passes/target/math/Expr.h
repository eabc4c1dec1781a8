// Formulas that read as formulas: operators that emit IR.
//
//   Expr x(builder, loc, value);
//   Value y = select(abs(x) < 1, x * horner(x * x, {0.2, 0.3, 1}), 1 / x);

#ifndef HLO_PASSES_TARGET_MATH_EXPR_H
#define HLO_PASSES_TARGET_MATH_EXPR_H

#include "mlir/IR/Builders.h"

#include <concepts>
#include <variant>

// The namespace keeps `abs`, `exp` and the like from hiding C's. Callers find
// them by argument-dependent lookup.
namespace mlir::hlo::expr {

class Expr;

/// The operations that formulas are made of.
// clang-format off
enum class Primitive {
  Neg, Add, Sub, Mul, Div, Abs, Min, Max,
  Eq, Ne, Lt, Le, Gt, Ge, Select,
  And, Or, Xor, Shl, AShr, LShr,
  Convert, Bitcast, CopySign, Fma,
  Floor, RoundEven, Sqrt, Cbrt, Exp, Expm1, Log, Log1p,
  Sin, Cos, Tan, Sinh, Cosh, Asinh, Atan2, Pow,
};
// clang-format on

/// Spells the primitives in one dialect.
struct Emitter {
  /// Applies `primitive` to `operands`, the first of which is `first`.
  Value (*apply)(Primitive primitive, Type result, Expr first,
                 ValueRange operands);
  /// A constant of `like`'s shape and `element`'s type.
  Value (*splat)(Expr like, TypedAttr element);
};

/// Emits arith and math ops, for scalars and vectors.
extern const Emitter arithEmitter;

/// A value, and where and how to emit what is computed from it. Signless
/// integers count as signed unless a function says otherwise.
class Expr {
public:
  Expr(OpBuilder &builder, Location loc, Value value,
       const Emitter &emitter = arithEmitter)
      : builder(&builder), emitter(&emitter), loc(loc), value(value) {}

  operator Value() const { return value; }
  Value getValue() const { return value; }
  OpBuilder &getBuilder() const { return *builder; }
  Location getLoc() const { return loc; }

  Type getType() const { return value.getType(); }
  /// This value's type with another element type.
  Type getType(Type element) const;
  Type getElementType() const;
  unsigned getWidth() const { return getElementType().getIntOrFloatBitWidth(); }
  bool isFloat() const { return isa<FloatType>(getElementType()); }
  const llvm::fltSemantics &getSemantics() const;

  /// Another value, at the same place.
  Expr with(Value other) const { return {*builder, loc, other, *emitter}; }
  /// The result of a new `OpT`.
  template <typename OpT, typename... Args>
  Expr emit(Args &&...args) const {
    return with(OpT::create(*builder, loc, std::forward<Args>(args)...));
  }
  /// `primitive` of this value and `others`.
  Expr apply(Primitive primitive, Type result, ValueRange others = {}) const;

  /// A constant of this value's shape and type. Integers wrap to the width.
  Expr constant(double number) const;
  template <std::integral T>
  Expr constant(T number) const {
    return isFloat() ? constant(static_cast<double>(number))
                     : constant(APInt(64, number, std::is_signed_v<T>));
  }
  Expr constant(const APInt &number) const;
  /// A constant of this value's shape and `element`'s type.
  Expr splat(TypedAttr element) const;

private:
  OpBuilder *builder;
  const Emitter *emitter;
  Location loc;
  Value value;
};

/// An operand: an Expr, or a number that takes the type of the Expr beside it.
struct Term {
  Term(Expr expr) : content(expr) {}
  Term(double number) : content(number) {}
  template <std::integral T>
  Term(T number) : content(static_cast<int64_t>(number)) {}

  /// This operand, with a number made a constant of `like`'s type.
  Expr materialize(Expr like) const;

  std::variant<Expr, double, int64_t> content;
};

Expr operator-(Expr x);
Expr operator+(Term a, Term b);
Expr operator-(Term a, Term b);
Expr operator*(Term a, Term b);
Expr operator/(Term a, Term b);
Expr abs(Expr x);
/// These two propagate NaN.
Expr min(Term a, Term b);
Expr max(Term a, Term b);

// As in C, only `!=` holds of a NaN.
Expr operator==(Term a, Term b);
Expr operator!=(Term a, Term b);
Expr operator<(Term a, Term b);
Expr operator<=(Term a, Term b);
Expr operator>(Term a, Term b);
Expr operator>=(Term a, Term b);
/// Unsigned less-than, for scalars and vectors.
Expr ult(Term a, Term b);
Expr select(Expr condition, Term onTrue, Term onFalse);

// Bitwise on integers, and so logical on conditions.
Expr operator~(Expr x);
Expr operator&(Term a, Term b);
Expr operator|(Term a, Term b);
Expr operator^(Term a, Term b);
Expr operator<<(Term a, Term b);
/// Arithmetic and logical shifts to the right.
Expr operator>>(Term a, Term b);
Expr lshr(Term a, Term b);

/// Converts between float and signed integer types as C does, for values in
/// range.
Expr convert(Expr x, Type element);
Expr bitcast(Expr x, Type element);
/// A float as the integer of the same width.
Expr toBits(Expr x);

Expr isNan(Expr x);
Expr isInf(Expr x);
Expr isFinite(Expr x);
Expr copySign(Term magnitude, Expr sign);
/// a * b + c, rounded once if the dialect can.
Expr fma(Term a, Term b, Term c);
/// A polynomial's value. The highest power's coefficient comes first.
Expr horner(Expr x, ArrayRef<double> coefficients);

Expr floor(Expr x);
Expr roundEven(Expr x);
Expr sqrt(Expr x);
Expr cbrt(Expr x);
Expr exp(Expr x);
Expr expm1(Expr x);
Expr log(Expr x);
Expr log1p(Expr x);
Expr sin(Expr x);
Expr cos(Expr x);
Expr tan(Expr x);
Expr sinh(Expr x);
Expr cosh(Expr x);
Expr asinh(Expr x);
Expr atan2(Term y, Term x);
Expr pow(Term base, Term exponent);

} // namespace mlir::hlo::expr

namespace mlir::hlo {
using expr::Expr;
} // namespace mlir::hlo

#endif // HLO_PASSES_TARGET_MATH_EXPR_H
