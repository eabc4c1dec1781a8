// Ops that move elements and compute nothing.

#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/support/Limits.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

/// result[d0, d1, ...] = input.
static Value copyElements(LinalgBuilder &b, const Access &input,
                          ArrayRef<Index> sizes) {
  Value init = b.empty(sizes, getElementTypeOrSelf(input.tensor));
  return b.generic(input, Access{init, b.loopDims(sizes.size())},
                   [](ValueRange x) { return Values{x[0]}; })[0];
}

/// Axis i of `operand` becomes axis dims[i] of the result. `keptAxes` are
/// promised not to grow.
static Value emitBroadcast(LinalgBuilder &b, Value operand,
                           ArrayRef<int64_t> dims, ArrayRef<Index> sizes,
                           bool usePrimitiveOps,
                           ArrayRef<int64_t> keptAxes = {}) {
  Type element = getElementTypeOrSelf(operand);
  DenseElementsAttr constant;
  if ((dims.empty() && matchPattern(operand, m_Constant(&constant))) ||
      operand.getDefiningOp<linalg::FillOp>())
    return b.fill(sizes, b.extract(operand));

  Indices from = b.sizes(operand);
  Access input{operand, {}};
  SmallVector<std::optional<Expr>> growsIf(dims.size());
  for (auto [axis, dim] : llvm::enumerate(dims)) {
    const Index &size = from[axis];
    bool grows = size.is(1) && !sizes[dim].is(1);
    input.indices.push_back(grows ? b.getAffineConstantExpr(0)
                                  : b.getAffineDimExpr(dim));
    if (!size.getConstant() && !size.is(sizes[dim]) &&
        !llvm::is_contained(keptAxes, static_cast<int64_t>(axis)))
      growsIf[axis] = b.equal(size, 1);
  }

  if (llvm::any_of(growsIf, [](auto &known) { return known.has_value(); })) {
    for (auto [size, dim, grows] : llvm::zip_equal(from, dims, growsIf))
      if (!size.is(1))
        b.require(b.equal(size, sizes[dim]) | grows.value_or(b.boolean(false)),
                  "a broadcast axis has neither size 1 nor the result's size");
    return b.generate(sizes, element, [&](Indices position) {
      Indices source;
      for (auto [size, dim, grows] : llvm::zip_equal(from, dims, growsIf))
        source.push_back(size.is(1) ? 0
                         : grows    ? b.choose(*grows, 0, position[dim])
                                    : position[dim]);
      return b.extract(operand, source);
    });
  }

  bool onlyAddsAxes = llvm::is_sorted(dims) &&
                      llvm::all_of(llvm::enumerate(dims), [&](auto axis) {
                        return from[axis.index()].is(sizes[axis.value()]);
                      });
  if (onlyAddsAxes && dims.size() == sizes.size())
    return operand;
  if (!onlyAddsAxes || !usePrimitiveOps)
    return copyElements(b, input, sizes);
  SmallVector<int64_t> added;
  for (int64_t dim : llvm::seq<int64_t>(sizes.size()))
    if (!llvm::is_contained(dims, dim))
      added.push_back(dim);
  operand = b.castTo(operand, getTensorType(from, element));
  return linalg::BroadcastOp::create(b, operand, b.empty(sizes, element), added)
      ->getResult(0);
}

template <bool UsePrimitiveOps>
static Lowered lowerBroadcast(LinalgBuilder &b, mhlo::BroadcastOp op,
                              mhlo::BroadcastOpAdaptor in) {
  Indices sizes = getIndices(op.getBroadcastSizes());
  int64_t added = sizes.size();
  sizes.append(b.sizes(in.getOperand()));
  return emitBroadcast(b, in.getOperand(),
                       llvm::to_vector(llvm::seq<int64_t>(added, sizes.size())),
                       sizes, UsePrimitiveOps);
}

template <bool UsePrimitiveOps>
static Lowered lowerBroadcastInDim(LinalgBuilder &b, mhlo::BroadcastInDimOp op,
                                   mhlo::BroadcastInDimOpAdaptor in) {
  SmallVector<int64_t> dims = getInts(op.getBroadcastDimensions());
  ArrayRef<int64_t> shape = cast<ShapedType>(op.getType()).getShape();
  for (int64_t dim : llvm::seq<int64_t>(shape.size()))
    if (ShapedType::isDynamic(shape[dim]) && !llvm::is_contained(dims, dim))
      return Lowered::refuse("adds an axis of unknown size");
  Indices sizes(shape);
  for (auto [axis, dim] : llvm::enumerate(dims))
    if (ShapedType::isDynamic(shape[dim]))
      sizes[dim] = b.size(in.getOperand(), axis);
  return emitBroadcast(b, in.getOperand(), dims, sizes, UsePrimitiveOps);
}

template <bool UsePrimitiveOps>
static Lowered
lowerDynamicBroadcastInDim(LinalgBuilder &b, mhlo::DynamicBroadcastInDimOp op,
                           mhlo::DynamicBroadcastInDimOpAdaptor in) {
  Indices sizes = b.readShape(in.getOutputDimensions(),
                              op.getOutputDimensions(), op.getType());
  return emitBroadcast(b, in.getOperand(), getInts(op.getBroadcastDimensions()),
                       sizes, UsePrimitiveOps,
                       getInts(op.getKnownNonexpandingDimensionsAttr()));
}

template <bool UsePrimitiveOps>
static Lowered lowerTranspose(LinalgBuilder &b, mhlo::TransposeOp op,
                              mhlo::TransposeOpAdaptor in) {
  Value operand = in.getOperand();
  SmallVector<int64_t> permutation = getInts(op.getPermutation());
  Indices from = b.sizes(operand), sizes;
  for (int64_t axis : permutation)
    sizes.push_back(from[axis]);
  if (!UsePrimitiveOps)
    return emitBroadcast(b, operand, invertPermutationVector(permutation),
                         sizes, /*usePrimitiveOps=*/false);
  Type element = getElementTypeOrSelf(operand);
  operand = b.castTo(operand, getTensorType(from, element));
  return linalg::TransposeOp::create(b, operand, b.empty(sizes, element),
                                     permutation)
      ->getResult(0);
}

static Lowered lowerReverse(LinalgBuilder &b, mhlo::ReverseOp op,
                            mhlo::ReverseOpAdaptor in) {
  return b.reverse(in.getOperand(), getInts(op.getDimensions()));
}

static Lowered lowerReshape(LinalgBuilder &b, mhlo::ReshapeOp op,
                            mhlo::ReshapeOpAdaptor in) {
  auto type = cast<ShapedType>(op.getType());
  if (type.getNumDynamicDims() > 1)
    return Lowered::refuse("has several axes of unknown size");
  Indices sizes(type.getShape());
  // A bounded axis takes the elements that the others leave.
  for (Index &size : sizes) {
    if (!size.is(ShapedType::kDynamic))
      continue;
    size = 1;
    size = getProduct(b.sizes(in.getOperand())) / getProduct(sizes).max(1);
  }
  return b.reshape(in.getOperand(), sizes);
}

/// The dimensions from major to minor, given a layout from minor to major.
static std::optional<SmallVector<int64_t>> getMemoryOrder(Attribute layout,
                                                          int64_t rank) {
  if (!layout)
    return llvm::to_vector(llvm::seq(rank));
  if (!isa<DenseIntElementsAttr, DenseI64ArrayAttr>(layout))
    return std::nullopt;
  SmallVector<int64_t> order = getInts(layout);
  std::reverse(order.begin(), order.end());
  if (!std::ranges::is_permutation(order, llvm::to_vector(llvm::seq(rank))))
    return std::nullopt;
  return order;
}

/// The elements keep their order in memory.
static Lowered lowerBitcast(LinalgBuilder &b, mhlo::BitcastOp op,
                            mhlo::BitcastOpAdaptor in) {
  auto type = cast<ShapedType>(op.getType());
  Value operand = in.getOperand();
  Type from = getElementTypeOrSelf(operand);
  Type to = getSignlessType(type.getElementType());
  if (!type.hasStaticShape() ||
      (from != to && !arith::BitcastOp::areCastCompatible(from, to)))
    return Lowered::refuse("is not a reshape to a static shape with elements "
                           "of the same width");
  auto sourceOrder =
      getMemoryOrder(op->getAttr("source_layout"), getRank(operand));
  auto resultOrder =
      getMemoryOrder(op->getAttr("result_layout"), type.getRank());
  if (!sourceOrder || !resultOrder)
    return Lowered::refuse("has a source_layout or a result_layout that is "
                           "not a permutation of the dimensions");
  if (from != to)
    operand = b.map(operand, to, [&](ValueRange x) -> Value {
      return arith::BitcastOp::create(b, to, x[0]);
    });
  Value stored =
      emitBroadcast(b, operand, invertPermutationVector(*sourceOrder),
                    applyPermutation(b.sizes(operand), *sourceOrder),
                    /*usePrimitiveOps=*/false);
  Indices sizes(type.getShape());
  return emitBroadcast(b,
                       b.reshape(stored, applyPermutation(sizes, *resultOrder)),
                       *resultOrder, sizes, /*usePrimitiveOps=*/false);
}

static Lowered lowerDynamicReshape(LinalgBuilder &b, mhlo::DynamicReshapeOp op,
                                   mhlo::DynamicReshapeOpAdaptor in) {
  return b.reshape(
      in.getOperand(),
      b.readShape(in.getOutputShape(), op.getOutputShape(), op.getType()));
}

static Value emitSlice(LinalgBuilder &b, Value operand, ArrayRef<Index> starts,
                       ArrayRef<Index> limits, ArrayRef<Index> strides,
                       Type resultType) {
  Indices sizes;
  for (auto [start, limit, stride, size] :
       llvm::zip_equal(starts, limits, strides, b.sizes(operand))) {
    if (!start.getConstant() || !limit.getConstant() || !size.getConstant() ||
        !stride.getConstant())
      b.require(b.inRange(start, limit + 1) & b.inRange(limit, size + 1) &
                    b.less(0, stride),
                "a slice lies outside its operand, or has no positive stride");
    sizes.push_back((limit - start).ceilDiv(stride.min(kMostElements)));
  }
  return b.slice(operand, starts, b.refine(sizes, resultType), strides);
}

static Lowered lowerSlice(LinalgBuilder &b, mhlo::SliceOp op,
                          mhlo::SliceOpAdaptor in) {
  return emitSlice(b, in.getOperand(), getIndices(op.getStartIndices()),
                   getIndices(op.getLimitIndices()),
                   getIndices(op.getStrides()), op.getType());
}

static Lowered lowerRealDynamicSlice(LinalgBuilder &b,
                                     mhlo::RealDynamicSliceOp op,
                                     mhlo::RealDynamicSliceOpAdaptor in) {
  Indices starts = b.readIndices(in.getStartIndices(), op.getStartIndices());
  Indices limits = b.readIndices(in.getLimitIndices(), op.getLimitIndices());
  Indices strides = b.readIndices(in.getStrides(), op.getStrides());
  // Constant operands are not verified, so they are checked as unknown ones.
  for (auto [start, limit, stride, size] :
       llvm::zip_equal(starts, limits, strides, b.sizes(in.getOperand()))) {
    int64_t first = start.getConstant().value_or(0);
    int64_t last = limit.getConstant().value_or(first);
    if (first >= 0 && first <= last &&
        last <= size.getConstant().value_or(last) &&
        stride.getConstant().value_or(1) > 0)
      continue;
    b.require(b.boolean(false),
              "a slice lies outside its operand, or has no positive stride");
    Indices sizes(cast<ShapedType>(op.getType()).getShape());
    for (Index &extent : sizes)
      extent = extent.max(0);
    return b.empty(sizes, getElementTypeOrSelf(in.getOperand()));
  }
  return emitSlice(b, in.getOperand(), starts, limits, strides, op.getType());
}

/// Moves `starts` so that a slice of `sizes` lies inside `operand`.
static Indices clampStarts(LinalgBuilder &b, Value operand, ValueRange starts,
                           ValueRange originals, ArrayRef<Index> sizes) {
  Indices offsets;
  for (auto [start, original, size, available] :
       llvm::zip_equal(starts, originals, sizes, b.sizes(operand))) {
    Index slack = available - size;
    if (!slack.getConstant())
      b.require(b.less(-1, slack), "a slice is larger than its operand");
    offsets.push_back(
        b.toIndex(b.extract(start), getElementTypeOrSelf(original), 0, slack));
  }
  return offsets;
}

static Lowered lowerDynamicSlice(LinalgBuilder &b, mhlo::DynamicSliceOp op,
                                 mhlo::DynamicSliceOpAdaptor in) {
  Indices sizes = getIndices(op.getSliceSizes());
  return b.slice(in.getOperand(),
                 clampStarts(b, in.getOperand(), in.getStartIndices(),
                             op.getStartIndices(), sizes),
                 sizes);
}

static Lowered lowerDynamicUpdateSlice(LinalgBuilder &b,
                                       mhlo::DynamicUpdateSliceOp op,
                                       mhlo::DynamicUpdateSliceOpAdaptor in) {
  return b.insertSlice(in.getUpdate(), in.getOperand(),
                       clampStarts(b, in.getOperand(), in.getStartIndices(),
                                   op.getStartIndices(),
                                   b.sizes(in.getUpdate())));
}

static Value emitPad(LinalgBuilder &b, Value operand, Value value,
                     ArrayRef<Index> lows, ArrayRef<Index> highs,
                     ArrayRef<Index> interiors, Type resultType) {
  SmallVector<Padding, 4> padding;
  for (auto [low, high, interior] : llvm::zip_equal(lows, highs, interiors)) {
    if (interior.getConstant().value_or(-1) < 0)
      b.require(b.less(-1, interior), "interior padding is negative");
    padding.push_back({low, high, interior.max(0)});
  }
  Value padded = b.pad(operand, b.extract(value), padding);
  b.refine(b.sizes(padded), resultType);
  return padded;
}

static Lowered lowerPad(LinalgBuilder &b, mhlo::PadOp op,
                        mhlo::PadOpAdaptor in) {
  return emitPad(b, in.getOperand(), in.getPaddingValue(),
                 getIndices(op.getEdgePaddingLow()),
                 getIndices(op.getEdgePaddingHigh()),
                 getIndices(op.getInteriorPadding()), op.getType());
}

static Lowered lowerDynamicPad(LinalgBuilder &b, mhlo::DynamicPadOp op,
                               mhlo::DynamicPadOpAdaptor in) {
  Indices lows = b.readIndices(in.getEdgePaddingLow(), op.getEdgePaddingLow());
  Indices highs =
      b.readIndices(in.getEdgePaddingHigh(), op.getEdgePaddingHigh());
  return emitPad(
      b, in.getOperand(), in.getPaddingValue(), lows, highs,
      b.readIndices(in.getInteriorPadding(), op.getInteriorPadding()),
      op.getType());
}

template <bool UseSparseOps>
static Lowered lowerConcatenate(LinalgBuilder &b, mhlo::ConcatenateOp op,
                                mhlo::ConcatenateOpAdaptor in) {
  int64_t dim = op.getDimension();
  if constexpr (UseSparseOps)
    if (sparse_tensor::hasAnySparseOperandOrResult(op))
      return sparse_tensor::ConcatenateOp::create(
                 b,
                 cast<ShapedType>(op.getType())
                     .clone(getElementTypeOrSelf(in.getOperands().front())),
                 in.getOperands(), b.getIndexAttr(dim))
          .getResult();

  Values parts;
  Indices first = b.sizes(in.getOperands().front());
  for (Value operand : in.getOperands()) {
    for (int64_t axis : llvm::seq(getRank(operand)))
      if (axis != dim)
        b.requireEqual(first[axis], b.size(operand, axis));
    if (cast<ShapedType>(operand.getType()).getDimSize(dim) != 0)
      parts.push_back(operand);
  }
  if (parts.size() <= 1)
    return parts.empty() ? in.getOperands().front() : parts.front();
  return tensor::ConcatOp::create(b, dim, parts).getResult();
}

/// The tensor shrinks to its new size, or grows by elements of no set value.
static Lowered lowerSetDimensionSize(LinalgBuilder &b,
                                     mhlo::SetDimensionSizeOp op,
                                     mhlo::SetDimensionSizeOpAdaptor in) {
  Value operand = in.getOperand();
  int64_t dim = op.getDimension();
  Index size = b.readIndices(in.getSize(), op.getSize()).front();
  b.require(b.less(-1, size), "a size is negative");
  SmallVector<Padding, 4> padding(getRank(operand));
  padding[dim].high = size.max(0) - b.size(operand, dim);
  return b.pad(operand, b.zero(getElementTypeOrSelf(operand)), padding);
}

template <bool UsePrimitiveOps>
static void addBroadcastLowerings(Lowerings &lowerings) {
  lowerings.add(lowerBroadcast<UsePrimitiveOps>);
  lowerings.add(lowerBroadcastInDim<UsePrimitiveOps>);
  lowerings.add(lowerDynamicBroadcastInDim<UsePrimitiveOps>);
  lowerings.add(lowerTranspose<UsePrimitiveOps>);
}

void lowering::addDataMovementLowerings(Lowerings &lowerings) {
  if (lowerings.options.enablePrimitiveOps)
    addBroadcastLowerings<true>(lowerings);
  else
    addBroadcastLowerings<false>(lowerings);
  lowerings.add(lowerings.options.enableSparseOps ? lowerConcatenate<true>
                                                  : lowerConcatenate<false>);
  lowerings.add(lowerBitcast);
  lowerings.add(lowerDynamicPad);
  lowerings.add(lowerDynamicReshape);
  lowerings.add(lowerDynamicSlice);
  lowerings.add(lowerDynamicUpdateSlice);
  lowerings.add(lowerPad);
  lowerings.add(lowerRealDynamicSlice);
  lowerings.add(lowerReshape);
  lowerings.add(lowerReverse);
  lowerings.add(lowerSetDimensionSize);
  lowerings.add(lowerSlice);
}
