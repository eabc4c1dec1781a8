// Finds dynamic sizes that are equal, to tell broadcasts which of their
// dimensions cannot grow. Any other is lowered to a choice at run time, which
// is no affine access, and so neither fuses nor vectorizes well.

#include "dialects/mhlo/MhloOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/frontend/simplify/Passes.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::mhlo;

namespace mlir::hlo {
#define GEN_PASS_DEF_EQUATESIZESPASS
#include "passes/frontend/simplify/Passes.h.inc"
} // namespace mlir::hlo

namespace {

/// A dimension of a tensor or, with kContent, the number in a scalar tensor.
using Size = std::pair<Value, int64_t>;
constexpr int64_t kContent = -1;

int64_t getRank(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getRank() : -1;
}

/// The size that the only element of `scalar` holds.
Size getContent(Value scalar) {
  while (Operation *op = scalar.getDefiningOp()) {
    if (auto query = dyn_cast<GetDimensionSizeOp>(op))
      return {query.getOperand(), query.getDimension()};
    bool widens = isa<ConvertOp>(op) &&
                  getElementTypeOrSelf(op->getOperand(0)).isSignlessInteger() &&
                  getElementTypeOrSelf(scalar).isSignlessInteger(64);
    if (!isa<ReshapeOp>(op) && !widens)
      break;
    scalar = op->getOperand(0);
  }
  return {scalar, kContent};
}

class SizeClasses {
public:
  /// `isCertain` says that the op runs whenever the ops after it do. Only then
  /// does it prove that sizes of its different operands are equal.
  void visit(Operation *op, bool isCertain) {
    TypeSwitch<Operation *>(op)
        .Case<DynamicReshapeOp, DynamicIotaOp>([&](auto) { readShape(op); })
        .Case([&](DynamicBroadcastInDimOp op) { readShape(op), annotate(op); })
        .Case([&](TransposeOp op) {
          inherit(op, 0, op.getOperand(), hlo::getInts(op.getPermutation()));
        })
        .Case([&](ReduceOp op) {
          Value input = op.getInputs().front();
          for (Value result : op.getResults())
            inherit(result, 0, input,
                    getOthers(input, hlo::getInts(op.getDimensions()), {}));
        })
        .Case([&](DotGeneralOp op) { visitDot(op); })
        .Case([&](ConcatenateOp op) {
          for (int64_t dim : getOthers(op, op.getDimension(), {}))
            inherit(op, dim, op->getOperand(0), dim);
        })
        .Case<DynamicUpdateSliceOp, ReverseOp, ScatterOp, SortOp>([&](auto) {
          for (Value result : op->getResults())
            inheritAll(result, op->getOperand(0));
        })
        .Case([&](CustomCallOp op) {
          if (isCertain)
            readAssertion(op);
        })
        .Default([&](auto) { visitElementwise(op, isCertain); });
  }

private:
  static SmallVector<int64_t> getOthers(Value value, ArrayRef<int64_t> some,
                                        ArrayRef<int64_t> more) {
    SmallVector<int64_t> others;
    for (int64_t dim = 0; dim < getRank(value); ++dim)
      if (!llvm::is_contained(some, dim) && !llvm::is_contained(more, dim))
        others.push_back(dim);
    return others;
  }

  /// The dimensions of `result` from `first` on are `dims` of `source`.
  void inherit(Value result, int64_t first, Value source,
               ArrayRef<int64_t> dims) {
    for (int64_t dim : dims)
      classes.unionSets({result, first++}, {source, dim});
  }

  void inheritAll(Value result, Value source) {
    inherit(result, 0, source, getOthers(source, {}, {}));
  }

  void visitElementwise(Operation *op, bool isCertain) {
    if (!op->hasTrait<mlir::OpTrait::Elementwise>() &&
        !isa<SelectOp, ClampOp>(op))
      return;
    for (Value result : op->getResults())
      for (Value operand : op->getOperands())
        if (getRank(operand) == getRank(result)) {
          inheritAll(result, operand);
          if (!isCertain)
            break;
        }
  }

  void visitDot(DotGeneralOp op) {
    DotDimensionNumbersAttr dims = op.getDotDimensionNumbers();
    auto left = llvm::to_vector(dims.getLhsBatchingDimensions());
    left.append(getOthers(op.getLhs(), dims.getLhsBatchingDimensions(),
                          dims.getLhsContractingDimensions()));
    inherit(op, 0, op.getLhs(), left);
    inherit(op, left.size(), op.getRhs(),
            getOthers(op.getRhs(), dims.getRhsBatchingDimensions(),
                      dims.getRhsContractingDimensions()));
  }

  /// The last operand is the result's shape, put together from single sizes.
  void readShape(Operation *op) {
    Value shape = op->getOperands().back();
    auto whole = shape.getDefiningOp<ConcatenateOp>();
    int64_t dim = 0;
    for (Value part : whole ? ValueRange(whole->getOperands()) : shape) {
      auto type = cast<ShapedType>(part.getType());
      if (!type.hasStaticShape())
        return;
      if (type.getNumElements() == 1)
        classes.unionSets({op->getResult(0), dim}, getContent(part));
      dim += type.getNumElements();
    }
  }

  void readAssertion(CustomCallOp op) {
    if (op.getCallTargetName() != "shape_assertion" || !op->getNumOperands())
      return;
    auto test = op->getOperand(0).getDefiningOp<CompareOp>();
    if (test && !getRank(test) &&
        test.getComparisonDirection() == ComparisonDirection::EQ)
      classes.unionSets(getContent(test.getLhs()), getContent(test.getRhs()));
  }

  void annotate(DynamicBroadcastInDimOp op) {
    auto kept = hlo::getInts(op.getKnownNonexpandingDimensionsAttr());
    auto grown = hlo::getInts(op.getKnownExpandingDimensionsAttr());
    size_t known = kept.size();
    auto targets = hlo::getInts(op.getBroadcastDimensions());
    for (int64_t dim : getOthers(op.getOperand(), kept, grown))
      if (classes.isEquivalent({op.getOperand(), dim}, {op, targets[dim]}))
        kept.push_back(dim);
    if (kept.size() != known)
      op.setKnownNonexpandingDimensionsAttr(
          hlo::getDenseList(op.getContext(), kept));
  }

  llvm::EquivalenceClasses<Size> classes;
};

struct EquateSizesPass final : hlo::impl::EquateSizesPassBase<EquateSizesPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SizeClasses classes;
    function.walk([&](Operation *op) {
      if (isa_and_present<MhloDialect>(op->getDialect()))
        classes.visit(op, op->getBlock() == &function.front());
    });
  }
};

} // namespace
