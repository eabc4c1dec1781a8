#include "passes/scripted/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "passes/scripted/Steps.h"
#include "passes/support/Conditional.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_FITTILELAUNCHESPASS
#define GEN_PASS_DEF_LOWERTHREADCALLSPASS
#define GEN_PASS_DEF_MAPTILESTOTHREADSPASS
#define GEN_PASS_DEF_MAPTILESTOWORKGROUPSPASS
#define GEN_PASS_DEF_PREPARESCRIPTEDPASS
#include "passes/scripted/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::scripted;

static bool isForallOrTransfer(Operation *op) {
  return isa<scf::ForallOp, vector::TransferReadOp, vector::TransferWriteOp>(
             op) &&
         !isInDeviceCode(op);
}

/// Whether `op` is of a kind that the lowering to Linalg never creates.
static bool isScriptedOp(Operation *op) {
  if (isa<linalg::PackOp, linalg::UnPackOp>(op) || isForallOrTransfer(op))
    return true;
  return isa<DestinationStyleOpInterface>(op) &&
         (updatesLoopTile(op) ||
          (isa<linalg::LinalgOp>(op) && op->getNumResults() == 0));
}

static bool containsOp(Operation *root, bool (*predicate)(Operation *)) {
  return root
      ->walk([&](Operation *op) { return WalkResult(failure(predicate(op))); })
      .wasInterrupted();
}

/// On tensors it is a hint about buffers, which fusion decides on.
static void dropMaterializations(func::FuncOp function) {
  function.walk([](bufferization::MaterializeInDestinationOp op) {
    if (!op.getResult())
      return;
    OpBuilder b(op);
    op->replaceAllUsesWith(tensor::CastOp::create(
        b, op.getLoc(), op.getResult().getType(), op.getSource()));
    op.erase();
  });
}

namespace {
struct PrepareScripted final
    : hlo::impl::PrepareScriptedPassBase<PrepareScripted> {
  using Base::Base;

  void runOnOperation() override {
    // Each round of peeling may double the code.
    constexpr int kMaxPeelRounds = 4;
    func::FuncOp function = getOperation();
    if (!containsOp(function, isScriptedOp))
      return markAllAnalysesPreserved();
    Simplifier simplifier(&getContext());
    dropMaterializations(function);
    lowerMaskedTransfers(function);
    simplifier.run(function);
    if (fastPaths)
      parallelizeTileLoops(function, forGpu);
    normalizeForalls(function);
    simplifier.run(function);
    if (fastPaths && !forGpu)
      orderTileLoops(function);
    for (int round = 0; fastPaths && round < kMaxPeelRounds &&
                        peelPartialTiles(function, forGpu);
         ++round)
      simplifier.run(function);

    hoistSubsets(function);
    raiseVectors(function, forGpu);
    simplifier.run(function);
    hoistSubsets(function);
    simplifier.run(function);
    if (failed(lowerPacks(function)))
      return signalPassFailure();
    if (fastPaths)
      foldReductionLoops(function, forGpu);
    foldSlicesIntoTransfers(function);
    lowerLinalgOnBuffers(function);
    simplifier.run(function);
  }
};

struct FitTileLaunches final
    : hlo::impl::FitTileLaunchesPassBase<FitTileLaunches> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    forwardDestinations(function);
    if (!forGpu) {
      if (fastPaths)
        packPanels(function);
      return;
    }
    for (auto launch : collectHostOps<kernel::LaunchOp>(function))
      if (launch->getParentOfType<scf::ForallOp>())
        boundExtents(launch);
    sinkInnerForalls(function);
  }
};

struct MapTilesToThreads final
    : hlo::impl::MapTilesToThreadsPassBase<MapTilesToThreads> {
  void runOnOperation() override {
    Simplifier simplifier(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!containsOp(function, isForallOrTransfer))
        continue;
      // This removes the copies of tiles onto themselves.
      simplifier.run(function);
      lowerVectorContractions(function);
    }
    if (failed(outlineForalls(getOperation())))
      signalPassFailure();
  }
};

struct LowerThreadCalls final
    : hlo::impl::LowerThreadCallsPassBase<LowerThreadCalls> {
  void runOnOperation() override {
    if (failed(lowerThreadCalls(getOperation())))
      signalPassFailure();
  }
};

struct MapTilesToWorkgroups final
    : hlo::impl::MapTilesToWorkgroupsPassBase<MapTilesToWorkgroups> {
  void runOnOperation() override {
    Simplifier(&getContext()).run(getOperation());
    prepareWorkgroups(getOperation());
  }
};
} // namespace

void hlo::addScriptedBeforeFusion(OpPassManager &pm, bool fastPaths,
                                  bool forGpu) {
  addPassesIfAny(pm, isScriptedOp, [&](OpPassManager &pm) {
    pm.addNestedPass<func::FuncOp>(
        createPrepareScriptedPass({fastPaths, forGpu}));
  });
}

void hlo::addScriptedAfterFusion(OpPassManager &pm, bool fastPaths,
                                 bool forGpu) {
  addPassesIfAny(pm, llvm::IsaPred<scf::ForallOp>, [&](OpPassManager &pm) {
    pm.addNestedPass<func::FuncOp>(
        createFitTileLaunchesPass({fastPaths, forGpu}));
  });
}

void hlo::addScriptedAfterBufferization(OpPassManager &pm, bool forGpu) {
  addPassesIfAny(pm, isForallOrTransfer, [&](OpPassManager &pm) {
    if (forGpu)
      pm.addNestedPass<func::FuncOp>(createMapTilesToWorkgroupsPass());
    else
      pm.addPass(createMapTilesToThreadsPass());
  });
}

void hlo::addThreadCallLowering(OpPassManager &pm) {
  auto isThreadCall = [](Operation *op) {
    return isa<func::CallOp>(op) && op->getDiscardableAttr(kOnThreadsAttrName);
  };
  addPassesIfAny(pm, isThreadCall, [](OpPassManager &pm) {
    pm.addPass(createLowerThreadCallsPass());
  });
}
