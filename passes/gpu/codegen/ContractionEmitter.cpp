#include "passes/gpu/codegen/ContractionEmitter.h"

#include <deque>
#include <numeric>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

ContractionEmitter::ContractionEmitter(KernelBuilder &k, const Nest &nest,
                                       const Schedule &schedule)
    : k(k), nest(nest.op), schedule(schedule),
      contractions(findContractions(nest)), first(contractions[0]),
      intrinsic(getIntrinsic(k.gpu, contractions, schedule.instruction)),
      mma(k, intrinsic), loops(first, *schedule.tile),
      layout(loops, intrinsic,
             {(*schedule.subgroupTile)[first.getEntry(0)],
              (*schedule.subgroupTile)[first.getEntry(1)]}) {
  for (unsigned side : {0, 1})
    slices[side] = {/*isDepthMinor=*/true, getElementBytes(intrinsic.input),
                    layout.padded[side], layout.paddedDepth,
                    side == 0 ? intrinsic.m : intrinsic.n};
  (shufflesResults(first, intrinsic) ? shuffledBlocks : slices[1].interleave) =
      std::max<int64_t>(schedule.vectorWidth / intrinsic.getResultRunLength(),
                        1);
}

void ContractionEmitter::allocateStaging() {
  staging = k.allocateSharedMemory(
      intrinsic.input, countSliceBuffers(schedule) * layout.sliceSize);
}

void ContractionEmitter::selectSubgroupTile(IndexExpr subgroup) {
  // Subgroups that are left over repeat the others' work, and store nothing.
  for (unsigned side : {1, 0}) {
    subgroupOrigin[side] = subgroup.mod(layout.subgroups[side]) *
                           (layout.padded[side] / layout.subgroups[side]);
    subgroup = subgroup.floorDiv(layout.subgroups[side]);
  }
}

ContractionEmitter::Product
ContractionEmitter::getProduct(KernelEmitter &emitter,
                               const Contraction &c) const {
  TiledLoops depth =
      &c == &first ? loops.depth
                   : TiledLoops(getAxes(c.reduce), loops.depth.getTileSize());
  return {c,
          depth,
          countTilesInKernel(emitter, depth),
          {c.isDepthMinor(0), c.isDepthMinor(1)},
          canVectorize(c.reduce)};
}

/// The widths are legal for the first contraction, and limits for the others.
int64_t ContractionEmitter::getLoadWidth(const Product &product,
                                         unsigned side) const {
  bool isDepthMinor = product.isDepthMinor[side];
  const TiledLoops &minor = isDepthMinor ? product.depth : loops.outer[side];
  int64_t limit = product.canVectorize ? minor.getMaxVectorLength() : 1;
  return std::gcd(std::gcd((*schedule.loadWidths)[first.getEntry(side)], limit),
                  isDepthMinor ? layout.paddedDepth : layout.padded[side]);
}

SharedSlice ContractionEmitter::getSlice(const Product &product, unsigned side,
                                         const IndexExpr &index) const {
  bool isWarpgroup = intrinsic.family == MmaIntrinsic::Family::Warpgroup;
  SharedSlice slice = slices[side];
  slice.start = index.mod(countSliceBuffers(schedule)) * layout.sliceSize +
                side * layout.padded[0] * layout.paddedDepth;
  if (!product.isDepthMinor[side]) {
    if (intrinsic.hasTransposingReads() && slice.interleave == 1) {
      slice.isDepthMinor = false;
      std::swap(slice.lineCount, slice.lineLength);
    } else if (!isWarpgroup) {
      slice.storeStride = getLoadWidth(product, side);
    }
  }
  if (isWarpgroup)
    slice.cutIntoPanels(slice.isDepthMinor
                            ? slice.lineLength
                            : slice.lineLength / layout.subgroups[side]);
  return slice;
}

//===----------------------------------------------------------------------===//
// The order of the tiles
//===----------------------------------------------------------------------===//

OpFoldResult ContractionEmitter::countTilesOnHost() {
  tileCounts = {simt::countTilesOnHost(k, loops.batch),
                simt::countTilesOnHost(k, loops.outer[0]),
                simt::countTilesOnHost(k, loops.outer[1])};
  return k.countUnits(tileCounts);
}

/// Workgroups go to the `chiplets` in turn. Gives each one consecutive tiles.
static IndexExpr gatherByChiplet(KernelBuilder &k, const IndexExpr &workgroup,
                                 int64_t count, int64_t chiplets) {
  IndexExpr chiplet = workgroup.mod(chiplets);
  IndexExpr index = chiplet * (count / chiplets) + workgroup.floorDiv(chiplets);
  if (count % chiplets == 0)
    return index;
  // The first chiplets have one more tile each.
  return k.withRange(
      k.materialize(index + k.clamp(chiplet, count % chiplets + 1)), count);
}

Indices ContractionEmitter::locateTile(IndexExpr index) {
  Indices counts;
  for (OpFoldResult count : tileCounts)
    counts.push_back(k.captureIndex(count));
  if (schedule.chiplets > 1)
    index = gatherByChiplet(k, index,
                            counts[0].getOffset() * counts[1].getOffset() *
                                counts[2].getOffset(),
                            schedule.chiplets);
  int64_t group = schedule.rowGroup;
  int64_t lastGroup = counts[1].getOffset() % group;
  if (lastGroup == 0) {
    Indices at = k.delinearize(
        index, {counts[0], counts[1].floorDiv(group), counts[2], group});
    return {at[0], at[1] * group + at[3], at[2]};
  }
  int64_t rows = counts[1].getOffset(), columns = counts[2].getOffset();
  IndexExpr inMatrix = index.mod(rows * columns);
  IndexExpr inGroup = inMatrix.mod(group * columns);
  IndexExpr firstRow = inMatrix.floorDiv(group * columns) * group;
  Value isWholeGroup = k.isLess(firstRow, rows - lastGroup);
  auto select = [&](const IndexExpr &whole, const IndexExpr &last,
                    int64_t extent) {
    Value lhs = k.materialize(whole), rhs = k.materialize(last);
    return k.withRange(arith::SelectOp::create(k.b, isWholeGroup, lhs, rhs),
                       extent);
  };
  return {
      index.floorDiv(rows * columns),
      select(firstRow + inGroup.mod(group), firstRow + inGroup.mod(lastGroup),
             rows),
      select(inGroup.floorDiv(group), inGroup.floorDiv(lastGroup), columns)};
}

std::pair<Tile, ContractionEmitter::Tiles>
ContractionEmitter::getTiles(KernelEmitter &emitter, const IndexExpr &index) {
  Indices at = locateTile(index);
  return {Tile(emitter, loops.batch, at[0]),
          Tiles{Tile(emitter, loops.outer[0], at[1]),
                Tile(emitter, loops.outer[1], at[2])}};
}

//===----------------------------------------------------------------------===//
// The epilogue
//===----------------------------------------------------------------------===//

/// Where the `index`th of a lane's results is: its block along the rows and the
/// columns, and its element. Adjacent columns have adjacent indices.
std::array<IndexExpr, 3>
ContractionEmitter::locateResult(const IndexExpr &index) const {
  int64_t run = intrinsic.getResultRunLength();
  int64_t interleave = slices[1].interleave;
  int64_t blocks = interleave * shuffledBlocks;
  Indices at =
      kernel::delinearize(index, {layout.blocks[0], layout.blocks[1] / blocks,
                                  intrinsic.getResultsPerLane() / run,
                                  shuffledBlocks, run, interleave});
  return {at[0], at[1] * blocks + at[3] + at[5], at[2] * run + at[4]};
}

Values ContractionEmitter::orderResults(ArrayRef<Value> sums) const {
  Values results;
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    auto [row, column, element] = locateResult(i);
    int64_t block = row.getOffset() * layout.blocks[1] + column.getOffset();
    results.push_back(
        sums[block * intrinsic.getResultsPerLane() + element.getOffset()]);
  }
  return results;
}

/// The row and the column in the tile of the `index`th result.
std::array<IndexExpr, 2>
ContractionEmitter::getResultOffsets(const IndexExpr &index) const {
  std::array<IndexExpr, 3> at = locateResult(index);
  std::array<IndexExpr, 2> offsets = mma.getResultPosition(at[2]);
  if (shuffledBlocks > 1) {
    IndexExpr lane = k.getThread().mod(4);
    offsets[1] = lane.mod(shuffledBlocks) * intrinsic.n +
                 lane.floorDiv(shuffledBlocks) * schedule.vectorWidth;
  }
  for (unsigned side : {0, 1})
    offsets[side] = subgroupOrigin[side] +
                    slices[side].getOffset(
                        at[side] * slices[side].linesPerBlock + offsets[side]);
  return offsets;
}

/// Each of `count` adjacent lanes has a pair of columns from each of `count`
/// blocks. Transposes these, so that it has all pairs from one block.
static void shuffleResults(KernelBuilder &k, MutableArrayRef<Value> values,
                           int64_t count) {
  for (int64_t distance = 1; distance < count; distance *= 2) {
    Value isLower = k.isLess(k.getThread().mod(2 * distance), distance);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      if (i & (2 * distance))
        continue;
      Value &low = values[i], &high = values[i + 2 * distance];
      Value received = k.exchange(
          arith::SelectOp::create(k.b, isLower, high, low), distance);
      low = arith::SelectOp::create(k.b, isLower, low, received);
      high = arith::SelectOp::create(k.b, isLower, received, high);
    }
  }
}

/// Run `index` of each of `lists`, for an `index` from `begin` to `end`. A run
/// has `length` values. Registers cannot be indexed, so this is a binary
/// search.
static Values selectRuns(KernelBuilder &k, ArrayRef<Values> lists,
                         int64_t length, const IndexExpr &index, int64_t begin,
                         int64_t end) {
  Values values;
  for (ArrayRef<Value> list : lists)
    llvm::append_range(values, list.slice(begin * length, length));
  if (begin + 1 == end)
    return values;
  int64_t middle = std::midpoint(begin, end);
  auto branch = scf::IfOp::create(k.b, ValueRange(values).getTypes(),
                                  k.isLess(index, middle),
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(k.b);
  k.b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(k.b, selectRuns(k, lists, length, index, begin, middle));
  k.b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(k.b, selectRuns(k, lists, length, index, middle, end));
  return branch.getResults();
}

void ContractionEmitter::emitEpilogue(KernelEmitter &emitter,
                                      const Tiles &tiles,
                                      ArrayRef<Values> accumulators) {
  auto results = llvm::map_to_vector(
      accumulators, [&](const Values &sums) { return orderResults(sums); });
  int64_t count = std::ssize(results[0]);
  int64_t width = schedule.vectorWidth;
  int64_t unroll = std::gcd(schedule.epilogueUnroll * width, count);
  // The back end cannot move a load past a store that may alias it, and would
  // wait for each vector's loads in turn.
  auto earlyLoads = llvm::filter_to_vector(
      nest.getBody()->getOps<kernel::LoadOp>(), [&](kernel::LoadOp load) {
        return unroll > width && canRunFirst(load) &&
               llvm::none_of(Slice(load, nest).ops,
                             llvm::IsaPred<kernel::ReduceOp>);
      });
  auto emitVectors = [&](const IndexExpr &start, ValueRange sums) {
    std::deque<KernelEmitter> rows, vectors;
    Values areInside;
    for (int64_t i = 0; i < unroll; i += width) {
      auto [row, column] = getResultOffsets(start + i);
      Value hasRow = tiles[0].contains(row);
      areInside.push_back(k.createAnd(hasRow, tiles[1].contains(column)));
      KernelEmitter &line = rows.emplace_back(emitter.nest());
      if (earlyLoads.empty())
        tiles[0].bindVector(line, row);
      else
        tiles[0].bindClamped(line, row);
      KernelEmitter &points = vectors.emplace_back(line.nest(width));
      if (earlyLoads.empty())
        tiles[1].bindVector(points, column);
      else
        tiles[1].bindClamped(points, column, /*isVector=*/true);
      for (Operation *load : earlyLoads)
        points.emit(load);
    }
    for (auto [index, points] : llvm::enumerate(vectors)) {
      k.createIf(areInside[index], [&] {
        for (auto [n, c] : llvm::enumerate(contractions)) {
          Values totals = points.get(c.reduce.getInit());
          for (auto [i, total] : llvm::enumerate(totals))
            total = vector::makeArithReduction(
                k.b, c.reduce.getLoc(), c.reduce.getKind(), total,
                sums[n * unroll + index * width + i]);
          points.bind(c.reduce, totals);
        }
        points.emit(*nest.getBody());
      });
    }
  };
  int64_t usedThreads =
      layout.subgroups[0] * layout.subgroups[1] * intrinsic.lanes;
  k.createIf(k.isLess(k.getThread(), usedThreads), [&] {
    k.createFor(count / unroll, [&](const IndexExpr &step) {
      Values sums = selectRuns(k, results, unroll, step, 0, count / unroll);
      shuffleResults(k, sums, shuffledBlocks);
      emitVectors(step * unroll, sums);
    });
  });
}
