#ifndef HLO_PASSES_TARGET_ROCDL_REGISTRATION_H
#define HLO_PASSES_TARGET_ROCDL_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::hlo::rocdl {
/// Registers `gpu-to-rocdl` and `gpu-to-hsaco`. Later calls do nothing.
void registerPasses();

/// Adds the transform ops of the ROCDL lowering.
void registerExtensions(DialectRegistry &registry);
} // namespace mlir::hlo::rocdl

#endif // HLO_PASSES_TARGET_ROCDL_REGISTRATION_H
