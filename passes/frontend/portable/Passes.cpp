#include "passes/frontend/portable/Passes.h"

#include "dialects/bytecode/FieldReader.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/VersionTuple.h"

using namespace mlir;

namespace mlir::hlo {
#define GEN_PASS_REGISTRATION
#include "passes/frontend/portable/Passes.h.inc"
} // namespace mlir::hlo

FailureOr<unsigned> hlo::parseTargetVersion(StringRef target, Location loc) {
  llvm::VersionTuple expected, newest;
  newest.tryParse(kNewestStablehloVersion);
  if (target == "current")
    return *newest.getMinor();
  if (expected.tryParse(target) || expected.getMajor() != 1 ||
      !expected.getSubminor() || expected.getMinor() > newest.getMinor())
    return emitError(loc) << "target is '" << target
                          << "'; give a version from "
                          << kOldestStablehloVersion << " to "
                          << kNewestStablehloVersion << ", or 'current'";
  return *expected.getMinor();
}

/// Registers stablehlo-opt's other name for a pass, with the pass's options.
static void registerAlias(StringRef alias, StringRef pass) {
  registerPassPipeline(
      alias, ("The same as " + pass).str(),
      [pass](OpPassManager &pm, StringRef options, auto errorHandler) {
        return PassInfo::lookup(pass)->addToPipeline(pm, options, errorHandler);
      },
      [](auto) {});
}

void hlo::registerPortablePasses() {
  registerPortableImplPasses();
  registerAlias("stablehlo-deserialize", "vhlo-legalize-to-stablehlo");
  registerAlias("stablehlo-legalize-to-vhlo", "vhlo-to-version");
  registerAlias("stablehlo-serialize", "vhlo-to-version");
}
