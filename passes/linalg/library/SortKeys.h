// Turns a sort's keys into integers.

#ifndef HLO_PASSES_LINALG_LIBRARY_SORTKEYS_H
#define HLO_PASSES_LINALG_LIBRARY_SORTKEYS_H

#include "passes/linalg/Comparators.h"

namespace mlir::hlo {

/// An i32 or i64 tensor of the inputs' shape, in whose signed order they sort
/// by the last of `keys`. The others are those that are more significant.
Value buildIntegerKeys(ImplicitLocOpBuilder &b, mhlo::SortOp sort,
                       ArrayRef<SortKey> keys);
/// The same where the tensor `key.value` holds the keys themselves.
Value buildIntegerKeys(ImplicitLocOpBuilder &b, SortKey key);

} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_LIBRARY_SORTKEYS_H
