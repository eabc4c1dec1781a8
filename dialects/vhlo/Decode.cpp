// Decodes vhlo's attributes and types to builtin, quant and stablehlo ones.

#include "dialects/vhlo/Encoding.h"

#include "dialects/bytecode/Builtins.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::vhlo;
using hlo::FieldReader;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

Type vhlo::getPlainType(Builder b, uint64_t code) {
  // clang-format off
  switch (code) {
  case 0: return b.getI1Type();
  case 2: return b.getBF16Type();
  case 3: return b.getF16Type();
  case 4: return b.getF32Type();
  case 5: return b.getF64Type();
  case 6: return b.getType<Float8E4M3FNType>();
  case 7: return b.getType<Float8E5M2Type>();
  case 9: return b.getIndexType();
  case 10: case 11: case 12: case 13: case 14:
    return b.getIntegerType(4 << (code - 10));
  case 15: case 16: case 17: case 18: case 19:
    return b.getIntegerType(4 << (code - 15), /*isSigned=*/false);
  case 22: return b.getType<stablehlo::TokenType>();
  case 27: return b.getType<Float8E4M3FNUZType>();
  case 28: return b.getType<Float8E5M2FNUZType>();
  case 29: return b.getType<Float8E4M3B11FNUZType>();
  case 31: return b.getIntegerType(2);
  case 32: return b.getIntegerType(2, /*isSigned=*/false);
  case 33: return b.getNoneType();
  case 34: return b.getTF32Type();
  case 35: return b.getType<Float8E4M3Type>();
  case 36: return b.getType<Float8E3M4Type>();
  case 37: return b.getType<Float4E2M1FNType>();
  case 38: return b.getType<Float6E2M3FNType>();
  case 39: return b.getType<Float6E3M2FNType>();
  case 40: return b.getType<Float8E8M0FNUType>();
  default: return {};
  }
  // clang-format on
}

Type vhlo::decodeType(FieldReader &in) {
  switch (uint64_t code = in.varInt()) {
  case kComplex:
    return in.buildType<ComplexType>(in.type());
  case kFunction:
    return readFunctionType(in);
  case kRankedTensor:
    return readRankedTensor(in, {});
  case kEncodedTensor:
    return readRankedTensor(in, in.attribute());
  case kTuple:
    return in.build<TupleType>(in.types());
  case kQuantized:
  case kPerAxisQuantized:
    return readQuantized(in, code == kPerAxisQuantized);
  case kUnrankedTensor:
    return in.buildType<UnrankedTensorType>(in.type());
  case kWitness:
    in.getContext()->loadDialect<shape::ShapeDialect>();
    return in.build<shape::WitnessType>();
  case kBuffer: {
    SmallVector<int64_t> shape = in.integers();
    return in.buildType<MemRefType>(shape, in.type());
  }
  case kFuture:
    return in.build<stablehlo::FutureType>(in.types());
  case kF8E5M3FNU:
    in.fail() << "the element type f8E5M3FNU is not supported, since MLIR 22 "
                 "lacks it";
    return {};
  default:
    if (Type type = getPlainType(Builder(in.getContext()), code))
      return type;
    in.unknown("vhlo type", code);
    return {};
  }
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static StringRef readName(FieldReader &in) {
  auto name = in.attribute<StringAttr>();
  return name ? name.getValue() : StringRef();
}

Attribute vhlo::decodeAttribute(FieldReader &in) {
  Builder builder(in.getContext());
  switch (uint64_t code = in.varInt()) {
  case kArray:
    return in.build<ArrayAttr>(in.attributes());
  case kBoolean:
    return builder.getBoolAttr(in.varInt());
  case kApiVersion:
    return builder.getI32IntegerAttr(in.varInt());
  case kDictionary:
    return readDictionary(in);
  case kFloat:
  case kInteger:
    return readNumber(in, code == kFloat);
  case kString:
    return builder.getStringAttr(in.string());
  case kTensor:
    return readElements(in);
  case kType: {
    Type type = in.type();
    return in ? TypeAttr::get(type) : Attribute();
  }
  case kAxisRef: {
    StringRef name = readName(in);
    return in.build<stablehlo::AxisRefAttr>(
        name, in.varInt() ? in.attribute<stablehlo::SubAxisInfoAttr>()
                          : stablehlo::SubAxisInfoAttr());
  }
  case kReplicaGroupMeshAxes: {
    Attribute mesh = in.attribute();
    if (auto name = dyn_cast_if_present<StringAttr>(mesh))
      mesh = FlatSymbolRefAttr::get(name);
    return in.build<stablehlo::ReplicaGroupMeshAxesAttr>(
        mesh, in.attribute<ArrayAttr>());
  }
  case kMeshAxis: {
    StringRef name = readName(in);
    return in.build<stablehlo::MeshAxisAttr>(name, in.integer());
  }
  case kMesh: {
    auto axes = in.attribute<ArrayAttr>();
    return hlo::buildMesh(in, axes, in.optionalAttribute());
  }
  default:
    for (auto [own, shared] : kAsInStablehlo)
      if (code == own)
        return hlo::readStablehloAttribute(in, shared);
    in.unknown("vhlo attribute", code);
    return {};
  }
}
