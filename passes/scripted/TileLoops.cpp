// The loops that `tile_using_for` and `tile_using_forall` create.

#include "passes/scripted/Steps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::scripted;
using affine::makeComposedFoldedAffineApply;

bool scripted::updatesLoopTile(Operation *op) {
  if (isa<tensor::InsertSliceOp, tensor::InsertOp, kernel::LaunchOp>(op))
    return false;
  return llvm::any_of(
      cast<DestinationStyleOpInterface>(op).getDpsInits(), [](Value init) {
        while (auto slice = init.getDefiningOp<tensor::ExtractSliceOp>())
          init = slice.getSource();
        return isa<BlockArgument>(init) &&
               isa<scf::ForOp>(init.getParentBlock()->getParentOp());
      });
}

//===----------------------------------------------------------------------===//
// Parallel loops
//===----------------------------------------------------------------------===//

namespace {
/// A tensor that a loop carries.
struct CarriedTensor {
  /// The values that it has within an iteration.
  SetVector<Value> versions;
  /// The slices and transfers of those.
  SmallVector<Operation *> accesses;
  /// For each parallel loop, the dimension that it cuts into tiles.
  SmallVector<unsigned> tiledDims;
};
} // namespace

/// Fails unless the loop only reads and updates parts of `argument`.
static std::optional<CarriedTensor> traceCarried(scf::ForOp loop,
                                                 BlockArgument argument) {
  if (!isa<RankedTensorType>(argument.getType()))
    return std::nullopt;
  CarriedTensor carried;
  carried.versions.insert(argument);
  SmallPtrSet<OpOperand *, 4> expectedYields, actualYields;
  expectedYields.insert(loop.getTiedLoopYieldedValue(argument));
  for (size_t i = 0; i < carried.versions.size(); ++i) {
    for (OpOperand &use : carried.versions[i].getUses()) {
      Operation *user = use.getOwner();
      if (auto inner = dyn_cast<scf::ForOp>(user)) {
        BlockArgument tied = inner.getTiedLoopRegionIterArg(&use);
        carried.versions.insert(tied);
        carried.versions.insert(inner.getTiedLoopResult(&use));
        expectedYields.insert(inner.getTiedLoopYieldedValue(tied));
      } else if (isa<scf::YieldOp>(user)) {
        actualYields.insert(&use);
      } else if (isa<tensor::ExtractSliceOp, vector::TransferReadOp>(user)) {
        carried.accesses.push_back(user);
      } else if (isa<tensor::InsertSliceOp, vector::TransferWriteOp>(user) &&
                 use.getOperandNumber() == 1 &&
                 !isa<vector::MaskOp>(user->getParentOp())) {
        carried.accesses.push_back(user);
        carried.versions.insert(user->getResult(0));
      } else {
        return std::nullopt;
      }
    }
  }
  if (expectedYields != actualYields)
    return std::nullopt;
  return carried;
}

/// Whether `access` stays within [iv, iv + step) along `dim`.
static bool staysInTile(Operation *access, unsigned dim, Value iv,
                        int64_t step) {
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(access))
    return slice.getMixedOffsets()[dim] == OpFoldResult(iv) &&
           isOneInteger(slice.getMixedStrides()[dim]) &&
           findUpperBound(slice.getMixedSizes()[dim]).value_or(INT64_MAX) <=
               step;
  auto transfer = cast<VectorTransferOpInterface>(access);
  return transfer.getIndices()[dim] == iv &&
         transfer.getTransferChunkAccessed()[dim] <= step;
}

static std::optional<unsigned> findTiledDim(const CarriedTensor &carried,
                                            scf::ForOp loop) {
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  auto type = cast<ShapedType>(carried.versions[0].getType());
  for (unsigned dim : llvm::seq(type.getRank()))
    if (step && !carried.accesses.empty() &&
        llvm::all_of(carried.accesses, [&](Operation *access) {
          return staysInTile(access, dim, loop.getInductionVar(), *step);
        }))
      return dim;
  return std::nullopt;
}

/// The loop that is all of the body of `loop`, but for sizes and slices.
static scf::ForOp findPerfectlyNested(scf::ForOp loop, scf::ForOp outermost) {
  auto inner = dyn_cast_or_null<scf::ForOp>(
      loop.getBody()->getTerminator()->getPrevNode());
  if (!inner || !llvm::equal(inner.getInitArgs(), loop.getRegionIterArgs()) ||
      !llvm::equal(inner.getResults(), loop.getYieldedValues()) ||
      isDefinedIn(inner.getLowerBound(), outermost) ||
      isDefinedIn(inner.getUpperBound(), outermost))
    return nullptr;
  bool isPerfect =
      llvm::all_of(loop.getBody()->without_terminator(), [&](Operation &op) {
        return &op == inner || isScalarOp(&op) ||
               isa<tensor::ExtractSliceOp, tensor::EmptyOp>(op);
      });
  return isPerfect ? inner : nullptr;
}

/// A few large tiles are better off in turn, each on all threads or workgroups.
static bool isWorthParallelizing(ArrayRef<scf::ForOp> band, Type carriedType) {
  constexpr double kMinTiles = 16, kManyTiles = 256, kSmallTile = 128 * 128;
  double tileCount = 1;
  for (scf::ForOp loop : band)
    tileCount *= kernel::estimateTrips(loop);
  double size = kernel::estimateCount(cast<ShapedType>(carriedType).getShape());
  return tileCount >= kManyTiles ||
         (tileCount >= kMinTiles && size <= tileCount * kSmallTile);
}

static void clearOffset(OpBuilder &b, Operation *access, unsigned dim) {
  Value zero = arith::ConstantIndexOp::create(b, access->getLoc(), 0);
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(access))
    return access->setOperand(slice.getIndexOfDynamicOffset(dim), zero);
  access->setOperand(cast<VectorTransferOpInterface>(access)
                             .getIndices()
                             .getBeginOperandIndex() +
                         dim,
                     zero);
}

static void replaceWithForall(ArrayRef<scf::ForOp> band,
                              ArrayRef<CarriedTensor> tensors) {
  scf::ForOp outermost = band.front();
  Location loc = outermost.getLoc();
  IRRewriter b(outermost);
  AffineExpr x, y;
  bindDims(b.getContext(), x, y);
  auto steps = llvm::map_to_vector(band, [](scf::ForOp loop) {
    return *getConstantIntValue(loop.getStep());
  });
  SmallVector<OpFoldResult> counts, origins;
  for (auto [index, step] : llvm::enumerate(steps)) {
    scf::ForOp loop = band[index];
    counts.push_back(makeComposedFoldedAffineApply(
        b, loc, (x - y).ceilDiv(step),
        {loop.getUpperBound(), loop.getLowerBound()}));
  }
  auto forall = scf::ForallOp::create(b, loc, counts, outermost.getInitArgs(),
                                      /*mapping=*/std::nullopt);
  outermost->replaceAllUsesWith(forall);
  outermost->moveBefore(forall.getTerminator());
  b.setInsertionPoint(outermost);
  for (auto [index, step] : llvm::enumerate(steps))
    origins.push_back(makeComposedFoldedAffineApply(
        b, loc, x * step + y,
        {forall.getInductionVar(index),
         scf::ForOp(band[index]).getLowerBound()}));

  for (auto [index, carried] : llvm::enumerate(tensors)) {
    b.setInsertionPoint(forall);
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(b, loc, forall.getOutputs()[index]);
    SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
    SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
    b.setInsertionPoint(outermost);
    for (auto [dim, origin, step] :
         llvm::zip(carried.tiledDims, origins, steps)) {
      offsets[dim] = origin;
      sizes[dim] = affine::makeComposedFoldedAffineMin(
          b, loc,
          AffineMap::get(2, 0, {x - y, b.getAffineConstantExpr(step)},
                         b.getContext()),
          {sizes[dim], origin});
      for (Operation *access : carried.accesses)
        clearOffset(b, access, dim);
    }
    Value whole = forall.getRegionIterArgs()[index];
    Value tile =
        tensor::ExtractSliceOp::create(b, loc, whole, offsets, sizes, strides);
    outermost.getInitArgsMutable()[index].set(tile);
    outermost.getResult(index).setType(tile.getType());
    for (Value version : carried.versions)
      version.setType(tile.getType());
    b.setInsertionPointToEnd(forall.getTerminator().getBody());
    tensor::ParallelInsertSliceOp::create(b, loc, outermost.getResult(index),
                                          whole, offsets, sizes, strides);
  }

  for (auto [index, origin] : llvm::enumerate(origins)) {
    scf::ForOp loop = band[index];
    b.setInsertionPoint(loop);
    SmallVector<Value> arguments = {
        getValueOrCreateConstantIndexOp(b, loc, origin)};
    llvm::append_range(arguments, loop.getInitArgs());
    Operation *yield = loop.getBody()->getTerminator();
    b.inlineBlockBefore(loop.getBody(), loop, arguments);
    b.replaceOp(loop, yield->getOperands());
    b.eraseOp(yield);
  }
}

/// Replaces `outermost` and the parallel loops that are perfectly nested in it.
static void parallelizeBand(scf::ForOp outermost, bool isInForall) {
  if (!outermost.getNumResults() ||
      !outermost.getInductionVar().getType().isIndex())
    return;
  SmallVector<CarriedTensor> tensors;
  for (BlockArgument argument : outermost.getRegionIterArgs()) {
    std::optional<CarriedTensor> carried = traceCarried(outermost, argument);
    if (!carried)
      return;
    tensors.push_back(std::move(*carried));
  }
  SmallVector<scf::ForOp> band;
  for (scf::ForOp loop = outermost; loop;
       loop = findPerfectlyNested(loop, outermost)) {
    auto dims = llvm::map_to_vector(tensors, [&](const CarriedTensor &carried) {
      return findTiledDim(carried, loop);
    });
    if (llvm::is_contained(dims, std::nullopt))
      break;
    for (auto [carried, dim] : llvm::zip(tensors, dims))
      carried.tiledDims.push_back(*dim);
    band.push_back(loop);
  }
  if (!band.empty() && isMemoryEffectFree(outermost) &&
      (isInForall || isWorthParallelizing(band, outermost.getResultTypes()[0])))
    replaceWithForall(band, tensors);
}

void scripted::parallelizeTileLoops(func::FuncOp function, bool forGpu) {
  // A band's inner loops are erased, so each visit finds its loops anew.
  auto visit = [&](auto &self, Operation *parent, bool isInForall) -> void {
    auto forall = dyn_cast<scf::ForallOp>(parent);
    if (isa<gpu::LaunchOp>(parent) ||
        (forall && (!forGpu || isMappedToThreads(forall))))
      return;
    isInForall |= static_cast<bool>(forall);
    for (Region &region : parent->getRegions()) {
      for (auto loop : llvm::to_vector(region.getOps<scf::ForOp>()))
        parallelizeBand(loop, isInForall);
      for (Operation &op : region.getOps())
        self(self, &op, isInForall);
    }
  };
  visit(visit, function, /*isInForall=*/false);
}

//===----------------------------------------------------------------------===//
// The order of tiles
//===----------------------------------------------------------------------===//

/// The values that the indices of `op` are computed from within `scope`.
static SetVector<Value> findIndexSources(Operation *op, Operation *scope) {
  SetVector<Value> sources(llvm::from_range, op->getOperands().drop_front());
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *producer = sources[next].getDefiningOp())
      if (isScalarOp(producer) && scope->isAncestor(producer))
        sources.insert_range(producer->getOperands());
  return sources;
}

/// For each loop of `forall`, the elements that a step of it brings in.
static SmallVector<double> estimateNewElements(scf::ForallOp forall) {
  SmallVector<double> counts(forall.getRank());
  forall.walk([&](Operation *op) {
    if (!isa<tensor::ExtractSliceOp, vector::TransferReadOp>(op))
      return;
    SetVector<Value> sources = findIndexSources(op, forall);
    double count = 1;
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
      for (OpFoldResult size : slice.getMixedSizes())
        count *= kernel::estimateCount(
            findUpperBound(size).value_or(ShapedType::kDynamic));
    else
      count = llvm::product_of(
          cast<VectorTransferOpInterface>(op).getTransferChunkAccessed());
    for (Operation *outer = op; outer != forall; outer = outer->getParentOp())
      if (auto loop = dyn_cast<scf::ForOp>(outer))
        if (sources.contains(loop.getInductionVar()))
          count *= kernel::estimateTrips(loop);
    for (auto [total, iv] : llvm::zip(counts, forall.getInductionVars()))
      total += sources.contains(iv) ? count : 0;
  });
  return counts;
}

static void setUpperBounds(scf::ForallOp forall,
                           ArrayRef<OpFoldResult> bounds) {
  auto [constants, values] = decomposeMixedValues(bounds);
  forall.setStaticUpperBound(constants);
  forall.getDynamicUpperBoundMutable().assign(values);
}

void scripted::orderTileLoops(func::FuncOp function) {
  // A smaller gain does not make up for leaving the order of memory.
  constexpr double kMinGain = 1.5;
  for (scf::ForallOp forall : collectHostOps<scf::ForallOp>(function)) {
    if (forall.getRank() < 2 || !forall.isNormalized())
      continue;
    SmallVector<double> counts = estimateNewElements(forall);
    unsigned best = llvm::min_element(counts) - counts.begin();
    if (counts[best] * kMinGain >= counts.back())
      continue;
    SmallVector<OpFoldResult> bounds = forall.getMixedUpperBound();
    std::swap(bounds[best], bounds.back());
    setUpperBounds(forall, bounds);
    forall.removeMappingAttr();
    Value first = forall.getInductionVar(best);
    Value last = forall.getInductionVars().back();
    auto uses = llvm::to_vector(llvm::make_pointer_range(first.getUses()));
    last.replaceAllUsesWith(first);
    for (OpOperand *use : uses)
      use->set(last);
  }
}

//===----------------------------------------------------------------------===//
// Peeling
//===----------------------------------------------------------------------===//

/// The size of a small tile along the loop of `iv`, if the last may be partial.
static affine::AffineMinOp findSmallTileSize(Value iv) {
  // The code for a dynamic extent is efficient on a longer one.
  constexpr int64_t kMaxTileSize = 64;
  for (Operation *user : iv.getUsers())
    if (auto size = dyn_cast<affine::AffineMinOp>(user))
      if (findUpperBound(size.getResult()).value_or(INT64_MAX) <= kMaxTileSize)
        return size;
  return nullptr;
}

/// Whether `size` is `fullSize` wherever `iv` is at most `lastIndex`.
static bool isFullUpTo(OpBuilder &b, affine::AffineMinOp size, int64_t fullSize,
                       Value iv, OpFoldResult lastIndex) {
  Operation *loop = iv.getParentBlock()->getParentOp();
  SmallVector<OpFoldResult> operands;
  for (Value operand : size.getOperands()) {
    if (operand != iv && isDefinedIn(operand, loop))
      return false;
    operands.push_back(operand == iv ? lastIndex : operand);
  }
  AffineMap map = size.getMap();
  return llvm::all_of(llvm::seq(map.getNumResults()), [&](unsigned index) {
    std::optional<kernel::IndexExpr> bound =
        kernel::IndexExpr::of(map.getResult(index), map.getNumDims(),
                              kernel::toSubscripts(size.getOperands()));
    return bound && !bound->hasDivision() && bound->getCoefficient(iv) <= 0 &&
           ValueBoundsConstraintSet::compare(
               makeComposedFoldedAffineApply(b, size.getLoc(),
                                             map.getSubMap({index}), operands),
               ValueBoundsConstraintSet::GE,
               OpFoldResult(b.getIndexAttr(fullSize)));
  });
}

static void setUpperBound(scf::ForallOp forall, unsigned dim,
                          OpFoldResult bound) {
  SmallVector<OpFoldResult> bounds = forall.getMixedUpperBound();
  bounds[dim] = bound;
  setUpperBounds(forall, bounds);
}

static bool peelForall(scf::ForallOp forall, unsigned dim) {
  Value iv = forall.getInductionVar(dim);
  affine::AffineMinOp size = findSmallTileSize(iv);
  OpFoldResult count = forall.getMixedUpperBound()[dim];
  if (!size || !forall.isNormalized() || isOneInteger(count))
    return false;
  Location loc = forall.getLoc();
  OpBuilder b(forall);
  AffineExpr x = b.getAffineDimExpr(0);
  int64_t fullSize = *findUpperBound(size.getResult());
  if (!isFullUpTo(b, size, fullSize, iv,
                  makeComposedFoldedAffineApply(b, loc, x - 2, {count})))
    return false;
  // `num_threads` can leave the last tile empty, and upstream's folders crash
  // on slices with a constant size of zero.
  SmallVector<OpFoldResult> atLast;
  for (Value operand : size.getOperands())
    atLast.push_back(operand == iv
                         ? makeComposedFoldedAffineApply(b, loc, x - 1, {count})
                         : OpFoldResult(operand));
  OpFoldResult lastSize =
      affine::makeComposedFoldedAffineMin(b, loc, size.getMap(), atLast);
  if (getConstantIntValue(lastSize).value_or(1) <= 0)
    return false;
  auto pair = [&](AffineExpr first, int64_t second) {
    return AffineMap::get(1, 0, {first, b.getAffineConstantExpr(second)},
                          b.getContext());
  };
  OpFoldResult fullCount =
      affine::makeComposedFoldedAffineMax(b, loc, pair(x - 1, 0), {count});
  OpFoldResult partialCount =
      affine::makeComposedFoldedAffineMin(b, loc, pair(x, 1), {count});
  Value lastIndex = getValueOrCreateConstantIndexOp(b, loc, fullCount);
  Value constantSize = arith::ConstantIndexOp::create(b, loc, fullSize);

  b.setInsertionPointAfter(forall);
  auto partial = cast<scf::ForallOp>(b.clone(*forall));
  forall->replaceAllUsesWith(partial);
  partial.getOutputsMutable().assign(forall.getResults());
  partial.getInductionVar(dim).replaceAllUsesWith(lastIndex);
  setUpperBound(partial, dim, partialCount);
  size.replaceAllUsesWith(constantSize);
  setUpperBound(forall, dim, fullCount);
  return true;
}

bool scripted::peelPartialTiles(func::FuncOp function, bool forGpu) {
  IRRewriter rewriter(function.getContext());
  auto peel = [&](Operation *op) {
    // On a GPU, a forall must stay one launch.
    if (auto forall = dyn_cast<scf::ForallOp>(op))
      return !forGpu && llvm::any_of(llvm::seq(forall.getRank()), [&](int dim) {
        return peelForall(forall, dim);
      });
    auto loop = dyn_cast<scf::ForOp>(op);
    scf::ForOp partial;
    return loop && findSmallTileSize(loop.getInductionVar()) &&
           succeeded(
               scf::peelForLoopAndSimplifyBounds(rewriter, loop, partial));
  };
  bool hasPeeled = false;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::LaunchOp>(op))
      return WalkResult::skip();
    if (!peel(op))
      return WalkResult::advance();
    hasPeeled = true;
    return WalkResult::skip();
  });
  return hasPeeled;
}

//===----------------------------------------------------------------------===//
// Hoisting
//===----------------------------------------------------------------------===//

/// Whether `op` computes only sizes, masks or the offsets of a tile.
static bool isCheapToHoist(Operation *op) {
  return isPure(op) &&
         (isScalarOp(op) ||
          isa<tensor::DimOp, vector::CreateMaskOp, vector::ConstantMaskOp>(op));
}

void scripted::hoistSubsets(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  for (scf::ForOp loop : collectHostOps<scf::ForOp>(function)) {
    moveLoopInvariantCode(
        {&loop.getRegion()},
        [&](Value value, Region *) { return !isDefinedIn(value, loop); },
        [](Operation *op, Region *) { return isCheapToHoist(op); },
        [&](Operation *op, Region *) { op->moveBefore(loop); });
    if (loop.getNumResults())
      hoistLoopInvariantSubsets(rewriter, loop);
  }
}
