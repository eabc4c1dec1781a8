// The math functions as arith code, and the steps that they share. All take
// f32 or f64, as scalars or 1-D vectors.

#ifndef HLO_PASSES_TARGET_MATH_APPROXIMATION_H
#define HLO_PASSES_TARGET_MATH_APPROXIMATION_H

#include "passes/target/math/Expr.h"
#include "passes/target/math/Passes.h"

#include <limits>

namespace mlir::hlo::approx {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// Whichever of the two suits the element type of `x`.
template <typename T>
T forType(Expr x, T f32, T f64) {
  return x.getWidth() == 32 ? f32 : f64;
}

/// Constants in one version per element type.
struct Table {
  ArrayRef<double> f32, f64;
  ArrayRef<double> get(Expr x) const { return forType(x, f32, f64); }
};

/// A real constant as its nearest float and what that leaves over.
struct Split {
  /// The constant is `value + rest`, to twice the precision of a double.
  Split(Expr like, double value, double rest);
  double high, low;
};
Split splitLn2(Expr like);
Split splitHalfPi(Expr like);

/// The unevaluated sum of two floats, for twice the precision.
struct DoubleWord {
  Expr high, low;
};
/// a + b without error.
DoubleWord exactSum(Expr a, Expr b);
/// The same, shorter, where `large` is zero or no smaller than `small`.
DoubleWord exactOrderedSum(Expr large, Expr small);
/// a * b without error.
DoubleWord exactProduct(Expr a, Expr b);

inline int mantissaBits(Expr x) { return forType(x, 23, 52); }
inline int exponentBias(Expr x) { return forType(x, 127, 1023); }

/// Bounds that keep a NaN, each one instruction on x86, unlike arith.minimumf.
Expr atMost(Expr x, double bound);
Expr atLeast(Expr x, double bound);

/// A polynomial's value, constant term first. The dependency chain is half as
/// long as Horner's, for one more multiplication.
Expr polynomial(Expr x, ArrayRef<Expr> coefficients);
Expr polynomial(Expr x, const Table &coefficients);

/// A small whole number n, found with no conversion instruction.
struct Rounded {
  /// n as a float.
  Expr value;
  /// An integer whose low bits are those of n + offset.
  Expr bits;
  int offset;
};
/// The whole number nearest to x * factor. A well-chosen `offset` saves the
/// users of `bits` an addition.
Rounded roundProduct(Expr x, double factor, int offset = 0);
/// 2^(n + delta), which must be a normal number.
Expr powerOfTwo(Rounded n, int delta = 0);
/// x * 2^n, rounded once, for x near 1 and |n| well below twice the exponent
/// bias, which must be n's offset.
Expr scale(Expr x, Rounded n, MathTarget target);

/// x = mantissa * 2^-negatedExponent, with the mantissa in [0.75, 1.5). The
/// exponent of zero is -inf, of +inf is +inf, and of a negative number NaN.
struct Decomposed {
  Expr mantissa, negatedExponent;
};
Decomposed decompose(Expr x, MathTarget target);

/// An i1 that tells whether `condition` holds in some lane.
Expr anyLane(Expr condition);
/// Applies `step` to `state` for as long as `condition` holds in some lane.
SmallVector<Expr>
whileAnyLane(ArrayRef<Expr> state, function_ref<Expr(ArrayRef<Expr>)> condition,
             function_ref<SmallVector<Expr>(ArrayRef<Expr>)> step);

/// exp(high + low), where `low` is a few ULP of `high` at most, is
/// 2^n * (1 + fraction).
struct ReducedExp {
  Rounded n;
  Expr fraction;
};
ReducedExp reduceExp(Expr high, std::optional<Expr> low = std::nullopt);

// Exponential.cpp
Expr buildExp(Expr x, MathTarget target);
Expr buildExp2(Expr x, MathTarget target);
Expr buildExpm1(Expr x, MathTarget target);
Expr buildSinh(Expr x, MathTarget target);
Expr buildCosh(Expr x, MathTarget target);
Expr buildTanh(Expr x, MathTarget target);
Expr buildErf(Expr x, MathTarget target);
Expr buildErfc(Expr x, MathTarget target);

// Logarithm.cpp
Expr buildLog(Expr x, MathTarget target);
Expr buildLog2(Expr x, MathTarget target);
Expr buildLog10(Expr x, MathTarget target);
Expr buildLog1p(Expr x, MathTarget target);
Expr buildAsinh(Expr x, MathTarget target);
Expr buildAcosh(Expr x, MathTarget target);
Expr buildAtanh(Expr x, MathTarget target);
Expr buildPow(Expr x, Expr y, MathTarget target);

// Trigonometric.cpp
Expr buildSin(Expr x, MathTarget target);
Expr buildCos(Expr x, MathTarget target);
Expr buildTan(Expr x, MathTarget target);
Expr buildAsin(Expr x, MathTarget target);
Expr buildAcos(Expr x, MathTarget target);
Expr buildAtan(Expr x, MathTarget target);
Expr buildAtan2(Expr y, Expr x, MathTarget target);

// Algebraic.cpp
Expr buildRsqrt(Expr x, MathTarget target);
Expr buildCbrt(Expr x, MathTarget target);
Expr buildRound(Expr x, MathTarget target);
Expr buildRemainder(Expr x, Expr y, MathTarget target);

// NarrowFloats.cpp: these two take any float type and any vector.
Expr buildExtend(Expr x, FloatType to);
Expr buildTruncate(Expr x, FloatType to);

} // namespace mlir::hlo::approx

#endif // HLO_PASSES_TARGET_MATH_APPROXIMATION_H
