// SPIR-V has no type of 2, 4 or 6 bits. Each becomes an i8 whose high bits are
// zero, which is also how it lies in memory.

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/target/spirv/Passes.h"

using namespace mlir;

/// The bits that the type lacks to be a byte; zero for a type that can stay.
static unsigned getSpareBits(Type type) {
  unsigned width = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 8;
  return width > 1 && width < 8 ? 8 - width : 0;
}

static bool readsSigned(Operation *op) {
  using enum arith::CmpIPredicate;
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return llvm::is_contained({slt, sle, sgt, sge}, compare.getPredicate());
  return isa<arith::ExtSIOp, arith::SIToFPOp, arith::IndexCastOp,
             arith::DivSIOp, arith::RemSIOp, arith::FloorDivSIOp,
             arith::CeilDivSIOp, arith::ShRSIOp, arith::MinSIOp, arith::MaxSIOp,
             math::AbsIOp>(op);
}

static Value createByte(ImplicitLocOpBuilder &b, uint64_t value) {
  return arith::ConstantOp::create(b, b.getI8IntegerAttr(value));
}

/// Adds what `op` needs to work on bytes. The types change afterwards.
static void adapt(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  for (OpOperand &operand : op->getOpOperands()) {
    unsigned spare = getSpareBits(operand.get().getType());
    if (spare == 0 || !readsSigned(op))
      continue;
    Value shift = createByte(b, spare);
    operand.set(arith::ShRSIOp::create(
        b, arith::ShLIOp::create(b, operand.get(), shift), shift));
  }

  unsigned spare =
      op->getNumResults() == 1 ? getSpareBits(op->getResultTypes()[0]) : 0;
  if (spare == 0 || op->getNumRegions() != 0)
    return;
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto real = dyn_cast<FloatAttr>(constant.getValue());
    APInt bits = real ? real.getValue().bitcastToAPInt()
                      : cast<IntegerAttr>(constant.getValue()).getValue();
    return constant.setValueAttr(b.getI8IntegerAttr(bits.getZExtValue()));
  }
  b.setInsertionPointAfter(op);
  Value result = op->getResult(0);
  auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  Type type = result.getType();
  if (isa<math::CountLeadingZerosOp>(op))
    result = arith::SubIOp::create(b, type, result, createByte(b, spare));
  result = arith::AndIOp::create(b, type, result, createByte(b, 0xff >> spare));
  for (OpOperand *use : uses)
    use->set(result);
}

static void widen(Value value) {
  if (getSpareBits(getElementTypeOrSelf(value)) == 0)
    return;
  Type byte = IntegerType::get(value.getContext(), 8);
  auto shaped = dyn_cast<ShapedType>(value.getType());
  value.setType(shaped ? shaped.clone(byte) : byte);
}

void hlo::widenSubByteTypes(gpu::GPUFuncOp kernel) {
  SmallVector<Operation *> ops;
  kernel.walk([&](Operation *op) { ops.push_back(op); });
  llvm::for_each(ops, adapt);
  kernel.walk([](Block *block) {
    llvm::for_each(block->getArguments(), widen);
    for (Operation &op : *block)
      llvm::for_each(op.getResults(), widen);
  });
  for (Operation *op : ops) {
    if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::BitcastOp>(
            op) &&
        op->getOperand(0).getType() == op->getResult(0).getType()) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  }
}
