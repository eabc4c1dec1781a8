// The `llvm` stage: host code in upstream dialects, to the LLVM dialect.

#ifndef HLO_PASSES_TARGET_LLVM_PASSES_H
#define HLO_PASSES_TARGET_LLVM_PASSES_H

#include "mlir/Pass/Pass.h"
#include "passes/target/llvm/CpuOptions.h"

namespace mlir {
class LLVMTypeConverter;
class RewritePatternSet;
} // namespace mlir

namespace mlir::hlo {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/target/llvm/Passes.h.inc"

/// Adds a target's own types and patterns to the conversion to LLVM.
using ExtraLLVMPatterns =
    std::function<void(LLVMTypeConverter &, RewritePatternSet &)>;

std::unique_ptr<Pass> createConvertToLLVMPass(const CpuOptions &options,
                                              ExtraLLVMPatterns extraPatterns);

/// Makes each `cf.assert` of the host a branch to the runtime's `hlo_fail`.
LogicalResult lowerAsserts(ModuleOp module);

/// LLVM 22 may move a vector of bf16 as f32, and convert it back with a
/// function that the system lacks or an instruction that flushes subnormals.
void moveBFloatsAsBits(ModuleOp module);

/// With AVX-512, LLVM 22 folds a masked load into a user that has the same
/// mask, even into a shuffle, which then reads all lanes. A fence keeps the two
/// apart, and is no instruction.
void fenceMaskedLoads(ModuleOp module);

/// Lowers everything outside `gpu.module`s to the LLVM dialect.
void buildHostToLLVMPipeline(OpPassManager &pm, const CpuOptions &options,
                             ExtraLLVMPatterns extraPatterns = nullptr);

/// Writes the module, optimized, to `host.ll` and `host.s` in `directory`.
std::unique_ptr<Pass> createDumpHostCodePass(StringRef directory);
} // namespace mlir::hlo

#endif // HLO_PASSES_TARGET_LLVM_PASSES_H
