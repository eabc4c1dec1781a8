// Sorting, for the ops that are lowered to it.

#ifndef HLO_PASSES_LINALG_SORT_H
#define HLO_PASSES_LINALG_SORT_H

#include "dialects/mhlo/MhloOps.h"
#include "passes/linalg/LinalgBuilder.h"

#include <functional>

namespace mlir::hlo::lowering {

/// What a sort or a top-k orders, and how. Only items move: the elements of the
/// keys at a position, and after them that position.
struct Sort {
  /// `inputs` are the lowered operands.
  static Sort of(LinalgBuilder &b, mhlo::SortOp op, ValueRange inputs);
  /// Floats are in total order. `element` is the operand's HLO element type.
  static Sort ofTopK(LinalgBuilder &b, Value operand, Type element,
                     const Index &k, bool largest);

  SmallVector<Type> getItemTypes() const;
  Values readItem(ArrayRef<Index> position) const;
  /// Holds for just one order of any two items, whatever the comparator does. A
  /// tie goes to the lower position.
  Expr goesFirst(ValueRange x, ValueRange y) const;
  /// Where an item holds the element of `tensors[i]`, if that is a key.
  std::optional<unsigned> findKey(unsigned i) const;
  /// The element of `tensors[i]` that goes to `position` with the item from
  /// `origin`.
  Value gather(unsigned i, Value origin, Indices position) const;

  LinalgBuilder &b;
  Values tensors;
  int64_t dim;
  Indices sizes;
  /// The tensors that `precedes` reads.
  SmallVector<unsigned> keys;
  std::function<Value(ValueRange, ValueRange)> precedes;
};

/// The `k` largest or smallest elements along the last axis, and their i32
/// indices.
Values emitTopK(LinalgBuilder &b, Value operand, Type element, const Index &k,
                bool largest);

/// The dimension of `op`, counted from the front.
int64_t getSortedDimension(mhlo::SortOp op);
/// Whether the comparator reads operand `i`.
bool isKey(mhlo::SortOp op, unsigned i);
/// How far along their rows the results are read, if only slices read them.
std::optional<int64_t> getUsedPrefix(mhlo::SortOp op);

/// The number of doublings that take 1 to at least `size`.
Index countDoublings(LinalgBuilder &b, const Index &size);

} // namespace mlir::hlo::lowering

#endif // HLO_PASSES_LINALG_SORT_H
