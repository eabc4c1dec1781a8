// The stages of hlo-to-rocdl, hlo-to-nvvm and hlo-to-spirv.

#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"
#include "passes/bufferize/Passes.h"
#include "passes/fusion/Passes.h"
#include "passes/gpu/Passes.h"
#include "passes/pipelines/Stages.h"
#include "passes/scripted/Passes.h"
#include "passes/target/llvm/Passes.h"
#include "passes/target/nvvm/Passes.h"
#include "passes/target/rocdl/Passes.h"
#include "passes/target/spirv/Passes.h"

using namespace mlir;
using namespace mlir::hlo;

/// The stages up to `kernels`, and then the vendor's own.
static SmallVector<Stage> getGpuStages(const PipelineOptions &options,
                                       BuildKernelsPassOptions chips,
                                       Stage lowered, Stage binary) {
  FitLaunchesPassOptions fit{chips.chips, chips.subgroupSize, chips.maxThreads};
  Stage fused = getFusedStage(options, /*forGpu=*/true);
  fused.build = [fit, fuse = fused.build](OpPassManager &pm) {
    fuse(pm);
    pm.addPass(createFitLaunchesPass(fit));
    // For the nests that have become launches.
    pm.addPass(createNameKernelsPass());
  };
  auto choose = [&options, chips](OpPassManager &pm) {
    pm.addPass(createChooseGpuSchedulesPass({chips.chips, chips.subgroupSize,
                                             chips.maxThreads, options.tuning,
                                             options.randomSchedules}));
  };
  auto build = [chips, fit](OpPassManager &pm) {
    pm.addPass(createBufferizeKernelsPass());
    addScriptedAfterBufferization(pm, /*forGpu=*/true);
    pm.addPass(createFitLaunchesPass(fit));
    pm.addPass(createPlanMemoryPass());
    pm.addPass(createBuildKernelsPass(chips));
    addPassesIfAny(pm, llvm::IsaPred<gpu::LaunchOp>, [](OpPassManager &pm) {
      pm.addPass(createGpuLaunchSinkIndexComputationsPass());
      pm.addPass(createGpuKernelOutliningPass());
    });
    pm.addPass(createPlaceBuffersPass());
    pm.addNestedPass<func::FuncOp>(createCSEPass());
  };
  return {std::move(fused),
          getScheduledStage(choose),
          {"kernels", build, isGpuKernelsLeftover},
          std::move(lowered),
          std::move(binary)};
}

/// The kernels are lowered already.
static void buildGpuHostPipeline(OpPassManager &pm,
                                 const PipelineOptions &options,
                                 LowerGpuCallsPassOptions calls = {}) {
  pm.addPass(createLowerGpuCallsPass(calls));
  buildHostToLLVMPipeline(pm, options.getCpuOptions());
}

static bool isNotGpuHostCode(Operation *op) {
  return isNotLLVM(op) &&
         !isa<gpu::GPUModuleOp, gpu::BinaryOp, gpu::LaunchFuncOp>(op);
}

namespace {
struct DeviceOptions : PipelineOptions {
  device::OptionFlags<mlir::detail::PassOptions> flags{withoutDumpDir()};

  void apply(const PipelineSettings &settings) {
    PipelineOptions::apply(settings);
    flags.chips = settings.chips;
    flags.debugInfo = settings.debugInfo;
  }

private:
  /// The ROCDL flags bring their own.
  mlir::detail::PassOptions &withoutDumpDir() {
    dumpDir.removeArgument();
    return *this;
  }
};

struct NvidiaOptions : DeviceOptions {
  Option<bool> tf32{*this, "tf32",
                    Help("With false, no f32 product uses TF32 instructions"),
                    llvm::cl::init(true)};
};
} // namespace

/// The stages of a vendor whose kernels go through LLVM.
template <auto createLowering, auto createAssembler>
static SmallVector<Stage> getStages(const DeviceOptions &options) {
  device::Options device = options.flags.get();
  auto buildLLVM = [&options, device](OpPassManager &pm) {
    pm.addPass(createLowering(device));
    buildGpuHostPipeline(pm, options);
  };
  auto buildBinary = [device](OpPassManager &pm) {
    pm.addPass(createAssembler(device));
  };
  SmallVector<std::string> chips(device.chips.begin(), device.chips.end());
  return getGpuStages(options,
                      {chips, device.waveSize, device.maxWorkgroupSize},
                      {"llvm", buildLLVM, isNotGpuHostCode},
                      {"binary", buildBinary, isNotGpuHostCode});
}

static SmallVector<Stage> getNvidiaStages(const NvidiaOptions &options) {
  SmallVector<Stage> stages =
      getStages<nvvm::createGpuToNVVMPass, nvvm::createGpuToPtxPass>(options);
  // Input that is fused already may have the attribute on its products.
  bool enable = options.tf32;
  for (Stage &stage : stages)
    if (stage.name == (enable ? "fused" : "scheduled"))
      stage.build = [enable, build = stage.build](OpPassManager &pm) {
        pm.addPass(createSelectTf32Pass({enable}));
        build(pm);
      };
  return stages;
}

static SmallVector<Stage> getSPIRVStages(const PipelineOptions &options) {
  auto buildSPIRV = [&](OpPassManager &pm) {
    pm.addPass(createKernelsToSPIRVPass());
    buildGpuHostPipeline(pm, options, {/*wordArguments=*/true});
  };
  auto buildBinary = [&](OpPassManager &pm) {
    pm.addPass(createSerializeSPIRVPass({options.dumpDir}));
  };
  return getGpuStages(options, {{"vulkan"}},
                      {"spirv", buildSPIRV, isNotGpuHostCode},
                      {"binary", buildBinary, isNotGpuHostCode});
}

void hlo::registerGpuPipelines() {
  registerTargetPipeline("hlo-to-spirv",
                         "Compiles an HLO program to SPIR-V for Vulkan",
                         getSPIRVStages);
  registerTargetPipeline<DeviceOptions>(
      "hlo-to-rocdl", "Compiles an HLO program to AMD code objects",
      getStages<rocdl::createGpuToROCDLPass, rocdl::createGpuToHsacoPass>);
  registerTargetPipeline<NvidiaOptions>(
      "hlo-to-nvvm", "Compiles an HLO program to PTX", getNvidiaStages);
}
