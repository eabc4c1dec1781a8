#include "passes/fusion/BlockedAccumulator.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::kernel;
using vector::CombiningKind;

bool kernel::isInexact(CombiningKind kind, Type type) {
  return (kind == CombiningKind::ADD || kind == CombiningKind::MUL) &&
         isa<FloatType>(getElementTypeOrSelf(type));
}

BlockedAccumulator::BlockedAccumulator(
    ImplicitLocOpBuilder &b, CombiningKind kind, ValueRange identities,
    int64_t iterationCount, int64_t blockLength, int64_t maxLevelCount)
    : b(b), kind(kind), identities(identities) {
  if (!isInexact(kind, identities.front().getType()))
    return;
  for (int64_t period = blockLength;
       std::ssize(periods) + 1 < maxLevelCount &&
       (ShapedType::isDynamic(iterationCount) || iterationCount > 2 * period);
       period *= kBlockLength)
    periods.push_back(period);
}

BlockedAccumulator::Values
BlockedAccumulator::getInitialState(ValueRange inits) const {
  Values state = inits;
  while (state.size() < getStateSize())
    state.append(identities);
  return state;
}

BlockedAccumulator::Values BlockedAccumulator::combine(ValueRange lhs,
                                                       ValueRange rhs) const {
  Values results;
  for (auto [left, right] : llvm::zip_equal(lhs, rhs))
    results.push_back(
        vector::makeArithReduction(b, b.getLoc(), kind, left, right));
  return results;
}

/// Moves the first of `levels` into the second if `iteration` ends its block,
/// and then does the same for the second.
BlockedAccumulator::Values
BlockedAccumulator::flush(ValueRange levels, Value iteration,
                          ArrayRef<int64_t> levelPeriods) const {
  if (levelPeriods.empty())
    return levels;
  auto createConstant = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(
        b, b.getIntegerAttr(iteration.getType(), value));
  };
  Value offset =
      arith::RemUIOp::create(b, iteration, createConstant(levelPeriods[0]));
  Value endsBlock = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, offset,
                                          createConstant(levelPeriods[0] - 1));
  auto branch = scf::IfOp::create(b, levels.getTypes(), endsBlock,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  size_t count = identities.size();
  Values upper = combine(levels.slice(count, count), levels.take_front(count));
  llvm::append_range(upper, levels.drop_front(2 * count));
  Values flushed = identities;
  flushed.append(flush(upper, iteration, levelPeriods.drop_front()));
  scf::YieldOp::create(b, flushed);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, levels);
  return branch.getResults();
}

BlockedAccumulator::Values
BlockedAccumulator::update(ValueRange state, function_ref<Value()> getIteration,
                           function_ref<Values(ValueRange)> accumulate) const {
  Values next = accumulate(state.take_front(identities.size()));
  llvm::append_range(next, state.drop_front(identities.size()));
  return hasBlocks() ? flush(next, getIteration(), periods) : next;
}

BlockedAccumulator::Values
BlockedAccumulator::getTotals(ValueRange state) const {
  size_t count = identities.size();
  Values totals = state.take_front(count);
  for (size_t first = count; first < state.size(); first += count)
    totals = combine(state.slice(first, count), totals);
  return totals;
}
