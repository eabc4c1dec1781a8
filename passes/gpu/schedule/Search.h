// Lists the legal schedules of a nest, and estimates their times.

#ifndef HLO_PASSES_GPU_SCHEDULE_SEARCH_H
#define HLO_PASSES_GPU_SCHEDULE_SEARCH_H

#include "passes/gpu/schedule/Schedule.h"

namespace mlir::hlo::simt {

/// The shared memory of nests that run one after another. Each one's n-th
/// buffer of an element type is the same.
class SharedMemoryUsage {
public:
  void addBuffer(Type element, int64_t count);
  /// Adds the buffers of a later nest.
  void overlay(const SharedMemoryUsage &other);
  int64_t countBytes() const;

private:
  struct Buffer {
    Type element;
    unsigned index;
    int64_t bytes;
  };
  SmallVector<Buffer, 2> buffers;
};

/// What a schedule makes the chip do. All but the first four are per
/// workgroup.
struct Workload {
  double workgroups = 1, extraLaunchCount = 0;
  /// What those launches move, while the kernel itself does not run.
  double extraBytes = 0;
  /// To and from device memory, with what poor coalescing wastes.
  double bytes = 0;
  /// Those that each thread issues.
  double instructions = 0;
  /// How long the matrix units, shared memory and the cache are busy.
  double matrixCycles = 0, sharedCycles = 0, cacheCycles = 0;
  /// How long a thread waits for loads, shuffles and barriers.
  double latencyCycles = 0;
  /// The instructions in the code, which each launch fetches anew.
  double codeSize = 0;
  /// Per thread.
  int64_t registers = 32;
  SharedMemoryUsage sharedMemory;
};

/// The latencies that the cost model assumes, in cycles.
constexpr double kLoadCycles = 500, kShuffleCycles = 30, kBarrierCycles = 50;
constexpr double kLaunchNanoseconds = 3000;

/// Where a nest runs.
struct NestContext {
  const GpuTargetInfo &gpu;
  /// Whether one workgroup runs all of its tiles, in a group or a small loop.
  bool isInWorkgroup = false;
  /// The workgroup's size, if that is decided.
  int64_t threads = 0;
  /// What the rest of the kernel takes.
  int64_t reservedSharedBytes = 0;
  SharedMemoryUsage earlierNests = {};
  /// Whether the target's default for shared memory does not apply.
  bool usesAllSharedMemory = false;
  /// Whether the schedule may not replace the default `merge` by "none".
  bool isMergeGiven = false;
};

struct RankedSchedule {
  Schedule schedule;
  /// Without the launch.
  double nanoseconds = 0;
  SharedMemoryUsage sharedMemory = {};
};

/// Collects the schedules that agree with `given`. Unless it is exhaustive, the
/// keys that are not given take only their promising values, and only the
/// cheapest schedule is kept.
class Search {
public:
  Search(const Schedule &given, const NestContext &context, bool isExhaustive)
      : given(given), context(context), gpu(context.gpu),
        isExhaustive(isExhaustive) {}

  /// The values to try for a key: `value` if it is not 0, and otherwise
  /// `preferred`, with the powers of two from `min` to `max` if exhaustive.
  Extents getChoices(int64_t value, int64_t preferred, int64_t min,
                     int64_t max) const;
  /// The same for `threads`, of which `useful` have work.
  Extents getThreadChoices(int64_t useful) const;
  /// The most threads that the other keys should count on.
  int64_t getAvailableThreads() const;

  /// Keeps `schedule` if its shared memory fits. Of equals, the first counts.
  void add(const Schedule &schedule, const Workload &workload);
  void add(RankedSchedule ranked);

  /// Each returns whether `value` is legal, and else records why it is not.
  bool checkLimit(int64_t value, int64_t limit, const Twine &unit);
  bool checkSharedMemory(const SharedMemoryUsage &usage);
  /// Of several reasons, the one with the least `excess` is reported.
  void reject(const Twine &message, double excess = HUGE_VAL);

  const Schedule &given;
  const NestContext &context;
  const GpuTargetInfo &gpu;
  const bool isExhaustive;
  std::vector<RankedSchedule> found;
  /// Why nothing was found.
  std::string reason;

private:
  double leastExcess = 0;
};

/// Takes any nest. Where no key says which kind is meant, the first that suits
/// the nest is taken.
void listNestSchedules(Search &search, const Nest &nest);
/// The nest must have a sum of products.
void listContractionSchedules(Search &search, const Nest &nest);

/// The time of a kernel with workgroups of `threads`, without its launch.
double estimateNanoseconds(const Workload &work, int64_t threads,
                           const NestContext &context);
/// The threads that `nest` can keep busy if one workgroup runs it all.
int64_t countUsefulThreads(const Nest &nest);
/// The bytes of device memory that `nest` touches, each counted once.
double estimateBytes(const Nest &nest);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_SEARCH_H
