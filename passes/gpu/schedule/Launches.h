// Rewrites of whole launches, on tensors or on buffers, and what forbids them.

#ifndef HLO_PASSES_GPU_SCHEDULE_LAUNCHES_H
#define HLO_PASSES_GPU_SCHEDULE_LAUNCHES_H

#include "dialects/kernel/KernelOps.h"
#include "passes/gpu/GpuTargetInfo.h"

namespace mlir::hlo::simt {

/// The outermost launches in `root`, in order.
SmallVector<kernel::LaunchOp> collectLaunchOps(Operation *root);

/// Whether the launch is an `mhlo.fusion`, which must be one kernel.
bool isFusionRegion(kernel::LaunchOp launch);
/// False for those, and where a schedule refers to the launch's loops.
bool canRestructure(kernel::LaunchOp launch);
/// Whether the launch's consumers must be in other kernels.
bool isNeverFused(kernel::LaunchOp launch);

/// Names `part` after the launch that it was taken from: "dot_3.1".
void deriveName(kernel::LaunchOp part, kernel::LaunchOp whole,
                const Twine &suffix);

/// Maps the variables of `sequence` to its iteration with the row-major index
/// `position`.
void mapPosition(OpBuilder &b, kernel::SequenceOp sequence, Value position,
                 IRMapping &mapping);

/// Replaces `launch` by one with only the `kept` destinations, and then
/// `added`.
kernel::LaunchOp replaceDestinations(kernel::LaunchOp launch,
                                     ArrayRef<unsigned> kept,
                                     ValueRange added = {});

/// Gives each nest a launch, and moves the scratch buffers to device memory. A
/// launch on tensors stays, and nothing is returned, if it uses a buffer other
/// than by loads and stores.
SmallVector<kernel::LaunchOp> splitGroup(kernel::LaunchOp launch);

/// LLVM takes quadratic time for a kernel of more launches.
constexpr int64_t kMaxLaunchesInLoop = 512;

/// Marks the nests of each loop that one workgroup runs faster than the host
/// can issue it. Their schedules then default to `merge = "loop"`.
void markSmallLoops(Operation *root, const GpuTargetInfo &gpu);
bool isInSmallLoop(kernel::LaunchOp launch);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_LAUNCHES_H
