#ifndef HLO_PASSES_GPU_SCHEDULE_SLOWPATHS_H
#define HLO_PASSES_GPU_SCHEDULE_SLOWPATHS_H

#include "passes/gpu/schedule/Schedule.h"

namespace mlir::hlo::simt {

/// Gives a remark for each fast path that `schedule` does not take.
void remarkSlowPaths(const Nest &nest, const Schedule &schedule,
                     const GpuTargetInfo &gpu);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_SLOWPATHS_H
