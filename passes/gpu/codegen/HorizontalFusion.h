// Finds the launches that can share a grid.

#ifndef HLO_PASSES_GPU_CODEGEN_HORIZONTALFUSION_H
#define HLO_PASSES_GPU_CODEGEN_HORIZONTALFUSION_H

#include "dialects/kernel/KernelOps.h"

namespace mlir::hlo::simt {

/// `first` and the launches right after it that can run at the same time, and
/// are too small to fill the chip for long. All may move to the last's place.
SmallVector<kernel::LaunchOp> findHorizontalFusionGroup(kernel::LaunchOp first);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_HORIZONTALFUSION_H
