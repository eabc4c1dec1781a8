// Schedules in which a thread group shares the reductions or the scan at
// each point of a nest. Values meet in a fixed order, so results repeat.

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/fusion/BlockedAccumulator.h"
#include "passes/gpu/codegen/Emitters.h"
#include "passes/gpu/codegen/ThreadGroupOps.h"
#include "passes/gpu/schedule/Matchers.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

static Value combine(KernelBuilder &k, vector::CombiningKind kind, Value lhs,
                     Value rhs) {
  return vector::makeArithReduction(k.b, k.b.getLoc(), kind, lhs, rhs);
}

/// Blocks of members grow from 1 to the whole group, and each member learns the
/// total of its block. If `before` is not null, it takes in the totals of the
/// earlier blocks too.
static Value combineBlocks(KernelBuilder &k, vector::CombiningKind kind,
                           Value total, Value *before,
                           const ThreadGroup &threadGroup) {
  // Beyond a subgroup, so many blocks join between two barriers.
  constexpr int64_t kMaxFanIn = 8;
  for (int64_t size = 1; size < threadGroup.size;) {
    int64_t distance = size * threadGroup.stride;
    bool isShuffle = distance < k.gpu.subgroupSize;
    int64_t fanIn =
        isShuffle ? 2 : std::min(kMaxFanIn, threadGroup.size / size);
    IndexExpr block = threadGroup.member.floorDiv(size).mod(fanIn);
    auto addEarlier = [&](int64_t index, Value value) {
      if (before)
        *before =
            arith::SelectOp::create(k.b, k.isLess(index, block),
                                    combine(k, kind, *before, value), *before);
    };
    size *= fanIn;
    if (isShuffle) {
      Value other = k.exchange(total, distance);
      addEarlier(0, other);
      total = combine(k, kind, total, other);
      continue;
    }
    Value shared = k.allocateSharedMemory(total.getType(), k.getThreadCount());
    k.store(total, shared, k.getThread());
    k.barrier();
    IndexExpr first =
        k.getThread().floorDiv(distance * fanIn) * (distance * fanIn) +
        k.getThread().mod(distance);
    for (int64_t index : llvm::seq(fanIn)) {
      Value other = k.load(shared, first + index * distance)[0];
      if (index + 1 < fanIn)
        addEarlier(index, other);
      total = index == 0 ? other : combine(k, kind, total, other);
    }
    k.barrier();
    k.deallocateSharedMemory(shared);
  }
  return total;
}

Value simt::combineInThreadGroup(KernelBuilder &k, vector::CombiningKind kind,
                                 Value value, const ThreadGroup &threadGroup) {
  return combineBlocks(k, kind, value, /*before=*/nullptr, threadGroup);
}

Value simt::scanInThreadGroup(KernelBuilder &k, vector::CombiningKind kind,
                              Values &values, Value carry,
                              const ThreadGroup &threadGroup) {
  for (size_t i = 1; i < values.size(); ++i)
    values[i] = combine(k, kind, values[i - 1], values[i]);
  Value total = combineBlocks(k, kind, values.back(), &carry, threadGroup);
  for (Value &value : values)
    value = combine(k, kind, carry, value);
  return total;
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Gives each member of the thread group the reduction's result, at each point
/// of `emitter`. With several points, `vectorLength` is 1.
static Values reduceInThreadGroup(KernelEmitter &emitter, kernel::ReduceOp op,
                                  const ThreadGroup &threadGroup,
                                  const TiledLoops &loops,
                                  int64_t vectorLength) {
  KernelBuilder &k = emitter.kernel;
  emitter.getCaptures(op);
  int64_t stride = threadGroup.size * vectorLength;
  int64_t stepsPerTile = llvm::divideCeilSigned(loops.getTileSize(), stride);
  IndexExpr stepCount = countTilesInKernel(emitter, loops) * stepsPerTile;
  kernel::BlockedAccumulator accumulator(
      k.b, op.getKind(),
      Values(vectorLength * emitter.getWidth(),
             kernel::buildNeutralElement(k.b, op.getLoc(), op.getKind(),
                                         op.getType())),
      stepCount.getConstant().value_or(ShapedType::kDynamic));
  auto step = [&](const IndexExpr &i, ValueRange state) {
    Tile tile(emitter, loops, i.floorDiv(stepsPerTile));
    IndexExpr offset =
        i.mod(stepsPerTile) * stride + threadGroup.member * vectorLength;
    auto accumulate = [&](ValueRange partials) {
      auto addVector = [&] {
        KernelEmitter inner = emitter.nest(vectorLength);
        if (emitter.getWidth() == 1)
          tile.bindVector(inner, offset);
        else
          tile.bindClamped(inner, offset);
        inner.emit(*op.getBody());
        return accumulator.combine(partials, inner.get(op.getYielded()));
      };
      return k.createIf(tile.contains(offset), addVector, partials);
    };
    return accumulator.update(
        state, [&] { return k.materialize(i); }, accumulate);
  };
  Values partials = accumulator.getTotals(
      k.createFor(stepCount, accumulator.getInitialState(), step));

  Values results = emitter.get(op.getInit());
  for (auto [point, result] : llvm::enumerate(results)) {
    ArrayRef own = ArrayRef(partials).slice(point * vectorLength, vectorLength);
    Value total = own[0];
    for (Value partial : own.drop_front())
      total = combine(k, op.getKind(), total, partial);
    total = combineInThreadGroup(k, op.getKind(), total, threadGroup);
    result = combine(k, op.getKind(), result, total);
  }
  return results;
}

void simt::emitReduction(KernelEmitter &emitter, const Nest &nest,
                         const Schedule &schedule) {
  KernelBuilder &k = emitter.kernel;
  kernel::ParallelOp op = nest.op;
  Reductions reductions = findReductions(nest);
  Axes axes = orderForStores(nest.axes, op), unrolled;
  if (schedule.unroll > 1)
    unrolled.push_back(axes.pop_back_val());
  auto [outerLoops, innerLoops] =
      applyTile(*schedule.tile, axes, getAxes(reductions.longest));

  auto body = [&](KernelEmitter &outer, const ThreadGroup &threadGroup,
                  Value isReal) {
    KernelEmitter point = outer.nest(countPoints(unrolled));
    point.bindVector(unrolled, 0);
    for (kernel::ReduceOp reduce : reductions.all) {
      TiledLoops loops = innerLoops;
      int64_t width = schedule.vectorWidth;
      // The keys are for the longest reduction, and limits for the others.
      if (reduce != reductions.longest) {
        Axes own = getAxes(reduce);
        width = canVectorize(reduce)
                    ? TiledLoops(own, width).getMaxVectorLength()
                    : 1;
        loops = TiledLoops(own, threadGroup.size * width);
      }
      point.bind(reduce,
                 reduceInThreadGroup(point, reduce, threadGroup, loops, width));
    }
    k.createIf(k.createAnd(isReal, k.isLess(threadGroup.member, 1)),
               [&] { point.nest().emit(*op.getBody()); });
  };
  forEachThreadGroup(emitter, outerLoops, schedule, body);
}

//===----------------------------------------------------------------------===//
// Scans
//===----------------------------------------------------------------------===//

void simt::emitScan(KernelEmitter &emitter, const Nest &nest,
                    const Schedule &schedule) {
  KernelBuilder &k = emitter.kernel;
  kernel::SequenceOp scan = findScan(nest.op);
  Axes steps = getAxes(scan);
  TiledLoops loops =
      applyTile(*schedule.tile, orderForStores(nest.axes, scan), steps.back())
          .first;
  int64_t size = schedule.threadGroup, vectorLength = schedule.vectorWidth;
  auto prefixes = llvm::to_vector(scan.getBody()->getOps<kernel::PrefixOp>());

  auto body = [&](KernelEmitter &point, const ThreadGroup &threadGroup,
                  Value isReal) {
    point.getCaptures(scan);
    IndexExpr vectorCount = point.count(steps).floorDiv(vectorLength);
    IndexExpr chunkCount = (vectorCount + (size - 1)).floorDiv(size);
    Values identities, inits;
    SmallVector<kernel::BlockedAccumulator, 1> carries;
    for (kernel::PrefixOp op : prefixes) {
      identities.push_back(kernel::buildNeutralElement(
          k.b, op.getLoc(), op.getKind(), op.getType()));
      carries.emplace_back(
          k.b, op.getKind(), identities.back(),
          chunkCount.getConstant().value_or(ShapedType::kDynamic));
      inits.append(carries.back().getInitialState());
    }
    auto chunk = [&](const IndexExpr &i, ValueRange states) {
      IndexExpr position = i * size + threadGroup.member;
      Value isActive = k.createAnd(isReal, k.isLess(position, vectorCount));
      KernelEmitter inner = point.nest(vectorLength);
      inner.bindVector(steps, position * vectorLength);
      Values next;
      for (size_t n = 0; n < prefixes.size(); ++n) {
        Values values = k.createIf(
            isActive, [&] { return inner.nest().get(prefixes[n].getValue()); },
            Values(vectorLength, identities[n]));
        ValueRange state = states.slice(next.size(), carries[n].getStateSize());
        Value total =
            scanInThreadGroup(k, prefixes[n].getKind(), values,
                              carries[n].getTotals(state)[0], threadGroup);
        next.append(carries[n].update(
            state, [&] { return k.materialize(i); },
            [&](ValueRange carry) {
              return carries[n].combine(carry, total);
            }));
        inner.bind(prefixes[n], values);
      }
      k.createIf(isActive, [&] { inner.nest().emit(*scan.getBody()); });
      return next;
    };
    k.createFor(chunkCount, inits, chunk);
  };
  forEachThreadGroup(emitter, loops, schedule, body);
}

//===----------------------------------------------------------------------===//
// Histograms
//===----------------------------------------------------------------------===//

/// Adds each key of the workgroup's histogram to its bin in `counts`. Integer
/// sums do not depend on the order of the atomics.
static void countKeys(KernelEmitter &row, const Histogram &histogram,
                      Value counts, int64_t width) {
  constexpr int64_t kLoadsInFlight = 4;
  KernelBuilder &k = row.kernel;
  Axes axes = getAxes(histogram.reduce);
  int64_t threads = k.getThreadCount(), stride = threads * kLoadsInFlight;
  IndexExpr vectorCount = row.count(axes).floorDiv(width);
  Type type = histogram.key.getType();
  auto step = [&](const IndexExpr &i) {
    Indices vectors, positions;
    for (int64_t load : llvm::seq(kLoadsInFlight)) {
      vectors.push_back(i * stride + load * threads + k.getThread());
      positions.append(
          getIndexRange(k.clamp(vectors.back(), vectorCount) * width, width));
    }
    KernelEmitter points = row.nest(positions.size());
    points.bindPoints(axes, positions);
    Value one = arith::ConstantIntOp::create(k.b, 1, 32);
    Value binCount =
        arith::ConstantIntOp::create(k.b, type, histogram.bins.extent);
    for (auto [point, key] : llvm::enumerate(points.get(histogram.key))) {
      Value isInside = k.isLess(vectors[point / width], vectorCount);
      Value hasBin =
          arith::CmpIOp::create(k.b, arith::CmpIPredicate::ult, key, binCount);
      k.createIf(k.createAnd(isInside, hasBin), [&] {
        Value bin = arith::IndexCastUIOp::create(k.b, k.b.getIndexType(), key);
        memref::AtomicRMWOp::create(k.b, arith::AtomicRMWKind::addi, one,
                                    counts, bin);
      });
    }
  };
  k.createFor((vectorCount + (stride - 1)).floorDiv(stride), step);
}

void simt::emitHistogram(KernelEmitter &emitter, const Nest &nest,
                         const Schedule &schedule) {
  KernelBuilder &k = emitter.kernel;
  Histogram histogram = *matchHistogram(nest);
  kernel::ParallelOp op = nest.op;
  int64_t threads = k.getThreadCount(), binCount = histogram.bins.extent;
  Value counts = k.allocateSharedMemory(k.b.getI32Type(), binCount);
  auto forEachBin = [&](function_ref<void(const IndexExpr &)> body) {
    k.createFor(llvm::divideCeil(binCount, threads), [&](const IndexExpr &i) {
      IndexExpr bin = i * threads + k.getThread();
      k.createIf(k.isLess(bin, binCount), [&] { body(bin); });
    });
    k.barrier();
  };
  ArrayRef<Axis> rows = ArrayRef(nest.axes).drop_back();
  k.forEachUnit(k.countUnits(getExtents(rows)), [&](const IndexExpr &at) {
    KernelEmitter row = emitter.nest();
    row.bindPoint(rows, at);
    forEachBin([&](const IndexExpr &bin) {
      k.store(Value(arith::ConstantIntOp::create(k.b, 0, 32)), counts, bin);
    });
    KernelEmitter keys = row.nest();
    countKeys(keys, histogram, counts, schedule.vectorWidth);
    k.barrier();
    forEachBin([&](const IndexExpr &bin) {
      KernelEmitter point = row.nest();
      point.bindPoint(histogram.bins, bin);
      Value init = point.get(histogram.reduce.getInit())[0];
      point.bind(histogram.reduce, combine(k, vector::CombiningKind::ADD, init,
                                           k.load(counts, bin)[0]));
      point.emit(*op.getBody());
    });
  });
  k.deallocateSharedMemory(counts);
}
