#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/ShapeToStandard/ShapeToStandard.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "passes/support/Conditional.h"
#include "passes/target/llvm/Passes.h"
#include "passes/target/math/Passes.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;

/// Upstream's passes for the ops that our own kernels never hold.
static void addUpstreamLowerings(OpPassManager &pm) {
  pm.addPass(createConvertShapeConstraintsPass());
  pm.addPass(createConvertShapeToStandardPass());
  pm.addPass(createConvertBufferizationToMemRefPass());
  pm.addPass(memref::createExpandOpsPass());
  pm.addPass(createConvertComplexToStandardPass());
  pm.addPass(createConvertMathToFuncs());
}

static bool needsUpstreamLowering(Operation *op) {
  Dialect *dialect = op->getDialect();
  if (isa_and_nonnull<complex::ComplexDialect>(dialect))
    return !isa<complex::CreateOp, complex::ReOp, complex::ImOp,
                complex::ConstantOp>(op);
  return isa_and_nonnull<shape::ShapeDialect>(dialect) ||
         isa<bufferization::CloneOp, bufferization::DeallocOp,
             memref::ReshapeOp, math::IPowIOp>(op);
}

/// An unknown CPU is reported by the conversion.
static bool hasAvx512(const hlo::CpuOptions &options) {
  auto machine = llvm::expectedToOptional(hlo::createTargetMachine(options));
  return machine && hlo::hasX86Features(**machine, "+avx512f,+avx512vl");
}

void hlo::buildHostToLLVMPipeline(OpPassManager &pm, const CpuOptions &options,
                                  ExtraLLVMPatterns extraPatterns) {
  addPassesIfAny(pm, needsUpstreamLowering, addUpstreamLowerings);
  ExpandMathPassOptions math;
  math.avx512 = hasAvx512(options);
  // Kernels are llvm.func ops already.
  OpPassManager &functions = pm.nestAny();
  functions.addPass(createExpandMathPass(math));
  functions.addPass(createLowerToBranchesPass());
  pm.addPass(createConvertToLLVMPass(options, std::move(extraPatterns)));
}
