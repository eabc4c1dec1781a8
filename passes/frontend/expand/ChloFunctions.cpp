// The table from chlo's elementwise functions to their formulas.

#include "dialects/mhlo/MhloOps.h"
#include "passes/frontend/expand/Chlo.h"
#include "passes/linalg/scalar/Convert.h"
#include "passes/linalg/scalar/SpecialFunctions.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::special;
using expr::Complex;

namespace {
/// A function's formulas, of which those that do not apply are null.
struct Function {
  Expr (*unary)(Expr) = nullptr;
  Complex (*onComplex)(Complex) = nullptr;
  Expr (*binary)(Expr, Expr) = nullptr;
  /// Whether the formula works on a narrow float as it is, and not on an f32.
  bool keepsType = false;
};
} // namespace

static Function findFunction(StringRef mnemonic) {
  return llvm::StringSwitch<Function>(mnemonic)
      .Case("asin", {buildAsin, expr::asin})
      .Case("acos", {buildAcos, expr::acos})
      .Case("atan", {buildAtan, expr::atan})
      .Case("sinh", {buildSinh, expr::sinh})
      .Case("cosh", {buildCosh, expr::cosh})
      .Case("asinh", {buildAsinh, expr::asinh})
      .Case("acosh", {buildAcosh, expr::acosh})
      .Case("atanh", {buildAtanh, expr::atanh})
      .Case("_asin_acos_kernel", {.onComplex = expr::asinAcosKernel})
      .Case("erf", {buildErf})
      .Case("erfc", {buildErfc})
      .Case("erf_inv", {buildErfInv})
      .Case("bessel_i1e", {buildBesselI1e})
      .Case("lgamma", {buildLgamma})
      .Case("digamma", {buildDigamma})
      .Case("polygamma", {.binary = buildPolygamma})
      .Case("zeta", {.binary = buildZeta})
      .Case("is_inf", {expr::isInf})
      .Case("is_pos_inf", {[](Expr x) { return x == HUGE_VAL; }})
      .Case("is_neg_inf", {[](Expr x) { return x == -HUGE_VAL; }})
      .Case("conj", {.unary = [](Expr x) { return x; },
                     .onComplex = expr::conj,
                     .keepsType = true})
      .Case("square", {.unary = [](Expr x) { return x * x; },
                       .onComplex = expr::square,
                       .keepsType = true})
      .Case("next_after", {.binary = buildNextAfter, .keepsType = true})
      .Case("mulhi", {.binary = buildMulHigh, .keepsType = true})
      .Default({});
}

Replacement hlo::expandFunction(OpBuilder &builder, Operation *op) {
  Function function = findFunction(op->getName().stripDialect());
  if (!function.unary && !function.onComplex && !function.binary)
    return failure();
  Expr x = tensorExpr(builder, op->getLoc(), op->getOperand(0));
  Type element = x.getElementType();
  if (isa<ComplexType>(element)) {
    if (!function.onComplex)
      return failure();
    return SmallVector<Value>{joinTensor(function.onComplex(splitTensor(x)))};
  }

  bool fits =
      function.binary == buildMulHigh ? element.isInteger() : x.isFloat();
  if (!fits || (!function.unary && !function.binary))
    return failure();
  // next_after counts in an integer of the same width, and starts from zero.
  if (function.binary == buildNextAfter &&
      (x.getWidth() == 6 || !APFloat::semanticsHasZero(x.getSemantics())))
    return failure();
  auto prepare = [&](Value operand) {
    Expr value = x.with(castShape(builder, op->getLoc(), operand, x.getType()));
    return function.keepsType ? value : widenFloat(value);
  };
  Expr first = prepare(x);
  Expr result = function.unary
                    ? function.unary(first)
                    : function.binary(first, prepare(op->getOperand(1)));
  return SmallVector<Value>{result.isFloat() ? convert(result, element)
                                             : result};
}
