// for k { acc = op(slice(a, k), slice(b, k), acc) }  =>  one linalg.generic

#include "passes/scripted/Steps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "passes/fusion/Element.h"
#include "passes/support/Nests.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::scripted;
using namespace mlir::kernel;

/// The operand through which the op that `loop` yields takes the carried
/// tensor, if each element of that depends only on its own earlier value.
static OpOperand *findAccumulator(scf::ForOp loop) {
  if (loop.getNumResults() != 1 || !loop.getRegionIterArg(0).hasOneUse() ||
      !loop.getInductionVar().getType().isIndex())
    return nullptr;
  OpOperand &use = *loop.getRegionIterArg(0).use_begin();
  auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
  if (!op || op->getNumResults() != 1 || !op->hasOneUse() ||
      op->getResult(0) != loop.getYieldedValues()[0] || !classifyElement(op) ||
      !op.payloadUsesValueFromOperand(&use))
    return nullptr;
  OpOperand *init = op.getDpsInitOperand(0);
  bool isInput =
      !op.payloadUsesValueFromOperand(init) &&
      op.getMatchingIndexingMap(&use).isPermutation() &&
      op.getMatchingIndexingMap(&use) == op.getMatchingIndexingMap(init);
  return init == &use || isInput ? &use : nullptr;
}

/// Whether the other ops of `loop` can be computed inside `update`, an element
/// at a time, with no size that is known only in the loop.
static bool canInlineProducers(scf::ForOp loop, Operation *update) {
  // A producer is copied for each of its uses.
  constexpr int64_t kMaxCopies = 256;
  DenseMap<Operation *, int64_t> copyCounts;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (isScalarOp(&op))
      continue;
    int64_t count = 1;
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        count += copyCounts.lookup(operand.getDefiningOp());
    });
    copyCounts[&op] = count;
    std::optional<ElementKind> kind = classifyElement(&op);
    auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
    bool readsSizes = linalgOp ? linalgOp.getNumReductionLoops() != 0
                               : kind == ElementKind::Compute;
    bool isStatic = llvm::all_of(op.getOperandTypes(), [](Type type) {
      return !isa<ShapedType>(type) || cast<ShapedType>(type).hasStaticShape();
    });
    if (count > kMaxCopies ||
        (&op != update &&
         (!kind || *kind > ElementKind::Compute || (readsSizes && !isStatic))))
      return false;
  }
  return true;
}

/// Replaces the loads in `root` of tensors that `loop` defines by their code.
static void inlineProducers(Operation *root, scf::ForOp loop) {
  root->walk([](tensor::ExtractOp extract) {
    OpBuilder b(extract);
    extract.replaceAllUsesWith(createLoad(b, extract.getLoc(),
                                          extract.getTensor(),
                                          toSubscripts(extract.getIndices())));
    extract.erase();
  });
  SmallVector<LoadOp> loads;
  root->walk([&](LoadOp load) {
    if (isDefinedIn(load.getBuffer(), loop))
      loads.push_back(load);
  });
  for (LoadOp load : loads) {
    OpBuilder b(load);
    auto tensor = cast<OpResult>(load.getBuffer());
    load.replaceAllUsesWith(
        buildElement(b, tensor.getOwner(),
                     Access(load).getSubscripts())[tensor.getResultNumber()]);
    load.erase();
  }
  if (!loads.empty())
    inlineProducers(root, loop);
}

/// The new op has the loop of `loop` first, and then those of `op`.
static void foldLoop(scf::ForOp loop, linalg::LinalgOp op,
                     OpOperand *accumulator, ArrayRef<int64_t> reducedExtents) {
  Location loc = op.getLoc();
  OpBuilder b(loop);
  AffineMap resultMap = op.getMatchingIndexingMap(accumulator);
  SmallVector<OpFoldResult> extents =
      getAsIndexOpFoldResult(b.getContext(), reducedExtents);
  Value length =
      arith::SubIOp::create(b, loc, loop.getUpperBound(), loop.getLowerBound());
  length = b.createOrFold<arith::MaxSIOp>(
      loc, length, arith::ConstantIndexOp::create(b, loc, 0));
  extents.insert(extents.begin(), b.createOrFold<arith::CeilDivUIOp>(
                                      loc, length, loop.getStep()));
  SmallVector<unsigned> reducedDims = {0};
  SmallVector<utils::IteratorType> iterators = {utils::IteratorType::reduction};
  for (unsigned dim : llvm::seq(op.getNumLoops())) {
    bool isParallel = resultMap.isFunctionOfDim(dim);
    iterators.push_back(isParallel ? utils::IteratorType::parallel
                                   : utils::IteratorType::reduction);
    if (!isParallel)
      reducedDims.push_back(dim + 1);
  }
  // No element of this operand is read. It gives the loops their extents.
  Value shape = tensor::EmptyOp::create(b, loc, extents, b.getI1Type());
  AffineMap maps[] = {AffineMap::getMultiDimMapWithTargets(
                          iterators.size(), reducedDims, b.getContext()),
                      resultMap.shiftDims(1)};

  auto buildBody = [&](OpBuilder &b, Location, ValueRange arguments) {
    Value step = linalg::IndexOp::create(b, loc, 0);
    loop.getInductionVar().replaceAllUsesWith(arith::AddIOp::create(
        b, loc, arith::MulIOp::create(b, loc, step, loop.getStep()),
        loop.getLowerBound()));
    for (Operation &scalar :
         llvm::make_early_inc_range(loop.getBody()->without_terminator()))
      if (isScalarOp(&scalar))
        scalar.moveBefore(b.getBlock(), b.getBlock()->end());
    Subscripts ivs;
    for (unsigned dim : llvm::seq(op.getNumLoops()))
      ivs.push_back(
          IndexExpr::of(Value(linalg::IndexOp::create(b, loc, dim + 1))));
    IRMapping mapping;
    for (OpOperand &operand : op->getOpOperands()) {
      Value element = operand.get();
      if (&operand == accumulator)
        element = arguments[1];
      else if (!op.isScalar(&operand) &&
               op.payloadUsesValueFromOperand(&operand))
        element = createLoad(
            b, loc, operand.get(),
            applyMap(b, loc, op.getMatchingIndexingMap(&operand), ivs));
      mapping.map(op.getMatchingBlockArgument(&operand), element);
    }
    for (Operation &inner : *op.getBlock())
      b.clone(inner, mapping)->walk([](linalg::IndexOp index) {
        index.setDim(index.getDim() + 1);
      });
  };
  auto folded =
      linalg::GenericOp::create(b, loc, loop.getResultTypes(), shape,
                                loop.getInitArgs(), maps, iterators, buildBody);
  copyUserAttributes(op, folded);
  inlineProducers(folded, loop);
  loop->replaceAllUsesWith(folded);
  loop.erase();
}

void scripted::foldReductionLoops(func::FuncOp function, bool forGpu) {
  // On the CPU, a large tile that takes deep steps is blocked for the caches.
  constexpr double kMaxRegisterTile = 1024, kMinBlockDepth = 32;
  for (scf::ForOp loop : collectHostOps<scf::ForOp>(function)) {
    OpOperand *accumulator = findAccumulator(loop);
    // The attributes refer to the ops and loops as they are.
    if (!accumulator || llvm::any_of(*loop.getBody(), [](Operation &op) {
          return isAnnotated(&op);
        }))
      continue;
    auto op = cast<linalg::LinalgOp>(accumulator->getOwner());
    SmallVector<int64_t> reducedExtents;
    for (auto [dim, extent] : llvm::enumerate(op.getStaticLoopRanges()))
      if (!op.getMatchingIndexingMap(accumulator).isFunctionOfDim(dim))
        reducedExtents.push_back(extent);
    if (!forGpu && estimateCount(op.getShape(accumulator)) > kMaxRegisterTile &&
        estimateCount(reducedExtents) >= kMinBlockDepth)
      continue;
    if (ShapedType::isStaticShape(reducedExtents) &&
        canInlineProducers(loop, op))
      foldLoop(loop, op, accumulator, reducedExtents);
    else
      remarkSlowPath(op.getLoc(), "ReductionLoop")
          << "each step of the loop around this op loads and stores its "
             "accumulators: the step has a dynamic size, or the loop holds an "
             "op that cannot be computed inside this one";
  }
}
