// Tiles a contraction for the caches. The default, one register tile at a time
// over the whole reduction, is best unless a case of `Blocking` applies.

#include "passes/cpu/schedule/Choose.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

/// A block of up to `limit` steps, which divides `extent` and fills whole
/// vectors if there is one.
static int64_t chooseBlockLength(int64_t extent, int64_t limit) {
  for (int64_t multiple : {8, 2})
    for (int64_t length = llvm::alignDown(limit, multiple); 2 * length > limit;
         length -= multiple)
      if (extent % length == 0)
        return length;
  return limit > 1 ? llvm::alignDown(limit, 2) : 1;
}

namespace {
enum class Blocking : uint8_t {
  None,
  /// The scalar operand is converted, or has many short rows. A block of its
  /// rows stays in cache while each panel of the vector operand passes over it.
  ResidentRows,
  /// Few rows reuse a large vector operand. Short, wide blocks read it in runs
  /// that the hardware prefetches.
  Streamed,
  /// Blocks of both operands are packed, and stay in the L2 cache.
  PackedBlocks,
};

/// The parallel loops that only one operand varies with. The first is that of
/// the register tile.
struct OperandLoops {
  double estimateCount() const {
    return llvm::product_of(llvm::map_range(ivs, estimateExtent), 1.0);
  }

  SmallVector<Value> ivs;
  /// The register tile's extent.
  int64_t granule = 1;
};

class BlockChooser {
public:
  BlockChooser(const Member &main, const RegisterTile &tile,
               int64_t dotProductLength, const Target &target)
      : nest(main.nest), tile(tile), target(target), dependence(nest),
        reduce(tile.contraction.reduce),
        vectors(tile.contraction.loads[tile.vectorFactor]),
        scalars(tile.contraction.loads[1 - tile.vectorFactor]),
        rows(getOperandLoops(vectors, tile.rows, tile.rowStep)),
        columns(getOperandLoops(scalars, tile.columns, tile.columnStep)),
        depth(estimateCount(reduce.getStaticExtents())),
        packedBytes(getElementBytes(reduce.getType()) / dotProductLength),
        usesDotProducts(dotProductLength > 1) {
    for (Value iv : nest.getBody()->getArguments()) {
      if (!llvm::is_contained(rows.ivs, iv) &&
          !llvm::is_contained(columns.ivs, iv)) {
        batches.push_back(iv);
        batchCount *= estimateExtent(iv);
      }
    }
  }

  std::optional<CacheBlocks> choose(bool hasConstantPanel) {
    constexpr int64_t kMaxUnpackedRows = 8;
    CacheBlocks blocks;
    // Rows are outside columns, so that they are packed once.
    blocks.order = batches;
    for (const OperandLoops *loops : {&rows, &columns})
      for (Value iv : nest.getBody()->getArguments())
        if (llvm::is_contained(loops->ivs, iv))
          blocks.order.push_back(iv);
    switch (classify(hasConstantPanel)) {
    case Blocking::None:
      return std::nullopt;
    case Blocking::ResidentRows: {
      double rowCount = std::max<double>(
          convertsScalars() ? kMinResidentRows : 0, countResidentRows());
      double instructions = std::min(rowCount, rows.estimateCount()) * depth *
                            tile.columnStep.unroll;
      chooseParallelSizes(
          blocks, rowCount,
          columns.granule *
              std::max(std::ceil(target.minTileInstructions / instructions),
                       1.0));
      return blocks;
    }
    case Blocking::Streamed: {
      bool packs = usesDotProducts || rows.estimateCount() > kMaxUnpackedRows;
      blocks.packs[tile.vectorFactor] = packs;
      // Narrow rows are contiguous, and a block of them stays in the L1 cache.
      double rowBytes =
          (rows.estimateCount() + columns.estimateCount()) * packedBytes;
      cutReduction(
          packs ? 64 : std::max<int64_t>(16, target.l1Bytes / (2 * rowBytes)),
          blocks);
      chooseParallelSizes(blocks, kMaxStreamedRows, packs ? 512 : 2048);
      return blocks;
    }
    case Blocking::PackedBlocks: {
      blocks.packs[1 - tile.vectorFactor] = true;
      cutReduction(std::max<int64_t>(target.blockRowBytes / packedBytes, 2),
                   blocks);
      double columnCount =
          std::min<int64_t>(target.l2Bytes / (2 * target.blockRowBytes), 512);
      chooseParallelSizes(blocks, 512, columnCount);
      return blocks;
    }
    }
    llvm_unreachable("unknown blocking");
  }

private:
  /// With fewer rows, packing each panel again would cost over a twentieth.
  static constexpr int64_t kMinResidentRows = 256;
  static constexpr int64_t kMaxStreamedRows = 32;

  bool convertsScalars() const {
    return tile.contraction.factors[1 - tile.vectorFactor].getDefiningOp() !=
           scalars;
  }

  double countResidentRows() const {
    return target.l2Bytes / (2 * depth * packedBytes);
  }

  OperandLoops getOperandLoops(LoadOp other, Value first, LoopStep step) {
    OperandLoops loops;
    if (first)
      loops = {{first}, step.getElements()};
    for (Value iv : llvm::reverse(nest.getBody()->getArguments()))
      if (iv != first && !(dependence.of(Access(other)) & dependence.of(iv)))
        loops.ivs.push_back(iv);
    return loops;
  }

  double getStrideBytes(LoadOp load, Value iv) const {
    return std::abs(dependence.getStride(getAddress(load), iv).value_or(0)) *
           getElementBytes(load.getType());
  }

  Blocking classify(bool hasConstantPanel) {
    constexpr double kLineBytes = 64, kMinRunBytes = 1024, kMinLength = 16;
    constexpr double kMinProducts = 1 << 16;
    Value step = reduce.getBody()->getArguments().back();
    double rowCount = rows.estimateCount();
    double columnCount = columns.estimateCount();
    double vectorBytes = getElementBytes(vectors.getType());
    double runBytes = estimateExtent(tile.columns) * vectorBytes;
    double panelsBytes = depth * columnCount * vectorBytes;
    bool isReadAgain = rowCount > rows.granule || columnCount > columns.granule;
    if (!hasConstantPanel && rowCount <= kMaxStreamedRows &&
        getStrideBytes(vectors, tile.columns) == vectorBytes &&
        (runBytes >= kMinRunBytes
             ? panelsBytes > 4 * target.l2Bytes
             : isReadAgain && getStrideBytes(vectors, step) == runBytes &&
                   panelsBytes > target.l2Bytes))
      return Blocking::Streamed;
    if (!tile.rows)
      return Blocking::None;

    // Read across memory, each scalar would take a cache miss.
    double scalarBytes = rowCount * depth * getElementBytes(scalars.getType());
    // What is read again and again needs to exceed the cache by less.
    if (columnCount > columns.granule && 2 * scalarBytes > target.l2Bytes)
      scalarBytes *= batchCount;
    if (getStrideBytes(scalars, step) >= kLineBytes &&
        estimateExtent(step) >= kMinLength && scalarBytes > 2 * target.l2Bytes)
      return Blocking::PackedBlocks;
    // A panel of two vectors over the whole reduction would leave the cache.
    if (rowCount > kMaxStreamedRows && columnCount > columns.granule &&
        depth * 2 * target.vectorBytes > target.l2Bytes)
      return Blocking::PackedBlocks;
    if (columnCount <= columns.granule ||
        rowCount * columnCount * depth < kMinProducts)
      return Blocking::None;
    if (!convertsScalars())
      return reduce.getStaticExtents().size() == 1 &&
                     rowCount > 8 * countResidentRows() &&
                     2 * countResidentRows() >= kMinResidentRows
                 ? Blocking::ResidentRows
                 : Blocking::None;
    return std::min<double>(rowCount, kMinResidentRows) * depth * packedBytes <=
                   target.maxPanelBytes
               ? Blocking::ResidentRows
               : Blocking::PackedBlocks;
  }

  /// Cuts the reduction into blocks of about `count` steps.
  void cutReduction(int64_t count, CacheBlocks &blocks) {
    for (Value iv : llvm::reverse(reduce.getBody()->getArguments())) {
      int64_t extent = std::max<int64_t>(*getLoopExtent(iv), 1);
      if (2 * extent > 3 * count)
        blocks.sizes[iv] = chooseBlockLength(extent, count);
      count = std::max<int64_t>(count / extent, 1);
    }
  }

  /// Cuts `loops` into equal tiles of about `count` points. Gives how many.
  static double cutLoops(const OperandLoops &loops, double count,
                         CacheBlocks &blocks) {
    double tileCount = 1;
    int64_t granule = loops.granule;
    for (Value iv : loops.ivs) {
      double extent = estimateExtent(iv);
      double size = std::max<double>(std::floor(count), granule);
      if (ShapedType::isStatic(*getLoopExtent(iv)) && size > granule)
        size = std::ceil(extent / std::max(std::round(extent / size), 1.0));
      size = blocks.sizes[iv] = llvm::alignTo(std::max(size, 1.0), granule);
      tileCount *= std::ceil(extent / size);
      count /= std::clamp(extent, 1.0, size);
      granule = 1;
    }
    return tileCount;
  }

  /// Shrinks the tile until the threads get equal shares.
  void chooseParallelSizes(CacheBlocks &blocks, double rowCount,
                           double columnCount) {
    constexpr double kMinEfficiency = 0.9, kShrinkFactor = 0.8;
    constexpr int64_t kMinGranules = 4;
    for (Value iv : batches)
      blocks.sizes[iv] = 1;
    rowCount = std::min(rowCount, rows.estimateCount());
    columnCount = std::min(columnCount, columns.estimateCount());
    while (true) {
      double tileCount = batchCount * cutLoops(rows, rowCount, blocks);
      tileCount *= cutLoops(columns, columnCount, blocks);
      double share = tileCount / target.coreCount;
      if (share >= kMinEfficiency * std::ceil(share))
        return;
      bool cutsRows = rowCount > kMinGranules * rows.granule;
      bool cutsColumns = columnCount > columns.granule;
      if (!cutsRows && !cutsColumns)
        return;
      (cutsRows && (!cutsColumns || rowCount >= columnCount) ? rowCount
                                                             : columnCount) *=
          kShrinkFactor;
    }
  }

  ParallelOp nest;
  const RegisterTile &tile;
  const Target &target;
  Dependence dependence;
  ReduceOp reduce;
  LoadOp vectors, scalars;
  OperandLoops rows, columns;
  SmallVector<Value> batches;
  double batchCount = 1, depth;
  int64_t packedBytes;
  bool usesDotProducts;
};
} // namespace

bool hlo::cpu::mayNeedCacheBlocks(const Contraction &contraction,
                                  const Target &target) {
  ArrayRef<int64_t> extents = ReduceOp(contraction.reduce).getStaticExtents();
  if (extents.empty() || ShapedType::isDynamicShape(extents))
    return false;
  return llvm::any_of(llvm::seq(2), [&](int factor) {
    LoadOp load = contraction.loads[factor];
    return contraction.factors[factor] != load ||
           estimateCount(Access(load).getType().getShape()) *
                   getElementBytes(load.getType()) >
               2 * target.l2Bytes;
  });
}

std::optional<CacheBlocks> hlo::cpu::chooseCacheBlocks(const Member &main,
                                                       const RegisterTile &tile,
                                                       int64_t dotProductLength,
                                                       bool hasConstantPanel,
                                                       const Target &target) {
  return BlockChooser(main, tile, dotProductLength, target)
      .choose(hasConstantPanel);
}
