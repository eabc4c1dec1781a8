#ifndef HLO_PASSES_TARGET_MATH_ATAN2FOLDER_H
#define HLO_PASSES_TARGET_MATH_ATAN2FOLDER_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::hlo {

/// Replaces the folder of math.atan2, which in MLIR 22 gives NaN for two zeros,
/// by one that follows C.
void registerAtan2Folder(DialectRegistry &registry);

} // namespace mlir::hlo

#endif // HLO_PASSES_TARGET_MATH_ATAN2FOLDER_H
