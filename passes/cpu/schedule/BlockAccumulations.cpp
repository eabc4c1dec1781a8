#include "passes/cpu/schedule/BlockAccumulations.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/cpu/schedule/Schedule.h"
#include "passes/fusion/BlockedAccumulator.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

/// The extent of a block along each of the outermost loops; it spans the other
/// loops whole. Empty where the loops are too short to need blocks.
static SmallVector<int64_t> chooseBlockShape(LoopOpInterface loops,
                                             int64_t blockLength) {
  auto extents = llvm::map_to_vector(loops.getIvs(), getMaxExtent);
  auto shape = llvm::map_to_vector(
      loops.getIvs(), [](Value iv) { return getStep(iv).getElements(); });
  int64_t termCount = 1;
  for (; !shape.empty() && termCount > 0; shape.pop_back()) {
    int64_t extent = extents[shape.size() - 1];
    int64_t stepCount = ShapedType::isDynamic(extent)
                            ? INT64_MAX
                            : llvm::divideCeilSigned(extent, shape.back());
    if (stepCount > 2 * blockLength / termCount) {
      shape.back() *= std::max<int64_t>(blockLength / termCount, 1);
      return shape;
    }
    termCount *= stepCount;
  }
  return {};
}

/// Moves `loops` into `scf.for` loops over blocks of `shape`, and restricts it
/// to one block. `getPartial` runs with `b` after `loops`. It gets the result
/// of all earlier blocks, which starts from `init`, and gives that of this
/// block. Returns the result of all blocks.
static Value createBlockLoops(ImplicitLocOpBuilder &b, LoopOpInterface loops,
                              ArrayRef<int64_t> shape,
                              vector::CombiningKind kind, Value init,
                              int64_t maxLevelCount,
                              function_ref<Value(Value earlier)> getPartial) {
  Location loc = b.getLoc();
  SmallVector<OpFoldResult> extents = loops.getExtents();
  SmallVector<Value> counts;
  int64_t blockCount = 1;
  for (auto [extent, size] : llvm::zip(extents, shape)) {
    IndexExpr count = (IndexExpr::of(extent) + (size - 1)).floorDiv(size);
    counts.push_back(count.materialize(b, loc));
    blockCount = count.getConstant() && ShapedType::isStatic(blockCount)
                     ? blockCount * *count.getConstant()
                     : ShapedType::kDynamic;
  }
  BlockedAccumulator accumulator(
      b, kind, buildNeutralElement(b, loc, kind, init.getType()), blockCount,
      kBlockLength, maxLevelCount);

  auto buildBlock = [&](OpBuilder &, Location, ValueRange blockIvs,
                        ValueRange state) -> scf::ValueVector {
    for (auto [extent, size, iv, blockIv] :
         llvm::zip(extents, shape, loops.getIvs(), blockIvs)) {
      IndexExpr origin = IndexExpr::of(blockIv) * size;
      IndexExpr remaining = IndexExpr::of(extent) - origin;
      std::optional<int64_t> known = getConstantIntValue(extent);
      if (size == 1 || (known && *known % size == 0))
        extent = b.getIndexAttr(size);
      else
        extent = Value(
            arith::MinSIOp::create(b, remaining.materialize(b, loc),
                                   arith::ConstantIndexOp::create(b, size)));
      auto inside = OpBuilder::atBlockBegin(loops.getBody());
      auto shifted =
          arith::AddIOp::create(inside, loc, origin.materialize(b, loc), iv);
      iv.replaceAllUsesExcept(shifted, shifted);
    }
    loops.setExtents(extents);
    Value earlier = accumulator.getTotals(state)[0];
    loops->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    Value partial = getPartial(earlier);

    auto getIteration = [&] {
      Value iteration = blockIvs[0];
      for (auto [iv, count] : llvm::drop_begin(llvm::zip(blockIvs, counts)))
        iteration = arith::AddIOp::create(
            b, arith::MulIOp::create(b, iteration, count), iv);
      return iteration;
    };
    return llvm::to_vector(
        accumulator.update(state, getIteration, [&](ValueRange total) {
          return accumulator.combine(total, partial);
        }));
  };
  SmallVector<Value> zeros(counts.size(), arith::ConstantIndexOp::create(b, 0));
  SmallVector<Value> ones(counts.size(), arith::ConstantIndexOp::create(b, 1));
  scf::LoopNest nest =
      scf::buildLoopNest(b, loc, zeros, counts, ones,
                         accumulator.getInitialState(init), buildBlock);
  return accumulator.getTotals(nest.results)[0];
}

int64_t hlo::cpu::countChainedSteps(ReduceOp reduce) {
  constexpr int64_t kMinAccumulatorCount = 8;
  auto nest = reduce->getParentOfType<ParallelOp>();
  int64_t accumulatorCount = 1, stepCount = 1;
  for (Value iv : nest.getBody()->getArguments())
    accumulatorCount *= getStep(iv).unroll;
  for (Value iv : reduce.getBody()->getArguments()) {
    if (getStep(iv).lanes > 1)
      return 1;
    stepCount *= getStep(iv).unroll;
  }
  return accumulatorCount >= kMinAccumulatorCount ? stepCount : 1;
}

static bool blockReduction(ReduceOp reduce) {
  // Each level of a register tile takes as much of the stack as the tile.
  constexpr int64_t kContractionLevelCount = 2;
  if (!isInexact(reduce.getKind(), reduce.getType()))
    return false;
  bool isRegisterTile =
      matchContraction(reduce) &&
      llvm::all_of(reduce.getBody()->getArguments(),
                   [](Value iv) { return getStep(iv).lanes == 1; });
  SmallVector<int64_t> shape = chooseBlockShape(
      reduce, llvm::divideCeilSigned(isRegisterTile ? kContractionBlockLength
                                                    : kBlockLength,
                                     countChainedSteps(reduce)));
  if (shape.empty())
    return false;
  ImplicitLocOpBuilder b(reduce.getLoc(), reduce);
  auto uses = llvm::to_vector(llvm::make_pointer_range(reduce->getUses()));
  Value init = reduce.getInit();
  reduce.getInitMutable().assign(
      buildNeutralElement(b, b.getLoc(), reduce.getKind(), reduce.getType()));
  b.setInsertionPointAfter(reduce);
  Value total = createBlockLoops(b, reduce, shape, reduce.getKind(), init,
                                 isRegisterTile ? kContractionLevelCount
                                                : kDynamicLevelCount - 1,
                                 [&](Value) { return reduce.getResult(); });
  for (OpOperand *use : uses)
    use->set(total);
  return true;
}

/// The initial value that `prefix` is combined with, as an operand of the op
/// that does so. Adds such an op, on `identity`, if there is none.
static OpOperand &getOrCreateInit(PrefixOp prefix, Value identity) {
  Operation *user = prefix->hasOneUse() ? *prefix->user_begin() : nullptr;
  if (user && getCombiningKind(user) == prefix.getKind())
    for (OpOperand &operand : user->getOpOperands())
      if (operand.get().getParentRegion()->isProperAncestor(
              prefix->getParentRegion()))
        return operand;
  OpBuilder b(prefix->getNextNode());
  // On `identity` itself, the op would fold.
  Value total = vector::makeArithReduction(b, prefix.getLoc(), prefix.getKind(),
                                           prefix, prefix);
  Operation *combiner = total.getDefiningOp();
  prefix.getResult().replaceAllUsesExcept(total, combiner);
  combiner->setOperand(0, identity);
  return combiner->getOpOperand(0);
}

/// Loads the last value of `prefix` at `b`, after its loop of up to `maxLength`
/// iterations. That loop has no results, so it stores each value to scratch.
static Value loadLastValue(ImplicitLocOpBuilder &b, PrefixOp prefix,
                           int64_t maxLength) {
  auto scan = cast<LoopOpInterface>(prefix->getParentOp());
  // Unrolled steps of the loops around it run side by side.
  SmallVector<int64_t> shape;
  Subscripts at;
  for (auto outer = scan->getParentOfType<LoopOpInterface>(); outer;
       outer = outer->getParentOfType<LoopOpInterface>()) {
    for (Value iv : outer.getIvs()) {
      shape.push_back(getStep(iv).getElements());
      at.push_back(IndexExpr::of(iv).mod(shape.back()));
    }
  }
  shape.push_back(maxLength);
  auto atLaunch =
      OpBuilder::atBlockBegin(scan->getParentOfType<LaunchOp>().getBody());
  Value scratch = memref::AllocaOp::create(
      atLaunch, b.getLoc(), MemRefType::get(shape, prefix.getType()));

  OpBuilder inside(prefix->getNextNode());
  at.push_back(IndexExpr::of(scan.getIvs()[0]));
  createStore(inside, b.getLoc(), prefix, scratch, at);
  at.back() = IndexExpr::of(scan.getExtents()[0]) - 1;
  return createLoad(b, b.getLoc(), scratch, at);
}

/// Replaces the loop of `prefix` by an `scf.for` that gives its last value.
static Value convertToCarriedLoop(PrefixOp prefix, Value identity) {
  auto scan = cast<LoopOpInterface>(prefix->getParentOp());
  IRRewriter rewriter(scan);
  Location loc = scan.getLoc();
  Value zero = arith::ConstantIndexOp::create(rewriter, loc, 0);
  Value one = arith::ConstantIndexOp::create(rewriter, loc, 1);
  Value count =
      getValueOrCreateConstantIndexOp(rewriter, loc, scan.getExtents()[0]);
  auto loop = scf::ForOp::create(rewriter, loc, zero, count, one, identity);
  rewriter.mergeBlocks(scan.getBody(), loop.getBody(), loop.getInductionVar());
  rewriter.eraseOp(scan);
  rewriter.setInsertionPoint(prefix);
  Value total =
      vector::makeArithReduction(rewriter, loc, prefix.getKind(),
                                 loop.getRegionIterArg(0), prefix.getValue());
  rewriter.replaceOp(prefix, total);
  rewriter.setInsertionPointToEnd(loop.getBody());
  scf::YieldOp::create(rewriter, loc, total);
  return loop.getResult(0);
}

/// Each block is scanned from the identity, and the result of the earlier
/// blocks takes the place of the initial value.
static bool blockScan(SequenceOp scan) {
  auto prefixes = scan.getOps<PrefixOp>();
  if (!llvm::hasSingleElement(prefixes) || scan.getStaticExtents().size() != 1)
    return false;
  PrefixOp prefix = *prefixes.begin();
  vector::CombiningKind kind = prefix.getKind();
  SmallVector<int64_t> shape = chooseBlockShape(scan, kBlockLength);
  if (!isInexact(kind, prefix.getType()) || shape.empty())
    return false;
  bool scansLanes = getStep(scan.getBody()->getArgument(0)).lanes > 1;

  ImplicitLocOpBuilder b(scan.getLoc(), scan);
  Value identity = buildNeutralElement(b, b.getLoc(), kind, prefix.getType());
  OpOperand &init = getOrCreateInit(prefix, identity);
  b.setInsertionPointAfter(scan);
  createBlockLoops(b, scan, shape, kind, init.get(), kDynamicLevelCount - 1,
                   [&](Value earlier) {
                     init.set(earlier);
                     return scansLanes ? loadLastValue(b, prefix, shape[0])
                                       : convertToCarriedLoop(prefix, identity);
                   });
  return true;
}

void hlo::cpu::blockAccumulations(LaunchOp launch) {
  SmallVector<Operation *> accumulations;
  launch->walk([&](Operation *op) {
    if (isa<ReduceOp, SequenceOp>(op))
      accumulations.push_back(op);
  });
  bool isChanged = false;
  for (Operation *op : accumulations)
    isChanged |= isa<ReduceOp>(op) ? blockReduction(cast<ReduceOp>(op))
                                   : blockScan(cast<SequenceOp>(op));
  if (isChanged)
    simplifyNests(launch);
}
