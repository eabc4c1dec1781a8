// Finds attention among Linalg ops, and the steps that turn it into launches.

#ifndef HLO_PASSES_FUSION_SCOREGRAPH_H
#define HLO_PASSES_FUSION_SCOREGRAPH_H

#include "passes/fusion/Attention.h"

namespace mlir::kernel {

/// The tensors with an element for each query and key, around one softmax.
struct ScoreGraph {
  bool contains(Value tensor) const {
    return producers.contains(tensor.getDefiningOp()) ||
           elementwiseOps.contains(tensor.getDefiningOp());
  }
  /// Whether `tensor` is the result of a consumer with no other operand.
  bool isStatistic(Value tensor) const;

  /// The maximum of each row.
  Operation *maximum = nullptr;
  /// The contractions that the scores come from, as Q K^T and dO V^T.
  SetVector<Operation *> producers;
  SetVector<Operation *> elementwiseOps;
  /// The reductions and contractions that read them, in the block's order.
  SetVector<Operation *> consumers;
  /// The `hlo.schedule` of kind "attention" that one of the ops has, or null.
  DictionaryAttr schedule;
  /// Why the scores must be stored, or an empty string.
  std::string obstacle;
};

/// Whether `op` is a Linalg reduction to the maximum of floats.
bool isFloatMaximum(Operation *op);
/// Whether `op` has an `hlo.schedule` of kind "attention".
bool requestsAttention(Operation *op);
/// Nothing if no contraction leads to `maximum`.
std::optional<ScoreGraph> findScoreGraph(Operation *maximum);

/// A launch that computes one consumer of a graph from the graph's inputs.
struct ScoreLaunch {
  ParallelOp getNest() const;

  Operation *consumer = nullptr;
  /// What the launch's result replaces: `consumer`, or a copy of it in another
  /// layout or type.
  Operation *root = nullptr;
  LaunchOp launch;
  /// The producer that each score in `launch` has been built from.
  DenseMap<Operation *, Operation *> producers;
  /// The other consumers that the nest computes as well: the value, and its
  /// position in the consumer's result.
  llvm::MapVector<Operation *, std::pair<Value, Subscripts>> statistics;
};

/// Builds the launch before `consumer`, and replaces nothing. Floats of 16 bits
/// are computed in f32, and so is the result if it is a statistic. With
/// `isOnline` the nest computes the statistics of its rows too; the launch is
/// null if that is no online softmax.
ScoreLaunch buildScoreLaunch(const ScoreGraph &graph, Operation *consumer,
                             bool isOnline);

/// Loads an operand of a contraction, through its copies and extensions.
Value loadOperand(OpBuilder &b, Location loc, Value tensor,
                  ArrayRef<IndexExpr> at);

/// Rewrites sums of exp(x - maximum) so that one pass over the keys can compute
/// them all, and `maximum` too. Leaves the nest unusable where it fails.
LogicalResult rewriteAsOnlineSoftmax(ReduceOp maximum);

/// The exponential of a score that the term of `sum` is proportional to.
Value findSoftmaxExponential(ReduceOp sum);

/// Gives each of `launches` the ranges of keys that its mask leaves, which new
/// launches compute. `sources` are the same consumers, built without
/// `isOnline`; `maximum` is the graph's.
void addKeyRanges(const ScoreGraph &graph, const ScoreLaunch &maximum,
                  ArrayRef<const ScoreLaunch *> sources,
                  ArrayRef<LaunchOp> launches);

} // namespace mlir::kernel

#endif // HLO_PASSES_FUSION_SCOREGRAPH_H
