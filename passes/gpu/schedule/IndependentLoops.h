#ifndef HLO_PASSES_GPU_SCHEDULE_INDEPENDENTLOOPS_H
#define HLO_PASSES_GPU_SCHEDULE_INDEPENDENTLOOPS_H

#include "passes/gpu/GpuTargetInfo.h"

namespace mlir::hlo::simt {

/// Replaces each loop around launches on tensors whose elements do not depend
/// on one another by one launch, in which each element runs the whole loop.
void fuseIndependentLoops(ModuleOp module, const GpuTargetInfo &gpu);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_INDEPENDENTLOOPS_H
