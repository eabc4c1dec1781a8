// Replaces the ops that StableHLO has deprecated.

#include "dialects/mhlo/MhloOps.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "passes/frontend/import/Passes.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/linalg/Decompose.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::mhlo;

namespace mlir::hlo {
#define GEN_PASS_DEF_STABLEHLOLEGALIZEDEPRECATEDOPSPASS
#define GEN_PASS_DEF_COLLAPSEELEMENTWISEMAPPASS
#define GEN_PASS_DEF_LEGALIZEDOTTODOTGENERALPASS
#define GEN_PASS_DEF_LEGALIZEEINSUMTODOTGENERALPASS
#define GEN_PASS_DEF_LEGALIZETORCHINDEXSELECTTOGATHERPASS
#include "passes/frontend/simplify/Passes.h.inc"
} // namespace mlir::hlo

static LogicalResult replaceBroadcast(BroadcastOp op,
                                      PatternRewriter &rewriter) {
  if (!op.getType().hasStaticShape())
    return rewriter.notifyMatchFailure(op, "sizes are dynamic");
  auto dims = llvm::to_vector(llvm::seq<int64_t>(op.getBroadcastSizes().size(),
                                                 op.getType().getRank()));
  rewriter.replaceOpWithNewOp<BroadcastInDimOp>(
      op, op.getType(), op.getOperand(), rewriter.getI64TensorAttr(dims));
  return success();
}

static LogicalResult replaceCreateToken(CreateTokenOp op,
                                        PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<AfterAllOp>(op, op.getType(), ValueRange());
  return success();
}

static LogicalResult replaceCrossReplicaSum(CrossReplicaSumOp op,
                                            PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  Type scalar = RankedTensorType::get({}, getElementTypeOrSelf(op.getType()));
  auto sum = rewriter.replaceOpWithNewOp<AllReduceOp>(
      op, op->getResultTypes(), op->getOperands(), op->getAttrs());
  Block *body = rewriter.createBlock(&sum.getComputation(), {},
                                     {scalar, scalar}, {loc, loc});
  Value both = AddOp::create(rewriter, loc, scalar, body->getArguments());
  ReturnOp::create(rewriter, loc, both);
  return success();
}

static LogicalResult replaceEinsum(EinsumOp op, PatternRewriter &rewriter) {
  auto [inputs, output] = op.getEinsumConfig().split("->");
  auto [lhs, rhs] = inputs.split(',');
  for (auto [labels, value] : {std::pair<StringRef, Value>(lhs, op.getLhs()),
                               {rhs, op.getRhs()},
                               {output, op}})
    if (int64_t(labels.size()) != cast<ShapedType>(value.getType()).getRank() ||
        llvm::any_of(labels, [labels = labels](char label) {
          return !llvm::isAlpha(label) || labels.count(label) != 1;
        }))
      return rewriter.notifyMatchFailure(op, "needs one label a dimension");

  // A dot gives its batches, then what is free on the left, then on the right.
  SmallVector<int64_t> lhsBatch, rhsBatch, lhsSummed, rhsSummed;
  std::string batches, free;
  for (auto [dim, label] : llvm::enumerate(lhs)) {
    if (!rhs.contains(label)) {
      free += label;
      continue;
    }
    bool isBatch = output.contains(label);
    (isBatch ? lhsBatch : lhsSummed).push_back(dim);
    (isBatch ? rhsBatch : rhsSummed).push_back(rhs.find(label));
    batches.append(isBatch, label);
  }
  for (char label : rhs)
    free.append(!lhs.contains(label), label);
  std::string order = batches + free;
  if (!std::is_permutation(order.begin(), order.end(), output.begin(),
                           output.end()))
    return rewriter.notifyMatchFailure(op, "sums over one operand alone");

  auto permutation = llvm::map_to_vector(
      output, [&](char label) -> int64_t { return order.find(label); });
  Type type = op.getType().clone(applyPermutation(
      op.getType().getShape(), invertPermutationVector(permutation)));
  Value result = DotGeneralOp::create(
      rewriter, op.getLoc(), type, op.getLhs(), op.getRhs(),
      DotDimensionNumbersAttr::get(op.getContext(), lhsBatch, rhsBatch,
                                   lhsSummed, rhsSummed),
      /*precision_config=*/nullptr, /*algorithm=*/nullptr);
  if (order != output)
    result = TransposeOp::create(rewriter, op.getLoc(), op.getType(), result,
                                 rewriter.getI64TensorAttr(permutation));
  rewriter.replaceOp(op, result);
  return success();
}

static LogicalResult collapseMap(MapOp op, PatternRewriter &rewriter) {
  Block &body = op.getComputation().front();
  auto type = cast<ShapedType>(op.getType());
  auto isScalar = [](Type type) {
    return isa<RankedTensorType>(type) && !cast<ShapedType>(type).getRank();
  };
  if (!type.hasStaticShape() ||
      !llvm::all_of(body.without_terminator(), [&](Operation &op) {
        return (op.hasTrait<mlir::OpTrait::Elementwise>() ||
                isa<ClampOp, ConstantOp, SelectOp>(op)) &&
               llvm::all_of(op.getOperandTypes(), isScalar) &&
               llvm::all_of(op.getResultTypes(), isScalar);
      }))
    return rewriter.notifyMatchFailure(op, "is dynamic or not elementwise");

  IRMapping whole;
  whole.map(body.getArguments(), op->getOperands());
  auto widen = [&](Value scalar) {
    return type.clone(getElementTypeOrSelf(scalar));
  };
  auto spread = [&](Value scalar) {
    return BroadcastInDimOp::create(rewriter, op.getLoc(), widen(scalar),
                                    scalar, rewriter.getI64TensorAttr({}));
  };
  for (Operation &inner : body) {
    for (Value operand : inner.getOperands())
      if (!whole.contains(operand))
        whole.map(operand, spread(operand));
    if (isa<ConstantOp>(inner))
      whole.map(inner.getResult(0),
                spread(rewriter.clone(inner)->getResult(0)));
    else if (!isa<ReturnOp>(inner))
      for (Value result : rewriter.clone(inner, whole)->getResults())
        result.setType(widen(result));
  }
  rewriter.replaceOp(op, whole.lookup(body.getTerminator()->getOperand(0)));
  return success();
}

namespace {
struct DotPass final : hlo::impl::LegalizeDotToDotGeneralPassBase<DotPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    hlo::populateDotToDotGeneralPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

struct EinsumPass final
    : hlo::impl::LegalizeEinsumToDotGeneralPassBase<EinsumPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(replaceEinsum);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

struct IndexSelectPass final
    : hlo::impl::LegalizeTorchIndexSelectToGatherPassBase<IndexSelectPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    hlo::populateTorchIndexSelectToGatherPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

struct MapPass final : hlo::impl::CollapseElementwiseMapPassBase<MapPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(collapseMap);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

struct LegalizeDeprecatedOpsPass final
    : hlo::impl::StablehloLegalizeDeprecatedOpsPassBase<
          LegalizeDeprecatedOpsPass> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(replaceBroadcast).add(replaceCreateToken);
    patterns.add(replaceCrossReplicaSum).add(replaceEinsum).add(collapseMap);
    hlo::populateDotToDotGeneralPatterns(patterns);
    hlo::populateTorchIndexSelectToGatherPatterns(patterns);
    FrozenRewritePatternSet frozen(std::move(patterns));
    if (failed(hlo::rewriteAsMhlo(getOperation(), [&](Operation *root) {
          walkAndApplyPatterns(root, frozen);
        })))
      return signalPassFailure();
    if (!failOnUnused)
      return;
    getOperation().walk([&](Operation *op) {
      if (!isa<stablehlo::BroadcastOp, stablehlo::EinsumOp, stablehlo::MapOp,
               stablehlo::RngOp, stablehlo::TorchIndexSelectOp,
               stablehlo::UnaryEinsumOp>(op))
        return;
      op->emitOpError("is deprecated and has no replacement here; "
                      "fail-on-unused=false leaves it");
      signalPassFailure();
    });
  }
};
} // namespace
