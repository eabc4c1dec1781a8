// Of a window that is partly out of bounds, StableHLO's scatter drops only that
// part. XLA drops all of it, which JAX documents and relies on.

#ifndef HLO_PLUGINS_PJRT_SCATTERWINDOWS_H
#define HLO_PLUGINS_PJRT_SCATTERWINDOWS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo::pjrt {
/// Gives each scatter of `module` XLA's behaviour, by moving such a window
/// entirely out of bounds.
void dropPartialScatterWindows(ModuleOp module);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_SCATTERWINDOWS_H
