// Rewrites the ops that have no LLVM counterpart, visiting no others.

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "passes/target/llvm/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LOWERTOBRANCHESPASS
#include "passes/target/llvm/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

/// Upstream's pattern crashes if a dimension splits into several dynamic ones.
static void lowerDynamicExpansion(memref::ExpandShapeOp op) {
  MemRefType type = op.getResultType();
  if (type.getNumDynamicDims() < 2)
    return;
  IRRewriter rewriter(op);
  Location loc = op.getLoc();
  auto source =
      memref::ExtractStridedMetadataOp::create(rewriter, loc, op.getSrc());
  auto preferStatic = [&](int64_t known, Value computed) -> OpFoldResult {
    if (ShapedType::isDynamic(known))
      return computed;
    return rewriter.getIndexAttr(known);
  };
  auto [knownStrides, knownOffset] = type.getStridesAndOffset();
  SmallVector<Value> extents =
      getValueOrCreateConstantIndexOp(rewriter, loc, op.getMixedOutputShape());
  SmallVector<OpFoldResult> sizes(type.getRank()), strides(type.getRank());
  for (auto [from, group] : llvm::enumerate(op.getReassociationIndices())) {
    Value stride = source.getStrides()[from];
    for (int64_t dim : llvm::reverse(group)) {
      sizes[dim] = preferStatic(type.getDimSize(dim), extents[dim]);
      strides[dim] = preferStatic(knownStrides[dim], stride);
      stride = arith::MulIOp::create(rewriter, loc, stride, extents[dim]);
    }
  }
  rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(
      op, type, op.getSrc(), preferStatic(knownOffset, source.getOffset()),
      sizes, strides);
}

namespace {
struct LowerLinalgToLoops final : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.hasPureBufferSemantics())
      return rewriter.notifyMatchFailure(op, "still works on tensors");
    if (failed(linalg::linalgOpToLoops(rewriter, op)))
      return rewriter.notifyMatchFailure(op, "has no loop form");
    rewriter.eraseOp(op);
    return success();
  }
};

/// The scf ops still to be lowered, outer before inner and last to first. Each
/// splits its block, so going forward would move the ops after it many times.
struct LoopStack final : RewriterBase::Listener {
  void push(Operation *op) {
    if (op->getNumRegions() && !op->hasTrait<OpTrait::IsTerminator>() &&
        isa_and_nonnull<scf::SCFDialect>(op->getDialect()))
      ops.insert(op);
  }
  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    if (!previous.isSet())
      push(op);
  }
  void notifyOperationErased(Operation *op) override { ops.remove(op); }

  SetVector<Operation *> ops;
};

struct LowerToBranchesPass final
    : hlo::impl::LowerToBranchesPassBase<LowerToBranchesPass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet patterns(context);
    patterns.add<LowerLinalgToLoops>(context);
    populateAffineToStdConversionPatterns(patterns);
    populateAffineToVectorConversionPatterns(patterns);
    affine::populateAffineExpandIndexOpsPatterns(patterns);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    memref::populateExpandReallocPatterns(patterns);
    memref::populateExpandStridedMetadataPatterns(patterns);
    populateVectorPatterns(patterns);
    expansions = std::move(patterns);

    RewritePatternSet loops(context);
    populateSCFToControlFlowConversionPatterns(loops);
    branches = std::move(loops);
    return success();
  }

  static void populateVectorPatterns(RewritePatternSet &patterns) {
    using namespace vector;
    populateVectorMultiReductionLoweringPatterns(
        patterns, VectorMultiReductionLowering::InnerParallel);
    populateVectorScanLoweringPatterns(patterns);
    populateVectorContractLoweringPatterns(patterns,
                                           VectorContractLowering::Dot);
    populateVectorBitCastLoweringPatterns(patterns);
    populateVectorBroadcastLoweringPatterns(patterns);
    populateVectorGatherLoweringPatterns(patterns);
    populateVectorInterleaveLoweringPatterns(patterns);
    populateVectorMaskOpLoweringPatterns(patterns);
    populateVectorMaskMaterializationPatterns(
        patterns, /*force32BitVectorIndices=*/false);
    populateVectorRankReducingFMAPattern(patterns);
    populateVectorShapeCastLoweringPatterns(patterns);
    populateVectorStepLoweringPatterns(patterns);
    populateVectorTransposeLoweringPatterns(patterns,
                                            VectorTransposeLowering::EltWise);
    populateVectorInsertExtractStridedSliceTransforms(patterns);
    populateVectorFromElementsUnrollPatterns(patterns);
    populateVectorToElementsUnrollPatterns(patterns);
    populateTransferPatterns(patterns);
  }

  static void populateTransferPatterns(RewritePatternSet &patterns) {
    using namespace vector;
    populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
    populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1,
                                           /*benefit=*/3);
    populateVectorTransferPermutationMapLoweringPatterns(patterns,
                                                         /*benefit=*/2);
    populateVectorToSCFConversionPatterns(
        patterns, VectorTransferToSCFOptions().enableFullUnroll());
  }

  void runOnOperation() override {
    expand();
    lowerLoops();
  }

  /// Whatever stays is named by the check at the end of the stage.
  void expand() {
    SmallVector<vector::TransferReadOp> reads;
    getOperation().walk([&](Operation *op) {
      if (auto read = dyn_cast<vector::TransferReadOp>(op))
        reads.push_back(read);
      else if (auto expansion = dyn_cast<memref::ExpandShapeOp>(op))
        lowerDynamicExpansion(expansion);
    });
    if (!reads.empty())
      expandTransfers(reads);
    applyPatterns(expansions);
  }

  /// Upstream unrolls a read whose only user is a `vector.insert` into the
  /// destination of that op, which may be defined later. So transfers go before
  /// the patterns that create such users, and each read gets a second user.
  void expandTransfers(ArrayRef<vector::TransferReadOp> reads) {
    SmallVector<Operation *> users;
    for (vector::TransferReadOp read : reads) {
      Operation *op = read;
      if (isa<vector::MaskOp>(op->getParentOp()))
        op = op->getParentOp();
      OpBuilder b(op->getNextNode());
      users.push_back(UnrealizedConversionCastOp::create(
          b, op->getLoc(), b.getNoneType(), op->getResults()));
    }
    RewritePatternSet patterns(&getContext());
    populateTransferPatterns(patterns);
    applyPatterns(std::move(patterns));
    for (Operation *user : users)
      user->erase();
  }

  void applyPatterns(const FrozenRewritePatternSet &patterns) {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (patterns.getOpSpecificNativePatterns().contains(op->getName()))
        ops.push_back(op);
    });
    (void)applyOpPatternsGreedily(
        ops, patterns,
        GreedyRewriteConfig().setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));
  }

  void lowerLoops() {
    LoopStack stack;
    getOperation().walk([&](Operation *op) { stack.push(op); });
    PatternRewriter rewriter(&getContext());
    rewriter.setListener(&stack);
    PatternApplicator applicator(branches);
    applicator.applyDefaultCostModel();
    while (!stack.ops.empty())
      (void)applicator.matchAndRewrite(stack.ops.pop_back_val(), rewriter);
  }

  FrozenRewritePatternSet expansions, branches;
};
} // namespace
