// A bitonic sorting network. It only ever exchanges two items, so the result is
// a permutation even where the comparator is no order at all.

#include "passes/linalg/Sort.h"

#include "passes/linalg/Comparators.h"
#include "passes/linalg/Lowerings.h"
#include "passes/linalg/Regions.h"
#include "passes/linalg/scalar/ScalarOps.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

//===----------------------------------------------------------------------===//
// Orders
//===----------------------------------------------------------------------===//

int64_t lowering::getSortedDimension(mhlo::SortOp op) {
  auto dim = static_cast<int64_t>(op.getDimension());
  return dim < 0 ? dim + getRank(op.getInputs().front()) : dim;
}

bool lowering::isKey(mhlo::SortOp op, unsigned i) {
  Region &comparator = op.getComparator();
  return !comparator.getArgument(2 * i).use_empty() ||
         !comparator.getArgument(2 * i + 1).use_empty();
}

std::optional<int64_t> lowering::getUsedPrefix(mhlo::SortOp op) {
  int64_t dim = getSortedDimension(op), prefix = 1;
  for (Operation *user : op->getUsers()) {
    auto slice = dyn_cast<mhlo::SliceOp>(user);
    if (!slice)
      return std::nullopt;
    prefix =
        std::max(prefix, slice.getLimitIndices().getValues<int64_t>()[dim]);
  }
  return op->use_empty() ? std::nullopt : std::optional(prefix);
}

Sort Sort::of(LinalgBuilder &b, mhlo::SortOp op, ValueRange inputs) {
  b.requireSameShape(inputs);
  SmallVector<unsigned> keys;
  for (unsigned i : llvm::seq<unsigned>(inputs.size()))
    if (isKey(op, i))
      keys.push_back(i);
  auto precedes = [&b, op = op.getOperation(), keys](ValueRange x,
                                                     ValueRange y) {
    OwningOpRef<mhlo::SortOp> copy = cast<mhlo::SortOp>(op->clone());
    Region &comparator = copy->getComparator();
    orderNanLast(comparator.front());
    Values arguments(comparator.getNumArguments());
    for (auto [key, first, second] : llvm::zip(keys, x, y)) {
      arguments[2 * key] = first;
      arguments[2 * key + 1] = second;
    }
    return inlineRegion(b, comparator, arguments)[0];
  };
  return {b,    inputs,  getSortedDimension(op), b.sizes(inputs[0]),
          keys, precedes};
}

/// x < y, for floats in the order -NaN < -inf < -0 < +0 < inf < NaN.
static Value isLess(Expr x, Expr y, Type element) {
  if (element.isUnsignedInteger() || element.isInteger(1))
    return ult(x, y);
  if (!x.isFloat())
    return x < y;
  auto getKey = [&](Expr value) {
    if (!hasNegativeZero(cast<FloatType>(element)))
      value =
          value.with(buildConvert(value.getBuilder(), value.getLoc(), value,
                                  element, value.getBuilder().getF32Type()));
    Expr bits = toBits(value);
    return bits ^ lshr(bits >> (bits.getWidth() - 1), 1);
  };
  Expr key = getKey(x);
  return key < getKey(y);
}

Sort Sort::ofTopK(LinalgBuilder &b, Value operand, Type element, const Index &k,
                  bool largest) {
  Indices sizes = b.sizes(operand);
  b.require(b.inRange(k, sizes.back() + 1), "k exceeds the size of the axis");
  auto precedes = [&b, element, largest](ValueRange x, ValueRange y) {
    if (largest)
      std::swap(x, y);
    return isLess(b.expr(x[0]), b.expr(y[0]), element);
  };
  return {b, {operand}, getRank(operand) - 1, sizes, {0}, precedes};
}

SmallVector<Type> Sort::getItemTypes() const {
  SmallVector<Type> types;
  for (unsigned key : keys)
    types.push_back(getElementTypeOrSelf(tensors[key]));
  bool isShort = sizes[dim].getConstant().value_or(INT64_MAX) <= INT32_MAX;
  types.push_back(b.getIntegerType(isShort ? 32 : 64));
  return types;
}

Values Sort::readItem(ArrayRef<Index> position) const {
  Values item;
  for (unsigned key : keys)
    item.push_back(b.extract(tensors[key], position));
  item.push_back(b.integer(getItemTypes().back(), position[dim]));
  return item;
}

Expr Sort::goesFirst(ValueRange x, ValueRange y) const {
  Expr isEarlier = b.expr(x.back()) < b.expr(y.back());
  Values earlier = b.select(isEarlier, x.drop_back(), y.drop_back());
  Values later = b.select(isEarlier, y.drop_back(), x.drop_back());
  return isEarlier ^ b.expr(precedes(later, earlier));
}

std::optional<unsigned> Sort::findKey(unsigned i) const {
  const unsigned *key = llvm::find(keys, i);
  return key == keys.end() ? std::nullopt
                           : std::optional<unsigned>(key - keys.begin());
}

Value Sort::gather(unsigned i, Value origin, Indices position) const {
  position[dim] = b.toIndex(origin, origin.getType());
  return b.extract(tensors[i], position);
}

//===----------------------------------------------------------------------===//
// The network
//===----------------------------------------------------------------------===//

Index lowering::countDoublings(LinalgBuilder &b, const Index &size) {
  if (std::optional<int64_t> known = size.getConstant())
    return llvm::Log2_64_Ceil(std::max<int64_t>(*known, 1));
  Value bits = b.integer(b.getI64Type(), (size - 1).max(0));
  return Index(64) -
         b.toIndex(math::CountLeadingZerosOp::create(b, bits), b.getI64Type());
}

/// Orders the items at each two positions that differ in the bits of `mask`.
/// Those with a partner past the end stay.
static Values exchange(const Sort &sort, ValueRange items, Expr mask) {
  LinalgBuilder &b = sort.b;
  return b.generate(sort.sizes, sort.getItemTypes(), [&](Indices position) {
    Index at = position[sort.dim];
    Values own = b.extractAll(items, position);
    Index partner =
        b.toIndex(b.integer(mask.getType(), at) ^ mask, mask.getType());
    position[sort.dim] =
        b.choose(b.less(partner, sort.sizes[sort.dim]), partner, at);
    Values other = b.extractAll(items, position);
    Expr isOtherFirst = sort.goesFirst(other, own);
    return b.select(isOtherFirst ^ b.less(at, partner), own, other);
  });
}

/// Gives a tensor for each part of the items. A stage merges sorted runs in
/// pairs: it first compares mirror images, and then at half the distance each
/// time.
static Values sortItems(const Sort &sort) {
  LinalgBuilder &b = sort.b;
  SmallVector<Type> types = sort.getItemTypes();
  Values inits = b.generate(sort.sizes, types, [&](Indices position) {
    return sort.readItem(position);
  });
  inits.append(2, b.integer(types.back(), 1));
  Index stages = countDoublings(b, sort.sizes[sort.dim]);
  Values results =
      b.loop(stages * (stages + 1) / 2, inits, [&](Index, ValueRange carried) {
        Expr run = b.expr(carried[types.size()]);
        Expr distance = b.expr(carried.back());
        Expr mirror = (run - 1) | run;
        Values next = exchange(sort, carried.take_front(types.size()),
                               select(distance == run, mirror, distance));
        Expr endsStage = distance == 1, doubled = run + run;
        Expr halved = distance >> 1;
        next.push_back(select(endsStage, doubled, run));
        next.push_back(select(endsStage, doubled, halved));
        return next;
      });
  results.truncate(types.size());
  return results;
}

static Lowered lowerSort(LinalgBuilder &b, mhlo::SortOp op,
                         mhlo::SortOpAdaptor in) {
  Sort sort = Sort::of(b, op, in.getInputs());
  Values items = sortItems(sort), results;
  for (unsigned i : llvm::seq<unsigned>(sort.tensors.size())) {
    auto gather = [&](Indices position) {
      return sort.gather(i, b.extract(items.back(), position), position);
    };
    std::optional<unsigned> key = sort.findKey(i);
    results.push_back(key ? items[*key]
                          : b.generate(sort.sizes,
                                       getElementTypeOrSelf(sort.tensors[i]),
                                       gather));
  }
  return results;
}

Values lowering::emitTopK(LinalgBuilder &b, Value operand, Type element,
                          const Index &k, bool largest) {
  Sort sort = Sort::ofTopK(b, operand, element, k, largest);
  Indices sizes = sort.sizes;
  sizes.back() = k;
  Values items = sortItems(sort);
  for (Value &tensor : items)
    tensor = b.slice(tensor, Indices(sizes.size()), sizes);
  return {items[0],
          b.convert(items[1], sort.getItemTypes().back(), b.getI32Type())};
}

static Lowered lowerTopK(LinalgBuilder &b, mhlo::TopKOp op,
                         mhlo::TopKOpAdaptor in) {
  Type element = getElementTypeOrSelf(op.getOperand());
  if (isa<ComplexType>(element))
    return Lowered::refuse("has complex elements, which have no order");
  return emitTopK(b, in.getOperand(), element, op.getK(), op.getLargest());
}

void lowering::addSortLowerings(Lowerings &lowerings) {
  lowerings.add(lowerSort);
  lowerings.add(lowerTopK);
}
