// Transformations of calls, composites and the functions that they name.

#ifndef HLO_PASSES_FRONTEND_SIMPLIFY_CALLS_H
#define HLO_PASSES_FRONTEND_SIMPLIFY_CALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo {

/// Inlines the calls that `expected` accepts, and erases the private functions
/// that nothing refers to any more. Recursive calls stay, and so do those that
/// would take the number of copied ops past `maxCopiedOps`.
/// Fails where the attributes of a call conflict with those of its callee's
/// ops.
LogicalResult inlineCalls(ModuleOp module,
                          function_ref<bool(func::CallOp)> expected,
                          int64_t maxCopiedOps);

/// Replaces a stablehlo or mhlo composite by a call of its decomposition.
void replaceCompositeWithCall(Operation *composite);

} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_SIMPLIFY_CALLS_H
