// Rules of the ops that rearrange elements.

#include "dialects/hlo/rules/Rules.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rules;

/// Checks that `to` gives stored values the same meaning as `from`. With
/// `mayRepeat`, one scale may have been broadcast to many.
static LogicalResult checkSameQuantization(OpView &op, Type from, Type to,
                                           bool mayRepeat = false) {
  if (failed(checkSameElements(op, {from, to})))
    return failure();
  auto a = getPerAxis(from), b = getPerAxis(to);
  auto matches = [&](auto before, auto after) {
    return before == after || (mayRepeat && before.size() == 1 &&
                               llvm::all_equal(after) && after[0] == before[0]);
  };
  if (a ? matches(a.getScales(), b.getScales()) &&
              matches(a.getZeroPoints(), b.getZeroPoints())
        : getElement(from) == getElement(to))
    return success();
  return op.fail("cannot change scales or zero points, from {} to {}",
                 getElement(from), getElement(to));
}

/// Checks that a per-axis result is quantized along `axis`.
static LogicalResult checkResultAxis(OpView &op, int64_t axis) {
  int64_t actual = getPerAxis(op.result()).getQuantizedDimension();
  if (actual != axis)
    return op.fail("needs its result quantized along dimension {}, not {}",
                   axis, actual);
  return success();
}

/// An op with no shape operand cannot make up more than one dynamic size.
static LogicalResult checkStaticResult(OpView &op) {
  int64_t count = op.isOnBuffers() ? 0 : op.result().getNumDynamicDims();
  if (count > 1 || (count == 1 && llvm::all_of(getBounds(op.result()),
                                               ShapedType::isDynamic)))
    return op.fail("needs a result that is static but for one bounded "
                   "dimension, but has {}",
                   op.result());
  return success();
}

static LogicalResult checkReshape(OpView &op, ArrayRef<int64_t> to) {
  ArrayRef<int64_t> from = op.operand(0).getShape();
  auto differ = [](ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
    return ShapedType::isStaticShape(a) && ShapedType::isStaticShape(b) &&
           countElements(a) != countElements(b);
  };
  if (differ(from, to)) // C2
    return op.fail("cannot reshape {} to {}, which has another number of "
                   "elements",
                   from, to);
  if (failed(checkSameQuantization(op, op.operand(0), op.result()))) // C1
    return failure();
  if (auto before = getPerAxis(op.operand(0))) { // C3
    int64_t a = before.getQuantizedDimension();
    int64_t b = getPerAxis(op.result()).getQuantizedDimension();
    if (!agree(from[a], to[b]) || differ(from.take_front(a), to.take_front(b)))
      return op.fail("cannot make quantized dimension {} of {} into dimension "
                     "{} of {}",
                     a, from, b, to);
  }
  return success();
}

static LogicalResult reshape(OpView &op) {
  return failure(failed(checkStaticResult(op)) ||
                 failed(checkReshape(op, op.result().getShape())));
}

static LogicalResult dynamicReshape(OpView &op) {
  if (!isa<RankedTensorType>(op.results[0]))
    return checkSameElements(op, {op.operands[0], op.results[0]});
  FailureOr<Shape> shape = getShapeOperand(op, 1);
  if (failed(shape))
    return failure();
  RankedTensorType type = op.getTensor(*shape, getElement(op.result()));
  if (failed(isa<RankedTensorType>(op.operands[0])
                 ? checkReshape(op, type.getShape())
                 : checkSameElements(op, {op.operands[0], type})))
    return failure();
  return op.infer(type);
}

static LogicalResult transpose(OpView &op) {
  Shape from = getShape(op.operand(0));
  FailureOr<Ints> order = getSizedList(op, "permutation", from.size());
  if (failed(order) ||
      failed(checkDims(op, "permutation", *order, from.size()))) // C2
    return failure();
  if (op.exists() &&
      failed(checkSameQuantization(op, op.operand(0), op.result()))) // C1
    return failure();
  Type element = getElement(op.operand(0));
  if (auto old = getPerAxis(op.operand(0))) { // C4
    int64_t axis =
        llvm::find(*order, old.getQuantizedDimension()) - order->begin();
    if (op.exists() && failed(checkResultAxis(op, axis)))
      return failure();
    element = quant::UniformQuantizedPerAxisType::get(
        old.getFlags(), old.getStorageType(), old.getExpressedType(),
        old.getScales(), old.getZeroPoints(), axis, old.getStorageTypeMin(),
        old.getStorageTypeMax());
  }
  Shape to;
  for (int64_t dim : *order)
    to.push_back(from[dim]);
  return op.infer(to, element);
}

static LogicalResult reverseDims(OpView &op) {
  if (failed(checkDims(op, "dimensions", op.getList("dimensions"), // C2, C3
                       op.operand(0).getRank())))
    return failure();
  return op.infer(getShape(op.operand(0)), getElementLike(op, op.operand(0)));
}

static LogicalResult broadcast(OpView &op) {
  Ints sizes = op.getList("broadcast_sizes");
  if (llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
    return op.fail("has a negative size in {}", sizes);
  Shape shape(sizes.begin(), sizes.end());
  shape.append(getShape(op.operand(0)));
  return op.infer(shape, getElementLike(op, op.operand(0)));
}

static LogicalResult checkBroadcastInDim(OpView &op, ArrayRef<int64_t> to) {
  ArrayRef<int64_t> from = op.operand(0).getShape();
  FailureOr<Ints> dims = getSizedList(op, "broadcast_dimensions", from.size());
  if (failed(dims) || // C2-C4
      failed(checkDims(op, "broadcast_dimensions", *dims, to.size())))
    return failure();
  for (auto [size, dim] : llvm::zip(from, *dims))
    if (size != 1 && !agree(size, to[dim])) // C5
      return op.fail("cannot broadcast a size of {} to the {} of dimension {}",
                     size, to[dim], dim);
  if (failed(checkSameQuantization(op, op.operand(0), op.result(), // C1, C6
                                   /*mayRepeat=*/true)))
    return failure();
  auto axis = getPerAxis(op.operand(0));
  return axis ? checkResultAxis(op, (*dims)[axis.getQuantizedDimension()])
              : success();
}

static LogicalResult broadcastInDim(OpView &op) {
  return failure(failed(checkStaticResult(op)) ||
                 failed(checkBroadcastInDim(op, op.result().getShape())));
}

static LogicalResult dynamicBroadcastInDim(OpView &op) {
  FailureOr<Shape> shape = getShapeOperand(op, 1); // C7
  if (failed(shape))
    return failure();
  RankedTensorType type = op.getTensor(*shape, getElement(op.result()));
  if (failed(checkBroadcastInDim(op, op.result().getShape())) ||
      failed(checkBroadcastInDim(op, type.getShape())) ||
      failed(checkDims(op, "the known dimensions", // C8-C10
                       concat(op.getList("known_expanding_dimensions"),
                              op.getList("known_nonexpanding_dimensions")),
                       op.operand(0).getRank())))
    return failure();
  return op.infer(type);
}

static LogicalResult concatenate(OpView &op) {
  if (op.operands.empty()) // C3
    return op.fail("needs at least one operand");
  int64_t axis = op.getInt("dimension");
  if (failed(checkSameElements(op, op.operands))) // C1
    return failure();
  SmallVector<Type> sections;
  DoubleWidth total = 0;
  bool isStatic = true, isBounded = true;
  for (Type type : op.operands) {
    Shape shape = getShape(type);
    if (failed(checkDim(op, "dimension", axis, shape.size()))) // C4
      return failure();
    Extent length = std::exchange(shape[axis], Extent());
    isStatic &= length.isStatic();
    isBounded &= length.getLimit() != dynamic;
    total += length.getLimit();
    sections.push_back(op.getTensor(shape, getElement(type)));
  }
  Type element = getElementLike(op, op.operands[0]);
  FailureOr<Type> section = mergeShapes(op, sections, element); // C2
  FailureOr<int64_t> size = dynamic;
  if (failed(section) || (isBounded && failed(size = narrow(op, total, axis))))
    return failure();
  Shape shape = getShape(*section);
  shape[axis] = isStatic ? Extent(*size) : Extent(dynamic, *size);
  return op.infer(shape, element);
}

static LogicalResult inferPadded(OpView &op, ArrayRef<int64_t> low,
                                 ArrayRef<int64_t> high,
                                 ArrayRef<int64_t> interior) {
  Shape shape = getShape(op.operand(0));
  for (auto [dim, extent] : llvm::enumerate(shape)) {
    if (interior[dim] < 0) // C3
      return op.fail("has negative interior padding in {}", interior);
    DoubleWidth size = extent.getLimit();
    if (size == dynamic)
      continue;
    FailureOr<int64_t> padded =
        narrow(op,
               size + low[dim] + high[dim] +
                   std::max<DoubleWidth>(size - 1, 0) * interior[dim],
               dim);
    if (failed(padded)) // C4
      return failure();
    extent = extent.withLimit(*padded);
  }
  return op.infer(shape, getElementLike(op, op.operand(0)));
}

static constexpr StringLiteral paddingKeys[] = {
    "edge_padding_low", "edge_padding_high", "interior_padding"};

static LogicalResult pad(OpView &op) {
  if (failed(checkSameElements(op, op.operands))) // C1
    return failure();
  FailureOr<Ints> amounts[3];
  for (auto [list, key] : llvm::zip(amounts, paddingKeys))
    if (failed(list = getSizedList(op, key, op.operand(0).getRank()))) // C2
      return failure();
  return inferPadded(op, *amounts[0], *amounts[1], *amounts[2]);
}

static LogicalResult dynamicPad(OpView &op) {
  int64_t rank = op.operand(0).getRank();
  if (failed(checkSameElements(op, {op.operands[0], op.operands[1]}))) // C1
    return failure();
  std::optional<Ints> amounts[3];
  for (auto [i, key] : llvm::enumerate(paddingKeys)) {
    if (failed(checkListOperand(op, 2 + i, key, rank))) // C2
      return failure();
    amounts[i] = op.getConstant(2 + i);
  }
  if (amounts[0] && amounts[1] && amounts[2])
    return inferPadded(op, *amounts[0], *amounts[1], *amounts[2]);
  if (amounts[2] && llvm::any_of(*amounts[2], [](int64_t n) { return n < 0; }))
    return op.fail("has negative interior padding in {}", *amounts[2]); // C3
  return op.infer(Shape(rank), getElementLike(op, op.operand(0)));
}

static LogicalResult getDimensionSize(OpView &op) {
  if (failed(checkDim(op, "dimension", op.getInt("dimension"), // C1
                      op.operand(0).getRank())))
    return failure();
  return op.infer({}, IntegerType::get(op.getContext(), 32));
}

static LogicalResult setDimensionSize(OpView &op) {
  Shape shape = getShape(op.operand(0));
  int64_t dim = op.getInt("dimension");
  if (failed(checkDim(op, "dimension", dim, shape.size())))
    return failure();
  if (!getElement(op.operand(1)).isInteger(32))
    return op.fail("needs a size of i32, but has a {}", op.operand(1));
  int64_t limit = shape[dim].getLimit();
  std::optional<Ints> size = op.getConstant(1);
  shape[dim] = size && size->front() == limit ? limit : Extent(dynamic, limit);
  return op.infer(shape, getElementLike(op, op.operand(0)));
}

static LogicalResult checkIotaDimension(OpView &op) {
  return checkDim(op, "iota_dimension", op.getInt("iota_dimension"), // C1
                  op.result().getRank());
}

static LogicalResult staticIota(OpView &op) {
  if (!op.result().hasStaticShape() && !op.isOnBuffers())
    return op.fail("needs a static result, but has {}; use dynamic_iota",
                   op.result());
  return checkIotaDimension(op);
}

static LogicalResult dynamicIota(OpView &op) {
  FailureOr<Shape> shape = getShapeOperand(op, 0); // C2
  if (failed(shape) || failed(checkIotaDimension(op)))
    return failure();
  return op.infer(*shape, getElement(op.result()));
}

static LogicalResult minimumBroadcastShapes(OpView &op) {
  if (op.operands.size() < 2 || op.operands.size() != op.results.size())
    return op.fail("needs two or more shapes and a result for each, but has {} "
                   "and {}",
                   op.operands.size(), op.results.size());
  return success();
}

void rules::addShapeRules(RuleTable &table) {
  table.add({"broadcast"}, broadcast);
  table.add({"concatenate"}, concatenate);
  table.add({"dynamic_pad"}, dynamicPad);
  table.add({"get_dimension_size"}, getDimensionSize);
  table.add({"pad"}, pad);
  table.add({"reverse"}, reverseDims);
  table.add({"set_dimension_size"}, setDimensionSize);
  table.add({"transpose"}, transpose);
  table.addChecked({"broadcast_in_dim"}, broadcastInDim);
  table.addChecked({"dynamic_broadcast_in_dim"}, dynamicBroadcastInDim);
  table.addChecked({"dynamic_iota"}, dynamicIota);
  table.addChecked({"dynamic_reshape"}, dynamicReshape);
  table.addChecked({"iota"}, staticIota);
  table.addChecked({"minimum_broadcast_shapes"}, minimumBroadcastShapes);
  table.addChecked({"reshape"}, reshape);
}
