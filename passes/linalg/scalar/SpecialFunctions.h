// Real functions in terms of the ones that StableHLO has. All but the last two
// take f32 or f64.

#ifndef HLO_PASSES_LINALG_SCALAR_SPECIALFUNCTIONS_H
#define HLO_PASSES_LINALG_SCALAR_SPECIALFUNCTIONS_H

#include "passes/target/math/Expr.h"

namespace mlir::hlo::special {

Expr buildAsin(Expr x);
Expr buildAcos(Expr x);
Expr buildAtan(Expr x);
Expr buildSinh(Expr x);
Expr buildCosh(Expr x);
Expr buildAsinh(Expr x);
Expr buildAcosh(Expr x);
Expr buildAtanh(Expr x);

Expr buildErf(Expr x);
Expr buildErfc(Expr x);
Expr buildErfInv(Expr x);
Expr buildBesselI1e(Expr x);

Expr buildLgamma(Expr x);
Expr buildDigamma(Expr x);
Expr buildPolygamma(Expr n, Expr x);
Expr buildZeta(Expr s, Expr q);

/// The float next to `x` in the direction of `y`.
Expr buildNextAfter(Expr x, Expr y);
/// The upper half of the double-width product of two integers.
Expr buildMulHigh(Expr a, Expr b);

} // namespace mlir::hlo::special

#endif // HLO_PASSES_LINALG_SCALAR_SPECIALFUNCTIONS_H
