#include "passes/gpu/schedule/Sorts.h"

#include "mlir/IR/Matchers.h"
#include "passes/gpu/schedule/Analysis.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

SortPlan::SortPlan(kernel::SortOp op, const GpuTargetInfo &gpu) {
  constexpr int64_t kMaxCapacity = 4096, kBlock = 1024;
  for (Type type : op.getResultTypes())
    itemBytes += getElementBytes(type);
  capacity = std::clamp<int64_t>(
      llvm::bit_floor<uint64_t>(gpu.getDefaultSharedBytes() / itemBytes), 2,
      kMaxCapacity);

  kernel::SequenceOp sequence = op.getParentOp();
  APInt bound;
  if (hasStaticExtents(sequence))
    length = countPoints(getAxes(sequence));
  else if (sequence.getStaticExtents().size() == 1 &&
           matchPattern(
               sequence.getDynamicExtents()[0],
               m_Op<arith::MinSIOp>(matchers::m_Any(), m_ConstantInt(&bound))))
    length = bound.getSExtValue();

  if (!op.getFirst() || op.getBitonic() || length == INT64_MAX ||
      *op.getFirst() > static_cast<uint64_t>(capacity / 2))
    return;
  int64_t run = llvm::PowerOf2Ceil(*op.getFirst());
  int64_t size = std::clamp(kBlock, run, capacity / 2);
  if (length > 2 * size) {
    block = size;
    kept = run;
  }
}

int64_t SortPlan::getSlots() const {
  return block ? 2 * block : llvm::PowerOf2Ceil(std::max<int64_t>(length, 2));
}

bool simt::canSchedule(kernel::SortOp op) {
  auto nest = dyn_cast<kernel::ParallelOp>(op.getParentOp()->getParentOp());
  return nest && isa<kernel::LaunchOp>(nest->getParentOp()) &&
         findOnlySequence(nest) == op.getParentOp() &&
         llvm::none_of(llvm::make_range(op->getBlock()->begin(),
                                        std::next(op->getIterator())),
                       [](Operation &early) { return writesMemory(&early); });
}

int64_t simt::countSortBytes(Operation *root, const GpuTargetInfo &gpu) {
  int64_t bytes = 0;
  root->walk([&](kernel::SortOp op) {
    SortPlan plan(op, gpu);
    bytes += plan.fits()
                 ? std::max(plan.getSlots(), 2 * gpu.getDefaultThreads()) *
                       plan.itemBytes
                 : gpu.sharedBytes + 1;
  });
  return bytes;
}

kernel::SortOp simt::findSort(kernel::ParallelOp nest) {
  kernel::SequenceOp sequence = findOnlySequence(nest);
  if (!sequence || sequence.getOps<kernel::SortOp>().empty())
    return nullptr;
  return *sequence.getOps<kernel::SortOp>().begin();
}

kernel::SortOp simt::createKeySort(ImplicitLocOpBuilder &b, ValueRange item,
                                   int64_t keyBits,
                                   function_ref<Value(ValueRange)> buildKey) {
  auto op = kernel::SortOp::create(b, item);
  if (keyBits)
    op->setAttr(kKeyBitsAttrName, b.getI64IntegerAttr(keyBits));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(op.getBody());
  ValueRange x = op.getBody()->getArguments().take_front(item.size());
  ValueRange y = op.getBody()->getArguments().take_back(item.size());
  Value first = buildKey(x), second = buildKey(y);
  Value isTie =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, first, second);
  Value isEarlier =
      arith::CmpIOp::create(b, arith::CmpIPredicate::slt, x.back(), y.back());
  Value isLess =
      arith::CmpIOp::create(b, arith::CmpIPredicate::ult, first, second);
  kernel::YieldOp::create(b,
                          arith::SelectOp::create(b, isTie, isEarlier, isLess));
  return op;
}

std::optional<RadixKey> simt::matchRadixKey(kernel::SortOp op) {
  auto bits = op->getAttrOfType<IntegerAttr>(kKeyBitsAttrName);
  auto choice = op.getYielded().getDefiningOp<arith::SelectOp>();
  auto isLess =
      choice ? choice.getFalseValue().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!bits || op.getBitonic() || !isLess ||
      isLess.getPredicate() != arith::CmpIPredicate::ult)
    return std::nullopt;
  RadixKey key{isLess.getLhs(), bits.getValue().getSExtValue(), {}};
  Type type = key.value.getType();
  DenseSet<Value> arguments = Slice(key.value, op).arguments;
  if ((!type.isInteger(32) && !type.isInteger(64)) || key.bitCount < 1 ||
      key.bitCount > type.getIntOrFloatBitWidth() ||
      llvm::any_of(op.getBody()->getArguments().take_back(op.getNumResults()),
                   [&](Value other) { return arguments.contains(other); }))
    return std::nullopt;
  for (unsigned part : llvm::seq(op.getNumResults()))
    if (!op.getResult(part).use_empty() ||
        arguments.contains(op.getBody()->getArgument(part)))
      key.liveParts.push_back(part);
  return key;
}
