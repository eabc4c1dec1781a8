// The stages of hlo-to-cpu.

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Transforms/Passes.h"
#include "passes/bufferize/Passes.h"
#include "passes/cpu/Passes.h"
#include "passes/pipelines/Stages.h"
#include "passes/scripted/Passes.h"
#include "passes/target/llvm/Passes.h"

using namespace mlir;
using namespace mlir::hlo;

static void buildCpuKernelsPipeline(OpPassManager &pm,
                                    const CpuOptions &options) {
  constexpr int64_t kStackBytes = 1024;
  pm.addPass(createBufferizeKernelsPass());
  addScriptedAfterBufferization(pm, /*forGpu=*/false);
  pm.addPass(createOrderKernelsPass());
  pm.addPass(createPlanMemoryPass({kStackBytes, /*reusesResults=*/true}));
  pm.addPass(createScheduleCpuKernelsPass(
      {options.triple, options.cpu, options.features, options.fastPaths}));
  // Constants that have been packed.
  pm.addPass(createSymbolDCEPass());
  // A pipeline has checked the buffers of its input already.
  pm.addPass(createEmitCpuKernelsPass({/*checkBuffers=*/false}));
}

namespace {
struct CpuPipelineOptions : PipelineOptions {
  CpuPipelineOptions() { targetsCpu = true; }
};
} // namespace

static SmallVector<Stage> getCpuStages(const CpuPipelineOptions &options) {
  auto buildScheduled = [&](OpPassManager &pm) {
    pm.addPass(createChooseCpuSchedulesPass(
        {options.triple, options.cpu, options.features, options.fastPaths,
         options.tuning, options.randomSchedules}));
  };
  auto buildKernels = [&](OpPassManager &pm) {
    buildCpuKernelsPipeline(pm, options.getCpuOptions());
  };
  auto buildLLVM = [&](OpPassManager &pm) {
    addPassesIfAny(pm, llvm::IsaPred<gpu::LaunchOp>, [](OpPassManager &pm) {
      pm.addPass(createLaunchToLoopsPass());
    });
    addThreadCallLowering(pm);
    buildHostToLLVMPipeline(pm, options.getCpuOptions());
    if (!options.dumpDir.empty())
      pm.addPass(createDumpHostCodePass(options.dumpDir));
  };
  return {getFusedStage(options, /*forGpu=*/false),
          getScheduledStage(buildScheduled),
          {"kernels", buildKernels, isKernelsLeftover},
          {"llvm", buildLLVM, isNotLLVM}};
}

void hlo::registerCpuPipeline() {
  registerTargetPipeline("hlo-to-cpu",
                         "Compiles an HLO program to the LLVM dialect",
                         getCpuStages);
}
