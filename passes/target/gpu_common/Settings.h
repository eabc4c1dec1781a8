#ifndef HLO_PASSES_TARGET_GPU_COMMON_SETTINGS_H
#define HLO_PASSES_TARGET_GPU_COMMON_SETTINGS_H

#include "passes/target/gpu_common/Options.h"
#include "passes/target/gpu_common/Policy.h"

namespace mlir::hlo::device {

// These hold for AMD and NVIDIA alike.
inline constexpr unsigned kMaxWorkgroupSize = 1024, kWorkgroupAddressSpace = 3;

enum class CallingConvention { Descriptor, Bare };

/// The options that mean the same for every vendor, checked.
struct Settings {
  /// Reports a bad option at `loc`.
  LogicalResult parse(const Options &options, StringRef chip, StringRef triple,
                      Location loc);

  std::string chipName, dataLayout;
  /// What one workgroup may use. The vendor's code sets it.
  int64_t workgroupMemoryBytes = 0;
  Policy policy;
  bool flushDenormals = false;
  /// Unset: bare in a module whose kernels are marked `llvm.bareptr`.
  std::optional<CallingConvention> callingConvention;
  unsigned indexBitwidth = 64;
  /// Zero leaves it to the kernels' own attributes.
  unsigned maxWorkgroupSize = 0;
  SmallVector<std::string> link;
};

} // namespace mlir::hlo::device

#endif // HLO_PASSES_TARGET_GPU_COMMON_SETTINGS_H
