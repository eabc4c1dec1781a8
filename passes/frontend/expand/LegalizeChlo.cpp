// The passes that replace chlo ops.

#include "dialects/chlo/ChloOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "passes/frontend/expand/Chlo.h"
#include "passes/frontend/expand/Passes.h"
#include "passes/frontend/import/Passes.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_CHLOLEGALIZETOHLOPASS
#define GEN_PASS_DEF_CHLOLEGALIZETOHIGHLEVELMHLOPASS
#define GEN_PASS_DEF_CHLOLEGALIZETOSTABLEHLOPASS
#include "passes/frontend/expand/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static bool isChlo(Operation *op) {
  return isa_and_nonnull<chlo::ChloDialect>(op->getDialect());
}

static bool isRanked(Operation *op) {
  return llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>);
}

static Replacement resultsOf(Operation *op) {
  return SmallVector<Value>(op->getResults());
}

static Operation *buildRaggedDot(OpBuilder &builder, chlo::RaggedDotOp op) {
  MLIRContext *context = op.getContext();
  chlo::RaggedDotDimensionNumbersAttr dims = op.getRaggedDotDimensionNumbers();
  auto numbers = mhlo::RaggedDotDimensionNumbersAttr::get(
      context,
      mhlo::DotDimensionNumbersAttr::get(
          context, dims.getLhsBatchingDimensions(),
          dims.getRhsBatchingDimensions(), dims.getLhsContractingDimensions(),
          dims.getRhsContractingDimensions()),
      dims.getLhsRaggedDimensions(), dims.getRhsGroupDimensions());
  ArrayAttr precisions = op.getPrecisionConfigAttr();
  if (precisions)
    precisions = builder.getArrayAttr(
        llvm::map_to_vector(precisions, [&](Attribute attr) -> Attribute {
          return mhlo::PrecisionAttr::get(
              context, cast<chlo::PrecisionAttr>(attr).getValue());
        }));
  return mhlo::RaggedDotOp::create(builder, op.getLoc(), op.getType(),
                                   op.getLhs(), op.getRhs(), op.getGroupSizes(),
                                   numbers, precisions);
}

/// The one mhlo op that means what a chlo op does, if there is one.
static Replacement buildEquivalent(OpBuilder &builder, Operation *op) {
  Location loc = op->getLoc();
  if (isa<chlo::AcosOp, chlo::AcoshOp, chlo::AsinOp, chlo::AsinhOp,
          chlo::AtanhOp, chlo::CoshOp, chlo::SinhOp, chlo::TanOp, chlo::ErfOp,
          chlo::ConstantOp, chlo::MinimumBroadcastShapesOp>(op))
    return resultsOf(builder.create(
        loc, builder.getStringAttr("mhlo." + op->getName().stripDialect()),
        op->getOperands(), op->getResultTypes(), op->getAttrs()));
  if (!isRanked(op))
    return failure();
  if (auto topK = dyn_cast<chlo::TopKOp>(op))
    return resultsOf(mhlo::TopKOp::create(builder, loc, op->getResultTypes(),
                                          topK.getOperand(), topK.getK(),
                                          /*largest=*/true));
  if (auto dot = dyn_cast<chlo::RaggedDotOp>(op))
    return resultsOf(buildRaggedDot(builder, dot));
  return failure();
}

static Replacement expandConstantLike(OpBuilder &builder,
                                      chlo::ConstantLikeOp op) {
  Expr like = tensorExpr(builder, op.getLoc(), op.getOperand());
  if (isa<IntegerAttr, FloatAttr>(op.getValue()))
    return SmallVector<Value>{like.splat(op.getValue())};
  auto number = dyn_cast<complex::NumberAttr>(op.getValue());
  if (!number)
    return failure();
  Type part = cast<ComplexType>(number.getType()).getElementType();
  return SmallVector<Value>{
      joinTensor({like.splat(FloatAttr::get(part, number.getReal())),
                  like.splat(FloatAttr::get(part, number.getImag()))})};
}

SmallVector<Value> hlo::inlineCluster(Operation *cluster) {
  Block &body = cluster->getRegion(0).front();
  for (auto [argument, operand] :
       llvm::zip_equal(body.getArguments(), cluster->getOperands()))
    argument.replaceAllUsesWith(operand);
  for (Operation &op : llvm::make_early_inc_range(body.without_terminator()))
    op.moveBefore(cluster);
  return SmallVector<Value>(body.getTerminator()->getOperands());
}

static Replacement expandChlo(OpBuilder &builder, Operation *op,
                              bool broadcasts, bool compositions) {
  if (op->hasTrait<hlo::OpTrait::BroadcastingElementwise>()) {
    if (!broadcasts || !isRanked(op))
      return failure();
    auto constant = dyn_cast<chlo::ConstantLikeOp>(op);
    return constant ? expandConstantLike(builder, constant)
                    : expandBroadcasting(builder, op);
  }
  if (!compositions)
    return failure();
  if (Replacement equivalent = buildEquivalent(builder, op);
      succeeded(equivalent))
    return equivalent;
  if (!isRanked(op))
    return failure();
  // A cluster whose operands all have a rank has nothing to specialize.
  if (isa<chlo::RankSpecializationClusterOp>(op))
    return inlineCluster(op);
  return isa<chlo::ScanOp>(op) ? expandScan(builder, op)
                               : expandFunction(builder, op);
}

/// The mhlo ops that stablehlo lacks, in terms of those that it has.
static Replacement expandEquivalent(OpBuilder &builder, Operation *op) {
  if (!isRanked(op))
    return failure();
  if (isa<mhlo::TopKOp>(op))
    return expandTopK(builder, op);
  if (isa<mhlo::RaggedDotOp>(op))
    return expandRaggedDot(builder, op);
  return expandFunction(builder, op);
}

namespace {
/// Notes each op that a builder creates.
struct Recorder final : OpBuilder::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    ops.push_back(op);
  }
  SmallVector<Operation *> ops;
};
} // namespace

/// Applies `expand` to each chlo op in `root`, and to each op that it creates.
static void
expandAll(Operation *root,
          function_ref<Replacement(OpBuilder &, Operation *)> expand) {
  Recorder worklist;
  root->walk([&](Operation *op) {
    if (isChlo(op))
      worklist.ops.push_back(op);
  });

  OpBuilder builder(root->getContext(), &worklist);

  for (size_t i = 0; i < worklist.ops.size(); ++i) {
    Operation *op = worklist.ops[i];
    builder.setInsertionPoint(op);
    Replacement values = expand(builder, op);
    if (failed(values))
      continue;
    for (auto [result, value] : llvm::zip_equal(op->getResults(), *values))
      result.replaceAllUsesWith(
          castShape(builder, op->getLoc(), value, result.getType()));
    op->erase();
  }
}

namespace {
struct ChloLegalizeToHloPass final
    : hlo::impl::ChloLegalizeToHloPassBase<ChloLegalizeToHloPass> {
  using Base::Base;

  void runOnOperation() override {
    expandAll(getOperation(), [&](OpBuilder &builder, Operation *op) {
      return isChlo(op) ? expandChlo(builder, op, legalizeBroadcasts,
                                     expandCompositions)
                        : Replacement();
    });
  }
};

struct ChloLegalizeToHighLevelMhloPass final
    : hlo::impl::ChloLegalizeToHighLevelMhloPassBase<
          ChloLegalizeToHighLevelMhloPass> {
  void runOnOperation() override { expandAll(getOperation(), buildEquivalent); }
};

struct ChloLegalizeToStablehloPass final
    : hlo::impl::ChloLegalizeToStablehloPassBase<ChloLegalizeToStablehloPass> {
  void runOnOperation() override {
    auto expand = [](OpBuilder &builder, Operation *op) -> Replacement {
      // stablehlo has no unranked tensors.
      if (!isRanked(op))
        return failure();
      return isChlo(op) ? expandChlo(builder, op, /*broadcasts=*/true,
                                     /*compositions=*/true)
                        : expandEquivalent(builder, op);
    };
    if (failed(rewriteAsMhlo(
            getOperation(), [&](Operation *root) { expandAll(root, expand); })))
      signalPassFailure();
  }
};
} // namespace
