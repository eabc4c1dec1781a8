// GPU kernels to SPIR-V, for Vulkan.

#ifndef HLO_PASSES_TARGET_SPIRV_PASSES_H
#define HLO_PASSES_TARGET_SPIRV_PASSES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace mlir {
class SPIRVTypeConverter;
} // namespace mlir

namespace mlir::hlo {
#define GEN_PASS_DECL
#include "passes/target/spirv/Passes.h.inc"

/// Rewrites the scalar ops that Vulkan lacks, or computes more loosely than the
/// StableHLO specification allows, in terms of those that it has.
void expandForVulkan(gpu::GPUFuncOp kernel);

void widenSubByteTypes(gpu::GPUFuncOp kernel);

/// Adds the types and patterns for buffers, barriers and narrow floats, in
/// place of upstream's.
void populateVulkanPatterns(SPIRVTypeConverter &converter,
                            RewritePatternSet &patterns);

#define GEN_PASS_REGISTRATION
#include "passes/target/spirv/Passes.h.inc"
} // namespace mlir::hlo

#endif // HLO_PASSES_TARGET_SPIRV_PASSES_H
