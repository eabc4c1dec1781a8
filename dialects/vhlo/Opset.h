// How vhlo's ops follow from stablehlo's.

#ifndef HLO_DIALECTS_VHLO_OPSET_H
#define HLO_DIALECTS_VHLO_OPSET_H

#include "dialects/vhlo/VhloDialect.h"

namespace mlir::vhlo {

/// A structured attribute of stablehlo, whose fields are attributes of their
/// own in vhlo.
struct Record {
  enum Kind { Channel, Conv, Dot, DotAlgorithm, Gather, Scatter };

  Kind kind;
  /// In the order of the attribute's parameters.
  ArrayRef<StringLiteral> fields;
};

/// The record that the stablehlo op `op` has under `name`, if it is one.
std::optional<Record> findRecord(OperationName op, StringRef name);

/// The highest version that any op has.
inline constexpr unsigned kNewestOpVersion = 3;

/// `vhlo.add_v1` for version 1 of `stablehlo.add`.
OperationName getVersionedName(OperationName target, unsigned version);

/// Every version of every op, by its vhlo name.
DenseMap<OperationName, OpVersion> deriveOpVersions(MLIRContext *context);

} // namespace mlir::vhlo

#endif // HLO_DIALECTS_VHLO_OPSET_H
