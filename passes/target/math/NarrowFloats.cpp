// Conversions to and from the float types that hardware may lack, as integer
// operations. Results agree with ml_dtypes: ties go to even, and what is too
// large becomes infinity, else NaN, else the largest number.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "passes/target/math/Approximation.h"

#include <cmath>

namespace mlir::hlo::approx {
namespace {
/// The layout of a float type.
struct Format {
  explicit Format(Type type)
      : semantics(cast<FloatType>(type).getFloatSemantics()) {}

  static int64_t bitsOf(const APFloat &number) {
    return static_cast<int64_t>(number.bitcastToAPInt().getZExtValue());
  }
  int64_t getNaN() const { return bitsOf(APFloat::getQNaN(semantics)); }
  int64_t getInfinity() const { return bitsOf(APFloat::getInf(semantics)); }
  int64_t getLargest() const { return bitsOf(APFloat::getLargest(semantics)); }
  int64_t getSign() const { return int64_t(1) << (width - 1); }
  /// In the FNUZ types NaN has the place of -0.
  bool hasNegativeZero() const { return !hasNaN || getNaN() != getSign(); }

  const llvm::fltSemantics &semantics;
  int width = APFloat::semanticsSizeInBits(semantics);
  int mantissa = APFloat::semanticsPrecision(semantics) - 1;
  int minExponent = APFloat::semanticsMinExponent(semantics);
  bool hasInfinity = APFloat::semanticsHasInf(semantics);
  bool hasNaN = APFloat::semanticsHasNaN(semantics);
};
} // namespace

/// What to add to the bits of `narrow`, aligned as in `wide`, to get the
/// exponent that `wide` has for the same number.
static int64_t getExponentOffset(const Format &narrow, const Format &wide) {
  return int64_t(narrow.minExponent - wide.minExponent) << wide.mantissa;
}

static Expr extendToF32(Expr x) {
  Type type = x.getElementType(), f32 = x.getBuilder().getF32Type();
  if (type.isF32())
    return x;
  if (type.isF16())
    return convert(x, f32);

  Format from(type), to(f32);
  Expr bits =
      x.emit<arith::ExtUIOp>(x.getType(x.getBuilder().getI32Type()), toBits(x));
  int shift = to.mantissa - from.mantissa;
  if (type.isBF16())
    return bitcast(bits << shift, f32);
  // An exponent alone. The lowest is a subnormal f32.
  if (isa<Float8E8M0FNUType>(type))
    return select(bits == from.getNaN(), kNaN,
                  bitcast(max(bits << shift, 1 << (shift - 1)), f32));

  Expr magnitude = bits & (from.getSign() - 1);
  Expr normal =
      bitcast((magnitude << shift) + getExponentOffset(from, to), f32);
  Expr subnormal =
      convert(magnitude, f32) * std::ldexp(1, from.minExponent - from.mantissa);
  Expr result = select(magnitude < (1 << from.mantissa), subnormal, normal);
  if (!from.hasNegativeZero())
    result = select(bits == from.getNaN(), kNaN, result);
  else if (from.hasNaN)
    result = select(magnitude > from.getLargest(), kNaN, result);
  if (from.hasInfinity)
    result = select(magnitude == from.getInfinity(), kInfinity, result);
  return bitcast(toBits(result) | (bits ^ magnitude) << (32 - from.width), f32);
}

/// bits / 2^count, rounded to nearest even.
static Expr shiftOutRounding(Expr bits, int count) {
  Expr almostHalf = bits.constant((int64_t(1) << (count - 1)) - 1);
  return lshr(bits + almostHalf + (lshr(bits, count) & 1), count);
}

static Expr roundToBF16(Expr x) {
  constexpr int kQuietBit = 0x40;
  Expr bits = toBits(x);
  return select(isNan(x), lshr(bits, 16) | kQuietBit,
                shiftOutRounding(bits, 16));
}

/// The nearest power of two; ties go up. There is no sign and no zero.
static Expr roundToExponent(Expr x, const Format &to) {
  Format from(x.getElementType());
  int64_t half = int64_t(1) << (from.mantissa - 1);
  Expr exponent = lshr(toBits(x) + half, from.mantissa) -
                  (exponentBias(x) + to.minExponent);
  // Next to the lowest power lie subnormal f32 numbers.
  Expr bits = select(x < std::ldexp(1.5, to.minExponent), 0,
                     min(exponent, to.getNaN()));
  return select(x > 0, bits, to.getNaN());
}

static Expr roundToFormat(Expr x, const Format &to) {
  Format from(x.getElementType());
  Expr a = abs(x);
  Expr normal = shiftOutRounding(toBits(a) - getExponentOffset(to, from),
                                 from.mantissa - to.mantissa);
  // The last place of this sum is the target's smallest subnormal.
  Expr magic =
      x.constant(std::ldexp(1, to.minExponent - to.mantissa + from.mantissa));
  Expr subnormal = toBits(a + magic) - toBits(magic);
  Expr magnitude = select(a < std::ldexp(1, to.minExponent), subnormal, normal);
  Expr sign = lshr(toBits(x), from.width - to.width) & to.getSign();

  if (!to.hasNegativeZero())
    return select(magnitude > to.getLargest(), to.getNaN(),
                  select(magnitude == 0, 0, magnitude | sign));
  // With no NaN to give, a zero; not of its sign, which targets differ in.
  if (!to.hasNaN)
    return select(isNan(x), 0, min(magnitude, to.getLargest()) | sign);
  // The code after the largest number is infinity or else NaN.
  magnitude = min(magnitude, to.getLargest() + 1);
  if (to.hasInfinity)
    magnitude = select(isNan(x), to.getNaN(), magnitude);
  return magnitude | sign;
}

Expr buildTruncate(Expr x, FloatType to) {
  if (x.getWidth() < 32)
    x = extendToF32(x);
  if (to == x.getElementType())
    return x;
  if (to.isF32() || (to.isF16() && x.getWidth() == 32))
    return convert(x, to);

  Expr bits = to.isBF16() && x.getWidth() == 32 ? roundToBF16(x)
              : isa<Float8E8M0FNUType>(to)      ? roundToExponent(x, Format(to))
                                                : roundToFormat(x, Format(to));
  return bitcast(convert(bits, x.getBuilder().getIntegerType(to.getWidth())),
                 to);
}

Expr buildExtend(Expr x, FloatType to) {
  x = extendToF32(x);
  return to.isF64() ? convert(x, to) : buildTruncate(x, to);
}

} // namespace mlir::hlo::approx
