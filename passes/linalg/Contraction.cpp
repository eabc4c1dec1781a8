// Sums of products: dot_general, ragged_dot, einsum and convolution.

#include "passes/fusion/BlockedAccumulator.h"
#include "passes/linalg/FastPaths.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Reducer.h"
#include "passes/linalg/ScalarExpr.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/linalg/Window.h"
#include "passes/support/Precision.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

/// The HLO type in which `op` multiplies and adds: the result's, unless a sum
/// of floats would lose accuracy in it.
static Type getComputeType(Operation *op) {
  Type type = getAccumulatorType(getElementTypeOrSelf(op->getResult(0)));
  for (Value operand : op->getOperands().take_front(2)) {
    Type element = getAccumulatorType(getElementTypeOrSelf(operand));
    if (isa<FloatType>(element) &&
        (isa<IntegerType>(type) || (type.isF32() && element.isF64())))
      type = element;
  }
  return type;
}

/// One of `op`'s lowered `operands`, in the type `compute`.
static Value convertOperand(LinalgBuilder &b, Operation *op, unsigned position,
                            ValueRange operands, Type compute) {
  return b.convert(operands[position],
                   getElementTypeOrSelf(op->getOperand(position)), compute);
}

/// Marks the op that gives `sums`, if the precision and the size of `op` allow.
static Value markIfTf32IsAllowed(Operation *op, Value sums) {
  constexpr double kMinMultiplyAdds = 1 << 27;
  auto precisions = op->getAttrOfType<ArrayAttr>("precision_config");
  Attribute highest =
      mhlo::PrecisionAttr::get(op->getContext(), mhlo::Precision::HIGHEST);
  auto isHalf = [](Value operand) {
    return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(operand));
  };
  auto contraction = sums.getDefiningOp<linalg::LinalgOp>();
  if (!contraction || !getElementTypeOrSelf(sums).isF32() ||
      llvm::all_of(op->getOperands().take_front(2), isHalf) ||
      (precisions && llvm::is_contained(precisions, highest)))
    return sums;
  double count = 1;
  for (int64_t extent : contraction.getStaticLoopRanges())
    count *= ShapedType::isStatic(extent) ? extent : 0;
  if (count >= kMinMultiplyAdds)
    contraction->setAttr(kAllowsTf32AttrName, UnitAttr::get(op->getContext()));
  return sums;
}

static ScalarExpr multiplyFactors(LinalgBuilder &b, ValueRange factors) {
  ScalarExpr product(b, factors.front());
  for (Value factor : factors.drop_front())
    product = product * ScalarExpr(b, factor);
  return product;
}

/// sum + the product of `factors`. For booleans, `or` of `and`.
static Value addProduct(LinalgBuilder &b, Value sum, ValueRange factors) {
  if (sum.getType().isInteger(1))
    return b.expr(sum) | (b.expr(factors.front()) & b.expr(factors.back()));
  ScalarExpr product = multiplyFactors(b, factors);
  return (ScalarExpr(b, sum) + product).getValue();
}

static Value contract(LinalgBuilder &b, ArrayRef<Access> factors,
                      ArrayRef<Index> sizes);

/// Whether some result loop reads the same elements of `factor` many times.
static bool isReused(const Access &factor, ArrayRef<Index> sizes) {
  constexpr int64_t kMinReuse = 8;
  Indices repeats;
  for (auto [loop, size] : llvm::enumerate(sizes))
    if (llvm::none_of(factor.indices, [&](AffineExpr index) {
          return index.isFunctionOfDim(loop);
        }))
      repeats.push_back(size);
  return mayExceed(repeats, kMinReuse);
}

/// A complex contraction as real ones, which the back ends sum in blocks.
static Value contractParts(LinalgBuilder &b, ArrayRef<Access> factors,
                           ArrayRef<Index> sizes, size_t summedLoopCount) {
  auto complex = cast<ComplexType>(getElementTypeOrSelf(factors[0].tensor));
  Type real = complex.getElementType();
  if (llvm::all_of(factors, [&](auto &x) { return isReused(x, sizes); })) {
    // Four real matrix products, each of which gets a register tile.
    SmallVector<Access, 2> parts[2];
    for (auto [factor, own] : llvm::zip_equal(factors, parts))
      for (bool isImaginary : {false, true})
        own.push_back({b.map(factor.tensor, real,
                             [&](ValueRange x) -> Value {
                               ScalarExpr number(b, x[0]);
                               return isImaginary ? *number.im : number.re;
                             }),
                       factor.indices});
    Values sums;
    for (const Access &lhs : parts[0])
      for (const Access &rhs : parts[1])
        sums.push_back(contract(b, {lhs, rhs}, sizes));
    return b.map(sums, complex, [&](ValueRange x) {
      return ScalarExpr(b.expr(x[0]) - b.expr(x[3]),
                        b.expr(x[1]) + b.expr(x[2]))
          .getValue();
    });
  }
  // One more result loop chooses the part, so that the factors are read once.
  size_t rank = sizes.size();
  auto shifted = llvm::to_vector<2>(factors);
  for (Access &factor : shifted)
    for (AffineExpr &index : factor.indices)
      index = index.shiftDims(rank + summedLoopCount, 1, rank);
  Indices partSizes(sizes);
  partSizes.push_back(2);
  Value parts = b.generic(
      shifted, Access{b.fill(partSizes, b.zero(real)), b.loopDims(rank + 1)},
      [&](ValueRange x) {
        ScalarExpr product = multiplyFactors(b, x.drop_back());
        Value term = b.select(b.equal(b.loopIndex(rank), 0),
                              product.re.getValue(), product.im->getValue());
        return Values{b.expr(x.back()) + b.expr(term)};
      })[0];
  return b.generate(sizes, complex, [&](Indices position) {
    position.push_back(0);
    Expr re = b.expr(b.extract(parts, position));
    position.back() = 1;
    return ScalarExpr(re, b.expr(b.extract(parts, position))).getValue();
  });
}

/// The extents of the loops after the first `resultRank`.
static Indices getSummedSizes(LinalgBuilder &b, ArrayRef<Access> factors,
                              size_t resultRank) {
  llvm::SmallMapVector<unsigned, Index, 4> sizes;
  for (const Access &factor : factors)
    for (auto [dim, index] : llvm::enumerate(factor.indices))
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && loop.getPosition() >= resultRank)
        sizes[loop.getPosition()] = b.size(factor.tensor, dim);
  return llvm::to_vector<4>(llvm::make_second_range(sizes));
}

/// Sums the product of one or two factors over every loop but the first ones,
/// which have `sizes`.
static Value contract(LinalgBuilder &b, ArrayRef<Access> factors,
                      ArrayRef<Index> sizes) {
  Type element = getElementTypeOrSelf(factors[0].tensor);
  if (llvm::any_of(factors, [](const Access &x) { return isEmpty(x.tensor); }))
    return b.fill(sizes, b.zero(element));
  if (isa<ComplexType>(element))
    if (Indices summed = getSummedSizes(b, factors, sizes.size());
        mayExceed(summed, 2 * kernel::kBlockLength))
      return contractParts(b, factors, sizes, summed.size());
  Value zeros = b.fill(sizes, b.zero(element));
  return b.generic(factors, Access{zeros, b.loopDims(sizes.size())},
                   [&](ValueRange x) {
                     return Values{addProduct(b, x.back(), x.drop_back())};
                   })[0];
}

/// Adds the terms at 0 to `count` - 1 to `sum`, in blocks if they are many.
/// `addTerm` gets a term's index and the partial sum that it goes into.
static Values sumInBlocks(LinalgBuilder &b, const Index &count, ValueRange sum,
                          function_ref<Values(Index, ValueRange)> addTerm) {
  constexpr int64_t kLength = kernel::kContractionBlockLength;
  Type type = sum.front().getType();
  if (isa<IntegerType>(type) || !mayExceed(count, 2 * kLength))
    return b.loop(count, sum, addTerm);
  return b.loop(
      count.ceilDiv(kLength), sum, [&](Index block, ValueRange total) {
        Index start = block * kLength;
        Values partial = b.loop((count - start).min(kLength), b.zero(type),
                                [&](Index step, ValueRange carried) {
                                  return addTerm(start + step, carried);
                                });
        return Values{
            (ScalarExpr(b, total[0]) + ScalarExpr(b, partial[0])).getValue()};
      });
}

/// Whether the operands are [b, m, k] and [b, k, n], with or without b.
static bool isMatmul(mhlo::DotDimensionNumbersAttr numbers, Value lhs,
                     Value rhs) {
  int64_t rank = getRank(lhs);
  if (rank != getRank(rhs) || rank < 2 || rank > 3)
    return false;
  SmallVector<int64_t> batch(rank - 2, 0);
  return llvm::equal(numbers.getLhsBatchingDimensions(), batch) &&
         llvm::equal(numbers.getRhsBatchingDimensions(), batch) &&
         llvm::equal(numbers.getLhsContractingDimensions(),
                     ArrayRef<int64_t>{rank - 1}) &&
         llvm::equal(numbers.getRhsContractingDimensions(),
                     ArrayRef<int64_t>{rank - 2});
}

static Value emitMatmul(LinalgBuilder &b, Value lhs, Value rhs) {
  Indices sizes = b.sizes(lhs), rhsSizes = b.sizes(rhs);
  bool isBatched = sizes.size() == 3;
  b.requireEqual(sizes.back(), rhsSizes[isBatched]);
  if (isBatched)
    b.requireEqual(sizes.front(), rhsSizes.front());
  sizes.back() = rhsSizes.back();
  Value zeros = b.fill(sizes, b.zero(getElementTypeOrSelf(lhs)));
  if (isBatched)
    return linalg::BatchMatmulOp::create(b, ValueRange{lhs, rhs}, zeros)
        .getResult(0);
  return linalg::MatmulOp::create(b, ValueRange{lhs, rhs}, zeros).getResult(0);
}

namespace {
/// The loops of a dot: the result's axes, then the contracted ones.
struct DotLoops {
  /// `groupDims` of the right operand are indexed by no loop.
  DotLoops(LinalgBuilder &b, mhlo::DotDimensionNumbersAttr numbers,
           Value lhsTensor, Value rhsTensor, ArrayRef<int64_t> groupDims = {})
      : lhs{lhsTensor, SmallVector<AffineExpr>(getRank(lhsTensor))},
        rhs{rhsTensor, SmallVector<AffineExpr>(getRank(rhsTensor))} {
    auto addLoop = [&](Access &operand, int64_t dim, Indices &sizes) {
      operand.indices[dim] =
          b.getAffineDimExpr(resultSizes.size() + sumSizes.size());
      sizes.push_back(b.size(operand.tensor, dim));
    };
    auto addSharedLoops = [&](ArrayRef<int64_t> lhsDims,
                              ArrayRef<int64_t> rhsDims, Indices &sizes) {
      for (auto [l, r] : llvm::zip_equal(lhsDims, rhsDims)) {
        addLoop(lhs, l, sizes);
        rhs.indices[r] = lhs.indices[l];
      }
    };
    auto addFreeLoops = [&](Access &operand, ArrayRef<int64_t> contracted) {
      for (int64_t dim : llvm::seq(getRank(operand.tensor)))
        if (!operand.indices[dim] && !llvm::is_contained(contracted, dim))
          addLoop(operand, dim, resultSizes);
    };
    for (int64_t dim : groupDims)
      rhs.indices[dim] = b.getAffineConstantExpr(0);
    addSharedLoops(numbers.getLhsBatchingDimensions(),
                   numbers.getRhsBatchingDimensions(), resultSizes);
    addFreeLoops(lhs, numbers.getLhsContractingDimensions());
    addFreeLoops(rhs, numbers.getRhsContractingDimensions());
    addSharedLoops(numbers.getLhsContractingDimensions(),
                   numbers.getRhsContractingDimensions(), sumSizes);
  }

  Access lhs, rhs;
  Indices resultSizes, sumSizes;
};
} // namespace

static Value emitDot(LinalgBuilder &b, mhlo::DotDimensionNumbersAttr numbers,
                     Value lhs, Value rhs) {
  Type element = getElementTypeOrSelf(lhs);
  if (isMatmul(numbers, lhs, rhs) && !element.isInteger(1) &&
      !isa<ComplexType>(element) && !isEmpty(lhs))
    return emitMatmul(b, lhs, rhs);
  DotLoops loops(b, numbers, lhs, rhs);
  return contract(b, {loops.lhs, loops.rhs}, loops.resultSizes);
}

static Lowered lowerDotGeneral(LinalgBuilder &b, mhlo::DotGeneralOp op,
                               mhlo::DotGeneralOpAdaptor in) {
  if (op.getAlgorithm())
    return Lowered::refuse("has an algorithm, which legalizeToLinalg expands");
  Type compute = getComputeType(op);
  Value lhs = convertOperand(b, op, 0, in.getOperands(), compute);
  Value rhs = convertOperand(b, op, 1, in.getOperands(), compute);
  Value sums = emitDot(b, op.getDotDimensionNumbers(), lhs, rhs);
  return b.convert(markIfTf32IsAllowed(op, sums), compute,
                   getElementTypeOrSelf(op.getType()));
}

/// The position at which each group ends: running sums along the last axis,
/// kept within `total`.
static Value getGroupEnds(LinalgBuilder &b, Value groupSizes, Type element,
                          const Index &total) {
  return b.generate(b.sizes(groupSizes), b.getI64Type(), [&](Indices position) {
    Index count = position.back() + 1;
    return b.loop(count, b.zero(b.getI64Type()), [&](Index g, ValueRange end) {
      position.back() = g;
      Index size =
          b.toIndex(b.extract(groupSizes, position), element, 0, total);
      Index next = b.toIndex(end[0], b.getI64Type()) + size;
      return Values{b.integer(b.getI64Type(), next.min(total))};
    })[0];
  });
}

/// A dot with one axis of the left operand cut into groups. If that axis is
/// free, each group has a right operand of its own. If it is contracted, each
/// has a result of its own. If it is a batch, the groups change nothing.
static Lowered lowerRaggedDot(LinalgBuilder &b, mhlo::RaggedDotOp op,
                              mhlo::RaggedDotOpAdaptor in) {
  mhlo::RaggedDotDimensionNumbersAttr ragged =
      op.getRaggedDotDimensionNumbers();
  mhlo::DotDimensionNumbersAttr numbers = ragged.getDotDimensionNumbers();
  Type compute = getComputeType(op), element = getSignlessType(compute);
  Value lhs = convertOperand(b, op, 0, in.getOperands(), compute);
  Value rhs = convertOperand(b, op, 1, in.getOperands(), compute);
  auto finish = [&](Value result) {
    return b.convert(result, compute, getElementTypeOrSelf(op));
  };
  int64_t raggedDim = ragged.getLhsRaggedDimensions().front();
  if (llvm::is_contained(numbers.getLhsBatchingDimensions(), raggedDim))
    return finish(emitDot(b, numbers, lhs, rhs));

  ArrayRef<int64_t> groupDims = ragged.getRhsGroupDimensions();
  DotLoops loops(b, numbers, lhs, rhs, groupDims);
  size_t resultRank = loops.resultSizes.size();
  size_t raggedLoop =
      cast<AffineDimExpr>(loops.lhs.indices[raggedDim]).getPosition();
  bool isContracted = raggedLoop >= resultRank;
  auto locate = [](const Access &operand, ArrayRef<Index> point) {
    Indices position;
    for (AffineExpr index : operand.indices) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      position.push_back(loop ? point[loop.getPosition()] : 0);
    }
    return position;
  };

  Value ends = getGroupEnds(b, in.getGroupSizes(),
                            getElementTypeOrSelf(op.getGroupSizes()),
                            b.size(lhs, raggedDim));
  Index groups = b.sizes(ends).back();
  // Group sizes may vary with the batch, and with the loops of the ragged
  // axis's kind that come before it.
  auto locateGroup = [&](ArrayRef<Index> point, const Index &group) {
    Indices position;
    if (getRank(ends) > 1)
      for (size_t loop : llvm::seq(raggedLoop))
        if (!isContracted || loop >= resultRank ||
            loop < numbers.getLhsBatchingDimensions().size())
          position.push_back(point[loop]);
    position.push_back(group);
    return position;
  };
  auto readEnd = [&](ArrayRef<Index> point, const Index &group) {
    return b.toIndex(b.extract(ends, locateGroup(point, group)),
                     b.getI64Type());
  };

  Indices loopSizes = loops.resultSizes;
  loopSizes.append(loops.sumSizes);
  Indices rhsSizes = locate(loops.rhs, loopSizes);
  for (int64_t dim : groupDims)
    rhsSizes[dim] = groups;
  b.requireShape(rhs, rhsSizes);
  b.requireShape(ends, locateGroup(loopSizes, groups));

  // Adds the products for all values of the loops that `point` lacks.
  std::function<Values(Indices, const Index &, ValueRange)> sumFrom =
      [&](Indices point, const Index &group, ValueRange sum) -> Values {
    if (point.size() < loopSizes.size()) {
      point.emplace_back();
      return sumInBlocks(b, loopSizes[point.size() - 1], sum,
                         [&](Index k, ValueRange partial) {
                           point.back() = k;
                           return sumFrom(point, group, partial);
                         });
    }
    Indices rhsPosition = locate(loops.rhs, point);
    for (int64_t dim : groupDims)
      rhsPosition[dim] = group;
    return {addProduct(b, sum[0],
                       {b.extract(lhs, locate(loops.lhs, point)),
                        b.extract(rhs, rhsPosition)})};
  };

  if (!isContracted)
    return finish(b.generate(loops.resultSizes, element, [&](Indices point) {
      Index group = b.index(
          b.loop(groups, Index(0).getValue(b), [&](Index g, ValueRange passed) {
            Expr endsLater = b.less(point[raggedLoop], readEnd(point, g));
            return Values{b.select(endsLater, passed[0], (g + 1).getValue(b))};
          })[0]);
      Value zero = b.zero(element);
      return b.when(
          b.less(group, groups), [&] { return sumFrom(point, group, zero); },
          zero)[0];
    }));

  Indices sizes = loops.resultSizes;
  sizes.insert(sizes.begin(), groups);
  return finish(b.generate(sizes, element, [&](Indices position) {
    Index group = position.front();
    auto sumGroup = [&](Indices point, ValueRange sum) {
      point.insert(point.begin(), position.begin() + 1, position.end());
      Index previousEnd = readEnd(point, (group - 1).max(0));
      Index start = b.choose(b.equal(group, 0), 0, previousEnd);
      point.emplace_back();
      return sumInBlocks(b, readEnd(point, group) - start, sum,
                         [&](Index k, ValueRange partial) {
                           point.back() = start + k;
                           return sumFrom(point, group, partial);
                         });
    };
    return b.loopNest(
        ArrayRef(loops.sumSizes).take_front(raggedLoop - resultRank),
        b.zero(element), sumGroup)[0];
  }));
}

/// One label for each axis of a term such as `...ab`. The axes that the
/// ellipsis stands for get negative labels, counted from its end.
static std::optional<SmallVector<int>> parseLabels(StringRef term,
                                                   int64_t rank) {
  auto [before, after] = term.trim().split("...");
  int64_t unnamed = rank - before.size() - after.size();
  if (!llvm::all_of(before, llvm::isAlpha) ||
      !llvm::all_of(after, llvm::isAlpha) || unnamed < 0 ||
      (unnamed > 0 && !term.contains("...")))
    return std::nullopt;
  SmallVector<int> labels(before.begin(), before.end());
  llvm::append_range(labels, llvm::seq<int>(-unnamed, 0));
  labels.append(after.begin(), after.end());
  return labels;
}

static Lowered lowerEinsum(LinalgBuilder &b, Operation *op,
                           ValueRange operands) {
  constexpr StringLiteral malformed =
      "has an einsum_config that does not fit its operands and result";
  auto [inputs, output] =
      op->getAttrOfType<StringAttr>("einsum_config").getValue().split("->");
  SmallVector<StringRef> terms;
  inputs.split(terms, ',');
  std::optional<SmallVector<int>> loops =
      parseLabels(output, getRank(op->getResult(0)));
  if (!loops || terms.size() != operands.size())
    return Lowered::refuse(malformed);

  // The loops are the result's labels, then the others.
  size_t resultRank = loops->size();
  SmallVector<Access> factors;
  SmallVector<std::pair<Value, int64_t>> sizedBy(resultRank);
  for (auto [term, operand] : llvm::zip_equal(terms, operands)) {
    std::optional<SmallVector<int>> labels =
        parseLabels(term, getRank(operand));
    if (!labels)
      return Lowered::refuse(malformed);
    Access &factor = factors.emplace_back();
    for (auto [dim, label] : llvm::enumerate(*labels)) {
      size_t loop = llvm::find(*loops, label) - loops->begin();
      if (loop == loops->size()) {
        loops->push_back(label);
        sizedBy.emplace_back();
      }
      auto getExtent = [](Value tensor, int64_t axis) {
        return cast<ShapedType>(tensor.getType()).getDimSize(axis);
      };
      if (auto [known, axis] = sizedBy[loop];
          known && failed(verifyCompatibleDims(
                       {getExtent(known, axis), getExtent(operand, dim)})))
        return Lowered::refuse(malformed);
      sizedBy[loop] = {operand, dim};
      factor.indices.push_back(b.getAffineDimExpr(loop));
    }
  }
  if (llvm::any_of(sizedBy, [](auto source) { return !source.first; }))
    return Lowered::refuse(malformed);

  Type compute = getComputeType(op);
  for (auto [position, factor] : llvm::enumerate(factors))
    factor.tensor = convertOperand(b, op, position, operands, compute);
  Indices sizes;
  for (auto [operand, dim] : ArrayRef(sizedBy).take_front(resultRank))
    sizes.push_back(b.size(operand, dim));
  return b.convert(contract(b, factors, sizes), compute,
                   getElementTypeOrSelf(op->getResult(0)));
}

/// Splits an axis in two, of which the outer is indexed by `group`.
static void splitIntoGroups(LinalgBuilder &b, Access &operand, int64_t dim,
                            int64_t groups, AffineExpr group) {
  Indices sizes = b.sizes(operand.tensor);
  sizes[dim] = sizes[dim] / groups;
  sizes.insert(sizes.begin() + dim, groups);
  operand.tensor = b.reshape(operand.tensor, sizes);
  operand.indices.insert(operand.indices.begin() + dim, group);
}

/// Convolves operands that have been converted and reversed.
template <typename OpT>
static Value convolve(LinalgBuilder &b, OpT op, Value lhs, Value rhs,
                      Window window, Type resultType) {
  mhlo::ConvDimensionNumbersAttr numbers = op.getDimensionNumbers();
  ArrayRef<int64_t> inputDims = numbers.getInputSpatialDimensions();
  ArrayRef<int64_t> kernelDims = numbers.getKernelSpatialDimensions();
  ArrayRef<int64_t> outputDims = numbers.getOutputSpatialDimensions();
  int64_t rank = getRank(lhs);
  SmallVector<Padding, 4> padding(rank);
  for (auto [dim, axis] : llvm::zip_equal(inputDims, window.axes))
    padding[dim] = axis.padding;
  Access input{b.pad(lhs, b.zero(getElementTypeOrSelf(lhs)), padding),
               SmallVector<AffineExpr>(rank)};
  Access kernel{rhs, SmallVector<AffineExpr>(rank)};

  int64_t batchGroups = op.getBatchGroupCount();
  int64_t groups = batchGroups * op.getFeatureGroupCount();
  int64_t inputBatch = numbers.getInputBatchDimension();
  int64_t inputFeature = numbers.getInputFeatureDimension();
  int64_t kernelFeature = numbers.getKernelOutputFeatureDimension();
  int64_t outputBatch = numbers.getOutputBatchDimension();
  int64_t outputFeature = numbers.getOutputFeatureDimension();

  // The loops are the result's axes, with the group before the feature, then
  // the window's axes, then the input feature.
  int64_t loops = rank + (groups > 1);
  auto getLoop = [&](int64_t outputDim) {
    return b.getAffineDimExpr(outputDim +
                              (groups > 1 && outputDim >= outputFeature));
  };
  Indices sizes(rank);
  sizes[outputBatch] = b.size(input.tensor, inputBatch) / batchGroups;
  sizes[outputFeature] = b.size(kernel.tensor, kernelFeature);
  input.indices[inputBatch] = getLoop(outputBatch);
  kernel.indices[kernelFeature] = getLoop(outputFeature);
  for (auto [axis, inputDim, kernelDim, outputDim] :
       llvm::zip_equal(window.axes, inputDims, kernelDims, outputDims)) {
    axis.size = b.size(kernel.tensor, kernelDim);
    sizes[outputDim] = axis.count(b.size(input.tensor, inputDim));
    kernel.indices[kernelDim] = b.getAffineDimExpr(loops++);
    input.indices[inputDim] =
        axis.locate(getLoop(outputDim), kernel.indices[kernelDim]);
  }
  input.indices[inputFeature] = b.getAffineDimExpr(loops);
  kernel.indices[numbers.getKernelInputFeatureDimension()] =
      input.indices[inputFeature];
  if (resultType)
    sizes = b.refine(sizes, resultType);

  Indices groupedSizes = sizes;
  if (groups > 1) {
    AffineExpr group = b.getAffineDimExpr(outputFeature);
    splitIntoGroups(b, input, batchGroups > 1 ? inputBatch : inputFeature,
                    groups, group);
    splitIntoGroups(b, kernel, kernelFeature, groups, group);
    groupedSizes[outputFeature] = sizes[outputFeature] / groups;
    groupedSizes.insert(groupedSizes.begin() + outputFeature, groups);
  }
  Value result =
      markIfTf32IsAllowed(op, contract(b, {input, kernel}, groupedSizes));
  return groups > 1 ? b.reshape(result, sizes) : result;
}

template <typename OpT>
static Value emitConvolution(LinalgBuilder &b, OpT op, typename OpT::Adaptor in,
                             ArrayRef<Index> edges, bool skipsHoles = false) {
  mhlo::ConvDimensionNumbersAttr numbers = op.getDimensionNumbers();
  Window window(numbers.getInputSpatialDimensions().size());
  window.setStrides(getIndices(op.getWindowStridesAttr()))
      .setDilations(getIndices(op.getRhsDilationAttr()))
      .setBaseDilations(getIndices(op.getLhsDilationAttr()))
      .setPadding(edges);

  Type compute = getComputeType(op);
  Value input = convertOperand(b, op, 0, in.getOperands(), compute);
  Value kernel = convertOperand(b, op, 1, in.getOperands(), compute);
  SmallVector<int64_t> reversed;
  if (DenseElementsAttr flags = op.getWindowReversalAttr())
    for (auto [dim, flag] : llvm::zip(numbers.getKernelSpatialDimensions(),
                                      flags.getValues<bool>()))
      if (flag)
        reversed.push_back(dim);
  kernel = b.reverse(kernel, reversed);

  auto convolvePhase = [&](Value taps, const Window &phase) {
    return convolve(b, op, input, taps, phase, Type());
  };
  Value result =
      skipsHoles && gainsFromPhases(op.getLoc(), numbers, input, kernel, window)
          ? convolveByPhases(b, numbers, input, kernel, window, convolvePhase)
          : convolve(b, op, input, kernel, window, op.getType());
  return b.convert(result, compute, getElementTypeOrSelf(op.getType()));
}

template <bool FastPaths>
static Lowered lowerConvolution(LinalgBuilder &b, mhlo::ConvolutionOp op,
                                mhlo::ConvolutionOpAdaptor in) {
  // A schedule is for the loops of the whole convolution.
  bool allowsPhases = FastPaths;
  return emitConvolution(b, op, in, getIndices(op.getPaddingAttr()),
                         allowsPhases && !hasSchedule(op));
}

static Lowered lowerDynamicConv(LinalgBuilder &b, mhlo::DynamicConvOp op,
                                mhlo::DynamicConvOpAdaptor in) {
  Value edges = in.getOperands()[2];
  if (!cast<ShapedType>(edges.getType()).hasStaticShape())
    return Lowered::refuse("has padding of unknown shape");
  return emitConvolution(b, op, in, b.readIndices(edges, op->getOperand(2)));
}

void lowering::addContractionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerings.options.fastPaths ? lowerConvolution<true>
                                            : lowerConvolution<false>);
  lowerings.add(lowerDotGeneral);
  lowerings.add(lowerDynamicConv);
  lowerings.add(lowerRaggedDot);
  lowerings.add(mhlo::EinsumOp::getOperationName(), lowerEinsum);
  lowerings.add(mhlo::UnaryEinsumOp::getOperationName(), lowerEinsum);
}
