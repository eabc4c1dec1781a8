#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "passes/target/math/Approximation.h"
#include "passes/target/math/Polynomials.h"

#include <cmath>
#include <numbers>

namespace mlir::hlo::approx {
namespace {
/// x = n pi / 2 + r, with |r| at most a little over pi / 4.
struct ReducedAngle {
  /// An integer whose low two bits are those of n.
  Expr quadrant;
  Expr r;
  /// r but for a tiny absolute error, and ready one step sooner.
  Expr roughR;
};
} // namespace

/// `table[index]`, or 0 past its end, for a scalar index. It takes no memory,
/// so it works on every target.
static Expr lookUp(ArrayRef<double> table, Expr index, Expr like) {
  Type element = like.getElementType();
  auto bitsOf = [&](double number) {
    return toBits(
        index.emit<arith::ConstantOp>(FloatAttr::get(element, number)));
  };
  Expr bits = bitsOf(0);
  for (auto [i, entry] : llvm::enumerate(table))
    bits = select(index == i, bitsOf(entry), bits);
  Expr entry = bitcast(bits, element);
  return isa<VectorType>(like.getType())
             ? like.emit<vector::BroadcastOp>(like.getType(), entry)
             : entry;
}

/// Payne and Hanek's reduction, in floating point: sums the exact products of x
/// and the digits of 2 / pi, shedding whole numbers along the way. It is a loop
/// so that the rare case adds little code.
static ReducedAngle reduceHugeAngle(Expr x) {
  double digitWeight = std::ldexp(1, 2 - mantissaBits(x));
  // No float is within 2^-30 (f32) or 2^-62 (f64) of a multiple of pi / 2.
  double negligible = std::ldexp(1, forType(x, -58, -120));
  enum { Index, Weighted, Whole, High, Low };
  Expr zero = x.constant(0);
  SmallVector<Expr> result = whileAnyLane(
      {x.emit<arith::ConstantIntOp>(0, 32), x, zero, zero, zero},
      [&](ArrayRef<Expr> state) { return abs(state[Weighted]) > negligible; },
      [&](ArrayRef<Expr> state) -> SmallVector<Expr> {
        DoubleWord product = exactProduct(
            state[Weighted], lookUp(kTwoOverPi.get(x), state[Index], x));
        Expr high = state[High], low = state[Low];
        for (Expr term : {product.high, product.low}) {
          DoubleWord sum =
              exactSum(high, fma(roundEven(term * 0.25), -4, term));
          high = sum.high;
          low = low + sum.low;
        }
        Expr whole = roundEven(high);
        DoubleWord rest = exactSum(high - whole, low);
        return {state[Index] + 1, state[Weighted] * digitWeight,
                state[Whole] + whole, rest.high, rest.low};
      });
  Split halfPi = splitHalfPi(x);
  Expr r = fma(result[High], halfPi.high,
               fma(result[High], halfPi.low, result[Low] * halfPi.high));
  return {roundProduct(result[Whole], 1).bits, r, r};
}

static ReducedAngle reduceAngle(Expr x) {
  // Cody and Waite's reduction. The parts are positive so that -0 stays -0.
  Rounded n = roundProduct(x, 2 * std::numbers::inv_pi);
  ArrayRef<double> parts = kHalfPi.get(x);
  Expr roughR = fma(n.value, -parts[1], fma(n.value, -parts[0], x));
  SmallVector<Value> usual = {n.bits, fma(n.value, -parts[2], roughR), roughR};

  Expr isHuge = abs(x) > std::ldexp(1, forType(x, 16, 40));
  auto branch = scf::IfOp::create(
      x.getBuilder(), x.getLoc(), anyLane(isHuge),
      [&](OpBuilder &b, Location loc) {
        Expr applies = isHuge & isFinite(x);
        ReducedAngle huge = reduceHugeAngle(select(applies, x, 0));
        SmallVector<Value> merged;
        for (auto [mine, other] : llvm::zip_equal(
                 std::array{huge.quadrant, huge.r, huge.roughR}, usual))
          merged.push_back(select(applies, mine, x.with(other)));
        scf::YieldOp::create(b, loc, merged);
      },
      [&](OpBuilder &b, Location loc) { scf::YieldOp::create(b, loc, usual); });
  return {x.with(branch.getResult(0)), x.with(branch.getResult(1)),
          x.with(branch.getResult(2))};
}

/// sin(quadrant * pi / 2 + r). The quadrant is known long before r, so choosing
/// between the sine's and the cosine's coefficients adds no latency.
static Expr sinOfReduced(ReducedAngle angle) {
  Expr r = angle.r;
  Expr isCosine = (angle.quadrant & 1) != 0;
  SmallVector<Expr> coefficients;
  for (auto [sine, cosine] : llvm::zip_equal(kSin.get(r), kCos.get(r)))
    coefficients.push_back(select(isCosine, r.constant(cosine), sine));

  Expr sign = (angle.quadrant & 2) << (r.getWidth() - 2);
  Expr leading =
      bitcast(toBits(select(isCosine, 1, r)) ^ sign, r.getElementType());
  Expr square = angle.roughR * angle.roughR;
  // Adding +0 makes the correction -0 when r is either zero.
  return fma(fma(leading, square, 0), polynomial(square, coefficients),
             leading);
}

Expr buildSin(Expr x, MathTarget) { return sinOfReduced(reduceAngle(x)); }

Expr buildCos(Expr x, MathTarget) {
  ReducedAngle angle = reduceAngle(x);
  angle.quadrant = angle.quadrant + 1;
  return sinOfReduced(angle);
}

/// x + x^3 P(x^2).
static Expr oddPolynomial(Expr x, Expr square, const Table &coefficients) {
  return fma(x * square, polynomial(square, coefficients), x);
}

Expr buildTan(Expr x, MathTarget) {
  ReducedAngle angle = reduceAngle(x);
  Expr t = oddPolynomial(angle.r, angle.r * angle.r, kTan);
  return select((angle.quadrant & 1) != 0, -1 / t, t);
}

/// count * pi / 2 + angle.
static Expr addRightAngles(Expr count, Expr angle) {
  Split halfPi = splitHalfPi(angle);
  return fma(count, halfPi.high, fma(count, halfPi.low, angle));
}

/// asin(a) where `isSmall`, else acos(a) = 2 asin(sqrt((1 - a) / 2)).
static Expr asinOrAcos(Expr a, Expr isSmall) {
  Expr square = select(isSmall, a * a, fma(a, -0.5, 0.5));
  return oddPolynomial(select(isSmall, a, sqrt(square) * 2), square, kAsin);
}

Expr buildAsin(Expr x, MathTarget) {
  Expr a = abs(x);
  Expr isSmall = a <= 0.5;
  Expr angle = asinOrAcos(a, isSmall);
  return copySign(select(isSmall, angle, addRightAngles(x.constant(1), -angle)),
                  x);
}

Expr buildAcos(Expr x, MathTarget) {
  Expr a = abs(x);
  Expr isSmall = a <= 0.5;
  Expr angle = copySign(asinOrAcos(a, isSmall), x);
  return addRightAngles(select(isSmall, 1, select(x < 0, x.constant(2), 0)),
                        select(isSmall, -angle, angle));
}

Expr buildAtan(Expr x, MathTarget) {
  Expr a = abs(x);
  Expr isSteep = a > 1;
  Expr ratio = select(isSteep, 1 / a, a);
  Expr angle = oddPolynomial(ratio, ratio * ratio, kAtan);
  return copySign(select(isSteep, addRightAngles(x.constant(1), -angle), angle),
                  x);
}

Expr buildAtan2(Expr y, Expr x, MathTarget) {
  Expr width = abs(x), height = abs(y);
  Expr isSteep = height > width;
  Expr quotient =
      select(isSteep, width, height) / select(isSteep, height, width);
  // 0 / 0 counts as 0 and inf / inf as 1.
  Expr ratio =
      select(width == height, select(width == 0, 0, x.constant(1)), quotient);
  Expr angle = oddPolynomial(ratio, ratio * ratio, kAtan);
  Expr isLeft = toBits(x) < 0;
  return copySign(
      addRightAngles(select(isSteep, 1, select(isLeft, x.constant(2), 0)),
                     select(isSteep ^ isLeft, -angle, angle)),
      y);
}

} // namespace mlir::hlo::approx
