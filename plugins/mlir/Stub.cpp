// The file that mlir-opt loads. It checks the host's version, which needs no
// MLIR, and only then opens the library that was built against one.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>

namespace {
/// The layout of both of MLIR's plugin descriptions, in API version 1.
struct PluginInfo {
  uint32_t apiVersion;
  const char *name;
  const char *version;
  void *callback;
};
} // namespace

/// The host would go on without a plugin that fails to load, and exit with 0.
[[noreturn]] static void stop() { std::_Exit(1); }

static void checkHostVersion() {
  unsigned major = 0, minor = 0, patch = 0;
  if (void *getVersion = dlsym(RTLD_DEFAULT, "LLVMGetVersion"))
    reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(getVersion)(
        &major, &minor, &patch);
  if (major == PLUGIN_LLVM_MAJOR && minor == PLUGIN_LLVM_MINOR)
    return;
  std::fprintf(stderr,
               "error: " PLUGIN_NAME "Plugin.so is for MLIR %d.%d, but ",
               PLUGIN_LLVM_MAJOR, PLUGIN_LLVM_MINOR);
  if (major)
    std::fprintf(stderr, "this host is MLIR %u.%u.%u", major, minor, patch);
  else
    std::fprintf(stderr, "this host has no shared LLVM of version 16 or later");
  std::fprintf(stderr, "; load it into mlir-opt-%d\n", PLUGIN_LLVM_MAJOR);
  stop();
}

static PluginInfo describe(const char *callbackName) {
  checkHostVersion();
  // The library lies beside this file, not beside a symbolic link to it.
  Dl_info self;
  dladdr(reinterpret_cast<void *>(&describe), &self);
  std::error_code ignored;
  std::filesystem::path path =
      std::filesystem::canonical(self.dli_fname, ignored);
  void *library = dlopen(path.replace_filename(PLUGIN_LIBRARY).c_str(),
                         RTLD_LAZY | RTLD_GLOBAL);
  void *callback = library ? dlsym(library, callbackName) : nullptr;
  if (!callback) {
    std::fprintf(stderr, "error: %s\n", dlerror());
    stop();
  }
  return {1, PLUGIN_NAME, PLUGIN_VERSION, callback};
}

extern "C" PluginInfo mlirGetDialectPluginInfo() {
  return describe("register" PLUGIN_NAME "PluginDialects");
}

extern "C" PluginInfo mlirGetPassPluginInfo() {
  return describe("register" PLUGIN_NAME "PluginPasses");
}
