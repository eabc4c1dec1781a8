// The CPU that code is generated for.

#ifndef HLO_PASSES_TARGET_LLVM_CPUOPTIONS_H
#define HLO_PASSES_TARGET_LLVM_CPUOPTIONS_H

#include "llvm/Support/CodeGen.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::hlo {
struct CpuOptions {
  bool fastPaths = true;
  /// LLVM's names. Empty means the host's.
  std::string triple, cpu;
  /// Changes to the CPU's features, such as "-avx512f,+fma".
  std::string features;

  bool isHost() const {
    return triple.empty() && cpu.empty() && features.empty();
  }
  bool hasHostArchitecture() const;
};

/// Returns LLVM's back end for the CPU, or says which name it does not know.
/// The caller has it alone; once released, it serves a later call.
llvm::Expected<std::shared_ptr<llvm::TargetMachine>> createTargetMachine(
    const CpuOptions &options,
    llvm::CodeGenOptLevel level = llvm::CodeGenOptLevel::Default);

/// Whether `machine` is an x86 with all `features`, such as "+avx2,+fma".
bool hasX86Features(const llvm::TargetMachine &machine,
                    llvm::StringRef features);
} // namespace mlir::hlo

#endif // HLO_PASSES_TARGET_LLVM_CPUOPTIONS_H
