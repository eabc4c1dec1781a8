#include "passes/target/nvvm/Passes.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "passes/target/gpu_common/Files.h"
#include "passes/target/gpu_common/ModulePass.h"
#include "passes/target/nvvm/Lowering.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::nvvm;

static LogicalResult compileModules(ModuleOp root, const Options &options,
                                    bool toPtx) {
  SmallVector<gpu::GPUModuleOp> modules;
  SmallVector<std::string> stems;
  root.walk<WalkOrder::PreOrder>([&](gpu::GPUModuleOp module) {
    ArrayAttr targets = module.getTargetsAttr();
    if (!targets || isa<NVVM::NVVMTargetAttr>(targets[0])) {
      modules.push_back(module);
      stems.push_back(device::getFileStem(module.getName()));
    }
    return WalkResult::skip();
  });
  if (toPtx && failed(device::checkReplaceDir(options.replaceDir, stems, ".ptx",
                                              root.getLoc())))
    return failure();

  for (gpu::GPUModuleOp module : modules) {
    FailureOr<Target> target = Target::get(options, module);
    if (failed(target) || failed(lowerToNVVM(module, *target)))
      return failure();
    if (!toPtx)
      continue;
    FailureOr<std::string> ptx = buildPtx(module, *target, options);
    if (failed(ptx))
      return failure();
    OpBuilder b(module);
    Attribute object = gpu::ObjectAttr::get(
        target->attr, gpu::CompilationTarget::Assembly, b.getStringAttr(*ptx));
    gpu::BinaryOp::create(b, module.getLoc(), module.getName(),
                          module.getOffloadingHandlerAttr(), ArrayRef(object));
    module.erase();
  }
  return success();
}

namespace {
struct GpuToNVVM {
  static constexpr StringLiteral argument = "gpu-to-nvvm";
  static constexpr StringLiteral description =
      "Lower each gpu.module to the LLVM and NVVM dialects";

  static void insertDialects(DialectRegistry &registry) {
    device::insertDeviceCodeDialects(registry);
    registerNVVMDialectTranslation(registry);
  }
  static LogicalResult run(ModuleOp root, const Options &options) {
    return compileModules(root, options, /*toPtx=*/false);
  }
};

struct GpuToPtx : GpuToNVVM {
  static constexpr StringLiteral argument = "gpu-to-ptx";
  static constexpr StringLiteral description =
      "Compile each gpu.module to a gpu.binary of PTX";

  static LogicalResult run(ModuleOp root, const Options &options) {
    return compileModules(root, options, /*toPtx=*/true);
  }
};
} // namespace

std::unique_ptr<Pass> nvvm::createGpuToNVVMPass(const Options &options) {
  return std::make_unique<device::ModulePass<GpuToNVVM>>(options);
}

std::unique_ptr<Pass> nvvm::createGpuToPtxPass(const Options &options) {
  return std::make_unique<device::ModulePass<GpuToPtx>>(options);
}

void nvvm::registerNVVMPasses() {
  registerPass([] { return createGpuToNVVMPass({}); });
  registerPass([] { return createGpuToPtxPass({}); });
}
