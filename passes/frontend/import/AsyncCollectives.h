// JAX's custom calls that start and finish a collective.

#ifndef HLO_PASSES_FRONTEND_IMPORT_ASYNCCOLLECTIVES_H
#define HLO_PASSES_FRONTEND_IMPORT_ASYNCCOLLECTIVES_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo {
/// Replaces each `all-gather-start` and the like by its stablehlo op, and the
/// matching `all-gather-done` by its operand.
LogicalResult replaceAsyncCollectives(ModuleOp module);
} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_IMPORT_ASYNCCOLLECTIVES_H
