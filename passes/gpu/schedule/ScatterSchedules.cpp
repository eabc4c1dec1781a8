// The legal schedules of scatters.

#include "passes/gpu/schedule/Launches.h"
#include "passes/gpu/schedule/NestSchedules.h"
#include "passes/gpu/schedule/SortedScatter.h"
#include "passes/support/Tiles.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

static int64_t countUpdates(const Scatter &scatter) {
  constexpr int64_t kTypicalCount = 4096;
  return hasStaticExtents(scatter.updates)
             ? countPoints(getAxes(scatter.updates))
             : kTypicalCount;
}

int64_t simt::chooseOwners(const Scatter &scatter, int64_t tileSize) {
  // Every owner sifts all updates, so more of them are not always better.
  constexpr int64_t kMinUpdatesPerOwner = 128, kMaxPerBatch = 128,
                    kMaxWorkgroups = 1024;
  int64_t tiles = llvm::divideCeil(countPoints(scatter.window), tileSize);
  return roundDownToPowerOfTwo(std::min(
      {countUpdates(scatter) / kMinUpdatesPerOwner, kMaxPerBatch / tiles,
       kMaxWorkgroups / tiles / countPoints(scatter.batch)}));
}

void simt::listScatterSchedules(Search &search, const Nest &nest,
                                const Scatter &scatter) {
  const Schedule &given = search.given;
  if (given.tile && given.tile->size() != 1)
    return search.reject("tile has " + Twine(given.tile->size()) +
                         " entries, but a scatter's must have 1: the elements "
                         "of the update window");
  double updates = countUpdates(scatter), bytes = estimateBytes(nest);
  double work = estimatePointWork(nest) /
                std::max<int64_t>(countPoints(getAxes(scatter.updates)), 1);
  for (int64_t threads : search.getThreadChoices(search.gpu.maxThreads)) {
    int64_t extent = given.tile ? given.tile->front() : threads;
    if (!search.checkLimit(extent, threads, "threads"))
      continue;
    for (int64_t owners : search.getChoices(
             given.owners, chooseOwners(scatter, extent), 1, 64)) {
      Schedule schedule =
          createSchedule(search, ScheduleKind::Scatter, threads);
      schedule.tile = Extents{extent};
      schedule.owners = owners;
      Workload workload;
      workload.workgroups = owners * countPoints(scatter.batch) *
                            TiledLoops(scatter.window, extent).countTiles();
      workload.bytes = bytes;
      workload.instructions =
          updates / owners * work + updates / threads * kIndexInstructions;
      workload.latencyCycles =
          (updates / owners + updates / threads / 4) * kLoadCycles;
      workload.sharedMemory.addBuffer(
          IntegerType::get(nest.op->getContext(), 32), threads);
      search.add(schedule, workload);
    }
  }
}

/// Not where a thread for each element of the windows fills the chip.
bool simt::isWorthSorting(const Search &search, const Scatter &scatter) {
  constexpr int64_t kMinUpdateCount = 256;
  return countUpdates(scatter) >= kMinUpdateCount &&
         countPoints(scatter.batch) * countPoints(scatter.window) <
             countSaturatingThreads(search.gpu);
}

bool simt::listSortedScatterSchedules(Search &search, const Nest &nest) {
  constexpr int64_t kMinBlock = 32, kMaxBlock = 256;
  constexpr double kLaunchCount = 8;
  const Schedule &given = search.given;
  std::optional<SortedScatter> scatter = matchSortedScatter(nest);
  if (!scatter)
    return false;
  auto launch = nest.op->getParentOfType<kernel::LaunchOp>();
  if (search.context.isInWorkgroup || isInTile(launch) ||
      isFusionRegion(launch)) {
    search.reject("a sorted_scatter has several kernels");
    return true;
  }
  if (given.block && !scatter->kind) {
    search.reject("block applies only where an update is one sum, product, "
                  "minimum, maximum or bitwise op");
    return true;
  }
  int64_t updateCount = countPoints(getAxes(scatter->updates));
  int64_t limit = scatter->window.empty() || !canVectorize(nest.op)
                      ? 1
                      : getVectorLimit(scatter->window);
  int64_t preferredBlock = std::clamp(
      roundUpToPowerOfTwo(std::sqrt(updateCount) / 16), kMinBlock, kMaxBlock);
  for (int64_t width :
       search.getChoices(given.vectorWidth,
                         chooseVectorLength(nest.op, scatter->window, limit), 1,
                         std::min<int64_t>(limit, 8))) {
    Schedule schedule = createSchedule(search, ScheduleKind::SortedScatter, 0);
    schedule.vectorWidth = width;
    if (scatter->kind && !given.block)
      schedule.block = preferredBlock;
    // If all updates have one target.
    int64_t steps = scatter->loads.empty() ? 1
                    : schedule.block
                        ? 2 * schedule.block + updateCount / schedule.block
                        : updateCount;
    if (checkVectorWidth(search, width, limit) &&
        checkLoopSteps(search, 2, steps))
      search.add(
          {schedule, kLaunchCount * kLaunchNanoseconds +
                         estimateBytes(nest) / search.gpu.gigabytesPerSecond});
  }
  return true;
}
