// Finds, at run time, the keys that a mask leaves to each row.
//
// A score lies within +-depth * max|q| * max|k|, and the exponent x is monotone
// in it. So the program's own code, at those two bounds, bounds x for each
// query and key, whatever the mask's form. A key is skipped only where exp(x -
// maximum) is zero between those bounds and all operands are finite. Rows that
// are masked entirely, NaN and infinities thus skip nothing.

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "passes/fusion/ScoreGraph.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::kernel;
using vector::CombiningKind;

namespace {
/// A condition, and its value where the mask leaves a key.
struct MaskCondition {
  Value condition;
  bool expected;
};

/// An exponent that is monotone in one score.
struct MaskedScore {
  Value exponent;
  ReduceOp score;
  /// 1 if it grows with the score, -1 if it falls, and 0 if that is not known.
  int direction = 1;
  /// What the exponent follows from besides the score.
  SmallVector<Value> inputs;
  SmallVector<MaskCondition> conditions;
};
} // namespace

/// The condition of a bias that is select(condition, constant, constant).
static std::optional<MaskCondition> matchAdditiveMask(Value bias) {
  auto select = bias.getDefiningOp<arith::SelectOp>();
  APFloat ifTrue(0.0), ifFalse(0.0);
  if (!select ||
      !matchPattern(select.getTrueValue(), m_ConstantFloat(&ifTrue)) ||
      !matchPattern(select.getFalseValue(), m_ConstantFloat(&ifFalse)))
    return std::nullopt;
  return MaskCondition{select.getCondition(), ifTrue > ifFalse};
}

/// The MaskedScore::direction of `op` in its operand `index`.
static int getDirection(Operation *op, unsigned index) {
  if (isa<arith::NegFOp>(op) || (isa<arith::SubFOp>(op) && index == 1))
    return -1;
  if (!isa<arith::MulFOp, arith::DivFOp>(op))
    return 1;
  APFloat factor(0.0);
  if (!matchPattern(op->getOperand(1 - index), m_ConstantFloat(&factor)))
    return 0;
  return factor.isNegative() ? -1 : 1;
}

static std::optional<MaskedScore> matchMaskedScore(Value exponent) {
  MaskedScore masked;
  masked.exponent = exponent;
  Value value = exponent;
  while (!isScore(value)) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                         arith::DivFOp, arith::NegFOp, arith::MaximumFOp,
                         arith::MinimumFOp, arith::SelectOp, math::TanhOp>(op))
      return std::nullopt;
    std::optional<unsigned> next;
    for (auto [i, operand] : llvm::enumerate(op->getOperands())) {
      if (!dependsOn(operand, isScore))
        masked.inputs.push_back(operand);
      else if (std::exchange(next, i))
        return std::nullopt;
    }
    if (!next || (isa<arith::DivFOp>(op) && next != 0))
      return std::nullopt;
    if (isa<arith::SelectOp>(op))
      masked.conditions.push_back({op->getOperand(0), next == 1});
    else if (isa<arith::AddFOp>(op))
      if (auto condition = matchAdditiveMask(op->getOperand(1 - *next)))
        masked.conditions.push_back(*condition);
    masked.direction *= getDirection(op, *next);
    value = op->getOperand(*next);
  }
  masked.score = value.getDefiningOp<ReduceOp>();
  return masked;
}

static SmallVector<Value> filterUsedLoops(ValueRange ivs, ValueRange users) {
  return llvm::filter_to_vector<6>(ivs, [&](Value iv) {
    return llvm::any_of(users,
                        [&](Value user) { return dependsOnAny(user, iv); });
  });
}

static SmallVector<OpFoldResult> getIvExtents(Builder &b, ValueRange ivs) {
  return llvm::map_to_vector<6>(ivs, [&](Value iv) -> OpFoldResult {
    return b.getIndexAttr(*getLoopExtent(iv));
  });
}

/// Builds a launch with a result of each of `types` over the loops of `ivs`,
/// and moves `b` into its nest. `mapping` gets the new variables.
static LaunchOp enterLaunch(ImplicitLocOpBuilder &b, ValueRange ivs,
                            TypeRange types, IRMapping &mapping) {
  SmallVector<OpFoldResult> extents = getIvExtents(b, ivs);
  SmallVector<Value> destinations;
  for (Type type : types)
    destinations.push_back(tensor::EmptyOp::create(b, extents, type));
  auto launch = LaunchOp::create(b, destinations);
  b.setInsertionPointToStart(launch.getBody());
  Block *body = ParallelOp::create(b, extents).getBody();
  mapping.map(ivs, body->getArguments());
  b.setInsertionPointToStart(body);
  return launch;
}

static void storeResults(ImplicitLocOpBuilder &b, LaunchOp launch,
                         ValueRange results) {
  for (auto [result, buffer] :
       llvm::zip_equal(results, launch.getBody()->getArguments()))
    createStore(b, b.getLoc(), result, buffer,
                toSubscripts(b.getInsertionBlock()->getArguments()));
}

/// Reduces over copies of the loops of `ivs`, which `buildTerm` finds mapped.
static Value buildReduction(ImplicitLocOpBuilder &b, CombiningKind kind,
                            Value init, ValueRange ivs, IRMapping mapping,
                            function_ref<Value(IRMapping &)> buildTerm) {
  auto reduce = ReduceOp::create(b, kind, init, getIvExtents(b, ivs));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(reduce.getBody());
  mapping.map(ivs, reduce.getBody()->getArguments());
  YieldOp::create(b, buildTerm(mapping));
  return reduce;
}

namespace {
class KeyRangeBuilder {
public:
  KeyRangeBuilder(const ScoreGraph &graph, const ScoreLaunch &maximum)
      : graph(graph), maximum(maximum),
        b(graph.maximum->getLoc(), graph.maximum->getContext()) {}

  /// Whether there is a mask that costs much less than the scores.
  bool findMask();
  void addRanges(const ScoreLaunch &source, LaunchOp launch);

private:
  Value createFloat(double value) {
    return arith::ConstantOp::create(b, b.getFloatAttr(type, value));
  }
  Value createInteger(int64_t value) {
    return arith::ConstantIntOp::create(b, value, 32);
  }
  void buildMagnitudes(ArrayRef<Value> tensors);
  Value loadMagnitude(Value tensor) {
    return createLoad(b, b.getLoc(), magnitudes.at(tensor), {});
  }
  Value buildScoreBound(Operation *producer);
  Value buildExponentBound(const MaskedScore &masked, Value scoreBound,
                           bool isUpper, IRMapping &mapping);
  void buildRowBounds();
  LaunchOp buildRanges(const MaskedScore &masked, Access maximumLoad,
                       Operation *producer, ArrayRef<Value> operands,
                       ValueRange rowIvs, Value keyIv);
  Value buildRangeTest(Value keyIv, Value begin, Value end, StringRef name);
  void useRanges(LaunchOp launch, LaunchOp ranges, ValueRange sourceRowIvs);

  const ScoreGraph &graph;
  const ScoreLaunch &maximum;
  ImplicitLocOpBuilder b;
  Type type;
  std::optional<MaskedScore> rowExponent;
  /// The loops of the maximum's nest that the mask varies along.
  SmallVector<Value> maskIvs;
  /// For each point of those, a lower bound of the maximum.
  Value rowBounds;
  /// The largest absolute value in each tensor, as a tensor of rank 0.
  DenseMap<Value, Value> magnitudes;
};
} // namespace

bool KeyRangeBuilder::findMask() {
  constexpr int64_t kMinReuse = 4;
  ParallelOp nest = maximum.getNest();
  ReduceOp reduce = *nest.getOps<ReduceOp>().begin();
  type = reduce.getType();
  rowExponent = matchMaskedScore(reduce.getYielded());
  if (!rowExponent)
    return false;
  ValueRange keyIvs = reduce.getBody()->getArguments();
  ValueRange ivs = nest.getBody()->getArguments();
  maskIvs = filterUsedLoops(ivs, rowExponent->inputs);
  // A mask in memory is read twice more.
  auto isLoadOfEachScore = [&](Value value) {
    return value.getDefiningOp<LoadOp>() && dependsOnAny(value, keyIvs) &&
           kMinReuse * countIterations(filterUsedLoops(ivs, value)) >
               countIterations(ivs);
  };
  return !filterUsedLoops(keyIvs, rowExponent->inputs).empty() &&
         (graph.schedule ||
          llvm::none_of(rowExponent->inputs, [&](Value input) {
            return dependsOn(input, isLoadOfEachScore);
          }));
}

void KeyRangeBuilder::buildMagnitudes(ArrayRef<Value> tensors) {
  auto missing = llvm::filter_to_vector(
      tensors, [&](Value tensor) { return !magnitudes.contains(tensor); });
  if (missing.empty())
    return;
  OpBuilder::InsertionGuard guard(b);
  IRMapping unused;
  LaunchOp launch =
      enterLaunch(b, {}, SmallVector<Type>(missing.size(), type), unused);
  SmallVector<Value> results;
  for (auto [tensor, result] : llvm::zip_equal(missing, launch.getResults())) {
    magnitudes[tensor] = result;
    Value zero = createFloat(0);
    OpBuilder::InsertionGuard nestGuard(b);
    Subscripts at;
    results.push_back(enterLoops<ReduceOp>(
        b, b.getLoc(),
        getAsIndexOpFoldResult(b.getContext(),
                               cast<ShapedType>(tensor.getType()).getShape()),
        at, CombiningKind::MAXIMUMF, zero));
    YieldOp::create(
        b, math::AbsFOp::create(b, loadOperand(b, b.getLoc(), tensor, at)));
  }
  storeResults(b, launch, results);
}

Value KeyRangeBuilder::buildScoreBound(Operation *producer) {
  // It covers the rounding of the sum, and of operands to TF32.
  constexpr double kMargin = 1.01;
  double depth = countIterations(rowExponent->score.getBody()->getArguments());
  Value bound = createFloat(kMargin * depth);
  for (Value operand : producer->getOperands().take_front(2))
    bound = arith::MulFOp::create(b, bound, loadMagnitude(operand));
  return bound;
}

Value KeyRangeBuilder::buildExponentBound(const MaskedScore &masked,
                                          Value scoreBound, bool isUpper,
                                          IRMapping &mapping) {
  Operation *nest = masked.score->getParentOfType<ParallelOp>();
  for (Value input : masked.inputs)
    cloneUnmapped(b, input, nest, mapping);
  auto cloneAt = [&](bool isPositive) {
    IRMapping own = mapping;
    own.map(masked.score->getResult(0),
            isPositive ? scoreBound
                       : Value(arith::NegFOp::create(b, scoreBound)));
    return cloneUnmapped(b, masked.exponent, nest, own);
  };
  if (masked.direction != 0)
    return cloneAt(isUpper == (masked.direction > 0));
  Value first = cloneAt(true), second = cloneAt(false);
  return vector::makeArithReduction(b, b.getLoc(),
                                    isUpper ? CombiningKind::MAXIMUMF
                                            : CombiningKind::MINIMUMF,
                                    first, second);
}

void KeyRangeBuilder::buildRowBounds() {
  OpBuilder::InsertionGuard guard(b);
  IRMapping mapping;
  LaunchOp launch = enterLaunch(b, maskIvs, type, mapping);
  Value bound = buildScoreBound(maximum.producers.at(rowExponent->score));
  Value init =
      buildNeutralElement(b, b.getLoc(), CombiningKind::MAXIMUMF, type);
  Value largest =
      buildReduction(b, CombiningKind::MAXIMUMF, init,
                     rowExponent->score->getBlock()->getArguments(), mapping,
                     [&](IRMapping &inner) -> Value {
                       return buildExponentBound(*rowExponent, bound,
                                                 /*isUpper=*/false, inner);
                     });
  storeResults(b, launch, largest);
  rowBounds = launch.getResult(0);
}

/// The results are `begin`, `end`, and the end of the dense range from `begin`.
LaunchOp KeyRangeBuilder::buildRanges(const MaskedScore &masked,
                                      Access maximumLoad, Operation *producer,
                                      ArrayRef<Value> operands,
                                      ValueRange rowIvs, Value keyIv) {
  // Below these, exp is zero.
  constexpr double kUnderflowF32 = -105, kUnderflowF64 = -746;
  Operation *nest = masked.score->getParentOfType<ParallelOp>();
  SmallVector<Value> keyIvs =
      filterUsedLoops(keyIv.getParentBlock()->getArguments(),
                      llvm::to_vector(llvm::concat<const Value>(
                          masked.inputs, ArrayRef(keyIv),
                          ArrayRef<Value>(maximumLoad->getResult(0)))));
  IRMapping mapping;
  LaunchOp launch =
      enterLaunch(b, rowIvs, SmallVector<Type>(3, b.getI32Type()), mapping);
  Value bound = buildScoreBound(producer);
  // NaN, which no key is below, unless all operands are finite.
  Value limit = createFloat(type.isF64() ? kUnderflowF64 : kUnderflowF32);
  Value zero = createFloat(0);
  for (Value operand : operands)
    limit = arith::AddFOp::create(
        b, limit, arith::MulFOp::create(b, zero, loadMagnitude(operand)));

  auto isMasked = [&](IRMapping &inner) -> Value {
    Value rowBound = cloneUnmapped(b, maximumLoad->getResult(0), nest, inner);
    Value exponent = buildExponentBound(masked, bound, /*isUpper=*/true, inner);
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, exponent,
                                 arith::AddFOp::create(b, rowBound, limit));
  };
  Value none = createInteger(0), one = createInteger(1);
  Value keyCount = createInteger(*getLoopExtent(keyIv));
  auto reduceLiveKeys = [&](CombiningKind kind, Value init,
                            function_ref<Value(IRMapping &)> buildTerm) {
    return buildReduction(
        b, kind, init, keyIvs, mapping, [&](IRMapping &inner) -> Value {
          Value condition = isMasked(inner);
          return arith::SelectOp::create(b, condition, init, buildTerm(inner));
        });
  };
  auto getKey = [&](IRMapping &inner) -> Value {
    return arith::IndexCastOp::create(b, b.getI32Type(), inner.lookup(keyIv));
  };
  Value begin = reduceLiveKeys(CombiningKind::MINSI, keyCount, getKey);
  Value end = reduceLiveKeys(
      CombiningKind::MAXSI, none, [&](IRMapping &inner) -> Value {
        return arith::AddIOp::create(b, getKey(inner), one);
      });
  Value denseCount =
      reduceLiveKeys(CombiningKind::ADD, none, [&](IRMapping &inner) {
        Value count = one;
        for (auto [condition, expected] : masked.conditions)
          count = arith::SelectOp::create(
              b, cloneUnmapped(b, condition, nest, inner),
              expected ? count : none, expected ? none : count);
        return count;
      });
  Value repeatCount =
      createInteger(countIterations(keyIvs) / *getLoopExtent(keyIv));
  Value liveCount = arith::MulIOp::create(
      b, arith::SubIOp::create(b, end, begin), repeatCount);
  Value isDense =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, denseCount, liveCount);
  storeResults(b, launch,
               {begin, end, arith::SelectOp::create(b, isDense, end, none)});
  return launch;
}

Value KeyRangeBuilder::buildRangeTest(Value keyIv, Value begin, Value end,
                                      StringRef name) {
  b.setInsertionPointToStart(keyIv.getParentBlock());
  Value key = arith::IndexCastOp::create(b, b.getI32Type(), keyIv);
  Value lower = arith::CmpIOp::create(b, arith::CmpIPredicate::sge, key, begin);
  Value upper = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, key, end);
  auto test = arith::AndIOp::create(b, lower, upper);
  test->setDiscardableAttr(name, b.getUnitAttr());
  return test;
}

void KeyRangeBuilder::useRanges(LaunchOp launch, LaunchOp ranges,
                                ValueRange sourceRowIvs) {
  Attention attention = *matchAttention(getNests(launch)[0]);
  Block *body = attention.nest.getBody();
  Subscripts at;
  for (Value iv : sourceRowIvs)
    at.push_back(IndexExpr::of(
        body->getArgument(cast<BlockArgument>(iv).getArgNumber())));
  b.setInsertionPointToStart(body);
  SmallVector<Value, 3> bounds;
  for (Value tensor : ranges.getResults())
    bounds.push_back(createLoad(b, b.getLoc(), tensor, at));

  for (ReduceOp reduce : attention.reductions) {
    Value keyIv = attention.getKeyIv(reduce), exponent = reduce.getYielded();
    if (reduce != attention.maximum) {
      Value exponential = findSoftmaxExponential(reduce);
      exponent = exponential.getDefiningOp()
                     ->getOperand(0)
                     .getDefiningOp<arith::SubFOp>()
                     .getLhs();
      Value isLive =
          buildRangeTest(keyIv, bounds[0], bounds[1], kLiveRangeAttrName);
      b.setInsertionPointAfterValue(exponential);
      Value zero = createFloat(0);
      auto select = arith::SelectOp::create(b, isLive, exponential, zero);
      exponential.replaceAllUsesExcept(select, select);
    }
    MaskedScore masked = *matchMaskedScore(exponent);
    SetVector<Value> replaced;
    Value isDense;
    for (auto [condition, expected] : masked.conditions) {
      if (condition.getParentBlock() != reduce.getBody() ||
          !replaced.insert(condition))
        continue;
      if (!isDense)
        isDense =
            buildRangeTest(keyIv, bounds[0], bounds[2], kDenseRangeAttrName);
      b.setInsertionPointAfterValue(condition);
      Value constant = arith::ConstantIntOp::create(b, expected, 1);
      auto select = arith::SelectOp::create(b, isDense, constant, condition);
      condition.replaceAllUsesExcept(select, select);
    }
  }
}

void KeyRangeBuilder::addRanges(const ScoreLaunch &source, LaunchOp launch) {
  ParallelOp nest = source.getNest();
  ReduceOp reduce = *nest.getOps<ReduceOp>().begin();
  Value exponential = findSoftmaxExponential(reduce);
  auto difference = exponential ? exponential.getDefiningOp()
                                      ->getOperand(0)
                                      .getDefiningOp<arith::SubFOp>()
                                : arith::SubFOp();
  if (!difference)
    return;
  Value subtrahend = difference.getRhs();
  if (auto extension = subtrahend.getDefiningOp<arith::ExtFOp>())
    subtrahend = extension.getIn();
  auto load = subtrahend.getDefiningOp<LoadOp>();
  std::optional<MaskedScore> masked = matchMaskedScore(difference.getLhs());
  Operation *producer = maximum.producers.at(rowExponent->score);
  if (!load || load.getBuffer() != graph.maximum->getResult(0) || !masked ||
      source.producers.at(masked->score) != producer)
    return;

  SetVector<Value> operands;
  for (auto score : reduce.getOps<ReduceOp>())
    operands.insert_range(
        source.producers.at(score)->getOperands().take_front(2));
  for (Value input : cast<linalg::LinalgOp>(source.consumer).getDpsInputs())
    if (!graph.contains(input))
      operands.insert(input);
  if (llvm::any_of(operands, [&](Value operand) {
        return getElementTypeOrSelf(operand) != type;
      }))
    return;
  b.setInsertionPoint(launch);
  buildMagnitudes(operands.getArrayRef());
  if (!rowBounds)
    buildRowBounds();

  // The bound has only those dimensions of the maximum that the mask has.
  Subscripts at;
  auto store = *maximum.getNest().getOps<StoreOp>().begin();
  for (auto [written, read] : llvm::zip_equal(Access(store).getSubscripts(),
                                              Access(load).getSubscripts()))
    if (llvm::is_contained(maskIvs, written.getValue()))
      at.push_back(read);
  OpBuilder before(load);
  auto boundLoad =
      createLoad(before, load.getLoc(), rowBounds, at).getDefiningOp<LoadOp>();
  SmallVector<Value> users = masked->inputs;
  users.push_back(boundLoad);
  SmallVector<Value> rowIvs =
      filterUsedLoops(nest.getBody()->getArguments(), users);
  LaunchOp ranges =
      buildRanges(*masked, boundLoad, producer, operands.getArrayRef(), rowIvs,
                  matchAttention(nest)->getKeyIv(reduce));
  boundLoad.erase();
  useRanges(launch, ranges, rowIvs);
}

void kernel::addKeyRanges(const ScoreGraph &graph, const ScoreLaunch &maximum,
                          ArrayRef<const ScoreLaunch *> sources,
                          ArrayRef<LaunchOp> launches) {
  KeyRangeBuilder builder(graph, maximum);
  if (builder.findMask())
    for (auto [source, launch] : llvm::zip_equal(sources, launches))
      builder.addRanges(*source, launch);
}
