// lmhlo_gpu's compute ops as formulas over mhlo ops. Like the libraries that
// they stand for, they compute narrow types in a wider one.

#include "dialects/lmhlo_gpu/LmhloGpuOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/classic/buffer/Formula.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::lmhlo_gpu;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

static Expr tanh(Expr x) {
  return x.emit<mhlo::TanhOp>(TypeRange(x.getType()), ValueRange{x});
}

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

/// alpha * a b + beta * c. With a zero beta, c may hold anything.
template <typename OpT>
static Expr scaledProduct(Formula &f, OpT op, Expr a, Expr b, Value c,
                          std::optional<Expr> cScale = std::nullopt) {
  Expr product = f.scale(f.dot(a, b, op.getDotDimensionNumbers()),
                         op.getAlphaReal().convertToDouble(),
                         op.getAlphaImag().convertToDouble());
  if (op.getBeta().isZero())
    return product;
  Expr addend = f.scale(f.readLike(c, product), op.getBeta().convertToDouble());
  return product + (cScale ? addend * f.spread(*cScale, addend) : addend);
}

/// `beforeActivation`, if there is one, gets what the activation is applied to.
static Expr applyEpilogue(Formula &f, CublasLtMatmulEpilogue epilogue, Expr x,
                          Value bias, Value beforeActivation) {
  StringRef steps = stringifyCublasLtMatmulEpilogue(epilogue);
  if (steps.contains("Bias") && f.require(!!bias, "its epilogue needs a bias"))
    x = x + f.readLike(bias, x);
  f.write(x, beforeActivation);
  if (!steps.contains("Relu") && !steps.contains("Gelu"))
    return x;
  if (!f.require(x.isFloat(), "an activation needs real numbers"))
    return x;
  if (steps.contains("Relu"))
    return max(x, 0);
  double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return 0.5 * x * (1 + tanh(slope * (x + 0.044715 * x * x * x)));
}

static void emit(Formula &f, GEMMOp op) {
  f.write(scaledProduct(f, op, f.read(op.getA()), f.read(op.getB()), op.getC()),
          op.getC());
}

static void emit(Formula &f, GEMMBiasOp op) {
  f.write(scaledProduct(f, op, f.read(op.getLhs()), f.read(op.getRhs()),
                        op.getBias()),
          op.getOutput());
}

static void emit(Formula &f, CublasLtMatmulOp op) {
  Expr x =
      scaledProduct(f, op, f.read(op.getA()), f.read(op.getB()), op.getC());
  f.write(applyEpilogue(f, op.getEpilogue(), x, op.getBias(), op.getAux()),
          op.getD());
}

static void emit(Formula &f, CublasLtMatmulF8Op op) {
  auto readScaled = [&](Value matrix, Value scale) {
    Expr x = f.read(matrix);
    return x * f.readLike(scale, x);
  };
  Expr a = readScaled(op.getA(), op.getAScale());
  Expr b = readScaled(op.getB(), op.getBScale());
  Expr x = scaledProduct(f, op, a, b, op.getC(), f.read(op.getCScale()));
  x = applyEpilogue(f, op.getEpilogue(), x, op.getBias(), nullptr);
  if (op.getDAmax())
    f.write(f.reduce<mhlo::MaxOp>(abs(x), 0, f.getRank(x)), op.getDAmax());
  // The library saturates.
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(op.getD()));
  if (!f.require(!!element, "its output must hold floats"))
    return;
  double largest =
      APFloat::getLargest(element.getFloatSemantics()).convertToDouble();
  f.write(min(max(x * f.readLike(op.getDScale(), x), -largest), largest),
          op.getD());
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

/// result_scale * the convolution that `op` describes, but for `changes`.
static Expr convolve(Formula &f, Operation *op, Expr input, Expr kernel,
                     ArrayRef<int64_t> shape,
                     ArrayRef<NamedAttribute> changes = {}) {
  OperationState state = getEquivalentState(
      op,
      OperationName(mhlo::ConvolutionOp::getOperationName(), op->getContext()));
  for (NamedAttribute change : changes)
    state.attributes.set(change.getName(), change.getValue());
  state.addOperands({input, f.convert(kernel, input.getElementType())});
  state.addTypes(RankedTensorType::get(shape, input.getElementType()));
  return f.scale(
      input.with(input.getBuilder().create(state)->getResult(0)),
      op->getAttrOfType<FloatAttr>("result_scale").getValueAsDouble());
}

static Expr activate(Formula &f, Activation activation, Expr x, double leak) {
  if (activation == Activation::None ||
      !f.require(x.isFloat(), "an activation needs real numbers"))
    return x;
  switch (activation) {
  case Activation::Sigmoid:
    return 1 / (1 + exp(-x));
  case Activation::Tanh:
    return tanh(x);
  case Activation::Relu:
    return max(x, 0);
  case Activation::Relu6:
    return min(max(x, 0), 6);
  case Activation::Elu:
    return select(x > 0, x, expm1(x));
  case Activation::LeakyRelu:
    return select(x > 0, x, x * leak);
  default:
    f.require(false, "only the vendor's library knows its activation's limit");
    return x;
  }
}

template <typename OpT>
static Expr convolveForward(Formula &f, OpT op) {
  Expr input = f.read(op.getInput());
  return convolve(f, op, input, f.read(op.getFilter()),
                  getTensorType(op.getOutput()).getShape());
}

template <typename OpT>
static Expr convolveWithBias(Formula &f, OpT op) {
  Expr x = convolveForward(f, op);
  return x + f.spread(f.read(op.getBias()), x,
                      op.getDimensionNumbers().getOutputFeatureDimension());
}

static void emit(Formula &f, ConvForwardOp op) {
  f.write(convolveForward(f, op), op.getOutput());
}

static void emit(Formula &f, ConvForwardFusedOp op) {
  f.write(activate(f, op.getActivationMode(), convolveWithBias(f, op),
                   op.getLeakyreluAlpha().convertToDouble()),
          op.getOutput());
}

static void emit(Formula &f, ConvForwardFusedSideInputOp op) {
  Expr x = convolveWithBias(f, op);
  x = x + f.scale(f.readLike(op.getSideInput(), x),
                  op.getSideInputScale().convertToDouble());
  f.write(activate(f, op.getActivationMode(), x, /*leak=*/0), op.getOutput());
}

namespace {
/// The forward convolution of a gradient op, by spatial dimension.
struct Window {
  template <typename OpT>
  Window(OpT op, Value input, Value kernel, Value output)
      : dims(op.getDimensionNumbers()) {
    size_t rank = dims.getInputSpatialDimensions().size();
    auto get = [](Attribute list, size_t size, int64_t absent) {
      return list ? getInts(list) : SmallVector<int64_t>(size, absent);
    };
    strides = get(op.getWindowStridesAttr(), rank, 1);
    inputDilation = get(op.getLhsDilationAttr(), rank, 1);
    kernelDilation = get(op.getRhsDilationAttr(), rank, 1);
    reversed = get(op.getWindowReversalAttr(), rank, 0);
    padding = get(op.getPaddingAttr(), 2 * rank, 0);
    auto spread = [](Value buffer, int64_t dim, int64_t step) {
      return (getTensorType(buffer).getDimSize(dim) - 1) * step + 1;
    };
    for (size_t i = 0; i < rank; ++i) {
      inputs.push_back(
          spread(input, dims.getInputSpatialDimensions()[i], inputDilation[i]));
      kernels.push_back(spread(kernel, dims.getKernelSpatialDimensions()[i],
                               kernelDilation[i]));
      outputs.push_back(
          spread(output, dims.getOutputSpatialDimensions()[i], strides[i]));
    }
  }

  Attribute getPaddingAttr(Builder &b) const {
    return DenseIntElementsAttr::get(
        RankedTensorType::get({int64_t(strides.size()), 2}, b.getI64Type()),
        padding);
  }

  /// `x`, which is laid out as the kernel, mirrored where `reversed` is `flag`.
  Expr mirror(Expr x, bool flag) const {
    SmallVector<int64_t> mirrored;
    for (auto [dim, is] :
         llvm::zip(dims.getKernelSpatialDimensions(), reversed))
      if ((is != 0) == flag)
        mirrored.push_back(dim);
    return x.emit<mhlo::ReverseOp>(x.getType(), x,
                                   x.getBuilder().getI64TensorAttr(mirrored));
  }

  Attribute getNoReversal(Builder &b) const {
    return DenseElementsAttr::get(
        RankedTensorType::get(strides.size(), b.getI1Type()), false);
  }

  mhlo::ConvDimensionNumbersAttr dims;
  SmallVector<int64_t> strides, inputDilation, kernelDilation, reversed,
      padding;
  /// The extents once dilated.
  SmallVector<int64_t> inputs, kernels, outputs;
};
} // namespace

/// Cuts `x` into groups along dimension `from`, and joins them along `to`. This
/// also turns batch groups into feature groups, and back.
static Expr regroup(Expr x, int64_t from, int64_t to, int64_t groups) {
  if (groups == 1)
    return x;
  auto shape = llvm::to_vector(cast<ShapedType>(x.getType()).getShape());
  shape[from] /= groups;
  SmallVector<int64_t> split = shape, order;
  split.insert(split.begin() + from, groups);
  for (int64_t dim : llvm::seq<int64_t>(shape.size())) {
    if (dim == to)
      order.push_back(from);
    order.push_back(dim + (dim >= from));
  }
  shape[to] *= groups;
  return buildReshape(buildTranspose(buildReshape(x, split), order), shape);
}

/// The output's gradient, spread by the strides, under the mirrored kernel.
static void emit(Formula &f, ConvBackwardInputOp op) {
  Builder b(op);
  Window w(op, op.getDInput(), op.getFilter(), op.getDOutput());
  for (size_t i = 0; i < w.strides.size(); ++i) {
    int64_t low = w.padding[2 * i] = w.kernels[i] - 1 - w.padding[2 * i];
    w.padding[2 * i + 1] = w.inputs[i] + w.kernels[i] - 1 - w.outputs[i] - low;
  }
  auto d = w.dims;
  auto dims = mhlo::ConvDimensionNumbersAttr::get(
      b.getContext(), d.getOutputBatchDimension(),
      d.getOutputFeatureDimension(), d.getOutputSpatialDimensions(),
      d.getKernelOutputFeatureDimension(), d.getKernelInputFeatureDimension(),
      d.getKernelSpatialDimensions(), d.getInputBatchDimension(),
      d.getInputFeatureDimension(), d.getInputSpatialDimensions());
  int64_t batchGroups = op.getBatchGroupCount();
  int64_t groups = batchGroups * op.getFeatureGroupCount();
  Expr kernel = regroup(w.mirror(f.read(op.getFilter()), /*flag=*/false),
                        d.getKernelOutputFeatureDimension(),
                        d.getKernelInputFeatureDimension(), groups);
  auto shape = llvm::to_vector(getTensorType(op.getDInput()).getShape());
  shape[d.getInputBatchDimension()] /= batchGroups;
  shape[d.getInputFeatureDimension()] *= batchGroups;
  Expr gradient =
      convolve(f, op, f.read(op.getDOutput()), kernel, shape,
               {{"batch_group_count", b.getI64IntegerAttr(1)},
                {"dimension_numbers", dims},
                {"feature_group_count", b.getI64IntegerAttr(groups)},
                {"lhs_dilation", b.getI64TensorAttr(w.strides)},
                {"padding", w.getPaddingAttr(b)},
                {"window_reversal", w.getNoReversal(b)},
                {"window_strides", b.getI64TensorAttr(w.inputDilation)}});
  f.write(regroup(gradient, d.getInputFeatureDimension(),
                  d.getInputBatchDimension(), batchGroups),
          op.getDInput());
}

/// The input under the output's gradient, with batch and features exchanged.
static void emit(Formula &f, ConvBackwardFilterOp op) {
  Builder b(op);
  Window w(op, op.getInput(), op.getDFilter(), op.getDOutput());
  for (size_t i = 0; i < w.strides.size(); ++i)
    w.padding[2 * i + 1] =
        w.outputs[i] + w.kernels[i] - 1 - w.inputs[i] - w.padding[2 * i];
  auto d = w.dims;
  auto dims = mhlo::ConvDimensionNumbersAttr::get(
      b.getContext(), d.getInputFeatureDimension(), d.getInputBatchDimension(),
      d.getInputSpatialDimensions(), d.getOutputBatchDimension(),
      d.getOutputFeatureDimension(), d.getOutputSpatialDimensions(),
      d.getKernelInputFeatureDimension(), d.getKernelOutputFeatureDimension(),
      d.getKernelSpatialDimensions());
  int64_t groups = op.getBatchGroupCount() * op.getFeatureGroupCount();
  Expr input = regroup(f.read(op.getInput()), d.getInputBatchDimension(),
                       d.getInputFeatureDimension(), op.getBatchGroupCount());
  Expr gradient =
      convolve(f, op, input, f.read(op.getDOutput()),
               getTensorType(op.getDFilter()).getShape(),
               {{"batch_group_count", b.getI64IntegerAttr(groups)},
                {"dimension_numbers", dims},
                {"feature_group_count", b.getI64IntegerAttr(1)},
                {"padding", w.getPaddingAttr(b)},
                {"rhs_dilation", b.getI64TensorAttr(w.strides)},
                {"window_reversal", w.getNoReversal(b)},
                {"window_strides", b.getI64TensorAttr(w.kernelDilation)}});
  f.write(w.mirror(gradient, /*flag=*/true), op.getDFilter());
}

//===----------------------------------------------------------------------===//
// Normalization
//===----------------------------------------------------------------------===//

// Where the op has a stddev, epsilon is in that already.

static void emit(Formula &f, BatchNormInferenceOp op) {
  Expr x = f.read(op.getOperand());
  auto read = [&](Value buffer) {
    return f.spread(f.read(buffer), x, op.getFeatureIndex());
  };
  f.write((x - read(op.getMean())) / read(op.getStddev()) *
                  read(op.getScale()) +
              read(op.getOffset()),
          op.getOutput());
}

static void emit(Formula &f, BatchNormTrainingOp op) {
  Expr x = f.read(op.getOperand());
  auto read = [&](Value v) { return f.convert(f.read(v), x.getElementType()); };
  Expr scale = read(op.getScale()), offset = read(op.getOffset());
  auto norm = mhlo::BatchNormTrainingOp::create(
      x.getBuilder(), x.getLoc(), x.getType(), scale.getType(), scale.getType(),
      x, scale, offset, op.getEpsilonAttr(), op.getFeatureIndexAttr());
  f.write(x.with(norm.getResult(0)), op.getOutput());
  f.write(x.with(norm.getResult(1)), op.getBatchMean());
  f.write(sqrt(x.with(norm.getResult(2)) + op.getEpsilon().convertToDouble()),
          op.getBatchStddev());
}

static void emit(Formula &f, BatchNormGradOp op) {
  Expr x = f.read(op.getOperand());
  auto read = [&](Value v) { return f.convert(f.read(v), x.getElementType()); };
  Expr scale = read(op.getScale()), stddev = read(op.getStddev());
  auto gradients = mhlo::BatchNormGradOp::create(
      x.getBuilder(), x.getLoc(), x.getType(), scale.getType(), scale.getType(),
      x, scale, read(op.getMean()), stddev * stddev, read(op.getGradOutput()),
      x.getBuilder().getF32FloatAttr(0), op.getFeatureIndexAttr());
  for (auto [result, buffer] :
       llvm::zip(gradients.getResults(), op->getOperands().take_back(3)))
    f.write(x.with(result), buffer);
}

static void emit(Formula &f, CudnnNormOp op) {
  // As a matrix with a row for each mean.
  ArrayRef<int64_t> shape = getTensorType(op.getX()).getShape();
  RankedTensorType scaleType = getTensorType(op.getScale());
  auto isNotOne = [](int64_t size) { return size != 1; };
  auto spanned = llvm::filter_to_vector(scaleType.getShape(), isNotOne);
  auto sizes = llvm::filter_to_vector(shape, isNotOne);
  int64_t columns = scaleType.getNumElements();
  if (!f.require(columns && ArrayRef<int64_t>(sizes).take_back(
                                spanned.size()) == ArrayRef<int64_t>(spanned),
                 "its scale must span the last dimensions of x"))
    return;
  int64_t rows = llvm::product_of(shape) / columns;
  Expr x = f.reshape(f.read(op.getX()), {rows, columns});
  auto readAlong = [&](Value buffer, int64_t dim) {
    return f.spread(f.reshape(f.read(buffer), dim ? columns : rows), x, dim);
  };
  auto average = [&](Expr y) { return f.sum(y, 1, 2) / columns; };
  Expr scale = readAlong(op.getScale(), 1);

  if (op.getKind() != CudnnNormKind::LayerBwd) {
    f.require(!op.getDscale() && !op.getDbias(),
              "only a backward pass writes dscale and dbias");
    Expr mean = average(x), centred = x - f.spread(mean, x, 0);
    Expr factor = 1 / sqrt(average(centred * centred) +
                           op.getEpsilon().convertToDouble());
    Expr y = centred * f.spread(factor, x, 0) * scale;
    f.write(op.getBias() ? y + readAlong(op.getBias(), 1) : y, op.getYOrDx());
    f.write(mean, op.getExpectation());
    f.write(factor, op.getNormFactor());
    return;
  }
  if (!f.require(op.getDy() && op.getExpectation() && op.getNormFactor(),
                 "a backward pass needs dy, expectation and norm_factor"))
    return;
  Expr factor = readAlong(op.getNormFactor(), 0);
  Expr normal = (x - readAlong(op.getExpectation(), 0)) * factor;
  Expr dy = f.spread(f.reshape(f.read(op.getDy()), {rows, columns}), x);
  Expr scaled = dy * scale;
  f.write(factor * (scaled - f.spread(average(scaled), x, 0) -
                    normal * f.spread(average(scaled * normal), x, 0)),
          op.getYOrDx());
  f.write(f.sum(dy * normal, 0, 1), op.getDscale());
  f.write(f.sum(dy, 0, 1), op.getDbias());
}

//===----------------------------------------------------------------------===//
// Attention
//===----------------------------------------------------------------------===//

template <typename OpT>
static bool requireNoDropout(Formula &f, OpT op) {
  return f.require(!op.getDropoutRate() || op.getDropoutRate()->isZero(),
                   "only the vendor's library has its dropout's generator");
}

/// The products of queries and keys, scaled, biased and masked.
template <typename OpT>
static std::optional<Expr> getScores(Formula &f, OpT op, Value queries,
                                     Value keys,
                                     mhlo::DotDimensionNumbersAttr dims) {
  Expr x = f.read(queries);
  x = f.scale(f.dot(x, f.read(keys), dims),
              op.getFmhaScale().convertToDouble());
  int64_t rank = f.getRank(x);
  if (!f.require(rank >= 2 && x.isFloat(), "its scores must be real matrices"))
    return std::nullopt;
  ArrayRef<int64_t> shape = cast<ShapedType>(x.getType()).getShape();
  if (op.getBias())
    x = x + f.readLike(op.getBias(), x);
  if (op.getMask())
    x = select(f.readLike(op.getMask(), x) != 0, x, -kInfinity);
  if (op.getIsCausalMask()) {
    Type i32 = x.getBuilder().getI32Type();
    Expr row = buildIota(x, shape, i32, rank - 2);
    x = select(row >= buildIota(x, shape, i32, rank - 1), x, -kInfinity);
  }
  return x;
}

/// Along the last dimension. `logSums`, if there is one, gets the logarithm of
/// each row's sum of exponentials.
static Expr softmax(Formula &f, Expr x, Value logSums = nullptr) {
  int64_t rank = f.getRank(x);
  Expr largest = f.reduce<mhlo::MaxOp>(x, rank - 1, rank, -kInfinity);
  x = exp(x - f.spread(largest, x, 0));
  Expr total = f.sum(x, rank - 1, rank);
  if (logSums)
    f.write(largest + log(total), logSums);
  return x / f.spread(total, x, 0);
}

static void emit(Formula &f, FusedMHAOp op) {
  if (!requireNoDropout(f, op))
    return;
  std::optional<Expr> x = getScores(f, op, op.getLhsBmm1(), op.getRhsBmm1(),
                                    op.getBmm1DotDimensionNumbers());
  if (!x)
    return;
  // Flash attention keeps its softmax's statistics instead of its weights.
  bool hasSoftmax = op.getFusedMhaDag() != FusedMhaDagSignature::Default;
  bool keepsStatistics = hasSoftmax && op.getIsFlashAttention();
  if (hasSoftmax)
    x = softmax(f, *x, keepsStatistics ? op.getActivation() : Value());
  if (!keepsStatistics)
    f.write(*x, op.getActivation());
  f.write(f.dot(*x, f.read(op.getRhsBmm2()), op.getBmm2DotDimensionNumbers()),
          op.getOutput());
}

/// The weights of the forward op, from its queries and keys. Their features are
/// the dimensions that the gradient's products leave free.
static std::optional<Expr> recomputeWeights(Formula &f, FusedMHABackwardOp op) {
  auto getFeatures = [](Value buffer, mhlo::DotDimensionNumbersAttr dims) {
    return llvm::filter_to_vector(
        llvm::seq(getTensorType(buffer).getRank()), [&](int64_t dim) {
          return !llvm::is_contained(dims.getRhsBatchingDimensions(), dim) &&
                 !llvm::is_contained(dims.getRhsContractingDimensions(), dim);
        });
  };
  Value queries = op.getBmm1GradGemm1Rhs(), keys = op.getBmm1GradGemm2Rhs();
  auto ofQueries = op.getBmm1GradGemm1DotDimensionNumbers();
  auto ofKeys = op.getBmm1GradGemm2DotDimensionNumbers();
  std::optional<Expr> scores = getScores(
      f, op, queries, keys,
      mhlo::DotDimensionNumbersAttr::get(
          op.getContext(), ofQueries.getRhsBatchingDimensions(),
          ofKeys.getRhsBatchingDimensions(), getFeatures(queries, ofQueries),
          getFeatures(keys, ofKeys)));
  if (!scores)
    return std::nullopt;
  return softmax(f, *scores);
}

static void emit(Formula &f, FusedMHABackwardOp op) {
  if (!requireNoDropout(f, op))
    return;
  std::optional<Expr> activation = op.getIsFlashAttention()
                                       ? recomputeWeights(f, op)
                                       : f.read(op.getBmm2GradGemm1Lhs());
  if (!activation)
    return;
  Expr weights = *activation;
  Expr dOutput = f.read(op.getDOutput());
  f.write(f.dot(weights, dOutput, op.getBmm2GradGemm1DotDimensionNumbers()),
          op.getDBmm2Rhs());
  Expr dWeights = f.spread(f.dot(dOutput, f.read(op.getBmm2GradGemm2Rhs()),
                                 op.getBmm2GradGemm2DotDimensionNumbers()),
                           weights);
  int64_t rank = f.getRank(weights);
  if (!f.require(rank >= 2, "its weights must be matrices"))
    return;
  // This equals each row's sum of d_output * fwd_output.
  Expr softmaxSum = f.sum(dWeights * weights, rank - 1, rank);
  f.write(softmaxSum, op.getSoftmaxSum());
  Expr dScores = weights * (dWeights - f.spread(softmaxSum, weights, 0));
  if (Value dBias = op.getDBias())
    f.write(f.sumTo(dScores, getTensorType(dBias).getShape()), dBias);
  dScores = f.scale(dScores, op.getFmhaScale().convertToDouble());
  f.write(dScores, op.getD_S());
  f.write(f.dot(dScores, f.read(op.getBmm1GradGemm1Rhs()),
                op.getBmm1GradGemm1DotDimensionNumbers()),
          op.getDBmm1Rhs());
  Expr dQueries = f.dot(dScores, f.read(op.getBmm1GradGemm2Rhs()),
                        op.getBmm1GradGemm2DotDimensionNumbers());
  f.write(dQueries, op.getD_QAccum());
  f.write(dQueries, op.getDBmm1Lhs());
}

//===----------------------------------------------------------------------===//
// Factorization and sorting
//===----------------------------------------------------------------------===//

static void emit(Formula &f, CholeskyOp op) {
  Expr a = f.read(op.getInput());
  Expr factor = a.emit<mhlo::CholeskyOp>(a.getType(), a, op.getIsLower());
  f.write(factor, op.getOutput());
  int64_t rank = f.getRank(a);
  Expr isNaN = f.convert(factor != factor, a.getBuilder().getF32Type());
  f.write(f.reduce<mhlo::MaxOp>(isNaN, rank - 2, rank), op.getInfo());
}

static void emitSort(ImplicitLocOpBuilder &b, RadixSortOp op, Memory memory) {
  SmallVector<Value> inputs = llvm::map_to_vector(op.getInputs(), memory.read);
  auto sort = mhlo::SortOp::create(b, ValueRange(inputs).getTypes(), inputs,
                                   /*dimension=*/-1, /*is_stable=*/true);
  Block *body = b.createBlock(&sort.getComparator());
  for (Value input : inputs)
    for (int side = 0; side < 2; ++side)
      body->addArgument(RankedTensorType::get({}, getElementTypeOrSelf(input)),
                        b.getLoc());
  Value less = mhlo::CompareOp::create(
      b, body->getArgument(0), body->getArgument(1),
      op.getDescending() ? ComparisonDirection::GT : ComparisonDirection::LT,
      isa<FloatType>(getElementTypeOrSelf(inputs[0]))
          ? ComparisonType::TOTALORDER
          : ComparisonType::NOTYPE);
  mhlo::ReturnOp::create(b, less);
  b.setInsertionPointAfter(sort);
  for (auto [result, buffer] : llvm::zip(sort.getResults(), op.getOutput()))
    memory.write(result, buffer);
}

std::optional<StringRef> hlo::emitLibraryEquivalent(ImplicitLocOpBuilder &b,
                                                    Operation *op,
                                                    Memory memory) {
  if (auto sort = dyn_cast<RadixSortOp>(op)) {
    emitSort(b, sort, memory);
    return std::nullopt;
  }
  if (!llvm::all_of(op->getOperands(), [](Value buffer) {
        return getTensorType(buffer).hasStaticShape();
      }))
    return "its shapes must be static";
  auto config =
      op->getAttrOfType<ConvolutionBackendConfigAttr>("backend_config");
  if (config && config.getIsCudnnReorderedInt8())
    return "only the vendor's library knows its filter's layout";

  Formula f(b, memory);
  TypeSwitch<Operation *>(op)
      .Case<BatchNormGradOp, BatchNormInferenceOp, BatchNormTrainingOp,
            CholeskyOp, ConvBackwardFilterOp, ConvBackwardInputOp,
            ConvForwardFusedOp, ConvForwardFusedSideInputOp, ConvForwardOp,
            CublasLtMatmulF8Op, CublasLtMatmulOp, CudnnNormOp,
            FusedMHABackwardOp, FusedMHAOp, GEMMBiasOp, GEMMOp>(
          [&](auto typed) { emit(f, typed); })
      .Default([&](Operation *) {
        f.require(false, "it has a meaning only inside the vendor's library");
      });
  return f.getRefusal();
}
