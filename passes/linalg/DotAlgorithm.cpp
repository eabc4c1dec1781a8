#include "passes/linalg/DotAlgorithm.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/linalg/scalar/TensorExpr.h"
#include "passes/support/RuntimeCall.h"

using namespace mlir;
using namespace mlir::hlo;

static bool isComplex(Type type) {
  return isa<ComplexType>(getElementTypeOrSelf(type));
}

/// Rounds the elements of `tensor` to `precision`. tf32 is stored in f32.
static Value roundTo(ImplicitLocOpBuilder &b, Value tensor, Type precision) {
  if (!precision.isTF32())
    return convertElements(b, tensor, precision);
  if (!getElementTypeOrSelf(tensor).isF64())
    tensor = convertElements(b, tensor, b.getF32Type());
  // With f64's exponent, reduce_precision keeps subnormals.
  constexpr int kExponentBits = 11, kMantissaBits = 10;
  Value rounded = mhlo::ReducePrecisionOp::create(b, tensor.getType(), tensor,
                                                  kExponentBits, kMantissaBits);
  return convertElements(b, rounded, b.getF32Type());
}

/// Applies `formula` to each element. Unlike one on the whole tensor, its
/// constants need no shape.
static Value mapTensorElements(ImplicitLocOpBuilder &b, Value tensor,
                               function_ref<Expr(Expr)> formula) {
  auto type = cast<RankedTensorType>(tensor.getType());
  auto map = mhlo::MapOp::create(
      b, type, tensor,
      b.getI64TensorAttr(llvm::to_vector(llvm::seq(type.getRank()))));
  OpBuilder::InsertionGuard guard(b);
  Value element =
      b.createBlock(&map.getComputation())
          ->addArgument(RankedTensorType::get({}, type.getElementType()),
                        b.getLoc());
  mhlo::ReturnOp::create(
      b, formula(tensorExpr(b, b.getLoc(), element)).getValue());
  return map;
}

/// The f32 `x` rounded to `precision`, but toward zero where it would overflow.
static Expr getLeadingTerm(Expr x, FloatType precision) {
  constexpr unsigned kF32Digits = 24;
  int64_t unit = int64_t{1} << (kF32Digits - precision.getFPMantissaWidth());
  Expr nearest = bitcast((toBits(x) + unit / 2) & -unit, x.getElementType());
  Expr truncated = bitcast(toBits(x) & -unit, x.getElementType());
  return select(isFinite(x), select(isFinite(nearest), nearest, truncated), x);
}

/// Writes `operand` as a sum of `count` terms in `precision`, largest first.
static SmallVector<Value> splitIntoTerms(ImplicitLocOpBuilder &b, Value operand,
                                         FloatType precision, int64_t count) {
  Value rest = convertElements(b, operand, b.getF32Type());
  SmallVector<Value> terms;
  while (std::ssize(terms) + 1 < count) {
    Value term = mapTensorElements(
        b, rest, [&](Expr x) { return getLeadingTerm(x, precision); });
    terms.push_back(roundTo(b, term, precision));
    rest = mhlo::SubtractOp::create(b, rest.getType(), ValueRange{rest, term});
  }
  terms.push_back(roundTo(b, rest, precision));
  return terms;
}

/// The product of `op`, on other operands and with the result type `element`.
static Value buildProduct(ImplicitLocOpBuilder &b, mhlo::DotGeneralOp op,
                          Value lhs, Value rhs, Type element) {
  auto product = cast<mhlo::DotGeneralOp>(b.clone(*op));
  product.removeAlgorithmAttr();
  // The algorithm decides whether TF32 instructions are exact enough.
  Attribute precision = mhlo::PrecisionAttr::get(
      b.getContext(), op.getAlgorithmAttr().getLhsPrecisionType().isTF32()
                          ? mhlo::Precision::DEFAULT
                          : mhlo::Precision::HIGHEST);
  product.setPrecisionConfigAttr(b.getArrayAttr({precision, precision}));
  product->setOperands({lhs, rhs});
  product.getResult().setType(op.getType().clone(element));
  return product;
}

/// Sums the products of the terms i and j with i + j < `count`, smallest first.
static Value buildSplitProduct(ImplicitLocOpBuilder &b, mhlo::DotGeneralOp op,
                               int64_t count) {
  mhlo::DotAlgorithmAttr algorithm = op.getAlgorithmAttr();
  auto precision = cast<FloatType>(algorithm.getLhsPrecisionType());
  SmallVector<Value> lhs = splitIntoTerms(b, op.getLhs(), precision, count);
  SmallVector<Value> rhs = splitIntoTerms(b, op.getRhs(), precision, count);
  auto multiplyTerms = [&](int64_t i, int64_t j) {
    return tensorExpr(
        b, b.getLoc(),
        buildProduct(b, op, lhs[i], rhs[j], algorithm.getAccumulationType()));
  };
  std::optional<Expr> correction;
  for (int64_t order = count - 1; order > 0; --order) {
    for (int64_t i = 0; i <= order; ++i) {
      Expr product = multiplyTerms(i, order - i);
      correction = correction ? *correction + product : product;
    }
  }
  // The later terms of an infinity are NaN.
  Expr leading = multiplyTerms(0, 0);
  Expr isFinite =
      leading.emit<mhlo::IsFiniteOp>(leading.getType(b.getI1Type()), leading);
  return select(isFinite, leading + *correction, leading);
}

LogicalResult hlo::expandDotAlgorithm(mhlo::DotGeneralOp op) {
  mhlo::DotAlgorithmAttr algorithm = op.getAlgorithmAttr();
  SmallVector<Type> types{op.getLhs().getType(), op.getRhs().getType(),
                          op.getType()};
  if (!algorithm || llvm::any_of(types, [](Type type) {
        return isa<quant::QuantizedType>(getElementTypeOrSelf(type));
      }))
    return success();

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Type lhsPrecision = algorithm.getLhsPrecisionType();
  Type rhsPrecision = algorithm.getRhsPrecisionType();
  Type accumulation = algorithm.getAccumulationType();
  int64_t productCount = algorithm.getNumPrimitiveOperations();
  // The nine products of three bf16 terms each sum to the exact f32 product.
  if (productCount == 9) {
    lhsPrecision = rhsPrecision = b.getF32Type();
    productCount = 1;
  }
  if (llvm::any_of(types, isComplex)) {
    if (!isa<Float32Type, Float64Type>(lhsPrecision))
      return op.emitOpError("cannot multiply complex numbers with an algorithm "
                            "whose lhs_precision_type is ")
             << lhsPrecision << "; use f32 or f64";
    lhsPrecision = rhsPrecision = accumulation = ComplexType::get(accumulation);
  }

  Value result;
  if (productCount == 1) {
    Value lhs = roundTo(b, op.getLhs(), lhsPrecision);
    Value rhs = roundTo(b, op.getRhs(), rhsPrecision);
    result = buildProduct(b, op, lhs, rhs, accumulation);
  } else if (productCount == 3 || productCount == 6) {
    result = buildSplitProduct(b, op, /*count=*/productCount == 3 ? 2 : 3);
  } else {
    return op.emitOpError("has an algorithm whose num_primitive_operations is ")
           << productCount << "; use 1, 3, 6 or 9";
  }
  op.replaceAllUsesWith(convertElements(b, result, getElementTypeOrSelf(op)));
  op.erase();
  return success();
}
