// The passes that inline and simplify HLO, and refine its shapes.

#ifndef HLO_PASSES_FRONTEND_SIMPLIFY_PASSES_H
#define HLO_PASSES_FRONTEND_SIMPLIFY_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::hlo {

/// Full inlining can be exponential in the size of a program.
inline constexpr int64_t kMaxCopiedOps = 500'000;

/// The most elements that folding gives a constant, unless it is a splat.
inline constexpr int64_t kFoldLimit = 1 << 16;

#define GEN_PASS_DECL
#include "passes/frontend/simplify/Passes.h.inc"

/// Gives the arguments of a function that has no caller more precise types,
/// which the `hlo` stage then propagates.
LogicalResult refineArguments(func::FuncOp function, TypeRange types);

/// Whether an operand or a result of `op` has a bounded dimension.
bool usesBoundedShapes(Operation *op);

void registerSimplifyPasses();

/// Gives mhlo its folders and canonicalization patterns.
void registerSimplifyExtensions(DialectRegistry &registry);

} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_SIMPLIFY_PASSES_H
