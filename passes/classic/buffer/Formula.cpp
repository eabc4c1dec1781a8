#include "passes/classic/buffer/Formula.h"

#include "passes/support/RuntimeCall.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr StringLiteral kMisfit = "the shapes of its buffers do not fit";

static ArrayRef<int64_t> getShape(Expr x) {
  return cast<ShapedType>(x.getType()).getShape();
}

bool Formula::require(bool condition, StringRef reason) {
  if (!condition && !refusal)
    refusal = reason;
  return condition;
}

Expr Formula::convert(Expr x, Type element) {
  return x.with(convertElements(b, x, element));
}

Expr Formula::fill(ArrayRef<int64_t> shape, Type element, double real,
                   double imaginary) {
  auto type = RankedTensorType::get(shape, ComplexType::get(b.getF64Type()));
  return convert(
      buildConstant(
          b, b.getLoc(),
          isa<ComplexType>(element)
              ? DenseElementsAttr::get(type, std::complex(real, imaginary))
              : DenseElementsAttr::get(type.clone(b.getF64Type()), real)),
      element);
}

Expr Formula::read(Value buffer) {
  Expr x = tensorExpr(b, b.getLoc(), memory.read(buffer));
  if (isa<IntegerType>(x.getElementType()))
    return convert(x, b.getF64Type());
  return x.isFloat() && x.getWidth() < 32 ? convert(x, b.getF32Type()) : x;
}

void Formula::write(Expr x, Value buffer) {
  if (!buffer)
    return;
  RankedTensorType type = getTensorType(buffer);
  if (x.isFloat() && isa<IntegerType>(type.getElementType()))
    x = roundEven(x);
  memory.write(reshape(convert(x, type.getElementType()), type.getShape()),
               buffer);
}

Expr Formula::reshape(Expr x, ArrayRef<int64_t> shape) {
  if (!require(llvm::product_of(getShape(x)) == llvm::product_of(shape),
               kMisfit))
    return fill(shape, x.getElementType(), 0);
  return getShape(x) == shape ? x : buildReshape(x, shape);
}

Expr Formula::spread(Expr x, Expr like, std::optional<int64_t> firstDim) {
  int64_t first = firstDim.value_or(getRank(like) - getRank(x));
  if (!require(first >= 0 && first + getRank(x) <= getRank(like), kMisfit))
    return like;
  for (auto [size, expected] :
       llvm::zip(getShape(x), getShape(like).drop_front(first)))
    if (!require(size == 1 || size == expected, kMisfit))
      return like;
  x = convert(x, like.getElementType());
  if (x.getType() == like.getType())
    return x;
  return broadcastLike(x, like,
                       llvm::to_vector(llvm::seq(first, first + getRank(x))));
}

Expr Formula::scale(Expr x, double real, double imaginary) {
  if (real == 1 && imaginary == 0)
    return x;
  return x * spread(fill({}, x.getElementType(), real, imaginary), x);
}

Expr Formula::dot(Expr lhs, Expr rhs, mhlo::DotDimensionNumbersAttr dims) {
  int64_t rank = getRank(lhs) + getRank(rhs) -
                 dims.getLhsBatchingDimensions().size() -
                 2 * dims.getLhsContractingDimensions().size();
  if (!require(rank >= 0, kMisfit))
    return lhs;
  auto type = RankedTensorType::get(
      SmallVector<int64_t>(rank, ShapedType::kDynamic), lhs.getElementType());
  Operation *op = mhlo::DotGeneralOp::create(
      b, TypeRange(type), ValueRange{lhs, convert(rhs, lhs.getElementType())},
      b.getNamedAttr("dot_dimension_numbers", dims));
  FailureOr<SmallVector<Type>> inferred = inferResultTypes(op);
  if (!require(succeeded(inferred), kMisfit))
    return lhs;
  op->getResult(0).setType(inferred->front());
  return lhs.with(op->getResult(0));
}

Expr Formula::sumTo(Expr x, ArrayRef<int64_t> shape) {
  int64_t first = getRank(x) - shape.size();
  for (int64_t dim : llvm::reverse(llvm::seq(getRank(x))))
    if (dim < first || shape[dim - first] == 1)
      x = sum(x, dim, dim + 1);
  return reshape(x, shape);
}

Expr Formula::reduce(StringRef combiner, Expr x, int64_t begin, int64_t end,
                     double start) {
  auto shape = llvm::to_vector(getShape(x));
  shape.erase(shape.begin() + begin, shape.begin() + end);
  Value init = fill({}, x.getElementType(), start);
  auto op = mhlo::ReduceOp::create(
      b, TypeRange(RankedTensorType::get(shape, x.getElementType())),
      x.getValue(), init,
      b.getI64TensorAttr(llvm::to_vector(llvm::seq(begin, end))));
  OpBuilder::InsertionGuard guard(b);
  Type scalar = init.getType();
  Block *body = b.createBlock(&op.getBody(), {}, {scalar, scalar},
                              {b.getLoc(), b.getLoc()});
  mhlo::ReturnOp::create(b,
                         b.create(OperationState(b.getLoc(), combiner,
                                                 body->getArguments(), scalar))
                             ->getResults());
  return x.with(op.getResult(0));
}
