#include "passes/frontend/partition/Graph.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "passes/frontend/partition/Steps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

Sharding Edge::getOuterSharding() const {
  if (!manual)
    return inner->sharding;
  Sharding sharding = *manual;
  for (auto [axes, more] : llvm::zip_equal(sharding.dims, inner->sharding.dims))
    llvm::append_range(axes, more);
  return sharding;
}

bool partition::isShardingAnnotation(Operation *op) {
  return isa_and_present<sdy::SdyDialect>(op->getDialect()) &&
         op->getNumOperands() == 1 && op->getNumResults() == 1 &&
         op->getNumRegions() == 0;
}

bool partition::isShardedControlFlow(Operation *op) {
  return llvm::is_contained({"while", "if", "case"}, getMnemonic(op)) ||
         isa<sdy::ManualComputationOp>(op);
}

namespace {
class GraphBuilder {
public:
  explicit GraphBuilder(Graph &graph) : graph(graph) {}

  LogicalResult build();

private:
  Node *createNode(Type type);
  Node *addValue(Value value) {
    return graph.nodeOfValue[value] = createNode(value.getType());
  }
  /// Makes `use` take the sharding of `target`.
  Edge *addEdge(OpOperand &use, Node *target);
  /// Keeps the axes of each dimension for which `isKept` holds.
  FailureOr<Sharding> read(Operation *user, sdy::TensorShardingAttr stated,
                           Type type, function_ref<bool(StringRef)> isKept);
  FailureOr<AxisSet> readSet(Operation *user, Attribute mesh,
                             const Meshes::AxisRefs &refs);
  LogicalResult apply(Operation *user, sdy::TensorShardingAttr stated,
                      Node *node, Type type,
                      function_ref<bool(StringRef)> isKept = nullptr);
  FailureOr<Sharding> addBorder(sdy::ManualComputationOp op,
                                sdy::TensorShardingAttr stated, Type outer,
                                Node *inner, Type innerType);
  LogicalResult visitRegion(Region &region);
  LogicalResult visit(Operation *op);
  LogicalResult visitControlFlow(Operation *op);
  LogicalResult visitShardMap(sdy::ManualComputationOp op);
  LogicalResult addSignature();

  Graph &graph;
  /// The axes of the `shard_map`s around the current op.
  AxisSet manualAxes = 0;
};
} // namespace

static void close(Node *node) {
  if (node)
    llvm::fill(node->isOpen, false);
}

Node *GraphBuilder::createNode(Type type) {
  if (!canSplit(type))
    return nullptr;
  auto tensor = cast<RankedTensorType>(type);
  return &graph.nodes.emplace_back(
      tensor, graph.meshes.getWhole(tensor.getRank()),
      SmallVector<bool>(tensor.getRank(), true), manualAxes);
}

Edge *GraphBuilder::addEdge(OpOperand &use, Node *target) {
  Node *source = graph.nodeOfValue.lookup(use.get());
  // A dynamic shape flows into a static one.
  if (!source || !target) {
    if (target) {
      close(target);
      target->sharding = graph.meshes.getWhole(target->type.getRank());
    }
    return nullptr;
  }
  return graph.edgeOfUse[&use] = &graph.edges.emplace_back(source, target);
}

FailureOr<Sharding> GraphBuilder::read(Operation *user,
                                       sdy::TensorShardingAttr stated,
                                       Type type,
                                       function_ref<bool(StringRef)> isKept) {
  SmallVector<Meshes::AxisRefs> dims;
  for (sdy::DimensionShardingAttr dimension : stated.getDimShardings())
    dims.push_back(
        llvm::filter_to_vector(dimension.getAxes(), [&](sdy::AxisRefAttr axis) {
          return !isKept || isKept(axis.getName());
        }));
  bool isSplit = llvm::any_of(dims, [](auto &refs) { return !refs.empty(); });
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!isSplit)
    return graph.meshes.getWhole(tensor ? tensor.getRank() : 0);
  if (!canSplit(type) || tensor.getRank() != std::ssize(dims))
    return user->emitOpError("cannot apply ")
           << stated << " to " << type
           << "; it needs a static shape of that rank (try --specialize)";
  return graph.meshes.read(user, stated.getMeshOrRef(), dims);
}

/// All axes, if the main mesh lacks one of `refs`.
FailureOr<AxisSet> GraphBuilder::readSet(Operation *user, Attribute mesh,
                                         const Meshes::AxisRefs &refs) {
  FailureOr<Sharding> sharding = graph.meshes.read(user, mesh, refs);
  if (failed(sharding))
    return failure();
  return sharding->mesh == &graph.meshes.getMain() ? sharding->getUsedAxes()
                                                   : ~AxisSet{0};
}

LogicalResult GraphBuilder::apply(Operation *user,
                                  sdy::TensorShardingAttr stated, Node *node,
                                  Type type,
                                  function_ref<bool(StringRef)> isKept) {
  FailureOr<Sharding> sharding = read(user, stated, type, isKept);
  FailureOr<AxisSet> replicated =
      readSet(user, stated.getMeshOrRef(),
              Meshes::AxisRefs(stated.getReplicatedAxes()));
  if (failed(sharding) || failed(replicated) || !node)
    return failure(failed(sharding) || failed(replicated));
  bool isForeign = sharding->mesh != &graph.meshes.getMain();
  // In a `shard_map`, only its automatic axes can split a tensor.
  if (!manualAxes || (!isForeign && !(sharding->getUsedAxes() & manualAxes)))
    node->sharding = *sharding;
  node->forbiddenAxes |= *replicated;
  close(node);
  for (auto [isOpen, dimension] :
       llvm::zip(node->isOpen, stated.getDimShardings()))
    isOpen = !dimension.getIsClosed() && !isForeign;
  return success();
}

/// Returns how the manual axes split `outer`, and gives `inner` the others.
FailureOr<Sharding> GraphBuilder::addBorder(sdy::ManualComputationOp op,
                                            sdy::TensorShardingAttr stated,
                                            Type outer, Node *inner,
                                            Type innerType) {
  if (!stated.getUnreducedAxes().empty())
    return op.emitOpError("has unreduced axes in ")
           << stated << "; reduce them in its body";
  auto isManual = [&](StringRef name) {
    return llvm::is_contained(op.getManualAxes().getValue(), name);
  };
  FailureOr<Sharding> manual = read(op, stated, outer, isManual);
  if (failed(manual) || !canSplit(outer))
    return manual;
  auto whole = cast<RankedTensorType>(outer);
  if (!manual->isEven(whole.getShape()))
    return op.emitOpError("cannot split ") << whole << " evenly by " << stated;
  if (innerType != whole.clone(manual->getShardShape(whole.getShape())))
    return op.emitOpError("has a body whose types differ from its own");
  if (failed(apply(op, stated, inner, innerType, std::not_fn(isManual))))
    return failure();
  inner->allowsPadding = false;
  if (manual->mesh != &graph.meshes.getMain() ||
      !inner->sharding.isEven(inner->type.getShape())) {
    inner->sharding = graph.meshes.getWhole(whole.getRank());
    close(inner);
  }
  return manual;
}

LogicalResult GraphBuilder::visitShardMap(sdy::ManualComputationOp op) {
  auto inputs = op.getInShardings().getShardings();
  auto outputs = op.getOutShardings().getShardings();
  if (inputs.size() != op->getNumOperands() ||
      outputs.size() != op->getNumResults())
    return op.emitOpError("needs a sharding for each operand and result");
  auto refs =
      llvm::map_to_vector(op.getManualAxes().getValue(), [&](StringAttr name) {
        return sdy::AxisRefAttr::get(op.getContext(), name.getValue(), 0, 0);
      });
  FailureOr<AxisSet> ownAxes = readSet(op, findManualMesh(op), refs);
  if (failed(ownAxes))
    return failure();
  llvm::SaveAndRestore scope(manualAxes, manualAxes | *ownAxes);

  Block &body = op.getBody().front();
  for (auto [use, argument, stated] :
       llvm::zip_equal(op->getOpOperands(), body.getArguments(), inputs)) {
    Node *inner = addValue(argument);
    FailureOr<Sharding> manual =
        addBorder(op, stated, use.get().getType(), inner, argument.getType());
    if (failed(manual))
      return failure();
    if (Edge *edge = addEdge(use, inner))
      edge->manual = *manual;
  }
  if (failed(visitRegion(op.getBody())))
    return failure();
  for (auto [use, result, stated] : llvm::zip_equal(
           body.getTerminator()->getOpOperands(), op.getResults(), outputs)) {
    Node *inner = createNode(use.get().getType());
    Node *outer = graph.nodeOfValue.lookup(result);
    FailureOr<Sharding> manual =
        addBorder(op, stated, result.getType(), inner, use.get().getType());
    if (failed(manual))
      return failure();
    if (!outer)
      continue;
    addEdge(use, inner);
    Edge &edge = graph.edges.emplace_back(outer, inner, *manual);
    graph.edgeOfResult[result] = &edge;
    outer->sharding = edge.getOuterSharding();
    outer->isOpen = inner->isOpen;
    outer->forbiddenAxes = manualAxes;
    outer->allowsPadding = false;
  }
  return success();
}

LogicalResult GraphBuilder::visitControlFlow(Operation *op) {
  bool isLoop = getMnemonic(op) == "while";
  auto carried = llvm::map_to_vector(op->getResults(), [&](Value result) {
    return graph.nodeOfValue.lookup(result);
  });
  auto addEdges = [&](Operation *user) {
    for (auto [use, node] : llvm::zip(user->getOpOperands(), carried))
      addEdge(use, node);
  };
  if (isLoop)
    addEdges(op);
  for (Region &region : op->getRegions()) {
    for (auto [argument, node] : llvm::zip(region.getArguments(), carried)) {
      if (node && argument.getType() == node->type)
        graph.nodeOfValue[argument] = node;
      else if (node)
        close(node);
    }
    if (failed(visitRegion(region)))
      return failure();
    if (!isLoop || region.getRegionNumber() == 1)
      addEdges(region.front().getTerminator());
  }
  return success();
}

LogicalResult GraphBuilder::visit(Operation *op) {
  auto stated =
      op->getAttrOfType<sdy::TensorShardingPerValueAttr>(kShardingAttrName);
  if (stated && stated.getShardings().size() != op->getNumResults())
    stated = nullptr;
  for (OpResult result : op->getResults()) {
    Node *node = addValue(result);
    sdy::TensorShardingAttr sharding =
        stated ? stated.getShardings()[result.getResultNumber()] : nullptr;
    if (isShardingAnnotation(op))
      for (StringRef name : {"sharding", "out_sharding"})
        if (auto own = op->getAttrOfType<sdy::TensorShardingAttr>(name))
          sharding = stated ? sharding : own;
    if (node && sharding && failed(apply(op, sharding, node, result.getType())))
      return failure();
  }

  if (auto manual = dyn_cast<sdy::ManualComputationOp>(op))
    return visitShardMap(manual);
  if (isShardedControlFlow(op))
    return visitControlFlow(op);
  if (isShardingAnnotation(op) || getMnemonic(op) == "optimization_barrier") {
    for (auto [use, result] :
         llvm::zip(op->getOpOperands(), op->getResults())) {
      Edge *edge = addEdge(use, graph.nodeOfValue.lookup(result));
      auto barrier = dyn_cast<sdy::PropagationBarrierOp>(op);
      if (!edge || !barrier)
        continue;
      auto direction = std::to_underlying(barrier.getAllowedDirection());
      edge->spreadsInward = direction & 1;
      edge->spreadsOutward = direction & 2;
    }
    return success();
  }

  auto nodes = llvm::map_to_vector(
      llvm::concat<Value>(op->getOperands(), op->getResults()),
      [&](Value value) { return graph.nodeOfValue.lookup(value); });
  std::optional<Rule> rule = findRule(op);
  if (rule && !llvm::is_contained(nodes, nullptr))
    graph.linkOfOp[op] =
        &graph.links.emplace_back(op, std::move(*rule), std::move(nodes));
  return success();
}

LogicalResult GraphBuilder::visitRegion(Region &region) {
  for (Block *block : getBlocksSortedByDominance(region))
    for (Operation &op : *block)
      if (failed(visit(&op)))
        return failure();
  return success();
}

LogicalResult GraphBuilder::addSignature() {
  func::FuncOp function = graph.function;
  auto applyToBorder = [&](Attribute attribute, Node *node, Type type) {
    auto stated = cast<sdy::TensorShardingAttr>(attribute);
    if (stated.getUnreducedAxes().empty())
      return apply(function, stated, node, type);
    return LogicalResult(function.emitOpError("has unreduced axes in ")
                         << stated << "; reduce them in its body");
  };
  for (BlockArgument argument : function.getArguments()) {
    Node *node = graph.nodeOfValue.lookup(argument);
    if (auto stated = function.getArgAttrOfType<sdy::TensorShardingAttr>(
            argument.getArgNumber(), kShardingAttrName)) {
      if (failed(applyToBorder(stated, node, argument.getType())))
        return failure();
      continue;
    }
    // Without an annotation, it is split only as all its users demand.
    SmallVector<std::optional<Sharding>> demands;
    for (OpOperand &use : argument.getUses()) {
      Edge *edge = graph.edgeOfUse.lookup(&use);
      demands.push_back(edge ? edge->manual : std::nullopt);
    }
    if (!demands.empty() && demands[0] && llvm::all_equal(demands))
      node->sharding = *demands[0];
  }
  for (OpOperand &use : graph.exit->getOpOperands()) {
    Type type = use.get().getType();
    Node *target = graph.nodeOfValue.lookup(use.get());
    if (auto stated = function.getResultAttrOfType<sdy::TensorShardingAttr>(
            use.getOperandNumber(), kShardingAttrName)) {
      target = createNode(type);
      if (failed(applyToBorder(stated, target, type)))
        return failure();
    }
    addEdge(use, target);
  }
  return success();
}

LogicalResult GraphBuilder::build() {
  func::FuncOp function = graph.function;
  for (Block &block : function.getBody())
    for (BlockArgument argument : block.getArguments())
      close(addValue(argument));
  // Only the callers of a public function can be told of new types.
  if (function.isPublic() && function.getBody().hasOneBlock())
    graph.exit = dyn_cast<func::ReturnOp>(function.front().getTerminator());
  if (failed(visitRegion(function.getBody())))
    return failure();
  return graph.exit ? addSignature() : success();
}

LogicalResult partition::buildGraph(Graph &graph) {
  return GraphBuilder(graph).build();
}
