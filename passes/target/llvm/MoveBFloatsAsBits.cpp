#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "passes/target/llvm/Passes.h"

using namespace mlir;

static bool takesAnyBits(Operation *op) {
  return isa<LLVM::BitcastOp, LLVM::BrOp, LLVM::CondBrOp,
             LLVM::ExtractElementOp, LLVM::InsertElementOp, LLVM::PoisonOp,
             LLVM::SelectOp, LLVM::ShuffleVectorOp, LLVM::SwitchOp>(op);
}

/// Leaves a bf16 only right after an op that makes one, and right before an op
/// that needs one.
static void retype(Value value) {
  OpBuilder b(value.getContext());
  Type floats = value.getType(), bits = b.getI16Type();
  if (auto vector = dyn_cast<VectorType>(floats))
    bits = vector.clone(bits);
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  Operation *source = value.getDefiningOp();
  if (source ? takesAnyBits(source) : !value.getParentBlock()->isEntryBlock()) {
    value.setType(bits);
  } else {
    b.setInsertionPointAfterValue(value);
    value = LLVM::BitcastOp::create(b, value.getLoc(), bits, value);
  }
  for (OpOperand *use : uses) {
    b.setInsertionPoint(use->getOwner());
    use->set(takesAnyBits(use->getOwner())
                 ? value
                 : LLVM::BitcastOp::create(b, value.getLoc(), floats, value));
  }
}

void hlo::moveBFloatsAsBits(ModuleOp module) {
  SmallVector<Value> values;
  auto collect = [&](ValueRange candidates) {
    for (Value value : candidates)
      if (!isa<BaseMemRefType, TensorType>(value.getType()) &&
          getElementTypeOrSelf(value).isBF16())
        values.push_back(value);
  };
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    function.walk([&](Block *block) {
      collect(block->getArguments());
      for (Operation &op : *block)
        collect(op.getResults());
    });
  }
  llvm::for_each(values, retype);
}
