// Uniform quantized types, as integers and the arithmetic that they stand for.

#include "dialects/mhlo/MhloOps.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "passes/frontend/expand/Passes.h"
#include "passes/frontend/import/Passes.h"
#include "passes/linalg/scalar/Convert.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_HLOEXPANDQUANTIZEDPASS
#define GEN_PASS_DEF_STABLEHLOLEGALIZEQUANTTOMATHPASS
#define GEN_PASS_DEF_STABLEHLOLEGALIZEQUANTIZEDOPTOQDQPASS
#define GEN_PASS_DEF_STABLEHLOLEGALIZEQDQTOQUANTIZEDOPPASS
#include "passes/frontend/expand/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using quant::QuantizedType;
using quant::UniformQuantizedPerAxisType;
using quant::UniformQuantizedType;

/// The element type of a quantized tensor; null for any other type.
static QuantizedType getQuantized(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !isa<UniformQuantizedType, UniformQuantizedPerAxisType>(
                     tensor.getElementType()))
    return {};
  return cast<QuantizedType>(tensor.getElementType());
}

static bool touchesQuantized(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), getQuantized) ||
         llvm::any_of(op->getResultTypes(), getQuantized);
}

static IntegerType getStorageType(QuantizedType type) {
  return IntegerType::get(type.getContext(), type.getStorageTypeIntegralWidth(),
                          type.isSigned() ? IntegerType::Signless
                                          : IntegerType::Unsigned);
}

static bool isProduct(Operation *op) {
  return isa<mhlo::DotOp, mhlo::DotGeneralOp, mhlo::ConvolutionOp,
             mhlo::DynamicConvOp>(op);
}

/// Whether `op` computes with the numbers that its elements stand for, as
/// opposed to moving them.
static bool computes(Operation *op) {
  if (!isa_and_nonnull<mhlo::MhloDialect>(op->getDialect()) ||
      isa<mhlo::UniformQuantizeOp, mhlo::UniformDequantizeOp, mhlo::CopyOp>(op))
    return false;
  return op->hasTrait<mlir::OpTrait::Elementwise>() || isProduct(op) ||
         isa<mhlo::SelectOp, mhlo::ClampOp, mhlo::IotaOp, mhlo::DynamicIotaOp,
             mhlo::EinsumOp, mhlo::UnaryEinsumOp, mhlo::CholeskyOp,
             mhlo::TriangularSolveOp, mhlo::BatchNormInferenceOp,
             mhlo::BatchNormTrainingOp, mhlo::BatchNormGradOp>(op);
}

static Expr quantize(Expr x, Type element) {
  return x.emit<mhlo::UniformQuantizeOp>(x.getType(element), x);
}

static Expr dequantize(Expr x) {
  Type element = getQuantized(x.getType()).getExpressedType();
  return x.emit<mhlo::UniformDequantizeOp>(x.getType(element), x);
}

/// Gives `result` another element type, and its users `restore` of it.
static void retype(OpBuilder &builder, OpResult result, Type element,
                   function_ref<Value(Expr)> restore) {
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
  builder.setInsertionPointAfterValue(result);
  Expr value = tensorExpr(builder, result.getLoc(), result);
  result.setType(value.getType(element));
  Value restored = restore(value);
  for (OpOperand *use : uses)
    use->set(restored);
}

//===----------------------------------------------------------------------===//
// Between a quantized op and dequantize, op, quantize
//===----------------------------------------------------------------------===//

static void splitQuantizedOp(Operation *op) {
  OpBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands())
    if (getQuantized(operand.get().getType()))
      operand.set(dequantize(tensorExpr(builder, op->getLoc(), operand.get())));
  for (OpResult result : op->getResults())
    if (QuantizedType type = getQuantized(result.getType()))
      retype(builder, result, type.getExpressedType(),
             [&](Expr x) { return quantize(x, type); });
}

/// A reduction's body may work in another quantization than its operands have.
static void requantizeForBody(Operation *op) {
  Block &body = op->getRegions().back().front();
  size_t count = op->getNumResults();
  OpBuilder builder(op);
  size_t position = 0;
  for (OpOperand &operand : op->getOpOperands()) {
    if (isa<mhlo::ScatterOp>(op) && operand.getOperandNumber() == count)
      continue;
    QuantizedType expected =
        getQuantized(body.getArgument(position++ % count).getType());
    QuantizedType given = getQuantized(operand.get().getType());
    // The first operand of select_and_scatter is only compared.
    bool compared = isa<mhlo::SelectAndScatterOp>(op) && position == 1;
    if (expected && given && expected != given && !compared)
      operand.set(
          quantize(tensorExpr(builder, op->getLoc(), operand.get()), expected));
  }
}

static void splitQuantizedOps(Operation *root) {
  root->walk([](Operation *op) {
    if (touchesQuantized(op) && computes(op))
      splitQuantizedOp(op);
  });
}

/// Whether the specification lets `op` take and give these quantized types.
static bool allowsQuantized(Operation *op, ArrayRef<QuantizedType> operands,
                            QuantizedType result) {
  auto isAlike = [](QuantizedType a, QuantizedType b) {
    return isa<UniformQuantizedType>(a) && isa<UniformQuantizedType>(b) &&
           getStorageType(a) == getStorageType(b) &&
           a.getStorageTypeMin() == b.getStorageTypeMin() &&
           a.getStorageTypeMax() == b.getStorageTypeMax() &&
           a.getExpressedType() == b.getExpressedType();
  };
  if (!isProduct(op))
    return llvm::all_of(
        operands, [&](QuantizedType type) { return isAlike(type, result); });
  return isAlike(operands[0], operands[1]) &&
         isa<UniformQuantizedType>(result) &&
         result.getExpressedType() == operands[0].getExpressedType() &&
         (!isa<mhlo::DotGeneralOp>(op) ||
          cast<UniformQuantizedType>(operands[1]).getZeroPoint() == 0);
}

static void fuseQuantizedOp(mhlo::UniformQuantizeOp last) {
  Operation *op = last.getOperand().getDefiningOp();
  // These take floats only, or are mhlo's own.
  if (!op || !computes(op) || op->getNumResults() != 1 || !op->hasOneUse() ||
      op->getNumOperands() == 0 ||
      isa<mhlo::RealOp, mhlo::ImagOp, mhlo::ConvertOp, mhlo::AcosOp,
          mhlo::AcoshOp, mhlo::AsinOp, mhlo::AsinhOp, mhlo::AtanhOp,
          mhlo::CoshOp, mhlo::SinhOp, mhlo::ErfOp>(op))
    return;
  SetVector<Operation *> firsts;
  SmallVector<Value> operands;
  SmallVector<QuantizedType> types;
  for (Value operand : op->getOperands()) {
    auto first = operand.getDefiningOp<mhlo::UniformDequantizeOp>();
    if (!first || !getQuantized(first.getOperand().getType()))
      return;
    firsts.insert(first);
    operands.push_back(first.getOperand());
    types.push_back(getQuantized(first.getOperand().getType()));
  }
  if (!getQuantized(last.getType()) ||
      !allowsQuantized(op, types, getQuantized(last.getType())))
    return;

  op->setOperands(operands);
  op->getResult(0).setType(last.getType());
  last->replaceAllUsesWith(op);
  last.erase();
  for (Operation *first : firsts)
    if (first->use_empty())
      first->erase();
}

//===----------------------------------------------------------------------===//
// To integers
//===----------------------------------------------------------------------===//

namespace {
/// A quantized type's numbers, one of each or one per position along `axis`.
struct Parameters {
  explicit Parameters(QuantizedType type) {
    if (auto perAxis = dyn_cast<UniformQuantizedPerAxisType>(type)) {
      scales.assign(perAxis.getScales().begin(), perAxis.getScales().end());
      llvm::append_range(zeroPoints, perAxis.getZeroPoints());
      axis = perAxis.getQuantizedDimension();
      return;
    }
    auto perTensor = cast<UniformQuantizedType>(type);
    scales.push_back(perTensor.getScale());
    zeroPoints.push_back(perTensor.getZeroPoint());
  }

  /// `numbers` in the shape and the element type of `like`.
  Expr spread(ArrayRef<double> numbers, Expr like) const {
    Type element = like.getElementType();
    auto toAttr = [&](double number) -> Attribute {
      if (like.isFloat())
        return FloatAttr::get(element, number);
      return IntegerAttr::get(element, static_cast<int64_t>(number));
    };
    if (llvm::all_equal(numbers))
      return like.splat(cast<TypedAttr>(toAttr(numbers.front())));
    auto type =
        RankedTensorType::get(static_cast<int64_t>(numbers.size()), element);
    Expr list = buildConstant(
        like.getBuilder(), like.getLoc(),
        DenseElementsAttr::get(type, llvm::map_to_vector(numbers, toAttr)));
    return broadcastLike(list, like, axis);
  }

  SmallVector<double> scales, zeroPoints;
  int64_t axis = 0;
};
} // namespace

/// The stored integers less their zero points, as `element`. The bitcast goes
/// when the types are replaced.
static Expr subtractZeroPoints(Expr x, Type element) {
  QuantizedType type = getQuantized(x.getType());
  Parameters parameters(type);
  Expr stored = convert(bitcast(x, getStorageType(type)), element);
  return stored - parameters.spread(parameters.zeroPoints, stored);
}

static Expr expandDequantize(Expr x) {
  QuantizedType type = getQuantized(x.getType());
  Type expressed = type.getExpressedType();
  Expr offset = subtractZeroPoints(
      x, expressed.isF64() ? expressed : x.getBuilder().getF32Type());
  Parameters parameters(type);
  return convert(offset * parameters.spread(parameters.scales, offset),
                 expressed);
}

static Expr expandQuantize(Expr x, QuantizedType type) {
  x = widenFloat(getQuantized(x.getType()) ? expandDequantize(x) : x);
  Parameters parameters(type);
  Expr rescaled = x / parameters.spread(parameters.scales, x) +
                  parameters.spread(parameters.zeroPoints, x);
  Expr clamped =
      min(max(rescaled, type.getStorageTypeMin()), type.getStorageTypeMax());
  return bitcast(convert(roundEven(clamped), getStorageType(type)), type);
}

/// Makes a product of per-tensor quantized bytes accumulate exactly, in i32.
static void multiplyAsIntegers(Operation *op) {
  QuantizedType result = getQuantized(op->getResult(0).getType());
  double scale = 1;
  for (Type type : op->getOperands().take_front(2).getTypes()) {
    auto factor = dyn_cast_if_present<UniformQuantizedType>(getQuantized(type));
    if (!result || !factor || factor.getStorageTypeIntegralWidth() > 8)
      return;
    scale *= factor.getScale();
  }

  OpBuilder builder(op);
  Type i32 = builder.getI32Type();
  for (OpOperand &operand : op->getOpOperands().take_front(2))
    operand.set(subtractZeroPoints(
        tensorExpr(builder, op->getLoc(), operand.get()), i32));
  auto sumType = UniformQuantizedType::get(
      quant::QuantizationFlags::Signed, i32, result.getExpressedType(), scale,
      /*zeroPoint=*/0, llvm::minIntN(32), llvm::maxIntN(32));
  retype(builder, op->getResult(0), i32, [&](Expr sum) {
    // Exporters write the product of the scales after rounding it to f32.
    auto perTensor = dyn_cast<UniformQuantizedType>(result);
    bool isSumType = perTensor && perTensor.getZeroPoint() == 0 &&
                     perTensor.getStorageTypeMin() == llvm::minIntN(32) &&
                     perTensor.getStorageTypeMax() == llvm::maxIntN(32) &&
                     std::abs(perTensor.getScale() / scale - 1) < 0x1p-23;
    return isSumType ? bitcast(sum, result)
                     : quantize(bitcast(sum, sumType), result);
  });
}

static void replaceQuantizedTypes(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [](UniformQuantizedType type) -> Type { return getStorageType(type); });
  replacer.addReplacement([](UniformQuantizedPerAxisType type) -> Type {
    return getStorageType(type);
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  root->walk([](Operation *op) {
    // A quantized constant's value may differ from its storage in signedness.
    if (auto constant = dyn_cast<mhlo::ConstantOp>(op)) {
      auto value = dyn_cast<DenseIntElementsAttr>(constant.getValue());
      Type element = getElementTypeOrSelf(constant.getType());
      if (value && value.getElementType() != element)
        constant.setValueAttr(value.bitcast(element));
    } else if (isa<mhlo::BitcastConvertOp>(op) &&
               op->getOperand(0).getType() == op->getResult(0).getType()) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
}

static void expandQuantized(Operation *root, bool integerProducts) {
  bool found = false;
  root->walk([&](Operation *op) {
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      found |= llvm::any_of(function.getArgumentTypes(), getQuantized);
    if (!touchesQuantized(op))
      return;
    found = true;
    if (integerProducts && isProduct(op) && !op->getAttr("algorithm"))
      multiplyAsIntegers(op);
    else if (isa<mhlo::ReduceOp, mhlo::ReduceWindowOp, mhlo::ScatterOp,
                 mhlo::SelectAndScatterOp>(op))
      requantizeForBody(op);
  });
  if (!found)
    return;

  splitQuantizedOps(root);
  root->walk([](Operation *op) {
    if (!isa<mhlo::UniformQuantizeOp, mhlo::UniformDequantizeOp>(op) ||
        !touchesQuantized(op))
      return;
    OpBuilder builder(op);
    Expr x = tensorExpr(builder, op->getLoc(), op->getOperand(0));
    Type type = op->getResult(0).getType();
    Expr result = isa<mhlo::UniformQuantizeOp>(op)
                      ? expandQuantize(x, getQuantized(type))
                      : expandDequantize(x);
    op->getResult(0).replaceAllUsesWith(
        castShape(builder, op->getLoc(), result, type));
    op->erase();
  });
  replaceQuantizedTypes(root);
}

namespace {
struct HloExpandQuantizedPass final
    : hlo::impl::HloExpandQuantizedPassBase<HloExpandQuantizedPass> {
  void runOnOperation() override {
    expandQuantized(getOperation(), /*integerProducts=*/false);
  }
};

struct StablehloLegalizeQuantToMathPass final
    : hlo::impl::StablehloLegalizeQuantToMathPassBase<
          StablehloLegalizeQuantToMathPass> {
  void runOnOperation() override {
    if (failed(rewriteAsMhlo(getOperation(), [](Operation *root) {
          expandQuantized(root, /*integerProducts=*/true);
        })))
      signalPassFailure();
  }
};

struct StablehloLegalizeQuantizedOpToQdqPass final
    : hlo::impl::StablehloLegalizeQuantizedOpToQdqPassBase<
          StablehloLegalizeQuantizedOpToQdqPass> {
  void runOnOperation() override {
    if (failed(rewriteAsMhlo(getOperation(), splitQuantizedOps)))
      signalPassFailure();
  }
};

struct StablehloLegalizeQdqToQuantizedOpPass final
    : hlo::impl::StablehloLegalizeQdqToQuantizedOpPassBase<
          StablehloLegalizeQdqToQuantizedOpPass> {
  void runOnOperation() override {
    if (failed(rewriteAsMhlo(getOperation(), [](Operation *root) {
          root->walk(fuseQuantizedOp);
        })))
      signalPassFailure();
  }
};
} // namespace
