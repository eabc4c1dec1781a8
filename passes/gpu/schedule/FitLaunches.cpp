#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/fusion/Attention.h"
#include "passes/fusion/SplitReductions.h"
#include "passes/gpu/Buffers.h"
#include "passes/gpu/Passes.h"
#include "passes/gpu/schedule/Contraction.h"
#include "passes/gpu/schedule/DeviceScalars.h"
#include "passes/gpu/schedule/GpuScheduler.h"
#include "passes/gpu/schedule/Groups.h"
#include "passes/gpu/schedule/IndependentLoops.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/gpu/schedule/LongAccumulations.h"
#include "passes/gpu/schedule/MultiOutputFusion.h"
#include "passes/gpu/schedule/Operands.h"
#include "passes/gpu/schedule/SortedScatter.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/support/Remarks.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_FITLAUNCHESPASS
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

static void fitGroup(kernel::LaunchOp launch, const GpuTargetInfo &gpu) {
  if (!planGroup(launch, gpu))
    recomputeScratch(launch);
  reuseScratch(launch);
  StringRef reason;
  if (isFusionRegion(launch) || planGroup(launch, gpu, &reason))
    return;
  if (size_t count = kernel::getNests(launch).size(); count > 1)
    remarkSlowPath(launch.getLoc(), "SharedKernel") << remark::add(
        "{0} nests are kernels of their own: {1}", count, reason);
  splitGroup(launch);
}

static void turnIntoLaunch(memref::CopyOp copy) {
  OpBuilder b(copy);
  Location loc = copy.getLoc();
  bool knowsSource = copy.getSource().getType().hasStaticShape();
  SmallVector<OpFoldResult> sizes = memref::getMixedSizes(
      b, loc, knowsSource ? copy.getSource() : copy.getTarget());
  b.setInsertionPointToStart(kernel::LaunchOp::create(b, loc).getBody());
  kernel::Subscripts ivs;
  kernel::enterLoops<kernel::ParallelOp>(b, loc, sizes, ivs);
  kernel::createStore(b, loc, kernel::createLoad(b, loc, copy.getSource(), ivs),
                      copy.getTarget(), ivs);
  copy.erase();
}

/// A copy engine needs contiguous buffers, and would keep a loop on the host.
static bool needsKernel(memref::CopyOp copy) {
  return llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>) &&
         (!isContiguous(copy.getSource()) || !isContiguous(copy.getTarget()) ||
          copy->getParentOfType<LoopLikeOpInterface>());
}

/// Runs a scatter that is too long for one launch in several, one after
/// another.
static void splitLongScatter(kernel::LaunchOp launch, int64_t limit) {
  kernel::SequenceOp sequence = findOnlySequence(kernel::getNests(launch)[0]);
  if (!sequence || !kernel::isScatter(sequence) ||
      kernel::countSteps(sequence) <= limit || !hasUniformExtents(sequence))
    return;
  SmallVector<int64_t> extents(sequence.getStaticExtents());
  if (extents.empty() ||
      ShapedType::isDynamicShape(ArrayRef(extents).drop_front()) ||
      (hasStaticExtents(sequence) && countPoints(getAxes(sequence)) <= limit))
    return;
  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value total = (IndexExpr::of(getExtents(getAxes(sequence))[0]) *
                 llvm::product_of(ArrayRef(extents).drop_front()))
                    .materialize(b, b.getLoc());
  Value step = arith::ConstantIndexOp::create(b, limit);
  auto parts = scf::ForOp::create(b, zero, total, step);
  launch->moveBefore(parts.getBody()->getTerminator());
  b.setInsertionPoint(launch);
  Value length = arith::MinSIOp::create(
      b, step, arith::SubIOp::create(b, total, parts.getInductionVar()));
  kernel::replaceLoops(sequence, 0, extents.size(), OpFoldResult(length),
                       [&](ArrayRef<IndexExpr> ivs) {
                         return kernel::delinearize(
                             IndexExpr::of(parts.getInductionVar()) + ivs[0],
                             extents);
                       });
}

/// The schedule of a launch on buffers, if it may make several kernels of it.
static FailureOr<Schedule> getSplittingSchedule(kernel::LaunchOp launch,
                                                const GpuTargetInfo &gpu) {
  if (launch.getNumResults())
    return Schedule();
  auto given = launch->getAttrOfType<DictionaryAttr>(kScheduleAttrName);
  if (!given) {
    kernel::SequenceOp sequence = findOnlySequence(kernel::getNests(launch)[0]);
    if (!sequence || !sequence.getOps<kernel::PrefixOp>().empty() ||
        !llvm::all_of(sequence.getOps<kernel::SortOp>(), canSchedule))
      return Schedule();
    return completeSchedule(launch, gpu);
  }
  FailureOr<Schedule> schedule = Schedule::read(launch.getLoc(), given);
  if (failed(schedule) ||
      (schedule->kind && !schedule->needsEarlierLaunches() &&
       !hasSeveralKernels(*schedule->kind)))
    return failed(schedule) ? schedule : Schedule();
  return completeSchedule(launch, gpu);
}

/// Gives the schedule to a new launch, which computes the parts of the sum.
/// `launch` is left to add them up, in order.
static void splitContraction(kernel::LaunchOp launch, Schedule schedule) {
  kernel::ParallelOp nest = kernel::getNests(launch)[0];
  kernel::ReduceOp reduce = findContractions({nest, getAxes(nest)})[0].reduce;
  int64_t partCount = std::exchange(schedule.splitK, 1);
  kernel::LaunchOp parts = kernel::splitReduction(
      launch, nest, reduce, reduce.getStaticExtents()[0] / partCount);
  deriveName(parts, launch, "parts");
  parts->setAttr(kScheduleAttrName, schedule.getDictionary(nest.getContext()));
  launch->removeAttr(kScheduleAttrName);
}

static LogicalResult fitGroups(ModuleOp module, const GpuTargetInfo &gpu) {
  for (kernel::LaunchOp launch : collectLaunchOps(module))
    if (launch.getNumResults() && isGroup(launch) && canRestructure(launch) &&
        !isNeverFused(launch))
      joinColumnSums(launch);
  for (kernel::LaunchOp launch : collectLaunchOps(module)) {
    if (!isGroup(launch))
      continue;
    if (!launch->hasAttr(kScheduleAttrName)) {
      fitGroup(launch, gpu);
      continue;
    }
    FailureOr<Schedule> schedule = getSplittingSchedule(launch, gpu);
    if (failed(schedule))
      return failure();
    if (schedule->kind != ScheduleKind::Separate)
      continue;
    for (auto [part, own] : llvm::zip(splitGroup(launch), schedule->nests)) {
      own.merge = Merge::None;
      part->setAttr(kScheduleAttrName, own.getDictionary(module.getContext()));
    }
  }
  return success();
}

static LogicalResult fitNest(kernel::LaunchOp launch,
                             const GpuTargetInfo &gpu) {
  if (canRestructure(launch) && !kernel::isAttention(launch))
    splitLongAccumulations(launch, gpu);
  if (launch.getNumResults())
    return success();
  FailureOr<Schedule> schedule = getSplittingSchedule(launch, gpu);
  if (failed(schedule))
    return failure();
  if (schedule->kind == ScheduleKind::SortedScatter)
    return fitNest(splitSortedScatter(launch, *schedule), gpu);
  if (schedule->kind == ScheduleKind::ChunkedRadixSort) {
    splitRadixSort(launch, gpu, *schedule);
    return success();
  }
  if (schedule->packLhs == true || schedule->packRhs == true)
    packOperands(launch, *schedule, gpu);
  if (schedule->splitK > 1)
    splitContraction(launch, *schedule);
  splitLongScatter(launch, gpu.maxLoopSteps);
  if (schedule->kind == ScheduleKind::ChunkedSort)
    splitLongSort(launch, gpu, schedule->tile->front());
  else if (!launch->hasAttr(kScheduleAttrName))
    splitLongSort(launch, gpu);
  return success();
}

namespace {
struct FitLaunches final : hlo::impl::FitLaunchesPassBase<FitLaunches> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<GpuTargetInfo> gpu =
        getTargetInfo(module, chips, subgroupSize, maxThreads);
    if (failed(gpu))
      return signalPassFailure();
    fuseIndependentLoops(module, *gpu);
    if (failed(fitGroups(module, *gpu)))
      return signalPassFailure();
    setTargetInfo(module, *gpu);
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto copy = dyn_cast<memref::CopyOp>(op); copy && needsKernel(copy)) {
        turnIntoLaunch(copy);
        return WalkResult::skip();
      }
      return isa<kernel::LaunchOp, gpu::LaunchOp, gpu::GPUModuleOp>(op)
                 ? WalkResult::skip()
                 : WalkResult::advance();
    });
    for (kernel::LaunchOp launch : collectLaunchOps(module))
      if (!isGroup(launch) && failed(fitNest(launch, *gpu)))
        return signalPassFailure();
    keepScalarsOnDevice(module);
    markSmallLoops(module, *gpu);
  }
};
} // namespace
