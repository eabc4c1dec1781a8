// Cuts the parallel loops of a launch into tiles, and its reductions into
// blocks.

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/cpu/schedule/LaunchRewriter.h"
#include "passes/fusion/BlockedAccumulator.h"
#include "passes/support/Attributes.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

//===----------------------------------------------------------------------===//
// Tile sizes
//===----------------------------------------------------------------------===//

int64_t LaunchRewriter::getCollapsedTileSize(unsigned source,
                                             int64_t index) const {
  const NestLoops &own = loops.nests[source];
  int64_t size = (*schedule.tile)[own.tileEntries[index]];
  int64_t innerExtent = own.extents[index];
  for (int64_t outer = index - 1; outer >= firstCollapsed[source][index];
       --outer) {
    int64_t count = (*schedule.tile)[own.tileEntries[outer]];
    if (count != 1)
      size = std::min(count, own.extents[outer]) * innerExtent;
    innerExtent *= own.extents[outer];
  }
  return size;
}

std::optional<int64_t> LaunchRewriter::getTileSize(unsigned source,
                                                   Value iv) const {
  int64_t index = getLoopIndex(iv), extent = *getLoopExtent(iv);
  bool isPanelLoop = index < 0;
  if (isPanelLoop)
    index = ~index;
  if (!schedule.tile || loops.nests[source].tileEntries[index] < 0)
    return std::nullopt;
  int64_t size = getCollapsedTileSize(source, index);
  if (isPanelLoop)
    size = llvm::divideCeilSigned(size,
                                  *schedule.nests[source].constantPanelWidth);
  if (size == 0 || (ShapedType::isStatic(extent) && size >= extent))
    return std::nullopt;
  return size;
}

ReduceOp LaunchRewriter::getTiledReduction(const Member &main) const {
  const NestLoops &own = loops.nests[main.source];
  Value last = own.reductionBegin < own.reductionEnd
                   ? findLoop(main.nest, own.reductionEnd - 1)
                   : Value();
  return last ? cast<ReduceOp>(last.getParentBlock()->getParentOp())
              : ReduceOp();
}

bool LaunchRewriter::blocksReduction(const Member &main) const {
  ReduceOp reduce = getTiledReduction(main);
  return reduce &&
         llvm::any_of(reduce.getBody()->getArguments(), [&](Value iv) {
           return getTileSize(main.source, iv).has_value();
         });
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

namespace {
/// The iterations of a loop that one tile or block runs; at most `size`.
struct Slice {
  Value origin;
  OpFoldResult extent;
  int64_t size;
};
using Slices = llvm::MapVector<Value, Slice>;
} // namespace

static Value buildSliceCount(OpBuilder &b, Location loc, OpFoldResult extent,
                             int64_t size) {
  return (IndexExpr::of(extent) + (size - 1))
      .floorDiv(size)
      .materialize(b, loc);
}

/// With `overlaps`, a last slice of constant size starts early, and so saves
/// the code for a shorter one.
static Slice buildSlice(OpBuilder &b, Location loc, Value number,
                        OpFoldResult extent, int64_t size, bool overlaps) {
  auto buildMinimum = [&](Value value, int64_t limit) -> Value {
    return arith::MinSIOp::create(
        b, loc, value, arith::ConstantIndexOp::create(b, loc, limit));
  };
  IndexExpr start = IndexExpr::of(number) * size;
  Slice slice{start.materialize(b, loc), b.getIndexAttr(size), size};
  std::optional<int64_t> known = getConstantIntValue(extent);
  if (known && *known % size && overlaps)
    slice.origin = buildMinimum(slice.origin, *known - size);
  else if (!known || *known % size)
    slice.extent =
        buildMinimum((IndexExpr::of(extent) - start).materialize(b, loc), size);
  return slice;
}

/// Gives a scratch buffer the size of a slice, and subscripts that start there.
static void shrinkScratch(memref::AllocaOp scratch, const Slices &slices) {
  constexpr double kMaxFixedElements = 1 << 22;
  auto store = llvm::find_if(scratch->getUsers(), llvm::IsaPred<StoreOp>);
  if (store == scratch->user_end())
    return;
  Location loc = scratch.getLoc();
  SmallVector<OpFoldResult> sizes = scratch.getMixedSizes();
  Subscripts shift(sizes.size());
  OpBuilder b(scratch), host(scratch->getParentOp());
  double elementCount = 1;
  for (auto [dim, subscript] :
       llvm::enumerate(Access::of(*store)->getSubscripts())) {
    const auto *found = slices.find(subscript.getValue());
    if (found == slices.end()) {
      elementCount *= getConstantIntValue(sizes[dim]).value_or(1);
      continue;
    }
    const Slice &slice = found->second;
    shift[dim] = IndexExpr::of(slice.origin);
    // A tile may be far larger than the dynamic extent that it cuts.
    auto extent = dyn_cast<Value>(sizes[dim]);
    if (extent && elementCount * slice.size > kMaxFixedElements) {
      sizes[dim] = Value(arith::MinSIOp::create(
          host, loc, extent,
          arith::ConstantIndexOp::create(host, loc, slice.size)));
    } else {
      sizes[dim] = b.getIndexAttr(slice.size);
      elementCount *= slice.size;
    }
  }
  for (Operation *user : llvm::to_vector(scratch->getUsers())) {
    Access access = *Access::of(user);
    Subscripts subscripts = access.getSubscripts();
    for (auto [subscript, origin] : llvm::zip(subscripts, shift))
      subscript = subscript - origin;
    access.set(scratch, subscripts);
  }

  // Rows start on a cache line, and long ones on different sets.
  Type element = scratch.getType().getElementType();
  int64_t line = std::max<int64_t>(64 / getElementBytes(element), 1);
  std::optional<int64_t> row =
      sizes.size() > 1 ? getConstantIntValue(sizes.back()) : std::nullopt;
  if (row > line)
    sizes.back() = b.getIndexAttr(llvm::alignTo(*row, line) +
                                  (*row % (16 * line) ? 0 : line));
  auto [shape, dynamicSizes] = decomposeMixedValues(sizes);
  scratch->replaceAllUsesWith(memref::AllocaOp::create(
      b, scratch.getLoc(), MemRefType::get(shape, element), dynamicSizes));
  scratch.erase();
}

/// Has each loop of `slices` cover its slice only.
static void restrictLoops(LaunchOp launch, const Slices &slices) {
  for (auto scratch : llvm::to_vector(launch.getOps<memref::AllocaOp>()))
    shrinkScratch(scratch, slices);
  for (const auto &[key, slice] : slices) {
    auto iv = cast<BlockArgument>(key);
    auto loops = cast<LoopOpInterface>(iv.getOwner()->getParentOp());
    SmallVector<OpFoldResult> extents = loops.getExtents();
    extents[iv.getArgNumber()] = slice.extent;
    loops.setExtents(extents);
    auto b = OpBuilder::atBlockBegin(loops.getBody());
    auto shifted = arith::AddIOp::create(b, loops.getLoc(), slice.origin, iv);
    iv.replaceAllUsesExcept(shifted, shifted);
  }
}

//===----------------------------------------------------------------------===//
// Blocks of a reduction
//===----------------------------------------------------------------------===//

/// Has `reduce`, which covers block number `block` of `blocks`, add to
/// accumulators in scratch. The rest of its nest then runs in the last block.
/// As within a reduction, floats are combined in a tree.
static void accumulateBlocks(ReduceOp reduce, SequenceOp blocks,
                             double blockLength, Value vectorLoop) {
  constexpr double kTermsPerTopLevelTerm = 1 << 18;
  ImplicitLocOpBuilder b(reduce.getLoc(), reduce->getContext());
  b.setInsertionPointToStart(blocks.getBody());
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value one = arith::ConstantIndexOp::create(b, 1);
  Value block = zero, count = one;
  for (Value iv : blocks.getBody()->getArguments()) {
    Value extent =
        getValueOrCreateConstantIndexOp(b, b.getLoc(), getMixedExtent(iv));
    block = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(block, extent), iv);
    count = b.createOrFold<arith::MulIOp>(count, extent);
  }
  Value isFirst =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, block, zero);
  Value isLast =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, block,
                            b.createOrFold<arith::SubIOp>(count, one));
  Value neutral =
      buildNeutralElement(b, b.getLoc(), reduce.getKind(), reduce.getType());
  int64_t levelCount = 1;
  for (double terms = std::max(blockLength, 1.0); terms < kTermsPerTopLevelTerm;
       terms *= kBlockLength)
    ++levelCount;
  BlockedAccumulator accumulator(
      b, reduce.getKind(), neutral,
      getConstantIntValue(count).value_or(ShapedType::kDynamic), kBlockLength,
      levelCount);

  Value init = reduce.getInit();
  reduce.getInitMutable().assign(neutral);
  Block *body = reduce->getBlock();
  DenseSet<Operation *> dependencies = getDependencies(reduce);
  SmallVector<Operation *> rest;
  for (Operation &op : *body)
    if (!dependencies.contains(&op))
      rest.push_back(&op);
  auto uses = llvm::to_vector(llvm::make_pointer_range(reduce->getUses()));

  b.setInsertionPointToEnd(body);
  SmallVector<Value> ivs = moveToEnd(body->getArguments(), vectorLoop);
  Subscripts subscripts = toSubscripts(ivs);
  SmallVector<Value> buffers;
  BlockedAccumulator::Values state;
  while (state.size() < accumulator.getStateSize()) {
    buffers.push_back(createScratch(blocks->getParentOfType<LaunchOp>(), ivs,
                                    reduce.getType(), b.getLoc()));
    Value stored = createLoad(b, b.getLoc(), buffers.back(), subscripts);
    state.push_back(arith::SelectOp::create(b, isFirst, neutral, stored));
  }
  state = accumulator.update(
      state, [&] { return block; },
      [&](ValueRange total) {
        return accumulator.combine(total, reduce.getResult());
      });

  auto branch = scf::IfOp::create(b, isLast, /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.elseBlock());
  for (auto [value, buffer] : llvm::zip_equal(state, buffers))
    createStore(b, b.getLoc(), value, buffer, subscripts);
  for (Operation *op : rest)
    op->moveBefore(branch.thenYield());
  Operation *definition = init.getDefiningOp();
  if (definition && definition->getBlock() == branch.thenBlock())
    b.setInsertionPointAfter(definition);
  else
    b.setInsertionPointToStart(branch.thenBlock());
  Value total = accumulator.combine(init, accumulator.getTotals(state))[0];
  for (OpOperand *use : uses)
    use->set(total);
}

/// Puts `main` and the nests that pack its operands into a loop over blocks.
LogicalResult LaunchRewriter::blockReduction(ArrayRef<Member> members,
                                             const Member &main,
                                             Value vectorLoop) {
  ReduceOp reduce = getTiledReduction(main);
  if (StringRef conflict = findHoistingConflict(reduce); !conflict.empty())
    return mlir::emitError(launch.getLoc())
           << kScheduleAttrName << ": tile is "
           << formatIntegers(*schedule.tile)
           << ", but must leave the reduction loops whole, as "
           << formatIntegers(loops.getWholeTile()) << " does: " << conflict;

  Location loc = reduce.getLoc();
  OpBuilder b(launch);
  SmallVector<std::pair<Value, int64_t>> blocked;
  SmallVector<OpFoldResult> counts;
  double blockLength = 1;
  for (Value iv : reduce.getBody()->getArguments()) {
    std::optional<int64_t> size = getTileSize(main.source, iv);
    blockLength *= size ? *size : std::max<int64_t>(*getLoopExtent(iv), 1);
    if (!size)
      continue;
    blocked.emplace_back(iv, *size);
    // An empty reduction still has a result, so it needs one block.
    Value count = buildSliceCount(b, loc, getMixedExtent(iv), *size);
    counts.push_back(getAsOpFoldResult(b.createOrFold<arith::MaxSIOp>(
        loc, count, arith::ConstantIndexOp::create(b, loc, 1))));
  }
  b.setInsertionPoint(main.nest);
  auto blocks = SequenceOp::create(b, loc, counts);
  if (*schedule.stages > 1)
    blocks->setDiscardableAttr(kPrefetchAttr,
                               b.getI64IntegerAttr(*schedule.stages - 1));

  auto inner = llvm::filter_to_vector<3>(members, [&](const Member &member) {
    return member.source == main.source && member.role != Epilogue;
  });
  b.setInsertionPointToStart(blocks.getBody());
  Slices slices;
  for (auto [loop, number] :
       llvm::zip_equal(blocked, blocks.getBody()->getArguments())) {
    auto [iv, size] = loop;
    Slice slice = buildSlice(b, loc, number, getMixedExtent(iv), size,
                             /*overlaps=*/false);
    for (const Member &member : inner)
      if (Value own = findLoop(member.nest, getLoopIndex(iv)))
        slices.insert({own, slice});
  }
  for (const Member &member : inner)
    member.nest->moveBefore(blocks.getBody(), blocks.getBody()->end());
  restrictLoops(launch, slices);
  accumulateBlocks(reduce, blocks, blockLength, vectorLoop);
  simplifyNests(launch);
  return success();
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// Whether running a tile twice does no harm.
static bool isRepeatable(LaunchOp launch) {
  DenseSet<Value> loaded;
  for (Access access : getAccesses(launch)) {
    if (!access.isStore())
      loaded.insert(access.getBuffer());
    else if (loaded.contains(access.getBuffer()))
      return false;
  }
  return true;
}

FailureOr<ParallelOp> LaunchRewriter::createTiles(ArrayRef<Member> members,
                                                  ArrayRef<Value> vectorLoops) {
  if (members.empty())
    return ParallelOp();
  // Before there are accumulators, which each tile starts anew.
  bool overlaps = isRepeatable(launch);
  for (const Member &member : members)
    if (member.role == Main && blocksReduction(member) &&
        failed(blockReduction(members, member, vectorLoops[member.source])))
      return failure();

  const Member &last = members.back();
  // Each axis that is cut, as its index in Member::axes and its tile size.
  SmallVector<std::pair<unsigned, int64_t>> axes;
  for (int64_t entry : *schedule.tileOrder) {
    for (auto [axis, iv] : llvm::enumerate(last.axes)) {
      int64_t index = getLoopIndex(iv);
      std::optional<int64_t> size = getTileSize(last.source, iv);
      if (size &&
          loops.nests[last.source].tileEntries[std::max(index, ~index)] ==
              entry)
        axes.emplace_back(axis, *size);
    }
  }
  if (axes.empty())
    return ParallelOp();

  Location loc = launch.getLoc();
  OpBuilder b(launch);
  SmallVector<OpFoldResult> counts;
  for (auto [axis, size] : axes)
    counts.push_back(getAsOpFoldResult(
        buildSliceCount(b, loc, getMixedExtent(last.axes[axis]), size)));
  b.setInsertionPointToEnd(launch.getBody());
  auto tiles = ParallelOp::create(b, loc, counts);
  tiles->setDiscardableAttr(kTilesAttr, b.getUnitAttr());

  b.setInsertionPointToStart(tiles.getBody());
  Slices slices;
  for (auto [cut, number] :
       llvm::zip_equal(axes, tiles.getBody()->getArguments())) {
    auto [axis, size] = cut;
    Slice slice = buildSlice(b, loc, number, getMixedExtent(last.axes[axis]),
                             size, overlaps);
    for (const Member &member : members)
      if (Value iv = member.axes[axis])
        slices.insert({iv, slice});
  }
  for (const Member &member : members) {
    Operation *op = launch.getBody()->findAncestorOpInBlock(*member.nest);
    if (op != tiles)
      op->moveBefore(tiles.getBody(), tiles.getBody()->end());
    size_t outerLoops = axes.size();
    while (outerLoops && !member.axes[axes[outerLoops - 1].first])
      --outerLoops;
    if (outerLoops < axes.size() && member.nest->getParentOp() == tiles)
      member.nest->setDiscardableAttr(kOncePerAttr,
                                      b.getI64IntegerAttr(outerLoops));
  }
  restrictLoops(launch, slices);
  simplifyNests(launch);
  return tiles;
}
