// Spells what an older StableHLO lacks in ops that it has.

#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/frontend/portable/Passes.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace mlir::hlo {
#define GEN_PASS_DEF_STABLEHLOCOMPATIBILITYEXPANDERPASS
#include "passes/frontend/portable/Passes.h.inc"
} // namespace mlir::hlo

/// tan x = sin x / cos x. For complex numbers both would overflow.
static void expandTan(TanOp op) {
  if (!isa<FloatType>(getElementTypeOrSelf(op.getType())))
    return;
  IRRewriter rewriter(op);
  Value sine = SineOp::create(rewriter, op.getLoc(), op.getOperand());
  Value cosine = CosineOp::create(rewriter, op.getLoc(), op.getOperand());
  rewriter.replaceOpWithNewOp<DivOp>(op, op.getType(), sine, cosine);
}

/// Puts before each vector of `indices` its own position along `batchDims`.
/// Fails if the number of vectors is not known.
static LogicalResult prependPositions(OpOperand &indices, int64_t vectorDim,
                                      ArrayRef<int64_t> batchDims) {
  auto type = cast<RankedTensorType>(indices.get().getType());
  if (batchDims.empty() || !type.hasStaticShape())
    return failure();
  ImplicitLocOpBuilder b(indices.getOwner()->getLoc(), indices.getOwner());
  Value vectors = indices.get();
  // A position need not fit the type of the indices.
  if (type.getElementTypeBitWidth() < 64)
    vectors = ConvertOp::create(b, type.clone(b.getI64Type()), vectors);
  type = cast<RankedTensorType>(vectors.getType());

  auto shape = llvm::to_vector(type.getShape());
  shape.resize(std::max(type.getRank(), vectorDim + 1));
  shape[vectorDim] = 1;
  if (vectorDim == type.getRank())
    vectors = ReshapeOp::create(b, type.clone(shape), vectors);
  SmallVector<Value> parts;
  for (int64_t dim : batchDims)
    parts.push_back(IotaOp::create(b, type.clone(shape), dim));
  parts.push_back(vectors);
  indices.set(ConcatenateOp::create(b, parts, vectorDim));
  return success();
}

static SmallVector<int64_t> join(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  return llvm::to_vector(llvm::concat<const int64_t>(lhs, rhs));
}

static SmallVector<int64_t> merge(ArrayRef<int64_t> lhs,
                                  ArrayRef<int64_t> rhs) {
  SmallVector<int64_t> both = join(lhs, rhs);
  llvm::sort(both);
  return both;
}

static void expandBatches(GatherOp op) {
  GatherDimensionNumbersAttr dims = op.getDimensionNumbers();
  ArrayRef<int64_t> batches = dims.getOperandBatchingDims();
  if (failed(prependPositions(op.getStartIndicesMutable(),
                              dims.getIndexVectorDim(),
                              dims.getStartIndicesBatchingDims())))
    return;
  op.setDimensionNumbersAttr(GatherDimensionNumbersAttr::get(
      op.getContext(), dims.getOffsetDims(),
      merge(batches, dims.getCollapsedSliceDims()), {}, {},
      join(batches, dims.getStartIndexMap()), dims.getIndexVectorDim()));
  op.removeIndicesAreSortedAttr();
}

static void expandBatches(ScatterOp op) {
  ScatterDimensionNumbersAttr dims = op.getScatterDimensionNumbers();
  ArrayRef<int64_t> batches = dims.getInputBatchingDims();
  if (failed(prependPositions(op.getScatterIndicesMutable(),
                              dims.getIndexVectorDim(),
                              dims.getScatterIndicesBatchingDims())))
    return;
  op.setScatterDimensionNumbersAttr(ScatterDimensionNumbersAttr::get(
      op.getContext(), dims.getUpdateWindowDims(),
      merge(batches, dims.getInsertedWindowDims()), {}, {},
      join(batches, dims.getScatterDimsToOperandDims()),
      dims.getIndexVectorDim()));
  op.removeIndicesAreSortedAttr();
}

namespace {
struct CompatibilityExpanderPass final
    : hlo::impl::StablehloCompatibilityExpanderPassBase<
          CompatibilityExpanderPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<unsigned> minor =
        hlo::parseTargetVersion(target, module.getLoc());
    if (failed(minor))
      return signalPassFailure();
    if (*minor < 4)
      module.walk(expandTan);
    if (*minor < 1) {
      module.walk([](GatherOp op) { expandBatches(op); });
      module.walk([](ScatterOp op) { expandBatches(op); });
    }
  }
};
} // namespace
