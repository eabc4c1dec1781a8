// Tiles the reduction of a matrix that is read from memory once.

#include "passes/cpu/schedule/Choose.h"

#include "passes/fusion/Streams.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

/// Tiles of one point of the loops before the last, but for those that reuse
/// the matrix. Gives their count.
static int64_t cutOuterLoops(ParallelOp nest, LoadOp load,
                             CacheBlocks &blocks) {
  blocks.packs = {false, false};
  llvm::append_range(blocks.order, nest.getBody()->getArguments());
  Address address = getAddress(load);
  int64_t tileCount = 1;
  for (Value iv : ArrayRef(blocks.order).drop_back()) {
    if (address.getStride(iv) != 0) {
      blocks.sizes[iv] = 1;
      tileCount *= *getLoopExtent(iv);
    }
  }
  return tileCount;
}

/// One step of all streams at a time, along whole rows.
static CacheBlocks tileColumnSums(ParallelOp nest, StreamedMatrix matrix,
                                  const Target &target) {
  constexpr int64_t kColumnGranule = 64;
  CacheBlocks blocks;
  int64_t rowTileCount = cutOuterLoops(nest, matrix.load, blocks);
  blocks.sizes[matrix.reduce.getBody()->getArgument(0)] = 1;
  // The accumulators stay in the L2 cache, and each core gets a tile.
  int64_t columnCount = nest.getStaticExtents().back();
  int64_t columnTileCount = std::max(
      llvm::divideCeilSigned(target.coreCount, rowTileCount),
      llvm::divideCeilSigned(8 * columnCount * matrix.reuseCount *
                                 getElementBytes(matrix.reduce.getType()),
                             target.l2Bytes));
  blocks.sizes[blocks.order.back()] = llvm::alignTo(
      llvm::divideCeilSigned(columnCount, columnTileCount), kColumnGranule);
  return blocks;
}

/// Long tiles, over which the emitter spreads the unrolled rows.
static std::optional<CacheBlocks>
tileRowSums(ParallelOp nest, StreamedMatrix matrix, const Target &target) {
  constexpr int64_t kStreamBytes = 64 << 10;
  Dependence dependence(nest);
  Value column = matrix.reduce.getBody()->getArgument(0);
  if (!dependence.canJam(column) ||
      !llvm::all_of(nest.getBody()->getArguments(),
                    [&](Value iv) { return dependence.canJam(iv); }))
    return std::nullopt;
  CacheBlocks blocks;
  int64_t outerTileCount = cutOuterLoops(nest, matrix.load, blocks);
  Value row = blocks.order.back();
  for (Value iv : ArrayRef(blocks.order).drop_back())
    if (!blocks.sizes.contains(iv))
      blocks.steps[iv].unroll = *getLoopExtent(iv);
  // A stream needs a register for its vector, and one for each reuse of it.
  int64_t streamCount = std::clamp<int64_t>(
      (target.registerCount - 1) / (matrix.reuseCount + 1), 1, kStreamCount);
  int64_t rowCount = *getLoopExtent(row);
  if (rowCount < streamCount)
    return std::nullopt;
  blocks.steps[row].unroll = streamCount;
  blocks.steps[column].lanes =
      chooseLanes(nest, column, target, LoopConstraints());

  int64_t bytes = rowCount * *getLoopExtent(column) *
                  getElementBytes(matrix.load.getType());
  int64_t tileCount =
      llvm::alignTo(llvm::divideCeilSigned(bytes, streamCount * kStreamBytes),
                    llvm::divideCeilSigned(target.coreCount, outerTileCount));
  blocks.sizes[row] =
      streamCount *
      std::min(llvm::divideCeilSigned(rowCount, tileCount * streamCount),
               rowCount / streamCount);
  return blocks;
}

std::optional<CacheBlocks> hlo::cpu::chooseStreamBlocks(ParallelOp nest,
                                                        const Target &target) {
  if (std::optional<StreamedMatrix> matrix = findStreamedRows(nest))
    return tileRowSums(nest, *matrix, target);
  std::optional<StreamedMatrix> matrix = findInterleavedMatrix(nest);
  if (!matrix || !LaunchRewriter::findHoistingConflict(matrix->reduce).empty())
    return std::nullopt;
  return tileColumnSums(nest, *matrix, target);
}
