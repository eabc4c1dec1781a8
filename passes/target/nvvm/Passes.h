#ifndef HLO_PASSES_TARGET_NVVM_PASSES_H
#define HLO_PASSES_TARGET_NVVM_PASSES_H

#include "mlir/Pass/Pass.h"
#include "passes/target/gpu_common/Options.h"

namespace mlir::hlo::nvvm {

/// The ROCDL lowering's options, with one chip such as "sm_90".
using device::Options;

/// `gpu-to-nvvm`: lowers the `gpu.module`s of a module to the LLVM and NVVM
/// dialects.
std::unique_ptr<Pass> createGpuToNVVMPass(const Options &options);

/// `gpu-to-ptx`: lowers the `gpu.module`s that still need it, and replaces each
/// by a `gpu.binary` that holds PTX.
std::unique_ptr<Pass> createGpuToPtxPass(const Options &options);

void registerNVVMPasses();

} // namespace mlir::hlo::nvvm

#endif // HLO_PASSES_TARGET_NVVM_PASSES_H
