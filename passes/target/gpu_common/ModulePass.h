#ifndef HLO_PASSES_TARGET_GPU_COMMON_MODULEPASS_H
#define HLO_PASSES_TARGET_GPU_COMMON_MODULEPASS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "passes/target/gpu_common/Options.h"

namespace mlir::hlo::device {

/// A pass that takes `Options`. It is not declared in TableGen, so that passes
/// and pipelines can share one list of options. `Body` has an `argument`, a
/// `description`, `insertDialects` and `run`.
template <typename Body>
struct ModulePass final
    : PassWrapper<ModulePass<Body>, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ModulePass)

  explicit ModulePass(const Options &options) { flags.set(options); }
  /// The pass manager copies the options' values itself.
  ModulePass(const ModulePass &other)
      : PassWrapper<ModulePass, OperationPass<ModuleOp>>(other) {}

  StringRef getName() const override { return Body::argument; }
  StringRef getArgument() const override { return Body::argument; }
  StringRef getDescription() const override { return Body::description; }

  void getDependentDialects(DialectRegistry &registry) const override {
    Body::insertDialects(registry);
  }

  void runOnOperation() override {
    if (failed(Body::run(this->getOperation(), flags.get())))
      this->signalPassFailure();
  }

  OptionFlags<Pass> flags{*this};
};

} // namespace mlir::hlo::device

#endif // HLO_PASSES_TARGET_GPU_COMMON_MODULEPASS_H
