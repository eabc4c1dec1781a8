// The attributes through which users see and change the compiler's decisions.

#ifndef HLO_PASSES_SUPPORT_ATTRIBUTES_H
#define HLO_PASSES_SUPPORT_ATTRIBUTES_H

#include "llvm/ADT/StringRef.h"

namespace mlir::hlo {
/// On a source op or a `kernel.launch`: a dictionary of scheduling decisions.
constexpr llvm::StringLiteral kScheduleAttrName = "hlo.schedule";
/// On a source op: "never" or "always".
constexpr llvm::StringLiteral kFusionAttrName = "hlo.fusion";
/// On a `kernel.launch`: a string that is unique in the module.
constexpr llvm::StringLiteral kKernelNameAttrName = "hlo.name";
/// On the module: a `#kernel.target`.
constexpr llvm::StringLiteral kTargetAttrName = "hlo.target";
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_ATTRIBUTES_H
