#ifndef HLO_PASSES_GPU_SCHEDULE_DEVICESCALARS_H
#define HLO_PASSES_GPU_SCHEDULE_DEVICESCALARS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo::simt {

/// Has kernels load the elements of tensors that the host would read only to
/// pass them on, such as the start indices of a `dynamic_update_slice`.
void keepScalarsOnDevice(ModuleOp module);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_DEVICESCALARS_H
