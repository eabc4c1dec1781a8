#include "compiler/CpuCheck.h"

#include "compiler/Array.h"
#include "runtime/cpu/CpuFeatures.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::hlo;

llvm::Expected<RequiredCpu> hlo::getRequiredCpu(const CpuOptions &cpu) {
  auto machine = createTargetMachine(cpu);
  if (!machine)
    return machine.takeError();
  SmallVector<StringRef> features;
  for (const auto &feature :
       (*machine)->getMCSubtargetInfo()->getEnabledProcessorFeatures())
    features.push_back(feature.Key);
  return RequiredCpu{(*machine)->getTargetCPU().str(),
                     llvm::join(features, ",")};
}

CpuOptions hlo::getBaselineCpu(const CpuOptions &cpu) {
  llvm::Triple triple(cpu.triple.empty() ? llvm::sys::getProcessTriple()
                                         : llvm::Triple::normalize(cpu.triple));
  // The runtime knows the features of no other architecture.
  if (!triple.isX86() && !triple.isAArch64())
    return cpu;
  return {cpu.fastPaths, cpu.triple, triple.isX86() ? "x86-64" : "generic", ""};
}

llvm::Error hlo::checkRunsHere(const CpuOptions &cpu) {
  if (cpu.isHost())
    return llvm::Error::success();
  llvm::Expected<RequiredCpu> required = getRequiredCpu(cpu);
  if (!required)
    return required.takeError();
  if (!cpu.hasHostArchitecture())
    return makeError("code for ", cpu.triple,
                     " cannot run here; use hlo-compile");
  hlo_runtime::CpuRequirement requirement = {required->name.c_str(),
                                             required->features.c_str()};
  if (const char *message = hlo_runtime::hlo_check_cpu(&requirement))
    return makeError(message);
  return llvm::Error::success();
}
