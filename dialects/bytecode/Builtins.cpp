// The codes and fields are those of BuiltinDialectBytecode.td and
// QuantDialectBytecode.td.

#include "dialects/bytecode/Builtins.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TensorEncoding.h"

using namespace mlir;
using namespace mlir::hlo;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

Type hlo::readFunctionType(FieldReader &in) {
  SmallVector<Type> inputs = in.types();
  return in.build<FunctionType>(inputs, in.types());
}

Type hlo::readRankedTensor(FieldReader &in, Attribute encoding) {
  SmallVector<int64_t> shape = in.integers();
  Type element = in.type();
  if (auto bounds = dyn_cast_if_present<VerifiableTensorEncoding>(encoding))
    if (in && failed(bounds.verifyEncoding(shape, element,
                                           [&] { return in.fail(); })))
      return {};
  return in.buildType<RankedTensorType>(shape, element, encoding);
}

Type hlo::readQuantized(FieldReader &in, bool perAxis) {
  in.getContext()->loadDialect<quant::QuantDialect>();
  unsigned flags = in.varInt();
  Type storage = in.type(), expressed = in.type();
  if (in && !isa<FloatType>(expressed))
    in.fail() << "a quantized type expresses floats, not " << expressed;
  auto readScale = [&] { return in.real().convertToDouble(); };
  if (!perAxis) {
    double scale = readScale();
    int64_t zeroPoint = in.integer(), min = in.integer(), max = in.integer();
    return in.buildType<quant::UniformQuantizedType>(
        flags, storage, expressed, scale, zeroPoint, min, max);
  }
  int32_t dimension = in.varInt();
  int64_t min = in.integer(), max = in.integer();
  SmallVector<double> scales = in.list(readScale);
  return in.buildType<quant::UniformQuantizedPerAxisType>(
      flags, storage, expressed, scales, in.integers(), dimension, min, max);
}

static Type readQuantType(FieldReader &in) {
  enum { kUniform = 4, kPerAxis };
  uint64_t code = in.varInt();
  if (code == kUniform || code == kPerAxis)
    return readQuantized(in, code == kPerAxis);
  in.fail() << "quantized type " << code << " is not one that HLO has";
  return {};
}

static Type readInteger(FieldReader &in) {
  uint64_t fields = in.varInt(), width = fields >> 2, signedness = fields & 3;
  if (width > IntegerType::kMaxWidth || signedness > IntegerType::Unsigned)
    in.fail() << "an integer type cannot have the width " << width
              << " and the signedness " << signedness;
  return {};
}

static Type readMemRef(FieldReader &in, Attribute space) {
  SmallVector<int64_t> shape = in.integers();
  Type element = in.type();
  return in.buildType<MemRefType>(
      shape, element, in.attribute<MemRefLayoutAttrInterface>(), space);
}

static Type readVector(FieldReader &in, ArrayRef<bool> scalable) {
  SmallVector<int64_t> shape = in.integers();
  return in.buildType<VectorType>(shape, in.type(), scalable);
}

template <typename... Types>
static Type getNthType(MLIRContext *context, uint64_t index) {
  Type types[] = {Types::get(context)...};
  return index < std::size(types) ? types[index] : Type();
}

/// Null, unless `in` fails, leaves a sound entry to MLIR's reader.
static Type readBuiltinType(FieldReader &in) {
  enum {
    kInteger = 0,
    kFunction = 2,
    kComplex = 9,
    kMemRef,
    kMemRefInSpace,
    kTensor = 13,
    kEncodedTensor,
    kTuple,
    kUnrankedMemRef,
    kUnrankedMemRefInSpace,
    kUnrankedTensor,
    kVector,
    kScalableVector,
    kFirstNarrowFloat
  };
  switch (uint64_t code = in.varInt()) {
  case kInteger:
    return readInteger(in);
  case kFunction:
    return readFunctionType(in);
  case kComplex:
    return in.buildType<ComplexType>(in.type());
  case kMemRef:
  case kMemRefInSpace:
    return readMemRef(in, code == kMemRef ? Attribute() : in.attribute());
  case kTensor:
  case kEncodedTensor:
    return readRankedTensor(in, code == kTensor ? Attribute() : in.attribute());
  case kTuple:
    return in.build<TupleType>(in.types());
  case kUnrankedMemRef:
  case kUnrankedMemRefInSpace: {
    Attribute space = code == kUnrankedMemRef ? Attribute() : in.attribute();
    return in.buildType<UnrankedMemRefType>(in.type(), space);
  }
  case kUnrankedTensor:
    return in.buildType<UnrankedTensorType>(in.type());
  case kVector:
    return readVector(in, {});
  case kScalableVector:
    return readVector(in, in.list([&] { return in.boolean(); }));
  default:
    return getNthType<FloatTF32Type, Float8E5M2Type, Float8E4M3Type,
                      Float8E4M3FNType, Float8E5M2FNUZType, Float8E4M3FNUZType,
                      Float8E4M3B11FNUZType, Float8E3M4Type, Float4E2M1FNType,
                      Float6E2M3FNType, Float6E3M2FNType, Float8E8M0FNUType>(
        in.getContext(), code - kFirstNarrowFloat);
  }
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

Attribute hlo::readDictionary(FieldReader &in) {
  auto entries = in.list(
      [&] { return std::pair{in.attribute<StringAttr>(), in.attribute()}; });
  NamedAttrList list;
  for (auto [name, value] : entries) {
    if (in && name.empty())
      in.fail() << "a dictionary has an empty key";
    if (!in)
      return {};
    list.append(name, value);
  }
  if (std::optional<NamedAttribute> twice = list.findDuplicate())
    in.fail() << "a dictionary has the key " << twice->getName() << " twice";
  return in ? list.getDictionary(in.getContext()) : Attribute();
}

Attribute hlo::readNumber(FieldReader &in, bool isFloat) {
  Type type = in.type();
  if (!in)
    return {};
  if (auto real = dyn_cast<FloatType>(type); real && isFloat)
    return FloatAttr::get(type, in.real(real.getFloatSemantics()));
  if (type.isIntOrIndex() && !isFloat)
    return IntegerAttr::get(
        type, in.bits(type.isIndex() ? IndexType::kInternalStorageBitWidth
                                     : type.getIntOrFloatBitWidth()));
  in.fail() << "a number cannot be of type " << type;
  return {};
}

/// Reads a static type whose size in bits can be computed without overflow.
static ShapedType readConstantType(FieldReader &in, bool holdsNumbers) {
  Type written = in.type();
  auto type = dyn_cast_if_present<ShapedType>(written);
  if (type && type.hasStaticShape() &&
      (!holdsNumbers || isa<IntegerType, IndexType, FloatType, ComplexType>(
                            type.getElementType()))) {
    uint64_t count = 1;
    for (uint64_t size : type.getShape())
      count = llvm::SaturatingMultiply(count, std::max<uint64_t>(size, 1));
    if (llvm::isUInt<55>(count))
      return type;
  }
  if (in)
    in.fail() << "a constant cannot be of type " << written;
  return {};
}

Attribute hlo::readElements(FieldReader &in) {
  ShapedType type = readConstantType(in, /*holdsNumbers=*/true);
  ArrayRef<char> bytes = in.blob();
  if (!in)
    return {};
  bool isSplat;
  if (DenseElementsAttr::isValidRawBuffer(type, bytes, isSplat))
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  // Some producers give a boolean a byte rather than a bit.
  if (type.getElementType().isInteger(1) &&
      (bytes.size() == 1 || int64_t(bytes.size()) == type.getNumElements()))
    return DenseElementsAttr::get(
        type, ArrayRef(llvm::map_to_vector(bytes, [](char c) { return !!c; })));
  in.fail() << "a constant of type " << type << " cannot have " << bytes.size()
            << " bytes";
  return {};
}

static void checkDenseArray(FieldReader &in) {
  Type type = in.type();
  uint64_t size = in.varInt();
  ArrayRef<char> bytes = in.blob();
  if (!in)
    return;
  // As in text, an element is a boolean or takes whole bytes.
  uint64_t bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  if (bits == 0 || (bits != 1 && bits % 8) || size > bytes.size() ||
      size * llvm::divideCeil(bits, 8) != bytes.size() ||
      (bits == 1 && llvm::any_of(bytes, [](uint8_t b) { return b > 1; })))
    in.fail() << "an array of " << size << " times " << type << " cannot have "
              << "these " << bytes.size() << " bytes";
}

static void checkStrings(FieldReader &in) {
  ShapedType type = readConstantType(in, /*holdsNumbers=*/false);
  bool isSplat = in.varInt();
  for (int64_t i = 0; in && i < (isSplat ? 1 : type.getNumElements()); ++i)
    in.string();
}

static Attribute readSparse(FieldReader &in) {
  ShapedType type = readConstantType(in, /*holdsNumbers=*/false);
  auto indices = in.attribute<DenseIntElementsAttr>();
  auto values = in.attribute<DenseElementsAttr>();
  if (in && (!indices.getElementType().isInteger(64) ||
             values.getElementType() != type.getElementType()))
    in.fail() << "a sparse " << type << " cannot have indices of "
              << indices.getType() << " and values of " << values.getType();
  return in.buildType<SparseElementsAttr>(type, DenseElementsAttr(indices),
                                          values);
}

/// Null, unless `in` fails, leaves a sound entry to MLIR's reader.
static Attribute readBuiltinAttribute(FieldReader &in) {
  enum {
    kArray = 0,
    kDictionary,
    kString,
    kTypedString,
    kFlatSymbol,
    kSymbol,
    kType,
    kInteger = 8,
    kFloat,
    kCallSite,
    kPosition,
    kFusedLocation,
    kFusedLocationWithMetadata,
    kNamedLocation,
    kResource = 16,
    kDenseArray,
    kElements,
    kStrings,
    kSparse,
    kDistinct,
    kRange
  };
  // An entry is sound only once its parts have been read: it may be one of
  // them.
  switch (uint64_t code = in.varInt()) {
  case kArray:
    return in.build<ArrayAttr>(in.attributes());
  case kDictionary:
    return readDictionary(in);
  case kInteger:
  case kFloat:
    return readNumber(in, code == kFloat);
  case kElements:
    return readElements(in);
  case kSparse:
    return readSparse(in);
  case kTypedString:
    in.string();
    [[fallthrough]];
  case kType:
    in.type();
    break;
  case kCallSite:
  case kNamedLocation:
    in.attribute();
    [[fallthrough]];
  case kFlatSymbol:
  case kPosition:
  case kDistinct:
    in.attribute();
    break;
  case kSymbol:
    in.attribute();
    [[fallthrough]];
  case kFusedLocation:
    in.attributes();
    break;
  case kFusedLocationWithMetadata:
    in.attributes();
    in.attribute();
    break;
  case kRange:
    in.attribute();
    in.integers();
    break;
  case kResource:
    readConstantType(in, /*holdsNumbers=*/false);
    break;
  case kDenseArray:
    checkDenseArray(in);
    break;
  case kStrings:
    checkStrings(in);
  }
  return {};
}

template <typename T>
static LogicalResult readWith(T (*read)(FieldReader &),
                              DialectBytecodeReader &reader, T &entry) {
  FieldReader in(reader);
  T result = read(in);
  if (in)
    entry = result;
  return success(bool(in));
}

void hlo::addBuiltinReaders(BytecodeReaderConfig &config) {
  config.attachAttributeCallback([](DialectBytecodeReader &reader,
                                    StringRef dialect, Attribute &entry) {
    return dialect == "builtin" ? readWith(readBuiltinAttribute, reader, entry)
                                : success();
  });
  config.attachTypeCallback(
      [](DialectBytecodeReader &reader, StringRef dialect, Type &entry) {
        if (dialect == "quant")
          return readWith(readQuantType, reader, entry);
        return dialect == "builtin" ? readWith(readBuiltinType, reader, entry)
                                    : success();
      });
}
