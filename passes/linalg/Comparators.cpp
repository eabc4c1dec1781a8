#include "passes/linalg/Comparators.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hlo;
using mhlo::ComparisonDirection;

namespace {
/// Relates the two halves of a comparator, whose even arguments belong to the
/// first position and odd ones to the second.
class KeyMatcher {
public:
  explicit KeyMatcher(Block &comparator) : comparator(comparator) {}

  /// less := key < key | key < key or (key == key and less)
  ///                   | select(key == key, less, key < key)
  bool matchOrder(Value less, SmallVectorImpl<SortKey> &keys) {
    if (std::optional<SortKey> key = matchLess(less)) {
      keys.push_back(*key);
      return true;
    }
    auto matchChain = [&](Value first, Value tie, Value rest) {
      std::optional<SortKey> key = matchLess(first);
      if (!key || !isTie(tie, *key))
        return false;
      keys.push_back(*key);
      if (matchOrder(rest, keys))
        return true;
      keys.pop_back();
      return false;
    };
    if (auto select = less.getDefiningOp<mhlo::SelectOp>())
      return matchChain(select.getOnFalse(), select.getPred(),
                        select.getOnTrue());
    auto either = less.getDefiningOp<mhlo::OrOp>();
    for (unsigned i = 0; either && i < 2; ++i) {
      auto both = either->getOperand(i).getDefiningOp<mhlo::AndOp>();
      for (unsigned j = 0; both && j < 2; ++j)
        if (matchChain(either->getOperand(1 - i), both->getOperand(j),
                       both->getOperand(1 - j)))
          return true;
    }
    return false;
  }

  /// The key that `value` compares in one of these two directions.
  std::optional<SortKey> matchComparison(Value value,
                                         ComparisonDirection ascending,
                                         ComparisonDirection descending) {
    auto compare = value.getDefiningOp<mhlo::CompareOp>();
    if (!compare || !llvm::is_contained({ascending, descending},
                                        compare.getComparisonDirection()))
      return std::nullopt;
    std::optional<SortKey> key = matchSides(compare);
    if (key && compare.getComparisonDirection() == descending)
      key->descending = !key->descending;
    return key;
  }

private:
  /// Whether `first` is computed from the first position just as `second` is
  /// from the second.
  bool mirrors(Value first, Value second) {
    if (first.getParentBlock() != &comparator)
      return first == second;
    if (auto argument = dyn_cast<BlockArgument>(first))
      return argument.getArgNumber() % 2 == 0 &&
             second == comparator.getArgument(argument.getArgNumber() + 1);
    if (auto known = verdicts.find({first, second}); known != verdicts.end())
      return known->second;

    Operation *a = first.getDefiningOp(), *b = second.getDefiningOp();
    bool verdict =
        b && a->getNumResults() == 1 && a->getNumRegions() == 0 &&
        OperationEquivalence::isEquivalentTo(
            a, b, [&](Value x, Value y) { return success(mirrors(x, y)); },
            /*markEquivalent=*/nullptr, OperationEquivalence::IgnoreLocations);
    return verdicts[{first, second}] = verdict;
  }

  /// The key that `compare` looks at, descending if its sides are swapped.
  std::optional<SortKey> matchSides(mhlo::CompareOp compare) {
    Type element = getElementTypeOrSelf(compare.getLhs());
    if (!element.isIntOrFloat() || compare->getBlock() != &comparator)
      return std::nullopt;
    bool totalOrder =
        compare.getCompareType() == mhlo::ComparisonType::TOTALORDER;
    if (mirrors(compare.getLhs(), compare.getRhs()))
      return SortKey{compare.getLhs(), /*descending=*/false, totalOrder,
                     compare};
    if (mirrors(compare.getRhs(), compare.getLhs()))
      return SortKey{compare.getRhs(), /*descending=*/true, totalOrder,
                     compare};
    return std::nullopt;
  }

  std::optional<SortKey> matchLess(Value value) {
    return matchComparison(value, ComparisonDirection::LT,
                           ComparisonDirection::GT);
  }

  bool isTie(Value value, SortKey key) {
    auto compare = value.getDefiningOp<mhlo::CompareOp>();
    if (!compare || compare.getComparisonDirection() != ComparisonDirection::EQ)
      return false;
    std::optional<SortKey> tied = matchSides(compare);
    return tied && tied->value == key.value &&
           tied->totalOrder == key.totalOrder;
  }

  Block &comparator;
  DenseMap<std::pair<Value, Value>, bool> verdicts;
};
} // namespace

SmallVector<SortKey> hlo::matchSortKeys(Block &comparator) {
  SmallVector<SortKey> keys;
  if (llvm::all_of(comparator.without_terminator(),
                   [](Operation &op) { return isMemoryEffectFree(&op); }))
    KeyMatcher(comparator)
        .matchOrder(comparator.getTerminator()->getOperand(0), keys);
  return keys;
}

/// x < y, or x is a number and y is NaN.
static void extendToNan(mhlo::CompareOp compare) {
  Value smaller = compare.getLhs(), larger = compare.getRhs();
  if (llvm::is_contained({ComparisonDirection::GT, ComparisonDirection::GE},
                         compare.getComparisonDirection()))
    std::swap(smaller, larger);
  ImplicitLocOpBuilder b(compare.getLoc(), compare->getNextNode());
  Value isNumber =
      mhlo::CompareOp::create(b, smaller, smaller, ComparisonDirection::EQ);
  Value isNan =
      mhlo::CompareOp::create(b, larger, larger, ComparisonDirection::NE);
  auto result =
      mhlo::OrOp::create(b, compare, mhlo::AndOp::create(b, isNumber, isNan));
  compare.getResult().replaceAllUsesExcept(result, result);
}

void hlo::orderNanLast(Block &comparator) {
  SmallVector<SortKey> keys = matchSortKeys(comparator);
  if (keys.empty())
    if (std::optional<SortKey> key =
            KeyMatcher(comparator)
                .matchComparison(comparator.getTerminator()->getOperand(0),
                                 ComparisonDirection::LE,
                                 ComparisonDirection::GE))
      keys.push_back(*key);
  for (const SortKey &key : keys)
    if (key.isPartialOrder())
      extendToNan(key.compare);
}

bool SortKey::isPartialOrder() const {
  return !totalOrder && isa<FloatType>(getElementTypeOrSelf(value));
}

bool hlo::hasNegativeZero(FloatType type) {
  const llvm::fltSemantics &semantics = type.getFloatSemantics();
  return APFloat::semanticsHasSignedRepr(semantics) &&
         APFloat::getZero(semantics, /*Negative=*/true).isNegative();
}
