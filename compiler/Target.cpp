#include "compiler/Target.h"

#include "compiler/Array.h"
#include "compiler/GpuTargets.h"
#include "passes/support/Spelling.h"

using namespace mlir;
using namespace mlir::hlo;

static MaybeTarget createCpuTarget(const CompileOptions &options) {
  if (!options.chip.empty())
    return makeError("a chip is for a GPU target, such as --target=rocdl-emu; "
                     "choose a CPU with --options=cpu=NAME");
  if (options.deviceIndex != 0)
    return makeError("the device index is ", options.deviceIndex,
                     ", but the target cpu has only the device 0");
  return std::make_unique<Target>();
}

static constexpr struct {
  llvm::StringLiteral name;
  MaybeTarget (*create)(const CompileOptions &);
} kTargets[] = {
    {"cpu", createCpuTarget},
    {"rocdl-emu", createAmdEmulatorTarget},
    {"nvvm-emu", createNvidiaEmulatorTarget},
    {"hip", createHipTarget},
    {"cuda", createCudaTarget},
    {"vulkan", createVulkanTarget},
};

MaybeTarget Target::create(const CompileOptions &options) {
  SmallVector<StringRef> names;
  for (const auto &target : kTargets) {
    if (target.name == options.target)
      return target.create(options);
    names.push_back(target.name);
  }
  return makeError(describeUnknownName("target", options.target, names));
}

llvm::Error Target::printReport(raw_ostream &os) {
  return makeError("this target has no report; try --target=rocdl-emu");
}

MaybeDevice hlo::openDevice(const CompileOptions &options) {
  MaybeTarget target = Target::create(options);
  if (!target)
    return target.takeError();
  return (*target)->getDevice();
}
