// An lmhlo op means what the mhlo op of its name means.

#ifndef HLO_PASSES_CLASSIC_BUFFER_EQUIVALENTOPS_H
#define HLO_PASSES_CLASSIC_BUFFER_EQUIVALENTOPS_H

#include "mlir/IR/Builders.h"

namespace mlir::hlo {

/// How code on tensors gets at the contents of buffers.
struct Memory {
  function_ref<Value(Value buffer)> read;
  function_ref<void(Value tensor, Value buffer)> write;
};

/// Whether `op` is an lmhlo or lmhlo_gpu op other than control flow.
bool isBufferComputation(Operation *op);

/// Emits mhlo ops that do what the buffer computation `op` does. Returns why
/// that is impossible, or nothing; what was emitted by then is of no use.
std::optional<StringRef> emitTensorEquivalent(ImplicitLocOpBuilder &b,
                                              Operation *op, Memory memory);
/// The part of that for lmhlo_gpu's compute ops.
std::optional<StringRef> emitLibraryEquivalent(ImplicitLocOpBuilder &b,
                                               Operation *op, Memory memory);

/// An op `name` with the attributes of `op` that it knows, and empty regions.
OperationState getEquivalentState(Operation *op, OperationName name);

/// The lmhlo op for an mhlo op, if there is one.
std::optional<RegisteredOperationName> findBufferEquivalent(Operation *op);

RankedTensorType getTensorType(Value buffer);

/// The buffer type for a tensor of numbers; any other type as it is.
Type getBufferType(Type type);

/// The contents of `buffer`, which nothing else may write while they are used.
Value viewBuffer(ImplicitLocOpBuilder &b, Value buffer);

} // namespace mlir::hlo

#endif // HLO_PASSES_CLASSIC_BUFFER_EQUIVALENTOPS_H
