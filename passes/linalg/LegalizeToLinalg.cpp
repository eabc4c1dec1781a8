#include "dialects/kernel/KernelOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "passes/linalg/Decompose.h"
#include "passes/linalg/DotAlgorithm.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Random.h"
#include "passes/linalg/Regions.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/linalg/scalar/ResultAccuracy.h"
#include "passes/support/Precision.h"
#include "passes/support/Signature.h"
#include "passes/support/Switches.h"
#include "passes/support/UserAttributes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LEGALIZETOLINALGPASS
#include "passes/linalg/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

void hlo::populateHloToLinalgPatterns(const TypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      LinalgLoweringOptions options) {
  Lowerings lowerings(converter, patterns, options);
  lowerings.isLastResort = true;
  addCollectiveLowerings(lowerings);
  addContractionLowerings(lowerings);
  addControlFlowLowerings(lowerings);
  addDataMovementLowerings(lowerings);
  addElementwiseLowerings(lowerings);
  addFftLowerings(lowerings);
  addIndexingLowerings(lowerings);
  addLinearAlgebraLowerings(lowerings);
  addRandomLowerings(lowerings);
  addReductionLowerings(lowerings);
  addSortLowerings(lowerings);
  lowerings.isLastResort = false;
  lowerings.benefit = overridingBenefit - 1;
  addShapeArithmeticLowerings(lowerings);
}

void hlo::insertLinalgLoweringDialects(DialectRegistry &registry) {
  registry.insert<
      affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
      complex::ComplexDialect, func::FuncDialect, kernel::KernelDialect,
      linalg::LinalgDialect, math::MathDialect, memref::MemRefDialect,
      scf::SCFDialect, tensor::TensorDialect>();
}

/// Whether the lowering of `op` copies ops that have no scalar form into the
/// body of a loop nest.
static bool hasTensorBody(Operation *op) {
  if (auto call = dyn_cast<mhlo::CustomCallOp>(op))
    return !call.getCalledComputations().empty();
  return !isa<mhlo::CaseOp, mhlo::IfOp, mhlo::WhileOp>(op) &&
         !llvm::all_of(op->getRegions(), [](Region &region) {
           return region.empty() || isScalarRegion(region);
         });
}

namespace {
/// Which steps a program needs, so that it pays for no other.
struct Needs {
  explicit Needs(Operation *root) {
    root->walk([&](Operation *op) {
      fusionRegions |= isa<mhlo::FusionOp>(op);
      userAttributes = userAttributes || !getUserAttributes(op).empty();
      if (auto function = dyn_cast<func::FuncOp>(op))
        flattening |=
            llvm::any_of(llvm::concat<const Type>(function.getArgumentTypes(),
                                                  function.getResultTypes()),
                         llvm::IsaPred<TupleType>);
      if (!isLoweredToLinalg(op)) {
        conversion = conversion || needsSignlessTypes(op);
        return;
      }
      conversion = true;
      flattening |=
          llvm::any_of(op->getResultTypes(), llvm::IsaPred<TupleType>);
      randomState |= isa<mhlo::RngOp, mhlo::XlaRngGetAndUpdateStateOp>(op);
      tensorBodies |= hasTensorBody(op);
    });
  }

  bool conversion = false, flattening = false, randomState = false,
       tensorBodies = false, fusionRegions = false, userAttributes = false;
};
} // namespace

/// Each `algorithm` and `result_accuracy` is met, or is an error.
static LogicalResult applyAccuracyAttributes(Operation *root) {
  bool isMet = true;
  root->walk([&](Operation *op) {
    auto dot = dyn_cast<mhlo::DotGeneralOp>(op);
    isMet &= succeeded(dot ? expandDotAlgorithm(dot) : checkResultAccuracy(op));
  });
  return success(isMet);
}

/// An op in the region of `fusion` that XLA, too, runs as several kernels.
static Operation *findMultiKernelOp(mhlo::FusionOp fusion) {
  for (Operation &op : fusion.getFusedComputation().getOps())
    if (isa<mhlo::CustomCallOp, mhlo::FftOp, mhlo::RngBitGeneratorOp,
            mhlo::RngOp, mhlo::ScatterOp, mhlo::SortOp, mhlo::TopKOp>(op))
      return &op;
  return nullptr;
}

/// Gives the ops of each `mhlo.fusion` a common `hlo.fusion_region`, and the
/// attributes of the fusion op.
static LogicalResult markFusionRegions(Operation *root) {
  int64_t nextIndex = 0;
  SmallVector<mhlo::FusionOp> fusions;
  root->walk([&](Operation *op) {
    if (auto index = op->getAttrOfType<IntegerAttr>(kFusionRegionAttrName))
      nextIndex = std::max(nextIndex, index.getValue().getSExtValue() + 1);
    if (auto fusion = dyn_cast<mhlo::FusionOp>(op); fusion && isTensorOp(op))
      fusions.push_back(fusion);
  });
  // An outer region comes later, and so takes the ops of an inner one.
  for (mhlo::FusionOp fusion : fusions) {
    Operation *obstacle = findMultiKernelOp(fusion);
    if (obstacle && fusion.getFusionKind())
      emitWarning(fusion.getLoc())
          << "this fusion of XLA's may become several kernels, since it has '"
          << obstacle->getName() << "'";
    else
      fusion->setDiscardableAttr(
          kFusionRegionAttrName,
          Builder(fusion).getI64IntegerAttr(nextIndex++));
    if (failed(verifyUserAttributes(fusion)))
      return failure();
    SmallVector<NamedAttribute, 2> attributes = getUserAttributes(fusion);
    for (NamedAttribute named : attributes)
      fusion->removeDiscardableAttr(named.getName());
    SmallVector<Operation *> ops;
    fusion.getFusedComputation().walk(
        [&](Operation *op) { ops.push_back(op); });
    if (failed(distributeUserAttributes(attributes, fusion.getLoc(), ops)))
      return failure();
  }
  return success();
}

static void decompose(Operation *root, bool fastPaths) {
  RewritePatternSet patterns(root->getContext());
  populateBatchNormInferencePatterns(patterns);
  populateBatchNormTrainingPatterns(patterns);
  populateDotToDotGeneralPatterns(patterns);
  populateDynamicCustomCallPatterns(patterns, fastPaths);
  populateSequentialPatterns(patterns);
  populateTorchIndexSelectToGatherPatterns(patterns);
  walkAndApplyPatterns(root, std::move(patterns));
}

/// Removes casts that undo each other, and the scalars that folding left over.
static void cleanUp(Operation *root) {
  SmallVector<UnrealizedConversionCastOp> casts;
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (auto cast = dyn_cast<UnrealizedConversionCastOp>(op))
      casts.push_back(cast);
    else if (op->use_empty() && op->getNumResults() == 1 &&
             (!isa<ShapedType>(op->getResult(0).getType()) ||
              isa<arith::ConstantOp, tensor::FromElementsOp>(op)) &&
             isOpTriviallyDead(op) && op->getNumRegions() == 0)
      op->erase();
  });
  reconcileUnrealizedCasts(casts);
}

static void recordHighestPrecision(Operation *root) {
  Attribute highest =
      mhlo::PrecisionAttr::get(root->getContext(), mhlo::Precision::HIGHEST);
  root->walk([&](Operation *op) {
    if (!isa<mhlo::DotOp, mhlo::DotGeneralOp, mhlo::RaggedDotOp,
             mhlo::ConvolutionOp, mhlo::DynamicConvOp>(op))
      return;
    auto precisions = op->getAttrOfType<ArrayAttr>("precision_config");
    auto function = op->getParentOfType<FunctionOpInterface>();
    if (function && precisions && llvm::is_contained(precisions, highest))
      function->setAttr(kKeepSubnormalsAttrName,
                        UnitAttr::get(op->getContext()));
  });
}

LogicalResult hlo::legalizeToLinalg(
    Operation *root, LinalgLoweringOptions options,
    function_ref<void(const TypeConverter &, RewritePatternSet &)>
        addPatterns) {
  Needs needs(root);
  if (!needs.conversion && !needs.flattening)
    return success();
  // A pass on one function may not change what other functions see of it.
  bool keepsSignatures = isa<FunctionOpInterface>(root);

  UserAttributeTracker tracker;
  if (needs.fusionRegions && failed(markFusionRegions(root)))
    return failure();
  if ((needs.fusionRegions || needs.userAttributes) &&
      failed(tracker.markOps(root)))
    return failure();
  recordHighestPrecision(root);
  if (failed(applyAccuracyAttributes(root)))
    return failure();
  decompose(root, options.fastPaths);
  if (needs.flattening) {
    flattenTuplesInOps(root);
    if (!keepsSignatures)
      flattenTuplesInSignatures(root);
  }
  if (auto module = dyn_cast<ModuleOp>(root)) {
    if (needs.randomState)
      declareRandomState(module);
    if (llvm::any_of(module.getOps<func::FuncOp>(), needsSignlessTypes))
      recordSignatures(module);
  }

  SignlessTypeConverter converter;
  RewritePatternSet patterns(root->getContext());
  populateHloToLinalgPatterns(converter, patterns, options);
  populateSignlessTypePatterns(converter, patterns);
  if (addPatterns)
    addPatterns(converter, patterns);

  // An mhlo op is neither legal nor illegal: it is lowered if it can be.
  ConversionTarget target(*root->getContext());
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) -> std::optional<bool> {
        if (isLoweredToLinalg(op))
          return std::nullopt;
        if (keepsSignatures &&
            (op == root || isa<func::CallOp, func::ReturnOp>(op)))
          return true;
        return !needsSignlessTypes(op);
      });
  ConversionConfig config;
  config.buildMaterializations = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  // An op that was copied into a loop nest may turn out to have no lowering.
  config.allowPatternRollback = needs.tensorBodies;
  if (failed(applyPartialConversion(root, target, std::move(patterns), config)))
    return failure();

  cleanUp(root);
  if (needs.tensorBodies)
    expandTensorBodies(root);
  kernel::replaceSwitchesByIfs(root);
  return tracker.restoreAttributes(root, /*erasesDeadCode=*/false);
}

namespace {
struct LegalizeToLinalg final
    : hlo::impl::LegalizeToLinalgPassBase<LegalizeToLinalg> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    insertLinalgLoweringDialects(registry);
  }

  void runOnOperation() override {
    if (failed(legalizeToLinalg(getOperation(),
                                {enablePrimitiveOps, enableSparseOps,
                                 captureScalarInputs, fastPaths})))
      signalPassFailure();
  }
};
} // namespace
