// The legal schedules of a dot or a convolution.

#include "passes/gpu/schedule/ContractionSearch.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/target/nvvm/Chip.h"

#include <numeric>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// The n of a `wgmma` is a multiple of the first, and at most the second.
static constexpr int64_t kWarpgroupColumnStep = 16, kMaxWarpgroupColumns = 256;

static bool isWarpgroup(const MmaIntrinsic &intrinsic) {
  return intrinsic.family == MmaIntrinsic::Family::Warpgroup;
}

/// Whether `given` has a key that only a `wgmma` obeys.
static bool hasWarpgroupKeys(const Schedule &given) {
  return given.producerThreads || given.workgroups ||
         given.tensorCopies == true || given.packLhs == true ||
         given.packRhs == true;
}

ContractionSearch::ContractionSearch(Search &search, const Nest &nest)
    : search(search), given(search.given), gpu(search.gpu), nest(nest),
      contractions(findContractions(nest)), first(contractions[0]),
      canVectorizeOperands(canVectorize(first.reduce)),
      canVectorizeEpilogue(canVectorize(nest.op)),
      idealEpilogueWidth(
          chooseVectorLength(nest.op, first.outer[1], kMaxVectorLength)),
      bytes(estimateBytes(nest)) {
  auto launch = nest.op->getParentOfType<kernel::LaunchOp>();
  canOwnKernel = !search.context.isInWorkgroup &&
                 (!search.context.isMergeGiven || given.merge == Merge::None);
  // A launch that is created on buffers has missed the pass that adds them.
  canAddLaunches = !search.context.isInWorkgroup && launch.getNumResults() &&
                   !isFusionRegion(launch);
  for (auto [side, operand] : llvm::enumerate(operands)) {
    operand.isDepthMinor = first.isDepthMinor(side);
    Axes minor =
        operand.isDepthMinor ? getAxes(first.reduce) : first.outer[side];
    operand.idealWidth =
        chooseVectorLength(first.reduce, minor, kMaxVectorLength);
    if (auto guarded = GuardedLoad::match(first.operands[side])) {
      operand.loadedType = guarded->load.getType();
      // The other operand does not limit the width of this one's loads.
      operand.idealWidth = chooseLoadWidth(guarded->load, minor);
    }
    if (gpu.hasTensorCopies)
      operand.strided = StridedOperand::match(first, side);
    operand.elementCount = 1;
    for (const Axes &axes : getPackedAxes(first, side, true))
      operand.elementCount *= countPoints(axes);
    for (Operation *op : Slice(first.operands[side], first.reduce).ops) {
      if (isa<kernel::LoadOp, arith::ExtFOp, arith::ExtSIOp>(op) ||
          op->hasTrait<OpTrait::IsTerminator>())
        continue;
      // Indices and conditions are mostly the same for a whole vector.
      bool isShared = llvm::all_of(op->getOperandTypes(), [](Type type) {
        return type.isIndex() || type.isInteger(1);
      });
      (isShared ? operand.vectorWork : operand.elementWork) +=
          kernel::estimateCost(op);
    }
  }
  kernel::ParallelOp op = nest.op;
  for (Operation &nested : *op.getBody())
    if (llvm::none_of(contractions, [&](const Contraction &c) {
          return c.reduce == &nested;
        }))
      epilogueWork += kernel::estimateWork(&nested);
}

bool ContractionSearch::suitsAsyncCopies(unsigned side,
                                         const MmaIntrinsic &intrinsic) const {
  constexpr int64_t kMinCopyBytes = 4;
  return operands[side].loadedType == intrinsic.input &&
         !isTransposing(side, intrinsic) &&
         operands[side].idealWidth * getElementBytes(intrinsic.input) >=
             kMinCopyBytes;
}

bool ContractionSearch::suitsTensorCopies(unsigned side,
                                          const Plan &plan) const {
  const Operand &operand = operands[side];
  return operand.strided && operand.loadedType == plan.intrinsic.input &&
         !isTransposing(side, plan.intrinsic) &&
         operand.strided->suitsTile(plan.loops, plan.layout, side);
}

//===----------------------------------------------------------------------===//
// What is illegal
//===----------------------------------------------------------------------===//

std::string ContractionSearch::explainIllegalKeys() const {
  // Past this, the sizes of a slice could overflow.
  constexpr int64_t kMaxPoints = int64_t(1) << 48;
  if (given.tile && !isContractionTile(*given.tile, nest))
    return ("tile has " + Twine(given.tile->size()) +
            " entries, but must have 3, for m, n and k, or one for each of " +
            Twine(nest.axes.size()) + " parallel loops and then " +
            Twine(getAxes(first.reduce).size()) + " reduction loops")
        .str();
  if (given.tile && kernel::estimateCount(*given.tile) > kMaxPoints)
    return "the tile has more points than the limit of " +
           std::to_string(kMaxPoints);
  if (given.asyncCopies == true && !gpu.hasAsyncCopies)
    return "async_copies is true, but the target has none";
  if (given.tensorCopies == true && !gpu.hasTensorCopies)
    return "tensor_copies is true, but the target has none";
  if (given.bufferLoads == true && !gpu.hasBufferLoads)
    return "buffer_loads is true, but the target has none";
  if (given.producerThreads % nvvm::kWarpgroupSize != 0)
    return "producer_threads is " + std::to_string(given.producerThreads) +
           ", but must be a multiple of 128";
  if (given.chiplets > 1 &&
      (search.context.isInWorkgroup || !isStatic(nest.axes)))
    return "chiplets is " + std::to_string(given.chiplets) +
           ", but the limit is 1 unless the tiles are a static grid";
  if ((given.packLhs == true || given.packRhs == true) &&
      (!isStatic(nest.axes) ||
       !llvm::all_of(contractions, [](const Contraction &c) {
         return hasStaticExtents(c.reduce);
       })))
    return "pack_lhs and pack_rhs must be false unless all extents are static";
  return "";
}

std::string ContractionSearch::explainIllegalIntrinsic(
    const MmaIntrinsic &intrinsic) const {
  if (!isWarpgroup(intrinsic))
    return hasWarpgroupKeys(given)
               ? "producer_threads, workgroups, tensor_copies, pack_lhs and "
                 "pack_rhs need a wgmma instruction, and not " +
                     intrinsic.name.str()
               : "";
  if (!canOwnKernel || gpu.subgroupSize != nvvm::kWarpSize)
    return intrinsic.name.str() +
           " needs a kernel of its own, with merge = \"none\", and a "
           "subgroup_size of 32";
  return "";
}

std::string ContractionSearch::explainIllegalSplit(int64_t count) const {
  if (count == 1)
    return "";
  // The kernel of the parts stores them in the order of the nest's loops.
  if (contractions.size() > 1 || search.context.isInWorkgroup ||
      first.outer[0].empty() || first.outer[1].empty() ||
      first.outer[1].back().iv != nest.axes.back().iv ||
      !hasStaticExtents(first.reduce) ||
      (given.tile && given.tile->size() != 3))
    return "the limit is 1, unless the launch is one matrix product with a "
           "static k, a tile of [m, n, k] and a result that is not transposed";
  int64_t extent = getAxes(first.reduce)[0].extent;
  if (extent % count != 0 || extent == count)
    return "must be a proper divisor of " + std::to_string(extent) +
           ", the extent of the first reduction loop";
  return "";
}

//===----------------------------------------------------------------------===//
// The values of each key
//===----------------------------------------------------------------------===//

SmallVector<MmaIntrinsic> ContractionSearch::getIntrinsicChoices() {
  SmallVector<MmaIntrinsic> all = listIntrinsics(gpu, contractions), choices;
  bool takesAll = search.isExhaustive || given.tile || given.subgroupTile;
  const MmaIntrinsic &best = *llvm::find_if_not(all, isWarpgroup);
  std::string illegalIntrinsicReason;
  for (const MmaIntrinsic &intrinsic : all) {
    // Of the best type, the first of each block size.
    bool isPromising =
        isWarpgroup(intrinsic) ||
        (intrinsic.family == best.family && intrinsic.input == best.input &&
         llvm::none_of(choices, [&](const MmaIntrinsic &other) {
           return other.m == intrinsic.m;
         }));
    if (given.instruction.empty() ? !takesAll && !isPromising
                                  : intrinsic.name != given.instruction)
      continue;
    if (std::string reason = explainIllegalIntrinsic(intrinsic); reason.empty())
      choices.push_back(intrinsic);
    else if (illegalIntrinsicReason.empty())
      illegalIntrinsicReason = reason;
  }
  if (choices.empty() && !illegalIntrinsicReason.empty())
    search.reject(illegalIntrinsicReason);
  else if (choices.empty())
    search.reject(
        "instruction is \"" + given.instruction +
        "\", but for these types the target has " +
        llvm::join(llvm::map_range(
                       all, [](const MmaIntrinsic &each) { return each.name; }),
                   ", "));
  return choices;
}

SmallVector<Extents>
ContractionSearch::getTileChoices(const MmaIntrinsic &intrinsic) const {
  constexpr int64_t kMinExtent = 16, kMaxExtent = 256;
  constexpr int64_t kMinLineBytes = 32, kMaxLineBytes = 128;
  if (given.tile)
    return {*given.tile};
  auto listExtents = [](ArrayRef<Axis> axes, int64_t min, int64_t max) {
    Extents extents{min};
    while (extents.back() < std::min(max, countPoints(axes)))
      extents.push_back(2 * extents.back());
    return extents;
  };
  int64_t elementBytes = getElementBytes(intrinsic.input);
  // A dynamic extent may well be small, and multiply-adds are slow to compile.
  int64_t max = !isStatic(nest.axes) ? kMaxExtent / 4
                : intrinsic.family == MmaIntrinsic::Family::Scalar
                    ? kMaxExtent / 2
                    : kMaxExtent;
  std::array<Extents, 2> extents;
  for (unsigned side : {0, 1})
    extents[first.getEntry(side)] = listExtents(
        first.outer[side],
        std::max(kMinExtent, side == 0 ? intrinsic.m : intrinsic.n), max);
  // Between its powers of two, a wgmma's width fills the last wave better.
  if (Extents &widths = extents[first.getEntry(1)];
      isWarpgroup(intrinsic) && widths.back() == kMaxExtent)
    widths.push_back(kMaxExtent * 3 / 4);
  Extents depths = listExtents(getAxes(first.reduce),
                               std::max(intrinsic.groups * intrinsic.depth,
                                        kMinLineBytes / elementBytes),
                               kMaxLineBytes / elementBytes);
  // Its ring has room for the longest lines, which take the fewest barriers.
  if (isWarpgroup(intrinsic) && !search.isExhaustive && !given.stages)
    depths = {depths.back()};
  SmallVector<Extents> tiles;
  for (int64_t m : extents[0])
    for (int64_t n : extents[1])
      for (int64_t k : depths)
        tiles.push_back({m, n, k});
  llvm::stable_sort(tiles, [](const Extents &lhs, const Extents &rhs) {
    return llvm::product_of(lhs) < llvm::product_of(rhs);
  });
  return tiles;
}

Extents ContractionSearch::getSplitChoices() {
  constexpr int64_t kMaxSplit = 256, kMinPartLength = 256, kPartAlignment = 16;
  if (given.splitK) {
    if (std::string reason = explainIllegalSplit(given.splitK);
        !reason.empty()) {
      search.reject("split_k is " + Twine(given.splitK) + ", but " + reason);
      return {};
    }
    return {given.splitK};
  }
  Extents choices{1};
  int64_t length = countPoints(getAxes(first.reduce));
  // A given tile is obeyed as one kernel.
  if (!canAddLaunches || (given.tile && !search.isExhaustive) ||
      (!search.isExhaustive && !isStatic(nest.axes)))
    return choices;
  // The largest divisor up to each power of two, if the parts stay aligned.
  int64_t minPartLength = search.isExhaustive ? 1 : kMinPartLength;
  for (int64_t limit = 2; limit <= kMaxSplit; limit *= 2) {
    for (int64_t count = std::min(limit, length / minPartLength);
         count > limit / 2; --count) {
      if (length % count == 0 &&
          length / count % std::gcd(length, kPartAlignment) == 0 &&
          explainIllegalSplit(count).empty()) {
        choices.push_back(count);
        break;
      }
    }
  }
  return choices;
}

Extents
ContractionSearch::getThreadChoices(const ContractionLoops &loops,
                                    const MmaIntrinsic &intrinsic) const {
  constexpr int64_t kMaxDefaultThreads = 512;
  if (search.context.threads || given.threads)
    return {search.getAvailableThreads()};
  int64_t minThreads = std::max<int64_t>(64, intrinsic.lanes);
  int64_t blocks = llvm::divideCeil(loops.outer[0].getTileSize(), intrinsic.m) *
                   llvm::divideCeil(loops.outer[1].getTileSize(), intrinsic.n);
  int64_t maxThreads = given.tile               ? gpu.maxThreads
                       : isWarpgroup(intrinsic) ? 2 * intrinsic.lanes
                                                : kMaxDefaultThreads;
  Extents choices;
  for (int64_t threads = minThreads;
       threads <= std::min(gpu.maxThreads, maxThreads) &&
       (threads == minThreads || threads < 2 * blocks * intrinsic.lanes);
       threads *= 2)
    choices.push_back(threads);
  // Among equals, more threads leave less code to each.
  std::ranges::reverse(choices);
  return choices;
}

std::optional<ContractionSearch::Pair>
ContractionSearch::chooseSubgroupTile(const ContractionLoops &loops,
                                      const MmaIntrinsic &intrinsic,
                                      int64_t threads) {
  Pair block{intrinsic.m,
             isWarpgroup(intrinsic) ? kWarpgroupColumnStep : intrinsic.n};
  SmallVector<Pair, 4> choices;
  if (given.subgroupTile) {
    Pair tile{(*given.subgroupTile)[first.getEntry(0)],
              (*given.subgroupTile)[first.getEntry(1)]};
    if (tile[0] % block[0] != 0 || tile[1] % block[1] != 0) {
      search.reject("subgroup_tile must be a multiple of [" +
                    Twine(block[first.getEntry(0)]) + ", " +
                    Twine(block[first.getEntry(1)]) + "], the block of " +
                    intrinsic.name);
      return std::nullopt;
    }
    choices.push_back(tile);
  }
  int64_t count = std::max<int64_t>(threads / intrinsic.lanes, 1);
  for (int64_t rows = 1; rows <= count && !given.subgroupTile; rows *= 2) {
    Pair subgroups{rows, count / rows}, tile;
    for (unsigned side : {0, 1})
      tile[side] = llvm::alignTo(
          llvm::divideCeil(loops.outer[side].getTileSize(), subgroups[side]),
          block[side]);
    choices.push_back(tile);
  }
  // The least padding, and then the fewest reads of shared memory. A wgmma
  // reads its rhs once for each block of rows, and multiply-adds read once for
  // each block of either side.
  auto getRank = [&](const Pair &tile) {
    int64_t reads = isWarpgroup(intrinsic) ? tile[0]
                    : intrinsic.family == MmaIntrinsic::Family::Scalar
                        ? tile[0] / block[0] + tile[1] / block[1]
                        : tile[0] + tile[1];
    return std::tuple(isWarpgroup(intrinsic) && tile[1] > kMaxWarpgroupColumns,
                      tile[0] * tile[1], reads);
  };
  Pair best = *std::ranges::min_element(choices, {}, getRank);
  if (isWarpgroup(intrinsic) &&
      !search.checkLimit(best[1], kMaxWarpgroupColumns, "columns in a wgmma"))
    return std::nullopt;
  return best;
}

SmallVector<bool, 2> ContractionSearch::getPackChoices(unsigned side,
                                                       const Plan &plan) const {
  // The copy of a convolution's input has an element for each use of one.
  constexpr double kMaxGrowth = 4;
  if (auto value = first.getEntry(side) ? given.packRhs : given.packLhs)
    return {*value};
  if (!canAddLaunches || !*plan.schedule.tensorCopies ||
      suitsTensorCopies(side, plan) || !isStatic(nest.axes) ||
      first.outer[side].empty() ||
      !llvm::all_of(
          contractions,
          [](const Contraction &c) { return hasStaticExtents(c.reduce); }) ||
      (given.tile && !search.isExhaustive) ||
      operands[side].elementCount * getElementBytes(plan.intrinsic.input) >
          kMaxGrowth * bytes)
    return {false};
  return {false, true};
}

bool ContractionSearch::chooseLoadWidths(Plan &plan) {
  auto &[schedule, intrinsic, loops, layout, isPacked, methods] = plan;
  int64_t elementBytes = getElementBytes(intrinsic.input);
  schedule.loadWidths = given.loadWidths.value_or(Extents{0, 0});
  for (unsigned side : {0, 1}) {
    int64_t limit =
        operands[side].isDepthMinor
            ? std::gcd(loops.depth.getMaxVectorLength(), layout.paddedDepth)
            : std::gcd(loops.outer[side].getMaxVectorLength(),
                       layout.padded[side]);
    if (!canVectorizeOperands || isPacked[side])
      limit = 1;
    int64_t &width = (*schedule.loadWidths)[first.getEntry(side)];
    if (width != 0 && limit % width != 0) {
      search.reject("load_widths has " + Twine(width) + ", which must divide " +
                    Twine(limit) + " for that operand's extent and tile");
      return false;
    }
    if (width != 0)
      continue;
    int64_t share =
        layout.padded[side] * layout.paddedDepth / plan.countCopyThreads();
    width = std::min(limit, operands[side].idealWidth);
    // A thread that transposes also needs adjacent values to store.
    auto isTooWide = [&] {
      int64_t storeBytes = share / width * elementBytes;
      return isTransposing(side, intrinsic) &&
             storeBytes < std::clamp<int64_t>(width * elementBytes / 2, 4, 8);
    };
    while (width > 1 && methods[side] == CopyMethod::Registers &&
           (width > share || isTooWide()))
      width /= 2;
  }
  return true;
}

bool ContractionSearch::chooseLoopKeys(Plan &plan) {
  constexpr int64_t kMaxUnroll = 4, kRowGroup = 8;
  auto &[schedule, intrinsic, loops, layout, isPacked, methods] = plan;
  if (given.unroll &&
      (plan.isWarpgroup() ? given.unroll != layout.readCount
                          : layout.readCount % given.unroll != 0)) {
    search.reject("unroll is " + Twine(given.unroll) + ", but must " +
                  (plan.isWarpgroup() ? "be " : "divide ") +
                  Twine(layout.readCount) + ", the steps of a slice");
    return false;
  }
  // Unrolled multiply-adds hide their reads, but are slow to compile.
  constexpr double kMinUnrolledProducts = 1 << 30;
  bool isSmall =
      1.0 * countPoints(nest.axes) * countPoints(getAxes(first.reduce)) <
      kMinUnrolledProducts;
  if (!given.unroll)
    schedule.unroll = plan.isWarpgroup() ? layout.readCount
                      : plan.isScalar() && isSmall
                          ? 1
                          : std::gcd(layout.readCount, kMaxUnroll);

  bool isGrid = isStatic(first.outer[0]) && isStatic(first.outer[1]);
  int64_t rowTiles = isStatic(first.outer[0]) ? loops.outer[0].countTiles() : 1;
  if (given.rowGroup > rowTiles ||
      (given.rowGroup && !isGrid && rowTiles % given.rowGroup != 0)) {
    search.reject("row_group is " + Twine(given.rowGroup) + ", but must " +
                  (isGrid ? "be at most " : "divide ") + Twine(rowTiles) +
                  ", the static count of tiles along the rows");
    return false;
  }
  // Only then do the workgroups that run together span many rows of tiles.
  int64_t columnTiles = loops.outer[1].countTiles();
  if (!given.rowGroup)
    schedule.rowGroup = columnTiles <= kRowGroup || search.context.isInWorkgroup
                            ? 1
                        : isGrid ? std::min(rowTiles, kRowGroup)
                                 : std::gcd(rowTiles, kRowGroup);
  // A chiplet's cache serves only its own tiles, so those should be neighbours.
  if (!given.chiplets && gpu.chiplets > 1)
    schedule.chiplets = !search.context.isInWorkgroup && isStatic(nest.axes) &&
                                rowTiles * columnTiles > 2 * gpu.chiplets
                            ? gpu.chiplets
                            : 1;
  return true;
}

bool ContractionSearch::chooseEpilogueKeys(Plan &plan) {
  constexpr double kEpilogueInstructions = 48;
  constexpr int64_t kLanesPerRow = 4;
  auto &[schedule, intrinsic, loops, layout, isPacked, methods] = plan;
  // The columns of several blocks make longer vectors.
  int64_t run = intrinsic.getResultRunLength();
  int64_t limit = run * layout.blocks[1], ideal = idealEpilogueWidth;
  if (shufflesResults(first, intrinsic)) {
    limit = run * std::gcd(layout.blocks[1],
                           std::min(kLanesPerRow, gpu.subgroupSize));
    // Shuffles pay only until the lanes of a row fill a 32-byte sector.
    ideal = std::min(ideal, std::max(ideal / 2, run));
  }
  limit = canVectorizeEpilogue
              ? std::gcd(limit, loops.outer[1].getMaxVectorLength())
              : 1;
  if (given.vectorWidth > limit) {
    search.reject("vector_width is " + Twine(given.vectorWidth) +
                  ", but the limit is " + Twine(limit) +
                  ": it must divide the extent and the tile of the contiguous "
                  "loop, and a thread's results along it");
    return false;
  }
  if (!given.vectorWidth)
    schedule.vectorWidth = std::min(limit, ideal);
  // No other workgroup hides the loads of a wgmma's epilogue.
  constexpr double kWarpgroupUnroll = 4;
  double count =
      kEpilogueInstructions / (schedule.vectorWidth * epilogueWork + 4);
  if (plan.isWarpgroup())
    count = std::max(count,
                     std::min(count * kWarpgroupUnroll * 2, kWarpgroupUnroll));
  if (!given.epilogueUnroll)
    schedule.epilogueUnroll = llvm::bit_floor<uint64_t>(std::max(count, 1.0));
  return true;
}

//===----------------------------------------------------------------------===//
// Listing
//===----------------------------------------------------------------------===//

void ContractionSearch::addSchedule(Plan &plan) {
  auto &[schedule, intrinsic, loops, layout, isPacked, methods] = plan;
  for (unsigned side : {0, 1})
    methods[side] = schedule.tensorCopies == true &&
                            (isPacked[side] || suitsTensorCopies(side, plan))
                        ? CopyMethod::Tensor
                    : *schedule.asyncCopies && suitsAsyncCopies(side, intrinsic)
                        ? CopyMethod::Async
                        : CopyMethod::Registers;
  Workload workload;
  if (!checkSharedMemory(workload, plan) ||
      !search.checkLimit(layout.subgroups[0] * layout.subgroups[1] *
                             intrinsic.lanes,
                         schedule.threads, "threads") ||
      !chooseLoadWidths(plan) || !checkRegisters(workload, plan) ||
      !chooseLoopKeys(plan) || !chooseEpilogueKeys(plan))
    return;
  int64_t sharedBytes = workload.sharedMemory.countBytes();
  schedule.merge = given.merge;
  if (given.merge == Merge::Neighbors && !search.context.isMergeGiven &&
      (plan.isWarpgroup() || sharedBytes > gpu.getDefaultSharedBytes()))
    schedule.merge = Merge::None;
  if (plan.isWarpgroup() && !given.workgroups) {
    int64_t threads = schedule.threads + schedule.producerThreads;
    int64_t resident =
        std::min(gpu.sharedBytes / sharedBytes,
                 gpu.registerFile / (workload.registers * threads));
    schedule.workgroups =
        std::min(gpu.computeUnits * std::max<int64_t>(resident, 1),
                 GpuTargetInfo::maxWorkgroups);
  }
  estimateWorkload(workload, plan);
  double nanoseconds =
      estimateNanoseconds(workload, schedule.threads, search.context);
  if (search.isExhaustive || search.found.empty() ||
      nanoseconds < search.found[0].nanoseconds)
    search.add({schedule, nanoseconds, workload.sharedMemory});
}

void ContractionSearch::listSubgroupPipelines(Plan &plan) {
  constexpr int64_t kMinSlicesPerStage = 4, kMaxDefaultStages = 4;
  int64_t sliceCount = plan.loops.depth.countTiles();
  bool isSingle = sliceCount == 1 && hasStaticExtents(first.reduce);
  bool isAsync = gpu.hasAsyncCopies && suitsAsyncCopies(0, plan.intrinsic) &&
                 suitsAsyncCopies(1, plan.intrinsic);
  int64_t minStages = given.stages ? given.stages : isSingle ? 1 : 2;
  int64_t maxStages = minStages;
  bool lacksRoom = search.context.isInWorkgroup ||
                   minStages * plan.layout.sliceSize *
                           getElementBytes(plan.intrinsic.input) >
                       getSharedMemoryLimit();
  // Through registers, a third stage only saves a barrier, and has LLVM unroll
  // the whole loop to fold the buffers' indices.
  if (!given.stages)
    maxStages = std::max(
        minStages + search.isExhaustive,
        isAsync ? std::min(sliceCount / kMinSlicesPerStage, kMaxDefaultStages)
                : 0);
  for (int64_t stages = minStages; stages <= maxStages; ++stages) {
    plan.schedule.stages = stages;
    plan.schedule.asyncCopies = given.asyncCopies.value_or(isAsync);
    addSchedule(plan);
    // Those take one more buffer, for which there may be no room.
    if (isAsync && !given.asyncCopies &&
        (search.isExhaustive || (stages == minStages && lacksRoom))) {
      plan.schedule.asyncCopies = false;
      addSchedule(plan);
    }
  }
}

void ContractionSearch::listWarpgroupPipelines(Plan &plan) {
  constexpr int64_t kMaxDefaultStages = 8;
  Schedule &schedule = plan.schedule;
  if (!given.producerThreads)
    schedule.producerThreads = nvvm::kWarpgroupSize;
  if (!search.checkLimit(schedule.threads + schedule.producerThreads,
                         gpu.maxThreads, "threads with the producers"))
    return;
  schedule.asyncCopies = given.asyncCopies.value_or(gpu.hasAsyncCopies);
  schedule.tensorCopies = given.tensorCopies.value_or(gpu.hasTensorCopies);

  // As many slices as fit, or as leave room for a second workgroup.
  int64_t sliceBytes =
      plan.layout.sliceSize * getElementBytes(plan.intrinsic.input);
  int64_t usefulStages =
      std::min(kMaxDefaultStages,
               2 * std::min(plan.loops.depth.countTiles(), kMaxDefaultStages));
  Extents stageChoices;
  for (int64_t workgroups : {1, 2}) {
    int64_t room =
        getSharedMemoryLimit() / workgroups - 2 * nvvm::kSwizzleAlignment;
    int64_t stages =
        given.stages ? given.stages
                     : std::clamp<int64_t>(room / sliceBytes, 2, usefulStages);
    // With two stages, the load of a slice overlaps only one other's products.
    if (!llvm::is_contained(stageChoices, stages) &&
        (workgroups == 1 || stages > 2 || search.isExhaustive))
      stageChoices.push_back(stages);
  }
  for (bool packsRows : getPackChoices(0, plan)) {
    for (bool packsColumns : getPackChoices(1, plan)) {
      plan.isPacked = {packsRows, packsColumns};
      schedule.packLhs = plan.isPacked[first.getEntry(0)];
      schedule.packRhs = plan.isPacked[first.getEntry(1)];
      for (int64_t stages : stageChoices) {
        schedule.stages = stages;
        addSchedule(plan);
      }
    }
  }
}

void ContractionSearch::listTileSchedules(const MmaIntrinsic &intrinsic,
                                          const Extents &tile, int64_t splitK) {
  ContractionLoops loops(first, tile);
  if (splitK > 1) {
    loops.depth.segments[0].axes[0].extent /= splitK;
    // Unless it is asked for, it is for long sums that leave the chip idle.
    double tileCount = static_cast<double>(loops.batch.countTiles()) *
                       loops.outer[0].countTiles() *
                       loops.outer[1].countTiles();
    if (!given.splitK &&
        (loops.depth.countTiles() < 2 || tileCount >= gpu.computeUnits ||
         tileCount * splitK > 4 * gpu.computeUnits))
      return;
  }
  if (isWarpgroup(intrinsic) &&
      !search.checkLimit(loops.batch.getTileSize(), 1,
                         "points of the batch loops in a tile of a wgmma"))
    return;

  Schedule schedule = given;
  schedule.kind = ScheduleKind::Contraction;
  schedule.tile = tile;
  schedule.splitK = splitK;
  schedule.instruction = intrinsic.name;
  if (gpu.hasBufferLoads)
    schedule.bufferLoads = given.bufferLoads.value_or(true);
  for (int64_t threads : getThreadChoices(loops, intrinsic)) {
    std::optional<Pair> subgroupTile =
        chooseSubgroupTile(loops, intrinsic, threads);
    if (!subgroupTile)
      continue;
    schedule.threads = threads;
    schedule.subgroupTile = Extents{(*subgroupTile)[first.getEntry(0)],
                                    (*subgroupTile)[first.getEntry(1)]};
    Plan plan{schedule, intrinsic, loops,
              TileLayout(loops, intrinsic, *subgroupTile)};
    if (plan.isWarpgroup())
      listWarpgroupPipelines(plan);
    else
      listSubgroupPipelines(plan);
  }
}

void ContractionSearch::listSchedules() {
  if (std::string reason = explainIllegalKeys(); !reason.empty())
    return search.reject(reason);
  Extents splits = getSplitChoices();
  for (const MmaIntrinsic &intrinsic : getIntrinsicChoices()) {
    SmallVector<Extents> tiles = getTileChoices(intrinsic);
    for (int64_t splitK : splits)
      for (const Extents &tile : tiles)
        listTileSchedules(intrinsic, tile, splitK);
  }
}

void simt::listContractionSchedules(Search &search, const Nest &nest) {
  ContractionSearch(search, nest).listSchedules();
}
