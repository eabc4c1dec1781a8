// Ops on tensors, seen as a function from subscripts to an element.

#ifndef HLO_PASSES_FUSION_ELEMENT_H
#define HLO_PASSES_FUSION_ELEMENT_H

#include "dialects/kernel/IndexExpr.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::kernel {

/// What it takes to compute one element of an op, from least to most.
enum class ElementKind {
  /// Another name for the elements of its operands. Needs no buffer.
  View,
  /// Only moves elements, or makes them from the subscripts.
  Move,
  /// Arithmetic, a choice among operands, or a load at a loaded subscript.
  Compute,
  Reduction,
  /// A reduction that reads an operand many times: a dot or a convolution.
  Contraction,
};

/// Loops up to this extent are unrolled, so what they share is computed once.
constexpr int64_t kTinyExtent = 4;

/// Nothing where `op` cannot be computed an element at a time.
std::optional<ElementKind> classifyElement(Operation *op);

/// Whether buildElement takes `insert`, even where it is better done in place.
bool canBuildElement(tensor::InsertSliceOp insert);

/// The maximum or minimum in the body of a reduction that computes it on narrow
/// floats through a wider type, or null.
Operation *findWidenedExtremum(linalg::LinalgOp op);

/// The dimensions of the result of `op`, in the order of its parallel loops.
SmallVector<int64_t> getLoopOrder(Operation *op);

/// The tensors whose elements `op` reads.
SmallVector<Value> getInputs(Operation *op);

/// Computes one element of each result of `op`, with a `kernel.load` for each
/// element of an operand. An op with `hlo.schedule` keeps each reduction loop.
SmallVector<Value> buildElement(OpBuilder &b, Operation *op,
                                ArrayRef<IndexExpr> at);

/// The shape of the results of `op`, from its operands alone.
SmallVector<OpFoldResult> buildResultExtents(Operation *op);

/// Where element `at` of a slice lies in the whole tensor.
Subscripts buildSliceSubscripts(OpBuilder &b,
                                OffsetSizeAndStrideOpInterface slice,
                                ArrayRef<IndexExpr> at);

} // namespace mlir::kernel

#endif // HLO_PASSES_FUSION_ELEMENT_H
