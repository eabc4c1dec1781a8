// The legal schedules of sorts.

#include "passes/gpu/schedule/NestSchedules.h"
#include "passes/gpu/schedule/Sorts.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// Adds the steps of a bitonic network on `slots` items, `rounds` times.
static void addSortingNetwork(Workload &workload, int64_t slots,
                              int64_t threadGroup, double rounds) {
  constexpr double kExchangeInstructions = 24;
  double levels = llvm::Log2_64(slots);
  double steps = rounds * levels * (levels + 1) / 2;
  double exchanges = steps * llvm::divideCeil(slots / 2, threadGroup);
  workload.instructions += exchanges * kExchangeInstructions;
  workload.latencyCycles += rounds * kLoadCycles + steps * kBarrierCycles +
                            exchanges * kShuffleCycles;
}

void simt::listSortSchedules(Search &search, const Nest &nest,
                             kernel::SortOp sort) {
  const Schedule &given = search.given;
  SortPlan plan(sort, search.gpu);
  Axes axes = orderForStores(nest.axes, sort.getParentOp());
  if (!plan.fits())
    return search.reject("a row is longer than the " + Twine(plan.capacity) +
                         " items that a workgroup sorts; use kind = "
                         "\"chunked_sort\"");
  if (!checkTileSize(search, axes.size(), 0))
    return;
  if (given.block && !plan.block)
    return search.reject("block applies only where few items of a long row "
                         "are used");
  if (given.block && (given.block < plan.kept || given.block >= plan.length))
    return search.reject("block is " + Twine(given.block) +
                         ", but must be from " + Twine(plan.kept) + " to " +
                         Twine(plan.length - 1));
  plan.block = given.block ? given.block : plan.block;
  int64_t slots = plan.getSlots();
  int64_t points = given.tile ? applyTile(*given.tile, axes).first.getTileSize()
                              : countPoints(axes);
  double bytes = estimateBytes(nest);

  for (bool alongRows :
       getLayoutChoices(search, runsAlongRows(sort.getParentOp(), axes))) {
    int64_t available = search.getAvailableThreads();
    if (!alongRows && !search.context.isInWorkgroup)
      available /= std::min({kThreadsPerLine, roundUpToPowerOfTwo(points),
                             std::max<int64_t>(plan.capacity / slots, 1)});
    for (int64_t size : search.getChoices(
             given.threadGroup, std::clamp<int64_t>(available, 1, slots / 2),
             16, slots / 2)) {
      for (int64_t threads : search.getThreadChoices(points * size)) {
        if (!checkThreadGroup(search, size, threads))
          continue;
        Schedule schedule = createSchedule(search, ScheduleKind::Sort, threads);
        schedule.tile = getTile(search, axes, threads / size);
        schedule.alongRows = alongRows;
        schedule.threadGroup = size;
        schedule.block = plan.block;
        TiledLoops loops = applyTile(*schedule.tile, axes).first;
        Workload workload;
        workload.workgroups = loops.countTiles();
        workload.bytes = bytes;
        addSortingNetwork(
            workload, slots, size,
            llvm::divideCeil(loops.getTileSize(), threads / size) *
                llvm::divideCeil(std::max<int64_t>(plan.length, 1), slots));
        for (Type type : sort.getResultTypes())
          workload.sharedMemory.addBuffer(type, threads / size * slots);
        search.add(schedule, workload);
      }
    }
  }
}

void simt::listChunkedSortSchedules(Search &search, const Nest &nest,
                                    kernel::SortOp sort) {
  const std::optional<Extents> &given = search.given.tile;
  SortPlan plan(sort, search.gpu);
  if (plan.fits() || search.context.isInWorkgroup)
    return search.reject("chunked_sort is only for rows that do not fit shared "
                         "memory, in a launch of their own");
  int64_t preferred = getDefaultChunk(plan);
  int64_t min = plan.block ? 4 * plan.block : std::min<int64_t>(32, preferred);
  if (given && (given->size() != 1 || !llvm::isPowerOf2_64(given->front()) ||
                given->front() < min || given->front() > preferred))
    return search.reject("the tile of a chunked_sort must be one power of two "
                         "from " +
                         Twine(min) + " to " + Twine(preferred));
  int64_t length = estimateLength(sort.getParentOp(), nest);
  for (int64_t chunk :
       search.getChoices(given ? given->front() : 0, preferred,
                         std::max(min, preferred / 4), preferred)) {
    Schedule schedule = createSchedule(search, ScheduleKind::ChunkedSort, 0);
    schedule.tile = Extents{chunk};
    double chunks = llvm::divideCeil(length, chunk);
    double launches = 2 + (plan.block ? 0 : 2 * std::ceil(std::log2(chunks)));
    search.add({schedule, (launches - 1) * kLaunchNanoseconds +
                              launches * estimateBytes(nest) /
                                  search.gpu.gigabytesPerSecond});
  }
}

//===----------------------------------------------------------------------===//
// Radix sorts
//===----------------------------------------------------------------------===//

/// The bits that a workgroup ranks at a time, and those of a pass over memory.
static constexpr int64_t kRoundBits = 4, kPassBits = 8;
static constexpr int64_t kRadixItemsPerThread = 16;

/// The least digit size that takes as few digits as `limit` does.
static int64_t balanceDigitBits(const RadixKey &key, int64_t limit) {
  return llvm::divideCeil(key.bitCount, llvm::divideCeil(key.bitCount, limit));
}

static SharedMemoryUsage getRadixUsage(kernel::SortOp sort, const RadixKey &key,
                                       int64_t length, int64_t threads,
                                       int64_t digitBits) {
  Builder b(sort);
  SharedMemoryUsage usage;
  for (unsigned part : key.liveParts)
    usage.addBuffer(sort.getResult(part).getType(),
                    countPaddedSlots(llvm::alignTo(length, threads)));
  usage.addBuffer(b.getI16Type(), threads << digitBits);
  usage.addBuffer(b.getI32Type(), threads);
  return usage;
}

/// The most items that a workgroup takes by default.
static int64_t getRadixCapacity(kernel::SortOp sort, const RadixKey &key,
                                const GpuTargetInfo &gpu) {
  int64_t threads = gpu.getDefaultThreads();
  int64_t capacity = threads * kRadixItemsPerThread;
  while (capacity > threads &&
         getRadixUsage(sort, key, capacity, threads, kRoundBits).countBytes() >
             gpu.getDefaultSharedBytes())
    capacity /= 2;
  return capacity;
}

/// Why no radix sort applies, or an empty string.
static StringRef findRadixObstacle(const Search &search, kernel::SortOp sort) {
  if (!matchRadixKey(sort))
    return "a radix sort needs a comparator that orders by keys of at most 64 "
           "bits in all";
  if (search.gpu.subgroupSize == 1)
    return "a radix sort needs subgroup operations";
  if (search.context.isInWorkgroup)
    return "a radix sort needs a launch of its own";
  return "";
}

void simt::listRadixSortSchedules(Search &search, const Nest &nest,
                                  kernel::SortOp sort) {
  constexpr double kRankInstructions = 30;
  if (StringRef obstacle = findRadixObstacle(search, sort); !obstacle.empty())
    return search.reject(obstacle);
  RadixKey key = *matchRadixKey(sort);
  int64_t length = std::max<int64_t>(SortPlan(sort, search.gpu).length, 1);
  // Few rows need short threads more than they need few instructions.
  int64_t preferredItems = countPoints(nest.axes) < search.gpu.computeUnits
                               ? 1
                               : kRadixItemsPerThread;
  for (int64_t threads :
       search.getThreadChoices(llvm::divideCeil(length, preferredItems))) {
    // Ranks are counted in 16 bits.
    if (!search.checkLimit(length, 2 * kRadixItemsPerThread * threads,
                           "items in a workgroup"))
      continue;
    for (int64_t bits : search.getChoices(
             search.given.digitBits, balanceDigitBits(key, kRoundBits), 2, 4)) {
      if (!search.checkLimit(bits, kRoundBits + 1, "bits in a digit"))
        continue;
      Schedule schedule =
          createSchedule(search, ScheduleKind::RadixSort, threads);
      schedule.digitBits = bits;
      double rounds = llvm::divideCeil(key.bitCount, bits);
      double items = llvm::divideCeil(length, threads);
      Workload workload;
      workload.workgroups = countPoints(nest.axes);
      workload.bytes = estimateBytes(nest);
      workload.instructions =
          rounds * (items * kRankInstructions + (4 << bits));
      workload.latencyCycles =
          2 * kLoadCycles +
          rounds * ((items + 8) * kShuffleCycles + 5 * kBarrierCycles);
      workload.sharedMemory = getRadixUsage(sort, key, length, threads, bits);
      search.add(schedule, workload);
    }
  }
}

void simt::listChunkedRadixSortSchedules(Search &search, const Nest &nest,
                                         kernel::SortOp sort) {
  constexpr int64_t kMinChunk = 64;
  if (StringRef obstacle = findRadixObstacle(search, sort); !obstacle.empty())
    return search.reject(obstacle);
  RadixKey key = *matchRadixKey(sort);
  const std::optional<Extents> &given = search.given.tile;
  int64_t capacity = getRadixCapacity(sort, key, search.gpu);
  if (given && (given->size() != 1 || !llvm::isPowerOf2_64(given->front()) ||
                given->front() < kMinChunk || given->front() > capacity))
    return search.reject("the tile of a chunked_radix_sort must be one power "
                         "of two from " +
                         Twine(kMinChunk) + " to " + Twine(capacity));
  int64_t length = countPoints(getAxes(sort.getParentOp()));
  for (int64_t chunk : search.getChoices(given ? given->front() : 0, capacity,
                                         capacity / 2, capacity)) {
    if (!hasStaticExtents(sort.getParentOp()) || length <= chunk ||
        length > INT32_MAX)
      return search.reject("a chunked_radix_sort needs rows of a static length "
                           "from " +
                           Twine(chunk + 1) + " to " + Twine(INT32_MAX));
    for (int64_t bits : search.getChoices(
             search.given.digitBits, balanceDigitBits(key, kPassBits), 4, 8)) {
      Schedule schedule =
          createSchedule(search, ScheduleKind::ChunkedRadixSort, 0);
      schedule.tile = Extents{chunk};
      schedule.digitBits = bits;
      double passes = llvm::divideCeil(key.bitCount, bits);
      search.add({schedule, passes * (4 * kLaunchNanoseconds +
                                      2 * estimateBytes(nest) /
                                          search.gpu.gigabytesPerSecond)});
    }
  }
}

SmallVector<ScheduleKind, 4> simt::getSortKinds(const Search &search,
                                                const Nest &nest,
                                                kernel::SortOp sort) {
  // A network takes fewer steps for short rows, and fewer launches for a few
  // rows of a few chunks.
  constexpr int64_t kMinItemsPerKeyBit = 16, kMinChunkCount = 32;
  SortPlan plan(sort, search.gpu);
  ScheduleKind network =
      plan.fits() ? ScheduleKind::Sort : ScheduleKind::ChunkedSort;
  if (search.given.tile || plan.block ||
      !findRadixObstacle(search, sort).empty())
    return {network};
  RadixKey key = *matchRadixKey(sort);
  kernel::SequenceOp sequence = sort.getParentOp();
  int64_t capacity = getRadixCapacity(sort, key, search.gpu);
  if (plan.length <= capacity) {
    if (plan.length >= kMinItemsPerKeyBit * key.bitCount &&
        runsAlongRows(sequence, orderForStores(nest.axes, sequence)))
      return {ScheduleKind::RadixSort, network};
    return {network, ScheduleKind::RadixSort};
  }
  if (!hasStaticExtents(sequence))
    return {network};
  if (!plan.fits() &&
      plan.length * countPoints(nest.axes) >= kMinChunkCount * capacity)
    return {ScheduleKind::ChunkedRadixSort, network};
  return {network, ScheduleKind::ChunkedRadixSort};
}
