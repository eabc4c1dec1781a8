// Drives an LLVM GPU back end inside someone else's process, whatever the
// vendor: every failure becomes a diagnostic.

#ifndef HLO_PASSES_TARGET_GPU_COMMON_BACKEND_H
#define HLO_PASSES_TARGET_GPU_COMMON_BACKEND_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "passes/target/gpu_common/Files.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::hlo::device {

/// Holds the LLVM IR of one gpu.module on its way to machine code.
class Backend {
public:
  Backend(gpu::GPUModuleOp source, StringRef triple, StringRef chip,
          StringRef features);

  /// Takes the IR from the gpu.module, or from a `.ll` or `.bc` file.
  LogicalResult translate(bool withLineTables);
  LogicalResult load(StringRef path);

  /// Adds the definitions in `paths` that the IR refers to.
  LogicalResult link(ArrayRef<std::string> paths);

  /// A function whose name starts so that is used but not defined, or null.
  const llvm::Function *findUndefined(StringRef prefix) const;

  /// Makes every function flush f32 denormals.
  void flushDenormals();

  /// Reports each symbol that is used but not defined, where it is used.
  LogicalResult checkDefined(ArrayRef<StringRef> providedByDriver = {});

  /// Inlines everything into the kernels and runs a short list of passes, then
  /// the module passes in `last`.
  LogicalResult optimize(StringRef last = "");

  /// Consumes the IR.
  FailureOr<std::string> emit(llvm::CodeGenFileType type);

  llvm::Module &getModule() { return *module; }

private:
  FailureOr<std::unique_ptr<llvm::Module>> read(StringRef path);
  void retarget(llvm::Module &other);
  LogicalResult runGuarded(function_ref<void()> body);
  LogicalResult takeErrors();

  gpu::GPUModuleOp source;
  std::string errors;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::Module> module;
};

} // namespace mlir::hlo::device

#endif // HLO_PASSES_TARGET_GPU_COMMON_BACKEND_H
