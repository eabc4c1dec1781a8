// What an op needs besides smaller types to run on shards: other sizes in its
// attributes, shifted indices, and masks.

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/frontend/partition/ShardBuilder.h"
#include "passes/support/RuntimeCall.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

namespace {
class Localizer {
public:
  Localizer(ShardBuilder &b, const Link &link, const OpPlan &plan)
      : b(b), op(link.op), link(link), plan(plan), mesh(b.meshes.getMain()),
        results(op->getResults()) {}

  SmallVector<Value> run();

private:
  const Axes &getAxes(size_t tensor, int64_t dim) const {
    return plan.shardings[tensor].dims[dim];
  }
  /// Whether dimension `dim` of `tensor` is split, and of a factor of `kind`.
  bool isSplit(size_t tensor, int64_t dim, Factor::Kind kind) const {
    return !getAxes(tensor, dim).empty() &&
           link.rule.factors[link.rule.tensors[tensor][dim][0]].kind == kind;
  }
  int64_t getWholeSize(size_t tensor, int64_t dim) const {
    return link.nodes[tensor]->type.getDimSize(dim);
  }

  void shrinkSizes(StringRef name);
  void fillPadding();
  void exchangeHalos();
  Value shiftIndices(size_t operand, int64_t vectorDim,
                     ArrayRef<int64_t> indexedDims, bool isGather);
  void localizeIota();
  void localizeGather();
  void localizeScatter();
  void reduceAcrossShards();

  ShardBuilder &b;
  Operation *op;
  const Link &link;
  const OpPlan &plan;
  const Mesh &mesh;
  SmallVector<Value> results;
};
} // namespace

/// `name` lists a size for each dimension of the first operand.
void Localizer::shrinkSizes(StringRef name) {
  SmallVector<int64_t> sizes = getInts(op->getAttr(name));
  for (auto [size, limit] : llvm::zip(sizes, getShape(op->getOperand(0))))
    size = std::min(size, limit);
  op->setAttr(name,
              cast<HloDialectInterface>(op->getDialect())->getListAttr(sizes));
}

/// Padding must add nothing to a reduction or a product.
void Localizer::fillPadding() {
  for (OpOperand &use : op->getOpOperands()) {
    size_t index = use.getOperandNumber();
    for (int64_t dim : llvm::seq<int64_t>(getShape(use.get()).size())) {
      if (!isSplit(index, dim, Factor::Reduction) ||
          link.rule.factors[link.rule.tensors[index][dim][0]].window)
        continue;
      Value fill = getMnemonic(op) == "reduce"
                       ? op->getOperand(index + op->getNumResults())
                       : nullptr;
      use.set(b.fillPadding(use.get(), plan.shardings[index], dim,
                            getWholeSize(index, dim), fill));
    }
  }
}

/// Gives the inputs all that their windows reach, the op's padding included.
void Localizer::exchangeHalos() {
  size_t inputCount = op->getNumResults();
  bool isConvolution = getMnemonic(op) == "convolution";
  for (auto [factor, axes] : llvm::zip_equal(link.rule.factors, plan.factors)) {
    if (!factor.window || axes.empty())
      continue;
    const SlidingWindow &window = *factor.window;
    int64_t count = llvm::divideCeil(factor.size, mesh.countShards(axes));
    HaloRange range{-window.lowPadding, count * window.stride,
                    (count - 1) * window.stride + window.extent};
    for (size_t index : llvm::seq(inputCount)) {
      Value fill = isConvolution ? nullptr : op->getOperand(inputCount + index);
      op->setOperand(index, b.exchangeHalo(op->getOperand(index),
                                           plan.shardings[index], window.dim,
                                           getWholeSize(index, window.dim),
                                           range, fill));
    }
    if (auto padding = op->getAttrOfType<DenseIntElementsAttr>("padding")) {
      SmallVector<int64_t> amounts = getInts(padding);
      std::fill_n(&amounts[2 * window.paddingRow], 2, 0);
      op->setAttr("padding",
                  DenseIntElementsAttr::get(
                      padding.getType().clone(b.getI64Type()), amounts));
    }
  }
}

/// Makes the indices relative to the first operand's shard. For a gather,
/// returns whether each vector of them lies in it. Null if none changes.
Value Localizer::shiftIndices(size_t operand, int64_t vectorDim,
                              ArrayRef<int64_t> indexedDims, bool isGather) {
  auto isShifted = [&](int64_t dim) {
    return isSplit(0, dim, isGather ? Factor::Reduction : Factor::Parallel);
  };
  if (llvm::none_of(indexedDims, isShifted))
    return nullptr;
  Value indices = op->getOperand(operand);
  Shape shape(getShape(indices));
  // The largest ui64 indices must not turn negative.
  if (Type element = getElementTypeOrSelf(indices);
      element.isUnsignedInteger(64)) {
    Value limit = convertElements(b, b.createIndex(INT64_MAX, shape), element);
    indices = mhlo::MinOp::create(b, indices, limit);
  }
  indices = convertElements(b, indices, b.getI64Type());
  bool hasVectorDim = vectorDim < std::ssize(shape);
  if (hasVectorDim)
    shape[vectorDim] = 1;

  SmallVector<Value> components;
  Value isInside;
  for (auto [position, dim] : llvm::enumerate(indexedDims)) {
    Value &index = components.emplace_back(
        hasVectorDim ? b.slice(indices, vectorDim, position, 1) : indices);
    if (!isShifted(dim))
      continue;
    auto clamp = [&](Value value, int64_t low, int64_t high) -> Value {
      Value min = b.createIndex(low, {}), max = b.createIndex(high, {});
      return mhlo::ClampOp::create(b, min, value, max);
    };
    // A gather clamps its indices, and a scatter skips those out of bounds.
    int64_t size = getShape(op->getOperand(0))[dim], margin = !isGather;
    index = clamp(index, -margin, getWholeSize(0, dim) - 1 + margin);
    index = mhlo::SubtractOp::create(
        b, index, b.splat(b.getOffset(mesh, getAxes(0, dim), size), shape));
    Value isOwn = b.compare(mhlo::ComparisonDirection::EQ, index,
                            clamp(index, 0, size - 1));
    isInside = isInside ? mhlo::AndOp::create(b, isInside, isOwn) : isOwn;
  }
  op->setOperand(operand,
                 components.size() == 1
                     ? components[0]
                     : mhlo::ConcatenateOp::create(b, components, vectorDim));
  op->removeAttr("indices_are_sorted");
  op->removeAttr("unique_indices");
  if (hasVectorDim)
    shape.erase(shape.begin() + vectorDim);
  return b.reshape(isInside, shape);
}

void Localizer::localizeGather() {
  auto numbers = op->getAttrOfType<GatherDimensions>("dimension_numbers");
  shrinkSizes("slice_sizes");
  Value isInside = shiftIndices(1, numbers.getIndexVectorDim(),
                                numbers.getStartIndexMap(), /*isGather=*/true);
  if (!isInside)
    return;
  b.setInsertionPointAfter(op);
  ArrayRef<int64_t> shape = getShape(results[0]);
  auto batchDims =
      llvm::filter_to_vector(llvm::seq(std::ssize(shape)), [&](int64_t dim) {
        return !llvm::is_contained(numbers.getOffsetDims(), dim);
      });
  isInside = mhlo::BroadcastInDimOp::create(
      b, RankedTensorType::get(shape, b.getI1Type()), isInside,
      b.getI64TensorAttr(batchDims));
  Value zero =
      b.splat(b.createSumIdentity(getElementTypeOrSelf(results[0])), shape);
  results[0] = mhlo::SelectOp::create(b, isInside, results[0], zero);
}

void Localizer::localizeScatter() {
  auto numbers =
      op->getAttrOfType<ScatterDimensions>("scatter_dimension_numbers");
  shiftIndices(op->getNumResults(), numbers.getIndexVectorDim(),
               numbers.getScatterDimsToOperandDims(), /*isGather=*/false);
  if (plan.partialAxes.empty() || link.rule.combiner != "add")
    return;
  // Only one of the partial sums starts from the input.
  Value input = op->getOperand(0), first = b.createIndex(0, {});
  Value isFirst = b.compare(mhlo::ComparisonDirection::EQ, first,
                            b.getOffset(mesh, plan.partialAxes, 1));
  Value zero = b.splat(b.createSumIdentity(getElementTypeOrSelf(input)),
                       getShape(input));
  op->setOperand(0, mhlo::SelectOp::create(b, isFirst, input, zero));
}

/// Counts in i64, since a narrow float cannot hold the offset.
void Localizer::localizeIota() {
  int64_t dim = op->getAttrOfType<IntegerAttr>("iota_dimension").getInt();
  if (getAxes(0, dim).empty())
    return;
  Value iota = results[0];
  Type element = getElementTypeOrSelf(iota);
  ArrayRef<int64_t> shape = getShape(iota);
  iota.setType(RankedTensorType::get(shape, b.getI64Type()));
  b.setInsertionPointAfter(op);
  Value offset = b.splat(b.getOffset(mesh, getAxes(0, dim), shape[dim]), shape);
  results[0] =
      convertElements(b, mhlo::AddOp::create(b, iota, offset), element);
}

/// Gathers the partial results along a new last dimension, and reduces that.
void Localizer::reduceAcrossShards() {
  b.setInsertionPointAfter(op);
  Shape shape(getShape(results[0]));
  int64_t dim = shape.size();
  shape.push_back(1);
  auto stacks = llvm::map_to_vector(results, [&](Value partial) {
    return b.allGather(b.reshape(partial, shape), mesh, plan.partialAxes, dim);
  });
  Operation *total = b.clone(*op);
  total->setOperands(0, stacks.size(), stacks);
  total->setAttr("dimensions",
                 cast<HloDialectInterface>(op->getDialect())->getListAttr(dim));
  results = total->getResults();
}

SmallVector<Value> Localizer::run() {
  for (OpResult result : op->getResults()) {
    size_t index = op->getNumOperands() + result.getResultNumber();
    RankedTensorType whole = link.nodes[index]->type;
    result.setType(
        whole.clone(plan.shardings[index].getShardShape(whole.getShape())));
  }
  b.setInsertionPoint(op);
  StringRef name = getMnemonic(op);
  if (name == "constant")
    op->setAttr("value",
                op->getAttrOfType<SplatElementsAttr>("value").resizeSplat(
                    cast<ShapedType>(results[0].getType())));
  else if (name == "slice")
    shrinkSizes("limit_indices");
  else if (name == "dynamic_slice")
    shrinkSizes("slice_sizes");
  else if (name == "iota")
    localizeIota();
  else if (name == "gather")
    localizeGather();
  else if (name == "scatter")
    localizeScatter();
  else
    fillPadding();
  exchangeHalos();
  if (!plan.partialAxes.empty() && link.rule.combiner.empty())
    reduceAcrossShards();
  return results;
}

SmallVector<Value> partition::localizeOp(ShardBuilder &b, const Link &link,
                                         const OpPlan &plan) {
  return Localizer(b, link, plan).run();
}
