// The AVX-512 instructions that replace several portable ones.

#ifndef HLO_PASSES_TARGET_MATH_AVX512_H
#define HLO_PASSES_TARGET_MATH_AVX512_H

#include "passes/target/math/Expr.h"
#include "passes/target/math/Passes.h"

namespace mlir::hlo::avx512 {

/// Whether the functions below can be used on values of the type of `x`.
bool supports(Expr x, MathTarget target);

/// x * 2^floor(n).
Expr scale(Expr x, Expr n);
/// floor(log2(|x|)), as a float.
Expr getExponent(Expr x);
/// x scaled into [0.75, 1.5); 1 for zero and +inf, NaN for negative numbers.
Expr getMantissa(Expr x);
/// 1 / sqrt(x) to 14 bits.
Expr estimateRsqrt(Expr x);

} // namespace mlir::hlo::avx512

#endif // HLO_PASSES_TARGET_MATH_AVX512_H
