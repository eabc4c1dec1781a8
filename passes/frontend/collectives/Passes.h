// The passes for programs that several processes run together.

#ifndef HLO_PASSES_FRONTEND_COLLECTIVES_PASSES_H
#define HLO_PASSES_FRONTEND_COLLECTIVES_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::hlo {
#define GEN_PASS_DECL
#include "passes/frontend/collectives/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "passes/frontend/collectives/Passes.h.inc"
} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_COLLECTIVES_PASSES_H
