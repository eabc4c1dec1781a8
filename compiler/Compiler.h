// Loads programs and compiles them with the registered pipelines.

#ifndef HLO_COMPILER_COMPILER_H
#define HLO_COMPILER_COMPILER_H

#include "compiler/Function.h"
#include "compiler/Target.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::hlo {
/// Register what upstream and both plugins have: the passes, or the dialects
/// too.
void registerEveryPass();
void registerEverything(DialectRegistry &registry);

/// Prints "error: ..." unless the text is diagnostics, which say so already.
void printError(llvm::Error error, raw_ostream &os = llvm::errs());

/// Where an executable has its large constants.
enum class ConstantStorage {
  /// In the compiler's context, which the executable then keeps alive.
  Shared,
  Copied
};

/// A context and a pipeline. Errors carry the text of MLIR's diagnostics;
/// warnings and remarks go to standard error.
class Compiler {
public:
  static llvm::Expected<std::unique_ptr<Compiler>>
  create(const CompileOptions &options);

  MLIRContext *getContext() { return &context; }
  PassManager &getPassManager() { return passes; }
  Target &getTarget() { return *target; }

  void enableTiming(TimingManager &manager);
  void setCodeGenOptions(CodeGenOptions codeGen) {
    options.codeGen = std::move(codeGen);
  }

  /// Reads text or bytecode.
  llvm::Expected<OwningOpRef<ModuleOp>> load(StringRef path);
  llvm::Expected<OwningOpRef<ModuleOp>>
  parse(std::unique_ptr<llvm::MemoryBuffer> buffer);

  /// `name` if the module defines it; by default `main`, or the only public
  /// function.
  static llvm::Expected<std::string> findEntry(ModuleOp module, StringRef name);

  /// Runs the pipeline on the `entries` and on what they call. The functions
  /// have no code yet.
  llvm::Expected<SmallVector<Function>> lower(ModuleOp module,
                                              ArrayRef<std::string> entries);
  llvm::Expected<ObjectCode> generateCode(ModuleOp lowered);

  /// Lowers, generates code and links it. The module is used up.
  llvm::Expected<SmallVector<Function>>
  compile(ModuleOp module, ArrayRef<std::string> entries,
          ConstantStorage constantStorage = ConstantStorage::Shared);

  /// Runs `action`, and returns the diagnostics of its failure.
  llvm::Error diagnose(function_ref<LogicalResult()> action);

private:
  explicit Compiler(const CompileOptions &options);
  llvm::Error setUp();

  /// What constants may point into.
  struct Storage {
    SmallVector<std::shared_ptr<llvm::SourceMgr>> sources;
    MLIRContext context;
  };

  CompileOptions options;
  std::shared_ptr<Storage> storage = std::make_shared<Storage>();
  /// The files that were read.
  decltype(Storage::sources) &sources = storage->sources;
  MLIRContext &context = storage->context;
  TimingScope timing;
  PassManager passes;
  std::unique_ptr<Target> target;
};
} // namespace mlir::hlo

#endif // HLO_COMPILER_COMPILER_H
