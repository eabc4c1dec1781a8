// The steps of hlo-fuse-kernels, in the order that they run.

#ifndef HLO_PASSES_FUSION_FUSION_H
#define HLO_PASSES_FUSION_FUSION_H

#include "dialects/kernel/KernelOps.h"

namespace mlir::kernel {

/// Back ends take more than linear time in the size of a kernel.
constexpr int64_t kMaxOpsInLaunch = 512;
/// A kernel's hoisted values stay live across all its branches, which takes
/// LLVM at least quadratic time.
constexpr int64_t kMaxBranchesInLaunch = 32;

/// Rewrites each tree of concatenations that has too many inputs for one launch
/// as in-place updates of its result, a few inputs at a time.
void splitLongConcatenations(Operation *root);

/// The ops that must get a launch of their own, so that none has many branches.
DenseSet<Operation *> findBranchCuts(Operation *root);

/// Gives the consumers of each attention's scores launches that recompute them.
/// Without `fuse`, only where an `hlo.schedule` asks for it; fails if that
/// cannot be obeyed.
LogicalResult formAttention(Operation *root, bool fuse, bool forGpu);

/// Computes each tensor where it is loaded, or else in a launch of its own.
/// Without `fuse`, only what takes no computing goes into its consumers.
/// Fails where the attributes of an op cannot be obeyed.
LogicalResult formLaunches(Operation *root, bool fuse, bool forGpu);

/// Sums long reductions in parts, for parallelism and for accuracy.
void splitLongReductions(LaunchOp launch, bool forGpu);

/// Joins the launches of each `hlo.fusion_region` in `block`, or fails. With
/// `fuse`, also joins other launches that share outer loops.
LogicalResult groupLaunches(Block &block, bool fuse);

/// Starts the error for a region. The caller adds the reason.
InFlightDiagnostic emitNotOneKernel(Location loc);

} // namespace mlir::kernel

#endif // HLO_PASSES_FUSION_FUSION_H
