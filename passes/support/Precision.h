// What the back ends learn of the precision that dots and convolutions ask for.

#ifndef HLO_PASSES_SUPPORT_PRECISION_H
#define HLO_PASSES_SUPPORT_PRECISION_H

#include "llvm/ADT/StringRef.h"

namespace mlir::hlo {
/// A unit attribute of a function with a product at precision HIGHEST. None of
/// its products may use an instruction that flushes bf16 subnormals.
inline constexpr llvm::StringLiteral kKeepSubnormalsAttrName =
    "hlo.keep_subnormals";

/// A unit attribute of the Linalg op of a large dot or convolution at precision
/// DEFAULT or HIGH. On the `arith.mulf` of a product, it lets the schedule use
/// NVIDIA's TF32 and f8 instructions, which keep fewer bits than f32.
inline constexpr llvm::StringLiteral kAllowsTf32AttrName = "hlo.allows_tf32";
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_PRECISION_H
