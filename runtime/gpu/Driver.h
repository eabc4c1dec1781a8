// A vendor's driver library, opened at run time so that nothing links it.

#ifndef HLO_RUNTIME_GPU_DRIVER_H
#define HLO_RUNTIME_GPU_DRIVER_H

#include "runtime/gpu/Backend.h"

#include <dlfcn.h>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>

namespace hlo_runtime {

/// Calls C functions that return a status, of which zero is success. The
/// library stays loaded: drivers leave threads and exit handlers behind.
class Driver {
public:
  using Describe = const char *(*)(Driver &, int status);

  /// Opens the first of `files` that exists.
  Driver(const std::string &vendor, std::initializer_list<const char *> files,
         Describe describe)
      : describe(describe) {
    std::string reasons;
    for (const char *file : files) {
      if ((library = dlopen(file, RTLD_NOW | RTLD_LOCAL)))
        return;
      reasons.append("\n  ").append(dlerror());
    }
    throw DeviceError("cannot open " + vendor +
                      "; install it, or add its directory to LD_LIBRARY_PATH" +
                      reasons);
  }

  /// The arguments must have the very types that the function takes. `name` is
  /// a string literal.
  template <typename Result = int, typename... Arguments>
  Result callUnchecked(const char *name, Arguments... arguments) {
    void *function = findFunction(name);
    if (!function)
      throw DeviceError("the GPU driver lacks " + std::string(name));
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  template <typename... Arguments>
  void call(const char *name, Arguments... arguments) {
    check(name, callUnchecked(name, arguments...));
  }

  /// Ignores the status, and a function that the driver lacks.
  template <typename... Arguments>
  void callInDestructor(const char *name, Arguments... arguments) noexcept {
    if (findFunction(name))
      callUnchecked(name, arguments...);
  }

  void check(const char *name, int status, const std::string &detail = "") {
    if (status == 0)
      return;
    const char *text = describe(*this, status);
    throw DeviceError(std::string(name) + " failed with status " +
                      std::to_string(status) + ", " +
                      (text ? text : "unknown") + detail);
  }

private:
  void *findFunction(const char *name) {
    void *&function = functions[name];
    return function ? function : function = dlsym(library, name);
  }

  void *library = nullptr;
  Describe describe;
  std::unordered_map<std::string_view, void *> functions;
};

} // namespace hlo_runtime

#endif // HLO_RUNTIME_GPU_DRIVER_H
