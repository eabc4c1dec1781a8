// Keeps the `linalg` stage the same for every target, though sorts, FFTs and
// long general reductions have fast paths that differ between CPU and GPU.

#ifndef HLO_PASSES_LINALG_TARGETVARIANTS_H
#define HLO_PASSES_LINALG_TARGETVARIANTS_H

#include "mlir/Pass/PassManager.h"

namespace mlir::hlo {
/// Makes each op that the passes of `buildCpu` or `buildGpu` rewrite a call of
/// a function with its CPU form, whose `hlo.gpu_variant` has its GPU form.
/// `hlo-inline-target-variants` then picks one.
void addTargetVariantOutlining(OpPassManager &pm,
                               function_ref<void(OpPassManager &)> buildCpu,
                               function_ref<void(OpPassManager &)> buildGpu);
} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_TARGETVARIANTS_H
