// The pieces of the ROCDL lowering that upstream lacks.

#ifndef HLO_PASSES_TARGET_ROCDL_PATTERNS_H
#define HLO_PASSES_TARGET_ROCDL_PATTERNS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "passes/target/gpu_common/SubgroupOps.h"
#include "passes/target/rocdl/Target.h"

namespace mlir::hlo::rocdl {

struct AmdSubgroup final : Subgroup {
  using Subgroup::Subgroup;
  Value shuffle(ImplicitLocOpBuilder &b, Value word,
                Value source) const override;
  Value shuffleXor(ImplicitLocOpBuilder &b, Value word,
                   unsigned mask) const override;
  Value getActiveLanes(ImplicitLocOpBuilder &b, bool isUniform) const override;
  Value readLane(ImplicitLocOpBuilder &b, Value word, Value source,
                 Value active) const override;
};

/// The sizes and ids of workgroups and clusters.
void populateGridRewrites(RewritePatternSet &patterns);

/// The `gpu.subgroup_mma_*` ops and their type.
void addMatrixTypeConversion(LLVMTypeConverter &converter,
                             const Target &target);
void populateMatrixConversions(const LLVMTypeConverter &converter,
                               RewritePatternSet &patterns,
                               const Target &target);

/// Reports each op of `module` that the chip or the settings rule out.
LogicalResult checkKernels(gpu::GPUModuleOp module, const Target &target);

/// Reports the `launches` that do not fit the lowered kernels of `module`.
LogicalResult checkLaunches(ArrayRef<gpu::LaunchFuncOp> launches,
                            gpu::GPUModuleOp module, const Target &target);

} // namespace mlir::hlo::rocdl

#endif // HLO_PASSES_TARGET_ROCDL_PATTERNS_H
