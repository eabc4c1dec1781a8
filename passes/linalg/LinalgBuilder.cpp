#include "passes/linalg/LinalgBuilder.h"

#include "passes/support/Limits.h"

#include "dialects/hlo/Base.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/linalg/scalar/ScalarOps.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

RankedTensorType lowering::getTensorType(ArrayRef<Index> sizes, Type element) {
  return RankedTensorType::get(
      llvm::map_to_vector(sizes, std::mem_fn(&Index::getExtent)), element);
}

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getShape();
}

int64_t lowering::getRank(Value tensor) { return getShape(tensor).size(); }

bool lowering::isEmpty(Value tensor) {
  return llvm::is_contained(getShape(tensor), 0);
}

Indices lowering::getIndices(DenseIntElementsAttr list) {
  return llvm::to_vector_of<Index, 4>(getInts(list));
}

Type lowering::getAccumulatorType(Type element) {
  if (isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32)
    return Float32Type::get(element.getContext());
  return element;
}

//===----------------------------------------------------------------------===//
// Types and scalars
//===----------------------------------------------------------------------===//

Value LinalgBuilder::toSignless(Value value) {
  Type type = getSignlessType(value.getType());
  // Casts come in chains where one lowered op feeds another.
  Value source = value;
  while (auto bridge = source.getDefiningOp<UnrealizedConversionCastOp>()) {
    if (bridge->getNumOperands() != 1 || bridge->getNumResults() != 1)
      break;
    source = bridge->getOperand(0);
    if (source.getType() == type)
      value = source;
  }
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(*this, type, value).getResult(0);
}

Value LinalgBuilder::castTo(Value value, Type type) {
  Type signless = getSignlessType(type);
  if (value.getType() != signless)
    value = tensor::CastOp::create(*this, signless, value);
  if (signless == type)
    return value;
  return UnrealizedConversionCastOp::create(*this, type, value).getResult(0);
}

Value LinalgBuilder::constant(Attribute value, Type type) {
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return complex::ConstantOp::create(*this, type, parts);
  return arith::ConstantOp::create(*this,
                                   getSignlessAttr(cast<TypedAttr>(value)));
}

Value LinalgBuilder::zero(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Attribute part = getZeroAttr(complex.getElementType());
    return constant(getArrayAttr({part, part}), type);
  }
  // f8E8M0FNU has no zero, and a cleared byte is the nearest that it has.
  if (auto real = dyn_cast<FloatType>(type))
    return constant(getFloatAttr(type, APFloat(real.getFloatSemantics(),
                                               APInt(real.getWidth(), 0))),
                    type);
  return constant(getZeroAttr(type), type);
}

Expr LinalgBuilder::boolean(bool value) {
  return expr(constant(getBoolAttr(value), getI1Type()));
}

Expr LinalgBuilder::integer(Type type, const Index &value) {
  return expr(createOrFold<arith::IndexCastOp>(type, value.getValue(*this)));
}

Value LinalgBuilder::select(Value condition, Value onTrue, Value onFalse) {
  return createOrFold<arith::SelectOp>(condition, onTrue, onFalse);
}

Values LinalgBuilder::select(Value condition, ValueRange onTrue,
                             ValueRange onFalse) {
  Values selected;
  for (auto [a, b] : llvm::zip_equal(onTrue, onFalse))
    selected.push_back(select(condition, a, b));
  return selected;
}

//===----------------------------------------------------------------------===//
// Indices and shapes
//===----------------------------------------------------------------------===//

/// The `index` that `value` was cast from, through types that hold any size
/// that `get_dimension_size` can give. Equal sizes so stay the same value.
static Value findIndexSource(Value value) {
  while (!value.getType().isIndex()) {
    Operation *def = value.getDefiningOp();
    if (value.getType().getIntOrFloatBitWidth() < 32 ||
        !isa_and_present<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(
            def))
      return nullptr;
    value = def->getOperand(0);
  }
  return value;
}

Index LinalgBuilder::toIndex(Value scalar, Type type) {
  if (Value source = findIndexSource(scalar))
    return index(source);
  if (type.isUnsignedInteger() || type.isInteger(1))
    return index(createOrFold<arith::IndexCastUIOp>(getIndexType(), scalar));
  return index(createOrFold<arith::IndexCastOp>(getIndexType(), scalar));
}

Index LinalgBuilder::toIndex(Value scalar, Type type, const Index &low,
                             const Index &high) {
  if (low.is(high))
    return low;
  // An index may have only 32 bits, so wider integers are clamped as they are.
  bool isWide = !type.isIndex() && type.getIntOrFloatBitWidth() > 32;
  auto bound = [&](const Index &limit) -> Value {
    return isWide ? integer(scalar.getType(), limit).getValue()
                  : limit.getValue(*this);
  };
  Value value = isWide ? scalar : toIndex(scalar, type).getValue(*this);
  if (type.isUnsignedInteger()) {
    value = createOrFold<arith::MinUIOp>(value, bound(high));
  } else {
    value = createOrFold<arith::MaxSIOp>(value, bound(low));
    value = createOrFold<arith::MinSIOp>(value, bound(high));
  }
  return isWide ? toIndex(value, value.getType()) : index(value);
}

static Expr compare(LinalgBuilder &b, arith::CmpIPredicate predicate,
                    const Index &x, const Index &y) {
  Value lhs = x.getValue(b);
  return b.expr(b.createOrFold<arith::CmpIOp>(predicate, lhs, y.getValue(b)));
}

Expr LinalgBuilder::equal(const Index &a, const Index &b) {
  return a.is(b) ? boolean(true)
                 : compare(*this, arith::CmpIPredicate::eq, a, b);
}

Expr LinalgBuilder::less(const Index &a, const Index &b) {
  return compare(*this, arith::CmpIPredicate::slt, a, b);
}

Expr LinalgBuilder::inRange(const Index &position, const Index &size) {
  return compare(*this, arith::CmpIPredicate::ult, position, size);
}

Index LinalgBuilder::choose(Value condition, const Index &onTrue,
                            const Index &onFalse) {
  Value first = onTrue.getValue(*this);
  return index(select(condition, first, onFalse.getValue(*this)));
}

void LinalgBuilder::require(Value condition, const Twine &message) {
  if (matchPattern(condition, m_One()))
    return;
  std::string text = message.str();
  if (auto sourceLocation = getLoc()->findInstanceOf<FileLineColLoc>())
    text = llvm::formatv(
               "{0}:{1}:{2}: {3}", sourceLocation.getFilename().getValue(),
               sourceLocation.getLine(), sourceLocation.getColumn(), text)
               .str();
  cf::AssertOp::create(*this, condition, text);
}

void LinalgBuilder::requireEqual(const Index &a, const Index &b) {
  if (!a.is(b))
    require(equal(a, b), "sizes that must be equal differ at run time");
}

void LinalgBuilder::requireFewElements(ArrayRef<Index> sizes) {
  require(buildHasFewElements(*this, getLoc(), getFoldResults(sizes)),
          kTooManyElements);
}

void LinalgBuilder::requireShape(Value tensor, ArrayRef<Index> expected) {
  for (auto [a, b] : llvm::zip_equal(sizes(tensor), expected))
    requireEqual(a, b);
}

void LinalgBuilder::requireSameShape(ValueRange tensors) {
  for (Value other : tensors.drop_front())
    requireShape(other, sizes(tensors.front()));
}

Index LinalgBuilder::size(Value tensor, int64_t dim) {
  // Asking the op that fixed the size leaves the producers free to be fused.
  while (ShapedType::isDynamic(getShape(tensor)[dim])) {
    Operation *def = tensor.getDefiningOp();
    if (auto writer = dyn_cast_if_present<DestinationStyleOpInterface>(def))
      tensor = writer.getTiedOpOperand(cast<OpResult>(tensor))->get();
    else if (auto blank = dyn_cast_if_present<tensor::EmptyOp>(def))
      return index(blank.getDynamicSize(dim));
    else if (auto expand = dyn_cast_if_present<tensor::ExpandShapeOp>(def))
      return index(getValueOrCreateConstantIndexOp(
          *this, getLoc(), expand.getMixedOutputShape()[dim]));
    else if (auto reshaped = dyn_cast_if_present<tensor::ReshapeOp>(def))
      return toIndex(extract(reshaped.getShape(), {dim}),
                     getElementTypeOrSelf(reshaped.getShape()));
    else
      return index(createOrFold<tensor::DimOp>(tensor, dim));
  }
  return getShape(tensor)[dim];
}

Indices LinalgBuilder::sizes(Value tensor) {
  Indices result;
  for (int64_t dim : llvm::seq(getRank(tensor)))
    result.push_back(size(tensor, dim));
  return result;
}

Indices LinalgBuilder::refine(Indices computed, Type type) {
  for (auto [size, extent] :
       llvm::zip_equal(computed, cast<ShapedType>(type).getShape())) {
    if (ShapedType::isDynamic(extent))
      continue;
    requireEqual(size, extent);
    size = extent;
  }
  return computed;
}

Indices LinalgBuilder::readIndices(Value tensor, Value original) {
  ArrayRef<int64_t> shape = getShape(tensor);
  SmallVector<int64_t> strides = computeStrides(shape);
  Indices result;
  for (int64_t i : llvm::seq(ShapedType::getNumElements(shape))) {
    Value element =
        extract(tensor, llvm::to_vector_of<Index, 4>(delinearize(i, strides)));
    result.push_back(toIndex(element, getElementTypeOrSelf(original)));
  }
  return result;
}

Indices LinalgBuilder::readShape(Value tensor, Value original, Type type) {
  int64_t rank = cast<ShapedType>(type).getRank();
  tensor = castTo(tensor, getTensorType({rank}, getElementTypeOrSelf(tensor)));
  Indices shape = refine(readIndices(tensor, original), type);
  for (Index &size : shape) {
    if (size.getConstant().value_or(-1) >= 0 ||
        size.getValue(*this).getDefiningOp<tensor::DimOp>())
      continue;
    require(less(-1, size), "a size is negative");
    if (size.getConstant())
      size = 0;
  }
  return shape;
}

SmallVector<Value> LinalgBuilder::getValues(ArrayRef<Index> indices) {
  return llvm::map_to_vector(
      indices, [&](const Index &index) { return index.getValue(*this); });
}

SmallVector<OpFoldResult>
LinalgBuilder::getFoldResults(ArrayRef<Index> indices) {
  return llvm::map_to_vector(
      indices, [&](const Index &index) { return index.getFoldResult(*this); });
}

//===----------------------------------------------------------------------===//
// Elements and tensors
//===----------------------------------------------------------------------===//

Value LinalgBuilder::extract(Value tensor, ArrayRef<Index> position) {
  if (auto filled = tensor.getDefiningOp<linalg::FillOp>())
    if (filled.value().getType() == getElementTypeOrSelf(tensor))
      return filled.value();
  return createOrFold<tensor::ExtractOp>(tensor, getValues(position));
}

Values LinalgBuilder::extractAll(ValueRange tensors, ArrayRef<Index> position) {
  Indices computed;
  for (const Index &each : position)
    computed.push_back(index(each.getValue(*this)));
  return llvm::map_to_vector<2>(
      tensors, [&](Value tensor) { return extract(tensor, computed); });
}

Value LinalgBuilder::insert(Value scalar, Value tensor,
                            ArrayRef<Index> position) {
  return tensor::InsertOp::create(*this, scalar, tensor, getValues(position));
}

Value LinalgBuilder::empty(ArrayRef<Index> sizes, Type element) {
  return tensor::EmptyOp::create(*this, getFoldResults(sizes), element);
}

Value LinalgBuilder::fill(ArrayRef<Index> sizes, Value scalar) {
  Value init = empty(sizes, scalar.getType());
  return linalg::FillOp::create(*this, scalar, init).getResult(0);
}

Value LinalgBuilder::slice(Value tensor, ArrayRef<Index> offsets,
                           ArrayRef<Index> sizes, ArrayRef<Index> strides) {
  if (llvm::any_of(sizes, [](const Index &size) { return size.is(0); }))
    return empty(sizes, getElementTypeOrSelf(tensor));
  SmallVector<OpFoldResult> starts = getFoldResults(offsets);
  SmallVector<OpFoldResult> counts = getFoldResults(sizes);
  SmallVector<OpFoldResult> steps = getFoldResults(strides);
  steps.resize(sizes.size(), getIndexAttr(1));
  return createOrFold<tensor::ExtractSliceOp>(tensor, starts, counts, steps);
}

Value LinalgBuilder::insertSlice(Value slice, Value tensor,
                                 ArrayRef<Index> offsets) {
  if (isEmpty(slice))
    return tensor;
  SmallVector<OpFoldResult> starts = getFoldResults(offsets);
  Indices counts = sizes(slice);
  slice = castTo(slice, getTensorType(counts, getElementTypeOrSelf(slice)));
  return createOrFold<tensor::InsertSliceOp>(
      slice, tensor, starts, getFoldResults(counts),
      SmallVector<OpFoldResult>(offsets.size(), getIndexAttr(1)));
}

/// All of `rank` axes in one group.
static SmallVector<ReassociationIndices> groupAll(int64_t rank) {
  return {llvm::to_vector<2>(llvm::seq(rank))};
}

Value LinalgBuilder::reshape(Value tensor, ArrayRef<Index> sizes) {
  Type element = getElementTypeOrSelf(tensor);
  auto from = cast<RankedTensorType>(tensor.getType());
  RankedTensorType to = getTensorType(sizes, element);
  auto collapse = [&](ArrayRef<ReassociationIndices> groups) -> Value {
    return tensor::CollapseShapeOp::create(*this, tensor, groups);
  };
  auto expand = [&](ArrayRef<ReassociationIndices> groups) -> Value {
    return tensor::ExpandShapeOp::create(*this, to, tensor, groups,
                                         getFoldResults(sizes));
  };

  if (from.hasStaticShape() && to.hasStaticShape() &&
      from.getNumElements() == to.getNumElements()) {
    if (from == to)
      return tensor;
    if (isEmpty(tensor))
      return empty(sizes, element);
    if (auto groups = getReassociationIndicesForReshape(from, to))
      return from.getRank() > to.getRank() ? collapse(*groups)
                                           : expand(*groups);
  } else {
    requireFewElements(sizes);
    Index before = getProduct(this->sizes(tensor)), after = getProduct(sizes);
    require(equal(before, after), "a reshape changes the number of elements");
    if (before.getConstant() && after.getConstant() && !before.is(after))
      return empty(sizes, element);
  }

  // Upstream cannot lower an expansion into several dynamic sizes.
  if (to.getNumDynamicDims() > 1) {
    Value shape = tensor::FromElementsOp::create(*this, getValues(sizes));
    return tensor::ReshapeOp::create(*this, to, tensor, shape);
  }

  // Any other reshape goes through rank 1.
  if (from.getRank() == 0)
    tensor = reshape(tensor, {1});
  else if (from.getRank() > 1)
    tensor = collapse(groupAll(from.getRank()));
  int64_t count =
      to.hasStaticShape() ? to.getNumElements() : ShapedType::kDynamic;
  tensor = castTo(tensor, RankedTensorType::get({count}, element));
  if (to.getRank() == 0)
    return collapse({});
  return to.getRank() == 1 ? tensor : expand(groupAll(to.getRank()));
}

Value LinalgBuilder::reverse(Value tensor, ArrayRef<int64_t> dims) {
  if (dims.empty())
    return tensor;
  Indices shape = sizes(tensor);
  Type element = getElementTypeOrSelf(tensor);
  if (llvm::any_of(dims, [&](int64_t d) { return !shape[d].getConstant(); }))
    return generate(shape, element, [&](Indices position) {
      for (int64_t dim : dims)
        position[dim] = shape[dim] - 1 - position[dim];
      return extract(tensor, position);
    });
  SmallVector<AffineExpr> identity = loopDims(shape.size());
  Access input{tensor, identity};
  for (int64_t dim : dims)
    input.indices[dim] = shape[dim].getExtent() - 1 - identity[dim];
  return generic(input, Access{empty(shape, element), identity},
                 [](ValueRange x) { return Values{x[0]}; })[0];
}

Value LinalgBuilder::pad(Value tensor, Value scalar,
                         ArrayRef<Padding> padding) {
  Indices shape = sizes(tensor), spread, padded;
  Indices keptOffsets, keptSizes, lows, highs;
  bool onlyEdges = true;
  for (auto [size, edges] : llvm::zip_equal(shape, padding)) {
    // Within these bounds, the sums below cannot wrap.
    if (!edges.interior.is(0))
      requireFewElements({(size - 1).max(0), size.min(2) / 2 * edges.interior});
    for (const Index &edge : {edges.low, edges.high})
      if (!edge.getConstant())
        require(inRange(edge + kMostElements, 2 * kMostElements),
                kTooManyElements);
    spread.push_back(edges.interior.is(0)
                         ? size
                         : size + (size - 1).max(0) * edges.interior);
    Index total = spread.back() + edges.low + edges.high;
    if (!edges.low.getConstant() || !edges.high.getConstant() ||
        !edges.interior.is(0)) {
      onlyEdges = false;
      padded.push_back(total.max(0));
      continue;
    }
    Index cropped = (edges.low.min(0) + edges.high.min(0)) * -1;
    onlyEdges &= cropped.is(0) || (size - cropped).getConstant() > 0;
    padded.push_back(cropped.is(0) ? total : total.max(0));
    keptOffsets.push_back(edges.low.min(0) * -1);
    keptSizes.push_back(size - cropped);
    lows.push_back(edges.low.max(0));
    highs.push_back(edges.high.max(0));
  }
  if (isEmpty(tensor))
    return fill(padded, scalar);

  if (onlyEdges) {
    auto isSame = std::mem_fn(&Index::is);
    if (!std::equal(shape.begin(), shape.end(), keptSizes.begin(), isSame))
      tensor = slice(tensor, keptOffsets, keptSizes);
    if (std::equal(padded.begin(), padded.end(), keptSizes.begin(), isSame))
      return tensor;
    return tensor::PadOp::create(*this, Type(), tensor, getFoldResults(lows),
                                 getFoldResults(highs), scalar);
  }

  return generate(padded, scalar.getType(), [&](Indices position) {
    Expr isElement = boolean(true);
    for (auto [at, edges, size] : llvm::zip_equal(position, padding, spread)) {
      at = at - edges.low;
      if (!edges.low.is(0) || !edges.high.is(0))
        isElement = isElement & inRange(at, size);
      if (edges.interior.is(0))
        continue;
      isElement = isElement & equal(at % (edges.interior + 1), 0);
      at = at / (edges.interior + 1);
    }
    return when(
        isElement, [&] { return Values{extract(tensor, position)}; },
        scalar)[0];
  });
}

Value LinalgBuilder::convert(Value tensor, Type from, Type to) {
  if (from == to)
    return tensor;
  return map(tensor, getSignlessType(to), [&](ValueRange x) {
    return buildConvert(*this, getLoc(), x[0], from, to);
  });
}
