// Transposed convolutions, without the products with zeros.

#include "passes/linalg/FastPaths.h"
#include "passes/support/Remarks.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

static int64_t getPhaseCount(const WindowAxis &axis) {
  return *axis.padding.interior.getConstant() + 1;
}

static int64_t getDim(Value tensor, int64_t dim) {
  return cast<ShapedType>(tensor.getType()).getDimSize(dim);
}

static int64_t getResultSize(const WindowAxis &axis, int64_t inputSize,
                             int64_t taps) {
  return *(axis.padding.low + axis.padding.high).getConstant() +
         (inputSize - 1) * getPhaseCount(axis) + 1 - (taps - 1);
}

bool lowering::gainsFromPhases(Location loc,
                               mhlo::ConvDimensionNumbersAttr numbers,
                               Value input, Value kernel,
                               const Window &window) {
  // Each phase is a kernel to compile.
  constexpr int64_t kMaxPhases = 9;
  constexpr double kMinProducts = 1 << 21;
  if (llvm::all_of(window.axes, [](const WindowAxis &axis) {
        return getPhaseCount(axis) == 1;
      }))
    return false;
  auto refuse = [&](const Twine &reason) {
    if (InFlightRemark remark = remarkSlowPath(loc, "ConvolutionPhases"))
      remark << ("multiplies the zeros of its dilated input, since " + reason)
                    .str();
    return false;
  };
  auto inputType = cast<ShapedType>(input.getType());
  auto kernelType = cast<ShapedType>(kernel.getType());
  if (!inputType.hasStaticShape() || !kernelType.hasStaticShape())
    return refuse("an operand has a dynamic shape");
  double phases = 1;
  double products = static_cast<double>(kernelType.getNumElements()) *
                    getDim(input, numbers.getInputBatchDimension());
  for (auto [axis, inputDim, kernelDim] :
       llvm::zip_equal(window.axes, numbers.getInputSpatialDimensions(),
                       numbers.getKernelSpatialDimensions())) {
    int64_t size = getDim(input, inputDim), taps = getDim(kernel, kernelDim);
    int64_t count = getPhaseCount(axis);
    if (count > 1 && (!axis.stride.is(1) || !axis.dilation.is(1) ||
                      taps < count || getResultSize(axis, size, taps) < count))
      return refuse("an axis with lhs_dilation " + Twine(count) +
                    " has a stride, an rhs_dilation, or a shorter window or "
                    "result than that");
    phases *= count;
    products *= size;
  }
  if (phases > kMaxPhases)
    return refuse("it has " + Twine(int64_t(phases)) +
                  " phases, and the limit is " + Twine(kMaxPhases));
  if (products < kMinProducts)
    return refuse("it has " + Twine(int64_t(products)) +
                  " other products, and the minimum is " +
                  Twine(int64_t(kMinProducts)));
  return true;
}

/// Alternates the elements of `parts` along `dim`, and keeps `size` of them.
static Value interleave(LinalgBuilder &b, Values parts, int64_t dim,
                        int64_t size) {
  Indices sizes = b.sizes(parts.front()), stacked = sizes;
  stacked.insert(stacked.begin() + dim + 1, 1);
  for (Value &part : parts)
    part = b.reshape(part, stacked);
  sizes[dim] = sizes[dim] * parts.size();
  Value all = b.reshape(tensor::ConcatOp::create(b, dim + 1, parts), sizes);
  sizes[dim] = size;
  return b.slice(all, Indices(sizes.size()), sizes);
}

Value lowering::convolveByPhases(
    LinalgBuilder &b, mhlo::ConvDimensionNumbersAttr numbers, Value input,
    Value kernel, const Window &window,
    function_ref<Value(Value taps, const Window &)> convolve) {
  const WindowAxis *axis = llvm::find_if(
      window.axes, [](const WindowAxis &a) { return getPhaseCount(a) > 1; });
  if (axis == window.axes.end())
    return convolve(kernel, window);
  size_t i = axis - window.axes.begin();
  int64_t kernelDim = numbers.getKernelSpatialDimensions()[i];
  int64_t count = getPhaseCount(*axis), low = *axis->padding.low.getConstant();
  int64_t inputSize = getDim(input, numbers.getInputSpatialDimensions()[i]);
  int64_t tapCount = getDim(kernel, kernelDim);
  int64_t size = getResultSize(*axis, inputSize, tapCount);

  Values phases;
  for (int64_t phase : llvm::seq(count)) {
    // Tap k of result o meets input (o + k - low) / count, where that is whole.
    int64_t first = llvm::mod(low - phase, count);
    int64_t taps = llvm::divideCeilSigned(tapCount - first, count);
    Indices sizes = b.sizes(kernel), offsets(sizes.size());
    Indices strides(sizes.size(), 1);
    offsets[kernelDim] = first;
    sizes[kernelDim] = taps;
    strides[kernelDim] = count;
    int64_t before = (low - phase - first) / count;
    int64_t after =
        llvm::divideCeilSigned(size, count) + taps - 1 - before - inputSize;
    Window dense = window;
    dense.axes[i].padding = {before, after, 0};
    phases.push_back(convolveByPhases(b, numbers, input,
                                      b.slice(kernel, offsets, sizes, strides),
                                      dense, convolve));
  }
  return interleave(b, phases, numbers.getOutputSpatialDimensions()[i], size);
}
