// Index arithmetic that folds while it is written.

#ifndef HLO_PASSES_SUPPORT_INDEX_H
#define HLO_PASSES_SUPPORT_INDEX_H

#include "dialects/kernel/IndexExpr.h"
#include "mlir/IR/Builders.h"

#include <optional>

namespace mlir::hlo::lowering {

/// A size or a position: an `IndexExpr`, and a builder for what is not affine,
/// which is emitted at once as arith ops. Static shapes therefore cost no op,
/// and a whole formula costs one `affine.apply`.
class Index {
public:
  Index(int64_t constant = 0) : expr(constant) {}
  Index(ImplicitLocOpBuilder &builder, Value value)
      : builder(&builder), expr(kernel::IndexExpr::of(value)) {}

  std::optional<int64_t> getConstant() const { return expr.getConstant(); }
  /// The extent in a shaped type: the constant, or `kDynamic`.
  int64_t getExtent() const;
  /// Whether the two are equal for certain.
  bool is(const Index &other) const;

  /// Computes the index at `b`'s insertion point.
  Value getValue(ImplicitLocOpBuilder &b) const;
  OpFoldResult getFoldResult(ImplicitLocOpBuilder &b) const;

  Index operator+(const Index &other) const;
  Index operator-(const Index &other) const { return *this + other * -1; }
  Index operator*(const Index &other) const;
  /// Rounds down. The divisor is positive; where it is not a constant, the
  /// dividend must not be negative.
  Index operator/(const Index &other) const;
  Index operator%(const Index &other) const;
  Index ceilDiv(const Index &other) const {
    return (*this + other - 1) / other;
  }
  Index min(const Index &other) const;
  Index max(const Index &other) const;

private:
  /// `result`, with the builder of either operand.
  Index combine(const Index &other, kernel::IndexExpr result) const;
  template <typename OpT>
  Index emit(const Index &other) const;

  /// May be null for a constant.
  ImplicitLocOpBuilder *builder = nullptr;
  kernel::IndexExpr expr;
};

using Indices = SmallVector<Index, 4>;

Index getProduct(ArrayRef<Index> factors);
/// The row-major rank of `position` among `sizes`.
Index linearize(ArrayRef<Index> position, ArrayRef<Index> sizes);

} // namespace mlir::hlo::lowering

#endif // HLO_PASSES_SUPPORT_INDEX_H
