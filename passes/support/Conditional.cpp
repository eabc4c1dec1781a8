#include "passes/support/Conditional.h"

using namespace mlir;
using namespace mlir::hlo;

namespace {
struct ConditionalPass final : PassWrapper<ConditionalPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConditionalPass)

  ConditionalPass(OpPredicate predicate, OpPassManager passes)
      : predicate(std::move(predicate)), passes(std::move(passes)) {}

  StringRef getName() const override { return "IfNeeded"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    WalkResult search = getOperation()->walk([&](Operation *op) {
      return predicate(op) ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (!search.wasInterrupted())
      return markAllAnalysesPreserved();
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }

  OpPredicate predicate;
  OpPassManager passes;
};
} // namespace

void hlo::addPassesIfAny(OpPassManager &pm, OpPredicate predicate,
                         function_ref<void(OpPassManager &)> build) {
  OpPassManager passes(pm.getOpAnchorName(), OpPassManager::Nesting::Implicit);
  build(passes);
  pm.addPass(std::make_unique<ConditionalPass>(std::move(predicate),
                                               std::move(passes)));
}

OpPredicate hlo::isOfDialect(SmallVector<StringRef> names) {
  return [names](Operation *op) {
    return llvm::is_contained(names, op->getName().getDialectNamespace());
  };
}
