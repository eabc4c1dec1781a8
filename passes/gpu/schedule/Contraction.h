// Dots and convolutions, and the sizes that follow from their schedules.

#ifndef HLO_PASSES_GPU_SCHEDULE_CONTRACTION_H
#define HLO_PASSES_GPU_SCHEDULE_CONTRACTION_H

#include "passes/gpu/schedule/MmaIntrinsic.h"
#include "passes/gpu/schedule/Schedule.h"

namespace mlir::hlo::simt {

/// `reduce` sums the products of `operands`. Only the first varies along
/// `outer[0]`, the rows, and only the second along `outer[1]`, the columns.
/// Results are stored along the columns.
struct Contraction {
  kernel::ReduceOp reduce;
  std::array<Value, 2> operands;
  std::array<Axes, 2> outer;
  Axes batch;
  /// Whether a schedule's m is along the columns.
  bool isTransposed = false;

  /// Whether the operand lies in memory along the summed dimension.
  bool isDepthMinor(unsigned side) const;
  /// The index of a side's entry in a schedule's lists.
  unsigned getEntry(unsigned side) const { return side ^ isTransposed; }
};

/// Those of the nest's sums of products that can share one tile.
SmallVector<Contraction, 1> findContractions(const Nest &nest);
/// Whether they have enough rows and columns to be worth tiling.
bool hasLargeContraction(const Nest &nest);
/// Whether `tile` is [m, n, k], or has an entry for each loop.
bool isContractionTile(ArrayRef<int64_t> tile, const Nest &nest);

SmallVector<MmaIntrinsic> listIntrinsics(const GpuTargetInfo &gpu,
                                         ArrayRef<Contraction> contractions);
/// The one of those that a legal schedule names.
MmaIntrinsic getIntrinsic(const GpuTargetInfo &gpu,
                          ArrayRef<Contraction> contractions, StringRef name);

/// Whether lanes get vectors of results by exchanging theirs. Otherwise the
/// columns of the rhs are permuted in shared memory.
inline bool shufflesResults(const Contraction &contraction,
                            const MmaIntrinsic &intrinsic) {
  return intrinsic.family == MmaIntrinsic::Family::Warpgroup ||
         (intrinsic.hasTransposingReads() && !contraction.isDepthMinor(1));
}

/// The loops of a contraction, as a schedule's `tile` cuts them.
struct ContractionLoops {
  ContractionLoops(const Contraction &contraction, ArrayRef<int64_t> tile);

  TiledLoops batch, depth;
  std::array<TiledLoops, 2> outer;
};

/// How a workgroup shares out a tile, which is padded to whole subgroup tiles
/// and instructions. Each array is for the rows, and then the columns.
struct TileLayout {
  TileLayout(const ContractionLoops &loops, const MmaIntrinsic &intrinsic,
             std::array<int64_t, 2> subgroupTile);

  std::array<int64_t, 2> padded, subgroups;
  /// The instruction's blocks in a subgroup tile.
  std::array<int64_t, 2> blocks;
  /// A lane reads `readLength` adjacent values at each of `readCount` steps.
  int64_t paddedDepth, readLength, readCount;

  /// The elements that a slice of both operands takes in shared memory.
  int64_t sliceSize;
};

/// The slices that are in shared memory at a time. Without asynchronous copies
/// or producer threads, one stage is in registers.
inline int64_t countSliceBuffers(const Schedule &schedule) {
  if (schedule.producerThreads)
    return schedule.stages;
  return std::max<int64_t>(schedule.stages - !*schedule.asyncCopies, 1);
}

/// The levels of partial sums, of which each takes a tile's registers.
constexpr int64_t kMaxAccumulatorLevels = 3;
/// The slices of `tileDepth` products that go into one partial sum.
int64_t countSlicesPerBlock(kernel::ReduceOp reduce, int64_t tileDepth,
                            const MmaIntrinsic &intrinsic);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_CONTRACTION_H
