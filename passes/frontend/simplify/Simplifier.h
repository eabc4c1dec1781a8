// Folds, rewrites, refines, merges and erases mhlo ops in one forward walk.

#ifndef HLO_PASSES_FRONTEND_SIMPLIFY_SIMPLIFIER_H
#define HLO_PASSES_FRONTEND_SIMPLIFY_SIMPLIFIER_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo {

struct SimplifierOptions {
  /// Ops on constants become constants of up to this many elements. A larger
  /// splat is written as a broadcast scalar, and 0 turns folding off.
  int64_t foldLimit = 0;
  /// The same limit for results that are floats and no splat.
  int64_t floatFoldLimit = 0;
  /// Whether ops that compute on floats are folded at all.
  bool foldFloats = true;
  /// Applies identities and patterns, and merges equal ops.
  bool rewrite = false;
  /// Replaces dynamic ops whose sizes are known by static ones.
  bool makeStatic = false;
  /// Propagates static sizes, up to the results of functions with no caller.
  bool refine = false;
  /// Erases each constant `shape_assertion` that holds, and fails on others.
  bool checkAssertions = false;
  /// Erases unused loops and custom calls that declare no side effect.
  bool trustEffects = true;
};

/// Simplifies each function. Fails, with an error, if the sizes that it finds
/// contradict an op or an assertion.
LogicalResult simplify(ModuleOp module, const SimplifierOptions &options);

} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_SIMPLIFY_SIMPLIFIER_H
