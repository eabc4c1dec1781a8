// Formulas and small building blocks on tensors, as mhlo ops.

#ifndef HLO_PASSES_LINALG_SCALAR_TENSOREXPR_H
#define HLO_PASSES_LINALG_SCALAR_TENSOREXPR_H

#include "passes/linalg/scalar/ComplexMath.h"

namespace mlir::hlo {

/// Starts a formula on a tensor. Unless the tensor's shape is static it must be
/// ranked, and the formula's constants bring in shape.shape_of.
Expr tensorExpr(OpBuilder &builder, Location loc, Value tensor);

/// Between a tensor of complex numbers and its parts.
expr::Complex splitTensor(Expr z);
Expr joinTensor(expr::Complex z);

/// An attribute of the kind in which mhlo keeps its lists of integers.
DenseIntElementsAttr getListAttr(Builder &builder, ArrayRef<int64_t> values);

Expr buildConstant(OpBuilder &builder, Location loc, DenseElementsAttr value);

/// Broadcasts `x` to the shape of `like`; `dims` says where x's dimensions go.
Expr broadcastLike(Expr x, Value like, ArrayRef<int64_t> dims = {});

Expr buildReshape(Expr x, ArrayRef<int64_t> shape);
Expr buildTranspose(Expr x, ArrayRef<int64_t> permutation);
Expr buildIota(Expr near, ArrayRef<int64_t> shape, Type element, int64_t dim);

/// One extent of `x`, as a tensor<i32>.
Expr buildExtent(Expr x, int64_t dim);
/// Joins tensors of rank 0 into one of rank 1.
Expr buildList(ArrayRef<Expr> scalars);

/// `value` as `type`, which may know more or less of its shape.
Value castShape(OpBuilder &builder, Location loc, Value value, Type type);

} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_SCALAR_TENSOREXPR_H
