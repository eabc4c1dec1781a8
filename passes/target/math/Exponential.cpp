// exp and what is built on it. Each starts from x = n ln 2 + r, |r| <= ln 2
// / 2.

#include "passes/target/math/Approximation.h"
#include "passes/target/math/Polynomials.h"

#include <cmath>
#include <numbers>

namespace mlir::hlo::approx {
using std::numbers::log2e;

/// Bounds x where exp has long since become zero or infinite. A bound close to
/// the subnormal range would be slow on CPUs that handle that in microcode.
static Expr clampExponent(Expr x, double unit = 1) {
  double limit = forType(x, 150, 800) * unit;
  return atMost(atLeast(x, -limit), limit);
}

/// Beyond this, exp(-x) is too small to change 1.
static double negligibleExponent(Expr x) { return forType(x, 20, 40); }

/// x - n ln 2. The first step is exact.
static Expr subtractLn2(Expr x, Expr n) {
  Split ln2 = splitLn2(x);
  return fma(n, -ln2.low, fma(n, -ln2.high, x));
}

static Expr expm1NearZero(Expr r) {
  Expr square = r * r;
  return fma(square, polynomial(r, kExpm1), r);
}

/// 2^n (1 + fraction) - 1.
static Expr subtractOne(ReducedExp e) {
  Expr power = powerOfTwo(e.n);
  return fma(power, e.fraction, power - 1);
}

ReducedExp reduceExp(Expr high, std::optional<Expr> low) {
  Expr x = clampExponent(high);
  Rounded n = roundProduct(x, log2e, 2 * exponentBias(x));
  if (!low)
    return {n, expm1NearZero(subtractLn2(x, n.value))};

  Split ln2 = splitLn2(x);
  Expr exact = fma(n.value, -ln2.high, x);
  Expr rest = fma(n.value, -ln2.low, select(x == high, *low, 0));
  Expr r = exact + rest;
  Expr square = r * r;
  return {n, exact + fma(square, polynomial(r, kExpm1), rest)};
}

Expr buildExp(Expr x, MathTarget target) {
  x = clampExponent(x);
  Rounded n = roundProduct(x, log2e, 2 * exponentBias(x));
  SmallVector<Expr> coefficients = {x.constant(1)};
  for (double c : kExp.get(x))
    coefficients.push_back(x.constant(c));
  return scale(polynomial(subtractLn2(x, n.value), coefficients), n, target);
}

Expr buildExp2(Expr x, MathTarget target) {
  x = clampExponent(x, log2e);
  Rounded n = roundProduct(x, 1, 2 * exponentBias(x));
  return scale(1 + expm1NearZero((x - n.value) * std::numbers::ln2), n, target);
}

Expr buildExpm1(Expr x, MathTarget) {
  Expr bounded =
      atMost(atLeast(x, -negligibleExponent(x)), forType(x, 89, 710));
  Rounded n = roundProduct(bounded, log2e, exponentBias(x) - 1);
  // Halved, since 2^n overflows before the result does.
  Expr power = powerOfTwo(n, -1);
  Expr half =
      fma(power, expm1NearZero(subtractLn2(bounded, n.value)), power - 0.5);
  return select(abs(x) < std::ldexp(1, -mantissaBits(x) - 2), x, half + half);
}

/// exp(x) / 2, which is finite for a little longer than exp(x).
static Expr halveExp(ReducedExp e, MathTarget target) {
  return scale(fma(e.fraction, 0.5, 0.5), e.n, target);
}

/// (t + t / (t + 1)) / 2, where t = expm1(|x|).
Expr buildSinh(Expr x, MathTarget target) {
  Expr a = abs(x);
  ReducedExp e = reduceExp(a);
  Expr t = subtractOne(e);
  Expr moderate = (t + t / (t + 1)) * 0.5;
  return copySign(
      select(a < negligibleExponent(x), moderate, halveExp(e, target)), x);
}

Expr buildCosh(Expr x, MathTarget target) {
  Expr half = halveExp(reduceExp(abs(x)), target);
  return half + 0.25 / half;
}

/// t / (t + 2), where t = expm1(2 |x|).
Expr buildTanh(Expr x, MathTarget) {
  Expr a = atMost(abs(x), negligibleExponent(x) / 2);
  Rounded n = roundProduct(a, 2 * log2e, exponentBias(x));
  // The quotient damps an error of t by 2^-n, so one part of ln 2 is enough.
  Expr r = fma(n.value, -std::numbers::ln2, a + a);
  Expr t = subtractOne({n, expm1NearZero(r)});
  return copySign(t / (t + 2), x);
}

Expr buildErf(Expr x, MathTarget) {
  Expr a = abs(x);
  Expr small = fma(a, polynomial(a * a, kErf), a);

  // Here erfc is at most 0.16, so 1 - erfc hides its errors.
  Expr logErfc = polynomial(atMost(a, forType(x, 4, 6)) - 1, kLogErfc);
  Rounded n = roundProduct(logErfc, log2e, exponentBias(x));
  Expr r = fma(n.value, -std::numbers::ln2, logErfc);
  Expr large = -subtractOne({n, expm1NearZero(r)});
  return copySign(select(a < 1, small, large), x);
}

/// exp(-x^2) (1 + p) / (1 + 2x), where p stays between 0 and 0.3.
Expr buildErfc(Expr x, MathTarget target) {
  Expr a = atMost(abs(x), forType(x, 10.3, 28.0));
  Expr p = polynomial((a - 3) / (a + 3), kErfc);
  Expr inverse = 1 / fma(a, 2, 1);
  Expr estimate = fma(p, inverse, inverse);
  Expr residual = fma(estimate, a * -2, 1 - estimate) + p;
  Expr quotient = fma(residual, inverse, estimate);

  DoubleWord exponent = exactProduct(-a, a);
  ReducedExp e = reduceExp(exponent.high, exponent.low);
  Expr result = scale(fma(quotient, e.fraction, quotient), e.n, target);
  return select(x < 0, 2 - result, result);
}

} // namespace mlir::hlo::approx
