// Chooses the kinds of schedule to try for a nest, and has the checks that they
// share.

#include "passes/gpu/schedule/NestSchedules.h"

#include "passes/gpu/schedule/Contraction.h"
#include "passes/gpu/schedule/Sorts.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

Schedule simt::createSchedule(const Search &search, ScheduleKind kind,
                              int64_t threads) {
  Schedule schedule = search.given;
  schedule.kind = kind;
  schedule.threads = threads;
  return schedule;
}

double simt::estimatePointWork(const Nest &nest) {
  double work = 0;
  kernel::ParallelOp op = nest.op;
  for (Operation &nested : *op.getBody())
    work += kernel::estimateWork(&nested);
  return work;
}

bool simt::checkLoopSteps(Search &search, int64_t repeats, int64_t steps) {
  return repeats == 1 || search.gpu.maxLoopSteps == INT64_MAX ||
         search.checkLimit(
             std::min<uint64_t>(
                 llvm::SaturatingMultiply<uint64_t>(repeats, steps), INT64_MAX),
             search.gpu.maxLoopSteps, "loop steps in a thread");
}

static bool hasTileSize(ArrayRef<int64_t> tile, size_t parallelCount,
                        size_t innerCount) {
  return tile.size() == parallelCount + innerCount ||
         tile.size() == size_t(parallelCount != 0) + (innerCount != 0);
}

bool simt::checkTileSize(Search &search, size_t parallelCount,
                         size_t innerCount) {
  if (!search.given.tile ||
      hasTileSize(*search.given.tile, parallelCount, innerCount))
    return true;
  search.reject("tile has " + Twine(search.given.tile->size()) +
                " entries, but must have " + Twine(parallelCount + innerCount) +
                ": for " + Twine(parallelCount) + " parallel loops and then " +
                Twine(innerCount) + " reduction loops");
  return false;
}

bool simt::checkVectorWidth(Search &search, int64_t width, int64_t limit) {
  if (width > limit)
    search.reject("vector_width is " + Twine(width) + ", but the limit is " +
                  Twine(limit) +
                  ": it must divide the extent and the tile of the contiguous "
                  "loop, and the points must share their inner loops");
  return width <= limit;
}

Extents simt::getTile(const Search &search, ArrayRef<Axis> axes, int64_t points,
                      int64_t length) {
  if (search.given.tile)
    return *search.given.tile;
  Extents tile;
  if (!axes.empty())
    tile.push_back(points);
  if (length != 0)
    tile.push_back(length);
  return tile;
}

int64_t simt::getVectorLimit(ArrayRef<Axis> axes) {
  return TiledLoops(axes, kMaxVectorLength).getMaxVectorLength();
}

SmallVector<bool, 2> simt::getLayoutChoices(const Search &search,
                                            bool preferred) {
  if (search.given.alongRows || !search.isExhaustive)
    return {search.given.alongRows.value_or(preferred)};
  return {preferred, !preferred};
}

bool simt::checkThreadGroup(Search &search, int64_t size, int64_t threads) {
  if (size > threads || size > search.gpu.maxThreads)
    search.reject("thread_group is " + Twine(size) +
                  ", but the workgroup's threads are " +
                  Twine(std::min(threads, search.gpu.maxThreads)));
  return size <= threads && size <= search.gpu.maxThreads;
}

int64_t simt::countUsefulThreads(const Nest &nest) {
  constexpr int64_t kStepsPerThread = 8;
  int64_t length = 0;
  nest.op->walk([&](kernel::LoopOpInterface inner) {
    if (inner != nest.op && hasStaticExtents(inner))
      length = std::max(length, countPoints(getAxes(inner)));
  });
  return std::max<int64_t>(countPoints(nest.axes), 1) *
         std::max<int64_t>(length / kStepsPerThread, 1);
}

//===----------------------------------------------------------------------===//
// Any nest
//===----------------------------------------------------------------------===//

/// Lists the schedules of `kind`. Returns false if the nest has not that form.
static bool listKind(Search &search, const Nest &nest, ScheduleKind kind) {
  kernel::SortOp sort = findSort(nest.op);
  bool isEmpty = countPoints(nest.axes) == 0;
  if (isEmpty
          ? kind != ScheduleKind::Elementwise
          : bool(sort) !=
                llvm::is_contained(
                    {ScheduleKind::Sort, ScheduleKind::ChunkedSort,
                     ScheduleKind::RadixSort, ScheduleKind::ChunkedRadixSort},
                    kind))
    return false;
  switch (kind) {
  case ScheduleKind::Elementwise:
    listElementwiseSchedules(search, nest);
    return true;
  case ScheduleKind::Transpose: {
    std::optional<TransposeMatch> transpose = matchTranspose(nest);
    if (transpose)
      listTransposeSchedules(search, nest, *transpose);
    return transpose.has_value();
  }
  case ScheduleKind::Reduction: {
    Reductions reductions = findReductions(nest);
    auto types = llvm::map_to_vector(
        reductions.all, [](kernel::ReduceOp op) { return op.getType(); });
    if (reductions.longest)
      listAccumulationSchedules(search, nest, kind, reductions.longest, types);
    return !types.empty();
  }
  case ScheduleKind::Scan: {
    kernel::SequenceOp scan = findScan(nest.op);
    if (!scan)
      return false;
    SmallVector<Type> types;
    for (kernel::PrefixOp prefix : scan.getOps<kernel::PrefixOp>())
      types.push_back(prefix.getType());
    listAccumulationSchedules(search, nest, kind, scan, types);
    return true;
  }
  case ScheduleKind::Scatter: {
    std::optional<Scatter> scatter = matchScatter(nest);
    if (scatter)
      listScatterSchedules(search, nest, *scatter);
    return scatter.has_value();
  }
  case ScheduleKind::Sort:
    listSortSchedules(search, nest, sort);
    return true;
  case ScheduleKind::ChunkedSort:
    listChunkedSortSchedules(search, nest, sort);
    return true;
  case ScheduleKind::RadixSort:
    listRadixSortSchedules(search, nest, sort);
    return true;
  case ScheduleKind::ChunkedRadixSort:
    listChunkedRadixSortSchedules(search, nest, sort);
    return true;
  case ScheduleKind::SortedScatter:
    return listSortedScatterSchedules(search, nest);
  case ScheduleKind::Histogram: {
    std::optional<Histogram> histogram = matchHistogram(nest);
    if (histogram && !search.context.isInWorkgroup)
      listHistogramSchedules(search, nest, *histogram);
    return histogram && !search.context.isInWorkgroup;
  }
  case ScheduleKind::Contraction:
    if (findContractions(nest).empty())
      return false;
    listContractionSchedules(search, nest);
    return true;
  default:
    return false;
  }
}

/// The kinds that suit the nest, the best first.
static SmallVector<ScheduleKind, 4> getSuitableKinds(const Search &search,
                                                     const Nest &nest) {
  if (countPoints(nest.axes) == 0)
    return {ScheduleKind::Elementwise};
  if (kernel::SortOp sort = findSort(nest.op))
    return getSortKinds(search, nest, sort);
  SmallVector<ScheduleKind, 4> kinds;
  // These two have no tile, so with one they are not meant.
  bool takesNoTile = !search.given.tile && !search.context.isInWorkgroup;
  if (takesNoTile && matchHistogram(nest))
    kinds.push_back(ScheduleKind::Histogram);
  if (hasLargeContraction(nest))
    kinds.push_back(ScheduleKind::Contraction);
  kernel::ReduceOp reduce = findReductions(nest).longest;
  if (reduce && isWorthThreadGroups(search, nest, reduce))
    kinds.push_back(ScheduleKind::Reduction);
  kernel::SequenceOp scan = findScan(nest.op);
  if (scan && isWorthThreadGroups(search, nest, scan))
    kinds.push_back(ScheduleKind::Scan);
  if (!search.context.isInWorkgroup) {
    std::optional<Scatter> scatter = matchScatter(nest);
    if (scatter && takesNoTile && isWorthSorting(search, *scatter))
      kinds.push_back(ScheduleKind::SortedScatter);
    if (scatter && chooseOwners(*scatter, search.getAvailableThreads()) > 1)
      kinds.push_back(ScheduleKind::Scatter);
    if (matchTranspose(nest))
      kinds.push_back(ScheduleKind::Transpose);
  }
  kinds.push_back(ScheduleKind::Elementwise);
  return kinds;
}

/// Whether the given keys are those of `kind`, whatever their values.
static bool hasKeysOf(const Schedule &given, const Nest &nest,
                      ScheduleKind kind) {
  if (!given.findForeignKey(kind).empty() ||
      (given.stages > 1 && kind != ScheduleKind::Contraction))
    return false;
  if (!given.tile)
    return true;
  size_t count = nest.axes.size();
  switch (kind) {
  case ScheduleKind::Contraction:
    return isContractionTile(*given.tile, nest);
  case ScheduleKind::Reduction: {
    kernel::ReduceOp reduce = findReductions(nest).longest;
    size_t innerCount = reduce ? reduce.getStaticExtents().size() : 0;
    return given.tile->size() == count + innerCount ||
           (given.tile->size() != count &&
            hasTileSize(*given.tile, count, innerCount));
  }
  case ScheduleKind::Scan:
    return given.tile->size() != count && hasTileSize(*given.tile, count, 1);
  case ScheduleKind::Scatter:
    return given.tile->size() == 1;
  default:
    return hasTileSize(*given.tile, count, 0);
  }
}

/// The kinds to try, in order.
static SmallVector<ScheduleKind, 4> getKindChoices(const Search &search,
                                                   const Nest &nest) {
  const Schedule &given = search.given;
  if (given.kind)
    return {*given.kind};
  SmallVector<ScheduleKind, 4> kinds = getSuitableKinds(search, nest);
  ScheduleKind best = kinds[0];
  for (ScheduleKind kind :
       {ScheduleKind::Reduction, ScheduleKind::Scan, ScheduleKind::Scatter,
        ScheduleKind::Contraction, ScheduleKind::Transpose})
    if (!llvm::is_contained(kinds, kind))
      kinds.push_back(kind);
  llvm::erase_if(
      kinds, [&](ScheduleKind kind) { return !hasKeysOf(given, nest, kind); });
  // For its error, if no other kind has the form of the nest.
  if (!llvm::is_contained(kinds, best))
    kinds.push_back(best == ScheduleKind::Elementwise &&
                            findReductions(nest).longest
                        ? ScheduleKind::Reduction
                        : best);
  return kinds;
}

void simt::listNestSchedules(Search &search, const Nest &nest) {
  // Tiles' points are counted in 32 bits.
  constexpr int64_t kMaxPoints = 1 << 30;
  const Schedule &given = search.given;
  if (given.threads > search.gpu.maxThreads)
    return search.reject("threads is " + Twine(given.threads) +
                         ", but the limit is " + Twine(search.gpu.maxThreads));
  if (given.threads && search.context.threads &&
      given.threads != search.context.threads)
    return search.reject("threads is " + Twine(given.threads) +
                         ", but the group has " +
                         Twine(search.context.threads));
  bool isTileTooLarge =
      given.tile && kernel::estimateCount(*given.tile) > kMaxPoints;

  for (ScheduleKind kind : getKindChoices(search, nest)) {
    if (StringRef key = given.findForeignKey(kind); !key.empty())
      return search.reject("a schedule of kind \"" + getKindName(kind) +
                           "\" has no key " + key);
    if (given.stages > 1 && kind != ScheduleKind::Contraction)
      return search.reject("stages is " + Twine(given.stages) +
                           ", but the limit is 1 for kind \"" +
                           getKindName(kind) +
                           "\"; only a contraction is pipelined");
    if (isTileTooLarge && kind != ScheduleKind::Contraction)
      return search.reject("the tile has more points than the limit of " +
                           Twine(kMaxPoints));
    if (!listKind(search, nest, kind)) {
      if (given.kind)
        search.reject("kind is \"" + getKindName(kind) +
                      "\", but the nest does not have that form");
      continue;
    }
    // A tile that is too large for its kind must not select another. A
    // transpose only stages a tile that is valid without it.
    if (search.found.empty() ? given.tile && kind != ScheduleKind::Transpose
                             : !search.isExhaustive || given.tile)
      return;
  }
}
