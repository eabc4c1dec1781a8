// Combines the values of a thread group's members, in a fixed order. All
// threads of the workgroup must take part.

#ifndef HLO_PASSES_GPU_CODEGEN_THREADGROUPOPS_H
#define HLO_PASSES_GPU_CODEGEN_THREADGROUPOPS_H

#include "passes/gpu/codegen/Tiles.h"

namespace mlir::hlo::simt {

/// Gives each member the total of the members' `value`.
Value combineInThreadGroup(KernelBuilder &k, vector::CombiningKind kind,
                           Value value, const ThreadGroup &threadGroup);

/// Turns each member's `values` into their running totals over the thread
/// group, going on from `carry`. Returns the total of the thread group's
/// `values`.
Value scanInThreadGroup(KernelBuilder &k, vector::CombiningKind kind,
                        Values &values, Value carry,
                        const ThreadGroup &threadGroup);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_THREADGROUPOPS_H
