// The points in kernels at which an op could be computed instead of loaded.

#ifndef HLO_PASSES_FUSION_SITES_H
#define HLO_PASSES_FUSION_SITES_H

#include "dialects/kernel/IndexExpr.h"

namespace mlir::kernel {

/// Loads that one computation of an element can serve.
struct Site {
  Subscripts at;
  /// The first comes before all the others.
  SmallVector<LoadOp, 2> loads;

  Operation *getAnchor() const { return loads.front(); }
  LaunchOp getLaunch() const {
    return getAnchor()->getParentOfType<LaunchOp>();
  }
};

/// Groups the loads of the results of `op`.
std::vector<Site> findSites(Operation *op);

/// The elements of `tensor`, with a guess for dynamic extents.
double estimateSize(Value tensor);

/// How many elements of `op` would be computed at `site`.
double countEvaluations(Operation *op, const Site &site);

/// Whether `site` is in a scatter of single elements, where nothing would be
/// computed in vectors or on threads.
bool runsInOrder(const Site &site);

/// Whether `site` reads, through the slice `op`, just what its launch is about
/// to overwrite.
bool readsOwnUpdate(Operation *op, const Site &site);

/// If the nest directly around `site` has the loops of `shape` in their order,
/// gives it those of extent 1 as well, and has `site` use them.
LogicalResult adoptLoops(Site &site, ArrayRef<int64_t> shape);

} // namespace mlir::kernel

#endif // HLO_PASSES_FUSION_SITES_H
