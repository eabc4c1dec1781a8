// What the compiler and the emulator know about each NVIDIA chip, as data.

#ifndef HLO_PASSES_TARGET_NVVM_CHIP_H
#define HLO_PASSES_TARGET_NVVM_CHIP_H

#include <string_view>

namespace mlir::hlo::nvvm {

/// Starts the last line of PTX that is built with `debug-info`. The LLVM
/// bitcode that the back end compiled follows, in Base64, for the emulator.
inline constexpr std::string_view kBitcodeComment = "\n// llvm.emulate ";

inline constexpr int kWarpSize = 32;
/// More is to be had only as dynamic shared memory.
inline constexpr int kMaxStaticSharedBytes = 48 << 10;
/// The threads that run a `wgmma` together.
inline constexpr int kWarpgroupSize = 4 * kWarpSize;
/// The longest period of the swizzles of `wgmma` and TMA, in bytes.
inline constexpr int kSwizzleAlignment = 1024;
/// The size of a TMA descriptor in 64-bit words, and its alignment in bytes.
inline constexpr int kTensorMapWordCount = 16, kTensorMapAlignment = 64;

struct Chip {
  std::string_view name;
  /// The compute capability, times ten.
  int version;
  /// The oldest PTX version that has all that we use on the chip.
  int ptxVersion;
  /// The shared memory that one workgroup may use.
  int sharedKibibytes;
  /// The most warps on one multiprocessor.
  int maxWarps;

  /// Whether its code runs only on its own compute capability.
  constexpr bool isSpecific() const { return name.ends_with('a'); }
};

/// In ascending order of `version`.
inline constexpr Chip kChips[] = {
    {"sm_75", 75, 78, 64, 32},     {"sm_80", 80, 78, 163, 64},
    {"sm_86", 86, 78, 99, 48},     {"sm_87", 87, 78, 163, 48},
    {"sm_89", 89, 84, 99, 48},     {"sm_90", 90, 78, 227, 64},
    {"sm_90a", 90, 80, 227, 64},   {"sm_100", 100, 86, 227, 64},
    {"sm_100a", 100, 86, 227, 64}, {"sm_120", 120, 87, 99, 48},
    {"sm_120a", 120, 87, 99, 48}};

/// Null if the name is unknown.
constexpr const Chip *findChip(std::string_view name) {
  for (const Chip &chip : kChips)
    if (chip.name == name)
      return &chip;
  return nullptr;
}

} // namespace mlir::hlo::nvvm

#endif // HLO_PASSES_TARGET_NVVM_CHIP_H
