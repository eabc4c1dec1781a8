// Reads a sort's comparator as a comparison of keys.

#ifndef HLO_PASSES_LINALG_COMPARATORS_H
#define HLO_PASSES_LINALG_COMPARATORS_H

#include "dialects/mhlo/MhloOps.h"

namespace mlir::hlo {

struct SortKey {
  /// Whether it is a float under IEEE comparison. Then every NaN is the largest
  /// value, and two of them tie whatever the later keys are.
  bool isPartialOrder() const;

  /// A value of the comparator that depends on one position's elements alone.
  Value value;
  bool descending;
  /// Whether -0 and +0 differ.
  bool totalOrder;
  /// The op that orders by this key.
  mhlo::CompareOp compare = nullptr;
};

/// The keys by which `comparator` orders, most significant first, or nothing if
/// it does something else.
SmallVector<SortKey> matchSortKeys(Block &comparator);

/// Makes `comparator` take NaN as the largest value of its keys. Otherwise one
/// NaN would leave the numbers around it unsorted.
void orderNanLast(Block &comparator);

/// Whether the bits of `type` give its total order as a sign and a magnitude.
/// The other types are compared as f32.
bool hasNegativeZero(FloatType type);

} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_COMPARATORS_H
