// Conversions between stablehlo and mhlo, and from what other producers write.

#ifndef HLO_PASSES_FRONTEND_IMPORT_PASSES_H
#define HLO_PASSES_FRONTEND_IMPORT_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::hlo {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/frontend/import/Passes.h.inc"

/// Whether `op` is of an unknown dialect and only annotates its module, as
/// `onnx.EntryPoint` does.
bool isForeignDeclaration(Operation *op);

/// Fails, with a diagnostic, if `module` only wraps the several that a file
/// has.
LogicalResult checkOneModule(ModuleOp module);
std::string describeSeveralModules(int moduleCount);

/// Whether `op` has the frontend attribute `hlo_schedule` or `hlo_fusion`.
bool hasFrontendDecision(Operation *op);
/// Gives `to` those of `from` that it lacks.
void inheritFrontendDecisions(Operation *from, Operation *to);

/// What the two conversions do, to everything inside `root`. The caller loads
/// the dialect that is converted to.
void convertStablehloToMhlo(Operation *root);
LogicalResult
convertMhloToStablehlo(Operation *root,
                       const HloLegalizeToStablehloPassOptions &options = {});

/// Lets `rewrite`, which knows only mhlo, work on the stablehlo inside `root`.
/// Afterwards each op that has a stablehlo form is in that form.
inline LogicalResult rewriteAsMhlo(Operation *root,
                                   function_ref<void(Operation *)> rewrite) {
  convertStablehloToMhlo(root);
  rewrite(root);
  return convertMhloToStablehlo(root, {.allowXlaFeatures = true});
}
} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_IMPORT_PASSES_H
