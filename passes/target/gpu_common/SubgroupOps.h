// The gpu dialect's ops across lanes, whatever the vendor.

#ifndef HLO_PASSES_TARGET_GPU_COMMON_SUBGROUPOPS_H
#define HLO_PASSES_TARGET_GPU_COMMON_SUBGROUPOPS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::hlo::device {

/// A vendor's instructions that move an i32 between the lanes of a subgroup.
class Subgroup {
public:
  explicit Subgroup(int size) : size(size) {}
  virtual ~Subgroup() = default;

  /// The `word` of lane `source`.
  virtual Value shuffle(ImplicitLocOpBuilder &b, Value word,
                        Value source) const = 0;
  /// The `word` of lane `lane ^ mask`.
  virtual Value shuffleXor(ImplicitLocOpBuilder &b, Value word,
                           unsigned mask) const = 0;
  /// A bit for each lane that is here. `isUniform`: all lanes that exist are.
  virtual Value getActiveLanes(ImplicitLocOpBuilder &b,
                               bool isUniform) const = 0;
  /// The `word` of lane `source`, which is the same in all `active` lanes.
  virtual Value readLane(ImplicitLocOpBuilder &b, Value word, Value source,
                         Value active) const = 0;

  const int size;
};

/// Rewrites shuffles, rotations, reductions, and the ids and sizes of
/// subgroups. `subgroup` must outlive the patterns.
void populateSubgroupRewrites(RewritePatternSet &patterns,
                              const Subgroup &subgroup);

/// Rewrites gpu.subgroup_broadcast, which upstream converts only for AMD.
void populateBroadcastRewrites(RewritePatternSet &patterns,
                               const Subgroup &subgroup);

/// Reports `op` if it names more lanes than a subgroup of `chip` has.
LogicalResult checkSubgroupOp(Operation *op, int subgroupSize, StringRef chip);

/// The `value`, any scalar or 1-D vector, of lane `source`.
Value buildShuffle(ImplicitLocOpBuilder &b, const Subgroup &subgroup,
                   Value value, Value source);

/// The number of this lane in its subgroup, as an i32.
Value buildLaneId(ImplicitLocOpBuilder &b);

} // namespace mlir::hlo::device

#endif // HLO_PASSES_TARGET_GPU_COMMON_SUBGROUPOPS_H
