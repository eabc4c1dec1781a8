// The `after-STAGE=FILE` options.

#include "passes/support/Script.h"

#include "mlir/Dialect/PDL/IR/PDLOps.h"
#include "mlir/Dialect/PDLInterp/IR/PDLInterp.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace {
struct ApplyScriptPass final
    : PassWrapper<ApplyScriptPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ApplyScriptPass)

  ApplyScriptPass(StringRef path, bool requiresMatch)
      : path(path), requiresMatch(requiresMatch) {}

  StringRef getName() const override { return "ApplyScript"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<transform::TransformDialect, pdl::PDLDialect,
                    pdl_interp::PDLInterpDialect>();
  }

  void runOnOperation() override {
    ModuleOp payload = getOperation();
    OwningOpRef<ModuleOp> script =
        parseSourceFile<ModuleOp>(path, ParserConfig(&getContext()));
    if (!script)
      return fail("cannot be read");

    OperationFingerPrint before(payload);
    bool hasPatterns = !script->getOps<pdl::PatternOp>().empty();
    if (failed(hasPatterns ? applyPatterns(std::move(script))
                           : applyTransforms(*script)))
      return fail("failed");
    if (failed(verify(payload)))
      return fail("left invalid IR");
    if (requiresMatch && OperationFingerPrint(payload) == before)
      return fail("matched nothing; use compile-to to see the IR of its stage");
  }

  LogicalResult applyTransforms(ModuleOp script) {
    auto entry =
        transform::detail::findTransformEntryPoint(script, /*module=*/nullptr);
    if (!entry)
      return failure();
    return transform::applyTransformNamedSequence(
        getOperation(), entry, /*transformModule=*/nullptr,
        transform::TransformOptions());
  }

  /// Only the ops that a pattern rewrites change: nothing is folded or erased
  /// on the way, which would hide that no pattern matched.
  LogicalResult applyPatterns(OwningOpRef<ModuleOp> script) {
    walkAndApplyPatterns(
        getOperation(), RewritePatternSet(PDLPatternModule(std::move(script))));
    return success();
  }

  void fail(StringRef what) {
    emitError(UnknownLoc::get(&getContext()))
        << "the script '" << path << "' " << what;
    signalPassFailure();
  }

  std::string path;
  bool requiresMatch;
};
} // namespace

std::unique_ptr<Pass> hlo::createApplyScriptPass(StringRef path,
                                                 bool requiresMatch) {
  return std::make_unique<ApplyScriptPass>(path, requiresMatch);
}
