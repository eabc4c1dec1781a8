#include "passes/gpu/schedule/MultiOutputFusion.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "passes/bufferize/Buffers.h"
#include "passes/gpu/schedule/Analysis.h"
#include "passes/gpu/schedule/Launches.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using namespace mlir::kernel;

static ParallelOp getNest(Operation *op) {
  return op->getParentOfType<ParallelOp>();
}

static StoreOp getOnlyWriter(Value buffer) {
  auto writers = llvm::filter_to_vector(buffer.getUsers(), [](Operation *user) {
    return !isa<LoadOp>(user) && !user->hasTrait<mlir::OpTrait::ReturnLike>();
  });
  return writers.size() == 1 ? dyn_cast<StoreOp>(writers[0]) : nullptr;
}

static bool hasInnerRegions(ParallelOp nest) {
  return llvm::any_of(*nest.getBody(),
                      [](Operation &op) { return op.getNumRegions() != 0; });
}

/// Whether anything in `launch` may write to `buffer`.
static bool isWrittenIn(LaunchOp launch, Value buffer) {
  // Buffers that a loop or a branch passes on may be any other.
  auto isKnown = [](Value root) {
    return isa<BlockArgument>(root)
               ? isa<FunctionOpInterface, LaunchOp>(
                     root.getParentBlock()->getParentOp())
               : root.getDefiningOp()->getNumRegions() == 0;
  };
  Value root = getRootBuffer(buffer);
  WalkResult result = launch->walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (isa<BaseMemRefType>(operand.getType()) && writesMemory(op) &&
          (getRootBuffer(operand) == root || !isKnown(getRootBuffer(operand))))
        return WalkResult::interrupt();
    return WalkResult::advance();
  });
  return result.wasInterrupted() || !isKnown(root);
}

static bool isScratchOf(Value buffer, Block *body) {
  auto scratch = buffer.getDefiningOp<memref::AllocaOp>();
  return scratch && scratch->getBlock() == body;
}

//===----------------------------------------------------------------------===//
// Saving scratch
//===----------------------------------------------------------------------===//

/// Whether each point of `store`'s nest is done with its own element of `old`.
static bool canOverwrite(StoreOp store, Value old) {
  ParallelOp nest = getNest(store);
  return old != store.getBuffer() &&
         old.getType() == store.getBuffer().getType() &&
         isScratchOf(old, nest->getBlock()) &&
         llvm::all_of(old.getUsers(), [&](Operation *user) {
           if (getNest(user) != nest)
             return getNest(user) && getNest(user)->isBeforeInBlock(nest);
           return isa<LoadOp>(user) && user->isBeforeInBlock(store) &&
                  Access(cast<LoadOp>(user)).getSubscripts() ==
                      Access(store).getSubscripts();
         });
}

void simt::reuseScratch(LaunchOp launch) {
  for (ParallelOp nest : getNests(launch)) {
    if (hasInnerRegions(nest))
      continue;
    for (auto store : nest.getOps<StoreOp>()) {
      Value fresh = store.getBuffer();
      if (!isScratchOf(fresh, launch.getBody()) ||
          getOnlyWriter(fresh) != store)
        continue;
      for (auto load : nest.getOps<LoadOp>()) {
        if (!canOverwrite(store, load.getBuffer()))
          continue;
        fresh.replaceAllUsesWith(load.getBuffer());
        fresh.getDefiningOp()->erase();
        break;
      }
    }
  }
}

/// Copies the ops of `slice` to `b`, and returns the copy of `value`.
static Value cloneSlice(OpBuilder &b, Block &block, const Slice &slice,
                        Value value, IRMapping &mapping) {
  for (Operation &op : block)
    if (slice.ops.contains(&op))
      b.clone(op, mapping);
  return mapping.lookupOrDefault(value);
}

static void recompute(memref::AllocaOp scratch, LaunchOp launch) {
  constexpr double kMaxCost = 8;
  StoreOp store = getOnlyWriter(scratch);
  auto nest = store ? dyn_cast<ParallelOp>(store->getParentOp()) : nullptr;
  if (!nest || hasInnerRegions(nest) ||
      Access(store).getSubscripts() !=
          toSubscripts(nest.getBody()->getArguments()))
    return;
  Slice slice(store.getValue(), nest);
  double cost = 0, size = estimateCount(scratch.getType().getShape());
  for (Operation *op : slice.ops) {
    cost += estimateCost(op);
    if (isMemoryEffectFree(op))
      continue;
    auto load = dyn_cast<LoadOp>(op);
    if (!load)
      return;
    Value source = load.getBuffer();
    bool isRowValue = isScratchOf(source, launch.getBody()) &&
                      getOnlyWriter(source) &&
                      estimateCount(Access(load).getType().getShape()) < size;
    if (!isRowValue && isWrittenIn(launch, source))
      return;
  }
  auto hasLargeSubscripts = [](Operation *op) {
    std::optional<Access> access = Access::of(op);
    return access && hasManyTerms(access->getSubscripts());
  };
  if (cost > kMaxCost || llvm::any_of(slice.ops, hasLargeSubscripts) ||
      llvm::any_of(scratch->getUsers(), hasLargeSubscripts))
    return;

  for (Operation *user : llvm::to_vector(scratch->getUsers())) {
    auto load = dyn_cast<LoadOp>(user);
    if (!load)
      continue;
    OpBuilder b(load);
    IRMapping mapping;
    for (auto [iv, subscript] : llvm::zip(nest.getBody()->getArguments(),
                                          Access(load).getSubscripts()))
      mapping.map(iv, subscript.materialize(b, load.getLoc()));
    load.replaceAllUsesWith(
        cloneSlice(b, *nest.getBody(), slice, store.getValue(), mapping));
    load.erase();
  }
  store.erase();
  scratch.erase();
  if (!writesMemory(nest))
    nest.erase();
}

void simt::recomputeScratch(LaunchOp launch) {
  SmallVector<memref::AllocaOp> inOrderOfWriting;
  launch.walk([&](StoreOp store) {
    auto scratch = store.getBuffer().getDefiningOp<memref::AllocaOp>();
    if (scratch && scratch->getBlock() == launch.getBody() &&
        getOnlyWriter(scratch))
      inOrderOfWriting.push_back(scratch);
  });
  for (memref::AllocaOp scratch : inOrderOfWriting)
    recompute(scratch, launch);
  simplifyNests(launch);
}

//===----------------------------------------------------------------------===//
// Column sums
//===----------------------------------------------------------------------===//

static Value getRowIv(ParallelOp nest) {
  return nest.getBody()->getArgument((*nest.getShared())[0]);
}

static bool isAtRow(Access access, Value iv) {
  Subscripts subscripts = access.getSubscripts();
  return !subscripts.empty() && subscripts[0].getValue() == iv;
}

/// The reduction of `launch`, if it runs down the rows of matrices that `group`
/// has, and needs nothing else of the group's.
static ReduceOp findColumnSum(LaunchOp launch, LaunchOp group, int64_t rows) {
  SmallVector<ParallelOp> nests = getNests(launch);
  if (!llvm::hasSingleElement(*launch.getBody()) || nests.size() != 1 ||
      !hasStaticExtents(nests[0]) || nests[0].getStaticExtents().size() != 1 ||
      !llvm::hasSingleElement(nests[0].getOps<ReduceOp>()))
    return nullptr;
  ReduceOp sum = *nests[0].getOps<ReduceOp>().begin();
  if (sum.getStaticExtents() != ArrayRef(rows) || writesMemory(sum) ||
      !canRunFirst(sum))
    return nullptr;
  DenseSet<Value> inputs;
  for (Access access : getAccesses(group))
    inputs.insert(access.getBuffer());
  bool sharesMatrix = false;
  for (Operation *op : Slice(sum.getYielded(), nests[0]).ops) {
    auto load = dyn_cast<LoadOp>(op);
    if (!load) {
      if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>))
        return nullptr;
      continue;
    }
    Value tensor = load.getBuffer();
    if (!isa<TensorType>(tensor.getType()))
      return nullptr;
    bool followsRows = isAtRow(load, sum.getBody()->getArgument(0));
    if (tensor.getDefiningOp() == group) {
      StoreOp store = getOnlyWriter(group.getBody()->getArgument(
          cast<OpResult>(tensor).getResultNumber()));
      if (!followsRows || !store || !isAtRow(store, getRowIv(getNest(store))))
        return nullptr;
    } else if (!inputs.contains(tensor)) {
      continue;
    }
    sharesMatrix |= followsRows &&
                    isContiguousAlong(load, nests[0].getBody()->getArgument(0));
  }
  return sharesMatrix ? sum : nullptr;
}

/// Whether `launch` is after `group`, or can be put there.
static bool canFollow(LaunchOp launch, LaunchOp group) {
  return llvm::all_of(launch->getUsers(), [&](Operation *user) {
    return group->isBeforeInBlock(
        group->getBlock()->findAncestorOpInBlock(*user));
  });
}

/// Whether the group can be given the values that `sum` takes from the host.
static bool hoistCaptures(ReduceOp sum, LaunchOp group) {
  SetVector<Operation *> late;
  for (Operation *op : Slice(sum.getYielded(), getNest(sum)).ops)
    for (Value operand : op->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        if (producer->getBlock() == group->getBlock() &&
            group->isBeforeInBlock(producer))
          late.insert(producer);
  if (!llvm::all_of(late, [](Operation *op) {
        return op->hasTrait<mlir::OpTrait::ConstantLike>();
      }))
    return false;
  for (Operation *constant : late)
    constant->moveBefore(group);
  return true;
}

/// Makes the group's shared loop one over blocks of `height` rows.
static void shareBlocks(LaunchOp group, int64_t rows, int64_t height) {
  OpBuilder b(group);
  for (ParallelOp nest : getNests(group))
    replaceLoops(nest, (*nest.getShared())[0], 1,
                 {b.getIndexAttr(rows / height), b.getIndexAttr(height)},
                 [&](ArrayRef<IndexExpr> ivs) {
                   return Subscripts{ivs[0] * height + ivs[1]};
                 });
}

/// Gives each scratch buffer a dimension for the blocks.
static void reshapeScratch(LaunchOp group, int64_t height) {
  for (Value scratch : group.getOps<memref::AllocaOp>()) {
    auto type = cast<MemRefType>(scratch.getType());
    auto shape = llvm::to_vector(type.getShape());
    shape.insert(shape.begin(), shape[0] / height);
    shape[1] = height;
    for (Operation *user : llvm::to_vector(scratch.getUsers())) {
      Access access = *Access::of(user);
      Subscripts at = access.getSubscripts();
      IndexExpr row = std::exchange(at[0], at[0].mod(height));
      at.insert(at.begin(), row.floorDiv(height));
      access.set(scratch, at);
    }
    scratch.setType(type.clone(shape));
  }
}

/// Adds a nest for the blocks' sums to the group, and has `sum` add those up.
static void moveIntoGroup(ReduceOp sum, LaunchOp &group, int64_t height) {
  ParallelOp nest = getNest(sum);
  Value column = nest.getBody()->getArgument(0);
  int64_t blocks = sum.getStaticExtents()[0] / height;
  int64_t columns = nest.getStaticExtents()[0];
  Location loc = sum.getLoc();
  OpBuilder b(group);
  Value empty = tensor::EmptyOp::create(
      b, loc, ArrayRef<int64_t>{blocks, columns}, sum.getType());
  Value neutral = buildNeutralElement(b, loc, sum.getKind(), sum.getType());
  group = replaceDestinations(
      group, llvm::to_vector(llvm::seq(group.getNumResults())), empty);
  group->setLoc(b.getFusedLoc({group.getLoc(), loc}));

  b.setInsertionPointToEnd(group.getBody());
  auto partNest = ParallelOp::create(
      b, loc, getAsIndexOpFoldResult(b.getContext(), {blocks, columns}));
  partNest.setShared(ArrayRef<int64_t>{0});
  Subscripts at = toSubscripts(partNest.getBody()->getArguments());
  b.setInsertionPointToStart(partNest.getBody());
  auto part = ReduceOp::create(b, loc, sum.getKind(), neutral,
                               OpFoldResult(b.getIndexAttr(height)));
  createStore(b, loc, part, group.getBody()->getArguments().back(), at);
  b.setInsertionPointToStart(part.getBody());
  IRMapping mapping;
  mapping.map(group.getResults(), group.getBody()->getArguments());
  mapping.map(column, at[1].getValue());
  IndexExpr row =
      at[0] * height + IndexExpr::of(part.getBody()->getArgument(0));
  mapping.map(sum.getBody()->getArgument(0), row.materialize(b, loc));
  Slice slice(sum.getYielded(), nest);
  cloneSlice(b, *nest.getBody(), slice, sum.getYielded(), mapping);
  YieldOp::create(
      b, loc, cloneSlice(b, *sum.getBody(), slice, sum.getYielded(), mapping));

  b.setInsertionPoint(sum);
  auto total = ReduceOp::create(b, loc, sum.getKind(), sum.getInit(),
                                OpFoldResult(b.getIndexAttr(blocks)));
  b.setInsertionPointToStart(total.getBody());
  YieldOp::create(
      b, loc,
      createLoad(b, loc, group.getResults().back(),
                 toSubscripts({total.getBody()->getArgument(0), column})));
  sum->replaceAllUsesWith(total);
  sum.erase();
  simplifyNests(nest->getParentOp());
  if (nest->getParentOp()->isBeforeInBlock(group))
    nest->getParentOp()->moveAfter(group);
}

/// Turns the results that only the group uses, by rows, into scratch.
static LaunchOp keepInside(LaunchOp group, int64_t rows, int64_t height) {
  SmallVector<unsigned> kept;
  for (BlockArgument buffer : group.getBody()->getArguments()) {
    unsigned index = buffer.getArgNumber();
    auto type = cast<MemRefType>(buffer.getType());
    if (!group.getResult(index).use_empty() ||
        !group.getOperand(index).getDefiningOp<tensor::EmptyOp>() ||
        !type.hasStaticShape() || type.getRank() == 0 ||
        type.getDimSize(0) != rows ||
        !llvm::all_of(buffer.getUsers(), [&](Operation *user) {
          std::optional<Access> use = Access::of(user);
          return use && use->getSubscripts()[0].floorDiv(height).getValue() ==
                            getRowIv(getNest(user));
        })) {
      kept.push_back(index);
      continue;
    }
    auto b = OpBuilder::atBlockBegin(group.getBody());
    buffer.replaceAllUsesWith(
        memref::AllocaOp::create(b, buffer.getLoc(), type));
  }
  return replaceDestinations(group, kept);
}

/// The extent of the group's one shared loop, if that indexes the first
/// dimension of all its scratch buffers; else zero.
static int64_t countRows(LaunchOp group) {
  SmallVector<ParallelOp> nests = getNests(group);
  if (nests.size() < 2 || !llvm::all_of(nests, [](ParallelOp nest) {
        return hasStaticExtents(nest) && nest.getShared() &&
               nest.getShared()->size() == 1 && !findContraction(nest);
      }))
    return 0;
  int64_t rows = *getLoopExtent(getRowIv(nests[0]));
  for (auto scratch : group.getOps<memref::AllocaOp>()) {
    for (Operation *user : scratch->getUsers()) {
      std::optional<Access> access = Access::of(user);
      if (!access || !isAtRow(*access, getRowIv(getNest(user))) ||
          !scratch.getType().hasStaticShape() ||
          scratch.getType().getDimSize(0) != rows)
        return 0;
    }
  }
  return rows;
}

void simt::joinColumnSums(LaunchOp group) {
  // Taller blocks leave fewer sums to write, but also fewer workgroups.
  constexpr int64_t kMinBlocks = 128, kMinHeight = 4, kMaxHeight = 32;
  constexpr int kMaxDistance = 32;
  int64_t rows = countRows(group);
  // Each nest reads the block again, so it has to stay in the cache.
  constexpr double kMaxBlockBytes = 72 << 10;
  DenseSet<Value> inputs;
  double bytes = 1;
  for (Access access : getAccesses(group))
    if (isa<TensorType>(access.getType()) &&
        inputs.insert(access.getBuffer()).second)
      bytes += estimateCount(access.getType().getShape()) *
               getElementBytes(access.getType().getElementType());
  int64_t height = std::min<double>(std::min(rows / kMinBlocks, kMaxHeight),
                                    kMaxBlockBytes * rows / bytes);
  while (height >= kMinHeight && rows % height != 0)
    --height;
  if (height < kMinHeight)
    return;

  SmallVector<ReduceOp> sums;
  for (bool looksAhead : {false, true}) {
    Operation *op = group;
    for (int i = 0; i < kMaxDistance; ++i) {
      op = looksAhead ? op->getNextNode() : op->getPrevNode();
      if (!op)
        break;
      auto launch = dyn_cast<LaunchOp>(op);
      ReduceOp sum = launch && canRestructure(launch) && !isNeverFused(launch)
                         ? findColumnSum(launch, group, rows)
                         : nullptr;
      if (sum && canFollow(launch, group) && hoistCaptures(sum, group))
        sums.push_back(sum);
    }
  }
  if (sums.empty())
    return;
  shareBlocks(group, rows, height);
  for (ReduceOp sum : sums)
    moveIntoGroup(sum, group, height);
  group = keepInside(group, rows, height);
  reshapeScratch(group, height);
  recomputeScratch(group);
}
