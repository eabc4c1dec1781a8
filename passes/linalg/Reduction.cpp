// reduce, reduce_window and select_and_scatter.

#include "passes/linalg/Reduction.h"

#include "passes/linalg/FastPaths.h"
#include "passes/linalg/Launches.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Reducer.h"
#include "passes/linalg/Regions.h"
#include "passes/linalg/Window.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

namespace {
/// The elements that go into the result at `position`, by their `offsets` along
/// the reduced axes.
using ElementReader =
    function_ref<Values(const Indices &position, const Indices &offsets)>;
} // namespace

/// Results of `sizes`, each of which is folded from a box of `lengths`.
static Values generateFolds(LinalgBuilder &b, Reducer &reducer,
                            ArrayRef<Index> sizes, ArrayRef<Index> lengths,
                            ElementReader getElements,
                            Value usesInits = nullptr) {
  return b.generate(
      sizes, ValueRange(reducer.inits).getTypes(), [&](Indices position) {
        return reducer.fold(
            lengths,
            [&](Indices offsets) { return getElements(position, offsets); },
            usesInits);
      });
}

/// The same, through tensors of the results of consecutive parts of each box.
static Values generateFoldsOfParts(LinalgBuilder &b, Reducer &reducer,
                                   const Indices &sizes,
                                   ArrayRef<Index> lengths,
                                   ElementReader getElements, Expr usesInits) {
  // Parts are about as long as they are many, which balances the two steps.
  constexpr int64_t kMaxPart = 256, kMaxPartCount = 1024,
                    kMaxDynamicPartCount = 8192;
  Index length = getProduct(lengths), partLength;
  if (std::optional<int64_t> known = length.getConstant())
    partLength = std::min<int64_t>(std::sqrt(*known), kMaxPart);
  else
    partLength = length.ceilDiv(kMaxDynamicPartCount).max(kMaxPart);
  Index partCount = length.ceilDiv(partLength);
  Indices partSizes = sizes;
  partSizes.insert(partSizes.begin(), partCount);

  auto foldPart = [&](Indices position, ValueRange buffers) {
    kernel::Subscripts at = toSubscripts(b, position);
    Index part = position.front(), start = part * partLength;
    position.erase(position.begin());
    auto getPartElements = [&](Indices step) {
      Index rest = start + step[0];
      Indices offsets(lengths.size());
      for (size_t dim = lengths.size() - 1; dim > 0; --dim) {
        offsets[dim] = rest % lengths[dim];
        rest = rest / lengths[dim];
      }
      offsets[0] = rest;
      return getElements(position, offsets);
    };
    bool isEven = length.getConstant() && (length % partLength).is(0);
    Values totals =
        reducer.fold(isEven ? partLength : partLength.min(length - start),
                     getPartElements, usesInits & b.equal(part, 0));
    for (auto [total, buffer] : llvm::zip_equal(totals, buffers))
      kernel::createStore(b, b.getLoc(), total, buffer, at);
  };
  // Unlike a Linalg op, a launch is never fused into the loop that reads it.
  Values parts;
  for (Value init : reducer.inits)
    parts.push_back(b.empty(partSizes, init.getType()));
  parts =
      buildLaunch(b, parts, partSizes, [](int64_t) { return false; }, foldPart);
  auto getPart = [&](Indices position, const Indices &part) {
    position.insert(position.begin(), part[0]);
    return b.extractAll(parts, position);
  };
  // The first part holds the initial values.
  Expr never = b.boolean(false);
  return partCount.getConstant() > kMaxPartCount
             ? generateFoldsOfParts(b, reducer, sizes, partCount, getPart,
                                    never)
             : generateFolds(b, reducer, sizes, partCount, getPart, never);
}

Values lowering::emitReduce(LinalgBuilder &b, mhlo::ReduceOp op,
                            ValueRange operands, bool inParts) {
  SmallVector<int64_t> dims = getInts(op.getDimensions());
  llvm::sort(dims);
  Indices inputSizes = b.sizes(operands.front()), sizes, lengths;
  for (auto [dim, size] : llvm::enumerate(inputSizes))
    (llvm::is_contained(dims, static_cast<int64_t>(dim)) ? lengths : sizes)
        .push_back(size);
  Reducer reducer(b, op.getBody(), operands, op->getOperandTypes(), lengths);
  b.requireSameShape(reducer.inputs);
  for (Value &input : reducer.inputs)
    input =
        b.castTo(input, getTensorType(inputSizes, getElementTypeOrSelf(input)));

  auto getElements = [&](Indices position, const Indices &offsets) {
    for (auto [dim, offset] : llvm::zip_equal(dims, offsets))
      position.insert(position.begin() + dim, offset);
    return b.extractAll(reducer.inputs, position);
  };
  if (inParts)
    return reducer.finish(generateFoldsOfParts(b, reducer, sizes, lengths,
                                               getElements, b.boolean(true)));
  if (reducer.needsBlocks())
    return reducer.finish(
        generateFolds(b, reducer, sizes, lengths, getElements));

  Values results = reducer.fill(sizes);
  if (isEmpty(reducer.inputs.front()))
    return reducer.finish(results);
  size_t count = results.size();
  auto reduce = linalg::ReduceOp::create(
      b, reducer.inputs, results, dims,
      [&](OpBuilder &, Location, ValueRange x) {
        linalg::YieldOp::create(
            b, reducer.combine(x.take_back(count), x.take_front(count)));
      });
  return reducer.finish(reduce.getResults());
}

static Lowered lowerReduce(LinalgBuilder &b, mhlo::ReduceOp op,
                           mhlo::ReduceOpAdaptor in) {
  if (llvm::any_of(in.getInitValues(), getRank))
    return Lowered::refuse("has an initial value that is not a scalar");
  return emitReduce(b, op, in.getOperands());
}

static Indices getWindowSizes(const Window &window) {
  return llvm::map_to_vector<4>(
      window.axes, [](const WindowAxis &axis) { return axis.size; });
}

Values lowering::emitReduceWindow(LinalgBuilder &b, ValueRange operands,
                                  TypeRange originals, const Window &window,
                                  Region &body) {
  Indices windowSizes = getWindowSizes(window);
  Reducer reducer(b, body, operands, originals, windowSizes);
  b.requireSameShape(reducer.inputs);
  SmallVector<Padding, 4> padding;
  for (const WindowAxis &axis : window.axes)
    padding.push_back(axis.padding);
  Values padded;
  for (auto [input, init] : llvm::zip_equal(reducer.inputs, reducer.inits))
    padded.push_back(b.pad(input, init, padding));
  Indices sizes;
  for (auto [axis, size] : llvm::zip_equal(window.axes, b.sizes(padded[0])))
    sizes.push_back(axis.count(size));

  // No indexing map can multiply by a value.
  bool isAffine = llvm::all_of(window.axes, [](const WindowAxis &axis) {
    return axis.stride.getConstant() && axis.dilation.getConstant();
  });
  if (!isAffine || reducer.needsBlocks())
    return reducer.finish(
        generateFolds(b, reducer, sizes, windowSizes,
                      [&](const Indices &position, Indices at) {
                        for (auto [dim, axis] : llvm::enumerate(window.axes))
                          at[dim] = axis.locate(position[dim], at[dim]);
                        return b.extractAll(padded, at);
                      }));

  // One loop for each axis of the result, then one for each axis along which
  // the window has several elements.
  SmallVector<AffineExpr> resultDims = b.loopDims(sizes.size());
  SmallVector<AffineExpr> inputIndices, windowDims;
  Indices loopSizes;
  for (auto [axis, dim] : llvm::zip_equal(window.axes, resultDims)) {
    AffineExpr offset = b.getAffineConstantExpr(0);
    if (!axis.size.is(1)) {
      offset = b.getAffineDimExpr(sizes.size() + windowDims.size());
      windowDims.push_back(offset);
      loopSizes.push_back(axis.size);
    }
    inputIndices.push_back(axis.locate(dim, offset));
  }
  SmallVector<Access> inputs, outputs;
  for (auto [input, init] : llvm::zip_equal(padded, reducer.fill(sizes))) {
    inputs.push_back({input, inputIndices});
    outputs.push_back({init, resultDims});
  }
  // As in Linalg's pooling ops, an operand that is never read gives the size of
  // the window.
  if (!windowDims.empty())
    inputs.push_back(
        {b.empty(loopSizes, getElementTypeOrSelf(padded[0])), windowDims});
  size_t count = padded.size();
  return reducer.finish(b.generic(inputs, outputs, [&](ValueRange x) {
    return reducer.combine(x.take_back(count), x.take_front(count));
  }));
}

template <bool FastPaths>
static Lowered lowerReduceWindow(LinalgBuilder &b, mhlo::ReduceWindowOp op,
                                 mhlo::ReduceWindowOpAdaptor in) {
  if (llvm::any_of(in.getInitValues(), getRank))
    return Lowered::refuse("has an initial value that is not a scalar");
  Window window(getRank(in.getInputs().front()));
  window.setSizes(getIndices(op.getWindowDimensionsAttr()))
      .setStrides(getIndices(op.getWindowStridesAttr()))
      .setDilations(getIndices(op.getWindowDilationsAttr()))
      .setBaseDilations(getIndices(op.getBaseDilationsAttr()))
      .setPadding(getIndices(op.getPaddingAttr()));
  if (FastPaths)
    return emitScanOrReduceWindow(b, in.getOperands(), op->getOperands(),
                                  window, op.getBody());
  return emitReduceWindow(b, in.getOperands(), op->getOperandTypes(), window,
                          op.getBody());
}

/// Windows of up to 3x3 elements are scanned by straight code.
constexpr int64_t unrolledWindowSize = 9;

/// For each window, the row-major rank within it of the element that `select`
/// prefers. Padding is never chosen, so a window of padding alone gives -1.
static Value selectInWindows(LinalgBuilder &b, Value operand,
                             const Window &window, ArrayRef<Index> windowCounts,
                             Region &select) {
  Indices sizes = b.sizes(operand), windowSizes = getWindowSizes(window);
  Type rankType = b.getI32Type();
  return b.generate(windowCounts, rankType, [&](Indices position) {
    auto visit = [&](Indices offsets, ValueRange best) {
      Indices at;
      Expr isElement = b.boolean(true);
      for (auto [dim, axis] : llvm::enumerate(window.axes)) {
        at.push_back(axis.locate(position[dim], offsets[dim]) -
                     axis.padding.low);
        if (axis.padding.low.is(0) && axis.padding.high.is(0))
          continue;
        Expr isInside = b.inRange(at[dim], sizes[dim]);
        at[dim] = b.choose(isInside, at[dim], 0);
        isElement = isElement & isInside;
      }
      Values candidate{b.integer(rankType, linearize(offsets, windowSizes)),
                       b.extract(operand, at)};
      Expr keepsBest =
          b.expr(inlineRegion(b, select, {best[1], candidate[1]})[0]);
      Expr isFirst = b.expr(best[0]) < 0;
      return b.select(isElement & (isFirst | ~keepsBest), candidate, best);
    };
    Values none{b.integer(rankType, -1), b.zero(getElementTypeOrSelf(operand))};
    return b.loopNest(windowSizes, none, visit, unrolledWindowSize)[0];
  });
}

/// Each element of the result combines the source elements of those windows
/// that cover it and chose it. No two threads then write to one place.
static Lowered lowerSelectAndScatter(LinalgBuilder &b,
                                     mhlo::SelectAndScatterOp op,
                                     mhlo::SelectAndScatterOpAdaptor in) {
  Value operand = in.getOperand();
  Window window(getRank(operand));
  window.setSizes(getIndices(op.getWindowDimensionsAttr()))
      .setStrides(getIndices(op.getWindowStridesAttr()))
      .setPadding(getIndices(op.getPaddingAttr()));
  Reducer reducer(b, op.getScatter(), {in.getSource(), in.getInitValue()},
                  {op.getSource().getType(), op.getInitValue().getType()},
                  getWindowSizes(window));
  Value source = reducer.inputs.front();
  Indices sizes = b.sizes(operand), counts = b.sizes(source);
  if (isEmpty(source))
    return reducer.finish(reducer.fill(sizes));

  Indices windowSizes, overlaps;
  for (auto [axis, size, count] : llvm::zip_equal(window.axes, sizes, counts)) {
    b.requireEqual(axis.count(size + axis.padding.low + axis.padding.high),
                   count);
    windowSizes.push_back(axis.size);
    overlaps.push_back(axis.size.ceilDiv(axis.stride).min(count));
  }
  Value chosen = selectInWindows(b, operand, window, counts, op.getSelect());

  auto gather = [&](Indices position) {
    auto visit = [&](Indices step, ValueRange carried) {
      Indices covering, offsets;
      Expr isChosen = b.boolean(true);
      for (auto [dim, axis] : llvm::enumerate(window.axes)) {
        if (axis.size.is(1) && axis.stride.is(1) && axis.padding.low.is(0) &&
            axis.padding.high.is(0)) {
          covering.push_back(position[dim]);
          offsets.push_back(0);
          continue;
        }
        Index at = position[dim] + axis.padding.low;
        Index last = (at / axis.stride).min(counts[dim] - 1);
        Index which = last - (overlaps[dim] - 1) + step[dim];
        offsets.push_back(at - which * axis.stride);
        isChosen =
            isChosen & b.less(-1, which) & b.less(offsets.back(), axis.size);
        covering.push_back(which.max(0));
      }
      Expr rank = b.expr(b.extract(chosen, covering));
      isChosen =
          isChosen &
          (rank == b.integer(rank.getType(), linearize(offsets, windowSizes)));
      return b.select(isChosen,
                      reducer.combine(carried, b.extract(source, covering)),
                      carried);
    };
    return b.loopNest(overlaps, reducer.inits, visit, unrolledWindowSize);
  };
  return reducer.finish(b.generate(sizes, getElementTypes(source), gather));
}

void lowering::addReductionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerReduce);
  lowerings.add(lowerings.options.fastPaths ? lowerReduceWindow<true>
                                            : lowerReduceWindow<false>);
  lowerings.add(lowerSelectAndScatter);
}
