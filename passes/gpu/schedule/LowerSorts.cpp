#include "passes/gpu/Passes.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/linalg/Launches.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Regions.h"
#include "passes/linalg/Sort.h"
#include "passes/linalg/library/SortKeys.h"
#include "passes/support/Nests.h"
#include "passes/support/Remarks.h"
#include "passes/support/RuntimeCall.h"
#include "passes/support/UserAttributes.h"

#include <cmath>

namespace mlir::hlo {
#define GEN_PASS_DEF_LOWERGPUSORTSPASS
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

namespace {
/// An unsigned integer of `bitCount` bits by which items sort.
struct IntegerKey {
  int64_t bitCount = 0;
  std::function<Value(ValueRange item)> build;
};
using ElementsFunction =
    function_ref<Values(ValueRange item, const Indices &position)>;
} // namespace

/// The bits in which the keys of `buildIntegerKeys` differ.
static unsigned getKeyWidth(const SortKey &key) {
  Type element = getElementTypeOrSelf(key.value);
  auto real = dyn_cast<FloatType>(element);
  bool isWidened = real && (real.getWidth() % 8 || !hasNegativeZero(real));
  return isWidened ? 32 : element.getIntOrFloatBitWidth();
}

/// Runs `map`, one of `buildIntegerKeys`, on an element of each of its inputs.
/// Gives a key of as many bits as `key` has, extended to `type`.
static Expr buildUnsignedKey(LinalgBuilder &b, Value map, const SortKey &key,
                             function_ref<Value(Value)> getElement, Type type) {
  auto op = map.getDefiningOp<mhlo::MapOp>();
  Expr bits =
      b.expr(inlineRegion(b, op.getComputation(),
                          llvm::map_to_vector(op.getInputs(), getElement))[0]);
  op.erase();
  Type element = getElementTypeOrSelf(key.value);
  unsigned width = getKeyWidth(key);
  APInt bias = APInt::getSignedMinValue(width);
  if (width < bits.getWidth()) {
    // A NaN may have become the extreme of the wider type.
    if (isa<FloatType>(element))
      bits = max(min(bits, (~bias).getSExtValue()), bias.getSExtValue());
    if (element.isUnsignedInteger() || element.isInteger(1))
      bias = 0;
    bits = bits & APInt::getAllOnes(width).getZExtValue();
  }
  bits = bits ^ bits.constant(bias.zext(64));
  return bits.getType() == type
             ? bits
             : bits.emit<arith::ExtUIOp>(type, bits.getValue());
}

/// Concatenates the keys of the comparator, if they fit 64 bits.
static IntegerKey getIntegerKey(const Sort &sort, mhlo::SortOp op) {
  SmallVector<SortKey> keys = matchSortKeys(op.getComparator().front());
  int64_t bitCount = llvm::sum_of(llvm::map_range(keys, getKeyWidth), 0);
  if (keys.empty() || bitCount > 64)
    return {};
  auto build = [&sort, op, keys, bitCount](ValueRange item) {
    LinalgBuilder &b = sort.b;
    auto getElement = [&, inputs = mhlo::SortOp(op).getInputs()](Value input) {
      for (auto [i, key] : llvm::enumerate(sort.keys))
        if (inputs[key] == input)
          return item[i];
      return Value();
    };
    Type type = b.getIntegerType(bitCount > 32 ? 64 : 32);
    Value all;
    for (auto [i, key] : llvm::enumerate(keys)) {
      Expr bits = buildUnsignedKey(
          b, buildIntegerKeys(b, op, ArrayRef(keys).take_front(i + 1)), key,
          getElement, type);
      all = all ? b.expr(all) << getKeyWidth(key) | bits : bits;
    }
    return all;
  };
  return {bitCount, build};
}

static IntegerKey getIntegerKey(LinalgBuilder &b, mhlo::TopKOp op) {
  SortKey key{op.getOperand(), op.getLargest(), /*totalOrder=*/true};
  int64_t bitCount = getKeyWidth(key);
  if (bitCount > 64)
    return {};
  auto build = [&b, key, bitCount](ValueRange item) -> Value {
    return buildUnsignedKey(
        b, buildIntegerKeys(b, key), key, [&](Value) { return item[0]; },
        b.getIntegerType(bitCount > 32 ? 64 : 32));
  };
  return {bitCount, build};
}

/// Gives tensors of `elements`, each with the `first` or all of the rows that
/// `createSort` sorts. Those have the `sizes`, and run along `dim`.
static Values
buildSortLaunch(LinalgBuilder &b, const Indices &sizes, int64_t dim,
                std::optional<int64_t> first, TypeRange elements,
                function_ref<kernel::SortOp(const Indices &)> createSort,
                ElementsFunction getElements) {
  Indices resultSizes = sizes;
  if (first)
    resultSizes[dim] = *first;
  Values destinations;
  for (Type element : elements)
    destinations.push_back(b.empty(resultSizes, element));

  auto body = [&](Indices position, ValueRange buffers) {
    kernel::SortOp op = createSort(position);
    op.setFirst(first);
    if (first)
      b.setInsertionPointToStart(
          scf::IfOp::create(b, b.less(position[dim], *first).getValue())
              .thenBlock());
    for (auto [element, buffer] :
         llvm::zip_equal(getElements(op.getResults(), position), buffers))
      kernel::createStore(b, b.getLoc(), element, buffer,
                          toSubscripts(b, position));
  };
  return buildLaunch(
      b, destinations, sizes, [&](int64_t axis) { return axis == dim; }, body);
}

/// The first `count` items of a row lie in the `count` blocks with the least
/// keys. So one pass finds each block's least key, and only those blocks are
/// read again.
static Values selectByBlocks(const Sort &sort, const IntegerKey &key,
                             int64_t count, int64_t blockLength,
                             TypeRange elements, ElementsFunction getElements) {
  LinalgBuilder &b = sort.b;
  int64_t dim = sort.dim, length = *sort.sizes[dim].getConstant();
  Type keyType = b.getIntegerType(key.bitCount > 32 ? 64 : 32);
  Type positionType = sort.getItemTypes().back();
  auto withIndex = [&](Indices position, const Index &index) {
    position[dim] = index;
    return position;
  };
  auto clamp = [&](const Index &index) {
    return length % blockLength == 0 ? index : index.min(length - 1);
  };
  auto getFirstPart = [](ValueRange item) { return item[0]; };

  Indices blockSizes =
      withIndex(sort.sizes, llvm::divideCeilSigned(length, blockLength));
  auto findLeastKey = [&](Indices position, ValueRange buffers) {
    auto kind = vector::CombiningKind::MINUI;
    auto least = kernel::ReduceOp::create(
        b, kind, kernel::buildNeutralElement(b, b.getLoc(), kind, keyType),
        ArrayRef(Index(blockLength).getFoldResult(b)));
    kernel::createStore(b, b.getLoc(), least, buffers[0],
                        toSubscripts(b, position));
    b.setInsertionPointToStart(least.getBody());
    Index index =
        position[dim] * blockLength + b.index(least.getBody()->getArgument(0));
    kernel::YieldOp::create(
        b, key.build(sort.readItem(withIndex(position, clamp(index)))));
  };
  Value leastKeys = buildLaunch(
      b, b.empty(blockSizes, keyType), blockSizes,
      [](int64_t) { return false; }, findLeastKey)[0];

  auto sortBlocks = [&](const Indices &position) {
    Values item{b.extract(leastKeys, position),
                b.integer(positionType, position[dim])};
    return simt::createKeySort(b, item, key.bitCount, getFirstPart);
  };
  Value blocks = buildSortLaunch(
      b, blockSizes, dim, count, positionType, sortBlocks,
      [](ValueRange item, const Indices &) { return Values{item[1]}; })[0];

  auto sortCandidates = [&](const Indices &position) {
    Value block =
        b.extract(blocks, withIndex(position, position[dim] / blockLength));
    Index index = b.toIndex(block, positionType) * blockLength +
                  position[dim] % blockLength;
    Expr bits =
        b.expr(key.build(sort.readItem(withIndex(position, clamp(index)))));
    if (length % blockLength != 0)
      bits = select(b.less(index, length), bits, -1);
    Values item{bits, b.integer(positionType, index)};
    return simt::createKeySort(b, item, /*keyBits=*/0, getFirstPart);
  };
  return buildSortLaunch(
      b, withIndex(sort.sizes, count * blockLength), dim, count, elements,
      sortCandidates, [&](ValueRange item, const Indices &position) {
        Index origin = b.toIndex(item[1], positionType);
        return getElements(sort.readItem(withIndex(position, origin)),
                           position);
      });
}

/// Gives tensors of `elements`, each with the `first` or all of the sorted
/// rows. `getElements` says what they hold where an item comes to a position.
static Values buildSort(Operation *original, const Sort &sort,
                        const IntegerKey &key, std::optional<int64_t> first,
                        TypeRange elements, ElementsFunction getElements) {
  // A shorter row streams through a workgroup in the time of the launches.
  constexpr int64_t kMinLength = 8192, kMinBlockLength = 16;
  LinalgBuilder &b = sort.b;
  int64_t length = sort.sizes[sort.dim].getConstant().value_or(0);
  if (first && key.build && length > kMinLength && !isAnnotated(original)) {
    int64_t blockLength = llvm::PowerOf2Ceil(std::sqrt(length / *first));
    if (blockLength >= kMinBlockLength)
      return selectByBlocks(sort, key, *first, blockLength, elements,
                            getElements);
  }
  auto createSort = [&](const Indices &position) {
    Values item = sort.readItem(position);
    if (key.build)
      return simt::createKeySort(b, item, key.bitCount, key.build);
    auto op = kernel::SortOp::create(b, item);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(op.getBody());
    ValueRange items = op.getBody()->getArguments();
    kernel::YieldOp::create(b, sort.goesFirst(items.take_front(item.size()),
                                              items.drop_front(item.size()))
                                   .getValue());
    return op;
  };
  return buildSortLaunch(b, sort.sizes, sort.dim, first, elements, createSort,
                         getElements);
}

/// Whether `op` has rows with something to sort, and is not inside a kernel.
static bool isWorthKernel(Operation *op, int64_t dim) {
  auto type = cast<ShapedType>(op->getOperand(0).getType());
  return !isEmpty(op->getOperand(0)) && type.getDimSize(dim) != 1 &&
         !op->use_empty() && canCallRuntime(op);
}

static void lower(mhlo::SortOp op) {
  Region &comparator = op.getComparator();
  int64_t dim = getSortedDimension(op), itemBytes = sizeof(int64_t);
  for (auto [i, input] : llvm::enumerate(op.getInputs()))
    if (isKey(op, i))
      itemBytes += kernel::getElementBytes(getElementTypeOrSelf(input));
  if (!isWorthKernel(op, dim))
    return;
  if (!isScalarRegion(comparator)) {
    remarkSlowPath(op.getLoc(), "SortKernel")
        << remark::add("the comparator is not scalar code");
    return;
  }
  if (itemBytes > simt::kMaxItemBytes) {
    remarkSlowPath(op.getLoc(), "SortKernel") << remark::add(
        "the keys and the position take {0} bytes, but the limit is {1}",
        itemBytes, simt::kMaxItemBytes);
    return;
  }

  LinalgBuilder b(OpBuilder(op), op.getLoc());
  Values inputs = llvm::map_to_vector<2>(
      op.getInputs(), [&](Value input) { return b.toSignless(input); });
  Sort sort = Sort::of(b, op, inputs);
  SmallVector<OpResult> used;
  SmallVector<Type> elements;
  for (auto [result, input] : llvm::zip(op->getResults(), inputs)) {
    if (result.use_empty())
      continue;
    used.push_back(result);
    elements.push_back(getElementTypeOrSelf(input));
  }
  std::optional<int64_t> first =
      sort.sizes[dim].getConstant() ? getUsedPrefix(op) : std::nullopt;
  Values sorted = buildSort(
      op, sort, getIntegerKey(sort, op), first, elements,
      [&](ValueRange item, const Indices &position) {
        return llvm::map_to_vector<2>(used, [&](OpResult result) {
          unsigned i = result.getResultNumber();
          std::optional<unsigned> key = sort.findKey(i);
          return key ? item[*key] : sort.gather(i, item.back(), position);
        });
      });
  for (auto [result, value] : llvm::zip(used, sorted)) {
    // The slices read a shorter result just as well.
    auto type = cast<RankedTensorType>(result.getType());
    SmallVector<int64_t> shape(type.getShape());
    shape[dim] = first.value_or(shape[dim]);
    result.replaceAllUsesWith(b.castTo(value, type.clone(shape)));
  }
  op.erase();
}

static void lower(mhlo::TopKOp op) {
  Type element = getElementTypeOrSelf(op.getOperand());
  if (!isWorthKernel(op, getRank(op.getOperand()) - 1) ||
      isa<ComplexType>(element) || op.getK() == 0)
    return;
  LinalgBuilder b(OpBuilder(op), op.getLoc());
  Sort sort = Sort::ofTopK(b, b.toSignless(op.getOperand()), element, op.getK(),
                           op.getLargest());
  Type index = b.getI32Type();
  Values results = buildSort(
      op, sort, getIntegerKey(b, op), op.getK(),
      {sort.getItemTypes()[0], index}, [&](ValueRange item, const Indices &) {
        return Values{item[0], convert(b.expr(item[1]), index)};
      });
  for (auto [result, value] : llvm::zip(op->getResults(), results))
    result.replaceAllUsesWith(b.castTo(value, result.getType()));
  op.erase();
}

namespace {
struct LowerGpuSorts final : hlo::impl::LowerGpuSortsPassBase<LowerGpuSorts> {
  void getDependentDialects(DialectRegistry &registry) const override {
    insertLinalgLoweringDialects(registry);
  }

  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (!isa<mhlo::SortOp, mhlo::TopKOp>(op) ||
          !canLower(op->getOperandTypes()) || !canLower(op->getResultTypes()))
        return;
      if (auto sort = dyn_cast<mhlo::SortOp>(op))
        lower(sort);
      else
        lower(cast<mhlo::TopKOp>(op));
    });
  }
};
} // namespace
