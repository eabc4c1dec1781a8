#ifndef HLO_PASSES_PIPELINES_REGISTRATION_H
#define HLO_PASSES_PIPELINES_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::hlo {
/// Registers every HLO pass and pipeline. Later calls do nothing.
void registerPasses();

/// Adds the transform ops and external models that the passes rely on.
void registerExtensions(DialectRegistry &registry);
} // namespace mlir::hlo

#endif // HLO_PASSES_PIPELINES_REGISTRATION_H
