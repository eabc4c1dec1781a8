#include "passes/linalg/Lowerings.h"

#include "passes/linalg/SignlessTypes.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

bool lowering::canLower(TypeRange types) {
  return llvm::all_of(types, [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return isa<mhlo::TokenType>(type);
    return isa<IntegerType, IndexType, FloatType, ComplexType>(
        tensor.getElementType());
  });
}

bool lowering::isArithmeticOnTensors(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         op->getNumResults() == 1 &&
         isa<RankedTensorType>(op->getResult(0).getType()) &&
         mlir::OpTrait::hasElementwiseMappableTraits(op) &&
         llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>);
}

bool lowering::isLoweredToLinalg(Operation *op) {
  return isa_and_present<mhlo::MhloDialect>(op->getDialect()) ||
         isArithmeticOnTensors(op);
}

SmallVector<Type> lowering::getElementTypes(ValueRange tensors) {
  SmallVector<Type> elements;
  for (Value tensor : tensors)
    elements.push_back(getElementTypeOrSelf(tensor));
  return elements;
}

void lowering::explainRefusal(Operation *op, StringRef reason) {
  emitWarning(op->getLoc())
      << "'" << op->getName() << "' is not lowered, since it " << reason;
}

static bool computesNothing(Operation *op) {
  return op->getNumResults() > 0 &&
         llvm::all_of(op->getResultTypes(),
                      [](Type type) {
                        auto tensor = dyn_cast<RankedTensorType>(type);
                        return tensor && tensor.hasStaticShape() &&
                               tensor.getNumElements() == 0;
                      }) &&
         isMemoryEffectFree(op);
}

static bool takesScalars(Region &body) {
  return body.empty() || llvm::all_of(body.getArguments(), [](Value argument) {
           auto type = dyn_cast<RankedTensorType>(argument.getType());
           return type && type.getRank() == 0;
         });
}

/// Copies the `values` that the lowering of `op`, which follows `previous`, has
/// only passed on, so that some op can take the attributes of `op`. A fill is
/// copied too, since the lowerings of its consumers would look through it.
static void copyForwardedValues(LinalgBuilder &b, Operation *op,
                                Operation *previous, Values &values) {
  DenseSet<Operation *> created;
  for (Operation *each = op->getPrevNode(); each != previous;
       each = each->getPrevNode())
    if (!isa<linalg::FillOp, UnrealizedConversionCastOp>(each))
      created.insert(each);
  for (Value &value : values)
    if (!created.contains(value.getDefiningOp()) && !isEmpty(value))
      value = b.map(value, getElementTypeOrSelf(value),
                    [](ValueRange elements) { return elements[0]; });
}

namespace {
class LoweringPattern final : public ConversionPattern {
public:
  using Pattern::MatchAnyOpTypeTag;

  template <typename Root>
  LoweringPattern(const Lowerings &set, Root root, Lowerings::Function lower)
      : ConversionPattern(set.converter, root, set.benefit,
                          set.patterns.getContext()),
        lower(std::move(lower)), explains(set.isLastResort && getRootKind()) {
    // A region that is not scalar code brings its ops along.
    setHasBoundedRewriteRecursion();
  }

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    auto refuse = [&](StringRef reason) {
      if (explains)
        explainRefusal(op, reason);
      return rewriter.notifyMatchFailure(op, reason);
    };
    if (!isLoweredToLinalg(op))
      return rewriter.notifyMatchFailure(op, "is already an upstream op");
    if (!canLower(op->getOperandTypes()) || !canLower(op->getResultTypes()))
      return refuse("has an unranked, quantized or tuple type");

    if (!llvm::all_of(op->getRegions(), takesScalars))
      return refuse("has a body on whole tensors");

    LinalgBuilder b(rewriter, op->getLoc());
    Lowered lowered{Values()};
    Operation *previous = op->getPrevNode();
    if (computesNothing(op)) {
      for (Type result : op->getResultTypes()) {
        auto type = cast<RankedTensorType>(getSignlessType(result));
        lowered.values.push_back(
            b.empty(Indices(type.getShape()), type.getElementType()));
      }
    } else {
      lowered = lower(b, op, llvm::map_to_vector(operands, [&](Value operand) {
                        return b.toSignless(operand);
                      }));
    }
    if (!lowered.refusal.empty())
      return refuse(lowered.refusal);

    if (hasSchedule(op) || getFusionMode(op) == FusionMode::Never)
      copyForwardedValues(b, op, previous, lowered.values);
    for (auto [value, type] :
         llvm::zip_equal(lowered.values, op->getResultTypes()))
      value = b.castTo(value, getSignlessType(type));
    rewriter.replaceOp(op, ValueRange(lowered.values));
    return success();
  }

private:
  Lowerings::Function lower;
  bool explains;
};
} // namespace

void Lowerings::add(StringRef opName, Function lower) {
  if (opName.empty())
    patterns.add<LoweringPattern>(*this, LoweringPattern::MatchAnyOpTypeTag(),
                                  std::move(lower));
  else
    patterns.add<LoweringPattern>(*this, opName, std::move(lower));
}
