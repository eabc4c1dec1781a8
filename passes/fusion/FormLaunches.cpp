// Decides, for each tensor, between recomputing it and storing it.
//
// Ops are visited last to first. By the time one is reached, its consumers have
// become kernels, so its loads show exactly how often it would be computed.

#include "passes/fusion/Fusion.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/fusion/Attention.h"
#include "passes/fusion/Element.h"
#include "passes/fusion/Sites.h"
#include "passes/support/Nests.h"
#include "passes/support/Remarks.h"
#include "passes/support/UserAttributes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::kernel;

/// Of one op, in all its consumers together.
constexpr size_t kMaxCopies = 8;

namespace {
class LaunchFormer {
public:
  LaunchFormer(Operation *root, bool fuse, bool forGpu)
      : fuse(fuse), forGpu(forGpu), branchCuts(findBranchCuts(root)) {}
  LogicalResult visitRegions(Operation *op);
  /// Adds to each launch's location those of the ops that it computes.
  void fuseLocations();

private:
  LogicalResult visit(Operation *op);
  LogicalResult visitHostOp(Operation *op);
  FailureOr<bool> decideInlining(Operation *op, ElementKind kind,
                                 std::vector<Site> &sites) const;
  LogicalResult prepareInlining(Operation *op, ElementKind kind,
                                MutableArrayRef<Site> sites) const;
  LogicalResult moveSchedule(Operation *op, ElementKind kind,
                             MutableArrayRef<Site> sites) const;
  bool shouldInline(Operation *op, ElementKind kind,
                    ArrayRef<Site> sites) const;
  bool isWithinLimits(Operation *op, ArrayRef<Site> sites) const;
  bool fitsLaunches(Operation *op, ArrayRef<Site> sites) const;
  bool canAddReduction(Operation *op, ElementKind kind,
                       ArrayRef<Site> sites) const;
  bool outlivesOperand(Operation *op, const Site &site) const;
  void inlineAt(Operation *op, ElementKind kind, const Site &site);
  void materialize(Operation *op, ElementKind kind);
  void updateInPlace(tensor::InsertSliceOp insert);
  void rank(Operation *op) { ranks.try_emplace(op, ranks.size()); }
  bool isBefore(Operation *op, LaunchOp launch) const {
    auto found = ranks.find(op);
    return found == ranks.end() ? op->isBeforeInBlock(launch)
                                : found->second > ranks.at(launch);
  }

  bool fuse, forGpu;
  DenseSet<Operation *> branchCuts;
  /// The launch that overwrites each tensor.
  DenseMap<Value, LaunchOp> overwriters;
  /// The costliest kind of reduction in each nest.
  DenseMap<Operation *, ElementKind> reductions;
  DenseMap<Operation *, int64_t> inlinedCounts;
  DenseMap<LaunchOp, SmallVector<Location>> inlinedLocations;
  /// Numbers launches and loops from the last to the first. MLIR's own order
  /// takes a walk over the block to restore after each change.
  DenseMap<Operation *, size_t> ranks;
};
} // namespace

//===----------------------------------------------------------------------===//
// The default decisions
//===----------------------------------------------------------------------===//

/// Whether `op` follows, within `budget` instructions, from tensors for which
/// `isLeaf` holds.
static bool isCheapFrom(Operation *op, double &budget,
                        function_ref<bool(Value)> isLeaf) {
  std::optional<ElementKind> kind = op ? classifyElement(op) : std::nullopt;
  if (!kind || *kind > ElementKind::Compute)
    return false;
  // The fraction bounds the search through ops that cost nothing.
  budget -= 0.125 + (*kind == ElementKind::Compute) *
                        std::max(1.0, estimateWork(op) - 1);
  return budget >= 0 && llvm::all_of(getInputs(op), [&](Value input) {
           return isLeaf(input) ||
                  isCheapFrom(input.getDefiningOp(), budget, isLeaf);
         });
}

/// An index or a coefficient, which any kernel can work out for itself.
static bool isCheapScalar(Operation *op) {
  double budget = 24;
  return estimateSize(op->getResult(0)) == 1 &&
         isCheapFrom(op, budget, [](Value input) {
           Operation *producer = input.getDefiningOp();
           return !producer || estimateSize(input) != 1 ||
                  classifyElement(producer).value_or(ElementKind::Reduction) >
                      ElementKind::Compute;
         });
}

/// A mask or an outer difference, which costs less to compute than to load.
static bool isCheapExpansion(Operation *op) {
  double budget = 4, size = estimateSize(op->getResult(0));
  return isCheapFrom(op, budget, [&](Value input) {
    return 16 * estimateSize(input) <= size;
  });
}

static bool padsOrWidensForReduction(Operation *op, const Site &site) {
  if (!site.getAnchor()->getParentOfType<ReduceOp>())
    return false;
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (!linalgOp)
    return isa<tensor::PadOp>(op);
  return linalgOp.getNumReductionLoops() == 0 &&
         llvm::all_of(
             linalgOp.getBlock()->without_terminator(), [](Operation &scalar) {
               return isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(
                   scalar);
             });
}

/// The CPU widens an operand as it packs it. A window would widen each element
/// several times, which pays only where integers gain dot-product instructions.
static bool widensForContraction(Operation *op, const Site &site) {
  auto reduce = dyn_cast<ReduceOp>(site.getAnchor()->getParentOp());
  if (!reduce || !reduce.getDynamicExtents().empty() ||
      isa<tensor::PadOp>(op) || !padsOrWidensForReduction(op, site))
    return false;
  std::optional<Contraction> contraction = matchContraction(reduce);
  LoadOp load = site.loads.front();
  if (!contraction || !llvm::is_contained(contraction->loads, load))
    return false;
  // The vector of a matrix-vector product is not packed.
  LoadOp other = contraction->loads[contraction->loads[0] == load];
  bool hasOwnLoop = llvm::any_of(load.getIndices(), [&](Value index) {
    return index.getParentBlock() == reduce->getBlock() &&
           !llvm::is_contained(other.getIndices(), index);
  });
  bool hasWindow = llvm::any_of(site.at, [](const IndexExpr &subscript) {
    return subscript.getTerms().size() > 1;
  });
  return hasOwnLoop && (!hasWindow || reduce.getType().isInteger(32));
}

/// Reading a tensor after its in-place update would force a copy of all of it.
bool LaunchFormer::outlivesOperand(Operation *op, const Site &site) const {
  if (overwriters.empty())
    return false;
  return llvm::any_of(getInputs(op), [&](Value input) {
    LaunchOp writer = overwriters.lookup(input);
    if (!writer)
      return false;
    Operation *reader =
        writer->getBlock()->findAncestorOpInBlock(*site.getAnchor());
    return reader && !isBefore(reader, writer) && !readsOwnUpdate(op, site);
  });
}

static Attribute getFusionRegion(Operation *op) {
  return op ? op->getDiscardableAttr(hlo::kFusionRegionAttrName) : Attribute();
}

/// Says why `op` is stored, in a remark.
static bool refuseInlining(Operation *op, const Twine &reason) {
  if (hlo::InFlightRemark remark = hlo::remarkNotFused(op->getLoc()))
    remark << ("is not computed inside its consumers, since " + reason).str();
  return false;
}

/// Whether the limits that hold for any op let `op` go to all `sites`.
bool LaunchFormer::isWithinLimits(Operation *op, ArrayRef<Site> sites) const {
  if (llvm::any_of(sites, [&](auto &at) { return outlivesOperand(op, at); }))
    return refuseInlining(op, "a consumer runs after an in-place update of its "
                              "operand");
  if (llvm::any_of(sites, [](auto &site) { return hasManyTerms(site.at); }) &&
      !getInputs(op).empty())
    return refuseInlining(op, "a consumer's subscripts have too many terms");
  return true;
}

/// Whether the limits on a kernel's size let `op` go to all `sites`.
bool LaunchFormer::fitsLaunches(Operation *op, ArrayRef<Site> sites) const {
  if (branchCuts.contains(op))
    return refuseInlining(op, "a kernel would have more than " +
                                  Twine(kMaxBranchesInLaunch) + " branches");
  for (const Site &site : sites) {
    if (!site.getLaunch())
      return refuseInlining(op, "code outside any kernel reads it");
    if (inlinedCounts.lookup(site.getLaunch()) >= kMaxOpsInLaunch)
      return refuseInlining(op, "a consumer has the most ops, " +
                                    Twine(kMaxOpsInLaunch) + ", already");
  }
  if (sites.size() > kMaxCopies)
    return refuseInlining(op, "it would need " + Twine(sites.size()) +
                                  " copies, and the limit is " +
                                  Twine(kMaxCopies));
  return true;
}

/// A reduction decides the schedule of its nest, so it joins only a plain one.
bool LaunchFormer::canAddReduction(Operation *op, ElementKind kind,
                                   ArrayRef<Site> sites) const {
  if (sites.size() != 1)
    return refuseInlining(op, "it is a reduction with several consumers");
  auto nest = dyn_cast<ParallelOp>(sites[0].getAnchor()->getParentOp());
  if (!nest)
    return refuseInlining(op, "it is a reduction that its consumer reads in "
                              "an inner loop or a branch");
  if (llvm::any_of(sites[0].at, std::mem_fn(&IndexExpr::hasDivision)))
    return refuseInlining(op, "it is a reduction that its consumer reshapes");
  if (hlo::hasSchedule(sites[0].getLaunch()))
    return refuseInlining(op, "it is a reduction, and its consumer has an "
                              "hlo.schedule");
  if (isAttention(nest))
    return refuseInlining(op, "it is a reduction, and its consumer is an "
                              "attention");
  auto present = reductions.find(nest);
  if (present != reductions.end() &&
      std::max(kind, present->second) != ElementKind::Reduction)
    return refuseInlining(op, "a contraction would share its nest with "
                              "another reduction");
  return true;
}

bool LaunchFormer::shouldInline(Operation *op, ElementKind kind,
                                ArrayRef<Site> sites) const {
  if (!isWithinLimits(op, sites))
    return false;
  Attribute region = getFusionRegion(op);
  bool isFree =
      !hlo::hasSchedule(op) && (kind <= ElementKind::Move || isCheapScalar(op));
  if (isFree && (!region || kind == ElementKind::View || getInputs(op).empty()))
    return true;
  if (llvm::any_of(sites, [&](const Site &site) {
        return getFusionRegion(site.getLaunch()) != region;
      }))
    return refuseInlining(op, "the boundary of an mhlo.fusion is between them");
  if (isFree)
    return true;
  if (!fuse && !region)
    return refuseInlining(op, "fast-paths is false");
  if (!fitsLaunches(op, sites))
    return false;
  if (!region && llvm::any_of(sites, runsInOrder))
    return refuseInlining(op, "a consumer is a scatter that runs in order");

  size_t loadCount = 0;
  double total = 0, most = 0, size = estimateSize(op->getResult(0));
  for (const Site &site : sites) {
    double evaluations = countEvaluations(op, site);
    loadCount += site.loads.size();
    total += evaluations;
    most = std::max(most, evaluations);
  }
  // A region's kernel would otherwise have to hold the result, or much of it.
  if (kind == ElementKind::Compute && region &&
      (forGpu || total <= kMaxCopies * size))
    return true;
  if (kind == ElementKind::Compute && most <= size && isCheapExpansion(op))
    return true;
  if (llvm::all_of(sites, [&](const Site &site) {
        return forGpu ? padsOrWidensForReduction(op, site)
                      : widensForContraction(op, site);
      }))
    return true;
  if (llvm::range_size(op->getUses()) != loadCount)
    return refuseInlining(op, "it is stored for another use in any case");
  if (total > 1.25 * size)
    return refuseInlining(
        op, llvm::formatv("each element would be computed {0:f1} times",
                          total / size));
  return kind == ElementKind::Compute || canAddReduction(op, kind, sites);
}

//===----------------------------------------------------------------------===//
// The user's decisions
//===----------------------------------------------------------------------===//

/// Gives the schedule of `op` to the launch of its one site, if that launch has
/// the parallel loops of `op` and no others.
LogicalResult LaunchFormer::moveSchedule(Operation *op, ElementKind kind,
                                         MutableArrayRef<Site> sites) const {
  LaunchOp launch = sites[0].getLaunch();
  auto nest = dyn_cast<ParallelOp>(sites[0].getAnchor()->getParentOp());
  if (sites.size() != 1 || !nest || getNests(launch) != ArrayRef(nest) ||
      llvm::range_size(op->getUses()) != sites[0].loads.size() ||
      reductions.contains(nest) || isAttention(nest) ||
      !llvm::is_sorted(getLoopOrder(op)))
    return failure();
  Attribute schedule = op->getDiscardableAttr(hlo::kScheduleAttrName);
  Attribute present = launch->getDiscardableAttr(hlo::kScheduleAttrName);
  auto findInnerLoops = [&](LoopOpInterface loops) {
    return loops == nest ? WalkResult::advance() : WalkResult::interrupt();
  };
  if ((present && (present != schedule || kind > ElementKind::Compute)) ||
      nest->walk(findInnerLoops).wasInterrupted() ||
      failed(adoptLoops(
          sites[0], cast<ShapedType>(op->getResult(0).getType()).getShape())))
    return failure();
  launch->setDiscardableAttr(hlo::kScheduleAttrName, schedule);
  return success();
}

static InFlightDiagnostic emitNotInlined(Operation *op) {
  return emitError(op->getLoc())
         << hlo::kFusionAttrName << " is \"always\", but ";
}

/// The use of `op` that is no load and needs its result in memory, or null.
/// What is only returned has no consumer.
static Operation *findStoredUser(Operation *op) {
  for (Operation *user : op->getUsers()) {
    if (isa<LoadOp, tensor::DimOp>(user) ||
        user->hasTrait<OpTrait::IsTerminator>())
      continue;
    if (Operation *found = hlo::isViewOp(user) ? findStoredUser(user) : user)
      return found;
    if (llvm::any_of(user->getUsers(), llvm::IsaPred<LoadOp>))
      return user;
  }
  return nullptr;
}

/// Checks that `op`, which is to be fused "always", can go to all `sites`.
LogicalResult LaunchFormer::prepareInlining(Operation *op, ElementKind kind,
                                            MutableArrayRef<Site> sites) const {
  constexpr int64_t kMaxForcedOps = 8 * kMaxOpsInLaunch;
  auto refuse = [&](Operation *consumer, const Twine &reason) -> LogicalResult {
    InFlightDiagnostic error = emitNotInlined(op) << reason;
    error.attachNote(consumer->getLoc()) << "this is the consumer";
    return error;
  };
  if (Operation *user =
          kind == ElementKind::View ? nullptr : findStoredUser(op))
    return refuse(user, isa<LaunchOp>(user)
                            ? "a consumer updates the result in place"
                            : "a consumer, '" + user->getName().getStringRef() +
                                  "', needs the result in memory");
  DenseMap<Operation *, int64_t> addedCounts;
  for (const Site &site : sites) {
    LaunchOp launch = site.getLaunch();
    if (hasManyTerms(site.at) && !getInputs(op).empty())
      return refuse(site.getAnchor(),
                    "the subscripts of a consumer have too many terms");
    if (inlinedCounts.lookup(launch) + ++addedCounts[launch] > kMaxForcedOps)
      return refuse(site.getAnchor(), "a consumer would have more than " +
                                          Twine(kMaxForcedOps) + " ops");
    if (kind < ElementKind::Reduction)
      continue;
    if (!launch)
      return refuse(site.getAnchor(), "this op is a reduction, and code "
                                      "outside any kernel reads it");
    if (hlo::hasSchedule(launch))
      return refuse(site.getAnchor(),
                    "this op is a reduction, and the hlo.schedule of a "
                    "consumer is for that op's own loops");
  }
  if (!sites.empty() && hlo::hasSchedule(op) &&
      failed(moveSchedule(op, kind, sites)))
    return refuse(sites[0].getAnchor(),
                  "its hlo.schedule needs a kernel with this op's loops: one "
                  "elementwise consumer of the same shape");
  return success();
}

FailureOr<bool> LaunchFormer::decideInlining(Operation *op, ElementKind kind,
                                             std::vector<Site> &sites) const {
  hlo::FusionMode mode = hlo::getFusionMode(op);
  if (mode == hlo::FusionMode::Always) {
    if (failed(prepareInlining(op, kind, sites)))
      return failure();
    return true;
  }
  if (sites.empty())
    return false;
  Attribute region = getFusionRegion(op);
  if (mode == hlo::FusionMode::Never && region &&
      llvm::all_of(op->getUsers(), [&](Operation *user) {
        return getFusionRegion(user->getParentOfType<LaunchOp>()) == region;
      }))
    return emitNotOneKernel(op->getLoc())
           << "this op has hlo.fusion = \"never\" or feeds an "
              "optimization_barrier";
  if (mode == hlo::FusionMode::Never)
    return refuseInlining(op, "it has hlo.fusion = \"never\" or feeds an "
                              "optimization_barrier");
  if (!shouldInline(op, kind, sites))
    return false;
  if (hlo::hasSchedule(op) && failed(moveSchedule(op, kind, sites)))
    return refuseInlining(op, "its hlo.schedule needs a kernel with its own "
                              "loops");
  return true;
}

/// Checks the attributes of an op that is no part of any kernel.
static LogicalResult verifyHostOp(Operation *op) {
  if (hlo::getUserAttributes(op).empty() || isOpTriviallyDead(op))
    return success();
  bool isKernel = isa<LaunchOp, tensor::InsertSliceOp>(op);
  std::string what =
      isa<LaunchOp>(op) ? "a kernel of its own"
      : isKernel        ? "an update in place"
      : isa<bufferization::ToTensorOp>(op)
          ? "a call of a library"
          : ("'" + op->getName().getStringRef() + "', outside any kernel")
                .str();
  if (hlo::hasSchedule(op) && !isKernel)
    return emitError(op->getLoc())
           << "no kernel can take this " << hlo::kScheduleAttrName
           << ", since the op becomes " << what << "; set it on another op";
  if (hlo::isAuxiliaryOp(op))
    return success();
  if (hlo::getFusionMode(op) == hlo::FusionMode::Always)
    return emitNotInlined(op)
           << "this op becomes " << what
           << ", and cannot be computed an element at a time";
  if (getFusionRegion(op) && !isKernel)
    return emitNotOneKernel(op->getLoc()) << "this op becomes " << what;
  return success();
}

/// Gives `launch` the attributes of `op`, which it has been made for.
static void moveAttributes(Operation *op, LaunchOp launch) {
  hlo::copyUserAttributes(op, launch);
  if (hlo::getFusionMode(op) == hlo::FusionMode::Always)
    launch->removeDiscardableAttr(hlo::kFusionAttrName);
}

/// Builds the parallel loops of `op` over the `extents` of its result. Only a
/// schedule, whose values refer to them, needs them all and in the op's order.
static ParallelOp enterResultLoops(OpBuilder &b, Operation *op,
                                   ArrayRef<OpFoldResult> extents,
                                   Subscripts &ivs) {
  if (!hlo::hasSchedule(op))
    return enterLoops<ParallelOp>(b, op->getLoc(), extents, ivs);
  SmallVector<int64_t> order =
      isa<linalg::LinalgOp>(op)
          ? getLoopOrder(op)
          : llvm::to_vector(llvm::seq<int64_t>(extents.size()));
  auto nest =
      ParallelOp::create(b, op->getLoc(), applyPermutation(extents, order));
  b.setInsertionPointToStart(nest.getBody());
  ivs.resize(extents.size());
  for (auto [dim, iv] : llvm::zip_equal(order, nest.getBody()->getArguments()))
    ivs[dim] = IndexExpr::of(iv);
  return nest;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

void LaunchFormer::inlineAt(Operation *op, ElementKind kind, const Site &site) {
  OpBuilder b(site.getAnchor());
  SmallVector<Value> elements = buildElement(b, op, site.at);
  if (readsOwnUpdate(op, site))
    elements[0].getDefiningOp()->setOperand(
        0, site.getLaunch().getBody()->getArgument(0));
  inlinedCounts[site.getLaunch()] += kind >= ElementKind::Compute;
  if (LaunchOp launch = site.getLaunch()) {
    inlinedLocations[launch].push_back(op->getLoc());
    if (Attribute name = op->getDiscardableAttr(hlo::kKernelNameAttrName))
      launch->setDiscardableAttr(hlo::kKernelNameAttrName, name);
  }
  if (kind >= ElementKind::Reduction)
    reductions[site.getAnchor()->getParentOp()] = kind;
  for (LoadOp load : site.loads) {
    load.replaceAllUsesWith(
        elements[cast<OpResult>(load.getBuffer()).getResultNumber()]);
    load.erase();
  }
}

void LaunchFormer::materialize(Operation *op, ElementKind kind) {
  Location loc = op->getLoc();
  SmallVector<OpFoldResult> extents = buildResultExtents(op);
  OpBuilder b(op);
  SmallVector<Value> destinations;
  for (Type type : op->getResultTypes())
    destinations.push_back(
        tensor::EmptyOp::create(b, loc, extents, getElementTypeOrSelf(type)));
  if (estimateSize(op->getResult(0)) == 0)
    return op->replaceAllUsesWith(destinations);

  auto launch = LaunchOp::create(b, loc, destinations);
  b.setInsertionPointToStart(launch.getBody());
  Subscripts ivs;
  ParallelOp nest = enterResultLoops(b, op, extents, ivs);
  for (auto [element, buffer] : llvm::zip_equal(
           buildElement(b, op, ivs), launch.getBody()->getArguments()))
    createStore(b, loc, element, buffer, ivs);
  // The extents that the body uses were read just before `op`.
  launch->moveBefore(op);
  moveAttributes(op, launch);
  rank(launch);
  if (kind >= ElementKind::Reduction)
    reductions[nest] = kind;
  op->replaceAllUsesWith(launch);
}

void LaunchFormer::updateInPlace(tensor::InsertSliceOp insert) {
  Location loc = insert.getLoc();
  OpBuilder b(insert);
  SmallVector<OpFoldResult> extents =
      tensor::getMixedSizes(b, loc, insert.getSource());
  auto launch = LaunchOp::create(b, loc, insert.getDest());
  b.setInsertionPointToStart(launch.getBody());
  Subscripts ivs;
  enterResultLoops(b, insert, extents, ivs);
  moveAttributes(insert, launch);
  Value element = createLoad(b, loc, insert.getSource(), ivs);
  createStore(b, loc, element, launch.getBody()->getArgument(0),
              buildSliceSubscripts(b, insert, ivs));
  overwriters[insert.getDest()] = launch;
  rank(launch);
  insert->replaceAllUsesWith(launch);
  insert.erase();
}

/// Answers `tensor.dim` from the operands, so that it keeps no result alive.
static void resolveDims(Operation *op) {
  SmallVector<OpFoldResult> extents;
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    auto dim = dyn_cast<tensor::DimOp>(user);
    std::optional<int64_t> index = dim ? dim.getConstantIndex() : std::nullopt;
    if (!index)
      continue;
    if (extents.empty())
      extents = buildResultExtents(op);
    if (static_cast<size_t>(*index) >= extents.size())
      continue;
    OpBuilder b(op);
    dim.replaceAllUsesWith(
        getValueOrCreateConstantIndexOp(b, op->getLoc(), extents[*index]));
    dim.erase();
  }
}

/// Replaces loads of a table's entries by the entries.
static void foldTableLoads(arith::ConstantOp table) {
  auto entries = dyn_cast<DenseElementsAttr>(table.getValue());
  if (!entries || !entries.getElementType().isSignlessIntOrIndexOrFloat())
    return;
  for (Operation *user : llvm::to_vector(table->getUsers())) {
    auto load = dyn_cast<LoadOp>(user);
    auto position = load ? getAddress(load).offset.getConstant() : std::nullopt;
    if (!position || *position < 0 || *position >= entries.size())
      continue;
    OpBuilder b(load);
    load->replaceAllUsesWith(arith::ConstantOp::create(
        b, load.getLoc(),
        cast<TypedAttr>(entries.getValues<Attribute>()[*position])));
    load.erase();
  }
}

/// Tiled code updates such a slice in place, and inserts it again.
static bool isUpdatedSlice(Operation *op) {
  return isa<tensor::ExtractSliceOp>(op) &&
         llvm::any_of(op->getUses(), [](OpOperand &use) {
           auto update = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
           return isa<scf::ForOp>(use.getOwner()) ||
                  (update && update.isDpsInit(&use));
         });
}

/// Whether `op` is an update that must be computed anew, not in place: by
/// `hlo.fusion`, or as a part of its region's kernel.
static bool isFusedUpdate(Operation *op) {
  auto insert = dyn_cast<tensor::InsertSliceOp>(op);
  if (!insert || !canBuildElement(insert))
    return false;
  Attribute region = getFusionRegion(op);
  auto isInRegion = [&](Operation *other) {
    return other &&
           (getFusionRegion(other) == region ||
            getFusionRegion(other->getParentOfType<LaunchOp>()) == region);
  };
  return hlo::getFusionMode(op) == hlo::FusionMode::Always ||
         (region && (isInRegion(insert.getDest().getDefiningOp()) ||
                     llvm::any_of(op->getUsers(), isInRegion)));
}

LogicalResult LaunchFormer::visitHostOp(Operation *op) {
  if (failed(verifyHostOp(op)))
    return failure();
  if (auto launch = dyn_cast<LaunchOp>(op)) {
    for (Value destination : launch.getDestinations())
      overwriters[destination] = launch;
    rank(launch);
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    if (insert.getType().getElementType().isSignlessIntOrFloat() ||
        hlo::hasSchedule(op) || getFusionRegion(op))
      updateInPlace(insert);
  } else if (auto table = dyn_cast<arith::ConstantOp>(op)) {
    foldTableLoads(table);
  } else if (!isa<linalg::LinalgOp>(op)) {
    return visitRegions(op);
  }
  return success();
}

LogicalResult LaunchFormer::visit(Operation *op) {
  if (isa<LaunchOp>(op) ? op->getNumResults() && op->use_empty()
                        : !op->getNumRegions() && isOpTriviallyDead(op)) {
    op->erase();
    return success();
  }
  std::optional<ElementKind> kind =
      isFusedUpdate(op) ? ElementKind::Compute : classifyElement(op);
  if (!kind)
    return visitHostOp(op);

  resolveDims(op);
  std::vector<Site> sites = findSites(op);
  FailureOr<bool> isInlined = decideInlining(op, *kind, sites);
  if (failed(isInlined))
    return failure();
  if (*isInlined)
    for (const Site &site : sites)
      inlineAt(op, *kind, site);
  if (!op->use_empty()) {
    bool needsKernel = hlo::hasSchedule(op) ||
                       hlo::getFusionMode(op) == hlo::FusionMode::Never;
    if (!needsKernel && (*kind == ElementKind::View || isUpdatedSlice(op)))
      return success();
    materialize(op, *kind);
  }
  for (Value result : op->getResults())
    overwriters.erase(result);
  op->erase();
  return success();
}

LogicalResult LaunchFormer::visitRegions(Operation *op) {
  if (op->getNumRegions())
    rank(op);
  for (Region &region : op->getRegions()) {
    for (Block &block : llvm::reverse(region)) {
      // A visit erases, besides its own op, only later ones.
      for (Operation *inner :
           llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block))))
        if (failed(visit(inner)))
          return failure();
    }
  }
  return success();
}

void LaunchFormer::fuseLocations() {
  for (auto &[launch, locations] : inlinedLocations) {
    locations.insert(locations.begin(), launch->getLoc());
    launch->setLoc(FusedLoc::get(launch->getContext(), locations));
  }
}

LogicalResult kernel::formLaunches(Operation *root, bool fuse, bool forGpu) {
  root->walk([](tensor::ExtractOp extract) {
    OpBuilder b(extract);
    extract.replaceAllUsesWith(createLoad(b, extract.getLoc(),
                                          extract.getTensor(),
                                          toSubscripts(extract.getIndices())));
    extract.erase();
  });
  LaunchFormer former(root, fuse, forGpu);
  if (failed(former.visitRegions(root)))
    return failure();
  former.fuseLocations();
  root->walk<WalkOrder::PreOrder>([](Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op)) {
      OpBuilder b(load);
      auto indices = llvm::map_to_vector(
          Access(load).getSubscripts(), [&](const IndexExpr &subscript) {
            return subscript.materialize(b, load.getLoc());
          });
      load->replaceAllUsesWith(tensor::ExtractOp::create(
          b, load.getLoc(), load.getBuffer(), indices));
      load.erase();
      return WalkResult::skip();
    }
    return isa<LaunchOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  return success();
}
