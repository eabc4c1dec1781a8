#ifndef HLO_PASSES_FUSION_SPLITREDUCTIONS_H
#define HLO_PASSES_FUSION_SPLITREDUCTIONS_H

#include "dialects/kernel/KernelOps.h"

namespace mlir::kernel {

/// Replaces the loops of `reduce`, whose extents are defined outside `launch`,
/// by one loop.
void flattenLoops(LaunchOp launch, ReduceOp reduce);

/// Moves the work of `reduce` to a new launch before `launch`, and returns
/// that. It reduces parts of `steps` iterations of the outermost loop in
/// parallel, and `nest` combines their results. Works on tensors and on
/// buffers.
LaunchOp splitReduction(LaunchOp launch, ParallelOp nest, ReduceOp reduce,
                        int64_t steps);

} // namespace mlir::kernel

#endif // HLO_PASSES_FUSION_SPLITREDUCTIONS_H
