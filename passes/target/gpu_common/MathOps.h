// Math in device code, whatever the vendor.

#ifndef HLO_PASSES_TARGET_GPU_COMMON_MATHOPS_H
#define HLO_PASSES_TARGET_GPU_COMMON_MATHOPS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "passes/target/gpu_common/Policy.h"

namespace mlir::hlo::device {

/// What a vendor offers for math.
struct MathLibrary {
  /// The library's function for a C name such as "tanh", on f32 or f64.
  std::string (*getFunctionName)(StringRef name, bool isF64);
  /// Whether to call it, rather than compute inline, if the user has no wish.
  bool isDefault;
  /// Whether the back end has accurate f32 exponentials and logarithms, and
  /// approximate sin, cos and pow.
  bool hasF32Intrinsics;
};

/// Whether the option `math` applies to the op of this name.
bool isChoosableMathOp(StringRef name);

/// Reports each op in `module` that cannot be computed the way `policy` asks.
LogicalResult checkMathChoices(Operation *module, const Policy &policy,
                               const MathLibrary &library);

/// Rewrites inline math, arithmetic on floats below 16 bits, and the math ops
/// that no back end has, into plain arithmetic.
void populateMathRewrites(RewritePatternSet &patterns, const Policy &policy,
                          const MathLibrary &library);

/// Converts the math that is left to calls and intrinsics.
void populateMathConversions(const LLVMTypeConverter &converter,
                             RewritePatternSet &patterns, const Policy &policy,
                             const MathLibrary &library);

} // namespace mlir::hlo::device

#endif // HLO_PASSES_TARGET_GPU_COMMON_MATHOPS_H
