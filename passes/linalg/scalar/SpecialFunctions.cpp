#include "passes/linalg/scalar/SpecialFunctions.h"

#include "passes/target/math/Polynomials.h"

#include <cmath>
#include <numbers>

namespace mlir::hlo::special {
using approx::forType;
using approx::kInfinity;
using approx::kNaN;
using std::numbers::ln2;
using std::numbers::pi;

/// Horner's rule takes the fewest ops, which counts most on tensors.
static Expr evaluate(const approx::Table &table, Expr x) {
  return horner(x, llvm::to_vector(llvm::reverse(table.get(x))));
}

static Expr isInteger(Expr x) { return floor(x) == x; }
static Expr isEven(Expr x) { return isInteger(0.5 * x); }

//===----------------------------------------------------------------------===//
// Circular and hyperbolic functions
//===----------------------------------------------------------------------===//

static Expr sqrtOneMinusSquare(Expr x) { return sqrt((1 - x) * (1 + x)); }

Expr buildAsin(Expr x) { return atan2(x, sqrtOneMinusSquare(x)); }
Expr buildAcos(Expr x) { return atan2(sqrtOneMinusSquare(x), x); }
Expr buildAtan(Expr x) { return atan2(x, 1); }

/// From here on, 1 is negligible beside x^2.
static double getLarge(Expr x) { return forType(x, 0x1p13, 0x1p28); }

/// exp(x) / 2, for x so large that exp(x) itself may overflow.
static Expr halfOfHugeExp(Expr x) {
  Expr root = exp(0.5 * x);
  return 0.5 * root * root;
}

Expr buildSinh(Expr x) {
  Expr a = abs(x), e = expm1(a);
  return copySign(select(a > 80, halfOfHugeExp(a), 0.5 * (e + e / (e + 1))), x);
}

Expr buildCosh(Expr x) {
  Expr a = abs(x), e = expm1(a);
  return select(a > 80, halfOfHugeExp(a), 0.5 * (e - e / (e + 1)) + 1);
}

Expr buildAsinh(Expr x) {
  Expr a = abs(x), square = a * a;
  Expr near = log1p(a + square / (1 + sqrt(1 + square)));
  return copySign(select(a > getLarge(x), log(a) + ln2, near), x);
}

Expr buildAcosh(Expr x) {
  Expr gap = x - 1;
  Expr near = log1p(gap + sqrt(gap * (x + 1)));
  return select(x < 1, kNaN, select(x > getLarge(x), log(x) + ln2, near));
}

Expr buildAtanh(Expr x) { return 0.5 * (log1p(x) - log1p(-x)); }

//===----------------------------------------------------------------------===//
// Error and Bessel functions
//===----------------------------------------------------------------------===//

/// erfc(x) for x >= 0.
static Expr erfcOfMagnitude(Expr x) {
  // The result has underflowed by the end of the polynomial's range.
  x = min(x, forType(x, 10.3, 27.5));
  // exp(-x^2) would magnify the square's rounding error. The square of x's
  // leading digits has none.
  double grid = forType(x, 0x1p8, 0x1p20);
  Expr high = floor(x * grid) * (1 / grid);
  Expr scaled = (1 + evaluate(approx::kErfc, (x - 3) / (x + 3))) / (1 + 2 * x);
  return scaled * exp((high - x) * (high + x)) * exp(-(high * high));
}

Expr buildErf(Expr x) {
  Expr a = abs(x);
  return select(a < 1, x + x * evaluate(approx::kErf, x * x),
                copySign(1 - erfcOfMagnitude(a), x));
}

Expr buildErfc(Expr x) {
  Expr tail = erfcOfMagnitude(abs(x));
  return select(x < 0, 2 - tail, tail);
}

/// In the variable w of Giles ("Approximating the erfinv function", 2011), the
/// function is smooth enough for two polynomials.
Expr buildErfInv(Expr x) {
  Expr logarithm = log((1 - x) * (1 + x));
  Expr centre = evaluate(approx::kErfInv, -3.125 - logarithm);
  Expr tail = evaluate(approx::kErfInvTail, sqrt(-logarithm) - 4);
  return x * select(logarithm > -6.25, centre,
                    select(logarithm == -kInfinity, kInfinity, tail));
}

Expr buildBesselI1e(Expr x) {
  Expr a = abs(x);
  Expr near = x * evaluate(approx::kBesselI1, x * x) * exp(-a);
  Expr far = evaluate(approx::kBesselI1Tail, 16 / a - 1) / sqrt(a);
  return select(a > 8, copySign(far, x), near);
}

//===----------------------------------------------------------------------===//
// The gamma function's family
//===----------------------------------------------------------------------===//

/// The Bernoulli numbers B(2), B(4), ...
static constexpr double kBernoulli[] = {
    1.0 / 6,       -1.0 / 30, 1.0 / 42,      -1.0 / 30,     5.0 / 66,
    -691.0 / 2730, 7.0 / 6,   -3617.0 / 510, 43867.0 / 798, -174611.0 / 330};

/// Where the fitted polynomials hand over to the asymptotic series.
static constexpr int kAsymptotic = 9;

/// The sum over k >= 1 of B(2k) / divisor(2k) / x^(2k - 2).
static Expr bernoulliSeries(Expr x, function_ref<double(int)> divisor) {
  SmallVector<double> coefficients;
  for (int k = forType(x, 3, 8); k > 0; --k)
    coefficients.push_back(kBernoulli[k - 1] / divisor(2 * k));
  return horner(1 / (x * x), coefficients);
}

/// Below 1, both functions start from their value at 1 + |x|: by the recurrence
/// for positive x, and by reflection for negative x.
Expr buildLgamma(Expr x) {
  Expr below = x < 1;
  Expr u = select(below, abs(x), x - 1), y = select(below, u + 1, x);
  // The factors u and u - 1 keep it accurate at its two zeros.
  Expr near =
      u * (u - 1) / (u + 4) * evaluate(approx::kLgamma, (u - 2) / (u + 4));
  Expr far = (y - 0.5) * (log(y) - 1) + (0.5 * std::log(2 * pi) - 0.5) +
             bernoulliSeries(y, [](int n) { return n * (n - 1); }) / y;
  Expr base = select(y < kAsymptotic, near, far);

  Expr negative = x < 0, offset = abs(x - roundEven(x));
  Expr divisor = select(negative, sin(pi * offset) / pi, u);
  Expr moved = select(negative, -base, base) - log(divisor);
  return select((x <= 0) & isInteger(x), kInfinity, select(below, moved, base));
}

Expr buildDigamma(Expr x) {
  Expr below = x < 1;
  Expr y = select(below, abs(x) + 1, x);
  approx::Split root(x, 1.4616321449683622, 9.549995429965697e-17);
  Expr near = ((y - root.high) - root.low) / (y + 3) *
              evaluate(approx::kDigamma, (y - 3) / (y + 3));
  Expr far =
      log(y) - (0.5 + bernoulliSeries(y, [](int n) { return n; }) / y) / y;
  Expr base = select(y < kAsymptotic, near, far);

  Expr divisor = select(x < 0, tan(pi * (x - roundEven(x))) / pi, x);
  return select((x <= 0) & isInteger(x), kNaN,
                select(below, base - 1 / divisor, base));
}

/// zeta(s, q) for q > 0: a few terms of the sum, and the Euler-Maclaurin
/// formula for the rest.
static Expr zetaOfPositive(Expr s, Expr q) {
  int direct = forType(s, 5, 9), corrections = forType(s, 5, 10);
  Expr a = q + direct, inverseSquare = 1 / (a * a);
  Expr series = s.constant(0);
  for (int k = corrections; k > 0; --k) {
    Expr growth = k == 1 ? s : (s + (2 * k - 3)) * (s + (2 * k - 2));
    series = (series + kBernoulli[k - 1] / std::tgamma(2 * k + 1)) * growth *
             inverseSquare;
  }
  Expr weight = pow(a, 1 - s);
  Expr sum = select(weight == 0, 0, weight * (1 / (s - 1) + 0.5 / a + series));
  Expr exponent = -s;
  for (int k = direct - 1; k >= 0; --k)
    sum = sum + pow(q + k, exponent);
  return sum;
}

Expr buildZeta(Expr s, Expr q) {
  // For q < 0, the terms with a negative base are those of zeta(s, 1 - f) that
  // zeta(s, 1 - q) lacks, where f is q's fraction.
  Expr negative = q <= 0, even = isEven(s);
  Expr sum = zetaOfPositive(s, select(negative, q - floor(q), q));
  Expr mirrored =
      zetaOfPositive(s, floor(q) + 1 - q) - zetaOfPositive(s, 1 - q);
  Expr atNegative =
      select(isInteger(q), select(even, kInfinity, s.constant(kNaN)),
             sum + select(even, mirrored, -mirrored));
  sum = select(negative, select(isInteger(s), atNegative, kNaN), sum);
  return select(s == 1, kInfinity, select(s < 1, kNaN, sum));
}

/// (-1)^(n + 1) n! zeta(n + 1, x).
Expr buildPolygamma(Expr n, Expr x) {
  Expr factorial = roundEven(exp(buildLgamma(n + 1)));
  Expr derivative =
      select(isEven(n), -factorial, factorial) * buildZeta(n + 1, x);
  return select((n >= 0) & isInteger(n),
                select(n == 0, buildDigamma(x), derivative), kNaN);
}

//===----------------------------------------------------------------------===//
// Functions of the bits
//===----------------------------------------------------------------------===//

Expr buildNextAfter(Expr x, Expr y) {
  Expr bits = toBits(x);
  Expr outward = (x < y) ^ (x < 0);
  Expr sign = toBits(y) & llvm::minIntN(x.getWidth());
  Expr next = select(x == 0, sign | 1, select(outward, bits + 1, bits - 1));
  Expr result = bitcast(next, x.getElementType());
  // In some types, the bits of -0 are a NaN.
  if (!APFloat::getZero(x.getSemantics(), /*Negative=*/true).isNegative())
    result = select(isNan(result) & ~outward, 0, result);
  return select(isNan(x), x, select(isNan(y) | (x == y), y, result));
}

/// Long multiplication in digits of half the width, so that nothing overflows.
Expr buildMulHigh(Expr a, Expr b) {
  unsigned half = a.getWidth() / 2;
  bool isUnsigned = a.getElementType().isUnsignedInteger();
  auto high = [&](Expr x) { return isUnsigned ? lshr(x, half) : x >> half; };
  auto low = [&](Expr x) { return x & llvm::maxUIntN(half); };
  Expr aHigh = high(a), aLow = low(a), bHigh = high(b), bLow = low(b);
  Expr first = aHigh * bLow + lshr(aLow * bLow, half);
  Expr second = aLow * bHigh + low(first);
  return aHigh * bHigh + high(first) + high(second);
}

} // namespace mlir::hlo::special
