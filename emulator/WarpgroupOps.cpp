// `wgmma`, as NVIDIA's PTX ISA gives it. Each warp computes its own 16 rows.
//
// A product may read its operands, and write its accumulators, at any time
// until the wait for its group. So a write to the former, or any other use of
// the latter, in that interval is a fault.

#include "emulator/Workgroup.h"
#include "passes/target/nvvm/Chip.h"
#include "llvm/ADT/APFloat.h"

#include <bit>
#include <cstring>

using namespace mlir::hlo;
using namespace mlir::hlo::emulator;

static constexpr int kWarpRows = 16, kWarpsPerGroup = 4, kChunkBytes = 16;

template <llvm::APFloat::Semantics format, typename Bits>
static const std::vector<float> &getFloatTable() {
  static const std::vector<float> table = [] {
    std::vector<float> values(1 << 8 * sizeof(Bits));
    for (size_t bits = 0; bits < values.size(); ++bits)
      values[bits] = llvm::APFloat(llvm::APFloat::EnumToSemantics(format),
                                   llvm::APInt(8 * sizeof(Bits), bits))
                         .convertToFloat();
    return values;
  }();
  return table;
}

const float *emulator::getF8Table(bool isE5M2, bool isFnuz) {
  using llvm::APFloat;
  if (isFnuz)
    return (isE5M2 ? getFloatTable<APFloat::S_Float8E5M2FNUZ, uint8_t>()
                   : getFloatTable<APFloat::S_Float8E4M3FNUZ, uint8_t>())
        .data();
  return (isE5M2 ? getFloatTable<APFloat::S_Float8E5M2, uint8_t>()
                 : getFloatTable<APFloat::S_Float8E4M3FN, uint8_t>())
      .data();
}

/// A float holds each value exactly, and any sum of one instruction's products
/// of bytes too.
static float decodeElement(WarpgroupProduct::Element element,
                           const char *data) {
  uint32_t bits = 0;
  std::memcpy(&bits, data, WarpgroupProduct::getBytes(element));
  switch (element) {
  case WarpgroupProduct::Tf32:
    return std::bit_cast<float>(bits & 0xffffe000);
  case WarpgroupProduct::BF16:
    return std::bit_cast<float>(bits << 16);
  case WarpgroupProduct::F16:
    return getFloatTable<llvm::APFloat::S_IEEEhalf, uint16_t>()[bits];
  case WarpgroupProduct::S8:
    return static_cast<int8_t>(bits);
  default:
    return getF8Table(element == WarpgroupProduct::E5M2, false)[bits];
  }
}

/// Reads `count` rows or columns from `first` on. `values` gets them by k.
void Workgroup::readProductOperand(Thread &thread, const Site &site,
                                   uint64_t descriptor, bool isTransposed,
                                   int first, int count, float *values) {
  constexpr uint64_t kFieldMask = 0x3fff, kAddressMask = 0x3ffff;
  const WarpgroupProduct &product = site.warpgroupProduct;
  auto getField = [&](int bit) {
    return (descriptor >> bit & kFieldMask) * kChunkBytes;
  };
  uint64_t start = (uint64_t(dispatch.lds) & ~kAddressMask) + getField(0);
  uint64_t leadingOffset = getField(16), strideOffset = getField(32);
  uint32_t mode = descriptor >> 62, swizzleBytes = mode ? 256 >> mode : 0;
  if (descriptor & ~(kFieldMask * 0x100010001 | uint64_t{3} << 62))
    fail(thread, site,
         "the emulator lacks wgmma descriptors with a base offset or with "
         "reserved bits");
  int bytes = WarpgroupProduct::getBytes(product.element);
  int length = kChunkBytes / bytes;
  uint32_t lineBytes = std::max<uint32_t>(swizzleBytes, kChunkBytes);

  // A chunk has adjacent values of k; or if transposed, of `outer`.
  for (int outer = first; outer < first + count;
       outer += isTransposed ? length : 1) {
    for (int k = 0; k < product.k; k += isTransposed ? 1 : length) {
      uint64_t offset;
      if (!isTransposed)
        offset = outer / 8 * strideOffset + outer % 8 * lineBytes +
                 k / length * (swizzleBytes ? kChunkBytes : leadingOffset);
      else
        offset = outer * bytes % lineBytes + k % 8 * lineBytes +
                 outer * bytes / lineBytes *
                     (swizzleBytes ? leadingOffset : strideOffset) +
                 k / 8 * (swizzleBytes ? strideOffset : leadingOffset);
      uint64_t address = applySwizzle(start + offset, swizzleBytes);
      if (!isLds(address))
        fail(thread, site,
             "out-of-bounds read: a wgmma's operand is not in LDS");
      checkAnywhere(thread, site, address);
      for (const Shadow &cell : getShadow(address, kChunkBytes))
        if (cell.write.epoch >= startEpoch && cell.write.wave < kMaxWaves &&
            cell.write.epoch >= clocks[thread.wave].fenced[cell.write.wave])
          fail(thread, site,
               "missing fence: a wgmma reads LDS with no fence.proxy.async "
               "since the write at " +
                   kernel->sites[cell.write.site].location);
      for (Shadow &cell : getShadow(address, kChunkBytes))
        ++cell.pendingReadCount;
      pendingReads[thread.wave].push_back(
          {&site, address, thread.products.committedCount});
      for (int i = 0; i < length; ++i)
        values[isTransposed ? k * count + outer - first + i
                            : (k + i) * count + outer - first] =
            decodeElement(product.element,
                          std::bit_cast<const char *>(address) + i * bytes);
    }
  }
  if (recorder)
    recorder->ldsReadBytes += count * product.k * bytes;
}

/// All lanes have the descriptors in `operands[1]`, and any registers of the
/// lhs in `operands[0]`.
void Workgroup::computeProduct(Thread &thread, const Site &site) {
  const WarpgroupProduct &product = site.warpgroupProduct;
  std::span<Thread> lanes = getWave(thread.wave);
  if (thread.wave / kWarpsPerGroup >= threads.size() / nvvm::kWarpgroupSize)
    fail(thread, site, "a wgmma needs all four warps of a warpgroup");
  if (!thread.products.hasFence)
    fail(thread, site, "missing fence: a wgmma with no wgmma.fence before it");
  for (const Thread &lane : lanes)
    if (lane.operands[1][0] != thread.operands[1][0] ||
        lane.operands[1][1] != thread.operands[1][1])
      fail(thread, site, "the descriptors of a wgmma differ between lanes");

  constexpr int kMaxK = 32, kMaxN = 256;
  std::vector<float> &values = productValues;
  values.resize(kMaxK * kWarpRows + kMaxK * kMaxN + kWarpRows * kMaxN);
  float *lhs = values.data(), *rhs = lhs + kMaxK * kWarpRows;
  float *sums = rhs + kMaxK * kMaxN;
  if (product.hasLhsRegisters) {
    int bytes = WarpgroupProduct::getBytes(product.element), run = 4 / bytes;
    for (const Thread &lane : lanes)
      for (int word = 0; word < 4; ++word)
        for (int i = 0; i < run; ++i)
          lhs[((word / 2 * 4 + lane.lane % 4) * run + i) * kWarpRows +
              word % 2 * 8 + lane.lane / 4] =
              decodeElement(product.element, reinterpret_cast<const char *>(
                                                 &lane.operands[0][word]) +
                                                 i * bytes);
  } else {
    readProductOperand(
        thread, site, thread.operands[1][0], product.isTransposed[0],
        thread.wave % kWarpsPerGroup * kWarpRows, kWarpRows, lhs);
  }
  readProductOperand(thread, site, thread.operands[1][1],
                     product.isTransposed[1], 0, product.n, rhs);
  constexpr int kRun = 8;
  for (int row = 0; row < kWarpRows; ++row) {
    for (int column = 0; column < product.n; column += kRun) {
      std::array<float, kRun> run{};
      for (int k = 0; k < product.k; ++k)
        for (int i = 0; i < kRun; ++i)
          run[i] += lhs[k * kWarpRows + row] * rhs[k * product.n + column + i];
      std::ranges::copy(run, sums + row * product.n + column);
    }
  }
  productSums = sums;
  if (recorder) {
    recorder->matrixFlops += 2 * kWarpRows * product.n * product.k;
    ++recorder->matrixInstructions;
  }
}

/// The lanes have just met, and run this in order.
uint32_t Workgroup::multiplyInWarpgroup(Thread &thread, const Site &site,
                                        uint32_t *accumulators) {
  if (thread.lane == 0)
    computeProduct(thread, site);
  const WarpgroupProduct &product = site.warpgroupProduct;
  for (int i = 0; i < product.n / 2; ++i) {
    int row = thread.lane / 4 + i / 2 % 2 * 8;
    int column = i / 4 * 8 + thread.lane % 4 * 2 + i % 2;
    float sum = productSums[row * product.n + column];
    uint32_t before = product.addsToAccumulators ? accumulators[i] : 0;
    accumulators[i] =
        product.element == WarpgroupProduct::S8
            ? before + static_cast<int32_t>(sum)
            : std::bit_cast<uint32_t>(std::bit_cast<float>(before) + sum);
  }
  return thread.products.committedCount + 1;
}

void Workgroup::finishProducts(Thread &thread, uint32_t pendingGroupCount) {
  Thread::Products &groups = thread.products;
  if (groups.committedCount - groups.finishedCount > pendingGroupCount)
    groups.finishedCount = groups.committedCount - pendingGroupCount;
  if (thread.lane != 0)
    return;
  std::erase_if(pendingReads[thread.wave], [&](const PendingRead &read) {
    if (read.group >= groups.finishedCount)
      return false;
    for (Shadow &cell : getShadow(read.address, kChunkBytes))
      --cell.pendingReadCount;
    checkRaces(thread, *read.site, read.address);
    return true;
  });
}

uint32_t hooks::multiplyInWarpgroup(Thread *thread, const Site *site,
                                    uint32_t *accumulators) {
  return thread->workgroup->multiplyInWarpgroup(*thread, *site, accumulators);
}

void hooks::fenceProducts(Thread *thread) { thread->products.hasFence = true; }

void hooks::commitProducts(Thread *thread) {
  ++thread->products.committedCount;
}

void hooks::waitForProducts(Thread *thread, uint32_t pendingGroupCount) {
  thread->workgroup->finishProducts(*thread, pendingGroupCount);
}

void hooks::checkProductIsDone(Thread *thread, const Site *site,
                               uint32_t groupCount) {
  if (groupCount > thread->products.finishedCount)
    thread->workgroup->fail(*thread, *site,
                            "missing wait: use of the accumulators of a wgmma "
                            "with no wait for its group");
}
