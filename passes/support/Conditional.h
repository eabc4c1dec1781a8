#ifndef HLO_PASSES_SUPPORT_CONDITIONAL_H
#define HLO_PASSES_SUPPORT_CONDITIONAL_H

#include "mlir/Pass/PassManager.h"

namespace mlir::hlo {
using OpPredicate = std::function<bool(Operation *)>;

/// Adds the passes of `build`, to be run only if some op satisfies `predicate`.
/// A program without one pays for a single walk.
void addPassesIfAny(OpPassManager &pm, OpPredicate predicate,
                    function_ref<void(OpPassManager &)> build);

/// Whether an op is of one of the dialects with these names.
OpPredicate isOfDialect(SmallVector<StringRef> names);
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_CONDITIONAL_H
