#ifndef HLO_PASSES_TARGET_ROCDL_PASSES_H
#define HLO_PASSES_TARGET_ROCDL_PASSES_H

#include "mlir/Pass/Pass.h"
#include "passes/target/gpu_common/Options.h"

namespace mlir::hlo::rocdl {
using namespace device;

/// `gpu-to-rocdl`: lowers the `gpu.module`s of a module to the LLVM and ROCDL
/// dialects. Leaves `dumpDir` and `replaceDir` to `gpu-to-hsaco`.
std::unique_ptr<Pass> createGpuToROCDLPass(Options options);

/// `gpu-to-hsaco`: lowers the `gpu.module`s that still need it, and replaces
/// each by a `gpu.binary` with one code object per chip.
std::unique_ptr<Pass> createGpuToHsacoPass(const Options &options);

} // namespace mlir::hlo::rocdl

#endif // HLO_PASSES_TARGET_ROCDL_PASSES_H
