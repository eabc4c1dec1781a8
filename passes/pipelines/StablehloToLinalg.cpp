// The way from stablehlo to stock MLIR, for pipelines other than ours.

#include "mlir/Pass/PassManager.h"
#include "passes/frontend/expand/Passes.h"
#include "passes/frontend/import/Passes.h"
#include "passes/frontend/portable/Passes.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/linalg/LinalgBuilder.h"
#include "passes/linalg/Passes.h"
#include "passes/linalg/library/Passes.h"
#include "passes/pipelines/ConditionalLowerings.h"
#include "passes/pipelines/Passes.h"
#include "passes/target/math/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_STABLEHLOLEGALIZETOLINALGPASS
#include "passes/pipelines/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

/// The tensor whose buffer `value` is written into.
static Value findDestination(Value value) {
  while (auto result = dyn_cast<OpResult>(value)) {
    Operation *op = result.getOwner();
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
      value = writer.getTiedOpOperand(result)->get();
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      value = loop.getTiedLoopInit(result)->get();
    else if (auto loop = dyn_cast<scf::WhileOp>(op);
             loop && loop.getInits().getTypes() == loop.getResultTypes())
      value = loop.getInits()[result.getResultNumber()];
    else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      auto follow = [&](scf::YieldOp yield) {
        return findDestination(yield.getOperand(result.getResultNumber()));
      };
      Value first = follow(branch.thenYield());
      return first == follow(branch.elseYield()) ? first : value;
    } else
      break;
  }
  return value;
}

/// Copies what an iteration yields into the tensors that it was given, unless
/// it may have another size than those or than `inits`, if there are any.
static void yieldInPlace(Operation *yield, ValueRange carried,
                         ValueRange inits = {}) {
  if (yield->getOperandTypes() != carried.getTypes())
    return;
  LinalgBuilder b(OpBuilder(yield), yield->getLoc());
  auto copy = [&](Value from, Value to) {
    return linalg::CopyOp::create(b, from, to).getResult(0);
  };
  auto haveSameSizes = [&](Value x, Value y) {
    return llvm::equal(b.sizes(x), b.sizes(y), std::mem_fn(&Index::is));
  };
  SmallVector<OpOperand *> fresh;
  for (auto [i, next, current] :
       llvm::enumerate(yield->getOpOperands(), carried)) {
    auto type = dyn_cast<RankedTensorType>(current.getType());
    if (!type)
      continue;
    Value destination = findDestination(next.get());
    if (destination == current)
      continue;
    bool keepsSizes = haveSameSizes(next.get(), current) ||
                      (!inits.empty() && haveSameSizes(next.get(), inits[i]));
    if (!keepsSizes)
      continue;
    // It may be a view of another carried tensor, which is about to change.
    if (!destination.getDefiningOp<tensor::EmptyOp>())
      next.set(copy(next.get(),
                    b.empty(b.sizes(next.get()), type.getElementType())));
    fresh.push_back(&next);
  }
  for (OpOperand *next : fresh)
    next->set(copy(next->get(), carried[next->getOperandNumber()]));
}

/// Stock MLIR has no way to LLVM for the floats of 8 bits and fewer.
static bool convertsTinyFloats(Operation *op) {
  auto isTiny = [](Value value) {
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth() <= 8;
  };
  return isa<arith::ExtFOp, arith::TruncFOp>(op) &&
         (isTiny(op->getOperand(0)) || isTiny(op->getResult(0)));
}

static bool isHlo(Operation *op) {
  return llvm::is_contained<StringRef>({"mhlo", "stablehlo", "chlo", "vhlo"},
                                       op->getName().getDialectNamespace());
}

static LogicalResult reportLeftovers(Operation *root) {
  bool found = false;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isHlo(op))
      return WalkResult::advance();
    found = true;
    emitError(op->getLoc())
        << "'" << op->getName() << "' has no lowering to upstream dialects; "
        << "stablehlo-legalize-to-hlo and hlo-legalize-to-linalg lower the "
        << "rest and leave it";
    return WalkResult::skip();
  });
  return failure(found);
}

static OpPassManager buildExpansions() {
  OpPassManager pm(ModuleOp::getOperationName());
  pm.addPass(createSdyDropShardingsPass());
  pm.addPass(createExpandCompositesPass());
  pm.addNestedPass<func::FuncOp>(createChloLegalizeToHloPass());
  pm.addPass(createHloExpandQuantizedPass());
  addShapeLowering(pm);
  pm.addPass(createLowerCustomCallsPass());
  return pm;
}

namespace {
struct StablehloLegalizeToLinalg final
    : hlo::impl::StablehloLegalizeToLinalgPassBase<StablehloLegalizeToLinalg> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    insertLinalgLoweringDialects(registry);
    buildExpansions().getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(lower(getOperation())))
      signalPassFailure();
  }

  LogicalResult lower(Operation *root) {
    convertStablehloToMhlo(root);
    OpPassManager expansions = buildExpansions();
    if (isa<ModuleOp>(root) && failed(runPipeline(expansions, root)))
      return failure();

    if (failed(legalizeToLinalg(
            root, {enablePrimitiveOps, enableSparseOps, captureScalarInputs})))
      return failure();
    IRRewriter rewriter(&getContext());
    root->walk([&](Operation *op) {
      if (auto loop = dyn_cast<scf::ForOp>(op))
        yieldInPlace(loop.getBody()->getTerminator(), loop.getRegionIterArgs(),
                     loop.getInitArgs());
      else if (auto loop = dyn_cast<scf::WhileOp>(op))
        yieldInPlace(loop.getYieldOp(), loop.getAfterArguments());
      else if (convertsTinyFloats(op))
        (void)expandNarrowFloatOp(rewriter, op);
    });
    return reportLeftovers(root);
  }
};
} // namespace
