// linalg.pack and linalg.unpack.

#include "passes/scripted/Steps.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::kernel;

/// Fusion would fold the packed layout back into its consumers' subscripts, so
/// a launch stores it.
static LogicalResult lowerToLaunch(IRRewriter &rewriter, linalg::PackOp pack) {
  Location loc = pack.getLoc();
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(rewriter, loc, pack.getDest());
  Value empty = tensor::EmptyOp::create(rewriter, loc, sizes,
                                        getElementTypeOrSelf(pack.getDest()));
  rewriter.setInsertionPointAfter(pack);
  auto launch = LaunchOp::create(rewriter, loc, empty);
  Value packed = pack->getResult(0);
  packed.replaceAllUsesWith(rewriter.createOrFold<tensor::CastOp>(
      loc, packed.getType(), launch.getResult(0)));
  scripted::buildCopyNest(launch, packed, launch.getBody()->getArgument(0),
                          sizes);
  rewriter.setInsertionPoint(pack);
  return linalg::lowerPack(rewriter, pack,
                           /*lowerPadLikeWithInsertSlice=*/false);
}

LogicalResult scripted::lowerPacks(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    if (!isa<linalg::PackOp, linalg::UnPackOp>(op))
      return success();
    rewriter.setInsertionPoint(op);
    auto pack = dyn_cast<linalg::PackOp>(op);
    if (op->getNumResults() == 1 &&
        (pack ? succeeded(lowerToLaunch(rewriter, pack))
              : succeeded(linalg::lowerUnPack(
                    rewriter, cast<linalg::UnPackOp>(op),
                    /*lowerUnpadLikeWithExtractSlice=*/false))))
      return success();
    return op->emitOpError("needs tensor operands and constant inner_tiles");
  });
  return failure(result.wasInterrupted());
}
