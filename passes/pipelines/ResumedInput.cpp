#include "passes/pipelines/ResumedInput.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "passes/cpu/schedule/Schedule.h"
#include "passes/target/llvm/CodeGen.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr StringRef kCpuPipeline = "hlo-to-cpu";

static bool isLoweredGpuCall(Operation *op) {
  auto call = dyn_cast<LLVM::CallOp>(op);
  StringRef callee = call ? call.getCallee().value_or("") : "";
  return callee.starts_with("mgpu") || callee.starts_with("hlo_gpu_");
}

bool hlo::hasLoweredGpuCalls(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return WalkResult(failure(isLoweredGpuCall(op)));
      })
      .wasInterrupted();
}

static StringRef getPipelineOfDialect(StringRef dialect) {
  return llvm::StringSwitch<StringRef>(dialect)
      .Cases({"amdgpu", "rocdl"}, "hlo-to-rocdl")
      .Case("nvvm", "hlo-to-nvvm")
      .Case("spirv", "hlo-to-spirv")
      .Default("");
}

/// The only pipeline that can finish `op`, or an empty string.
static StringRef findRequiredPipeline(Operation *op) {
  if (auto launch = dyn_cast<kernel::LaunchOp>(op))
    return cpu::isScheduled(launch) ? kCpuPipeline : StringRef();
  if (auto function = dyn_cast<LLVM::LLVMFuncOp>(op))
    return cpu::isEmittedKernel(function) ? kCpuPipeline : StringRef();
  Attribute target;
  if (auto binary = dyn_cast<gpu::BinaryOp>(op))
    target = cast<gpu::ObjectAttr>(binary.getObjects()[0]).getTarget();
  else if (auto module = dyn_cast<gpu::GPUModuleOp>(op))
    target = module.getTargets() ? module.getTargetsAttr()[0] : nullptr;
  if (target)
    return getPipelineOfDialect(target.getDialect().getNamespace());
  StringRef required =
      getPipelineOfDialect(op->getName().getDialectNamespace());
  return !required.empty() && op->getParentOfType<gpu::GPUModuleOp>()
             ? required
             : StringRef();
}

LogicalResult hlo::checkOpsSuitPipeline(ModuleOp module, StringRef pipeline) {
  auto checkOp = [&](Operation *op) -> WalkResult {
    StringRef required = findRequiredPipeline(op);
    if (required.empty() && pipeline == kCpuPipeline &&
        (isLoweredGpuCall(op) || isa<gpu::LaunchFuncOp, gpu::AllocOp>(op)))
      required = "a GPU pipeline";
    if (required.empty() || required == pipeline)
      return success();
    return emitError(op->getLoc())
           << "this '" << op->getName() << "' is specific to " << required
           << ", so " << pipeline << " cannot resume it; choose that target, "
           << "or start from the 'linalg' stage or earlier";
  };
  return failure(module.walk<WalkOrder::PreOrder>(checkOp).wasInterrupted());
}

static std::string describeCpu(const llvm::TargetMachine &machine) {
  return machine.getTargetTriple().str() + " " + machine.getTargetCPU().str();
}

LogicalResult hlo::checkOpsSuitCpu(ModuleOp module, const CpuOptions &cpu) {
  CpuOptions recorded = getCpuOptions(module);
  LLVM::CallIntrinsicOp avx512Call;
  module.walk([&](LLVM::CallIntrinsicOp call) {
    if (call.getIntrin().starts_with("llvm.x86.avx512"))
      avx512Call = call;
  });
  bool hasTwoCpus = !cpu.isHost() && !recorded.cpu.empty();
  if (!avx512Call && !hasTwoCpus)
    return success();

  auto machine = createTargetMachine(cpu.isHost() ? recorded : cpu);
  if (!machine)
    return emitError(module.getLoc()) << toString(machine.takeError());
  if (avx512Call && !hasX86Features(**machine, "+avx512f"))
    return emitError(avx512Call.getLoc())
           << avx512Call.getIntrin() << " needs AVX-512, which "
           << describeCpu(**machine)
           << " lacks; start from the 'kernels' stage or earlier";
  if (hasTwoCpus && (recorded.triple != (*machine)->getTargetTriple().str() ||
                     recorded.cpu != (*machine)->getTargetCPU() ||
                     recorded.features != (*machine)->getTargetFeatureString()))
    return emitError(module.getLoc())
           << "this IR was lowered for " << recorded.triple << " "
           << recorded.cpu << ", but the options ask for "
           << describeCpu(**machine)
           << (recorded.cpu == (*machine)->getTargetCPU()
                   ? " with other features"
                   : "")
           << "; leave out triple, cpu and features, or start from the "
              "'kernels' stage or earlier";
  return success();
}
