// The four passes that lower lmhlo ops in place. Each op is copied to a scratch
// function, where its mhlo equivalent is lowered to Linalg and bufferized into
// the op's own outputs. The function's body replaces the op only if all went
// well.

#include "dialects/hlo/Buffers.h"
#include "dialects/lmhlo/LmhloOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/classic/buffer/Accesses.h"
#include "passes/classic/buffer/EquivalentOps.h"
#include "passes/classic/buffer/Loops.h"
#include "passes/classic/buffer/Passes.h"
#include "passes/linalg/LinalgBuilder.h"
#include "passes/linalg/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LHLOTOAFFINEPASS
#define GEN_PASS_DEF_LHLOTOGPUPASS
#define GEN_PASS_DEF_LHLOTOLINALGPASS
#define GEN_PASS_DEF_LHLOTOPARALLELLOOPSPASS
#include "passes/classic/buffer/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using linalg::LinalgOp;

namespace {
/// A scratch function, and the values of its arguments.
struct Outlined {
  Operation *op;
  StringAttr name;
  SmallVector<Value> arguments;
};
} // namespace

/// Whether the result may be built in the outputs while the inputs are read.
static bool hasSeparateOutputs(Operation *op) {
  DenseSet<Value> roots = {Value()};
  for (Value input : getReadBuffers(op))
    roots.insert(getRoot(input));
  return llvm::all_of(getWrittenBuffers(op), [&](Value output) {
    return roots.insert(getRoot(output)).second;
  });
}

static std::optional<Outlined>
outlineEquivalent(Operation *op, ModuleOp scratch, size_t number) {
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  auto b = ImplicitLocOpBuilder::atBlockEnd(op->getLoc(), scratch.getBody());
  auto function = func::FuncOp::create(
      b, "op" + std::to_string(number),
      b.getFunctionType(ValueRange(used.getArrayRef()).getTypes(), {}));
  b.setInsertionPointToStart(function.addEntryBlock());
  IRMapping mapping;
  mapping.map(used, function.getArguments());
  Operation *copy = b.clone(*op, mapping);

  bool isSeparate = hasSeparateOutputs(op);
  auto read = [&](Value buffer) { return viewBuffer(b, buffer); };
  SmallVector<std::pair<Value, Value>> writes;
  auto write = [&](Value tensor, Value buffer) {
    // With outputs that are also inputs, every read must come first.
    if (!isSeparate)
      tensor = bufferization::AllocTensorOp::create(b, getTensorType(buffer),
                                                    ValueRange(), tensor);
    writes.emplace_back(tensor, buffer);
  };
  if (emitTensorEquivalent(b, copy, {read, write})) {
    function.erase();
    return std::nullopt;
  }
  for (auto [tensor, buffer] : writes)
    bufferization::MaterializeInDestinationOp::create(
        b, Type(), tensor, buffer, /*restrict=*/isSeparate, /*writable=*/true);
  func::ReturnOp::create(b);
  copy->erase();
  return Outlined{op, function.getSymNameAttr(), used.takeVector()};
}

/// A constant tensor would become a global.
static void fillSplats(func::FuncOp function) {
  function.walk([](arith::ConstantOp op) {
    auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
    if (!splat || !isa<TensorType>(op.getType()) ||
        !splat.getElementType().isIntOrIndexOrFloat())
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value scalar =
        arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
    Value empty = tensor::EmptyOp::create(b, op.getType(), ValueRange());
    op->replaceAllUsesWith(linalg::FillOp::create(b, scalar, empty));
    op.erase();
  });
}

/// A running sum in f32 stops growing after 2^24 terms, so a long one, or one
/// of unknown length, runs in f64.
static void widenLongSum(linalg::ReduceOp op) {
  constexpr int64_t longestNarrowSum = 4096;
  Block *body = op.getBlock();
  auto add = dyn_cast<arith::AddFOp>(body->front());
  if (!add || !add.getType().isF32() || op.getNumDpsInits() != 1 ||
      add.getLhs() == add.getRhs() ||
      !llvm::all_of(add->getOperands(),
                    [&](Value term) {
                      return llvm::is_contained(body->getArguments(), term);
                    }) ||
      body->getTerminator()->getOperand(0) != add)
    return;
  SmallVector<int64_t> extents = op.getStaticLoopRanges(), summed;
  for (int64_t dim : op.getDimensions())
    summed.push_back(extents[dim]);
  if (ShapedType::isStaticShape(summed) &&
      llvm::product_of(summed) <= longestNarrowSum)
    return;

  lowering::LinalgBuilder b(OpBuilder(op), op.getLoc());
  Type narrow = b.getF32Type(), wide = b.getF64Type();
  auto sum = linalg::ReduceOp::create(
      b, op.getInputs(), b.convert(op.getInits()[0], narrow, wide),
      op.getDimensions(), [&](OpBuilder &, Location, ValueRange x) {
        Value term = arith::ExtFOp::create(b, wide, x[0]);
        linalg::YieldOp::create(b, (b.expr(x[1]) + b.expr(term)).getValue());
      });
  op->getResult(0).replaceAllUsesWith(
      b.convert(sum->getResult(0), wide, narrow));
  op.erase();
}

static LogicalResult bufferize(func::FuncOp function,
                               const FrozenRewritePatternSet &cleanUp,
                               bufferization::BufferizationState &state) {
  if (function
          .walk([](Operation *op) {
            return WalkResult(
                success(!isa<mhlo::MhloDialect>(op->getDialect())));
          })
          .wasInterrupted())
    return failure();
  fillSplats(function);
  function.walk(widenLongSum);
  bufferization::OneShotBufferizationOptions options;
  options.allowReturnAllocsFromLoops = true;
  options.memCpyFn = [](OpBuilder &b, Location loc, Value from, Value to) {
    linalg::CopyOp::create(b, loc, from, to);
    return success();
  };
  IRRewriter rewriter(function.getContext());
  if (failed(bufferization::eliminateEmptyTensors(rewriter, function)) ||
      failed(bufferization::runOneShotBufferize(function, options, state)))
    return failure();
  (void)applyPatternsGreedily(function, cleanUp);
  return success();
}

/// Replaces the op by its function's body. Constants that became globals of
/// `scratch` move to `symbols`; if there is none, the op stays.
static void inlineBody(const Outlined &outlined, SymbolTable &scratch,
                       SymbolTable *symbols) {
  auto function = scratch.lookup<func::FuncOp>(outlined.name);
  SmallVector<memref::GetGlobalOp> globals;
  function.walk([&](memref::GetGlobalOp op) { globals.push_back(op); });
  if (!globals.empty() && !symbols)
    return;
  for (memref::GetGlobalOp use : globals)
    use.setName(
        symbols->insert(scratch.lookup(use.getName())->clone(),
                        symbols->getOp()->getRegion(0).front().begin()));

  Operation *op = outlined.op;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Block &body = function.front();
  for (auto [argument, value] :
       llvm::zip_equal(body.getArguments(), outlined.arguments)) {
    // Upstream's ops take signless integers.
    argument.replaceAllUsesWith(
        argument.getType() == value.getType()
            ? value
            : UnrealizedConversionCastOp::create(b, argument.getType(), value)
                  .getResult(0));
  }
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         body.getOperations(), body.begin(),
                                         body.without_terminator().end());
  op->erase();
}

/// Lowers the ops under `root` that `select` picks. `finish` works on the
/// Linalg form of one, and may still refuse it.
static LogicalResult lower(Operation *root,
                           function_ref<bool(Operation *)> select,
                           function_ref<LogicalResult(func::FuncOp)> finish) {
  OwningOpRef<ModuleOp> scratch = ModuleOp::create(root->getLoc());
  SmallVector<Outlined> all;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isBufferComputation(op))
      return WalkResult::advance();
    if (op->getNumResults() == 0 && op->getNumOperands() != 0 &&
        llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) &&
        select(op))
      if (std::optional<Outlined> outlined =
              outlineEquivalent(op, *scratch, all.size()))
        all.push_back(std::move(*outlined));
    return WalkResult::skip();
  });
  if (all.empty())
    return success();
  if (failed(legalizeToLinalg(*scratch)))
    return failure();

  MLIRContext *context = root->getContext();
  RewritePatternSet patterns(context);
  linalg::CopyOp::getCanonicalizationPatterns(patterns, context);
  bufferization::ToBufferOp::getCanonicalizationPatterns(patterns, context);
  FrozenRewritePatternSet cleanUp(std::move(patterns));
  bufferization::BufferizationState state;
  llvm::erase_if(all, [&](const Outlined &outlined) {
    // The conversion replaces the functions whose types change.
    auto function = cast<func::FuncOp>(
        state.getSymbolTables().lookupSymbolIn(*scratch, outlined.name));
    return failed(bufferize(function, cleanUp, state)) ||
           failed(finish(function));
  });

  // A pass on a function may not add to its module.
  SymbolTable scratchSymbols(*scratch);
  SymbolTableCollection tables;
  for (const Outlined &outlined : all) {
    Operation *module = SymbolTable::getNearestSymbolTable(outlined.op);
    inlineBody(outlined, scratchSymbols,
               module && root->isAncestor(module)
                   ? &tables.getSymbolTable(module)
                   : nullptr);
  }
  return success();
}

namespace {
/// A pass that picks its ops with `select` and completes them with `finish`.
template <template <typename> class PassBase, typename Derived>
struct LoweringPass : PassBase<Derived> {
  void getDependentDialects(DialectRegistry &registry) const override {
    PassBase<Derived>::getDependentDialects(registry);
    insertLinalgLoweringDialects(registry);
  }

  void runOnOperation() override {
    if (failed(lower(this->getOperation(), Derived::select, Derived::finish)))
      this->signalPassFailure();
  }

  static bool select(Operation *) { return true; }
  static LogicalResult finish(func::FuncOp) { return success(); }
};

struct LhloToLinalg final
    : LoweringPass<hlo::impl::LhloToLinalgPassBase, LhloToLinalg> {};

struct LhloToAffine final
    : LoweringPass<hlo::impl::LhloToAffinePassBase, LhloToAffine> {
  static bool select(Operation *op) {
    return llvm::all_of(op->getOperandTypes(), [](Type type) {
      return cast<MemRefType>(type).hasStaticShape();
    });
  }

  static LogicalResult finish(func::FuncOp function) {
    IRRewriter rewriter(function.getContext());
    WalkResult result = function.walk([&](LinalgOp op) {
      rewriter.setInsertionPoint(op);
      if (failed(op.hasDynamicShape()
                     ? linalg::linalgOpToLoops(rewriter, op)
                     : linalg::linalgOpToAffineLoops(rewriter, op)))
        return WalkResult::interrupt();
      op->erase();
      return WalkResult::advance();
    });
    // Folds each affine.apply into the access that uses it.
    RewritePatternSet patterns(function.getContext());
    affine::AffineLoadOp::getCanonicalizationPatterns(patterns,
                                                      function.getContext());
    affine::AffineStoreOp::getCanonicalizationPatterns(patterns,
                                                       function.getContext());
    (void)applyPatternsGreedily(function, std::move(patterns));
    return failure(result.wasInterrupted());
  }
};

struct LhloToParallelLoops final
    : LoweringPass<hlo::impl::LhloToParallelLoopsPassBase,
                   LhloToParallelLoops> {
  static bool select(Operation *op) {
    return isa<lmhlo::ReduceOp, lmhlo::ReduceWindowOp,
               lmhlo::SelectAndScatterOp>(op);
  }

  static LogicalResult finish(func::FuncOp function) {
    function.walk(convertToParallelLoops);
    return success();
  }
};

struct LhloToGpu final : LoweringPass<hlo::impl::LhloToGpuPassBase, LhloToGpu> {
  static LogicalResult finish(func::FuncOp function) {
    // Any other loop would be the host's.
    if (llvm::any_of(function.front(), [](Operation &op) {
          return op.getNumRegions() && !isa<LinalgOp>(op);
        }))
      return failure();
    for (LinalgOp op : llvm::to_vector(function.getOps<LinalgOp>()))
      convertToLaunch(op);
    return success();
  }
};
} // namespace
