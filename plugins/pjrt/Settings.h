// The settings of a client, and those of one compilation.

#ifndef HLO_PLUGINS_PJRT_SETTINGS_H
#define HLO_PLUGINS_PJRT_SETTINGS_H

#include "compiler/Target.h"
#include "plugins/pjrt/Errors.h"

namespace mlir::hlo::pjrt {
struct Settings {
  /// Reads the environment and the client's `createOptions`.
  static Expected<Settings> read(ArrayRef<NamedValue> createOptions);

  /// A hexadecimal digest of all that decides a program's code, other than the
  /// program: the build, the CPU, the settings, `pipelineOptions`, and the
  /// contents of the files that they name.
  std::string computeDigest(StringRef pipelineOptions) const;

  CompileOptions compileOptions;
  int64_t cpuDeviceCount = 1;
  std::string dumpDirectory;
  /// Of the plugins, which are loaded only once.
  std::string pluginDigest;
};

struct ProgramOptions {
  /// Reads an `xla.CompileOptionsProto`.
  static Expected<ProgramOptions> parse(StringRef bytes);

  /// For each partition.
  SmallVector<int64_t> deviceIds;
  /// The compiler option `hlo_options`.
  std::string pipelineOptions;
};
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_SETTINGS_H
