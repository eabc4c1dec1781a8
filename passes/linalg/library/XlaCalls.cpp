// XLA's own linear algebra calls, which TensorFlow writes. They follow LAPACK's
// conventions, so each becomes one of JAX's LAPACK calls.

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/linalg/library/CustomCalls.h"
#include "passes/linalg/scalar/TensorExpr.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr StringLiteral kQr = "Qr", kEigh = "Eigh",
                               kHouseholderProduct =
                                   "ProductOfElementaryHouseholderReflectors";

bool hlo::isXlaLinearAlgebraTarget(StringRef target) {
  return target == kQr || target == kEigh || target == kHouseholderProduct;
}

namespace {
struct ResultSpec {
  SmallVector<OpFoldResult> sizes;
  Type element;
};

/// The call of LAPACK that replaces one of XLA's, and the values of the latter.
struct Expansion {
  mhlo::CustomCallOp lapackCall;
  SmallVector<Value> results;
};
} // namespace

/// Creates `lapack_?NAME_ffi`. The values of the first input's rank are
/// matrices, which LAPACK holds in column-major order.
static mhlo::CustomCallOp
createLapackCall(ImplicitLocOpBuilder &b, StringRef name, ValueRange inputs,
                 ArrayRef<ResultSpec> results,
                 ArrayRef<NamedAttribute> settings = {}) {
  auto matrixType = cast<ShapedType>(inputs.front().getType());
  auto getLayout = [&](int64_t rank) -> Attribute {
    auto minorToMajor = llvm::to_vector(llvm::reverse(llvm::seq(rank)));
    if (rank == matrixType.getRank())
      std::swap(minorToMajor[0], minorToMajor[1]);
    return b.getIndexTensorAttr(minorToMajor);
  };
  SmallVector<Value> operands(inputs);
  SmallVector<Type> types;
  SmallVector<int64_t> shapeOperands;
  for (const auto &[sizes, element] : results) {
    types.push_back(
        RankedTensorType::get(decomposeMixedValues(sizes).first, element));
    shapeOperands.push_back(operands.size());
    operands.push_back(createShape(b, sizes));
  }
  auto getLayouts = [&](TypeRange tensorTypes) {
    return b.getArrayAttr(llvm::map_to_vector(tensorTypes, [&](Type type) {
      return getLayout(cast<ShapedType>(type).getRank());
    }));
  };
  char precision = *getPrecisionLetter(matrixType.getElementType());
  NamedAttribute attributes[] = {
      {"call_target_name",
       b.getStringAttr("lapack_" + Twine(precision) + name + "_ffi")},
      {"indices_of_shape_operands", b.getI64TensorAttr(shapeOperands)},
      {"mhlo.backend_config", b.getDictionaryAttr(settings)},
      {"operand_layouts", getLayouts(ValueRange(operands).getTypes())},
      {"result_layouts", getLayouts(types)}};
  return mhlo::CustomCallOp::create(b, types, operands, attributes);
}

/// matrix -> (R with the reflectors below it, their scales).
static Expansion expandQr(ImplicitLocOpBuilder &b, Value matrix) {
  Type element = getElementTypeOrSelf(matrix);
  SmallVector<OpFoldResult> sizes = getSizes(b, matrix), scaleSizes = sizes;
  auto popSize = [&] {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(),
                                           scaleSizes.pop_back_val());
  };
  Value columnCount = popSize(), rowCount = popSize();
  scaleSizes.push_back(
      getAsOpFoldResult(b.createOrFold<arith::MinSIOp>(rowCount, columnCount)));
  auto call = createLapackCall(b, "geqrf", matrix,
                               {{sizes, element}, {scaleSizes, element}});
  return {call, call.getResults()};
}

/// (reflectors, scales) -> Q.
static Expansion expandHouseholderProduct(ImplicitLocOpBuilder &b,
                                          ValueRange inputs) {
  Type element = getElementTypeOrSelf(inputs[0]);
  auto call =
      createLapackCall(b, isa<ComplexType>(element) ? "ungqr" : "orgqr", inputs,
                       ResultSpec{getSizes(b, inputs[0]), element});
  return {call, call.getResults()};
}

/// Gives NaN for the problems of the batch whose `info` is not zero.
static Value replaceFailuresWithNaN(ImplicitLocOpBuilder &b, Value tensor,
                                    Value info) {
  SmallVector<OpFoldResult> sizes = getSizes(b, tensor);
  auto batchDims =
      llvm::to_vector(llvm::seq(cast<ShapedType>(info.getType()).getRank()));
  Value hasFailed = createBroadcast(b, convertElements(b, info, b.getI1Type()),
                                    sizes, batchDims);
  Value nan =
      convertElements(b, mhlo::ConstantOp::create(b, b.getF32FloatAttr(NAN)),
                      getElementTypeOrSelf(tensor));
  return mhlo::SelectOp::create(b, tensor.getType(), hasFailed,
                                createBroadcast(b, nan, sizes, {}), tensor);
}

/// matrix -> (eigenvectors, eigenvalues). LAPACK always sorts the eigenvalues,
/// and needs neither a limit on iterations nor a tolerance.
static Expansion expandEigh(ImplicitLocOpBuilder &b, Value matrix,
                            bool isLower) {
  Type element = getElementTypeOrSelf(matrix);
  auto complex = dyn_cast<ComplexType>(element);
  SmallVector<OpFoldResult> sizes = getSizes(b, matrix);
  auto dropSizes = [&](size_t count) {
    return llvm::to_vector(ArrayRef(sizes).drop_back(count));
  };
  auto call = createLapackCall(
      b, complex ? "heevd" : "syevd", matrix,
      {{sizes, element},
       {dropSizes(1), complex ? complex.getElementType() : element},
       {dropSizes(2), b.getI32Type()}},
      {{"mode", b.getI8IntegerAttr('V')},
       {"uplo", b.getI8IntegerAttr(isLower ? 'L' : 'U')}});
  Value info = call.getResult(2);
  return {call,
          {replaceFailuresWithNaN(b, call.getResult(0), info),
           replaceFailuresWithNaN(b, call.getResult(1), info)}};
}

/// The operand in a type that LAPACK has, and without bounds.
static Value prepareInput(ImplicitLocOpBuilder &b, Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  Type element = type.getElementType();
  if (type.getEncoding())
    tensor = tensor::CastOp::create(
        b, RankedTensorType::get(type.getShape(), element), tensor);
  return getPrecisionLetter(element)
             ? tensor
             : convertElements(b, tensor, b.getF32Type());
}

static LogicalResult checkInputs(mhlo::CustomCallOp call, size_t count) {
  TypeRange types = TypeRange(call.getOperandTypes()).take_front(count);
  auto matrix = types.size() == count ? dyn_cast<RankedTensorType>(types[0])
                                      : RankedTensorType();
  if (!matrix || matrix.getRank() < 2 ||
      (!isa<FloatType>(matrix.getElementType()) &&
       !getPrecisionLetter(matrix.getElementType())))
    return emitTargetError(call)
           << "needs " << count << " operands, the first a matrix of floats or "
           << "complex numbers, not " << call.getOperandTypes();
  if (count == 1)
    return success();
  auto scales = dyn_cast<RankedTensorType>(types[1]);
  if (!scales || scales.getRank() != matrix.getRank() - 1 ||
      scales.getElementType() != matrix.getElementType() ||
      failed(verifyCompatibleShape(scales.getShape().drop_back(),
                                   matrix.getShape().drop_back(2))))
    return emitTargetError(call) << "needs a vector of scales for each matrix "
                                 << "of " << matrix << ", not " << types[1];
  return success();
}

/// The results may be the elements of one tuple.
static LogicalResult replaceCall(ImplicitLocOpBuilder &b,
                                 mhlo::CustomCallOp call,
                                 SmallVector<Value> values) {
  auto tuple = call.getNumResults() == 1 ? dyn_cast<TupleType>(call.getType(0))
                                         : TupleType();
  TypeRange types =
      tuple ? TypeRange(tuple.getTypes()) : TypeRange(call->getResults());
  Type element = getElementTypeOrSelf(call.getOperand(0));
  if (!getPrecisionLetter(element))
    for (Value &value : values)
      value = convertElements(b, value, element);
  if (!llvm::equal(ValueRange(values).getTypes(), types,
                   [](Type actual, Type declared) {
                     return tensor::CastOp::areCastCompatible(actual, declared);
                   }))
    return emitTargetError(call)
           << "gives " << ValueRange(values).getTypes() << ", not " << types;
  for (auto [value, type] : llvm::zip_equal(values, types))
    value = castShape(b, b.getLoc(), value, type);
  if (tuple)
    values = {mhlo::TupleOp::create(b, tuple, values)};
  replaceWithCasts(b, call, values);
  return success();
}

LogicalResult hlo::lowerXlaLinearAlgebra(ImplicitLocOpBuilder &b,
                                         mhlo::CustomCallOp call,
                                         SymbolTable &symbols) {
  StringRef target = call.getCallTargetName();
  size_t inputCount = target == kHouseholderProduct ? 2 : 1;
  if (failed(checkInputs(call, inputCount)))
    return failure();
  // Any further operands hold the shapes of the results.
  SmallVector<Value> inputs =
      llvm::map_to_vector(call.getOperands().take_front(inputCount),
                          [&](Value input) { return prepareInput(b, input); });

  Expansion expansion;
  if (target == kQr) {
    expansion = expandQr(b, inputs[0]);
  } else if (target == kHouseholderProduct) {
    expansion = expandHouseholderProduct(b, inputs);
  } else {
    auto config = dyn_cast_if_present<StringAttr>(call.getBackendConfigAttr());
    int isLower;
    if (!config || config.getValue().split(',').first.getAsInteger(10, isLower))
      return emitTargetError(call)
             << "needs the backend_config "
                "\"LOWER,SORT_EIGENVALUES,MAX_ITERATIONS,TOLERANCE\"";
    expansion = expandEigh(b, inputs[0], isLower);
  }
  if (failed(replaceCall(b, call, expansion.results)))
    return failure();
  b.setInsertionPoint(expansion.lapackCall);
  return lowerLapackCall(b, expansion.lapackCall, symbols);
}
