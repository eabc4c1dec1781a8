// What the lowerings of collectives and of transfers to the host share.

#ifndef HLO_PASSES_FRONTEND_COLLECTIVES_TRANSFERS_H
#define HLO_PASSES_FRONTEND_COLLECTIVES_TRANSFERS_H

#include "passes/frontend/collectives/Grid.h"
#include "passes/support/RuntimeCall.h"

namespace mlir::hlo {
// Carriers.cpp
/// The type in which the runtime moves a tensor, so that few routines serve
/// all: a common float, or else integers of whole bytes. The two parts of a
/// complex number are a further, last dimension.
RankedTensorType getCarrierType(RankedTensorType type);
Value convertToCarrier(ImplicitLocOpBuilder &b, Value tensor);
Value convertFromCarrier(ImplicitLocOpBuilder &b, Value carrier,
                         RankedTensorType type);
/// Emits `call` for the variant of `routine` that moves tensors of `type`. If
/// `hasOutput`, it gives such a tensor, and otherwise null.
FailureOr<Value> emitTransferCall(ImplicitLocOpBuilder &b, RuntimeCall &call,
                                  StringRef routine, RankedTensorType type,
                                  bool hasOutput, SymbolTable &symbols);
/// Reports an error unless `op` is in host code and has only static shapes.
/// `situation` says when that is needed.
LogicalResult checkCanTransfer(Operation *op, StringRef situation = "");

// HostTransfers.cpp
/// Whether `op` is an infeed, an outfeed, or a send or recv with the host.
bool isHostTransfer(Operation *op);
LogicalResult lowerHostTransfer(Operation *op, SymbolTable &symbols);

// RaggedAllToAll.cpp
LogicalResult lowerRaggedAllToAll(Operation *op, Grid grid,
                                  SymbolTable &symbols);
} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_COLLECTIVES_TRANSFERS_H
