// Replaces each consumer of an attention's scores by a launch that recomputes
// them, so that they are never stored. One launch also computes the softmax's
// statistics, which the others, those of the backward pass, load.

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "passes/fusion/Element.h"
#include "passes/fusion/Fusion.h"
#include "passes/fusion/ScoreGraph.h"
#include "passes/fusion/Sites.h"
#include "passes/support/Nests.h"
#include "passes/support/Remarks.h"
#include "passes/support/Tiles.h"
#include "passes/support/UserAttributes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::kernel;

namespace {
/// The sizes from which recomputing is faster than storing. The scores are
/// counted over all heads.
struct AttentionThresholds {
  double scores, scoresWithGradient, scoresForKeyRanges;
  int64_t rows, keys;
};
} // namespace

static constexpr AttentionThresholds kCpuThresholds = {1 << 22, 1 << 26,
                                                       1 << 22, 32, 256};
static constexpr AttentionThresholds kGpuThresholds = {1 << 19, 1 << 19,
                                                       1 << 25, 32, 64};
/// A head's vector: the tiles of longer ones fit no GPU's shared memory.
static constexpr int64_t kMaxHeadBytes = 1024;

//===----------------------------------------------------------------------===//
// Moving and erasing ops
//===----------------------------------------------------------------------===//

/// The ops before `end` in its block that depend on `sources`, in order.
static SetVector<Operation *> findDependentOps(ArrayRef<Operation *> sources,
                                               Operation *end) {
  SetVector<Operation *> found(llvm::from_range, sources);
  for (size_t i = 0; i < found.size(); ++i)
    for (Operation *user : found[i]->getUsers())
      if (Operation *op = end->getBlock()->findAncestorOpInBlock(*user);
          op && op->isBeforeInBlock(end))
        found.insert(op);
  SmallVector<Operation *> ops = found.takeVector();
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return {llvm::from_range, ops};
}

/// Erases `roots`, and then the ops before them, as far as nothing uses them.
/// Gives the erased ops.
static DenseSet<Operation *> eraseUnusedOps(ArrayRef<Operation *> roots) {
  DenseSet<Operation *> erased;
  SmallVector<Operation *> pending(roots);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (!op || erased.contains(op) || !op->use_empty() ||
        !(isa<LaunchOp>(op) || isMemoryEffectFree(op)))
      continue;
    for (Value operand : op->getOperands())
      pending.push_back(operand.getDefiningOp());
    erased.insert(op);
    op->erase();
  }
  return erased;
}

/// Replaces `tensor` by `wide`, which may hold its elements in f32.
static void replaceByWideTensor(Value tensor, Value wide) {
  if (tensor.getType() == wide.getType())
    return tensor.replaceAllUsesWith(wide);
  for (Operation *user : llvm::to_vector(tensor.getUsers())) {
    auto load = dyn_cast<LoadOp>(user);
    if (!load)
      continue;
    OpBuilder b(load);
    Value element =
        createLoad(b, load.getLoc(), wide, Access(load).getSubscripts());
    for (Operation *reader : llvm::to_vector(load->getUsers()))
      if (isa<arith::ExtFOp>(reader) && reader->getResult(0).getType().isF32())
        reader->getResult(0).replaceAllUsesWith(element);
    load->replaceAllUsesWith(
        arith::TruncFOp::create(b, load.getLoc(), load.getType(), element));
    load.erase();
  }
  ImplicitLocOpBuilder b(tensor.getLoc(), wide.getDefiningOp()->getNextNode());
  auto type = cast<RankedTensorType>(tensor.getType());
  Value empty =
      tensor::EmptyOp::create(b, type.getShape(), type.getElementType());
  tensor.replaceAllUsesWith(
      linalg::CopyOp::create(b, wide, empty).getResult(0));
}

//===----------------------------------------------------------------------===//
// Tests for rows without a key
//===----------------------------------------------------------------------===//

static bool isFilledWith(Value tensor, function_ref<bool(Value)> matches) {
  auto fill = tensor.getDefiningOp<linalg::FillOp>();
  return fill && matches(fill.value());
}

static bool isNegativeInfinity(Value value) {
  return matchPattern(value, m_NegInfFloat());
}

/// The op that gives the elements of `op`, if that is elementwise and the
/// operands' layouts are the result's.
static Operation *getElementwiseScalarOp(Operation *op) {
  auto map = dyn_cast<linalg::GenericOp>(op);
  if (!map || op->getNumResults() != 1 || hlo::isAnnotated(op) ||
      !llvm::all_of(map.getIndexingMapsArray(),
                    std::mem_fn(&AffineMap::isIdentity)))
    return nullptr;
  return map.getBody()->getTerminator()->getOperand(0).getDefiningOp();
}

/// The reduction to all(x == -inf) or any(x != -inf) that starts at `user` of
/// the input x of `maximum`, or null. `isEqual` tells the two apart.
static Operation *findEmptyRowTest(linalg::LinalgOp maximum, Operation *user,
                                   bool &isEqual) {
  auto compare = dyn_cast_or_null<arith::CmpFOp>(getElementwiseScalarOp(user));
  auto isArgument = [&](Value value, unsigned index) {
    if (auto extension = value.getDefiningOp<arith::ExtFOp>())
      value = extension.getIn();
    return value == compare->getBlock()->getArgument(index);
  };
  if (!compare || user->getNumOperands() != 3 || !user->hasOneUse() ||
      user->getOperand(0) != maximum->getOperand(0) ||
      !isFilledWith(user->getOperand(1), isNegativeInfinity) ||
      !isArgument(compare.getLhs(), 0) || !isArgument(compare.getRhs(), 1) ||
      !llvm::is_contained(
          {arith::CmpFPredicate::OEQ, arith::CmpFPredicate::UNE},
          compare.getPredicate()))
    return nullptr;
  isEqual = compare.getPredicate() == arith::CmpFPredicate::OEQ;
  Operation *next = *user->user_begin();
  if (auto flip = dyn_cast_or_null<arith::XOrIOp>(getElementwiseScalarOp(next));
      flip && next->hasOneUse() && next->getNumOperands() == 2 &&
      flip.getLhs() == flip->getBlock()->getArgument(0) &&
      getConstantIntValue(flip.getRhs()).value_or(0) != 0) {
    isEqual = !isEqual;
    next = *next->user_begin();
  }
  auto test = dyn_cast<linalg::ReduceOp>(next);
  auto isIdentity = [&](Value init) {
    std::optional<int64_t> known = getConstantIntValue(init);
    return known && (*known != 0) == isEqual;
  };
  return test && !hlo::isAnnotated(test) &&
                 test->getBlock() == maximum->getBlock() &&
                 test.getIndexingMaps() == maximum.getIndexingMaps() &&
                 test.getBody()->getOperations().size() == 2 &&
                 getCombiningKind(&test.getBody()->front()) ==
                     (isEqual ? vector::CombiningKind::AND
                              : vector::CombiningKind::OR) &&
                 isFilledWith(test.getInits()[0], isIdentity)
             ? next
             : nullptr;
}

/// PyTorch's softmax zeroes the rows with all(x == -inf). That is
/// max(x) == -inf, which needs no pass over the scores.
static void foldEmptyRowTests(linalg::LinalgOp maximum) {
  auto type = cast<RankedTensorType>(maximum->getResult(0).getType());
  if (!type.hasStaticShape() ||
      !isFilledWith(maximum.getDpsInits()[0], isNegativeInfinity))
    return;
  bool isEqual = false;
  Operation *test = nullptr;
  for (Operation *user : maximum->getOperand(0).getUsers())
    if ((test = findEmptyRowTest(maximum, user, isEqual)))
      break;
  if (!test)
    return;
  SetVector<Operation *> earlier = findDependentOps(test, maximum);
  earlier.remove(test);
  if (!llvm::all_of(earlier, isMemoryEffectFree))
    return;
  for (Operation *op : llvm::reverse(earlier))
    op->moveAfter(maximum);

  ImplicitLocOpBuilder b(test->getLoc(), maximum->getNextNode());
  Value empty = tensor::EmptyOp::create(b, type.getShape(), b.getI1Type());
  Value lowest =
      maximum.getDpsInits()[0].getDefiningOp<linalg::FillOp>().value();
  test->replaceAllUsesWith(linalg::GenericOp::create(
      b, empty.getType(), maximum->getResult(0), empty,
      SmallVector<AffineMap>(2, b.getMultiDimIdentityMap(type.getRank())),
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &inner, Location loc, ValueRange elements) {
        Value lhs = elements[0], rhs = lowest;
        if (lhs.getType().getIntOrFloatBitWidth() < 32)
          for (Value *operand : {&lhs, &rhs})
            *operand =
                arith::ExtFOp::create(inner, loc, inner.getF32Type(), *operand);
        Value result = arith::CmpFOp::create(
            inner, loc,
            isEqual ? arith::CmpFPredicate::OEQ : arith::CmpFPredicate::UNE,
            lhs, rhs);
        linalg::YieldOp::create(inner, loc, result);
      }));
  eraseUnusedOps(test);
}

//===----------------------------------------------------------------------===//
// One graph
//===----------------------------------------------------------------------===//

namespace {
class AttentionFormer {
public:
  AttentionFormer(const ScoreGraph &graph, bool forGpu)
      : graph(graph), forGpu(forGpu),
        thresholds(forGpu ? kGpuThresholds : kCpuThresholds) {}

  /// Gives the reason if it leaves the graph as it is.
  std::string form();

private:
  double countScores() const {
    return estimateSize(graph.maximum->getOperand(0));
  }
  std::string buildLaunches();
  std::string checkSizes(const Attention &attention) const;
  void buildOnlineLaunch();
  bool canDelayStatistics(const ScoreLaunch &candidate) const;
  void finishLaunch(const ScoreLaunch &built);
  void storeStatistics();
  void replaceConsumers();

  const ScoreGraph &graph;
  bool forGpu;
  const AttentionThresholds &thresholds;
  /// One for each consumer.
  std::vector<ScoreLaunch> launches;
  std::optional<ScoreLaunch> online;
};
} // namespace

std::string AttentionFormer::checkSizes(const Attention &attention) const {
  auto countBytes = [](Value operand, ValueRange ivs) {
    if (auto extension = operand.getDefiningOp<arith::ExtFOp>())
      operand = extension.getIn();
    return countIterations(ivs) *
           std::max<int64_t>(getElementBytes(operand.getType()), 4);
  };
  int64_t bytes =
      attention.product ? countBytes(attention.value, attention.columns) : 0;
  for (const Attention::Score &score : attention.scores)
    bytes = std::max(
        bytes, countBytes(score.keyOperand,
                          ReduceOp(score.copies[0]).getBody()->getArguments()));
  if (bytes > kMaxHeadBytes)
    return "a head has more than 256 features, or 128 in f64";
  int64_t rowCount = countIterations(attention.rows);
  if (!graph.schedule && rowCount < thresholds.rows)
    return llvm::formatv("{0} rows share their keys, and the minimum is {1}",
                         rowCount, thresholds.rows);
  return "";
}

/// Has each operand of a product be stored that is a wide broadcast, as the
/// cotangent of a sum is: in a nest, it would not vary along its own loops.
/// Gives the ops that it has marked.
static SmallVector<Operation *> keepBroadcastOperands(const ScoreGraph &graph) {
  constexpr double kMinRepeatCount = 16;
  auto isExtension = [](Operation *op) {
    auto map = dyn_cast_or_null<linalg::LinalgOp>(op);
    return map && isa<arith::ExtFOp>(map.getBlock()->front()) &&
           map.getBlock()->getOperations().size() == 2;
  };
  SmallVector<Operation *> marked;
  for (Operation *product :
       llvm::concat<Operation *const>(graph.producers, graph.consumers)) {
    for (Value operand : cast<linalg::LinalgOp>(product).getDpsInputs()) {
      if (graph.contains(operand))
        continue;
      if (isExtension(operand.getDefiningOp()))
        operand = operand.getDefiningOp()->getOperand(0);
      Value source = operand;
      while (source && source.getDefiningOp() &&
             classifyElement(source.getDefiningOp())
                     .value_or(ElementKind::Compute) <= ElementKind::Move) {
        SmallVector<Value> inputs = getInputs(source.getDefiningOp());
        source = inputs.empty() ? Value() : inputs[0];
      }
      Operation *op = operand.getDefiningOp();
      if (op && hlo::getUserAttributes(op).empty() &&
          (!source ||
           kMinRepeatCount * estimateSize(source) <= estimateSize(operand))) {
        hlo::setFusionMode(op, hlo::FusionMode::Never);
        marked.push_back(op);
      }
    }
  }
  return marked;
}

std::string AttentionFormer::buildLaunches() {
  bool hasWeightedSum = false;
  for (Operation *consumer : graph.consumers) {
    launches.push_back(buildScoreLaunch(graph, consumer, /*isOnline=*/false));
    StringRef mismatch;
    std::optional<Attention> attention =
        matchAttention(launches.back().getNest(), &mismatch);
    if (!attention)
      return mismatch.str();
    if (std::string reason = checkSizes(*attention); !reason.empty())
      return reason;
    if (!attention->product && !graph.isStatistic(consumer->getResult(0)))
      return "a product of the scores has only one column";
    hasWeightedSum |=
        attention->product && findSoftmaxExponential(attention->product);
  }
  return hasWeightedSum ? "" : "no product is weighted by the softmax";
}

/// Whether the ops that use the statistics can all wait for `candidate`.
bool AttentionFormer::canDelayStatistics(const ScoreLaunch &candidate) const {
  SetVector<Operation *> dependents = findDependentOps(
      llvm::to_vector(llvm::make_first_range(candidate.statistics)),
      candidate.launch);
  bool readsDependent = false;
  candidate.launch->walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      readsDependent |= dependents.contains(operand.getDefiningOp());
  });
  return !readsDependent && llvm::all_of(dependents, [](Operation *op) {
    return isa<LaunchOp>(op) ? op->getNumResults() != 0
                             : isMemoryEffectFree(op);
  });
}

void AttentionFormer::buildOnlineLaunch() {
  for (bool isStatistic : {false, true}) {
    for (Operation *consumer : graph.consumers) {
      if (consumer == graph.maximum ||
          graph.isStatistic(consumer->getResult(0)) != isStatistic)
        continue;
      ScoreLaunch candidate =
          buildScoreLaunch(graph, consumer, /*isOnline=*/true);
      if (candidate.launch && canDelayStatistics(candidate)) {
        online = std::move(candidate);
        return;
      }
      eraseUnusedOps(candidate.launch.getOperation());
    }
  }
}

/// The type of 16 bits that both operands of `consumer` are extended from.
static Type findNarrowOperandType(Operation *consumer) {
  Type narrow;
  for (Value operand : consumer->getOperands().take_front(2)) {
    auto extension = operand.getDefiningOp<linalg::LinalgOp>();
    if (!extension || !isa<arith::ExtFOp>(extension.getBlock()->front()) ||
        extension.getBlock()->getOperations().size() != 2)
      return nullptr;
    Type type = extension.getBlock()->front().getOperand(0).getType();
    if (type.getIntOrFloatBitWidth() != 16 || (narrow && narrow != type))
      return nullptr;
    narrow = type;
  }
  return narrow;
}

void AttentionFormer::finishLaunch(const ScoreLaunch &built) {
  ParallelOp nest = built.getNest();
  Attention attention = *matchAttention(nest);
  ImplicitLocOpBuilder b(nest.getLoc(), nest.getContext());
  bool hasKeysAsRows = llvm::any_of(getAccesses(nest), [&](Access access) {
    return access.getBuffer() == graph.maximum->getResult(0) &&
           access->getParentOp() != nest;
  });
  nest->setDiscardableAttr(kAttentionAttrName,
                           b.getStringAttr(hasKeysAsRows ? "keys" : "queries"));

  // Matrix instructions take the weights in the type that the source gives.
  if (Type narrow = forGpu && attention.product
                        ? findNarrowOperandType(built.consumer)
                        : Type()) {
    Operation *multiply = attention.product.getYielded().getDefiningOp();
    b.setInsertionPoint(multiply);
    Value rounded = arith::TruncFOp::create(b, narrow, attention.weight);
    multiply->replaceUsesOfWith(
        attention.weight,
        arith::ExtFOp::create(b, attention.weight.getType(), rounded));
  }

  SmallVector<Location> locations = {built.consumer->getLoc()};
  for (Operation *op :
       llvm::concat<Operation *const>(graph.producers, graph.elementwiseOps)) {
    locations.push_back(op->getLoc());
    if (Attribute name = op->getDiscardableAttr(hlo::kKernelNameAttrName))
      built.launch->setDiscardableAttr(hlo::kKernelNameAttrName, name);
  }
  built.launch->setLoc(b.getFusedLoc(locations));
  hlo::copyUserAttributes(built.consumer, built.launch);
  if (graph.schedule)
    built.launch->setDiscardableAttr(hlo::kScheduleAttrName, graph.schedule);
}

/// Adds the statistics that other ops use to the results of the online launch.
void AttentionFormer::storeStatistics() {
  LaunchOp old = online->launch;
  SmallVector<Operation *> used =
      llvm::to_vector(llvm::make_first_range(online->statistics));
  SetVector<Operation *> dependents = findDependentOps(used, old);
  ImplicitLocOpBuilder b(old.getLoc(), old);
  SmallVector<Value> destinations(old.getDestinations());
  for (auto &[statistic, entry] : online->statistics)
    destinations.push_back(tensor::EmptyOp::create(
        b, cast<ShapedType>(statistic->getResult(0).getType()).getShape(),
        entry.first.getType()));
  auto launch = LaunchOp::create(b, destinations);
  launch->setDiscardableAttrs(old->getDiscardableAttrDictionary());
  IRRewriter rewriter(b);
  rewriter.mergeBlocks(old.getBody(), launch.getBody(),
                       launch.getBody()->getArgument(0));
  rewriter.replaceOp(old, launch.getResult(0));
  for (Operation *op : llvm::reverse(dependents))
    op->moveAfter(launch);

  Attention attention = *matchAttention(launch);
  b.setInsertionPointToEnd(attention.nest.getBody());
  if (attention.product) {
    IndexExpr columnSum;
    for (Value iv : attention.columns)
      columnSum = columnSum + IndexExpr::of(iv);
    Value zero = arith::ConstantIndexOp::create(b, 0);
    Value isFirst =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                              columnSum.materialize(b, b.getLoc()), zero);
    b.setInsertionPoint(scf::IfOp::create(b, isFirst).thenYield());
  }
  for (auto [i, statistic] : llvm::enumerate(used)) {
    auto [value, at] = online->statistics[statistic];
    createStore(b, b.getLoc(), value, launch.getBody()->getArgument(i + 1), at);
    replaceByWideTensor(statistic->getResult(0), launch.getResult(i + 1));
  }
  eraseUnusedOps(used);
}

void AttentionFormer::replaceConsumers() {
  SmallVector<const ScoreLaunch *> sources, kept;
  SmallVector<Operation *> unused;
  const ScoreLaunch *maximum = nullptr;
  for (const ScoreLaunch &built : launches) {
    if (built.consumer == graph.maximum)
      maximum = &built;
    bool isOnline = online && online->consumer == built.consumer;
    bool isAbsorbed = online && online->statistics.contains(built.consumer);
    if (isOnline || isAbsorbed)
      unused.push_back(built.launch);
    if (isAbsorbed)
      continue;
    sources.push_back(&built);
    kept.push_back(isOnline ? &*online : &built);
  }
  if (graph.schedule || countScores() >= thresholds.scoresForKeyRanges)
    addKeyRanges(graph, *maximum, sources,
                 llvm::map_to_vector(kept, [](const ScoreLaunch *built) {
                   return built->launch;
                 }));
  for (const ScoreLaunch *built : kept)
    finishLaunch(*built);
  eraseUnusedOps(unused);

  SmallVector<Operation *> roots;
  for (const ScoreLaunch *built : kept) {
    replaceByWideTensor(built->root->getResult(0), built->launch->getResult(0));
    roots.push_back(built->root);
  }
  DenseSet<Operation *> erased = eraseUnusedOps(roots);
  if (!online)
    return;
  online->statistics.remove_if(
      [&](auto &entry) { return erased.contains(entry.first); });
  if (!online->statistics.empty())
    storeStatistics();
}

std::string AttentionFormer::form() {
  if (!graph.obstacle.empty())
    return graph.obstacle;
  if (hlo::isInTile(graph.maximum))
    return "a script has tiled it";
  double minimum = graph.consumers.size() > 3 ? thresholds.scoresWithGradient
                                              : thresholds.scores;
  double keyCount = countScores() / estimateSize(graph.maximum->getResult(0));
  if (!graph.schedule &&
      (countScores() < minimum || keyCount < thresholds.keys))
    return llvm::formatv("it has {0:f0} scores and {1:f0} keys, and storing is "
                         "faster below {2:f0} or {3}",
                         countScores(), keyCount, minimum, thresholds.keys);

  SmallVector<Operation *> marked = keepBroadcastOperands(graph);
  std::string reason = buildLaunches();
  if (!reason.empty()) {
    for (Operation *op : marked)
      op->removeDiscardableAttr(hlo::kFusionAttrName);
    for (const ScoreLaunch &built : launches)
      eraseUnusedOps(built.launch.operator->());
    return reason;
  }
  buildOnlineLaunch();
  replaceConsumers();
  return "";
}

LogicalResult kernel::formAttention(Operation *root, bool fuse, bool forGpu) {
  SmallVector<Operation *> maxima;
  bool isRequested = false;
  root->walk([&](Operation *op) {
    if (isFloatMaximum(op))
      maxima.push_back(op);
    isRequested |= requestsAttention(op) && !isa<LaunchOp>(op);
  });
  DenseSet<Operation *> visited;
  for (Operation *maximum : maxima) {
    if (visited.contains(maximum))
      continue;
    if (fuse || isRequested)
      foldEmptyRowTests(cast<linalg::LinalgOp>(maximum));
    std::optional<ScoreGraph> graph = findScoreGraph(maximum);
    if (!graph)
      continue;
    visited.insert_range(graph->consumers);
    Location loc = maximum->getLoc();
    std::string reason = fuse || graph->schedule
                             ? AttentionFormer(*graph, forGpu).form()
                             : "fast-paths is false";
    if (!reason.empty() && graph->schedule)
      return emitError(loc) << hlo::kScheduleAttrName << " is "
                            << graph->schedule << ", but the scores of this "
                            << "softmax must be stored, since " << reason;
    if (!reason.empty())
      hlo::remarkSlowPath(loc, "Attention")
          << "the scores of this softmax are stored, since " + reason;
  }
  if (!isRequested)
    return success();
  WalkResult result = root->walk([](Operation *op) -> WalkResult {
    if (!requestsAttention(op) || isa<LaunchOp>(op))
      return success();
    return emitError(op->getLoc())
           << hlo::kScheduleAttrName
           << " has kind = \"attention\", but this op "
           << "neither computes nor reads the scores of a softmax that follows "
           << "a product";
  });
  return failure(result.wasInterrupted());
}
