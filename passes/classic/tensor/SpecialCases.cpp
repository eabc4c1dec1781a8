// The passes that replace a general op by the simpler one that a case allows.

#include "dialects/mhlo/MhloOps.h"
#include "passes/classic/tensor/Passes.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LEGALIZEGATHERTOTORCHINDEXSELECTPASS
#define GEN_PASS_DEF_LOWERGENERALDOTPASS
#define GEN_PASS_DEF_OPTIMIZEMHLOPASS
#include "passes/classic/tensor/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

/// Whether all of `op`'s tensors have a static shape and are not quantized.
static bool isStaticAndPlain(Operation *op) {
  auto test = [](Type type) {
    return cast<ShapedType>(type).hasStaticShape() &&
           !isa<quant::QuantizedType>(getElementTypeOrSelf(type));
  };
  return llvm::all_of(op->getOperandTypes(), test) &&
         llvm::all_of(op->getResultTypes(), test);
}

static void replaceWithReshape(PatternRewriter &rewriter, Operation *op,
                               Expr value) {
  rewriter.replaceOp(
      op, buildReshape(value, getShape(op->getResult(0))).getValue());
}

/// gather(x, i) of whole rows is torch_index_select(x, i), reshaped.
static LogicalResult gatherToIndexSelect(mhlo::GatherOp op,
                                         PatternRewriter &rewriter) {
  if (!isStaticAndPlain(op))
    return rewriter.notifyMatchFailure(op, "is dynamic or quantized");
  mhlo::GatherDimensionNumbersAttr dims = op.getDimensionNumbers();
  ArrayRef<int64_t> indexShape = getShape(op.getStartIndices());
  int64_t indexRank = indexShape.size(), rank = getShape(op).size();
  int64_t first = 0;
  if (dims.getStartIndexMap() != ArrayRef(first) ||
      dims.getCollapsedSliceDims() != ArrayRef(first) ||
      !dims.getOperandBatchingDims().empty() ||
      dims.getIndexVectorDim() < indexRank - 1)
    return rewriter.notifyMatchFailure(op, "does not index rows");
  ArrayRef<int64_t> row = getShape(op.getOperand()).drop_front();
  if (!llvm::equal(dims.getOffsetDims(),
                   llvm::seq<int64_t>(rank - row.size(), rank)) ||
      getShape(op).take_back(row.size()) != row)
    return rewriter.notifyMatchFailure(op, "does not keep whole rows last");

  SmallVector<int64_t> shape(indexShape);
  llvm::append_range(shape, row);
  Expr x = tensorExpr(rewriter, op.getLoc(), op.getOperand());
  replaceWithReshape(rewriter, op,
                     x.emit<mhlo::TorchIndexSelectOp>(
                         RankedTensorType::get(shape, x.getElementType()), x,
                         op.getStartIndices(), /*dim=*/0, /*batch_dims=*/0));
  return success();
}

/// A gather with one start vector is a dynamic_slice, reshaped.
static LogicalResult gatherToDynamicSlice(mhlo::GatherOp op,
                                          PatternRewriter &rewriter) {
  if (!isStaticAndPlain(op))
    return rewriter.notifyMatchFailure(op, "is dynamic or quantized");
  mhlo::GatherDimensionNumbersAttr dims = op.getDimensionNumbers();
  if (getShape(op.getStartIndices()).size() > 1 ||
      dims.getIndexVectorDim() != 0)
    return rewriter.notifyMatchFailure(op, "has several start vectors");
  auto sizes = llvm::to_vector(op.getSliceSizes().getValues<int64_t>());
  if (llvm::is_contained(sizes, 0))
    return rewriter.notifyMatchFailure(op, "has an empty slice");

  Expr vector = tensorExpr(rewriter, op.getLoc(), op.getStartIndices());
  Type scalar = RankedTensorType::get({}, vector.getElementType());
  SmallVector<Value> starts(
      sizes.size(), mhlo::ConstantOp::create(rewriter, op.getLoc(),
                                             rewriter.getZeroAttr(scalar)));
  for (auto [index, dim] : llvm::enumerate(dims.getStartIndexMap())) {
    int64_t position = index;
    Expr start = dims.getStartIndexMap().size() == 1
                     ? vector
                     : vector.emit<mhlo::SliceOp>(
                           RankedTensorType::get(1, vector.getElementType()),
                           vector, getListAttr(rewriter, position),
                           getListAttr(rewriter, position + 1),
                           getListAttr(rewriter, 1));
    starts[dim] = buildReshape(start, {});
  }
  replaceWithReshape(rewriter, op,
                     vector.emit<mhlo::DynamicSliceOp>(
                         op.getType().clone(sizes), op.getOperand(), starts,
                         op.getSliceSizes()));
  return success();
}

/// `x` as a matrix whose rows, or else whose columns, run over `contracting`.
static Expr toMatrix(Expr x, ArrayRef<int64_t> contracting, bool asRows) {
  ArrayRef<int64_t> shape = getShape(x);
  SmallVector<int64_t> order;
  int64_t depth = 1, breadth = 1;
  for (int64_t dim : llvm::seq<int64_t>(shape.size())) {
    bool isContracted = llvm::is_contained(contracting, dim);
    (isContracted ? depth : breadth) *= shape[dim];
    if (!isContracted)
      order.push_back(dim);
  }
  order.insert(asRows ? order.begin() : order.end(), contracting.begin(),
               contracting.end());
  if (!llvm::is_sorted(order))
    x = buildTranspose(x, order);
  return asRows ? buildReshape(x, {depth, breadth})
                : buildReshape(x, {breadth, depth});
}

/// A dot_general without batches is a dot of two matrices, reshaped.
static LogicalResult dotGeneralToDot(mhlo::DotGeneralOp op,
                                     PatternRewriter &rewriter) {
  if (!isStaticAndPlain(op))
    return rewriter.notifyMatchFailure(op, "is dynamic or quantized");
  mhlo::DotDimensionNumbersAttr dims = op.getDotDimensionNumbers();
  if (!dims.getLhsBatchingDimensions().empty() || op.getAlgorithm())
    return rewriter.notifyMatchFailure(op, "has batches or an algorithm");

  Expr lhs = toMatrix(tensorExpr(rewriter, op.getLoc(), op.getLhs()),
                      dims.getLhsContractingDimensions(), /*asRows=*/false);
  Expr rhs = toMatrix(lhs.with(op.getRhs()), dims.getRhsContractingDimensions(),
                      /*asRows=*/true);
  auto type = RankedTensorType::get({getShape(lhs)[0], getShape(rhs)[1]},
                                    getElementTypeOrSelf(op.getType()));
  replaceWithReshape(
      rewriter, op,
      lhs.emit<mhlo::DotOp>(type, lhs, rhs, op.getPrecisionConfigAttr()));
  return success();
}

template <typename OpT>
static void applyOnce(Operation *root,
                      LogicalResult (*pattern)(OpT, PatternRewriter &)) {
  RewritePatternSet patterns(root->getContext());
  patterns.add(pattern);
  walkAndApplyPatterns(root, std::move(patterns));
}

namespace {
struct LegalizeGatherToTorchIndexSelectPass final
    : hlo::impl::LegalizeGatherToTorchIndexSelectPassBase<
          LegalizeGatherToTorchIndexSelectPass> {
  void runOnOperation() override {
    applyOnce(getOperation(), gatherToIndexSelect);
  }
};

struct LowerGeneralDotPass final
    : hlo::impl::LowerGeneralDotPassBase<LowerGeneralDotPass> {
  void runOnOperation() override { applyOnce(getOperation(), dotGeneralToDot); }
};

struct OptimizeMhloPass final
    : hlo::impl::OptimizeMhloPassBase<OptimizeMhloPass> {
  void runOnOperation() override {
    applyOnce(getOperation(), gatherToDynamicSlice);
  }
};
} // namespace
