// The legal schedules of reductions, scans and histograms.

#include "passes/fusion/Element.h"
#include "passes/gpu/schedule/NestSchedules.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// Adds threads while each keeps enough to do, and there is a use for them: to
/// fill the chip, to read whole cache lines, or to keep a float sum short.
static int64_t chooseThreadGroupSize(const Search &search, int64_t points,
                                     int64_t length, bool alongRows) {
  constexpr int64_t kMinShare = 4, kMaxShare = 512;
  int64_t limit = search.getAvailableThreads();
  int64_t expected =
      search.context.isInWorkgroup ? limit : countSaturatingThreads(search.gpu);
  if (!alongRows)
    limit /= std::min(roundUpToPowerOfTwo(points), kThreadsPerLine);
  int64_t size = 1;
  while (size < limit && length >= 4 * kMinShare &&
         length / size >= (alongRows ? 2 : 4) * kMinShare &&
         (points * size < expected || length / size > kMaxShare ||
          (alongRows && size < kThreadsPerLine)))
    size *= 2;
  return size;
}

bool simt::isWorthThreadGroups(const Search &search, const Nest &nest,
                               kernel::LoopOpInterface loop) {
  Axes axes = orderForStores(nest.axes, nest.op);
  return chooseThreadGroupSize(search, countPoints(axes),
                               estimateLength(loop, nest),
                               runsAlongRows(loop, axes)) > 1;
}

/// Adds what the exchanges of values of `types` in a thread group take.
static void addExchanges(Workload &workload, const GpuTargetInfo &gpu,
                         const Schedule &schedule, TypeRange types,
                         double repeats) {
  int64_t size = schedule.threadGroup;
  int64_t stride = *schedule.alongRows ? 1 : schedule.threads / size;
  for (int64_t distance = stride; distance < size * stride; distance *= 2) {
    workload.instructions += repeats * types.size() * 4;
    workload.latencyCycles +=
        repeats * types.size() *
        (kShuffleCycles +
         (distance < gpu.subgroupSize ? 0 : 2 * kBarrierCycles));
  }
  if (size == 1 || size * stride <= gpu.subgroupSize)
    return;
  for (Type type : SetVector<Type>(types.begin(), types.end()))
    workload.sharedMemory.addBuffer(type, schedule.threads);
}

void simt::listAccumulationSchedules(Search &search, const Nest &nest,
                                     ScheduleKind kind,
                                     kernel::LoopOpInterface loop,
                                     TypeRange types) {
  const Schedule &given = search.given;
  bool isScan = kind == ScheduleKind::Scan;
  Axes axes = orderForStores(nest.axes, nest.op), inner = getAxes(loop);
  // A scan's loops are always flattened, as its order matters.
  ArrayRef<Axis> tiled = isScan ? ArrayRef(inner).take_back() : inner;
  if (!checkTileSize(search, axes.size(), tiled.size()))
    return;
  bool isContiguous = runsAlongRows(loop, axes);
  // Fusion counts on the points of a tiny loop sharing their common work.
  bool canUnroll = !isScan && axes.size() > 1 && isStatic(axes.back()) &&
                   canVectorize(nest.op) &&
                   (!given.tile || given.tile->size() == 2);
  int64_t unroll = given.unroll;
  if (!unroll && !given.tile && canUnroll && !isContiguous &&
      given.vectorWidth <= 1 && !search.context.isInWorkgroup &&
      axes.back().extent <= kernel::kTinyExtent)
    unroll = axes.back().extent;
  if (unroll > 1 && (!canUnroll || unroll != axes.back().extent))
    return search.reject("unroll is " + Twine(unroll) +
                         ", but must be the extent of the last of several "
                         "parallel loops, with two entries in tile");
  if (unroll > 1)
    axes.pop_back();
  int64_t points = countPoints(axes), length = estimateLength(loop, nest);
  int64_t limit = unroll <= 1 && canVectorize(loop) ? getVectorLimit(inner) : 1;
  if (given.tile) {
    auto [outerLoops, innerLoops] = applyTile(*given.tile, axes, tiled);
    points = outerLoops.getTileSize();
    length = innerLoops.getTileSize();
    limit = std::min(limit, innerLoops.getMaxVectorLength());
  }
  double work = estimatePointWork(nest), bytes = estimateBytes(nest);
  int64_t idealWidth = chooseVectorLength(loop, inner, limit);

  auto addSchedule = [&](bool alongRows, int64_t size, int64_t width,
                         int64_t threads) {
    Schedule schedule = createSchedule(search, kind, threads);
    schedule.tile = getTile(search, axes, threads / size, size * width);
    schedule.alongRows = alongRows;
    schedule.threadGroup = size;
    schedule.unroll = unroll;
    schedule.vectorWidth = width;
    auto [outerLoops, innerLoops] = applyTile(*schedule.tile, axes, tiled);
    int64_t repeats =
        llvm::divideCeil(outerLoops.getTileSize(), threads / size);
    int64_t total = estimateLength(loop, nest);
    double steps = llvm::divideCeil(total, innerLoops.getTileSize()) *
                   llvm::divideCeil(innerLoops.getTileSize(), size * width);
    // The neighbouring elements that neighbouring threads read.
    int64_t run = isContiguous ? (alongRows ? size : 1) * width
                               : (alongRows && size > 1 ? 1 : threads / size);
    Workload workload;
    workload.workgroups = outerLoops.countTiles();
    workload.bytes = bytes * kThreadsPerLine / std::min(run, kThreadsPerLine);
    workload.instructions =
        repeats * (steps * (width * work / total + 4) + kIndexInstructions);
    workload.latencyCycles =
        repeats * kLoadCycles * (isScan ? steps : std::ceil(steps / 4));
    addExchanges(workload, search.gpu, schedule, types,
                 isScan ? repeats * steps : repeats);
    if (checkLoopSteps(search, repeats, static_cast<int64_t>(steps)))
      search.add(schedule, workload);
  };

  for (bool alongRows : getLayoutChoices(search, isContiguous)) {
    int64_t preferredSize =
        chooseThreadGroupSize(search, points, length, alongRows);
    if (given.tile) {
      int64_t width = given.vectorWidth ? given.vectorWidth
                      : alongRows       ? idealWidth
                                        : 1;
      int64_t available = search.getAvailableThreads();
      if (!alongRows && !isScan)
        available /= std::min(roundUpToPowerOfTwo(points), kThreadsPerLine);
      preferredSize =
          roundDownToPowerOfTwo(std::min(length / width, available));
    }
    for (int64_t size :
         search.getChoices(given.threadGroup, preferredSize, 1,
                           std::min(search.gpu.maxThreads, length))) {
      // The loads of a scan's steps overlap only within a vector.
      int64_t columnWidth = isScan ? std::min<int64_t>(limit, 8) : 1;
      int64_t preferredWidth = roundDownToPowerOfTwo(
          std::min(alongRows ? idealWidth : columnWidth,
                   (given.tile ? length : countPoints(inner)) / size));
      if (isScan && given.tile)
        preferredWidth = std::max<int64_t>(length / size, 1);
      for (int64_t width :
           search.getChoices(given.vectorWidth, preferredWidth, 1,
                             alongRows ? std::min<int64_t>(limit, 8) : 1)) {
        if (isScan && given.tile &&
            (size * width != length || !llvm::isPowerOf2_64(length))) {
          search.reject("the last entry of a scan's tile is " + Twine(length) +
                        ", but must be thread_group times vector_width, a "
                        "power of two");
          continue;
        }
        if (!checkVectorWidth(search, width, limit))
          continue;
        for (int64_t threads : search.getThreadChoices(points * size))
          if (checkThreadGroup(search, size, threads))
            addSchedule(alongRows, size, width, threads);
      }
    }
  }
}

void simt::listHistogramSchedules(Search &search, const Nest &nest,
                                  const Histogram &histogram) {
  if (search.gpu.subgroupSize == 1)
    return search.reject("a histogram needs atomics, which Vulkan lacks");
  Axes inner = getAxes(histogram.reduce);
  int64_t limit = canVectorize(histogram.reduce) ? getVectorLimit(inner) : 1;
  int64_t length = estimateLength(histogram.reduce, nest);
  int64_t binCount = histogram.bins.extent;
  for (int64_t width :
       search.getChoices(search.given.vectorWidth,
                         chooseVectorLength(histogram.reduce, inner, limit), 1,
                         std::min<int64_t>(limit, 4))) {
    if (!checkVectorWidth(search, width, limit))
      continue;
    for (int64_t threads : search.getThreadChoices(length + binCount)) {
      Schedule schedule =
          createSchedule(search, ScheduleKind::Histogram, threads);
      schedule.vectorWidth = width;
      Workload workload;
      workload.workgroups = countPoints(ArrayRef(nest.axes).drop_back());
      workload.bytes = estimateBytes(nest);
      workload.instructions = estimatePointWork(nest) / threads;
      workload.latencyCycles =
          kLoadCycles * llvm::divideCeil(length, 4 * width * threads);
      workload.sharedMemory.addBuffer(histogram.key.getType(), binCount);
      search.add(schedule, workload);
    }
  }
}
