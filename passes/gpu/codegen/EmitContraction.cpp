// Dots and convolutions. A workgroup computes a tile of sums, in registers,
// from slices of both operands that it stages in shared memory. An operand is
// any expression, so padding, transposes and conversions cost no buffer.

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "passes/fusion/BlockedAccumulator.h"
#include "passes/gpu/codegen/ContractionEmitter.h"
#include "passes/gpu/codegen/Emitters.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

namespace {
/// All threads both copy and multiply, and meet at barriers.
class SubgroupContractionEmitter : ContractionEmitter {
public:
  SubgroupContractionEmitter(KernelBuilder &k, const Nest &nest,
                             const Schedule &schedule)
      : ContractionEmitter(k, nest, schedule),
        lag(*schedule.asyncCopies || schedule.stages <= 2
                ? schedule.stages - 1
                : schedule.stages - 2) {}
  void emit(KernelEmitter &emitter);

private:
  Values multiplySlices(const Product &product, const IndexExpr &index,
                        ValueRange accumulators);
  Values emitIteration(KernelEmitter &emitter, const Product &product,
                       const Tiles &tiles, const IndexExpr &index,
                       ValueRange accumulators);
  Values emitMainLoop(KernelEmitter &emitter, const Product &product,
                      const Tiles &tiles);

  /// The iterations from a slice's loads to its multiplication.
  int64_t lag;
};
} // namespace

Values SubgroupContractionEmitter::multiplySlices(const Product &product,
                                                  const IndexExpr &index,
                                                  ValueRange accumulators) {
  auto multiplyStep = [&](const IndexExpr &step, Values &partials) {
    IndexExpr depthOffset = step * (layout.readLength * intrinsic.groups);
    // By side, block and instruction.
    std::array<std::vector<SmallVector<Values>>, 2> fragments;
    for (unsigned side : {0, 1}) {
      SharedSlice slice = getSlice(product, side, index);
      for (int64_t block = 0; block < layout.blocks[side]; ++block)
        fragments[side].push_back(mma.loadFragments(
            staging, slice, side,
            subgroupOrigin[side] + block * slice.linesPerBlock, depthOffset,
            layout.readLength));
    }
    for (int64_t n = 0; n < layout.readLength / intrinsic.depth; ++n)
      for (auto [i, partial] : llvm::enumerate(partials))
        partial = mma.createMultiplyAdd(fragments[0][i / layout.blocks[1]][n],
                                        fragments[1][i % layout.blocks[1]][n],
                                        partial);
  };
  return k.createFor(layout.readCount / schedule.unroll, accumulators,
                     [&](const IndexExpr &i, ValueRange carried) {
                       Values partials = carried;
                       for (int64_t j = 0; j < schedule.unroll; ++j)
                         multiplyStep(i * schedule.unroll + j, partials);
                       return partials;
                     });
}

/// Starts to copy slice `index`, and multiplies the one `lag` before it while
/// the loads are in flight.
Values SubgroupContractionEmitter::emitIteration(KernelEmitter &emitter,
                                                 const Product &product,
                                                 const Tiles &tiles,
                                                 const IndexExpr &index,
                                                 ValueRange accumulators) {
  int64_t bufferCount = countSliceBuffers(schedule);
  Tile depth(emitter, product.depth,
             lag == 0 ? index : k.clamp(index, product.sliceCount));
  std::vector<SliceCopy> copies;
  auto startCopies = [&] {
    for (unsigned side : {0, 1})
      copies.emplace_back(
          emitter, product.contraction.operands[side],
          product.isDepthMinor[side], getLoadWidth(product, side),
          getSlice(product, side, index), tiles[side], depth,
          SliceCopyOptions{.usesBufferLoads = schedule.bufferLoads == true});
  };
  auto storeCopies = [&] {
    for (SliceCopy &copy : copies)
      copy.store(staging, *schedule.asyncCopies);
  };
  auto multiply = [&] {
    // Only the index's remainder counts, so it need not become negative.
    IndexExpr earlier = index + (bufferCount - lag);
    return k.createIf(
        lag == 0 ? Value() : k.isLess(lag - 1, index),
        [&] { return multiplySlices(product, earlier, accumulators); },
        accumulators);
  };

  Values next;
  if (*schedule.asyncCopies) {
    k.createIf(k.isLess(index, product.sliceCount), [&] {
      startCopies();
      storeCopies();
    });
    NVVM::CpAsyncCommitGroupOp::create(k.b);
    if (lag != 0)
      next = multiply();
    NVVM::CpAsyncWaitGroupOp::create(k.b, std::max<int64_t>(lag - 1, 0));
  } else {
    startCopies();
    if (lag != 0) {
      mma.pinEarlierLoads();
      next = multiply();
      if (bufferCount == 1)
        k.barrier();
    }
    storeCopies();
  }
  k.barrier();
  if (lag == 0) {
    next = multiply();
    k.barrier();
  }
  return next;
}

Values SubgroupContractionEmitter::emitMainLoop(KernelEmitter &emitter,
                                                const Product &product,
                                                const Tiles &tiles) {
  IndexExpr iterationCount = product.sliceCount + lag;
  // A dynamic sum may be empty, and then has no slice to load.
  if (Value hasSlices = lag == 0 ? Value() : k.isLess(0, product.sliceCount)) {
    Value count = k.materialize(iterationCount);
    iterationCount = IndexExpr::of(Value(
        arith::SelectOp::create(k.b, hasSlices, count, k.materialize(0))));
  }
  kernel::BlockedAccumulator accumulator(
      k.b, vector::CombiningKind::ADD,
      Values(layout.blocks[0] * layout.blocks[1], mma.createZeros()),
      product.sliceCount.getConstant().value_or(ShapedType::kDynamic),
      countSlicesPerBlock(product.contraction.reduce,
                          product.depth.getTileSize(), intrinsic),
      kMaxAccumulatorLevels);
  return accumulator.getTotals(k.createFor(
      iterationCount, accumulator.getInitialState(),
      [&](const IndexExpr &i, ValueRange state) {
        return accumulator.update(
            state, [&] { return k.materialize(i); },
            [&](ValueRange partials) {
              return emitIteration(emitter, product, tiles, i, partials);
            });
      }));
}

void SubgroupContractionEmitter::emit(KernelEmitter &emitter) {
  allocateStaging();
  selectSubgroupTile(k.getThread().floorDiv(intrinsic.lanes));
  k.forEachUnit(countTilesOnHost(), [&](const IndexExpr &index) {
    auto [batch, tiles] = getTiles(emitter, index);
    k.createFor(loops.batch.getTileSize(), [&](const IndexExpr &offset) {
      k.createIf(batch.contains(offset), [&] {
        KernelEmitter point = emitter.nest();
        batch.bindVector(point, offset);
        SmallVector<Values, 1> results;
        for (const Contraction &c : contractions) {
          Values &sums = results.emplace_back();
          for (Value block : emitMainLoop(point, getProduct(point, c), tiles))
            sums.append(mma.unpackResults(block));
        }
        emitEpilogue(point, tiles, results);
      });
    });
  });
  k.deallocateSharedMemory(staging);
}

void simt::emitContraction(KernelEmitter &emitter, const Nest &nest,
                           const Schedule &schedule) {
  if (schedule.producerThreads)
    return emitWarpgroupContraction(emitter, nest, schedule);
  SubgroupContractionEmitter(emitter.kernel, nest, schedule).emit(emitter);
}
