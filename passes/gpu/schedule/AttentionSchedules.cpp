#include "passes/gpu/schedule/AttentionSchedules.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/gpu/schedule/Contraction.h"
#include "passes/support/Precision.h"
#include "passes/target/nvvm/Chip.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using kernel::Attention;

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

SetVector<Value> simt::findKeyValues(const Attention &attention) {
  SetVector<Value> found, visited;
  for (kernel::ReduceOp reduction : attention.reductions)
    visited.insert(attention.getTerm(reduction));
  for (size_t i = 0; i < visited.size(); ++i) {
    Value value = visited[i];
    Operation *op = value.getDefiningOp();
    if (!op || !isa<kernel::ReduceOp>(op->getParentOp()) ||
        kernel::isScore(value) ||
        llvm::is_contained(attention.exponentials, value))
      continue;
    auto isLoad = [&](Value other) {
      return other.getDefiningOp<kernel::LoadOp>() &&
             other.getParentBlock() == op->getBlock();
    };
    auto isReduction = [](Value other) {
      return isa_and_present<kernel::ReduceOp>(other.getDefiningOp());
    };
    if (value.getType().isIntOrFloat() &&
        !kernel::dependsOnAny(value, attention.rows) &&
        !kernel::dependsOn(value, isReduction)) {
      if (kernel::dependsOn(value, isLoad))
        found.insert(value);
      continue;
    }
    visited.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), visited);
  }
  return found;
}

Type simt::getKeyValueStorageType(Value value) {
  return value.getType().isInteger(1) ? IntegerType::get(value.getContext(), 32)
                                      : value.getType();
}

SmallVector<MmaIntrinsic> simt::listIntrinsics(const GpuTargetInfo &gpu,
                                               const Attention &attention) {
  SmallVector<Value> operands;
  for (const Attention::Score &score : attention.scores)
    operands.append({score.rowOperand, score.keyOperand});
  if (attention.product)
    operands.append({attention.weight, attention.value});
  Type accumulator = operands[0].getType();
  auto allowsTf32 = [](kernel::ReduceOp sum) {
    return !sum ||
           sum.getYielded().getDefiningOp()->hasAttr(kAllowsTf32AttrName);
  };
  bool usesTf32 = allowsTf32(attention.product) &&
                  llvm::all_of(attention.scores, [&](auto &score) {
                    return allowsTf32(score.copies[0]);
                  });
  auto types = llvm::map_to_vector(operands, [](Value operand) {
    auto extension = operand.getDefiningOp<arith::ExtFOp>();
    return (extension ? extension.getIn() : operand).getType();
  });
  Type narrow = llvm::all_equal(types) && getElementBytes(types[0]) == 2
                    ? types[0]
                    : accumulator;
  auto function = attention.nest->getParentOfType<FunctionOpInterface>();
  bool mayFlushSubnormals = narrow.isBF16() && function &&
                            !function->hasAttr(kKeepSubnormalsAttrName);
  SmallVector<MmaIntrinsic> intrinsics =
      listMmaIntrinsics(gpu, narrow, accumulator, mayFlushSubnormals, usesTf32);
  if (auto warpgroup = findWarpgroupIntrinsic(gpu, narrow, accumulator);
      warpgroup && narrow != accumulator)
    intrinsics.insert(intrinsics.begin(), *warpgroup);
  return intrinsics;
}

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

/// CDNA's other registers are for matrix instructions alone.
static int64_t countUsableRegisters(const GpuTargetInfo &gpu, int64_t threads) {
  constexpr int64_t kMaxVectorRegisters = 256;
  return std::min(
      {gpu.registers, kMaxVectorRegisters, gpu.registerFile / threads});
}

static AttentionLayout::Depth padDepth(int64_t extent,
                                       const MmaIntrinsic &intrinsic) {
  AttentionLayout::Depth depth{
      int64_t(llvm::alignTo(extent, intrinsic.groups * intrinsic.depth)),
      intrinsic.depth};
  int64_t bytes = getElementBytes(
      intrinsic.family == MmaIntrinsic::Family::Scalar ? intrinsic.accumulator
                                                       : intrinsic.input);
  while (depth.readLength * bytes < GpuTargetInfo::accessBytes &&
         depth.padded % (2 * depth.readLength * intrinsic.groups) == 0)
    depth.readLength *= 2;
  return depth;
}

AttentionLayout::AttentionLayout(const Attention &attention,
                                 const MmaIntrinsic &intrinsic,
                                 const Schedule &schedule,
                                 const GpuTargetInfo &gpu)
    : rowTile((*schedule.tile)[0]), keyTile((*schedule.tile)[1]),
      subgroupRows((*schedule.subgroupTile)[0]), stages(schedule.stages),
      bufferCount(countSliceBuffers(schedule)),
      keys(padDepth(keyTile, intrinsic)) {
  constexpr int64_t kOtherRegisters = 24, kRegistersPerRow = 8;
  for (const Attention::Score &score : attention.scores) {
    depths.push_back(
        padDepth(countPoints(getAxes(score.copies[0])), intrinsic));
    totalDepth += depths.back().padded;
  }
  bool isWarpgroup = intrinsic.family == MmaIntrinsic::Family::Warpgroup;
  delaysProduct = isWarpgroup && attention.product && stages > 1;
  // The shortest line that `wgmma` swizzles has 16 values.
  if (attention.product)
    columnCount = llvm::alignTo(kernel::countIterations(attention.columns),
                                isWarpgroup ? 16 : intrinsic.n);

  int64_t run = intrinsic.getResultRunLength();
  bool isTensorCore = intrinsic.isNvidia();
  columnsPerBlock =
      isTensorCore || run == 1 ? run : intrinsic.getResultsPerLane();
  rowsPerBlock = intrinsic.getResultsPerLane() / columnsPerBlock;
  int64_t inputBytes = getElementBytes(intrinsic.input);
  keepsWeightsInRegisters = isTensorCore ? inputBytes == 2 : run > 1;
  if (keepsWeightsInRegisters && !isTensorCore) {
    keyInterleave = std::min(keys.readLength / run, keyTile / intrinsic.n);
    keys.readLength = keyInterleave * run;
  }

  // Fitted to what ptxas and LLVM allocate. The scores of one product come with
  // room for the operands that are read ahead, and for the weights.
  double scoreCopies = std::ssize(depths) + (isWarpgroup ? 1 : 1.5);
  int64_t accumulatorCount =
      subgroupRows *
      (scoreCopies * keyTile + columnCount * (inputBytes > 2 ? 2 : 1)) /
      intrinsic.lanes;
  int64_t prefetchedBytes = stages > 1 && !*schedule.asyncCopies
                                ? getKeyOperandSize() * inputBytes
                                : 0;
  registerCount = kOtherRegisters + prefetchedBytes / (4 * schedule.threads) +
                  kRegistersPerRow * subgroupRows / intrinsic.m * rowsPerBlock +
                  accumulatorCount * getElementBytes(intrinsic.accumulator) / 4;
  int64_t rowRegisters = subgroupRows / intrinsic.m * totalDepth /
                         intrinsic.groups * inputBytes / 4;
  keepsRowsInRegisters = intrinsic.family != MmaIntrinsic::Family::Scalar &&
                         !isWarpgroup &&
                         registerCount + rowRegisters <=
                             countUsableRegisters(gpu, schedule.threads);
  if (keepsRowsInRegisters)
    registerCount += rowRegisters;
}

int64_t AttentionLayout::getKeyOperandSize() const {
  if (stages > 1)
    return keyTile * (totalDepth + columnCount);
  // The operands take turns in one buffer.
  int64_t longest = columnCount;
  for (const Depth &depth : depths)
    longest = std::max(longest, depth.padded);
  return keyTile * longest;
}

int64_t AttentionLayout::getKeyOperandStart() const {
  return keepsRowsInRegisters ? 0 : getRowOperandSize();
}

int64_t AttentionLayout::getStagingSize() const {
  return std::max(getRowOperandSize(),
                  getKeyOperandStart() + bufferCount * getKeyOperandSize());
}

//===----------------------------------------------------------------------===//
// Schedules
//===----------------------------------------------------------------------===//

static Workload estimateAttention(const Attention &attention,
                                  const MmaIntrinsic &intrinsic,
                                  const Schedule &schedule,
                                  const GpuTargetInfo &gpu) {
  constexpr double kInstructionsPerScore = 8, kInstructionsPerRow = 24;
  constexpr double kSharedBytesPerCycle = 128, kCacheBytesPerCycle = 32;
  constexpr double kInstructionsPerSpill = 32;
  AttentionLayout layout(attention, intrinsic, schedule, gpu);
  kernel::ReduceOp first = attention.reductions[0];
  double tileCount = llvm::divideCeil(attention.getKeyCount(), layout.keyTile) *
                     kernel::estimateTrips(first) / attention.getKeyCount();
  double inputBytes = getElementBytes(intrinsic.input);
  double width = layout.totalDepth + layout.columnCount;
  double rowBlocks = double(layout.subgroupRows) / intrinsic.m;
  double subgroupCount = double(schedule.threads) / intrinsic.lanes;

  // All that follows is for one tile of keys.
  double multiplyCount = rowBlocks * layout.keyTile * width /
                         (intrinsic.n * intrinsic.groups * intrinsic.depth);
  double readsPerLane = layout.keyTile * width / intrinsic.n;
  if (!layout.keepsRowsInRegisters)
    readsPerLane += rowBlocks * layout.totalDepth;
  if (!layout.keepsWeightsInRegisters)
    readsPerLane += rowBlocks * layout.keyTile * 2;
  double readBytes = readsPerLane / intrinsic.groups * inputBytes;
  if (intrinsic.family == MmaIntrinsic::Family::TensorCore &&
      !layout.keepsRowsInRegisters)
    readBytes += rowBlocks * layout.totalDepth / intrinsic.groups * inputBytes;
  double copiedBytes = layout.keyTile * width * inputBytes;
  double productInstructions =
      multiplyCount + readBytes / GpuTargetInfo::accessBytes;
  // On AMD, each read then adds its buffer's start to its address.
  if (intrinsic.instruction && layout.bufferCount > 1)
    productInstructions += readBytes / GpuTargetInfo::accessBytes;
  if (intrinsic.family == MmaIntrinsic::Family::Warpgroup) {
    constexpr double kInstructionsPerProduct = 4;
    readBytes = rowBlocks * inputBytes / intrinsic.lanes *
                (layout.keyTile * width + intrinsic.m * layout.totalDepth);
    productInstructions = kInstructionsPerProduct * rowBlocks *
                          (layout.totalDepth + layout.keyTile) /
                          (intrinsic.groups * intrinsic.depth);
  }
  double limit = countUsableRegisters(gpu, schedule.threads);
  double instructions =
      productInstructions +
      (*schedule.asyncCopies ? 3 : 6) * copiedBytes /
          (GpuTargetInfo::accessBytes * schedule.threads) +
      layout.subgroupRows *
          (kInstructionsPerScore * layout.keyTile +
           (attention.maximum ? layout.columnCount : 0)) /
          intrinsic.lanes +
      kInstructionsPerRow * rowBlocks * layout.rowsPerBlock +
      kInstructionsPerSpill * std::max(layout.registerCount - limit, 0.0);

  Workload work;
  work.workgroups =
      kernel::countIterations(attention.batch) *
      llvm::divideCeil(kernel::countIterations(attention.rows), layout.rowTile);
  work.instructions = tileCount * instructions;
  work.matrixCycles =
      tileCount * subgroupCount * multiplyCount * intrinsic.cycles / 4;
  work.sharedCycles = tileCount * (readBytes * schedule.threads + copiedBytes) /
                      kSharedBytesPerCycle;
  work.cacheCycles = tileCount * copiedBytes / kCacheBytesPerCycle;
  int64_t operandCount = std::ssize(layout.depths) + (layout.columnCount != 0);
  work.latencyCycles =
      tileCount * (layout.stages == 1
                       ? operandCount * (kLoadCycles + 2 * kBarrierCycles)
                       : kBarrierCycles * (layout.bufferCount == 1 ? 2 : 1));
  work.registers = std::min<int64_t>(layout.registerCount, limit);
  work.sharedMemory.addBuffer(intrinsic.input, layout.getStagingSize());
  if (attention.product && !layout.keepsWeightsInRegisters)
    work.sharedMemory.addBuffer(intrinsic.input,
                                layout.rowTile * layout.keyTile);
  int64_t alignment = intrinsic.family == MmaIntrinsic::Family::Warpgroup
                          ? nvvm::kSwizzleAlignment
                          : 1;
  for (Value value : findKeyValues(attention)) {
    Type type = getKeyValueStorageType(value);
    work.sharedMemory.addBuffer(
        type, std::max(2 * layout.keyTile, alignment / getElementBytes(type)));
  }
  if (gpu.subgroupSize < intrinsic.lanes)
    for (Type type : {intrinsic.accumulator,
                      Type(IntegerType::get(first.getContext(), 32))})
      work.sharedMemory.addBuffer(type, schedule.threads);
  return work;
}

static bool checkAttentionKeys(Search &search) {
  constexpr int64_t kMaxStages = 4;
  const Schedule &given = search.given;
  auto isPowerOfTwo = [](int64_t size) { return llvm::isPowerOf2_64(size); };
  auto reject = [&](const Twine &message) {
    search.reject(message);
    return false;
  };
  if (StringRef key = given.findForeignKey(ScheduleKind::Attention);
      !key.empty())
    return reject("a schedule of kind \"attention\" has no key " + key);
  if (given.merge != Merge::None)
    return reject("merge must be \"none\" for an attention");
  if (given.tile &&
      (given.tile->size() != 2 || !llvm::all_of(*given.tile, isPowerOfTwo) ||
       *llvm::max_element(*given.tile) > 1024))
    return reject("the tile of an attention must be [rows, keys], two powers "
                  "of two of at most 1024");
  if (given.subgroupTile &&
      (!llvm::all_of(*given.subgroupTile, isPowerOfTwo) ||
       (given.tile && (*given.subgroupTile)[1] != (*given.tile)[1])))
    return reject("subgroup_tile must be [rows, keys], two powers of two, with "
                  "all the keys of tile");
  if (given.asyncCopies.value_or(false) && !search.gpu.hasAsyncCopies)
    return reject("async_copies is true, but the target has none");
  return search.checkLimit(given.stages, kMaxStages, "stages") &&
         search.checkLimit(given.threads, search.gpu.maxThreads, "threads");
}

/// `value` if it is not 0, and otherwise the powers of two up to `max`.
static Extents listPowersOfTwo(int64_t value, int64_t min, int64_t max) {
  Extents values{value ? value : min};
  while (!value && 2 * values.back() <= max)
    values.push_back(2 * values.back());
  return values;
}

static void listAttentionTiles(Search &search, const Attention &attention,
                               const MmaIntrinsic &intrinsic,
                               int64_t sharedBytes) {
  constexpr int64_t kMaxSubgroupRows = 32, kMaxKeyTile = 128, kMaxThreads = 512;
  constexpr int64_t kMaxResultsPerLane = 1024;
  // The model assumes that copies overlap with the rest.
  constexpr double kUnpipelinedSlowdown = 1.5;
  const Schedule &given = search.given;
  Extents tile = given.tile.value_or(Extents(2, 0));
  Extents subgroupTile = given.subgroupTile.value_or(Extents(2, 0));
  int64_t minKeys = std::max(intrinsic.n, intrinsic.groups * intrinsic.depth);
  int64_t maxKeys = INT64_MAX;
  // A lane's operand takes its weights from this many blocks.
  if (int64_t run = intrinsic.getResultRunLength(); run > 1)
    minKeys = std::max(minKeys, intrinsic.n * intrinsic.depth / run);
  // Each operand starts at a multiple of 1024 bytes, and n is at most 256.
  if (intrinsic.family == MmaIntrinsic::Family::Warpgroup)
    std::tie(minKeys, maxKeys) = std::pair(32, 256);
  int64_t maxThreads = std::min(kMaxThreads, search.gpu.maxThreads);
  Schedule schedule = given;
  schedule.kind = ScheduleKind::Attention;
  schedule.instruction = intrinsic.name;
  schedule.asyncCopies = given.asyncCopies.value_or(search.gpu.hasAsyncCopies);
  Extents stageChoices =
      given.stages ? Extents{given.stages} : Extents{2, 3, 1};
  int64_t maxSubgroupRows = std::max(
      kMaxSubgroupRows,
      tile[0] * intrinsic.lanes / (given.threads ? given.threads : maxThreads));

  for (int64_t keyCount : listPowersOfTwo(std::max(tile[1], subgroupTile[1]),
                                          minKeys, kMaxKeyTile)) {
    for (int64_t rows :
         listPowersOfTwo(subgroupTile[0], intrinsic.m, maxSubgroupRows)) {
      int64_t tileThreads = tile[0] / rows * intrinsic.lanes;
      if (keyCount < minKeys || rows < intrinsic.m ||
          (tile[0] && (tileThreads == 0 ||
                       (given.threads && given.threads != tileThreads))) ||
          (given.threads && given.threads < intrinsic.lanes)) {
        search.reject(intrinsic.name + " needs at least " + Twine(minKeys) +
                      " keys, and for each " + Twine(intrinsic.lanes) +
                      " threads an equal share of at least " +
                      Twine(intrinsic.m) + " rows");
        continue;
      }
      if (!search.checkLimit(keyCount, maxKeys, "keys in a tile") ||
          !search.checkLimit(rows * keyCount / intrinsic.lanes,
                             kMaxResultsPerLane, "scores in a thread"))
        continue;
      for (int64_t threads :
           listPowersOfTwo(tileThreads ? tileThreads : given.threads,
                           intrinsic.lanes, maxThreads)) {
        if (!search.checkLimit(threads, search.gpu.maxThreads, "threads"))
          continue;
        schedule.threads = threads;
        schedule.tile = {threads / intrinsic.lanes * rows, keyCount};
        schedule.subgroupTile = {rows, keyCount};
        for (int64_t stages : stageChoices) {
          schedule.stages = stages;
          Workload work =
              estimateAttention(attention, intrinsic, schedule, search.gpu);
          if (search.checkLimit(work.sharedMemory.countBytes(), sharedBytes,
                                "bytes of shared memory"))
            search.add(
                {schedule, estimateNanoseconds(work, threads, search.context) *
                               (stages == 1 ? kUnpipelinedSlowdown : 1)});
        }
      }
    }
  }
}

void simt::listAttentionSchedules(Search &search, const Attention &attention) {
  if (!checkAttentionKeys(search))
    return;
  SmallVector<MmaIntrinsic> intrinsics = listIntrinsics(search.gpu, attention);
  StringRef name = search.given.instruction;
  auto names =
      llvm::map_to_vector(intrinsics, std::mem_fn(&MmaIntrinsic::name));
  if (!name.empty() && !llvm::is_contained(names, name))
    return search.reject("instruction must be one of " +
                         llvm::join(names, ", "));
  const GpuTargetInfo &gpu = search.gpu;
  for (int64_t sharedBytes :
       {gpu.getContractionSharedBytes(), gpu.sharedBytes}) {
    for (const MmaIntrinsic &intrinsic : intrinsics) {
      // Once the fastest kind of instruction fits, the slower are no rivals.
      bool isRival = intrinsic.family == intrinsics[0].family &&
                     (intrinsic.input == intrinsics[0].input ||
                      intrinsic.family == MmaIntrinsic::Family::Scalar);
      if (name.empty() ? isRival || search.found.empty()
                       : intrinsic.name == name)
        listAttentionTiles(search, attention, intrinsic, sharedBytes);
    }
    if (!search.found.empty())
      return;
  }
}
