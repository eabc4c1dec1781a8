#ifndef HLO_EMULATOR_PROGRAM_H
#define HLO_EMULATOR_PROGRAM_H

#include "emulator/Statistics.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Frontend/Offloading/Utility.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::hlo::emulator {

struct LoadedKernel : Kernel {
  /// What the code object says of the real machine code. For PTX, only the
  /// bounds of a launch and the static LDS.
  llvm::offloading::amdgpu::AMDGPUKernelMetaData metadata;
};

/// The kernels of one code object or PTX module, compiled for the host.
class Program {
public:
  /// Throws DeviceError.
  Program(llvm::StringRef codeObject, bool collectStatistics);
  ~Program();

  llvm::StringMap<LoadedKernel> kernels;

private:
  std::unique_ptr<llvm::orc::LLJIT> jit;
};

} // namespace mlir::hlo::emulator

#endif // HLO_EMULATOR_PROGRAM_H
