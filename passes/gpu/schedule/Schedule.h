// The `hlo.schedule` of a GPU kernel. docs/reference/gpu-schedules.md has the
// meaning of each key.

#ifndef HLO_PASSES_GPU_SCHEDULE_SCHEDULE_H
#define HLO_PASSES_GPU_SCHEDULE_SCHEDULE_H

#include "passes/gpu/schedule/Analysis.h"

namespace mlir::hlo::simt {

enum class ScheduleKind {
  Elementwise,
  Transpose,
  Reduction,
  Scan,
  Scatter,
  Sort,
  Contraction,
  ChunkedSort,
  Group,
  Separate,
  Attention,
  Histogram,
  RadixSort,
  ChunkedRadixSort,
  SortedScatter,
};
StringRef getKindName(ScheduleKind kind);
/// Whether hlo-gpu-fit-launches replaces a launch of `kind` by several.
bool hasSeveralKernels(ScheduleKind kind);

/// With what a launch may share a kernel. Each includes those before it.
enum class Merge { None, Neighbors, Loop };

/// One member for each key. A key that is absent is zero or empty.
struct Schedule {
  std::optional<ScheduleKind> kind;
  std::optional<Merge> merge;
  std::optional<Extents> tile, subgroupTile, loadWidths;
  int64_t threads = 0, vectorWidth = 0, threadGroup = 0, owners = 0, block = 0;
  int64_t stages = 0, unroll = 0, epilogueUnroll = 0, rowGroup = 0, splitK = 0;
  int64_t producerThreads = 0, workgroups = 0, chiplets = 0;
  int64_t digitBits = 0, pollInterval = 0;
  std::optional<bool> alongRows, asyncCopies;
  std::optional<bool> tensorCopies, bufferLoads, packLhs, packRhs;
  StringRef instruction;
  std::vector<Schedule> nests;

  /// Reports values of a wrong type or range, and unknown keys, at `loc`.
  static FailureOr<Schedule> read(Location loc, DictionaryAttr dictionary);
  DictionaryAttr getDictionary(MLIRContext *context) const;

  /// Whether a contraction needs launches before its own.
  bool needsEarlierLaunches() const {
    return splitK > 1 || packLhs == true || packRhs == true;
  }

  /// A key that is present and means nothing to `other`, or an empty string.
  StringRef findForeignKey(ScheduleKind other) const;
  /// Whether no key but `merge` and `poll_interval` is present.
  bool isEmpty() const;
};

/// The loops of `axes`, and those of `inner` if it is not null, as `tile` cuts
/// them. `tile` has an entry for each loop, or one for each op that has loops.
std::pair<TiledLoops, TiledLoops> applyTile(ArrayRef<int64_t> tile,
                                            ArrayRef<Axis> axes,
                                            ArrayRef<Axis> inner = {});

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_SCHEDULE_H
