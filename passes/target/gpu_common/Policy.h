// What the user allows and prefers in device code, whatever the vendor.

#ifndef HLO_PASSES_TARGET_GPU_COMMON_POLICY_H
#define HLO_PASSES_TARGET_GPU_COMMON_POLICY_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::hlo::device {

/// How one math op is computed.
struct MathChoice {
  enum Kind { Default, Library, Intrinsic, Inline, Function };
  Kind kind = Default;
  std::string function;
};

/// The options `keep`, `forbid` and `math`, parsed.
struct Policy {
  /// Reports an entry that is malformed or names nothing known, at `loc`.
  static FailureOr<Policy> parse(ArrayRef<std::string> keep,
                                 ArrayRef<std::string> forbid,
                                 ArrayRef<std::string> math, Location loc);

  /// An entry for an op outranks one for its dialect.
  bool keeps(OperationName name) const;
  bool forbids(OperationName name) const;
  MathChoice getMathChoice(OperationName name) const {
    return math.lookup(name.getStringRef());
  }

  /// Reports each forbidden op inside `root`.
  LogicalResult checkForbidden(Operation *root) const;

  llvm::StringSet<> kept, forbidden;
  llvm::StringMap<MathChoice> math;
};

} // namespace mlir::hlo::device

#endif // HLO_PASSES_TARGET_GPU_COMMON_POLICY_H
