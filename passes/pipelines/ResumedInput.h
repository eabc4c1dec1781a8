// What the ops of partly lowered IR show of its stage and target. The module's
// attributes do not suffice: a single pass leaves them, and an edit changes
// them.

#ifndef HLO_PASSES_PIPELINES_RESUMEDINPUT_H
#define HLO_PASSES_PIPELINES_RESUMEDINPUT_H

#include "mlir/IR/BuiltinOps.h"
#include "passes/target/llvm/CpuOptions.h"

namespace mlir::hlo {
/// Refuses ops that are specific to a target other than that of `pipeline`.
LogicalResult checkOpsSuitPipeline(ModuleOp module, StringRef pipeline);

/// Refuses host code that was lowered for a CPU other than `cpu`.
LogicalResult checkOpsSuitCpu(ModuleOp module, const CpuOptions &cpu);

/// Whether the host code already calls the GPU runtime.
bool hasLoweredGpuCalls(ModuleOp module);
} // namespace mlir::hlo

#endif // HLO_PASSES_PIPELINES_RESUMEDINPUT_H
