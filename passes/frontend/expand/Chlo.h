// The expansions of the chlo ops. Each builds, at the builder's position, the
// values that replace an op, or fails having built nothing.

#ifndef HLO_PASSES_FRONTEND_EXPAND_CHLO_H
#define HLO_PASSES_FRONTEND_EXPAND_CHLO_H

#include "mlir/IR/Builders.h"

namespace mlir::hlo {

using Replacement = FailureOr<SmallVector<Value>>;

/// chlo.broadcast_*, as explicit broadcasts and the op that does not broadcast.
Replacement expandBroadcasting(OpBuilder &builder, Operation *op);

/// An elementwise function of chlo, or its mhlo equivalent, as simpler mhlo
/// ops.
Replacement expandFunction(OpBuilder &builder, Operation *op);

/// chlo.scan, as a while loop. Moves the body there.
Replacement expandScan(OpBuilder &builder, Operation *op);

/// chlo.rank_specialization_cluster, as its ops. Moves them before it.
SmallVector<Value> inlineCluster(Operation *cluster);

/// chlo.top_k or mhlo.topk, as a sort and slices.
Replacement expandTopK(OpBuilder &builder, Operation *op);

/// mhlo.ragged_dot, as a dot_general of a masked operand.
Replacement expandRaggedDot(OpBuilder &builder, Operation *op);

} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_EXPAND_CHLO_H
