#ifndef HLO_PASSES_GPU_SCHEDULE_LONGACCUMULATIONS_H
#define HLO_PASSES_GPU_SCHEDULE_LONGACCUMULATIONS_H

#include "dialects/kernel/KernelOps.h"
#include "passes/gpu/GpuTargetInfo.h"

namespace mlir::hlo::simt {

/// Splits the reductions and scans of `launch` that would leave the chip idle,
/// or may exceed its limit on loop iterations. The launch has one nest.
void splitLongAccumulations(kernel::LaunchOp launch, const GpuTargetInfo &gpu);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_LONGACCUMULATIONS_H
