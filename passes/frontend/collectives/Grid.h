// The processes that run a program, and the groups that its collectives form.

#ifndef HLO_PASSES_FRONTEND_COLLECTIVES_GRID_H
#define HLO_PASSES_FRONTEND_COLLECTIVES_GRID_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::hlo {
inline constexpr StringLiteral kNumReplicas = "mhlo.num_replicas";
inline constexpr StringLiteral kNumPartitions = "mhlo.num_partitions";
/// Tables have a row for each process, so their number needs a limit.
inline constexpr int64_t kMostProcesses = 1 << 20;

/// Rows of ranks, all of one width. A short row is filled up with -1.
struct RankTable {
  SmallVector<int64_t> ranks;
  int64_t width = 0;

  int64_t getNumRows() const { return width ? ranks.size() / width : 0; }
  ArrayRef<int64_t> getRow(int64_t row) const {
    return ArrayRef(ranks).slice(row * width, width);
  }
};

/// A process's rank is `replica * partitions + partition`.
struct Grid {
  int64_t replicas = 1, partitions = 1;

  /// The counts that `module` states. One that it leaves out is the least that
  /// its collectives need.
  static FailureOr<Grid> of(ModuleOp module);

  int64_t size() const { return replicas * partitions; }

  /// The process groups of a collective, or the pairs of a transfer.
  FailureOr<RankTable> getGroups(Operation *op) const;
};

/// Whether `op`, of stablehlo or mhlo, passes data between processes.
bool isCollective(Operation *op);
/// Whether `op` is JAX's custom call of that name, which is a collective.
bool isRaggedAllToAll(Operation *op);
/// Whether `op` is a replica_id or partition_id.
bool isProcessId(Operation *op);
/// The handle of an op's channel, or 0.
int64_t getChannel(Operation *op);
} // namespace mlir::hlo

#endif // HLO_PASSES_FRONTEND_COLLECTIVES_GRID_H
