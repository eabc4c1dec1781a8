// Rewrites of ops that only move elements.

#include "passes/frontend/simplify/Rules.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::mhlo;
using hlo::getInts;

static ShapedType typeOf(Value value) {
  return cast<ShapedType>(value.getType());
}

/// Whether the op is on static tensors whose element type it leaves alone,
/// which it need not with a quantized axis.
static bool isPlain(Operation *op) {
  ShapedType from = typeOf(op->getOperand(0)), to = typeOf(op->getResult(0));
  return from.hasStaticShape() && to.hasStaticShape() &&
         isa<IntegerType, FloatType, ComplexType>(to.getElementType());
}

/// The producer of the op's first operand, if both are plain.
template <typename Producer>
static Producer getProducer(Operation *op) {
  auto producer = hlo::matchProducer<Producer>(op->getOperand(0));
  return producer && isPlain(op) && isPlain(producer) ? producer : Producer();
}

static LogicalResult replaceWithBroadcast(PatternRewriter &rewriter,
                                          Operation *op, Value source,
                                          ArrayRef<int64_t> dims) {
  rewriter.replaceOpWithNewOp<BroadcastInDimOp>(
      op, op->getResult(0).getType(), source, rewriter.getI64TensorAttr(dims));
  return success();
}

/// Moving the elements of a broadcast scalar gives a broadcast scalar.
template <typename OpTy>
static LogicalResult moveUniform(OpTy op, PatternRewriter &rewriter) {
  auto broadcast = getProducer<BroadcastInDimOp>(op);
  if (!broadcast || typeOf(broadcast.getOperand()).getRank())
    return rewriter.notifyMatchFailure(op, "operand is no broadcast scalar");
  return replaceWithBroadcast(rewriter, op, broadcast.getOperand(), {});
}

/// broadcast(broadcast(x)) = broadcast(x)
static LogicalResult mergeBroadcasts(BroadcastInDimOp op,
                                     PatternRewriter &rewriter) {
  auto first = getProducer<BroadcastInDimOp>(op);
  if (!first)
    return rewriter.notifyMatchFailure(op, "operand is no broadcast");
  SmallVector<int64_t> outer = getInts(op.getBroadcastDimensions());
  SmallVector<int64_t> dims = getInts(first.getBroadcastDimensions());
  for (int64_t &dim : dims)
    dim = outer[dim];
  return replaceWithBroadcast(rewriter, op, first.getOperand(), dims);
}

/// transpose(broadcast(x)) = broadcast(x), if that does not transpose x.
static LogicalResult transposeBroadcast(TransposeOp op,
                                        PatternRewriter &rewriter) {
  auto broadcast = getProducer<BroadcastInDimOp>(op);
  if (!broadcast)
    return rewriter.notifyMatchFailure(op, "operand is no broadcast");
  auto inverse = invertPermutationVector(getInts(op.getPermutation()));
  SmallVector<int64_t> dims = getInts(broadcast.getBroadcastDimensions());
  for (int64_t &dim : dims)
    dim = inverse[dim];
  if (!llvm::is_sorted(dims))
    return rewriter.notifyMatchFailure(op, "would reorder the operand");
  return replaceWithBroadcast(rewriter, op, broadcast.getOperand(), dims);
}

/// transpose(transpose(x)) = transpose(x)
static LogicalResult mergeTransposes(TransposeOp op,
                                     PatternRewriter &rewriter) {
  auto first = hlo::matchProducer<TransposeOp>(op.getOperand());
  if (!first)
    return rewriter.notifyMatchFailure(op, "operand is no transpose");
  rewriter.replaceOpWithNewOp<TransposeOp>(
      op, op.getType(), first.getOperand(),
      rewriter.getI64TensorAttr(applyPermutation(
          getInts(first.getPermutation()), getInts(op.getPermutation()))));
  return success();
}

/// reshape(y) = reshape(x), where y is x in the same order: a reshape, or a
/// broadcast that adds only dimensions of size 1.
static LogicalResult mergeReshapes(ReshapeOp op, PatternRewriter &rewriter) {
  Value source;
  if (auto first = getProducer<ReshapeOp>(op))
    source = first.getOperand();
  else if (auto first = getProducer<BroadcastInDimOp>(op);
           first && llvm::is_sorted(getInts(first.getBroadcastDimensions())))
    source = first.getOperand();
  if (!source || typeOf(source).getNumElements() != typeOf(op).getNumElements())
    return rewriter.notifyMatchFailure(op, "operand is no reshape");
  rewriter.modifyOpInPlace(op, [&] { op->setOperand(0, source); });
  return success();
}

namespace {
struct Window {
  SmallVector<int64_t> starts, strides;

  explicit Window(SliceOp op)
      : starts(getInts(op.getStartIndices())),
        strides(getInts(op.getStrides())) {}
  explicit Window(int64_t rank) : starts(rank, 0), strides(rank, 1) {}

  /// Replaces `op` with the slice of `source` that has its type.
  LogicalResult replace(PatternRewriter &rewriter, Operation *op,
                        Value source) const {
    ShapedType type = typeOf(op->getResult(0));
    SmallVector<int64_t> limits;
    for (auto [start, stride, size] :
         llvm::zip_equal(starts, strides, type.getShape()))
      limits.push_back(size ? start + (size - 1) * stride + 1 : start);
    rewriter.replaceOpWithNewOp<SliceOp>(
        op, type, source, rewriter.getI64TensorAttr(starts),
        rewriter.getI64TensorAttr(limits), rewriter.getI64TensorAttr(strides));
    return success();
  }
};
} // namespace

/// slice(slice(x)) = slice(x)
static LogicalResult mergeSlices(SliceOp op, PatternRewriter &rewriter) {
  auto first = getProducer<SliceOp>(op);
  if (!first || !typeOf(op).getNumElements())
    return rewriter.notifyMatchFailure(op, "operand is no slice");
  Window merged(first), outer(op);
  for (auto [dim, size] : llvm::enumerate(typeOf(op).getShape())) {
    merged.starts[dim] += outer.starts[dim] * merged.strides[dim];
    merged.strides[dim] =
        size == 1 ? 1 : merged.strides[dim] * outer.strides[dim];
  }
  return merged.replace(rewriter, op, first.getOperand());
}

/// A slice of a concatenation that lies within one part reads that part.
static LogicalResult sliceOnePart(SliceOp op, PatternRewriter &rewriter) {
  auto whole = getProducer<ConcatenateOp>(op);
  if (!whole)
    return rewriter.notifyMatchFailure(op, "operand is no concatenation");
  Window window(op);
  uint64_t dim = whole.getDimension();
  int64_t &start = window.starts[dim];
  int64_t length = getInts(op.getLimitIndices())[dim] - start;
  for (Value part : whole->getOperands()) {
    if (start < 0 || !typeOf(part).hasStaticShape())
      break;
    if (start + length <= typeOf(part).getDimSize(dim))
      return window.replace(rewriter, op, part);
    start -= typeOf(part).getDimSize(dim);
  }
  return rewriter.notifyMatchFailure(op, "spans several parts");
}

/// A dynamic_slice at constant indices is a slice, once they are clamped.
static LogicalResult sliceAtConstants(DynamicSliceOp op,
                                      PatternRewriter &rewriter) {
  if (!isPlain(op))
    return rewriter.notifyMatchFailure(op, "sizes are dynamic");
  ShapedType source = typeOf(op.getOperand());
  Window window(source.getRank());
  for (auto [dim, index] : llvm::enumerate(op.getStartIndices())) {
    auto start = hlo::matchIntegers(index);
    if (!start)
      return rewriter.notifyMatchFailure(op, "an index is not constant");
    window.starts[dim] = std::clamp<int64_t>(
        start->front(), 0, source.getDimSize(dim) - typeOf(op).getDimSize(dim));
  }
  return window.replace(rewriter, op, op.getOperand());
}

static LogicalResult dropEmptyParts(ConcatenateOp op,
                                    PatternRewriter &rewriter) {
  auto parts = llvm::filter_to_vector(op->getOperands(), [&](Value part) {
    return !typeOf(part).hasStaticShape() ||
           typeOf(part).getDimSize(op.getDimension());
  });
  if (parts.empty() || parts.size() == op->getNumOperands())
    return rewriter.notifyMatchFailure(op, "no part, or each, is empty");
  rewriter.modifyOpInPlace(op, [&] { op->setOperands(parts); });
  return success();
}

void hlo::populateMovementPatterns(RewritePatternSet &patterns) {
  patterns.add(moveUniform<ReshapeOp>).add(moveUniform<ReverseOp>);
  patterns.add(moveUniform<SliceOp>).add(moveUniform<DynamicSliceOp>);
  patterns.add(mergeBroadcasts).add(transposeBroadcast).add(mergeTransposes);
  patterns.add(mergeReshapes).add(mergeSlices).add(sliceOnePart);
  patterns.add(sliceAtConstants).add(dropEmptyParts);
}
