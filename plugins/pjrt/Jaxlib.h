// What the plugin needs from the Python process that has loaded it.

#ifndef HLO_PLUGINS_PJRT_JAXLIB_H
#define HLO_PLUGINS_PJRT_JAXLIB_H

#include "plugins/pjrt/ArrayType.h"
#include "plugins/pjrt/Ffi.h"

namespace mlir::hlo::pjrt {
/// jaxlib gives the FFI handlers of the platform "cpu" to XLA:CPU alone, and
/// shows only their execute stage. That is null if `target` has none.
ffi::Handler_Bundle findJaxlibHandlers(const std::string &target);

/// jaxlib's own handler of these targets needs its instantiate stage.
bool isPythonCallbackTarget(StringRef target);

/// Calls the callback `index` of those that jaxlib has put in `context`.
/// `types` and `addresses` have the operands, and then the results.
Status runPythonCallback(const ExecuteContext *context, uint64_t index,
                         ArrayRef<ArrayType> types, ArrayRef<void *> addresses,
                         size_t operandCount);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_JAXLIB_H
