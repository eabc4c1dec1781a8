// Inline expansions of math functions and of narrow-float conversions. They
// create arith, math, scf and vector ops, and llvm ops for AVX-512.

#ifndef HLO_PASSES_TARGET_MATH_PASSES_H
#define HLO_PASSES_TARGET_MATH_PASSES_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"

namespace mlir::hlo {

/// The instructions that the expansions may use beyond fused multiply-add.
struct MathTarget {
  /// AVX-512 F and VL.
  bool avx512 = false;
};

/// Whether `op` is a math function, on scalars or vectors, with an expansion.
bool hasMathExpansion(Operation *op);
/// Replaces `op` by its expansion. Fails, changing nothing, if it has none.
LogicalResult expandMathOp(RewriterBase &rewriter, Operation *op,
                           MathTarget target = {});

/// Replaces an arith.extf or arith.truncf that involves bf16 or an f8, f6 or
/// f4 type, or goes from f64 to f16. Fails, changing nothing, on other ops.
LogicalResult expandNarrowFloatOp(RewriterBase &rewriter, Operation *op);

/// The same two rewrites as patterns.
void populateMathExpansionPatterns(RewritePatternSet &patterns,
                                   MathTarget target = {},
                                   PatternBenefit benefit = 1);
void populateNarrowFloatPatterns(RewritePatternSet &patterns,
                                 PatternBenefit benefit = 1);

#define GEN_PASS_DECL
#include "passes/target/math/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "passes/target/math/Passes.h.inc"

} // namespace mlir::hlo

#endif // HLO_PASSES_TARGET_MATH_PASSES_H
