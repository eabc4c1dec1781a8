// How the operands of a contraction lie in device memory, which decides the
// instructions that can copy them.

#ifndef HLO_PASSES_GPU_SCHEDULE_OPERANDS_H
#define HLO_PASSES_GPU_SCHEDULE_OPERANDS_H

#include "passes/gpu/schedule/Contraction.h"

namespace mlir::hlo::simt {

/// An operand that is a load, at most extended, where all `conditions` hold.
/// Elsewhere it is zero, as in the padding of a convolution.
struct GuardedLoad {
  static std::optional<GuardedLoad> match(Value operand);

  kernel::LoadOp load;
  SmallVector<Value, 1> conditions;
  /// Whether the address can be computed for any values of the loop variables.
  /// Always so if there are conditions.
  bool isSpeculatable = false;
};

/// The most elements along the last of `axes` that `load` can take at once.
int64_t chooseLoadWidth(kernel::LoadOp load, ArrayRef<Axis> axes);

/// An operand that is an aligned, strided array, as TMA needs it.
struct StridedOperand {
  static std::optional<StridedOperand> match(const Contraction &contraction,
                                             unsigned side);

  /// Whether each slice of these loops is a box in the array.
  bool suitsTile(const ContractionLoops &loops, const TileLayout &layout,
                 unsigned side) const;

  struct Dimension {
    /// Only the last loops of a tile are `Outer` and `Depth`. A box has a
    /// single index of each other dimension.
    enum Role { Outer, Depth, Single } role;
    /// The loops that it flattens, the outermost first.
    Axes axes;
    int64_t stride;
  };

  kernel::LoadOp load;
  /// Of the array in its buffer. Like the strides, it counts elements.
  int64_t offset;
  /// In the order of their strides, of which the first is 1.
  SmallVector<Dimension, 5> dimensions;
};

/// Whether the packed copy of an operand is contiguous along the summed loops.
inline bool isPackedDepthMinor(const Contraction &contraction, unsigned side,
                               const MmaIntrinsic &intrinsic) {
  return !intrinsic.hasTransposingReads() || contraction.isDepthMinor(side);
}
/// The loops that the packed copy has an element for: the batch loops that the
/// operand uses, then the major and the minor side.
std::array<Axes, 3> getPackedAxes(const Contraction &contraction, unsigned side,
                                  bool isDepthMinor);

/// Adds, before a `launch` on buffers, one that stores each operand that
/// `schedule` packs as a StridedOperand. Then updates the schedule.
void packOperands(kernel::LaunchOp launch, Schedule &schedule,
                  const GpuTargetInfo &gpu);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_OPERANDS_H
