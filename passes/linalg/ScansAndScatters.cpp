// Scans and scatters as kernels, since Linalg has no op for either.

#include "passes/linalg/FastPaths.h"

#include "passes/fusion/BlockedAccumulator.h"
#include "passes/linalg/Indexing.h"
#include "passes/linalg/Launches.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Reducer.h"
#include "passes/linalg/Regions.h"
#include "passes/linalg/scalar/ScalarOps.h"
#include "passes/support/Nests.h"
#include "passes/support/Remarks.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;
using vector::CombiningKind;

/// The value of an operand that was a constant before it was lowered, or null.
static DenseElementsAttr getConstant(Value value) {
  while (auto cast = value.getDefiningOp<UnrealizedConversionCastOp>())
    value = cast.getInputs().front();
  DenseElementsAttr known;
  TypedAttr scalar;
  auto fill = value.getDefiningOp<linalg::FillOp>();
  auto type = cast<ShapedType>(value.getType());
  if (fill && type.hasStaticShape() &&
      matchPattern(fill.value(), m_Constant(&scalar)))
    return DenseElementsAttr::get(type, scalar);
  matchPattern(value, m_Constant(&known));
  return known;
}

//===----------------------------------------------------------------------===//
// Scatter
//===----------------------------------------------------------------------===//

/// Whether two updates that differ along `axis` may land on one element.
static bool mayCollide(mhlo::ScatterOp op, ArrayRef<Index> updateSizes,
                       int64_t axis) {
  SliceIndexing indexing(op.getScatterDimensionNumbers());
  bool isOneWindow = llvm::all_of(llvm::enumerate(updateSizes), [&](auto size) {
    return llvm::is_contained(indexing.windowDims,
                              static_cast<int64_t>(size.index())) ||
           size.value().is(1);
  });
  if (isOneWindow)
    return false;
  // They cannot where the axis alone decides a subscript of the operand.
  Indices step(updateSizes.size());
  step[axis] = 1;
  Indices moved = indexing.getOffsets(step, getRank(op.getInputs().front()));
  for (auto [dim, offset] : llvm::enumerate(moved))
    if (offset.is(1))
      return llvm::is_contained(indexing.indexedDims,
                                static_cast<int64_t>(dim));
  return true;
}

/// The offsets of a scatter that overwrites one window at a known place.
static std::optional<Indices> getKnownWindow(mhlo::ScatterOp op) {
  SliceIndexing indexing(op.getScatterDimensionNumbers());
  Block &combiner = op.getUpdateComputation().front();
  auto input = cast<ShapedType>(op.getInputs().front().getType());
  auto update = cast<ShapedType>(op.getUpdates().front().getType());
  auto starts = dyn_cast_or_null<DenseIntElementsAttr>(
      getConstant(op.getScatterIndices()));
  if (op.getNumResults() != 1 || !input.hasStaticShape() ||
      !update.hasStaticShape() ||
      combiner.getTerminator()->getOperand(0) != combiner.getArgument(1) ||
      static_cast<int64_t>(indexing.windowDims.size()) != input.getRank() ||
      update.getRank() != input.getRank() || !starts)
    return std::nullopt;
  Indices offsets(input.getRank());
  for (auto [dim, start] : llvm::zip(indexing.indexedDims, starts)) {
    if (start.isNegative() ||
        start.ugt(input.getDimSize(dim) - update.getDimSize(dim)))
      return std::nullopt;
    offsets[dim] = start.getSExtValue();
  }
  return offsets;
}

/// A large splat with one update to each row, as in the gradient of a
/// cross-entropy loss, is a choice by index that its consumers can compute.
/// Gives null for any other scatter.
static Value emitOneHotScatter(LinalgBuilder &b, mhlo::ScatterOp op,
                               Value input, Value indices, Value updates) {
  constexpr int64_t kMinElementCount = 1 << 20;
  SliceIndexing indexing(op.getScatterDimensionNumbers());
  auto fill = input.getDefiningOp<linalg::FillOp>();
  auto type = cast<ShapedType>(input.getType());
  auto updatesType = cast<ShapedType>(updates.getType());
  if (!fill || op.getNumResults() != 1 || isAnnotated(op) ||
      !type.hasStaticShape() || !updatesType.hasStaticShape() ||
      type.getNumElements() < kMinElementCount ||
      indexing.indexedDims.size() != 1 ||
      std::ssize(indexing.operandBatchingDims) != type.getRank() - 1)
    return nullptr;
  int64_t dim = indexing.indexedDims[0];
  if (updatesType.getNumElements() * type.getDimSize(dim) !=
      type.getNumElements())
    return nullptr;

  Indices sizes = b.sizes(input), updateSizes = b.sizes(updates);
  Type element = type.getElementType();
  Values perRow =
      b.generate(updateSizes, {b.getI64Type(), element}, [&](Indices position) {
        ScatterTarget target =
            getScatterTarget(b, op, indices, sizes, position);
        Values operands{fill.value(), b.extract(updates, position)};
        return Values{b.integer(b.getI64Type(), target.position[dim]),
                      inlineRegion(b, op.getUpdateComputation(), operands)[0]};
      });
  // Only an axis of the updates that is a batch axis has more than one element.
  SmallVector<AffineExpr> row(updateSizes.size(), b.getAffineConstantExpr(0));
  for (int64_t axis : llvm::seq(updatesType.getRank())) {
    Indices step(updateSizes.size());
    step[axis] = 1;
    for (auto [moved, offset] :
         llvm::enumerate(indexing.getOffsets(step, type.getRank())))
      if (offset.is(1) && !updateSizes[axis].is(1))
        row[axis] = b.getAffineDimExpr(moved);
  }
  return b.generic({Access{perRow[0], row}, Access{perRow[1], row}},
                   Access{b.empty(sizes, element), b.loopDims(sizes.size())},
                   [&](ValueRange x) {
                     Expr isTarget =
                         b.expr(x[0]) ==
                         b.integer(b.getI64Type(), b.loopIndex(dim));
                     return Values{b.select(isTarget, x[1], fill.value())};
                   })[0];
}

Values lowering::emitScatterKernel(LinalgBuilder &b, mhlo::ScatterOp op,
                                   ValueRange inputs, Value indices,
                                   ValueRange updates) {
  if (std::optional<Indices> offsets = getKnownWindow(op))
    return {b.insertSlice(updates[0], inputs[0], *offsets)};
  if (Value chosen = emitOneHotScatter(b, op, inputs[0], indices, updates[0]))
    return {chosen};
  Indices inputSizes = b.sizes(inputs[0]), updateSizes = b.sizes(updates[0]);
  auto update = [&](Indices position, ValueRange buffers) {
    ScatterTarget target =
        getScatterTarget(b, op, indices, inputSizes, position);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(
        scf::IfOp::create(b, target.inBounds).thenBlock());
    kernel::Subscripts at = toSubscripts(b, target.position);
    Values operands;
    for (Value buffer : buffers)
      operands.push_back(kernel::createLoad(b, b.getLoc(), buffer, at));
    operands.append(b.extractAll(updates, position));
    for (auto [value, buffer] : llvm::zip_equal(
             inlineRegion(b, op.getUpdateComputation(), operands), buffers))
      kernel::createStore(b, b.getLoc(), value, buffer, at);
  };
  return buildLaunch(
      b, inputs, updateSizes,
      [&](int64_t axis) { return mayCollide(op, updateSizes, axis); }, update);
}

//===----------------------------------------------------------------------===//
// Scan
//===----------------------------------------------------------------------===//

/// The kind of `(a, b) -> a op b`, if `init` is its neutral element.
static std::optional<CombiningKind> matchCombiner(Region &body, Value init,
                                                  const Index &length) {
  Block &block = body.front();
  Operation *op = block.getTerminator()->getOperand(0).getDefiningOp();
  DenseElementsAttr known = getConstant(init);
  Type element = getElementTypeOrSelf(init);
  if (!op || op->getNumOperands() != 2 ||
      !llvm::is_contained(op->getOperands(), block.getArgument(0)) ||
      !llvm::is_contained(op->getOperands(), block.getArgument(1)) || !known ||
      !element.isIntOrFloat() || element.isInteger(1) ||
      element != getArgumentElementType(body, 0))
    return std::nullopt;

  bool isFloat = isa<FloatType>(element);
  bool isUnsigned = element.isUnsignedInteger();
  if (isa<mhlo::MaxOp>(op))
    return isFloat      ? CombiningKind::MAXIMUMF
           : isUnsigned ? CombiningKind::MAXUI
                        : CombiningKind::MAXSI;
  if (isa<mhlo::MinOp>(op))
    return isFloat      ? CombiningKind::MINIMUMF
           : isUnsigned ? CombiningKind::MINUI
                        : CombiningKind::MINSI;
  auto equals = [&](int64_t n) {
    return isFloat ? known.getSplatValue<APFloat>().isExactlyValue(n) ||
                         (n == 0 && known.getSplatValue<APFloat>().isZero())
                   : known.getSplatValue<APInt>() == n;
  };
  if (isa<mhlo::AddOp>(op) && equals(0))
    return CombiningKind::ADD;
  if (isa<mhlo::MulOp>(op) && equals(1) &&
      (getAccumulatorType(element) == element ||
       Reducer::shouldWiden(body, length)))
    return CombiningKind::MUL;
  return std::nullopt;
}

/// Whether `init` is what no sum, product or log-sum-exp is changed by.
static bool looksNeutral(Region &body, Value init) {
  DenseElementsAttr known = getConstant(init);
  if (!known || getElementTypeOrSelf(init) != getArgumentElementType(body, 0))
    return false;
  if (isa<FloatType>(known.getElementType()))
    return known.getSplatValue<APFloat>().isInfinity();
  if (isa<ComplexType>(known.getElementType()) && !isSumRegion(body)) {
    auto value = known.getSplatValue<std::complex<APFloat>>();
    return value.real().isExactlyValue(1) && value.imag().isZero() &&
           body.front()
               .getTerminator()
               ->getOperand(0)
               .getDefiningOp<mhlo::MulOp>();
  }
  return isSumRegion(body) &&
         llvm::all_of(known.getRawData(), [](char byte) { return byte == 0; });
}

namespace {
struct ScanAxis {
  int64_t dim;
  bool isReversed;
  /// What must be zero, and can be checked only at run time.
  Indices differences;
};
} // namespace

/// Matches a window that spans all the elements up to, or from, its own.
static std::optional<ScanAxis> matchScan(const Window &window,
                                         ArrayRef<Index> sizes) {
  std::optional<ScanAxis> found;
  for (const auto &[dim, axis, size] : llvm::enumerate(window.axes, sizes)) {
    const Padding &padding = axis.padding;
    if (!axis.stride.is(1) || !axis.dilation.is(1) || !padding.interior.is(0))
      return std::nullopt;
    if (axis.size.is(1) && padding.low.is(0) && padding.high.is(0))
      continue;
    bool isReversed = padding.low.is(0);
    if (found || !(isReversed || padding.high.is(0)))
      return std::nullopt;
    found = {static_cast<int64_t>(dim), isReversed, {}};
    for (const Index &difference :
         {axis.size - size, padding.low + padding.high + 1 - size}) {
      if (!difference.getConstant())
        found->differences.push_back(difference);
      else if (!difference.is(0))
        return std::nullopt;
    }
  }
  return found;
}

/// `position`, with the scan's element number `step` along its axis.
static Indices locateStep(Indices position, const ScanAxis &axis,
                          const Index &length, const Index &step) {
  position[axis.dim] = axis.isReversed ? length - 1 - step : step;
  return position;
}

/// A scan by one arithmetic op, which the back ends run in lanes and blocks.
static Value emitPrefixScan(LinalgBuilder &b, ValueRange operands,
                            CombiningKind kind, const ScanAxis &axis) {
  Value input = operands[0];
  Indices sizes = b.sizes(input);
  Type element = getElementTypeOrSelf(input),
       wide = getAccumulatorType(element);
  auto convert = [&](Value value, Type from, Type to) {
    return from == to ? value : buildConvert(b, b.getLoc(), value, from, to);
  };
  Value init = convert(b.extract(operands[1]), element, wide);
  auto scanLanes = [&](Indices position, ValueRange buffers) {
    position = locateStep(position, axis, sizes[axis.dim], position[axis.dim]);
    Value total = kernel::PrefixOp::create(
        b, kind, convert(b.extract(input, position), element, wide));
    total = vector::makeArithReduction(b, b.getLoc(), kind, init, total);
    kernel::createStore(b, b.getLoc(), convert(total, wide, element),
                        buffers[0], toSubscripts(b, position));
  };
  auto isAxis = [&](int64_t dim) { return dim == axis.dim; };
  return buildLaunch(b, b.empty(sizes, element), sizes, isAxis, scanLanes)[0];
}

/// A scan by any body. A long one scans blocks in parallel, then scans their
/// totals, in up to `levelCount` - 1 further levels, and combines the two.
static Value emitGeneralScan(LinalgBuilder &b, Reducer &reducer, Value input,
                             const ScanAxis &axis, int64_t levelCount) {
  constexpr int64_t kLength = kernel::kBlockLength;
  Indices sizes = b.sizes(input), blockSizes = sizes;
  Type element = getElementTypeOrSelf(input);
  Index length = sizes[axis.dim];
  bool hasBlocks = levelCount > 1 && mayExceed(length, 2 * kLength);
  blockSizes[axis.dim] = hasBlocks ? length.ceilDiv(kLength) : 1;
  // The body's operands keep the order that they have in `input`.
  auto extend = [&](Value total, Value next) {
    return axis.isReversed ? reducer.combine(next, total)
                           : reducer.combine(total, next);
  };

  auto scanBlock = [&](Indices block, ValueRange buffers) {
    auto scanElement = [&](Index offset, ValueRange total) {
      Index step = block[axis.dim] * kLength + offset;
      auto update = [&] {
        Indices position = locateStep(block, axis, length, step);
        Values next = extend(total[0], b.extract(input, position));
        kernel::createStore(b, b.getLoc(), next[0], buffers[0],
                            toSubscripts(b, position));
        return next;
      };
      // A guard, unlike a shorter last block, lets blocks share a vector.
      return !hasBlocks || (length % kLength).is(0)
                 ? update()
                 : b.when(b.less(step, length), update, total);
    };
    b.loop(hasBlocks ? kLength : length, reducer.inits, scanElement);
  };
  Value scanned = buildLaunch(
      b, b.empty(sizes, element), blockSizes, [](int64_t) { return false; },
      scanBlock)[0];
  if (!hasBlocks)
    return scanned;

  // No element depends on the total of the last block.
  Index totalCount = (blockSizes[axis.dim] - 1).max(0);
  blockSizes[axis.dim] = totalCount;
  Value totals = b.generate(blockSizes, element, [&](Indices position) {
    Index block =
        locateStep(position, axis, totalCount, position[axis.dim])[axis.dim];
    return b.extract(scanned, locateStep(position, axis, length,
                                         block * kLength + (kLength - 1)));
  });
  totals = emitGeneralScan(b, reducer, totals, axis, levelCount - 1);
  return b.generate(sizes, element, [&](Indices position) {
    Index block =
        locateStep(position, axis, length, position[axis.dim])[axis.dim] /
        kLength;
    Value partial = b.extract(scanned, position);
    auto addEarlierBlocks = [&] {
      return extend(
          b.extract(totals, locateStep(position, axis, totalCount, block - 1)),
          partial);
    };
    return b.when(b.less(0, block), addEarlierBlocks, partial)[0];
  });
}

Values lowering::emitScanOrReduceWindow(LinalgBuilder &b, ValueRange operands,
                                        ValueRange originals,
                                        const Window &window, Region &body) {
  auto emitGeneral = [&] {
    return emitReduceWindow(b, operands, originals.getTypes(), window, body);
  };
  auto refuse = [&](StringRef reason) {
    if (InFlightRemark remark = remarkSlowPath(b.getLoc(), "Scan"))
      remark << ("takes quadratic time, since " + reason).str();
    return emitGeneral();
  };
  std::optional<ScanAxis> axis = matchScan(window, b.sizes(operands[0]));
  if (!axis)
    return emitGeneral();
  if (operands.size() != 2)
    return refuse("it has more than one input");
  if (!isScalarRegion(body))
    return refuse("its body has an op that is not elementwise");
  const Index &length = window.axes[axis->dim].size;
  std::optional<CombiningKind> kind = matchCombiner(body, originals[1], length);
  if (!kind && !looksNeutral(body, originals[1]))
    return refuse("its initial value is not a constant that is the neutral "
                  "element of its body");
  auto emitScan = [&] {
    if (kind)
      return emitPrefixScan(b, operands, *kind, *axis);
    Reducer reducer(b, body, operands, originals.getTypes(), length);
    return reducer.finish({emitGeneralScan(b, reducer, reducer.inputs[0], *axis,
                                           kernel::kDynamicLevelCount)})[0];
  };
  if (axis->differences.empty())
    return {emitScan()};

  Expr isScan = b.boolean(true);
  for (const Index &difference : axis->differences)
    isScan = isScan & b.equal(difference, 0);
  auto input = cast<RankedTensorType>(operands[0].getType());
  SmallVector<int64_t> shape(input.getShape());
  shape[axis->dim] = ShapedType::kDynamic;
  Type type = input.clone(shape);
  auto branch = scf::IfOp::create(b, type, isScan, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, b.castTo(emitScan(), type));
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, b.castTo(emitGeneral()[0], type));
  return branch.getResults();
}
