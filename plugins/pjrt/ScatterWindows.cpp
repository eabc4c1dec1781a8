#include "plugins/pjrt/ScatterWindows.h"

#include "dialects/stablehlo/StablehloOps.h"

namespace mlir::hlo::pjrt {
/// The size of the update window along each dimension of the input.
static SmallVector<int64_t> getWindowSizes(stablehlo::ScatterOp scatter,
                                           int64_t inputRank) {
  auto dims = scatter.getScatterDimensionNumbers();
  auto updateType = cast<ShapedType>(scatter.getUpdates().front().getType());
  ArrayRef<int64_t> windowDims = dims.getUpdateWindowDims();
  SmallVector<int64_t> sizes(inputRank, 1);
  for (int64_t dim = 0; dim < inputRank; ++dim)
    if (!llvm::is_contained(dims.getInsertedWindowDims(), dim) &&
        !llvm::is_contained(dims.getInputBatchingDims(), dim))
      sizes[dim] = updateType.getDimSize(windowDims.consume_front());
  return sizes;
}

static void dropPartialWindows(stablehlo::ScatterOp scatter) {
  if (!llvm::all_of(scatter->getOperandTypes(), [](Type type) {
        return cast<ShapedType>(type).hasStaticShape();
      }))
    return;
  auto dims = scatter.getScatterDimensionNumbers();
  ArrayRef<int64_t> shape =
      cast<ShapedType>(scatter.getInputs().front().getType()).getShape();
  SmallVector<int64_t> windowSizes = getWindowSizes(scatter, shape.size());
  SmallVector<int64_t> maxStarts;
  bool canBePartial = false;
  for (int64_t dim : dims.getScatterDimsToOperandDims()) {
    maxStarts.push_back(shape[dim] - windowSizes[dim]);
    canBePartial |= windowSizes[dim] > 1;
  }
  if (!canBePartial)
    return;

  ImplicitLocOpBuilder b(scatter.getLoc(), scatter);
  // The size of a dimension need not fit the type of the indices.
  Value starts = stablehlo::ConvertOp::create(b, scatter.getScatterIndices(),
                                              b.getI64Type());
  auto type = cast<ShapedType>(starts.getType());
  auto createSplat = [&](int64_t value) -> Value {
    return stablehlo::ConstantOp::create(b,
                                         DenseElementsAttr::get(type, value));
  };
  Value limits;
  if (maxStarts.size() == 1)
    limits = createSplat(maxStarts.front());
  else
    limits = stablehlo::BroadcastInDimOp::create(
        b, type,
        stablehlo::ConstantOp::create(b, b.getI64TensorAttr(maxStarts)),
        b.getDenseI64ArrayAttr({dims.getIndexVectorDim()}));
  Value clamped = stablehlo::ClampOp::create(b, createSplat(0), starts, limits);
  Value isInBounds = stablehlo::CompareOp::create(
      b, starts, clamped, stablehlo::ComparisonDirection::EQ);
  Value outOfBounds = createSplat(*llvm::max_element(shape));
  scatter.getScatterIndicesMutable().set(
      stablehlo::SelectOp::create(b, isInBounds, starts, outOfBounds));
  scatter.removeIndicesAreSortedAttr();
}

void dropPartialScatterWindows(ModuleOp module) {
  module.walk(
      [](stablehlo::ScatterOp scatter) { dropPartialWindows(scatter); });
}
} // namespace mlir::hlo::pjrt
