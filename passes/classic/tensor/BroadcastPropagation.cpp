// Moves dynamic broadcasts to the start of a computation and its shape checks
// before it, which leaves one run of elementwise ops to be fused.

#include "dialects/mhlo/MhloOps.h"
#include "passes/classic/tensor/Passes.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_BROADCASTPROPAGATIONPASS
#include "passes/classic/tensor/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static bool isElementwise(Operation *op) {
  return op && isa_and_nonnull<mhlo::MhloDialect>(op->getDialect()) &&
         op->hasTrait<mlir::OpTrait::Elementwise>() &&
         op->getNumResults() == 1 &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

//===----------------------------------------------------------------------===//
// Broadcasts and shapes
//===----------------------------------------------------------------------===//

/// broadcast(f(a, b)) = f(broadcast(a), broadcast(b))
static LogicalResult broadcastFirst(mhlo::DynamicBroadcastInDimOp op,
                                    PatternRewriter &rewriter) {
  Operation *producer = op.getOperand().getDefiningOp();
  if (!isElementwise(producer) || !producer->hasOneUse())
    return rewriter.notifyMatchFailure(op, "needs an elementwise producer");
  auto isPlain = [](Type type) {
    return isa<RankedTensorType>(type) &&
           !isa<quant::QuantizedType>(getElementTypeOrSelf(type));
  };
  if (!llvm::all_of(producer->getOperandTypes(), isPlain) ||
      !isPlain(op.getType()))
    return rewriter.notifyMatchFailure(op, "is unranked or quantized");

  SmallVector<Value> operands;
  for (Value operand : producer->getOperands())
    operands.push_back(mhlo::DynamicBroadcastInDimOp::create(
        rewriter, op.getLoc(),
        op.getType().clone(getElementTypeOrSelf(operand)), operand,
        op.getOutputDimensions(), op.getBroadcastDimensions()));
  rewriter.replaceOp(op, rewriter.create(producer->getLoc(),
                                         producer->getName().getIdentifier(),
                                         operands, Type(op.getType()),
                                         producer->getAttrs()));
  return success();
}

/// broadcast(broadcast(x)) = broadcast(x)
static LogicalResult joinBroadcasts(mhlo::DynamicBroadcastInDimOp op,
                                    PatternRewriter &rewriter) {
  auto inner = op.getOperand().getDefiningOp<mhlo::DynamicBroadcastInDimOp>();
  if (!inner)
    return rewriter.notifyMatchFailure(op, "operand is no broadcast");
  SmallVector<int64_t> dims;
  for (int64_t dim : inner.getBroadcastDimensions().getValues<int64_t>())
    dims.push_back(op.getBroadcastDimensions().getValues<int64_t>()[dim]);
  rewriter.replaceOpWithNewOp<mhlo::DynamicBroadcastInDimOp>(
      op, op.getType(), inner.getOperand(), op.getOutputDimensions(),
      getListAttr(rewriter, dims));
  return success();
}

/// Takes a shape from where it is decided, so that it does not wait for data.
static LogicalResult traceShape(shape::ShapeOfOp op,
                                PatternRewriter &rewriter) {
  Value source = op.getArg(), shape;
  while (Operation *producer = source.getDefiningOp()) {
    auto broadcast = dyn_cast<mhlo::DynamicBroadcastInDimOp>(producer);
    if (broadcast)
      shape = broadcast.getOutputDimensions();
    if (isa<shape::AssumingOp>(producer))
      source = producer->getRegion(0).front().getTerminator()->getOperand(
          cast<OpResult>(source).getResultNumber());
    else if (isElementwise(producer))
      source = producer->getOperand(0);
    else
      break;
  }
  auto isVisible = [&](Value value) {
    return value.getParentRegion()->isAncestor(op->getParentRegion());
  };
  if (!isa<TensorType>(op.getType()))
    return rewriter.notifyMatchFailure(op, "gives no extent tensor");
  if (!shape || !isVisible(shape) || !getElementTypeOrSelf(shape).isIndex()) {
    if (source == op.getArg() || !isVisible(source))
      return rewriter.notifyMatchFailure(op, "has no earlier source");
    shape = shape::ShapeOfOp::create(rewriter, op.getLoc(), source);
  }
  rewriter.replaceOp(op, castShape(rewriter, op.getLoc(), shape, op.getType()));
  return success();
}

/// Shapes agree with a broadcast shape if they agree with its operands.
static LogicalResult inlineBroadcastShapes(shape::CstrBroadcastableOp op,
                                           PatternRewriter &rewriter) {
  SetVector<Value> shapes;
  bool changed = false;
  for (Value shape : op.getShapes()) {
    auto broadcast = shape.getDefiningOp<shape::BroadcastOp>();
    changed |= broadcast != nullptr;
    shapes.insert_range(broadcast ? ValueRange(broadcast.getShapes())
                                  : ValueRange(shape));
  }
  if (!changed || shapes.size() < 2)
    return rewriter.notifyMatchFailure(op, "checks no broadcast shape");
  rewriter.replaceOpWithNewOp<shape::CstrBroadcastableOp>(op,
                                                          shapes.getArrayRef());
  return success();
}

//===----------------------------------------------------------------------===//
// shape.assuming
//===----------------------------------------------------------------------===//

/// Whether `op` is cheap and may run before the check that guards it.
static bool isHoistable(Operation *op) {
  return op->hasTrait<mlir::OpTrait::ConstantLike>() ||
         isa<shape::ShapeOfOp, shape::BroadcastOp, shape::CstrBroadcastableOp,
             shape::AssumingAllOp, tensor::CastOp>(op);
}

static LogicalResult hoistShapes(shape::AssumingOp op,
                                 PatternRewriter &rewriter) {
  bool changed = false;
  for (Operation &inner : llvm::make_early_inc_range(*op.getBody())) {
    // Constants are the driver's to place.
    if (isHoistable(&inner) && inner.getNumOperands() > 0 &&
        llvm::none_of(inner.getOperands(), [&](Value operand) {
          return operand.getParentBlock() == op.getBody();
        })) {
      rewriter.moveOpBefore(&inner, op);
      changed = true;
    }
  }
  return success(changed);
}

/// Replaces `op` by one with a wider witness that also holds `tail` and yields
/// `extra` too. Returns the values that stand for `extra` outside.
static ValueRange extend(PatternRewriter &rewriter, shape::AssumingOp op,
                         Value witness, ArrayRef<Operation *> tail,
                         ValueRange extra) {
  Operation *yield = op.getBody()->getTerminator();
  for (Operation *moved : tail)
    rewriter.moveOpBefore(moved, yield);
  rewriter.modifyOpInPlace(
      yield, [&] { yield->insertOperands(yield->getNumOperands(), extra); });
  for (auto [outer, inner] : llvm::zip(op.getResults(), yield->getOperands()))
    rewriter.replaceUsesWithIf(outer, inner, [&](OpOperand &use) {
      return op->isAncestor(use.getOwner());
    });

  auto wider = shape::AssumingOp::create(rewriter, op.getLoc(),
                                         yield->getOperandTypes(), witness);
  rewriter.inlineRegionBefore(op.getDoRegion(), wider.getDoRegion(),
                              wider.getDoRegion().end());
  unsigned count = op.getNumResults();
  rewriter.replaceOp(op, wider.getResults().take_front(count));
  return wider.getResults().drop_front(count);
}

/// Takes in the elementwise op or the shape.assuming that comes next.
static LogicalResult absorbNext(shape::AssumingOp op,
                                PatternRewriter &rewriter) {

  auto dependsOnOp = [&](Value value) { return value.getDefiningOp() == op; };
  SmallVector<Operation *> between;
  Operation *next = op->getNextNode();
  for (; next && isHoistable(next); next = next->getNextNode()) {
    if (llvm::any_of(next->getOperands(), dependsOnOp))
      return rewriter.notifyMatchFailure(op, "a shape depends on its results");
    between.push_back(next);
  }
  auto other = dyn_cast_if_present<shape::AssumingOp>(next);
  if (other ? dependsOnOp(other.getWitness()) : !isElementwise(next))
    return rewriter.notifyMatchFailure(op, "the next op cannot join it");
  for (Operation *hoisted : between)
    rewriter.moveOpBefore(hoisted, op);

  if (!other) {
    Value inner = next->getResult(0);
    Value outer = extend(rewriter, op, op.getWitness(), next, inner).front();
    rewriter.replaceUsesWithIf(inner, outer, [&](OpOperand &use) {
      return !outer.getDefiningOp()->isAncestor(use.getOwner());
    });
    return success();
  }
  Value witness = shape::AssumingAllOp::create(
      rewriter, op.getLoc(), ValueRange{op.getWitness(), other.getWitness()});
  auto tail = llvm::to_vector(
      llvm::make_pointer_range(other.getBody()->without_terminator()));
  rewriter.replaceOp(other,
                     extend(rewriter, op, witness, tail,
                            other.getBody()->getTerminator()->getOperands()));
  return success();
}

namespace {
struct BroadcastPropagationPass final
    : hlo::impl::BroadcastPropagationPassBase<BroadcastPropagationPass> {
  void runOnOperation() override {
    MLIRContext *context = &getContext();
    RewritePatternSet patterns(context);
    patterns.add(broadcastFirst);
    patterns.add(joinBroadcasts);
    patterns.add(traceShape);
    patterns.add(inlineBroadcastShapes);
    patterns.add(hoistShapes);
    patterns.add(absorbNext);
    shape::AssumingAllOp::getCanonicalizationPatterns(patterns, context);
    shape::AssumingOp::getCanonicalizationPatterns(patterns, context);
    shape::BroadcastOp::getCanonicalizationPatterns(patterns, context);
    shape::CstrBroadcastableOp::getCanonicalizationPatterns(patterns, context);
    tensor::CastOp::getCanonicalizationPatterns(patterns, context);
    // The IR is valid after each step, so there is no need to converge.
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
