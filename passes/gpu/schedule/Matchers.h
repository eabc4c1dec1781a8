// The forms of nest that have a kind of schedule of their own.

#ifndef HLO_PASSES_GPU_SCHEDULE_MATCHERS_H
#define HLO_PASSES_GPU_SCHEDULE_MATCHERS_H

#include "passes/gpu/schedule/Analysis.h"

namespace mlir::hlo::simt {

/// The iterations of `loop`. A dynamic extent counts as long where the nest has
/// no other way to fill the chip.
int64_t estimateLength(kernel::LoopOpInterface loop, const Nest &nest);

/// The reductions of a nest that threads can share.
struct Reductions {
  SmallVector<kernel::ReduceOp, 2> all;
  kernel::ReduceOp longest;
};
Reductions findReductions(const Nest &nest);

/// `reduce` counts the iterations whose `key` is the index along `bins`, the
/// nest's last loop.
struct Histogram {
  kernel::ReduceOp reduce;
  Value key;
  Axis bins;
};
std::optional<Histogram> matchHistogram(const Nest &nest);

/// The one op of the nest that writes, if it is a scan that threads can share.
kernel::SequenceOp findScan(kernel::ParallelOp nest);

/// `loads` read along `across` what the nest writes along `along`.
struct TransposeMatch {
  Axis along, across;
  Axes others;
  SmallVector<kernel::LoadOp, 2> loads;
};
std::optional<TransposeMatch> matchTranspose(const Nest &nest);

/// Two updates that touch the same element have the same `key`. It varies along
/// `batch`, and not along `window`.
struct Scatter {
  kernel::SequenceOp updates;
  IndexExpr key;
  Axes batch, window;
};
std::optional<Scatter> matchScatter(const Nest &nest);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_MATCHERS_H
