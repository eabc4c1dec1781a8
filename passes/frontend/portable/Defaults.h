// What an attribute means when a stablehlo op leaves it out. vhlo spells it
// out.

#ifndef HLO_PASSES_FRONTEND_PORTABLE_DEFAULTS_H
#define HLO_PASSES_FRONTEND_PORTABLE_DEFAULTS_H

#include "mlir/IR/Operation.h"

namespace mlir::hlo {

/// Whether `target` means the same without the attribute `name`, for which the
/// vhlo op `op` has `value`.
bool isDefaultField(Operation *op, OperationName target, StringRef name,
                    Attribute value);

/// What vhlo has for an attribute that `op` leaves out; null if it may not.
Attribute getDefaultField(Operation *op, StringRef name);

} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_PORTABLE_DEFAULTS_H
