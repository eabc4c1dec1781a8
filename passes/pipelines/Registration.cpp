#include "passes/pipelines/Registration.h"

#include "passes/bufferize/Passes.h"
#include "passes/classic/buffer/Passes.h"
#include "passes/classic/tensor/Passes.h"
#include "passes/cpu/Passes.h"
#include "passes/frontend/collectives/Passes.h"
#include "passes/frontend/expand/Passes.h"
#include "passes/frontend/import/Passes.h"
#include "passes/frontend/partition/Passes.h"
#include "passes/frontend/portable/Passes.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/fusion/Passes.h"
#include "passes/gpu/Passes.h"
#include "passes/linalg/Passes.h"
#include "passes/linalg/library/Passes.h"
#include "passes/pipelines/Passes.h"
#include "passes/pipelines/Stages.h"
#include "passes/pipelines/transform/Extension.h"
#include "passes/scripted/Passes.h"
#include "passes/target/llvm/Passes.h"
#include "passes/target/math/Atan2Folder.h"
#include "passes/target/math/Passes.h"
#include "passes/target/nvvm/Passes.h"
#include "passes/target/spirv/Passes.h"

#include <mutex>

using namespace mlir;

void hlo::registerPasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerClassicBufferPasses();
    registerClassicTensorPasses();
    registerCollectivePasses();
    registerPartitionPasses();
    registerExpandPasses();
    registerSimtPasses();
    registerGpuPipelines();
    registerVulkanPasses();
    registerImportPasses();
    registerLLVMStagePasses();
    nvvm::registerNVVMPasses();
    registerCpuPipeline();
    registerCompositePasses();
    registerLinalgLoweringPasses();
    registerCpuKernelPasses();
    registerFusionPasses();
    registerBufferizePasses();
    registerLibraryPasses();
    registerMathPasses();
    registerPortablePasses();
    registerScriptedPasses();
    registerSimplifyPasses();
  });
}

void hlo::registerExtensions(DialectRegistry &registry) {
  registerTransformExtension(registry);
  registerSimplifyExtensions(registry);
  registerAtan2Folder(registry);
}
