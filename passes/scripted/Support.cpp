#include "passes/scripted/Steps.h"

#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::hlo;

scripted::Simplifier::Simplifier(MLIRContext *context) {
  RewritePatternSet set(context);
  for (Dialect *dialect : context->getLoadedDialects())
    dialect->getCanonicalizationPatterns(set);
  // Those of vector.insert would take a chain of rows apart into scalars.
  for (RegisteredOperationName op : context->getRegisteredOperations())
    if (llvm::is_contained({"affine", "arith", "bufferization", "linalg",
                            "memref", "scf", "tensor", "vector"},
                           op.getDialectNamespace()) &&
        op.getStringRef() != "vector.insert")
      op.getCanonicalizationPatterns(set, context);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(set);
  scf::populateSCFForLoopCanonicalizationPatterns(set);
  tensor::populateFoldTensorEmptyPatterns(set);
  patterns = std::move(set);
}

void scripted::Simplifier::run(Operation *root) const {
  IRRewriter rewriter(root->getContext());
  // Some folds compare values, which CSE makes equal. What does not converge is
  // still valid.
  constexpr int kMaxRounds = 4;
  for (int round = 0; round < kMaxRounds; ++round) {
    (void)applyPatternsGreedily(
        root, patterns,
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
    DominanceInfo dominance;
    bool hasChanged = false;
    eliminateCommonSubExpressions(rewriter, dominance, root, &hasChanged);
    if (!hasChanged)
      return;
  }
}

bool scripted::isInDeviceCode(Operation *op) {
  return op->getParentOfType<gpu::LaunchOp>() ||
         op->getParentOfType<gpu::GPUModuleOp>();
}

bool scripted::isScalarOp(Operation *op) {
  return !op->getNumRegions() && isMemoryEffectFree(op) &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
}

bool scripted::isDefinedIn(Value value, Operation *op) {
  return op->isAncestor(value.getParentBlock()->getParentOp());
}

void scripted::normalizeForalls(Operation *root) {
  IRRewriter rewriter(root->getContext());
  for (scf::ForallOp forall : collectHostOps<scf::ForallOp>(root)) {
    rewriter.setInsertionPoint(forall);
    (void)normalizeForallOp(rewriter, forall); // It cannot fail.
  }
}

void scripted::buildCopyNest(kernel::LaunchOp launch, Value source,
                             Value target, ArrayRef<OpFoldResult> sizes) {
  Location loc = launch.getLoc();
  auto b = OpBuilder::atBlockBegin(launch.getBody());
  kernel::Subscripts ivs;
  kernel::enterLoops<kernel::ParallelOp>(b, loc, sizes, ivs);
  Value element = kernel::createLoad(b, loc, source, ivs);
  kernel::createStore(b, loc, element, target, ivs);
}
