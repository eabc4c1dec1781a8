// Roots, rounding and the remainder.

#include "passes/target/math/Approximation.h"
#include "passes/target/math/Avx512.h"
#include "passes/target/math/Polynomials.h"

#include <cmath>

namespace mlir::hlo::approx {

/// The Newton steps that take a 14-bit estimate to full precision.
static int countNewtonSteps(Expr x) { return forType(x, 1, 2); }

Expr buildRsqrt(Expr x, MathTarget target) {
  if (!avx512::supports(x, target))
    return 1 / sqrt(x);
  Expr estimate = avx512::estimateRsqrt(x);
  Expr y = estimate;
  for (int i = 0; i < countNewtonSteps(x); ++i)
    y = fma(y * 0.5, fma(-(x * y), y, 1), y);
  // The estimates for zero and infinity are exact, and the steps spoil them.
  return select(isNan(y), estimate, y);
}

/// 2^q cbrt(2^j m), where |x| = 2^(3q + j) m and j is -1, 0 or 1.
Expr buildCbrt(Expr x, MathTarget target) {
  auto [mantissa, negatedK] = decompose(abs(x), target);
  Rounded q = roundProduct(negatedK, -1.0 / 3, exponentBias(x));
  Expr j = fma(q.value, -3, -negatedK);
  auto powerOf = [&](double base) {
    return select(j == 0, 1, select(j > 0, x.constant(base), 1 / base));
  };
  Expr reduced = mantissa * powerOf(2);
  Expr y = polynomial(mantissa, kCbrt) * powerOf(std::cbrt(2));
  for (int i = 0; i < countNewtonSteps(x); ++i) {
    Expr square = y * y;
    y = y - fma(square, y, -reduced) / (square * 3);
  }
  return select(isFinite(negatedK), copySign(y * powerOfTwo(q), x), x);
}

Expr buildRound(Expr x, MathTarget) {
  // Adding 0.5 itself would round the float just below it up to 1.
  double almostHalf = 0.5 - std::ldexp(1, -mantissaBits(x) - 2);
  return copySign(floor(abs(x) + almostHalf), x);
}

/// Long division. A whole quotient leaves a remainder that fma gives exactly,
/// even if the quotient was rounded, so most operands take a single step.
Expr buildRemainder(Expr x, Expr y, MathTarget) {
  Expr divisor = abs(y);
  Expr start = select(isFinite(x) & (divisor > 0), abs(x), kNaN);
  auto isUnfinished = [&](ArrayRef<Expr> state) {
    return abs(state[0]) >= divisor;
  };
  auto step = [&](ArrayRef<Expr> state) -> SmallVector<Expr> {
    Expr rest = state[0], multiple = divisor;
    // Keep the quotient finite.
    for (int i = 0; i < 2; ++i) {
      Expr larger = multiple * std::ldexp(1, forType(x, 100, 1000));
      multiple = select(abs(rest) > larger, larger, multiple);
    }
    Expr quotient = copySign(floor(abs(rest) / multiple), rest);
    return {select(isUnfinished(state), fma(-quotient, multiple, rest), rest)};
  };
  Expr rest = whileAnyLane(start, isUnfinished, step)[0];
  return copySign(select(rest < 0, rest + divisor, rest), x);
}

} // namespace mlir::hlo::approx
