#include "passes/fusion/Sites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/fusion/Element.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::kernel;

double kernel::estimateSize(Value tensor) {
  return estimateCount(cast<ShapedType>(tensor.getType()).getShape());
}

/// Adds `load` to `site` if one of them runs whenever the other does.
static bool joinSite(Site &site, LoadOp load) {
  Operation *anchor = site.getAnchor();
  auto canLead = [](Operation *outer, Operation *inner) {
    Operation *peer = outer->getBlock()->findAncestorOpInBlock(*inner);
    if (!peer || outer->getParentOfType<LaunchOp>() !=
                     inner->getParentOfType<LaunchOp>())
      return false;
    if (peer->isBeforeInBlock(outer))
      outer->moveBefore(peer);
    return true;
  };
  if (load->getBlock() == anchor->getBlock() && load->isBeforeInBlock(anchor))
    site.loads.insert(site.loads.begin(), load);
  else if (canLead(anchor, load))
    site.loads.push_back(load);
  else if (canLead(load, anchor))
    site.loads.insert(site.loads.begin(), load);
  else
    return false;
  return true;
}

std::vector<Site> kernel::findSites(Operation *op) {
  SmallVector<LoadOp> loads;
  for (Operation *user : op->getUsers())
    if (auto load = dyn_cast<LoadOp>(user))
      loads.push_back(load);

  std::vector<Site> sites;
  DenseMap<Operation *, SmallVector<unsigned, 2>> sitesByLaunch;
  for (LoadOp load : loads) {
    Subscripts at = Access(load).getSubscripts();
    Access(load).set(load.getBuffer(), at);
    auto &peers = sitesByLaunch[load->getParentOfType<LaunchOp>()];
    if (llvm::any_of(peers, [&](unsigned i) {
          return sites[i].at == at && joinSite(sites[i], load);
        }))
      continue;
    peers.push_back(sites.size());
    sites.push_back({at, {load}});
  }
  return sites;
}

double kernel::countEvaluations(Operation *op, const Site &site) {
  SmallVector<Value> used;
  bool isLoaded = false;
  LaunchOp launch = site.getLaunch();
  for (const IndexExpr &subscript : site.at)
    subscript.forEachValue([&](Value value) {
      used.push_back(value);
      isLoaded |= launch && value.getDefiningOp() &&
                  launch->isAncestor(value.getDefiningOp());
    });

  double distinct = 1, repeats = 1;
  bool isGuarded = false;
  for (Operation *parent = site.getAnchor()->getParentOp();
       !parent->isAncestor(op); parent = parent->getParentOp()) {
    isGuarded |= isa<scf::IfOp>(parent);
    auto loops = dyn_cast<LoopOpInterface>(parent);
    if (!loops) {
      bool isUsed = llvm::any_of(used, [&](Value value) {
        return value.getParentBlock()->getParentOp() == parent;
      });
      (isUsed ? distinct : repeats) *= estimateTrips(parent);
      continue;
    }
    for (auto [iv, n] : llvm::zip(loops.getIvs(), loops.getStaticExtents())) {
      double extent = estimateCount(n);
      if (isLoaded || llvm::is_contained(used, iv))
        distinct *= extent;
      else if (!isa<ParallelOp>(parent) || extent > kTinyExtent)
        repeats *= extent;
    }
  }
  if (isGuarded && !isLoaded)
    distinct = std::min(distinct, estimateSize(op->getResult(0)));
  return distinct * repeats;
}

bool kernel::runsInOrder(const Site &site) {
  constexpr double kFewLanes = 8, kFewSteps = 64;
  auto sequence = site.getAnchor()->getParentOfType<SequenceOp>();
  return sequence && isScatter(sequence) &&
         estimateTrips(sequence) > kFewSteps &&
         estimateTrips(sequence->getParentOp()) < kFewLanes;
}

/// The store of a launch that updates each element of a slice once.
static std::optional<Access> getSliceStore(LaunchOp launch) {
  if (launch.getNumOperands() != 1 ||
      !launch.getBody()->getArgument(0).hasNUsesOrMore(1))
    return std::nullopt;
  Block *nest = getNests(launch).front().getBody();
  return nest->empty() ? std::nullopt : Access::of(&nest->back());
}

bool kernel::readsOwnUpdate(Operation *op, const Site &site) {
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  LaunchOp launch = site.getLaunch();
  if (!slice || !launch ||
      !llvm::equal(launch.getDestinations(), ValueRange(slice.getSource())))
    return false;
  std::optional<Access> store = getSliceStore(launch);
  OpBuilder b(site.getAnchor());
  return store &&
         store->getSubscripts() == buildSliceSubscripts(b, slice, site.at);
}

LogicalResult kernel::adoptLoops(Site &site, ArrayRef<int64_t> shape) {
  auto nest = cast<ParallelOp>(site.getAnchor()->getParentOp());
  Block *body = nest.getBody();
  SmallVector<unsigned> missingDims;
  unsigned loop = 0;
  for (auto [dim, extent] : llvm::enumerate(shape)) {
    if (loop < body->getNumArguments() &&
        site.at[dim].getValue() == body->getArgument(loop) &&
        nest.getStaticExtents()[loop] == extent)
      ++loop;
    else if (extent == 1)
      missingDims.push_back(dim);
    else
      return failure();
  }
  if (loop != body->getNumArguments())
    return failure();
  OpFoldResult one = Builder(nest).getIndexAttr(1);
  for (unsigned dim : missingDims) {
    replaceLoops(nest, dim, 0, one,
                 [](ArrayRef<IndexExpr>) { return Subscripts(); });
    site.at[dim] = IndexExpr::of(body->getArgument(dim));
  }
  return success();
}
