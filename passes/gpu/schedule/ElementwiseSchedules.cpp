// The legal schedules that give each point of a nest to one thread.

#include "passes/gpu/schedule/NestSchedules.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// The iterations of the loops at one point, or 1 if they are not known.
static int64_t countPointSteps(const Nest &nest) {
  int64_t steps = 1;
  kernel::ParallelOp op = nest.op;
  for (Operation &nested : *op.getBody())
    if (int64_t own = kernel::countSteps(&nested); own != INT64_MAX)
      steps = std::max(steps, own);
  return steps;
}

void simt::listElementwiseSchedules(Search &search, const Nest &nest) {
  constexpr double kMaxUnrolledWork = 64;
  const Schedule &given = search.given;
  Axes axes = orderForStores(nest.axes, nest.op);
  if (!checkTileSize(search, axes.size(), 0))
    return;
  int64_t points = std::max<int64_t>(countPoints(axes), 1);
  int64_t limit = canVectorize(nest.op) ? getVectorLimit(axes) : 1;
  // Vectors must not leave threads idle, and a small kernel gains nothing.
  int64_t share = points / search.getAvailableThreads() /
                  (search.context.isInWorkgroup ? 1 : 16);
  if (given.tile) {
    TiledLoops loops = applyTile(*given.tile, axes).first;
    points = loops.getTileSize();
    share = points / (given.threads ? given.threads : 64);
    limit = std::min(limit, loops.getMaxVectorLength());
  }
  int64_t preferred =
      given.vectorWidth || given.unroll > 1
          ? 1
          : chooseVectorLength(nest.op, axes, std::min(share, limit));
  double work = estimatePointWork(nest), bytes = estimateBytes(nest);
  int64_t steps = countPointSteps(nest);

  for (int64_t width : search.getChoices(given.vectorWidth, preferred, 1,
                                         std::min<int64_t>(limit, 8))) {
    if (!checkVectorWidth(search, width, limit))
      continue;
    for (int64_t threads : search.getThreadChoices(points / width)) {
      // Without vectors, a thread needs several points for as many bytes in
      // flight.
      bool canUnroll = width == 1 && canVectorize(nest.op) && !axes.empty() &&
                       (!given.tile || given.tile->size() == 1);
      if (given.unroll > 1 && !canUnroll) {
        search.reject("unroll is " + Twine(given.unroll) +
                      ", but the limit is 1 unless vector_width is 1, the tile "
                      "has one entry and the points share their inner loops");
        continue;
      }
      bool isBoundByLatency = !given.tile && steps == 1 &&
                              work <= kMaxUnrolledWork &&
                              points >= 8 * countSaturatingThreads(search.gpu);
      int64_t unroll = given.unroll                    ? given.unroll
                       : canUnroll && isBoundByLatency ? 4
                                                       : 1;
      int64_t size = threads * width * unroll;
      for (int64_t extent : search.getChoices(given.tile ? 1 : 0, size, size,
                                              std::min(4 * size, points))) {
        Schedule schedule =
            createSchedule(search, ScheduleKind::Elementwise, threads);
        schedule.tile = getTile(search, axes, extent);
        schedule.vectorWidth = width;
        if (unroll > 1)
          schedule.unroll = unroll;
        TiledLoops loops = applyTile(*schedule.tile, axes).first;
        int64_t repeats = llvm::divideCeil(loops.getTileSize(), size);
        Workload workload;
        workload.workgroups = loops.countTiles();
        workload.bytes = bytes;
        workload.instructions =
            repeats * unroll * (width * work + kIndexInstructions);
        workload.latencyCycles = repeats * kLoadCycles * std::ceil(steps / 4.0);
        if (checkLoopSteps(search, repeats, steps))
          search.add(schedule, workload);
      }
    }
  }
}

void simt::listTransposeSchedules(Search &search, const Nest &nest,
                                  const TransposeMatch &transpose) {
  constexpr int64_t kExtent = 32;
  auto getIndex = [](const Axis &axis) {
    return cast<BlockArgument>(axis.iv).getArgNumber();
  };
  const std::optional<Extents> &given = search.given.tile;
  if (given && (given->size() != nest.axes.size() ||
                llvm::any_of(transpose.others, [&](const Axis &axis) {
                  return (*given)[getIndex(axis)] != 1;
                })))
    return search.reject("the tile of a transpose must have " +
                         Twine(nest.axes.size()) +
                         " entries, all 1 but those at indices " +
                         Twine(getIndex(transpose.across)) + " and " +
                         Twine(getIndex(transpose.along)));
  auto getChoices = [&](const Axis &axis) {
    return search.getChoices(given ? (*given)[getIndex(axis)] : 0, kExtent,
                             kExtent / 2, 2 * kExtent);
  };
  double work = estimatePointWork(nest), bytes = estimateBytes(nest);
  for (int64_t rows : getChoices(transpose.across)) {
    for (int64_t columns : getChoices(transpose.along)) {
      for (int64_t threads : search.getThreadChoices(rows * columns)) {
        Schedule schedule =
            createSchedule(search, ScheduleKind::Transpose, threads);
        schedule.tile = Extents(nest.axes.size(), 1);
        (*schedule.tile)[getIndex(transpose.across)] = rows;
        (*schedule.tile)[getIndex(transpose.along)] = columns;
        double repeats = llvm::divideCeil(rows * columns, threads);
        Workload workload;
        workload.workgroups =
            TiledLoops(nest.axes, *schedule.tile).countTiles();
        workload.bytes = bytes;
        workload.instructions = repeats * (work + 2 * kIndexInstructions);
        workload.latencyCycles = repeats * kLoadCycles / 2 + 2 * kBarrierCycles;
        for (kernel::LoadOp load : transpose.loads)
          workload.sharedMemory.addBuffer(load.getType(), rows * (columns | 1));
        search.add(schedule, workload);
      }
    }
  }
}
