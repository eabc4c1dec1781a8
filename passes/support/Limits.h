#ifndef HLO_PASSES_SUPPORT_LIMITS_H
#define HLO_PASSES_SUPPORT_LIMITS_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo {
/// Leaves room for the bytes of an element, and for sums of sizes, in an i64.
inline constexpr int64_t kMostElements = int64_t(1) << 48;
inline constexpr llvm::StringLiteral kTooManyElements =
    "a value has too many elements at run time; the most is 2^48";

/// Whether the product of `sizes`, taken as unsigned and without the zeros, is
/// at most `kMostElements`.
Value buildHasFewElements(OpBuilder &b, Location loc,
                          ArrayRef<OpFoldResult> sizes);

/// Refuses a rank, size or depth of regions that later passes would overflow
/// on.
LogicalResult checkLimits(ModuleOp module);
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_LIMITS_H
