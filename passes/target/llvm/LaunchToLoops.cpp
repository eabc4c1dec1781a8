#include "passes/target/llvm/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LAUNCHTOLOOPSPASS
#include "passes/target/llvm/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

/// The body's argument that an op such as gpu.thread_id stands for, or null.
static Value getLaunchArgument(gpu::LaunchOp launch, Operation *op) {
  auto pick = [](gpu::KernelDim3 values, auto query) {
    return std::array{values.x, values.y,
                      values.z}[unsigned(query.getDimension())];
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](gpu::BlockIdOp id) { return pick(launch.getBlockIds(), id); })
      .Case([&](gpu::ThreadIdOp id) { return pick(launch.getThreadIds(), id); })
      .Case([&](gpu::GridDimOp dim) { return pick(launch.getGridSize(), dim); })
      .Case(
          [&](gpu::BlockDimOp dim) { return pick(launch.getBlockSize(), dim); })
      .Default(Value());
}

static bool hasIndependentThreads(gpu::LaunchOp launch) {
  Region &body = launch.getBody();
  return !launch.getAsyncToken() && body.hasOneBlock() &&
         body.getNumArguments() == gpu::LaunchOp::kNumConfigRegionAttributes &&
         !body.walk([&](Operation *op) {
                return WalkResult(success(
                    !isa_and_nonnull<gpu::GPUDialect>(op->getDialect()) ||
                    isa<gpu::TerminatorOp>(op) ||
                    getLaunchArgument(launch, op)));
              })
              .wasInterrupted();
}

static void replaceByLoops(gpu::LaunchOp launch) {
  IRRewriter rewriter(launch);
  launch.getBody().walk([&](Operation *op) {
    if (Value argument = getLaunchArgument(launch, op))
      rewriter.replaceOp(op, argument);
  });

  Location loc = launch.getLoc();
  gpu::KernelDim3 grid = launch.getGridSizeOperandValues(),
                  block = launch.getBlockSizeOperandValues();
  SmallVector<Value> sizes = {grid.x,  grid.y,  grid.z,
                              block.x, block.y, block.z};
  Value zero = arith::ConstantIndexOp::create(rewriter, loc, 0);
  Value one = arith::ConstantIndexOp::create(rewriter, loc, 1);
  // Most sizes are 1, and LLVM's time grows faster than the number of loops.
  SmallVector<Value> arguments;
  for (Value size : sizes) {
    if (isOneInteger(size)) {
      arguments.push_back(zero);
      continue;
    }
    auto loop = scf::ParallelOp::create(rewriter, loc, zero, size, one);
    rewriter.setInsertionPointToStart(loop.getBody());
    arguments.push_back(loop.getInductionVars().front());
  }
  arguments.append(sizes);
  Block &body = launch.getBody().front();
  rewriter.eraseOp(body.getTerminator());
  rewriter.inlineBlockBefore(&body, &*rewriter.getInsertionPoint(), arguments);
  rewriter.eraseOp(launch);
}

namespace {
struct LaunchToLoopsPass final
    : hlo::impl::LaunchToLoopsPassBase<LaunchToLoopsPass> {
  void runOnOperation() override {
    getOperation()->walk([&](gpu::LaunchOp launch) {
      if (hasIndependentThreads(launch))
        return replaceByLoops(launch);
      emitError(launch.getLoc())
          << "this gpu.launch needs what only a GPU has; use hlo-to-rocdl, or "
             "hlo-run --target=rocdl-emu";
      signalPassFailure();
    });
  }
};
} // namespace
