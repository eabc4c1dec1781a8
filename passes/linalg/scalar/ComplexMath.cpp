#include "passes/linalg/scalar/ComplexMath.h"

#include "passes/target/math/Approximation.h"

#include <cmath>
#include <numbers>

namespace mlir::hlo::expr {
using std::numbers::ln2;

static int getPrecision(Expr x) {
  return APFloat::semanticsPrecision(x.getSemantics());
}
static int getMaxExponent(Expr x) {
  return APFloat::semanticsMaxExponent(x.getSemantics());
}
static double powerOfTwo(int exponent) { return std::ldexp(1.0, exponent); }

static Complex operator*(Complex z, Expr factor) {
  return {z.re * factor, z.im * factor};
}
static Complex fromReal(Expr x) { return {x, x.constant(0)}; }
static Complex one(Complex like) { return fromReal(like.re.constant(1)); }
static Complex timesI(Complex z) { return {-z.im, z.re}; }
/// i * conj(z). An odd function f that is real on the real axis turns into its
/// hyperbolic or circular sibling as swap(f(swap(z))).
static Complex swap(Complex z) { return {z.im, z.re}; }
static Expr largerPart(Complex z) { return max(abs(z.re), abs(z.im)); }
static Expr isInf(Complex z) { return isInf(z.re) | isInf(z.im); }
static Expr isFinite(Complex z) { return isFinite(z.re) & isFinite(z.im); }
static Expr isZero(Complex z) { return (z.re == 0) & (z.im == 0); }

Complex select(Expr condition, Complex onTrue, Complex onFalse) {
  return {select(condition, onTrue.re, onFalse.re),
          select(condition, onTrue.im, onFalse.im)};
}

Expr operator==(Complex a, Complex b) {
  return (a.re == b.re) & (a.im == b.im);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Complex conj(Complex z) { return {z.re, -z.im}; }
Complex operator-(Complex z) { return {-z.re, -z.im}; }
Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// Where an infinite number points: its infinite parts as +-1, others as +-0.
static Complex direction(Complex z) {
  auto part = [](Expr x) {
    return copySign(select(isInf(x), x.constant(1), 0), x);
  };
  return {part(z.re), part(z.im)};
}

/// Smith's method: dividing through by the divisor's larger part avoids its
/// square.
Complex operator/(Complex a, Complex b) {
  // Halving keeps the sums below finite.
  auto shrink = [](Complex z) {
    Expr huge = largerPart(z) >= powerOfTwo(getMaxExponent(z.re));
    return select(huge, z.re.constant(0.5), 1);
  };
  Expr shrinkA = shrink(a), shrinkB = shrink(b);
  Expr steep = abs(b.re) < abs(b.im);
  Complex n = select(steep, timesI(a), a) * shrinkA;
  Complex d = select(steep, timesI(b), b) * shrinkB;
  Expr ratio = d.im / d.re;
  Expr divisor = d.re + d.im * ratio;
  Complex quotient = Complex{(n.re + n.im * ratio) / divisor,
                             (n.im - n.re * ratio) / divisor} *
                     (shrinkB / shrinkA);

  // NaN in both parts may stand for a limit that exists.
  Complex limit = select(isZero(b), a * copySign(HUGE_VAL, b.re), quotient);
  limit = select(isInf(a) & isFinite(b) & ~isZero(b),
                 direction(a) * conj(b) * a.re.constant(HUGE_VAL), limit);
  limit = select(isFinite(a) & isInf(b),
                 a * shrinkA * conj(direction(b)) * a.re.constant(0), limit);
  return select(isNan(quotient.re) & isNan(quotient.im), limit, quotient);
}

Complex square(Complex z) {
  auto [x, y] = z;
  Expr diagonal = (abs(x) == abs(y)) & isFinite(x);
  return {select(diagonal, 0, (x - y) * (x + y)), 2 * (x * y)};
}

Expr abs(Complex z) {
  // Scaling by a power of two is exact and keeps the squares in range.
  int range = getMaxExponent(z.re);
  Expr size = largerPart(z);
  Expr large = size > powerOfTwo(range * 2 / 5);
  Expr small = size < powerOfTwo(-range * 2 / 5);
  Expr up = size.constant(powerOfTwo(range * 7 / 10));
  Expr down = size.constant(powerOfTwo(-range * 7 / 10));
  auto [x, y] = z * select(large, down, select(small, up, 1));
  Expr norm =
      sqrt(fma(x, x, y * y)) * select(large, up, select(small, down, 1));
  return select(isInf(z), HUGE_VAL, norm);
}

namespace {
/// A number written as `value` * 2^k with k a multiple of 6, so that |value|
/// neither overflows nor is subnormal and square and cube roots undo it
/// exactly.
struct Scaled {
  explicit Scaled(Complex z)
      : like(z.re), huge(largerPart(z) > powerOfTwo(getMaxExponent(z.re) - 2)),
        tiny(largerPart(z) < powerOfTwo(60 - getMaxExponent(z.re))),
        value(z * ofExponent([](int k) { return powerOfTwo(-k); })) {}

  /// `function` of k.
  Expr ofExponent(function_ref<double(int)> function) const {
    return select(huge, function(6),
                  select(tiny, function(-60), like.constant(function(0))));
  }

  Expr like, huge, tiny;
  Complex value;
};
} // namespace

/// log |z|, with a small absolute error.
static Expr logAbs(Complex z) {
  Scaled scaled(z);
  return log(abs(scaled.value)) +
         scaled.ofExponent([](int k) { return k * ln2; });
}

Complex sign(Complex z) {
  Complex scaled = Scaled(z).value;
  Expr norm = abs(scaled);
  Complex unit = {scaled.re / norm, scaled.im / norm};
  Expr nan = z.re.constant(NAN);
  return select(isNan(z.re) | isNan(z.im), Complex{nan, nan},
                select(norm == 0, z, unit));
}

//===----------------------------------------------------------------------===//
// Roots, exponentials and logarithms
//===----------------------------------------------------------------------===//

/// The root's larger part comes from a sum of positive terms, and the other
/// from 2 * re * im = y.
Complex sqrt(Complex z) {
  auto [x, y] = z;
  Scaled scaled(z);
  Expr larger = sqrt(0.5 * (abs(scaled.value.re) + abs(scaled.value))) *
                scaled.ofExponent([](int k) { return powerOfTwo(k / 2); });
  Expr smaller = select(larger == 0, 0, abs(y) / (2 * larger));
  smaller = select(isInf(y), HUGE_VAL, smaller);
  larger = select(isInf(y), HUGE_VAL, larger);
  Expr left = x < 0;
  return {select(left, smaller, larger),
          copySign(select(left, larger, smaller), y)};
}

Complex rsqrt(Complex z) { return one(z) / sqrt(z); }

/// a * b, but zero when b is, whatever a is.
static Expr timesOrZero(Expr a, Expr b) {
  return select(b == 0, b * copySign(1, a), a * b);
}

Complex cbrt(Complex z) {
  Scaled scaled(z);
  Expr radius = cbrt(abs(scaled.value)) *
                scaled.ofExponent([](int k) { return powerOfTwo(k / 3); });
  Expr angle = atan2(z.im, z.re) / 3;
  return {radius * cos(angle), timesOrZero(radius, sin(angle))};
}

/// Whether exp(x) is near overflow, which a small factor might yet prevent.
static Expr expIsHuge(Expr x) { return x > getMaxExponent(x) * ln2; }

Complex exp(Complex z) {
  auto [x, y] = z;
  Expr huge = expIsHuge(x);
  Expr first = exp(select(huge, 0.5 * x, x));
  Expr second = select(huge, first, 1);
  Complex result = {cos(y) * first * second,
                    select(y == 0, y, sin(y) * first * second)};
  // At an infinite x the magnitude is known even where the angle is not.
  Complex limit = select(x < 0, fromReal(first), Complex{first, result.im});
  return select(isInf(x) & ~isFinite(y), limit, result);
}

static Complex replaceWithNanIf(Expr condition, Complex z) {
  Expr nan = z.re.constant(NAN);
  return select(condition, Complex{nan, nan}, z);
}

/// Near zero, exp(x) cos(y) - 1 = expm1(x) cos(y) - 2 sin(y / 2)^2.
Complex expm1(Complex z) {
  auto [x, y] = z;
  Complex whole = exp(z);
  Expr halfSine = sin(0.5 * y);
  Expr near = expm1(x) * cos(y) - 2 * halfSine * halfSine;
  return replaceWithNanIf(~isFinite(y),
                          {select(abs(x) < 1, near, whole.re - 1), whole.im});
}

/// first + x^2 + y^2, with the rounding errors of every step added back.
static Expr addSquares(Expr first, Complex z) {
  Expr sum = first, error = first.constant(0);
  for (Expr part : {z.re, z.im}) {
    approx::DoubleWord square = approx::exactProduct(part, part);
    approx::DoubleWord next = approx::exactSum(sum, square.high);
    error = error + square.low + next.low;
    sum = next.high;
  }
  return sum + error;
}

/// log(z), given an accurate `excess` = |z|^2 - 1 for use near the unit circle.
static Complex logGivenExcess(Complex z, Expr excess) {
  Expr near = (excess > -0.5) & (excess < 3);
  return {select(near, 0.5 * log1p(excess), logAbs(z)), atan2(z.im, z.re)};
}

Complex log(Complex z) {
  return logGivenExcess(z, addSquares(z.re.constant(-1), z));
}

Complex log1p(Complex z) {
  return logGivenExcess({z.re + 1, z.im}, addSquares(2 * z.re, z));
}

Complex pow(Complex base, Complex exponent) {
  // exp magnifies the error of its argument by that argument's size.
  Type type = base.re.getElementType();
  Type wide = base.re.getBuilder().getF64Type();
  auto as = [](Complex z, Type element) {
    return Complex{convert(z.re, element), convert(z.im, element)};
  };
  Complex power = as(exp(as(exponent, wide) * log(as(base, wide))), type);

  // These are limits in which the product above is 0 * inf.
  Complex zero = fromReal(base.re.constant(0));
  Expr realExponent = exponent.im == 0;
  power = select(isZero(base) & (exponent.re > 0), zero, power);
  power = select((base.re == HUGE_VAL) & (base.im == 0) & realExponent,
                 select(exponent.re < 0, zero, base), power);
  return select(isZero(exponent) | (base == one(base)), one(base), power);
}

Complex exp2(Complex z) {
  return exp(Complex{z.re * llvm::numbers::ln2, z.im * llvm::numbers::ln2});
}

Complex log2(Complex z) {
  Complex natural = log(z);
  return {natural.re * llvm::numbers::log2e, natural.im * llvm::numbers::log2e};
}

Complex logistic(Complex z) {
  Expr left = z.re < 0;
  Complex small = exp(select(left, z, -z));
  return select(left, small, one(z)) / (one(z) + small);
}

//===----------------------------------------------------------------------===//
// Circular and hyperbolic functions
//===----------------------------------------------------------------------===//

/// {sinh(x) * a, cosh(x) * b}, finite whenever the products are.
static Complex scaleByHyperbolics(Expr x, Expr a, Expr b) {
  Expr huge = expIsHuge(abs(x));
  Expr root = exp(0.5 * abs(x));
  Expr half = 0.5 * root;
  Expr odd = select(huge, copySign(half, x), sinh(x));
  Expr even = select(huge, half, cosh(x));
  Expr rest = select(huge, root, 1);
  return {
      timesOrZero(rest, select(x == 0, timesOrZero(a, x), timesOrZero(odd, a))),
      timesOrZero(rest, timesOrZero(even, b))};
}

/// An infinite x makes the result infinite even where the angle is unknown.
static Complex keepInfinite(Complex z, Complex result) {
  return {select(isInf(z.re) & ~isFinite(z.im), HUGE_VAL, result.re),
          result.im};
}

Complex sinh(Complex z) {
  return keepInfinite(z, scaleByHyperbolics(z.re, cos(z.im), sin(z.im)));
}

Complex cosh(Complex z) {
  return keepInfinite(z, swap(scaleByHyperbolics(z.re, sin(z.im), cos(z.im))));
}

/// (sinh(x) cosh(x) + i sin(y) cos(y)) / (sinh(x)^2 + cos(y)^2), in which
/// nothing cancels.
Complex tanh(Complex z) {
  auto [x, y] = z;
  Expr odd = sinh(x), cosine = cos(y);
  Expr product = sin(y) * cosine;
  Expr divisor = odd * odd + cosine * cosine;
  Complex near = {select(x == 0, x, odd * cosh(x) / divisor),
                  select(y == 0, y, product / divisor)};
  Complex far = {copySign(1, x), select(isInf(x) & ~isFinite(y), copySign(0, y),
                                        4 * product * exp(-2 * abs(x)))};
  return replaceWithNanIf(isFinite(x) & ~isFinite(y),
                          select(abs(x) > getPrecision(x) * ln2, far, near));
}

Complex sin(Complex z) { return swap(sinh(swap(z))); }
Complex cos(Complex z) { return cosh(timesI(z)); }
Complex tan(Complex z) { return swap(tanh(swap(z))); }

//===----------------------------------------------------------------------===//
// Their inverses
//===----------------------------------------------------------------------===//

/// Whether 1 is negligible beside z.
static Expr dwarfsOne(Complex z) {
  return isInf(z) | (largerPart(z) > powerOfTwo(getPrecision(z.re)));
}

/// Kahan's formulas ("Branch cuts for complex elementary functions", 1987),
/// moved to the first quadrant, where all their terms are positive.
Complex asinAcosKernel(Complex z) {
  Expr x = abs(z.re), y = abs(z.im);
  Complex a = sqrt(Complex{1 - x, y}), b = sqrt(Complex{1 + x, y});
  Complex near = {a.re * b.re + a.im * b.im, asinh(a.re * b.im + a.im * b.re)};
  return select(dwarfsOne(z), Complex{y, logAbs(z) + ln2}, near);
}

Complex asin(Complex z) {
  Complex kernel = asinAcosKernel(z);
  return {atan2(z.re, kernel.re), copySign(kernel.im, z.im)};
}

Complex acos(Complex z) {
  Complex kernel = asinAcosKernel(z);
  return {atan2(kernel.re, z.re), -copySign(kernel.im, z.im)};
}

Complex asinh(Complex z) { return swap(asin(swap(z))); }

Complex acosh(Complex z) {
  Complex kernel = asinAcosKernel(z);
  return {kernel.im, copySign(atan2(kernel.re, z.re), z.im)};
}

/// (log(1 + z) - log(1 - z)) / 2, with each part's logarithms joined.
Complex atanh(Complex z) {
  Expr x = abs(z.re), y = z.im;
  Expr gap = 1 - x;
  Expr re = 0.25 * log1p(4 * x / (gap * gap + y * y));
  Expr im = 0.5 * atan2(2 * y, gap * (1 + x) - y * y);
  // Beside the pole y^2 underflows.
  re = select((gap == 0) & (abs(y) < powerOfTwo(-getPrecision(x))),
              0.5 * (ln2 - log(abs(y))), re);

  // Far out it is 1 / z + i pi / 2.
  Expr halfNorm = abs(z * x.constant(0.5));
  Expr farRe = select(isInf(z), 0, 0.25 * x / halfNorm / halfNorm);
  Expr farIm = select(isNan(y), y, copySign(std::numbers::pi / 2, y));
  Expr far = dwarfsOne(z);
  return {copySign(select(far, farRe, re), z.re), select(far, farIm, im)};
}

Complex atan(Complex z) { return swap(atanh(swap(z))); }

/// -i log((x + i y) / sqrt(x^2 + y^2)), as XLA defines it.
Complex atan2(Complex y, Complex x) {
  return -timesI(log((x + timesI(y)) / sqrt(x * x + y * y)));
}

} // namespace mlir::hlo::expr
