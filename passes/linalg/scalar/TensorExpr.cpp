#include "passes/linalg/scalar/TensorExpr.h"

#include "dialects/mhlo/MhloOps.h"

#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::hlo;
using expr::Primitive;

static Expr copySignBit(Expr magnitude, Expr sign) {
  int64_t mask = llvm::maxIntN(sign.getWidth());
  return bitcast((toBits(magnitude) & mask) | (toBits(sign) & ~mask),
                 sign.getElementType());
}

static Value applyMhlo(Primitive primitive, Type result, Expr first,
                       ValueRange operands) {
  OpBuilder &builder = first.getBuilder();
  auto create = [&](StringRef name) {
    return builder
        .create(first.getLoc(), builder.getStringAttr(name), operands, result)
        ->getResult(0);
  };
  auto compare = [&](mhlo::ComparisonDirection direction) {
    return first.emit<mhlo::CompareOp>(result, first, operands[1], direction);
  };
  switch (primitive) {
  case Primitive::Neg:
    return create(mhlo::NegOp::getOperationName());
  case Primitive::Add:
    return create(mhlo::AddOp::getOperationName());
  case Primitive::Sub:
    return create(mhlo::SubtractOp::getOperationName());
  case Primitive::Mul:
    return create(mhlo::MulOp::getOperationName());
  case Primitive::Div:
    return create(mhlo::DivOp::getOperationName());
  case Primitive::Abs:
    return create(mhlo::AbsOp::getOperationName());
  case Primitive::Min:
    return create(mhlo::MinOp::getOperationName());
  case Primitive::Max:
    return create(mhlo::MaxOp::getOperationName());
  case Primitive::Select:
    return create(mhlo::SelectOp::getOperationName());
  case Primitive::And:
    return create(mhlo::AndOp::getOperationName());
  case Primitive::Or:
    return create(mhlo::OrOp::getOperationName());
  case Primitive::Xor:
    return create(mhlo::XorOp::getOperationName());
  case Primitive::Shl:
    return create(mhlo::ShiftLeftOp::getOperationName());
  case Primitive::AShr:
    return create(mhlo::ShiftRightArithmeticOp::getOperationName());
  case Primitive::LShr:
    return create(mhlo::ShiftRightLogicalOp::getOperationName());
  case Primitive::Convert:
    return create(mhlo::ConvertOp::getOperationName());
  case Primitive::Bitcast:
    return create(mhlo::BitcastConvertOp::getOperationName());
  case Primitive::Floor:
    return create(mhlo::FloorOp::getOperationName());
  case Primitive::RoundEven:
    return create(mhlo::RoundNearestEvenOp::getOperationName());
  case Primitive::Sqrt:
    return create(mhlo::SqrtOp::getOperationName());
  case Primitive::Cbrt:
    return create(mhlo::CbrtOp::getOperationName());
  case Primitive::Exp:
    return create(mhlo::ExpOp::getOperationName());
  case Primitive::Expm1:
    return create(mhlo::Expm1Op::getOperationName());
  case Primitive::Log:
    return create(mhlo::LogOp::getOperationName());
  case Primitive::Log1p:
    return create(mhlo::Log1pOp::getOperationName());
  case Primitive::Sin:
    return create(mhlo::SineOp::getOperationName());
  case Primitive::Cos:
    return create(mhlo::CosineOp::getOperationName());
  case Primitive::Tan:
    return create(mhlo::TanOp::getOperationName());
  case Primitive::Sinh:
    return create(mhlo::SinhOp::getOperationName());
  case Primitive::Cosh:
    return create(mhlo::CoshOp::getOperationName());
  case Primitive::Asinh:
    return create(mhlo::AsinhOp::getOperationName());
  case Primitive::Atan2:
    return create(mhlo::Atan2Op::getOperationName());
  case Primitive::Pow:
    return create(mhlo::PowOp::getOperationName());
  case Primitive::Eq:
    return compare(mhlo::ComparisonDirection::EQ);
  case Primitive::Ne:
    return compare(mhlo::ComparisonDirection::NE);
  case Primitive::Lt:
    return compare(mhlo::ComparisonDirection::LT);
  case Primitive::Le:
    return compare(mhlo::ComparisonDirection::LE);
  case Primitive::Gt:
    return compare(mhlo::ComparisonDirection::GT);
  case Primitive::Ge:
    return compare(mhlo::ComparisonDirection::GE);
  case Primitive::CopySign:
    return copySignBit(first, first.with(operands[1]));
  case Primitive::Fma:
    return first * first.with(operands[1]) + first.with(operands[2]);
  }
  llvm_unreachable("unknown primitive");
}

static Value splatMhlo(Expr like, TypedAttr element) {
  auto type = cast<RankedTensorType>(like.getType(element.getType()));
  bool isStatic = type.hasStaticShape();
  Expr constant = buildConstant(
      like.getBuilder(), like.getLoc(),
      DenseElementsAttr::get(
          isStatic ? type : RankedTensorType::get({}, element.getType()),
          ArrayRef<Attribute>(element)));
  return isStatic ? constant : broadcastLike(constant, like);
}

Expr hlo::tensorExpr(OpBuilder &builder, Location loc, Value tensor) {
  static constexpr expr::Emitter emitter = {applyMhlo, splatMhlo};
  return {builder, loc, tensor, emitter};
}

expr::Complex hlo::splitTensor(Expr z) {
  auto joined = z.getValue().getDefiningOp<mhlo::ComplexOp>();
  if (joined && joined.getLhs().getType() == joined.getRhs().getType())
    return {z.with(joined.getLhs()), z.with(joined.getRhs())};
  Type part = z.getType(cast<ComplexType>(z.getElementType()).getElementType());
  return {z.emit<mhlo::RealOp>(part, z), z.emit<mhlo::ImagOp>(part, z)};
}

Expr hlo::joinTensor(expr::Complex z) {
  Type type = z.re.getType(ComplexType::get(z.re.getElementType()));
  return z.re.emit<mhlo::ComplexOp>(type, z.re, z.im);
}

DenseIntElementsAttr hlo::getListAttr(Builder &builder,
                                      ArrayRef<int64_t> values) {
  return builder.getI64TensorAttr(values);
}

Expr hlo::buildConstant(OpBuilder &builder, Location loc,
                        DenseElementsAttr value) {
  return tensorExpr(builder, loc,
                    mhlo::ConstantOp::create(builder, loc, value));
}

Expr hlo::broadcastLike(Expr x, Value like, ArrayRef<int64_t> dims) {
  auto type = cast<ShapedType>(x.with(like).getType(x.getElementType()));
  DenseIntElementsAttr list = getListAttr(x.getBuilder(), dims);
  if (type.hasStaticShape())
    return x.emit<mhlo::BroadcastInDimOp>(type, x, list);
  return x.emit<mhlo::DynamicBroadcastInDimOp>(
      type, x, x.emit<shape::ShapeOfOp>(like), list);
}

Expr hlo::buildReshape(Expr x, ArrayRef<int64_t> shape) {
  return x.emit<mhlo::ReshapeOp>(
      RankedTensorType::get(shape, x.getElementType()), x);
}

Expr hlo::buildTranspose(Expr x, ArrayRef<int64_t> permutation) {
  auto type = cast<ShapedType>(x.getType());
  SmallVector<int64_t> shape = llvm::map_to_vector(
      permutation, [&](int64_t dim) { return type.getDimSize(dim); });
  return x.emit<mhlo::TransposeOp>(
      RankedTensorType::get(shape, x.getElementType()), x,
      getListAttr(x.getBuilder(), permutation));
}

Expr hlo::buildIota(Expr near, ArrayRef<int64_t> shape, Type element,
                    int64_t dim) {
  return near.emit<mhlo::IotaOp>(RankedTensorType::get(shape, element), dim);
}

Expr hlo::buildExtent(Expr x, int64_t dim) {
  auto type = RankedTensorType::get({}, x.getBuilder().getI32Type());
  int64_t extent = cast<ShapedType>(x.getType()).getDimSize(dim);
  if (ShapedType::isDynamic(extent))
    return x.emit<mhlo::GetDimensionSizeOp>(type, x, dim);
  return buildConstant(
      x.getBuilder(), x.getLoc(),
      DenseElementsAttr::get(type, static_cast<int32_t>(extent)));
}

Expr hlo::buildList(ArrayRef<Expr> scalars) {
  SmallVector<Value> items;
  for (Expr scalar : scalars)
    items.push_back(buildReshape(scalar, 1));
  auto type = RankedTensorType::get(static_cast<int64_t>(items.size()),
                                    scalars[0].getElementType());
  return scalars[0].emit<mhlo::ConcatenateOp>(type, items, 0);
}

Value hlo::castShape(OpBuilder &builder, Location loc, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return tensor::CastOp::create(builder, loc, type, value);
}
