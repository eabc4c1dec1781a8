#ifndef HLO_PASSES_TARGET_ROCDL_TARGET_H
#define HLO_PASSES_TARGET_ROCDL_TARGET_H

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "passes/target/gpu_common/Settings.h"
#include "passes/target/rocdl/Chip.h"

namespace mlir::hlo::rocdl {
using namespace device;

inline constexpr StringLiteral kTriple = "amdgcn-amd-amdhsa";

/// The oldest code object version that all our chips load.
inline constexpr unsigned kCodeObjectVersion = 500;

/// On a gpu.module that is another one lowered for a further chip: the other's
/// name. Their objects go into one gpu.binary.
inline constexpr StringLiteral kVariantOfAttr = "amdgpu.variant_of";

/// One chip with its settings, all checked.
struct Target : Settings {
  /// Reports a bad setting at `loc`. `attached`, if not null, is what a module
  /// was prepared for; it fills in for options that are not given.
  static FailureOr<Target> get(const Options &options, StringRef chip,
                               Location loc,
                               ROCDL::ROCDLTargetAttr attached = {});

  /// The attribute that records the chip, wave size, denormals and `link`.
  ROCDL::ROCDLTargetAttr getAttr(MLIRContext *context) const;

  /// The subtarget features for LLVM.
  std::string getFeatures() const;

  const Chip *chip;
  int waveSize;
  /// Zero leaves it to the back end.
  unsigned wavesPerEU;
  SmallVector<std::string> extraFeatures;
};

} // namespace mlir::hlo::rocdl

#endif // HLO_PASSES_TARGET_ROCDL_TARGET_H
