// The `hlo.schedule` of a CPU kernel. docs/reference/cpu-schedules.md describes
// its keys.

#ifndef HLO_PASSES_CPU_SCHEDULE_LAUNCHSCHEDULE_H
#define HLO_PASSES_CPU_SCHEDULE_LAUNCHSCHEDULE_H

#include "passes/cpu/schedule/Schedule.h"

namespace mlir::hlo::cpu {

using Integers = SmallVector<int64_t>;

/// The loops of one nest as fusion left them: its parallel loops, and then
/// those within it in the order of the text. A loop's index in this list is its
/// entry in `lanes` and `unroll`.
struct NestLoops {
  Integers extents;
  unsigned parallelCount = 0;
  /// For each loop, its entry in `tile`, or -1.
  Integers tileEntries;
  /// The loops of the reduction that `tile` blocks: the contraction, or else
  /// the first one that is directly in the nest.
  unsigned reductionBegin = 0, reductionEnd = 0;
  bool hasContraction = false, hasFloatExtremum = false;
  /// Whether the contraction sums, in i32, products of values that fit in i16.
  bool hasNarrowIntegers = false;
};

struct LaunchLoops {
  explicit LaunchLoops(kernel::LaunchOp launch);

  /// The `tile` that cuts no loop.
  Integers getWholeTile() const;
  bool hasReduction() const { return tileExtents.size() > sharedCount; }

  SmallVector<NestLoops, 1> nests;
  /// For each entry of `tile`. The first `sharedCount` are parallel loops.
  Integers tileExtents;
  unsigned sharedCount = 0;
};

/// Whether `compare_as_integers` applies to `reduce`.
bool isFloatExtremum(kernel::ReduceOp reduce);

/// A nest of a launch may become one nest for each role. They run in this
/// order, except that the operand which is read in vectors is packed last.
enum Role : uint8_t { PackLhs, PackRhs, Main, Epilogue, RoleCount };

/// A field without a value is not decided yet.
struct RoleSchedule {
  /// Whether there is a nest in this role.
  std::optional<bool> isPresent;
  std::optional<Integers> lanes, unroll;
};

struct NestSchedule {
  std::array<RoleSchedule, RoleCount> roles;
  std::optional<int64_t> constantPanelWidth, dotProductLength;
  std::optional<bool> comparesAsIntegers;
};

struct LaunchSchedule {
  /// Checks all that does not depend on the code within the loops. A
  /// `cpu.lanes` or `cpu.unroll` in a nest takes the place of that nest's key.
  static FailureOr<LaunchSchedule> parse(kernel::LaunchOp launch,
                                         const LaunchLoops &loops,
                                         DictionaryAttr dictionary);
  /// Needs a complete schedule. Leaves out the keys that do not apply.
  DictionaryAttr getAttr(MLIRContext *context, const LaunchLoops &loops) const;

  bool isComplete() const;
  /// Starts the error "hlo.schedule: pack_lhs: " for `role` of nest `index`.
  InFlightDiagnostic emitError(Location loc, unsigned index,
                               Role role = Main) const;

  std::optional<Integers> tile, tileOrder;
  std::optional<bool> usesThreads, collapses;
  std::optional<int64_t> stages;
  SmallVector<NestSchedule, 1> nests;
};

/// "[1, 2]".
std::string formatIntegers(ArrayRef<int64_t> values);

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_SCHEDULE_LAUNCHSCHEDULE_H
