// Chooses the shardings that a program leaves open. Any choice gives the same
// values, since the program runs on whole arrays.

#ifndef HLO_PLUGINS_PJRT_SHARDINGPROPAGATION_H
#define HLO_PLUGINS_PJRT_SHARDINGPROPAGATION_H

#include "dialects/sdy/SdyOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::hlo::pjrt {
/// On a callback that each device makes with its own shards: an array with the
/// sharding of each operand, or `unit` for one that is replicated.
inline constexpr StringLiteral kOperandShardingsAttrName =
    "hlo.operand_shardings";

/// Carries shardings forward from the arguments and the annotations. Returns
/// that of each result, or null if it is replicated, and sets the attribute.
SmallVector<sdy::TensorShardingAttr> propagateShardings(func::FuncOp main);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_SHARDINGPROPAGATION_H
