// A derivative keeps several cheap functions of one activation until the
// backward pass. Computing them again there keeps only the activation.

#include "passes/bufferize/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_REMATERIALIZEPASS
#include "passes/bufferize/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using linalg::LinalgOp;

/// A use is distant if so many contractions come before it and after the op.
constexpr int64_t kMinContractionsBetween = 3;
constexpr int64_t kMinRematerializedElements = 4096;
/// Of the ops in a chain, and of its copies.
constexpr size_t kMaxRematerializedOps = 4;

static bool isContractionLike(Operation *op) {
  auto linalgOp = dyn_cast<LinalgOp>(op);
  return linalgOp && linalgOp.getNumReductionLoops() > 0 &&
         linalgOp.getNumDpsInputs() > linalgOp.getNumDpsInits();
}

static bool isElementwiseOp(Operation *op) {
  auto linalgOp = dyn_cast_if_present<LinalgOp>(op);
  return linalgOp && op->getNumResults() == 1 &&
         linalgOp.getNumReductionLoops() == 0;
}

/// Whether `value` holds little more than a broadcast of far fewer elements
/// than `elementCount`.
static bool isSmallOperand(Value value, int64_t elementCount, int depth = 0) {
  auto type = dyn_cast<ShapedType>(value.getType());
  SplatElementsAttr splat;
  if (!type || matchPattern(value, m_Constant(&splat)) ||
      (type.hasStaticShape() && 16 * type.getNumElements() <= elementCount))
    return true;
  auto producer = value.getDefiningOp<LinalgOp>();
  return depth < 2 && isElementwiseOp(value.getDefiningOp()) &&
         llvm::hasSingleElement(*producer.getBlock()) &&
         llvm::all_of(
             producer.getDpsInputs(),
             [&](Value input) {
               return isSmallOperand(input, elementCount, depth + 1);
             });
}

/// The one large operand of a few instructions of arithmetic, or null.
static Value findOnlySource(Operation *op) {
  if (!isElementwiseOp(op) || !op->getDiscardableAttrs().empty())
    return nullptr;
  auto linalgOp = cast<LinalgOp>(op);
  auto type = cast<ShapedType>(op->getResult(0).getType());
  auto body = linalgOp.getBlock()->without_terminator();
  if (!type.hasStaticShape() ||
      type.getNumElements() < kMinRematerializedElements ||
      !linalgOp.getDpsInits()[0].getDefiningOp<tensor::EmptyOp>() ||
      !llvm::hasNItemsOrLess(body, 4) ||
      !llvm::all_of(body, [](Operation &scalar) {
        return isa_and_nonnull<arith::ArithDialect>(scalar.getDialect());
      }))
    return nullptr;
  Value source;
  for (Value input : linalgOp.getDpsInputs()) {
    if (isSmallOperand(input, type.getNumElements()))
      continue;
    if (source && source != input)
      return nullptr;
    source = input;
  }
  return source;
}

namespace {
/// A time is the number of contractions that have run.
class Rematerializer {
public:
  explicit Rematerializer(Block &block);
  void run();

private:
  void copyForDistantUses(Operation *op);
  /// The ops from `op` back to a tensor that is live at `time` in any case.
  SmallVector<Operation *> findChain(Operation *op, int64_t time) const;

  /// From the last to the first, so that an op sees the uses of later copies.
  SmallVector<Operation *> candidates;
  /// When each op runs, given that fusion moves it into its only consumer.
  DenseMap<Operation *, int64_t> times;
  DenseMap<Value, int64_t> lastReadTimes;
};
} // namespace

Rematerializer::Rematerializer(Block &block) {
  int64_t time = 0;
  for (Operation &op : llvm::reverse(block)) {
    time -= isContractionLike(&op);
    Operation *user = op.hasOneUse() ? *op.user_begin() : nullptr;
    bool isFused = isElementwiseOp(&op) && user && isa<LinalgOp>(user) &&
                   times.contains(user) && !isContractionLike(user);
    int64_t runTime = isFused ? times.at(user) : time;
    times[&op] = runTime;
    if (findOnlySource(&op))
      candidates.push_back(&op);
    if (auto linalgOp = dyn_cast<LinalgOp>(op))
      for (Value input : linalgOp.getDpsInputs()) {
        int64_t &last = lastReadTimes.try_emplace(input, runTime).first->second;
        last = std::max(last, runTime);
      }
  }
}

SmallVector<Operation *> Rematerializer::findChain(Operation *op,
                                                   int64_t time) const {
  SmallVector<Operation *> chain;
  while (chain.size() < kMaxRematerializedOps && times.contains(op)) {
    Value source = findOnlySource(op);
    if (!source)
      break;
    chain.push_back(op);
    op = source.getDefiningOp();
    // A source that only this chain reads is not stored.
    if (!source.hasOneUse() &&
        lastReadTimes.lookup_or(source, INT64_MIN) >= time)
      return chain;
  }
  return {};
}

void Rematerializer::copyForDistantUses(Operation *op) {
  SmallVector<OpOperand *> distantUses;
  int64_t firstTime = INT64_MAX;
  for (OpOperand &use : op->getUses()) {
    Operation *user = use.getOwner();
    if (!times.contains(user))
      return;
    if (times.at(user) < times.at(op) + kMinContractionsBetween)
      continue;
    if (!isa<LinalgOp>(user) || isContractionLike(user) ||
        !cast<LinalgOp>(user).isDpsInput(&use))
      return;
    distantUses.push_back(&use);
    firstTime = std::min(firstTime, times.at(user));
  }
  if (distantUses.empty() || distantUses.size() > kMaxRematerializedOps)
    return;
  SmallVector<Operation *> chain = findChain(op, firstTime);
  if (chain.empty())
    return;
  // Each copy has one consumer, so fusion computes it there.
  OpBuilder b(op);
  for (OpOperand *use : distantUses) {
    IRMapping mapping;
    for (Operation *link : llvm::reverse(chain))
      times.try_emplace(b.clone(*link, mapping), firstTime);
    use->set(mapping.lookup(op->getResult(0)));
  }
}

void Rematerializer::run() {
  for (Operation *op : candidates) {
    if (!op->hasOneUse())
      copyForDistantUses(op);
    if (op->use_empty()) {
      times.erase(op);
      lastReadTimes.erase(op->getResult(0));
      op->erase();
    }
  }
}

namespace {
struct Rematerialize final : hlo::impl::RematerializePassBase<Rematerialize> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      function.walk<WalkOrder::PreOrder>([](Block *block) {
        if (!isa<func::FuncOp, scf::ForOp, scf::WhileOp, scf::IfOp>(
                block->getParentOp()))
          return WalkResult::skip();
        Rematerializer(*block).run();
        return WalkResult::advance();
      });
    }
  }
};
} // namespace
