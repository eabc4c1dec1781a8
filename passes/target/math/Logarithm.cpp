// log and what is built on it. Each starts from x = 2^k (1 + f), with f in
// [-0.25, 0.5); zero, infinity and NaN travel in k.

#include "passes/target/math/Approximation.h"
#include "passes/target/math/Polynomials.h"

#include <cmath>
#include <numbers>

namespace mlir::hlo::approx {

/// k ln 2 + log1p(f). The largest term comes last, so that it is rounded once.
Expr buildLog(Expr x, MathTarget target) {
  auto [mantissa, negatedK] = decompose(x, target);
  Expr f = mantissa - 1, square = f * f;
  return fma(negatedK, -std::numbers::ln2,
             fma(square, polynomial(f, kLog1p), f));
}

/// The logarithm to the base in which e and 2 have the given ones.
static Expr logToBase(Expr x, double logOfE, double logOfTwo,
                      MathTarget target) {
  auto [mantissa, negatedK] = decompose(x, target);
  Expr f = mantissa - 1;
  Expr tail = f * f * polynomial(f, kLog1p) * logOfE;
  return fma(negatedK, -logOfTwo, fma(f, logOfE, tail));
}

Expr buildLog2(Expr x, MathTarget target) {
  return logToBase(x, std::numbers::log2e, 1, target);
}

Expr buildLog10(Expr x, MathTarget target) {
  return logToBase(x, std::numbers::log10e, 0.3010299956639812, target);
}

Expr buildLog1p(Expr x, MathTarget target) {
  auto [mantissa, negatedK] = decompose(x + 1, target);
  // Where rounding x + 1 loses something, f comes from x itself.
  Expr power = powerOfTwo(roundProduct(negatedK, 1, exponentBias(x)));
  Expr precise = fma(x, power, -(1 - power));
  Expr f = select(abs(negatedK) < mantissaBits(x), precise, mantissa - 1);
  // With k negated, a zero keeps its sign.
  return fma(f * f, polynomial(f, kLog1p),
             fma(negatedK, -std::numbers::ln2, f));
}

/// log1p(moderate) or, where x is so large that squaring it could overflow,
/// log(2x).
static Expr log1pOrLogOfTwice(Expr moderate, Expr x, MathTarget target) {
  Expr isLarge = x > std::ldexp(1, mantissaBits(x));
  return buildLog1p(select(isLarge, x, moderate), target) +
         select(isLarge, x.constant(std::numbers::ln2), 0);
}

/// log(x + sqrt(x^2 + 1)), rearranged so that nothing cancels.
Expr buildAsinh(Expr x, MathTarget target) {
  Expr a = abs(x);
  Expr moderate = fma(a, a / (1 + sqrt(fma(a, a, 1))), a);
  return copySign(log1pOrLogOfTwice(moderate, a, target), x);
}

/// log(x + sqrt(x^2 - 1)), likewise.
Expr buildAcosh(Expr x, MathTarget target) {
  Expr t = select(x < 1, kNaN, x - 1);
  return log1pOrLogOfTwice(t + sqrt(fma(t, t, t + t)), x, target);
}

/// log1p(2x / (1 - x)) / 2.
Expr buildAtanh(Expr x, MathTarget target) {
  Expr a = abs(x);
  return copySign(buildLog1p((a + a) / (1 - a), target) * 0.5, x);
}

static DoubleWord multiply(DoubleWord a, DoubleWord b) {
  DoubleWord product = exactProduct(a.high, b.high);
  return {product.high, fma(a.high, b.low, fma(a.low, b.high, product.low))};
}

/// log(x) to some 11 bits beyond the type's precision, as
/// k ln 2 + 2 atanh(s), where s = f / (2 + f).
static DoubleWord preciseLog(Expr x, MathTarget target) {
  auto [mantissa, negatedK] = decompose(x, target);
  Expr f = mantissa - 1;
  DoubleWord divisor = exactOrderedSum(x.constant(2), f);
  Expr inverse = 1 / divisor.high;
  Expr quotient = f * inverse;
  Expr residual = fma(-quotient, divisor.low, fma(-quotient, divisor.high, f));
  DoubleWord s = {quotient, residual * inverse};

  DoubleWord square = multiply(s, s);
  Split twoThirds(x, 2.0 / 3, 3.700743415417188e-17);
  DoubleWord series =
      exactOrderedSum(x.constant(twoThirds.high),
                      fma(square.high + square.low,
                          polynomial(square.high, kAtanh), twoThirds.low));
  DoubleWord tail = multiply(multiply(s, square), series);
  DoubleWord atanh = exactOrderedSum(s.high + s.high, tail.high);

  Split ln2 = splitLn2(x);
  DoubleWord multiple = exactProduct(negatedK, x.constant(-ln2.high));
  DoubleWord sum = exactOrderedSum(multiple.high, atanh.high);
  Expr low = (fma(s.low, 2, tail.low) + atanh.low) +
             (fma(negatedK, -ln2.low, multiple.low) + sum.low);
  return {select(isFinite(negatedK), sum.high, -negatedK), low};
}

/// exp(y log |x|), with the signs and special cases of C's pow.
Expr buildPow(Expr x, Expr y, MathTarget target) {
  Expr a = abs(x);
  DoubleWord logarithm = preciseLog(a, target);
  DoubleWord exponent = exactProduct(y, logarithm.high);
  ReducedExp e = reduceExp(exponent.high, fma(y, logarithm.low, exponent.low));
  Expr magnitude =
      select((y == 0) | (a == 1), 1, scale(1 + e.fraction, e.n, target));

  Expr isWhole = floor(y) == y;
  Expr isOdd = isWhole & (floor(y * 0.5) * 2 != y);
  Expr isUndefined = (x < 0) & (x > -kInfinity) & ~isWhole;
  return select(isUndefined, kNaN,
                select(isOdd, copySign(magnitude, x), magnitude));
}

} // namespace mlir::hlo::approx
