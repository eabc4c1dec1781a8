// A thread takes a tile of rows through tiles of keys. Vectors lie along the
// rows in every step, so a row's maximum and sum need no shuffle, and both
// products broadcast their operand of the keys into a register tile.

#include "passes/cpu/schedule/AttentionTiles.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "passes/cpu/schedule/Choose.h"
#include "passes/schedule/DictionaryReader.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;
using vector::CombiningKind;

//===----------------------------------------------------------------------===//
// Schedules
//===----------------------------------------------------------------------===//

namespace {
struct AttentionSchedule {
  int64_t rowTile, keyTile, lanes;
  /// The register tile: vectors of rows, by keys or columns.
  int64_t vectorCount, broadcastCount;
  bool usesThreads;
};
} // namespace

static FailureOr<AttentionSchedule>
readAttentionSchedule(const Attention &attention, DictionaryAttr given,
                      const Target &target) {
  constexpr int64_t kRowTile = 64, kKeyTile = 96, kBroadcastCount = 6;
  constexpr int64_t kMaxTile = 4096, kMaxRegisterTile = 16;
  hlo::DictionaryReader reader(attention.nest->getParentOp()->getLoc(),
                               hlo::kScheduleAttrName, given);
  (void)reader.readChoice("kind", kAttentionKind);
  (void)reader.readInteger("stages", 1, 1);
  Type type = attention.scores[0].rowOperand.getType();
  int64_t lanes = reader.readInteger("lanes", 1, kMaxLanes)
                      .value_or(std::max<int64_t>(
                          target.vectorBytes / getElementBytes(type), 1));
  if (!llvm::isPowerOf2_64(lanes))
    reader.emitError("lanes") << "must be a power of two";
  Integers tile = reader.readIntegers("tile", 2, 1, kMaxTile, "rows and keys")
                      .value_or(Integers{kRowTile, kKeyTile});
  Integers unroll = reader
                        .readIntegers("unroll", 2, 1, kMaxRegisterTile,
                                      "vectors of rows, and keys or columns")
                        .value_or(Integers{target.registerCount >= 32 ? 4 : 2,
                                           kBroadcastCount});
  bool usesThreads = reader.readBool("threads").value_or(true);
  if (failed(reader.finish()))
    return failure();
  return AttentionSchedule{tile[0],   tile[1],   lanes,
                           unroll[0], unroll[1], usesThreads};
}

static hlo::Candidate getAttentionCandidate(const Attention &attention,
                                            const AttentionSchedule &schedule,
                                            const Target &target) {
  constexpr double kInstructionsPerScore = 24, kInstructionsPerCycle = 2;
  double scoreCount = countIterations(attention.batch) *
                      countIterations(attention.rows) *
                      estimateTrips(attention.reductions[0]);
  // Copies of the keys' operands, and updates of the accumulators, come on top.
  double instructions =
      (attention.countMultiplyAdds() *
           (1 + 2.0 / schedule.rowTile + 3.0 / schedule.keyTile) +
       kInstructionsPerScore * scoreCount) /
      schedule.lanes;
  double cycles = instructions / kInstructionsPerCycle /
                  (schedule.usesThreads ? target.coreCount : 1);
  Builder b(attention.nest);
  return {
      b.getDictionaryAttr(
          {{"kind", b.getStringAttr(kAttentionKind)},
           {"tile", b.getI64ArrayAttr({schedule.rowTile, schedule.keyTile})},
           {"lanes", b.getI64IntegerAttr(schedule.lanes)},
           {"unroll",
            b.getI64ArrayAttr({schedule.vectorCount, schedule.broadcastCount})},
           {"stages", b.getI64IntegerAttr(1)},
           {"threads", b.getBoolAttr(schedule.usesThreads)}}),
      cycles * 1000 / target.clockMegahertz};
}

FailureOr<SmallVector<hlo::Candidate>>
hlo::cpu::listAttentionSchedules(const Attention &attention,
                                 DictionaryAttr given, const Target &target) {
  FailureOr<AttentionSchedule> schedule =
      readAttentionSchedule(attention, given, target);
  if (failed(schedule))
    return failure();
  SmallVector<Candidate> candidates = {
      getAttentionCandidate(attention, *schedule, target)};
  if (given.contains("tile"))
    return candidates;
  for (int64_t rowTile : {32, 64, 128, 256}) {
    for (int64_t keyTile : {48, 96, 192}) {
      AttentionSchedule variant = *schedule;
      variant.rowTile = rowTile;
      variant.keyTile = keyTile;
      if (rowTile != schedule->rowTile || keyTile != schedule->keyTile)
        candidates.push_back(getAttentionCandidate(attention, variant, target));
    }
  }
  return candidates;
}

//===----------------------------------------------------------------------===//
// Expansion
//===----------------------------------------------------------------------===//

namespace {
class AttentionExpander {
public:
  AttentionExpander(const Attention &attention,
                    const AttentionSchedule &schedule, const Target &target)
      : attention(attention), schedule(schedule), target(target),
        source(attention.nest), launch(cast<LaunchOp>(source->getParentOp())),
        type(attention.scores[0].rowOperand.getType()),
        b(source.getLoc(), source) {}

  void expand();

private:
  using NestBody = function_ref<void(ArrayRef<IndexExpr>, IRMapping &)>;
  using KeyBody = function_ref<Value(const IndexExpr &, IRMapping &)>;

  Value createIndex(const IndexExpr &expr) {
    return expr.materialize(b, b.getLoc());
  }
  Value load(Value buffer, ArrayRef<IndexExpr> at) {
    return createLoad(b, b.getLoc(), buffer, at);
  }
  void store(Value value, Value buffer, ArrayRef<IndexExpr> at) {
    createStore(b, b.getLoc(), value, buffer, at);
  }
  Value clone(Value value, IRMapping &mapping) {
    return cloneUnmapped(b, value, source, mapping);
  }
  Value createIdentity(CombiningKind kind, Type element) {
    return buildNeutralElement(b, b.getLoc(), kind, element);
  }
  Value allocate(ArrayRef<int64_t> shape, Type element = nullptr);
  void mapLoops(ValueRange ivs, const IndexExpr &position, IRMapping &mapping);
  void mapKey(const IndexExpr &offset, IRMapping &mapping);
  OpFoldResult getRemainingExtent(const IndexExpr &remaining, int64_t size);

  Block *buildNest(ArrayRef<OpFoldResult> extents, NestBody body);
  void buildCopyNest(ArrayRef<OpFoldResult> extents, NestBody body);
  void buildRowNest(NestBody body);
  void buildProduct(
      OpFoldResult extent, OpFoldResult depth,
      function_ref<Value(const IndexExpr &, const IndexExpr &)> loadBroadcast,
      Value vectors, function_ref<void(Value, ArrayRef<IndexExpr>)> useSum);
  Value reduceKeys(CombiningKind kind, const IndexExpr &row, IRMapping mapping,
                   KeyBody buildTerm);

  void startRows();
  std::array<Value, 2> findKeyRange();
  void computeScores();
  void updateMaximum();
  void updateSums();
  void addWeightedValues();
  void finishRows();

  const Attention &attention;
  const AttentionSchedule &schedule;
  const Target &target;
  ParallelOp source;
  LaunchOp launch;
  Type type;
  ImplicitLocOpBuilder b;

  /// The loops of the batch, and those of the reductions that are not tiled.
  IRMapping tileMapping;
  IndexExpr firstRow, firstKey;
  OpFoldResult rowCount, keyCount;
  /// Scratch buffers, with the rows last. Two have an entry for each score.
  SmallVector<Value, 2> packedRows, scores;
  DenseMap<Operation *, Value> totals;
  /// The exponents and then the weights; what the totals are rescaled by.
  Value weights, factors;
  SmallVector<ParallelOp> copyNests;
};
} // namespace

Value AttentionExpander::allocate(ArrayRef<int64_t> shape, Type element) {
  // With a cache line between them, the rows use all sets of the cache.
  constexpr int64_t kLineLength = 16;
  Integers padded(shape);
  if (padded.size() > 1 && padded.back() % (2 * kLineLength) == 0)
    padded.back() += kLineLength;
  auto atLaunch = OpBuilder::atBlockBegin(launch.getBody());
  return memref::AllocaOp::create(
      atLaunch, b.getLoc(), MemRefType::get(padded, element ? element : type));
}

void AttentionExpander::mapLoops(ValueRange ivs, const IndexExpr &position,
                                 IRMapping &mapping) {
  auto shape =
      llvm::map_to_vector(ivs, [](Value iv) { return *getLoopExtent(iv); });
  for (auto [iv, at] : llvm::zip_equal(ivs, delinearize(position, shape)))
    mapping.map(iv, createIndex(at));
}

void AttentionExpander::mapKey(const IndexExpr &offset, IRMapping &mapping) {
  for (ReduceOp reduction : attention.reductions)
    mapLoops(attention.getKeyIv(reduction), firstKey + offset, mapping);
}

OpFoldResult AttentionExpander::getRemainingExtent(const IndexExpr &remaining,
                                                   int64_t size) {
  Value rest = createIndex(remaining);
  return getAsOpFoldResult(
      b.createOrFold<arith::MinSIOp>(rest, createIndex(size)));
}

Block *AttentionExpander::buildNest(ArrayRef<OpFoldResult> extents,
                                    NestBody body) {
  Block *block = ParallelOp::create(b, extents).getBody();
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(block);
  IRMapping mapping = tileMapping;
  body(toSubscripts(block->getArguments()), mapping);
  return block;
}

/// Its steps follow from the layouts of the program's buffers.
void AttentionExpander::buildCopyNest(ArrayRef<OpFoldResult> extents,
                                      NestBody body) {
  copyNests.push_back(
      cast<ParallelOp>(buildNest(extents, body)->getParentOp()));
}

void AttentionExpander::buildRowNest(NestBody body) {
  constexpr int64_t kMaxVectorCount = 2;
  Block *block =
      buildNest(rowCount, [&](ArrayRef<IndexExpr> at, IRMapping &mapping) {
        mapLoops(attention.rows, firstRow + at[0], mapping);
        for (Value value : attention.getRowValues())
          clone(value, mapping);
        body(at, mapping);
      });
  setStep(block->getArgument(0),
          {schedule.lanes, std::min(schedule.vectorCount, kMaxVectorCount)});
}

/// Gives `useSum` each sum over k of broadcast(j, k) * vectors[k, row], and its
/// position (j, row).
void AttentionExpander::buildProduct(
    OpFoldResult extent, OpFoldResult depth,
    function_ref<Value(const IndexExpr &, const IndexExpr &)> loadBroadcast,
    Value vectors, function_ref<void(Value, ArrayRef<IndexExpr>)> useSum) {
  Block *block =
      buildNest({extent, rowCount}, [&](ArrayRef<IndexExpr> at, IRMapping &) {
        Value zero = arith::ConstantOp::create(b, b.getZeroAttr(type));
        auto sum =
            ReduceOp::create(b, CombiningKind::ADD, zero, ArrayRef(depth));
        b.setInsertionPointToStart(sum.getBody());
        IndexExpr k = IndexExpr::of(sum.getBody()->getArgument(0));
        Value lhs = loadBroadcast(at[0], k), rhs = load(vectors, {k, at[1]});
        YieldOp::create(b, arith::MulFOp::create(b, lhs, rhs));
        b.setInsertionPointAfter(sum);
        useSum(sum, at);
      });
  // In this order, one broadcast at a time takes a register.
  setStep(block->getArgument(0), {1, schedule.broadcastCount});
  setStep(block->getArgument(1), {schedule.lanes, schedule.vectorCount});
}

/// Reduces over the keys of the tile, whose scores `buildTerm` finds mapped.
Value AttentionExpander::reduceKeys(CombiningKind kind, const IndexExpr &row,
                                    IRMapping mapping, KeyBody buildTerm) {
  auto reduce =
      ReduceOp::create(b, kind, createIdentity(kind, type), ArrayRef(keyCount));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(reduce.getBody());
  IndexExpr key = IndexExpr::of(reduce.getBody()->getArgument(0));
  mapKey(key, mapping);
  for (auto [score, buffer] : llvm::zip_equal(attention.scores, scores))
    for (ReduceOp copy : score.copies)
      mapping.map(copy.getResult(), load(buffer, {key, row}));
  for (const auto *range : {&attention.liveRange, &attention.denseRange})
    for (Value test : range->tests)
      mapping.map(test, arith::ConstantIntOp::create(
                            b, range == &attention.liveRange, 1));
  YieldOp::create(b, buildTerm(key, mapping));
  return reduce;
}

void AttentionExpander::startRows() {
  for (const Attention::Score &score : attention.scores) {
    ValueRange ivs = ReduceOp(score.copies[0]).getBody()->getArguments();
    int64_t depth = countIterations(ivs);
    packedRows.push_back(allocate({depth, schedule.rowTile}));
    scores.push_back(allocate({schedule.keyTile, schedule.rowTile}));
    buildCopyNest({rowCount, b.getIndexAttr(depth)},
                  [&](ArrayRef<IndexExpr> at, IRMapping &mapping) {
                    mapLoops(attention.rows, firstRow + at[0], mapping);
                    mapLoops(ivs, at[1], mapping);
                    store(clone(score.rowOperand, mapping), packedRows.back(),
                          {at[1], at[0]});
                  });
  }
  auto isExponential = [&](Value value) {
    return llvm::is_contained(attention.exponentials, value);
  };
  bool keepsScores =
      attention.maximum && llvm::any_of(attention.reductions, [&](ReduceOp op) {
        return op != attention.maximum &&
               dependsOn(op.getYielded(), isScore, isExponential);
      });
  weights =
      keepsScores ? allocate({schedule.keyTile, schedule.rowTile}) : scores[0];
  if (attention.maximum)
    factors = allocate(schedule.rowTile);

  for (ReduceOp reduction : attention.reductions) {
    int64_t count =
        reduction == attention.product ? countIterations(attention.columns) : 1;
    totals[reduction] = allocate({count, schedule.rowTile});
    Block *block =
        buildNest({b.getIndexAttr(count), rowCount}, [&](ArrayRef<IndexExpr> at,
                                                         IRMapping &mapping) {
          mapLoops(attention.rows, firstRow + at[1], mapping);
          if (reduction == attention.product)
            mapLoops(attention.columns, at[0], mapping);
          store(clone(reduction.getInit(), mapping), totals[reduction], at);
        });
    setStep(block->getArgument(1), {schedule.lanes, 1});
  }
}

/// The first key that any row of the tile needs, and the end of those.
std::array<Value, 2> AttentionExpander::findKeyRange() {
  std::array<Value, 2> range{createIndex(0),
                             createIndex(attention.getKeyCount())};
  if (!attention.liveRange.begin)
    return range;
  Value bounds = allocate(2, b.getI32Type());
  buildCopyNest({}, [&](ArrayRef<IndexExpr>, IRMapping &mapping) {
    for (int64_t side : {0, 1}) {
      CombiningKind kind = side ? CombiningKind::MAXSI : CombiningKind::MINSI;
      auto reduce = ReduceOp::create(
          b, kind, createIdentity(kind, b.getI32Type()), ArrayRef(rowCount));
      b.setInsertionPointToStart(reduce.getBody());
      IRMapping own = mapping;
      mapLoops(attention.rows,
               firstRow + IndexExpr::of(reduce.getBody()->getArgument(0)), own);
      YieldOp::create(
          b, clone(side ? attention.liveRange.end : attention.liveRange.begin,
                   own));
      b.setInsertionPointAfter(reduce);
      store(reduce, bounds, IndexExpr(side));
    }
  });
  auto loadBound = [&](int64_t side) -> Value {
    return arith::IndexCastOp::create(b, b.getIndexType(),
                                      load(bounds, IndexExpr(side)));
  };
  range[0] = arith::MaxSIOp::create(b, loadBound(0), range[0]);
  range[1] = arith::MinSIOp::create(b, loadBound(1), range[1]);
  return range;
}

void AttentionExpander::computeScores() {
  for (auto [score, rows, buffer] :
       llvm::zip_equal(attention.scores, packedRows, scores)) {
    ValueRange ivs = ReduceOp(score.copies[0]).getBody()->getArguments();
    int64_t depth = countIterations(ivs);
    Value packed = allocate({schedule.keyTile, depth});
    buildCopyNest({keyCount, b.getIndexAttr(depth)},
                  [&](ArrayRef<IndexExpr> at, IRMapping &mapping) {
                    mapKey(at[0], mapping);
                    mapLoops(ivs, at[1], mapping);
                    store(clone(score.keyOperand, mapping), packed, at);
                  });
    buildProduct(
        keyCount, b.getIndexAttr(depth),
        [&](const IndexExpr &key, const IndexExpr &k) {
          return load(packed, {key, k});
        },
        rows,
        [&](Value sum, ArrayRef<IndexExpr> at) { store(sum, buffer, at); });
  }
}

void AttentionExpander::updateMaximum() {
  ReduceOp maximum = attention.maximum;
  buildRowNest([&](ArrayRef<IndexExpr> at, IRMapping &mapping) {
    Value part = reduceKeys(maximum.getKind(), at[0], mapping,
                            [&](const IndexExpr &key, IRMapping &inner) {
                              Value term = clone(maximum.getYielded(), inner);
                              store(term, weights, {key, at[0]});
                              return term;
                            });
    auto buildShift = [&](Value value) {
      IRMapping own = mapping;
      own.map(maximum.getResult(), value);
      return clone(attention.shift, own);
    };
    Value earlier = load(totals[maximum], {0, at[0]});
    Value current = vector::makeArithReduction(b, b.getLoc(), maximum.getKind(),
                                               earlier, part);
    store(current, totals[maximum], {0, at[0]});
    Value earlierShift = buildShift(earlier), shift = buildShift(current);
    store(math::ExpOp::create(b, arith::SubFOp::create(b, earlierShift, shift)),
          factors, at);
  });
}

/// The last loop over the keys also stores the weights.
void AttentionExpander::updateSums() {
  auto sums = llvm::filter_to_vector(attention.reductions, [&](ReduceOp op) {
    return op != attention.maximum && op != attention.product;
  });
  if (sums.empty())
    sums.push_back(attention.product);
  buildRowNest([&](ArrayRef<IndexExpr> at, IRMapping &mapping) {
    Value shift;
    if (ReduceOp maximum = attention.maximum) {
      mapping.map(maximum.getResult(), load(totals[maximum], {0, at[0]}));
      shift = clone(attention.shift, mapping);
    }
    for (ReduceOp sum : sums) {
      auto buildTerm = [&](const IndexExpr &key, IRMapping &inner) {
        if (shift) {
          Value exponential = math::ExpOp::create(
              b, arith::SubFOp::create(b, load(weights, {key, at[0]}), shift));
          for (Value each : attention.exponentials)
            inner.map(each, exponential);
        }
        Value term = clone(attention.getTerm(sum), inner);
        if (attention.product && sum == sums.back())
          store(clone(attention.weight, inner), weights, {key, at[0]});
        return term;
      };
      Value part = reduceKeys(sum.getKind(), at[0], mapping, buildTerm);
      if (sum == attention.product)
        continue;
      Value total = load(totals[sum], {0, at[0]});
      if (factors)
        total = arith::MulFOp::create(b, total, load(factors, at));
      store(
          vector::makeArithReduction(b, b.getLoc(), sum.getKind(), total, part),
          totals[sum], {0, at[0]});
    }
  });
}

void AttentionExpander::addWeightedValues() {
  int64_t columnCount = countIterations(attention.columns);
  Value packed = allocate({schedule.keyTile, columnCount});
  buildCopyNest({keyCount, b.getIndexAttr(columnCount)},
                [&](ArrayRef<IndexExpr> at, IRMapping &mapping) {
                  mapKey(at[0], mapping);
                  mapLoops(attention.columns, at[1], mapping);
                  store(clone(attention.value, mapping), packed, at);
                });
  Value buffer = totals[attention.product];
  buildProduct(
      b.getIndexAttr(columnCount), keyCount,
      [&](const IndexExpr &column, const IndexExpr &key) {
        return load(packed, {key, column});
      },
      weights,
      [&](Value sum, ArrayRef<IndexExpr> at) {
        Value total = load(buffer, at);
        store(factors ? Value(math::FmaOp::create(b, total,
                                                  load(factors, at[1]), sum))
                      : arith::AddFOp::create(b, total, sum),
              buffer, at);
      });
}

void AttentionExpander::finishRows() {
  buildCopyNest(
      {rowCount, b.getIndexAttr(countIterations(attention.columns))},
      [&](ArrayRef<IndexExpr> at, IRMapping &mapping) {
        mapLoops(attention.rows, firstRow + at[0], mapping);
        mapLoops(attention.columns, at[1], mapping);
        for (ReduceOp reduction : attention.reductions)
          mapping.map(
              reduction.getResult(),
              load(totals[reduction],
                   {reduction == attention.product ? at[1] : 0, at[0]}));
        for (Operation &op : *source.getBody())
          if (!isa<ReduceOp>(op))
            b.clone(op, mapping);
      });
}

void AttentionExpander::expand() {
  int64_t totalRows = countIterations(attention.rows);
  int64_t tileCount = llvm::divideCeil(totalRows, schedule.rowTile);
  auto tiles = ParallelOp::create(
      b, getAsIndexOpFoldResult(b.getContext(),
                                {countIterations(attention.batch), tileCount}));
  tiles->setDiscardableAttr(kTilesAttr, b.getUnitAttr());
  if (schedule.usesThreads)
    tiles->setDiscardableAttr(kThreadsAttr, b.getUnitAttr());
  b.setInsertionPointToStart(tiles.getBody());
  Subscripts at = toSubscripts(tiles.getBody()->getArguments());
  mapLoops(attention.batch, at[0], tileMapping);
  // Under a causal mask, a tile from each end makes pairs of equal work.
  Value fromStart = createIndex(at[1].floorDiv(2));
  Value fromEnd = createIndex(IndexExpr(tileCount - 1) - at[1].floorDiv(2));
  Value parity = createIndex(at[1].mod(2));
  Value isEven = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, parity,
                                       createIndex(0));
  firstRow = IndexExpr::of(Value(
                 arith::SelectOp::create(b, isEven, fromStart, fromEnd))) *
             schedule.rowTile;
  rowCount = tileCount == 1 || totalRows % schedule.rowTile == 0
                 ? b.getIndexAttr(std::min(totalRows, schedule.rowTile))
                 : getRemainingExtent(IndexExpr(totalRows) - firstRow,
                                      schedule.rowTile);
  startRows();

  auto [begin, end] = findKeyRange();
  IndexExpr length = IndexExpr::of(end) - IndexExpr::of(begin);
  Value blockCount =
      createIndex((length + (schedule.keyTile - 1)).floorDiv(schedule.keyTile));
  int64_t repeatCount =
      estimateTrips(attention.reductions[0]) / attention.getKeyCount();
  auto blocks = SequenceOp::create(
      b, ArrayRef<OpFoldResult>{b.getIndexAttr(repeatCount),
                                getAsOpFoldResult(blockCount)});
  b.setInsertionPointToStart(blocks.getBody());
  at = toSubscripts(blocks.getBody()->getArguments());
  IRMapping rowMapping = tileMapping;
  for (ReduceOp reduction : attention.reductions) {
    SmallVector<Value> ivs(reduction.getBody()->getArguments());
    ivs.erase(ivs.begin() + attention.keyLoop);
    mapLoops(ivs, at[0], tileMapping);
  }
  firstKey = IndexExpr::of(begin) + at[1] * schedule.keyTile;
  keyCount =
      getRemainingExtent(IndexExpr::of(end) - firstKey, schedule.keyTile);
  computeScores();
  if (attention.maximum)
    updateMaximum();
  updateSums();
  if (attention.product)
    addWeightedValues();

  b.setInsertionPointAfter(blocks);
  tileMapping = rowMapping;
  finishRows();
  source.erase();
  simplifyNests(launch);
  for (ParallelOp nest : copyNests)
    chooseSteps(nest, target, LoopConstraints());
  // An op of the terms may have no vector form.
  tiles.getBody()->walk([](ParallelOp nest) {
    if (findStepConflict(nest))
      clearSteps(nest);
  });
}

LogicalResult hlo::cpu::expandAttention(const Attention &attention,
                                        DictionaryAttr given,
                                        const Target &target) {
  FailureOr<AttentionSchedule> schedule =
      readAttentionSchedule(attention, given, target);
  if (failed(schedule))
    return failure();
  AttentionExpander(attention, *schedule, target).expand();
  return success();
}
