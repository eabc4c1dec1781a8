// Keeps the parameters of a kernel within the size that drivers allow.

#ifndef HLO_PASSES_GPU_HOST_SPILLARGUMENTS_H
#define HLO_PASSES_GPU_HOST_SPILLARGUMENTS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::hlo::simt {

/// Emits a call of the runtime function `name`. `result` is null for void.
using RuntimeCallEmitter =
    function_ref<Value(StringRef name, ValueRange arguments, Type result)>;

/// The index of the first argument that does not fit, if there is one.
std::optional<size_t> findFirstSpilledArgument(TypeRange types);

/// Copies `arguments` to a new device buffer, and returns its address.
Value createArgumentTable(ImplicitLocOpBuilder &b, ValueRange arguments,
                          RuntimeCallEmitter call);

/// Replaces the last arguments of `kernel`, which the host passes as
/// `hostTypes`, with the address of such a buffer. So too in the copies of its
/// module for other chips.
void loadArgumentsFromTable(FunctionOpInterface kernel, TypeRange hostTypes);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_HOST_SPILLARGUMENTS_H
