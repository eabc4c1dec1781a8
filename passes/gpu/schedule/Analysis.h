// What schedules ask about the code of a launch.

#ifndef HLO_PASSES_GPU_SCHEDULE_ANALYSIS_H
#define HLO_PASSES_GPU_SCHEDULE_ANALYSIS_H

#include "passes/gpu/GpuTargetInfo.h"
#include "passes/support/Nests.h"

namespace mlir::hlo::simt {

using kernel::getElementBytes;
using kernel::IndexExpr;
using Values = SmallVector<Value, 4>;
using Extents = SmallVector<int64_t, 4>;

/// The part of a loop of the program that is to be run. With a dynamic extent
/// it is the whole loop.
struct Axis {
  Value iv;
  int64_t extent;
  IndexExpr origin;
};
using Axes = SmallVector<Axis, 4>;

/// A `kernel.parallel`, or a tile of one.
struct Nest {
  kernel::ParallelOp op;
  Axes axes;
};

Axes getAxes(kernel::LoopOpInterface loop);
bool isStatic(ArrayRef<Axis> axes);
/// Exact for static axes, and otherwise a guess.
int64_t countPoints(ArrayRef<Axis> axes);
/// As values of the program.
SmallVector<OpFoldResult> getExtents(ArrayRef<Axis> axes);

/// Loops that are cut into tiles. A segment flattens its axes into one loop, of
/// which a tile has `extent` consecutive points.
struct TiledLoops {
  struct Segment {
    Axes axes;
    int64_t extent;
  };

  TiledLoops() = default;
  /// With one entry in `tile`, the axes are flattened. Otherwise it has an
  /// entry for each loop of the op that `axes` belong to, in that op's order.
  TiledLoops(ArrayRef<Axis> axes, ArrayRef<int64_t> tile);

  int64_t getTileSize() const;
  /// A guess where an extent is dynamic.
  int64_t countTiles() const;
  /// The most points that are always adjacent along the last axis.
  int64_t getMaxVectorLength() const;

  SmallVector<Segment, 1> segments;
};

/// Whether a vector of `element`s lies in memory as an array of them does.
inline bool canJoinAccesses(Type element) {
  return element.isIntOrFloat() && element.getIntOrFloatBitWidth() % 8 == 0;
}

bool hasStaticExtents(kernel::LoopOpInterface loop);

/// Whether `op`, or an op in it, may write to memory.
bool writesMemory(Operation *op);
/// Whether `op` can be computed ahead of the ops before it in its block. The
/// answer is the same before and after bufferization.
bool canRunFirst(Operation *op);

/// The only op of `nest` that writes, if it is a sequence.
kernel::SequenceOp findOnlySequence(kernel::ParallelOp nest);

/// Whether all points of the nest around `loop` find the same extents.
bool hasUniformExtents(kernel::LoopOpInterface loop);

/// The ops within `scope` that `value` is computed from, and the block
/// arguments that those use.
struct Slice {
  Slice(Value value, Operation *scope);
  SetVector<Operation *> ops;
  DenseSet<Value> arguments;
};

/// Whether the next value of `iv` leads to the next element in memory.
bool isContiguousAlong(kernel::Access access, Value iv);
/// The elements of the buffers that `op` goes through contiguously along `iv`.
double countContiguous(Operation *op, Value iv);

/// Moves to the end the axis along which `op` stores, so that neighbouring
/// threads write neighbouring elements.
Axes orderForStores(ArrayRef<Axis> axes, Operation *op);

/// Whether memory is contiguous along `loop` and not along the nest's points.
bool runsAlongRows(kernel::LoopOpInterface loop, ArrayRef<Axis> axes);

/// Whether one thread can run several points of `op` at once, op by op.
bool canVectorize(Operation *op);

/// The most points that one thread runs at once.
constexpr int64_t kMaxVectorLength = 16;

/// How many neighbouring points along the last of `axes` one thread should run
/// at once to fill its accesses. It divides that axis's extent.
int64_t chooseVectorLength(Operation *op, ArrayRef<Axis> axes, int64_t limit);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_ANALYSIS_H
