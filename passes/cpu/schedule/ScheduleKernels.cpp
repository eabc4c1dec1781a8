#include "passes/cpu/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/cpu/schedule/AttentionTiles.h"
#include "passes/cpu/schedule/Choose.h"
#include "passes/cpu/schedule/CpuScheduler.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_CHOOSECPUSCHEDULESPASS
#define GEN_PASS_DEF_SCHEDULECPUKERNELSPASS
#include "passes/cpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

/// A large copy gains from threads, and a strided one from vector code.
static void copyInKernel(memref::CopyOp copy, const Target &target) {
  auto isPlain = [](Type type) {
    auto buffer = dyn_cast<MemRefType>(type);
    return buffer && buffer.isStrided() && !buffer.getMemorySpace() &&
           (buffer.getElementType().isSignlessIntOrIndexOrFloat() ||
            isa<ComplexType>(buffer.getElementType()));
  };
  if (!llvm::all_of(copy->getOperandTypes(), isPlain))
    return;
  auto type = cast<MemRefType>(copy.getSource().getType());
  if (type == copy.getTarget().getType() && type.getLayout().isIdentity() &&
      estimateCount(type.getShape()) < target.minKernelCopyElements)
    return;
  Location loc = copy.getLoc();
  OpBuilder b(copy);
  auto extents = memref::getMixedSizes(b, loc, copy.getSource());
  b.setInsertionPointToStart(LaunchOp::create(b, loc).getBody());
  Subscripts ivs;
  enterLoops<ParallelOp>(b, loc, extents, ivs);
  createStore(b, loc, createLoad(b, loc, copy.getSource(), ivs),
              copy.getTarget(), ivs);
  copy.erase();
}

namespace {
struct ChooseCpuSchedules final
    : hlo::impl::ChooseCpuSchedulesPassBase<ChooseCpuSchedules> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::unique_ptr<hlo::Scheduler> scheduler =
        createScheduler(module, {fastPaths, triple, cpu, features});
    if (!scheduler ||
        failed(hlo::chooseSchedules(module, *scheduler, {tuning, randomSeed})))
      signalPassFailure();
  }
};

struct ScheduleKernels final
    : hlo::impl::ScheduleCpuKernelsPassBase<ScheduleKernels> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target =
        Target::get(getOperation(), {fastPaths, triple, cpu, features});
    if (failed(target))
      return signalPassFailure();
    if (fastPaths)
      for (auto function : getOperation().getOps<func::FuncOp>())
        function.walk(
            [&](memref::CopyOp copy) { copyInKernel(copy, *target); });
    SymbolTable symbols(getOperation());
    getOperation()->walk<WalkOrder::PreOrder>([&](LaunchOp launch) {
      if (failed(expand(launch, *target, symbols)))
        signalPassFailure();
      return WalkResult::skip();
    });
  }

  LogicalResult expand(LaunchOp launch, const Target &target,
                       SymbolTable &symbols) {
    FailureOr<DictionaryAttr> given = hlo::getGivenSchedule(launch);
    if (failed(given))
      return failure();
    if (given->empty() && (!fastPaths || isScheduled(launch)))
      return success();
    if (std::optional<Attention> attention = matchAttention(launch))
      return expandAttention(*attention, *given, target);
    LaunchLoops loops(launch);
    FailureOr<LaunchSchedule> schedule =
        LaunchSchedule::parse(launch, loops, *given);
    if (failed(schedule) ||
        (!schedule->isComplete() &&
         failed(chooseSchedule(launch, loops, *schedule, target, &symbols,
                               /*explains=*/true))))
      return failure();
    return LaunchRewriter(launch, loops, *schedule, &symbols, /*isTrial=*/false)
        .expand();
  }
};
} // namespace
