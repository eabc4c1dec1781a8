// What kernels are scheduled for: a GPU, as data.

#ifndef HLO_PASSES_GPU_GPUTARGETINFO_H
#define HLO_PASSES_GPU_GPUTARGETINFO_H

#include "mlir/IR/BuiltinOps.h"
#include "passes/target/rocdl/Chip.h"

namespace mlir::hlo::simt {

/// NVIDIA's `mma.sync`, as `matrix_instructions` names it.
constexpr llvm::StringLiteral kMmaF16 = "mma.m16n8k16.f16",
                              kMmaBF16 = "mma.m16n8k16.bf16";

/// The properties of a `#kernel.target<"gpu", ...>`.
struct GpuTargetInfo {
  /// Threads that can exchange values by `gpu.shuffle`. With 1, all exchange
  /// goes through shared memory, and any hardware width will do.
  int64_t subgroupSize = 1;
  int64_t maxThreads = 1024;
  /// For one workgroup: the limit, and what a schedule uses unless it is told
  /// otherwise. A kernel with more than `staticSharedBytes` asks for its shared
  /// memory when it is launched.
  int64_t sharedBytes = 0, defaultSharedBytes = INT64_MAX,
          staticSharedBytes = INT64_MAX;
  /// The default limit of a contraction that has a kernel to itself: what
  /// every chip has that can run the code.
  int64_t contractionSharedBytes = INT64_MAX;
  /// 32-bit registers: the most for one thread, and those of a compute unit.
  int64_t registers = 256, registerFile = 65536;
  int64_t computeUnits = 32;
  /// The dies that take consecutive workgroups in turn. Each has its own L2.
  int64_t chiplets = 1;
  int64_t gigabytesPerSecond = 400, megahertz = 1500;
  /// The most loop iterations that a thread may run in one launch.
  int64_t maxLoopSteps = INT64_MAX;
  /// Each is 4 bytes wide.
  int64_t sharedBanks = 32;
  bool hasVectorAccesses = true;
  /// From device memory to shared memory: NVIDIA's `cp.async`.
  bool hasAsyncCopies = false;
  /// The same for a whole tile at once: NVIDIA's TMA.
  bool hasTensorCopies = false;
  /// Loads that give zeros out of bounds: AMD's `buffer_load`.
  bool hasBufferLoads = false;
  SmallVector<StringRef> matrixInstructions;
  /// The chip whose table describes those, if they are AMD's.
  const rocdl::Chip *matrixChip = nullptr;

  /// What a schedule uses unless it gains by more, or is told to.
  int64_t getDefaultThreads() const {
    return std::min<int64_t>(maxThreads, 256);
  }
  int64_t getDefaultSharedBytes() const {
    return std::min(sharedBytes, defaultSharedBytes);
  }
  int64_t getContractionSharedBytes() const {
    return std::min(sharedBytes, contractionSharedBytes);
  }

  /// Every vendor allows this many workgroups along x.
  static constexpr int64_t maxWorkgroups = 65535;
  /// The widest load or store.
  static constexpr int64_t accessBytes = 16;
};

/// Describes what all of `chips` have in common, with the properties that the
/// `hlo.target` of `module` overrides. Each chip is AMD's, `sm_NN` or `vulkan`.
/// Zero leaves `subgroupSize` and `maxThreads` to the chips.
FailureOr<GpuTargetInfo> getTargetInfo(ModuleOp module,
                                       ArrayRef<std::string> chips,
                                       unsigned subgroupSize,
                                       unsigned maxThreads);

/// Writes every property to the `hlo.target` of `module`.
void setTargetInfo(ModuleOp module, const GpuTargetInfo &gpu);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_GPUTARGETINFO_H
