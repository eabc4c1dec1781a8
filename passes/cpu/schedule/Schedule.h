// The `cpu.*` form: a schedule as the emitter reads it.

#ifndef HLO_PASSES_CPU_SCHEDULE_SCHEDULE_H
#define HLO_PASSES_CPU_SCHEDULE_SCHEDULE_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "passes/cpu/Dependence.h"

namespace mlir::hlo::cpu {

/// Marks the outer nest of a tiled launch, whose points are the tiles.
constexpr StringLiteral kTilesAttr = "cpu.tiles";
/// On that nest: its tiles are shared out among threads.
constexpr StringLiteral kThreadsAttr = "cpu.threads";
/// On a nest within it: it depends only on so many of the outermost tile loops,
/// so a thread runs it again only when one of those moves on.
constexpr StringLiteral kOncePerAttr = "cpu.once_per";
/// On a `kernel.sequence` over the blocks of a reduction: its loads prefetch
/// what they will read so many blocks later.
constexpr StringLiteral kPrefetchAttr = "cpu.prefetch";

/// On any kernel loop: the fields of a `LoopStep` for each of its variables.
constexpr StringLiteral kLanesAttr = "cpu.lanes", kUnrollAttr = "cpu.unroll";

/// Whether `launch` is tiled or has any of those attributes.
bool isScheduled(kernel::LaunchOp launch);
/// The same, but `cpu.lanes` and `cpu.unroll` do not count.
bool isTiled(kernel::LaunchOp launch);
/// Refuses a schedule that the emitter cannot follow.
LogicalResult verifySchedule(kernel::LaunchOp launch);
/// Whether `function` is what the emitter made of a launch.
bool isEmittedKernel(LLVM::LLVMFuncOp function);

/// One loop takes `unroll` steps of `lanes` elements at a time.
struct LoopStep {
  int64_t lanes = 1, unroll = 1;
  int64_t getElements() const { return lanes * unroll; }
};
LoopStep getStep(Value iv);
void setStep(Value iv, LoopStep step);
void clearSteps(kernel::ParallelOp nest);
/// The parallel loop of `nest` that has lanes, or null.
Value getVectorLoop(kernel::ParallelOp nest);

/// A loop whose step the emitter cannot follow.
struct StepConflict {
  BlockArgument iv;
  StringRef reason;
};
std::optional<StepConflict> findStepConflict(kernel::ParallelOp nest);

OpFoldResult getMixedExtent(Value iv);
/// The most iterations that the loop of `iv` has, or kDynamic. Unlike its
/// extent, this is a constant for a tile that may be cut short.
int64_t getMaxExtent(Value iv);

/// The most that the emitter can vectorize and unroll one loop.
constexpr int64_t kMaxLanes = 64, kMaxUnroll = 64;
/// The most blocks that a prefetch can be ahead.
constexpr int64_t kMaxPrefetchDistance = 7;
/// The products of i16 that one instruction adds up in each lane of i32.
constexpr int64_t kDotProductLength = 2;
/// Loads up to this stride are read whole and shuffled, not gathered.
constexpr int64_t kMaxShuffledStride = 4;

/// Whether reading `count` vectors as a transposed square beats gathering each.
inline bool isWorthTransposing(int64_t count, int64_t lanes) {
  return lanes >= 4 && 4 * count > lanes;
}

/// The instructions that moving one vector of `lanes` takes.
double estimateAccess(std::optional<int64_t> stride, int64_t lanes,
                      bool isStore);

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_SCHEDULE_SCHEDULE_H
