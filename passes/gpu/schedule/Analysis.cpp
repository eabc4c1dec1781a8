#include "passes/gpu/schedule/Analysis.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <numeric>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

Axes simt::getAxes(kernel::LoopOpInterface loop) {
  Axes axes;
  for (auto [iv, extent] : llvm::zip(loop.getIvs(), loop.getStaticExtents()))
    axes.push_back({iv, extent, 0});
  return axes;
}

bool simt::isStatic(ArrayRef<Axis> axes) {
  return llvm::all_of(
      axes, [](const Axis &axis) { return ShapedType::isStatic(axis.extent); });
}

int64_t simt::countPoints(ArrayRef<Axis> axes) {
  // The guess stops growing long before it could overflow.
  constexpr int64_t kTypicalExtent = 256, kMaxGuess = 1 << 16;
  int64_t count = 1, guess = 1;
  for (const Axis &axis : axes) {
    if (ShapedType::isStatic(axis.extent))
      count *= axis.extent;
    else
      guess = std::min(guess * kTypicalExtent, kMaxGuess);
  }
  return count * guess;
}

SmallVector<OpFoldResult> simt::getExtents(ArrayRef<Axis> axes) {
  return llvm::map_to_vector(axes, [](const Axis &axis) -> OpFoldResult {
    auto iv = cast<BlockArgument>(axis.iv);
    if (ShapedType::isStatic(axis.extent))
      return getAsIndexOpFoldResult(iv.getContext(), axis.extent);
    return cast<kernel::LoopOpInterface>(iv.getOwner()->getParentOp())
        .getExtents()[iv.getArgNumber()];
  });
}

TiledLoops::TiledLoops(ArrayRef<Axis> axes, ArrayRef<int64_t> tile) {
  if (tile.size() == 1 && !axes.empty()) {
    segments.push_back({Axes(axes), tile[0]});
    return;
  }
  for (const Axis &axis : axes)
    segments.push_back(
        {{axis}, tile[cast<BlockArgument>(axis.iv).getArgNumber()]});
}

int64_t TiledLoops::getTileSize() const {
  int64_t size = 1;
  for (const Segment &segment : segments)
    size *= segment.extent;
  return size;
}

int64_t TiledLoops::countTiles() const {
  uint64_t count = 1;
  for (const Segment &segment : segments)
    count = llvm::SaturatingMultiply(
        count, llvm::divideCeil(countPoints(segment.axes), segment.extent));
  return std::min<uint64_t>(count, INT64_MAX);
}

int64_t TiledLoops::getMaxVectorLength() const {
  if (segments.empty() || !isStatic(segments.back().axes.back()))
    return 1;
  return std::gcd(std::gcd(kMaxVectorLength, segments.back().extent),
                  segments.back().axes.back().extent);
}

bool simt::hasStaticExtents(kernel::LoopOpInterface loop) {
  return ShapedType::isStaticShape(loop.getStaticExtents());
}

bool simt::writesMemory(Operation *op) {
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [](const auto &effect) {
    return !isa<MemoryEffects::Read>(effect.getEffect());
  });
}

/// The allocation or argument that `buffer` is a view of. Each temporary is a
/// `memref.view` of the arena once memory is planned.
static Value getAllocation(Value buffer) {
  while (!buffer.getDefiningOp<memref::ViewOp>()) {
    auto view = buffer.getDefiningOp<ViewLikeOpInterface>();
    if (!view)
      break;
    buffer = view.getViewSource();
  }
  return buffer;
}

bool simt::canRunFirst(Operation *op) {
  SmallVector<Value> written;
  for (Operation &earlier :
       llvm::make_range(op->getBlock()->begin(), op->getIterator())) {
    if (auto store = dyn_cast<kernel::StoreOp>(earlier))
      written.push_back(getAllocation(store.getBuffer()));
    else if (writesMemory(&earlier))
      return false;
  }
  if (written.empty())
    return true;
  for (Operation *source : Slice(op->getResult(0), op->getParentOp()).ops)
    for (Value operand : source->getOperands())
      if (isa<BaseMemRefType>(operand.getType()) &&
          llvm::is_contained(written, getAllocation(operand)))
        return false;
  return true;
}

kernel::SequenceOp simt::findOnlySequence(kernel::ParallelOp nest) {
  auto writers = llvm::make_filter_range(
      *nest.getBody(), [](Operation &op) { return writesMemory(&op); });
  if (!llvm::hasSingleElement(writers))
    return nullptr;
  return dyn_cast<kernel::SequenceOp>(*writers.begin());
}

bool simt::hasUniformExtents(kernel::LoopOpInterface loop) {
  auto nest = loop->getParentOfType<kernel::ParallelOp>();
  return llvm::none_of(
      loop.getDynamicExtentsMutable().getAsOperandRange(), [&](Value extent) {
        return nest->isAncestor(extent.getParentBlock()->getParentOp());
      });
}

Slice::Slice(Value value, Operation *scope) {
  SmallVector<Value> pending{value};
  while (!pending.empty()) {
    Value next = pending.pop_back_val();
    Operation *producer = next.getDefiningOp();
    if (!producer)
      arguments.insert(next);
    if (!producer || !scope->isAncestor(producer) || ops.contains(producer))
      continue;
    producer->walk([&](Operation *op) {
      ops.insert(op);
      llvm::append_range(pending, op->getOperands());
    });
  }
}

static bool stepsByOne(const IndexExpr &expr, Value iv) {
  return llvm::any_of(expr.getTerms(), [&](const IndexExpr::Term &term) {
    return std::abs(term.coefficient) == 1 &&
           (term.atom.value == iv ||
            (term.atom.isRemainder && stepsByOne(*term.atom.dividend, iv)));
  });
}

bool simt::isContiguousAlong(kernel::Access access, Value iv) {
  kernel::Subscripts subscripts = access.getSubscripts();
  for (int i = static_cast<int>(subscripts.size()) - 1; i >= 0; --i)
    if (access.getType().getDimSize(i) != 1)
      return stepsByOne(subscripts[i], iv);
  return false;
}

double simt::countContiguous(Operation *op, Value iv) {
  double count = 0;
  for (kernel::Access access : kernel::getAccesses(op))
    if (isContiguousAlong(access, iv))
      count += kernel::estimateCount(access.getType().getShape());
  return count;
}

Axes simt::orderForStores(ArrayRef<Axis> axes, Operation *op) {
  kernel::StoreOp store;
  op->walk([&](kernel::StoreOp first) {
    store = first;
    return WalkResult::interrupt();
  });
  Axes single, strided, contiguous;
  for (const Axis &axis : axes) {
    if (axis.extent == 1)
      single.push_back(axis);
    else if (store && isContiguousAlong(store, axis.iv))
      contiguous.push_back(axis);
    else
      strided.push_back(axis);
  }
  return llvm::to_vector<4>(llvm::concat<Axis>(single, strided, contiguous));
}

bool simt::runsAlongRows(kernel::LoopOpInterface loop, ArrayRef<Axis> axes) {
  if (countPoints(axes) == 1 || loop.getIvs().empty())
    return true;
  return countContiguous(loop, loop.getIvs().back()) >=
         countContiguous(loop, axes.back().iv);
}

bool simt::canVectorize(Operation *op) {
  // The points share their loops, and the buffers that they define.
  WalkResult result = op->walk([&](Operation *nested) {
    auto loop = dyn_cast<kernel::LoopOpInterface>(nested);
    return WalkResult(success(
        (!loop || nested == op || hasUniformExtents(loop)) &&
        llvm::none_of(nested->getResultTypes(), llvm::IsaPred<MemRefType>)));
  });
  return !result.wasInterrupted();
}

/// The longest run along `iv` that always starts at a multiple of its length.
static int64_t getAlignment(kernel::Access access, Value iv) {
  IndexExpr address = kernel::getAddress(access).offset;
  int64_t alignment = address.getOffset();
  for (const auto &[atom, coefficient] : address.getTerms()) {
    if (atom.value == iv || (atom.isRemainder && atom.dividend->uses(iv)))
      alignment = std::gcd(alignment, coefficient == 1 ? atom.divisor : 1);
    else
      alignment = std::gcd(alignment, coefficient);
  }
  return alignment;
}

int64_t simt::chooseVectorLength(Operation *op, ArrayRef<Axis> axes,
                                 int64_t limit) {
  // Past this, the code is bound by arithmetic and copies only cost time.
  constexpr int64_t kMaxCost = 100, kMathCost = 10, kMaxLength = 8;
  if (axes.empty() || !isStatic(axes.back()))
    return 1;
  int64_t cost = 0, elementBytes = 0;
  int64_t vectorLength = std::gcd(kMaxLength, axes.back().extent);
  op->walk([&](Operation *nested) {
    cost += isa<math::MathDialect>(nested->getDialect()) ? kMathCost : 1;
    auto loop = dyn_cast<kernel::LoopOpInterface>(nested);
    if ((loop && nested != op && !hasStaticExtents(loop)) ||
        isa<LoopLikeOpInterface>(nested) ||
        llvm::any_of(nested->getResultTypes(), llvm::IsaPred<MemRefType>))
      cost += kMaxCost;
    std::optional<kernel::Access> access = kernel::Access::of(nested);
    if (!access || !isContiguousAlong(*access, axes.back().iv))
      return;
    // Accesses that cannot join would leave gaps between neighbouring threads.
    vectorLength =
        std::gcd(vectorLength, getAlignment(*access, axes.back().iv));
    Type element = access->getType().getElementType();
    if (canJoinAccesses(element))
      elementBytes = std::max(elementBytes, getElementBytes(element));
  });
  if (cost > kMaxCost || elementBytes == 0)
    return 1;
  vectorLength = std::min(
      {vectorLength, GpuTargetInfo::accessBytes / elementBytes, limit});
  return llvm::bit_floor<uint64_t>(std::max<int64_t>(vectorLength, 1));
}
