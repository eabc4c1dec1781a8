#ifndef HLO_PASSES_BUFFERIZE_BUFFERS_H
#define HLO_PASSES_BUFFERIZE_BUFFERS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::kernel {

/// The buffer that `buffer` is a view of, or itself.
Value getRootBuffer(Value buffer);

/// Allocates a dense copy of a ranked buffer.
Value copyToNewBuffer(OpBuilder &b, Value buffer);

/// The ops that use `buffer` or anything that may alias it.
llvm::SetVector<Operation *> getAliasUsers(Value buffer);

/// Gives each carry of a loop and each result of a branch one buffer, into
/// which the region copies what it yielded. Right only for what were tensors.
void pinYieldedBuffers(Operation *root);

/// Whether the source of `copy` is a temporary whose producers could write to
/// the copy's target instead.
bool canWriteToTarget(memref::CopyOp copy);

/// Removes copies out of temporaries: the producer writes to the destination
/// directly or, in a loop, two buffers take turns.
void forwardCopies(Operation *root);

} // namespace mlir::kernel

#endif // HLO_PASSES_BUFFERIZE_BUFFERS_H
