#include "dialects/bytecode/HloBytecode.h"

#include "dialects/chlo/ChloOps.h"
#include "dialects/stablehlo/StablehloOps.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlo::FieldReader;
using hlo::StablehloCode;

/// Builds `T` from fields that were read in order, which braces guarantee.
template <typename T, typename... Fields>
static T build(FieldReader &in, const std::tuple<Fields...> &fields) {
  return std::apply([&](auto &...field) { return in.build<T>(field...); },
                    fields);
}

template <typename T>
static T readIndexing(FieldReader &in) {
  return build<T>(in, std::tuple{in.integers(), in.integers(), in.integers(),
                                 in.integers(), in.integers(), in.integer()});
}

Attribute hlo::buildMesh(FieldReader &in, ArrayAttr axes, Attribute devices) {
  if (in && (!llvm::all_of(axes, llvm::IsaPred<MeshAxisAttr>) ||
             (devices && !isa<DenseIntElementsAttr>(devices))))
    in.fail() << "a mesh cannot have the axes " << axes << " and those devices";
  if (!in)
    return {};
  return in.build<MeshAttr>(llvm::to_vector(axes.getAsRange<MeshAxisAttr>()),
                            cast_if_present<DenseIntElementsAttr>(devices));
}

Attribute hlo::readStablehloAttribute(FieldReader &in, StablehloCode code) {
  switch (code) {
  case StablehloCode::ComparisonDirection:
    return in.enumCase<ComparisonDirectionAttr>(symbolizeComparisonDirection);
  case StablehloCode::ComparisonType:
    return in.enumCase<ComparisonTypeAttr>(symbolizeComparisonType);
  case StablehloCode::FftType:
    return in.enumCase<FftTypeAttr>(symbolizeFftType);
  case StablehloCode::Precision:
    return in.enumCase<PrecisionAttr>(symbolizePrecision);
  case StablehloCode::RngAlgorithm:
    return in.enumCase<RngAlgorithmAttr>(symbolizeRngAlgorithm);
  case StablehloCode::RngDistribution:
    return in.enumCase<RngDistributionAttr>(symbolizeRngDistribution);
  case StablehloCode::Transpose:
    return in.enumCase<TransposeAttr>(symbolizeTranspose);
  case StablehloCode::ResultAccuracyMode:
    return in.enumCase<ResultAccuracyModeAttr>(symbolizeResultAccuracyMode);
  case StablehloCode::ChannelHandle:
    return build<ChannelHandleAttr>(in, std::tuple{in.integer(), in.integer()});
  case StablehloCode::ConvDimensionNumbers:
    return build<ConvDimensionNumbersAttr>(
        in, std::tuple{in.integer(), in.integer(), in.integers(), in.integer(),
                       in.integer(), in.integers(), in.integer(), in.integer(),
                       in.integers()});
  case StablehloCode::DotDimensionNumbers:
    return build<DotDimensionNumbersAttr>(
        in,
        std::tuple{in.integers(), in.integers(), in.integers(), in.integers()});
  case StablehloCode::GatherDimensionNumbers:
    return readIndexing<GatherDimensionNumbersAttr>(in);
  case StablehloCode::ScatterDimensionNumbers:
    return readIndexing<ScatterDimensionNumbersAttr>(in);
  case StablehloCode::TypeExtensions:
    return in.build<TypeExtensionsAttr>(in.integers());
  case StablehloCode::OutputOperandAlias:
    return build<OutputOperandAliasAttr>(
        in, std::tuple{in.integers(), in.integer(), in.integers()});
  case StablehloCode::DotAlgorithm:
    return build<DotAlgorithmAttr>(
        in, std::tuple{in.type(), in.type(), in.type(), in.integer(),
                       in.integer(), in.integer(), in.boolean()});
  case StablehloCode::ResultAccuracy:
    return build<ResultAccuracyAttr>(
        in, std::tuple{in.real(), in.real(), in.integer(),
                       in.attribute<ResultAccuracyModeAttr>()});
  case StablehloCode::ReplicaGroupMeshAxes:
    return build<ReplicaGroupMeshAxesAttr>(
        in, std::tuple{in.attribute(), in.build<ArrayAttr>(in.attributes())});
  case StablehloCode::SubAxisInfo:
    return build<SubAxisInfoAttr>(in, std::tuple{in.integer(), in.integer()});
  case StablehloCode::AxisRef:
    return build<AxisRefAttr>(
        in,
        std::tuple{in.string(), in.boolean() ? in.attribute<SubAxisInfoAttr>()
                                             : SubAxisInfoAttr()});
  case StablehloCode::MeshAxis:
    return build<MeshAxisAttr>(in, std::tuple{in.string(), in.integer()});
  case StablehloCode::Mesh: {
    auto axes = in.attribute<ArrayAttr>();
    return buildMesh(in, axes, in.boolean() ? in.attribute() : Attribute());
  }
  }
  in.unknown("stablehlo attribute", uint64_t(code));
  return {};
}

/// StableHLO 1.26 put `block_scaling_config` before the dimension numbers, and
/// plain bytecode has no StableHLO version. When that field is absent it reads
/// as attribute 0, which is a builtin one.
LogicalResult DotGeneralOp::readProperties(DialectBytecodeReader &reader,
                                           OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  Attribute field;
  if (failed(reader.readOptionalAttribute(properties.algorithm)) ||
      failed(reader.readAttribute(field)))
    return failure();
  properties.dot_dimension_numbers = dyn_cast<DotDimensionNumbersAttr>(field);
  if (!properties.dot_dimension_numbers &&
      failed(reader.readAttribute(properties.dot_dimension_numbers)))
    return failure();
  return reader.readOptionalAttribute(properties.precision_config);
}

void DotGeneralOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeOptionalAttribute(getAlgorithmAttr());
  writer.writeAttribute(getDotDimensionNumbers());
  writer.writeOptionalAttribute(getPrecisionConfigAttr());
}

namespace {

struct StablehloBytecode final : BytecodeDialectInterface {
  explicit StablehloBytecode(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  Attribute readAttribute(DialectBytecodeReader &reader) const override {
    FieldReader in(reader);
    return hlo::readStablehloAttribute(in, StablehloCode(in.varInt()));
  }

  Type readType(DialectBytecodeReader &reader) const override {
    enum { kToken, kFuture };
    FieldReader in(reader);
    uint64_t code = in.varInt();
    if (code == kToken)
      return in.build<TokenType>();
    if (code == kFuture)
      return in.build<FutureType>(in.types());
    in.unknown("stablehlo type", code);
    return {};
  }
};

struct ChloBytecode final : BytecodeDialectInterface {
  explicit ChloBytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  Attribute readAttribute(DialectBytecodeReader &reader) const override {
    enum { kComparisonDirection, kComparisonType };
    FieldReader in(reader);
    uint64_t code = in.varInt();
    if (code == kComparisonDirection)
      return in.enumCase<chlo::ComparisonDirectionAttr>(
          symbolizeComparisonDirection);
    if (code == kComparisonType)
      return in.enumCase<chlo::ComparisonTypeAttr>(symbolizeComparisonType);
    in.unknown("chlo attribute", code);
    return {};
  }
};

} // namespace

void hlo::registerBytecodeReaders(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, StablehloDialect *dialect) {
    dialect->addInterfaces<StablehloBytecode>();
  });
  registry.addExtension(+[](MLIRContext *, chlo::ChloDialect *dialect) {
    dialect->addInterfaces<ChloBytecode>();
  });
}
