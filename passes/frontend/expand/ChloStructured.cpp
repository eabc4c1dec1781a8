// The chlo ops that are not elementwise: scan, top_k and ragged_dot.

#include "dialects/chlo/ChloOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "passes/frontend/expand/Chlo.h"
#include "passes/linalg/scalar/TensorExpr.h"

using namespace mlir;
using namespace mlir::hlo;

static ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

static bool hasStaticShape(Type type) {
  return cast<ShapedType>(type).hasStaticShape();
}

static SmallVector<int64_t> insertDim(ArrayRef<int64_t> shape, int64_t dim,
                                      int64_t extent) {
  SmallVector<int64_t> result(shape);
  result.insert(result.begin() + dim, extent);
  return result;
}

static Expr buildIndex(OpBuilder &builder, Location loc, int32_t value) {
  auto type = RankedTensorType::get({}, builder.getI32Type());
  return buildConstant(builder, loc, DenseElementsAttr::get(type, value));
}

static Expr buildZero(Expr near, Type element) {
  OpBuilder &builder = near.getBuilder();
  return convert(buildIndex(builder, near.getLoc(), 0), element);
}

static Block *addBlock(OpBuilder &builder, Region &region, TypeRange types) {
  return builder.createBlock(
      &region, {}, types, SmallVector<Location>(types.size(), region.getLoc()));
}

//===----------------------------------------------------------------------===//
// scan
//===----------------------------------------------------------------------===//

/// Zeros of `type`, in which only `dim` may be dynamic, with extent `count`.
static Value buildStack(Expr count, RankedTensorType type, int64_t dim) {
  OpBuilder &builder = count.getBuilder();
  Location loc = count.getLoc();
  Expr zero = buildZero(count, type.getElementType());
  DenseIntElementsAttr none = getListAttr(builder, {});
  if (type.hasStaticShape())
    return zero.emit<mhlo::BroadcastInDimOp>(type, zero, none);
  SmallVector<Expr> extents;
  for (int64_t i : llvm::seq(type.getRank()))
    extents.push_back(i == dim ? count
                               : buildIndex(builder, loc, type.getDimSize(i)));
  return zero.emit<mhlo::DynamicBroadcastInDimOp>(type, zero,
                                                  buildList(extents), none);
}

/// The element of a splat, or of a broadcast of one; or null.
static DenseElementsAttr findSplatElement(Value value) {
  if (auto broadcast = value.getDefiningOp<mhlo::BroadcastInDimOp>())
    value = broadcast.getOperand();
  SplatElementsAttr splat;
  if (!matchPattern(value, m_Constant(&splat)))
    return nullptr;
  return splat.resizeSplat(RankedTensorType::get({}, splat.getElementType()));
}

/// Whether `combiner` may take in `init` any number of times.
static bool isRepeatableInit(Operation *combiner, DenseElementsAttr init) {
  if (!init || !init.getElementType().isIntOrFloat())
    return false;
  if (isa<mhlo::MaxOp, mhlo::MinOp>(combiner))
    return true;
  bool isProduct = isa<mhlo::MulOp>(combiner);
  if (!isProduct && !isa<mhlo::AddOp>(combiner))
    return false;
  if (isa<FloatType>(init.getElementType()))
    return init.getSplatValue<APFloat>().isExactlyValue(isProduct);
  return init.getSplatValue<APInt>() == isProduct;
}

/// A cumulative sum, product, minimum or maximum, as JAX writes it for GPUs,
/// becomes a `reduce_window`, which is lowered to a parallel scan.
static Replacement expandCumulativeReduction(OpBuilder &builder,
                                             chlo::ScanOp scan) {
  Block &body = scan->getRegion(0).front();
  Operation *combiner = &body.front();
  if (!scan.getIsAssociative().value_or(false) ||
      scan.getInputs().size() != 1 || scan.getInits().size() != 1 ||
      scan->getNumResults() != 2 || combiner->getNumResults() != 1 ||
      !llvm::hasSingleElement(body.without_terminator()) ||
      !std::ranges::is_permutation(
          llvm::to_vector(combiner->getOperands()),
          llvm::to_vector_of<Value>(body.getArguments())) ||
      llvm::count(body.getTerminator()->getOperands(),
                  combiner->getResult(0)) != 2)
    return failure();
  Expr input = tensorExpr(builder, scan.getLoc(), scan.getInputs()[0]);
  DenseElementsAttr init = findSplatElement(scan.getInits()[0]);
  int64_t dim = scan.getDimension(), rank = getShape(input).size();
  if (!isRepeatableInit(combiner, init) || !hasStaticShape(input.getType()) ||
      getShape(input)[dim] == 0)
    return failure();

  int64_t length = getShape(input)[dim];
  SmallVector<int64_t> ones(rank, 1), window = ones, padding(2 * rank);
  window[dim] = length;
  padding[2 * dim + scan.getIsReverse()] = length - 1;
  NamedAttribute attributes[] = {
      {"padding",
       DenseIntElementsAttr::get(
           RankedTensorType::get({rank, 2}, builder.getI64Type()), padding)},
      {"window_dimensions", getListAttr(builder, window)}};
  Value operands[] = {input, input.emit<mhlo::ConstantOp>(init)};
  auto totals = mhlo::ReduceWindowOp::create(
      builder, scan.getLoc(), TypeRange(input.getType()), operands, attributes);
  {
    OpBuilder::InsertionGuard guard(builder);
    Type scalar = init.getType();
    Block *block = addBlock(builder, totals.getBody(), {scalar, scalar});
    Operation *copy =
        builder.create(scan.getLoc(), combiner->getName().getIdentifier(),
                       block->getArguments(), scalar);
    mhlo::ReturnOp::create(builder, scan.getLoc(), copy->getResults());
  }
  SmallVector<int64_t> starts(rank), limits(getShape(input)), sizes = limits;
  starts[dim] = scan.getIsReverse() ? 0 : length - 1;
  limits[dim] = starts[dim] + 1;
  sizes[dim] = 1;
  Expr last = input.emit<mhlo::SliceOp>(
      RankedTensorType::get(sizes, input.getElementType()), totals.getResult(0),
      getListAttr(builder, starts), getListAttr(builder, limits),
      getListAttr(builder, ones));
  sizes.erase(sizes.begin() + dim);
  return SmallVector<Value>{totals.getResult(0), buildReshape(last, sizes)};
}

Replacement hlo::expandScan(OpBuilder &builder, Operation *op) {
  auto scan = cast<chlo::ScanOp>(op);
  if (Replacement totals = expandCumulativeReduction(builder, scan);
      succeeded(totals))
    return totals;
  Location loc = op->getLoc();
  Block &body = op->getRegion(0).front();
  Operation *yield = body.getTerminator();
  int64_t dim = scan.getDimension();
  size_t numInputs = scan.getInputs().size();
  size_t numOutputs = op->getNumResults() - scan.getInits().size();
  // mhlo.dynamic_slice takes its sizes as an attribute.
  if (!llvm::all_of(TypeRange(body.getArguments().take_front(numInputs)),
                    hasStaticShape) ||
      !llvm::all_of(TypeRange(yield->getOperands().take_front(numOutputs)),
                    hasStaticShape) ||
      (numInputs == 0 && !scan.getScanDimSize()))
    return failure();

  Expr count =
      numInputs
          ? buildExtent(tensorExpr(builder, loc, scan.getInputs()[0]), dim)
          : buildIndex(builder, loc, *scan.getScanDimSize());
  Expr zero = count.constant(0);

  // The state is the step, the stacked outputs and the carries.
  SmallVector<Value> state = {zero};
  for (size_t i : llvm::seq(numOutputs)) {
    Value slice = yield->getOperand(i);
    auto type = RankedTensorType::get(
        insertDim(getShape(slice), dim, getShape(op->getResult(i))[dim]),
        getElementTypeOrSelf(slice));
    state.push_back(buildStack(count, type, dim));
  }
  llvm::append_range(state, scan.getInits());
  TypeRange types = ValueRange(state);
  auto loop = mhlo::WhileOp::create(builder, loc, types, state);
  SmallVector<Value> results(loop.getResults().drop_front());

  OpBuilder::InsertionGuard guard(builder);
  Block *test = addBlock(builder, loop.getCond(), types);
  mhlo::ReturnOp::create(builder, loc,
                         Value(count.with(test->getArgument(0)) < count));

  Block *step = addBlock(builder, loop.getBody(), types);
  Expr counter = count.with(step->getArgument(0));
  Expr position = scan.getIsReverse() ? count - 1 - counter : counter;
  auto startsIn = [&](Value stack) {
    SmallVector<Value> starts(getShape(stack).size(), zero);
    starts[dim] = position;
    return starts;
  };

  for (auto [input, argument] :
       llvm::zip(scan.getInputs(), body.getArguments())) {
    SmallVector<int64_t> sizes = insertDim(getShape(argument), dim, 1);
    // A slice of 1 from an empty dimension would not verify; nor is it reached.
    if (getShape(input)[dim] == 0) {
      argument.replaceAllUsesWith(
          buildStack(count, cast<RankedTensorType>(argument.getType()), dim));
      continue;
    }
    Expr slice = count.emit<mhlo::DynamicSliceOp>(
        RankedTensorType::get(sizes, getElementTypeOrSelf(input)), input,
        startsIn(input), getListAttr(builder, sizes));
    argument.replaceAllUsesWith(buildReshape(slice, getShape(argument)));
  }
  for (auto [carry, argument] :
       llvm::zip(step->getArguments().drop_front(1 + numOutputs),
                 body.getArguments().drop_front(numInputs)))
    argument.replaceAllUsesWith(
        castShape(builder, loc, carry, argument.getType()));
  step->getOperations().splice(step->end(), body.getOperations(), body.begin(),
                               yield->getIterator());

  SmallVector<Value> next = {counter + 1};
  for (auto [i, value] : llvm::enumerate(yield->getOperands())) {
    Value previous = step->getArgument(1 + i);
    if (i >= numOutputs) {
      next.push_back(castShape(builder, loc, value, previous.getType()));
    } else if (getShape(previous)[dim] == 0) {
      next.push_back(previous);
    } else {
      Expr slice =
          buildReshape(count.with(value), insertDim(getShape(value), dim, 1));
      next.push_back(mhlo::DynamicUpdateSliceOp::create(
          builder, loc, previous.getType(), previous, slice,
          startsIn(previous)));
    }
  }
  mhlo::ReturnOp::create(builder, loc, next);
  return results;
}

//===----------------------------------------------------------------------===//
// top_k
//===----------------------------------------------------------------------===//

Replacement hlo::expandTopK(OpBuilder &builder, Operation *op) {
  Location loc = op->getLoc();
  Expr x = tensorExpr(builder, loc, op->getOperand(0));
  int64_t k = op->getAttrOfType<IntegerAttr>("k").getInt();
  auto equivalent = dyn_cast<mhlo::TopKOp>(op);
  bool largest = !equivalent || equivalent.getLargest();
  int64_t rank = getShape(x).size(), last = rank - 1;
  bool isStatic = hasStaticShape(x.getType());

  SmallVector<Expr> extents;
  if (!isStatic)
    for (int64_t dim : llvm::seq(rank))
      extents.push_back(buildExtent(x, dim));
  Type i32 = builder.getI32Type();
  Expr indices = isStatic ? buildIota(x, getShape(x), i32, last)
                          : x.emit<mhlo::DynamicIotaOp>(
                                x.getType(i32), buildList(extents), last);

  // Being stable, the sort leaves ties in the order of their indices.
  auto sort = mhlo::SortOp::create(
      builder, loc, TypeRange{x.getType(), indices.getType()},
      ValueRange{x, indices}, last, /*is_stable=*/true);
  {
    OpBuilder::InsertionGuard guard(builder);
    Type key = RankedTensorType::get({}, x.getElementType());
    Type index = RankedTensorType::get({}, i32);
    Block *block =
        addBlock(builder, sort.getComparator(), {key, key, index, index});
    Value before = mhlo::CompareOp::create(
        builder, loc, block->getArgument(0), block->getArgument(1),
        largest ? mhlo::ComparisonDirection::GT : mhlo::ComparisonDirection::LT,
        x.isFloat() ? mhlo::ComparisonType::TOTALORDER
                    : mhlo::ComparisonType::NOTYPE);
    mhlo::ReturnOp::create(builder, loc, before);
  }

  SmallVector<int64_t> limits(getShape(x));
  limits[last] = k;
  auto takeFirst = [&](Value sorted) -> Value {
    auto type = RankedTensorType::get(limits, getElementTypeOrSelf(sorted));
    if (isStatic)
      return x.emit<mhlo::SliceOp>(
          type, sorted, getListAttr(builder, SmallVector<int64_t>(rank, 0)),
          getListAttr(builder, limits),
          getListAttr(builder, SmallVector<int64_t>(rank, 1)));
    extents[last] = buildIndex(builder, loc, k);
    Expr ends = buildList(extents);
    return x.emit<mhlo::RealDynamicSliceOp>(type, sorted, ends.constant(0),
                                            ends, ends.constant(1));
  };
  return SmallVector<Value>{takeFirst(sort.getResult(0)),
                            takeFirst(sort.getResult(1))};
}

//===----------------------------------------------------------------------===//
// ragged_dot
//===----------------------------------------------------------------------===//

/// The running sums of `sizes` along its last dimension, as the product with a
/// triangle of ones.
static Expr buildGroupEnds(Expr sizes) {
  int64_t last = getShape(sizes).size() - 1, groups = getShape(sizes)[last];
  Type element = sizes.getElementType();
  Expr triangle = convert(buildIota(sizes, {groups, groups}, element, 0) <=
                              buildIota(sizes, {groups, groups}, element, 1),
                          element);
  auto dims = mhlo::DotDimensionNumbersAttr::get(element.getContext(), {}, {},
                                                 last, int64_t{0});
  return sizes.emit<mhlo::DotGeneralOp>(sizes.getType(), sizes, triangle, dims,
                                        nullptr, nullptr);
}

Replacement hlo::expandRaggedDot(OpBuilder &builder, Operation *op) {
  auto dot = cast<mhlo::RaggedDotOp>(op);
  if (!llvm::all_of(op->getOperandTypes(), hasStaticShape) ||
      !hasStaticShape(dot.getType()))
    return failure();
  mhlo::RaggedDotDimensionNumbersAttr ragged =
      dot.getRaggedDotDimensionNumbers();
  mhlo::DotDimensionNumbersAttr dims = ragged.getDotDimensionNumbers();
  int64_t raggedDim = ragged.getLhsRaggedDimensions().front();
  ArrayRef<int64_t> batching = dims.getLhsBatchingDimensions();
  ArrayRef<int64_t> contracting = dims.getLhsContractingDimensions();
  Expr lhs = tensorExpr(builder, op->getLoc(), dot.getLhs());
  auto multiply = [&](Type type, Expr left,
                      mhlo::DotDimensionNumbersAttr numbers) {
    return lhs.emit<mhlo::DotGeneralOp>(type, left, dot.getRhs(), numbers,
                                        dot.getPrecisionConfigAttr(), nullptr);
  };
  // Groups of a batch dimension do not change what is computed.
  if (llvm::is_contained(batching, raggedDim))
    return SmallVector<Value>{multiply(dot.getType(), lhs, dims)};

  // Group sizes may differ along the batch dimensions, and along those of the
  // ragged dimension's own kind that come before it.
  bool isContracted = llvm::is_contained(contracting, raggedDim);
  SmallVector<int64_t> varying(batching);
  if (isContracted)
    varying.append(contracting.begin(), llvm::find(contracting, raggedDim));
  else
    for (int64_t dim : llvm::seq(raggedDim))
      if (!llvm::is_contained(batching, dim) &&
          !llvm::is_contained(contracting, dim))
        varying.push_back(dim);

  // Give the lhs a leading dimension of groups, each zero outside its rows.
  auto shifted = [](ArrayRef<int64_t> list) {
    return llvm::map_to_vector(list, [](int64_t dim) { return dim + 1; });
  };
  Expr sizes =
      convert(lhs.with(dot.getGroupSizes()), builder.getIntegerType(64));
  SmallVector<int64_t> sizeDims;
  if (getShape(sizes).size() > 1)
    sizeDims = shifted(varying);
  sizeDims.push_back(0);
  int64_t groups = getShape(sizes).back(), rank = getShape(lhs).size();
  Expr row = buildIota(lhs, insertDim(getShape(lhs), 0, groups),
                       sizes.getElementType(), raggedDim + 1);
  Expr ends = buildGroupEnds(sizes);
  Expr inGroup = (row >= broadcastLike(ends - sizes, row, sizeDims)) &
                 (row < broadcastLike(ends, row, sizeDims));
  Expr spread =
      broadcastLike(lhs, row, llvm::to_vector(llvm::seq<int64_t>(1, rank + 1)));
  Expr masked =
      select(inGroup, spread,
             broadcastLike(buildZero(lhs, lhs.getElementType()), spread));

  SmallVector<int64_t> left = shifted(contracting);
  SmallVector<int64_t> right(dims.getRhsContractingDimensions());
  if (!isContracted) {
    left.push_back(0);
    right.push_back(ragged.getRhsGroupDimensions().front());
  }
  auto numbers = mhlo::DotDimensionNumbersAttr::get(
      op->getContext(), shifted(batching), dims.getRhsBatchingDimensions(),
      left, right);
  if (!isContracted)
    return SmallVector<Value>{multiply(dot.getType(), masked, numbers)};

  // The product has its groups after the batch dimensions, and not first.
  int64_t position = batching.size();
  ArrayRef<int64_t> perGroup = getShape(dot).drop_front();
  Expr product =
      multiply(RankedTensorType::get(insertDim(perGroup, position, groups),
                                     getElementTypeOrSelf(dot.getType())),
               masked, numbers);
  auto order = llvm::to_vector(llvm::seq<int64_t>(perGroup.size() + 1));
  std::rotate(order.begin(), order.begin() + position,
              order.begin() + position + 1);
  return SmallVector<Value>{buildTranspose(product, order)};
}
