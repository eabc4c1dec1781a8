// The passes that spell elementwise ops in simpler ones.

#include "dialects/mhlo/MhloOps.h"
#include "passes/classic/tensor/Passes.h"
#include "passes/linalg/Decompose.h"
#include "passes/linalg/Regions.h"
#include "passes/linalg/scalar/ResultAccuracy.h"
#include "passes/linalg/scalar/ScalarOps.h"
#include "passes/linalg/scalar/TensorExpr.h"
#include "passes/target/math/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LEGALIZETOSTDPASS
#define GEN_PASS_DEF_LEGALIZETRIGONOMETRICTOAPPROXIMATIONPASS
#define GEN_PASS_DEF_LOWERCOMPLEXPASS
#define GEN_PASS_DEF_MATERIALIZEBROADCASTSPASS
#define GEN_PASS_DEF_UNFUSEBATCHNORMPASS
#include "passes/classic/tensor/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

/// The pipelines keep a long sum accurate, if they can tell that it is one.
static bool isFloatSum(Operation *op) {
  return isa<mhlo::ReduceOp, mhlo::ReduceWindowOp>(op->getParentOp()) &&
         lowering::isSumRegion(*op->getParentRegion()) &&
         !getElementTypeOrSelf(op->getResult(0)).isInteger();
}

/// Replaces each op with one result for which `build` gives a value.
static void replaceEach(Operation *root,
                        function_ref<Value(OpBuilder &, Operation *)> build) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    if (op->getNumResults() != 1 ||
        !isa<RankedTensorType>(op->getResult(0).getType()) ||
        !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
        isFloatSum(op))
      return;
    rewriter.setInsertionPoint(op);
    if (Value value = build(rewriter, op))
      rewriter.replaceOp(op, castShape(rewriter, op->getLoc(), value,
                                       op->getResult(0).getType()));
  });
}

static bool haveOneShape(TypeRange types) {
  return llvm::all_equal(llvm::map_range(
      types, [](Type type) { return cast<ShapedType>(type).getShape(); }));
}

//===----------------------------------------------------------------------===//
// To arith and math
//===----------------------------------------------------------------------===//

static bool suitsArith(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return tensor.getElementType().isSignlessIntOrFloat() &&
         !tensor.getEncoding();
}

static Value buildIotaConstant(OpBuilder &builder, mhlo::IotaOp op) {
  constexpr int64_t largestConstant = 1 << 20;
  auto type = cast<RankedTensorType>(op.getType());
  Type element = type.getElementType();
  if (!type.hasStaticShape() || type.getNumElements() > largestConstant ||
      isa<quant::QuantizedType>(element))
    return {};
  int64_t dim = op.getIotaDimension();
  int64_t stride =
      ShapedType::getNumElements(type.getShape().drop_front(dim + 1));
  SmallVector<int32_t> positions;
  for (int64_t i : llvm::seq(type.getNumElements()))
    positions.push_back(i / stride % type.getDimSize(dim));
  Value constant = arith::ConstantOp::create(
      builder, op.getLoc(),
      DenseElementsAttr::get(type.clone(builder.getI32Type()),
                             ArrayRef(positions)));
  return convert(tensorExpr(builder, op.getLoc(), constant), element);
}

static Value buildStandardOp(OpBuilder &builder, Operation *op) {
  if (auto iota = dyn_cast<mhlo::IotaOp>(op))
    return buildIotaConstant(builder, iota);
  Type type = op->getResult(0).getType();
  if (!suitsArith(type) || !llvm::all_of(op->getOperandTypes(), suitsArith))
    return {};
  if (auto constant = dyn_cast<mhlo::ConstantOp>(op))
    return arith::ConstantOp::create(builder, op->getLoc(),
                                     constant.getValue());
  // The scalar table's ops apply to whole tensors too.
  return haveOneShape(op->getOperandTypes())
             ? buildScalarOp(builder, op->getLoc(), op, op->getOperands())
             : Value();
}

//===----------------------------------------------------------------------===//
// Complex to real
//===----------------------------------------------------------------------===//

static Value buildWithRealOps(OpBuilder &builder, Operation *op) {
  if (op->getNumOperands() == 0 || !haveOneShape(op->getOperandTypes()) ||
      !isa<ComplexType>(getElementTypeOrSelf(op->getOperand(0))) ||
      hasAccuracyRequirement(op))
    return {};
  auto z = [&](unsigned index) {
    return splitTensor(
        tensorExpr(builder, op->getLoc(), op->getOperand(index)));
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](mhlo::AddOp) { return joinTensor(z(0) + z(1)); })
      .Case([&](mhlo::SubtractOp) { return joinTensor(z(0) - z(1)); })
      .Case([&](mhlo::MulOp) { return joinTensor(z(0) * z(1)); })
      .Case([&](mhlo::DivOp) { return joinTensor(z(0) / z(1)); })
      .Case([&](mhlo::NegOp) { return joinTensor(-z(0)); })
      .Case([&](mhlo::AbsOp) { return abs(z(0)); })
      .Case([&](mhlo::SignOp) { return joinTensor(sign(z(0))); })
      .Case([&](mhlo::SqrtOp) { return joinTensor(sqrt(z(0))); })
      .Case([&](mhlo::ExpOp) { return joinTensor(exp(z(0))); })
      .Case([&](mhlo::Expm1Op) { return joinTensor(expm1(z(0))); })
      .Case([&](mhlo::SineOp) { return joinTensor(sin(z(0))); })
      .Case([&](mhlo::CosineOp) { return joinTensor(cos(z(0))); })
      .Case([&](mhlo::TanOp) { return joinTensor(tan(z(0))); })
      .Case([&](mhlo::TanhOp) { return joinTensor(tanh(z(0))); })
      .Case([&](mhlo::CompareOp compare) -> Value {
        if (compare.getComparisonDirection() == mhlo::ComparisonDirection::EQ)
          return z(0) == z(1);
        if (compare.getComparisonDirection() == mhlo::ComparisonDirection::NE)
          return ~(z(0) == z(1));
        return {};
      })
      .Default(Value());
}

//===----------------------------------------------------------------------===//
// Implicit broadcasts
//===----------------------------------------------------------------------===//

static void broadcastBounds(mhlo::ClampOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getOperand().getType());
  if (!type || type.getRank() == 0)
    return;
  OpBuilder builder(op);
  for (OpOperand &bound : op->getOpOperands()) {
    auto boundType = dyn_cast<RankedTensorType>(bound.get().getType());
    if (!boundType || boundType.getRank() != 0)
      continue;
    Expr scalar = tensorExpr(builder, op.getLoc(), bound.get());
    bound.set(type.hasStaticShape()
                  ? scalar.emit<mhlo::BroadcastOp>(
                        type, scalar, getListAttr(builder, type.getShape()))
                  : broadcastLike(scalar, op.getOperand()));
  }
}

namespace {
struct LegalizeToStdPass final
    : hlo::impl::LegalizeToStdPassBase<LegalizeToStdPass> {
  void runOnOperation() override {
    replaceEach(getOperation(), buildStandardOp);
  }
};

struct LegalizeTrigonometricToApproximationPass final
    : hlo::impl::LegalizeTrigonometricToApproximationPassBase<
          LegalizeTrigonometricToApproximationPass> {
  void runOnOperation() override {
    using namespace math;
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Operation *op) {
      if (isa<SinOp, CosOp, TanOp, AsinOp, AcosOp, AtanOp, Atan2Op, SinhOp,
              CoshOp, TanhOp, AsinhOp, AcoshOp, AtanhOp>(op))
        (void)expandMathOp(rewriter, op);
    });
  }
};

struct LowerComplexPass final
    : hlo::impl::LowerComplexPassBase<LowerComplexPass> {
  void runOnOperation() override {
    replaceEach(getOperation(), buildWithRealOps);
    getOperation().walk([](Operation *op) {
      if (!isa<mhlo::RealOp, mhlo::ImagOp>(op))
        return;
      auto joined = op->getOperand(0).getDefiningOp<mhlo::ComplexOp>();
      Value part = joined ? joined.getOperand(isa<mhlo::ImagOp>(op)) : Value();
      if (part && part.getType() == op->getResult(0).getType()) {
        op->getResult(0).replaceAllUsesWith(part);
        op->erase();
      }
    });
    getOperation().walk([](mhlo::ComplexOp op) {
      if (op.use_empty())
        op.erase();
    });
  }
};

struct MaterializeBroadcastsPass final
    : hlo::impl::MaterializeBroadcastsPassBase<MaterializeBroadcastsPass> {
  void runOnOperation() override { getOperation().walk(broadcastBounds); }
};

struct UnfuseBatchNormPass final
    : hlo::impl::UnfuseBatchNormPassBase<UnfuseBatchNormPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateBatchNormInferencePatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
