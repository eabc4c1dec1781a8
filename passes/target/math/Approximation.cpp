#include "passes/target/math/Approximation.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "passes/target/math/Avx512.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace mlir::hlo::approx {

Split::Split(Expr like, double value, double rest)
    : high(forType<double>(like, static_cast<float>(value), value)),
      low(value - high + rest) {}

Split splitLn2(Expr like) {
  return {like, std::numbers::ln2, 2.3190468138462996e-17};
}

Split splitHalfPi(Expr like) {
  return {like, std::numbers::pi / 2, 6.123233995736766e-17};
}

DoubleWord exactSum(Expr a, Expr b) {
  Expr sum = a + b;
  Expr fromB = sum - a;
  return {sum, (a - (sum - fromB)) + (b - fromB)};
}

DoubleWord exactOrderedSum(Expr large, Expr small) {
  Expr sum = large + small;
  return {sum, small - (sum - large)};
}

DoubleWord exactProduct(Expr a, Expr b) {
  Expr product = a * b;
  return {product, fma(a, b, -product)};
}

Expr atMost(Expr x, double bound) {
  Expr limit = x.constant(bound);
  return select(limit < x, limit, x);
}

Expr atLeast(Expr x, double bound) {
  Expr limit = x.constant(bound);
  return select(limit > x, limit, x);
}

Expr polynomial(Expr x, ArrayRef<Expr> coefficients) {
  SmallVector<Expr> pairs;
  for (size_t i = 0; i < coefficients.size(); i += 2)
    pairs.push_back(i + 1 < coefficients.size()
                        ? fma(coefficients[i + 1], x, coefficients[i])
                        : coefficients[i]);
  Expr square = x * x;
  Expr sum = pairs.pop_back_val();
  for (Expr pair : llvm::reverse(pairs))
    sum = fma(sum, square, pair);
  return sum;
}

Expr polynomial(Expr x, const Table &coefficients) {
  return polynomial(x, llvm::map_to_vector(coefficients.get(x), [&](double c) {
                      return x.constant(c);
                    }));
}

Rounded roundProduct(Expr x, double factor, int offset) {
  // The last place of a sum this large is worth 1.
  Expr magic = x.constant(std::ldexp(1.5, mantissaBits(x)) + offset);
  Expr sum = factor == 1 ? x + magic : fma(x, factor, magic);
  return {sum - magic, toBits(sum), offset};
}

static Expr fromBiasedExponent(Expr bits, Expr like) {
  return bitcast(bits << mantissaBits(like), like.getElementType());
}

Expr powerOfTwo(Rounded n, int delta) {
  int missing = exponentBias(n.value) + delta - n.offset;
  return fromBiasedExponent(missing ? n.bits + missing : n.bits, n.value);
}

Expr scale(Expr x, Rounded n, MathTarget target) {
  assert(n.offset == 2 * exponentBias(x) && "each factor needs a bias");
  if (avx512::supports(x, target))
    return avx512::scale(x, n.value);
  Expr half = lshr(n.bits, 1);
  Expr partial = x * fromBiasedExponent(half, x);
  return partial * fromBiasedExponent(n.bits - half, x);
}

Decomposed decompose(Expr x, MathTarget target) {
  if (avx512::supports(x, target)) {
    Expr mantissa = avx512::getMantissa(x);
    return {mantissa, avx512::getExponent(mantissa) - avx512::getExponent(x)};
  }

  int width = mantissaBits(x);
  Expr isSubnormal = x < std::ldexp(1, 1 - exponentBias(x));
  Expr normal = select(isSubnormal, x * std::ldexp(1, width), x);
  int64_t lowest = forType<int64_t>(x, std::bit_cast<int32_t>(0.75f),
                                    std::bit_cast<int64_t>(0.75));
  Expr bits = toBits(normal) - lowest;
  Expr mantissa = bitcast((bits & ((int64_t(1) << width) - 1)) + lowest,
                          x.getElementType());

  // Few machines shift or convert signed 64-bit lanes.
  Expr exponent = x.getWidth() == 32
                      ? bits >> width
                      : convert(lshr(bits, 32), x.getBuilder().getI32Type()) >>
                            (width - 32);
  Expr negated = select(isSubnormal, x.constant(width), 0) -
                 convert(exponent, x.getElementType());
  Expr ifPositive = select(x < kInfinity, negated, -kInfinity);
  Expr otherwise = select(x == 0, x.constant(kInfinity), kNaN);
  return {mantissa, select(x > 0, ifPositive, otherwise)};
}

Expr anyLane(Expr condition) {
  if (!isa<VectorType>(condition.getType()))
    return condition;
  return condition.emit<vector::ReductionOp>(vector::CombiningKind::OR,
                                             condition);
}

SmallVector<Expr>
whileAnyLane(ArrayRef<Expr> state, function_ref<Expr(ArrayRef<Expr>)> condition,
             function_ref<SmallVector<Expr>(ArrayRef<Expr>)> step) {
  Expr prototype = state.front();
  auto wrap = [&](ValueRange values) {
    return llvm::map_to_vector(values,
                               [&](Value v) { return prototype.with(v); });
  };
  SmallVector<Value> initial(state.begin(), state.end());
  auto loop = scf::WhileOp::create(
      prototype.getBuilder(), prototype.getLoc(),
      ValueRange(initial).getTypes(), initial,
      [&](OpBuilder &b, Location loc, ValueRange values) {
        scf::ConditionOp::create(b, loc, anyLane(condition(wrap(values))),
                                 values);
      },
      [&](OpBuilder &b, Location loc, ValueRange values) {
        scf::YieldOp::create(b, loc,
                             llvm::to_vector_of<Value>(step(wrap(values))));
      });
  return wrap(loop.getResults());
}

} // namespace mlir::hlo::approx
