// Custom calls that the program's loader handles, such as JAX's callbacks.

#ifndef HLO_PASSES_LINALG_LIBRARY_FOREIGNCALLS_H
#define HLO_PASSES_LINALG_LIBRARY_FOREIGNCALLS_H

#include "mlir/IR/Operation.h"

namespace mlir::hlo {
/// Whether `hlo-lower-custom-calls` has a lowering of its own for `target`.
bool isKnownCustomCallTarget(StringRef target, MLIRContext *context);

/// Makes a custom call of an unknown target a call of the C function that is
/// named `kForeignCallPrefix` and `index`. That gets `index` as an i64, then
/// the tensor operands and results as flat buffers in the layouts of `call`.
void markForeignCall(Operation *call, int64_t index);
inline constexpr StringLiteral kForeignCallPrefix = "hlo_foreign_call_";
} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_LIBRARY_FOREIGNCALLS_H
