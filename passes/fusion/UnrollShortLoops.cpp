#include "passes/fusion/Passes.h"

#include "dialects/mhlo/MhloOps.h"
#include "passes/support/UserAttributes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_UNROLLSHORTLOOPSPASS
#include "passes/fusion/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

static std::optional<int64_t> getSmallConstant(Value value) {
  constexpr int64_t kLimit = 64;
  APInt known;
  if (!matchPattern(value, m_ConstantInt(&known)) || known.getBitWidth() < 8 ||
      known.uge(kLimit))
    return std::nullopt;
  return known.getZExtValue();
}

/// Matches `for (i = a; i < b; i += 1)` with small constants.
static std::optional<int64_t> getTripCount(mhlo::WhileOp loop) {
  Block &test = loop.getCond().front(), &body = loop.getBody().front();
  auto less =
      test.getTerminator()->getOperand(0).getDefiningOp<mhlo::CompareOp>();
  if (!less || less.getComparisonDirection() != mhlo::ComparisonDirection::LT)
    return std::nullopt;
  auto counter = dyn_cast<BlockArgument>(less.getLhs());
  if (!counter || counter.getOwner() != &test ||
      !isMemoryEffectFree(loop.getOperation()))
    return std::nullopt;
  unsigned i = counter.getArgNumber();
  auto next = body.getTerminator()->getOperand(i).getDefiningOp<mhlo::AddOp>();
  std::optional<int64_t> begin = getSmallConstant(loop->getOperand(i));
  std::optional<int64_t> end = getSmallConstant(less.getRhs());
  if (!next || next.getLhs() != body.getArgument(i) ||
      getSmallConstant(next.getRhs()) != 1 || !begin || !end)
    return std::nullopt;
  return *end - *begin;
}

static bool isLarge(Type type) {
  constexpr int64_t kMinElements = 1024;
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor &&
         (!tensor.hasStaticShape() || tensor.getNumElements() >= kMinElements);
}

static void unrollIfShort(mhlo::WhileOp loop) {
  constexpr int64_t kMaxTrips = 8, kMaxOps = 512;
  Block &body = loop.getBody().front();
  int64_t trips = getTripCount(loop).value_or(0);
  auto fuses = [](Operation &op) {
    if (llvm::none_of(op.getResultTypes(), isLarge))
      return op.getNumRegions() == 0;
    return op.hasTrait<OpTrait::Elementwise>() ||
           isa<mhlo::BroadcastInDimOp, mhlo::ConstantOp>(op);
  };
  if (trips < 1 || trips > kMaxTrips || hlo::isAnnotated(loop) ||
      !llvm::hasNItemsOrLess(body, kMaxOps / trips) ||
      llvm::none_of(loop.getResultTypes(), isLarge) ||
      !llvm::equal(loop->getOperandTypes(),
                   body.getTerminator()->getOperandTypes()) ||
      !llvm::all_of(body, fuses))
    return;

  OpBuilder b(loop);
  SmallVector<Value> state(loop->getOperands());
  while (trips--) {
    IRMapping mapping;
    mapping.map(body.getArguments(), state);
    for (Operation &op : body.without_terminator())
      b.clone(op, mapping);
    state = llvm::map_to_vector(
        body.getTerminator()->getOperands(),
        [&](Value value) { return mapping.lookupOrDefault(value); });
  }
  loop->replaceAllUsesWith(state);
  loop.erase();
}

namespace {
struct UnrollShortLoops final
    : hlo::impl::UnrollShortLoopsPassBase<UnrollShortLoops> {
  void runOnOperation() override { getOperation().walk(unrollIfShort); }
};
} // namespace
