// Reads the parameters and results of a program's main function.

#ifndef HLO_PLUGINS_PJRT_INTERFACE_H
#define HLO_PLUGINS_PJRT_INTERFACE_H

#include "plugins/pjrt/Executable.h"

namespace mlir::hlo::pjrt {
/// Fills in the `parameters` and the `results` of `program`, with the memory
/// kinds, the layouts and the shardings that the attributes of `main` give.
LogicalResult readInterface(func::FuncOp main, CompiledProgram &program);

/// Makes `main` take and return the `shards` of `program`. Compiled code has
/// only row-major arrays, so one of another layout gets its storage shape.
void adaptSignature(func::FuncOp main, const CompiledProgram &program);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_INTERFACE_H
