// Compiles many programs in one long-lived process.

#ifndef HLO_COMPILER_COMPILERPOOL_H
#define HLO_COMPILER_COMPILERPOOL_H

#include "compiler/Compiler.h"

#include <mutex>

namespace mlir::hlo {
struct CompileRequest {
  /// Text or bytecode.
  StringRef source;
  /// The file name in diagnostics, for ops with no location of their own.
  StringRef sourceName = "<program>";
  /// By default `main`, or the only public function.
  StringRef entry = {};
  /// Appended to the pool's `CompileOptions::pipelineOptions`.
  StringRef pipelineOptions = {};
  /// Sees the parsed module before the pipeline, and may change it. It fails
  /// after it has emitted a diagnostic.
  function_ref<LogicalResult(ModuleOp)> prepare = nullptr;
  /// Called after `prepare`. If it finds one, the pipeline is skipped.
  function_ref<std::shared_ptr<hlo_runtime::Executable>()> findExecutable =
      nullptr;
};

/// Thread-safe. Each compilation borrows an idle `Compiler`, with its context
/// and pipeline. A context only grows, so it is replaced after some use.
class CompilerPool {
public:
  using ExecutableOrError =
      llvm::Expected<std::shared_ptr<hlo_runtime::Executable>>;

  explicit CompilerPool(CompileOptions options);
  ~CompilerPool();

  /// The executable refers to neither the pool nor the request. An error has
  /// the text of MLIR's diagnostics, with their source locations.
  ExecutableOrError compile(const CompileRequest &request);

  /// Links what `Executable::serialize` has returned. Refuses bytes that are
  /// damaged, or are for another build, CPU, target or chip. They hold machine
  /// code, so they must come from a trusted source.
  ExecutableOrError deserialize(StringRef bytes) const;

private:
  struct Entry;
  void abandonInheritedEntries();
  llvm::Expected<std::unique_ptr<Entry>> acquire(StringRef pipelineOptions);
  void release(std::unique_ptr<Entry> entry);

  CompileOptions options;
  std::mutex mutex;
  /// The most recently used is last.
  std::vector<std::unique_ptr<Entry>> idleEntries;
};
} // namespace mlir::hlo

#endif // HLO_COMPILER_COMPILERPOOL_H
