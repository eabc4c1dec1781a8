// Builds kernel launches, for what Linalg has no op for.

#ifndef HLO_PASSES_LINALG_LAUNCHES_H
#define HLO_PASSES_LINALG_LAUNCHES_H

#include "dialects/kernel/IndexExpr.h"
#include "passes/linalg/LinalgBuilder.h"

namespace mlir::hlo::lowering {

/// Builds a launch over `sizes` in which the axes for which `isOrdered` holds
/// run in order. `body` gets the position, and the buffers of `destinations`.
Values buildLaunch(LinalgBuilder &b, ValueRange destinations,
                   ArrayRef<Index> sizes, function_ref<bool(int64_t)> isOrdered,
                   function_ref<void(Indices, ValueRange)> body);

kernel::Subscripts toSubscripts(LinalgBuilder &b, ArrayRef<Index> position);

} // namespace mlir::hlo::lowering

#endif // HLO_PASSES_LINALG_LAUNCHES_H
