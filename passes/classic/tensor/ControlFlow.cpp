// The passes on mhlo's regions: to branches, to scf.for, and sinking constants.

#include "dialects/mhlo/MhloOps.h"
#include "passes/classic/tensor/Passes.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LEGALIZECONTROLFLOWPASS
#define GEN_PASS_DEF_CONTROLFLOWTOSCFPASS
#define GEN_PASS_DEF_SINKCONSTANTSTOCONTROLFLOWPASS
#include "passes/classic/tensor/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static Value extractScalar(OpBuilder &builder, Location loc, Value tensor) {
  return tensor::ExtractOp::create(builder, loc, tensor, ValueRange());
}

static SmallVector<Value> castShapes(OpBuilder &builder, Location loc,
                                     ValueRange values, TypeRange types) {
  SmallVector<Value> results;
  for (auto [value, type] : llvm::zip_equal(values, types))
    results.push_back(castShape(builder, loc, value, type));
  return results;
}

//===----------------------------------------------------------------------===//
// To branches
//===----------------------------------------------------------------------===//

/// Ends the builder's block with a jump to `target`.
static void jump(OpBuilder &builder, Location loc, Block *target,
                 ValueRange values) {
  cf::BranchOp::create(
      builder, loc, target,
      castShapes(builder, loc, values, target->getArgumentTypes()));
}

static void replaceReturnByJump(RewriterBase &rewriter, Block *block,
                                Block *target) {
  Operation *terminator = block->getTerminator();
  rewriter.setInsertionPoint(terminator);
  jump(rewriter, terminator->getLoc(), target, terminator->getOperands());
  rewriter.eraseOp(terminator);
}

static void inlineAsBlocks(RewriterBase &rewriter, Operation *op) {
  Location loc = op->getLoc();
  Block *after =
      rewriter.splitBlock(op->getBlock(), std::next(op->getIterator()));
  for (Value result : op->getResults())
    after->addArgument(result.getType(), loc);
  SmallVector<Block *> blocks;
  for (Region &region : op->getRegions()) {
    blocks.push_back(&region.front());
    rewriter.inlineRegionBefore(region, after);
  }

  rewriter.setInsertionPointAfter(op);
  if (isa<mhlo::WhileOp>(op)) {
    Block *test = blocks[0], *body = blocks[1];
    jump(rewriter, loc, test, op->getOperands());
    replaceReturnByJump(rewriter, body, test);
    Operation *terminator = test->getTerminator();
    rewriter.setInsertionPoint(terminator);
    ValueRange state = test->getArguments();
    rewriter.replaceOpWithNewOp<cf::CondBranchOp>(
        terminator, extractScalar(rewriter, loc, terminator->getOperand(0)),
        body, castShapes(rewriter, loc, state, body->getArgumentTypes()), after,
        castShapes(rewriter, loc, state, after->getArgumentTypes()));
  } else {
    Value selector = extractScalar(rewriter, loc, op->getOperand(0));
    if (isa<mhlo::IfOp>(op)) {
      cf::CondBranchOp::create(rewriter, loc, selector, blocks[0], blocks[1]);
    } else {
      // The last branch also takes each index that is out of range.
      auto cases = llvm::to_vector(llvm::seq<int32_t>(blocks.size() - 1));
      cf::SwitchOp::create(rewriter, loc, selector, blocks.back(), ValueRange(),
                           cases, ArrayRef(blocks).drop_back(),
                           SmallVector<ValueRange>(cases.size()));
    }
    for (Block *block : blocks)
      replaceReturnByJump(rewriter, block, after);
  }
  rewriter.replaceOp(op, after->getArguments());
}

//===----------------------------------------------------------------------===//
// To scf.for
//===----------------------------------------------------------------------===//

namespace {
/// A loop `for (i = ...; i < limit; i += step)`.
struct CountedLoop {
  /// The position of `i` in the loop's state.
  unsigned counter;
  /// A constant, or a value from outside the loop.
  Value limit;
  int64_t step;
  /// Whether `i` takes the values that an index would: it is signed, and does
  /// not wrap round.
  bool actsAsIndex;
};
} // namespace

static std::optional<CountedLoop> matchCountedLoop(mhlo::WhileOp loop) {
  Block &test = loop.getCond().front(), &body = loop.getBody().front();
  Operation *yield = body.getTerminator();
  auto compare =
      test.getTerminator()->getOperand(0).getDefiningOp<mhlo::CompareOp>();
  if (!compare ||
      compare.getComparisonDirection() != mhlo::ComparisonDirection::LT ||
      !llvm::all_of(llvm::make_pointer_range(test), isMemoryEffectFree) ||
      body.getArgumentTypes() != loop->getOperandTypes() ||
      yield->getOperandTypes() != loop->getOperandTypes() ||
      loop->getResultTypes() != loop->getOperandTypes())
    return std::nullopt;

  auto counter = dyn_cast<BlockArgument>(compare.getLhs());
  auto type = dyn_cast<IntegerType>(getElementTypeOrSelf(compare.getLhs()));
  if (!counter || counter.getOwner() != &test || !type)
    return std::nullopt;
  unsigned position = counter.getArgNumber();

  Value limit = compare.getRhs();
  auto carried = dyn_cast<BlockArgument>(limit);
  if (carried && carried.getOwner() == &test) {
    unsigned index = carried.getArgNumber();
    if (yield->getOperand(index) != body.getArgument(index))
      return std::nullopt;
    limit = loop->getOperand(index);
  } else if (limit.getParentBlock() == &test &&
             !matchPattern(limit, m_Constant())) {
    return std::nullopt;
  }

  auto add = yield->getOperand(position).getDefiningOp<mhlo::AddOp>();
  Value previous = body.getArgument(position);
  APInt step, bound;
  if (!add || !llvm::is_contained(add->getOperands(), previous) ||
      !matchPattern(add.getLhs() == previous ? add.getRhs() : add.getLhs(),
                    m_ConstantInt(&step)) ||
      !step.isStrictlyPositive())
    return std::nullopt;

  bool wraps = !step.isOne();
  if (matchPattern(limit, m_ConstantInt(&bound)))
    (void)bound.sadd_ov(step - 1, wraps);
  return CountedLoop{position, limit, step.getSExtValue(),
                     type.isSignless() && !wraps};
}

static Value toIndex(OpBuilder &builder, Location loc, Value tensor) {
  if (getElementTypeOrSelf(tensor).isUnsignedInteger())
    tensor = convert(tensorExpr(builder, loc, tensor), builder.getI64Type());
  return arith::IndexCastOp::create(builder, loc, builder.getIndexType(),
                                    extractScalar(builder, loc, tensor));
}

/// Moves the body of `from` to the end of that of `to`.
static void moveBody(RewriterBase &rewriter, mhlo::WhileOp from, scf::ForOp to,
                     ValueRange state) {
  rewriter.mergeBlocks(&from.getBody().front(), to.getBody(), state);
  Operation *yield = &to.getBody()->back();
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield->getOperands());
}

static void convertToFor(RewriterBase &rewriter, mhlo::WhileOp loop,
                         CountedLoop counted) {
  Location loc = loop.getLoc();
  Value first = loop->getOperand(counted.counter);
  Value lower = toIndex(rewriter, loc, first);
  Value upper = toIndex(rewriter, loc, counted.limit);
  Value step = arith::ConstantIndexOp::create(rewriter, loc, counted.step);
  // The counter stays among the carried values, so that its final value is
  // right when the step overshoots the limit or the loop does not run.
  auto result = scf::ForOp::create(rewriter, loc, lower, upper, step,
                                   loop->getOperands());

  rewriter.setInsertionPointToStart(result.getBody());
  SmallVector<Value> state(result.getRegionIterArgs());
  Value counter = arith::IndexCastOp::create(
      rewriter, loc, getElementTypeOrSelf(first), result.getInductionVar());
  state[counted.counter] =
      tensor::FromElementsOp::create(rewriter, loc, first.getType(), counter);
  moveBody(rewriter, loop, result, state);
  rewriter.replaceOp(loop, result);
}

/// An scf.for counts the steps that reach the limit. The loop's own test then
/// repeats it, which happens only if the last step wrapped round.
static void convertToRepeatedFor(RewriterBase &rewriter, mhlo::WhileOp loop,
                                 CountedLoop counted) {
  Location loc = loop.getLoc();
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(rewriter, loc, value);
  };
  auto repeat = scf::WhileOp::create(
      rewriter, loc, loop->getResultTypes(), loop->getOperands(),
      /*beforeBuilder=*/nullptr, /*afterBuilder=*/nullptr);
  rewriter.mergeBlocks(&loop.getCond().front(), repeat.getBeforeBody(),
                       repeat.getBeforeArguments());
  Operation *test = &repeat.getBeforeBody()->back();
  rewriter.setInsertionPoint(test);
  rewriter.replaceOpWithNewOp<scf::ConditionOp>(
      test, extractScalar(rewriter, loc, test->getOperand(0)),
      repeat.getBeforeArguments());

  rewriter.setInsertionPointToStart(repeat.getAfterBody());
  ValueRange state = repeat.getAfterArguments();
  Value lower = toIndex(rewriter, loc, state[counted.counter]);
  Value distance = arith::SubIOp::create(
      rewriter, loc, toIndex(rewriter, loc, counted.limit), lower);
  Value steps =
      arith::CeilDivUIOp::create(rewriter, loc, distance, index(counted.step));
  Value zero = index(0), one = index(1);
  auto lap = scf::ForOp::create(rewriter, loc, zero, steps, one, state);
  scf::YieldOp::create(rewriter, loc, lap.getResults());
  moveBody(rewriter, loop, lap, lap.getRegionIterArgs());
  rewriter.replaceOp(loop, repeat);
}

//===----------------------------------------------------------------------===//
// Sinking constants
//===----------------------------------------------------------------------===//

static void sinkConstants(Region &region, SetVector<Operation *> &originals) {
  DenseMap<Operation *, Operation *> copies;
  SmallVector<OpOperand *> uses;
  visitUsedValuesDefinedAbove(region, region, [&](OpOperand *use) {
    if (matchPattern(use->get(), m_Constant()))
      uses.push_back(use);
  });
  auto builder = OpBuilder::atBlockBegin(&region.front());
  for (OpOperand *use : uses) {
    Operation *constant = use->get().getDefiningOp();
    Operation *&copy = copies[constant];
    if (!copy)
      copy = builder.clone(*constant);
    use->set(copy->getResult(0));
    originals.insert(constant);
  }
}

namespace {
struct LegalizeControlFlowPass final
    : hlo::impl::LegalizeControlFlowPassBase<LegalizeControlFlowPass> {
  void runOnOperation() override {
    // Outer ops come first, which brings the inner ones into the function's own
    // region. The regions of other ops cannot hold several blocks.
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<mhlo::IfOp, mhlo::CaseOp, mhlo::WhileOp>(op))
        return op == getOperation() ? WalkResult::advance()
                                    : WalkResult::skip();
      ops.push_back(op);
      return WalkResult::advance();
    });
    IRRewriter rewriter(&getContext());
    for (Operation *op : ops)
      inlineAsBlocks(rewriter, op);
  }
};

struct ControlFlowToScfPass final
    : hlo::impl::ControlFlowToScfPassBase<ControlFlowToScfPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](mhlo::WhileOp loop) {
      std::optional<CountedLoop> counted = matchCountedLoop(loop);
      if (!counted)
        return;
      rewriter.setInsertionPoint(loop);
      if (counted->limit.getParentRegion() == &loop.getCond())
        rewriter.moveOpBefore(counted->limit.getDefiningOp(), loop);
      if (counted->actsAsIndex)
        convertToFor(rewriter, loop, *counted);
      else
        convertToRepeatedFor(rewriter, loop, *counted);
    });
  }
};

struct SinkConstantsToControlFlowPass final
    : hlo::impl::SinkConstantsToControlFlowPassBase<
          SinkConstantsToControlFlowPass> {
  void runOnOperation() override {
    SetVector<Operation *> originals;
    getOperation().walk([&](Operation *op) {
      if (isa_and_nonnull<mhlo::MhloDialect>(op->getDialect()))
        for (Region &region : op->getRegions())
          if (!region.empty())
            sinkConstants(region, originals);
    });
    for (Operation *constant : originals)
      if (constant->use_empty())
        constant->erase();
  }
};
} // namespace
