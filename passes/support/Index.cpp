#include "passes/support/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

/// Two `tensor.dim` of one axis are one value, although CSE has not yet run.
static bool isSameValue(Value a, Value b) {
  if (a == b)
    return true;
  auto x = a.getDefiningOp<tensor::DimOp>();
  auto y = b.getDefiningOp<tensor::DimOp>();
  return x && y && x.getSource() == y.getSource() &&
         isEqualConstantIntOrValue(x.getIndex(), y.getIndex());
}

int64_t Index::getExtent() const {
  return getConstant().value_or(ShapedType::kDynamic);
}

bool Index::is(const Index &other) const {
  if (getConstant() || other.getConstant())
    return getConstant() == other.getConstant();
  SmallVector<Value> operands, otherOperands;
  return expr.toAffine(builder->getContext(), operands) ==
             other.expr.toAffine(builder->getContext(), otherOperands) &&
         llvm::equal(operands, otherOperands, isSameValue);
}

Value Index::getValue(ImplicitLocOpBuilder &b) const {
  return expr.materialize(b, b.getLoc());
}

OpFoldResult Index::getFoldResult(ImplicitLocOpBuilder &b) const {
  if (std::optional<int64_t> constant = getConstant())
    return b.getIndexAttr(*constant);
  return getValue(b);
}

Index Index::combine(const Index &other, kernel::IndexExpr result) const {
  Index index;
  index.builder = builder ? builder : other.builder;
  index.expr = std::move(result);
  return index;
}

template <typename OpT>
Index Index::emit(const Index &other) const {
  ImplicitLocOpBuilder &b = builder ? *builder : *other.builder;
  Value lhs = getValue(b);
  return Index(b, OpT::create(b, lhs, other.getValue(b)));
}

Index Index::operator+(const Index &other) const {
  return combine(other, expr + other.expr);
}

Index Index::operator*(const Index &other) const {
  if (std::optional<int64_t> factor = other.getConstant())
    return combine(other, expr * *factor);
  return getConstant() ? other * *this : emit<arith::MulIOp>(other);
}

Index Index::operator/(const Index &other) const {
  if (std::optional<int64_t> divisor = other.getConstant(); divisor > 0)
    return combine(other, expr.floorDiv(*divisor));
  return emit<arith::DivUIOp>(other);
}

Index Index::operator%(const Index &other) const {
  if (std::optional<int64_t> divisor = other.getConstant(); divisor > 0)
    return combine(other, expr.mod(*divisor));
  return emit<arith::RemUIOp>(other);
}

Index Index::min(const Index &other) const {
  if (getConstant() && other.getConstant())
    return std::min(*getConstant(), *other.getConstant());
  return emit<arith::MinSIOp>(other);
}

Index Index::max(const Index &other) const {
  if (getConstant() && other.getConstant())
    return std::max(*getConstant(), *other.getConstant());
  return emit<arith::MaxSIOp>(other);
}

Index lowering::getProduct(ArrayRef<Index> factors) {
  Index product = 1;
  for (const Index &factor : factors)
    product = product * factor;
  return product;
}

Index lowering::linearize(ArrayRef<Index> position, ArrayRef<Index> sizes) {
  Index linear = 0;
  for (auto [index, size] : llvm::zip_equal(position, sizes))
    linear = linear * size + index;
  return linear;
}
