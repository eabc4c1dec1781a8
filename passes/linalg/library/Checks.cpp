// Shape assertions and value checks, which the runtime reports with numbers.

#include "dialects/check/CheckOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/linalg/library/CustomCalls.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::hlo;

static bool isIntegerScalar(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() == 0 && tensor.getElementType().isInteger();
}

LogicalResult hlo::lowerShapeAssertion(ImplicitLocOpBuilder &b,
                                       mhlo::CustomCallOp call,
                                       SymbolTable &symbols) {
  auto message = call->getAttrOfType<StringAttr>("error_message");
  if (!message || call.getNumResults() || call.getInputs().empty() ||
      !llvm::all_of(call.getOperandTypes(), isIntegerScalar) ||
      !getElementTypeOrSelf(call.getOperand(0)).isSignlessInteger(1))
    return emitTargetError(call)
           << "needs an error_message, a tensor<i1>, then "
              "0-D integer tensors, and no results";

  Value holds = tensor::ExtractOp::create(b, call.getOperand(0), ValueRange());
  auto branch = scf::IfOp::create(b, holds, /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.elseBlock());
  SmallVector<Value> numbers;
  for (Value operand : call.getInputs().drop_front())
    numbers.push_back(tensor::ExtractOp::create(
        b, convertElements(b, operand, b.getI64Type()), ValueRange()));
  RuntimeCall failure(b);
  failure.addString(message);
  failure.addInput(tensor::FromElementsOp::create(
      b, RankedTensorType::get(numbers.size(), b.getI64Type()), numbers));
  call.erase();
  return failure.emit("hlo_fail_assertion", symbols);
}

namespace {
/// How far apart two floats may be: by `tolerance`, unless `mostUlps` is set.
struct Bound {
  double tolerance = 0;
  std::optional<uint64_t> mostUlps = std::nullopt;
  uint64_t leastUlps = 0;
};
} // namespace

/// The custom calls have no attributes, so their bounds are fixed.
static std::optional<Bound> getTargetBound(StringRef target) {
  return StringSwitch<std::optional<Bound>>(target)
      .Case("check.expect_eq", Bound())
      .Cases({"check.expect_almost_eq", "check.eq"}, Bound{1e-4})
      .Case("check.expect_close", Bound{0, 3})
      .Default(std::nullopt);
}

bool hlo::isCheckTarget(StringRef target) {
  return getTargetBound(target).has_value();
}

static Bound getBound(Operation *op) {
  return TypeSwitch<Operation *, Bound>(op)
      .Case([](mhlo::CustomCallOp call) {
        return *getTargetBound(call.getCallTargetName());
      })
      .Case<check::ExpectAlmostEqOp, check::ExpectAlmostEqConstOp>(
          [](auto op) { return Bound{op.getTolerance().convertToDouble()}; })
      .Case([](check::ExpectCloseOp op) {
        return Bound{0, op.getMaxUlpDifference(), op.getMinUlpDifference()};
      })
      .Default(Bound());
}

static LogicalResult buildCheck(ImplicitLocOpBuilder &b,
                                const Twine &sourceLocation, Value actual,
                                Value expected, Bound bound,
                                SymbolTable &symbols) {
  Type element = getElementTypeOrSelf(actual);
  if (isa<ComplexType>(element)) {
    auto checkPart = [&](StringRef part, auto take) {
      Value actualPart = take(actual);
      return succeeded(buildCheck(b, sourceLocation + part, actualPart,
                                  take(expected), bound, symbols));
    };
    return success(
        checkPart(" (real part)",
                  [&](Value x) { return mhlo::RealOp::create(b, x); }) &&
        checkPart(" (imaginary part)",
                  [&](Value x) { return mhlo::ImagOp::create(b, x); }));
  }

  auto floats = dyn_cast<FloatType>(element);
  RuntimeCall call(b);
  call.addString(sourceLocation.str());
  for (Value x : {actual, expected})
    call.addInput(
        convertElements(b, x, floats ? Type(b.getF64Type()) : b.getI64Type()));
  if (!floats)
    return call.emit("hlo_check_equal", symbols);
  if (!bound.mostUlps) {
    call.addDouble(bound.tolerance);
    return call.emit("hlo_check_within", symbols);
  }
  call.addInteger(bound.leastUlps);
  call.addInteger(*bound.mostUlps);
  call.addInteger(floats.getFPMantissaWidth() - 1);
  call.addInteger(APFloat::semanticsMinExponent(floats.getFloatSemantics()));
  return call.emit("hlo_check_ulps", symbols);
}

LogicalResult hlo::lowerCheck(ImplicitLocOpBuilder &b, Operation *op,
                              SymbolTable &symbols) {
  auto call = dyn_cast<mhlo::CustomCallOp>(op);
  std::string sourceLocation =
      (call ? call.getCallTargetName() : op->getName().getStringRef()).str();
  SmallVector<Value> operands = op->getOperands();
  if (auto literal = op->getAttrOfType<ElementsAttr>("value"); literal && !call)
    operands.push_back(mhlo::ConstantOp::create(b, literal));

  // Only check.eq has a result, and a failure never gets as far as that.
  auto flag = RankedTensorType::get({}, b.getI1Type());
  if (operands.size() != 2 ||
      !llvm::all_of(ValueRange(operands).getTypes(),
                    llvm::IsaPred<RankedTensorType>) ||
      !tensor::CastOp::areCastCompatible(operands[0].getType(),
                                         operands[1].getType()) ||
      !isa<IntegerType, FloatType, ComplexType>(
          getElementTypeOrSelf(operands[0])) ||
      llvm::any_of(op->getResultTypes(), [&](Type t) { return t != flag; }))
    return op->emitError() << "'" << sourceLocation
                           << "' needs two tensors of numbers of one type";

  if (auto location = op->getLoc()->findInstanceOf<FileLineColLoc>())
    sourceLocation += llvm::formatv(
        " at {0}:{1}", location.getFilename().getValue(), location.getLine());
  if (failed(buildCheck(b, sourceLocation, operands[0], operands[1],
                        getBound(op), symbols)))
    return failure();
  for (Value result : op->getResults())
    result.replaceAllUsesWith(
        mhlo::ConstantOp::create(b, DenseElementsAttr::get(flag, true)));
  op->erase();
  return success();
}
