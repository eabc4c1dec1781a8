#include "passes/fusion/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "passes/fusion/Attention.h"
#include "passes/fusion/Fusion.h"
#include "passes/support/Carries.h"
#include "passes/support/Nests.h"
#include "passes/support/UserAttributes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_FUSEKERNELSPASS
#include "passes/fusion/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::kernel;

static SmallVector<LaunchOp> collectLaunches(Operation *root) {
  SmallVector<LaunchOp> launches;
  root->walk<WalkOrder::PreOrder>([&](LaunchOp launch) {
    // One on buffers is past fusion, and may be scheduled.
    if (launch.getNumResults())
      launches.push_back(launch);
    return WalkResult::skip();
  });
  return launches;
}

/// Launches that run side by side must not share a destination, as CSE would
/// have them do.
static void giveOwnDestinations(LaunchOp launch) {
  OpBuilder b(launch);
  for (OpOperand &destination : launch->getOpOperands()) {
    auto empty = destination.get().getDefiningOp<tensor::EmptyOp>();
    if (!empty)
      continue;
    destination.set(b.clone(*empty)->getResult(0));
    if (empty->use_empty())
      empty.erase();
  }
}

namespace {
struct FuseKernels final : hlo::impl::FuseKernelsPassBase<FuseKernels> {
  using Base::Base;

  void runOnOperation() override {
    if (auto function = dyn_cast<func::FuncOp>(getOperation()))
      return fuseFunction(function);
    if (!isa<ModuleOp>(getOperation()))
      return;
    OpPassManager pm(ModuleOp::getOperationName());
    pm.addPass(hlo::createInlineTargetVariantsPass({forGpu}));
    pm.addNestedPass<func::FuncOp>(hlo::createFuseKernelsPass({fuse, forGpu}));
    if (failed(runPipeline(pm, getOperation())))
      signalPassFailure();
  }

  void fuseFunction(func::FuncOp function) {
    auto verifyOp = [](Operation *op) {
      return WalkResult(hlo::verifyUserAttributes(op));
    };
    if (function.walk(verifyOp).wasInterrupted())
      return signalPassFailure();
    simplifyCarries(function);
    splitLongConcatenations(function);
    if (failed(formAttention(function, fuse, forGpu)) ||
        failed(formLaunches(function, fuse, forGpu)))
      return signalPassFailure();
    for (LaunchOp launch : collectLaunches(function)) {
      simplifyNests(launch);
      if (hlo::hasSchedule(launch) || isAttention(launch))
        continue;
      launch->walk(sortLoopsByStride);
      if (!launch->hasAttr(hlo::kFusionRegionAttrName))
        splitLongReductions(launch, forGpu);
    }

    // Equal dynamic extents have to be one value for loops to be shared.
    IRRewriter rewriter(function);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, function);
    SetVector<Block *> blocks;
    for (LaunchOp launch : collectLaunches(function)) {
      giveOwnDestinations(launch);
      blocks.insert(launch->getBlock());
    }
    for (Block *block : blocks)
      if (failed(groupLaunches(*block, fuse)))
        return signalPassFailure();
    for (LaunchOp launch : collectLaunches(function))
      if (!hlo::hasSchedule(launch) && !isAttention(launch))
        llvm::for_each(getNests(launch), splitDividedLoops);
  }
};
} // namespace
