// From a lowered gpu.module to an AMD code object, with no ROCm installation.

#ifndef HLO_PASSES_TARGET_ROCDL_CODEOBJECT_H
#define HLO_PASSES_TARGET_ROCDL_CODEOBJECT_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "passes/target/gpu_common/Files.h"
#include "passes/target/rocdl/Target.h"

namespace mlir::hlo::rocdl {

/// Returns the bytes of the code object. Leaves `module` as it is.
FailureOr<std::string> buildCodeObject(gpu::GPUModuleOp module,
                                       const Target &target,
                                       const Files &files);

} // namespace mlir::hlo::rocdl

#endif // HLO_PASSES_TARGET_ROCDL_CODEOBJECT_H
