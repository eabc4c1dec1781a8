#include "passes/cpu/schedule/Schedule.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

OpFoldResult hlo::cpu::getMixedExtent(Value iv) {
  return cast<LoopOpInterface>(iv.getParentBlock()->getParentOp())
      .getExtents()[cast<BlockArgument>(iv).getArgNumber()];
}

LoopStep hlo::cpu::getStep(Value iv) {
  auto read = [&](StringRef name) -> int64_t {
    unsigned position = cast<BlockArgument>(iv).getArgNumber();
    auto list = dyn_cast_or_null<DenseI64ArrayAttr>(
        iv.getParentBlock()->getParentOp()->getDiscardableAttr(name));
    return list && position < list.size() ? list[position] : 1;
  };
  return {read(kLanesAttr), read(kUnrollAttr)};
}

void hlo::cpu::setStep(Value iv, LoopStep step) {
  Block *body = iv.getParentBlock();
  SmallVector<int64_t> lanes, unroll;
  for (Value other : body->getArguments()) {
    LoopStep own = other == iv ? step : getStep(other);
    lanes.push_back(own.lanes);
    unroll.push_back(own.unroll);
  }
  Builder b(iv.getContext());
  Operation *op = body->getParentOp();
  op->setDiscardableAttr(kLanesAttr, b.getDenseI64ArrayAttr(lanes));
  op->setDiscardableAttr(kUnrollAttr, b.getDenseI64ArrayAttr(unroll));
}

void hlo::cpu::clearSteps(ParallelOp nest) {
  nest->walk([](LoopOpInterface loops) {
    loops->removeDiscardableAttr(kLanesAttr);
    loops->removeDiscardableAttr(kUnrollAttr);
  });
}

Value hlo::cpu::getVectorLoop(ParallelOp nest) {
  for (Value iv : nest.getBody()->getArguments())
    if (getStep(iv).lanes > 1)
      return iv;
  return {};
}

int64_t hlo::cpu::getMaxExtent(Value iv) {
  OpFoldResult extent = getMixedExtent(iv);
  if (auto value = dyn_cast<Value>(extent))
    if (auto minimum = value.getDefiningOp<arith::MinSIOp>())
      extent = minimum.getRhs();
  return getConstantIntValue(extent).value_or(ShapedType::kDynamic);
}

double hlo::cpu::estimateAccess(std::optional<int64_t> stride, int64_t lanes,
                                bool isStore) {
  if (lanes == 1 || stride == 0 || stride == 1)
    return 1;
  if (stride == -1)
    return 2;
  if (stride > 0 && stride <= kMaxShuffledStride && !isStore)
    return 2 * *stride;
  return (isStore ? 3 : 2) * lanes + 4;
}
