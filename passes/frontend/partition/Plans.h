// Decides, by cost, how an op runs on shards and how shards are moved.

#ifndef HLO_PASSES_FRONTEND_PARTITION_PLANS_H
#define HLO_PASSES_FRONTEND_PARTITION_PLANS_H

#include "passes/frontend/partition/Graph.h"

namespace mlir::hlo::partition {
/// One step from a sharding toward another.
struct Move {
  enum Kind : uint8_t {
    Slice,
    AllGather,
    AllReduce,
    AllToAll,
    Permute,
    ReduceScatter
  };
  Kind kind;
  Axes axes;
  /// The dimension that gains `axes`, and the one that loses them.
  int64_t splitDim, joinedDim;
  Sharding result;
};

struct ReshardPlan {
  SmallVector<Move, 2> moves;
  /// The bytes that one device receives.
  double cost = 0;
};

/// Along `partialAxes`, the devices hold partial results that must be combined.
ReshardPlan planReshard(RankedTensorType type, const Sharding &from,
                        const Sharding &to, Axes partialAxes = {});

/// The axes of each of a rule's factors.
using FactorAxes = SmallVector<Axes>;

/// What `sharding`, of tensor `index` of `rule`, says of the factors.
FactorAxes projectSharding(const Rule &rule, size_t index,
                           const Sharding &sharding);

/// The axes of the factors of `dimension`, as far as they tile it.
Axes joinFactors(const Rule &rule, const Rule::Dimension &dimension,
                 const FactorAxes &factors, const Mesh &mesh);

struct OpPlan {
  /// What the op takes and gives.
  SmallVector<Sharding, 3> shardings;
  FactorAxes factors;
  Axes partialAxes;
  double cost = 0;
};

OpPlan planOp(const Link &link, const Mesh &mesh);
} // namespace mlir::hlo::partition

#endif // HLO_PASSES_FRONTEND_PARTITION_PLANS_H
