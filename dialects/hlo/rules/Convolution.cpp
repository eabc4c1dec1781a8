// Rules of the convolutions, and the geometry of sliding windows.

#include "dialects/hlo/rules/Rules.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rules;

FailureOr<SmallVector<Window>> rules::getWindows(OpView &op,
                                                 ArrayRef<int64_t> sizes,
                                                 StringRef baseDilationKey,
                                                 StringRef dilationKey) {
  int64_t rank = sizes.size();
  if (llvm::any_of(sizes, [](int64_t n) { return n != dynamic && n <= 0; }))
    return op.fail("needs a window of positive sizes, but has {}", sizes);
  // The window's custom syntax has no place for an encoding.
  for (StringRef key : {"window_strides", "padding", "lhs_dilation",
                        "rhs_dilation", "window_reversal"}) {
    auto list = op.get<DenseElementsAttr>(key);
    auto type = list ? dyn_cast<RankedTensorType>(list.getType()) : nullptr;
    if (list && (!type || type.getEncoding()))
      return op.fail("needs {} to be a tensor without an encoding", key);
  }
  SmallVector<Ints> lists;
  for (StringRef key :
       {StringRef("window_strides"), baseDilationKey, dilationKey}) {
    Ints &list = lists.emplace_back(op.getList(key));
    if (list.empty())
      list.assign(rank, 1);
    // Exports with dynamic padding have carried spare entries.
    if (op.getName().stripDialect() == "dynamic_conv" && !op.getConstant(2))
      list.truncate(std::min<size_t>(list.size(), rank));
    if (int64_t(list.size()) != rank ||
        llvm::any_of(list, [](int64_t n) { return n <= 0; }))
      return op.fail("needs {} positive entries in {}, but has {}", rank, key,
                     list);
  }
  Ints padding = op.getList("padding");
  if (auto table = op.get<DenseIntElementsAttr>("padding")) {
    ArrayRef<int64_t> shape = table.getType().getShape();
    if (shape.size() != 2 || shape[1] != 2 || (shape[0] && shape[0] != rank))
      return op.fail("needs padding of shape [{}, 2], but has {}", rank, shape);
  }
  padding.resize(2 * rank);

  SmallVector<Window> windows;
  for (auto [i, size] : llvm::enumerate(sizes))
    windows.push_back({size, lists[0][i], padding[2 * i], padding[2 * i + 1],
                       lists[1][i], lists[2][i]});
  return windows;
}

FailureOr<Shape> rules::countWindows(OpView &op, ArrayRef<Extent> base,
                                     ArrayRef<Window> windows) {
  auto dilate = [](DoubleWidth size, DoubleWidth by) {
    return size ? (size - 1) * by + 1 : 0;
  };
  Shape shape;
  for (const auto &[dim, extent, window] : llvm::enumerate(base, windows)) {
    if (extent.getLimit() == dynamic || window.size == dynamic) {
      shape.emplace_back();
      continue;
    }
    DoubleWidth room = dilate(extent.getLimit(), window.baseDilation) +
                       window.low + window.high -
                       dilate(window.size, window.dilation);
    FailureOr<int64_t> count =
        narrow(op, room < 0 ? 0 : room / window.stride + 1, dim);
    if (failed(count))
      return failure();
    shape.push_back(extent.withLimit(*count));
  }
  return shape;
}

static LogicalResult checkConvolutionLayouts(OpView &op, ConvDimensions dims) {
  int64_t rank = op.operand(0).getRank();
  if (op.operand(1).getRank() != rank) // C1
    return op.fail("needs operands of equal rank, but has {} and {}",
                   op.operand(0), op.operand(1));
  std::pair<StringRef, Ints> layouts[] = {
      {"the input's layout",
       concat({dims.getInputBatchDimension(), dims.getInputFeatureDimension()},
              dims.getInputSpatialDimensions())},
      {"the kernel's layout", concat({dims.getKernelInputFeatureDimension(),
                                      dims.getKernelOutputFeatureDimension()},
                                     dims.getKernelSpatialDimensions())},
      {"the result's layout", concat({dims.getOutputBatchDimension(),
                                      dims.getOutputFeatureDimension()},
                                     dims.getOutputSpatialDimensions())}};
  for (auto &[name, layout] : layouts) { // C12, C13, C17-C20
    if (int64_t(layout.size()) != rank)
      return op.fail("needs {} dimensions in {}, but has {}", rank, name,
                     layout);
    if (failed(checkDims(op, name, layout, rank)))
      return failure();
  }
  return success();
}

static LogicalResult checkGroupCounts(OpView &op, ConvDimensions dims) {
  int64_t featureGroups = op.getInt("feature_group_count");
  int64_t batchGroups = op.getInt("batch_group_count");
  if (std::min(featureGroups, batchGroups) != 1) // C21-C23
    return op.fail("needs positive group counts, one of them 1, but has {} for "
                   "features and {} for batches",
                   featureGroups, batchGroups);
  RankedTensorType lhs = op.operand(0), rhs = op.operand(1);
  int64_t features = lhs.getDimSize(dims.getInputFeatureDimension());
  std::tuple<StringRef, int64_t, int64_t> splits[] = {
      {"input's batch", lhs.getDimSize(dims.getInputBatchDimension()),
       batchGroups},
      {"input's features", features, featureGroups},
      {"kernel's output features",
       rhs.getDimSize(dims.getKernelOutputFeatureDimension()),
       batchGroups * featureGroups}};
  for (auto [name, size, groups] : splits)
    if (size != dynamic && size % groups != 0) // C10, C11, C15, C16
      return op.fail("cannot split the {}, {}, into {} groups", name, size,
                     groups);
  int64_t kernel = rhs.getDimSize(dims.getKernelInputFeatureDimension());
  if (features != dynamic && !agree(kernel, features / featureGroups)) // C14
    return op.fail("needs a kernel of {} input features, but has {}",
                   features / featureGroups, kernel);
  return success();
}

static LogicalResult checkTypes(OpView &op, ConvDimensions dims) {
  Type lhs = getElement(op.operand(0)), rhs = getElement(op.operand(1));
  bool mayDiffer =
      isQuantized(op.operand(1)) || (lhs.isFloat(8) && rhs.isFloat(8));
  if (failed(checkProductTypes(op)) || // C24, C27, C28, C31-C34
      (!mayDiffer &&
       failed(checkSameElements(op, {op.operands[0], op.operands[1]}))))
    return failure();
  auto checkAxis = [&](Type type, int64_t features) -> LogicalResult {
    auto axis = getPerAxis(type);
    if (axis && axis.getQuantizedDimension() != features) // C29, C30
      return op.fail("needs {} quantized along its output features, {}", type,
                     features);
    return success();
  };
  return failure(
      failed(
          checkAxis(op.operand(1), dims.getKernelOutputFeatureDimension())) ||
      (op.exists() &&
       failed(checkAxis(op.result(), dims.getOutputFeatureDimension()))));
}

/// Takes the padding from a `dynamic_conv`'s operand, or else makes the sizes
/// of `base` unknown.
static LogicalResult readDynamicPadding(OpView &op, Shape &base,
                                        MutableArrayRef<Window> windows) {
  ArrayRef<int64_t> shape = op.operand(2).getShape();
  Ints expected = {int64_t(windows.size()), 2};
  if (op.isIn("stablehlo") && !llvm::equal(shape, expected)) // C4
    return op.fail("needs padding of shape [{}, 2], but has {}", windows.size(),
                   shape);
  std::optional<Ints> padding = op.getConstant(2);
  if (!padding || padding->size() != 2 * windows.size()) {
    base.assign(base.size(), Extent());
    return success();
  }
  for (auto [i, window] : llvm::enumerate(windows)) {
    window.low = (*padding)[2 * i];
    window.high = (*padding)[2 * i + 1];
  }
  return success();
}

static LogicalResult convolution(OpView &op) {
  auto dims = op.get<ConvDimensions>("dimension_numbers");
  if (failed(checkConvolutionLayouts(op, dims)) ||
      failed(checkGroupCounts(op, dims)) || failed(checkTypes(op, dims)))
    return failure();
  Shape lhs = getShape(op.operand(0)), rhs = getShape(op.operand(1)), base;
  Ints sizes;
  for (auto [a, b] : llvm::zip(dims.getInputSpatialDimensions(),
                               dims.getKernelSpatialDimensions())) {
    base.push_back(lhs[a]);
    sizes.push_back(rhs[b].size);
  }
  auto windows = getWindows(op, sizes, "lhs_dilation", "rhs_dilation"); // C2-C8
  if (failed(windows) ||
      (!op.getList("window_reversal").empty() && // C9
       failed(getSizedList(op, "window_reversal", sizes.size()))) ||
      (op.operands.size() > 2 &&
       failed(readDynamicPadding(op, base, *windows))))
    return failure();
  FailureOr<Shape> spatial = countWindows(op, base, *windows);
  if (failed(spatial))
    return failure();

  Shape shape(lhs.size()); // C25, C26
  Extent batch = lhs[dims.getInputBatchDimension()];
  if (batch.getLimit() != dynamic)
    shape[dims.getOutputBatchDimension()] =
        batch.withLimit(batch.getLimit() / op.getInt("batch_group_count"));
  shape[dims.getOutputFeatureDimension()] =
      rhs[dims.getKernelOutputFeatureDimension()];
  for (auto [dim, extent] :
       llvm::zip(dims.getOutputSpatialDimensions(), *spatial))
    shape[dim] = extent;
  return op.infer(shape, getElement(op.exists() ? op.result() : op.operand(0)));
}

void rules::addConvolutionRules(RuleTable &table) {
  table.add({"convolution", "dynamic_conv"}, convolution);
}
