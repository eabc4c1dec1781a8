// Checks of buffers that no single op's verifier can make, for IR that may have
// been edited. Each reports only what is certain from constants.

#ifndef HLO_PASSES_BUFFERIZE_VERIFYBUFFERS_H
#define HLO_PASSES_BUFFERIZE_VERIFYBUFFERS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::kernel {

/// Verifies that views and accesses are within their buffers, that the memory
/// plan holds, and that emitted kernels get the buffers they were emitted for.
LogicalResult verifyBuffers(ModuleOp module);

/// Verifies that no view of an arena is overwritten through another one before
/// it is read.
LogicalResult verifyMemoryPlan(func::FuncOp function,
                               SymbolTableCollection &symbols);

/// Records the operand types of `op`, which passes buffers to an emitted kernel
/// whose code has the sizes and strides built in.
void recordEmittedType(Operation *op);

/// The byte range of `view` in its source, if that is a constant.
struct ByteRange {
  int64_t begin, end;
};
std::optional<ByteRange> getByteRange(memref::ViewOp view);

} // namespace mlir::kernel

#endif // HLO_PASSES_BUFFERIZE_VERIFYBUFFERS_H
