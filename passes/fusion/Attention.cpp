#include "passes/fusion/Attention.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::kernel;

//===----------------------------------------------------------------------===//
// Scalar code
//===----------------------------------------------------------------------===//

/// The operands of `op`, and what its regions use from outside.
static SetVector<Value> getOperandsAndCaptures(Operation *op) {
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return used;
}

bool kernel::dependsOn(Value value, function_ref<bool(Value)> isSource,
                       function_ref<bool(Value)> isBoundary) {
  SetVector<Value> visited;
  visited.insert(value);
  for (size_t i = 0; i < visited.size(); ++i) {
    Value next = visited[i];
    if (isBoundary && isBoundary(next))
      continue;
    if (isSource(next))
      return true;
    Operation *op = next.getDefiningOp();
    if (op && op->getParentOfType<LaunchOp>())
      visited.insert_range(getOperandsAndCaptures(op));
  }
  return false;
}

bool kernel::dependsOnAny(Value value, ValueRange sources) {
  return dependsOn(
      value, [&](Value other) { return llvm::is_contained(sources, other); });
}

bool kernel::isScore(Value value) {
  auto reduce = value.getDefiningOp<ReduceOp>();
  return reduce && isa<ReduceOp>(reduce->getParentOp());
}

bool kernel::isProportional(Value term, Value factor) {
  DenseMap<Value, bool> known;
  auto visit = [&](this auto &self, Value value) -> bool {
    if (value == factor || matchPattern(value, m_AnyZeroFloat()))
      return true;
    Operation *op = value.getDefiningOp();
    if (auto found = known.find(value); !op || found != known.end())
      return op && found->second;
    auto holdsFor = [&](unsigned i) { return self(op->getOperand(i)); };
    auto isFree = [&](unsigned i) {
      return !dependsOnAny(op->getOperand(i), factor);
    };
    bool result = false;
    if (isa<arith::NegFOp, arith::ExtFOp, arith::TruncFOp>(op))
      result = holdsFor(0);
    else if (isa<arith::AddFOp, arith::SubFOp>(op))
      result = holdsFor(0) && holdsFor(1);
    else if (isa<arith::MulFOp>(op))
      result = isFree(1) ? !isFree(0) && holdsFor(0) : isFree(0) && holdsFor(1);
    else if (isa<arith::DivFOp>(op))
      result = isFree(1) && holdsFor(0);
    else if (isa<arith::SelectOp>(op))
      result = isFree(0) && holdsFor(1) && holdsFor(2);
    return known[value] = result;
  };
  return visit(term);
}

Value kernel::cloneUnmapped(OpBuilder &b, Value value, Operation *scope,
                            IRMapping &mapping) {
  Operation *op = value.getDefiningOp();
  if (op && !mapping.contains(value) && scope->isProperAncestor(op)) {
    for (Value used : getOperandsAndCaptures(op))
      cloneUnmapped(b, used, scope, mapping);
    b.clone(*op, mapping);
  }
  return mapping.lookupOrDefault(value);
}

int64_t kernel::countIterations(ValueRange ivs) {
  return llvm::product_of(
      llvm::map_range(ivs, [](Value iv) { return *getLoopExtent(iv); }));
}

namespace {
/// Compares values of different reductions of a nest, at the same key.
class TermComparator {
public:
  bool areEqual(Value lhs, Value rhs) {
    if (lhs == rhs)
      return true;
    if (auto found = known.find({lhs, rhs}); found != known.end())
      return found->second;
    bool result = compare(lhs, rhs);
    return known[{lhs, rhs}] = result;
  }

private:
  bool compare(Value lhs, Value rhs) {
    auto left = dyn_cast<OpResult>(lhs), right = dyn_cast<OpResult>(rhs);
    if (!left && !right)
      return isKeyIv(lhs) && isKeyIv(rhs) &&
             cast<BlockArgument>(lhs).getArgNumber() ==
                 cast<BlockArgument>(rhs).getArgNumber();
    if (!left || !right || left.getResultNumber() != right.getResultNumber() ||
        isa<ShapedType>(lhs.getType()))
      return false;
    return OperationEquivalence::isEquivalentTo(
        left.getOwner(), right.getOwner(),
        [&](Value x, Value y) { return success(areEqual(x, y)); },
        [&](Value x, Value y) { known[{x, y}] = true; },
        OperationEquivalence::IgnoreLocations);
  }

  static bool isKeyIv(Value value) {
    Operation *owner = value.getParentBlock()->getParentOp();
    return isa<ReduceOp>(owner) && isa<ParallelOp>(owner->getParentOp());
  }

  DenseMap<std::pair<Value, Value>, bool> known;
};
} // namespace

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

static bool isReductionResult(Value value) {
  auto reduce = value.getDefiningOp<ReduceOp>();
  return reduce && isa<ParallelOp>(reduce->getParentOp());
}

int64_t Attention::getKeyCount() const {
  return ReduceOp(reductions[0]).getStaticExtents()[keyLoop];
}

double Attention::countMultiplyAdds() const {
  double depth = product ? countIterations(columns) : 0;
  for (const Score &score : scores)
    depth += estimateTrips(score.copies[0]);
  return depth * countIterations(batch) * countIterations(rows) *
         estimateTrips(reductions[0]);
}

Value Attention::getKeyIv(Operation *op) const {
  return cast<ReduceOp>(ParallelOp(nest).getBody()->findAncestorOpInBlock(*op))
      .getBody()
      ->getArgument(keyLoop);
}

Value Attention::getTerm(ReduceOp reduction) const {
  return reduction == product ? weight : reduction.getYielded();
}

SetVector<Value> Attention::getRowValues() const {
  SetVector<Value> values;
  for (ReduceOp reduction : reductions)
    getUsedValuesDefinedAbove(reduction.getRegion(), values);
  values.remove_if([&](Value used) {
    return !used.getType().isIntOrFloat() || dependsOnAny(used, columns) ||
           dependsOn(used, isReductionResult);
  });
  return values;
}

static arith::MulFOp getSummedProduct(ReduceOp reduce) {
  if (reduce.getKind() != vector::CombiningKind::ADD)
    return {};
  return reduce.getYielded().getDefiningOp<arith::MulFOp>();
}

static StringRef matchScores(Attention &attention, TermComparator &comparator) {
  for (ReduceOp reduction : attention.reductions) {
    for (auto score : reduction.getOps<ReduceOp>()) {
      arith::MulFOp product = getSummedProduct(score);
      if (!product || !score.getDynamicExtents().empty() ||
          score.getStaticExtents().empty() ||
          !matchPattern(score.getInit(), m_AnyZeroFloat()) ||
          score.getType() != reduction.getType() || dependsOn(product, isScore))
        return "a score is not a sum of products in the type of the reductions";
      auto *equal = llvm::find_if(attention.scores, [&](auto &other) {
        return comparator.areEqual(other.copies[0], score);
      });
      if (equal != attention.scores.end()) {
        equal->copies.push_back(score);
        continue;
      }
      Value row = product.getLhs(), key = product.getRhs();
      ValueRange keyIvs = reduction.getBody()->getArguments();
      if (dependsOnAny(row, keyIvs))
        std::swap(row, key);
      if (dependsOnAny(row, keyIvs))
        return "a reduction of the scores runs along a batch dimension, or "
               "along both queries and keys";
      attention.scores.push_back({{score}, row, key});
    }
  }
  return attention.scores.empty() ? "no reduction computes a score" : "";
}

static StringRef matchLoops(Attention &attention) {
  ValueRange ivs = attention.nest.getBody()->getArguments();
  for (ReduceOp reduction : attention.reductions) {
    arith::MulFOp product = getSummedProduct(reduction);
    if (!product || attention.product)
      continue;
    Value weight = product.getLhs(), value = product.getRhs();
    if (dependsOn(value, isScore))
      std::swap(weight, value);
    if (dependsOn(value, isScore) || !dependsOn(weight, isScore))
      continue;
    attention.columns = llvm::filter_to_vector<6>(ivs, [&](Value iv) {
      return dependsOnAny(value, iv) && !dependsOnAny(weight, iv);
    });
    if (attention.columns.empty())
      continue;
    attention.product = reduction;
    attention.weight = weight;
    attention.value = value;
  }
  for (ReduceOp reduction : attention.reductions)
    if (dependsOnAny(attention.getTerm(reduction), attention.columns) ||
        (reduction != attention.product &&
         dependsOnAny(reduction.getInit(), attention.columns)))
      return "more than one reduction varies along the result's columns";

  for (Value iv : ivs) {
    if (llvm::is_contained(attention.columns, iv))
      continue;
    bool isBatch = (attention.value && dependsOnAny(attention.value, iv)) ||
                   llvm::any_of(attention.scores, [&](auto &score) {
                     return dependsOnAny(score.keyOperand, iv);
                   });
    (isBatch ? attention.batch : attention.rows).push_back(iv);
  }
  return attention.rows.empty() ? "no two rows share their keys" : "";
}

/// The reduction that `shift` clamps between constants, or null.
static ReduceOp getClampedMaximum(Value shift) {
  auto upper = shift.getDefiningOp<arith::MinimumFOp>();
  auto lower = upper ? upper.getLhs().getDefiningOp<arith::MaximumFOp>()
                     : arith::MaximumFOp();
  if (!lower || !matchPattern(upper.getRhs(), m_Constant()) ||
      !matchPattern(lower.getRhs(), m_Constant()))
    return {};
  auto maximum = lower.getLhs().getDefiningOp<ReduceOp>();
  return maximum && (maximum.getKind() == vector::CombiningKind::MAXIMUMF ||
                     maximum.getKind() == vector::CombiningKind::MAXNUMF)
             ? maximum
             : ReduceOp();
}

static bool matchExponential(Attention &attention, ReduceOp sum,
                             TermComparator &comparator) {
  Value term = attention.getTerm(sum);
  for (auto exponential : sum.getOps<math::ExpOp>()) {
    auto difference = exponential.getOperand().getDefiningOp<arith::SubFOp>();
    ReduceOp maximum =
        difference ? getClampedMaximum(difference.getRhs()) : ReduceOp();
    if (!maximum || (attention.shift && attention.shift != difference.getRhs()))
      continue;
    attention.maximum = maximum;
    attention.shift = difference.getRhs();
    attention.exponentials.push_back(exponential);
    return sum.getKind() == vector::CombiningKind::ADD &&
           comparator.areEqual(maximum.getYielded(), difference.getLhs()) &&
           isProportional(term, exponential) &&
           !dependsOn(sum.getYielded(), isReductionResult,
                      [&](Value value) { return value == exponential; });
  }
  return false;
}

static StringRef matchOnlineSoftmax(Attention &attention,
                                    TermComparator &comparator) {
  size_t sumCount = 0;
  for (ReduceOp reduction : attention.reductions) {
    if (dependsOn(reduction.getInit(), isReductionResult))
      return "a reduction starts from the result of another";
    if (!dependsOn(reduction.getYielded(), isReductionResult))
      continue;
    if (!matchExponential(attention, reduction, comparator))
      return "a reduction depends on another, but not as in a softmax";
    ++sumCount;
  }
  return sumCount + 1 == attention.reductions.size()
             ? ""
             : "a reduction is no part of the softmax";
}

/// Leaves the range empty unless all its tests have the expected form.
static Attention::KeyRange matchKeyRange(const Attention &attention,
                                         StringRef attributeName) {
  Attention::KeyRange range;
  for (ReduceOp reduction : attention.reductions) {
    for (auto test : reduction.getOps<arith::AndIOp>()) {
      if (!test->hasAttr(attributeName))
        continue;
      auto getBound = [&](Value condition, arith::CmpIPredicate predicate) {
        auto compare = condition.getDefiningOp<arith::CmpIOp>();
        auto key = compare
                       ? compare.getLhs().getDefiningOp<arith::IndexCastOp>()
                       : arith::IndexCastOp();
        return key && key.getIn() == attention.getKeyIv(reduction) &&
                       key.getType().isInteger(32) &&
                       compare.getPredicate() == predicate &&
                       compare.getRhs().getParentBlock() != reduction.getBody()
                   ? compare.getRhs()
                   : Value();
      };
      Value begin = getBound(test.getLhs(), arith::CmpIPredicate::sge);
      Value end = getBound(test.getRhs(), arith::CmpIPredicate::slt);
      if (!begin || !end ||
          (range.begin && (begin != range.begin || end != range.end)))
        return {};
      range.tests.push_back(test);
      range.begin = begin;
      range.end = end;
    }
  }
  return range;
}

static StringRef fillAttention(Attention &attention) {
  ParallelOp nest = attention.nest;
  attention.reductions = llvm::to_vector<3>(nest.getOps<ReduceOp>());
  if (attention.reductions.empty())
    return "a reduction of the scores has a body of several ops";
  ReduceOp first = attention.reductions[0];
  ArrayRef<int64_t> extents = first.getStaticExtents();
  if (!nest.getDynamicExtents().empty() || ShapedType::isDynamicShape(extents))
    return "an extent is dynamic";
  if (extents.empty() || llvm::is_contained(extents, 0) ||
      !isa<Float32Type, Float64Type>(first.getType()) ||
      llvm::any_of(attention.reductions, [&](ReduceOp other) {
        return other.getStaticExtents() != extents ||
               other.getType() != first.getType();
      }))
    return "the reductions differ in their extents, or are not in f32 or f64";
  attention.keyLoop = llvm::max_element(extents) - extents.begin();

  TermComparator comparator;
  StringRef reason = matchScores(attention, comparator);
  if (reason.empty())
    reason = matchLoops(attention);
  if (reason.empty())
    reason = matchOnlineSoftmax(attention, comparator);
  attention.liveRange = matchKeyRange(attention, kLiveRangeAttrName);
  attention.denseRange = matchKeyRange(attention, kDenseRangeAttrName);
  return reason;
}

std::optional<Attention> kernel::matchAttention(ParallelOp nest,
                                                StringRef *reason) {
  Attention attention;
  attention.nest = nest;
  StringRef found = fillAttention(attention);
  if (reason)
    *reason = found;
  return found.empty() ? std::optional(std::move(attention)) : std::nullopt;
}

bool kernel::isAttention(Operation *op) {
  if (auto launch = dyn_cast<LaunchOp>(op))
    return llvm::hasSingleElement(*launch.getBody()) &&
           isAttention(&launch.getBody()->front());
  return isa<ParallelOp>(op) && op->hasAttr(kAttentionAttrName);
}

std::optional<Attention> kernel::matchAttention(LaunchOp launch) {
  return isAttention(launch) ? matchAttention(getNests(launch)[0])
                             : std::nullopt;
}
