#include "passes/linalg/scalar/Convert.h"

#include "passes/linalg/scalar/ScalarOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;
using expr::Complex;

bool hlo::isUnsignedOrBool(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

Expr hlo::widenFloat(Expr x) {
  return x.isFloat() && x.getWidth() < 32
             ? convert(x, x.getBuilder().getF32Type())
             : x;
}

Complex hlo::splitComplex(Expr z) {
  return {z.emit<complex::ReOp>(z), z.emit<complex::ImOp>(z)};
}

Expr hlo::joinComplex(Complex z) {
  return z.re.emit<complex::CreateOp>(ComplexType::get(z.re.getType()), z.re,
                                      z.im);
}

//===----------------------------------------------------------------------===//
// convert
//===----------------------------------------------------------------------===//

static Expr resizeInteger(Expr x, bool isUnsigned, unsigned width) {
  Type type = x.getBuilder().getIntegerType(width);
  return isUnsigned && width > x.getWidth()
             ? x.emit<arith::ExtUIOp>(x.getType(type), x)
             : convert(x, type);
}

/// Keeps an integer's leading `digits` bits, and sets the last of them if any
/// that follow are set. Rounding this again to fewer bits equals rounding once.
static Expr roundToOdd(Expr x, bool isUnsigned, unsigned digits) {
  Expr magnitude = isUnsigned ? x : x ^ (x >> (x.getWidth() - 1));
  Expr zeros = x.emit<math::CountLeadingZerosOp>(magnitude);
  Expr dropped = (1 << max((x.getWidth() - digits) - zeros, 0)) - 1;
  return (x | ((x & dropped) + dropped)) & ~dropped;
}

static Expr integerToFloat(Expr x, bool isUnsigned, FloatType to) {
  OpBuilder &builder = x.getBuilder();
  Type wide = to.getWidth() < 32 ? builder.getF32Type() : to;
  // f32 is exact up to 2^24, and only some narrow types reach further.
  constexpr int f32Digits = 24;
  if (wide != to && x.getWidth() > f32Digits &&
      APFloat::semanticsMaxExponent(to.getFloatSemantics()) >= f32Digits)
    x = roundToOdd(x, isUnsigned, f32Digits);
  if (x.getWidth() < 32) {
    x = resizeInteger(x, isUnsigned, 32);
    isUnsigned = false;
  }
  return convert(isUnsigned ? x.emit<arith::UIToFPOp>(x.getType(wide), x)
                            : convert(x, wide),
                 to);
}

static Expr floatToInteger(Expr x, IntegerType to) {
  unsigned width = to.getWidth();
  bool isUnsigned = to.isUnsigned();
  double limit = std::ldexp(1.0, isUnsigned ? width : width - 1);
  double lowest = isUnsigned ? 0 : -limit;
  // The conversion itself must see only values that fit. NaN fails all tests.
  Expr above = x >= limit;
  Expr safe = select((x >= lowest) & ~above, x,
                     isUnsigned ? x.constant(0)
                                : select(x < lowest, lowest, x.constant(0)));
  Type wide = x.getBuilder().getIntegerType(std::max(width, 32u));
  Expr integer = isUnsigned && width >= 32
                     ? x.emit<arith::FPToUIOp>(x.getType(wide), safe)
                     : convert(safe, wide);
  integer = resizeInteger(integer, isUnsigned, width);
  APInt highest =
      isUnsigned ? APInt::getMaxValue(width) : APInt::getSignedMaxValue(width);
  return select(above, integer.constant(highest), integer);
}

static Expr convertExpr(Expr x, Type from, Type to) {
  if (from == to)
    return x;

  auto fromComplex = dyn_cast<ComplexType>(from);
  if (auto toComplex = dyn_cast<ComplexType>(to)) {
    Type part = toComplex.getElementType();
    if (fromComplex) {
      auto [re, im] = splitComplex(x);
      return joinComplex({convert(re, part), convert(im, part)});
    }
    Expr re = convertExpr(x, from, part);
    return joinComplex({re, re.constant(0)});
  }
  if (fromComplex)
    return convertExpr(x.emit<complex::ReOp>(x), fromComplex.getElementType(),
                       to);

  x = widenFloat(x);
  if (to.isInteger(1))
    return x != 0;
  if (auto toFloat = dyn_cast<FloatType>(to))
    return x.isFloat() ? convert(x, to)
                       : integerToFloat(x, isUnsignedOrBool(from), toFloat);
  auto toInteger = cast<IntegerType>(to);
  return x.isFloat()
             ? floatToInteger(x, toInteger)
             : resizeInteger(x, isUnsignedOrBool(from), toInteger.getWidth());
}

Value hlo::buildConvert(OpBuilder &builder, Location loc, Value scalar,
                        Type from, Type to) {
  return convertExpr(Expr(builder, loc, scalar), from, to);
}

//===----------------------------------------------------------------------===//
// reduce_precision and stochastic_convert
//===----------------------------------------------------------------------===//

Expr hlo::reducePrecision(Expr x, unsigned exponentBits,
                          unsigned mantissaBits) {
  Type type = x.getElementType();
  // The bit arithmetic below needs IEEE's layout, which most f8 types lack.
  if (x.getWidth() < 16) {
    unsigned ownExponentBits =
        x.getWidth() - APFloat::semanticsPrecision(x.getSemantics());
    return convert(
        reducePrecision(widenFloat(x),
                        exponentBits < ownExponentBits ? exponentBits : 8,
                        mantissaBits),
        type);
  }

  unsigned ownMantissaBits = APFloat::semanticsPrecision(x.getSemantics()) - 1;
  unsigned ownExponentBits = x.getWidth() - 1 - ownMantissaBits;
  auto exponentField = [&](int64_t biased) {
    return biased << ownMantissaBits;
  };
  int64_t infinity = exponentField((int64_t{1} << ownExponentBits) - 1);
  int64_t magnitudeMask = llvm::maxIntN(x.getWidth());
  Expr original = toBits(x), bits = original;

  if (mantissaBits < ownMantissaBits) {
    // Round to nearest, ties to even; a carry moves into the exponent.
    unsigned shift = ownMantissaBits - mantissaBits;
    int64_t unit = int64_t{1} << shift;
    bits = (bits + (unit / 2 - 1) + (lshr(bits, shift) & 1)) & -unit;
  }
  if (exponentBits < ownExponentBits) {
    // The reduced format has no subnormals.
    int64_t bias = llvm::maxIntN(ownExponentBits);
    int64_t reducedBias = llvm::maxIntN(exponentBits);
    Expr exponent = bits & infinity, zero = bits & ~magnitudeMask;
    bits = select(
        exponent > exponentField(bias + reducedBias), zero | infinity,
        select(exponent <= exponentField(bias - reducedBias), zero, bits));
  }
  // Without mantissa bits there is no NaN, and infinity takes its place.
  Expr nan = mantissaBits == 0 ? original.constant(infinity) : original;
  return bitcast(select((original & magnitudeMask) > infinity, nan, bits),
                 type);
}

Expr hlo::stochasticConvert(Expr x, Expr random, Type to) {
  OpBuilder &builder = x.getBuilder();
  x = to.isF64() ? convert(x, to) : widenFloat(x);
  Type type = x.getElementType();
  Expr magnitude = abs(x);

  Expr below = floor(magnitude), above = below + 1;
  if (isa<FloatType>(to)) {
    auto decode = [&](Expr bits) { return convert(bitcast(bits, to), type); };
    Expr nearest = toBits(convert(magnitude, to));
    Expr bits = select(decode(nearest) > magnitude, nearest - 1, nearest);
    below = decode(bits);
    above = decode(bits + 1);
  }

  // Past the largest finite value the fraction is NaN or not positive, and so
  // gives a threshold of zero.
  Expr fraction = (magnitude - below) / (above - below);
  unsigned width = random.getWidth();
  Expr threshold =
      floatToInteger(fraction * std::ldexp(1.0, width),
                     builder.getIntegerType(width, /*isSigned=*/false));
  Expr rounded = select(ult(random, threshold), above, below);
  return convertExpr(copySign(rounded, x), type, to);
}
