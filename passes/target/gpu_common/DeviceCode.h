// The part of lowering a gpu.module to the LLVM dialect that knows no vendor.

#ifndef HLO_PASSES_TARGET_GPU_COMMON_DEVICECODE_H
#define HLO_PASSES_TARGET_GPU_COMMON_DEVICECODE_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "passes/target/gpu_common/MathOps.h"
#include "passes/target/gpu_common/Settings.h"

namespace mlir::hlo::device {

/// Adds the dialects that the functions below create ops of.
void insertDeviceCodeDialects(DialectRegistry &registry);

/// Reports the kernels whose block size or arguments the settings rule out.
LogicalResult checkSignatures(gpu::GPUModuleOp module,
                              const Settings &settings);

/// Rewrites the ops that have no direct LLVM form into ones that do, with
/// `patterns` and the common ones. Workgroup buffers become globals.
LogicalResult expandDeviceCode(gpu::GPUModuleOp module,
                               RewritePatternSet patterns, const Policy &policy,
                               const MathLibrary &library);

LowerToLLVMOptions getLoweringOptions(gpu::GPUModuleOp module,
                                      const Settings &settings);

/// Converts the upstream dialects other than `gpu`. Drops the patterns for math
/// that are in `patterns` already, as the vendors' sets include them.
void populateDeviceCodeConversions(const LLVMTypeConverter &converter,
                                   RewritePatternSet &patterns,
                                   const Policy &policy,
                                   const MathLibrary &library);

/// Makes the LLVM dialect and what `policy` keeps legal.
void configureDeviceCodeLegality(ConversionTarget &target,
                                 const Policy &policy);

/// Runs the conversion, then reports each op that is left illegal.
LogicalResult convertDeviceCode(gpu::GPUModuleOp module,
                                const ConversionTarget &target,
                                RewritePatternSet patterns, StringRef chip);

/// Reports forbidden ops, and kernels that need too much workgroup memory.
LogicalResult checkLowered(gpu::GPUModuleOp module, const Settings &settings);
LogicalResult checkWorkgroupMemory(Location loc, LLVM::LLVMFuncOp kernel,
                                   const SymbolTable &symbols,
                                   int64_t dynamicBytes,
                                   const Settings &settings);

/// An op of neither the LLVM dialect nor the vendor's, or null. The second
/// function reports it.
Operation *findUnlowered(gpu::GPUModuleOp module, StringRef vendorDialect);
LogicalResult checkTranslatable(gpu::GPUModuleOp module,
                                StringRef vendorDialect);

} // namespace mlir::hlo::device

#endif // HLO_PASSES_TARGET_GPU_COMMON_DEVICECODE_H
