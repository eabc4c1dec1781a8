// Arguments that a function may overwrite, since its caller gives them up.

#ifndef HLO_PASSES_SUPPORT_DONATION_H
#define HLO_PASSES_SUPPORT_DONATION_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo {
/// On a function: the indices of its donated arguments, in its `hlo.signature`.
inline constexpr llvm::StringLiteral kDonatedAttrName = "hlo.donated";
/// On an argument that JAX donates: the index of the result to put in it.
inline constexpr llvm::StringLiteral kAliasingOutputAttrName =
    "tf.aliasing_output";
/// On a function with an `hlo.signature`: the size of its arena.
inline constexpr llvm::StringLiteral kTemporaryBytesAttrName =
    "hlo.temporary_bytes";

/// Sets `hlo.donated` on each public function that no other calls, from its
/// `tf.aliasing_output` and `jax.buffer_donor` attributes. No pipeline does
/// this, since only a caller that reads `hlo.donated` expects the writes.
void markDonatedArguments(ModuleOp module);

ArrayRef<int64_t> getDonatedArguments(Operation *function);
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_DONATION_H
