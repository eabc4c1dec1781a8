#include "passes/gpu/schedule/Search.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

void SharedMemoryUsage::addBuffer(Type element, int64_t count) {
  unsigned index = llvm::count_if(
      buffers, [&](const Buffer &other) { return other.element == element; });
  buffers.push_back({element, index, count * getElementBytes(element)});
}

void SharedMemoryUsage::overlay(const SharedMemoryUsage &other) {
  for (const Buffer &added : other.buffers) {
    auto *same = llvm::find_if(buffers, [&](const Buffer &own) {
      return own.element == added.element && own.index == added.index;
    });
    if (same == buffers.end())
      buffers.push_back(added);
    else
      same->bytes = std::max(same->bytes, added.bytes);
  }
}

int64_t SharedMemoryUsage::countBytes() const {
  int64_t bytes = 0;
  for (const Buffer &buffer : buffers)
    bytes += llvm::alignTo(buffer.bytes, GpuTargetInfo::accessBytes);
  return bytes;
}

//===----------------------------------------------------------------------===//
// The cost model
//===----------------------------------------------------------------------===//

double simt::estimateBytes(const Nest &nest) {
  DenseSet<Value> counted;
  double bytes = 0;
  for (kernel::Access access : kernel::getAccesses(nest.op)) {
    Value buffer = access.getBuffer();
    if (buffer.getDefiningOp<memref::AllocaOp>() ||
        !counted.insert(buffer).second)
      continue;
    double executions = countPoints(nest.axes);
    for (Operation *op = access->getParentOp(); op != nest.op;
         op = op->getParentOp())
      executions *= kernel::estimateTrips(op);
    bytes += getElementBytes(access.getType().getElementType()) *
             std::min(executions,
                      kernel::estimateCount(access.getType().getShape()));
  }
  return bytes;
}

/// A compute unit's pipes work side by side, so the busiest sets the time. The
/// others still count a little, since the overlap is never perfect.
double simt::estimateNanoseconds(const Workload &work, int64_t threads,
                                 const NestContext &context) {
  constexpr double kLanesPerCycle = 64, kCyclesPerInstruction = 4;
  constexpr double kUnitBytesPerCycle = 64, kOverlapLoss = 0.25;
  constexpr double kFetchCyclesPerInstruction = 8;
  constexpr int64_t kThreadsPerUnit = 2048, kWorkgroupsPerUnit = 32;
  const GpuTargetInfo &gpu = context.gpu;
  double gigahertz = gpu.megahertz / 1000.0;
  double perUnit = work.workgroups, resident = 1;
  double bytesPerCycle = kUnitBytesPerCycle;
  if (!context.isInWorkgroup) {
    perUnit = std::ceil(work.workgroups / gpu.computeUnits);
    resident = std::clamp<int64_t>(
        std::min({kThreadsPerUnit / threads,
                  gpu.registerFile / (work.registers * threads),
                  gpu.sharedBytes /
                      std::max<int64_t>(work.sharedMemory.countBytes(), 1)}),
        1, kWorkgroupsPerUnit);
    bytesPerCycle = std::min(gpu.gigabytesPerSecond / gigahertz,
                             kUnitBytesPerCycle * work.workgroups);
  }
  double lanes = std::max(threads, gpu.subgroupSize);
  double cycles[] = {
      work.bytes / bytesPerCycle,
      perUnit * work.instructions * lanes / kLanesPerCycle,
      perUnit * work.matrixCycles,
      perUnit * work.sharedCycles,
      perUnit * work.cacheCycles,
      std::ceil(perUnit / resident) *
          (work.latencyCycles + work.instructions * kCyclesPerInstruction)};
  return (*llvm::max_element(cycles) * (1 - kOverlapLoss) +
          llvm::sum_of(cycles) * kOverlapLoss +
          work.codeSize * kFetchCyclesPerInstruction) /
             gigahertz +
         work.extraLaunchCount * kLaunchNanoseconds +
         work.extraBytes / gpu.gigabytesPerSecond;
}

//===----------------------------------------------------------------------===//
// Search
//===----------------------------------------------------------------------===//

Extents Search::getChoices(int64_t value, int64_t preferred, int64_t min,
                           int64_t max) const {
  Extents choices{value ? value : preferred};
  for (int64_t other = min; isExhaustive && !value && other <= max; other *= 2)
    if (other != preferred)
      choices.push_back(other);
  return choices;
}

Extents Search::getThreadChoices(int64_t useful) const {
  int64_t preferred =
      std::min<int64_t>(llvm::PowerOf2Ceil(useful), gpu.getDefaultThreads());
  if (preferred > 1)
    preferred = std::max(preferred, gpu.subgroupSize);
  return getChoices(context.threads ? context.threads : given.threads,
                    std::max({preferred, given.threadGroup, int64_t(1)}), 64,
                    std::min(gpu.maxThreads, 2 * useful));
}

int64_t Search::getAvailableThreads() const {
  return getThreadChoices(gpu.maxThreads)[0];
}

void Search::reject(const Twine &message, double excess) {
  if (!reason.empty() && excess >= leastExcess)
    return;
  reason = message.str();
  leastExcess = excess;
}

bool Search::checkLimit(int64_t value, int64_t limit, const Twine &unit) {
  if (value > limit)
    reject("it needs " + Twine(value) + " " + unit + ", but the limit is " +
               Twine(limit),
           static_cast<double>(value) / limit);
  return value <= limit;
}

bool Search::checkSharedMemory(const SharedMemoryUsage &usage) {
  SharedMemoryUsage total = context.earlierNests;
  total.overlay(usage);
  return checkLimit(total.countBytes() + context.reservedSharedBytes,
                    isExhaustive || context.usesAllSharedMemory || given.tile ||
                            given.subgroupTile || given.threadGroup ||
                            given.block
                        ? gpu.sharedBytes
                        : gpu.getDefaultSharedBytes(),
                    "bytes of shared memory");
}

void Search::add(const Schedule &schedule, const Workload &workload) {
  if (checkSharedMemory(workload.sharedMemory))
    add({schedule, estimateNanoseconds(workload, schedule.threads, context),
         workload.sharedMemory});
}

void Search::add(RankedSchedule ranked) {
  if (isExhaustive || found.empty())
    found.push_back(std::move(ranked));
  else if (ranked.nanoseconds < found[0].nanoseconds)
    found[0] = std::move(ranked);
}
