// Rewrites a function, whose tensors are whole, for one partition.

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "passes/frontend/partition/Passes.h"
#include "passes/frontend/partition/ShardBuilder.h"
#include "passes/frontend/partition/Steps.h"
#include "passes/frontend/portable/Shardings.h"
#include "passes/support/Remarks.h"
#include "passes/support/Signature.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

namespace {
/// A shard of an original value.
struct Version {
  Value shard;
  Sharding sharding;
  /// The block outside which it cannot be used; null if it is made with the
  /// original.
  Block *scope = nullptr;
};

/// Changes each op in place. Its users keep the original value as their
/// operand until their own turn.
class Splitter : OpBuilder::Listener {
public:
  explicit Splitter(Graph &graph)
      : graph(graph), b(graph.function.getLoc(), graph.meshes, this) {}

  LogicalResult run();

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    if (Operation *parent = op->getParentOp();
        parent && (parent == graph.function || isShardedControlFlow(parent)))
      createdOps.push_back(op);
  }

  Value getShard(Value original, const Sharding &sharding, Operation *user);
  void define(Value original, Value shard, const Sharding &sharding,
              ArrayRef<unsigned> partialAxes = {}, StringRef combiner = "");
  void retype(Value value);
  void splitOperands(Operation *op);
  void splitRegion(Region &region);
  void split(Operation *op);
  Attribute describe(const Node &node) const;
  void updateSignature();

  Graph &graph;
  ShardBuilder b;
  DenseMap<Value, SmallVector<Version, 1>> versions;
  SmallVector<Operation *> createdOps, annotations, shardMaps;
};
} // namespace

/// Moves the version that is nearest to `sharding`, before `user`.
Value Splitter::getShard(Value original, const Sharding &sharding,
                         Operation *user) {
  RankedTensorType type = graph.nodeOfValue.lookup(original)->type;
  SmallVector<Version, 1> &known = versions[original];
  const Version *source = nullptr;
  ReshardPlan best;
  for (const Version &version : known) {
    if (version.scope && !version.scope->findAncestorOpInBlock(*user))
      continue;
    ReshardPlan plan = planReshard(type, version.sharding, sharding);
    if (!source || std::pair(plan.cost, plan.moves.size()) <
                       std::pair(best.cost, best.moves.size())) {
      source = &version;
      best = std::move(plan);
    }
  }
  b.setInsertionPoint(user);
  Value shard = b.reshard(source->shard, type, source->sharding, best);
  if (!best.moves.empty())
    known.push_back({shard, sharding, user->getBlock()});
  return shard;
}

/// Moves `shard` to the sharding of `original`, at the insertion point.
void Splitter::define(Value original, Value shard, const Sharding &sharding,
                      ArrayRef<unsigned> partialAxes, StringRef combiner) {
  const Node &node = *graph.nodeOfValue.lookup(original);
  ReshardPlan plan =
      planReshard(node.type, sharding, node.sharding, Axes(partialAxes));
  versions[original].push_back(
      {b.reshard(shard, node.type, sharding, plan, combiner), node.sharding});
  if (partialAxes.empty() && !plan.moves.empty())
    versions[original].push_back({shard, sharding});
}

/// For a value that is its node's shard as it stands.
void Splitter::retype(Value value) {
  if (Node *node = graph.nodeOfValue.lookup(value)) {
    value.setType(
        node->type.clone(node->sharding.getShardShape(node->type.getShape())));
    versions[value].push_back({value, node->sharding});
  }
}

/// Also makes whole what the bodies of `op` use from outside.
void Splitter::splitOperands(Operation *op) {
  auto makeWhole = [&](OpOperand &use) {
    Node *node = graph.nodeOfValue.lookup(use.get());
    if (!node)
      return;
    if (node->sharding.getUsedAxes())
      remarkSlowPath(op->getLoc(), "ShardingRule")
          << remark::add("{0} has no sharding rule, so an operand is gathered",
                         op->getName().getStringRef());
    use.set(
        getShard(use.get(), graph.meshes.getWhole(node->type.getRank()), op));
  };
  for (OpOperand &use : op->getOpOperands()) {
    if (Edge *edge = graph.edgeOfUse.lookup(&use))
      use.set(getShard(use.get(), edge->getOuterSharding(), op));
    else if (!graph.linkOfOp.contains(op))
      makeWhole(use);
  }
  if (!isShardedControlFlow(op))
    for (Region &region : op->getRegions())
      region.walk([&](Operation *inner) {
        for (OpOperand &use : inner->getOpOperands())
          makeWhole(use);
      });
}

void Splitter::split(Operation *op) {
  op->removeDiscardableAttr(kShardingAttrName);
  b.setLoc(op->getLoc());
  splitOperands(op);

  if (const Link *link = graph.linkOfOp.lookup(op)) {
    OpPlan plan = planOp(*link, graph.meshes.getMain());
    for (auto [use, sharding] : llvm::zip(op->getOpOperands(), plan.shardings))
      use.set(getShard(use.get(), sharding, op));
    op->removeDiscardableAttr("sdy.sharding_rule");
    Operation *next = op->getNextNode();
    SmallVector<Value> shards = localizeOp(b, *link, plan);
    b.setInsertionPoint(next);
    StringRef combiner = link->rule.combiner;
    for (auto [result, shard, sharding] :
         llvm::zip_equal(op->getResults(), shards,
                         ArrayRef(plan.shardings).take_back(shards.size())))
      define(result, shard, sharding,
             combiner.empty() ? Axes() : plan.partialAxes, combiner);
    return;
  }

  if (isShardedControlFlow(op) || isShardingAnnotation(op) ||
      getMnemonic(op) == "optimization_barrier") {
    for (Region &region : op->getRegions())
      splitRegion(region);
    for (Value result : op->getResults())
      retype(result);
    if (isa<sdy::ManualComputationOp>(op))
      shardMaps.push_back(op);
    else if (isShardingAnnotation(op))
      annotations.push_back(op);
    return;
  }

  b.setInsertionPointAfter(op);
  for (Value result : op->getResults())
    if (Node *node = graph.nodeOfValue.lookup(result))
      define(result, result, graph.meshes.getWhole(node->type.getRank()));
}

void Splitter::splitRegion(Region &region) {
  for (Block *block : getBlocksSortedByDominance(region)) {
    for (Value argument : block->getArguments())
      retype(argument);
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block)))
      split(op);
  }
}

Attribute Splitter::describe(const Node &node) const {
  Builder builder(node.type.getContext());
  const Sharding &sharding = node.sharding;
  if (!sharding.getUsedAxes())
    return builder.getUnitAttr();
  auto positions = DenseIntElementsAttr::get(
      RankedTensorType::get(
          {sharding.mesh->getDeviceCount(), node.type.getRank()},
          builder.getI64Type()),
      sharding.getPositions());
  if (sharding.isEven(node.type.getShape()))
    return positions;
  return builder.getDictionaryAttr(
      {{"positions", positions},
       {"shape", builder.getDenseI64ArrayAttr(node.type.getShape())}});
}

/// Records one entry for each array that a caller passes or gets. The padding
/// of a result is zero.
void Splitter::updateSignature() {
  func::FuncOp function = graph.function;
  auto append = [&](SmallVector<Attribute> &entries, Type type, Node *node) {
    SmallVector<Type> leaves;
    b.getTupleType(type).getFlattenedTypes(leaves);
    entries.append(llvm::count_if(leaves, std::not_fn(isToken)),
                   node ? describe(*node) : b.getUnitAttr());
  };
  SmallVector<Attribute> arguments, results;
  StringAttr name = b.getStringAttr(kShardingAttrName);
  for (BlockArgument argument : function.getArguments()) {
    append(arguments, argument.getType(), graph.nodeOfValue.lookup(argument));
    function.removeArgAttr(argument.getArgNumber(), name);
  }
  for (OpOperand &use : graph.exit->getOpOperands()) {
    Edge *edge = graph.edgeOfUse.lookup(&use);
    append(results, use.get().getType(), edge ? edge->inner : nullptr);
    function.removeResultAttr(use.getOperandNumber(), name);
    b.setInsertionPoint(graph.exit);
    for (int64_t dim : llvm::seq(edge ? edge->inner->type.getRank() : 0))
      use.set(b.fillPadding(use.get(), edge->inner->sharding, dim,
                            edge->inner->type.getDimSize(dim)));
  }
  function->setAttr(kArgumentShards, b.getArrayAttr(arguments));
  function->setAttr(kResultShards, b.getArrayAttr(results));
  function.setType(b.getFunctionType(function.front().getArgumentTypes(),
                                     graph.exit.getOperandTypes()));
  forgetSignature(function);
}

LogicalResult Splitter::run() {
  splitRegion(graph.function.getBody());
  if (graph.exit)
    updateSignature();
  for (Operation *op : annotations) {
    op->replaceAllUsesWith(op->getOperands());
    op->erase();
  }
  // No later pass removes a collective whose version has found no user.
  for (Operation *op : llvm::reverse(createdOps))
    if (op->use_empty())
      op->erase();
  for (Operation *op : shardMaps)
    if (failed(inlineComputation(op)))
      return failure();
  return success();
}

LogicalResult partition::splitShards(Graph &graph) {
  return Splitter(graph).run();
}
