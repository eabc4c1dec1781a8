// The error bounds of docs/reference/math.md, which hlo-ulp checks on each
// target.

#ifndef HLO_PASSES_TARGET_MATH_ERRORBOUNDS_H
#define HLO_PASSES_TARGET_MATH_ERRORBOUNDS_H

#include "llvm/ADT/StringSwitch.h"

#include <limits>

namespace mlir::hlo {

constexpr double kNoErrorBound = std::numeric_limits<double>::infinity();

/// The largest error in ULP, in f32 and f64, of the math or arith op with this
/// `mnemonic`.
inline double getUlpBound(llvm::StringRef mnemonic) {
  return llvm::StringSwitch<double>(mnemonic)
      .Cases({"remf", "round"}, 0)
      .Case("sqrt", 0.5)
      .Case("cbrt", 1)
      .Cases({"erf", "exp2", "powf"}, 1.5)
      .Cases({"acos", "atan", "cos", "cosh", "expm1", "log", "rsqrt", "sin"}, 2)
      .Cases({"asin", "atan2", "log1p", "sinh"}, 2.5)
      .Cases({"exp", "log10", "log2", "tanh"}, 3)
      .Cases({"acosh", "asinh", "atanh", "tan"}, 3.5)
      .Case("erfc", 4)
      .Default(kNoErrorBound);
}

} // namespace mlir::hlo

#endif // HLO_PASSES_TARGET_MATH_ERRORBOUNDS_H
