// Maps the tiles of a schedule to workgroups, and their points to threads.

#ifndef HLO_PASSES_GPU_CODEGEN_TILES_H
#define HLO_PASSES_GPU_CODEGEN_TILES_H

#include "passes/gpu/codegen/KernelEmitter.h"
#include "passes/gpu/schedule/Schedule.h"

namespace mlir::hlo::simt {

/// The number of tiles, computed by the host or by the kernel.
OpFoldResult countTilesOnHost(KernelBuilder &k, const TiledLoops &loops);
IndexExpr countTilesInKernel(KernelEmitter &emitter, const TiledLoops &loops);

/// One tile of `loops`. An `offset` is the row-major index of a point in it.
class Tile {
public:
  Tile(KernelEmitter &emitter, const TiledLoops &loops, const IndexExpr &index);

  /// Whether `offset` is within both the tile and the loops; null if always.
  Value contains(const IndexExpr &offset) const;
  /// Puts the points of `points` at `offset` and after it. Their number divides
  /// `offset` and the loops' maximum vector length. Without `isVector`, all
  /// points are equal.
  void bindVector(KernelEmitter &points, const IndexExpr &offset,
                  bool isVector = true) const;
  /// The same for an `offset` that the tile may not contain, which then stands
  /// for other points of the loops.
  void bindClamped(KernelEmitter &points, const IndexExpr &offset,
                   bool isVector = false) const;
  /// Whether the tile's position is computed from `value`.
  bool dependsOn(Value value) const;

private:
  Indices getPositions(const IndexExpr &offset) const;

  KernelBuilder &k;
  const TiledLoops &loops;
  /// For each segment: the tile's first position, and the number of positions.
  Indices origins, counts;
};

/// `size` threads, `stride` apart in their workgroup. Both are powers of two.
struct ThreadGroup {
  int64_t size, stride;
  /// This thread's index in it, and its own among the workgroup's groups.
  IndexExpr member, slot;
  /// False in threads beyond the schedule's, which repeat the others' indices.
  Value isActive;
};

/// Runs `body` in all threads, with a thread group for each point of `loops`. A
/// group that has no point repeats another's, and its `isReal` is false.
void forEachThreadGroup(
    KernelEmitter &emitter, const TiledLoops &loops, const Schedule &schedule,
    function_ref<void(KernelEmitter &, const ThreadGroup &, Value isReal)>
        body);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_TILES_H
