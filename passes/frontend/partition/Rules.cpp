#include "passes/frontend/partition/Rules.h"

#include "dialects/hlo/Base.h"
#include "dialects/sdy/SdyOps.h"
#include "mlir/IR/Matchers.h"

#include <numeric>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

StringRef partition::getMnemonic(Operation *op) {
  auto [dialect, mnemonic] = op->getName().getStringRef().split('.');
  return dialect == "stablehlo" || dialect == "mhlo" || dialect == "chlo"
             ? mnemonic
             : "";
}

bool partition::canSplit(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() &&
         isa<IntegerType, FloatType, ComplexType>(tensor.getElementType());
}

namespace {
/// A tensor, counted through operands and results, and one of its dimensions.
using Member = std::pair<size_t, int64_t>;

class RuleBuilder {
public:
  explicit RuleBuilder(Operation *op) : op(op), result(op->getNumOperands()) {
    for (Value value :
         llvm::concat<Value>(op->getOperands(), op->getResults())) {
      shapes.push_back(cast<ShapedType>(value.getType()).getShape());
      rule.tensors.emplace_back(shapes.back().size());
    }
  }

  std::optional<Rule> build();

private:
  void addFactor(ArrayRef<Member> members, Factor::Kind kind, int64_t size,
                 bool allowsPadding);
  /// A factor that is the whole of each of `members`.
  void add(ArrayRef<Member> members, Factor::Kind kind = Factor::Parallel) {
    addFactor(members, kind, getSize(members[0]), kind != Factor::Whole);
  }
  /// Joins dimension `d` of all tensors that have one, for each `d`.
  void addAligned(function_ref<bool(int64_t)> isParallel);
  void addAlignedExcept(ArrayRef<int64_t> dims) {
    addAligned([&](int64_t dim) { return !llvm::is_contained(dims, dim); });
  }
  /// The last `count` dimensions of the result are needed whole.
  void addBatched(int64_t count) {
    addAligned([&](int64_t dim) { return dim < getRank(result) - count; });
  }
  void addWindowed();
  void addReduceWindow();
  void addSpatialDims(ConvDimensions numbers);
  void addBroadcast();
  void addReshape();
  void addDot(DotDimensions numbers);
  void addConvolution(ConvDimensions numbers);
  void addReduce();
  void addGather(GatherDimensions numbers);
  void addScatter(ScatterDimensions numbers);
  bool addStated(sdy::OpShardingRuleAttr stated);

  int64_t getRank(size_t tensor) const { return shapes[tensor].size(); }
  int64_t getSize(Member member) const {
    return shapes[member.first][member.second];
  }
  SmallVector<int64_t> getList(StringRef name) const {
    return getInts(op->getAttr(name));
  }
  int64_t getElement(StringRef name, size_t index, int64_t fallback) const {
    SmallVector<int64_t> list = getList(name);
    return index < list.size() ? list[index] : fallback;
  }
  int64_t getInteger(StringRef name, int64_t fallback) const {
    auto value = op->getAttrOfType<IntegerAttr>(name);
    return value ? value.getInt() : fallback;
  }
  /// The dimensions of `tensor` that are in neither list.
  SmallVector<int64_t> getOtherDims(size_t tensor, ArrayRef<int64_t> first,
                                    ArrayRef<int64_t> second = {}) const {
    return llvm::filter_to_vector(llvm::seq(getRank(tensor)), [&](int64_t dim) {
      return !llvm::is_contained(first, dim) &&
             !llvm::is_contained(second, dim);
    });
  }

  Operation *op;
  /// The index of the first result.
  size_t result;
  SmallVector<ArrayRef<int64_t>> shapes;
  Rule rule;
};
} // namespace

void RuleBuilder::addFactor(ArrayRef<Member> members, Factor::Kind kind,
                            int64_t size, bool allowsPadding) {
  for (auto [tensor, dim] : members)
    rule.tensors[tensor][dim].push_back(rule.factors.size());
  rule.factors.push_back({size, kind, allowsPadding});
}

void RuleBuilder::addAligned(function_ref<bool(int64_t)> isParallel) {
  for (int64_t dim : llvm::seq(getRank(result))) {
    SmallVector<Member> members;
    for (size_t tensor : llvm::seq(shapes.size()))
      if (dim < getRank(tensor))
        members.emplace_back(tensor, dim);
    bool areEqual = llvm::all_of(members, [&](Member member) {
      return getSize(member) == getSize(members[0]);
    });
    add(members,
        areEqual && isParallel(dim) ? Factor::Parallel : Factor::Whole);
  }
}

/// A pad or a window leaves a dimension alone if all its amounts are neutral.
void RuleBuilder::addWindowed() {
  SmallVector<int64_t> changed;
  auto check = [&](StringRef name, int64_t neutral, int64_t perDimension = 1) {
    for (auto [index, amount] : llvm::enumerate(getList(name)))
      if (amount != neutral)
        changed.push_back(index / perDimension);
  };
  for (StringRef name : {"window_dimensions", "window_strides",
                         "base_dilations", "window_dilations"})
    check(name, 1);
  for (StringRef name :
       {"edge_padding_low", "edge_padding_high", "interior_padding"})
    check(name, 0);
  check("padding", 0, 2);
  addAlignedExcept(changed);
}

/// A longer window, as in a cumulative sum, would reach most of the shards.
static bool isLocalWindow(const SlidingWindow &window, int64_t inputSize) {
  return 2 * window.extent <= inputSize;
}

void RuleBuilder::addReduceWindow() {
  addWindowed();
  for (auto [dim, factor] : llvm::enumerate(rule.factors)) {
    SlidingWindow window{int64_t(dim), int64_t(dim),
                         getElement("window_strides", dim, 1),
                         (getElement("window_dimensions", dim, 1) - 1) *
                                 getElement("window_dilations", dim, 1) +
                             1,
                         getElement("padding", 2 * dim, 0)};
    if (factor.kind == Factor::Whole && isLocalWindow(window, factor.size) &&
        getElement("base_dilations", dim, 1) == 1)
      factor = {getSize({result, dim}), Factor::Parallel, true, window};
  }
}

/// The input is split with the result or, as in the gradient of a filter, with
/// a kernel that is longer than the result.
void RuleBuilder::addSpatialDims(ConvDimensions numbers) {
  for (auto [index, dim, kernelDim, resultDim] :
       llvm::enumerate(numbers.getInputSpatialDimensions(),
                       numbers.getKernelSpatialDimensions(),
                       numbers.getOutputSpatialDimensions())) {
    Member split{result, resultDim}, whole{1, kernelDim};
    int64_t stride = getElement("window_strides", index, 1);
    int64_t dilation = getElement("rhs_dilation", index, 1);
    bool isReduction = getSize(whole) > getSize(split);
    if (isReduction) {
      std::swap(split, whole);
      std::swap(stride, dilation);
    }
    SlidingWindow window{dim, int64_t(index), stride,
                         (getSize(whole) - 1) * dilation + 1,
                         getElement("padding", 2 * index, 0)};
    if (getElement("lhs_dilation", index, 1) != 1 ||
        !isLocalWindow(window, getSize({0, dim})) ||
        (isReduction && getElement("window_reversal", index, 0)))
      continue;
    // Zeros in a padded kernel would turn an infinite input into NaN.
    addFactor({{0, dim}, split},
              isReduction ? Factor::Reduction : Factor::Parallel,
              getSize(split), /*allowsPadding=*/!isReduction);
    rule.factors.back().window = window;
  }
}

void RuleBuilder::addBroadcast() {
  // One that adds only dimensions of size 1 is a reshape.
  rule.priority = countElements(shapes[0]) == countElements(shapes[result])
                      ? Rule::PassThrough
                      : Rule::Broadcast;
  SmallVector<int64_t> targets = getList("broadcast_dimensions");
  for (int64_t dim : llvm::seq(getRank(result))) {
    Member source{0, llvm::find(targets, dim) - targets.begin()};
    if (source.second < getRank(0) && getSize(source) == getSize({result, dim}))
      add({source, {result, dim}});
    else
      add({{result, dim}});
  }
}

/// Both shapes are cut into their common factors, from the major end.
void RuleBuilder::addReshape() {
  Member members[] = {{0, -1}, {result, -1}};
  int64_t rest[] = {1, 1};
  auto advance = [&](int side) {
    while (rest[side] == 1 &&
           ++members[side].second < getRank(members[side].first))
      rest[side] = getSize(members[side]);
    return rest[side] > 1;
  };
  while (advance(0) && advance(1)) {
    if (int64_t common = std::gcd(rest[0], rest[1]); common > 1) {
      addFactor(members, Factor::Parallel, common,
                common == getSize(members[0]) && common == getSize(members[1]));
      rest[0] /= common;
      rest[1] /= common;
      continue;
    }
    // Nothing corresponds until both sides have covered equally many elements.
    int64_t covered[] = {1, 1};
    do {
      int side = covered[0] > covered[1];
      advance(side);
      addFactor(members[side], Factor::Whole, rest[side], false);
      covered[side] *= std::exchange(rest[side], 1);
    } while (covered[0] != covered[1]);
  }
}

void RuleBuilder::addDot(DotDimensions numbers) {
  int64_t last = getRank(0) - 1, first = 0, next = 0;
  ArrayRef<int64_t> batch[2], contracted[] = {last, first};
  if (numbers) {
    batch[0] = numbers.getLhsBatchingDimensions();
    batch[1] = numbers.getRhsBatchingDimensions();
    contracted[0] = numbers.getLhsContractingDimensions();
    contracted[1] = numbers.getRhsContractingDimensions();
  }
  for (auto [lhs, rhs] : llvm::zip_equal(batch[0], batch[1]))
    add({{0, lhs}, {1, rhs}, {result, next++}});
  for (size_t side : {0, 1})
    for (int64_t dim : getOtherDims(side, batch[side], contracted[side]))
      add({{side, dim}, {result, next++}});
  for (auto [lhs, rhs] : llvm::zip_equal(contracted[0], contracted[1]))
    add({{0, lhs}, {1, rhs}}, Factor::Reduction);
}

void RuleBuilder::addConvolution(ConvDimensions numbers) {
  bool hasFeatureGroups = getInteger("feature_group_count", 1) > 1;
  bool hasBatchGroups = getInteger("batch_group_count", 1) > 1;
  if (!hasBatchGroups)
    add({{0, numbers.getInputBatchDimension()},
         {result, numbers.getOutputBatchDimension()}});
  add({{1, numbers.getKernelOutputFeatureDimension()},
       {result, numbers.getOutputFeatureDimension()}},
      hasFeatureGroups || hasBatchGroups ? Factor::Whole : Factor::Parallel);
  if (!hasFeatureGroups)
    add({{0, numbers.getInputFeatureDimension()},
         {1, numbers.getKernelInputFeatureDimension()}},
        Factor::Reduction);
  addSpatialDims(numbers);
}

/// The mnemonic of the one op that a body applies to its two arguments.
static StringRef getBodyMnemonic(Operation *op) {
  Block &body = op->getRegion(0).front();
  Operation &first = body.front();
  bool isSimple =
      body.getNumArguments() == 2 && first.getNumOperands() == 2 &&
      first.getNextNode() == body.getTerminator() &&
      llvm::equal(first.getResults(), body.getTerminator()->getOperands()) &&
      llvm::all_of(body.getArguments(), [&](Value argument) {
        return llvm::is_contained(first.getOperands(), argument);
      });
  return isSimple ? getMnemonic(&first) : "";
}

static bool isIdempotent(StringRef mnemonic) {
  return llvm::is_contained({"maximum", "minimum", "and", "or"}, mnemonic);
}

static bool isConstantOfValue(Value value, int64_t expected) {
  SplatElementsAttr splat;
  if (!matchPattern(value, m_Constant(&splat)))
    return false;
  if (isa<FloatType>(splat.getElementType()))
    return splat.getSplatValue<APFloat>().convertToDouble() == expected;
  if (isa<IntegerType>(splat.getElementType()))
    return splat.getSplatValue<APInt>() == expected;
  if (!isa<FloatType>(
          cast<ComplexType>(splat.getElementType()).getElementType()))
    return false;
  auto parts = splat.getSplatValue<std::complex<APFloat>>();
  return parts.real().convertToDouble() == expected && parts.imag().isZero();
}

void RuleBuilder::addReduce() {
  size_t inputCount = op->getNumResults();
  StringRef body = getBodyMnemonic(op);
  Value init = op->getOperand(inputCount);
  // Each shard applies the initial values, so they must do no harm.
  bool hasCombiner =
      isIdempotent(body) || (body == "add" && isConstantOfValue(init, 0));
  bool isSplittable =
      (hasCombiner || inputCount > 1 ||
       (body == "multiply" && isConstantOfValue(init, 1))) &&
      llvm::all_of(op->getResults(), [&](OpResult value) {
        return getElementTypeOrSelf(value) ==
               getElementTypeOrSelf(op->getOperand(value.getResultNumber()));
      });
  rule.combiner = hasCombiner ? body : "";
  SmallVector<int64_t> reduced = getList("dimensions");
  for (int64_t dim = 0, next = 0; dim < getRank(0); ++dim) {
    bool isReduced = llvm::is_contained(reduced, dim);
    SmallVector<Member> members;
    for (size_t input : llvm::seq(inputCount)) {
      members.emplace_back(input, dim);
      if (!isReduced)
        members.emplace_back(result + input, next);
    }
    next += !isReduced;
    add(members, !isReduced     ? Factor::Parallel
                 : isSplittable ? Factor::Reduction
                                : Factor::Whole);
  }
}

void RuleBuilder::addGather(GatherDimensions numbers) {
  ArrayRef<int64_t> batching = numbers.getOperandBatchingDims();
  ArrayRef<int64_t> collapsed = numbers.getCollapsedSliceDims();
  for (auto [indexDim, resultDim] :
       llvm::zip_equal(getOtherDims(1, numbers.getIndexVectorDim()),
                       getOtherDims(result, numbers.getOffsetDims()))) {
    SmallVector<Member> members = {{1, indexDim}, {result, resultDim}};
    for (auto [dim, partner] :
         llvm::zip_equal(batching, numbers.getStartIndicesBatchingDims()))
      if (partner == indexDim)
        members.emplace_back(0, dim);
    add(members);
  }
  for (auto [dim, resultDim] : llvm::zip_equal(
           getOtherDims(0, batching, collapsed), numbers.getOffsetDims()))
    if (getSize({0, dim}) == getSize({result, resultDim}))
      add({{0, dim}, {result, resultDim}});
  // Each shard looks up the rows that it has, and gives zeros for the others.
  for (int64_t dim : numbers.getStartIndexMap())
    if (getList("slice_sizes")[dim] == 1 && getSize({0, dim}) > 1)
      add({{0, dim}}, Factor::Reduction);
}

void RuleBuilder::addScatter(ScatterDimensions numbers) {
  size_t inputCount = op->getNumResults(), indices = inputCount;
  auto join = [&](std::optional<int64_t> dim,
                  std::optional<int64_t> updateDim) {
    SmallVector<Member> members;
    for (size_t input : llvm::seq(inputCount)) {
      if (dim)
        members.append({{input, *dim}, {result + input, *dim}});
      if (updateDim)
        members.emplace_back(indices + 1 + input, *updateDim);
    }
    return members;
  };
  rule.combiner = getBodyMnemonic(op);
  bool canCombine = (rule.combiner == "add" || isIdempotent(rule.combiner)) &&
                    op->getOperand(0).getType() == op->getResult(0).getType();
  ArrayRef<int64_t> batching = numbers.getInputBatchingDims();
  ArrayRef<int64_t> partners = numbers.getScatterIndicesBatchingDims();
  ArrayRef<int64_t> indexed = numbers.getScatterDimsToOperandDims();
  for (auto [indexDim, updateDim] : llvm::zip_equal(
           getOtherDims(indices, numbers.getIndexVectorDim()),
           getOtherDims(indices + 1, numbers.getUpdateWindowDims()))) {
    size_t pair = llvm::find(partners, indexDim) - partners.begin();
    bool isBatch = pair < partners.size();
    SmallVector<Member> members =
        join(isBatch ? std::optional(batching[pair]) : std::nullopt, updateDim);
    members.emplace_back(indices, indexDim);
    if (isBatch)
      add(members);
    else
      addFactor(members, canCombine ? Factor::Reduction : Factor::Whole,
                getSize(members[0]), /*allowsPadding=*/false);
  }
  // Each shard skips the indices that lie outside it.
  for (int64_t dim : numbers.getInsertedWindowDims())
    add(join(dim, std::nullopt),
        llvm::is_contained(indexed, dim) ? Factor::Parallel : Factor::Whole);
  for (auto [dim, updateDim] : llvm::zip_equal(
           getOtherDims(0, batching, numbers.getInsertedWindowDims()),
           numbers.getUpdateWindowDims())) {
    int64_t extent = getSize({indices + 1, updateDim});
    if (llvm::is_contained(indexed, dim))
      add(join(dim, std::nullopt),
          extent == 1 ? Factor::Parallel : Factor::Whole);
    else
      add(join(dim, updateDim),
          extent == getSize({0, dim}) ? Factor::Parallel : Factor::Whole);
  }
}

/// Only a factor that is of no special kind and in every result is split.
bool RuleBuilder::addStated(sdy::OpShardingRuleAttr stated) {
  auto mappings = llvm::to_vector(llvm::concat<const ArrayAttr>(
      stated.getOperandMappings(), stated.getResultMappings()));
  if (mappings.size() != shapes.size())
    return false;
  ArrayRef<int64_t> sizes = stated.getFactorSizes();
  SmallVector<size_t> resultCounts(sizes.size());
  for (auto [tensor, dims] : llvm::enumerate(mappings)) {
    if (dims.size() != shapes[tensor].size())
      return false;
    DenseSet<int64_t> seen;
    for (auto [dim, list] : llvm::enumerate(dims)) {
      SmallVector<int64_t> parts;
      for (int64_t factor : getInts(list)) {
        if (!seen.insert(factor).second)
          return false;
        rule.tensors[tensor][dim].push_back(factor);
        resultCounts[factor] += tensor >= result;
        parts.push_back(sizes[factor]);
      }
      if (countElements(parts) != shapes[tensor][dim])
        return false;
    }
  }
  for (auto [factor, size] : llvm::enumerate(sizes)) {
    bool isParallel =
        resultCounts[factor] == op->getNumResults() &&
        llvm::none_of(stated.getFactorKinds(), [&](DenseI64ArrayAttr kind) {
          return llvm::is_contained(kind.asArrayRef(), int64_t(factor));
        });
    rule.factors.push_back(
        {size, isParallel ? Factor::Parallel : Factor::Whole, false});
  }
  return true;
}

std::optional<Rule> RuleBuilder::build() {
  StringRef name = getMnemonic(op);
  auto isOneOf = [&](ArrayRef<StringRef> names) {
    return llvm::is_contained(names, name);
  };
  bool isElementwise =
      (op->hasTrait<mlir::OpTrait::Elementwise>() ||
       op->hasTrait<hlo::OpTrait::BroadcastingElementwise>()) &&
      llvm::all_of(shapes, [&](ArrayRef<int64_t> shape) {
        return shape.empty() || shape == shapes[result];
      });
  rule.priority = Rule::PassThrough;
  if (isElementwise ||
      isOneOf({"map", "bitcast_convert", "iota", "slice", "dynamic_slice",
               "dynamic_update_slice", "concatenate"}) ||
      (name == "constant" && op->getAttrOfType<SplatElementsAttr>("value"))) {
    // A bitcast's extra dimension holds the pieces of one element.
    addAligned([&](int64_t dim) {
      return name != "bitcast_convert" || dim < getRank(0);
    });
  } else if (name == "pad") {
    addWindowed();
  } else if (name == "reverse") {
    addAlignedExcept(getList("dimensions"));
  } else if (name == "reshape") {
    addReshape();
  } else if (name == "transpose") {
    for (auto [dim, source] : llvm::enumerate(getList("permutation")))
      add({{0, source}, {result, dim}});
  } else {
    rule.priority = Rule::Ordinary;
  }
  if (rule.priority == Rule::PassThrough)
    return rule;

  Attribute numbers = op->getAttr("dimension_numbers");
  if (name == "broadcast_in_dim")
    addBroadcast();
  else if (isOneOf({"dot", "dot_general"}) && result == 2)
    addDot(op->getAttrOfType<DotDimensions>("dot_dimension_numbers"));
  else if (name == "convolution")
    addConvolution(cast<ConvDimensions>(numbers));
  else if (name == "reduce")
    addReduce();
  else if (name == "reduce_window")
    addReduceWindow();
  else if (name == "select_and_scatter")
    addWindowed();
  else if (name == "gather")
    addGather(cast<GatherDimensions>(numbers));
  else if (name == "scatter")
    addScatter(
        op->getAttrOfType<ScatterDimensions>("scatter_dimension_numbers"));
  else if (name == "sort")
    addAlignedExcept(llvm::mod(getInteger("dimension", -1), getRank(0)));
  else if (isOneOf({"top_k", "topk"}))
    addBatched(1);
  else if (isOneOf({"cholesky", "triangular_solve"}))
    addBatched(2);
  else if (name == "fft")
    addBatched(getList("fft_length").size());
  else if (auto stated =
               op->getAttrOfType<sdy::OpShardingRuleAttr>("sdy.sharding_rule");
           name != "custom_call" || !stated || !addStated(stated))
    return std::nullopt;
  return rule;
}

std::optional<Rule> partition::findRule(Operation *op) {
  // Partial results and padding need a zero, which f8E8M0FNU lacks.
  auto isSuitable = [](Type type) {
    return canSplit(type) && cast<ShapedType>(type).getNumElements() > 0 &&
           !isa<Float8E8M0FNUType>(getElementTypeOrSelf(type));
  };
  if (op->getNumResults() == 0 || getMnemonic(op).empty() ||
      !llvm::all_of(op->getOperandTypes(), isSuitable) ||
      !llvm::all_of(op->getResultTypes(), isSuitable))
    return std::nullopt;
  return RuleBuilder(op).build();
}
