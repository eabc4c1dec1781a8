// One description for MFMA, WMMA, tensor cores and plain multiply-adds.

#ifndef HLO_PASSES_GPU_SCHEDULE_MMAINTRINSIC_H
#define HLO_PASSES_GPU_SCHEDULE_MMAINTRINSIC_H

#include "passes/gpu/schedule/Analysis.h"

namespace mlir::hlo::simt {

/// A subgroup of `lanes` threads that updates a block of `m` x `n` results.
///
/// Each lane holds `depth` values of a row of the lhs and of a column of the
/// rhs, from its group's part of the summed dimension. Which values those are
/// does not matter to a sum, so long as both sides agree.
struct MmaIntrinsic {
  /// NVIDIA's are `mma.sync` and `wgmma`. The subgroup of the latter is a
  /// warpgroup, and one instruction updates all blocks of a row at once.
  enum class Family { Scalar, Mfma, Wmma, TensorCore, Warpgroup };

  bool isNvidia() const {
    return family == Family::TensorCore || family == Family::Warpgroup;
  }

  int64_t getResultsPerLane() const { return m * n / lanes; }
  /// The adjacent results of a row that a lane holds. AMD's instructions give
  /// runs down a column, so their operands are swapped where that gains.
  int64_t getResultRunLength() const {
    if (instruction)
      return instruction->accumulatorLayout.run;
    return isNvidia() ? 2 : 1;
  }
  /// Whether operands can be transposed as they are read from shared memory.
  bool hasTransposingReads() const {
    return isNvidia() && getElementBytes(input) == 2;
  }

  /// NVIDIA's name for the operands' type, such as "tf32".
  StringRef getPtxType() const { return name.rsplit('.').second; }

  StringRef name;
  Family family;
  /// `input` is the operands' type in shared memory.
  Type input, accumulator;
  int64_t lanes, m, n, groups, depth;
  /// For which one of a compute unit's four matrix units is busy.
  int64_t cycles;
  const rocdl::MatrixInstruction *instruction = nullptr;
};

/// What `gpu` has for operands of type `narrow` that are summed in
/// `accumulator`: the fastest first, and multiply-adds last. NVIDIA's TF32 and
/// f8 instructions need `allowsTf32`, since they keep fewer bits than f32.
SmallVector<MmaIntrinsic> listMmaIntrinsics(const GpuTargetInfo &gpu,
                                            Type narrow, Type accumulator,
                                            bool mayFlushSubnormals,
                                            bool allowsTf32 = false);
/// The `wgmma`, which that list leaves out.
std::optional<MmaIntrinsic> findWarpgroupIntrinsic(const GpuTargetInfo &gpu,
                                                   Type narrow,
                                                   Type accumulator,
                                                   bool allowsTf32 = false);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_MMAINTRINSIC_H
