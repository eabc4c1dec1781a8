// The steps of partitioning, in their order.

#ifndef HLO_PASSES_FRONTEND_PARTITION_STEPS_H
#define HLO_PASSES_FRONTEND_PARTITION_STEPS_H

#include "passes/frontend/partition/Graph.h"

namespace mlir::hlo::partition {
inline constexpr StringLiteral kGspmdShardingAttrName = "mhlo.sharding";

/// Replaces GSPMD's strings and `@Sharding` calls by sdy's forms.
LogicalResult importGspmdShardings(ModuleOp module);

/// Fills in `graph` with the tensors of its function and their annotations.
LogicalResult buildGraph(Graph &graph);

/// Completes the open dimensions of each node.
void propagateShardings(Graph &graph);

/// Writes each node's sharding into the IR.
void annotateShardings(Graph &graph);

/// Rewrites the function for one partition.
LogicalResult splitShards(Graph &graph);
} // namespace mlir::hlo::partition

#endif // HLO_PASSES_FRONTEND_PARTITION_STEPS_H
