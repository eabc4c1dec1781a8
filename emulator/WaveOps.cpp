// The instructions that involve several lanes, as AMD's ISA manuals give them.

#include "emulator/Workgroup.h"

#include <bit>
#include <cstring>

using namespace mlir::hlo;
using namespace mlir::hlo::emulator;
using rocdl::MatrixElement;
using rocdl::MatrixInstruction;

static constexpr int kNoLane = -1;
static constexpr const char *kUnequalInputs =
    "the inputs of a matrix instruction differ between lanes that must repeat "
    "each other";

template <typename T, size_t size>
static std::array<T, size> read(const Thread::Operand &operand) {
  std::array<T, size> values;
  std::memcpy(values.data(), operand.data(), sizeof(values));
  return values;
}

/// `results` is the length of a lane's accumulator.
template <typename T, int results>
static const char *multiply(const MatrixInstruction &instruction,
                            std::span<Thread> lanes) {
  constexpr int kMaxK = 64, kMaxWidth = 32;
  constexpr size_t kMaxInputs = sizeof(Thread::Operand) / sizeof(T);
  const rocdl::LaneLayout in = instruction.inputLayout,
                          out = instruction.accumulatorLayout;
  int distinct = in.width * in.groups;
  for (size_t lane = distinct; lane < lanes.size(); ++lane)
    for (int i : {0, 1})
      if (lanes[lane].operands[i] != lanes[lane - distinct].operands[i])
        return kUnequalInputs;

  // The rows of A are stored in the order in which lanes hold those of D.
  int slot[kMaxWidth];
  for (int group = 0; group < out.groups; ++group)
    for (int i = 0; i < results; ++i)
      slot[out.inner(group * out.width, i)] = group * results + i;
  T a[kMaxK][kMaxWidth], b[kMaxK][kMaxWidth];
  for (int group = 0; group < in.groups; ++group) {
    for (int i = 0; i < in.elements; ++i) {
      int k = in.inner(group * in.width, i);
      for (int outer = 0; outer < in.width; ++outer) {
        const Thread &thread = lanes[group * in.width + outer];
        a[k][slot[outer]] = read<T, kMaxInputs>(thread.operands[0])[i];
        b[k][outer] = read<T, kMaxInputs>(thread.operands[1])[i];
      }
    }
  }
  for (int group = 0; group < out.groups; ++group) {
    for (int outer = 0; outer < out.width; ++outer) {
      Thread::Operand &operand = lanes[group * out.width + outer].operands[2];
      std::array<T, results> sum = read<T, results>(operand);
      for (int k = 0; k < instruction.k; ++k)
        for (int i = 0; i < results; ++i)
          sum[i] += a[k][group * results + i] * b[k][outer];
      std::memcpy(operand.data(), sum.data(), sizeof(sum));
    }
  }
  return nullptr;
}

template <typename T>
static const char *multiply(const MatrixInstruction &instruction,
                            std::span<Thread> lanes) {
  int results = instruction.accumulatorLayout.elements;
  return results == 4   ? multiply<T, 4>(instruction, lanes)
         : results == 8 ? multiply<T, 8>(instruction, lanes)
                        : multiply<T, 16>(instruction, lanes);
}

static const char *multiplyInWave(const MatrixInstruction &instruction,
                                  std::span<Thread> lanes) {
  MatrixElement type = instruction.accumulator;
  return type == MatrixElement::F64   ? multiply<double, 4>(instruction, lanes)
         : type == MatrixElement::I32 ? multiply<uint32_t>(instruction, lanes)
                                      : multiply<float>(instruction, lanes);
}

/// WMMA at 64 lanes, where lanes `l` and `l + 32` share what `l` holds at 32.
/// On RDNA 3 both have all the inputs, and they take the sums in turn. On RDNA
/// 4 each has one half of every operand.
static const char *multiplyInWideWave(const MatrixInstruction &instruction,
                                      std::span<Thread> lanes, bool isRdna3) {
  constexpr int kNarrow = 32, kShare = 4;
  std::array<Thread, kNarrow> narrow;
  auto forEachWord = [&](int operand, auto visit) {
    for (int lane = 0; lane < 2 * kNarrow; ++lane) {
      auto *own = reinterpret_cast<char *>(&lanes[lane].operands[operand]);
      auto *whole =
          reinterpret_cast<char *>(&narrow[lane % kNarrow].operands[operand]);
      for (ptrdiff_t i = 0, half = lane / kNarrow; i < kShare; ++i)
        visit(own + 4 * i,
              whole + 4 * (isRdna3 ? 2 * i + half : i + kShare * half));
    }
  };
  for (int lane = 0; lane < kNarrow; ++lane) {
    narrow[lane].operands = lanes[lane].operands;
    for (int i : {0, 1})
      if (isRdna3 &&
          lanes[lane].operands[i] != lanes[lane + kNarrow].operands[i])
        return kUnequalInputs;
  }
  for (int operand = isRdna3 ? 2 : 0; operand < 3; ++operand)
    forEachWord(operand,
                [](char *own, char *whole) { std::memcpy(whole, own, 4); });
  const char *fault = multiplyInWave(instruction, narrow);
  forEachWord(2, [](char *own, char *whole) { std::memcpy(own, whole, 4); });
  return fault;
}

static int getDppSource(int lane, unsigned control, int waveSize) {
  int row = lane & ~15, laneIndex = lane & 15, amount = control & 15;
  if (control < 0x100) // quad_perm
    return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
  switch (control & ~15u) {
  case 0x100: // row_shl
    return laneIndex + amount < 16 ? lane + amount : kNoLane;
  case 0x110: // row_shr
    return laneIndex >= amount ? lane - amount : kNoLane;
  case 0x120: // row_ror
    return row | ((laneIndex - amount) & 15);
  case 0x150: // row_share
    return row | amount;
  case 0x160: // row_xmask
    return lane ^ amount;
  }
  switch (control) {
  case 0x130: // wave_shl
    return lane + 1 < waveSize ? lane + 1 : kNoLane;
  case 0x134: // wave_rol
    return (lane + 1) % waveSize;
  case 0x138: // wave_shr
    return lane - 1;
  case 0x13c: // wave_ror
    return (lane + waveSize - 1) % waveSize;
  case 0x140: // row_mirror
    return lane ^ 15;
  case 0x141: // row_half_mirror
    return lane ^ 7;
  case 0x142: // row_bcast:15
    return row - 1;
  case 0x143: // row_bcast:31
    return lane >= 32 ? 31 : kNoLane;
  }
  return kNoLane;
}

static int getSwizzleSource(int lane, unsigned pattern) {
  if (pattern & 0x8000)
    return getDppSource(lane, pattern & 0xff, 0);
  return (lane & 32) |
         ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
}

const char *emulator::executeAcrossWave(const Kernel &kernel, const Site &site,
                                        std::span<Thread> lanes,
                                        uint64_t active) {
  if (site.kind == Site::Matrix) {
    if (std::popcount(active) != kernel.waveSize)
      return "a matrix instruction needs all lanes of the wave to be active";
    return kernel.waveSize == kernel.amdChip->waveSize
               ? multiplyInWave(*site.matrix, lanes)
               : multiplyInWideWave(*site.matrix, lanes,
                                    kernel.amdChip->generation == 11);
  }

  auto isActive = [&](int lane) { return lane >= 0 && active >> lane & 1; };
  // Operand `i` of the intrinsic in `lane`.
  auto fetch = [&](int lane, int i, uint64_t ifInactive) {
    return isActive(lane) ? lanes[lane].operands[0][i] : ifInactive;
  };
  int first = std::countr_zero(active), last = kernel.waveSize - 1;
  uint64_t votes = 0;
  if (site.kind == Site::Ballot)
    for (const Thread &thread : lanes)
      votes |= fetch(thread.lane, 0, 0) << thread.lane;

  for (Thread &thread : lanes) {
    int lane = thread.lane;
    if (!isActive(lane))
      continue;
    const Thread::Operand &x = thread.operands[0];
    Thread::Operand &result = thread.operands[2];
    switch (site.kind) {
    case Site::Ballot:
      result[0] = votes;
      break;
    case Site::Bpermute: {
      int reach = kernel.amdChip->permutesAcrossHalves() ? last : 31;
      result[0] = fetch((lane & ~reach) | (x[0] >> 2 & reach), 1, 0);
      break;
    }
    case Site::Dpp: {
      // (old, source, control, row mask, bank mask, bound control)
      bool writes = (x[3] >> lane / 16) & (x[4] >> lane / 4 % 4) & 1;
      result[0] = writes ? fetch(getDppSource(lane, x[2], kernel.waveSize), 1,
                                 x[5] ? 0 : x[0])
                         : x[0];
      break;
    }
    case Site::Permlane16:
    case Site::PermlaneX16: {
      // (old, source, low selects, high selects, fetch inactive, bound control)
      int row = (lane & ~15) ^ (site.kind == Site::PermlaneX16 ? 16 : 0);
      int laneIndex = (x[2] | x[3] << 32) >> 4 * (lane & 15) & 15;
      result[0] = fetch(row | laneIndex, 1,
                        x[4]   ? kStaleRegister
                        : x[5] ? 0
                               : x[0]);
      break;
    }
    case Site::Permlane16Swap:
    case Site::Permlane32Swap: {
      // Odd rows or halves of the first trade with even ones of the second.
      int bit = site.kind == Site::Permlane16Swap ? 16 : 32;
      result[0] = lane & bit ? fetch(lane ^ bit, 1, kStaleRegister) : x[0];
      result[1] = lane & bit ? x[1] : fetch(lane ^ bit, 0, kStaleRegister);
      break;
    }
    case Site::Permlane64:
      result[0] = fetch((lane ^ 32) & last, 0, kStaleRegister);
      break;
    case Site::ReadFirstLane:
      result[0] = fetch(first, 0, kStaleRegister);
      break;
    case Site::ReadLane:
      if (x[1] != fetch(first, 1, kStaleRegister))
        return "the lanes of a wave disagree on which lane to read";
      result[0] = fetch(x[1] & last, 0, kStaleRegister);
      break;
    case Site::Shuffle:
      result[0] = fetch(x[1] & last, 0, kStaleRegister);
      break;
    case Site::Swizzle:
      if (x[1] >= 0xc000)
        return "the rotate and FFT modes of ds_swizzle are not emulated";
      result[0] = fetch(getSwizzleSource(lane, x[1]), 0, 0);
      break;
    default:
      break;
    }
  }
  return nullptr;
}
