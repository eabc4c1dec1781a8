#include "passes/classic/buffer/CycleDetector.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr uint64_t kGap = uint64_t(1) << 32;
/// A moved node takes little of a gap, since many tend to follow it there.
static constexpr uint64_t kStep = uint64_t(1) << 12;
static constexpr size_t kStepsPerSearch = 128;

CycleDetector::Node CycleDetector::addNode() {
  uint64_t rank = (order.empty() ? 0 : nodes[order.back()].rank) + kGap;
  order.push_back(nodes.size());
  nodes.push_back({{}, std::prev(order.end()), rank});
  return order.back();
}

void CycleDetector::insertEdge(Node from, Node to) {
  assert(nodes[from].rank < nodes[to].rank && "edges point forward");
  nodes[from].neighbours[Forward].insert(to);
  nodes[to].neighbours[Backward].insert(from);
}

/// A breadth-first search for a path from `start` to `goal`, other than the
/// edge between them, that follows one edge in each step.
class CycleDetector::Search {
public:
  enum Status { Running, FoundPath, Exhausted };

  Search(const CycleDetector &graph, Node start, Node goal, Direction direction)
      : graph(graph), goal(goal), direction(direction) {
    enter(start);
  }

  /// `opposite` searches from the other end. The two meet on any path.
  Status step(const Search &opposite) {
    while (edge == endEdge) {
      if (enteredCount == reached.size())
        return Exhausted;
      enter(reached[enteredCount++]);
    }
    Node next = *edge++;
    const Entry &entry = graph.nodes[next];
    uint64_t limit = graph.nodes[goal].rank;
    bool isBetween =
        direction == Forward ? entry.rank < limit : entry.rank > limit;
    if (!isBetween || !reached.insert(next))
      return Running;
    return opposite.reached.contains(next) ||
                   entry.neighbours[direction].contains(goal)
               ? FoundPath
               : Running;
  }

  SmallVector<Node> getReached() const { return llvm::to_vector(reached); }

private:
  void enter(Node node) {
    edge = graph.nodes[node].neighbours[direction].begin();
    endEdge = graph.nodes[node].neighbours[direction].end();
  }

  const CycleDetector &graph;
  Node goal;
  Direction direction;
  llvm::SmallSetVector<Node, 16> reached;
  size_t enteredCount = 0;
  DenseSet<Node>::const_iterator edge, endEdge;
};

/// Puts `moved`, in their present order, right before or after `anchor`.
void CycleDetector::moveBeyond(Node anchor, Direction direction,
                               MutableArrayRef<Node> moved) {
  if (moved.empty())
    return;
  llvm::sort(moved,
             [&](Node a, Node b) { return nodes[a].rank < nodes[b].rank; });
  auto next = std::next(nodes[anchor].orderPosition, direction == Forward);
  for (Node node : moved)
    order.splice(next, order, nodes[node].orderPosition);

  auto first = nodes[moved.front()].orderPosition;
  uint64_t low = first == order.begin() ? 0 : nodes[*std::prev(first)].rank;
  uint64_t high = next == order.end() ? low + kGap : nodes[*next].rank;
  uint64_t step = std::min(kStep, (high - low) / (moved.size() + 1));
  if (step == 0) {
    for (auto [i, node] : llvm::enumerate(order))
      nodes[node].rank = (i + 1) * kGap;
    return;
  }
  // The room that is left stays beside the anchor.
  uint64_t rank =
      direction == Backward ? low : high - (moved.size() + 1) * step;
  for (Node node : moved)
    nodes[node].rank = rank += step;
}

void CycleDetector::absorb(Node kept, Node removed) {
  for (int direction : {Backward, Forward}) {
    for (Node neighbour : nodes[removed].neighbours[direction]) {
      DenseSet<Node> &opposite = nodes[neighbour].neighbours[1 - direction];
      opposite.erase(removed);
      if (neighbour == kept)
        continue;
      opposite.insert(kept);
      nodes[kept].neighbours[direction].insert(neighbour);
    }
    nodes[removed].neighbours[direction] = {};
  }
}

std::optional<CycleDetector::Node> CycleDetector::contractEdge(Node from,
                                                               Node to) {
  // Either end may have very many edges, so search from both by turns.
  Search searches[] = {{*this, to, from, Backward}, {*this, from, to, Forward}};
  Direction direction = Forward;
  Search::Status status = Search::Running;
  // A long search nearly always ends in a path, so little is lost by its cut.
  for (stepBudget += kStepsPerSearch; stepBudget && status == Search::Running;
       --stepBudget) {
    direction = direction == Forward ? Backward : Forward;
    status = searches[direction].step(searches[1 - direction]);
  }
  if (status != Search::Exhausted)
    return std::nullopt;

  // With those nodes out of the way, both ends fit in the place of one.
  SmallVector<Node> reached = searches[direction].getReached();
  Node anchor = direction == Forward ? to : from;
  moveBeyond(anchor, direction, reached);
  order.erase(nodes[anchor == to ? from : to].orderPosition);

  auto countEdges = [&](Node node) {
    return nodes[node].neighbours[Backward].size() +
           nodes[node].neighbours[Forward].size();
  };
  Node kept = countEdges(from) >= countEdges(to) ? from : to;
  nodes[kept].orderPosition = nodes[anchor].orderPosition;
  nodes[kept].rank = nodes[anchor].rank;
  *nodes[kept].orderPosition = kept;
  absorb(kept, kept == from ? to : from);
  return kept;
}
