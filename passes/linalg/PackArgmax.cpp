#include "dialects/mhlo/MhloOps.h"
#include "passes/linalg/Passes.h"
#include "passes/linalg/scalar/TensorExpr.h"
#include "passes/support/UserAttributes.h"

#include <cmath>

namespace mlir::hlo {
#define GEN_PASS_DEF_PACKARGMAXPASS
#include "passes/linalg/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

namespace {
/// What a value of a reduction's body holds in one trial.
struct TrialValue {
  enum class Kind : uint8_t { Element, Index, Condition } kind;
  double number;
};
using TrialValues = DenseMap<Value, TrialValue>;
} // namespace

static bool evaluateComparison(mhlo::ComparisonDirection direction, double x,
                               double y) {
  using enum mhlo::ComparisonDirection;
  return direction == EQ   ? x == y
         : direction == NE ? x != y
         : direction == GE ? x >= y
         : direction == GT ? x > y
         : direction == LE ? x <= y
                           : x < y;
}

/// Gives nothing unless only the order of its operands decides `op`'s result.
static std::optional<TrialValue> evaluateOnOrder(Operation *op,
                                                 const TrialValues &values) {
  using Kind = TrialValue::Kind;
  if (op->getNumOperands() < 2 ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return values.contains(operand); }))
    return std::nullopt;
  TrialValue x = values.at(op->getOperands().take_back(2)[0]);
  TrialValue y = values.at(op->getOperands().back());
  if (x.kind != y.kind)
    return std::nullopt;
  if (isa<mhlo::SelectOp>(op))
    return values.at(op->getOperand(0)).number ? x : y;
  if (auto compare = dyn_cast<mhlo::CompareOp>(op)) {
    Type element = getElementTypeOrSelf(compare.getLhs());
    if (compare.getCompareType() == mhlo::ComparisonType::TOTALORDER ||
        (compare.getCompareType() == mhlo::ComparisonType::UNSIGNED &&
         !element.isUnsignedInteger()))
      return std::nullopt;
    return TrialValue{Kind::Condition, static_cast<double>(evaluateComparison(
                                           compare.getComparisonDirection(),
                                           x.number, y.number))};
  }
  bool isCondition = x.kind == Kind::Condition;
  if (isa<mhlo::MaxOp>(op) || (isCondition && isa<mhlo::OrOp>(op)))
    return std::isnan(x.number) || x.number > y.number ? x : y;
  if (isa<mhlo::MinOp>(op) || (isCondition && isa<mhlo::AndOp>(op)))
    return std::isnan(x.number) || x.number < y.number ? x : y;
  return std::nullopt;
}

/// Whether `body` keeps the first NaN, or else the first element for which
/// `sign` times the element is largest. It is run on each order of two.
static bool selectsFirstExtremum(Block &body, double sign, bool isFloat) {
  using Kind = TrialValue::Kind;
  SmallVector<double, 3> numbers = {0, 1};
  if (isFloat)
    numbers.push_back(NAN);
  for (double first : numbers) {
    for (double second : numbers) {
      TrialValue arguments[] = {{Kind::Element, first},
                                {Kind::Index, 0},
                                {Kind::Element, second},
                                {Kind::Index, 1}};
      TrialValues values;
      for (BlockArgument argument : body.getArguments())
        values[argument] = arguments[argument.getArgNumber()];
      for (Operation &op : body.without_terminator()) {
        std::optional<TrialValue> result = evaluateOnOrder(&op, values);
        if (!result)
          return false;
        values[op.getResult(0)] = *result;
      }
      bool keepsFirst = std::isnan(first) || sign * first >= sign * second;
      for (OpOperand &result : body.getTerminator()->getOpOperands()) {
        TrialValue expected =
            arguments[result.getOperandNumber() + (keepsFirst ? 0 : 2)];
        auto actual = values.find(result.get());
        if (actual == values.end() || actual->second.kind != expected.kind ||
            std::bit_cast<uint64_t>(actual->second.number) !=
                std::bit_cast<uint64_t>(expected.number))
          return false;
      }
    }
  }
  return true;
}

/// 1 if `init` is the lowest value of its type, -1 if the highest, or else 0.
static int getSearchSign(Value init) {
  DenseElementsAttr known;
  if (!matchPattern(init, m_Constant(&known)) || !known.isSplat())
    return 0;
  if (isa<FloatType>(known.getElementType())) {
    APFloat number = known.getSplatValue<APFloat>();
    return number.isNegInfinity() - number.isPosInfinity();
  }
  APInt number = known.getSplatValue<APInt>();
  return known.getElementType().isUnsignedInteger()
             ? number.isMinValue() - number.isMaxValue()
             : number.isMinSignedValue() - number.isMaxSignedValue();
}

/// Whether each element of `indices` is its position along `dim`.
static bool countsAlong(Value indices, int64_t dim) {
  if (auto broadcast = indices.getDefiningOp<mhlo::BroadcastInDimOp>()) {
    auto dims = broadcast.getBroadcastDimensions().getValues<int64_t>();
    int64_t source = llvm::find(dims, dim) - dims.begin();
    return source < std::ssize(dims) &&
           cast<ShapedType>(broadcast.getOperand().getType())
                   .getDimSize(source) > 1 &&
           countsAlong(broadcast.getOperand(), source);
  }
  auto iota = indices.getDefiningOp<mhlo::IotaOp>();
  return iota && static_cast<int64_t>(iota.getIotaDimension()) == dim;
}

/// Whether `op` gives only the indices of extrema, which fit in one key with
/// them, along an axis that the general lowering would leave scalar.
static bool isPackable(mhlo::ReduceOp op, int64_t dim) {
  constexpr int64_t kMinLength = 64, kMinVectorizedResults = 16;
  auto input = cast<ShapedType>(op.getInputs()[0].getType());
  Type element = input.getElementType();
  Type index = getElementTypeOrSelf(op.getInputs()[1]);
  Block &body = op.getBody().front();
  return input.hasStaticShape() && input.getNumElements() &&
         element.isIntOrFloat() && element.getIntOrFloatBitWidth() >= 8 &&
         element.getIntOrFloatBitWidth() <= 32 &&
         (index.isInteger(32) || index.isInteger(64)) &&
         getElementTypeOrSelf(body.getArgument(0)) == element &&
         getElementTypeOrSelf(body.getArgument(1)) == index &&
         input.getDimSize(dim) >= kMinLength &&
         input.getDimSize(dim) <= INT32_MAX &&
         llvm::product_of(input.getShape().drop_front(dim + 1)) <
             kMinVectorizedResults &&
         op.getResult(0).use_empty() && getUserAttributes(op).empty() &&
         countsAlong(op.getInputs()[1], dim) &&
         matchPattern(op.getInitValues()[1], m_Zero());
}

/// An i64 of 33 bits that is larger for each element that wins over another.
static Expr buildRank(Expr x, int sign) {
  OpBuilder &b = x.getBuilder();
  if (!x.isFloat())
    return sign > 0 ? convert(x, b.getI64Type()) : -convert(x, b.getI64Type());
  constexpr int32_t kInfinityBits = 0x7f800000;
  Expr bits = toBits(convert(x, b.getF32Type())), magnitude = bits & INT32_MAX;
  Expr rank = select(sign > 0 ? bits < 0 : bits >= 0, -magnitude, magnitude);
  return convert(select(magnitude > kInfinityBits, INT32_MAX, rank),
                 b.getI64Type());
}

static void packIndices(mhlo::ReduceOp op, int64_t dim, int sign) {
  constexpr int64_t kIndexBits = 31;
  OpBuilder b(op);
  Expr x = tensorExpr(b, op.getLoc(), op.getInputs()[0]);
  Expr indices = buildIota(x, cast<ShapedType>(x.getType()).getShape(),
                           b.getI64Type(), dim);
  Expr keys = (buildRank(x, sign) << kIndexBits) | (INT32_MAX - indices);
  Value lowest =
      buildConstant(b, op.getLoc(),
                    DenseElementsAttr::get(
                        RankedTensorType::get({}, b.getI64Type()), INT64_MIN));
  Expr result = x.with(op.getResult(1));
  auto reduce = mhlo::ReduceOp::create(
      b, op.getLoc(), TypeRange(result.getType(b.getI64Type())),
      ValueRange(keys.getValue()), ValueRange(lowest), op.getDimensions());
  result.getValue().replaceAllUsesWith(
      convert(INT32_MAX - (x.with(reduce.getResult(0)) & INT32_MAX),
              result.getElementType()));
  Block *body =
      b.createBlock(&reduce.getBody(), {}, {lowest.getType(), lowest.getType()},
                    {op.getLoc(), op.getLoc()});
  Value larger =
      max(x.with(body->getArgument(0)), x.with(body->getArgument(1)));
  mhlo::ReturnOp::create(b, op.getLoc(), larger);
  op.erase();
}

namespace {
struct PackArgmax final : hlo::impl::PackArgmaxPassBase<PackArgmax> {
  void runOnOperation() override {
    getOperation().walk([](mhlo::ReduceOp op) {
      if (op.getNumResults() != 2 || op.getDimensions().size() != 1)
        return;
      int64_t dim = op.getDimensions().getValues<int64_t>()[0];
      if (!isPackable(op, dim))
        return;
      int sign = getSearchSign(op.getInitValues()[0]);
      bool isFloat = isa<FloatType>(getElementTypeOrSelf(op.getInputs()[0]));
      if (sign && selectsFirstExtremum(op.getBody().front(), sign, isFloat))
        packIndices(op, dim, sign);
    });
  }
};
} // namespace
