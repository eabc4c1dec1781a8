// Starts the stock mlir-opt with both plugins loaded.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <unistd.h>
#include <vector>

/// Puts `entry` first in a search path. Preload.cpp takes it out again.
static void prepend(const char *variable, std::string entry) {
  if (const char *rest = std::getenv(variable))
    entry += std::string(":") + rest;
  setenv(variable, entry.c_str(), /*replace=*/1);
}

int main(int argc, char **argv) {
  std::filesystem::path libraries =
      std::filesystem::read_symlink("/proc/self/exe")
          .parent_path()
          .replace_filename("lib");
  // LD_PRELOAD cannot hold a path with a space in it; the search path can.
  prepend("LD_LIBRARY_PATH", libraries);
  prepend("LD_PRELOAD", "libhlo_preload.so");

  std::string flag = "--load-dialect-plugin=" + libraries.string();
  std::string hlo = flag + "/HLOPlugin.so", rocdl = flag + "/ROCDLPlugin.so";
  // Exports carry attributes of their producers' dialects.
  std::string allowUnregistered = "--allow-unregistered-dialect";
  std::vector<char *> arguments = {argv[0], hlo.data(), rocdl.data(),
                                   allowUnregistered.data()};
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  // Last, so that the user's plugins are loaded by then. See Spelling.cpp.
  std::string check = "--hlo-check-spelling";
  arguments.insert(std::ranges::find(arguments, std::string_view("--")),
                   check.data());
  arguments.push_back(nullptr);
  execv(STOCK_MLIR_OPT, arguments.data());
  std::perror("error: cannot start " STOCK_MLIR_OPT);
  return 1;
}
