// chlo's implicit broadcasts, made explicit.

#include "dialects/chlo/ChloOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "passes/frontend/expand/Chlo.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::hlo;

/// `op` without its broadcasting, on operands that have the shape of `type`.
static Value buildPlainOp(OpBuilder &builder, Operation *op, Type type,
                          ValueRange operands) {
  if (auto compare = dyn_cast<chlo::BroadcastCompareOp>(op))
    return mhlo::CompareOp::create(
        builder, op->getLoc(), operands[0], operands[1],
        compare.getComparisonDirection(),
        compare.getCompareType().value_or(mhlo::ComparisonType::NOTYPE));
  StringRef mnemonic = op->getName().stripDialect();
  mnemonic.consume_front("broadcast_");
  bool staysChlo = isa<chlo::BroadcastZetaOp, chlo::BroadcastPolygammaOp,
                       chlo::BroadcastNextAfterOp>(op);
  StringAttr name =
      builder.getStringAttr((staysChlo ? "chlo." : "mhlo.") + mnemonic);
  return builder.create(op->getLoc(), name, operands, type)->getResult(0);
}

/// The result dimensions that `operand`'s correspond to: the trailing ones,
/// unless the op names others for its operand of lower rank.
static SmallVector<int64_t> getResultDims(Operation *op, Value operand,
                                          int64_t resultRank) {
  int64_t rank = cast<ShapedType>(operand.getType()).getRank();
  auto named = op->getAttrOfType<DenseI64ArrayAttr>("broadcast_dimensions");
  if (named && rank < resultRank && named.size() == rank)
    return llvm::to_vector(named.asArrayRef());
  return llvm::to_vector(llvm::seq(resultRank - rank, resultRank));
}

/// `operand`'s shape, with ones added where NumPy's rules would not add them.
static Value buildAlignedShape(OpBuilder &builder, Location loc, Value operand,
                               ArrayRef<int64_t> dims, int64_t resultRank) {
  int64_t rank = dims.size();
  if (llvm::equal(dims, llvm::seq(resultRank - rank, resultRank)))
    return shape::ShapeOfOp::create(builder, loc, operand);
  SmallVector<Value> extents(resultRank,
                             arith::ConstantIndexOp::create(builder, loc, 1));
  for (auto [from, to] : llvm::enumerate(dims))
    extents[to] = builder.createOrFold<tensor::DimOp>(loc, operand, from);
  return tensor::FromElementsOp::create(builder, loc, extents);
}

/// What is known of the broadcast shape; fails if the operands cannot agree.
static FailureOr<SmallVector<int64_t>> inferShape(Operation *op, int64_t rank) {
  SmallVector<int64_t> shape(rank, 1);
  for (Value operand : op->getOperands()) {
    ArrayRef<int64_t> extents = cast<ShapedType>(operand.getType()).getShape();
    for (auto [extent, dim] :
         llvm::zip(extents, getResultDims(op, operand, rank))) {
      if (dim < 0 || dim >= rank)
        return failure();
      int64_t &known = shape[dim];
      if (known == 1 || (ShapedType::isDynamic(known) && extent != 1))
        known = extent;
      else if (extent != 1 && extent != known && ShapedType::isStatic(extent))
        return failure();
    }
  }
  return shape;
}

Replacement hlo::expandBroadcasting(OpBuilder &builder, Operation *op) {
  Location loc = op->getLoc();
  int64_t rank = 0;
  bool isStatic = true;
  for (Type type : op->getOperandTypes()) {
    rank = std::max(rank, cast<ShapedType>(type).getRank());
    isStatic &= cast<ShapedType>(type).hasStaticShape();
  }
  FailureOr<SmallVector<int64_t>> shape = inferShape(op, rank);
  if (failed(shape))
    return failure();
  auto typeFor = [&](Value value) {
    return RankedTensorType::get(*shape, getElementTypeOrSelf(value));
  };
  Type type = typeFor(op->getResult(0));

  // Without `extents`, the shape is static.
  auto broadcastAndApply = [&](OpBuilder &b, Value extents) {
    SmallVector<Value> operands;
    for (Value operand : op->getOperands()) {
      auto dims = getListAttr(b, getResultDims(op, operand, rank));
      if (extents)
        operand = mhlo::DynamicBroadcastInDimOp::create(
            b, loc, typeFor(operand), operand, extents, dims);
      else if (operand.getType() != typeFor(operand))
        operand = mhlo::BroadcastInDimOp::create(b, loc, typeFor(operand),
                                                 operand, dims);
      operands.push_back(operand);
    }
    return buildPlainOp(b, op, type, operands);
  };
  if (isStatic)
    return SmallVector<Value>{broadcastAndApply(builder, nullptr)};

  SmallVector<Value> shapes;
  for (Value operand : op->getOperands())
    shapes.push_back(buildAlignedShape(builder, loc, operand,
                                       getResultDims(op, operand, rank), rank));
  Value witness = shape::CstrBroadcastableOp::create(builder, loc, shapes);
  auto assuming = shape::AssumingOp::create(
      builder, loc, witness, [&](OpBuilder &b, Location) {
        Value extents = shape::BroadcastOp::create(
            b, loc, shape::getExtentTensorType(b.getContext(), rank), shapes,
            /*error=*/nullptr);
        return SmallVector<Value, 2>{broadcastAndApply(b, extents)};
      });
  return SmallVector<Value>(assuming.getResults());
}
