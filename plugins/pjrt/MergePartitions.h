// Makes one program of the partitions of a program.

#ifndef HLO_PLUGINS_PJRT_MERGEPARTITIONS_H
#define HLO_PLUGINS_PJRT_MERGEPARTITIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::hlo::pjrt {
/// Replaces each `sdy.manual_computation` that `main` reaches by a copy of its
/// body for each partition, in which a collective is ordinary ops on the values
/// of the copies. The ops outside it work on whole arrays already.
LogicalResult mergePartitions(func::FuncOp main, int64_t partitionCount);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_MERGEPARTITIONS_H
