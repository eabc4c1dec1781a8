// Joins a producer and a consumer where both walk some dimension of the tensor
// between them with a loop of their own. Those loops become one shared axis.

#include "passes/fusion/Fusion.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/fusion/Attention.h"
#include "passes/fusion/Streams.h"
#include "passes/support/Nests.h"
#include "passes/support/Remarks.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::kernel;

/// Up to this much work, a launch runs on one thread or workgroup anyway.
constexpr double kSmallWork = 32768;
/// What one point of the shared loops may pass between nests.
constexpr double kMaxBytesPerPoint = 32768;
/// What a tile may read again for every point of a shared loop.
constexpr double kMaxRereadBytes = 262144;
/// Smaller tensors stay in cache without a contraction giving up its own
/// tiling.
constexpr double kMinBytesForContraction = 524288;
/// A contraction of so many steps may need blocks for the cache.
constexpr double kMinDeepContraction = 2048;
constexpr double kMinSharedPoints = 8;
constexpr size_t kMaxNests = 24;

/// For each axis that survives, its number in the producer and the consumer.
using AxisPairs = SmallVector<std::pair<unsigned, unsigned>>;

static Value getAxisIv(Operation *inNest, unsigned axis) {
  auto nest = dyn_cast<ParallelOp>(inNest);
  if (!nest)
    nest = inNest->getParentOfType<ParallelOp>();
  return nest.getBody()->getArgument(getSharedLoops(nest)[axis]);
}

static OpFoldResult getAxisExtent(LaunchOp launch, unsigned axis) {
  ParallelOp nest = getNests(launch).front();
  return cast<LoopOpInterface>(*nest).getExtents()[getSharedLoops(nest)[axis]];
}

static StoreOp getOnlyStore(Value buffer) {
  StoreOp found;
  for (Operation *user : buffer.getUsers()) {
    auto store = dyn_cast<StoreOp>(user);
    if (store && std::exchange(found, store))
      return {};
  }
  return found;
}

/// Whether `launch` defines its results rather than updating them.
static bool isGroupable(LaunchOp launch) {
  return launch.getNumResults() && !getNests(launch).empty() &&
         llvm::all_of(launch.getBody()->getArguments(), [&](BlockArgument arg) {
           Value destination = launch.getOperand(arg.getArgNumber());
           return destination.getDefiningOp<tensor::EmptyOp>() &&
                  destination.hasOneUse() && getOnlyStore(arg);
         });
}

static Value getBufferOf(Value result) {
  return result.getDefiningOp<LaunchOp>().getBody()->getArgument(
      cast<OpResult>(result).getResultNumber());
}

static AxisPairs pairAxes(LaunchOp producer, LaunchOp consumer,
                          ArrayRef<LoadOp> loads) {
  struct Edge {
    Access store, load;
    Subscripts written, read;
  };
  auto edges = llvm::map_to_vector<2>(loads, [](LoadOp load) {
    Access store = getOnlyStore(getBufferOf(load.getBuffer()));
    return Edge{store, load, store.getSubscripts(),
                Access(load).getSubscripts()};
  });
  auto agree = [&](unsigned ours, unsigned theirs) {
    return getAxisExtent(producer, ours) == getAxisExtent(consumer, theirs) &&
           llvm::all_of(edges, [&](const Edge &edge) {
             return llvm::any_of(llvm::zip(edge.written, edge.read),
                                 [&](auto pair) {
                                   return std::get<0>(pair).getValue() ==
                                              getAxisIv(edge.store, ours) &&
                                          std::get<1>(pair).getValue() ==
                                              getAxisIv(edge.load, theirs);
                                 });
           });
  };
  AxisPairs pairs;
  auto unpaired = llvm::to_vector(
      llvm::seq<unsigned>(getSharedLoops(getNests(consumer).front()).size()));
  for (unsigned ours = 0;
       ours < getSharedLoops(getNests(producer).front()).size(); ++ours) {
    auto *theirs = llvm::find_if(
        unpaired, [&](unsigned axis) { return agree(ours, axis); });
    if (theirs == unpaired.end())
      continue;
    pairs.emplace_back(ours, *theirs);
    unpaired.erase(theirs);
  }
  return pairs;
}

//===----------------------------------------------------------------------===//
// Profit
//===----------------------------------------------------------------------===//

static double estimateBytes(Value shaped) {
  auto type = cast<ShapedType>(shaped.getType());
  return estimateCount(type.getShape()) *
         getElementBytes(type.getElementType());
}

/// Whether the contractions of `launch` stay fast when tiled along `axes`.
static bool suitsContractions(LaunchOp launch, ArrayRef<unsigned> axes,
                              double bytesSaved) {
  for (ParallelOp nest : getNests(launch)) {
    std::optional<Contraction> contraction = findContraction(nest);
    if (!contraction)
      continue;
    bool isFirstJoin = !nest.getShared();
    if ((isFirstJoin || axes.size() < getSharedLoops(nest).size()) &&
        bytesSaved < kMinBytesForContraction)
      return false;
    auto shared = llvm::map_to_vector(
        axes, [&](unsigned axis) { return getAxisIv(nest, axis); });
    // The parts of a split reduction would be packed all at once.
    auto isUnsharedBatch = [&](Value iv) {
      return !llvm::is_contained(shared, iv) &&
             llvm::all_of(contraction->loads, [&](LoadOp load) {
               return llvm::is_contained(load.getIndices(), iv);
             });
    };
    if (estimateTrips(contraction->reduce) >= kMinDeepContraction &&
        llvm::any_of(nest.getBody()->getArguments(), isUnsharedBatch))
      return false;
    for (LoadOp load : contraction->loads) {
      double bytes = getElementBytes(load.getType());
      for (Value iv : load.getIndices())
        if (!llvm::is_contained(shared, iv))
          bytes *= estimateCount(getLoopExtent(iv).value_or(1));
      if (std::min(bytes, estimateBytes(load.getBuffer())) > kMaxRereadBytes)
        return false;
    }
  }
  return true;
}

static bool hasSameLoops(ParallelOp a, ParallelOp b) {
  return a.getStaticExtents() == b.getStaticExtents() &&
         llvm::equal(a.getDynamicExtents(), b.getDynamicExtents());
}

/// Whether the body of `second` may simply follow that of `first`.
static bool canShareBody(ParallelOp first, ParallelOp second) {
  return hasSameLoops(first, second) && first.getOps<SequenceOp>().empty() &&
         second.getOps<SequenceOp>().empty() && !findContraction(second) &&
         (!findContraction(first) || second.getOps<ReduceOp>().empty());
}

/// Why joining would not pay, or an empty string.
static StringRef findLoss(LaunchOp producer, LaunchOp consumer,
                          ArrayRef<LoadOp> loads, const AxisPairs &pairs) {
  SmallVector<ParallelOp> ours = getNests(producer),
                          theirs = getNests(consumer);
  if (estimateWork(producer) + estimateWork(consumer) <= kSmallWork)
    return {};
  if (findInterleavedMatrix(ours[0]) || findInterleavedMatrix(theirs[0]))
    return "a large matrix is read faster with tiles of its own";
  auto staysInPlace = [](auto pair) { return pair.first == pair.second; };
  if (ours.size() + theirs.size() == 2 && canShareBody(ours[0], theirs[0]) &&
      pairs.size() == ours[0].getStaticExtents().size() &&
      llvm::all_of(pairs, staysInPlace))
    return {};

  double points = 1, bytes = 0;
  for (auto [axis, unused] : pairs)
    points *= estimateCount(getConstantIntValue(getAxisExtent(producer, axis))
                                .value_or(ShapedType::kDynamic));
  for (LoadOp load : loads)
    bytes = std::max(bytes, estimateBytes(load.getBuffer()));
  if (pairs.empty())
    return "no loop of the consumer walks a dimension of the result";
  if (points < kMinSharedPoints)
    return "their shared loops have too few points to run in parallel";
  if (bytes / points > kMaxBytesPerPoint)
    return "a point of their shared loops passes more data than stays in cache";
  // Tiles that cut across rows are worth it only for a large tensor.
  auto theirAxes = llvm::to_vector(llvm::make_second_range(pairs));
  if (!llvm::is_contained(theirAxes, 0U) && bytes < kMinBytesForContraction)
    return "the result is small, and they do not share the outermost loop";
  if (!suitsContractions(
          producer, llvm::to_vector(llvm::make_first_range(pairs)), bytes) ||
      !suitsContractions(consumer, theirAxes, bytes))
    return "a contraction is faster with tiles of its own";
  return {};
}

//===----------------------------------------------------------------------===//
// Joining
//===----------------------------------------------------------------------===//

/// The order of a block's ops. MLIR's own is lost with each move, and takes a
/// walk over the block to restore. Neighbours may tie.
using Positions = DenseMap<Operation *, size_t>;

static SetVector<Value> getCaptures(LaunchOp launch) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(launch.getRegion(), captures);
  for (Value destination : launch.getDestinations())
    captures.insert_range(destination.getDefiningOp()->getOperands());
  return captures;
}

/// Finds the one of the two launches in whose place both can run, moving the
/// producer's other readers out of the way if need be. Null if there is none.
static LaunchOp makeMeetingPoint(LaunchOp producer, LaunchOp consumer,
                                 Positions &positions) {
  Block *block = consumer->getBlock();
  if (llvm::all_of(getCaptures(consumer), [&](Value value) {
        Operation *op = value.getDefiningOp();
        return !op || op->getBlock() != block || op == producer ||
               positions.lookup(op) < positions.lookup(producer);
      }))
    return producer;

  constexpr size_t kMaxDistance = 128;
  SetVector<Operation *> moved;
  DenseSet<Value> inputs;
  auto getUsed = [](Operation *op) {
    SetVector<Value> used(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    return used;
  };
  auto isMoved = [&](Value value) {
    return moved.contains(value.getDefiningOp());
  };
  SmallVector<size_t> freedPositions;
  for (Operation *op = producer; op != consumer; op = op->getNextNode()) {
    freedPositions.push_back(positions.lookup(op));
    if (freedPositions.size() > kMaxDistance)
      return {};
    SetVector<Value> used = getUsed(op);
    if (op == producer || llvm::any_of(used, isMoved)) {
      auto launch = dyn_cast<LaunchOp>(op);
      if (launch ? !isGroupable(launch) : !isPure(op))
        return {};
      moved.insert(op);
      inputs.insert_range(used);
    } else if (op->getNumRegions() &&
               llvm::any_of(op->getOperands(),
                            [&](Value v) { return inputs.contains(v); })) {
      // Reading after this update in place would force a copy.
      return {};
    }
  }
  moved.remove(producer);
  if (llvm::any_of(getUsed(consumer), isMoved))
    return {};
  for (Operation *op : llvm::reverse(moved))
    op->moveAfter(consumer);
  freedPositions.push_back(positions.lookup(consumer));
  Operation *next = producer;
  for (size_t anchor : freedPositions)
    positions[std::exchange(next, next->getNextNode())] = anchor;
  return consumer;
}

static LaunchOp join(LaunchOp producer, LaunchOp consumer, LaunchOp anchor,
                     ArrayRef<LoadOp> loads, const AxisPairs &pairs,
                     Positions &positions) {
  for (LoadOp load : loads)
    load.getBufferMutable().assign(getBufferOf(load.getBuffer()));
  SmallVector<Value> destinations(producer.getDestinations());
  llvm::append_range(destinations, consumer.getDestinations());
  size_t position = positions.lookup(anchor);
  for (Value destination : destinations) {
    destination.getDefiningOp()->moveBefore(anchor);
    positions[destination.getDefiningOp()] = position;
  }
  OpBuilder b(anchor);
  auto group = LaunchOp::create(
      b, b.getFusedLoc({consumer.getLoc(), producer.getLoc()}), destinations);
  positions[group] = position;
  hlo::copyUserAttributes(producer, group);
  hlo::copyUserAttributes(consumer, group);

  IRRewriter rewriter(b);
  unsigned first = 0;
  for (LaunchOp member : {producer, consumer}) {
    for (ParallelOp nest : getNests(member))
      nest.setShared(ArrayRef<int64_t>(llvm::map_to_vector(
          pairs, [&, axes = getSharedLoops(nest)](auto pair) {
            return axes[member == producer ? pair.first : pair.second];
          })));
    unsigned count = member.getNumResults();
    rewriter.mergeBlocks(member.getBody(), group.getBody(),
                         group.getBody()->getArguments().slice(first, count));
    rewriter.replaceOp(member, group.getResults().slice(first, count));
    first += count;
  }
  return group;
}

template <typename OpT = Operation *>
static int64_t countOps(LaunchOp launch) {
  int64_t count = 0;
  launch->walk([&](OpT) { ++count; });
  return count;
}

namespace {
using ProducerLoads = llvm::MapVector<LaunchOp, SmallVector<LoadOp, 2>>;
} // namespace

/// The loads in `consumer` from each launch of its block. Nothing if it uses
/// the result of one in another way.
static std::optional<ProducerLoads> findProducerLoads(LaunchOp consumer) {
  ProducerLoads found;
  bool onlyLoads = true;
  consumer->walk([&](Operation *op) {
    for (Value operand : op->getOperands()) {
      auto producer = operand.getDefiningOp<LaunchOp>();
      if (!producer || producer->getBlock() != consumer->getBlock())
        continue;
      onlyLoads &= isa<LoadOp>(op);
      found[producer].push_back(dyn_cast<LoadOp>(op));
    }
  });
  return onlyLoads ? std::optional(std::move(found)) : std::nullopt;
}

/// Why the two cannot be joined at any cost, or an empty string.
static StringRef findConflict(LaunchOp producer, LaunchOp consumer) {
  // A region's result is stored for its consumers outside the region.
  if (hlo::getFusionMode(producer) == hlo::FusionMode::Never &&
      !producer->hasAttr(hlo::kFusionRegionAttrName))
    return "the producer has hlo.fusion = \"never\" or feeds an "
           "optimization_barrier";
  if (hlo::hasSchedule(producer) || hlo::hasSchedule(consumer))
    return "a kernel with an hlo.schedule has only one nest";
  if (isAttention(producer) || isAttention(consumer))
    return "an attention is a kernel of its own";
  if (producer->getDiscardableAttr(hlo::kFusionRegionAttrName) !=
      consumer->getDiscardableAttr(hlo::kFusionRegionAttrName))
    return "the boundary of an mhlo.fusion is between them";
  if (!isGroupable(producer) || !isGroupable(consumer))
    return "one of them updates a tensor in place";
  return {};
}

/// " at FILE:LINE", or an empty string.
static std::string describePosition(Location loc) {
  auto position = loc->findInstanceOf<FileLineColLoc>();
  return position ? (" at " + position.getFilename().getValue() + ":" +
                     Twine(position.getLine()))
                        .str()
                  : "";
}

constexpr StringRef kNoMeetingPoint =
    "other ops must run between the two, or they are too far apart";

/// Gives the joined launch, or null.
static LaunchOp joinWithSomeProducer(LaunchOp consumer, Positions &positions) {
  bool hasRemarks = hlo::areRemarksEnabled(consumer.getContext());
  if (!hasRemarks && !isGroupable(consumer))
    return {};
  auto producers =
      findProducerLoads(consumer).value_or(ProducerLoads()).takeVector();
  llvm::sort(producers, [&](const auto &a, const auto &b) {
    return positions.lookup(b.first) < positions.lookup(a.first);
  });
  size_t nests = getNests(consumer).size();
  int64_t ops = countOps(consumer), branches = countOps<scf::IfOp>(consumer);
  SmallVector<StringRef> reasons;
  for (auto &[producer, loads] : producers) {
    StringRef &reason = reasons.emplace_back(findConflict(producer, consumer));
    if (reason.empty() &&
        (nests + getNests(producer).size() > kMaxNests ||
         ops + countOps(producer) > 2 * kMaxOpsInLaunch ||
         branches + countOps<scf::IfOp>(producer) > kMaxBranchesInLaunch))
      reason = "the kernel would have too many nests, ops or branches";
    if (!reason.empty())
      continue;
    AxisPairs pairs = pairAxes(producer, consumer, loads);
    reason = findLoss(producer, consumer, loads, pairs);
    if (!reason.empty())
      continue;
    if (LaunchOp anchor = makeMeetingPoint(producer, consumer, positions))
      return join(producer, consumer, anchor, loads, pairs, positions);
    reason = kNoMeetingPoint;
  }
  if (hasRemarks)
    for (auto [producer, reason] : llvm::zip_equal(producers, reasons))
      hlo::remarkNotFused(producer.first.getLoc())
          << ("is not grouped with its consumer" +
              describePosition(consumer.getLoc()) + ", since " + reason)
                 .str();
  return {};
}

InFlightDiagnostic kernel::emitNotOneKernel(Location loc) {
  return emitError(loc)
         << "the mhlo.fusion region of this op cannot be one kernel, since ";
}

/// Joins the launches of each region, whether that pays or not.
static LogicalResult joinRegions(Block &block, Positions &positions) {
  DenseMap<Attribute, LaunchOp> groups;
  for (auto launch : llvm::to_vector(block.getOps<LaunchOp>())) {
    Attribute region = launch->getDiscardableAttr(hlo::kFusionRegionAttrName);
    if (!region)
      continue;
    auto [entry, isFirst] = groups.try_emplace(region, launch);
    if (isFirst)
      continue;
    LaunchOp &group = entry->second;
    std::optional<ProducerLoads> found = findProducerLoads(launch);
    SmallVector<LoadOp, 2> loads =
        found.value_or(ProducerLoads()).lookup(group);
    StringRef reason = findConflict(group, launch);
    LaunchOp anchor = found && reason.empty()
                          ? makeMeetingPoint(group, launch, positions)
                          : nullptr;
    if (!anchor) {
      InFlightDiagnostic error = emitNotOneKernel(launch.getLoc())
                                 << "this op and an earlier one stay apart: "
                                 << (reason.empty() ? kNoMeetingPoint : reason);
      error.attachNote(group.getLoc()) << "this is the earlier op";
      return error;
    }
    group = join(group, launch, anchor, loads, pairAxes(group, launch, loads),
                 positions);
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Finishing a group
//===----------------------------------------------------------------------===//

/// Appends `second` to `first` if it reads only what the same iteration wrote,
/// and passes those values on directly.
static bool shareBody(ParallelOp first, ParallelOp second) {
  if (!canShareBody(first, second) || first.getShared() != second.getShared())
    return false;
  SmallVector<std::pair<LoadOp, Value>> forwarded;
  for (Access load : getAccesses(second)) {
    if (load.isStore() || !isa<MemRefType>(load.getType()))
      continue;
    StoreOp store = getOnlyStore(load.getBuffer());
    if (!store || !first->isAncestor(store))
      continue;
    auto isSame = [&](const IndexExpr &written, const IndexExpr &read) {
      auto iv = dyn_cast_or_null<BlockArgument>(written.getValue());
      if (!iv || iv.getOwner() != first.getBody())
        return written.getConstant() && written == read;
      return read.getValue() ==
             second.getBody()->getArgument(iv.getArgNumber());
    };
    if (store->getParentOp() != first ||
        !llvm::equal(Access(store).getSubscripts(), load.getSubscripts(),
                     isSame))
      return false;
    forwarded.emplace_back(cast<LoadOp>(static_cast<Operation *>(load)),
                           store.getValue());
  }
  IRRewriter rewriter(first);
  rewriter.mergeBlocks(second.getBody(), first.getBody(),
                       first.getBody()->getArguments());
  second.erase();
  for (auto [load, value] : forwarded)
    rewriter.replaceOp(load, value);
  return true;
}

/// Turns the results that only the group itself reads into scratch buffers.
static LaunchOp keepInternalResultsInside(LaunchOp group) {
  Block *body = group.getBody();
  SmallVector<Value> destinations, results, buffers, unused;
  for (auto [destination, result, buffer] : llvm::zip(
           group.getDestinations(), group.getResults(), body->getArguments())) {
    StoreOp store = getOnlyStore(buffer);
    auto nest = store->getParentOfType<ParallelOp>();
    bool hasStaticTile = llvm::all_of(
        llvm::zip(Access(store).getSubscripts(),
                  Access(store).getType().getShape()),
        [&](auto pair) {
          auto iv =
              dyn_cast_or_null<BlockArgument>(std::get<0>(pair).getValue());
          return ShapedType::isStatic(std::get<1>(pair)) ||
                 (iv && iv.getOwner() == nest.getBody() &&
                  llvm::is_contained(getSharedLoops(nest), iv.getArgNumber()));
        });
    if (!result.use_empty() || (!hasStaticTile && !buffer.hasOneUse())) {
      destinations.push_back(destination);
      results.push_back(result);
      buffers.push_back(buffer);
      continue;
    }
    unused.push_back(destination);
    auto b = OpBuilder::atBlockBegin(body);
    if (buffer.hasOneUse())
      store.erase();
    else
      buffer.replaceAllUsesWith(memref::AllocaOp::create(
          b, buffer.getLoc(), cast<MemRefType>(buffer.getType()),
          destination.getDefiningOp()->getOperands()));
  }
  OpBuilder b(group);
  auto launch = LaunchOp::create(b, group.getLoc(), destinations);
  hlo::copyUserAttributes(group, launch);
  launch.getBody()->getOperations().splice(launch.getBody()->end(),
                                           body->getOperations());
  for (auto [i, result] : llvm::enumerate(results)) {
    result.replaceAllUsesWith(launch.getResult(i));
    buffers[i].replaceAllUsesWith(launch.getBody()->getArgument(i));
  }
  group.erase();
  for (Value destination : unused)
    destination.getDefiningOp()->erase();
  return launch;
}

static void finish(LaunchOp group) {
  SmallVector<ParallelOp> nests;
  for (ParallelOp nest : getNests(group))
    if (nests.empty() || !shareBody(nests.back(), nest))
      nests.push_back(nest);
  group = keepInternalResultsInside(group);
  bool isSmall = estimateWork(group) <= kSmallWork;
  for (ParallelOp nest : nests) {
    if (nests.size() == 1)
      nest.removeSharedAttr();
    else if (isSmall)
      nest.setShared(ArrayRef<int64_t>());
  }
}

LogicalResult kernel::groupLaunches(Block &block, bool fuse) {
  Positions positions;
  for (auto [position, op] : llvm::enumerate(block))
    positions[&op] = position;
  if (failed(joinRegions(block, positions)))
    return failure();
  if (fuse)
    for (auto launch : llvm::to_vector(block.getOps<LaunchOp>()))
      while (launch)
        launch = joinWithSomeProducer(launch, positions);
  for (auto launch : llvm::to_vector(block.getOps<LaunchOp>()))
    if (getNests(launch).size() > 1 && isGroupable(launch))
      finish(launch);
  return success();
}
