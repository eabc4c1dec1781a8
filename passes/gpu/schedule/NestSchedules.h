// The legal schedules of each kind of nest, and what their lists share.

#ifndef HLO_PASSES_GPU_SCHEDULE_NESTSCHEDULES_H
#define HLO_PASSES_GPU_SCHEDULE_NESTSCHEDULES_H

#include "passes/gpu/schedule/Matchers.h"
#include "passes/gpu/schedule/Search.h"

namespace mlir::hlo::simt {

/// The threads whose 4-byte accesses fill a cache line.
constexpr int64_t kThreadsPerLine = 16;
/// For a tile's indices and bounds.
constexpr double kIndexInstructions = 12;

inline int64_t roundUpToPowerOfTwo(int64_t value) {
  return llvm::PowerOf2Ceil(std::max<int64_t>(value, 1));
}
inline int64_t roundDownToPowerOfTwo(int64_t value) {
  return llvm::bit_floor<uint64_t>(std::max<int64_t>(value, 1));
}
/// The threads whose loads in flight use all of the memory bandwidth.
inline int64_t countSaturatingThreads(const GpuTargetInfo &gpu) {
  return 4 * gpu.getDefaultThreads() * gpu.computeUnits;
}

Schedule createSchedule(const Search &search, ScheduleKind kind,
                        int64_t threads);
/// The scalar instructions of one point of `nest`.
double estimatePointWork(const Nest &nest);
/// The given tile, or else one that flattens the loops.
Extents getTile(const Search &search, ArrayRef<Axis> axes, int64_t points,
                int64_t length = 0);
/// The most points that can be a vector along `axes`, whatever their tile.
int64_t getVectorLimit(ArrayRef<Axis> axes);
/// The values to try for `along_rows`.
SmallVector<bool, 2> getLayoutChoices(const Search &search, bool preferred);

/// Each returns whether the value is legal, and else records why it is not.
bool checkLoopSteps(Search &search, int64_t repeats, int64_t steps);
bool checkTileSize(Search &search, size_t parallelCount, size_t innerCount);
bool checkVectorWidth(Search &search, int64_t width, int64_t limit);
bool checkThreadGroup(Search &search, int64_t size, int64_t threads);

// ElementwiseSchedules.cpp
void listElementwiseSchedules(Search &search, const Nest &nest);
void listTransposeSchedules(Search &search, const Nest &nest,
                            const TransposeMatch &transpose);

// AccumulationSchedules.cpp
bool isWorthThreadGroups(const Search &search, const Nest &nest,
                         kernel::LoopOpInterface loop);
/// For a reduction or a scan over `loop`, which combines values of `types`.
void listAccumulationSchedules(Search &search, const Nest &nest,
                               ScheduleKind kind, kernel::LoopOpInterface loop,
                               TypeRange types);
void listHistogramSchedules(Search &search, const Nest &nest,
                            const Histogram &histogram);

// ScatterSchedules.cpp
int64_t chooseOwners(const Scatter &scatter, int64_t tileSize);
void listScatterSchedules(Search &search, const Nest &nest,
                          const Scatter &scatter);
bool isWorthSorting(const Search &search, const Scatter &scatter);
/// Returns false if the nest has not that form.
bool listSortedScatterSchedules(Search &search, const Nest &nest);

// SortSchedules.cpp
/// The kinds that suit `sort`, the best first.
SmallVector<ScheduleKind, 4>
getSortKinds(const Search &search, const Nest &nest, kernel::SortOp sort);
void listSortSchedules(Search &search, const Nest &nest, kernel::SortOp sort);
void listChunkedSortSchedules(Search &search, const Nest &nest,
                              kernel::SortOp sort);
void listRadixSortSchedules(Search &search, const Nest &nest,
                            kernel::SortOp sort);
void listChunkedRadixSortSchedules(Search &search, const Nest &nest,
                                   kernel::SortOp sort);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_NESTSCHEDULES_H
