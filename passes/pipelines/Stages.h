// A pipeline is a table of stages, which this driver starts, stops and checks.

#ifndef HLO_PASSES_PIPELINES_STAGES_H
#define HLO_PASSES_PIPELINES_STAGES_H

#include "mlir/Pass/PassOptions.h"
#include "mlir/Pass/PassRegistry.h"
#include "passes/pipelines/Settings.h"
#include "passes/support/Conditional.h"
#include "passes/target/llvm/CpuOptions.h"

namespace mlir::hlo {
/// The options of every hlo-to-* pipeline. A target derives to add its own.
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  using Help = llvm::cl::desc;

  Option<std::string> compileTo{*this, "compile-to",
                                Help("Stop after this stage")};
  Option<std::string> compileFrom{
      *this, "compile-from", Help("The stage that the input has been through")};
  Option<std::string> afterHlo{*this, "after-hlo",
                               Help("A script or passes for mhlo ops")};
  Option<std::string> afterLinalg{*this, "after-linalg",
                                  Help("A script or passes for linalg ops")};
  Option<std::string> afterFused{
      *this, "after-fused", Help("A script or passes for kernel.launch ops")};
  Option<std::string> afterScheduled{
      *this, "after-scheduled", Help("A script or passes for their schedules")};
  Option<std::string> afterKernels{*this, "after-kernels",
                                   Help("A script or passes for the kernels")};
  Option<std::string> afterLlvm{
      *this, "after-llvm", Help("A script or passes for LLVM dialect ops")};
  Option<std::string> afterSpirv{*this, "after-spirv",
                                 Help("A script or passes for SPIR-V ops")};
  Option<std::string> afterBinary{*this, "after-binary",
                                  Help("A script or passes for the result")};
  Option<bool> fastPaths{*this, "fast-paths",
                         Help("With false, every op gets its general lowering"),
                         llvm::cl::init(true)};
  Option<bool> requireMatch{
      *this, "require-match",
      Help("With false, a script that changes nothing is no error"),
      llvm::cl::init(true)};
  Option<std::string> tuning{*this, "tuning",
                             Help("Apply the schedules of hlo-tune's file")};
  Option<uint64_t> randomSchedules{
      *this, "random-schedules",
      Help("Draw random legal schedules from this seed, if it is not 0"),
      llvm::cl::init(0)};
  ListOption<std::string> customCalls{
      *this, "custom-calls",
      Help("Targets that are C functions, each TARGET[:FUNCTION], or MLIR "
           "functions, each TARGET[:FUNCTION]@FILE")};
  Option<std::string> dumpDir{
      *this, "dump-dir", Help("Leave the generated code in this directory")};
  Option<std::string> triple{
      *this, "triple", Help("The CPU's architecture; default: the host's")};
  Option<std::string> cpu{*this, "cpu",
                          Help("LLVM's name of the CPU; default: the host's")};
  Option<std::string> features{
      *this, "features", Help("Changes to the CPU's features, as in -avx512f")};

  /// Whether tensors live on the host, where the runtime's library works.
  bool targetsCpu = false;

  CpuOptions getCpuOptions() const {
    return {fastPaths, triple, cpu, features};
  }

  /// A type that derives hides this, to take its own options too.
  void apply(const PipelineSettings &settings);

  /// Like `parseFromString`, but suggests the nearest name for a mistyped one.
  llvm::Error parse(StringRef text);
};

struct Stage {
  StringRef name;
  /// Adds the passes that take a module from the stage before to this one.
  std::function<void(OpPassManager &)> build;
  /// Whether an op should be gone after this stage. Each such op is an error.
  /// The contents of a `gpu.module` are not looked at.
  OpPredicate isLeftover = nullptr;
  /// Whether an op, in IR that the user may have edited since this stage, calls
  /// for its passes again. They then have to leave their own output alone.
  OpPredicate needsRerun = nullptr;
};

/// Adds the part of `stages` that `options` selects to `pm`.
llvm::Error addStages(OpPassManager &pm, StringRef pipeline,
                      ArrayRef<Stage> stages, const PipelineOptions &options);

/// The `hlo` and `linalg` stages, with which every pipeline starts.
SmallVector<Stage> getTensorStages(const PipelineOptions &options);

bool usesTensors(Operation *op);

/// From the `linalg` stage to `kernel.launch` ops on tensors.
Stage getFusedStage(const PipelineOptions &options, bool forGpu);
/// `build` adds the passes that complete each launch's `hlo.schedule`.
Stage getScheduledStage(std::function<void(OpPassManager &)> build);

/// Leftovers of a `kernels` stage for the CPU and for a GPU, and of the stage
/// that lowers the host code.
bool isKernelsLeftover(Operation *op);
bool isGpuKernelsLeftover(Operation *op);
bool isNotLLVM(Operation *op);

/// Adds a pipeline to `pm`, with `settings` and then the options in `text`.
using PipelineBuilder = std::function<llvm::Error(
    OpPassManager &pm, const PipelineSettings &settings, StringRef text)>;

/// Makes `build` a pipeline of the pass registry, and of `buildTargetPipeline`.
void registerPipelineBuilder(
    StringRef name, StringRef description, PipelineBuilder build,
    std::function<void(function_ref<void(const mlir::detail::PassOptions &)>)>
        showOptions);

llvm::Error buildTargetPipeline(OpPassManager &pm, StringRef name,
                                const PipelineSettings &settings,
                                StringRef text);

/// Registers a pipeline whose own stages follow `hlo` and `linalg`. The options
/// outlive the calls of each stage's `build`, but not the passes.
template <typename Options>
void registerTargetPipeline(StringRef name, StringRef description,
                            SmallVector<Stage> (*getStages)(const Options &)) {
  auto build = [=](OpPassManager &pm, const PipelineSettings &settings,
                   StringRef text) {
    Options options;
    options.apply(settings);
    if (llvm::Error error = options.parse(text))
      return error;
    SmallVector<Stage> stages = getTensorStages(options);
    stages.append(getStages(options));
    return addStages(pm, name, stages, options);
  };
  registerPipelineBuilder(name, description, build,
                          [](auto show) { show(Options()); });
}

/// Registers hlo-to-cpu, and the pipelines of the GPU vendors.
void registerCpuPipeline();
void registerGpuPipelines();
} // namespace mlir::hlo

#endif // HLO_PASSES_PIPELINES_STAGES_H
