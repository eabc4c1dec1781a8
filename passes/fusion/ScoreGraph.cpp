#include "passes/fusion/ScoreGraph.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "passes/fusion/Element.h"
#include "passes/fusion/Sites.h"
#include "passes/support/Nests.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::kernel;

bool ScoreGraph::isStatistic(Value tensor) const {
  Operation *op = tensor.getDefiningOp();
  return consumers.contains(op) &&
         cast<linalg::LinalgOp>(op).getNumDpsInputs() == 1;
}

bool kernel::isFloatMaximum(Operation *op) {
  auto reduction = dyn_cast<linalg::LinalgOp>(op);
  if (!reduction || !reduction.getNumReductionLoops() ||
      reduction.getNumDpsInputs() != 1 || op->getNumResults() != 1)
    return false;
  Block *body = reduction.getBlock();
  return isa_and_present<arith::MaximumFOp>(
      llvm::hasSingleElement(body->without_terminator())
          ? &body->front()
          : findWidenedExtremum(reduction));
}

bool kernel::requestsAttention(Operation *op) {
  auto schedule = op->getAttrOfType<DictionaryAttr>(hlo::kScheduleAttrName);
  auto kind = schedule ? schedule.getAs<StringAttr>("kind") : nullptr;
  return kind && kind == kAttentionKind;
}

/// Whether each element of the result of `op` follows from one of `input`.
static bool mapsElements(Operation *op, Value input) {
  std::optional<ElementKind> kind = classifyElement(op);
  if (!kind || op->getNumResults() != 1 ||
      estimateSize(input) != estimateSize(op->getResult(0)))
    return false;
  auto map = dyn_cast<linalg::LinalgOp>(op);
  if (!map)
    return kind == ElementKind::View;
  return map.getNumReductionLoops() == 0 &&
         llvm::is_contained(map.getDpsInputs(), input);
}

static bool isConsumer(Operation *op, Value input) {
  auto reduction = dyn_cast<linalg::LinalgOp>(op);
  return reduction && op->getNumResults() == 1 &&
         classifyElement(op) >= ElementKind::Reduction &&
         llvm::is_contained(reduction.getDpsInputs(), input);
}

namespace {
class ScoreGraphFinder {
public:
  explicit ScoreGraphFinder(Operation *maximum) { graph.maximum = maximum; }
  std::optional<ScoreGraph> find();

private:
  /// Adds the ops from the producers up to `tensor`, if there are any.
  bool addAncestors(Value tensor, int depth = 0);
  void addUsers(Operation *op);
  void checkOp(Operation *op);
  void setObstacle(const Twine &reason) {
    if (graph.obstacle.empty())
      graph.obstacle = reason.str();
  }

  ScoreGraph graph;
  DenseSet<Value> unrelated;
  SmallVector<Operation *> pending;
};
} // namespace

bool ScoreGraphFinder::addAncestors(Value tensor, int depth) {
  constexpr int kMaxDepth = 32;
  if (graph.contains(tensor))
    return true;
  Operation *op = tensor.getDefiningOp();
  if (!op || op->getBlock() != graph.maximum->getBlock() || depth > kMaxDepth ||
      unrelated.contains(tensor))
    return false;
  bool isRelated = false;
  if (classifyElement(op) == ElementKind::Contraction) {
    isRelated = op->getNumResults() == 1 && graph.producers.insert(op);
  } else {
    for (Value input : getInputs(op))
      isRelated |= mapsElements(op, input) && addAncestors(input, depth + 1);
    if (isRelated)
      graph.elementwiseOps.insert(op);
  }
  if (isRelated)
    pending.push_back(op);
  else
    unrelated.insert(tensor);
  return isRelated;
}

void ScoreGraphFinder::addUsers(Operation *op) {
  Value tensor = op->getResult(0);
  for (Operation *user : tensor.getUsers()) {
    bool isLocal = user->getBlock() == op->getBlock();
    if (isLocal && isConsumer(user, tensor)) {
      graph.consumers.insert(user);
    } else if (isLocal && mapsElements(user, tensor)) {
      unrelated.erase(user->getResult(0));
      addAncestors(user->getResult(0));
    } else if (!isOpTriviallyDead(user)) {
      setObstacle("'" + user->getName().getStringRef() +
                  "' needs the scores in memory");
    }
  }
}

void ScoreGraphFinder::checkOp(Operation *op) {
  if (!cast<ShapedType>(op->getResult(0).getType()).hasStaticShape())
    graph.obstacle = "an extent is dynamic";
  if (op->hasAttr(hlo::kFusionRegionAttrName))
    setObstacle("an op is in an mhlo.fusion");
  auto schedule = op->getAttrOfType<DictionaryAttr>(hlo::kScheduleAttrName);
  if (requestsAttention(op) && (!graph.schedule || graph.schedule == schedule))
    graph.schedule = schedule;
  else if (schedule)
    setObstacle("an op has an hlo.schedule of its own");

  hlo::FusionMode mode = hlo::getFusionMode(op);
  bool isObeyed = graph.consumers.contains(op)
                      ? mode == hlo::FusionMode::Never &&
                            !graph.isStatistic(op->getResult(0))
                      : mode == hlo::FusionMode::Always;
  if (mode != hlo::FusionMode::Default && !isObeyed)
    setObstacle("an op has hlo.fusion or feeds an optimization_barrier");
}

std::optional<ScoreGraph> ScoreGraphFinder::find() {
  constexpr size_t kMaxOps = 96, kMaxProducers = 3, kMaxConsumers = 12;
  if (!addAncestors(graph.maximum->getOperand(0)))
    return std::nullopt;
  while (!pending.empty() && graph.elementwiseOps.size() <= kMaxOps)
    addUsers(pending.pop_back_val());
  if (graph.elementwiseOps.size() > kMaxOps ||
      graph.producers.size() > kMaxProducers ||
      graph.consumers.size() > kMaxConsumers)
    setObstacle("the scores pass through more than " + Twine(kMaxOps) +
                " ops, come from more than " + Twine(kMaxProducers) +
                " products or go to more than " + Twine(kMaxConsumers) +
                " reductions");
  if (!graph.consumers.contains(graph.maximum))
    setObstacle("there are too few keys");

  SmallVector<Operation *> consumers = graph.consumers.takeVector();
  llvm::sort(consumers,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  graph.consumers.insert_range(consumers);
  for (Operation *op : llvm::concat<Operation *const>(
           graph.producers, graph.elementwiseOps, graph.consumers)) {
    checkOp(op);
    if (graph.consumers.contains(op) && graph.producers.contains(op))
      setObstacle("a product of the scores is combined with them");
  }
  return std::move(graph);
}

std::optional<ScoreGraph> kernel::findScoreGraph(Operation *maximum) {
  return ScoreGraphFinder(maximum).find();
}
