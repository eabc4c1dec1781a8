// Holds a host's launches to the calling convention of their kernels.

#ifndef HLO_PASSES_TARGET_ROCDL_CONVENTIONS_H
#define HLO_PASSES_TARGET_ROCDL_CONVENTIONS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::hlo::rocdl {

/// Has no ops. Its attribute `hsaco.kernel_arguments`, on a module, gives the
/// number of arguments of each lowered kernel. The verifier, which runs after
/// every pass, then finds a launch that someone else lowers differently.
class HsacoDialect : public Dialect {
public:
  explicit HsacoDialect(MLIRContext *context);
  static constexpr StringLiteral getDialectNamespace() { return "hsaco"; }
  LogicalResult verifyOperationAttribute(Operation *op,
                                         NamedAttribute attribute) override;
};

/// Reports a launch that cannot pass `count` arguments under either convention.
LogicalResult checkArgumentCount(gpu::LaunchFuncOp launch, int64_t count);

/// Sets the attribute for the lowered kernels of `module` whose launches still
/// pass memrefs.
void recordArgumentCounts(ModuleOp module);

} // namespace mlir::hlo::rocdl

MLIR_DECLARE_EXPLICIT_TYPE_ID(mlir::hlo::rocdl::HsacoDialect)

#endif // HLO_PASSES_TARGET_ROCDL_CONVENTIONS_H
