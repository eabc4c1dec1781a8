#include "passes/target/llvm/CpuOptions.h"

#include "passes/support/Spelling.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <map>
#include <mutex>

using namespace llvm;
using mlir::hlo::CpuOptions;

static const Target *findTarget(const Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeAllTargetInfos();
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
    InitializeAllAsmParsers();
  });
  std::string ignored;
  return TargetRegistry::lookupTarget(triple, ignored);
}

/// LLVM only warns about a name that it does not know, and goes on without it.
template <typename Entry>
static Error checkName(StringRef kind, StringRef name, ArrayRef<Entry> known) {
  auto names = map_to_vector(known, [](auto &e) { return StringRef(e.Key); });
  if (is_contained(names, name))
    return Error::success();
  return createStringError(mlir::hlo::describeUnknownName(kind, name, names));
}

static const SubtargetFeatures &getHostFeatures() {
  static const SubtargetFeatures features = [] {
    // Enabling a feature enables those that it builds on, so the missing ones
    // come last.
    SubtargetFeatures result;
    StringMap<bool> host = sys::getHostCPUFeatures();
    for (bool present : {true, false})
      for (const auto &feature : host)
        if (feature.second == present)
          result.AddFeature(feature.first(), present);
    return result;
  }();
  return features;
}

bool CpuOptions::hasHostArchitecture() const {
  return triple.empty() || Triple(Triple::normalize(triple)).getArch() ==
                               Triple(sys::getProcessTriple()).getArch();
}

static Expected<std::unique_ptr<TargetMachine>>
buildTargetMachine(const CpuOptions &options, CodeGenOptLevel level) {
  Triple host(sys::getProcessTriple());
  Triple triple =
      options.triple.empty() ? host : Triple(Triple::normalize(options.triple));
  const Target *target = findTarget(triple);
  if (!target || !triple.isArch64Bit() || !triple.isLittleEndian())
    return createStringError("'" + options.triple +
                             "' is not the triple of a 64-bit little-endian "
                             "CPU, such as aarch64-linux-gnu");

  std::unique_ptr<MCSubtargetInfo> known(
      target->createMCSubtargetInfo(triple, "", ""));
  std::string cpu = options.cpu;
  SubtargetFeatures features;
  if (!cpu.empty() && cpu != "host") {
    if (Error error =
            checkName("cpu", cpu, known->getAllProcessorDescriptions()))
      return error;
  } else if (options.hasHostArchitecture()) {
    cpu = sys::getHostCPUName();
    features = getHostFeatures();
  } else {
    cpu = triple.isX86() ? "x86-64" : "generic";
  }
  SubtargetFeatures changes(options.features);
  for (const std::string &feature : changes.getFeatures()) {
    if (Error error =
            checkName("CPU feature", SubtargetFeatures::StripFlag(feature),
                      known->getAllProcessorFeatures()))
      return error;
    features.AddFeature(feature);
  }
  TargetOptions settings;
  settings.UseInitArray = true; // Nothing runs the older .ctors any more.
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, cpu, features.getString(), settings, Reloc::PIC_,
      /*CM=*/std::nullopt, level));
}

/// A machine and the subtarget that it caches take longer to build than a small
/// program takes to compile, so released ones are kept in free lists.
Expected<std::shared_ptr<TargetMachine>>
mlir::hlo::createTargetMachine(const CpuOptions &options,
                               CodeGenOptLevel level) {
  using Key =
      std::tuple<std::string, std::string, std::string, CodeGenOptLevel>;
  using FreeList = std::vector<std::unique_ptr<TargetMachine>>;
  static std::mutex mutex;
  // Never destroyed: another thread may still compile while the process exits.
  static auto &freeLists = *new std::map<Key, FreeList>;

  Key key{options.triple, options.cpu, options.features, level};
  std::unique_ptr<TargetMachine> machine;
  {
    std::scoped_lock lock(mutex);
    auto found = freeLists.find(key);
    if (found != freeLists.end() && !found->second.empty()) {
      machine = std::move(found->second.back());
      found->second.pop_back();
    }
  }
  if (!machine)
    if (Error error = buildTargetMachine(options, level).moveInto(machine))
      return error;
  return std::shared_ptr<TargetMachine>(
      machine.release(), [key = std::move(key)](TargetMachine *released) {
        std::scoped_lock lock(mutex);
        freeLists[key].emplace_back(released);
      });
}

bool mlir::hlo::hasX86Features(const TargetMachine &machine,
                               StringRef features) {
  return machine.getTargetTriple().isX86() &&
         machine.getMCSubtargetInfo()->checkFeatures(features);
}
