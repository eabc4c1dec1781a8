#include "passes/gpu/schedule/SlowPaths.h"

#include "passes/gpu/schedule/Contraction.h"
#include "passes/gpu/schedule/Matchers.h"
#include "passes/support/Remarks.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

static void remarkMatrixInstructions(const Nest &nest, const Schedule &schedule,
                                     const GpuTargetInfo &gpu) {
  SmallVector<Contraction, 1> contractions = findContractions(nest);
  if (contractions.empty() ||
      (!kernel::matchContraction(contractions[0].reduce) &&
       !hasLargeContraction(nest)))
    return;
  const Contraction &c = contractions[0];
  if (schedule.kind == ScheduleKind::Contraction &&
      !schedule.instruction.starts_with("fma"))
    return;
  SmallVector<MmaIntrinsic> intrinsics = listIntrinsics(gpu, contractions);
  InFlightRemark reason =
      remarkSlowPath(c.reduce->getLoc(), "MatrixInstructions");
  if (schedule.kind != ScheduleKind::Contraction && !hasLargeContraction(nest))
    reason << remark::add("a product of {0} x {1} x {2} is too thin to tile: "
                          "each extent must be at least 4, and m * n 64",
                          countPoints(c.outer[c.getEntry(0)]),
                          countPoints(c.outer[c.getEntry(1)]),
                          countPoints(getAxes(c.reduce)));
  else if (intrinsics[0].family == MmaIntrinsic::Family::Scalar)
    reason << remark::add(
        "the target has no matrix instruction for operands of type {0}",
        llvm::to_string(intrinsics.back().input));
  else
    reason << remark::add("the schedule does not use {0}", intrinsics[0].name);
}

static void remarkVectorAccesses(Operation *op, ArrayRef<Axis> axes) {
  if (axes.empty() || chooseVectorLength(op, axes, kMaxVectorLength) > 1)
    return;
  InFlightRemark reason = remarkSlowPath(op->getLoc(), "VectorAccesses");
  if (!isStatic(axes.back()))
    reason << remark::add("the extent of the contiguous loop is dynamic");
  else if (axes.back().extent % 2 != 0)
    reason << remark::add("the extent of the contiguous loop, {0}, is odd",
                          axes.back().extent);
  else
    reason << remark::add("an access is not aligned to two elements, or the "
                          "code is too long to be bound by memory");
}

void simt::remarkSlowPaths(const Nest &nest, const Schedule &schedule,
                           const GpuTargetInfo &gpu) {
  // A smaller nest takes the time of a launch anyway.
  constexpr double kMinWork = 4096;
  remarkMatrixInstructions(nest, schedule, gpu);
  if (schedule.vectorWidth != 1 || !gpu.hasVectorAccesses ||
      kernel::estimateWork(nest.op) < kMinWork)
    return;
  if (schedule.kind == ScheduleKind::Elementwise) {
    remarkVectorAccesses(nest.op, orderForStores(nest.axes, nest.op));
  } else if (schedule.kind == ScheduleKind::Reduction && *schedule.alongRows) {
    kernel::ReduceOp reduce = findReductions(nest).longest;
    remarkVectorAccesses(reduce, getAxes(reduce));
  }
}
