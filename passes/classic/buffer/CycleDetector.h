// A directed graph that stays acyclic while its edges are contracted.

#ifndef HLO_PASSES_CLASSIC_BUFFER_CYCLEDETECTOR_H
#define HLO_PASSES_CLASSIC_BUFFER_CYCLEDETECTOR_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/DenseSet.h"

#include <list>
#include <optional>
#include <vector>

namespace mlir::hlo {

/// Keeps its nodes in a topological order, so that a search for a path between
/// two nodes visits only those in between.
class CycleDetector {
public:
  using Node = unsigned;

  /// Adds a node after all others.
  Node addNode();
  /// `from` must come before `to`.
  void insertEdge(Node from, Node to);

  /// Merges the ends of an edge and returns the one that stands for both, or
  /// changes nothing if another path joins them or the search for one is cut
  /// short.
  std::optional<Node> contractEdge(Node from, Node to);

  /// The nodes that remain, each after its predecessors.
  const std::list<Node> &getOrder() const { return order; }

private:
  enum Direction { Backward, Forward };
  class Search;

  void moveBeyond(Node anchor, Direction direction,
                  MutableArrayRef<Node> moved);
  void absorb(Node kept, Node removed);

  struct Entry {
    /// Predecessors and successors.
    DenseSet<Node> neighbours[2];
    std::list<Node>::iterator orderPosition;
    /// Grows along `order`, with gaps for the nodes that move.
    uint64_t rank;
  };
  std::vector<Entry> nodes;
  std::list<Node> order;
  /// The steps that searches may still take. Each adds a constant, which keeps
  /// the total linear; the initial steps cover any small graph.
  size_t stepBudget = 1 << 20;
};

} // namespace mlir::hlo

#endif // HLO_PASSES_CLASSIC_BUFFER_CYCLEDETECTOR_H
