#ifndef HLO_EMULATOR_REPORT_H
#define HLO_EMULATOR_REPORT_H

#include "emulator/Program.h"

namespace mlir::hlo::emulator {

/// One kernel's part of the report. Outlives the kernel's module.
struct KernelReport {
  std::string name;
  std::string_view chipName;
  const rocdl::Chip *amdChip;
  llvm::offloading::amdgpu::AMDGPUKernelMetaData metadata;
  /// Of the first launch.
  std::array<uint32_t, 3> grid, block;
  uint32_t dynamicLdsBytes;
  /// As in Kernel.
  uint32_t loopInstructionCount, loopMatrixCount;
  Statistics statistics;
};

void printReport(llvm::ArrayRef<KernelReport> kernels, llvm::raw_ostream &os);

} // namespace mlir::hlo::emulator

#endif // HLO_EMULATOR_REPORT_H
