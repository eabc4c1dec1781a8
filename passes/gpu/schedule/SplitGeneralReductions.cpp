#include "passes/gpu/Passes.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Reducer.h"
#include "passes/linalg/Reduction.h"
#include "passes/linalg/Regions.h"
#include "passes/linalg/scalar/ResultAccuracy.h"
#include "passes/support/RuntimeCall.h"
#include "passes/support/UserAttributes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_SPLITGENERALREDUCTIONSPASS
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

/// Whether one thread for each result may be too few.
static bool needsSplit(mhlo::ReduceOp op) {
  constexpr int64_t kMinLength = 1024, kEnoughThreads = 16384;
  // These ask for one kernel, as does an mhlo.fusion around the op.
  if (hasSchedule(op) || getFusionMode(op) == FusionMode::Always ||
      !canCallRuntime(op))
    return false;
  if (!canLower(op->getOperandTypes()) || !canLower(op->getResultTypes()) ||
      llvm::any_of(op.getInitValues(), getRank) ||
      llvm::any_of(op.getInputs(), isEmpty) || !isScalarRegion(op.getBody()) ||
      Reducer::isPlain(op.getBody()))
    return false;
  auto input = cast<ShapedType>(op.getInputs()[0].getType());
  auto result = cast<ShapedType>(op.getResult(0).getType());
  int64_t length = 1;
  for (int64_t dim : op.getDimensions().getValues<int64_t>()) {
    if (input.isDynamicDim(dim))
      return true;
    length *= input.getDimSize(dim);
  }
  return length >= kMinLength &&
         (!result.hasStaticShape() || result.getNumElements() < kEnoughThreads);
}

namespace {
struct SplitGeneralReductions final
    : hlo::impl::SplitGeneralReductionsPassBase<SplitGeneralReductions> {
  void getDependentDialects(DialectRegistry &registry) const override {
    insertLinalgLoweringDialects(registry);
  }

  void runOnOperation() override {
    // This pass and the one for sorts lower bodies before the general lowering.
    if (getOperation()
            .walk([](Operation *op) {
              return WalkResult(checkResultAccuracy(op));
            })
            .wasInterrupted())
      return signalPassFailure();
    getOperation().walk([](mhlo::ReduceOp op) {
      if (!needsSplit(op))
        return;
      LinalgBuilder b(OpBuilder(op), op.getLoc());
      auto operands = llvm::map_to_vector(
          op->getOperands(), [&](Value x) { return b.toSignless(x); });
      for (auto [result, value] : llvm::zip_equal(
               op.getResults(), emitReduce(b, op, operands, /*inParts=*/true)))
        result.replaceAllUsesWith(b.castTo(value, result.getType()));
      op.erase();
    });
  }
};
} // namespace
