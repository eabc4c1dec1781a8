// What an instrumented kernel and the code that runs it share.

#ifndef HLO_EMULATOR_KERNEL_H
#define HLO_EMULATOR_KERNEL_H

#include "passes/target/rocdl/Chip.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace mlir::hlo::emulator {

class Workgroup;
struct Thread;

/// An `mma.sync` of m x 8 x k.
struct WarpProduct {
  enum Accumulator : uint8_t { F32, F64, I32 };
  int m = 0, k = 0;
  /// The elements of A or B that one register holds.
  int run = 0;
  Accumulator accumulator = F32;
};

/// A `wgmma` of 64 x n x k.
struct WarpgroupProduct {
  enum Element : uint8_t { Tf32, F16, BF16, E4M3, E5M2, S8 };
  static constexpr int getBytes(Element element) {
    return element == Tf32 ? 4 : element <= BF16 ? 2 : 1;
  }
  int n = 0, k = 0;
  Element element = F16;
  bool hasLhsRegisters = false, addsToAccumulators = true;
  /// For each operand, whether k is its major dimension in LDS.
  std::array<bool, 2> isTransposed = {};
};

/// The value of each byte as an 8-bit float.
const float *getF8Table(bool isE5M2, bool isFnuz);

/// An instruction at which a kernel calls the emulator.
struct Site {
  enum Kind : uint8_t {
    Load,
    Store,
    Atomic,
    Trap,
    Unreachable,
    // At the rest, a lane waits for others.
    Barrier,
    WaveBarrier,
    /// The end of a loop's body, where the lanes still in the loop meet.
    Reconverge,
    Ballot,
    Matrix,
    // AMD's.
    Bpermute,
    Dpp,
    Permlane16,
    Permlane16Swap,
    Permlane32Swap,
    Permlane64,
    PermlaneX16,
    ReadFirstLane,
    ReadLane,
    Shuffle,
    Swizzle,
    // NVIDIA's.
    ActiveMask,
    LoadMatrices,
    LoadTransposedMatrices,
    /// Where a warp waits until the phases of its lanes' mbarriers end.
    MbarrierWait,
    ShuffleButterfly,
    ShuffleDown,
    ShuffleIndex,
    ShuffleUp,
    VoteAll,
    VoteAny,
    /// Where all lanes must meet, before a hook.
    WholeWarp,
  };

  Kind kind;
  /// Sites are numbered in an order that control flow follows but for loops.
  uint32_t number;
  /// Of a memory access.
  uint32_t bytes = 0, alignment = 1;
  /// Of a matrix instruction: AMD's or NVIDIA's, and its work.
  const rocdl::MatrixInstruction *matrix = nullptr;
  WarpProduct product;
  WarpgroupProduct warpgroupProduct;
  uint32_t matrixFlops = 0;
  /// "file:line:column", if the IR says, and a name for the memory accessed.
  std::string location, object;
};

/// Addresses that an access through some pointer may touch.
struct Extent {
  uint64_t begin = 0, size = 0;
};

/// The size that stands for a pointer of unknown origin.
inline constexpr uint64_t kUnknownExtent = ~uint64_t{0};

/// What a kernel can read of its launch. The first two members are laid out as
/// the HSA ABI has them.
struct Dispatch {
  struct HiddenArguments {
    std::array<uint32_t, 3> blockCount;
    std::array<uint16_t, 3> blockSize;
    std::array<char, 238> rest;
  };
  struct Packet {
    uint32_t header;
    std::array<uint16_t, 4> blockSize;
    std::array<uint32_t, 3> gridSize;
    std::array<char, 40> rest;
  };

  alignas(64) HiddenArguments hidden;
  Packet packet;
  std::array<uint32_t, 3> blockId;
  char *lds;
  uint64_t dynamicLdsBytes;
  void **arguments;
  /// For each argument that is a pointer, the buffer that it points into.
  const Extent *extents;
};

struct Thread {
  /// The operands of an op across lanes: each widened to a word, or else the
  /// three vectors of a matrix instruction. The result replaces the last.
  using Operand = std::array<uint64_t, 8>;
  alignas(64) std::array<Operand, 3> operands;
  std::array<uint32_t, 3> id;
  uint32_t lane;
  const Dispatch *dispatch;
  uint64_t flops;

  // The kernel does not look at the rest.
  Workgroup *workgroup;
  uint16_t index, wave;
  /// Groups of asynchronous copies.
  uint32_t committedGroupCount;
  /// Groups of `wgmma`.
  struct Products {
    uint32_t committedCount, finishedCount;
    bool hasFence;
  } products;
  /// Where the thread waits; null before it starts and after it ends.
  const Site *site;
  void *fiber;
  Thread *next;
};

constexpr size_t getOperandOffset(int operand, int word = 0) {
  return offsetof(Thread, operands) + operand * sizeof(Thread::Operand) +
         word * sizeof(uint64_t);
}

struct Kernel {
  struct Argument {
    bool isPointer;
    /// The size of the buffer, where the IR states it.
    uint64_t knownBytes;
  };

  std::string name;
  std::string_view chipName;
  /// Null for an NVIDIA chip.
  const rocdl::Chip *amdChip = nullptr;
  int waveSize, ldsBanks, maxLdsBytes;
  std::vector<Argument> arguments;
  std::deque<Site> sites;
  /// Whether any site waits for other threads.
  bool needsFibers = false;
  /// Whether it has mbarriers, proxy fences or `wgmma`.
  bool hasClocks = false;
  /// In the LLVM IR of the shortest loop with matrix instructions.
  uint32_t loopInstructionCount = 0, loopMatrixCount = 0;
  uint64_t stackBytes = 0;
  /// Dynamic LDS starts after the static part.
  uint64_t staticLdsBytes = 0;
  /// The most that any variable in LDS asks for. It gets no more.
  uint64_t ldsAlignment = 256;
  /// log2 of a size that divides the address and length of every LDS access.
  unsigned ldsGranuleLog2 = 4;
  void (*entry)(Thread *) = nullptr;
};

/// The functions that kernels call.
namespace hooks {
/// Checks an access that must stay within `size` bytes from `base`.
void access(Thread *, const Site *, uint64_t address, uint64_t base,
            uint64_t size);
void accessLds(Thread *, const Site *, uint64_t address, uint64_t base,
               uint64_t size);
/// Checks an access through a pointer whose origin is not known.
void accessAnywhere(Thread *, const Site *, uint64_t address);
void countAccess(Thread *, const Site *, uint64_t address);
/// Returns when the other lanes or threads have come, and the op is done.
void wait(Thread *, const Site *);
void stop(Thread *, const Site *);
void printFormat(Thread *, const char *format, uint64_t size);
/// Takes `operands[0]`: the count of values, and the values.
void printValues(Thread *);
void printEnd(Thread *);
/// `vprintf`, whose `values` have their natural alignment.
void printPacked(Thread *, const char *format, const char *values);
void failAssertion(Thread *, const Site *, const char *message);
/// `ldmatrix`: each of the first `rowCount` lanes reads into `operands[0]`.
void loadMatrixRow(Thread *, const Site *, uint64_t address, uint64_t base,
                   uint64_t size, uint32_t rowCount);
/// `cp.async`, and AMD's buffer loads: the first reads into `operands[0]`, and
/// fills up with zeros.
void readCopySource(Thread *, const Site *, uint64_t address, uint64_t base,
                    uint64_t size, uint32_t byteCount);
void startCopy(Thread *, const Site *, uint64_t address, uint64_t base,
               uint64_t size);
void commitCopies(Thread *);
void waitForCopies(Thread *, uint32_t pendingGroupCount);
void initializeMbarrier(Thread *, const Site *, uint64_t address,
                        uint32_t count);
void arrive(Thread *, const Site *, uint64_t address, uint32_t count,
            uint32_t expectedBytes);
/// Follows the wait at an `MbarrierWait`.
void acquire(Thread *, const Site *);
void fenceAsyncProxy(Thread *);
/// TMA. The coordinates are in `operands[0]`.
void startTensorCopy(Thread *, const Site *, const Site *barrierSite,
                     uint64_t target, uint64_t barrier, const void *tensorMap,
                     uint32_t rank);
/// `wgmma`. Returns the count of groups that must finish before a use of the
/// accumulators, which the next hook checks.
uint32_t multiplyInWarpgroup(Thread *, const Site *, uint32_t *accumulators);
void checkProductIsDone(Thread *, const Site *, uint32_t groupCount);
void fenceProducts(Thread *);
void commitProducts(Thread *);
void waitForProducts(Thread *, uint32_t pendingGroupCount);
/// v_trig_preop_f64: a 53-bit piece of 2 / pi.
double getTwoOverPiPiece(double x, uint32_t piece);
} // namespace hooks

} // namespace mlir::hlo::emulator

#endif // HLO_EMULATOR_KERNEL_H
