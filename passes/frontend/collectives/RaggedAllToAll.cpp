// JAX's custom call `ragged_all_to_all`, as one call of the runtime.

#include "dialects/mhlo/MhloOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/frontend/collectives/Transfers.h"

using namespace mlir;
using namespace mlir::hlo;

static bool hasRaggedSignature(Operation *op, int64_t groupSize) {
  if (op->getNumOperands() != 6 || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), [](Type type) {
        return isa<TensorType>(type) && cast<TensorType>(type).getRank() > 0;
      }))
    return false;
  auto types = llvm::map_to_vector(op->getOperandTypes(),
                                   llvm::CastTo<RankedTensorType>);
  int64_t sliceCount = types[2].getDimSize(0);
  return types[1] == op->getResult(0).getType() &&
         types[0].getElementType() == types[1].getElementType() &&
         types[0].getShape().drop_front() == types[1].getShape().drop_front() &&
         sliceCount % groupSize == 0 &&
         llvm::all_of(ArrayRef(types).drop_front(2), [&](auto type) {
           return type.getElementType().isInteger() &&
                  type.getShape() == ArrayRef(sliceCount);
         });
}

LogicalResult hlo::lowerRaggedAllToAll(Operation *op, Grid grid,
                                       SymbolTable &symbols) {
  FailureOr<RankTable> groups = grid.getGroups(op);
  if (failed(groups) || failed(checkCanTransfer(op)))
    return failure();
  if (llvm::is_contained(groups->ranks, -1))
    return op->emitError("ragged_all_to_all needs groups of equal size");
  if (!hasRaggedSignature(op, groups->width))
    return op->emitError("ragged_all_to_all takes an operand, an output with "
                         "rows of the same type, and four integer vectors of "
                         "one length that is a multiple of the group's size, ")
           << groups->width << "; its operands are " << op->getOperandTypes();

  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value operand = op->getOperand(0), output = op->getOperand(1);
  RuntimeCall call(b);
  call.addInput(
      arith::ConstantOp::create(b, b.getI64TensorAttr(groups->ranks)));
  call.addInteger(groups->width);
  for (Value tensor : {operand, output}) {
    call.addInteger(cast<ShapedType>(tensor.getType()).getDimSize(0));
    call.addInput(convertToCarrier(b, tensor));
  }
  for (Value indices : op->getOperands().drop_front(2))
    call.addInput(convertElements(b, indices, b.getI64Type()));
  FailureOr<Value> result = emitTransferCall(
      b, call, "ragged_all_to_all", cast<RankedTensorType>(output.getType()),
      /*hasOutput=*/true, symbols);
  if (succeeded(result))
    replaceWithCasts(b, op, *result);
  return result;
}
