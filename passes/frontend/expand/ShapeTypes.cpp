// Upstream lowers only some of the shape dialect's ops, and only on extent
// tensors and indices. This brings a program into that form.

#include "passes/frontend/expand/Passes.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_HLOEXPANDSHAPETYPESPASS
#include "passes/frontend/expand/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static void convertType(Value value) {
  if (isa<shape::ShapeType>(value.getType()))
    value.setType(shape::getExtentTensorType(value.getContext()));
  else if (isa<shape::SizeType>(value.getType()))
    value.setType(IndexType::get(value.getContext()));
}

/// Applies `Op` to two sizes, or to each pair of extents of two shapes.
template <typename Op>
static Value createBinary(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  return Op::create(b, lhs, castShape(b, b.getLoc(), rhs, lhs.getType()));
}

static Value createMeet(ImplicitLocOpBuilder &b, Value lhs, Value rhs,
                        StringRef message) {
  Value isEqual =
      lhs.getType().isIndex()
          ? arith::CmpIOp::create(b, arith::CmpIPredicate::eq, lhs, rhs)
                .getResult()
          : shape::ShapeEqOp::create(b, ValueRange{lhs, rhs}).getResult();
  cf::AssertOp::create(b, isEqual, message);
  return lhs;
}

/// The value of an op whose operands have been converted, or null if upstream
/// lowers the op.
static Value expandShapeOp(ImplicitLocOpBuilder &b, Operation *op) {
  // The accessors of an op would expect its former types.
  ValueRange operands = op->getOperands();
  return TypeSwitch<Operation *, Value>(op)
      .Case<shape::FromExtentTensorOp, shape::IndexToSizeOp,
            shape::SizeToIndexOp, shape::ToExtentTensorOp>(
          [&](auto) { return operands[0]; })
      .Case([&](shape::ValueAsShapeOp) -> Value {
        auto type = dyn_cast<TensorType>(operands[0].getType());
        if (!type || !type.getElementType().isSignlessIntOrIndex())
          return nullptr;
        if (type.getElementType().isIndex())
          return operands[0];
        return arith::IndexCastOp::create(b, type.clone(b.getIndexType()),
                                          operands[0]);
      })
      .Case([&](shape::ConstSizeOp constant) {
        return arith::ConstantOp::create(b, constant.getValueAttr());
      })
      .Case([&](shape::ConstShapeOp constant) -> Value {
        if (constant.getType() == constant.getShape().getType())
          return nullptr;
        return arith::ConstantOp::create(b, constant.getShape());
      })
      .Case([&](shape::FromExtentsOp) {
        return tensor::FromElementsOp::create(
            b, shape::getExtentTensorType(b.getContext(), operands.size()),
            operands);
      })
      .Case([&](shape::ConcatOp) {
        return tensor::ConcatOp::create(b, /*dim=*/0, operands);
      })
      .Case([&](shape::DivOp) {
        return arith::FloorDivSIOp::create(b, operands[0], operands[1]);
      })
      .Case([&](shape::MaxOp) {
        return createBinary<arith::MaxSIOp>(b, operands[0], operands[1]);
      })
      .Case([&](shape::MinOp) {
        return createBinary<arith::MinSIOp>(b, operands[0], operands[1]);
      })
      .Case([&](shape::MeetOp meet) {
        return createMeet(
            b, operands[0], operands[1],
            meet.getError().value_or("the operands of shape.meet differ"));
      })
      .Default(Value());
}

namespace {
struct HloExpandShapeTypesPass final
    : hlo::impl::HloExpandShapeTypesPassBase<HloExpandShapeTypesPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (llvm::any_of(llvm::concat<const Type>(function.getArgumentTypes(),
                                              function.getResultTypes()),
                     llvm::IsaPred<shape::ShapeType, shape::SizeType>))
      return;
    function.walk([](Block *block) {
      llvm::for_each(block->getArguments(), convertType);
      for (Operation &op : *block)
        if (!isa<func::CallOp>(op))
          llvm::for_each(op.getResults(), convertType);
    });
    function.walk([](Operation *op) {
      if (!isa_and_present<shape::ShapeDialect>(op->getDialect()))
        return;
      ImplicitLocOpBuilder b(op->getLoc(), op);
      Value value = expandShapeOp(b, op);
      if (!value)
        return;
      Value result = op->getResult(0);
      result.replaceAllUsesWith(
          castShape(b, op->getLoc(), value, result.getType()));
      op->erase();
    });
  }
};
} // namespace
