// The rewrites of mhlo that keep a program's meaning, NaNs, infinities and
// signed zeros included. They serve mhlo's folders, its canonicalization
// patterns and `simplify`.

#ifndef HLO_PASSES_FRONTEND_SIMPLIFY_RULES_H
#define HLO_PASSES_FRONTEND_SIMPLIFY_RULES_H

#include "mlir/IR/PatternMatch.h"
#include "passes/support/UserAttributes.h"

namespace mlir::hlo {

/// Computes the result of an mhlo op from its operands' values, which are null
/// where unknown. Gives null if it cannot, or if the result is no splat and
/// has more than `elementLimit` elements.
DenseElementsAttr evaluate(Operation *op, ArrayRef<DenseElementsAttr> operands,
                           int64_t elementLimit);

/// Finds an existing value, of the same type, that equals the op's only result.
Value findEqualValue(Operation *op);

// A pattern here changes or erases only its root, and creates ops only before
// it. `simplify` relies on that to need no worklist.
void populateArithmeticPatterns(RewritePatternSet &patterns);
void populateControlFlowPatterns(RewritePatternSet &patterns);
void populateMovementPatterns(RewritePatternSet &patterns);
/// Dynamic ops whose sizes are known become their static equivalents.
void populateDynamismPatterns(RewritePatternSet &patterns);

/// The `Producer` that defines `value`, if a rule may look through it: one with
/// `hlo.schedule` or `hlo.fusion` keeps its consumers.
template <typename Producer>
Producer matchProducer(Value value) {
  auto producer = value.getDefiningOp<Producer>();
  return producer && !isAnnotated(producer) ? producer : Producer();
}

/// The value before a cast that only forgets sizes, or else `value`.
Value skipCast(Value value);

/// Whether `op` takes operands of any type that is compatible with theirs.
bool acceptsRefinedOperands(Operation *op);

/// Has the op use the values before such casts, if it can.
void refineOperands(Operation *op);

/// Makes the op's result types as static as its operands allow.
void refineResultTypes(Operation *op);

/// Gives `value` a more precise type. Users that need the old one get a cast.
void refineType(Value value, Type type);

/// The type that has every static size of `type` and of `shape`.
Type mergeShape(Type type, ArrayRef<int64_t> shape);

/// The elements of a constant integer tensor of modest size.
std::optional<SmallVector<int64_t>> matchIntegers(Value value);

/// The element of a value that is a splat constant or a broadcast of one.
Attribute matchSplat(Value value);

/// Replaces `op`, with a cast where a type differs in what it knows of sizes.
void replaceWithCasts(RewriterBase &rewriter, Operation *op, ValueRange values);

} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_SIMPLIFY_RULES_H
