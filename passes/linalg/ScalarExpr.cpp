#include "passes/linalg/ScalarExpr.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "passes/linalg/scalar/ComplexMath.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

ScalarExpr::ScalarExpr(LinalgBuilder &b, Value scalar) : re(b.expr(scalar)) {
  if (!isa<ComplexType>(scalar.getType()))
    return;
  re = b.expr(b.createOrFold<complex::ReOp>(scalar));
  im = b.expr(b.createOrFold<complex::ImOp>(scalar));
}

Value ScalarExpr::getValue() const {
  if (!im)
    return re;
  return re.emit<complex::CreateOp>(ComplexType::get(re.getType()),
                                    re.getValue(), im->getValue());
}

/// Applies `operation` to two real or to two complex operands.
static ScalarExpr applyToEitherKind(const ScalarExpr &lhs,
                                    const ScalarExpr &rhs, auto operation) {
  if (!lhs.im)
    return {operation(lhs.re, rhs.re), std::nullopt};
  auto [re, im] =
      operation(expr::Complex{lhs.re, *lhs.im}, expr::Complex{rhs.re, *rhs.im});
  return {re, im};
}

ScalarExpr ScalarExpr::operator+(const ScalarExpr &other) const {
  return applyToEitherKind(*this, other, std::plus());
}

ScalarExpr ScalarExpr::operator-(const ScalarExpr &other) const {
  return applyToEitherKind(*this, other, std::minus());
}

ScalarExpr ScalarExpr::operator*(const ScalarExpr &other) const {
  return applyToEitherKind(*this, other, std::multiplies());
}

ScalarExpr ScalarExpr::operator/(const ScalarExpr &other) const {
  return applyToEitherKind(*this, other, std::divides());
}

ScalarExpr ScalarExpr::operator/(Expr real) const {
  if (!im)
    return {re / real, std::nullopt};
  return {re / real, *im / real};
}

ScalarExpr ScalarExpr::conj() const {
  return im ? ScalarExpr(re, -*im) : *this;
}

ScalarExpr ScalarExpr::withReal(Expr real) const {
  return {real, im ? std::optional(real.constant(0)) : std::nullopt};
}
