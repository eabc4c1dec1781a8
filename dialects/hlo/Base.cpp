#include "dialects/hlo/Base.h"
#include "dialects/hlo/Dialect.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;

#include "dialects/hlo/AttrInterfaces.cpp.inc"
#include "dialects/hlo/Enums.cpp.inc"
#include "dialects/hlo/OpInterfaces.cpp.inc"

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

static bool isValidQuantization(quant::QuantizedType type,
                                ArrayRef<double> scales,
                                ArrayRef<int64_t> zeroPoints) {
  auto expressed = dyn_cast<FloatType>(type.getExpressedType());
  if (!expressed || !isa<IntegerType>(type.getStorageType()) ||
      type.getStorageType().isSignedInteger() ||
      !llvm::is_contained({2, 4, 8, 16, 32},
                          type.getStorageTypeIntegralWidth()))
    return false;
  auto isValidScale = [&](double scale) {
    APFloat value(scale);
    bool inexact;
    value.convert(expressed.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &inexact);
    return scale > 0 && value.isFiniteNonZero();
  };
  return llvm::all_of(scales, isValidScale) &&
         llvm::all_of(zeroPoints, [&](int64_t zero) {
           return zero >= type.getStorageTypeMin() &&
                  zero <= type.getStorageTypeMax();
         });
}

unsigned hlo::getKind(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type)) {
    unsigned width = integer.getWidth();
    if (width == 1)
      return integer.isSignless() ? unsigned(Kind::Bool) : 0;
    if (!llvm::isPowerOf2_32(width) || width > 64 || integer.isSigned())
      return 0;
    return integer.isUnsigned() ? Kind::Unsigned : Kind::Signed;
  }
  if (auto real = dyn_cast<FloatType>(type))
    return real.getWidth() <= 64 && !real.isTF32() ? unsigned(Kind::Float) : 0;
  if (auto complex = dyn_cast<ComplexType>(type))
    return isa<Float32Type, Float64Type>(complex.getElementType())
               ? unsigned(Kind::Complex)
               : 0;
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(type))
    if (isValidQuantization(uniform, uniform.getScale(),
                            uniform.getZeroPoint()))
      return Kind::Quantized;
  if (auto axis = dyn_cast<quant::UniformQuantizedPerAxisType>(type))
    if (isValidQuantization(axis, axis.getScales(), axis.getZeroPoints()))
      return Kind::PerAxis;
  return type.isIndex() ? unsigned(Kind::Index) : 0;
}

/// A per-axis type needs a scale for each position along its axis.
static bool hasElementsOf(ShapedType type, unsigned kinds, int rank) {
  if (rank >= 0 && (!type.hasRank() || type.getRank() != rank))
    return false;
  if (!(getKind(type.getElementType()) & kinds))
    return false;
  auto axis =
      dyn_cast<quant::UniformQuantizedPerAxisType>(type.getElementType());
  if (!axis || !type.hasRank())
    return true;
  int64_t dim = axis.getQuantizedDimension();
  return dim >= 0 && dim < type.getRank() &&
         (type.isDynamicDim(dim) ||
          type.getDimSize(dim) == int64_t(axis.getScales().size()));
}

bool hlo::isValueOf(Type type, unsigned kinds, int rank) {
  if (auto tensor = dyn_cast<TensorType>(type))
    return (tensor.hasRank() || kinds & Kind::Unranked) &&
           hasElementsOf(tensor, kinds, rank);
  if (auto tuple = dyn_cast<TupleType>(type))
    return kinds & Kind::Tuple &&
           llvm::all_of(tuple, [&](Type t) { return isValueOf(t, kinds); });
  if (isToken(type))
    return kinds & Kind::Token;
  return kinds & Kind::Buffer && isBufferOf(type, kinds, rank);
}

bool hlo::isBufferOf(Type type, unsigned kinds, int rank) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && hasElementsOf(buffer, kinds, rank);
}

bool hlo::isToken(Type type) { return type.hasTrait<TypeTrait::IsToken>(); }

std::optional<int64_t> hlo::countElements(ArrayRef<int64_t> sizes) {
  if (ShapedType::isDynamicShape(sizes))
    return std::nullopt;
  if (llvm::is_contained(sizes, 0))
    return 0;
  int64_t count = 1;
  for (int64_t size : sizes)
    if (llvm::MulOverflow(count, size, count))
      return std::nullopt;
  return count;
}

ArrayRef<int64_t> hlo::getBounds(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    if (auto bounds = dyn_cast_if_present<Bounds>(tensor.getEncoding()))
      return bounds.getBounds();
  return {};
}

Type hlo::withElementType(Type type, Type elementType) {
  return cast<ShapedType>(type).clone(elementType);
}

Type hlo::followTuples(Type type, ArrayRef<int64_t> path) {
  for (int64_t index : path) {
    auto tuple = dyn_cast<TupleType>(type);
    if (!tuple || index < 0 || index >= int64_t(tuple.size()))
      return {};
    type = tuple.getType(index);
  }
  return type;
}

/// Whether no static size of `type` is above its bound in `bounded`.
static bool isWithinBounds(ShapedType type, Type bounded) {
  if (!type.hasRank())
    return true;
  return llvm::all_of(llvm::zip(type.getShape(), getBounds(bounded)),
                      [](auto sizeAndBound) {
                        auto [size, bound] = sizeAndBound;
                        return ShapedType::isDynamic(bound) || size <= bound;
                      });
}

bool hlo::areCompatible(Type lhs, Type rhs) {
  if (lhs == rhs)
    return true;
  if (auto a = dyn_cast<TensorType>(lhs), b = dyn_cast<TensorType>(rhs); a && b)
    return succeeded(verifyCompatibleShape(a, b)) && isWithinBounds(a, b) &&
           isWithinBounds(b, a) &&
           areCompatible(a.getElementType(), b.getElementType());
  if (auto a = dyn_cast<TupleType>(lhs), b = dyn_cast<TupleType>(rhs); a && b)
    return areCompatible(TypeRange(a.getTypes()), TypeRange(b.getTypes()));
  auto a = dyn_cast<quant::QuantizedType>(lhs);
  auto b = dyn_cast<quant::QuantizedType>(rhs);
  return a && b && a.getTypeID() == b.getTypeID() &&
         a.getStorageType() == b.getStorageType() &&
         a.getStorageTypeMin() == b.getStorageTypeMin() &&
         a.getStorageTypeMax() == b.getStorageTypeMax() &&
         a.getExpressedType() == b.getExpressedType();
}

bool hlo::areCompatible(TypeRange lhs, TypeRange rhs) {
  return llvm::equal(lhs, rhs,
                     [](Type a, Type b) { return areCompatible(a, b); });
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

SmallVector<int64_t> hlo::getInts(Attribute list) {
  if (auto array = dyn_cast_if_present<DenseI64ArrayAttr>(list))
    return llvm::to_vector(array.asArrayRef());
  if (auto flags = dyn_cast_if_present<DenseBoolArrayAttr>(list))
    return llvm::to_vector_of<int64_t>(flags.asArrayRef());
  SmallVector<int64_t> values;
  if (auto dense = dyn_cast_if_present<DenseIntElementsAttr>(list)) {
    Type type = dense.getElementType();
    bool isUnsigned = type.isUnsignedInteger() || type.isInteger(1);
    for (const APInt &value : dense)
      values.push_back(isUnsigned ? value.getZExtValue()
                                  : value.getSExtValue());
  }
  return values;
}

DenseIntElementsAttr hlo::getDenseList(MLIRContext *context,
                                       ArrayRef<int64_t> values) {
  return Builder(context).getI64TensorAttr(values);
}

bool hlo::isDenseList(Attribute attr, unsigned width) {
  constexpr int64_t maxElements = 1 << 24;
  auto dense = dyn_cast<DenseIntElementsAttr>(attr);
  if (!dense || !dense.getElementType().isSignlessInteger(width))
    return false;
  std::optional<int64_t> size = countElements(dense.getType().getShape());
  return size && *size <= maxElements;
}

ElementsAttr hlo::toElements(Attribute value) {
  if (auto elements = dyn_cast<ElementsAttr>(value))
    return elements;
  auto type = RankedTensorType::get({}, cast<TypedAttr>(value).getType());
  if (auto number = dyn_cast<complex::NumberAttr>(value))
    return DenseElementsAttr::get(type, number.getValue());
  return DenseElementsAttr::get(type, value);
}

LogicalResult
hlo::detail::verifyAccuracy(function_ref<InFlightDiagnostic()> emitError,
                            const APFloat &atol, const APFloat &rtol,
                            int64_t ulps, ResultAccuracyMode mode) {
  bool isZero = atol.isZero() && rtol.isZero() && ulps == 0;
  bool isNegative = atol.isNegative() || rtol.isNegative() || ulps < 0;
  if (!isNegative && isZero != (mode == ResultAccuracyMode::TOLERANCE))
    return success();
  return emitError() << "mode " << stringifyEnum(mode) << " needs "
                     << (mode == ResultAccuracyMode::TOLERANCE
                             ? "a positive tolerance and no negative one"
                             : "tolerances of zero")
                     << ", but has atol = " << atol.convertToDouble()
                     << ", rtol = " << rtol.convertToDouble()
                     << ", ulps = " << ulps;
}

LogicalResult
hlo::detail::verifyBounds(function_ref<InFlightDiagnostic()> emitError,
                          ArrayRef<int64_t> shape, ArrayRef<int64_t> bounds) {
  if (shape.size() != bounds.size())
    return emitError() << "has " << bounds.size() << " bounds for a rank of "
                       << shape.size();
  for (const auto &[dim, size, bound] : llvm::enumerate(shape, bounds))
    if (ShapedType::isStatic(bound) &&
        (ShapedType::isStatic(size) || bound < 0))
      return emitError() << "dimension " << dim << " cannot have the bound "
                         << bound << "; a bound is not negative, and is `?` "
                         << "where the size is static";
  return success();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

bool hlo::detail::haveEqualShapes(Operation *op, Value lhs, Value rhs) {
  if (lhs == rhs || op->hasTrait<mlir::OpTrait::Elementwise>())
    return true;
  auto a = dyn_cast<ShapedType>(lhs.getType());
  auto b = dyn_cast<ShapedType>(rhs.getType());
  return a && b && a.hasStaticShape() && b.hasStaticShape() &&
         a.getShape() == b.getShape();
}

void hlo::detail::getCallEffects(
    Operation *op, bool hasSideEffect,
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  // A callee may write to any buffer that it is given or returns.
  if (!hasSideEffect &&
      llvm::none_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>) &&
      llvm::none_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>))
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}
