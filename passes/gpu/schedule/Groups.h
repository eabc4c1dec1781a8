// Launches whose nests run in one kernel, on the same tile of shared loops.

#ifndef HLO_PASSES_GPU_SCHEDULE_GROUPS_H
#define HLO_PASSES_GPU_SCHEDULE_GROUPS_H

#include "passes/gpu/schedule/Analysis.h"

namespace mlir::hlo::simt {

/// The scalar instructions that one workgroup runs in the time of a few
/// launches.
constexpr double kMaxWorkgroupWork = 1 << 20;

/// Whether `launch` has scratch buffers, or other than one nest.
bool isGroup(kernel::LaunchOp launch);

/// A workgroup runs a tile of the shared loops, with what the nests pass to one
/// another in shared memory.
struct Group {
  Extents extents, tile;
  /// For each alloca, the dimension that each shared loop indexes.
  DenseMap<Value, SmallVector<unsigned>> sharedDimensions;
  int64_t sortBytes = 0;
};

/// The group with a tile of one point, if its nests can run in one kernel.
std::optional<Group> matchGroup(kernel::LaunchOp launch,
                                const GpuTargetInfo &gpu);
/// The group with its default tile. Gives nothing, and sets `reason`, where the
/// nests are better off as kernels of their own.
std::optional<Group> planGroup(kernel::LaunchOp launch,
                               const GpuTargetInfo &gpu,
                               StringRef *reason = nullptr);

ArrayRef<int64_t> getSharedPositions(kernel::ParallelOp op);
/// The part of `op` that one workgroup runs.
Nest getNestTile(kernel::ParallelOp op, const Group &group,
                 ArrayRef<IndexExpr> origins = {});
SmallVector<int64_t> getTileShape(Value scratch, const Group &group);
int64_t countTiles(const Group &group);
int64_t countScratchBytes(const Group &group);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_GROUPS_H
