// Reads the attributes and types of stablehlo and chlo as jaxlib encodes them.
// They are written as text, which is stable and which jaxlib reads too.

#ifndef HLO_DIALECTS_BYTECODE_HLOBYTECODE_H
#define HLO_DIALECTS_BYTECODE_HLOBYTECODE_H

#include "dialects/bytecode/FieldReader.h"

namespace mlir::hlo {

/// The number with which each stablehlo attribute starts.
enum class StablehloCode : uint64_t {
  ChannelHandle = 1,
  ComparisonDirection = 2,
  ComparisonType = 3,
  ConvDimensionNumbers = 4,
  DotDimensionNumbers = 5,
  FftType = 6,
  GatherDimensionNumbers = 7,
  Precision = 8,
  RngAlgorithm = 9,
  RngDistribution = 10,
  ScatterDimensionNumbers = 11,
  Transpose = 12,
  TypeExtensions = 13,
  OutputOperandAlias = 14,
  DotAlgorithm = 15,
  ResultAccuracyMode = 16,
  ResultAccuracy = 17,
  ReplicaGroupMeshAxes = 18,
  SubAxisInfo = 19,
  AxisRef = 20,
  MeshAxis = 21,
  Mesh = 22,
};

/// Reads the fields that follow `code`. vhlo has most of them too.
Attribute readStablehloAttribute(FieldReader &in, StablehloCode code);

/// A stablehlo mesh, from fields that may be corrupt. `devices` may be null.
Attribute buildMesh(FieldReader &in, ArrayAttr axes, Attribute devices);

void registerBytecodeReaders(DialectRegistry &registry);

} // namespace mlir::hlo

#endif // HLO_DIALECTS_BYTECODE_HLOBYTECODE_H
