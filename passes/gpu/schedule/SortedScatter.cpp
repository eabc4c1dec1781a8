#include "passes/gpu/schedule/SortedScatter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/linalg/Launches.h"
#include "passes/support/Attributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using expr::Expr;
using lowering::Index;
using lowering::LinalgBuilder;

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

/// Finds the accesses to the targets, which must all be in one block.
static bool collectTargetAccesses(SortedScatter &scatter) {
  scatter.block = scatter.updates.getBody();
  for (auto guard : scatter.updates.getOps<scf::IfOp>()) {
    if (!writesMemory(guard))
      continue;
    if (scatter.condition || guard.elseBlock())
      return false;
    scatter.condition = guard.getCondition();
    scatter.block = guard.thenBlock();
  }
  DenseSet<Value> written;
  for (auto store : scatter.block->getOps<kernel::StoreOp>()) {
    scatter.stores.push_back(store);
    if (!written.insert(store.getBuffer()).second ||
        !store.getBuffer().getType().hasStaticShape())
      return false;
  }
  if (written.empty())
    return false;
  scatter.target = kernel::Access(scatter.stores[0]).getSubscripts();
  WalkResult result = scatter.updates->getParentOp()->walk([&](Operation *op) {
    std::optional<kernel::Access> access = kernel::Access::of(op);
    if (!access)
      return WalkResult(success(op->getNumRegions() || isMemoryEffectFree(op)));
    if (!access->isStore() && !written.contains(access->getBuffer()))
      return WalkResult::advance();
    if (!access->isStore())
      scatter.loads.push_back(cast<kernel::LoadOp>(op));
    return WalkResult(
        success(op->getBlock() == scatter.block &&
                access->getSubscripts() == scatter.target &&
                (access->isStore() || op->isBeforeInBlock(scatter.stores[0]))));
  });
  return !result.wasInterrupted();
}

static void matchCombiningKind(SortedScatter &scatter) {
  Operation *op = scatter.stores[0].getValue().getDefiningOp();
  if (!op || scatter.stores.size() != 1 || scatter.loads.size() != 1 ||
      !kernel::getCombiningKind(op) || !scatter.loads[0]->hasOneUse() ||
      scatter.loads[0]->use_begin()->getOwner() != op)
    return;
  scatter.kind = kernel::getCombiningKind(op);
  scatter.operand = op->getOperand(op->getOperand(0) == scatter.loads[0]);
}

std::optional<SortedScatter> simt::matchSortedScatter(const Nest &nest) {
  SortedScatter scatter{};
  scatter.updates = findOnlySequence(nest.op);
  if (!scatter.updates || !kernel::isScatter(scatter.updates) ||
      !isStatic(nest.axes) || !hasStaticExtents(scatter.updates) ||
      !collectTargetAccesses(scatter))
    return std::nullopt;

  DenseSet<Value> keyArguments;
  bool isKnownAhead = true;
  auto addArguments = [&](Value value, DenseSet<Value> &arguments) {
    Slice slice(value, nest.op);
    arguments.insert_range(slice.arguments);
    isKnownAhead &=
        (!scatter.condition || value.getParentBlock() != scatter.block) &&
        llvm::none_of(scatter.loads, [&](Operation *load) {
          return slice.ops.contains(load);
        });
  };
  if (scatter.condition)
    addArguments(scatter.condition, keyArguments);
  for (auto [dim, subscript] : llvm::enumerate(scatter.target)) {
    DenseSet<Value> arguments;
    subscript.forEachValue(
        [&](Value value) { addArguments(value, arguments); });
    if (llvm::none_of(scatter.updates.getBody()->getArguments(),
                      [&](Value iv) { return arguments.contains(iv); }))
      continue;
    keyArguments.insert_range(arguments);
    scatter.keyDimensions.push_back(dim);
    scatter.keyShape.push_back(
        scatter.stores[0].getBuffer().getType().getDimSize(dim));
  }
  // Keys and positions are counted in 32 bits.
  constexpr int64_t kMaxCount = 1 << 30;
  int64_t updateCount = countPoints(getAxes(scatter.updates));
  if (!isKnownAhead || scatter.keyShape.empty() || updateCount < 2 ||
      updateCount > kMaxCount ||
      kernel::estimateCount(scatter.keyShape) > kMaxCount)
    return std::nullopt;
  for (const Axis &axis : orderForStores(nest.axes, scatter.updates))
    (keyArguments.contains(axis.iv) ? scatter.batch : scatter.window)
        .push_back(axis);
  matchCombiningKind(scatter);
  return scatter;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

namespace {
/// The sorted updates of one target form a segment. Where targets are fewer
/// than updates each has one; otherwise each sorted position has, which is
/// empty unless it is its target's first.
class SortedScatterBuilder {
public:
  SortedScatterBuilder(kernel::LaunchOp launch, const Schedule &schedule);
  kernel::LaunchOp build();

private:
  /// Builds loops over the batch, `extent`, and the window if `hasWindow`.
  kernel::LaunchOp buildLaunch(StringRef name, int64_t extent, bool isOrdered,
                               bool hasWindow, function_ref<void(Index)> body);
  Value allocate(int64_t extent, Type element, bool hasWindow = false);
  kernel::Subscripts getSubscripts(Value buffer, const Index &position);
  Value load(Value buffer, const Index &position);
  Index loadIndex(Value buffer, const Index &position);
  void store(Value value, Value buffer, const Index &position);
  IRMapping mapUpdate(const Index &update);

  kernel::LaunchOp sortUpdates();
  void findSegmentEnds();
  void combineBlocks();
  void applyUpdates();
  void applySegment(const Index &key, Index begin, const Index &end);

  kernel::LaunchOp launch;
  const Schedule &schedule;
  kernel::ParallelOp nest;
  SortedScatter scatter;
  LinalgBuilder b;
  int64_t updateCount, targetCount;
  bool hasSegmentPerTarget;
  /// In the original nest: the key, and the subscripts that it leaves out.
  Value originalKey;
  SmallVector<Value> originalSubscripts;
  /// In the launch that is being built.
  lowering::Indices batch, window;
  Value keys, order, ends, blockTotals;
};
} // namespace

SortedScatterBuilder::SortedScatterBuilder(kernel::LaunchOp launch,
                                           const Schedule &schedule)
    : launch(launch), schedule(schedule), nest(kernel::getNests(launch)[0]),
      scatter(*matchSortedScatter({nest, getAxes(nest)})),
      b(OpBuilder(launch), scatter.updates.getLoc()),
      updateCount(countPoints(getAxes(scatter.updates))),
      targetCount(llvm::product_of(scatter.keyShape)),
      hasSegmentPerTarget(targetCount <= updateCount) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(scatter.updates.getBody());
  kernel::Subscripts keySubscripts;
  for (unsigned dim : scatter.keyDimensions)
    keySubscripts.push_back(scatter.target[dim]);
  Expr key = b.integer(
      b.getI32Type(), b.index(kernel::linearize(keySubscripts, scatter.keyShape)
                                  .materialize(b, b.getLoc())));
  // Updates that do not apply sort last.
  originalKey = scatter.condition
                    ? select(b.expr(scatter.condition), key, targetCount)
                    : key;
  for (const IndexExpr &subscript : scatter.target)
    originalSubscripts.push_back(subscript.materialize(b, b.getLoc()));
}

kernel::LaunchOp
SortedScatterBuilder::buildLaunch(StringRef name, int64_t extent,
                                  bool isOrdered, bool hasWindow,
                                  function_ref<void(Index)> body) {
  lowering::Indices sizes;
  for (const Axis &axis : scatter.batch)
    sizes.push_back(axis.extent);
  sizes.push_back(extent);
  if (hasWindow)
    for (const Axis &axis : scatter.window)
      sizes.push_back(axis.extent);
  int64_t batchRank = scatter.batch.size();
  lowering::buildLaunch(
      b, {}, sizes,
      [&](int64_t axis) { return isOrdered && axis == batchRank; },
      [&](lowering::Indices position, ValueRange) {
        batch.assign(position.begin(), position.begin() + batchRank);
        window.assign(position.begin() + batchRank + 1, position.end());
        body(position[batchRank]);
      });
  auto built = cast<kernel::LaunchOp>(launch->getPrevNode());
  kernel::simplifyNests(built);
  deriveName(built, launch, name);
  if (hasWindow) {
    Schedule own;
    own.kind = ScheduleKind::Elementwise;
    own.vectorWidth = schedule.vectorWidth;
    built->setAttr(kScheduleAttrName, own.getDictionary(b.getContext()));
  }
  return built;
}

Value SortedScatterBuilder::allocate(int64_t extent, Type element,
                                     bool hasWindow) {
  auto shape = llvm::map_to_vector(
      scatter.batch, [](const Axis &axis) { return axis.extent; });
  shape.push_back(extent);
  if (hasWindow)
    for (const Axis &axis : scatter.window)
      shape.push_back(axis.extent);
  return memref::AllocOp::create(b, MemRefType::get(shape, element));
}

kernel::Subscripts SortedScatterBuilder::getSubscripts(Value buffer,
                                                       const Index &position) {
  lowering::Indices all = batch;
  all.push_back(position);
  all.append(window);
  all.truncate(cast<MemRefType>(buffer.getType()).getRank());
  return toSubscripts(b, all);
}

Value SortedScatterBuilder::load(Value buffer, const Index &position) {
  return kernel::createLoad(b, b.getLoc(), buffer,
                            getSubscripts(buffer, position));
}

Index SortedScatterBuilder::loadIndex(Value buffer, const Index &position) {
  return b.toIndex(load(buffer, position), b.getI32Type());
}

void SortedScatterBuilder::store(Value value, Value buffer,
                                 const Index &position) {
  kernel::createStore(b, b.getLoc(), value, buffer,
                      getSubscripts(buffer, position));
}

IRMapping SortedScatterBuilder::mapUpdate(const Index &update) {
  IRMapping mapping;
  for (auto [axis, index] : llvm::zip(scatter.batch, batch))
    mapping.map(axis.iv, index.getValue(b));
  for (auto [axis, index] : llvm::zip(scatter.window, window))
    mapping.map(axis.iv, index.getValue(b));
  mapPosition(b, scatter.updates, update.getValue(b), mapping);
  return mapping;
}

kernel::LaunchOp SortedScatterBuilder::sortUpdates() {
  keys = allocate(updateCount, b.getI32Type());
  order = allocate(updateCount, b.getI32Type());
  auto body = [&](Index update) {
    IRMapping mapping = mapUpdate(update);
    Values item{kernel::cloneComputation(b, originalKey, nest, mapping),
                b.integer(b.getI32Type(), update)};
    kernel::SortOp sort =
        createKeySort(b, item, llvm::bit_width<uint64_t>(targetCount),
                      [](ValueRange parts) { return parts[0]; });
    store(sort.getResult(0), keys, update);
    store(sort.getResult(1), order, update);
  };
  return buildLaunch("sort", updateCount, /*isOrdered=*/true,
                     /*hasWindow=*/false, body);
}

/// Counts the keys up to each segment's, by binary search.
void SortedScatterBuilder::findSegmentEnds() {
  int64_t segmentCount = std::min(targetCount, updateCount);
  Type word = b.getI32Type();
  ends = allocate(segmentCount, word);
  auto body = [&](Index segment) {
    Expr key = hasSegmentPerTarget ? b.integer(word, segment)
                                   : b.expr(load(keys, segment));
    int64_t stepCount = llvm::bit_width<uint64_t>(updateCount);
    auto halve = [&](Index step, ValueRange count) {
      Expr next = b.expr(count[0]) +
                  (int64_t{1} << (stepCount - 1) >> b.integer(word, step));
      Expr last =
          b.expr(load(keys, b.toIndex(min(next, updateCount) - 1, word)));
      Expr isInside = next <= updateCount;
      return lowering::Values{
          select(isInside & (last <= key), next, b.expr(count[0]))};
    };
    store(b.loop(stepCount, b.zero(word), halve)[0], ends, segment);
  };
  buildLaunch("ends", segmentCount, /*isOrdered=*/false, /*hasWindow=*/false,
              body);
}

/// Combines each block of sorted updates that have one target, so that a target
/// with very many updates does not leave them all to one thread.
void SortedScatterBuilder::combineBlocks() {
  int64_t blockCount = updateCount / schedule.block;
  Type type = scatter.operand.getType();
  blockTotals = allocate(blockCount, type, /*hasWindow=*/true);
  auto body = [&](Index block) {
    Index first = block * schedule.block;
    Expr key = b.expr(load(keys, first));
    Expr isUniform = key == b.expr(load(keys, first + (schedule.block - 1)));
    b.setInsertionPointToStart(
        scf::IfOp::create(b, (isUniform & (key < targetCount)).getValue())
            .thenBlock());
    Value neutral =
        kernel::buildNeutralElement(b, b.getLoc(), *scatter.kind, type);
    auto combine = [&](Index step, ValueRange total) {
      IRMapping mapping = mapUpdate(loadIndex(order, first + step));
      return lowering::Values{vector::makeArithReduction(
          b, b.getLoc(), *scatter.kind, total[0],
          kernel::cloneComputation(b, scatter.operand, nest, mapping))};
    };
    store(b.loop(schedule.block, neutral, combine)[0], blockTotals, block);
  };
  buildLaunch("blocks", blockCount, /*isOrdered=*/false, /*hasWindow=*/true,
              body);
}

void SortedScatterBuilder::applySegment(const Index &key, Index begin,
                                        const Index &end) {
  IRMapping point = mapUpdate(0);
  kernel::Subscripts target;
  for (auto [dim, subscript] : llvm::enumerate(originalSubscripts))
    target.push_back(llvm::is_contained(scatter.keyDimensions, dim)
                         ? IndexExpr(0)
                         : IndexExpr::of(kernel::cloneComputation(
                               b, subscript, nest, point)));
  for (auto [dim, subscript] : llvm::zip(
           scatter.keyDimensions,
           kernel::delinearize(toSubscripts(b, key)[0], scatter.keyShape)))
    target[dim] = subscript;
  lowering::Values totals;
  for (kernel::StoreOp store : scatter.stores)
    totals.push_back(
        kernel::createLoad(b, b.getLoc(), store.getBuffer(), target));

  // Only the last update counts where each overwrites its target.
  if (scatter.loads.empty())
    begin = end - 1;
  Index firstBlock = 0, blockCount = 0;
  if (blockTotals) {
    firstBlock = begin.ceilDiv(schedule.block);
    blockCount = (end / schedule.block - firstBlock).max(0);
  }
  auto applyUpdate = [&](Index step, ValueRange carried) {
    Index position = begin + step;
    if (blockTotals)
      position = b.choose(b.less(position, firstBlock * schedule.block),
                          position, position + blockCount * schedule.block);
    IRMapping mapping = mapUpdate(loadIndex(order, position));
    lowering::Values next;
    for (kernel::StoreOp store : scatter.stores) {
      Value value =
          kernel::cloneComputation(b, store.getValue(), nest, mapping);
      next.push_back(value);
      for (kernel::LoadOp load : scatter.loads) {
        Value copy = mapping.lookupOrNull(load.getResult());
        auto *own = llvm::find_if(scatter.stores, [&](kernel::StoreOp other) {
          return other.getBuffer() == load.getBuffer();
        });
        Value total = carried[own - scatter.stores.begin()];
        if (copy)
          copy.replaceAllUsesWith(total);
        if (copy == value)
          next.back() = total;
      }
    }
    return next;
  };
  totals =
      b.loop(end - begin - blockCount * schedule.block, totals, applyUpdate);
  totals = b.loop(blockCount, totals, [&](Index step, ValueRange total) {
    return lowering::Values{
        vector::makeArithReduction(b, b.getLoc(), *scatter.kind, total[0],
                                   load(blockTotals, firstBlock + step))};
  });
  for (auto [store, total] : llvm::zip_equal(scatter.stores, totals))
    kernel::createStore(b, b.getLoc(), total, store.getBuffer(), target);
}

void SortedScatterBuilder::applyUpdates() {
  auto body = [&](Index segment) {
    Index end = loadIndex(ends, segment), previous = (segment - 1).max(0);
    Index key = hasSegmentPerTarget ? segment : loadIndex(keys, segment);
    Index previousEnd =
        b.choose(b.equal(segment, 0), 0, loadIndex(ends, previous));
    Index begin = hasSegmentPerTarget ? previousEnd : segment;
    Expr hasUpdates = b.less(previousEnd, end);
    hasUpdates = hasUpdates & b.less(key, targetCount);
    b.setInsertionPointToStart(
        scf::IfOp::create(b, hasUpdates.getValue()).thenBlock());
    applySegment(key, begin, end);
  };
  buildLaunch("apply", std::min(targetCount, updateCount), /*isOrdered=*/false,
              /*hasWindow=*/true, body);
}

kernel::LaunchOp SortedScatterBuilder::build() {
  kernel::LaunchOp sort = sortUpdates();
  findSegmentEnds();
  if (schedule.block && schedule.block <= updateCount)
    combineBlocks();
  applyUpdates();
  launch.erase();
  return sort;
}

kernel::LaunchOp simt::splitSortedScatter(kernel::LaunchOp launch,
                                          const Schedule &schedule) {
  return SortedScatterBuilder(launch, schedule).build();
}
