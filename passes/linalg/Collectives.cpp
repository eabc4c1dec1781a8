// Collectives in a program that one process runs. Each group is that process.

#include "passes/linalg/Lowerings.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

constexpr StringLiteral severalProcesses = "involves several processes";

static bool isSingleProcess(Operation *op) {
  auto module = op->getParentOfType<ModuleOp>();
  for (StringRef name : {"mhlo.num_replicas", "mhlo.num_partitions"})
    if (auto count =
            module ? module->getAttrOfType<IntegerAttr>(name) : nullptr)
      if (count.getValue().sgt(1))
        return false;
  // Ragged groups are padded with -1.
  for (StringRef name : {"replica_groups", "source_target_pairs"})
    if (auto ids = op->getAttrOfType<DenseIntElementsAttr>(name))
      if (llvm::any_of(ids, [](const APInt &id) { return id.sgt(0); }))
        return false;
  return true;
}

/// Each result is its operand, in the type that a reduction promotes it to.
static Lowered keepOwnData(LinalgBuilder &b, Operation *op,
                           ValueRange operands) {
  if (!isSingleProcess(op))
    return Lowered::refuse(severalProcesses);
  for (auto [from, to] : llvm::zip(op->getOperandTypes(), op->getResultTypes()))
    if (failed(verifyCompatibleShape(cast<ShapedType>(from).getShape(),
                                     cast<ShapedType>(to).getShape())))
      return Lowered::refuse(severalProcesses);
  Values results;
  for (auto [operand, from, to] :
       llvm::zip(operands, op->getOperands(), op->getResults()))
    results.push_back(b.convert(operand, getElementTypeOrSelf(from),
                                getElementTypeOrSelf(to)));
  return results;
}

/// A process that no pair sends to gets zeros.
static Lowered lowerCollectivePermute(LinalgBuilder &b,
                                      mhlo::CollectivePermuteOp op,
                                      mhlo::CollectivePermuteOpAdaptor in) {
  if (!isSingleProcess(op))
    return Lowered::refuse(severalProcesses);
  Value operand = in.getOperand();
  if (!op.getSourceTargetPairs().empty())
    return operand;
  Indices sizes = b.sizes(operand);
  return b.fill(sizes, b.zero(getElementTypeOrSelf(operand)));
}

static Lowered lowerProcessId(LinalgBuilder &b, Operation *op, ValueRange) {
  if (!isSingleProcess(op))
    return Lowered::refuse(severalProcesses);
  return b.zero(RankedTensorType::get({}, b.getI32Type()));
}

static Lowered refuseTransfer(LinalgBuilder &, Operation *, ValueRange) {
  return Lowered::refuse("needs a queue or a channel; hlo-lower-collectives "
                         "lowers transfers with the host or another process");
}

void lowering::addCollectiveLowerings(Lowerings &lowerings) {
  for (StringRef name : {mhlo::AllGatherOp::getOperationName(),
                         mhlo::AllReduceOp::getOperationName(),
                         mhlo::AllToAllOp::getOperationName(),
                         mhlo::CollectiveBroadcastOp::getOperationName(),
                         mhlo::CollectiveReduceOp::getOperationName(),
                         mhlo::CrossReplicaSumOp::getOperationName(),
                         mhlo::ReduceScatterOp::getOperationName()})
    lowerings.add(name, keepOwnData);
  for (StringRef name :
       {mhlo::InfeedOp::getOperationName(), mhlo::OutfeedOp::getOperationName(),
        mhlo::RecvOp::getOperationName(), mhlo::SendOp::getOperationName()})
    lowerings.add(name, refuseTransfer);
  lowerings.add(lowerCollectivePermute);
  lowerings.add(mhlo::PartitionIdOp::getOperationName(), lowerProcessId);
  lowerings.add(mhlo::ReplicaIdOp::getOperationName(), lowerProcessId);
}
