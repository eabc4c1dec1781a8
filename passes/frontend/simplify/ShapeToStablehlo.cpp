// Expresses computations on shapes and indices in stablehlo, on tensors of i32.

#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/frontend/simplify/Rules.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace mlir::hlo {
#define GEN_PASS_DEF_SHAPELEGALIZETOSTABLEHLOPASS
#include "passes/frontend/simplify/Passes.h.inc"
} // namespace mlir::hlo

namespace {

/// Converts one op. Converted and unconverted values meet in unrealized casts,
/// which cancel once both sides are converted.
class Converter {
public:
  explicit Converter(Operation *op) : op(op), builder(op->getLoc(), op) {}

  /// Leaves the op if it has nothing to do with shapes, or no stablehlo form.
  void run() {
    if (isa<shape::AssumingOp>(op))
      return inlineAssuming();
    if (isa_and_present<StablehloDialect>(op->getDialect()))
      return convertOperands();
    if (op->getNumResults() != 1)
      return;
    if (auto constraint = dyn_cast<shape::CstrBroadcastableOp>(op))
      return assertBroadcastable(constraint);
    Value result = convert();
    if (!result)
      return;
    op->getResult(0).replaceAllUsesWith(
        cast(result, op->getResult(0).getType()));
    op->erase();
  }

private:
  RankedTensorType getType(ArrayRef<int64_t> shape) {
    return RankedTensorType::get(shape, builder.getI32Type());
  }

  Value cast(Value value, Type type) {
    if (value.getType() == type)
      return value;
    return UnrealizedConversionCastOp::create(builder, type, value)
        .getResult(0);
  }

  Value constant(ArrayRef<int64_t> shape, ArrayRef<int64_t> values) {
    SmallVector<int32_t> narrow(values.begin(), values.end());
    return ConstantOp::create(
        builder, DenseElementsAttr::get(getType(shape), ArrayRef(narrow)));
  }

  /// The stablehlo form of an index or a tensor of them, or null.
  Value get(Value value) {
    if (auto bridge = value.getDefiningOp<UnrealizedConversionCastOp>())
      if (bridge->getNumOperands() == 1) {
        auto type = dyn_cast<RankedTensorType>(bridge.getOperand(0).getType());
        if (type && type.hasStaticShape() && type == getType(type.getShape()))
          return bridge.getOperand(0);
      }
    if (value.getType().isIndex())
      return cast(value, getType({}));
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type || !type.hasStaticShape() || !type.getElementType().isIndex())
      return {};
    return cast(value, getType(type.getShape()));
  }

  static int64_t getLength(Value shape) {
    return mlir::cast<ShapedType>(shape.getType()).getNumElements();
  }

  Value getSize(Value tensor, int64_t dim) {
    return GetDimensionSizeOp::create(builder, getType({}), tensor, dim);
  }

  Value join(ValueRange scalars) {
    if (scalars.empty())
      return constant({0}, {});
    auto parts = llvm::map_to_vector(scalars, [&](Value scalar) -> Value {
      return ReshapeOp::create(builder, getType({1}), scalar);
    });
    return ConcatenateOp::create(builder, getType(scalars.size()), parts, 0);
  }

  Value extract(Value list, int64_t index) {
    Value one =
        SliceOp::create(builder, getType({1}), list, ArrayRef<int64_t>{index},
                        ArrayRef<int64_t>{index + 1}, ArrayRef<int64_t>{1});
    return ReshapeOp::create(builder, getType({}), one);
  }

  Value equal(Value lhs, Value rhs) {
    return CompareOp::create(builder, lhs, rhs, ComparisonDirection::EQ);
  }

  Value ones(int64_t length) {
    return constant({length}, SmallVector<int64_t>(length, 1));
  }

  /// The operands, which are shapes, with leading ones to make them one length.
  std::optional<SmallVector<Value>> getAlignedShapes() {
    SmallVector<Value> shapes;
    int64_t rank = 0;
    for (Value operand : op->getOperands()) {
      if (!shapes.emplace_back(get(operand)))
        return std::nullopt;
      rank = std::max(rank, getLength(shapes.back()));
    }
    for (Value &shape : shapes)
      if (int64_t missing = rank - getLength(shape))
        shape = ConcatenateOp::create(builder, getType({rank}),
                                      ValueRange{ones(missing), shape}, 0);
    return shapes.empty() ? std::nullopt : std::optional(shapes);
  }

  /// Not the maximum: 1 broadcasts to 0 too.
  Value broadcast(ArrayRef<Value> shapes) {
    Value result = shapes.front();
    for (Value shape : shapes.drop_front())
      result = SelectOp::create(builder, equal(result, ones(getLength(result))),
                                shape, result);
    return result;
  }

  void assertBroadcastable(shape::CstrBroadcastableOp constraint) {
    auto shapes = getAlignedShapes();
    if (!shapes)
      return;
    Value whole = broadcast(*shapes);
    Value holds = equal(constant({}, {0}), constant({}, {0}));
    for (Value shape : *shapes)
      for (int64_t dim = 0; dim < getLength(whole); ++dim) {
        Value size = extract(shape, dim);
        Value fits = OrOp::create(builder, equal(size, constant({}, {1})),
                                  equal(size, extract(whole, dim)));
        holds = AndOp::create(builder, holds, fits);
      }
    CustomCallOp::create(
        builder, TypeRange(), holds,
        {builder.getNamedAttr("call_target_name",
                              builder.getStringAttr("shape_assertion")),
         builder.getNamedAttr("has_side_effect", builder.getBoolAttr(true)),
         builder.getNamedAttr(
             "error_message",
             builder.getStringAttr("the operands' shapes do not broadcast"))});
    constraint.replaceAllUsesWith(
        shape::ConstWitnessOp::create(builder, true).getResult());
    constraint.erase();
  }

  static bool isTrue(Value witness) {
    if (auto all = witness.getDefiningOp<shape::AssumingAllOp>())
      return llvm::all_of(all.getInputs(), isTrue);
    auto constant = witness.getDefiningOp<shape::ConstWitnessOp>();
    return constant && constant.getPassing();
  }

  void inlineAssuming() {
    if (!isTrue(op->getOperand(0)))
      return;
    PatternRewriter rewriter(op->getContext());
    Block &body = op->getRegion(0).front();
    Operation *yield = body.getTerminator();
    rewriter.inlineBlockBefore(&body, op);
    rewriter.replaceOp(op, yield->getOperands());
    rewriter.eraseOp(yield);
  }

  void convertOperands() {
    if (!isa<DynamicBroadcastInDimOp, DynamicIotaOp, DynamicPadOp,
             DynamicReshapeOp, RealDynamicSliceOp, RngOp>(op))
      return;
    for (OpOperand &use : op->getOpOperands())
      if (getElementTypeOrSelf(use.get()).isIndex())
        if (Value converted = get(use.get()))
          use.set(converted);
  }

  template <typename Target>
  Value convertBinary() {
    Value lhs = get(op->getOperand(0)), rhs = get(op->getOperand(1));
    return lhs && rhs ? Target::create(builder, lhs, rhs) : Value();
  }

  Value convertConstant() {
    Attribute value;
    if (!getElementTypeOrSelf(op->getResult(0)).isIndex() ||
        !matchPattern(op, m_Constant(&value)))
      return {};
    SmallVector<int64_t> shape, values;
    if (auto list = dyn_cast<DenseIntElementsAttr>(value)) {
      shape = llvm::to_vector(list.getType().getShape());
      values = hlo::getInts(list);
    } else if (auto index = dyn_cast<IntegerAttr>(value)) {
      values = {index.getInt()};
    } else {
      return {};
    }
    return llvm::all_of(values, llvm::isInt<32>) ? constant(shape, values)
                                                 : Value();
  }

  Value convertIndexCast(arith::IndexCastOp op) {
    Type from = op.getIn().getType(), to = op.getType();
    if (getElementTypeOrSelf(from).isIndex()) {
      Value source = get(op.getIn());
      if (!source || getElementTypeOrSelf(to).isInteger(32))
        return source;
      return ConvertOp::create(builder, source, getElementTypeOrSelf(to));
    }
    auto tensor = dyn_cast<RankedTensorType>(from);
    if (tensor && !tensor.hasStaticShape())
      return {};
    Value source = op.getIn();
    if (auto element = source.getDefiningOp<tensor::ExtractOp>();
        element && element.getIndices().empty())
      source = element.getTensor();
    else if (!tensor)
      source = cast(source, RankedTensorType::get({}, from));
    if (getElementTypeOrSelf(source).isInteger(32))
      return source;
    return ConvertOp::create(builder, source, builder.getI32Type());
  }

  Value convertElement(Value list, Value position) {
    std::optional<int64_t> index = getIndex(position);
    Value source = index ? get(list) : Value();
    return source && *index >= 0 && *index < getLength(source)
               ? extract(source, *index)
               : Value();
  }

  /// A constant index, which has been converted already.
  std::optional<int64_t> getIndex(Value index) {
    Value converted = get(index);
    auto values = converted ? hlo::matchIntegers(converted) : std::nullopt;
    return values ? std::optional(values->front()) : std::nullopt;
  }

  Value convertDim(Value source, Value position) {
    auto type = dyn_cast<RankedTensorType>(source.getType());
    std::optional<int64_t> dim = getIndex(position);
    return type && dim && *dim >= 0 && *dim < type.getRank()
               ? getSize(source, *dim)
               : Value();
  }

  Value convert() {
    return TypeSwitch<Operation *, Value>(op)
        .Case<arith::ConstantOp, shape::ConstShapeOp>(
            [&](auto) { return convertConstant(); })
        .Case([&](arith::IndexCastOp op) { return convertIndexCast(op); })
        .Case([&](arith::AddIOp) { return convertBinary<AddOp>(); })
        .Case([&](arith::SubIOp) { return convertBinary<SubtractOp>(); })
        .Case([&](arith::MulIOp) { return convertBinary<MulOp>(); })
        .Case([&](arith::MaxSIOp) { return convertBinary<MaxOp>(); })
        .Case([&](arith::MinSIOp) { return convertBinary<MinOp>(); })
        .Case<tensor::DimOp, shape::DimOp>([&](Operation *op) {
          return convertDim(op->getOperand(0), op->getOperand(1));
        })
        .Case<tensor::ExtractOp, shape::GetExtentOp>([&](Operation *op) {
          return op->getNumOperands() == 2
                     ? convertElement(op->getOperand(0), op->getOperand(1))
                     : Value();
        })
        .Case<tensor::CastOp, shape::ToExtentTensorOp>(
            [&](Operation *op) { return get(op->getOperand(0)); })
        .Case([&](tensor::FromElementsOp op) -> Value {
          if (!op.getType().getElementType().isIndex() ||
              op.getType().getRank() > 1)
            return {};
          auto parts = llvm::map_to_vector(
              op.getElements(), [&](Value part) { return get(part); });
          return op.getType().getRank() ? join(parts) : parts.front();
        })
        .Case([&](shape::ShapeOfOp op) -> Value {
          auto type = dyn_cast<RankedTensorType>(op.getArg().getType());
          if (!type)
            return {};
          SmallVector<Value> sizes;
          for (int64_t dim = 0; dim < type.getRank(); ++dim)
            sizes.push_back(getSize(op.getArg(), dim));
          return join(sizes);
        })
        .Case([&](shape::NumElementsOp op) -> Value {
          Value shape = get(op.getShape());
          if (!shape)
            return {};
          Value product = constant({}, {1});
          for (int64_t dim = 0; dim < getLength(shape); ++dim)
            product = MulOp::create(builder, product, extract(shape, dim));
          return product;
        })
        .Case([&](shape::BroadcastOp) {
          auto shapes = getAlignedShapes();
          return shapes ? broadcast(*shapes) : Value();
        })
        .Default(Value());
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
};

struct ShapeToStablehloPass final
    : hlo::impl::ShapeLegalizeToStablehloPassBase<ShapeToStablehloPass> {
  void runOnOperation() override {
    // After its regions, so that an inlined body has been converted.
    getOperation()->walk([](Operation *op) { Converter(op).run(); });

    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : llvm::reverse(ops)) {
      bool isShape = isa_and_present<shape::ShapeDialect>(op->getDialect());
      if ((isShape ||
           isa<UnrealizedConversionCastOp, ConstantOp, tensor::ExtractOp>(
               op)) &&
          !op->getNumRegions() && isOpTriviallyDead(op)) {
        op->erase();
      } else if (isShape && !op->hasTrait<mlir::OpTrait::IsTerminator>()) {
        op->emitOpError("has no stablehlo form; every rank must be static");
        signalPassFailure();
      }
    }
  }
};

} // namespace
