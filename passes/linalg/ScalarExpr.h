// Arithmetic that is written once for real and for complex elements.

#ifndef HLO_PASSES_LINALG_SCALAREXPR_H
#define HLO_PASSES_LINALG_SCALAREXPR_H

#include "passes/linalg/LinalgBuilder.h"

namespace mlir::hlo::lowering {

/// An integer, a float or a complex number, taken apart. Operands of an
/// operator are both complex or both not.
struct ScalarExpr {
  ScalarExpr(LinalgBuilder &b, Value scalar);
  ScalarExpr(Expr re, std::optional<Expr> im) : re(re), im(im) {}

  /// The scalar, put together again.
  Value getValue() const;

  ScalarExpr operator+(const ScalarExpr &other) const;
  ScalarExpr operator-(const ScalarExpr &other) const;
  ScalarExpr operator*(const ScalarExpr &other) const;
  ScalarExpr operator/(const ScalarExpr &other) const;
  ScalarExpr operator/(Expr real) const;
  ScalarExpr conj() const;
  /// This number's kind, with `real` as its value.
  ScalarExpr withReal(Expr real) const;

  Expr re;
  std::optional<Expr> im;
};

} // namespace mlir::hlo::lowering

#endif // HLO_PASSES_LINALG_SCALAREXPR_H
