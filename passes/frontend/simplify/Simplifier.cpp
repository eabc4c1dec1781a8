// An op is visited after the ops that feed it have settled, so one walk finds
// nearly all that the greedy driver would, at a fraction of its cost.

#include "passes/frontend/simplify/Simplifier.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "passes/frontend/simplify/Rules.h"

using namespace mlir;
using namespace mlir::hlo;

namespace {

/// Makes ops that compute the same thing one key of a set.
struct Computation : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    return OperationEquivalence::computeHash(
        op, OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue,
        OperationEquivalence::IgnoreLocations);
  }
  static bool isEqual(Operation *lhs, Operation *rhs) {
    auto isOp = [](Operation *key) {
      return key != getEmptyKey() && key != getTombstoneKey();
    };
    return lhs == rhs ||
           (isOp(lhs) && isOp(rhs) && lhs->getName() == rhs->getName() &&
            OperationEquivalence::isEquivalentTo(
                lhs, rhs, OperationEquivalence::IgnoreLocations));
  }
};

bool isDynamic(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

/// Fills in `{0}`, `{1}` and so on from the operands after the first.
std::string formatAssertion(mhlo::CustomCallOp op) {
  auto format = op->getAttrOfType<StringAttr>("error_message");
  StringRef rest = format ? format.getValue() : "a shape assertion failed";
  std::string message;
  while (!rest.empty()) {
    StringRef after = rest;
    unsigned index;
    if (after.consume_front("{") && !after.consumeInteger(10, index) &&
        after.consume_front("}") && index < op->getNumOperands() - 1) {
      auto value = matchIntegers(op->getOperand(index + 1));
      message +=
          value && value->size() == 1 ? std::to_string(value->front()) : "?";
      rest = after;
    } else {
      message += rest.front();
      rest = rest.drop_front();
    }
  }
  return message;
}

FrozenRewritePatternSet getPatterns(MLIRContext *context,
                                    const SimplifierOptions &options) {
  RewritePatternSet patterns(context);
  if (options.rewrite) {
    populateArithmeticPatterns(patterns);
    populateMovementPatterns(patterns);
  }
  // Sizes reach the body of a loop only once they are no longer carried.
  if (options.rewrite || options.refine || options.foldLimit)
    populateControlFlowPatterns(patterns);
  if (options.makeStatic)
    populateDynamismPatterns(patterns);
  return patterns;
}

class Simplifier {
public:
  Simplifier(MLIRContext *context, const SimplifierOptions &options)
      : options(options), rewriter(context),
        patterns(getPatterns(context, options)), applicator(patterns),
        dialect(context->getLoadedDialect<mhlo::MhloDialect>()) {
    applicator.applyDefaultCostModel();
  }

  LogicalResult visitFunction(func::FuncOp function);

private:
  enum class Outcome { Settled, Changed, Failed };

  LogicalResult visitRegions(Operation *op);
  LogicalResult visitBlock(Block &block);
  Outcome visit(Operation *op);
  bool rewrite(Operation *op);
  bool fold(Operation *op);
  Outcome checkAssertion(mhlo::CustomCallOp op);
  LogicalResult refineCarries(mhlo::WhileOp loop);
  void refineSignature(func::FuncOp function);
  void eraseDeadOps(Block &block) const;

  const SimplifierOptions &options;
  PatternRewriter rewriter;
  FrozenRewritePatternSet patterns;
  PatternApplicator applicator;
  Dialect *dialect;
  /// Set once the function has shown a dynamic type. From then on an op may be
  /// at odds with what is learnt of sizes, and is verified before use.
  bool sawDynamic = false;
};

} // namespace

LogicalResult Simplifier::visitFunction(func::FuncOp function) {
  sawDynamic = false;
  if (failed(visitRegions(function)))
    return failure();
  if (options.refine && llvm::any_of(function.getResultTypes(), isDynamic))
    refineSignature(function);
  return success();
}

void Simplifier::refineSignature(func::FuncOp function) {
  if (!function.getBody().hasOneBlock() ||
      !function.symbolKnownUseEmpty(function->getParentOp()))
    return;
  Operation *exit = function.front().getTerminator();
  for (OpOperand &result : exit->getOpOperands()) {
    Value cast = result.get();
    result.set(skipCast(cast));
    if (cast.use_empty())
      cast.getDefiningOp()->erase();
  }
  function.setType(rewriter.getFunctionType(function.getArgumentTypes(),
                                            exit->getOperandTypes()));
}

LogicalResult Simplifier::visitRegions(Operation *op) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (failed(visitBlock(block)))
        return failure();
  return success();
}

LogicalResult Simplifier::visitBlock(Block &block) {
  // Equal ops merge only within a block: a loop that shared a broadcast with
  // the code before it would have to read it from memory.
  DenseSet<Operation *, Computation> known;
  // A rewrite puts its ops after the last one that has settled.
  for (Operation *settled = nullptr;;) {
    auto next = settled ? std::next(settled->getIterator()) : block.begin();
    if (next == block.end())
      break;
    Operation *op = &*next;
    Outcome outcome = visit(op);
    if (outcome == Outcome::Failed)
      return failure();
    if (outcome == Outcome::Changed)
      continue;
    if (options.rewrite && op->getDialect() == dialect && op->getNumResults() &&
        isMemoryEffectFree(op)) {
      if (auto [first, isNew] = known.insert(op); !isNew) {
        rewriter.replaceOp(op, *first);
        continue;
      }
    }
    settled = op;
  }
  eraseDeadOps(block);
  return success();
}

void Simplifier::eraseDeadOps(Block &block) const {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if ((options.trustEffects || !isa<mhlo::WhileOp, mhlo::CustomCallOp>(op)) &&
        isOpTriviallyDead(&op))
      op.erase();
}

Simplifier::Outcome Simplifier::visit(Operation *op) {
  bool isMhlo = op->getDialect() == dialect;
  bool hasDynamicResult = llvm::any_of(op->getResultTypes(), isDynamic);
  sawDynamic |= hasDynamicResult;
  if (options.refine && sawDynamic)
    refineOperands(op);
  if (op->getNumRegions()) {
    // Branches that are not taken, and carries that stay, go first.
    if (isMhlo && rewrite(op))
      return Outcome::Changed;
    auto loop = dyn_cast<mhlo::WhileOp>(op);
    if (loop && options.refine && hasDynamicResult &&
        failed(refineCarries(loop)))
      return Outcome::Failed;
    if (failed(visitRegions(op)))
      return Outcome::Failed;
  }
  if (options.refine && hasDynamicResult) {
    refineResultTypes(op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        eraseDeadOps(block);
  }
  if (sawDynamic && failed(op->getName().verifyInvariants(op)))
    return Outcome::Failed;
  if (!isMhlo)
    return Outcome::Settled;
  if (auto call = dyn_cast<mhlo::CustomCallOp>(op))
    if (options.checkAssertions &&
        call.getCallTargetName() == "shape_assertion")
      return checkAssertion(call);
  return rewrite(op) ? Outcome::Changed : Outcome::Settled;
}

bool Simplifier::rewrite(Operation *op) {
  // A branch that replaced its op would not inherit the op's attributes.
  if (op->getNumRegions() && isAnnotated(op))
    return false;
  rewriter.setInsertionPoint(op);
  if (Value equal = options.rewrite ? findEqualValue(op) : Value()) {
    rewriter.replaceOp(op, equal);
    return true;
  }
  return fold(op) || succeeded(applicator.matchAndRewrite(op, rewriter));
}

bool Simplifier::fold(Operation *op) {
  if (!options.foldLimit || op->getNumResults() != 1 || op->getNumRegions() ||
      isAnnotated(op))
    return false;
  SmallVector<DenseElementsAttr> operands;
  bool hasFloats = !getElementTypeOrSelf(op->getResult(0)).isInteger();
  for (Value operand : op->getOperands()) {
    DenseElementsAttr &value = operands.emplace_back();
    if (isa<mhlo::GetDimensionSizeOp>(op))
      break;
    hasFloats |= !getElementTypeOrSelf(operand).isInteger();
    if (matchPattern(operand, m_Constant(&value)))
      continue;
    Attribute splat = matchSplat(operand);
    if (!splat || isDynamic(operand.getType()))
      return false;
    value = DenseElementsAttr::get(cast<ShapedType>(operand.getType()), splat);
  }
  if (hasFloats && !options.foldFloats)
    return false;
  DenseElementsAttr result = evaluate(
      op, operands, hasFloats ? options.floatFoldLimit : options.foldLimit);
  if (!result)
    return false;
  if (result.getNumElements() <= options.foldLimit) {
    rewriter.replaceOpWithNewOp<mhlo::ConstantOp>(op, result);
    return true;
  }
  if (isa<mhlo::BroadcastInDimOp>(op))
    return false;
  Value scalar = mhlo::ConstantOp::create(
      rewriter, op->getLoc(),
      result.resizeSplat(result.getType().clone(ArrayRef<int64_t>())));
  rewriter.replaceOpWithNewOp<mhlo::BroadcastInDimOp>(
      op, result.getType(), scalar, rewriter.getI64TensorAttr({}));
  return true;
}

Simplifier::Outcome Simplifier::checkAssertion(mhlo::CustomCallOp op) {
  auto holds =
      op->getNumOperands() ? matchIntegers(op->getOperand(0)) : std::nullopt;
  if (!holds || holds->size() != 1 || op->getNumResults())
    return Outcome::Settled;
  if (holds->front()) {
    op.erase();
    return Outcome::Changed;
  }
  // Anywhere else, it may never be reached.
  if (!isa<func::FuncOp>(op->getParentOp()) ||
      !op->getBlock()->isEntryBlock() ||
      !cast<func::FuncOp>(op->getParentOp()).isPublic())
    return Outcome::Settled;
  emitError(op.getLoc(), formatAssertion(op));
  return Outcome::Failed;
}

/// `loose`, with the sizes that `first` and `next` have in common.
static Type keepSharedSizes(Type first, Type next, Type loose) {
  auto lhs = cast<RankedTensorType>(first);
  auto rhs = dyn_cast<RankedTensorType>(next);
  if (!rhs || lhs.getRank() != rhs.getRank())
    return loose;
  SmallVector<int64_t> shared;
  for (auto [size, other] : llvm::zip(lhs.getShape(), rhs.getShape()))
    shared.push_back(size == other ? size : ShapedType::kDynamic);
  return mergeShape(loose, shared);
}

/// Supposes that each carry keeps the sizes that it starts with, tries that on
/// a copy of the loop, and withdraws what the body does not bear out.
LogicalResult Simplifier::refineCarries(mhlo::WhileOp loop) {
  SmallVector<Type> declared(loop.getBody().getArgumentTypes()), supposed;
  for (auto [type, init] : llvm::zip_equal(declared, loop->getOperands())) {
    auto first = dyn_cast<RankedTensorType>(skipCast(init).getType());
    supposed.push_back(first ? mergeShape(type, first.getShape()) : type);
  }
  auto suppose = [&](mhlo::WhileOp loop) {
    for (Region &region : loop->getRegions())
      for (auto [argument, type] : llvm::zip(region.getArguments(), supposed))
        refineType(argument, type);
  };
  while (supposed != declared) {
    rewriter.setInsertionPoint(loop);
    OwningOpRef<mhlo::WhileOp> trial =
        cast<mhlo::WhileOp>(rewriter.clone(*loop));
    suppose(*trial);
    if (failed(visitRegions(*trial)))
      return failure();
    SmallVector<Type> before = supposed;
    Operation *yield = trial->getBody().front().getTerminator();
    for (auto [type, next, loose] :
         llvm::zip_equal(supposed, yield->getOperands(), declared))
      if (type != loose)
        type = keepSharedSizes(type, skipCast(next).getType(), loose);
    if (supposed == before) {
      suppose(loop);
      break;
    }
  }
  return success();
}

LogicalResult hlo::simplify(ModuleOp module, const SimplifierOptions &options) {
  UserAttributeTracker tracker;
  if (failed(tracker.markOps(module)))
    return failure();
  Simplifier simplifier(module.getContext(), options);
  WalkResult result =
      module.walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
        return failed(simplifier.visitFunction(function))
                   ? WalkResult::interrupt()
                   : WalkResult::skip();
      });
  if (result.wasInterrupted())
    return failure();
  return tracker.restoreAttributes(module, /*erasesDeadCode=*/true);
}
