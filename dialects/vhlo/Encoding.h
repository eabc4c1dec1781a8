// How vhlo encodes types and attributes. Each starts with a code.

#ifndef HLO_DIALECTS_VHLO_ENCODING_H
#define HLO_DIALECTS_VHLO_ENCODING_H

#include "dialects/bytecode/HloBytecode.h"
#include "mlir/IR/Builders.h"

namespace mlir::vhlo {

enum TypeCode : uint64_t {
  kComplex = 1,
  kFunction = 8,
  kRankedTensor = 20,
  kEncodedTensor = 21,
  kTuple = 23,
  kQuantized = 24,
  kUnrankedTensor = 25,
  kWitness = 26,
  kPerAxisQuantized = 30,
  kBuffer = 41,
  kFuture = 42,
  kF8E5M3FNU = 43,
};

/// The type that is `code` and nothing more, or null.
Type getPlainType(Builder b, uint64_t code);

enum AttributeCode : uint64_t {
  kArray = 1,
  kBoolean = 2,
  kApiVersion = 5,
  kDictionary = 6,
  kFloat = 8,
  kInteger = 9,
  kString = 14,
  kTensor = 15,
  kType = 17,
  kAxisRef = 22,
  kReplicaGroupMeshAxes = 23,
  kMeshAxis = 24,
  kMesh = 25,
};

/// The attributes that are encoded as in stablehlo, but for their code.
inline constexpr std::pair<uint64_t, hlo::StablehloCode> kAsInStablehlo[] = {
    {3, hlo::StablehloCode::ComparisonDirection},
    {4, hlo::StablehloCode::ComparisonType},
    {7, hlo::StablehloCode::FftType},
    {10, hlo::StablehloCode::OutputOperandAlias},
    {11, hlo::StablehloCode::Precision},
    {12, hlo::StablehloCode::RngAlgorithm},
    {13, hlo::StablehloCode::RngDistribution},
    {16, hlo::StablehloCode::Transpose},
    {18, hlo::StablehloCode::TypeExtensions},
    {19, hlo::StablehloCode::ResultAccuracyMode},
    {20, hlo::StablehloCode::ResultAccuracy},
    {21, hlo::StablehloCode::SubAxisInfo}};

Type decodeType(hlo::FieldReader &in);
Attribute decodeAttribute(hlo::FieldReader &in);

/// Write what a wrapper holds, or fail, having written nothing.
LogicalResult encode(Type wrapper, DialectBytecodeWriter &writer);
LogicalResult encode(Attribute wrapper, DialectBytecodeWriter &writer);

/// The `n` of the first StableHLO 1.n.0 that can encode the value, if one can.
std::optional<unsigned> getFirstVersion(Type type);
std::optional<unsigned> getFirstVersion(Attribute attribute);

} // namespace mlir::vhlo

#endif // HLO_DIALECTS_VHLO_ENCODING_H
