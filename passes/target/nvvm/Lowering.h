#ifndef HLO_PASSES_TARGET_NVVM_LOWERING_H
#define HLO_PASSES_TARGET_NVVM_LOWERING_H

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "passes/target/gpu_common/DeviceCode.h"

namespace mlir::hlo::nvvm {

/// One chip with its settings, all checked.
struct Target : device::Settings {
  /// The chip is the option's, or else the one that `module` has attached.
  static FailureOr<Target> get(const device::Options &options,
                               gpu::GPUModuleOp module);

  NVVM::NVVMTargetAttr attr;
};

LogicalResult lowerToNVVM(gpu::GPUModuleOp module, const Target &target);

/// Needs the CUDA toolkit only if the module calls libdevice.
FailureOr<std::string> buildPtx(gpu::GPUModuleOp module, const Target &target,
                                const device::Options &options);

} // namespace mlir::hlo::nvvm

#endif // HLO_PASSES_TARGET_NVVM_LOWERING_H
