// What the formulas for lmhlo_gpu's ops are made of.

#ifndef HLO_PASSES_CLASSIC_BUFFER_FORMULA_H
#define HLO_PASSES_CLASSIC_BUFFER_FORMULA_H

#include "dialects/mhlo/MhloOps.h"
#include "passes/classic/buffer/EquivalentOps.h"
#include "passes/linalg/scalar/TensorExpr.h"

namespace mlir::hlo {

/// Works on tensors of static shape. Where shapes do not fit, a function
/// records that and returns a stand-in, so a formula needs no checks of its
/// own.
class Formula {
public:
  Formula(ImplicitLocOpBuilder &b, Memory memory) : b(b), memory(memory) {}

  /// Records `reason` unless `condition` holds, which it returns.
  bool require(bool condition, StringRef reason);
  std::optional<StringRef> getRefusal() const { return refusal; }

  /// Narrow floats become f32, and integers f64.
  Expr read(Value buffer);
  Expr readLike(Value buffer, Expr like) { return spread(read(buffer), like); }
  /// Converts and reshapes `x` to fit. A null buffer is an absent output.
  void write(Expr x, Value buffer);

  static int64_t getRank(Expr x) {
    return cast<ShapedType>(x.getType()).getRank();
  }
  Expr convert(Expr x, Type element);
  Expr reshape(Expr x, ArrayRef<int64_t> shape);
  /// `x` in the type of `like`, its dimensions starting at `firstDim`, or else
  /// coming last.
  Expr spread(Expr x, Expr like,
              std::optional<int64_t> firstDim = std::nullopt);
  Expr scale(Expr x, double real, double imaginary = 0);
  Expr dot(Expr lhs, Expr rhs, mhlo::DotDimensionNumbersAttr dims);

  /// Reduces dimensions [begin, end).
  template <typename OpT>
  Expr reduce(Expr x, int64_t begin, int64_t end, double start = 0) {
    return reduce(OpT::getOperationName(), x, begin, end, start);
  }
  Expr sum(Expr x, int64_t begin, int64_t end) {
    return reduce<mhlo::AddOp>(x, begin, end);
  }
  /// Sums over the dimensions along which `spread` repeats a tensor of `shape`.
  Expr sumTo(Expr x, ArrayRef<int64_t> shape);

private:
  Expr reduce(StringRef combiner, Expr x, int64_t begin, int64_t end,
              double start);
  Expr fill(ArrayRef<int64_t> shape, Type element, double real,
            double imaginary = 0);

  ImplicitLocOpBuilder &b;
  Memory memory;
  std::optional<StringRef> refusal;
};

} // namespace mlir::hlo

#endif // HLO_PASSES_CLASSIC_BUFFER_FORMULA_H
