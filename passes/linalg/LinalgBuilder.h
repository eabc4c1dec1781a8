// The building blocks of every lowering to Linalg.

#ifndef HLO_PASSES_LINALG_LINALGBUILDER_H
#define HLO_PASSES_LINALG_LINALGBUILDER_H

#include "mlir/IR/BuiltinTypes.h"
#include "passes/support/Index.h"
#include "passes/target/math/Expr.h"

namespace mlir::hlo::lowering {

using Values = SmallVector<Value, 2>;

/// A tensor, and which of its elements an iteration of a loop nest touches.
struct Access {
  Value tensor;
  SmallVector<AffineExpr> indices;
};

/// How one axis is padded. `low` and `high` crop where they are negative.
struct Padding {
  Index low = 0, high = 0, interior = 0;
};

/// Builds upstream ops on signless tensors, of static or dynamic shape.
/// Callbacks run with this builder placed inside the op that is being built.
class LinalgBuilder : public ImplicitLocOpBuilder {
public:
  /// Takes over `builder`'s insertion point and listener.
  LinalgBuilder(const OpBuilder &builder, Location loc)
      : ImplicitLocOpBuilder(loc, builder) {}
  /// Each Index and Expr points at the builder that made it.
  LinalgBuilder(const LinalgBuilder &) = delete;

  // Types.

  /// An HLO value as a lowered one.
  Value toSignless(Value value);
  /// A lowered value as `type`, which may be an HLO type, and may know more or
  /// less of the shape.
  Value castTo(Value value, Type type);

  // Scalars.

  Expr expr(Value value) { return {*this, getLoc(), value}; }
  Value constant(Attribute value, Type type);
  Value zero(Type type);
  Expr boolean(bool value);
  Expr integer(Type type, const Index &value);
  Value select(Value condition, Value onTrue, Value onFalse);
  Values select(Value condition, ValueRange onTrue, ValueRange onFalse);

  // Indices.

  Index index(Value value) { return {*this, value}; }
  /// An integer of HLO type `type`.
  Index toIndex(Value scalar, Type type);
  /// The same, clamped to [low, high] with no overflow; `low` is not positive.
  Index toIndex(Value scalar, Type type, const Index &low, const Index &high);
  Expr equal(const Index &a, const Index &b);
  Expr less(const Index &a, const Index &b);
  /// 0 <= position < size.
  Expr inRange(const Index &position, const Index &size);
  Index choose(Value condition, const Index &onTrue, const Index &onFalse);

  /// Fails at run time with `message` unless `condition` holds.
  void require(Value condition, const Twine &message);
  void requireEqual(const Index &a, const Index &b);
  void requireFewElements(ArrayRef<Index> sizes);
  void requireShape(Value tensor, ArrayRef<Index> expected);
  void requireSameShape(ValueRange tensors);

  // Shapes.

  Index size(Value tensor, int64_t dim);
  Indices sizes(Value tensor);
  /// `computed`, made static wherever `type` is.
  Indices refine(Indices computed, Type type);
  /// The elements, in row-major order, of a small integer tensor that was
  /// lowered from `original`.
  Indices readIndices(Value tensor, Value original);
  /// The same for the shape of a result of type `type`.
  Indices readShape(Value tensor, Value original, Type type);

  // Elements.

  Value extract(Value tensor, ArrayRef<Index> position = {});
  Values extractAll(ValueRange tensors, ArrayRef<Index> position = {});
  Value insert(Value scalar, Value tensor, ArrayRef<Index> position);

  // Tensors.

  Value empty(ArrayRef<Index> sizes, Type element);
  Value fill(ArrayRef<Index> sizes, Value scalar);
  /// Strides default to 1.
  Value slice(Value tensor, ArrayRef<Index> offsets, ArrayRef<Index> sizes,
              ArrayRef<Index> strides = {});
  Value insertSlice(Value slice, Value tensor, ArrayRef<Index> offsets);
  Value reshape(Value tensor, ArrayRef<Index> sizes);
  Value reverse(Value tensor, ArrayRef<int64_t> dims);
  Value pad(Value tensor, Value scalar, ArrayRef<Padding> padding);
  /// Converts each element between two HLO element types.
  Value convert(Value tensor, Type from, Type to);

  // Loop nests on tensors.

  /// (d0, d1, ...).
  SmallVector<AffineExpr> loopDims(int64_t count);
  /// A `linalg.generic`. Loops that index no output are reductions. `body`
  /// gets an element of each input, then of each output.
  Values generic(ArrayRef<Access> inputs, ArrayRef<Access> outputs,
                 function_ref<Values(ValueRange)> body);
  /// Inside `generic`, the value of a loop's variable.
  Index loopIndex(int64_t dim);
  /// A tensor whose elements are `body` of those of `inputs`. Inputs of rank 0
  /// are broadcast.
  Value map(ValueRange inputs, Type element,
            function_ref<Value(ValueRange)> body);
  /// Tensors whose elements are `body` of their position, in parallel.
  Values generate(ArrayRef<Index> sizes, TypeRange elements,
                  function_ref<Values(Indices)> body);
  Value generate(ArrayRef<Index> sizes, Type element,
                 function_ref<Value(Indices)> body);

  // Sequential control flow.

  Values loop(const Index &count, ValueRange inits,
              function_ref<Values(Index, ValueRange)> body);
  /// Visits positions in row-major order. A nest of at most `unrollUpTo`
  /// iterations becomes straight code.
  Values loopNest(ArrayRef<Index> counts, ValueRange inits,
                  function_ref<Values(Indices, ValueRange)> body,
                  int64_t unrollUpTo = 1);
  /// `body`'s values if `condition` holds, or else `otherwise`.
  Values when(Value condition, function_ref<Values()> body,
              ValueRange otherwise);

private:
  SmallVector<Value> getValues(ArrayRef<Index> indices);
  SmallVector<OpFoldResult> getFoldResults(ArrayRef<Index> indices);
};

RankedTensorType getTensorType(ArrayRef<Index> sizes, Type element);
int64_t getRank(Value tensor);
/// Whether the tensor is known to have no element.
bool isEmpty(Value tensor);
/// The integers of an mhlo list attribute; none if it is absent.
Indices getIndices(DenseIntElementsAttr list);
/// The type in which sums of `element` are kept: f32 for narrower floats.
Type getAccumulatorType(Type element);

} // namespace mlir::hlo::lowering

#endif // HLO_PASSES_LINALG_LINALGBUILDER_H
