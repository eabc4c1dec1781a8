// From the LLVM dialect to machine code.

#ifndef HLO_PASSES_TARGET_LLVM_CODEGEN_H
#define HLO_PASSES_TARGET_LLVM_CODEGEN_H

#include "mlir/IR/BuiltinOps.h"
#include "passes/target/llvm/CpuOptions.h"
#include "llvm/Support/CodeGen.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::hlo {
/// Kernels arrive vectorized and unrolled, so LLVM only tidies them.
inline constexpr llvm::StringLiteral kDefaultLLVMPasses =
    "always-inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,"
    "simplifycfg,loop-mssa(loop-rotate,licm)),globaldce";

/// The CPU that `hlo-convert-to-llvm` lowered `module` for.
CpuOptions getCpuOptions(ModuleOp module);

/// Moves long rows of calls and of loops to functions of their own.
void splitLongFunctions(llvm::Module &module);

/// Runs `passes`, written as for LLVM's `opt -passes=`.
llvm::Error optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     StringRef passes = kDefaultLLVMPasses);

/// Writes an object file or assembly.
llvm::Error emitMachineCode(llvm::Module &module, llvm::TargetMachine &machine,
                            llvm::CodeGenFileType type,
                            llvm::raw_pwrite_stream &os);
} // namespace mlir::hlo

#endif // HLO_PASSES_TARGET_LLVM_CODEGEN_H
