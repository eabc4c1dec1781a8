// The time that a launch takes: its instructions, shared among threads, or the
// time to move its data if that is longer.

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/cpu/schedule/Choose.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

/// The steps and extents that the loops of `nest` have.
static LoopConstraints describeLoops(ParallelOp nest) {
  LoopConstraints loops;
  loops.vectorLoop = getVectorLoop(nest);
  loops.packs = {false, false};
  loops.keepsPanels = false;
  nest->walk([&](LoopOpInterface op) {
    for (Value iv : op.getIvs()) {
      loops.lanes[iv] = getStep(iv).lanes;
      loops.unroll[iv] = getStep(iv).unroll;
      if (int64_t extent = getMaxExtent(iv); extent >= 0)
        loops.extents[iv] = extent;
    }
  });
  return loops;
}

/// The iterations of the loop of `iv` over tiles or blocks. For a dynamic
/// extent, it follows from the typical one and from the size of a slice.
static double estimateSliceCount(Value iv) {
  int64_t count = *getLoopExtent(iv);
  if (ShapedType::isStatic(count))
    return count;
  Value total = cast<Value>(getMixedExtent(iv));
  if (auto maximum = total.getDefiningOp<arith::MaxSIOp>())
    total = maximum.getLhs();
  int64_t size = 1;
  IndexExpr quotient = IndexExpr::of(total);
  for (const IndexExpr::Term &term : quotient.getTerms())
    size = std::max(size, term.atom.divisor);
  return std::ceil(estimateExtent(iv) / size);
}

static double estimateBufferBytes(ShapedType type) {
  return estimateCount(type.getShape()) *
         getElementBytes(type.getElementType());
}

namespace {
/// Counts the traffic of the buffers that are not scratch.
class TrafficCounter {
public:
  TrafficCounter(LaunchOp launch, const Target &target)
      : launch(launch), target(target) {}

  /// `outerLoops` are those over tiles and blocks, outermost first.
  void add(ParallelOp nest, const LoopConstraints &loops,
           ArrayRef<Value> outerLoops) {
    for (Access access : getAccesses(nest)) {
      if (access.getBuffer().getDefiningOp<memref::AllocaOp>())
        continue;
      double whole = estimateBufferBytes(access.getType());
      double bytes = getElementBytes(access.getType().getElementType());
      DenseSet<Value> used;
      for (Value index : access->getOperands().drop_front(1 + access.isStore()))
        addLoops(index, nest, used);
      for (Value iv : used)
        if (!llvm::is_contained(outerLoops, iv))
          bytes *= loops.estimateExtent(iv);
      bytes = std::min(bytes, whole);
      // A loop that reads the same data again finds it in cache, if it fits.
      for (Value iv : llvm::reverse(outerLoops))
        if (used.contains(iv) || 2 * bytes > target.l2Bytes)
          bytes *= estimateSliceCount(iv);
      double &total = totals[access.getBuffer()];
      total = std::max(total, 2 * whole > target.l2Bytes ? bytes : 0);
    }
  }

  double getTotal() const {
    return llvm::sum_of(llvm::make_second_range(totals), 0.0);
  }

private:
  /// Adds the loops that `index` follows from without a load.
  void addLoops(Value index, ParallelOp nest, DenseSet<Value> &used) const {
    Operation *op = index.getDefiningOp();
    if (getLoopExtent(index))
      used.insert(index);
    else if (op && launch->isAncestor(op) && !nest->isAncestor(op))
      for (Value operand : op->getOperands())
        addLoops(operand, nest, used);
  }

  LaunchOp launch;
  const Target &target;
  llvm::MapVector<Value, double> totals;
};
} // namespace

LaunchCost hlo::cpu::estimateLaunch(LaunchOp launch, ArrayRef<Member> members,
                                    const LaunchSchedule &schedule,
                                    const Target &target) {
  constexpr double kInstructionsPerRun = 10;
  LaunchCost cost;
  TrafficCounter traffic(launch, target);
  for (const Member &member : members) {
    ParallelOp nest = member.nest;
    SmallVector<Value> outerLoops;
    for (auto outer = dyn_cast<LoopOpInterface>(nest->getParentOp()); outer;
         outer = dyn_cast<LoopOpInterface>(outer->getParentOp())) {
      outerLoops.insert(outerLoops.begin(), outer.getIvs().begin(),
                        outer.getIvs().end());
      if (isa<ParallelOp>(*outer))
        cost.tileCount = llvm::product_of(
            llvm::map_range(outer.getIvs(), estimateSliceCount), 1.0);
    }
    auto oncePer = nest->getAttrOfType<IntegerAttr>(kOncePerAttr);
    if (oncePer)
      outerLoops.truncate(oncePer.getInt());

    LoopConstraints loops = describeLoops(nest);
    loops.dotProductLength = *schedule.nests[member.source].dotProductLength;
    std::optional<RegisterTile> tile = chooseRegisterTile(nest, target, loops);
    double instructions =
        kInstructionsPerRun +
        (tile ? tile->instructions : estimateSteps(nest, target, loops));
    cost.instructions +=
        instructions *
        llvm::product_of(llvm::map_range(outerLoops, estimateSliceCount), 1.0);
    if (oncePer)
      cost.repeatedInstructions += instructions;
    traffic.add(nest, loops, outerLoops);
  }
  cost.memoryBytes = traffic.getTotal();
  for (auto scratch : launch.getOps<memref::AllocaOp>())
    cost.scratchBytes += estimateBufferBytes(scratch.getType());
  // Scratch that does not fit in cache is written out and read back.
  if (cost.scratchBytes > target.l2Bytes && !cost.repeatedInstructions)
    cost.memoryBytes += 2 * cost.scratchBytes * cost.tileCount;
  return cost;
}

double LaunchCost::getNanoseconds(const Target &target,
                                  bool usesThreads) const {
  // The part of the shorter of computation and traffic that is not hidden.
  constexpr double kExposedShare = 0.25;
  double tiles = std::max(tileCount, 1.0);
  double threads = usesThreads ? std::min<double>(target.coreCount, tiles) : 1;
  double share = std::ceil(tiles / threads) / tiles;
  double computation = (instructions + (threads - 1) * repeatedInstructions) /
                       kInstructionsPerCycle;
  double traffic = memoryBytes / target.memoryBytesPerCycle;
  double cycles = std::max(computation, traffic) +
                  kExposedShare * std::min(computation, traffic);
  return 1000 * share * cycles / target.clockMegahertz +
         (threads > 1 ? target.threadWakeNanoseconds : 0);
}
