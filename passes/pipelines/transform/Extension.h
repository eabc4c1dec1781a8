#ifndef HLO_PASSES_PIPELINES_TRANSFORM_EXTENSION_H
#define HLO_PASSES_PIPELINES_TRANSFORM_EXTENSION_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::hlo {
/// Adds this project's pattern sets to the transform dialect.
void registerTransformExtension(DialectRegistry &registry);
} // namespace mlir::hlo

#endif // HLO_PASSES_PIPELINES_TRANSFORM_EXTENSION_H
