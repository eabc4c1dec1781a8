// Lets a function update its donated arguments in place. While it is
// bufferized, it works on a copy of each, which is a temporary like any other.

#ifndef HLO_PASSES_BUFFERIZE_DONATEDARGUMENTS_H
#define HLO_PASSES_BUFFERIZE_DONATEDARGUMENTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::kernel {

/// On tensors: replaces each donated argument by a copy. Returns the copies.
SmallVector<Value> copyDonatedArguments(func::FuncOp function);

/// On buffers: replaces those copies by the arguments again, and computes
/// results in the memory of the donated arguments that are dead by then.
void reuseDonatedArguments(func::FuncOp function);

} // namespace mlir::kernel

#endif // HLO_PASSES_BUFFERIZE_DONATEDARGUMENTS_H
