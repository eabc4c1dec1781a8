// The passes of the stages that all targets share.

#include "dialects/disc_ral/DiscRalOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/Passes.h"
#include "passes/bufferize/Buffers.h"
#include "passes/bufferize/Passes.h"
#include "passes/classic/buffer/Passes.h"
#include "passes/frontend/collectives/Passes.h"
#include "passes/frontend/expand/Passes.h"
#include "passes/frontend/import/Passes.h"
#include "passes/frontend/partition/Passes.h"
#include "passes/frontend/portable/Passes.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/fusion/Passes.h"
#include "passes/gpu/Passes.h"
#include "passes/linalg/Passes.h"
#include "passes/linalg/TargetVariants.h"
#include "passes/linalg/library/Passes.h"
#include "passes/pipelines/ConditionalLowerings.h"
#include "passes/pipelines/Stages.h"
#include "passes/scripted/Passes.h"
#include "passes/support/Conditional.h"
#include "passes/support/UserAttributes.h"
#include "passes/target/llvm/Passes.h"

using namespace mlir;
using namespace mlir::hlo;

static bool needsExpansion(Operation *op) {
  auto isQuantized = [](Type type) {
    return isa<quant::QuantizedType>(getElementTypeOrSelf(type));
  };
  auto function = dyn_cast<func::FuncOp>(op);
  return op->getName().getDialectNamespace() == "chlo" ||
         llvm::any_of(op->getResultTypes(), isQuantized) ||
         (function && llvm::any_of(function.getArgumentTypes(), isQuantized));
}

static bool usesContext(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  return function && llvm::any_of(function.getArgumentTypes(),
                                  llvm::IsaPred<disc_ral::ContextType>);
}

static bool isClassicBufferOp(Operation *op) {
  return op->getName().getDialectNamespace().starts_with("lmhlo") ||
         isShapeOfBuffer(op);
}

/// Adds the passes of `build` for programs with an op that satisfies
/// `predicate`. The ops that they replace pass their user attributes on.
static void addExpansionIfAny(OpPassManager &pm, OpPredicate predicate,
                              function_ref<void(OpPassManager &)> build) {
  addPassesIfAny(pm, std::move(predicate), [&](OpPassManager &pm) {
    addPassesKeepingAttributes(pm, build);
  });
}

static void addFrontendAttributeImport(OpPassManager &pm) {
  addPassesIfAny(pm, hasFrontendDecision, [](OpPassManager &pm) {
    pm.addPass(createImportFrontendAttributesPass());
  });
}

/// Leaves only mhlo and upstream ops: imported, inlined, expanded, simplified.
static void buildHloStage(OpPassManager &pm, const PipelineOptions &options) {
  pm.addPass(createVhloLegalizeToStablehloPass());
  pm.addPass(createNormalizeInputPass());
  addPassesIfAny(pm, isShardMap, buildPartitionPipeline);
  pm.addPass(createSdyDropShardingsPass());
  pm.addPass(createStablehloLegalizeToHloPass());
  addBranchStructuring(pm);
  pm.addPass(createExpandCompositesPass());
  addPassesIfAny(pm, usesContext, [](OpPassManager &pm) {
    pm.addPass(createLowerContextPass());
  });
  pm.addPass(createInlinePass());
  addFrontendAttributeImport(pm);
  addExpansionIfAny(pm, isClassicBufferOp, [](OpPassManager &pm) {
    pm.addPass(createLhloToHloPass());
  });
  addExpansionIfAny(pm, usesBoundedShapes, [](OpPassManager &pm) {
    pm.addPass(createPropagateBoundedSizesPass());
  });
  // Before the expansions, which write less for static shapes.
  pm.addPass(createSimplifyPass());
  addRankSpecialization(pm);
  addPassesIfAny(pm, needsExpansion, [](OpPassManager &pm) {
    addPassesKeepingAttributes(pm, [](OpPassManager &pm) {
      pm.addNestedPass<func::FuncOp>(createChloLegalizeToHloPass());
      pm.addPass(createHloExpandQuantizedPass());
    });
    pm.addPass(createSimplifyPass());
  });
  addPassesIfAny(pm, llvm::IsaPred<mhlo::DynamicBroadcastInDimOp>,
                 [](OpPassManager &pm) {
                   pm.addNestedPass<func::FuncOp>(createEquateSizesPass());
                 });
}

static void addCpuFastPaths(OpPassManager &pm) {
  pm.addPass(createSortToRuntimePass());
  pm.addPass(createFftToRuntimePass());
}

static void addGpuFastPaths(OpPassManager &pm) {
  pm.addNestedPass<func::FuncOp>(createSplitGeneralReductionsPass());
  pm.addNestedPass<func::FuncOp>(createLowerGpuSortsPass());
}

/// A GPU has these in place of the calls that the next passes would emit.
static void addSmallMatrixExpansion(OpPassManager &pm,
                                    const PipelineOptions &options,
                                    bool isVisible) {
  auto callsLapack = [](Operation *op) {
    auto call = dyn_cast<mhlo::CustomCallOp>(op);
    return call && call.getCallTargetName().starts_with("lapack_");
  };
  auto expand = [](OpPassManager &pm) {
    pm.addNestedPass<func::FuncOp>(createExpandSmallMatricesPass());
  };
  if (llvm::any_of(options.customCalls, [](StringRef binding) {
        return binding.starts_with("lapack_");
      }))
    return;
  addPassesIfAny(pm, callsLapack, [&](OpPassManager &pm) {
    if (isVisible)
      addTargetVariantOutlining(pm, [](OpPassManager &) {}, expand);
    else
      addPassesKeepingAttributes(pm, expand);
  });
}

/// Leaves linalg, tensor, scf and scalar ops on signless tensors.
static void buildLinalgStage(OpPassManager &pm,
                             const PipelineOptions &options) {
  // An edit or a script may have added some.
  addFrontendAttributeImport(pm);
  addShapeLowering(pm);

  // Fast paths and library calls.
  if (options.fastPaths) {
    pm.addNestedPass<func::FuncOp>(createUnrollShortLoopsPass());
    pm.addNestedPass<func::FuncOp>(createPackArgmaxPass());
  }
  // Where nothing sees this stage, the other target's variants are left out.
  bool isVisible =
      options.compileTo == "linalg" || !options.afterLinalg.empty();
  if (options.fastPaths && (isVisible || !options.targetsCpu))
    addSmallMatrixExpansion(pm, options, isVisible);
  addPassesKeepingAttributes(pm, [&](OpPassManager &pm) {
    pm.addPass(createLowerCollectivesPass());
    pm.addPass(createLowerCustomCallsPass(
        {llvm::to_vector_of<std::string>(options.customCalls)}));
    if (options.fastPaths && !isVisible)
      (options.targetsCpu ? addCpuFastPaths : addGpuFastPaths)(pm);
  });
  if (options.fastPaths && isVisible)
    addTargetVariantOutlining(pm, addCpuFastPaths, addGpuFastPaths);

  // The general lowering.
  pm.addPass(createLegalizeToLinalgPass({.fastPaths = options.fastPaths}));
}

/// The functions may hold any op that a program may.
static void addFunctionBinding(OpPassManager &pm,
                               const PipelineOptions &options) {
  if (llvm::none_of(options.customCalls, isBoundToFile))
    return;
  pm.addPass(createBindFunctionsPass(
      {llvm::to_vector_of<std::string>(options.customCalls)}));
  buildHloStage(pm, options);
}

SmallVector<Stage> hlo::getTensorStages(const PipelineOptions &options) {
  auto buildLinalg = [&](OpPassManager &pm) {
    addFunctionBinding(pm, options);
    buildLinalgStage(pm, options);
  };
  return {{"hlo", [&](OpPassManager &pm) { buildHloStage(pm, options); },
           isOfDialect({"stablehlo", "chlo", "vhlo"})},
          {"linalg", buildLinalg,
           isOfDialect({"mhlo", "stablehlo", "chlo", "vhlo", "sdy", "lmhlo",
                        "lmhlo_gpu"})}};
}

bool hlo::usesTensors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

bool hlo::isKernelsLeftover(Operation *op) {
  return usesTensors(op) || isa<kernel::LaunchOp>(op);
}

static bool isHostBuffer(Value value) {
  Operation *root = kernel::getRootBuffer(value).getDefiningOp();
  return isa_and_nonnull<memref::AllocOp, memref::AllocaOp,
                         memref::GetGlobalOp>(root) &&
         !root->hasAttr(kOnDeviceAttrName);
}

bool hlo::isGpuKernelsLeftover(Operation *op) {
  return isKernelsLeftover(op) ||
         (isa<gpu::LaunchFuncOp, func::ReturnOp>(op) &&
          llvm::any_of(op->getOperands(), isHostBuffer));
}

bool hlo::isNotLLVM(Operation *op) {
  return !isa_and_nonnull<LLVM::LLVMDialect>(op->getDialect());
}

Stage hlo::getFusedStage(const PipelineOptions &options, bool forGpu) {
  auto build = [&options, forGpu](OpPassManager &pm) {
    pm.addPass(createInlineTargetVariantsPass({forGpu}));
    addScriptedBeforeFusion(pm, options.fastPaths, forGpu);
    if (options.fastPaths && !forGpu)
      pm.addPass(createRematerializePass());
    pm.addNestedPass<func::FuncOp>(
        createFuseKernelsPass({options.fastPaths, forGpu}));
    addScriptedAfterFusion(pm, options.fastPaths, forGpu);
    pm.addPass(createNameKernelsPass());
  };
  auto isUnfused = [](Operation *op) {
    return isa<linalg::LinalgOp>(op) && usesTensors(op);
  };
  return {.name = "fused", .build = build, .needsRerun = isUnfused};
}

Stage hlo::getScheduledStage(std::function<void(OpPassManager &)> build) {
  // An edit may leave any name or schedule incomplete or illegal.
  auto buildAll = [build = std::move(build)](OpPassManager &pm) {
    pm.addPass(createNameKernelsPass());
    build(pm);
  };
  return {.name = "scheduled",
          .build = std::move(buildAll),
          .needsRerun = llvm::IsaPred<kernel::LaunchOp>};
}
