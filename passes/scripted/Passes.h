// The lowering of what users' transform scripts leave at the `linalg` stage.

#ifndef HLO_PASSES_SCRIPTED_PASSES_H
#define HLO_PASSES_SCRIPTED_PASSES_H

#include "mlir/Pass/PassManager.h"

namespace mlir::hlo {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/scripted/Passes.h.inc"

/// Each adds passes that run only if the program has an op for them.
void addScriptedBeforeFusion(OpPassManager &pm, bool fastPaths, bool forGpu);
void addScriptedAfterFusion(OpPassManager &pm, bool fastPaths, bool forGpu);
void addScriptedAfterBufferization(OpPassManager &pm, bool forGpu);
void addThreadCallLowering(OpPassManager &pm);
} // namespace mlir::hlo

#endif // HLO_PASSES_SCRIPTED_PASSES_H
