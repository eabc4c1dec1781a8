// Transfers between a program and its host, as calls of the host's callback.

#include "dialects/mhlo/MhloOps.h"
#include "passes/frontend/collectives/Transfers.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::hlo;

bool hlo::isHostTransfer(Operation *op) {
  return isa<mhlo::InfeedOp, mhlo::OutfeedOp>(op) ||
         (isa<mhlo::RecvOp, mhlo::SendOp>(op) && !isCollective(op));
}

LogicalResult hlo::lowerHostTransfer(Operation *op, SymbolTable &symbols) {
  if (failed(checkCanTransfer(op)))
    return failure();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  bool isFromHost = isa<mhlo::InfeedOp, mhlo::RecvOp>(op);
  bool hasChannel = isa<mhlo::RecvOp, mhlo::SendOp>(op);
  Value token = op->getOperands().back();
  for (Value value : isFromHost ? ValueRange(op->getResults())
                                : ValueRange(op->getOperands())) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type)
      continue;
    RuntimeCall call(b);
    call.addInteger(hasChannel ? getChannel(op) : -1);
    call.addString(llvm::to_string(type) + '\0');
    if (!isFromHost)
      call.addInput(convertToCarrier(b, value));
    FailureOr<Value> received =
        emitTransferCall(b, call, isFromHost ? "from_host" : "to_host", type,
                         /*hasOutput=*/isFromHost, symbols);
    if (failed(received))
      return failure();
    if (isFromHost)
      value.replaceAllUsesWith(*received);
  }
  // The calls keep their order, so a token has nothing left to say.
  for (Value result : op->getResults())
    result.replaceAllUsesWith(token);
  op->erase();
  return success();
}
