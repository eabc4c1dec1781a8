// The passes that are settings of the simplifier.

#include "passes/frontend/simplify/Passes.h"

#include "dialects/mhlo/MhloOps.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Verifier.h"
#include "passes/frontend/import/Passes.h"
#include "passes/frontend/simplify/Calls.h"
#include "passes/frontend/simplify/Rules.h"
#include "passes/frontend/simplify/Simplifier.h"

using namespace mlir;
using namespace mlir::hlo;

namespace mlir::hlo {
#define GEN_PASS_DEF_SIMPLIFYPASS
#define GEN_PASS_DEF_STABLEHLOAGGRESSIVEFOLDERPASS
#define GEN_PASS_DEF_STABLEHLOAGGRESSIVESIMPLIFICATIONPASS
#define GEN_PASS_DEF_STABLEHLOCANONICALIZEDYNAMISMPASS
#define GEN_PASS_DEF_STABLEHLOCHECKSHAPEASSERTIONSPASS
#define GEN_PASS_DEF_STABLEHLOREFINEARGUMENTSPASS
#define GEN_PASS_DEF_STABLEHLOREFINESHAPESPASS
#define GEN_PASS_DEF_STABLEHLOTARGETINDEPENDENTOPTIMIZATIONPASS
#define GEN_PASS_REGISTRATION
#include "passes/frontend/simplify/Passes.h.inc"
} // namespace mlir::hlo

/// Enough elements for a shape, or for the padding of a window.
static constexpr int64_t kShapeLimit = 32;

/// Whether `precise` says all that `loose` does, and perhaps more sizes.
static bool refines(Type precise, Type loose) {
  auto tensor = dyn_cast<RankedTensorType>(precise);
  if (!tensor || !isa<TensorType>(loose))
    return precise == loose;
  return mergeShape(loose, tensor.getShape()) == precise;
}

LogicalResult hlo::refineArguments(func::FuncOp function, TypeRange types) {
  if (function.isExternal() ||
      !function.symbolKnownUseEmpty(function->getParentOp()))
    return emitError(function.getLoc())
           << "cannot refine the arguments of @" << function.getName()
           << ", which is called or has no body";
  if (types.size() != function.getNumArguments())
    return emitError(function.getLoc())
           << "@" << function.getName() << " has " << function.getNumArguments()
           << " arguments, but " << types.size() << " types are given";
  for (const auto &[index, from, to] :
       llvm::enumerate(function.getArgumentTypes(), types)) {
    if (!refines(to, from))
      return emitError(function.getLoc())
             << "argument " << index << " of @" << function.getName()
             << " is a " << from << ", which " << to << " does not refine";
  }
  function.getContext()->loadDialect<tensor::TensorDialect>();
  for (auto [argument, type] : llvm::zip_equal(function.getArguments(), types))
    refineType(argument, type);
  function.setType(
      function.getFunctionType().clone(types, function.getResultTypes()));
  // The new sizes may contradict an op that uses an argument.
  return verify(function);
}

/// Whether sizes have to cross the call for its callee to become static.
static bool passesSizes(Operation *call) {
  auto isDynamic = [](Type type) {
    return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
  };
  if (llvm::any_of(call->getOperandTypes(), isDynamic) ||
      llvm::any_of(call->getResultTypes(), isDynamic))
    return true;
  // JAX passes a dimension variable as a first argument that is a scalar.
  auto first = call->getNumOperands()
                   ? dyn_cast<RankedTensorType>(call->getOperand(0).getType())
                   : RankedTensorType();
  return first && !first.getRank() &&
         first.getElementType().isSignlessInteger() &&
         call->getParentOfType<ModuleOp>()->getAttr(
             "jax.uses_shape_polymorphism") ==
             BoolAttr::get(call->getContext(), true);
}

namespace {

struct SimplifyPass final : hlo::impl::SimplifyPassBase<SimplifyPass> {
  void runOnOperation() override {
    if (failed(simplify(getOperation(), {.foldLimit = kShapeLimit,
                                         .rewrite = true,
                                         .makeStatic = true,
                                         .refine = true,
                                         .checkAssertions = true})))
      signalPassFailure();
  }
};

/// A pass that converts stablehlo to mhlo, simplifies, and converts back.
template <typename Base>
struct ThroughMhlo : Base {
  using Base::Base;

  void run(const SimplifierOptions &options,
           function_ref<void(ModuleOp)> prepare = nullptr) {
    ModuleOp module = this->getOperation();
    // A program that was in mhlo stays there.
    WalkResult stablehlo = module.walk([](Operation *op) {
      return isa_and_present<stablehlo::StablehloDialect>(op->getDialect())
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    convertStablehloToMhlo(module);
    if (prepare)
      prepare(module);
    if (failed(simplify(module, options)) ||
        (stablehlo.wasInterrupted() &&
         failed(convertMhloToStablehlo(module, {.allowXlaFeatures = true}))))
      this->signalPassFailure();
  }
};

template <typename Base, bool Folds, bool Rewrites>
struct Optimization : ThroughMhlo<Base> {
  using ThroughMhlo<Base>::ThroughMhlo;

  void runOnOperation() override {
    int64_t limit = Folds ? std::max<int64_t>(this->foldOpElementLimit, 1) : 0;
    this->run({.foldLimit = limit,
               .floatFoldLimit = limit,
               .foldFloats = this->optimizeFloat,
               .rewrite = Rewrites,
               .makeStatic = Rewrites,
               .trustEffects = this->assumeNoUndeclaredSideEffects});
  }
};

struct FolderPass final
    : Optimization<hlo::impl::StablehloAggressiveFolderPassBase<FolderPass>,
                   /*Folds=*/true, /*Rewrites=*/false> {
  using Optimization::Optimization;
};

struct SimplificationPass final
    : Optimization<hlo::impl::StablehloAggressiveSimplificationPassBase<
                       SimplificationPass>,
                   /*Folds=*/false, /*Rewrites=*/true> {
  using Optimization::Optimization;
};

struct OptimizationPass final
    : Optimization<hlo::impl::StablehloTargetIndependentOptimizationPassBase<
                       OptimizationPass>,
                   /*Folds=*/true, /*Rewrites=*/true> {
  using Optimization::Optimization;
};

struct RefineShapesPass final
    : ThroughMhlo<hlo::impl::StablehloRefineShapesPassBase<RefineShapesPass>> {
  void runOnOperation() override {
    run({.foldLimit = kShapeLimit,
         .makeStatic = true,
         .refine = true,
         .checkAssertions = true},
        [this](ModuleOp module) {
          module.walk([](mhlo::CompositeOp op) {
            if (passesSizes(op))
              replaceCompositeWithCall(op);
          });
          if (failed(inlineCalls(module, passesSizes, kMaxCopiedOps)))
            signalPassFailure();
        });
  }
};

struct CanonicalizeDynamismPass final
    : ThroughMhlo<hlo::impl::StablehloCanonicalizeDynamismPassBase<
          CanonicalizeDynamismPass>> {
  void runOnOperation() override { run({.makeStatic = true}); }
};

struct CheckShapeAssertionsPass final
    : ThroughMhlo<hlo::impl::StablehloCheckShapeAssertionsPassBase<
          CheckShapeAssertionsPass>> {
  void runOnOperation() override { run({.checkAssertions = true}); }
};

struct RefineArgumentsPass final
    : hlo::impl::StablehloRefineArgumentsPassBase<RefineArgumentsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(refine(getOperation())))
      signalPassFailure();
  }

  LogicalResult refine(ModuleOp module) {
    auto entry = module.lookupSymbol<func::FuncOp>("main");
    auto functions = module.getOps<func::FuncOp>();
    if (!entry && llvm::hasSingleElement(functions))
      entry = *functions.begin();
    if (!entry)
      return emitError(module.getLoc(), "expected @main, or a single function");
    SmallVector<Type> parsed;
    for (const std::string &text : types)
      if (!parsed.emplace_back(parseType(text, &getContext())))
        return emitError(entry.getLoc()) << "'" << text << "' is no type";
    return refineArguments(entry, parsed);
  }
};

} // namespace

void hlo::registerSimplifyPasses() { registerSimplifyImplPasses(); }
