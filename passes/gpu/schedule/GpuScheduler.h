// Chooses, checks and lists the schedules of launches on a GPU.

#ifndef HLO_PASSES_GPU_SCHEDULE_GPUSCHEDULER_H
#define HLO_PASSES_GPU_SCHEDULE_GPUSCHEDULER_H

#include "passes/gpu/schedule/Schedule.h"
#include "passes/schedule/Scheduler.h"

namespace mlir::hlo::simt {

std::unique_ptr<Scheduler> createScheduler(const GpuTargetInfo &gpu);

/// The `hlo.schedule` of `launch`, which may be partial or absent, checked and
/// completed.
FailureOr<Schedule> completeSchedule(kernel::LaunchOp launch,
                                     const GpuTargetInfo &gpu);

/// Whether the launch's workgroups can be part of a larger grid.
bool canShareGrid(kernel::LaunchOp launch);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_GPUSCHEDULER_H
