// Scatters that sort their updates by target, so that each element of the
// result has one thread.

#ifndef HLO_PASSES_GPU_SCHEDULE_SORTEDSCATTER_H
#define HLO_PASSES_GPU_SCHEDULE_SORTEDSCATTER_H

#include "passes/gpu/schedule/Schedule.h"

namespace mlir::hlo::simt {

struct SortedScatter {
  kernel::SequenceOp updates;
  /// Whether an update applies; null if all do.
  Value condition;
  /// Where an update loads its target's elements and then stores them.
  Block *block;
  SmallVector<kernel::LoadOp, 1> loads;
  SmallVector<kernel::StoreOp, 1> stores;
  /// The target's subscripts. Those in `keyDimensions` vary with the update.
  kernel::Subscripts target;
  SmallVector<unsigned> keyDimensions;
  Extents keyShape;
  /// The key varies along `batch`, and not along `window`.
  Axes batch, window;
  /// Set if the update combines `operand` into the target, in any grouping.
  std::optional<vector::CombiningKind> kind;
  Value operand;
};

/// Matches a scatter of static shapes in which an update has one target.
std::optional<SortedScatter> matchSortedScatter(const Nest &nest);

/// Replaces `launch`, which is on buffers, by those that `schedule` describes.
/// Returns the one that sorts.
kernel::LaunchOp splitSortedScatter(kernel::LaunchOp launch,
                                    const Schedule &schedule);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_SORTEDSCATTER_H
