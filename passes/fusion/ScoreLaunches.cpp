// Builds the nest of a consumer of scores, with the scores computed in it.

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "passes/fusion/Element.h"
#include "passes/fusion/ScoreGraph.h"
#include "passes/fusion/Sites.h"
#include "passes/support/Nests.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::kernel;

//===----------------------------------------------------------------------===//
// Computing elements in place of loads
//===----------------------------------------------------------------------===//

/// Whether `op` is a Linalg op whose body is one `ScalarOp`.
template <typename ScalarOp>
static bool isElementwise(Operation *op) {
  auto map = dyn_cast<linalg::LinalgOp>(op);
  return map && !map.getNumReductionLoops() && op->getNumResults() == 1 &&
         llvm::hasSingleElement(map.getBlock()->without_terminator()) &&
         isa<ScalarOp>(map.getBlock()->front());
}

/// Whether `op`, and the elementwise ops of its size before it, take at most
/// `budget` instructions for an element: a mask does, and random bits do not.
static bool isCheapToRecompute(Operation *op, double &budget) {
  budget -= 0.125 + estimateWork(op);
  return budget >= 0 && llvm::all_of(getInputs(op), [&](Value input) {
           Operation *producer = input.getDefiningOp();
           return !producer ||
                  estimateSize(input) != estimateSize(op->getResult(0)) ||
                  classifyElement(producer).value_or(ElementKind::Reduction) >
                      ElementKind::Compute ||
                  isCheapToRecompute(producer, budget);
         });
}

namespace {
class LoadExpander {
public:
  /// Without a `graph`, it expands the operands of contractions only.
  explicit LoadExpander(const ScoreGraph *graph) : graph(graph) {}

  /// Computes an element of `op` at `b`, and those that it reads where that is
  /// better than loading them.
  Value build(OpBuilder &b, Operation *op, ArrayRef<IndexExpr> at,
              bool isOperand = false);
  /// Gives what replaces `load`, which may be `load` itself.
  Value expand(LoadOp load, bool isOperand);

  /// The consumer and the ops after it, which are always computed.
  SetVector<Operation *> epilogue;
  DenseMap<Operation *, Operation *> producers;

private:
  struct Entry {
    Value tensor;
    Subscripts at;
    Block *block;
    Value element;
  };
  bool shouldCompute(LoadOp load, bool isOperand);

  const ScoreGraph *graph;
  std::vector<Entry> entries;
  int64_t remainingOpCount = 64;
};
} // namespace

bool LoadExpander::shouldCompute(LoadOp load, bool isOperand) {
  Operation *op = load.getBuffer().getDefiningOp();
  if (epilogue.contains(op) || (graph && graph->contains(load.getBuffer())))
    return true;
  std::optional<ElementKind> kind = op ? classifyElement(op) : std::nullopt;
  if (!kind || *kind > ElementKind::Compute ||
      !hlo::getUserAttributes(op).empty() ||
      hasManyTerms(Access(load).getSubscripts()))
    return false;
  if (*kind <= ElementKind::Move || isOperand)
    return *kind <= ElementKind::Move || isElementwise<arith::ExtFOp>(op);
  double budget = 40;
  return isa<linalg::LinalgOp, tensor::GenerateOp>(op) &&
         isCheapToRecompute(op, budget) && remainingOpCount-- > 0;
}

Value LoadExpander::expand(LoadOp load, bool isOperand) {
  Value tensor = load.getBuffer();
  Subscripts at = Access(load).getSubscripts();
  for (const Entry &entry : entries)
    if (entry.tensor == tensor && entry.at == at &&
        entry.block->findAncestorOpInBlock(*load))
      return entry.element;
  Value element = load;
  if (shouldCompute(load, isOperand) &&
      cast<OpResult>(tensor).getResultNumber() == 0) {
    OpBuilder b(load);
    element = build(b, tensor.getDefiningOp(), at, isOperand);
  }
  entries.push_back({tensor, at, load->getBlock(), element});
  return element;
}

Value LoadExpander::build(OpBuilder &b, Operation *op, ArrayRef<IndexExpr> at,
                          bool isOperand) {
  Block *block = b.getInsertionBlock();
  Block::iterator end = b.getInsertionPoint();
  Operation *before = end == block->begin() ? nullptr : &*std::prev(end);
  // With a schedule, the op would keep its loops of extent 1.
  Attribute schedule = op->removeDiscardableAttr(hlo::kScheduleAttrName);
  Value element = buildElement(b, op, at)[0];
  if (schedule)
    op->setDiscardableAttr(hlo::kScheduleAttrName, schedule);
  if (graph && graph->producers.contains(op))
    producers[element.getDefiningOp()] = op;

  SmallVector<LoadOp> loads;
  for (Operation &built : llvm::make_range(
           before ? std::next(before->getIterator()) : block->begin(), end))
    built.walk([&](LoadOp load) { loads.push_back(load); });
  bool isContraction =
      graph && (graph->producers.contains(op) || graph->consumers.contains(op));
  for (LoadOp load : loads) {
    Value replacement =
        expand(load, isOperand ||
                         (isContraction && !graph->contains(load.getBuffer())));
    if (replacement == load)
      continue;
    if (element == load)
      element = replacement;
    load.replaceAllUsesWith(replacement);
    load.erase();
  }
  return element;
}

Value kernel::loadOperand(OpBuilder &b, Location loc, Value tensor,
                          ArrayRef<IndexExpr> at) {
  auto load = createLoad(b, loc, tensor, at).getDefiningOp<LoadOp>();
  Value element = LoadExpander(nullptr).expand(load, /*isOperand=*/true);
  if (element != load)
    load.erase();
  return element;
}

//===----------------------------------------------------------------------===//
// Simplifying the terms
//===----------------------------------------------------------------------===//

static bool isHalfFloat(Type type) { return type.isF16() || type.isBF16(); }

/// `value` in f32 if it has 16 bits, without the rounding that led to those.
static Value widenHalfFloat(OpBuilder &b, Value value) {
  if (!isHalfFloat(value.getType()))
    return value;
  auto rounding = value.getDefiningOp<arith::TruncFOp>();
  if (rounding && rounding.getIn().getType().isF32())
    return rounding.getIn();
  return b.createOrFold<arith::ExtFOp>(value.getLoc(), b.getF32Type(), value);
}

/// Keeps the values between 16-bit ops in f32, as XLA does within a kernel.
static void computeInF32(ParallelOp nest) {
  SmallVector<Operation *> ops;
  nest->walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    OpBuilder b(op);
    if (auto extension = dyn_cast<arith::ExtFOp>(op);
        extension && extension.getType().isF32() &&
        isHalfFloat(extension.getIn().getType()))
      extension.replaceAllUsesWith(widenHalfFloat(b, extension.getIn()));
    if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::NegFOp, arith::MaximumFOp, arith::MinimumFOp, arith::CmpFOp,
             arith::SelectOp, math::ExpOp, math::TanhOp, math::LogOp,
             math::AbsFOp>(op))
      continue;
    for (OpOperand &operand : op->getOpOperands())
      operand.set(widenHalfFloat(b, operand.get()));
    for (Value result : op->getResults()) {
      Type type = result.getType();
      if (!isHalfFloat(type))
        continue;
      result.setType(b.getF32Type());
      b.setInsertionPointAfter(op);
      auto rounding = arith::TruncFOp::create(b, op->getLoc(), type, result);
      result.replaceAllUsesExcept(rounding, rounding);
    }
  }
}

/// A reciprocal is computed once for a row, and a quotient for each score.
static void multiplyByReciprocals(ParallelOp nest, const ScoreGraph &graph) {
  nest->walk([&](arith::DivFOp division) {
    Value divisor = division.getRhs();
    APFloat constant(0.0);
    bool isSuitable =
        matchPattern(divisor, m_ConstantFloat(&constant))
            ? constant.isNormal() &&
                  (APFloat::getOne(constant.getSemantics()) / constant)
                      .isNormal()
            : dependsOn(divisor,
                        [&](Value value) { return graph.isStatistic(value); });
    if (!isSuitable || !dependsOn(division.getLhs(), isScore) ||
        dependsOn(divisor, isScore))
      return;
    ImplicitLocOpBuilder b(division.getLoc(), division);
    Value one =
        arith::ConstantOp::create(b, b.getFloatAttr(divisor.getType(), 1));
    Value reciprocal = b.createOrFold<arith::DivFOp>(one, divisor);
    division->replaceAllUsesWith(
        arith::MulFOp::create(b, division.getLhs(), reciprocal));
    division.erase();
  });
}

static void hoistRowValues(ParallelOp nest) {
  for (auto reduce : nest.getOps<ReduceOp>())
    for (Operation &op :
         llvm::make_early_inc_range(reduce.getBody()->without_terminator()))
      if (!op.getNumRegions() &&
          llvm::none_of(op.getOperands(), [&](Value operand) {
            return operand.getParentBlock() == reduce.getBody();
          }))
        op.moveBefore(reduce);
}

static void simplifyTerms(ParallelOp nest, const ScoreGraph &graph) {
  computeInF32(nest);
  // The host extends the initial value of a narrow sum.
  for (auto reduce : nest.getOps<ReduceOp>()) {
    if (auto extension = reduce.getInit().getDefiningOp<arith::ExtFOp>()) {
      OpBuilder b(reduce);
      reduce.getInitMutable().assign(b.createOrFold<arith::ExtFOp>(
          reduce.getLoc(), reduce.getType(), extension.getIn()));
    }
  }
  simplifyNests(nest);
  multiplyByReciprocals(nest, graph);
  hoistRowValues(nest);
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

ParallelOp ScoreLaunch::getNest() const { return getNests(launch)[0]; }

/// Adds the transposes and the rounding that alone read the last of `epilogue`.
static void extendEpilogue(SetVector<Operation *> &epilogue) {
  while (epilogue.back()->hasOneUse() &&
         hlo::getFusionMode(epilogue.back()) == hlo::FusionMode::Default) {
    Operation *last = epilogue.back(), *user = *last->user_begin();
    auto map = dyn_cast<linalg::LinalgOp>(user);
    if (!map || user->getBlock() != last->getBlock() ||
        map.getNumDpsInputs() != 1 || user->getNumResults() != 1 ||
        user->getOperand(0) != last->getResult(0) ||
        !hlo::getUserAttributes(user).empty() ||
        !llvm::all_of(map.getIndexingMapsArray(),
                      std::mem_fn(&AffineMap::isPermutation)) ||
        !(isElementwise<arith::TruncFOp>(user) ||
          (classifyElement(user) == ElementKind::Move &&
           map.getBlock()->without_terminator().empty())))
      return;
    epilogue.insert(user);
  }
}

/// Computes `statistic` at the start of the nest, in place of the loads of it.
/// Fails unless those cover it, with one element for each row.
static LogicalResult computeStatistic(ScoreLaunch &built,
                                      const ScoreGraph &graph,
                                      Operation *statistic) {
  ParallelOp nest = built.getNest();
  Value tensor = statistic->getResult(0);
  auto loads = llvm::filter_to_vector(getAccesses(nest), [&](Access access) {
    return access.getBuffer() == tensor;
  });
  if (loads.empty())
    return success();
  Subscripts at = loads[0].getSubscripts();
  SetVector<Value> ivs;
  for (const IndexExpr &subscript : at)
    subscript.forEachValue([&](Value value) { ivs.insert(value); });
  if (llvm::any_of(loads,
                   [&](Access load) { return load.getSubscripts() != at; }) ||
      llvm::any_of(ivs,
                   [&](Value iv) {
                     return !isa<BlockArgument>(iv) ||
                            iv.getParentBlock() != nest.getBody();
                   }) ||
      countIterations(ivs.getArrayRef()) != estimateSize(tensor))
    return failure();

  auto b = OpBuilder::atBlockBegin(nest.getBody());
  Value element = LoadExpander(&graph).build(b, statistic, at);
  Value total = widenHalfFloat(b, element);
  if (!total.getDefiningOp<ReduceOp>())
    return failure();
  for (Access load : loads) {
    load->getResult(0).replaceAllUsesWith(element);
    load->erase();
  }
  built.statistics[statistic] = {total, at};
  simplifyTerms(nest, graph);
  return success();
}

static LogicalResult computeStatistics(ScoreLaunch &built,
                                       const ScoreGraph &graph) {
  for (Operation *consumer : llvm::reverse(graph.consumers))
    if (graph.isStatistic(consumer->getResult(0)) &&
        failed(computeStatistic(built, graph, consumer)))
      return failure();
  if (!built.statistics.contains(graph.maximum))
    return failure();
  // The rewrite replaces the values, and with them the operands of these ops.
  ParallelOp nest = built.getNest();
  auto b = OpBuilder::atBlockEnd(nest.getBody());
  SmallVector<UnrealizedConversionCastOp> handles;
  for (auto &[statistic, entry] : built.statistics)
    handles.push_back(UnrealizedConversionCastOp::create(
        b, nest.getLoc(), TypeRange(), entry.first));

  LogicalResult result = rewriteAsOnlineSoftmax(
      built.statistics[graph.maximum].first.getDefiningOp<ReduceOp>());
  for (auto [statistic, handle] : llvm::zip(built.statistics, handles)) {
    statistic.second.first = handle.getOperand(0);
    handle.erase();
  }
  return result;
}

ScoreLaunch kernel::buildScoreLaunch(const ScoreGraph &graph,
                                     Operation *consumer, bool isOnline) {
  LoadExpander expander(&graph);
  expander.epilogue.insert(consumer);
  bool isStatistic = graph.isStatistic(consumer->getResult(0));
  if (!isStatistic)
    extendEpilogue(expander.epilogue);
  Operation *root = expander.epilogue.back();

  ImplicitLocOpBuilder b(consumer->getLoc(), consumer);
  Type type = getElementTypeOrSelf(root->getResult(0));
  SmallVector<OpFoldResult> extents = buildResultExtents(root);
  Value destination = tensor::EmptyOp::create(
      b, extents, isStatistic && isHalfFloat(type) ? b.getF32Type() : type);
  ScoreLaunch built;
  built.consumer = consumer;
  built.root = root;
  built.launch = LaunchOp::create(b, destination);
  b.setInsertionPointToStart(built.launch.getBody());
  Subscripts ivs;
  auto nest = enterLoops<ParallelOp>(b, b.getLoc(), extents, ivs);
  Value element = expander.build(b, root, ivs);
  if (isStatistic)
    element = widenHalfFloat(b, element);
  createStore(b, b.getLoc(), element, built.launch.getBody()->getArgument(0),
              ivs);
  simplifyTerms(nest, graph);
  built.producers = std::move(expander.producers);

  if (isOnline && failed(computeStatistics(built, graph))) {
    std::exchange(built.launch, nullptr).erase();
    destination.getDefiningOp()->erase();
  }
  return built;
}
