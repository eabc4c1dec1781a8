// The passes that take in what an export holds besides stablehlo.

#ifndef HLO_PASSES_FRONTEND_PORTABLE_PASSES_H
#define HLO_PASSES_FRONTEND_PORTABLE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::hlo {

#define GEN_PASS_DECL
#include "passes/frontend/portable/Passes.h.inc"

/// Turns a portable artifact into stablehlo and func ops, and verifies them.
/// Does nothing, and costs nothing, if no artifact has been read.
LogicalResult deserialize(ModuleOp module);

/// The `n` of a `target` option 1.n.m or "current"; an error if it is neither.
FailureOr<unsigned> parseTargetVersion(StringRef target, Location loc);

void registerPortablePasses();

} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_PORTABLE_PASSES_H
