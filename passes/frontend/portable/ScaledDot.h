// The block scaling and structured sparsity of StableHLO 1.26's dot_general.

#ifndef HLO_PASSES_FRONTEND_PORTABLE_SCALEDDOT_H
#define HLO_PASSES_FRONTEND_PORTABLE_SCALEDDOT_H

#include "mlir/IR/Operation.h"

namespace mlir::hlo {

/// Gives the vhlo op `dot` two operands, dequantized and dense, in place of
/// those that its `block_scaling_config` and `sparsity_config` describe.
LogicalResult expandScaledDot(Operation *dot);

} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_PORTABLE_SCALEDDOT_H
