// Executables as bytes, for a cache that outlasts the process.

#ifndef HLO_COMPILER_SERIALIZATION_H
#define HLO_COMPILER_SERIALIZATION_H

#include "compiler/Target.h"
#include "runtime/Executable.h"

namespace mlir::hlo {
/// A hexadecimal digest that changes with each build of the compiler, of the
/// runtime or of LLVM.
StringRef getBuildIdentity();

/// What machine code needs of the process that links it.
struct CodeRequirements {
  std::string target, chips;
  CpuOptions cpu;
};

llvm::Expected<std::string>
serializeExecutable(const CodeRequirements &requirements,
                    const hlo_runtime::Signature &signature,
                    const ObjectCode &code);

llvm::Expected<std::shared_ptr<hlo_runtime::Executable>>
deserializeExecutable(StringRef bytes, const CompileOptions &options);
} // namespace mlir::hlo

#endif // HLO_COMPILER_SERIALIZATION_H
