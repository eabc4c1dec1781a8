// Applies the body of a reduction or scan to many elements, accurately.

#ifndef HLO_PASSES_LINALG_REDUCER_H
#define HLO_PASSES_LINALG_REDUCER_H

#include "passes/linalg/LinalgBuilder.h"

namespace mlir::hlo::lowering {

/// A reduction's operands, in the types that it computes in: those of its body,
/// or f32 where rounding to a narrower float at each step would lose accuracy.
class Reducer {
public:
  /// `operands` are the inputs, then the initial values. They have the HLO
  /// types `originals`. Each result combines a box of up to `lengths` elements.
  Reducer(LinalgBuilder &b, Region &body, ValueRange operands,
          TypeRange originals, ArrayRef<Index> lengths);

  /// Whether a reducer of `body` over `lengths` computes in f32.
  static bool shouldWiden(Region &body, ArrayRef<Index> lengths);
  /// Whether the accumulator passes through just one op on real numbers. Such a
  /// body becomes a `kernel.reduce`, which the back ends split themselves.
  static bool isPlain(Region &body);

  /// Whether one accumulator for all elements would lose accuracy, and the back
  /// ends cannot prevent it.
  bool needsBlocks() const;

  /// Tensors of the initial values.
  Values fill(ArrayRef<Index> sizes);
  Values combine(ValueRange accumulators, ValueRange elements);

  /// Combines the elements at all positions within `sizes`, in row-major order.
  /// If the body rounds, it combines them in a tree of blocks. The initial
  /// values are used once, and only if `usesInits` holds or there is no
  /// element.
  Values fold(ArrayRef<Index> sizes, function_ref<Values(Indices)> getElements,
              Value usesInits = nullptr);

  /// The accumulated tensors, in the types of the op's results.
  Values finish(Values results);

  Values inputs;
  /// Scalars.
  Values inits;

private:
  struct Level;
  Region &getBody() { return widenedBody.empty() ? body : widenedBody; }
  Values foldLevels(ArrayRef<Level> levels, const Indices &origin,
                    function_ref<Values(Indices)> getElements, Expr usesInits);

  LinalgBuilder &b;
  Region &body;
  /// A copy of `body` on f32, or empty.
  Region widenedBody;
  bool isLongAndInexact;
};

/// Whether a box of `lengths` may have more than `limit` elements.
bool mayExceed(ArrayRef<Index> lengths, int64_t limit);

} // namespace mlir::hlo::lowering

#endif // HLO_PASSES_LINALG_REDUCER_H
