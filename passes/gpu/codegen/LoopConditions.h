// Loops whose condition stays on the device.

#ifndef HLO_PASSES_GPU_CODEGEN_LOOPCONDITIONS_H
#define HLO_PASSES_GPU_CODEGEN_LOOPCONDITIONS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::hlo::simt {

/// Has a launch store the condition of `loop` to a flag, which the host reads
/// only once in `poll_interval` iterations. So the host may run more iterations
/// than the loop has, and the caller must have each launch in it do nothing
/// where the flag is false. The added launches have no schedule yet.
///
/// Returns the flag's buffer, or null if the loop is unchanged.
Value moveConditionToDevice(scf::WhileOp loop);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_LOOPCONDITIONS_H
