// Chooses the precision in which a function meets its `result_accuracy`.

#ifndef HLO_PASSES_LINALG_SCALAR_RESULTACCURACY_H
#define HLO_PASSES_LINALG_SCALAR_RESULTACCURACY_H

#include "mlir/IR/Operation.h"

namespace mlir::hlo {

enum class RequiredPrecision {
  /// The op's own type, or f32 for a narrower one.
  Default,
  F64,
  /// No implementation meets the tolerance.
  Unavailable,
};

/// Whether `op` is an mhlo op with a `result_accuracy` other than DEFAULT.
bool hasAccuracyRequirement(Operation *op);

/// The lowest precision that meets the `result_accuracy` of `op`.
RequiredPrecision getRequiredPrecision(Operation *op);

/// Emits an error if that precision is unavailable.
LogicalResult checkResultAccuracy(Operation *op);

} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_SCALAR_RESULTACCURACY_H
