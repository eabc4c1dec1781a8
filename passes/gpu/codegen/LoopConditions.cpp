#include "passes/gpu/codegen/LoopConditions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/gpu/codegen/Emitters.h"
#include "passes/support/Attributes.h"
#include "passes/support/Carries.h"
#include "passes/support/Remarks.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// The least that a launch of `loop` asks for, or 1 if none does.
static int64_t getPollInterval(scf::WhileOp loop) {
  int64_t interval = 0;
  for (Region *region : loop.getRegions())
    for (auto launch : region->getOps<kernel::LaunchOp>())
      if (int64_t own = getSchedule(launch).pollInterval)
        interval = interval ? std::min(interval, own) : own;
  return std::max<int64_t>(interval, 1);
}

/// Collects in `dependents` the loads of `loop` and what follows from them.
/// Returns why the host cannot run ahead, or an empty string.
static StringRef findPollingObstacle(scf::WhileOp loop,
                                     SetVector<Operation *> &dependents) {
  for (Value result : loop.getResults())
    if (!result.use_empty() && !result.getType().isIntOrIndexOrFloat())
      return "one of its results is a buffer";
  for (Region *region : loop.getRegions()) {
    for (Operation &op : region->front()) {
      bool isDependent = isa<memref::LoadOp>(op);
      op.walk([&](Operation *nested) {
        for (OpOperand &use : nested->getOpOperands())
          isDependent |= dependents.contains(use.get().getDefiningOp()) &&
                         &use != &loop.getConditionOp().getConditionMutable();
      });
      if (isDependent &&
          (region != &loop.getBefore() || op.getNumRegions() ||
           op.getNumResults() != 1 || isa<ShapedType>(op.getResultTypes()[0])))
        return "the host reads the device's data for more than the condition";
      if (isDependent)
        dependents.insert(&op);
      auto launch = dyn_cast<kernel::LaunchOp>(op);
      if (launch ? !llvm::all_of(kernel::getNests(launch), hasStaticExtents)
                 : !isa<memref::LoadOp>(op) && !isPure(&op))
        return "it holds more than launches of static sizes and arithmetic";
      // The memory plan may reuse a buffer right after its load.
      if (launch && region == &loop.getBefore() && !dependents.empty())
        return "a launch follows a load of its condition";
    }
  }
  Operation *condition = loop.getConditionOp().getCondition().getDefiningOp();
  return dependents.contains(condition) ? "" : "the host knows its condition";
}

/// Builds a launch of one thread, and returns a builder for its body.
static ImplicitLocOpBuilder createScalarLaunch(ImplicitLocOpBuilder b) {
  auto launch = kernel::LaunchOp::create(b);
  Schedule schedule;
  schedule.merge = Merge::None;
  schedule.threads = 1;
  launch->setAttr(kScheduleAttrName, schedule.getDictionary(b.getContext()));
  b.setInsertionPointToStart(launch.getBody());
  kernel::Subscripts ivs;
  kernel::enterLoops<kernel::ParallelOp>(b, b.getLoc(), {}, ivs);
  return b;
}

Value simt::moveConditionToDevice(scf::WhileOp loop) {
  int64_t interval = getPollInterval(loop);
  std::optional<kernel::Carries> carries = kernel::Carries::of(loop);
  if (interval == 1 || !carries)
    return nullptr;
  SetVector<Operation *> dependents;
  if (StringRef obstacle = findPollingObstacle(loop, dependents);
      !obstacle.empty()) {
    remarkSlowPath(loop.getLoc(), "LoopCondition")
        << ("the host waits in each iteration, since " + obstacle).str();
    return nullptr;
  }

  Location loc = loop.getLoc();
  scf::ConditionOp condition = loop.getConditionOp();
  ImplicitLocOpBuilder before(loc, loop), after(loc, loop->getNextNode());
  ImplicitLocOpBuilder b(loc, condition);
  auto allocate = [&](Type type) -> Value {
    return memref::AllocOp::create(before, MemRefType::get({}, type));
  };
  Value flag = allocate(b.getI1Type());
  Value yes = arith::ConstantIntOp::create(before, 1, 1);
  ImplicitLocOpBuilder start = createScalarLaunch(before);
  kernel::createStore(start, loc, yes, flag, {});

  ImplicitLocOpBuilder update = createScalarLaunch(b);
  for (Operation *op : dependents)
    op->moveBefore(update.getInsertionBlock(), update.getInsertionPoint());
  kernel::createStore(update, loc, condition.getCondition(), flag, {});
  // The host's own carries run ahead too.
  for (auto [result, argument] :
       llvm::zip(loop.getResults(), loop.getBeforeArguments())) {
    if (result.use_empty())
      continue;
    Value slot = allocate(result.getType());
    kernel::createStore(update, loc, argument, slot, {});
    result.replaceAllUsesWith(
        memref::LoadOp::create(after, slot, ValueRange()));
    memref::DeallocOp::create(after, slot);
  }
  memref::DeallocOp::create(after, flag);

  // The number of iterations until the host next reads the flag.
  Value last = arith::ConstantIndexOp::create(before, interval - 1);
  Value zero = arith::ConstantIndexOp::create(before, 0);
  Value one = arith::ConstantIndexOp::create(before, 1);
  unsigned countdown = carries->size();
  carries->append(last);
  auto isDue = [&](Value count) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, count, zero);
  };
  auto poll = scf::IfOp::create(
      b, isDue(carries->getArguments(countdown).front()),
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(
            b, memref::LoadOp::create(b, flag, ValueRange()).getResult());
      },
      [&](OpBuilder &, Location) { scf::YieldOp::create(b, yes); });
  condition.getConditionMutable().assign(poll.getResult(0));
  b.setInsertionPoint(carries->getBody()->getTerminator());
  Value count = carries->getArguments(countdown).back();
  Value fewer = arith::SubIOp::create(b, count, one);
  carries->getYielded(countdown).set(
      arith::SelectOp::create(b, isDue(count), last, fewer));
  return flag;
}
