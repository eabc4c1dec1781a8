#include "passes/target/rocdl/Passes.h"

#include "passes/target/gpu_common/ModulePass.h"
#include "passes/target/rocdl/Lowering.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;

namespace {
struct GpuToROCDL {
  static constexpr StringLiteral argument = "gpu-to-rocdl";
  static constexpr StringLiteral description =
      "Lower each gpu.module to the LLVM and ROCDL dialects";
  static constexpr auto insertDialects = insertROCDLDependentDialects;

  static LogicalResult run(ModuleOp root, const Options &options) {
    return success(succeeded(lowerToROCDL(root, options)) &&
                   succeeded(dumpBinaries(root, options)));
  }
};

struct GpuToHsaco {
  static constexpr StringLiteral argument = "gpu-to-hsaco";
  static constexpr StringLiteral description =
      "Compile each gpu.module to a gpu.binary of AMD code objects";
  static constexpr auto insertDialects = insertROCDLDependentDialects;

  static LogicalResult run(ModuleOp root, const Options &options) {
    return success(succeeded(lowerToROCDL(root, options)) &&
                   succeeded(buildBinaries(root, options)));
  }
};
} // namespace

std::unique_ptr<Pass> rocdl::createGpuToROCDLPass(Options options) {
  options.dumpDir.clear();
  return std::make_unique<ModulePass<GpuToROCDL>>(options);
}

std::unique_ptr<Pass> rocdl::createGpuToHsacoPass(const Options &options) {
  return std::make_unique<ModulePass<GpuToHsaco>>(options);
}
