// Rewrites of if, case and while.

#include "passes/frontend/simplify/Rules.h"

#include "dialects/mhlo/MhloOps.h"

using namespace mlir;
using namespace mlir::mhlo;

static LogicalResult takeBranch(PatternRewriter &rewriter, Operation *op,
                                Region &branch) {
  Operation *yield = branch.front().getTerminator();
  for (auto [from, to] :
       llvm::zip_equal(yield->getOperandTypes(), op->getResultTypes()))
    if (from != to && !isa<TensorType>(to))
      return rewriter.notifyMatchFailure(op, "cannot cast a tuple");
  SmallVector<Value> results(yield->getOperands());
  rewriter.eraseOp(yield);
  rewriter.inlineBlockBefore(&branch.front(), op);
  hlo::replaceWithCasts(rewriter, op, results);
  return success();
}

static LogicalResult decideIf(IfOp op, PatternRewriter &rewriter) {
  auto predicate = hlo::matchIntegers(op.getPred());
  if (!predicate)
    return rewriter.notifyMatchFailure(op, "predicate is not constant");
  return takeBranch(rewriter, op,
                    predicate->front() ? op.getTrueBranch()
                                       : op.getFalseBranch());
}

/// An index out of range takes the last branch.
static LogicalResult decideCase(CaseOp op, PatternRewriter &rewriter) {
  auto index = hlo::matchIntegers(op.getIndex());
  if (!index)
    return rewriter.notifyMatchFailure(op, "index is not constant");
  uint64_t last = op->getNumRegions() - 1;
  return takeBranch(rewriter, op,
                    op->getRegion(std::min<uint64_t>(index->front(), last)));
}

/// A value that a loop only passes on is used from outside instead. JAX carries
/// every weight and every dimension variable that way.
static LogicalResult dropInvariantCarries(WhileOp op,
                                          PatternRewriter &rewriter) {
  Block &cond = op.getCond().front(), &body = op.getBody().front();
  Operation *yield = body.getTerminator();
  BitVector invariant(op->getNumOperands());
  for (const auto &[i, init, next, argument] : llvm::enumerate(
           op->getOperands(), yield->getOperands(), body.getArguments()))
    invariant[i] = (next == argument || next == init) &&
                   llvm::all_equal({init.getType(), argument.getType(),
                                    cond.getArgument(i).getType(),
                                    op->getResult(i).getType()});
  if (invariant.none())
    return rewriter.notifyMatchFailure(op, "every carry changes");

  SmallVector<Value> inits;
  SmallVector<Type> types;
  for (auto [i, init] : llvm::enumerate(op->getOperands())) {
    if (invariant[i]) {
      rewriter.replaceAllUsesWith(cond.getArgument(i), init);
      rewriter.replaceAllUsesWith(body.getArgument(i), init);
      continue;
    }
    inits.push_back(init);
    types.push_back(op->getResult(i).getType());
  }
  rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(invariant); });
  auto loop = WhileOp::create(rewriter, op.getLoc(), types, inits);
  for (auto [from, to] : llvm::zip(op->getRegions(), loop->getRegions())) {
    from.front().eraseArguments(invariant);
    rewriter.inlineRegionBefore(from, to, to.end());
  }
  SmallVector<Value> results(op->getOperands());
  for (auto [i, result] :
       llvm::zip(invariant.flip().set_bits(), loop->getResults()))
    results[i] = result;
  rewriter.replaceOp(op, results);
  return success();
}

static LogicalResult dropLoopThatNeverRuns(WhileOp op,
                                           PatternRewriter &rewriter) {
  auto runs =
      hlo::matchIntegers(op.getCond().front().getTerminator()->getOperand(0));
  if (!runs || runs->front() ||
      !llvm::all_of(op.getCond().front(),
                    [](Operation &op) { return isMemoryEffectFree(&op); }) ||
      !llvm::equal(op->getOperandTypes(), op->getResultTypes()))
    return rewriter.notifyMatchFailure(op, "may do something");
  rewriter.replaceOp(op, op->getOperands());
  return success();
}

void hlo::populateControlFlowPatterns(RewritePatternSet &patterns) {
  patterns.add(decideIf).add(decideCase);
  patterns.add(dropInvariantCarries).add(dropLoopThatNeverRuns);
}
