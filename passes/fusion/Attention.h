// Nests that recompute the scores of an attention instead of loading them, as
// the back ends of all targets see them. docs/reference/attention.md has their
// form.

#ifndef HLO_PASSES_FUSION_ATTENTION_H
#define HLO_PASSES_FUSION_ATTENTION_H

#include "dialects/kernel/IndexExpr.h"

namespace mlir::kernel {

/// The `kind` of an `hlo.schedule` for such a nest.
constexpr llvm::StringLiteral kAttentionKind = "attention";
/// On such a nest: "queries" or "keys", for what its rows are in the source.
constexpr llvm::StringLiteral kAttentionAttrName = "hlo.attention";
/// On `begin <= key && key < end`. The results of the nest stay the same where
/// a live range is taken to be true, and where a dense range is taken to be
/// false. Keys outside the live range add nothing to any reduction.
constexpr llvm::StringLiteral kLiveRangeAttrName = "hlo.live_range";
constexpr llvm::StringLiteral kDenseRangeAttrName = "hlo.dense_range";

/// Reductions over the same keys, whose terms follow from dot products of a
/// row's vector and a key's. In the gradients of K and V, the source's keys are
/// the rows here, and its queries the keys.
struct Attention {
  struct Score {
    /// Equal sums of products, in different reductions.
    SmallVector<ReduceOp, 3> copies;
    /// The factors in the first copy.
    Value rowOperand, keyOperand;
  };
  struct KeyRange {
    /// The ops that test it, and its bounds for a row, as i32.
    SmallVector<Value, 3> tests;
    Value begin, end;
  };

  int64_t getKeyCount() const;
  /// Those of the products, with each score computed once and no key skipped.
  double countMultiplyAdds() const;
  /// The variable of the keys' loop, in the reduction around `op` or in `op`.
  Value getKeyIv(Operation *op) const;
  /// For the weight of `product`, and for the term of any other reduction.
  Value getTerm(ReduceOp reduction) const;
  /// The values from outside the reductions that those use and that follow from
  /// no reduction.
  SetVector<Value> getRowValues() const;

  ParallelOp nest;
  /// The loops of `nest`. Only `value` varies along the columns, and neither it
  /// nor a key operand along the rows.
  SmallVector<Value> batch, rows, columns;
  /// They have equal extents, of which the one at `keyLoop` is the longest.
  SmallVector<ReduceOp, 3> reductions;
  unsigned keyLoop = 0;
  SmallVector<Score, 2> scores;

  /// The sum of `weight * value`, or null.
  ReduceOp product;
  Value weight, value;

  /// In an online softmax, `shift` is `maximum` clamped to finite values. The
  /// term of each other reduction is proportional to one of `exponentials`,
  /// which are all exp(x - shift) for the term x of `maximum`.
  ReduceOp maximum;
  Value shift;
  SmallVector<Value, 2> exponentials;

  KeyRange liveRange, denseRange;
};

/// Whether `op` is such a nest or its launch, by its attribute.
bool isAttention(Operation *op);
/// Gives nothing, and sets `reason`, if `nest` does not have the form.
std::optional<Attention> matchAttention(ParallelOp nest,
                                        StringRef *reason = nullptr);
/// The same for a launch that `isAttention`.
std::optional<Attention> matchAttention(LaunchOp launch);

/// The product of the extents of the loops that `ivs` count.
int64_t countIterations(ValueRange ivs);

/// Whether `value` is computed, within its launch, from one that `isSource`.
/// The search does not pass through a value that `isBoundary`.
bool dependsOn(Value value, function_ref<bool(Value)> isSource,
               function_ref<bool(Value)> isBoundary = nullptr);
bool dependsOnAny(Value value, ValueRange sources);
/// Whether `value` is the result of a reduction within another.
bool isScore(Value value);
/// Whether `term` is `factor` times something that does not depend on `factor`.
bool isProportional(Value term, Value factor);

/// Clones what `value` is computed from within `scope`, as far as `mapping`
/// lacks it, and gives its copy.
Value cloneUnmapped(OpBuilder &b, Value value, Operation *scope,
                    IRMapping &mapping);

} // namespace mlir::kernel

#endif // HLO_PASSES_FUSION_ATTENTION_H
