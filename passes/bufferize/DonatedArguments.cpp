#include "passes/bufferize/DonatedArguments.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/bufferize/Buffers.h"
#include "passes/support/Donation.h"

using namespace mlir;
using namespace mlir::kernel;

/// `Function::describe` reports an index that is out of range.
static SmallVector<BlockArgument> getDonors(func::FuncOp function) {
  SmallVector<BlockArgument> donors;
  if (function.getBody().hasOneBlock())
    for (uint64_t index : hlo::getDonatedArguments(function))
      if (index < function.getNumArguments())
        donors.push_back(function.getArgument(index));
  return donors;
}

SmallVector<Value> kernel::copyDonatedArguments(func::FuncOp function) {
  SmallVector<Value> copies;
  auto b = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument donor : getDonors(function)) {
    auto type = dyn_cast<RankedTensorType>(donor.getType());
    if (!type || donor.use_empty())
      continue;
    auto copy = bufferization::AllocTensorOp::create(b, donor.getLoc(), type,
                                                     ValueRange(), donor);
    donor.replaceAllUsesExcept(copy, copy);
    copies.push_back(copy);
  }
  return copies;
}

/// If `donor` is only copied into a new buffer, it becomes that buffer.
static void removeInitialCopy(BlockArgument donor) {
  auto users = llvm::to_vector(llvm::make_filter_range(
      donor.getUsers(), std::not_fn(llvm::IsaPred<memref::DimOp>)));
  auto copy = users.size() == 1 ? dyn_cast<memref::CopyOp>(users[0]) : nullptr;
  if (!copy || copy->getBlock() != donor.getOwner())
    return;
  auto alloc = copy.getTarget().getDefiningOp<memref::AllocOp>();
  if (!alloc || alloc.getType() != donor.getType())
    return;
  for (Operation *user : alloc->getUsers())
    if (copy->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(copy))
      return;
  copy.erase();
  alloc.replaceAllUsesWith(donor);
  alloc.erase();
}

/// Has the producer of `result` write to `donor`, unless that is still live.
static void computeResultInDonor(OpOperand &result, BlockArgument donor) {
  Value buffer = result.get();
  if (buffer.getType() != donor.getType() ||
      !buffer.getDefiningOp<memref::AllocOp>())
    return;
  OpBuilder b(result.getOwner());
  auto copy = memref::CopyOp::create(b, donor.getLoc(), buffer, donor);
  result.set(donor);
  bool isInPlace = canWriteToTarget(copy);
  copy.erase();
  if (!isInPlace)
    return result.set(buffer);
  buffer.replaceAllUsesWith(donor);
  buffer.getDefiningOp()->erase();
}

void kernel::reuseDonatedArguments(func::FuncOp function) {
  SmallVector<BlockArgument> donors = getDonors(function);
  if (donors.empty())
    return;
  llvm::for_each(donors, removeInitialCopy);

  // A donor that names no result is paired, in order, with one of its type.
  Operation *exit = function.front().getTerminator();
  DenseMap<Type, SmallVector<BlockArgument>> unpairedDonors;
  for (BlockArgument donor : llvm::reverse(donors)) {
    // Two arrays of one dynamic type may differ in size.
    auto type = dyn_cast<MemRefType>(donor.getType());
    if (!type || !type.hasStaticShape() || getAliasUsers(donor).contains(exit))
      continue;
    auto alias = function.getArgAttrOfType<IntegerAttr>(
        donor.getArgNumber(), hlo::kAliasingOutputAttrName);
    if (!alias)
      unpairedDonors[type].push_back(donor);
    else if (alias.getValue().ult(exit->getNumOperands()))
      computeResultInDonor(exit->getOpOperand(alias.getValue().getZExtValue()),
                           donor);
  }
  for (OpOperand &result : exit->getOpOperands()) {
    SmallVector<BlockArgument> &candidates =
        unpairedDonors[result.get().getType()];
    if (!candidates.empty() && result.get().getDefiningOp<memref::AllocOp>())
      computeResultInDonor(result, candidates.pop_back_val());
  }
}
