#include "compiler/GpuTargets.h"

#include "compiler/Array.h"
#include "emulator/Emulator.h"
#include "passes/target/nvvm/Chip.h"
#include "passes/target/rocdl/Chip.h"
#include "runtime/gpu/GpuDevice.h"

using namespace mlir;
using namespace mlir::hlo;
using hlo_runtime::DeviceKind;

namespace {
class GpuTarget : public Target {
public:
  GpuTarget(DeviceKind kind, StringRef pipeline, StringRef chips,
            const CompileOptions &options)
      : kind(kind), deviceIndex(options.deviceIndex), pipeline(pipeline),
        chips(chips) {}

  StringRef getPipeline() const override { return pipeline; }
  StringRef getChips() const override { return chips; }
  void setChips(StringRef names) { chips = names; }

  void adjustSettings(PipelineSettings &settings) const override {
    for (StringRef chip : llvm::split(chips, ','))
      if (!chip.empty())
        settings.chips.push_back(chip.str());
  }

  DeviceKind getDeviceKind() const override { return kind; }

  MaybeDevice getDevice() override {
    if (!device)
      if (llvm::Error error = open().moveInto(device))
        return error;
    return device;
  }

protected:
  virtual MaybeDevice open() {
    return toLLVMExpected(hlo_runtime::Device::open(kind, deviceIndex));
  }

  DeviceKind kind;
  int deviceIndex;
  std::shared_ptr<hlo_runtime::Device> device;

private:
  std::string pipeline, chips;
};

class EmulatorTarget final : public GpuTarget {
public:
  EmulatorTarget(StringRef pipeline, StringRef chips,
                 const CompileOptions &options)
      : GpuTarget(DeviceKind::Emulator, pipeline, chips, options) {
    emulatorOptions.collectStatistics = options.report;
    emulatorOptions.chip = chips.split(',').first;
    emulatorOptions.deviceIndex = options.deviceIndex;
  }

  /// A fault is reported at its source line.
  void adjustSettings(PipelineSettings &settings) const override {
    GpuTarget::adjustSettings(settings);
    settings.debugInfo = true;
  }

  llvm::Error printReport(raw_ostream &os) override {
    getEmulator().printReport(os);
    return llvm::Error::success();
  }

  DeviceCounts getDeviceCounts() override {
    return {double(getEmulator().getFlopCount()),
            double(getEmulator().getMovedBytes())};
  }

private:
  emulator::Emulator &getEmulator() {
    return static_cast<emulator::Emulator &>(
        static_cast<hlo_runtime::GpuDevice &>(*device).getBackend());
  }

  /// Targets share a device, and so its buffers, unless it is for a report.
  MaybeDevice open() override {
    if (deviceIndex < 0)
      return makeError("there is no emulator device with the index ",
                       deviceIndex);
    if (emulatorOptions.collectStatistics)
      return createDevice();
    static std::mutex mutex;
    static auto &sharedDevices =
        *new std::map<std::pair<std::string, int>,
                      std::weak_ptr<hlo_runtime::Device>>;
    std::lock_guard lock(mutex);
    auto &entry = sharedDevices[{emulatorOptions.chip, deviceIndex}];
    if (std::shared_ptr<hlo_runtime::Device> shared = entry.lock())
      return shared;
    MaybeDevice created = createDevice();
    if (created)
      entry = *created;
    return created;
  }

  MaybeDevice createDevice() {
    emulatorOptions.threads = hlo_get_thread_count();
    try {
      return std::make_shared<hlo_runtime::GpuDevice>(
          emulator::createEmulator(emulatorOptions));
    } catch (const hlo_runtime::DeviceError &error) {
      return makeError(error.what());
    }
  }

  emulator::Options emulatorOptions;
};
} // namespace

static StringRef getChipOr(const CompileOptions &options, StringRef fallback) {
  return options.chip.empty() ? fallback : options.chip;
}

MaybeTarget
mlir::hlo::createNvidiaEmulatorTarget(const CompileOptions &options) {
  return std::make_unique<EmulatorTarget>("hlo-to-nvvm",
                                          getChipOr(options, "sm_80"), options);
}

MaybeTarget mlir::hlo::createAmdEmulatorTarget(const CompileOptions &options) {
  return std::make_unique<EmulatorTarget>(
      "hlo-to-rocdl", getChipOr(options, "gfx942"), options);
}

MaybeTarget mlir::hlo::createHipTarget(const CompileOptions &options) {
  auto target = std::make_unique<GpuTarget>(DeviceKind::Hip, "hlo-to-rocdl",
                                            options.chip, options);
  std::string reason;
  if (options.chip.empty() && !options.isAheadOfTime) {
    if (MaybeDevice device = target->getDevice())
      target->setChips((*device)->getInfo().chip);
    else
      reason = "\nThe device cannot tell it: " + toString(device.takeError());
  }
  if (target->getChips().empty())
    return makeError("the target hip needs the GPU's chip, which rocminfo "
                     "prints: one of ",
                     rocdl::getChipNames(), reason);
  return target;
}

/// The driver compiles PTX for any later GPU as well, so a chip that the
/// lowering does not know gets the code of the newest one before it. Hopper's
/// fastest instructions are only in code for its own capability.
static std::string getNearestNvidiaChip(StringRef deviceChip) {
  int version = 0;
  llvm::to_integer(deviceChip.drop_front(std::strlen("sm_")), version);
  if (version == 90)
    return "sm_90a";
  for (const nvvm::Chip &known : llvm::reverse(nvvm::kChips))
    if (known.version <= version)
      return "sm_" + std::to_string(known.version);
  return deviceChip.str();
}

MaybeTarget mlir::hlo::createCudaTarget(const CompileOptions &options) {
  auto target = std::make_unique<GpuTarget>(
      DeviceKind::Cuda, "hlo-to-nvvm", getChipOr(options, "sm_80"), options);
  // Without a device the program is still lowered, and linking reports why.
  if (options.chip.empty() && !options.isAheadOfTime)
    if (auto device = llvm::expectedToOptional(target->getDevice()))
      target->setChips(getNearestNvidiaChip((*device)->getInfo().chip));
  return target;
}

MaybeTarget mlir::hlo::createVulkanTarget(const CompileOptions &options) {
  if (!options.chip.empty())
    return makeError("SPIR-V suits any Vulkan device, so there is no chip to "
                     "choose");
  return std::make_unique<GpuTarget>(DeviceKind::Vulkan, "hlo-to-spirv", "",
                                     options);
}
