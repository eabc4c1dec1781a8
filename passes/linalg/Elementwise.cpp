// Ops that compute each element on its own: constants, iota, map, bitcasts and
// whatever the scalar table knows.

#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Regions.h"
#include "passes/linalg/ScalarExpr.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/linalg/scalar/ScalarOps.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

static Type getSignlessElement(Value value) {
  return getSignlessType(getElementTypeOrSelf(value));
}

/// Emits `body` over all elements in the form that `options` ask for.
static Value mapElements(LinalgBuilder &b, const LinalgLoweringOptions &options,
                         ValueRange operands, Value result,
                         function_ref<Value(ValueRange)> body) {
  int64_t rank = getRank(result);
  bool captures = options.captureScalarInputs || options.enablePrimitiveOps;
  Values inputs, captured;
  for (Value operand : operands) {
    bool isCaptured = captures && getRank(operand) != rank;
    captured.push_back(isCaptured ? b.extract(operand) : nullptr);
    if (!isCaptured)
      inputs.push_back(operand);
  }
  auto compute = [&](ValueRange elements) {
    Values scalars = captured;
    auto next = elements.begin();
    for (Value &scalar : scalars)
      if (!scalar)
        scalar = *next++;
    return body(scalars);
  };

  Type element = getSignlessElement(result);
  if (!options.enablePrimitiveOps) {
    Value mapped = b.map(inputs, element, compute);
    // The result's type may claim sizes that no operand's does.
    b.refine(b.sizes(mapped), result.getType());
    return mapped;
  }
  Indices sizes = b.refine(b.sizes(inputs.front()), result.getType());
  b.requireSameShape(inputs);
  for (Value &input : inputs)
    input = b.castTo(input, getTensorType(sizes, getElementTypeOrSelf(input)));
  return linalg::MapOp::create(b, inputs, b.empty(sizes, element),
                               [&](OpBuilder &, Location, ValueRange elements) {
                                 linalg::YieldOp::create(b, compute(elements));
                               })
      ->getResult(0);
}

static Value computeElement(LinalgBuilder &b, Operation *op,
                            ValueRange scalars) {
  if (!isArithmeticOnTensors(op))
    return buildScalarOp(b, b.getLoc(), op, scalars);
  return b
      .create(b.getLoc(), op->getName().getIdentifier(), scalars,
              getSignlessElement(op->getResult(0)),
              op->getAttrDictionary().getValue())
      ->getResult(0);
}

static Lowered lowerConstant(LinalgBuilder &b, mhlo::ConstantOp op,
                             mhlo::ConstantOpAdaptor) {
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!splat || splat.getNumElements() == 1)
    return b.constant(op.getValue(), op.getType());
  return b.fill(
      Indices(splat.getType().getShape()),
      b.constant(splat.getSplatValue<Attribute>(), splat.getElementType()));
}

static Value emitIota(LinalgBuilder &b, ArrayRef<Index> sizes, int64_t dim,
                      Value result) {
  Type element = getElementTypeOrSelf(result);
  // Every target converts 32-bit integers quickly, and some have no others.
  Type counter = b.getIntegerType(
      sizes[dim].getConstant().value_or(INT64_MAX) <= INT32_MAX ? 32 : 64);
  return b.generate(sizes, getSignlessType(element), [&](Indices position) {
    if (element.isIndex())
      return position[dim].getValue(b);
    return buildConvert(b, b.getLoc(), b.integer(counter, position[dim]),
                        counter, element);
  });
}

static Lowered lowerIota(LinalgBuilder &b, mhlo::IotaOp op,
                         mhlo::IotaOpAdaptor) {
  auto type = cast<RankedTensorType>(op.getType());
  if (!type.hasStaticShape())
    return Lowered::refuse("has a dynamic shape and no operand to give it");
  return emitIota(b, Indices(type.getShape()), op.getIotaDimension(), op);
}

static Lowered lowerDynamicIota(LinalgBuilder &b, mhlo::DynamicIotaOp op,
                                mhlo::DynamicIotaOpAdaptor in) {
  return emitIota(
      b, b.readShape(in.getOutputShape(), op.getOutputShape(), op.getType()),
      op.getIotaDimension(), op);
}

static unsigned getWidth(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * getWidth(complex.getElementType());
  return element.getIntOrFloatBitWidth();
}

static Expr zeroExtend(LinalgBuilder &b, Value bits, unsigned width) {
  if (getWidth(bits.getType()) == width)
    return b.expr(bits);
  return b.expr(arith::ExtUIOp::create(b, b.getIntegerType(width), bits));
}

static Expr truncate(LinalgBuilder &b, Value bits, unsigned width) {
  if (getWidth(bits.getType()) == width)
    return b.expr(bits);
  return b.expr(arith::TruncIOp::create(b, b.getIntegerType(width), bits));
}

/// A scalar's bits as one integer; a real part lies below an imaginary one.
static Expr packBits(LinalgBuilder &b, Value scalar) {
  unsigned width = getWidth(scalar.getType());
  ScalarExpr number(b, scalar);
  if (!number.im)
    return b.expr(
        b.createOrFold<arith::BitcastOp>(b.getIntegerType(width), scalar));
  Expr low = zeroExtend(b, packBits(b, number.re), width);
  return low | (zeroExtend(b, packBits(b, *number.im), width) << width / 2);
}

static Value unpackBits(LinalgBuilder &b, Expr bits, Type element) {
  auto complex = dyn_cast<ComplexType>(element);
  if (!complex)
    return b.createOrFold<arith::BitcastOp>(
        element, truncate(b, bits, getWidth(element)));
  Type part = complex.getElementType();
  Expr re = b.expr(unpackBits(b, bits, part));
  Expr im = b.expr(unpackBits(b, lshr(bits, getWidth(part)), part));
  return ScalarExpr(re, im).getValue();
}

/// A wide element is a last axis of narrow ones, lowest bits first.
static Lowered lowerBitcastConvert(LinalgBuilder &b, mhlo::BitcastConvertOp op,
                                   mhlo::BitcastConvertOpAdaptor in) {
  Value operand = in.getOperand();
  Type element = getSignlessElement(op);
  unsigned from = getWidth(getElementTypeOrSelf(operand));
  unsigned to = getWidth(element);
  if (element == getElementTypeOrSelf(operand))
    return operand;
  if (from == to)
    return b.map(operand, element, [&](ValueRange x) {
      return unpackBits(b, packBits(b, x[0]), element);
    });

  Indices sizes = b.sizes(operand);
  if (from > to) {
    sizes.push_back(from / to);
    return b.generate(sizes, element, [&](Indices position) {
      Index piece = position.pop_back_val();
      Expr bits = packBits(b, b.extract(operand, position));
      return unpackBits(b, lshr(bits, b.integer(bits.getType(), piece * to)),
                        element);
    });
  }
  b.requireEqual(sizes.pop_back_val(), to / from);
  return b.generate(sizes, element, [&](Indices position) {
    Expr bits = b.expr(b.zero(b.getIntegerType(to)));
    position.emplace_back();
    for (unsigned piece : llvm::seq(to / from)) {
      position.back() = piece;
      Expr narrow = packBits(b, b.extract(operand, position));
      bits = bits | (zeroExtend(b, narrow, to) << piece * from);
    }
    return unpackBits(b, bits, element);
  });
}

/// A word holds several unsigned numbers, the first in its highest bits.
static Lowered lowerDequantize(LinalgBuilder &b, mhlo::DequantizeOp op,
                               mhlo::DequantizeOpAdaptor in) {
  Value words = in.getInput();
  if (getRank(words) == 0 || !getElementTypeOrSelf(words).isInteger(32))
    return Lowered::refuse("has no axis of 32-bit words");
  int64_t width = op.getIs_16bits() ? 16 : 8, perWord = 32 / width;
  int64_t largest = (1 << width) - 1;
  double low = op.getMinRange().convertToFloat();
  double step = (op.getMaxRange().convertToFloat() - low) / largest;
  auto orient = [&](Indices axes) {
    if (op.getTransposeOutput())
      std::reverse(axes.begin(), axes.end());
    return axes;
  };
  Indices sizes = b.sizes(words);
  sizes.back() = sizes.back() * perWord;
  Type element = getElementTypeOrSelf(op);
  return b.generate(orient(sizes), element, [&](Indices position) {
    position = orient(position);
    Index shift = (Index(perWord - 1) - position.back() % perWord) * width;
    position.back() = position.back() / perWord;
    Expr word = b.expr(b.extract(words, position));
    Expr number = lshr(word, b.integer(word.getType(), shift)) & largest;
    return buildConvert(b, b.getLoc(),
                        convert(number, b.getF32Type()) * step + low,
                        b.getF32Type(), element);
  });
}

void lowering::addElementwiseLowerings(Lowerings &lowerings) {
  LinalgLoweringOptions options = lowerings.options;
  lowerings.add(
      "", [=](LinalgBuilder &b, Operation *op, ValueRange operands) -> Lowered {
        if (!hasScalarForm(op) && !isArithmeticOnTensors(op))
          return Lowered::refuse("is not elementwise");
        return mapElements(
            b, options, operands, op->getResult(0),
            [&](ValueRange scalars) { return computeElement(b, op, scalars); });
      });
  lowerings.add(
      mhlo::MapOp::getOperationName(),
      [=](LinalgBuilder &b, Operation *op, ValueRange operands) -> Lowered {
        return mapElements(
            b, options, operands, op->getResult(0), [&](ValueRange scalars) {
              return inlineRegion(b, op->getRegion(0), scalars)[0];
            });
      });
  lowerings.add(lowerBitcastConvert);
  lowerings.add(lowerConstant);
  lowerings.add(lowerDequantize);
  lowerings.add(lowerDynamicIota);
  lowerings.add(lowerIota);
}
