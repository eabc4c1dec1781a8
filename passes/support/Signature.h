// What a caller must know of a function, kept while its types are lowered.

#ifndef HLO_PASSES_SUPPORT_SIGNATURE_H
#define HLO_PASSES_SUPPORT_SIGNATURE_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo {
/// Gives each public function that lacks one an `hlo.signature`: its present
/// type, in builtin types alone. A token is `none` there. Call this before
/// dropping the signedness of a function's types.
void recordSignatures(ModuleOp module);

/// For a pass that changes what callers pass, and then records that anew.
void forgetSignature(Operation *function);

/// Refuses a public function whose signature an edit has outdated. Where the
/// function's shapes have only been refined, refines the signature too.
LogicalResult reconcileSignatures(ModuleOp module);

/// Records the types that the functions with a signature take now, for when the
/// LLVM dialect has made them all pointers.
void recordLoweredSignatures(ModuleOp module);

/// Checks the signature of a function in the LLVM dialect against that record.
llvm::Error checkLoweredSignature(Operation *function);

/// What `types` mean for memory, as in "f32[4,?], i8[2]". This is not MLIR's
/// syntax, so that an edit that replaces a type everywhere leaves it as it was.
std::string formatStorageTypes(TypeRange types);

/// Whether an array in row-major order can be passed as `type`.
bool isRowMajor(Type type);

/// The recorded type of `function`, or null.
FunctionType getSignature(Operation *function);
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_SIGNATURE_H
