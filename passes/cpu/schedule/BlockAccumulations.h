#ifndef HLO_PASSES_CPU_SCHEDULE_BLOCKACCUMULATIONS_H
#define HLO_PASSES_CPU_SCHEDULE_BLOCKACCUMULATIONS_H

#include "dialects/kernel/KernelOps.h"

namespace mlir::hlo::cpu {

/// Rewrites each long float sum, product and scan in `launch` as loops over
/// blocks, so that no accumulator takes many terms. Each lane and unrolled step
/// has its own accumulator, so this runs after scheduling, and keeps the steps.
void blockAccumulations(kernel::LaunchOp launch);

/// The unrolled steps of `reduce` that add to the same accumulator: all of
/// them, if the parallel loops give enough independent ones, or else 1.
int64_t countChainedSteps(kernel::ReduceOp reduce);

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_SCHEDULE_BLOCKACCUMULATIONS_H
