// A `scf.forall` of a user's script: a workgroup for each tile of the outermost
// one, and a thread for each tile of one that is mapped to threads.

#include "passes/gpu/codegen/Emitters.h"
#include "passes/support/Tiles.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// The loops of `forall`, from the slowest varying to that which is mapped to
/// x.
static SmallVector<unsigned> getMappedOrder(scf::ForallOp forall) {
  auto order = llvm::to_vector(llvm::seq<unsigned>(forall.getRank()));
  SmallVector<DeviceMappingAttrInterface> mapping =
      forall.getDeviceMappingAttrs();
  if (mapping.size() == order.size())
    llvm::stable_sort(order, [&](unsigned lhs, unsigned rhs) {
      return mapping[lhs].getRelativeIndex() > mapping[rhs].getRelativeIndex();
    });
  return order;
}

std::optional<int64_t> simt::countMappedThreads(scf::ForallOp forall) {
  int64_t count = 1;
  for (OpFoldResult bound : forall.getMixedUpperBound()) {
    std::optional<int64_t> limit = findUpperBound(bound);
    if (!limit || llvm::MulOverflow(count, std::max<int64_t>(*limit, 1), count))
      return std::nullopt;
  }
  return count;
}

int64_t simt::countForallThreads(scf::ForallOp forall,
                                 const GpuTargetInfo &gpu) {
  int64_t threads = 1;
  bool needsSubgroups = false;
  forall->walk([&](Operation *op) {
    auto launch = dyn_cast<kernel::LaunchOp>(op);
    auto inner = dyn_cast<scf::ForallOp>(op);
    if (launch && getSchedule(launch).threads > 1) {
      threads = std::max(threads, getSchedule(launch).threads);
      needsSubgroups = true;
    } else if (inner && isMappedToThreads(inner)) {
      threads = std::max(threads, *countMappedThreads(inner));
    }
  });
  return std::min<int64_t>(
      llvm::alignTo(threads, needsSubgroups ? gpu.subgroupSize : 1),
      gpu.maxThreads);
}

double simt::countThreadSteps(Operation *op, int64_t threads) {
  if (auto nest = dyn_cast<kernel::ParallelOp>(op)) {
    double points = std::max<int64_t>(countPoints(getAxes(nest)), 1);
    return std::ceil(points / threads) * kernel::countSteps(op) / points;
  }
  double trips = 1, steps = 0;
  if (auto forall = dyn_cast<scf::ForallOp>(op)) {
    if (isMappedToThreads(forall))
      trips = llvm::divideCeil(*countMappedThreads(forall),
                               std::exchange(threads, 1));
  } else if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
    std::optional<APInt> count = loop.getStaticTripCount();
    trips = count ? count->roundToDouble() : HUGE_VAL;
    steps = 1;
  }
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      steps += countThreadSteps(&nested, threads);
  return trips * steps;
}

void simt::emitGrid(KernelBuilder &k, scf::ForallOp forall) {
  KernelEmitter emitter(k);
  emitter.isUniform = true;
  if (isMappedToThreads(forall))
    return k.forEachUnit(1, [&](const IndexExpr &) { emitter.emit(forall); });
  SmallVector<unsigned> order = getMappedOrder(forall);
  auto counts = llvm::map_to_vector(
      order, [&](unsigned loop) { return forall.getMixedUpperBound()[loop]; });
  k.forEachTile(counts, [&](Indices tile) {
    for (auto [loop, index] : llvm::zip(order, tile))
      emitter.bindIndex(forall.getInductionVar(loop), {index});
    emitter.emit(*forall.getBody());
  });
}

void simt::emitThreadForall(KernelEmitter &emitter, scf::ForallOp forall) {
  KernelBuilder &k = emitter.kernel;
  SmallVector<unsigned> order = getMappedOrder(forall);
  SmallVector<OpFoldResult> bounds = forall.getMixedUpperBound();
  Indices limits;
  for (unsigned loop : order)
    limits.push_back(std::max<int64_t>(*findUpperBound(bounds[loop]), 1));
  int64_t count = *countMappedThreads(forall), threads = k.getThreadCount();
  emitter.getCaptures(forall);
  k.createFor(llvm::divideCeil(count, threads), [&](const IndexExpr &step) {
    IndexExpr position = step * threads + k.getThread();
    Value isActive = k.isLess(position, count);
    KernelEmitter thread = emitter.nest();
    for (auto [loop, index] :
         llvm::zip(order, k.delinearize(position, limits))) {
      thread.bindIndex(forall.getInductionVar(loop), {index});
      IndexExpr bound = emitter.substitute(IndexExpr::of(bounds[loop]))[0];
      isActive = k.createAnd(isActive, k.isLess(index, bound));
    }
    k.createIf(isActive, [&] { thread.emit(*forall.getBody()); });
  });
  k.barrier();
}

void simt::emitOnOneThread(KernelEmitter &emitter, kernel::LaunchOp launch) {
  // The points of a reduction are its accumulators, and share their loads.
  constexpr int64_t kMaxAccumulators = 64;
  KernelEmitter scope = emitter.nest();
  for (Operation &op : *launch.getBody()) {
    auto nest = dyn_cast<kernel::ParallelOp>(op);
    if (!nest) {
      scope.emit(&op);
      continue;
    }
    Axes axes = orderForStores(getAxes(nest), nest);
    int64_t count = countPoints(axes), width = 1;
    if (canVectorize(nest))
      width = nest.getOps<kernel::ReduceOp>().empty() ? kMaxVectorLength
                                                      : kMaxAccumulators;
    while (count % width != 0)
      --width;
    scope.getCaptures(nest);
    scope.kernel.createFor(count / width, [&](const IndexExpr &step) {
      KernelEmitter points = scope.nest(width);
      points.bindVector(axes, step * width);
      points.emit(*nest.getBody());
    });
  }
}
