// Estimates the work of a StableHLO program.

#ifndef HLO_PLUGINS_PJRT_COST_H
#define HLO_PLUGINS_PJRT_COST_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::hlo::pjrt {
/// Of the ops as they are written, before fusion. As in XLA's cost analysis,
/// the body of a loop and each branch count once.
struct ProgramCost {
  double flopCount = 0;
  double accessedBytes = 0;
  /// Whether the program has a loop, so that the counts are no upper bound.
  bool hasLoop = false;
};

ProgramCost estimateCost(func::FuncOp function);
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_COST_H
