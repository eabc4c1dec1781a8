#include "passes/linalg/Decompose.h"

#include "passes/linalg/Lowerings.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

/// `sizes` as a tensor of i64.
static Value packSizes(LinalgBuilder &b, ArrayRef<Index> sizes) {
  Values elements;
  for (const Index &size : sizes)
    elements.push_back(b.integer(b.getI64Type(), size));
  return tensor::FromElementsOp::create(b, elements);
}

//===----------------------------------------------------------------------===//
// Batch normalization
//===----------------------------------------------------------------------===//

namespace {
/// The steps of the batch norm ops, on data and on vectors of one value for
/// each feature.
class BatchNormBuilder : public LinalgBuilder {
public:
  template <typename OpT>
  BatchNormBuilder(PatternRewriter &rewriter, OpT op)
      : LinalgBuilder(rewriter, op.getLoc()), data(op.getOperand()),
        featureDim(op.getFeatureIndex()),
        epsilon(op.getEpsilon().convertToFloat()) {}

  template <typename OpT>
  Value apply(Value x, Value y) {
    return OpT::create(*this, x.getType(), ValueRange{x, y});
  }

  /// Combines data with a value for each feature.
  template <typename OpT>
  Value applyPerFeature(Value x, Value vector) {
    return apply<OpT>(x, broadcastLike(data, vector, featureDim));
  }

  /// sqrt(variance + epsilon).
  Value getDeviation(Value variance) {
    Value shifted = apply<mhlo::AddOp>(
        variance, broadcastLike(variance, makeScalar(epsilon, variance), {}));
    return mhlo::SqrtOp::create(*this, shifted.getType(), ValueRange{shifted});
  }

  /// centered * scale / sqrt(variance + epsilon) + offset.
  Value normalize(Value centered, Value variance, Value scale, Value offset) {
    Value scaled = applyPerFeature<mhlo::MulOp>(centered, scale);
    scaled = applyPerFeature<mhlo::DivOp>(scaled, getDeviation(variance));
    return applyPerFeature<mhlo::AddOp>(scaled, offset);
  }

  /// The sum of each feature.
  Value sum(Value x) {
    SmallVector<int64_t> dims = llvm::to_vector(llvm::seq(getRank(x)));
    dims.erase(dims.begin() + featureDim);
    Value zero = makeScalar(0, x);
    Type type = getTensorType(size(x, featureDim), getElementTypeOrSelf(x));
    auto reduce =
        mhlo::ReduceOp::create(*this, TypeRange(type), ValueRange(x),
                               ValueRange(zero), getI64TensorAttr(dims));
    InsertionGuard guard(*this);
    Block *body =
        createBlock(&reduce.getBody(), {}, {zero.getType(), zero.getType()},
                    {getLoc(), getLoc()});
    mhlo::ReturnOp::create(
        *this, apply<mhlo::AddOp>(body->getArgument(0), body->getArgument(1)));
    return reduce.getResult(0);
  }

  /// Divides sums by the number of elements that a feature has.
  Value average(Value sums) {
    Indices others = sizes(data);
    others.erase(others.begin() + featureDim);
    Value count = integer(getI64Type(), getProduct(others));
    count = tensor::FromElementsOp::create(
        *this, getTensorType({}, getI64Type()), count);
    return apply<mhlo::DivOp>(
        sums, broadcastLike(sums, convertLike(count, sums), {}));
  }

  /// `x` with the element type of `like`.
  Value convertLike(Value x, Value like) {
    return convertTo(x, getElementTypeOrSelf(like));
  }

  /// `x` with elements of at least 32 bits, which hold any count and sum.
  Value widen(Value x) {
    return convertTo(x, getAccumulatorType(getElementTypeOrSelf(x)));
  }

  /// Replaces `op`'s results by `values`, in the results' types.
  void replace(PatternRewriter &rewriter, Operation *op, ValueRange values) {
    Values results;
    for (auto [value, result] : llvm::zip_equal(values, op->getResults()))
      results.push_back(createOrFold<tensor::CastOp>(
          result.getType(), convertLike(value, result)));
    rewriter.replaceOp(op, results);
  }

private:
  Value convertTo(Value x, Type element) {
    if (getElementTypeOrSelf(x) == element)
      return x;
    Type type = cast<ShapedType>(x.getType()).clone(element);
    return mhlo::ConvertOp::create(*this, type, ValueRange{x});
  }

  Value makeScalar(double number, Value like) {
    Type element = getElementTypeOrSelf(like);
    return mhlo::ConstantOp::create(
        *this,
        DenseElementsAttr::get(getTensorType({}, element),
                               Attribute(getFloatAttr(element, number))));
  }

  Value broadcastLike(Value like, Value x, ArrayRef<int64_t> dims) {
    ShapedType type =
        cast<ShapedType>(like.getType()).clone(getElementTypeOrSelf(x));
    if (type.hasStaticShape())
      return mhlo::BroadcastInDimOp::create(*this, type, x,
                                            getI64TensorAttr(dims));
    Value shape = packSizes(*this, sizes(like));
    return mhlo::DynamicBroadcastInDimOp::create(*this, type, x, shape,
                                                 getI64TensorAttr(dims));
  }

  Value data;
  int64_t featureDim;
  double epsilon;
};
} // namespace

static LogicalResult requireFloats(Operation *op, PatternRewriter &rewriter) {
  if (llvm::all_of(getElementTypes(op->getOperands()),
                   llvm::IsaPred<FloatType>))
    return success();
  return rewriter.notifyMatchFailure(op, "has quantized operands");
}

static LogicalResult decomposeInference(mhlo::BatchNormInferenceOp op,
                                        PatternRewriter &rewriter) {
  if (failed(requireFloats(op, rewriter)))
    return failure();
  BatchNormBuilder b(rewriter, op);
  Value centered =
      b.applyPerFeature<mhlo::SubtractOp>(op.getOperand(), op.getMean());
  b.replace(
      rewriter, op,
      b.normalize(centered, op.getVariance(), op.getScale(), op.getOffset()));
  return success();
}

static LogicalResult decomposeTraining(mhlo::BatchNormTrainingOp op,
                                       PatternRewriter &rewriter) {
  if (failed(requireFloats(op, rewriter)))
    return failure();
  BatchNormBuilder b(rewriter, op);
  Value x = b.widen(op.getOperand()), scale = b.widen(op.getScale());
  Value mean = b.average(b.sum(x));
  Value centered = b.applyPerFeature<mhlo::SubtractOp>(x, mean);
  Value variance = b.average(b.sum(b.apply<mhlo::MulOp>(centered, centered)));
  Value output =
      b.normalize(centered, variance, scale, b.widen(op.getOffset()));
  b.replace(rewriter, op, {output, mean, variance});
  return success();
}

/// With n = (x - mean) / deviation and g the output's gradient, that of x is
/// (g - mean(g) - n * mean(g * n)) * scale / deviation.
static LogicalResult decomposeGrad(mhlo::BatchNormGradOp op,
                                   PatternRewriter &rewriter) {
  if (failed(requireFloats(op, rewriter)))
    return failure();
  BatchNormBuilder b(rewriter, op);
  Value x = b.widen(op.getOperand()), g = b.widen(op.getGradOutput());
  Value deviation = b.getDeviation(b.widen(op.getVariance()));
  Value n = b.applyPerFeature<mhlo::SubtractOp>(x, b.widen(op.getMean()));
  n = b.applyPerFeature<mhlo::DivOp>(n, deviation);
  Value gradOffset = b.sum(g);
  Value gradScale = b.sum(b.apply<mhlo::MulOp>(g, n));

  Value grad = b.applyPerFeature<mhlo::SubtractOp>(g, b.average(gradOffset));
  grad = b.apply<mhlo::SubtractOp>(
      grad, b.applyPerFeature<mhlo::MulOp>(n, b.average(gradScale)));
  grad = b.applyPerFeature<mhlo::MulOp>(
      grad, b.apply<mhlo::DivOp>(b.widen(op.getScale()), deviation));
  b.replace(rewriter, op, {grad, gradScale, gradOffset});
  return success();
}

void hlo::populateBatchNormInferencePatterns(RewritePatternSet &patterns) {
  patterns.add(decomposeInference);
}

void hlo::populateBatchNormTrainingPatterns(RewritePatternSet &patterns) {
  patterns.add(decomposeTraining).add(decomposeGrad);
}

//===----------------------------------------------------------------------===//
// Special cases of other ops
//===----------------------------------------------------------------------===//

static LogicalResult generalizeDot(mhlo::DotOp op, PatternRewriter &rewriter) {
  auto numbers = mhlo::DotDimensionNumbersAttr::get(
      op.getContext(), {}, {}, {getRank(op.getLhs()) - 1}, {0});
  auto general = mhlo::DotGeneralOp::create(
      rewriter, op.getLoc(), op.getType(), op.getLhs(), op.getRhs(), numbers,
      op.getPrecisionConfigAttr(), /*algorithm=*/nullptr);
  if (failed(inferResultTypes(general))) {
    rewriter.eraseOp(general);
    return rewriter.notifyMatchFailure(op, "dot_general refuses its types");
  }
  rewriter.replaceOp(op, general);
  return success();
}

void hlo::populateDotToDotGeneralPatterns(RewritePatternSet &patterns) {
  patterns.add(generalizeDot);
}

static LogicalResult generalizeIndexSelect(mhlo::TorchIndexSelectOp op,
                                           PatternRewriter &rewriter) {
  Value operand = op.getOperand(), index = op.getIndex();
  int64_t rank = getRank(operand), indexRank = getRank(index);
  int64_t dim = op.getDim(), batch = op.getBatchDims();
  dim += dim < 0 ? rank : 0;
  batch += batch < 0 ? indexRank : 0;
  if (batch < 0 || batch > std::min(dim, indexRank) || dim >= rank ||
      getRank(op) != rank - 1 + indexRank - batch ||
      !getElementTypeOrSelf(index).isInteger())
    return rewriter.notifyMatchFailure(op, "has no meaning as a gather");

  // The result's axes are those of the operand, with `dim` replaced by those of
  // the index that are not batches.
  auto batchDims = llvm::to_vector(llvm::seq(batch));
  auto offsetDims = llvm::to_vector(llvm::seq(batch, dim));
  llvm::append_range(offsetDims,
                     llvm::seq(dim + indexRank - batch, getRank(op)));
  auto numbers = mhlo::GatherDimensionNumbersAttr::get(
      op.getContext(), offsetDims, {dim}, batchDims, batchDims, {dim},
      indexRank);

  LinalgBuilder b(rewriter, op.getLoc());
  Indices sizes = b.sizes(operand);
  for (int64_t axis : llvm::seq(rank))
    if ((axis < batch || axis == dim) && !sizes[axis].is(0))
      sizes[axis] = 1;
  RankedTensorType slice = getTensorType(sizes, b.getI1Type());
  if (slice.hasStaticShape())
    rewriter.replaceOpWithNewOp<mhlo::GatherOp>(
        op, op.getType(), operand, index, numbers,
        b.getI64TensorAttr(slice.getShape()));
  else
    rewriter.replaceOpWithNewOp<mhlo::DynamicGatherOp>(
        op, op.getType(), operand, index, packSizes(b, sizes), numbers);
  return success();
}

void hlo::populateTorchIndexSelectToGatherPatterns(
    RewritePatternSet &patterns) {
  patterns.add(generalizeIndexSelect);
}

//===----------------------------------------------------------------------===//
// Ops that only schedule others
//===----------------------------------------------------------------------===//

/// Moves the ops of `op`'s region before it, and gives what they return. The
/// block has no arguments if it captures the operands.
static Values inlineBody(Operation *op, PatternRewriter &rewriter) {
  Block &body = op->getRegion(0).front();
  Operation *terminator = body.getTerminator();
  rewriter.inlineBlockBefore(
      &body, op, op->getOperands().take_front(body.getNumArguments()));
  Values results = terminator->getOperands();
  rewriter.eraseOp(terminator);
  return results;
}

static LogicalResult inlineFusion(mhlo::FusionOp op,
                                  PatternRewriter &rewriter) {
  rewriter.replaceOp(op, inlineBody(op, rewriter));
  return success();
}

/// Stands for a future or a bundle whose results are there. It is left without
/// uses once each op that waits has been replaced.
static void replaceByResults(Operation *op, ValueRange results,
                             PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<UnrealizedConversionCastOp>(
      op, op->getResultTypes(), results);
}

static LogicalResult runFuture(mhlo::FutureStartOp op,
                               PatternRewriter &rewriter) {
  replaceByResults(op, inlineBody(op, rewriter), rewriter);
  return success();
}

static LogicalResult runAsyncCall(mhlo::AsyncStartOp op,
                                  PatternRewriter &rewriter) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      op, op.getCalledComputationAttr());
  if (!callee)
    return rewriter.notifyMatchFailure(op, "does not call a func.func");
  auto call =
      func::CallOp::create(rewriter, op.getLoc(), callee, op.getInputs());
  replaceByResults(op, call.getResults(), rewriter);
  return success();
}

static LogicalResult dropUpdate(mhlo::AsyncUpdateOp op,
                                PatternRewriter &rewriter) {
  rewriter.replaceOp(op, op.getBundle());
  return success();
}

template <typename OpT>
static LogicalResult takeResults(OpT op, PatternRewriter &rewriter) {
  auto started =
      op->getOperand(0).template getDefiningOp<UnrealizedConversionCastOp>();
  if (!started || started.getOperandTypes() != op->getResultTypes())
    return rewriter.notifyMatchFailure(op, "does not follow its start");
  rewriter.replaceOp(op, started.getOperands());
  return success();
}

void hlo::populateSequentialPatterns(RewritePatternSet &patterns) {
  patterns.add(inlineFusion).add(runFuture).add(runAsyncCall).add(dropUpdate);
  patterns.add(takeResults<mhlo::AsyncDoneOp>);
  patterns.add(takeResults<mhlo::FutureDoneOp>);
}
