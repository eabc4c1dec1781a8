// The custom calls of jaxlib's CPU kernels other than LAPACK's.

#include "mlir/IR/TypeUtilities.h"
#include "passes/linalg/library/CustomCalls.h"
#include "passes/linalg/scalar/Convert.h"
#include "passes/linalg/scalar/SpecialFunctions.h"
#include "passes/linalg/scalar/TensorExpr.h"

using namespace mlir;
using namespace mlir::hlo;

/// The operands that hold data, if there are `count` of them and one result.
static FailureOr<SmallVector<Value>> getDataOperands(mhlo::CustomCallOp call,
                                                     const CallShapes &shapes,
                                                     size_t count) {
  if (shapes.inputs.size() != count || call.getNumResults() != 1 ||
      !isa<TensorType>(call.getType(0)))
    return emitTargetError(call)
           << "takes " << count << " tensors and gives one, not "
           << call.getOperandTypes() << " and " << call.getResultTypes();
  return llvm::map_to_vector(shapes.inputs,
                             [](OpOperand *input) { return input->get(); });
}

static ArrayRef<int64_t> getTensorShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

static bool hasCompatibleType(Value tensor, ArrayRef<int64_t> shape,
                              Type element) {
  return getElementTypeOrSelf(tensor) == element &&
         succeeded(verifyCompatibleShape(getTensorShape(tensor), shape));
}

static LogicalResult
replaceWithKernelCall(ImplicitLocOpBuilder &b, mhlo::CustomCallOp call,
                      const CallShapes &shapes, RuntimeCall &external,
                      const Twine &name, SymbolTable &symbols) {
  external.addOutput(shapes.resultSizes[0],
                     getElementTypeOrSelf(call.getType(0)));
  FailureOr<SmallVector<Value>> results = external.emit(name.str(), symbols);
  if (succeeded(results))
    replaceWithCasts(b, call, *results);
  return results;
}

LogicalResult hlo::lowerGammaFunction(ImplicitLocOpBuilder &b,
                                      mhlo::CustomCallOp call) {
  FailureOr<CallShapes> shapes = getCallShapes(b, call);
  if (failed(shapes))
    return failure();
  FailureOr<SmallVector<Value>> inputs = getDataOperands(call, *shapes, 1);
  if (failed(inputs))
    return failure();
  Value operand = inputs->front();
  Type element = getElementTypeOrSelf(operand);
  if (!isa<FloatType>(element) ||
      !hasCompatibleType(call.getResult(0), getTensorShape(operand), element))
    return emitTargetError(call)
           << "takes and gives floats of one type, not " << operand.getType()
           << " and " << call.getType(0);

  // In a map, the formula's constants need no shape.
  auto map = mhlo::MapOp::create(
      b, operand.getType(), operand,
      b.getI64TensorAttr(
          llvm::to_vector(llvm::seq<int64_t>(getTensorShape(operand).size()))));
  Block *body = b.createBlock(&map.getComputation(), {},
                              RankedTensorType::get({}, element), b.getLoc());
  Expr x = widenFloat(tensorExpr(b, b.getLoc(), body->getArgument(0)));
  // At zero jaxlib's digamma has a signed infinity, where chlo's has NaN.
  Expr y = call.getCallTargetName() == "cpu_lgamma_ffi"
               ? special::buildLgamma(x)
               : select(x == 0, -1 / x, special::buildDigamma(x));
  mhlo::ReturnOp::create(b, convert(y, element).getValue());
  b.setInsertionPoint(call);
  replaceWithCasts(b, call, map->getResults());
  return success();
}

/// (lower, diagonal, upper, right-hand sides) -> solutions.
LogicalResult hlo::lowerPerturbedTridiagonalSolve(ImplicitLocOpBuilder &b,
                                                  mhlo::CustomCallOp call,
                                                  SymbolTable &symbols) {
  FailureOr<CallShapes> shapes = getCallShapes(b, call);
  if (failed(shapes))
    return failure();
  FailureOr<SmallVector<Value>> inputs = getDataOperands(call, *shapes, 4);
  if (failed(inputs))
    return failure();
  Value rhs = inputs->back();
  Type element = getElementTypeOrSelf(rhs);
  ArrayRef<int64_t> shape = getTensorShape(rhs);
  std::optional<char> precision = getPrecisionLetter(element);
  if (!precision || shape.size() < 2 ||
      !hasCompatibleType(call.getResult(0), shape, element) ||
      !llvm::all_of(ArrayRef(*inputs).drop_back(), [&](Value diagonal) {
        return hasCompatibleType(diagonal, shape.drop_back(), element);
      }))
    return emitTargetError(call)
           << "takes three diagonals [..., n] and a matrix [..., n, k] of f32, "
              "f64 or complex numbers, and gives such a matrix, not "
           << call.getOperandTypes() << " and " << call.getType(0);

  SmallVector<OpFoldResult> sizes = getSizes(b, rhs);
  RuntimeCall external(b);
  external.addInteger(multiplySizes(b, ArrayRef(sizes).drop_back(2)));
  for (OpFoldResult size : ArrayRef(sizes).take_back(2))
    external.addInteger(size);
  for (Value input : *inputs)
    external.addInput(input);
  return replaceWithKernelCall(
      b, call, *shapes, external,
      "hlo_tridiagonal_solve_perturbed_" + Twine(*precision), symbols);
}

/// (values, row offsets, column indices, vector or matrix) -> product.
LogicalResult hlo::lowerCsrProduct(ImplicitLocOpBuilder &b,
                                   mhlo::CustomCallOp call,
                                   SymbolTable &symbols) {
  FailureOr<CallShapes> shapes = getCallShapes(b, call);
  if (failed(shapes))
    return failure();
  FailureOr<SmallVector<Value>> inputs = getDataOperands(call, *shapes, 4);
  if (failed(inputs))
    return failure();
  Value values = (*inputs)[0], offsets = (*inputs)[1], columns = (*inputs)[2],
        rhs = (*inputs)[3];
  Type element = getElementTypeOrSelf(rhs);
  Type indexType = getElementTypeOrSelf(offsets);
  std::string suffix;
  if (std::optional<char> precision = getPrecisionLetter(element))
    suffix = *precision;
  else if (element.isInteger(32) || element.isInteger(64))
    suffix = "i" + std::to_string(element.getIntOrFloatBitWidth());
  SmallVector<int64_t> resultShape(getTensorShape(rhs));
  if (!resultShape.empty())
    resultShape.front() = ShapedType::kDynamic;
  if (suffix.empty() || resultShape.empty() || !indexType.isInteger() ||
      !hasCompatibleType(values, ShapedType::kDynamic, element) ||
      !hasCompatibleType(offsets, ShapedType::kDynamic, indexType) ||
      !hasCompatibleType(columns, getTensorShape(values), indexType) ||
      !hasCompatibleType(call.getResult(0), resultShape, element))
    return emitTargetError(call)
           << "takes values [nse], offsets [m + 1], columns [nse] and a matrix "
              "[k, n] of 32-bit or 64-bit numbers, and gives [m, n], not "
           << call.getOperandTypes() << " and " << call.getType(0);

  SmallVector<OpFoldResult> sizes = getSizes(b, rhs);
  RuntimeCall external(b);
  external.addInteger(shapes->resultSizes[0].front());
  external.addInteger(sizes.front());
  external.addInteger(multiplySizes(b, ArrayRef(sizes).drop_front()));
  external.addInput(values);
  external.addInput(convertElements(b, offsets, b.getI64Type()));
  external.addInput(convertElements(b, columns, b.getI64Type()));
  external.addInput(rhs);
  return replaceWithKernelCall(b, call, *shapes, external,
                               "hlo_csr_product_" + suffix, symbols);
}
