// The passes that run those of several directories.

#ifndef HLO_PASSES_PIPELINES_PASSES_H
#define HLO_PASSES_PIPELINES_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::hlo {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/pipelines/Passes.h.inc"
} // namespace mlir::hlo

#endif // HLO_PASSES_PIPELINES_PASSES_H
