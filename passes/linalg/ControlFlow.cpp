// while, if and case become scf ops that keep their regions. Ops that only
// order others go away, since the lowered program runs in order. A barrier
// leaves an attribute.

#include "passes/linalg/Lowerings.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

static SmallVector<Type> getSignlessTypes(TypeRange types) {
  return llvm::map_to_vector(types, getSignlessType);
}

static Values castAll(LinalgBuilder &b, ValueRange values, TypeRange types) {
  Values cast;
  for (auto [value, type] : llvm::zip_equal(values, types))
    cast.push_back(b.castTo(b.toSignless(value), type));
  return cast;
}

/// Moves the ops of `from` into a new block of `to`, whose arguments have
/// `types`. Leaves `b` at its end, and returns what `from` returned.
static Values moveBody(ConversionPatternRewriter &rewriter, LinalgBuilder &b,
                       Region &from, Region &to, TypeRange types = {}) {
  Block *block = b.createBlock(&to, to.end(), types,
                               SmallVector<Location>(types.size(), b.getLoc()));
  Operation *terminator = from.front().getTerminator();
  rewriter.mergeBlocks(
      &from.front(), block,
      castAll(b, block->getArguments(), from.getArgumentTypes()));
  Values returned = terminator->getOperands();
  rewriter.eraseOp(terminator);
  b.setInsertionPointToEnd(block);
  return returned;
}

static void moveBranch(ConversionPatternRewriter &rewriter, LinalgBuilder &b,
                       Region &from, Region &to) {
  Values returned = moveBody(rewriter, b, from, to);
  scf::YieldOp::create(
      b, castAll(b, returned, to.getParentOp()->getResultTypes()));
}

static Operation *emitScf(ConversionPatternRewriter &rewriter, LinalgBuilder &b,
                          mhlo::IfOp op, ValueRange operands) {
  Value condition = b.extract(operands[0], Indices(getRank(operands[0])));
  auto branch =
      scf::IfOp::create(b, getSignlessTypes(op.getResultTypes()), condition);
  moveBranch(rewriter, b, op.getTrueBranch(), branch.getThenRegion());
  moveBranch(rewriter, b, op.getFalseBranch(), branch.getElseRegion());
  return branch;
}

/// An index out of range takes the last branch, which is so the default.
static Operation *emitScf(ConversionPatternRewriter &rewriter, LinalgBuilder &b,
                          mhlo::CaseOp op, ValueRange operands) {
  Value index = b.readIndices(operands[0], op.getIndex()).front().getValue(b);
  auto cases = llvm::to_vector(llvm::seq<int64_t>(op->getNumRegions() - 1));
  auto branch = scf::IndexSwitchOp::create(
      b, getSignlessTypes(op.getResultTypes()), index, cases, cases.size());
  for (auto [from, to] : llvm::zip(op.getBranches(), branch.getCaseRegions()))
    moveBranch(rewriter, b, from, to);
  moveBranch(rewriter, b, op.getBranches().back(), branch.getDefaultRegion());
  return branch;
}

static Operation *emitScf(ConversionPatternRewriter &rewriter, LinalgBuilder &b,
                          mhlo::WhileOp op, ValueRange operands) {
  SmallVector<Type> types = getSignlessTypes(op.getBody().getArgumentTypes());
  auto loop = scf::WhileOp::create(b, types, castAll(b, operands, types));
  Value test =
      moveBody(rewriter, b, op.getCond(), loop.getBefore(), types).front();
  scf::ConditionOp::create(b, b.extract(test, Indices(getRank(test))),
                           loop.getBeforeArguments());
  Values next = moveBody(rewriter, b, op.getBody(), loop.getAfter(), types);
  scf::YieldOp::create(b, castAll(b, next, types));
  return loop;
}

namespace {
template <typename OpT>
struct LowerToScf final : OpConversionPattern<OpT> {
  explicit LowerToScf(const Lowerings &set)
      : OpConversionPattern<OpT>(set.converter, set.patterns.getContext(),
                                 set.benefit) {
    this->setHasBoundedRewriteRecursion();
  }

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    LinalgBuilder b(rewriter, op.getLoc());
    Operation *lowered = emitScf(rewriter, b, op, adaptor.getOperands());
    b.setInsertionPointAfter(lowered);
    Values results = castAll(b, lowered->getResults(),
                             getSignlessTypes(op.getResultTypes()));
    rewriter.replaceOp(op, ValueRange(results));
    return success();
  }
};
} // namespace

static Lowered makeToken(LinalgBuilder &b, Operation *, ValueRange) {
  return b.empty({0}, b.getI1Type());
}

/// The results are the leading operands.
static Lowered forwardOperands(LinalgBuilder &, Operation *op,
                               ValueRange operands) {
  return Values(operands.take_front(op->getNumResults()));
}

/// Marks the producer of each operand as `hlo.fusion = "never"`.
static Lowered lowerBarrier(LinalgBuilder &, Operation *, ValueRange operands) {
  for (Value operand : operands) {
    Operation *producer = operand.getDefiningOp();
    while (producer && isViewOp(producer) && producer->getNumOperands())
      producer = producer->getOperand(0).getDefiningOp();
    if (producer && !isControlFlowOp(producer) &&
        !isa<arith::ConstantOp, tensor::EmptyOp, tensor::FromElementsOp>(
            producer))
      setFusionMode(producer, FusionMode::Never);
  }
  return Values(operands);
}

void lowering::addControlFlowLowerings(Lowerings &lowerings) {
  lowerings.patterns.add<LowerToScf<mhlo::CaseOp>, LowerToScf<mhlo::IfOp>,
                         LowerToScf<mhlo::WhileOp>>(lowerings);
  lowerings.add(mhlo::AfterAllOp::getOperationName(), makeToken);
  lowerings.add(mhlo::CreateTokenOp::getOperationName(), makeToken);
  lowerings.add(mhlo::OptimizationBarrierOp::getOperationName(), lowerBarrier);
  for (StringRef name :
       {mhlo::AddDependencyOp::getOperationName(),
        mhlo::CopyOp::getOperationName(), mhlo::DomainOp::getOperationName(),
        mhlo::TraceOp::getOperationName()})
    lowerings.add(name, forwardOperands);
}
