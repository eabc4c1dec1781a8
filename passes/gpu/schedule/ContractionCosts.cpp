// The resources and the time that a contraction's schedule takes.

#include "passes/fusion/BlockedAccumulator.h"
#include "passes/gpu/schedule/ContractionSearch.h"
#include "passes/target/nvvm/Chip.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

static constexpr double kMatrixUnits = 4, kSharedBytesPerCycle = 128;
static constexpr double kLoopInstructions = 16, kSpillInstructions = 2;

/// Warps get registers from one of four files, in multiples of eight.
static int64_t getRegisterLimit(const GpuTargetInfo &gpu,
                                const Schedule &schedule) {
  int64_t threads = schedule.threads + schedule.producerThreads;
  return std::min(gpu.registers, gpu.registerFile / threads / 8 * 8);
}

//===----------------------------------------------------------------------===//
// Resources
//===----------------------------------------------------------------------===//

int64_t ContractionSearch::getSharedMemoryLimit() const {
  if (search.isExhaustive || search.context.usesAllSharedMemory || given.tile ||
      given.subgroupTile)
    return gpu.sharedBytes;
  return canOwnKernel ? gpu.getContractionSharedBytes()
                      : gpu.getDefaultSharedBytes();
}

bool ContractionSearch::checkSharedMemory(Workload &workload,
                                          const Plan &plan) {
  workload.sharedMemory.addBuffer(plan.intrinsic.input,
                                  countSliceBuffers(plan.schedule) *
                                      plan.layout.sliceSize);
  // The mbarriers, which are padded as the slices are.
  if (plan.isWarpgroup())
    workload.sharedMemory.addBuffer(IntegerType::get(nest.op->getContext(), 64),
                                    nvvm::kSwizzleAlignment / sizeof(int64_t));
  if (!canOwnKernel)
    return search.checkSharedMemory(workload.sharedMemory);
  return search.checkLimit(workload.sharedMemory.countBytes(),
                           getSharedMemoryLimit(), "bytes of shared memory");
}

bool ContractionSearch::checkRegisters(Workload &workload, const Plan &plan) {
  constexpr int64_t kRegisterBytes = 4, kAddressRegisters = 32;
  const auto &[schedule, intrinsic, loops, layout, isPacked, methods] = plan;
  int64_t elementBytes = getElementBytes(intrinsic.input);
  int64_t tile = layout.blocks[0] * layout.blocks[1] *
                 intrinsic.getResultsPerLane() *
                 getElementBytes(intrinsic.accumulator) / kRegisterBytes;
  int64_t prefetched = 0;
  for (unsigned side : {0, 1})
    if (plan.isWarpgroup() ? methods[side] == CopyMethod::Registers
                           : !*schedule.asyncCopies)
      prefetched += llvm::divideCeil(layout.padded[side] * layout.paddedDepth *
                                         elementBytes,
                                     plan.countCopyThreads() * kRegisterBytes);
  int64_t limit = getRegisterLimit(gpu, schedule);
  int64_t needed =
      tile * contractions.size() + (plan.isWarpgroup() ? 0 : prefetched);
  // The accumulators of a wgmma cannot be spilled.
  if (!search.checkLimit(needed + (plan.isWarpgroup() ? kAddressRegisters : 0),
                         limit, "registers in a thread"))
    return false;

  kernel::ReduceOp reduce = first.reduce;
  int64_t levels = 1;
  for (int64_t period =
           countSlicesPerBlock(reduce, loops.depth.getTileSize(), intrinsic);
       isa<FloatType>(intrinsic.accumulator) &&
       levels < kMaxAccumulatorLevels &&
       (!hasStaticExtents(reduce) || loops.depth.countTiles() > 2 * period);
       period *= kernel::kBlockLength)
    ++levels;
  needed += (levels - 1) * tile;
  if (plan.isWarpgroup()) {
    // A producer holds each value that it loads alone in a register.
    int64_t width = *llvm::min_element(*schedule.loadWidths) * elementBytes;
    needed = std::max(needed, prefetched * kRegisterBytes /
                                  std::min(width, kRegisterBytes));
  } else {
    int64_t rowsPerBlock = intrinsic.isNvidia() ? intrinsic.m / 8 : 1;
    needed += (layout.blocks[0] * rowsPerBlock + layout.blocks[1]) *
              layout.readLength * elementBytes / kRegisterBytes;
  }
  workload.registers = needed + kAddressRegisters;
  // More would spill: legal, but only if it is asked for.
  if (!given.tile && !given.subgroupTile &&
      !search.checkLimit(workload.registers, limit, "registers in a thread"))
    return false;
  // Where it has room, ptxas spends some more on the epilogue.
  if (plan.isWarpgroup())
    workload.registers =
        std::min(workload.registers + kAddressRegisters / 2, limit);
  return true;
}

//===----------------------------------------------------------------------===//
// Time
//===----------------------------------------------------------------------===//

double ContractionSearch::countCopyInstructions(const Plan &plan) const {
  constexpr double kDivisionInstructions = 3;
  double depthLoopCount = first.reduce->getRegion(0).getNumArguments();
  double instructions = 0;
  for (unsigned side : {0, 1}) {
    if (plan.methods[side] == CopyMethod::Tensor)
      continue;
    const Operand &operand = operands[side];
    double elements = plan.layout.padded[side] * plan.layout.paddedDepth;
    double width = (*plan.schedule.loadWidths)[first.getEntry(side)];
    double addressWork = plan.methods[side] == CopyMethod::Async ? 2 : 3;
    // Each loop that is flattened into another takes a division. Along the
    // depth, a thread's vectors share it.
    double divisionWork = kDivisionInstructions * (depthLoopCount - 1);
    (operand.isDepthMinor ? instructions : addressWork) += divisionWork;
    instructions +=
        std::max(elements / plan.countCopyThreads(), 1.0) *
        ((addressWork + operand.vectorWork) / width +
         (isTransposing(side, plan.intrinsic) ? 0.5 : 0) + operand.elementWork);
  }
  return instructions;
}

double ContractionSearch::countCacheBytes(const Plan &plan) const {
  constexpr double kLineBytes = 64;
  const TileLayout &layout = plan.layout;
  double elementBytes = getElementBytes(plan.intrinsic.input), total = 0;
  for (unsigned side : {0, 1}) {
    bool isDepthMinor =
        operands[side].isDepthMinor ||
        (plan.isPacked[side] && isTransposing(side, plan.intrinsic));
    double line = isDepthMinor ? layout.paddedDepth : layout.padded[side];
    // TMA reads nothing out of bounds.
    int64_t extent =
        plan.methods[side] == CopyMethod::Tensor
            ? std::min(layout.padded[side], countPoints(first.outer[side]))
            : layout.padded[side];
    total +=
        extent * layout.paddedDepth * std::max(elementBytes, kLineBytes / line);
  }
  return total;
}

/// An operand that only one tile reads comes from device memory, and not from
/// the cache.
double ContractionSearch::estimateLoadCycles(const Plan &plan) const {
  constexpr double kStreamingFactor = 2.5;
  // A slice also passes through two mbarriers.
  constexpr double kRingCycles = 500;
  bool isStreaming = !search.context.isInWorkgroup &&
                     std::min(plan.loops.outer[0].countTiles(),
                              plan.loops.outer[1].countTiles()) == 1;
  return kLoadCycles * (isStreaming ? kStreamingFactor : 1) +
         (plan.isWarpgroup() ? kRingCycles : 0);
}

void ContractionSearch::estimateSubgroupSlice(Workload &workload,
                                              const Plan &plan) const {
  constexpr double kCacheBytesPerCycle = 32;
  const auto &[schedule, intrinsic, loops, layout, isPacked, methods] = plan;
  double elementBytes = getElementBytes(intrinsic.input);
  double threads = schedule.threads;
  double products = 1.0 * layout.blocks[0] * layout.blocks[1] *
                    layout.paddedDepth / (intrinsic.groups * intrinsic.depth);
  double lhsRows = intrinsic.isNvidia() ? intrinsic.m / 8.0 : 1;
  double reads =
      layout.readCount * (layout.blocks[0] * lhsRows + layout.blocks[1]);
  double instructions = products + reads + kLoopInstructions;
  // Values are extended, or rounded to TF32, as they are read.
  if (plan.isScalar() ? intrinsic.input != intrinsic.accumulator
                      : intrinsic.isNvidia() && intrinsic.input.isF32())
    instructions += reads * layout.readLength;
  double copyInstructions = countCopyInstructions(plan);
  workload.codeSize =
      instructions * schedule.unroll / layout.readCount + 2 * copyInstructions;
  int64_t spillCount = std::max<int64_t>(
      workload.registers - getRegisterLimit(gpu, schedule), 0);
  workload.instructions = instructions + copyInstructions +
                          spillCount * kSpillInstructions * layout.readCount;
  double readBytes = reads * threads * layout.readLength * elementBytes;
  workload.sharedCycles =
      (readBytes + layout.sliceSize * elementBytes) / kSharedBytesPerCycle;
  workload.cacheCycles = countCacheBytes(plan) / kCacheBytesPerCycle;

  double ownCycles = products * intrinsic.cycles;
  double loadCycles = estimateLoadCycles(plan);
  // Multiply-adds hide the loads, and are counted as instructions.
  if (plan.isScalar() && schedule.stages > 1)
    loadCycles = std::max(loadCycles - 2 * products, 0.0);
  // Only asynchronous copies stay in flight across iterations.
  int64_t inFlight = *schedule.asyncCopies ? schedule.stages - 1 : 1;
  // The matrix units drain at each barrier.
  double barrierCycles =
      (countSliceBuffers(schedule) > 1 ? 1 : 2) * kBarrierCycles;
  workload.latencyCycles =
      barrierCycles + (schedule.stages == 1
                           ? loadCycles + ownCycles
                           : std::max(loadCycles / inFlight, ownCycles));
  workload.matrixCycles = (ownCycles + barrierCycles / 2) * threads /
                          intrinsic.lanes / kMatrixUnits;
}

void ContractionSearch::estimateWarpgroupSlice(Workload &workload,
                                               const Plan &plan) const {
  constexpr double kCacheBytesPerCycle = 48, kProducerIssueCycles = 4;
  constexpr double kTransposeConflicts = 4;
  const auto &[schedule, intrinsic, loops, layout, isPacked, methods] = plan;
  double elementBytes = getElementBytes(intrinsic.input);
  int64_t warpgroups = schedule.threads / intrinsic.lanes;
  int64_t depth = intrinsic.groups * intrinsic.depth;
  double products = 1.0 * layout.blocks[0] * layout.paddedDepth / depth;
  double copyInstructions = countCopyInstructions(plan);
  workload.instructions = 4 * products + kLoopInstructions;
  workload.codeSize = workload.instructions + 2 * copyInstructions;
  workload.matrixCycles = products * layout.blocks[1] * intrinsic.cycles *
                          warpgroups / kMatrixUnits;
  double sharedElements = products * warpgroups * depth *
                          (intrinsic.m + layout.blocks[1] * intrinsic.n);
  for (unsigned side : {0, 1})
    sharedElements +=
        layout.padded[side] * layout.paddedDepth *
        (isTransposing(side, intrinsic) && !isPacked[side] ? kTransposeConflicts
                                                           : 1);
  workload.sharedCycles = sharedElements * elementBytes / kSharedBytesPerCycle;
  workload.cacheCycles = countCacheBytes(plan) / kCacheBytesPerCycle;

  // A slice is released one iteration late. Copies through registers wait for
  // their loads, and a producer waits for its asynchronous ones after half of
  // the ring.
  double inFlight = std::max<int64_t>(schedule.stages - 1, 1);
  if (llvm::is_contained(methods, CopyMethod::Async))
    inFlight = llvm::divideCeil(schedule.stages, 2);
  double producerCycles = copyInstructions * kProducerIssueCycles;
  double loadCycles = estimateLoadCycles(plan);
  workload.latencyCycles =
      std::max(workload.matrixCycles,
               llvm::is_contained(methods, CopyMethod::Registers)
                   ? producerCycles + loadCycles
                   : std::max(producerCycles, loadCycles / inFlight));
  if (schedule.stages == 1)
    workload.latencyCycles += workload.matrixCycles;
}

void ContractionSearch::estimateWorkload(Workload &workload,
                                         const Plan &plan) const {
  const auto &[schedule, intrinsic, loops, layout, isPacked, methods] = plan;
  if (plan.isWarpgroup())
    estimateWarpgroupSlice(workload, plan);
  else
    estimateSubgroupSlice(workload, plan);
  double batch = loops.batch.getTileSize();
  double slices = batch * loops.depth.countTiles() * contractions.size();
  for (double *cost :
       {&workload.instructions, &workload.matrixCycles, &workload.sharedCycles,
        &workload.cacheCycles, &workload.latencyCycles})
    *cost *= slices;
  double results =
      layout.blocks[0] * layout.blocks[1] * intrinsic.getResultsPerLane();
  workload.instructions += batch * results * (epilogueWork + 4);
  workload.codeSize = contractions.size() * (workload.codeSize + results);
  // Producers fill the ring once, and then run ahead of the epilogues.
  workload.latencyCycles +=
      batch * kLoadCycles * (plan.isWarpgroup() ? 1 : schedule.stages - 1);
  // The occupancy counts only `threads`.
  workload.registers +=
      workload.registers * schedule.producerThreads / schedule.threads;

  workload.workgroups = plan.countTiles() * schedule.splitK;
  workload.bytes = bytes;
  if (schedule.splitK > 1) {
    double partialBytes = 1.0 * schedule.splitK * countPoints(nest.axes) *
                          getElementBytes(intrinsic.accumulator);
    workload.extraLaunchCount += 1;
    workload.bytes += partialBytes;
    workload.extraBytes += partialBytes;
  }
  for (unsigned side : {0, 1}) {
    if (!isPacked[side])
      continue;
    workload.extraLaunchCount += contractions.size();
    workload.extraBytes += 2 * contractions.size() *
                           operands[side].elementCount *
                           getElementBytes(intrinsic.input);
  }
  // It might have shared its launch.
  constexpr double kLostMergeLaunches = 0.5;
  if (schedule.merge != given.merge)
    workload.extraLaunchCount += kLostMergeLaunches;
}
