#include "passes/linalg/Indexing.h"

#include "passes/linalg/FastPaths.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Regions.h"
#include "passes/support/Remarks.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

SliceIndexing::SliceIndexing(mhlo::GatherDimensionNumbersAttr numbers)
    : windowDims(numbers.getOffsetDims()),
      collapsedDims(numbers.getCollapsedSliceDims()),
      operandBatchingDims(numbers.getOperandBatchingDims()),
      indicesBatchingDims(numbers.getStartIndicesBatchingDims()),
      indexedDims(numbers.getStartIndexMap()),
      indexVectorDim(numbers.getIndexVectorDim()) {}

SliceIndexing::SliceIndexing(mhlo::ScatterDimensionNumbersAttr numbers)
    : windowDims(numbers.getUpdateWindowDims()),
      collapsedDims(numbers.getInsertedWindowDims()),
      operandBatchingDims(numbers.getInputBatchingDims()),
      indicesBatchingDims(numbers.getScatterIndicesBatchingDims()),
      indexedDims(numbers.getScatterDimsToOperandDims()),
      indexVectorDim(numbers.getIndexVectorDim()) {}

bool SliceIndexing::isWindowAxis(int64_t operandDim) const {
  return !llvm::is_contained(collapsedDims, operandDim) &&
         !llvm::is_contained(operandBatchingDims, operandDim);
}

Indices SliceIndexing::getBatchPosition(ArrayRef<Index> position) const {
  Indices batch;
  for (int64_t dim : llvm::seq<int64_t>(position.size()))
    if (!llvm::is_contained(windowDims, dim))
      batch.push_back(position[dim]);
  return batch;
}

Indices SliceIndexing::getOffsets(ArrayRef<Index> position,
                                  int64_t operandRank) const {
  Indices offsets(operandRank), batch = getBatchPosition(position);
  const int64_t *windowDim = windowDims.begin();
  for (int64_t dim : llvm::seq(operandRank))
    if (isWindowAxis(dim))
      offsets[dim] = position[*windowDim++];
  for (auto [dim, indicesDim] :
       llvm::zip_equal(operandBatchingDims, indicesBatchingDims))
    offsets[dim] = batch[indicesDim - (indicesDim > indexVectorDim)];
  return offsets;
}

Values SliceIndexing::readStarts(LinalgBuilder &b, Value indices,
                                 ArrayRef<Index> position) const {
  Indices batch = getBatchPosition(position);
  Values starts;
  for (int64_t component : llvm::seq<int64_t>(indexedDims.size())) {
    Indices at = batch;
    if (indexVectorDim < getRank(indices))
      at.insert(at.begin() + indexVectorDim, component);
    starts.push_back(b.extract(indices, at));
  }
  return starts;
}

Indices SliceIndexing::getSlicesShape(ArrayRef<Index> indicesShape,
                                      ArrayRef<Index> sliceSizes) const {
  Indices shape(indicesShape);
  if (indexVectorDim < static_cast<int64_t>(shape.size()))
    shape.erase(shape.begin() + indexVectorDim);
  const int64_t *windowDim = windowDims.begin();
  for (auto [dim, size] : llvm::enumerate(sliceSizes))
    if (isWindowAxis(dim))
      shape.insert(shape.begin() + *windowDim++, size);
  return shape;
}

/// Checks what only dynamic shapes leave open about the indices.
static void requireMatchingIndices(LinalgBuilder &b,
                                   const SliceIndexing &indexing, Value operand,
                                   Value indices) {
  if (indexing.indexVectorDim < getRank(indices))
    b.requireEqual(b.size(indices, indexing.indexVectorDim),
                   indexing.indexedDims.size());
  for (auto [dim, indicesDim] : llvm::zip_equal(indexing.operandBatchingDims,
                                                indexing.indicesBatchingDims))
    b.requireEqual(b.size(operand, dim), b.size(indices, indicesDim));
}

/// Each start is clamped so that its slice lies inside the operand.
template <typename OpT>
static Value emitGather(LinalgBuilder &b, OpT op, typename OpT::Adaptor in,
                        ArrayRef<Index> sliceSizes) {
  SliceIndexing indexing(op.getDimensionNumbers());
  Value operand = in.getOperand(), indices = in.getStartIndices();
  requireMatchingIndices(b, indexing, operand, indices);
  Type element = getElementTypeOrSelf(operand);
  Indices shape = b.refine(
      indexing.getSlicesShape(b.sizes(indices), sliceSizes), op.getType());
  if (isEmpty(operand))
    return b.fill(shape, b.zero(element));

  Indices slack = b.sizes(operand);
  for (auto [dim, size] : llvm::enumerate(sliceSizes)) {
    // One element is read along a collapsed axis, even if its size is given as
    // 0.
    bool isCollapsed =
        llvm::is_contained(indexing.collapsedDims, static_cast<int64_t>(dim));
    slack[dim] = slack[dim] - (isCollapsed ? 1 : size);
    if (slack[dim].getConstant().value_or(-1) < 0)
      b.require(b.less(-1, slack[dim]) | b.equal(getProduct(shape), 0),
                "a slice is larger than its operand");
  }
  Type indexType = getElementTypeOrSelf(op.getStartIndices());
  return b.generate(shape, element, [&](Indices position) {
    Indices source = indexing.getOffsets(position, slack.size());
    for (auto [dim, start] : llvm::zip_equal(
             indexing.indexedDims, indexing.readStarts(b, indices, position)))
      source[dim] = source[dim] + b.toIndex(start, indexType, 0, slack[dim]);
    return b.extract(operand, source);
  });
}

static Lowered lowerGather(LinalgBuilder &b, mhlo::GatherOp op,
                           mhlo::GatherOpAdaptor in) {
  return emitGather(b, op, in, getIndices(op.getSliceSizes()));
}

static Lowered lowerDynamicGather(LinalgBuilder &b, mhlo::DynamicGatherOp op,
                                  mhlo::DynamicGatherOpAdaptor in) {
  Indices unknown(getRank(in.getOperand()), ShapedType::kDynamic);
  return emitGather(b, op, in,
                    b.readShape(in.getSliceSizes(), op.getSliceSizes(),
                                getTensorType(unknown, b.getI1Type())));
}

ScatterTarget lowering::getScatterTarget(LinalgBuilder &b, mhlo::ScatterOp op,
                                         Value indices,
                                         ArrayRef<Index> inputSizes,
                                         ArrayRef<Index> position) {
  SliceIndexing indexing(op.getScatterDimensionNumbers());
  Type indexType = getElementTypeOrSelf(op.getScatterIndices());
  Indices target = indexing.getOffsets(position, inputSizes.size());
  Expr inBounds = b.boolean(true);
  for (auto [dim, start] : llvm::zip_equal(
           indexing.indexedDims, indexing.readStarts(b, indices, position))) {
    const Index &size = inputSizes[dim];
    // A start that an index cannot hold must stay out of bounds.
    bool fits =
        indexType.isIndex() || indexType.getIntOrFloatBitWidth() <=
                                   (indexType.isUnsignedInteger() ? 16 : 32);
    target[dim] =
        target[dim] + (fits ? b.toIndex(start, indexType)
                            : b.toIndex(start, indexType, size * -1, size));
    inBounds = inBounds & b.inRange(target[dim], size);
  }
  return {target, inBounds};
}

/// Applies the updates one by one, in row-major order.
template <bool FastPaths>
static Lowered lowerScatter(LinalgBuilder &b, mhlo::ScatterOp op,
                            mhlo::ScatterOpAdaptor in) {
  Region &combiner = op.getUpdateComputation();
  Values results, updates;
  for (const auto &[i, input, update] :
       llvm::enumerate(in.getInputs(), in.getUpdates())) {
    Type element = getArgumentElementType(combiner, i);
    results.push_back(
        b.convert(input, getElementTypeOrSelf(op.getInputs()[i]), element));
    updates.push_back(
        b.convert(update, getElementTypeOrSelf(op.getUpdates()[i]), element));
  }
  if (isEmpty(results.front()))
    return results;

  SliceIndexing indexing(op.getScatterDimensionNumbers());
  Value indices = in.getScatterIndices();
  requireMatchingIndices(b, indexing, results.front(), indices);
  Indices inputSizes = b.sizes(results.front());
  Indices updateSizes = b.sizes(updates.front());
  Indices largest = indexing.getSlicesShape(b.sizes(indices), inputSizes);
  for (const auto &[dim, size, limit] : llvm::enumerate(updateSizes, largest)) {
    if (!llvm::is_contained(indexing.windowDims, static_cast<int64_t>(dim)))
      b.requireEqual(size, limit);
    else if (!(limit - size).getConstant())
      b.require(b.less(size, limit + 1), "an update is larger than its input");
  }
  b.requireSameShape(results);
  b.requireSameShape(updates);

  bool usesKernel = FastPaths;
  if (usesKernel && !isEmpty(updates.front())) {
    if (isScalarRegion(combiner))
      return emitScatterKernel(b, op, results, indices, updates);
    remarkSlowPath(op.getLoc(), "ScatterKernel")
        << "applies one update at a time outside any kernel, since its "
           "update_computation has an op that is not elementwise";
  }
  return b.loopNest(
      updateSizes, results, [&](Indices position, ValueRange carried) {
        ScatterTarget target =
            getScatterTarget(b, op, indices, inputSizes, position);
        auto update = [&] {
          Values operands = b.extractAll(carried, target.position);
          operands.append(b.extractAll(updates, position));
          Values updated = inlineRegion(b, combiner, operands);
          for (auto [value, tensor] : llvm::zip_equal(updated, carried))
            value = b.insert(value, tensor, target.position);
          return updated;
        };
        return b.when(target.inBounds, update, carried);
      });
}

void lowering::addIndexingLowerings(Lowerings &lowerings) {
  lowerings.add(lowerDynamicGather);
  lowerings.add(lowerGather);
  lowerings.add(lowerings.options.fastPaths ? lowerScatter<true>
                                            : lowerScatter<false>);
}
