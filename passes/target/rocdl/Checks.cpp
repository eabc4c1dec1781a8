// What the back end would abort on, or the hardware get wrong, is refused here.

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/target/gpu_common/DeviceCode.h"
#include "passes/target/rocdl/Conventions.h"
#include "passes/target/rocdl/Patterns.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;

static int64_t getLength(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

/// Upstream picks an intrinsic by element type, whatever the operands' length.
static LogicalResult checkWmma(amdgpu::WMMAOp op, const Target &target) {
  if (!target.chip->isRDNA())
    return op.emitOpError() << "needs an RDNA chip, but " << target.chipName
                            << " has amdgpu.mfma instead";
  bool isRdna3 = target.chip->generation == 11;
  int64_t inputs = op.getK() * 16 / (isRdna3 ? 16 : target.waveSize);
  int64_t results = 256 / target.waveSize;
  if (isRdna3 &&
      getElementTypeOrSelf(op.getDestC()).getIntOrFloatBitWidth() == 16)
    results *= 2;
  if (getLength(op.getSourceA()) == inputs &&
      getLength(op.getDestC()) == results)
    return success();
  return op.emitOpError() << "needs inputs of " << inputs
                          << " and an accumulator of " << results
                          << " elements on " << target.chipName << " with "
                          << target.waveSize << " lanes, but has "
                          << getLength(op.getSourceA()) << " and "
                          << getLength(op.getDestC());
}

LogicalResult rocdl::checkKernels(gpu::GPUModuleOp module,
                                  const Target &target) {
  auto check = [&](Operation *op) {
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case([&](amdgpu::WMMAOp op) { return checkWmma(op, target); })
        .Case<amdgpu::MFMAOp, amdgpu::ScaledMFMAOp, amdgpu::SparseMFMAOp>(
            [&](Operation *op) -> LogicalResult {
              if (!target.chip->isRDNA())
                return success();
              return op->emitOpError()
                     << "needs a CDNA chip, but " << target.chipName
                     << " has amdgpu.wmma instead";
            })
        .Default([&](Operation *op) {
          return checkSubgroupOp(op, target.waveSize, target.chipName);
        });
  };
  bool ok = succeeded(checkSignatures(module, target));
  module.walk([&](Operation *op) {
    ok &= target.policy.keeps(op->getName()) || succeeded(check(op));
  });
  return success(ok);
}

static LogicalResult checkBlock(gpu::LaunchFuncOp launch,
                                LLVM::LLVMFuncOp kernel) {
  gpu::KernelDim3 block = launch.getBlockSizeOperandValues();
  int64_t threads = 1, limit = Chip::maxWorkgroupSize;
  for (Value size : {block.x, block.y, block.z})
    threads *=
        std::min<int64_t>(getConstantIntValue(size).value_or(1), 1 << 20);
  if (auto bound =
          kernel->getAttrOfType<IntegerAttr>("rocdl.max_flat_work_group_size"))
    limit = bound.getInt();
  if (threads <= limit)
    return success();
  return launch.emitOpError()
         << "has workgroups of " << threads << " threads, but @"
         << kernel.getName() << " allows " << limit << " (max-workgroup-size)";
}

LogicalResult rocdl::checkLaunches(ArrayRef<gpu::LaunchFuncOp> launches,
                                   gpu::GPUModuleOp module,
                                   const Target &target) {
  SymbolTable symbols(module);
  for (gpu::LaunchFuncOp launch : launches) {
    auto kernel = symbols.lookup<LLVM::LLVMFuncOp>(launch.getKernelName());
    if (!kernel)
      continue;
    if (launch.hasClusterSize())
      return launch.emitOpError()
             << "uses clusters, which " << target.chipName << " lacks";
    if (failed(checkArgumentCount(launch, kernel.getNumArguments())) ||
        failed(checkBlock(launch, kernel)))
      return failure();
    Value shared = launch.getDynamicSharedMemorySize();
    int64_t bytes = shared ? getConstantIntValue(shared).value_or(0) : 0;
    if (bytes && failed(checkWorkgroupMemory(launch.getLoc(), kernel, symbols,
                                             bytes, target)))
      return failure();
  }
  return success();
}
