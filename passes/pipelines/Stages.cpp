#include "passes/pipelines/Stages.h"

#include "passes/bufferize/VerifyBuffers.h"
#include "passes/pipelines/Overrides.h"
#include "passes/pipelines/ResumedInput.h"
#include "passes/support/Attributes.h"
#include "passes/support/Limits.h"
#include "passes/support/Resources.h"
#include "passes/support/Script.h"
#include "passes/support/Signature.h"
#include "passes/support/Spelling.h"
#include "passes/target/llvm/Passes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::createStringError;

/// Module attributes that let saved IR resume without `compile-from`.
static constexpr llvm::StringLiteral kStage = "hlo.stage";
static constexpr llvm::StringLiteral kPipeline = "hlo.pipeline";
/// Up to `linalg`, IR suits every pipeline.
static constexpr int kFirstTargetStage = 2;

/// Visits the outermost leftovers of the host code.
static void forEachLeftover(ModuleOp module, const OpPredicate &isLeftover,
                            function_ref<void(Operation *)> visit) {
  if (!isLeftover)
    return;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::GPUModuleOp>(op))
      return WalkResult::skip();
    if (!isLeftover(op))
      return WalkResult::advance();
    visit(op);
    return WalkResult::skip();
  });
}

namespace {
struct BuiltStage {
  StringRef name;
  OpPredicate isLeftover, needsRerun;
  OpPassManager passes{ModuleOp::getOperationName(),
                       OpPassManager::Nesting::Implicit};
  OpPassManager script{ModuleOp::getOperationName()};
};

struct StagesPass final : PassWrapper<StagesPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StagesPass)

  StringRef getName() const override { return pipeline; }

  void getDependentDialects(DialectRegistry &registry) const override {
    for (const BuiltStage &stage : stages) {
      stage.passes.getDependentDialects(registry);
      stage.script.getDependentDialects(registry);
    }
  }

  void runOnOperation() override {
    // The earlier stages are worth reading even without a model's weights.
    bool needsData = last > kernelsIndex;
    if (failed(checkLimits(getOperation())) ||
        failed(checkResources(getOperation(), needsData)) ||
        failed(checkOverrideStages(getOperation())))
      return signalPassFailure();
    FailureOr<int> done = findLastStageDone();
    if (failed(done) || failed(checkEditedIR()) || failed(applyCpu(*done)))
      return signalPassFailure();
    for (int index = 0; index <= last; ++index)
      if (failed(runStage(index, *done)))
        return signalPassFailure();
    // For the next run, which may follow an edit.
    if (last == kernelsIndex)
      getOperation().walk(
          [](gpu::LaunchFuncOp launch) { kernel::recordEmittedType(launch); });
  }

  /// For IR that comes from the user: the input, and what a script leaves.
  LogicalResult checkEditedIR() {
    ModuleOp module = getOperation();
    return success(succeeded(reconcileSignatures(module)) &&
                   succeeded(kernel::verifyBuffers(module)) &&
                   succeeded(checkOpsSuitCpu(module, cpu)));
  }

  /// Names the CPU in input that is past the stage that would have done so.
  LogicalResult applyCpu(int done) {
    if (done <= kernelsIndex || cpu.isHost())
      return success();
    OpPassManager pm(ModuleOp::getOperationName());
    pm.addPass(createConvertToLLVMPass(cpu, /*extraPatterns=*/nullptr));
    return runPipeline(pm, getOperation());
  }

  LogicalResult checkPipeline() {
    ModuleOp module = getOperation();
    Attribute owner = module->getAttr(kPipeline);
    auto name = dyn_cast_if_present<StringAttr>(owner);
    if (!owner || (name && name == pipeline))
      return checkOpsSuitPipeline(module, pipeline);
    if (!name || !PassPipelineInfo::lookup(name))
      return emitError(module.getLoc())
             << kPipeline << " is " << owner << ", which is no pipeline; set "
             << "it to \"" << pipeline << "\", or remove it";
    return emitError(module.getLoc())
           << "this IR was lowered by " << name.getValue() << ", so "
           << pipeline << " cannot resume it; choose that target, or start "
           << "from the 'linalg' stage or earlier";
  }

  /// The stage that the module's attribute names, or -1.
  FailureOr<int> findRecordedStage() {
    ModuleOp module = getOperation();
    Attribute recorded = module->getAttr(kStage);
    if (!recorded)
      return -1;
    auto names = llvm::map_to_vector(stages, [](auto &s) { return s.name; });
    auto text = dyn_cast<StringAttr>(recorded);
    std::string name = text ? text.str() : llvm::to_string(recorded);
    if (auto *found = llvm::find(names, name); found != names.end())
      return found - names.begin();
    return emitError(module.getLoc())
           << kStage << " names an "
           << describeUnknownName("stage", name, names);
  }

  /// The last stage that the input has been through, or -1. The input may be
  /// part of the way through the next: each pass leaves its own output alone.
  FailureOr<int> findLastStageDone() {
    ModuleOp module = getOperation();
    if (failed(checkPipeline()))
      return failure();
    FailureOr<int> recorded = first >= 0 ? first : findRecordedStage();
    if (failed(recorded))
      return failure();
    int done = *recorded;
    // Behind calls of the runtime, device buffers look like the host's.
    if (done < kernelsIndex && hasLoweredGpuCalls(module))
      done = kernelsIndex;
    if (first >= 0)
      return done;
    if (done >= 0 && stages[done].name == "binary" &&
        !module.getOps<gpu::GPUModuleOp>().empty())
      --done;
    // An edit may have brought back ops that an earlier stage removes.
    for (int index = 0; index <= done; ++index)
      forEachLeftover(module, stages[index].isLeftover,
                      [&](Operation *) { done = index - 1; });
    return done;
  }

  LogicalResult runStage(int index, int done) {
    ModuleOp module = getOperation();
    BuiltStage &stage = stages[index];
    if (index < done) {
      if (stage.script.empty())
        return success();
      return emitError(module.getLoc())
             << "after-" << stage.name << " cannot apply: the input is already "
             << "at the '" << stages[done].name << "' stage";
    }
    if (index > done && failed(runPipeline(stage.passes, module)))
      return failure();
    if (failed(checkLeftovers(stage, /*wasRun=*/index > done)) ||
        (index == done && failed(rerunAfterEdit(index))))
      return failure();
    // Tools that lack the kernel dialect must be able to read what follows.
    if (index >= kernelsIndex)
      module->removeAttr(kTargetAttrName);
    recordSignatures(module);
    module->setAttr(kStage, StringAttr::get(&getContext(), stage.name));
    if (index >= kFirstTargetStage)
      module->setAttr(kPipeline, StringAttr::get(&getContext(), pipeline));
    if (!stage.script.empty() &&
        (failed(runPipeline(stage.script, module)) || failed(checkEditedIR()) ||
         failed(rerunAfterEdit(index))))
      return failure();
    if (index == last || !hasOverrides(module, stage.name))
      return success();
    return success(succeeded(applyOverrides(module, stage.name)) &&
                   succeeded(rerunAfterEdit(index)));
  }

  /// Brings IR that was at the stage `index` before an edit back to it.
  LogicalResult rerunAfterEdit(int index) {
    if (index >= kernelsIndex)
      return success();
    for (BuiltStage &stage : MutableArrayRef(stages).take_front(index + 1)) {
      bool isNeeded = false;
      forEachLeftover(getOperation(), stage.needsRerun,
                      [&](Operation *) { isNeeded = true; });
      if (isNeeded && failed(runPipeline(stage.passes, getOperation())))
        return failure();
    }
    return success();
  }

  LogicalResult checkLeftovers(const BuiltStage &stage, bool wasRun) {
    SmallVector<Operation *> leftovers;
    forEachLeftover(getOperation(), stage.isLeftover,
                    [&](Operation *op) { leftovers.push_back(op); });
    // Casts are only the trace of another op's failure, where there is one.
    auto isCast = llvm::IsaPred<UnrealizedConversionCastOp>;
    if (!llvm::all_of(leftovers, isCast))
      llvm::erase_if(leftovers, isCast);
    for (Operation *op : leftovers) {
      InFlightDiagnostic error = emitError(op->getLoc())
                                 << "'" << op->getName() << "' ";
      if (wasRun)
        error << "could not be lowered to the '" << stage.name << "' stage of "
              << pipeline << "; its type is "
              << FunctionType::get(&getContext(), op->getOperandTypes(),
                                   op->getResultTypes());
      else
        error << "does not belong to the '" << stage.name
              << "' stage; leave out compile-from";
    }
    return success(leftovers.empty());
  }

  StringRef pipeline;
  CpuOptions cpu;
  SmallVector<BuiltStage, 0> stages;
  /// `compile-from` (or -1) and `compile-to`.
  int first = -1, last = -1;
  /// The stage that leaves buffers.
  int kernelsIndex = kFirstTargetStage;
};
} // namespace

/// Adds the value of an `after-STAGE` option: a script's path, or passes.
static llvm::Error addUserPasses(StringRef value, bool requiresMatch,
                                 OpPassManager &pm) {
  StringRef name = value.take_front(value.find_first_of("{(,")).trim();
  bool isPipeline = PassInfo::lookup(name) || PassPipelineInfo::lookup(name) ||
                    value.drop_front(name.size()).starts_with("(");
  if (llvm::sys::fs::is_regular_file(value) ||
      (!isPipeline && (llvm::sys::fs::exists(value) ||
                       value.find_first_of("./") != StringRef::npos))) {
    pm.addPass(createApplyScriptPass(value, requiresMatch));
    return llvm::Error::success();
  }
  // As for a flag of mlir-opt, a pass on functions need not be nested.
  OpPassManager trial(ModuleOp::getOperationName());
  std::string reason;
  llvm::raw_string_ostream os(reason);
  if (succeeded(parsePassPipeline(value, trial, os))) {
    pm = std::move(trial);
    return llvm::Error::success();
  }
  if (succeeded(
          parsePassPipeline(value, pm.nest<func::FuncOp>(), llvm::nulls())))
    return llvm::Error::success();
  return createStringError(
      "'" + value +
      "' is neither a file nor a list of passes: " + StringRef(reason).rtrim());
}

llvm::Error hlo::addStages(OpPassManager &pm, StringRef pipeline,
                           ArrayRef<Stage> stages,
                           const PipelineOptions &options) {
  auto names = llvm::map_to_vector(stages, [](auto &s) { return s.name; });
  llvm::Error error = llvm::Error::success();
  auto complain = [&](const Twine &message) {
    error = llvm::joinErrors(std::move(error), createStringError(message));
  };
  auto find = [&](StringRef name, int otherwise) -> int {
    if (auto *found = llvm::find(names, name); found != names.end())
      return found - names.begin();
    if (!name.empty())
      complain(describeUnknownName("stage", name, names));
    return otherwise;
  };

  auto pass = std::make_unique<StagesPass>();
  pass->pipeline = pipeline;
  pass->cpu = options.getCpuOptions();
  pass->first = find(options.compileFrom, -1);
  pass->last = find(options.compileTo, stages.size() - 1);
  if (pass->first > pass->last)
    complain("compile-from=" + options.compileFrom +
             " comes after compile-to=" + options.compileTo);
  for (auto [index, stage] : llvm::enumerate(stages)) {
    pass->stages.push_back({stage.name, stage.isLeftover, stage.needsRerun});
    if (stage.name == "kernels")
      pass->kernelsIndex = index;
    if ((int(index) > pass->first || stage.needsRerun) &&
        int(index) <= pass->last)
      stage.build(pass->stages.back().passes);
  }

  for (auto *script :
       {&options.afterHlo, &options.afterLinalg, &options.afterFused,
        &options.afterScheduled, &options.afterKernels, &options.afterLlvm,
        &options.afterSpirv, &options.afterBinary}) {
    if (script->empty())
      continue;
    int index = find(script->ArgStr.split('-').second, -1);
    if (index > pass->last)
      complain(script->ArgStr + " comes after compile-to=" + options.compileTo);
    else if (index >= 0)
      if (llvm::Error reason = addUserPasses(*script, options.requireMatch,
                                             pass->stages[index].script))
        complain(script->ArgStr + ": " + toString(std::move(reason)));
  }

  if (!pass->cpu.isHost())
    error = llvm::joinErrors(std::move(error),
                             createTargetMachine(pass->cpu).takeError());
  if (!error)
    pm.addPass(std::move(pass));
  return error;
}
