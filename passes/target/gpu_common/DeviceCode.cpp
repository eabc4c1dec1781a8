#include "passes/target/gpu_common/DeviceCode.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "passes/target/math/Atan2Folder.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::device;

void device::insertDeviceCodeDialects(DialectRegistry &registry) {
  registry
      .insert<affine::AffineDialect, arith::ArithDialect,
              cf::ControlFlowDialect, complex::ComplexDialect, gpu::GPUDialect,
              LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
              scf::SCFDialect, ub::UBDialect, vector::VectorDialect>();
  registerAtan2Folder(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

/// Upstream copies strided buffers with a function of the host's runtime.
static LogicalResult expandCopy(memref::CopyOp op, PatternRewriter &b) {
  if (!isa<MemRefType>(op.getSource().getType()) ||
      !isa<MemRefType>(op.getTarget().getType()))
    return b.notifyMatchFailure(op, "is unranked");
  Location loc = op.getLoc();
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      b, loc, memref::getMixedSizes(b, loc, op.getSource()));
  SmallVector<Value> zeros(sizes.size(),
                           arith::ConstantIndexOp::create(b, loc, 0));
  SmallVector<Value> ones(sizes.size(),
                          arith::ConstantIndexOp::create(b, loc, 1));
  scf::buildLoopNest(
      b, loc, zeros, sizes, ones, [&](OpBuilder &b, Location, ValueRange at) {
        Value element = memref::LoadOp::create(b, loc, op.getSource(), at);
        memref::StoreOp::create(b, loc, element, op.getTarget(), at);
      });
  b.eraseOp(op);
  return success();
}

/// No back end has an atomic product.
static LogicalResult expandAtomicProduct(memref::AtomicRMWOp op,
                                         PatternRewriter &b) {
  if (op.getKind() != arith::AtomicRMWKind::mulf &&
      op.getKind() != arith::AtomicRMWKind::muli)
    return b.notifyMatchFailure(op, "is not a product");
  Location loc = op.getLoc();
  auto loop = memref::GenericAtomicRMWOp::create(b, loc, op.getMemref(),
                                                 op.getIndices());
  b.setInsertionPointToEnd(loop.getBody());
  memref::AtomicYieldOp::create(b, loc,
                                arith::getReductionOp(op.getKind(), b, loc,
                                                      loop.getCurrentValue(),
                                                      op.getValue()));
  b.replaceOp(op, loop);
  return success();
}

/// Upstream's loop for memref.generic_atomic_rmw compares and swaps the element
/// itself, which LLVM refuses for a float.
static void swapBitsOfFloat(LLVM::AtomicCmpXchgOp op) {
  auto type = dyn_cast<FloatType>(op.getVal().getType());
  if (!type)
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Type bits = b.getIntegerType(type.getWidth());
  for (OpOperand *operand : {&op.getCmpMutable(), &op.getValMutable()})
    operand->set(LLVM::BitcastOp::create(b, bits, operand->get()));
  op.getRes().setType(
      LLVM::LLVMStructType::getLiteral(b.getContext(), {bits, b.getI1Type()}));
  for (Operation *user : op->getUsers()) {
    Value old = user->getResult(0);
    if (old.getType() != type)
      continue;
    old.setType(bits);
    b.setInsertionPointAfter(user);
    auto cast = LLVM::BitcastOp::create(b, type, old);
    old.replaceAllUsesExcept(cast, cast);
  }
}

/// Rewrites the ops that `select` picks with patterns that need the conversion
/// driver. Costs one walk if there are none.
static LogicalResult expandSelected(gpu::GPUModuleOp module,
                                    const Policy &policy,
                                    bool (*select)(Operation *),
                                    void (*populate)(RewritePatternSet &)) {
  auto isDone = [&](Operation *op) {
    return !select(op) || policy.keeps(op->getName());
  };
  auto visit = [&](Operation *op) {
    return isDone(op) ? WalkResult::advance() : WalkResult::interrupt();
  };
  if (!module.walk(visit).wasInterrupted())
    return success();
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal(isDone);
  RewritePatternSet patterns(module.getContext());
  populate(patterns);
  return applyPartialConversion(module, target, std::move(patterns));
}

static bool isComplexArithmetic(Operation *op) {
  return isa_and_present<complex::ComplexDialect>(op->getDialect()) &&
         !isa<complex::CreateOp, complex::ReOp, complex::ImOp,
              complex::ConstantOp, complex::BitcastOp>(op);
}

/// These go first: each yields ops that a later step has to rewrite in turn.
static LogicalResult expandComplexAndLoops(gpu::GPUModuleOp module,
                                           const Policy &policy) {
  auto isAffineRegion = [](Operation *op) {
    return isa<affine::AffineForOp, affine::AffineIfOp,
               affine::AffineParallelOp, affine::AffineYieldOp>(op);
  };
  auto isParallelLoop = [](Operation *op) {
    return isa<scf::ForallOp, scf::ParallelOp>(op);
  };
  auto populateComplex = [](RewritePatternSet &patterns) {
    populateComplexToStandardConversionPatterns(patterns);
  };
  return success(
      succeeded(expandSelected(module, policy, isComplexArithmetic,
                               populateComplex)) &&
      succeeded(expandSelected(module, policy, isAffineRegion,
                               populateAffineToStdConversionPatterns)) &&
      succeeded(expandSelected(module, policy, isParallelLoop,
                               populateSCFToControlFlowConversionPatterns)));
}

static void populateVectorRewrites(RewritePatternSet &patterns) {
  using namespace vector;
  populateVectorToVectorCanonicalizationPatterns(patterns);
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorContractLoweringPatterns(patterns,
                                         VectorContractLowering::OuterProduct);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorGatherLoweringPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerReduction);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorScanLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorTransferPermutationMapLoweringPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());
}

static bool isInWorkgroupMemory(Value buffer) {
  Attribute space = cast<BaseMemRefType>(buffer.getType()).getMemorySpace();
  if (auto number = dyn_cast_or_null<IntegerAttr>(space))
    return number.getInt() == kWorkgroupAddressSpace;
  auto named = dyn_cast_or_null<gpu::AddressSpaceAttr>(space);
  return named && named.getValue() == gpu::AddressSpace::Workgroup;
}

/// Turns workgroup allocations into globals, and refuses the heap.
static LogicalResult placeAllocations(gpu::GPUModuleOp module,
                                      const Policy &policy) {
  SymbolTable symbols(module);
  IRRewriter b(module.getContext());
  LogicalResult result = success();
  module.walk([&](Operation *op) {
    if (policy.keeps(op->getName()))
      return;
    if (isa<memref::DeallocOp>(op) && isInWorkgroupMemory(op->getOperand(0)))
      return op->erase();
    if (!isa<memref::AllocOp, memref::AllocaOp>(op))
      return;
    auto type = cast<MemRefType>(op->getResult(0).getType());
    if (!isInWorkgroupMemory(op->getResult(0))) {
      if (isa<memref::AllocOp>(op))
        result = op->emitOpError(
            "would call the undefined symbol 'malloc', as a kernel has no "
            "heap; use memref.alloca, workgroup memory or an argument");
      return;
    }
    if (!type.hasStaticShape()) {
      result = op->emitOpError("needs a static size in workgroup memory; use "
                               "gpu.dynamic_shared_memory");
      return;
    }
    auto alignment = op->getAttrOfType<IntegerAttr>("alignment");
    b.clearInsertionPoint();
    auto global = memref::GlobalOp::create(
        b, op->getLoc(), "workgroup_buffer", b.getStringAttr("private"), type,
        b.getUnitAttr(), /*constant=*/false,
        alignment ? alignment : b.getI64IntegerAttr(16));
    symbols.insert(global, module.getBody()->begin());
    b.setInsertionPoint(op);
    b.replaceOpWithNewOp<memref::GetGlobalOp>(op, type, global.getSymName());
  });
  return result;
}

LogicalResult device::expandDeviceCode(gpu::GPUModuleOp module,
                                       RewritePatternSet patterns,
                                       const Policy &policy,
                                       const MathLibrary &library) {
  if (failed(policy.checkForbidden(module)) ||
      failed(expandComplexAndLoops(module, policy)) ||
      failed(checkMathChoices(module, policy, library)))
    return failure();

  affine::populateAffineExpandIndexOpsPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateExpandScalingExtTruncPatterns(patterns);
  memref::populateExpandOpsPatterns(patterns);
  memref::populateExpandStridedMetadataPatterns(patterns);
  populateGpuGlobalIdPatterns(patterns);
  populateMathRewrites(patterns, policy, library);
  populateVectorRewrites(patterns);
  patterns.add(expandAtomicProduct).add(expandCopy);
  llvm::erase_if(patterns.getNativePatterns(), [&](auto &pattern) {
    std::optional<OperationName> root = pattern->getRootKind();
    return root && policy.keeps(*root);
  });

  SmallVector<Operation *> ops;
  module.getBody()->walk([&](Operation *op) {
    if (!policy.keeps(op->getName()))
      ops.push_back(op);
  });
  // What does not converge is left over, and the conversion reports it.
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
  return success(succeeded(policy.checkForbidden(module)) &&
                 succeeded(checkMathChoices(module, policy, library)) &&
                 succeeded(placeAllocations(module, policy)));
}

void device::populateDeviceCodeConversions(const LLVMTypeConverter &converter,
                                           RewritePatternSet &patterns,
                                           const Policy &policy,
                                           const MathLibrary &library) {
  llvm::erase_if(patterns.getNativePatterns(), [](auto &pattern) {
    std::optional<OperationName> root = pattern->getRootKind();
    return pattern->getBenefit() == 1 && root &&
           llvm::is_contained({"math", "arith"}, root->getDialectNamespace());
  });
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  populateComplexToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathConversions(converter, patterns, policy, library);
  populateSCFToControlFlowConversionPatterns(patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  // Upstream prints vectors with functions of the host's runtime.
  llvm::erase_if(patterns.getNativePatterns(), [](auto &pattern) {
    std::optional<OperationName> root = pattern->getRootKind();
    return root && root->getTypeID() == TypeID::get<vector::PrintOp>();
  });
}

void device::configureDeviceCodeLegality(ConversionTarget &target,
                                         const Policy &policy) {
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addLegalOp<gpu::GPUModuleOp>();
  // It assumes its rounding mode, and does not set it.
  target.addIllegalOp<LLVM::ConstrainedFPTruncIntr>();
  if (policy.kept.empty())
    return;
  target.markUnknownOpDynamicallyLegal(
      [&policy](Operation *op) -> std::optional<bool> {
        if (policy.keeps(op->getName()))
          return true;
        return std::nullopt;
      });
}

/// Upstream orders every atomic as acquire and release, which takes fences. A
/// count in workgroup memory is read after a barrier, and needs none.
static void relaxSharedCounter(LLVM::AtomicRMWOp op) {
  if (op.use_empty() && op.getBinOp() == LLVM::AtomicBinOp::add &&
      op.getPtr().getType().getAddressSpace() == device::kWorkgroupAddressSpace)
    op.setOrdering(LLVM::AtomicOrdering::monotonic);
}

LogicalResult device::convertDeviceCode(gpu::GPUModuleOp module,
                                        const ConversionTarget &target,
                                        RewritePatternSet patterns,
                                        StringRef chip) {
  if (failed(applyPartialConversion(module, target, std::move(patterns))))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  LogicalResult result = success();
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto cast = dyn_cast<UnrealizedConversionCastOp>(op))
      casts.push_back(cast);
    else if (auto swap = dyn_cast<LLVM::AtomicCmpXchgOp>(op))
      swapBitsOfFloat(swap);
    else if (auto atomic = dyn_cast<LLVM::AtomicRMWOp>(op))
      relaxSharedCounter(atomic);
    else if (!target.isLegal(op) && (!op->hasTrait<OpTrait::IsTerminator>() ||
                                     target.isLegal(op->getParentOp())))
      result = op->emitOpError() << "cannot be lowered for " << chip;
  });
  reconcileUnrealizedCasts(casts);
  return result;
}
