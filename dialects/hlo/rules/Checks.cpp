// Checks that many rules make.

#include "dialects/hlo/rules/Rules.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rules;

Shape rules::getShape(Type rankedType) {
  Shape shape(cast<ShapedType>(rankedType).getShape());
  for (auto [extent, bound] : llvm::zip(shape, getBounds(rankedType)))
    extent.bound = bound;
  return shape;
}

std::optional<Extent> rules::merge(Extent lhs, Extent rhs) {
  if (!lhs.isStatic())
    std::swap(lhs, rhs);
  if (lhs.isStatic()) {
    bool fits = agree(lhs.size, rhs.size) &&
                (rhs.bound == dynamic || lhs.size <= rhs.bound);
    return fits ? std::optional(lhs) : std::nullopt;
  }
  if (lhs.bound == dynamic)
    return rhs;
  return rhs.bound != dynamic && rhs.bound < lhs.bound ? rhs : lhs;
}

FailureOr<Type> rules::mergeShapes(OpView &op, TypeRange types, Type element) {
  if (llvm::all_equal(types))
    return getElement(types[0]) == element ? types[0]
                                           : withElementType(types[0], element);
  std::optional<Shape> merged;
  for (Type type : types) {
    if (!isa<RankedTensorType>(type))
      continue;
    Shape shape = getShape(type);
    if (!merged)
      merged = shape;
    bool fits = shape.size() == merged->size();
    for (auto [known, extent] : llvm::zip(*merged, shape)) {
      std::optional<Extent> both = merge(known, extent);
      fits &= both.has_value();
      known = both.value_or(known);
    }
    if (!fits)
      return op.fail("needs equal shapes, but has {}", types);
  }
  if (!merged)
    return Type(UnrankedTensorType::get(element));
  return Type(op.getTensor(*merged, element));
}

LogicalResult rules::checkSameElements(OpView &op, TypeRange types) {
  for (Type type : types)
    if (!areCompatible(getElement(type), getElement(types[0])))
      return op.fail("needs equal element types, but has {} and {}",
                     getElement(types[0]), getElement(type));
  return success();
}

Type rules::getElementLike(OpView &op, Type operand, unsigned result) {
  Type element = getElement(operand);
  if (result < op.results.size() && isa<TensorType>(op.results[result]) &&
      areCompatible(element, getElement(op.results[result])))
    return getElement(op.results[result]);
  return element;
}

LogicalResult rules::checkDim(OpView &op, StringRef what, int64_t dim,
                              int64_t rank) {
  if (dim < 0 || dim >= rank)
    return op.fail("has {} in {}, which is outside [0, {})", dim, what, rank);
  return success();
}

LogicalResult rules::checkDims(OpView &op, StringRef what,
                               ArrayRef<int64_t> dims, int64_t rank) {
  SmallVector<bool> seen(std::max<int64_t>(rank, 0));
  for (int64_t dim : dims) {
    if (failed(checkDim(op, what, dim, rank)))
      return failure();
    if (std::exchange(seen[dim], true))
      return op.fail("has {} twice in {}: {}", dim, what, dims);
  }
  return success();
}

FailureOr<Ints> rules::getSizedList(OpView &op, StringRef key, int64_t size) {

  Ints list = op.getList(key);
  if (int64_t(list.size()) != size)
    return op.fail("needs {} entries in {}, but has {}", size, key, list);
  return list;
}

Type rules::asValue(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer
             ? RankedTensorType::get(buffer.getShape(), buffer.getElementType())
             : type;
}

FailureOr<Signature> rules::getSignature(OpView &op, Region &region,
                                         StringRef what, size_t numResults) {
  if (!region.hasOneBlock() || region.front().empty() ||
      !region.front().back().hasTrait<OpTrait::IsReturn>())
    return op.fail("needs its {} to end in an HLO return op", what);
  Operation &end = region.front().back();
  Signature signature = {llvm::to_vector(region.getArgumentTypes()),
                         llvm::to_vector(end.getOperandTypes())};
  if (end.getName().getStringRef() == "lmhlo.terminator") {
    auto types = llvm::map_to_vector(signature.arguments, asValue);
    auto *written = types.end() - std::min(types.size(), numResults);
    signature.arguments.assign(types.begin(), written);
    signature.results.assign(written, types.end());
  }
  return signature;
}

LogicalResult rules::checkSignature(OpView &op, Region &region, StringRef what,
                                    TypeRange arguments, TypeRange results) {
  FailureOr<Signature> actual = getSignature(op, region, what, results.size());
  if (failed(actual))
    return failure();
  if (!areCompatible(actual->arguments, arguments))
    return op.fail("needs its {} to take {}, but it takes {}", what, arguments,
                   TypeRange(actual->arguments));
  if (!areCompatible(actual->results, results))
    return op.fail("needs its {} to return {}, but it returns {}", what,
                   results, TypeRange(actual->results));
  return success();
}

int64_t rules::getBitWidth(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * getBitWidth(complex.getElementType());
  if (auto quantized = dyn_cast<quant::QuantizedType>(element))
    return quantized.getStorageTypeIntegralWidth();
  return element.getIntOrFloatBitWidth();
}

LogicalResult rules::checkListOperand(OpView &op, unsigned index,
                                      StringRef what, int64_t size) {
  // mhlo also takes the extent tensors of the shape dialect.
  int64_t actual = op.operand(index).getDimSize(0);
  if (actual != size && (actual != dynamic || op.isIn("stablehlo")))
    return op.fail("needs {} entries in {}, but has a {}", size, what,
                   op.operand(index));
  return success();
}

FailureOr<Shape> rules::getShapeOperand(OpView &op, unsigned index) {
  int64_t rank =
      op.exists() ? op.result().getRank() : op.operand(index).getDimSize(0);
  if (rank == dynamic || failed(checkListOperand(op, index, "its shape", rank)))
    return failure();
  std::optional<Ints> sizes = op.getConstant(index);
  if (!sizes)
    return op.exists() ? getShape(op.result()) : Shape(rank);
  if (llvm::any_of(*sizes, [](int64_t size) { return size < 0; }))
    return op.fail("cannot have the shape {}", *sizes);
  return Shape(sizes->begin(), sizes->end());
}

FailureOr<int64_t> rules::narrow(OpView &op, DoubleWidth size, int64_t dim) {
  if (size < 0 || size > INT64_MAX)
    return op.fail("would give dimension {} a size that {}", dim,
                   size < 0 ? "is negative" : "overflows");
  return int64_t(size);
}
