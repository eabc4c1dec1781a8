#ifndef HLO_PASSES_SUPPORT_RESOURCES_H
#define HLO_PASSES_SUPPORT_RESOURCES_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo {
/// MLIR verifies nothing of a constant whose data is a resource. This refuses
/// data of the wrong size and, if `needsData`, data that was elided.
LogicalResult checkResources(ModuleOp module, bool needsData);
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_RESOURCES_H
