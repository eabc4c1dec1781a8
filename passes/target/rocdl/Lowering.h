// The ROCDL lowering as a library, for passes and plugins of your own.
// examples/rocdl-plugin adds a pattern to it.

#ifndef HLO_PASSES_TARGET_ROCDL_LOWERING_H
#define HLO_PASSES_TARGET_ROCDL_LOWERING_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "passes/target/gpu_common/DeviceCode.h"
#include "passes/target/rocdl/Target.h"

namespace mlir::hlo::rocdl {

/// For the `getDependentDialects` of a pass that calls anything below.
void insertROCDLDependentDialects(DialectRegistry &registry);

/// Patterns and legality of one's own. Give a pattern a benefit above 2 to
/// have it replace ours.
using Customizer = function_ref<void(const Target &, LLVMTypeConverter &,
                                     RewritePatternSet &, ConversionTarget &)>;

/// All of `gpu-to-rocdl`: lowers each gpu.module in `root` for each chip.
LogicalResult lowerToROCDL(Operation *root, const Options &options,
                           Customizer customize = nullptr);

/// The rest of `gpu-to-hsaco`: replaces the lowered modules by gpu.binary ops.
LogicalResult buildBinaries(Operation *root, const Options &options);

/// Writes the files of `options.dumpDir`, if set, and leaves the IR as it is.
LogicalResult dumpBinaries(Operation *root, const Options &options);

// The steps of `lowerToROCDL` on one module, in order, for those who run the
// conversion themselves. `target` must outlive the patterns and the legality.

/// Checks the module against the chip, and expands the ops that have no direct
/// form: wave ops, inline math, narrow floats, complex numbers, n-D vectors.
LogicalResult prepareForROCDL(gpu::GPUModuleOp module, const Target &target);

/// The converter is made from `getLoweringOptions`.
void configureROCDLTypeConverter(LLVMTypeConverter &converter,
                                 const Target &target);
void configureROCDLLegality(ConversionTarget &legality, const Target &target);
void populateROCDLPatterns(LLVMTypeConverter &converter,
                           RewritePatternSet &patterns, const Target &target);

/// After the conversion: sets the attributes of the module, its functions and
/// atomics, makes stack slots private, and checks the use of LDS.
LogicalResult finishROCDL(gpu::GPUModuleOp module, const Target &target);

} // namespace mlir::hlo::rocdl

#endif // HLO_PASSES_TARGET_ROCDL_LOWERING_H
