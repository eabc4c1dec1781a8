#include "passes/pipelines/Overrides.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "passes/support/ContextList.h"
#include "passes/support/Spelling.h"

using namespace mlir;

namespace {
struct Override {
  std::string stage;
  void (*populate)(RewritePatternSet &);
};

struct Overrides final : hlo::ContextList<Overrides, Override> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Overrides)
  using ContextList::ContextList;
};
} // namespace

void hlo::addPatternsAfterStage(DialectRegistry &registry, StringRef stage,
                                void (*populate)(RewritePatternSet &)) {
  Overrides::add(registry, reinterpret_cast<const void *>(populate),
                 {stage.str(), populate});
}

LogicalResult hlo::checkOverrideStages(ModuleOp module) {
  constexpr StringRef kStages[] = {"hlo",     "linalg", "fused", "scheduled",
                                   "kernels", "llvm",   "spirv"};
  for (const Override &entry : Overrides::get(module.getContext()))
    if (!llvm::is_contained(kStages, entry.stage))
      return emitError(UnknownLoc::get(module.getContext()))
             << "a plugin adds patterns after an "
             << describeUnknownName("stage", entry.stage, kStages);
  return success();
}

bool hlo::hasOverrides(ModuleOp module, StringRef stage) {
  return llvm::any_of(
      Overrides::get(module.getContext()),
      [&](const Override &entry) { return entry.stage == stage; });
}

LogicalResult hlo::applyOverrides(ModuleOp module, StringRef stage) {
  RewritePatternSet patterns(module.getContext());
  for (const Override &entry : Overrides::get(module.getContext()))
    if (entry.stage == stage)
      entry.populate(patterns);
  walkAndApplyPatterns(module, std::move(patterns));
  if (succeeded(verify(module)))
    return success();
  return emitError(UnknownLoc::get(module.getContext()))
         << "a plugin's patterns left invalid IR after the '" << stage
         << "' stage";
}
