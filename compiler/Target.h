// What differs between the kinds of device that a program can run on.

#ifndef HLO_COMPILER_TARGET_H
#define HLO_COMPILER_TARGET_H

#include "compiler/ObjectCode.h"
#include "passes/pipelines/Settings.h"
#include "runtime/Device.h"

namespace mlir::hlo {
struct CompileOptions {
  std::string target = "cpu";
  /// Empty means the device's own, or the target's default if there is none.
  std::string chip;
  /// For the target's pipeline, as in "a=1 b=2".
  std::string pipelineOptions;
  SmallVector<std::string> dialectPlugins, passPlugins, sharedLibraries;
  /// Functions that the code may call, found before those of any library. A
  /// name that ends in `*` is a prefix.
  SmallVector<std::pair<std::string, const void *>> symbols;
  /// Which of the machine's GPUs the code is for.
  int deviceIndex = 0;
  /// Whether the code is for another process, so that no device is opened.
  bool isAheadOfTime = false;
  bool writesPerfMap = false;
  CodeGenOptions codeGen;
  bool verifyEachPass = false;
  /// Whether `Target::printReport` will be called.
  bool report = false;
  /// The options in `pipelineOptions` are applied after these.
  PipelineSettings pipeline;
};

/// What the kernels on an emulated device have done since it was opened.
struct DeviceCounts {
  double flops = 0, bytes = 0;
};

using MaybeDevice = llvm::Expected<std::shared_ptr<hlo_runtime::Device>>;

/// The defaults are the CPU's. To add a target, derive and name it in the table
/// of Target.cpp.
class Target {
public:
  static llvm::Expected<std::unique_ptr<Target>>
  create(const CompileOptions &options);
  virtual ~Target() = default;

  /// The name of a registered pipeline, and the settings that it needs.
  virtual StringRef getPipeline() const { return "hlo-to-cpu"; }
  virtual void adjustSettings(PipelineSettings &settings) const {}
  /// The chips that the code is for, separated by commas.
  virtual StringRef getChips() const { return ""; }

  virtual hlo_runtime::DeviceKind getDeviceKind() const {
    return hlo_runtime::DeviceKind::Cpu;
  }
  /// Opens the device on first use, and keeps it open.
  virtual MaybeDevice getDevice() { return hlo_runtime::Device::getHost(); }

  /// Describes the kernels, after they have run.
  virtual llvm::Error printReport(raw_ostream &os);
  /// Only an emulator has them, if `CompileOptions::report` is set.
  virtual DeviceCounts getDeviceCounts() { return {}; }
};

using MaybeTarget = llvm::Expected<std::unique_ptr<Target>>;

/// The device that `target`, `chip` and `deviceIndex` name, for any target.
MaybeDevice openDevice(const CompileOptions &options);
} // namespace mlir::hlo

#endif // HLO_COMPILER_TARGET_H
