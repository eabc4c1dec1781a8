// Spreads shardings to a fixed point. Where two compete for an axis no local
// rule is always right, so a few strategies run, and the cheapest result wins.

#include "passes/frontend/partition/Plans.h"
#include "passes/frontend/partition/Steps.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

namespace {
struct Strategy {
  /// Otherwise the rule's order decides between factors.
  bool prefersLargerSource;
  /// Whether one operand's split of a contraction spreads to the other.
  bool spreadsReductions;
};

class Propagator {
public:
  Propagator(Graph &graph, Strategy strategy)
      : graph(graph), mesh(graph.meshes.getMain()), strategy(strategy) {
    for (auto [index, link] : llvm::enumerate(graph.links))
      for (Node *node : link.nodes)
        neighbors[node].push_back(index);
    for (auto [index, edge] : llvm::enumerate(graph.edges))
      for (Node *node : {edge.outer, edge.inner})
        neighbors[node].push_back(graph.links.size() + index);
  }

  /// Activations get their shardings from upstream before any from the weights
  /// or gradients downstream.
  void run() {
    runPhase(Rule::PassThrough, Rule::PassThrough);
    runPhase(Rule::Ordinary, std::nullopt);
    runPhase(Rule::Ordinary, Rule::Broadcast);
    runPhase(Rule::Broadcast, Rule::Broadcast);
  }

private:
  /// Shardings spread to the results and to the operands of the ops up to these
  /// priorities.
  void runPhase(Rule::Priority toResults,
                std::optional<Rule::Priority> toOperands);
  void spread(const Link &link, bool toResults, bool toOperands);
  void spread(const Edge &edge);
  void extend(Node &node, size_t dim, ArrayRef<unsigned> axes,
              bool allowsPadding);
  void enqueue(size_t item) {
    if (!std::exchange(isQueued[item], true))
      (item < graph.links.size() ? links : edges).push_back(item);
  }

  Graph &graph;
  const Mesh &mesh;
  Strategy strategy;
  /// An item is the index of a link, or of an edge after all links.
  DenseMap<Node *, SmallVector<size_t, 4>> neighbors;
  std::deque<size_t> links, edges;
  SmallVector<bool> isQueued;
};
} // namespace

void Propagator::extend(Node &node, size_t dim, ArrayRef<unsigned> axes,
                        bool allowsPadding) {
  Axes &own = node.sharding.dims[dim];
  if (!node.isOpen[dim] || !isPrefix(own, axes))
    return;
  AxisSet taken = node.forbiddenAxes | node.sharding.getUsedAxes();
  size_t oldCount = own.size();
  for (unsigned axis : axes.drop_front(oldCount)) {
    int64_t count = mesh.countShards(own) * mesh.countShards(axis);
    if (taken >> axis & 1 || (node.type.getDimSize(dim) % count != 0 &&
                              !(allowsPadding && node.allowsPadding)))
      break;
    own.push_back(axis);
    taken |= toSet(axis);
  }
  if (own.size() > oldCount)
    for (size_t item : neighbors[&node])
      enqueue(item);
}

void Propagator::spread(const Edge &edge) {
  Sharding outward = edge.getOuterSharding();
  if (edge.outer->sharding.mesh != &mesh || outward.mesh != &mesh)
    return;
  for (size_t dim : llvm::seq(outward.dims.size())) {
    Axes inward = edge.outer->sharding.dims[dim];
    llvm::erase_if(inward, [&](unsigned axis) {
      return edge.inner->forbiddenAxes >> axis & 1;
    });
    if (edge.spreadsInward)
      extend(*edge.inner, dim, inward, /*allowsPadding=*/true);
    if (edge.spreadsOutward)
      extend(*edge.outer, dim, outward.dims[dim], /*allowsPadding=*/true);
  }
}

void Propagator::spread(const Link &link, bool toResults, bool toOperands) {
  const Rule &rule = link.rule;
  FactorAxes factors(rule.factors.size());
  SmallVector<int64_t> sourceSizes(factors.size());
  for (auto [index, node] : llvm::enumerate(link.nodes)) {
    if (node->sharding.mesh != &mesh || !node->sharding.getUsedAxes())
      continue;
    FactorAxes proposal = projectSharding(rule, index, node->sharding);
    for (auto [axes, proposed, size] :
         llvm::zip_equal(factors, proposal, sourceSizes)) {
      if (proposed.size() > axes.size() && isPrefix(axes, proposed)) {
        axes = proposed;
        size = node->type.getNumElements();
      }
    }
  }
  if (!strategy.spreadsReductions)
    for (auto [factor, axes] : llvm::zip_equal(rule.factors, factors))
      if (factor.kind == Factor::Reduction)
        axes.clear();

  for (auto [index, node] : llvm::enumerate(link.nodes)) {
    if (!(index < link.op->getNumOperands() ? toOperands : toResults))
      continue;
    const Rule::Tensor &tensor = rule.tensors[index];
    auto dims = llvm::filter_to_vector(
        llvm::seq(tensor.size()), [&](size_t d) { return !tensor[d].empty(); });
    auto getOrder = [&](size_t dim) {
      unsigned factor = tensor[dim][0];
      return std::pair(strategy.prefersLargerSource ? -sourceSizes[factor] : 0,
                       factor);
    };
    llvm::sort(dims,
               [&](size_t a, size_t b) { return getOrder(a) < getOrder(b); });
    for (size_t dim : dims)
      extend(*node, dim, joinFactors(rule, tensor[dim], factors, mesh),
             rule.factors[tensor[dim][0]].allowsPadding);
  }
}

void Propagator::runPhase(Rule::Priority toResults,
                          std::optional<Rule::Priority> toOperands) {
  size_t linkCount = graph.links.size();
  isQueued.assign(linkCount + graph.edges.size(), false);
  for (size_t item : llvm::seq(isQueued.size()))
    enqueue(item);
  while (!links.empty() || !edges.empty()) {
    // Edges go first, so that a loop's body sees what enters the loop.
    std::deque<size_t> &queue = edges.empty() ? links : edges;
    size_t item = queue.front();
    queue.pop_front();
    isQueued[item] = false;
    if (item >= linkCount) {
      spread(graph.edges[item - linkCount]);
      continue;
    }
    const Link &link = graph.links[item];
    spread(link, link.rule.priority <= toResults,
           link.rule.priority <= toOperands);
  }
}

static double estimateCost(const Graph &graph) {
  double cost = 0;
  for (const Link &link : graph.links)
    cost += planOp(link, graph.meshes.getMain()).cost;
  for (const Edge &edge : graph.edges)
    cost += planReshard(edge.outer->type, edge.outer->sharding,
                        edge.getOuterSharding())
                .cost;
  return cost;
}

void partition::propagateShardings(Graph &graph) {
  if (llvm::none_of(graph.nodes, [](const Node &node) {
        return llvm::is_contained(node.isOpen, true);
      }))
    return;
  auto save = [&] {
    return llvm::map_to_vector<0>(
        graph.nodes, [](const Node &node) { return node.sharding; });
  };
  auto restore = [&](ArrayRef<Sharding> shardings) {
    for (auto [node, sharding] : llvm::zip_equal(graph.nodes, shardings))
      node.sharding = sharding;
  };
  SmallVector<Sharding, 0> stated = save(), best;
  double bestCost = 0;
  for (Strategy strategy :
       {Strategy{false, false}, {false, true}, {true, false}, {true, true}}) {
    restore(stated);
    Propagator(graph, strategy).run();
    for (auto [result, edge] : graph.edgeOfResult)
      edge->outer->sharding = edge->getOuterSharding();
    if (double cost = estimateCost(graph); best.empty() || cost < bestCost) {
      best = save();
      bestCost = cost;
    }
  }
  restore(best);
}
