// Compiles a module of the LLVM dialect to object files, on all cores.

#ifndef HLO_COMPILER_OBJECTCODE_H
#define HLO_COMPILER_OBJECTCODE_H

#include "passes/target/llvm/CodeGen.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::hlo {
/// A program's symbols get this prefix, so that its @exp is not libm's.
inline constexpr llvm::StringLiteral kSymbolPrefix = "hlo.";

/// Each function with an `hlo.signature` gets an `addCaller` under this prefix.
inline constexpr llvm::StringLiteral kCallerPrefix = "hlo_call.";

/// `void()` functions that run the module's global constructors and
/// destructors.
inline constexpr llvm::StringLiteral kConstructor = "hlo_module.construct";
inline constexpr llvm::StringLiteral kDestructor = "hlo_module.destruct";

struct CodeGenOptions {
  std::string llvmPasses = kDefaultLLVMPasses.str();
  llvm::CodeGenOptLevel level = llvm::CodeGenOptLevel::Default;
};

/// A constant that LLVM never sees. Its bytes belong to the MLIR context.
struct LargeConstant {
  std::string symbol;
  /// Repeated to fill `size` bytes, if it is a splat.
  ArrayRef<char> bytes;
  size_t size;
  llvm::Align alignment;
};

struct ObjectCode {
  SmallVector<std::unique_ptr<llvm::MemoryBuffer>> objects;
  /// What the objects use and do not define.
  SmallVector<LargeConstant> constants;
  bool hasConstructor = false, hasDestructor = false;
};

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
emitObject(llvm::Module &module, const CpuOptions &cpu,
           const CodeGenOptions &options);

/// Takes `module` apart. Reports its errors as diagnostics.
FailureOr<ObjectCode> compileToObjects(ModuleOp module,
                                       const CodeGenOptions &options);

/// Compiles a small loop and drops it. The first use of LLVM's back end takes
/// several milliseconds more, which a spare core can spend ahead of time.
void warmUpBackEnd();
} // namespace mlir::hlo

#endif // HLO_COMPILER_OBJECTCODE_H
