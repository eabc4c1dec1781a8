// The instructions that involve several lanes, as NVIDIA's PTX ISA gives them.

#include "emulator/Workgroup.h"
#include "passes/target/nvvm/Chip.h"

#include <bit>
#include <optional>

using namespace mlir::hlo;
using namespace mlir::hlo::emulator;

/// Four adjacent lanes share a row of A and D, or a column of B.
static constexpr int kQuad = 4;

template <typename T>
static void multiplyInWarp(const WarpProduct &product,
                           std::span<Thread> lanes) {
  constexpr int kMaxM = 16, kN = 8, kMaxK = 32;
  using Fragment = std::array<T, sizeof(Thread::Operand) / sizeof(T)>;
  const int run = product.run, rowBlocks = product.m / 8;
  T a[kMaxM][kMaxK], b[kN][kMaxK];
  for (int lane = 0; lane < nvvm::kWarpSize; ++lane) {
    auto ownA = std::bit_cast<Fragment>(lanes[lane].operands[0]);
    auto ownB = std::bit_cast<Fragment>(lanes[lane].operands[1]);
    for (int step = 0; step < product.k / (kQuad * run); ++step) {
      for (int i = 0; i < run; ++i) {
        int k = (step * kQuad + lane % kQuad) * run + i;
        b[lane / kQuad][k] = ownB[step * run + i];
        for (int block = 0; block < rowBlocks; ++block)
          a[8 * block + lane / kQuad][k] =
              ownA[(step * rowBlocks + block) * run + i];
      }
    }
  }
  for (int lane = 0; lane < nvvm::kWarpSize; ++lane) {
    auto sums = std::bit_cast<Fragment>(lanes[lane].operands[2]);
    for (int i = 0; i < 2 * rowBlocks; ++i)
      for (int k = 0; k < product.k; ++k)
        sums[i] +=
            a[8 * (i / 2) + lane / kQuad][k] * b[2 * (lane % kQuad) + i % 2][k];
    lanes[lane].operands[2] = std::bit_cast<Thread::Operand>(sums);
  }
}

/// Lane `8 * j + i` has loaded row `i` of matrix `j`. Each lane gets two
/// adjacent elements of each matrix, or of its transpose.
static void distributeMatrices(std::span<Thread> lanes, bool isTransposed) {
  using Halves = std::array<uint16_t, sizeof(Thread::Operand) / 2>;
  std::array<Halves, nvvm::kWarpSize> rows;
  for (const Thread &thread : lanes)
    rows[thread.lane] = std::bit_cast<Halves>(thread.operands[0]);
  for (Thread &thread : lanes) {
    Halves result{};
    for (int i = 0; i < 8; ++i) {
      int row = thread.lane / kQuad, column = 2 * (thread.lane % kQuad) + i % 2;
      if (isTransposed)
        std::swap(row, column);
      result[i] = rows[8 * (i / 2) + row][column];
    }
    thread.operands[2] = std::bit_cast<Thread::Operand>(result);
  }
}

/// The lane that `shfl.sync` reads, if it lies within the segment that `clamp`
/// describes.
static std::optional<int> getShuffleSource(Site::Kind kind, int lane,
                                           int amount, int clamp) {
  amount &= 31;
  int segmentMask = clamp >> 8 & 31, first = lane & segmentMask;
  int bound = first | (clamp & 31 & ~segmentMask);
  int source = kind == Site::ShuffleUp     ? lane - amount
               : kind == Site::ShuffleDown ? lane + amount
               : kind == Site::ShuffleButterfly
                   ? lane ^ amount
                   : first | (amount & ~segmentMask);
  if (kind == Site::ShuffleUp ? source < bound : source > bound)
    return std::nullopt;
  return source;
}

const char *emulator::executeAcrossWarp(const Site &site,
                                        std::span<Thread> lanes,
                                        uint64_t active) {
  if (site.kind == Site::Matrix || site.kind == Site::LoadMatrices ||
      site.kind == Site::WholeWarp ||
      site.kind == Site::LoadTransposedMatrices) {
    if (std::popcount(active) != nvvm::kWarpSize)
      return "a matrix instruction needs all lanes of the warp to be active";
    if (site.kind == Site::WholeWarp)
      return nullptr;
    if (site.kind != Site::Matrix)
      distributeMatrices(lanes, site.kind == Site::LoadTransposedMatrices);
    else if (site.product.accumulator == WarpProduct::F64)
      multiplyInWarp<double>(site.product, lanes);
    else if (site.product.accumulator == WarpProduct::F32)
      multiplyInWarp<float>(site.product, lanes);
    else
      multiplyInWarp<uint32_t>(site.product, lanes);
    return nullptr;
  }

  uint64_t running = 0, votes = 0;
  for (const Thread &thread : lanes) {
    running |= uint64_t{thread.site != nullptr} << thread.lane;
    votes |= (thread.operands[0][1] & 1) << thread.lane;
  }
  for (Thread &thread : lanes) {
    if (!(active >> thread.lane & 1))
      continue;
    const Thread::Operand &x = thread.operands[0];
    Thread::Operand &result = thread.operands[2];
    if (site.kind == Site::ActiveMask) {
      result[0] = active;
      continue;
    }
    // The first operand is the member mask. Lanes that have ended do not count.
    uint64_t members = x[0] & running;
    if (!(members >> thread.lane & 1))
      return "the member mask of a warp instruction lacks the lane itself";
    if (members & ~active)
      return "the member mask of a warp instruction has a lane that does not "
             "reach it";
    if (site.kind == Site::Ballot) {
      result[0] = votes & members;
    } else if (site.kind == Site::VoteAll) {
      result[0] = (votes & members) == members;
    } else if (site.kind == Site::VoteAny) {
      result[0] = (votes & members) != 0;
    } else {
      std::optional<int> source =
          getShuffleSource(site.kind, thread.lane, x[2], x[3]);
      int lane = source.value_or(thread.lane);
      result[0] =
          members >> lane & 1 ? lanes[lane].operands[0][1] : kStaleRegister;
      result[1] = source.has_value();
    }
  }
  return nullptr;
}
