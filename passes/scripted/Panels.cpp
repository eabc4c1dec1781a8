// The CPU's scheduler packs an operand of a product only if that one launch
// reads it several times. A script's small tile does not, but the loops around
// it do, so the operand is packed ahead of them.

#include "passes/scripted/Steps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/support/Nests.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::scripted;
using namespace mlir::kernel;

namespace {
/// A loop whose variable is `begin + step * i`, for `i` below `count`.
struct PanelLoop {
  Value iv;
  int64_t count, begin = 0, step = 1;
};

/// How to pack the operand that `load` reads.
struct PanelPlan {
  LoadOp load;
  /// The packed copy goes before this loop.
  Operation *outermost = nullptr;
  /// The dimensions of the copy.
  SmallVector<PanelLoop> loops = {};
  /// How many launches read each of its elements.
  double reuse = 1;
};
} // namespace

/// The loops of `op`, if it is a `scf` loop with constant bounds.
static std::optional<SmallVector<PanelLoop>> getStaticLoops(Operation *op) {
  if (!isa<scf::ForOp, scf::ForallOp>(op))
    return std::nullopt;
  auto loop = cast<LoopLikeOpInterface>(op);
  auto begins = getConstantIntValues(*loop.getLoopLowerBounds());
  auto ends = getConstantIntValues(*loop.getLoopUpperBounds());
  auto steps = getConstantIntValues(*loop.getLoopSteps());
  SmallVector<Value> ivs = *loop.getLoopInductionVars();
  if (!begins || !ends || !steps)
    return std::nullopt;
  SmallVector<PanelLoop> loops;
  for (auto [iv, begin, end, step] : llvm::zip(ivs, *begins, *ends, *steps)) {
    if (!iv.getType().isIndex() || end <= begin || step <= 0)
      return std::nullopt;
    loops.push_back(
        {iv, llvm::divideCeilSigned(end - begin, step), begin, step});
  }
  return loops;
}

/// The parallel loop along which `nest` stores consecutive elements, or null.
static Value findColumnLoop(ParallelOp nest) {
  auto stores = nest.getOps<StoreOp>();
  for (Value iv : nest.getBody()->getArguments())
    if (!stores.empty() && getLoopExtent(iv) != 1 &&
        getAddress(*stores.begin()).getStride(iv) == 1)
      return iv;
  return nullptr;
}

/// Whether `load` reads its panel in vectors, and with few cache misses.
static bool isDense(LoadOp load, ReduceOp reduce, Value columns) {
  constexpr int64_t kCachedBytes = 16 << 10;
  Address address = getAddress(load);
  if (address.getStride(columns) != 1)
    return false;
  double size = *getLoopExtent(columns), span = size;
  for (Value iv : reduce.getBody()->getArguments()) {
    std::optional<int64_t> stride = address.getStride(iv);
    if (!stride)
      return false;
    size *= *getLoopExtent(iv);
    span += std::abs(*stride) * (*getLoopExtent(iv) - 1.0);
  }
  return span < 2 * size ||
         span * getElementBytes(load.getType()) <= kCachedBytes;
}

static std::optional<PanelPlan> planPanel(const Contraction &contraction) {
  // With more rows, a launch gains enough by packing for itself.
  constexpr double kMaxRows = 64, kMinReuse = 4;
  ReduceOp reduce = contraction.reduce;
  auto nest = cast<ParallelOp>(reduce->getParentOp());
  Value columns = findColumnLoop(nest);
  auto readsAlong = [](LoadOp load, Value iv) {
    return llvm::any_of(Access(load).getSubscripts(),
                        [&](const IndexExpr &index) { return index.uses(iv); });
  };
  auto [lhs, rhs] = contraction.loads;
  if (!columns || readsAlong(lhs, columns) == readsAlong(rhs, columns) ||
      !nest.getDynamicExtents().empty() || !reduce.getDynamicExtents().empty())
    return std::nullopt;
  PanelPlan plan{readsAlong(lhs, columns) ? lhs : rhs};
  Value source = plan.load.getBuffer();
  if (!isa<TensorType>(source.getType()) || isDense(plan.load, reduce, columns))
    return std::nullopt;

  Operation *launch = nest->getParentOp();
  for (Operation *op = launch; op->getParentOfType<scf::ForallOp>() &&
                               !isDefinedIn(source, op->getParentOp());
       op = op->getParentOp()) {
    auto loops = getStaticLoops(op->getParentOp());
    if (!loops)
      break;
    plan.outermost = op->getParentOp();
    for (const PanelLoop &loop : llvm::reverse(*loops)) {
      if (readsAlong(plan.load, loop.iv))
        plan.loops.insert(plan.loops.begin(), loop);
      else
        plan.reuse *= loop.count;
    }
  }
  double rows = 1;
  for (Block *body : {nest.getBody(), reduce.getBody()}) {
    for (Value iv : body->getArguments()) {
      if (!readsAlong(plan.load, iv))
        rows *= *getLoopExtent(iv);
      else if (iv != columns)
        plan.loops.push_back({iv, *getLoopExtent(iv)});
    }
  }
  plan.loops.push_back({columns, *getLoopExtent(columns)});
  if (plan.reuse < kMinReuse || rows >= kMaxRows || rows == 0)
    return std::nullopt;

  bool isHoistable = true;
  for (const IndexExpr &index : Access(plan.load).getSubscripts())
    index.forEachValue([&](Value value) {
      isHoistable &= !isDefinedIn(value, plan.outermost) ||
                     llvm::any_of(plan.loops, [&](const PanelLoop &loop) {
                       return loop.iv == value;
                     });
    });
  // The windows of a convolution overlap, so their copy would be far larger.
  double size = 1;
  for (const PanelLoop &loop : plan.loops)
    size *= loop.count;
  if (!isHoistable ||
      size > estimateCount(cast<ShapedType>(source.getType()).getShape()))
    return std::nullopt;
  return plan;
}

/// If a launch that only moves data gives `tensor`, as that of a `linalg.pack`
/// does, its element at `subscripts`. Otherwise null.
static Value recomputeCopy(OpBuilder &b, Value tensor,
                           ArrayRef<IndexExpr> subscripts) {
  auto launch = tensor.getDefiningOp<LaunchOp>();
  if (!launch || launch.getNumResults() != 1 || isAnnotated(launch) ||
      !llvm::hasSingleElement(*launch.getBody()) ||
      !launch.getOperand(0).getDefiningOp<tensor::EmptyOp>())
    return nullptr;
  ParallelOp nest = getNests(launch)[0];
  Value buffer = launch.getBody()->getArgument(0);
  auto store = dyn_cast_or_null<StoreOp>(
      buffer.hasOneUse() ? *buffer.user_begin() : nullptr);
  if (!store || store->getParentOp() != nest ||
      !isa_and_nonnull<LoadOp, scf::IfOp>(store.getValue().getDefiningOp()) ||
      countSteps(nest) != estimateTrips(nest))
    return nullptr;
  IRMapping mapping;
  for (auto [own, index] :
       llvm::zip(Access(store).getSubscripts(), subscripts)) {
    Value iv = own.getValue();
    if (own != 0 && (!iv || iv.getParentBlock() != nest.getBody() ||
                     !getLoopExtent(iv) || mapping.contains(iv)))
      return nullptr;
    if (iv)
      mapping.map(iv, index.materialize(b, launch.getLoc()));
  }
  for (Value iv : nest.getBody()->getArguments())
    if (!mapping.contains(iv) && !iv.use_empty())
      return nullptr;
  return cloneComputation(b, store.getValue(), nest, mapping);
}

static void packPanel(PanelPlan &plan) {
  Access load = plan.load;
  Location loc = load->getLoc();
  OpBuilder b(plan.outermost);
  auto extents = llvm::map_to_vector(plan.loops, [&](const PanelLoop &loop) {
    return OpFoldResult(b.getIndexAttr(loop.count));
  });
  Value empty = tensor::EmptyOp::create(b, loc, extents, plan.load.getType());
  auto launch = LaunchOp::create(b, loc, empty);
  b.setInsertionPointToStart(launch.getBody());
  Subscripts ivs, packed, subscripts;
  enterLoops<ParallelOp>(b, loc, extents, ivs);
  SmallVector<Value> variables;
  Subscripts replacements;
  for (auto [loop, iv] : llvm::zip(plan.loops, ivs)) {
    variables.push_back(loop.iv);
    replacements.push_back(iv * loop.step + loop.begin);
    packed.push_back((IndexExpr::of(loop.iv) - loop.begin).floorDiv(loop.step));
  }
  for (const IndexExpr &index : load.getSubscripts()) {
    AffineExpr expr = index.toAffine(b.getContext(), variables);
    for (Value value : ArrayRef(variables).drop_front(replacements.size()))
      replacements.push_back(IndexExpr::of(value));
    subscripts.push_back(*IndexExpr::of(expr, variables.size(), replacements));
  }
  Value element = recomputeCopy(b, load.getBuffer(), subscripts);
  if (!element)
    element = createLoad(b, loc, load.getBuffer(), subscripts);
  createStore(b, loc, element, launch.getBody()->getArgument(0), ivs);
  simplifyNests(launch);
  remarkSchedule(loc) << remark::add(
      "an operand of type {0} is packed as {1} ahead of the tile loops, so "
      "that each tile reads it contiguously",
      load.getType(), empty.getType());
  auto producer = load.getBuffer().getDefiningOp<LaunchOp>();
  load.set(launch.getResult(0), packed);
  if (producer && producer->use_empty())
    producer.erase();
}

void scripted::packPanels(func::FuncOp function) {
  for (ReduceOp reduce : collectHostOps<ReduceOp>(function))
    if (std::optional<Contraction> contraction = matchContraction(reduce))
      if (std::optional<PanelPlan> plan = planPanel(*contraction))
        packPanel(*plan);
  eraseDeadCode(function);
}
