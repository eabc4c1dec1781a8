// The vector code that the CPU runs as it was written.

#include "passes/scripted/Steps.h"

#include "mlir/Dialect/Linalg/Transforms/Hoisting.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::hlo;

/// Applies `patterns` to the vector ops of `function`. What they leave is valid
/// too.
static void rewriteVectorOps(func::FuncOp function,
                             RewritePatternSet patterns) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa_and_nonnull<vector::VectorDialect>(op->getDialect()))
      ops.push_back(op);
  });
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

void scripted::lowerMaskedTransfers(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  rewriteVectorOps(function, std::move(patterns));
}

void scripted::foldSlicesIntoTransfers(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  tensor::populateFoldTensorSubsetIntoVectorTransferPatterns(patterns);
  rewriteVectorOps(function, std::move(patterns));
}

void scripted::lowerVectorContractions(func::FuncOp function) {
  RewritePatternSet raising(function.getContext());
  vector::populateVectorTransferPermutationMapLoweringPatterns(raising);
  vector::populateVectorReductionToContractPatterns(raising);
  rewriteVectorOps(function, std::move(raising));
  linalg::hoistRedundantVectorTransfers(function, /*verifyNonZeroTrip=*/true);

  RewritePatternSet lowering(function.getContext());
  vector::populateCastAwayVectorLeadingOneDimPatterns(lowering, /*benefit=*/2);
  vector::populateVectorContractLoweringPatterns(
      lowering, vector::VectorContractLowering::OuterProduct);
  rewriteVectorOps(function, std::move(lowering));
}
