#include "passes/gpu/schedule/Matchers.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

int64_t simt::estimateLength(kernel::LoopOpInterface loop, const Nest &nest) {
  constexpr int64_t kCaution = 16;
  return countPoints(getAxes(loop)) *
         (!hasStaticExtents(loop) && isStatic(nest.axes) ? kCaution : 1);
}

Reductions simt::findReductions(const Nest &nest) {
  Reductions found;
  kernel::ParallelOp op = nest.op;
  for (auto reduce : op.getBody()->getOps<kernel::ReduceOp>()) {
    int64_t length = estimateLength(reduce, nest);
    if (length == 0 || reduce.getStaticExtents().empty() ||
        !canRunFirst(reduce) || writesMemory(reduce))
      continue;
    found.all.push_back(reduce);
    if (!found.longest || length > estimateLength(found.longest, nest))
      found.longest = reduce;
  }
  return found;
}

std::optional<Histogram> simt::matchHistogram(const Nest &nest) {
  Reductions reductions = findReductions(nest);
  kernel::ReduceOp reduce = reductions.longest;
  if (reductions.all.size() != 1 || nest.axes.empty() ||
      !isStatic(nest.axes.back()) || !reduce.getType().isInteger(32) ||
      reduce.getKind() != vector::CombiningKind::ADD)
    return std::nullopt;
  auto count = reduce.getYielded().getDefiningOp<arith::ExtUIOp>();
  auto compare = count ? count.getIn().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!compare || compare.getPredicate() != arith::CmpIPredicate::eq ||
      !compare.getLhs().getType().isInteger(32))
    return std::nullopt;
  const Axis &bins = nest.axes.back();
  auto usesBin = [&](Value value) {
    return Slice(value, nest.op).arguments.contains(bins.iv);
  };
  for (unsigned side : {0, 1}) {
    auto bin = compare->getOperand(side).getDefiningOp<arith::IndexCastOp>();
    Value key = compare->getOperand(1 - side);
    if (bin && bin.getIn() == bins.iv && !usesBin(key) &&
        llvm::none_of(reduce.getDynamicExtents(), usesBin))
      return Histogram{reduce, key, bins};
  }
  return std::nullopt;
}

kernel::SequenceOp simt::findScan(kernel::ParallelOp nest) {
  kernel::SequenceOp scan = findOnlySequence(nest);
  if (!scan || !hasUniformExtents(scan) || countPoints(getAxes(scan)) < 2 ||
      scan.getBody()->getOps<kernel::PrefixOp>().empty())
    return nullptr;
  for (auto prefix : scan.getBody()->getOps<kernel::PrefixOp>())
    for (Operation *op : Slice(prefix.getValue(), scan).ops)
      if (writesMemory(op))
        return nullptr;
  return scan;
}

//===----------------------------------------------------------------------===//
// Transposes
//===----------------------------------------------------------------------===//

static SmallVector<kernel::LoadOp, 2>
findTransposedLoads(kernel::ParallelOp op, Value along, Value across) {
  constexpr size_t kMaxLoads = 2;
  SmallVector<kernel::LoadOp, 2> loads;
  int64_t bytes = 0;
  for (auto load : op.getBody()->getOps<kernel::LoadOp>()) {
    if (loads.size() < kMaxLoads && isContiguousAlong(load, across) &&
        !isContiguousAlong(load, along) &&
        bytes + getElementBytes(load.getType()) <= 8 &&
        Slice(load, op).arguments.contains(along) && canRunFirst(load)) {
      loads.push_back(load);
      bytes += getElementBytes(load.getType());
    }
  }
  return loads;
}

std::optional<TransposeMatch> simt::matchTranspose(const Nest &nest) {
  constexpr int64_t kMinExtent = 16;
  Axes others = orderForStores(nest.axes, nest.op);
  if (others.size() < 2 || countPoints(others.back()) < kMinExtent)
    return std::nullopt;
  Axis along = others.pop_back_val();
  for (Axis &across : others) {
    auto loads = findTransposedLoads(nest.op, along.iv, across.iv);
    if (countPoints(across) < kMinExtent || loads.empty())
      continue;
    TransposeMatch found{along, across, {}, loads};
    others.erase(&across);
    found.others = others;
    return found;
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

namespace {
/// A number that is equal for any two updates that touch the same element.
struct Key {
  IndexExpr value;
  /// The loop variables that it follows from.
  DenseSet<Value> arguments;
};
} // namespace

/// Mixes `subscript` into `key` if it follows from the update, whatever has
/// been stored so far and whatever branch the update takes.
static void addToKey(Key &key, const IndexExpr &subscript,
                     kernel::SequenceOp updates,
                     const DenseSet<Value> &written) {
  DenseSet<Value> arguments;
  bool isKnown = true;
  subscript.forEachValue([&](Value value) {
    Slice slice(value, updates->getParentOp());
    arguments.insert_range(slice.arguments);
    isKnown &=
        !updates->isProperAncestor(value.getParentBlock()->getParentOp());
    for (Operation *op : slice.ops)
      isKnown &= llvm::none_of(op->getOperands(), [&](Value operand) {
        return written.contains(operand);
      });
  });
  if (!isKnown ||
      llvm::none_of(updates.getBody()->getArguments(),
                    [&](Value iv) { return arguments.contains(iv); }))
    return;
  // An odd factor keeps every subscript's low bits in the key's.
  constexpr int64_t kMixer = 31;
  key.value = key.value * kMixer + subscript;
  key.arguments.insert_range(arguments);
}

static std::optional<Key> findKey(kernel::SequenceOp updates) {
  DenseSet<Value> written;
  updates.walk([&](kernel::StoreOp op) { written.insert(op.getBuffer()); });
  std::optional<kernel::Subscripts> target;
  WalkResult result = updates.walk([&](Operation *op) {
    std::optional<kernel::Access> access = kernel::Access::of(op);
    if (!access)
      return WalkResult(success(op->getNumRegions() || isMemoryEffectFree(op)));
    if (!written.contains(access->getBuffer()))
      return WalkResult::advance();
    if (!target)
      target = access->getSubscripts();
    return WalkResult(success(*target == access->getSubscripts()));
  });
  if (result.wasInterrupted() || !target)
    return std::nullopt;
  Key key;
  for (const IndexExpr &subscript : *target)
    addToKey(key, subscript, updates, written);
  return key.value.getConstant() ? std::nullopt : std::optional(key);
}

std::optional<Scatter> simt::matchScatter(const Nest &nest) {
  kernel::SequenceOp updates = findOnlySequence(nest.op);
  if (!updates || !kernel::isScatter(updates) || !hasUniformExtents(updates))
    return std::nullopt;
  std::optional<Key> key = findKey(updates);
  if (!key)
    return std::nullopt;
  Scatter found{updates, key->value, {}, {}};
  for (const Axis &axis : orderForStores(nest.axes, updates))
    (key->arguments.contains(axis.iv) ? found.batch : found.window)
        .push_back(axis);
  return found;
}
