#ifndef HLO_PASSES_SUPPORT_SWITCHES_H
#define HLO_PASSES_SUPPORT_SWITCHES_H

#include "mlir/IR/Operation.h"

namespace mlir::kernel {
/// One-shot bufferization misses that the results of an `scf.index_switch` are
/// the tensors that it yields, and overwrites one through the other. It does
/// understand `scf.if`.
void replaceSwitchesByIfs(Operation *root);
} // namespace mlir::kernel

#endif // HLO_PASSES_SUPPORT_SWITCHES_H
