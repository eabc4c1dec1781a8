// Dots and convolutions with warp specialization. Producer threads fill a ring
// of slices in shared memory, and consumer warpgroups multiply them with
// `wgmma`. A workgroup takes tile after tile, so the producers load the next
// one during an epilogue.

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "passes/fusion/BlockedAccumulator.h"
#include "passes/gpu/codegen/ContractionEmitter.h"
#include "passes/gpu/codegen/SliceRing.h"
#include "passes/gpu/codegen/TensorCopy.h"
#include "passes/gpu/codegen/WarpgroupMma.h"
#include "passes/target/nvvm/Chip.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

namespace {
class WarpgroupContractionEmitter : ContractionEmitter {
public:
  WarpgroupContractionEmitter(KernelBuilder &k, const Nest &nest,
                              const Schedule &schedule)
      : ContractionEmitter(k, nest, schedule), wgmma(k, intrinsic),
        i32(k.b.getI32Type()) {}
  void emit(KernelEmitter &emitter);

private:
  using TileBody =
      function_ref<Values(KernelEmitter &, const Tiles &, ValueRange)>;

  void planCopies(KernelEmitter &emitter);
  Value countActiveWorkgroups(int64_t gridSize);
  /// Runs `body` on each tile of this workgroup, and carries its results.
  Values forEachOwnTile(KernelEmitter &emitter, ValueRange inits,
                        TileBody body);

  Values produceSlice(KernelEmitter &emitter, const Product &product,
                      const Tiles &tiles, const IndexExpr &index,
                      ValueRange state);
  void emitProducer(KernelEmitter &emitter);

  Values multiplySlice(const Product &product, const IndexExpr &position,
                       ValueRange accumulators);
  Values consumeSlices(const Product &product, const IndexExpr &count,
                       Value &position);
  Values consumeProduct(const Product &product, Value &position);
  void emitConsumer(KernelEmitter &emitter);

  Values createZeros() const {
    Value zero =
        arith::ConstantOp::create(k.b, k.b.getZeroAttr(intrinsic.accumulator));
    return Values(layout.blocks[0] * layout.blocks[1] *
                      intrinsic.getResultsPerLane(),
                  zero);
  }
  IndexExpr getProducerThread() const {
    return k.getThread().mod(schedule.producerThreads);
  }

  WarpgroupMma wgmma;
  Type i32;
  std::optional<SliceRing> ring;
  /// By contraction and side. The producer threads copy any other operand.
  SmallVector<std::array<std::optional<TensorCopy>, 2>, 1> tensorCopies;
  bool hasTensorCopies = false, hasThreadCopies = false;
  /// The slices whose asynchronous copies a producer leaves in flight.
  int64_t lag = 0;
  OpFoldResult tileCount;
  /// This workgroup's first tile, and the step to its next; null if none is.
  IndexExpr firstTile;
  Value tileStep;
};
} // namespace

void WarpgroupContractionEmitter::planCopies(KernelEmitter &emitter) {
  for (const Contraction &c : contractions) {
    KernelEmitter scope = emitter.nest();
    Product product = getProduct(scope, c);
    ContractionLoops ownLoops = loops;
    ownLoops.depth = product.depth;
    auto &copies = tensorCopies.emplace_back();
    for (unsigned side : {0, 1}) {
      SharedSlice slice = getSlice(product, side, 0);
      std::optional<StridedOperand> operand = StridedOperand::match(c, side);
      if (*schedule.tensorCopies && operand &&
          operand->load.getType() == intrinsic.input &&
          k.isFromHost(operand->load.getBuffer()) &&
          slice.isDepthMinor == (operand->dimensions[0].role ==
                                 StridedOperand::Dimension::Depth) &&
          operand->suitsTile(ownLoops, layout, side))
        copies[side].emplace(k, *operand, slice);
      (copies[side] ? hasTensorCopies : hasThreadCopies) = true;
    }
  }
  // A consumer frees a slot only after it has got the next, so the lag must be
  // at most stages - 2.
  if (hasThreadCopies && *schedule.asyncCopies)
    lag = (schedule.stages - 1) / 2;
}

/// On a chip with fewer multiprocessors than the target has, the last
/// workgroups would start only when others end. They leave their tiles to
/// those.
Value WarpgroupContractionEmitter::countActiveWorkgroups(int64_t gridSize) {
  Value units = NVVM::SmDimOp::create(k.b, i32);
  Value perUnit =
      k.materialize(llvm::divideCeilSigned(gridSize, k.gpu.computeUnits), i32);
  Value resident = arith::MulIOp::create(k.b, units, perUnit);
  return arith::IndexCastUIOp::create(
      k.b, k.b.getIndexType(),
      arith::MinUIOp::create(k.b, resident, k.materialize(gridSize, i32)));
}

Values WarpgroupContractionEmitter::forEachOwnTile(KernelEmitter &emitter,
                                                   ValueRange inits,
                                                   TileBody body) {
  // A tile has one point of the batch loops.
  auto emitTile = [&](const IndexExpr &index, ValueRange carried) {
    KernelEmitter scope = emitter.nest();
    auto [batch, tiles] = getTiles(scope, index);
    batch.bindVector(scope, 0);
    return body(scope, tiles, carried);
  };
  if (!tileStep)
    return emitTile(firstTile, inits);
  Value begin = k.materialize(firstTile);
  Value end = k.materialize(k.captureIndex(tileCount));
  auto loop =
      scf::ForOp::create(k.b, begin, end, tileStep, inits,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  OpBuilder::InsertionGuard guard(k.b);
  k.b.setInsertionPointToEnd(loop.getBody());
  Value index = loop.getInductionVar();
  std::optional<int64_t> known = getConstantIntValue(tileCount);
  scf::YieldOp::create(
      k.b, emitTile(known ? k.withRange(index, *known) : IndexExpr::of(index),
                    loop.getRegionIterArgs()));
  return loop.getResults();
}

//===----------------------------------------------------------------------===//
// Producers
//===----------------------------------------------------------------------===//

/// `state` is the position in the ring, and the count of the slices before it
/// that this thread has yet to arrive for.
Values WarpgroupContractionEmitter::produceSlice(KernelEmitter &emitter,
                                                 const Product &product,
                                                 const Tiles &tiles,
                                                 const IndexExpr &index,
                                                 ValueRange state) {
  IndexExpr position = ring->getPosition(state[0]);
  const auto &ownCopies = tensorCopies[&product.contraction - &first];
  Tile depth(emitter, product.depth, index);
  std::vector<SliceCopy> threadCopies;
  int64_t tensorBytes = 0;
  for (unsigned side : {0, 1}) {
    SharedSlice slice = getSlice(product, side, position);
    if (ownCopies[side])
      tensorBytes += slice.lineCount * slice.lineLength * slice.elementBytes;
    else
      threadCopies.emplace_back(
          emitter, product.contraction.operands[side],
          product.isDepthMinor[side], getLoadWidth(product, side), slice,
          tiles[side], depth,
          SliceCopyOptions{schedule.producerThreads, getProducerThread()});
  }

  ring->wait(SliceRing::Empty, position);
  auto startTensorCopies = [&] {
    ring->arriveAndExpect(position, tensorBytes);
    for (unsigned side : {0, 1})
      if (ownCopies[side])
        ownCopies[side]->start(emitter, tiles[side], depth, staging,
                               getSlice(product, side, position),
                               ring->getPointer(SliceRing::Full, position));
  };
  if (hasTensorCopies)
    k.createIf(hasThreadCopies ? k.isLess(getProducerThread(), 1) : Value(),
               startTensorCopies);
  if (!hasThreadCopies)
    return {ring->getNextPosition(position), state[1]};

  for (SliceCopy &copy : threadCopies)
    copy.store(staging, *schedule.asyncCopies);
  if (*schedule.asyncCopies) {
    NVVM::CpAsyncCommitGroupOp::create(k.b);
    NVVM::CpAsyncWaitGroupOp::create(k.b, lag);
  }
  fenceAsyncProxy(k);
  IndexExpr pending = k.withRange(state[1], lag + 1);
  k.createIf(k.isLess(lag - 1, pending), [&] {
    ring->arrive(SliceRing::Full, position + (schedule.stages - lag));
  });
  return {ring->getNextPosition(position),
          k.materialize(k.clamp(pending + 1, lag + 1), i32)};
}

void WarpgroupContractionEmitter::emitProducer(KernelEmitter &emitter) {
  Values end = forEachOwnTile(
      emitter, Values(2, k.materialize(0, i32)),
      [&](KernelEmitter &point, const Tiles &tiles, ValueRange carried) {
        Values state = carried;
        for (const Contraction &c : contractions) {
          Product product = getProduct(point, c);
          state = k.createFor(product.sliceCount, state,
                              [&](const IndexExpr &i, ValueRange before) {
                                return produceSlice(point, product, tiles, i,
                                                    before);
                              });
        }
        return state;
      });
  if (lag == 0)
    return;
  NVVM::CpAsyncWaitGroupOp::create(k.b, 0);
  fenceAsyncProxy(k);
  IndexExpr position = ring->getPosition(end[0]);
  IndexExpr pending = k.withRange(end[1], lag + 1);
  for (int64_t distance = lag; distance > 0; --distance)
    k.createIf(k.isLess(distance - 1, pending), [&] {
      ring->arrive(SliceRing::Full, position + (schedule.stages - distance));
    });
}

//===----------------------------------------------------------------------===//
// Consumers
//===----------------------------------------------------------------------===//

Values WarpgroupContractionEmitter::multiplySlice(const Product &product,
                                                  const IndexExpr &position,
                                                  ValueRange accumulators) {
  SharedSlice lhs = getSlice(product, 0, position);
  SharedSlice rhs = getSlice(product, 1, position);
  size_t rowLength = accumulators.size() / layout.blocks[0];
  Values sums = accumulators;
  wgmma.fence();
  for (int64_t depth = 0; depth < layout.paddedDepth;
       depth += intrinsic.groups * intrinsic.depth) {
    WarpgroupMma::Operand columns =
        wgmma.describe(staging, rhs, subgroupOrigin[1], depth);
    for (int64_t block = 0; block < layout.blocks[0]; ++block) {
      WarpgroupMma::Operand rows = wgmma.describe(
          staging, lhs, subgroupOrigin[0] + block * intrinsic.m, depth);
      MutableArrayRef<Value> own =
          MutableArrayRef(sums).slice(block * rowLength, rowLength);
      llvm::copy(wgmma.multiplyAdd(rows, columns, own), own.begin());
    }
  }
  wgmma.commit();
  return sums;
}

/// The sums over the next `count` slices. The products of one slice run while
/// the warpgroup waits for the next, unless the ring has room for only one.
Values WarpgroupContractionEmitter::consumeSlices(const Product &product,
                                                  const IndexExpr &count,
                                                  Value &position) {
  int64_t pendingCount = schedule.stages > 1;
  auto releaseSlot = [&](Value hasSlice, const IndexExpr &at) {
    Value isFirstLane = k.isLess(k.getThread().mod(nvvm::kWarpSize), 1);
    k.createIf(k.createAnd(hasSlice, isFirstLane), [&] {
      ring->arrive(SliceRing::Empty, at + (schedule.stages - pendingCount));
    });
  };
  Values state = wgmma.fence(createZeros());
  state.push_back(position);
  state =
      k.createFor(count, state, [&](const IndexExpr &i, ValueRange carried) {
        IndexExpr at = ring->getPosition(carried.back());
        ring->wait(SliceRing::Full, at);
        Values next = multiplySlice(product, at, carried.drop_back());
        wgmma.wait(pendingCount);
        releaseSlot(k.isLess(pendingCount - 1, i), at);
        next.push_back(ring->getNextPosition(at));
        return next;
      });
  position = state.pop_back_val();
  Values sums = wgmma.wait(0, state);
  if (pendingCount != 0)
    releaseSlot(k.isLess(0, count), ring->getPosition(position));
  return sums;
}

/// Nothing may read the accumulators while a product runs, so each block of a
/// long sum is a loop of its own.
Values WarpgroupContractionEmitter::consumeProduct(const Product &product,
                                                   Value &position) {
  int64_t period = countSlicesPerBlock(product.contraction.reduce,
                                       product.depth.getTileSize(), intrinsic);
  std::optional<int64_t> known = product.sliceCount.getConstant();
  if (!isa<FloatType>(intrinsic.accumulator) || (known && *known <= 2 * period))
    return consumeSlices(product, product.sliceCount, position);

  IndexExpr blockCount = (product.sliceCount + (period - 1)).floorDiv(period);
  kernel::BlockedAccumulator totals(
      k.b, vector::CombiningKind::ADD, createZeros(),
      blockCount.getConstant().value_or(ShapedType::kDynamic),
      kernel::kBlockLength, kMaxAccumulatorLevels - 1);
  Values state = totals.getInitialState();
  state.push_back(position);
  state = k.createFor(
      blockCount, state, [&](const IndexExpr &block, ValueRange carried) {
        Value at = carried.back();
        IndexExpr count =
            known && *known % period == 0
                ? period
                : k.clamp(product.sliceCount - block * period, period + 1);
        Values sums = consumeSlices(product, count, at);
        Values next = totals.update(
            carried.drop_back(), [&] { return k.materialize(block); },
            [&](ValueRange partials) {
              return totals.combine(partials, sums);
            });
        next.push_back(at);
        return next;
      });
  position = state.pop_back_val();
  return totals.getTotals(state);
}

void WarpgroupContractionEmitter::emitConsumer(KernelEmitter &emitter) {
  forEachOwnTile(
      emitter, k.materialize(0, i32),
      [&](KernelEmitter &point, const Tiles &tiles, ValueRange carried) {
        Value position = carried[0];
        SmallVector<Values, 1> results;
        for (const Contraction &c : contractions)
          results.push_back(consumeProduct(getProduct(point, c), position));
        emitEpilogue(point, tiles, results);
        return Values{position};
      });
}

//===----------------------------------------------------------------------===//
// The kernel
//===----------------------------------------------------------------------===//

void WarpgroupContractionEmitter::emit(KernelEmitter &emitter) {
  allocateStaging();
  planCopies(emitter);
  tileCount = countTilesOnHost();
  std::optional<int64_t> known = getConstantIntValue(tileCount);
  int64_t gridSize = std::min(known.value_or(INT64_MAX), schedule.workgroups);
  k.forEachUnit(gridSize, [&](const IndexExpr &workgroup) {
    firstTile = workgroup;
    Value isActive;
    if (known != gridSize) {
      tileStep = countActiveWorkgroups(gridSize);
      isActive = k.isLess(workgroup, IndexExpr::of(tileStep));
    }
    k.createIf(isActive, [&] {
      ring.emplace(k, schedule.stages,
                   hasTensorCopies + hasThreadCopies * schedule.producerThreads,
                   schedule.threads / nvvm::kWarpSize);
      // The shuffle tells ptxas that the value is the same in all lanes, so
      // that it keeps descriptors in uniform registers.
      Values operands;
      for (const IndexExpr &operand :
           {IndexExpr(-1), k.getThread().floorDiv(nvvm::kWarpgroupSize),
            IndexExpr(0), IndexExpr(nvvm::kWarpSize - 1)})
        operands.push_back(k.materialize(operand, i32));
      IndexExpr warpgroup = k.withRange(
          NVVM::ShflOp::create(k.b, i32, operands[0], operands[1], operands[2],
                               operands[3], NVVM::ShflKind::idx, UnitAttr()),
          k.getThreadCount() / nvvm::kWarpgroupSize);
      selectSubgroupTile(warpgroup);

      auto roles = scf::IfOp::create(
          k.b, k.isLess(warpgroup, schedule.threads / nvvm::kWarpgroupSize),
          /*withElseRegion=*/true);
      OpBuilder::InsertionGuard guard(k.b);
      k.b.setInsertionPoint(roles.thenYield());
      emitConsumer(emitter);
      k.b.setInsertionPoint(roles.elseYield());
      k.createIf(hasThreadCopies ? Value() : k.isLess(getProducerThread(), 1),
                 [&] { emitProducer(emitter); });
    });
  });
}

void simt::emitWarpgroupContraction(KernelEmitter &emitter, const Nest &nest,
                                    const Schedule &schedule) {
  WarpgroupContractionEmitter(emitter.kernel, nest, schedule).emit(emitter);
}
