#ifndef HLO_PASSES_SUPPORT_SCRIPT_H
#define HLO_PASSES_SUPPORT_SCRIPT_H

#include "mlir/Pass/Pass.h"

namespace mlir::hlo {
/// Applies the transform script or the PDL patterns in `path` to a module.
/// Fails if they leave invalid IR, or with `requiresMatch` change nothing.
std::unique_ptr<Pass> createApplyScriptPass(StringRef path, bool requiresMatch);
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_SCRIPT_H
