// The loops of an attention, and its online softmax.

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "passes/gpu/codegen/AttentionEmitter.h"
#include "passes/gpu/codegen/Emitters.h"

#include <numbers>
#include <numeric>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using kernel::Attention;
using vector::CombiningKind;

static Axes getAxesOf(ValueRange ivs) {
  return llvm::map_to_vector<4>(
      ivs, [](Value iv) { return Axis{iv, *kernel::getLoopExtent(iv), 0}; });
}

Values RowState::flatten() const {
  Values values = shifts;
  values.append(weights);
  for (const Values &own : totals)
    values.append(own);
  return values;
}

RowState RowState::withValues(ValueRange values) const {
  RowState state = *this;
  auto next = values.begin();
  for (Value &value : llvm::concat<Value>(state.shifts, state.weights))
    value = *next++;
  for (Values &own : state.totals)
    for (Value &value : own)
      value = *next++;
  return state;
}

AttentionEmitter::AttentionEmitter(KernelBuilder &k, const Attention &attention,
                                   const Schedule &schedule)
    : k(k), b(k.b), attention(attention), isAsync(*schedule.asyncCopies),
      intrinsic(*llvm::find_if(listIntrinsics(k.gpu, attention),
                               [&](const MmaIntrinsic &each) {
                                 return each.name == schedule.instruction;
                               })),
      mma(k, intrinsic), layout(attention, intrinsic, schedule, k.gpu),
      rowBlocks(layout.subgroupRows / intrinsic.m),
      keyTileCount(llvm::divideCeil(attention.getKeyCount(), layout.keyTile)),
      firstRow(k.getThread().floorDiv(intrinsic.lanes) * layout.subgroupRows),
      rowLoops(getAxesOf(attention.rows), layout.rowTile),
      columnLoops(getAxesOf(attention.columns), layout.columnCount) {
  findDenseScale();
  if (intrinsic.family == MmaIntrinsic::Family::Warpgroup)
    wgmma.emplace(k, intrinsic);
  if (int64_t count = schedule.threads / intrinsic.lanes; wgmma && count > 1) {
    Value index =
        k.materialize(k.getThread().floorDiv(intrinsic.lanes), b.getI32Type());
    firstRow = k.withRange(markUniform(index), count) * layout.subgroupRows;
  }
  auto getKeyLoops = [&](Operation *op) {
    return TiledLoops(getAxesOf(attention.getKeyIv(op)), layout.keyTile);
  };
  int64_t done = 0;
  auto getKeyStart = [&] {
    return layout.getKeyOperandStart() +
           (layout.stages > 1 ? done * layout.keyTile : 0);
  };
  for (auto [score, depth] : llvm::zip(attention.scores, layout.depths)) {
    TiledLoops depthLoops(getAxes(score.copies[0]), depth.padded);
    rowOperands.push_back(describeOperand(score.rowOperand, rowLoops,
                                          depthLoops, intrinsic.m, 1,
                                          done * layout.rowTile));
    keyOperands.push_back(describeOperand(
        score.keyOperand, getKeyLoops(score.copies[0]), depthLoops, intrinsic.n,
        layout.keyInterleave, getKeyStart()));
    done += depth.padded;
  }
  if (attention.product)
    keyOperands.push_back(describeOperand(attention.value, columnLoops,
                                          getKeyLoops(attention.product),
                                          intrinsic.n, 1, getKeyStart()));
}

//===----------------------------------------------------------------------===//
// One tile of keys
//===----------------------------------------------------------------------===//

/// Next to products of 16-bit or TF32 operands, the hardware's 2^x is accurate
/// enough: its error is 2 ULP of f32, and it flushes subnormals.
bool AttentionEmitter::hasFastExponential() const {
  return intrinsic.family != MmaIntrinsic::Family::Scalar &&
         getElementBytes(intrinsic.input) <= (intrinsic.instruction ? 2 : 4);
}

/// The dense tiles come first, so their maximum can be that of the unscaled
/// scores, and the scale can join the exponential's own factor.
void AttentionEmitter::findDenseScale() {
  kernel::ReduceOp maximum = attention.maximum;
  if (!maximum || !hasFastExponential() ||
      maximum.getStaticExtents().size() != 1 ||
      !matchPattern(maximum.getInit(), m_NegInfFloat()))
    return;
  Value term = maximum.getYielded();
  while (auto mask = term.getDefiningOp<arith::SelectOp>()) {
    auto guard = mask.getCondition().getDefiningOp<arith::SelectOp>();
    std::optional<int64_t> holds =
        guard ? getConstantIntValue(guard.getTrueValue()) : std::nullopt;
    if (!holds ||
        !llvm::is_contained(attention.denseRange.tests, guard.getCondition()))
      return;
    term = *holds ? mask.getTrueValue() : mask.getFalseValue();
  }
  auto product = term.getDefiningOp<arith::MulFOp>();
  APFloat scale(0.0F);
  if (!product || !matchPattern(product.getRhs(), m_ConstantFloat(&scale)))
    return;
  denseScale = scale.convertToDouble();
  if (denseScale > 1e-6 && denseScale <= 1)
    unscaledTerm = product.getLhs();
}

/// Gives exp(scale * exponent). Only a fast exponential takes a `scale`.
Value AttentionEmitter::createExponential(Value exponent, double scale) const {
  Type type = exponent.getType();
  if (!hasFastExponential())
    return math::ExpOp::create(b, exponent);
  Value factor = arith::ConstantOp::create(
      b, b.getFloatAttr(type, scale * std::numbers::log2e));
  Value power = arith::MulFOp::create(b, exponent, factor);
  if (intrinsic.instruction)
    return ROCDL::ROCDLExp2::create(b, type, power);
  return LLVM::CallIntrinsicOp::create(
             b, type, b.getStringAttr("llvm.nvvm.ex2.approx.ftz"), power)
      .getResult(0);
}

void AttentionEmitter::bindKeys(KernelEmitter &points, const IndexExpr &tile,
                                const IndexExpr &step, bool isDense) {
  auto repeatForRows = [&](const auto &row) {
    std::remove_cvref_t<decltype(row)> all;
    for (int64_t i = 0; i < getRowsPerLane(); ++i)
      all.append(row);
    return all;
  };
  // Vectors of keys stay together unless the end cuts one.
  int64_t keyCount = attention.getKeyCount();
  int64_t run =
      std::gcd(keyCount, intrinsic.getResultRunLength() * layout.keyInterleave);
  Indices keys, addresses;
  for (int64_t i = 0; i < countColumnsPerLane(layout.keyTile); ++i) {
    IndexExpr offset = getColumnOffset(i, layout.keyInterleave);
    addresses.push_back(step.mod(2) * layout.keyTile + offset);
    IndexExpr key = tile * layout.keyTile + offset;
    keys.push_back(isDense ? key
                   : i % run
                       ? keys.back() + 1
                       : k.clamp(key.floorDiv(run), keyCount / run) * run);
  }
  for (kernel::ReduceOp reduction : attention.reductions)
    points.bindIndex(attention.getKeyIv(reduction), repeatForRows(keys));
  for (auto [value, buffer] : keyValues) {
    Values row = k.load(buffer, addresses);
    for (Value &element : row)
      if (element.getType() != value.getType())
        element = arith::CmpIOp::create(b, arith::CmpIPredicate::ne, element,
                                        createI32(0));
    points.bind(value, repeatForRows(row));
  }
  auto bindTests = [&](const Attention::KeyRange &range, bool holds) {
    for (Value test : range.tests)
      points.bind(test, Values(points.getWidth(),
                               arith::ConstantIntOp::create(b, holds, 1)));
  };
  bindTests(attention.liveRange, true);
  bindTests(attention.denseRange, isDense);
}

/// The values of `term`, with the identity of `kind` past the last key.
Values AttentionEmitter::getTerms(KernelEmitter &points, Value term,
                                  CombiningKind kind, ValueRange isInside) {
  Operation *reduction = term.getParentBlock()->getParentOp();
  if (auto reduce = dyn_cast<kernel::ReduceOp>(reduction)) {
    for (auto exponential : reduce.getOps<math::ExpOp>()) {
      if (llvm::is_contained(attention.exponentials, exponential.getResult()) ||
          !kernel::dependsOn(exponential, kernel::isScore))
        continue;
      Values values = points.get(exponential.getOperand());
      for (Value &value : values)
        value = createExponential(value);
      points.bind(exponential, values);
    }
  }
  Values terms = points.get(term);
  for (auto [i, value] : llvm::enumerate(terms))
    if (!isInside.empty())
      value = arith::SelectOp::create(
          b, isInside[i % isInside.size()], value,
          kernel::buildNeutralElement(b, b.getLoc(), kind, value.getType()));
  return terms;
}

/// Combines the terms that the lane has of each row.
Values AttentionEmitter::reduceRows(CombiningKind kind,
                                    ValueRange terms) const {
  int64_t columnCount = countColumnsPerLane(layout.keyTile);
  Values totals;
  for (int64_t row = 0; row < getRowsPerLane(); ++row) {
    Value total = terms[row * columnCount];
    for (Value term : terms.slice(row * columnCount + 1, columnCount - 1))
      total = combine(kind, total, term);
    totals.push_back(total);
  }
  return totals;
}

Values AttentionEmitter::getShifts(KernelEmitter &rows,
                                   ValueRange maxima) const {
  KernelEmitter inner = rows.nest();
  inner.bind(attention.maximum->getResult(0), maxima);
  return inner.get(attention.shift);
}

RowState AttentionEmitter::addKeyTile(KernelEmitter &emitter,
                                      KernelEmitter &rows,
                                      const IndexExpr &tile,
                                      const IndexExpr &step, bool isDense,
                                      RowState state) {
  auto copyIfUnpipelined = [&](const StagedOperand &operand) {
    if (layout.stages > 1)
      return;
    SliceCopy copy = startCopy(emitter, operand, tile, step);
    k.barrier();
    copy.store(staging, isAsync);
    if (isAsync)
      NVVM::CpAsyncCommitGroupOp::create(b);
    waitForCopies(0);
  };
  int64_t columnCount = countColumnsPerLane(layout.keyTile);
  KernelEmitter points = rows.nest(columnCount);
  SmallVector<Values, 2> scores(attention.scores.size());
  if (wgmma)
    scores = createScoreAccumulators();
  for (auto [index, values] : llvm::enumerate(scores)) {
    copyIfUnpipelined(keyOperands[index]);
    values =
        wgmma ? startScores(index, step, values) : computeScores(index, step);
    if (wgmma && layout.stages == 1)
      values = wgmma->wait(0, values);
  }
  Values runningSums;
  if (layout.delaysProduct)
    runningSums =
        startWeightedSum(state.weights, step, state.totals[getProductIndex()]);
  for (auto [score, values] : llvm::zip(attention.scores, scores)) {
    if (wgmma && layout.stages > 1)
      values = wgmma->wait(layout.delaysProduct, values);
    if (wgmma)
      values = unpackBlocks(packBlocks(values), 1);
    for (kernel::ReduceOp copy : score.copies)
      points.bind(copy, values);
  }
  bindKeys(points, tile, step, isDense);
  Values isInside;
  if (!isDense && attention.getKeyCount() % layout.keyTile != 0)
    for (int64_t i = 0; i < columnCount; ++i)
      isInside.push_back(k.compare(arith::CmpIPredicate::slt,
                                   tile * layout.keyTile +
                                       getColumnOffset(i, layout.keyInterleave),
                                   attention.getKeyCount()));

  Values factors, weights;
  for (auto [index, totals] : llvm::enumerate(state.totals)) {
    kernel::ReduceOp reduction = attention.reductions[index];
    CombiningKind kind = reduction.getKind();
    Value term = reduction == attention.product ? getUnroundedWeight()
                                                : reduction.getYielded();
    double scale = 1;
    if (reduction == attention.maximum && isDense && unscaledTerm)
      std::tie(term, scale) = std::pair(unscaledTerm, denseScale);
    Values terms = getTerms(points, term, kind, isInside);
    if (reduction == attention.product) {
      weights = terms;
      continue;
    }
    bool isMaximum = reduction == attention.maximum;
    for (auto [row, part] : llvm::enumerate(reduceRows(kind, terms)))
      totals[row] =
          factors.empty()
              ? combine(kind, totals[row],
                        isMaximum ? combineAcrossLanes(kind, part) : part)
              : math::FmaOp::create(b, totals[row], factors[row], part);
    if (!isMaximum)
      continue;

    Values shifts = getShifts(rows, totals);
    for (auto [shift, earlier] : llvm::zip(shifts, state.shifts))
      factors.push_back(createExponential(
          arith::SubFOp::create(b, std::exchange(earlier, shift), shift),
          scale));
    for (auto [i, value] : llvm::enumerate(terms))
      value = createExponential(
          arith::SubFOp::create(b, value, shifts[i / columnCount]), scale);
    for (Value exponential : attention.exponentials)
      points.bind(exponential, terms);
  }
  if (!attention.product)
    return state;

  copyIfUnpipelined(keyOperands.back());
  Values &blocks = state.totals[getProductIndex()];
  if (!wgmma) {
    blocks = addWeightedValues(weights, step, factors, blocks);
  } else if (layout.delaysProduct) {
    // As operands of the wait, the weights are computed before it.
    size_t sumCount = runningSums.size();
    runningSums.append(weights);
    Values results = wgmma->wait(0, runningSums);
    blocks = packBlocks(ValueRange(results).take_front(sumCount));
    scaleRows(blocks, factors);
    state.weights =
        packWeightRegisters(ValueRange(results).drop_front(sumCount));
  } else {
    scaleRows(blocks, factors);
    blocks = packBlocks(wgmma->wait(
        0, startWeightedSum(packWeightRegisters(weights), step, blocks)));
  }
  return state;
}

//===----------------------------------------------------------------------===//
// The loop over the keys
//===----------------------------------------------------------------------===//

/// Lets the back end keep a value that all lanes have in a scalar register.
Value AttentionEmitter::markUniform(Value value) const {
  if (intrinsic.instruction)
    return ROCDL::ReadfirstlaneOp::create(b, value.getType(), value);
  if (!wgmma)
    return value;
  Value members = createI32(-1), lane = createI32(0), last = createI32(31);
  return NVVM::ShflOp::create(b, value.getType(), members, value, lane, last,
                              NVVM::ShflKind::idx, UnitAttr());
}

/// Gives every thread the minimum or maximum of `bound` over the tile's rows.
Value AttentionEmitter::reduceRowBound(KernelEmitter &emitter,
                                       const Tile &rowTile, Value bound,
                                       CombiningKind kind) {
  int64_t laneCount =
      std::min(wgmma ? k.gpu.subgroupSize : intrinsic.lanes, layout.rowTile);
  Value total;
  for (int64_t done = 0; done < layout.rowTile; done += laneCount) {
    KernelEmitter row = emitter.nest();
    rowTile.bindClamped(row, k.getThread().mod(laneCount) + done);
    Value own = row.get(bound)[0];
    total = total ? combine(kind, total, own) : own;
  }
  for (int64_t distance = 1; distance < laneCount; distance *= 2)
    total = combine(kind, total, k.exchange(total, distance));
  total = markUniform(total);
  Value atLeastZero = arith::MaxSIOp::create(b, total, createI32(0));
  return arith::MinSIOp::create(b, atLeastZero,
                                createI32(attention.getKeyCount()));
}

KeyTiles AttentionEmitter::findKeyTiles(KernelEmitter &emitter,
                                        const Tile &rowTile) {
  Value zero = createI32(0), size = createI32(layout.keyTile);
  auto getTile = [&](Value bound, CombiningKind kind, bool roundsUp) -> Value {
    Value key = reduceRowBound(emitter, rowTile, bound, kind);
    if (roundsUp)
      key = arith::AddIOp::create(b, key, createI32(layout.keyTile - 1));
    return arith::DivUIOp::create(b, key, size);
  };
  auto countBetween = [&](Value begin, Value end) {
    return b.createOrFold<arith::MaxSIOp>(
        b.createOrFold<arith::SubIOp>(end, begin), zero);
  };
  Value first = zero, last = createI32(keyTileCount);
  if (const Attention::KeyRange &live = attention.liveRange; live.begin) {
    first = getTile(live.begin, CombiningKind::MINSI, false);
    last = getTile(live.end, CombiningKind::MAXSI, true);
  }
  Value denseFirst = first;
  Value denseLast = createI32(attention.getKeyCount() / layout.keyTile);
  if (const Attention::KeyRange &dense = attention.denseRange; dense.begin) {
    denseFirst = arith::MaxSIOp::create(
        b, first, getTile(dense.begin, CombiningKind::MAXSI, true));
    denseLast = getTile(dense.end, CombiningKind::MINSI, false);
  }
  denseLast = b.createOrFold<arith::MinSIOp>(denseLast, last);
  Value count = countBetween(first, last);
  return {first, count, denseFirst, countBetween(denseFirst, denseLast)};
}

/// A `step` past the last gives some tile.
IndexExpr AttentionEmitter::getKeyTile(const KeyTiles &tiles,
                                       const IndexExpr &step) {
  if (!attention.liveRange.begin && !attention.denseRange.begin)
    return k.clamp(step, keyTileCount);
  Value index = k.materialize(step, b.getI32Type());
  Value tile = arith::AddIOp::create(b, tiles.first, index);
  if (attention.denseRange.begin) {
    auto selectIfLess = [&](Value lhs, Value rhs, Value ifLess, Value other) {
      Value isLess =
          arith::CmpIOp::create(b, arith::CmpIPredicate::slt, lhs, rhs);
      return arith::SelectOp::create(b, isLess, ifLess, other);
    };
    Value leading = arith::SubIOp::create(b, tile, tiles.denseCount);
    Value dense = arith::AddIOp::create(b, tiles.denseFirst, index);
    tile = selectIfLess(leading, tiles.denseFirst, leading, tile);
    tile = selectIfLess(index, tiles.denseCount, dense, tile);
  }
  Value last = createI32(keyTileCount - 1);
  return k.withRange(arith::MinUIOp::create(b, tile, last), keyTileCount);
}

/// Copies the operands of `step`, if there is one, to its buffer.
void AttentionEmitter::prefetch(KernelEmitter &emitter, const KeyTiles &tiles,
                                const IndexExpr &step) {
  Value exists = arith::CmpIOp::create(
      b, arith::CmpIPredicate::slt,
      k.materialize(step - layout.delaysProduct, b.getI32Type()), tiles.count);
  k.createIf(exists, [&] {
    for (const StagedOperand &operand : keyOperands)
      if (step.getConstant() || !isCopiedThroughRegisters(operand))
        startKeyCopy(emitter, operand, tiles, step).store(staging, isAsync);
  });
  if (isAsync)
    NVVM::CpAsyncCommitGroupOp::create(b);
}

RowState AttentionEmitter::emitIteration(KernelEmitter &emitter,
                                         KernelEmitter &rows,
                                         const KeyTiles &tiles,
                                         const IndexExpr &step, bool isDense,
                                         RowState state) {
  IndexExpr nextTile = getKeyTile(tiles, step + 1);
  std::vector<SliceCopy> copies;
  if (layout.stages > 1) {
    IndexExpr later = step + (isAsync ? layout.stages - 1 : 1);
    waitForCopies(layout.stages - 2);
    if (isAsync)
      prefetch(emitter, tiles, later);
    for (const StagedOperand &operand : keyOperands)
      if (isCopiedThroughRegisters(operand))
        copies.push_back(startKeyCopy(emitter, operand, tiles, later));
  }
  KernelEmitter nextKeys = startKeyValues(emitter, nextTile);
  if (!copies.empty())
    mma.pinEarlierLoads();

  state = addKeyTile(emitter, rows, getKeyTile(tiles, step), step, isDense,
                     std::move(state));

  if (!copies.empty() && layout.bufferCount == 1)
    k.barrier();
  for (SliceCopy &copy : copies)
    copy.store(staging, /*isAsync=*/false);
  storeKeyValues(nextKeys, step + 1);
  return state;
}

RowState AttentionEmitter::emitKeyLoops(KernelEmitter &emitter,
                                        KernelEmitter &rows,
                                        const KeyTiles &tiles, RowState state) {
  for (int64_t step = 0;
       step < (isAsync ? layout.stages - 1 : layout.stages > 1); ++step)
    prefetch(emitter, tiles, step);
  KernelEmitter firstKeys = startKeyValues(emitter, getKeyTile(tiles, 0));
  storeKeyValues(firstKeys, 0);

  if (layout.delaysProduct)
    state.weights.assign(layout.subgroupRows * layout.keyTile /
                             (2 * intrinsic.lanes),
                         createI32(0));
  auto emitLoop = [&](Value begin, Value end, bool isDense) {
    auto loop = scf::ForOp::create(
        b, begin, end, createI32(1), state.flatten(),
        [&](OpBuilder &, Location, Value iv, ValueRange carried) {
          RowState next =
              emitIteration(emitter, rows, tiles, k.withRange(iv, keyTileCount),
                            isDense, state.withValues(carried));
          scf::YieldOp::create(b, next.flatten());
        });
    state = state.withValues(loop.getResults());
  };
  if (attention.getKeyCount() >= layout.keyTile)
    emitLoop(createI32(0), tiles.denseCount, /*isDense=*/true);
  if (unscaledTerm) {
    Values &maxima =
        state.totals[llvm::find(attention.reductions, attention.maximum) -
                     attention.reductions.begin()];
    Value scale = arith::ConstantOp::create(
        b, b.getFloatAttr(intrinsic.accumulator, denseScale));
    for (Value &maximum : maxima)
      maximum = arith::MulFOp::create(b, maximum, scale);
    state.shifts = getShifts(rows, maxima);
  }
  if (attention.denseRange.begin ||
      attention.getKeyCount() % layout.keyTile != 0)
    emitLoop(tiles.denseCount, tiles.count, /*isDense=*/false);
  waitForCopies(0);
  if (layout.delaysProduct) {
    Values &blocks = state.totals[getProductIndex()];
    IndexExpr step = k.withRange(tiles.count, keyTileCount + 1);
    blocks = packBlocks(
        wgmma->wait(0, startWeightedSum(state.weights, step, blocks)));
    state.weights.clear();
    k.barrier();
  }
  return state;
}

//===----------------------------------------------------------------------===//
// One tile of rows
//===----------------------------------------------------------------------===//

RowState AttentionEmitter::createInitialState(KernelEmitter &rows) {
  RowState state;
  for (kernel::ReduceOp reduction : attention.reductions) {
    if (reduction == attention.product) {
      state.totals.emplace_back(rowBlocks * layout.columnCount / intrinsic.n,
                                mma.createZeros());
    } else if (reduction == attention.maximum) {
      state.totals.push_back(rows.get(reduction.getInit()));
      state.shifts = getShifts(rows, state.totals.back());
    } else {
      state.totals.emplace_back(
          getRowsPerLane(),
          kernel::buildNeutralElement(b, b.getLoc(), reduction.getKind(),
                                      reduction.getType()));
    }
  }
  return state;
}

void AttentionEmitter::emitEpilogue(KernelEmitter &emitter, const Tile &rowTile,
                                    const RowState &state) {
  Block &body = *kernel::ParallelOp(attention.nest).getBody();
  auto rowOps = llvm::filter_to_vector(
      llvm::make_pointer_range(body), [&](Operation *op) {
        return op->getNumResults() &&
               !kernel::dependsOnAny(op->getResult(0), attention.columns);
      });
  Values products;
  SmallVector<Values, 3> totals = state.totals;
  for (auto [reduction, own] : llvm::zip(attention.reductions, totals)) {
    if (reduction == attention.product)
      products = unpackBlocks(own, 1);
    else if (reduction != attention.maximum)
      for (Value &total : own)
        total =
            combineAcrossLanes(kernel::ReduceOp(reduction).getKind(), total);
  }

  Tile columnTile(emitter, columnLoops, 0);
  int64_t columnCount = countColumnsPerLane(layout.columnCount);
  int64_t width = std::gcd(intrinsic.getResultRunLength(),
                           columnLoops.getMaxVectorLength());
  auto bindTotals = [&](KernelEmitter &points, kernel::ReduceOp reduction,
                        ValueRange parts) {
    Values values = points.get(reduction.getInit());
    for (auto [value, part] : llvm::zip(values, parts))
      value = combine(reduction.getKind(), value, part);
    points.bind(reduction, values);
  };
  for (int64_t row = 0; row < getRowsPerLane(); ++row) {
    k.createIf(rowTile.contains(getRowOffset(row)), [&] {
      KernelEmitter point = emitter.nest();
      rowTile.bindVector(point, getRowOffset(row));
      for (auto [reduction, own] : llvm::zip(attention.reductions, totals))
        if (reduction != attention.product)
          bindTotals(point, reduction, own[row]);
      for (Operation *op : rowOps)
        point.emit(op);
      if (!attention.product)
        k.createIf(k.isLess(getColumnOffset(0, 1), 1),
                   [&] { point.nest().emit(body); });
      for (int64_t column = 0; column < columnCount; column += width) {
        IndexExpr offset = getColumnOffset(column, 1);
        k.createIf(columnTile.contains(offset), [&] {
          KernelEmitter points = point.nest(width);
          columnTile.bindVector(points, offset);
          bindTotals(
              points, attention.product,
              ValueRange(products).slice(row * columnCount + column, width));
          points.emit(body);
        });
      }
    });
  }
}

void AttentionEmitter::emitRowTile(KernelEmitter &emitter,
                                   const IndexExpr &rowTileIndex) {
  Tile rowTile(emitter, rowLoops, rowTileIndex);
  KeyTiles tiles = findKeyTiles(emitter, rowTile);
  stageRows(emitter, rowTileIndex);

  Indices positions;
  for (int64_t row = 0; row < getRowsPerLane(); ++row)
    positions.push_back(
        k.clamp(rowTileIndex * layout.rowTile + getRowOffset(row),
                kernel::countIterations(attention.rows)));
  KernelEmitter rows = emitter.nest(getRowsPerLane());
  rows.bindPoints(rowLoops.segments[0].axes, positions);
  for (Value value : attention.getRowValues())
    rows.get(value);

  // The other loops of the reductions, such as over a group of heads.
  kernel::ReduceOp first = attention.reductions[0];
  RowState state = createInitialState(rows);
  state = state.withValues(k.createFor(
      countPoints(getAxes(first)) / attention.getKeyCount(), state.flatten(),
      [&](const IndexExpr &i, ValueRange carried) {
        KernelEmitter point = emitter.nest(), ownRows = rows.nest();
        for (kernel::ReduceOp reduction : attention.reductions) {
          Axes axes = getAxes(reduction);
          axes.erase(axes.begin() + attention.keyLoop);
          point.bindPoint(axes, i);
          ownRows.bindPoint(axes, i);
        }
        return emitKeyLoops(point, ownRows, tiles, state.withValues(carried))
            .flatten();
      }));
  emitEpilogue(emitter, rowTile, state);
}

void AttentionEmitter::emit(KernelEmitter &emitter) {
  constexpr int64_t kCacheBytes = 32 << 20;
  staging = k.allocateSharedMemory(intrinsic.input, layout.getStagingSize());
  if (attention.product && !layout.keepsWeightsInRegisters)
    weightBuffer = k.allocateSharedMemory(intrinsic.input,
                                          layout.rowTile * layout.keyTile);
  for (Value value : findKeyValues(attention))
    keyValues[value] = k.allocateSharedMemory(getKeyValueStorageType(value),
                                              2 * layout.keyTile);

  // Under a causal mask, late queries and early keys have the most work, and so
  // go first, in as many heads as have their keys in the cache together.
  int64_t batchCount = kernel::countIterations(attention.batch);
  int64_t headBytes = attention.getKeyCount() *
                      (layout.totalDepth + layout.columnCount) *
                      getElementBytes(intrinsic.input);
  int64_t groupSize =
      std::clamp<int64_t>(kCacheBytes / headBytes, 1, batchCount);
  while (batchCount % groupSize != 0)
    --groupSize;
  int64_t rowTileCount = rowLoops.countTiles();
  bool isReversed = attention.nest->getDiscardableAttr(
                        kernel::kAttentionAttrName) != b.getStringAttr("keys");
  k.forEachTile(
      getAsIndexOpFoldResult(b.getContext(),
                             {batchCount / groupSize, rowTileCount, groupSize}),
      [&](const Indices &at) {
        KernelEmitter point = emitter.nest();
        point.bindPoint(getAxesOf(attention.batch), at[0] * groupSize + at[2]);
        IndexExpr index = at[1];
        if (isReversed && rowTileCount > 1)
          index = k.withRange(k.materialize(IndexExpr(rowTileCount - 1) - index,
                                            b.getI32Type()),
                              rowTileCount);
        emitRowTile(point, index);
      });
}

void simt::emitAttention(KernelEmitter &emitter, const Nest &nest,
                         const Schedule &schedule) {
  Attention attention = *kernel::matchAttention(nest.op);
  AttentionEmitter(emitter.kernel, attention, schedule).emit(emitter);
}
