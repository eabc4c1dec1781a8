// mlir-opt makes flags of the passes that are registered when its main starts,
// which is before it loads any plugin. This library is loaded earlier still.

#include "compiler/Version.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "plugins/mlir/EntryPoints.h"
#include "tools/mlir-hlo-opt/Help.h"

#include <cstdlib>
#include <cstring>

using namespace mlir;

/// Undoes what mlir-hlo-opt prepended, so that child processes do not see it.
static void dropFirstEntry(const char *variable) {
  const char *value = std::getenv(variable);
  if (const char *colon = value ? std::strchr(value, ':') : nullptr)
    setenv(variable, colon + 1, /*replace=*/1);
  else
    unsetenv(variable);
}

[[noreturn]] static void flushAndExit(int status) {
  llvm::outs().flush();
  std::_Exit(status);
}

/// mlir-opt would go on without a plugin that fails to load.
static void registerPluginPasses(StringRef path) {
  llvm::Expected<PassPlugin> plugin = PassPlugin::load(path.str());
  if (!plugin) {
    llvm::errs() << "error: --load-pass-plugin: "
                 << toString(plugin.takeError()) << "\n";
    flushAndExit(1);
  }
  plugin->registerPassRegistryCallbacks();
}

__attribute__((constructor)) static void registerBeforeMain(int argc,
                                                            char **argv) {
  dropFirstEntry("LD_PRELOAD");
  dropFirstEntry("LD_LIBRARY_PATH");
  registerHLOPluginPasses();
  registerROCDLPluginPasses();

  bool printsHelp = false;
  for (int index = 1; index < argc && StringRef(argv[index]) != "--"; ++index) {
    StringRef argument = argv[index];
    if (!argument.starts_with("-"))
      continue;
    auto [flag, value] = argument.ltrim('-').split('=');
    if (flag == "load-pass-plugin")
      registerPluginPasses(
          argument.contains('=') || index + 1 == argc ? value : argv[++index]);
    printsHelp |= flag == "help" || flag == "h";
    if (flag == "version") {
      llvm::outs() << hlo::kVersionText;
      flushAndExit(0);
    }
  }
  if (printsHelp) {
    hlo::printOptHelp();
    flushAndExit(0);
  }
}
