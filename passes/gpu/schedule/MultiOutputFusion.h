// Rewrites of the launches that hold several nests, for workgroup memory.

#ifndef HLO_PASSES_GPU_SCHEDULE_MULTIOUTPUTFUSION_H
#define HLO_PASSES_GPU_SCHEDULE_MULTIOUTPUTFUSION_H

#include "dialects/kernel/KernelOps.h"

namespace mlir::hlo::simt {

/// Has an elementwise nest overwrite the scratch buffer that it is the last to
/// read, where it would fill another.
void reuseScratch(kernel::LaunchOp launch);

/// Drops the scratch buffers whose elements take only a few instructions to
/// compute again, from device memory and from per-row values.
void recomputeScratch(kernel::LaunchOp launch);

/// Where other launches sum the columns of what `group` works through by rows,
/// has the group sum them over each block of rows, while it has those at hand.
/// The other launches are left to add up the blocks. All are on tensors, and
/// `group` may be replaced.
void joinColumnSums(kernel::LaunchOp group);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_MULTIOUTPUTFUSION_H
