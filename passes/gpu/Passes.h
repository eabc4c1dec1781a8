// From fused loop nests to GPU kernels and the host code that launches them.

#ifndef HLO_PASSES_GPU_PASSES_H
#define HLO_PASSES_GPU_PASSES_H

#include "dialects/kernel/KernelOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/Pass.h"

namespace mlir::hlo {
#define GEN_PASS_DECL
#include "passes/gpu/Passes.h.inc"

/// Marks a `memref.get_global` that stands for the device's copy of the global.
constexpr llvm::StringLiteral kOnDeviceAttrName = "hlo.on_device";

#define GEN_PASS_REGISTRATION
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

#endif // HLO_PASSES_GPU_PASSES_H
