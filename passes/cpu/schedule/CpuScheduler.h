#ifndef HLO_PASSES_CPU_SCHEDULE_CPUSCHEDULER_H
#define HLO_PASSES_CPU_SCHEDULE_CPUSCHEDULER_H

#include "passes/cpu/Target.h"
#include "passes/schedule/Scheduler.h"

namespace mlir::hlo::cpu {

/// The scheduler for the `hlo.target` of `module`, which this completes from
/// `options`. Gives null after an error. Without `options.fastPaths`, a launch
/// with no given key gets scalar loops on one thread.
std::unique_ptr<Scheduler> createScheduler(ModuleOp module,
                                           const CpuOptions &options = {});

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_SCHEDULE_CPUSCHEDULER_H
