// The ops that change a number's type or precision.

#ifndef HLO_PASSES_LINALG_SCALAR_CONVERT_H
#define HLO_PASSES_LINALG_SCALAR_CONVERT_H

#include "passes/linalg/scalar/ComplexMath.h"

namespace mlir::hlo {

/// Whether an HLO element type has no negative values. i1 has none.
bool isUnsignedOrBool(Type type);

/// Makes a float narrower than f32 an f32, and leaves anything else as it is.
Expr widenFloat(Expr x);

/// Between a scalar of complex type and its parts.
expr::Complex splitComplex(Expr z);
Expr joinComplex(expr::Complex z);

/// Rounds a float to a format with that many bits, without changing its type.
Expr reducePrecision(Expr x, unsigned exponentBits, unsigned mantissaBits);

/// Converts a float to one of its two neighbours in `to`, going away from zero
/// if `random`, read as a fraction of 1, is below the remainder.
Expr stochasticConvert(Expr x, Expr random, Type to);

} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_SCALAR_CONVERT_H
