// The passes that spell chlo ops, quantized types and shape computations in
// simpler terms.

#ifndef HLO_PASSES_FRONTEND_EXPAND_PASSES_H
#define HLO_PASSES_FRONTEND_EXPAND_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::hlo {

#define GEN_PASS_DECL
#include "passes/frontend/expand/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "passes/frontend/expand/Passes.h.inc"

} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_EXPAND_PASSES_H
