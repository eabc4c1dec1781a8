// The passes that turn a sharded program into that of one partition.

#ifndef HLO_PASSES_FRONTEND_PARTITION_PASSES_H
#define HLO_PASSES_FRONTEND_PARTITION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::hlo {
#define GEN_PASS_DECL
#include "passes/frontend/partition/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "passes/frontend/partition/Passes.h.inc"

/// What hlo-split-shards records on a function.
inline constexpr StringLiteral kArgumentShards = "hlo.argument_shards";
inline constexpr StringLiteral kResultShards = "hlo.result_shards";

/// Whether `op` is an `sdy.manual_computation` of several devices.
bool isShardMap(Operation *op);

/// Whether an annotation of `op` splits an array. One process ignores it.
bool hasSplitSharding(Operation *op);

/// Adds both passes, and the inlining that they need.
void buildPartitionPipeline(OpPassManager &pm);
} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_PARTITION_PASSES_H
