// `mbarrier`, `fence.proxy.async` and TMA's copies to shared memory.
//
// A tensor copy may write at any time between its start and the end of its
// barrier's phase. It lands only when a warp waits for that phase, and is
// ordered only before what follows such a wait.

#include "emulator/Workgroup.h"

#include <bit>
#include <cstring>

using namespace mlir::hlo::emulator;
using hlo_runtime::DeviceError;
using hlo_runtime::TensorMap;
using hlo_runtime::TensorMapSpec;

//===----------------------------------------------------------------------===//
// Barriers
//===----------------------------------------------------------------------===//

/// The limit of a barrier's counts of arrivals and of bytes.
static constexpr int64_t kMaxMbarrierCount = (1 << 20) - 1;

void Workgroup::initializeMbarrier(Thread &thread, const Site &site,
                                   uint64_t address, uint32_t count) {
  if (!isLds(address))
    fail(thread, site, "an mbarrier is not in LDS");
  checkAnywhere(thread, site, address);
  if (count == 0 || count > kMaxMbarrierCount)
    fail(thread, site,
         "an mbarrier's count is " + std::to_string(count) +
             ", but must be from 1 to " + std::to_string(kMaxMbarrierCount));
  auto known = std::ranges::find(mbarriers, address, &Mbarrier::address);
  if (known == mbarriers.end() && mbarriers.size() == kMaxMbarriers)
    fail(thread, site,
         "the emulator has a limit of " + std::to_string(kMaxMbarriers) +
             " mbarriers");
  (known == mbarriers.end() ? mbarriers.emplace_back() : *known) = {
      .address = address, .arrivalCount = count, .pendingCount = count};
}

/// Reads the barrier as far as races go: its initialization must come first.
Workgroup::Mbarrier &Workgroup::getMbarrier(Thread &thread, const Site &site,
                                            uint64_t address) {
  auto known = std::ranges::find(mbarriers, address, &Mbarrier::address);
  if (known == mbarriers.end())
    fail(thread, site, "use of an mbarrier that no thread has initialized");
  checkRaces(thread, site, address);
  return *known;
}

void Workgroup::Mbarrier::completePhaseIfDone() {
  if (pendingCount != 0 || pendingBytes != 0)
    return;
  ++phase;
  pendingCount = arrivalCount;
  completed = arrived;
}

/// The lanes of the wave have just met, which began a new epoch.
void Workgroup::arrive(Thread &thread, const Site &site, uint64_t address,
                       uint32_t count, uint32_t expectedBytes) {
  Mbarrier &barrier = getMbarrier(thread, site, address);
  if (count > barrier.pendingCount)
    fail(thread, site, "more arrivals at an mbarrier than its count");
  barrier.pendingBytes += expectedBytes;
  if (barrier.pendingBytes > kMaxMbarrierCount)
    fail(thread, site,
         "an mbarrier expects " + std::to_string(barrier.pendingBytes) +
             " bytes, but the limit is " + std::to_string(kMaxMbarrierCount));
  Clock &clock = clocks[thread.wave];
  if (clock.ordered[thread.wave] != waveEpochs[thread.wave] ||
      barrier.arrived.ordered[thread.wave] != waveEpochs[thread.wave]) {
    clock.ordered[thread.wave] = waveEpochs[thread.wave];
    barrier.arrived.join(clock);
  }
  barrier.pendingCount -= count;
  barrier.completePhaseIfDone();
}

/// Each lane has its barrier's address and a parity in `operands[0]`.
bool Workgroup::pollMbarriers(std::span<Thread> lanes, uint64_t active) {
  for (; active; active &= active - 1) {
    const Thread::Operand &operands =
        lanes[std::countr_zero(active)].operands[0];
    auto barrier =
        std::ranges::find(mbarriers, operands[0], &Mbarrier::address);
    // The lane itself reports a barrier that does not exist.
    if (barrier == mbarriers.end())
      continue;
    auto isPending = [&] { return barrier->phase % 2 == operands[1] % 2; };
    if (isPending() && barrier->pendingCount == 0)
      finishTensorCopies(*barrier);
    if (isPending())
      return false;
  }
  return true;
}

void Workgroup::acquire(Thread &thread, const Site &site) {
  Mbarrier &barrier = getMbarrier(thread, site, thread.operands[0][0]);
  clocks[thread.wave].join(barrier.completed);
}

void Workgroup::fenceAsyncProxy(Thread &thread) {
  Clock &clock = clocks[thread.wave];
  clock.ordered[thread.wave] = waveEpochs[thread.wave];
  for (int wave = 0; wave < kMaxWaves; ++wave)
    clock.fenced[wave] = std::max(clock.ordered[wave], barrierEpoch);
}

void Workgroup::describeDeadlock(const Thread &thread) {
  const Mbarrier &barrier =
      *std::ranges::find(mbarriers, thread.operands[0][0], &Mbarrier::address);
  describe(thread, *thread.site,
           "deadlock: all warps wait, and this one's mbarrier still expects " +
               std::to_string(barrier.pendingCount) + " arrivals and " +
               std::to_string(barrier.pendingBytes) + " bytes");
}

void hooks::initializeMbarrier(Thread *thread, const Site *site,
                               uint64_t address, uint32_t count) {
  thread->workgroup->initializeMbarrier(*thread, *site, address, count);
}

void hooks::arrive(Thread *thread, const Site *site, uint64_t address,
                   uint32_t count, uint32_t expectedBytes) {
  thread->workgroup->arrive(*thread, *site, address, count, expectedBytes);
}

void hooks::acquire(Thread *thread, const Site *site) {
  thread->workgroup->acquire(*thread, *site);
}

void hooks::fenceAsyncProxy(Thread *thread) {
  thread->workgroup->fenceAsyncProxy(*thread);
}

//===----------------------------------------------------------------------===//
// Tensor copies
//===----------------------------------------------------------------------===//

TensorMap mlir::hlo::emulator::encodeTensorMap(const TensorMapSpec &spec) {
  auto require = [](bool holds, const char *name, uint64_t value,
                    const char *rule) {
    if (!holds)
      throw DeviceError(std::string("cannot encode a tensor map: ") + name +
                        " is " + std::to_string(value) + ", but must be " +
                        rule);
  };
  require(spec.rank >= 1 && spec.rank <= 5, "the rank", spec.rank, "1 to 5");
  require(spec.address % 16 == 0, "the address", spec.address,
          "a multiple of 16");
  EncodedTensorMap map{};
  map.address = spec.address;
  map.elementBytes = spec.elementBytes;
  map.swizzleBytes = spec.swizzleBytes;
  map.rank = spec.rank;
  map.extents.fill(1);
  map.box.fill(1);
  for (size_t i = 0; i < spec.rank; ++i) {
    auto [extent, stride, box] = spec.dimensions[i];
    require(extent >= 1 && extent <= uint64_t{1} << 32, "an extent", extent,
            "1 to 2^32");
    require(i == 0 || (stride % 16 == 0 && stride < uint64_t{1} << 40),
            "a stride", stride, "a multiple of 16 below 2^40");
    require(box >= 1 && box <= 256, "an extent of the box", box, "1 to 256");
    map.extents[i] = extent;
    map.strideBytes[i] = stride;
    map.box[i] = box;
  }
  // With fewer bytes than the swizzle has, hardware pads the lines.
  uint64_t lineBytes = map.box[0] * spec.elementBytes;
  require(lineBytes % 16 == 0 &&
              (spec.swizzleBytes == 0 || lineBytes == spec.swizzleBytes),
          "the size of a line of the box", lineBytes,
          "a multiple of 16, and the width of any swizzle");
  return std::bit_cast<TensorMap>(map);
}

/// Calls `visit` with each 16-byte chunk's address in LDS, and in device memory
/// with the count of its bytes that are in bounds.
template <typename Visit>
static void forEachChunk(const EncodedTensorMap &map,
                         const std::array<int32_t, 5> &corner, uint64_t target,
                         Visit visit) {
  uint32_t lineCount = map.box[1] * map.box[2] * map.box[3] * map.box[4];
  int64_t lineEnd = map.extents[0] * map.elementBytes;
  for (uint32_t line = 0; line < lineCount; ++line) {
    uint64_t source = map.address;
    bool isInside = true;
    for (uint32_t i = 1, rest = line; i < map.rank; rest /= map.box[i++]) {
      int64_t coordinate = int64_t{corner[i]} + rest % map.box[i];
      isInside &= uint64_t(coordinate) < map.extents[i];
      source += coordinate * map.strideBytes[i];
    }
    int64_t offset = int64_t{corner[0]} * map.elementBytes;
    for (uint32_t done = 0; done < map.box[0] * map.elementBytes;
         done += 16, offset += 16, target += 16)
      visit(applySwizzle(target, map.swizzleBytes), source + offset,
            isInside && offset >= 0
                ? std::clamp<int64_t>(lineEnd - offset, 0, 16)
                : 0);
  }
}

/// The coordinates are in `operands[0]`.
void Workgroup::startTensorCopy(Thread &thread, const Site &site,
                                const Site &barrierSite, uint64_t target,
                                uint64_t barrierAddress, const void *tensorMap,
                                uint32_t rank) {
  TensorCopy copy{&site, &thread, target};
  std::memcpy(&copy.map, tensorMap, sizeof(copy.map));
  std::ranges::copy(std::span(thread.operands[0]).first(rank),
                    copy.corner.begin());
  if (copy.map.rank != rank)
    fail(thread, site,
         "a tensor copy of rank " + std::to_string(rank) +
             " has a tensor map of rank " + std::to_string(copy.map.rank));
  if (!isLds(target) || target % 128 != 0)
    fail(
        thread, site,
        "a tensor copy's destination must be in LDS, and aligned to 128 bytes");
  if (int64_t{copy.corner[0]} * copy.map.elementBytes % 16 != 0)
    fail(thread, site,
         "misaligned tensor copy: its first coordinate is " +
             std::to_string(copy.corner[0]));
  Mbarrier &barrier = getMbarrier(thread, barrierSite, barrierAddress);
  Extent buffer = findBuffer(*buffers, copy.map.address);
  forEachChunk(copy.map, copy.corner, target,
               [&](uint64_t to, uint64_t from, uint64_t bytes) {
                 if (bytes != 0 && from - buffer.begin + bytes > buffer.size)
                   fail(thread, site,
                        "out-of-bounds tensor copy: its map has an element at "
                        "offset " +
                            std::to_string(from - buffer.begin) +
                            " of a buffer of " + std::to_string(buffer.size) +
                            " bytes");
                 checkAnywhere(thread, site, to);
                 for (Shadow &cell : getShadow(to, 16))
                   cell.write.isPending = true;
                 if (recorder)
                   recorder->recordTensorRead(from, bytes);
               });
  barrier.copies.push_back(copy);
}

/// To nearest even, as far as is known: NVIDIA does not say.
static uint32_t roundToTf32(uint32_t bits) {
  constexpr uint32_t kDropped = 0x1fff, kInfinity = 0x7f800000;
  if ((bits & INT32_MAX) > kInfinity)
    return INT32_MAX & ~kDropped;
  return (bits + kDropped / 2 + (bits >> 13 & 1)) & ~kDropped;
}

void Workgroup::finishTensorCopies(Mbarrier &barrier) {
  uint16_t agent = kMaxWaves + (&barrier - mbarriers.data());
  uint32_t now = ++epoch;
  for (const TensorCopy &copy : barrier.copies)
    forEachChunk(
        copy.map, copy.corner, copy.target,
        [&](uint64_t to, uint64_t from, uint64_t bytes) {
          std::array<uint32_t, 4> words{};
          if (bytes != 0)
            std::memcpy(words.data(), std::bit_cast<void *>(from), bytes);
          if (copy.map.elementBytes == 4)
            std::ranges::transform(words, words.begin(), roundToTf32);
          std::memcpy(std::bit_cast<void *>(to), words.data(), 16);
          for (Shadow &cell : getShadow(to, 16))
            cell.write = {now, copy.site->number, copy.thread->index, agent};
          barrier.pendingBytes -= 16;
        });
  barrier.copies.clear();
  barrier.arrived.ordered[agent] = now + 1;
  barrier.completePhaseIfDone();
}

void hooks::startTensorCopy(Thread *thread, const Site *site,
                            const Site *barrierSite, uint64_t target,
                            uint64_t barrier, const void *tensorMap,
                            uint32_t rank) {
  thread->workgroup->startTensorCopy(*thread, *site, *barrierSite, target,
                                     barrier, tensorMap, rank);
}
