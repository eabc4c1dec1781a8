// How another plugin puts its own lowering into the hlo-to-* pipelines.

#ifndef HLO_PASSES_PIPELINES_OVERRIDES_H
#define HLO_PASSES_PIPELINES_OVERRIDES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::hlo {
/// Makes every pipeline apply the patterns of `populate` to the IR of `stage`,
/// in one walk, before it goes on to the next stage. Whatever they leave gets
/// the usual lowering. They may create ops of the dialects that the pipeline
/// uses, such as mhlo, linalg, tensor, scf, arith and math.
void addPatternsAfterStage(DialectRegistry &registry, StringRef stage,
                           void (*populate)(RewritePatternSet &));

/// For the stage driver. The first fails if patterns name an unknown stage.
LogicalResult checkOverrideStages(ModuleOp module);
bool hasOverrides(ModuleOp module, StringRef stage);
LogicalResult applyOverrides(ModuleOp module, StringRef stage);
} // namespace mlir::hlo

#endif // HLO_PASSES_PIPELINES_OVERRIDES_H
