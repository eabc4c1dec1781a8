// Tries each loop as the vector loop, counts the instructions that it would
// take, and then unrolls for as much independent work as the core can use.

#include "passes/cpu/schedule/Choose.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/cpu/schedule/BlockAccumulations.h"
#include "passes/fusion/Element.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

int64_t hlo::cpu::chooseLanes(ParallelOp nest, Value iv, const Target &target,
                              const LoopConstraints &constraints) {
  if (int64_t given = constraints.lanes.lookup(iv))
    return given;
  int64_t bytes = 2;
  nest->walk([&](Operation *op) {
    Type type = op->getNumResults() ? op->getResultTypes()[0] : Type();
    if (auto store = dyn_cast<StoreOp>(op))
      type = store.getValue().getType();
    else if (!isa<LoadOp, ReduceOp>(op) && !isa_and_nonnull<FloatType>(type))
      return;
    bytes =
        std::max(bytes, getElementBytes(type) / (isa<ComplexType>(type) + 1));
  });
  int64_t lanes = std::max<int64_t>(target.vectorBytes / bytes, 1);
  int64_t extent = constraints.extents.lookup_or(iv, *getLoopExtent(iv));
  if (ShapedType::isDynamic(extent))
    return lanes;
  return std::clamp<int64_t>(llvm::PowerOf2Ceil(extent), 1, lanes);
}

/// The unroll factor up to `limit` that repeats the least of `steps` steps.
static int64_t fitUnroll(double steps, int64_t limit) {
  auto total = [&](int64_t n) { return std::ceil(steps / n) * (n + 0.5); };
  int64_t best = 1;
  for (int64_t unroll = 2; unroll <= limit; ++unroll)
    if (total(unroll) < total(best))
      best = unroll;
  return best;
}

/// The instructions that the body of `op` holds, however often they run.
static double getBodySize(Operation *op) {
  double size = 0;
  op->walk([&](Operation *inner) { size += estimateCost(inner); });
  return size;
}

namespace {
/// One way to run a nest.
struct StepChoice {
  DenseMap<Value, LoopStep> steps;
  /// The loop along which gathered loads can be transposed in registers.
  Value transposed;
  double instructions = 0;
};

class StepChooser {
public:
  StepChooser(ParallelOp nest, const Target &target,
              const LoopConstraints &constraints)
      : nest(nest), target(target), constraints(constraints), dependence(nest) {
    for (Access access : getAccesses(nest))
      addresses[access] = getAddress(access);
  }

  double choose() {
    StepChoice best = evaluate(constraints.vectorLoop.value_or(Value()), {});
    for (Value iv : llvm::reverse(nest.getBody()->getArguments())) {
      if (!allowsLanes(iv) || constraints.vectorLoop.value_or(iv) != iv)
        continue;
      for (Value transposed : findTransposes(iv)) {
        StepChoice choice = evaluate(iv, transposed);
        if (choice.instructions < best.instructions)
          best = std::move(choice);
      }
    }
    unrollForThroughput(best);
    clearSteps(nest);
    for (auto [iv, step] : best.steps)
      setStep(iv, step);
    constraints.apply();
    return best.instructions;
  }

  /// The instructions that the steps on the loops take, stalls included.
  double estimate() {
    StepChoice choice;
    nest->walk([&](LoopOpInterface loops) {
      for (Value iv : loops.getIvs())
        choice.steps[iv] = getStep(iv);
    });
    Value vectorIv = getVectorLoop(nest);
    int64_t lanes = choice.steps.lookup(vectorIv).lanes;
    for (Value iv : nest.getBody()->getArguments()) {
      int64_t unroll = choice.steps[iv].unroll;
      if (iv != vectorIv && unroll <= lanes &&
          isWorthTransposing(unroll, lanes))
        choice.transposed = iv;
    }
    hasFinalSteps = true;
    return countLoops(nest, vectorIv, choice);
  }

private:
  double estimateExtent(Value iv) const {
    return constraints.estimateExtent(iv);
  }

  int64_t getLanes(Value iv) const {
    return chooseLanes(nest, iv, target, constraints);
  }

  bool allowsLanes(Value iv) const {
    Block *body = iv.getParentBlock();
    // Only one loop of a reduction can have steps.
    return dependence.canJam(iv) && constraints.lanes.lookup(iv) != 1 &&
           (body->getParentOp() == nest ||
            llvm::none_of(body->getArguments(), [&](Value other) {
              return other != iv && constraints.unroll.lookup(other) > 1;
            }));
  }

  std::optional<int64_t> getStride(Operation *access, Value iv) const {
    return dependence.getStride(addresses.at(access), iv);
  }

  /// Null, and each loop that could serve to transpose for `vectorIv`.
  SmallVector<Value> findTransposes(Value vectorIv) const {
    constexpr double kMaxBodySize = 12;
    SmallVector<Value> found = {Value()};
    int64_t lanes = getLanes(vectorIv);
    if (getBodySize(nest) > kMaxBodySize || hasInnerLoops() || lanes > 16)
      return found;
    for (Value iv : ParallelOp(nest).getBody()->getArguments())
      if (iv != vectorIv && dependence.canJam(iv) &&
          isWorthTransposing(estimateExtent(iv), lanes))
        found.push_back(iv);
    return found;
  }

  bool hasInnerLoops() const {
    return nest
        ->walk([&](Operation *op) {
          return op != nest && isa<LoopOpInterface, LoopLikeOpInterface>(op)
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  }

  bool hasBranchOn(Value iv) const {
    return nest
        ->walk([&](scf::IfOp branch) {
          return WalkResult(failure(dependence.of(branch.getCondition()) &
                                    dependence.of(iv)));
        })
        .wasInterrupted();
  }

  /// Whether unrolling `iv` lets steps share work or settles a branch.
  bool gainsFromUnrolling(Value iv) const {
    auto findSharedWork = [&](Operation *op) {
      return WalkResult(failure(
          !isa<scf::IfOp>(op) && op->getNumResults() && estimateCost(op) &&
          !(dependence.of(op->getResult(0)) & dependence.of(iv))));
    };
    return hasBranchOn(iv) || nest->walk(findSharedWork).wasInterrupted();
  }

  StepChoice evaluate(Value vectorIv, Value transposed) {
    StepChoice choice;
    if (vectorIv)
      choice.steps[vectorIv].lanes = getLanes(vectorIv);
    if ((choice.transposed = transposed))
      choice.steps[transposed].unroll = std::min<double>(
          choice.steps.lookup(vectorIv).lanes, estimateExtent(transposed));
    int64_t copies = transposed ? kMaxUnroll : 1;
    for (Value iv : llvm::reverse(nest.getBody()->getArguments())) {
      double extent = estimateExtent(iv);
      if (iv == vectorIv || extent > kTinyExtent || extent < 2 ||
          copies * extent > 9 || !dependence.canJam(iv) ||
          !(gainsFromUnrolling(iv) ||
            (vectorIv && iv == nest.getBody()->getArguments().back())))
        continue;
      copies *= choice.steps[iv].unroll = extent;
    }
    choice.instructions = countLoops(nest, vectorIv, choice);
    return choice;
  }

  struct Level {
    LoopSet loop;
    double trips;
    bool isUnrolled;
    int64_t unroll = 1;
  };

  /// How often something that depends on `loops` runs, once it is hoisted.
  double countRuns(LoopSet loops) const {
    double runs = 1;
    bool isInside = false;
    for (const Level &level : llvm::reverse(levels)) {
      bool depends = level.loop & loops || !level.loop;
      isInside |= depends && !level.isUnrolled;
      if (depends || (isInside && !level.isUnrolled))
        runs *= level.trips;
    }
    return runs;
  }

  double countLoops(LoopOpInterface loops, Value vectorIv, StepChoice &choice) {
    for (Value iv : loops.getIvs()) {
      LoopStep step = choice.steps.lookup(iv);
      levels.push_back({dependence.of(iv),
                        std::ceil(estimateExtent(iv) / step.lanes),
                        step.unroll == estimateExtent(iv), step.unroll});
    }
    double count = countRuns(~LoopSet()) + countBody(loops, vectorIv, choice);
    if (hasFinalSteps)
      count = addUnrollingEffects(loops, count);
    levels.pop_back_n(loops.getIvs().size());
    return count;
  }

  /// Unrolled steps share the loop's counter and hide one another's latency,
  /// until their accumulators no longer fit in the registers.
  double addUnrollingEffects(LoopOpInterface loops, double count) const {
    double runs = countRuns(~LoopSet()), copies = 1;
    for (const Level &level : levels)
      copies *= std::clamp<double>(level.trips, 1, level.unroll);
    count -= runs - runs / copies;
    auto reduce = dyn_cast<ReduceOp>(*loops);
    if (!reduce)
      return count;
    copies = std::max(copies / countChainedSteps(reduce), 1.0);
    if (copies >= target.registerCount)
      count += 2 * runs;
    double latency = isa<FloatType>(reduce.getType()) ? target.fmaLatency : 1;
    return std::max(count, kInstructionsPerCycle * latency * runs / copies);
  }

  /// Picks a vector loop among those of a reduction or scan.
  double countInnerLoops(LoopOpInterface loops, StepChoice &choice) {
    constexpr double kHorizontalCost = 12;
    auto getFixedLanes = [&](Value iv) {
      return hasFinalSteps ? getStep(iv).lanes : constraints.lanes.lookup(iv);
    };
    StepChoice best = choice;
    best.instructions = countLoops(loops, {}, best);
    for (Value iv : llvm::reverse(loops.getIvs())) {
      int64_t fixedLanes = getFixedLanes(iv);
      if (fixedLanes ? fixedLanes == 1 : !allowsLanes(iv))
        continue;
      StepChoice trial = choice;
      trial.steps[iv].lanes = fixedLanes ? fixedLanes : getLanes(iv);
      trial.instructions = countLoops(loops, iv, trial) +
                           kHorizontalCost * countRuns(~LoopSet());
      if (fixedLanes || trial.instructions < best.instructions)
        best = std::move(trial);
    }
    choice.steps = std::move(best.steps);
    return best.instructions;
  }

  double countAccess(Access access, Value vectorIv, const StepChoice &choice) {
    constexpr double kTransposeCost = 5;
    if (!vectorIv || !(dependence.of(access) & dependence.of(vectorIv)))
      return 1;
    double cost =
        estimateAccess(getStride(access, vectorIv),
                       choice.steps.lookup(vectorIv).lanes, access.isStore());
    if (choice.transposed && !access.isStore() &&
        access->getParentOp() == nest &&
        getStride(access, choice.transposed) == 1)
      return std::min(cost, kTransposeCost *
                                choice.steps.lookup(vectorIv).lanes /
                                choice.steps.lookup(choice.transposed).unroll);
    std::optional<int64_t> stride = getStride(access, vectorIv);
    if (access.isStore() && access->getParentOp() == nest && stride > 1 &&
        stride <= kMaxShuffledStride)
      for (Value iv : nest.getBody()->getArguments())
        if (getStride(access, iv) == 1 &&
            stride == choice.steps.lookup(iv).unroll)
          return *stride + 1;
    return cost;
  }

  double countOp(Operation *op, Value vectorIv, StepChoice &choice) {
    if (std::optional<Access> access = Access::of(op))
      return countRuns(dependence.of(*access)) *
             countAccess(*access, vectorIv, choice);
    LoopSet loops = op->getNumResults() ? dependence.of(op->getResult(0)) : 0;
    bool isVector = vectorIv && (loops & dependence.of(vectorIv));
    if (auto inner = dyn_cast<LoopOpInterface>(op)) {
      bool isFree =
          isa<ReduceOp>(op)
              ? !isVector
              : !vectorIv && !inner.getBody()->getOps<PrefixOp>().empty();
      return isFree ? countInnerLoops(inner, choice)
                    : countLoops(inner, vectorIv, choice);
    }
    if (op->getNumRegions()) {
      levels.push_back({0, estimateTrips(op), false});
      double count = countBody(op, vectorIv, choice);
      levels.pop_back();
      return count;
    }
    constexpr double kLaneScanCost = 10;
    bool scansLanes = isa<PrefixOp>(op) && isVector &&
                      vectorIv.getParentBlock() == op->getBlock();
    return countRuns(loops) * (scansLanes ? kLaneScanCost : estimateCost(op));
  }

  double countBody(Operation *parent, Value vectorIv, StepChoice &choice) {
    double count = 0;
    for (Region &region : parent->getRegions())
      for (Operation &op : region.getOps())
        count += countOp(&op, vectorIv, choice);
    return count;
  }

  /// Unrolling costs compile time, so it goes only where a chain of dependent
  /// instructions would leave the core idle, or where it removes a loop.
  void unrollForThroughput(StepChoice &choice) {
    constexpr double kLongChain = 48;
    double worthUnrolling = target.minUnrolledInstructions;
    if (choice.transposed)
      return;
    double size = getBodySize(nest);
    int64_t copies = 1;
    Value vectorIv;
    for (Value iv : nest.getBody()->getArguments()) {
      copies *= choice.steps.lookup(iv).unroll;
      if (choice.steps.lookup(iv).lanes > 1)
        vectorIv = iv;
    }
    auto unroll = [&](Value iv, int64_t limit) {
      LoopStep &step = choice.steps[iv];
      step.unroll =
          fitUnroll(std::ceil(estimateExtent(iv) / step.lanes), limit);
      return step.unroll;
    };

    nest->walk([&](ReduceOp reduce) {
      for (Value iv : reduce.getBody()->getArguments())
        if (choice.steps.lookup(iv).lanes > 1)
          unroll(iv, (getBodySize(reduce) <= 12 ? 4 : 2) / copies);
    });
    if (!vectorIv)
      return;

    auto tiles = nest->getParentOfType<ParallelOp>();
    double inAllTiles =
        choice.instructions * (tiles ? estimateTrips(tiles) : 1);
    int64_t expected = 1;
    double steps = estimateExtent(vectorIv) / choice.steps[vectorIv].lanes;
    if (hasInnerLoops())
      expected = size <= 12 ? target.registerCount / 4 : 4;
    else if (size >= kLongChain && choice.instructions > 10 * worthUnrolling)
      expected = 4;
    else if (size >= kLongChain && inAllTiles > 250 * worthUnrolling)
      expected = 3;
    else if (steps <= 4)
      expected = std::ceil(steps);
    expected = std::min<int64_t>(expected, target.maxUnrolledBodySize /
                                               std::max(size, 1.0));
    copies *= unroll(vectorIv, expected / copies);
    if ((hasInnerLoops() ? choice.instructions : inAllTiles) < worthUnrolling)
      return;
    // Rows that run side by side share the masks of their columns.
    if (!hasInnerLoops())
      expected = size < kLongChain && hasBranchOn(vectorIv) ? 3 : 1;
    for (Value iv : llvm::reverse(nest.getBody()->getArguments()))
      if (choice.steps.lookup(iv).getElements() == 1 && dependence.canJam(iv))
        return (void)unroll(iv, std::min<int64_t>(expected, 4) / copies);
  }

  ParallelOp nest;
  const Target &target;
  const LoopConstraints &constraints;
  Dependence dependence;
  bool hasFinalSteps = false;
  DenseMap<Operation *, Address> addresses;
  SmallVector<Level> levels;
};
} // namespace

double hlo::cpu::chooseSteps(ParallelOp nest, const Target &target,
                             const LoopConstraints &constraints) {
  return StepChooser(nest, target, constraints).choose();
}

double hlo::cpu::estimateSteps(ParallelOp nest, const Target &target,
                               const LoopConstraints &constraints) {
  return StepChooser(nest, target, constraints).estimate();
}

double LoopConstraints::estimateExtent(Value iv) const {
  auto found = extents.find(iv);
  return found == extents.end() ? kernel::estimateExtent(iv) : found->second;
}

void LoopConstraints::apply() const {
  for (auto [iv, count] : lanes)
    setStep(iv, {count, getStep(iv).unroll});
  for (auto [iv, count] : unroll)
    setStep(iv, {getStep(iv).lanes, count});
}
