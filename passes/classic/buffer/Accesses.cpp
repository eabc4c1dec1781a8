#include "passes/classic/buffer/Accesses.h"

#include "dialects/disc_ral/DiscRalOps.h"
#include "dialects/lmhlo/LmhloOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::hlo;

Value hlo::getRoot(Value buffer) {
  while (Operation *op = buffer.getDefiningOp()) {
    if (auto view = dyn_cast<ViewLikeOpInterface>(op))
      buffer = view.getViewSource();
    else if (isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 1)
      buffer = op->getOperand(0);
    else if (auto region = dyn_cast<shape::AssumingOp>(op))
      buffer = region.getBody()->getTerminator()->getOperand(
          cast<OpResult>(buffer).getResultNumber());
    else if (isa<disc_ral::RecvInputOp>(op))
      return buffer;
    else if (auto converted = dyn_cast<bufferization::ToBufferOp>(op))
      return converted.getReadOnly() ? buffer : Value();
    else
      return hasEffect<MemoryEffects::Allocate>(op, buffer) ? buffer : Value();
  }
  Block *block = buffer.getParentBlock();
  return block->isEntryBlock() && isa<FunctionOpInterface>(block->getParentOp())
             ? buffer
             : Value();
}

/// Whether `buffer` is an argument of the scalar code of `op`.
static bool isScalarOf(Operation *op, Value buffer) {
  return isa<BlockArgument>(buffer) &&
         isa_and_present<lmhlo::LmhloDialect>(
             buffer.getParentBlock()->getParentOp()->getDialect()) &&
         op->isAncestor(buffer.getParentBlock()->getParentOp());
}

Accesses hlo::getAccesses(Operation *op) {
  Accesses accesses;
  op->walk([&](Operation *nested) {
    auto interface = dyn_cast<MemoryEffectOpInterface>(nested);
    if (!interface) {
      if (!nested->hasTrait<mlir::OpTrait::HasRecursiveMemoryEffects>())
        accesses.unknown = accesses.writesUnknown = true;
      return;
    }
    SmallVector<MemoryEffects::EffectInstance> effects;
    interface.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      Value buffer = effect.getValue();
      if (isa<MemoryEffects::Allocate>(effect.getEffect()) ||
          (buffer && isScalarOf(op, buffer)))
        continue;
      Value root = buffer ? getRoot(buffer) : Value();
      bool isRead = isa<MemoryEffects::Read>(effect.getEffect());
      if (root) {
        (isRead ? accesses.reads : accesses.writes).push_back(root);
        continue;
      }
      accesses.unknown = true;
      accesses.writesUnknown |= !isRead && !isa<cf::AssertOp>(nested);
    }
  });
  return accesses;
}

bool hlo::ignoresContents(Operation *op) {
  return isa<memref::DeallocOp, memref::DimOp, shape::ShapeOfOp>(op);
}

void hlo::eraseIfUnused(Value buffer) {
  if (!isa_and_present<memref::AllocOp, memref::AllocaOp>(
          buffer.getDefiningOp()) ||
      !llvm::all_of(buffer.getUsers(), llvm::IsaPred<memref::DeallocOp>))
    return;
  for (Operation *user : llvm::make_early_inc_range(buffer.getUsers()))
    user->erase();
  buffer.getDefiningOp()->erase();
}
