#ifndef HLO_PASSES_LINALG_RANDOMSTATE_H
#define HLO_PASSES_LINALG_RANDOMSTATE_H

#include "llvm/ADT/StringRef.h"

namespace mlir::hlo {
/// The global from which `mhlo.rng` draws: a counter of two i64, the low first.
inline constexpr llvm::StringLiteral kRandomStateName = "hlo_rng_state";
} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_RANDOMSTATE_H
