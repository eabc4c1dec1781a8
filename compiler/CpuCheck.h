// Code for another CPU would end with an illegal instruction.

#ifndef HLO_COMPILER_CPUCHECK_H
#define HLO_COMPILER_CPUCHECK_H

#include "passes/target/llvm/CpuOptions.h"

namespace mlir::hlo {
/// The fields of the runtime's `CpuRequirement`.
struct RequiredCpu {
  std::string name, features;
};

llvm::Expected<RequiredCpu> getRequiredCpu(const CpuOptions &cpu);

/// The oldest CPU of the same architecture, for code that runs before a check.
CpuOptions getBaselineCpu(const CpuOptions &cpu);

llvm::Error checkRunsHere(const CpuOptions &cpu);
} // namespace mlir::hlo

#endif // HLO_COMPILER_CPUCHECK_H
