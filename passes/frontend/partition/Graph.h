// The tensors of a function with their shardings, and what relates them.

#ifndef HLO_PASSES_FRONTEND_PARTITION_GRAPH_H
#define HLO_PASSES_FRONTEND_PARTITION_GRAPH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "passes/frontend/partition/Mesh.h"
#include "passes/frontend/partition/Rules.h"

namespace mlir::hlo::partition {
/// One tensor, or the several values that carry one through a loop.
struct Node {
  /// The whole tensor's. In a `shard_map`, the one that its body sees.
  RankedTensorType type;
  Sharding sharding;
  /// The dimensions that may be split further.
  SmallVector<bool> isOpen;
  AxisSet forbiddenAxes = 0;
  bool allowsPadding = true;
};

/// Two nodes that hold the same data. Across the border of a `shard_map`,
/// `inner` is the shard that `manual` cuts from `outer`.
struct Edge {
  Node *outer, *inner;
  std::optional<Sharding> manual;
  bool spreadsInward = true, spreadsOutward = true;

  /// The sharding of `outer` whose shards are those of `inner`.
  Sharding getOuterSharding() const;
};

/// An op with a rule, and the node of each of its operands and results.
struct Link {
  Operation *op;
  Rule rule;
  SmallVector<Node *> nodes;
};

struct Graph {
  Graph(func::FuncOp function, Meshes &meshes)
      : function(function), meshes(meshes) {}

  func::FuncOp function;
  Meshes &meshes;
  /// In program order.
  std::deque<Node> nodes;
  std::deque<Edge> edges;
  std::deque<Link> links;

  /// Null for a value that cannot be split.
  DenseMap<Value, Node *> nodeOfValue;
  DenseMap<Operation *, Link *> linkOfOp;
  /// An operand with neither a link nor an edge must be whole.
  DenseMap<OpOperand *, Edge *> edgeOfUse;
  /// For the results of a `shard_map`.
  DenseMap<Value, Edge *> edgeOfResult;
  /// The terminator of a function whose callers pass shards, or null.
  func::ReturnOp exit;
};

/// Whether `op` gives its operand as it is, and only says how to shard it.
bool isShardingAnnotation(Operation *op);

/// Whether shards pass into and out of the regions of `op`.
bool isShardedControlFlow(Operation *op);
} // namespace mlir::hlo::partition

#endif // HLO_PASSES_FRONTEND_PARTITION_GRAPH_H
