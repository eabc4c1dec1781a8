// Refuses schedules, perhaps edited by hand, that the emitter cannot follow.

#include "mlir/Transforms/RegionUtils.h"
#include "passes/cpu/schedule/Schedule.h"
#include "passes/support/Spelling.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

static bool isScheduleAttr(NamedAttribute attribute) {
  return attribute.getName().strref().starts_with("cpu.");
}

/// Whether `launch` has nested nests, or an attribute that `matches`.
static bool hasScheduleAttr(LaunchOp launch,
                            function_ref<bool(NamedAttribute)> matches) {
  return launch
      ->walk([&](Operation *op) {
        bool isNested =
            isa<ParallelOp>(op) && !isa<LaunchOp>(op->getParentOp());
        return isNested || llvm::any_of(op->getDiscardableAttrs(), matches)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

bool hlo::cpu::isScheduled(LaunchOp launch) {
  return hasScheduleAttr(launch, isScheduleAttr);
}

bool hlo::cpu::isTiled(LaunchOp launch) {
  return hasScheduleAttr(launch, [](NamedAttribute attribute) {
    return attribute.getName() == kTilesAttr;
  });
}

static InFlightDiagnostic emitAttrError(Operation *op, NamedAttribute named) {
  return emitError(op->getLoc())
         << "'" << op->getName() << "' has " << named.getName().strref()
         << " = " << named.getValue() << ", ";
}

static bool hasNests(Operation *op) {
  return op->getRegion(0)
      .walk([](ParallelOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

static LogicalResult verifyStepAttr(Operation *op, NamedAttribute named) {
  auto loops = dyn_cast<LoopOpInterface>(op);
  if (!loops)
    return emitAttrError(op, named) << "which belongs on a kernel loop";
  auto steps = dyn_cast<DenseI64ArrayAttr>(named.getValue());
  if (!steps || steps.asArrayRef().size() != loops.getIvs().size())
    return emitAttrError(op, named)
           << "but needs an array<i64> with an entry for each of its "
           << loops.getIvs().size() << " loops";
  if (hasNests(op) &&
      llvm::any_of(steps.asArrayRef(), [](int64_t n) { return n != 1; }))
    return emitAttrError(op, named)
           << "but its points are tiles; set the steps on the nests within it";
  return success();
}

/// The emitter runs the tiles and nothing beside them, and within a tile it has
/// vector code only for nests.
static LogicalResult verifyTilesAttr(Operation *op, NamedAttribute named) {
  if (!isa<ParallelOp>(op) || !isa<LaunchOp>(op->getParentOp()) ||
      op->getNextNode())
    return emitAttrError(op, named)
           << "which belongs on the last op of a launch, a kernel.parallel";
  auto isScalarCode = [](Operation &other) {
    return !other.getNumRegions() &&
           (isa<memref::AllocaOp>(other) || isMemoryEffectFree(&other));
  };
  for (Operation &other : *op->getBlock())
    if (&other != op && !isScalarCode(other))
      return emitAttrError(op, named)
             << "so the '" << other.getName()
             << "' beside it would not run; move that to a launch of its own";
  WalkResult result =
      op->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *inner) {
        if (isa<ParallelOp, LoadOp>(inner) || isScalarCode(*inner))
          return WalkResult::skip();
        // A loop over the blocks of a reduction.
        if (isa<SequenceOp>(inner) && hasNests(inner))
          return WalkResult::advance();
        emitAttrError(op, named)
            << "but holds a '" << inner->getName()
            << "' outside any nest; put a kernel.parallel around that";
        return WalkResult::interrupt();
      });
  return failure(result.wasInterrupted());
}

static LogicalResult verifyPrefetchAttr(Operation *op, NamedAttribute named) {
  auto blocks = dyn_cast<SequenceOp>(op);
  if (!blocks || blocks.getStaticExtents().empty() || !hasNests(op))
    return emitAttrError(op, named)
           << "which belongs on a kernel.sequence around nests";
  auto distance = dyn_cast<IntegerAttr>(named.getValue());
  if (!distance || !distance.getType().isSignlessInteger(64) ||
      distance.getInt() < 1 || distance.getInt() > kMaxPrefetchDistance)
    return emitAttrError(op, named)
           << "but needs an i64 from 1 to " << kMaxPrefetchDistance;
  return success();
}

static LogicalResult verifyOncePerAttr(Operation *op, NamedAttribute named) {
  auto tiles = dyn_cast<ParallelOp>(op->getParentOp());
  if (!isa<ParallelOp>(op) || !tiles || !tiles->hasAttr(kTilesAttr))
    return emitAttrError(op, named)
           << "which belongs on a nest directly within the one with "
           << kTilesAttr;
  Dependence dependence(tiles);
  LoopSet usedLoops = 0;
  auto addUse = [&](Value value) { usedLoops |= dependence.of(value); };
  llvm::for_each(op->getOperands(), addUse);
  visitUsedValuesDefinedAbove(op->getRegions(),
                              [&](OpOperand *use) { addUse(use->get()); });
  int64_t minimum = 0, maximum = tiles.getStaticExtents().size();
  for (BlockArgument iv : tiles.getBody()->getArguments())
    if (usedLoops & dependence.of(iv))
      minimum = iv.getArgNumber() + 1;
  auto count = dyn_cast<IntegerAttr>(named.getValue());
  if (!count || !count.getType().isSignlessInteger(64) ||
      count.getInt() < minimum || count.getInt() > maximum)
    return emitAttrError(op, named)
           << "but depends on " << minimum << " of the " << maximum
           << " tile loops; give an i64 in that range, or remove it";
  return success();
}

static LogicalResult verifyAttr(Operation *op, NamedAttribute named) {
  StringRef name = named.getName();
  if (name == kLanesAttr || name == kUnrollAttr)
    return verifyStepAttr(op, named);
  if (name == kOncePerAttr)
    return verifyOncePerAttr(op, named);
  if (name == kPrefetchAttr)
    return verifyPrefetchAttr(op, named);
  if (name != kTilesAttr && name != kThreadsAttr)
    return emitError(op->getLoc()) << hlo::describeUnknownName(
               "attribute", name,
               {kLanesAttr, kUnrollAttr, kTilesAttr, kThreadsAttr, kOncePerAttr,
                kPrefetchAttr});
  if (!isa<UnitAttr>(named.getValue()))
    return emitAttrError(op, named)
           << "but it takes no value; remove it to turn it off";
  if (name == kTilesAttr)
    return verifyTilesAttr(op, named);
  if (!op->hasAttr(kTilesAttr))
    return emitAttrError(op, named)
           << "which belongs on the nest with " << kTilesAttr;
  return success();
}

namespace {
/// The steps of the loops around an op.
struct EnclosingSteps {
  LoopSet vectorLoops = 0;
  int64_t unrolledLoopCount = 0, copyCount = 1;
};
} // namespace

/// Why `iv` cannot take `step`, or an empty string if it can.
static StringRef explainStepConflict(BlockArgument iv, LoopStep step,
                                     const EnclosingSteps &outer,
                                     const Dependence &dependence) {
  constexpr int64_t kMaxUnrolledLoops = 7, kMaxCopies = 4096;
  Operation *loops = iv.getOwner()->getParentOp();
  if (!dependence.canJam(iv))
    return "a loop bound or an op without a vector form depends on it";
  if (step.unroll > 1 && (outer.unrolledLoopCount == kMaxUnrolledLoops ||
                          outer.copyCount * step.unroll > kMaxCopies))
    return "at most 7 nested loops can be unrolled, to 4096 copies in all";
  // A reduction that is the same in all lanes is free to use them itself.
  LoopSet varyingLoops =
      isa<ReduceOp>(loops) ? dependence.of(loops->getResult(0)) : ~LoopSet();
  if (step.lanes > 1 && (outer.vectorLoops & varyingLoops))
    return "another loop around its body has lanes";
  if (isa<ParallelOp>(loops))
    return "";
  for (Value other :
       iv.getOwner()->getArguments().take_front(iv.getArgNumber()))
    if (getStep(other).getElements() > 1)
      return "only one loop of a reduction or sequence can have steps";
  auto sequence = dyn_cast<SequenceOp>(loops);
  if (sequence && (step.unroll > 1 || isScatter(sequence) ||
                   iv != iv.getOwner()->getArguments().back()))
    return "its iterations run in order";
  return "";
}

static std::optional<StepConflict>
findStepConflictWithin(Operation *op, EnclosingSteps outer,
                       const Dependence &dependence) {
  if (auto loops = dyn_cast<LoopOpInterface>(op)) {
    for (BlockArgument iv : loops.getIvs()) {
      LoopStep step = getStep(iv);
      if (step.lanes == 1 && step.unroll == 1)
        continue;
      StringRef reason = explainStepConflict(iv, step, outer, dependence);
      if (!reason.empty())
        return StepConflict{iv, reason};
      outer.vectorLoops |= step.lanes > 1 ? dependence.of(iv) : 0;
      outer.unrolledLoopCount += step.unroll > 1;
      outer.copyCount *= step.unroll;
    }
  }
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (!isa<ParallelOp>(inner))
        if (auto conflict = findStepConflictWithin(&inner, outer, dependence))
          return conflict;
  return std::nullopt;
}

std::optional<StepConflict> hlo::cpu::findStepConflict(ParallelOp nest) {
  return findStepConflictWithin(nest, {}, Dependence(nest));
}

static LogicalResult verifyStepRanges(LoopOpInterface loops) {
  for (Value iv : loops.getIvs()) {
    auto [lanes, unroll] = getStep(iv);
    if (lanes < 1 || !llvm::isPowerOf2_64(lanes) || lanes > kMaxLanes ||
        unroll < 1 || unroll > kMaxUnroll)
      return loops.emitOpError()
             << "asks for " << lanes << " lanes, unrolled " << unroll
             << " times; both may be 1 to 64, and the lanes a power of two";
  }
  return success();
}

static LogicalResult verifySteps(ParallelOp nest) {
  if (nest->walk([](LoopOpInterface loops) -> WalkResult {
            return verifyStepRanges(loops);
          })
          .wasInterrupted())
    return failure();
  std::optional<StepConflict> conflict = findStepConflict(nest);
  if (!conflict)
    return success();
  auto [iv, reason] = *conflict;
  return iv.getOwner()->getParentOp()->emitOpError()
         << "cannot take loop " << iv.getArgNumber() << " in these steps ("
         << getStep(iv).lanes << " lanes, unrolled " << getStep(iv).unroll
         << " times): " << reason << "; set its cpu.lanes and cpu.unroll to 1";
}

LogicalResult hlo::cpu::verifySchedule(LaunchOp launch) {
  WalkResult result =
      launch->walk<WalkOrder::PreOrder>([](Operation *op) -> WalkResult {
        for (NamedAttribute named : op->getDiscardableAttrs())
          if (isScheduleAttr(named) && failed(verifyAttr(op, named)))
            return failure();
        auto nest = dyn_cast<ParallelOp>(op);
        if (!nest || nest->hasAttr(kTilesAttr))
          return success();
        return verifySteps(nest);
      });
  return failure(result.wasInterrupted());
}
