// What all pipelines of a contraction share: the order of the tiles, the layout
// of the slices and the epilogue.

#ifndef HLO_PASSES_GPU_CODEGEN_CONTRACTIONEMITTER_H
#define HLO_PASSES_GPU_CODEGEN_CONTRACTIONEMITTER_H

#include "passes/gpu/codegen/MmaEmitter.h"
#include "passes/gpu/codegen/SliceCopy.h"

namespace mlir::hlo::simt {

class ContractionEmitter {
protected:
  ContractionEmitter(KernelBuilder &k, const Nest &nest,
                     const Schedule &schedule);

  /// One contraction of the nest, with the loops of its sum.
  struct Product {
    const Contraction &contraction;
    TiledLoops depth;
    IndexExpr sliceCount;
    std::array<bool, 2> isDepthMinor;
    bool canVectorize;
  };
  using Tiles = std::array<Tile, 2>;

  void allocateStaging();
  void selectSubgroupTile(IndexExpr subgroup);
  Product getProduct(KernelEmitter &emitter, const Contraction &c) const;
  /// Where the `index`th slice of an operand is.
  SharedSlice getSlice(const Product &product, unsigned side,
                       const IndexExpr &index) const;
  int64_t getLoadWidth(const Product &product, unsigned side) const;

  OpFoldResult countTilesOnHost();
  /// The `index`th of those tiles: its batch, and its rows and columns.
  std::pair<Tile, Tiles> getTiles(KernelEmitter &emitter,
                                  const IndexExpr &index);

  /// Runs the rest of the nest. For each contraction, `accumulators` has this
  /// lane's results of each block, in row-major order.
  void emitEpilogue(KernelEmitter &emitter, const Tiles &tiles,
                    ArrayRef<Values> accumulators);

  KernelBuilder &k;
  kernel::ParallelOp nest;
  const Schedule &schedule;
  SmallVector<Contraction, 1> contractions;
  const Contraction &first;
  MmaIntrinsic intrinsic;
  MmaEmitter mma;
  ContractionLoops loops;
  TileLayout layout;
  /// The first row and column of this thread's subgroup tile.
  std::array<IndexExpr, 2> subgroupOrigin;
  Value staging;

private:
  /// Its indices along the batch, the rows and the columns.
  Indices locateTile(IndexExpr index);
  std::array<IndexExpr, 3> locateResult(const IndexExpr &index) const;
  Values orderResults(ArrayRef<Value> sums) const;
  std::array<IndexExpr, 2> getResultOffsets(const IndexExpr &index) const;

  /// The layouts of depth-minor slices, which also order the results.
  std::array<SharedSlice, 2> slices;
  /// The adjacent blocks among which lanes exchange their results.
  int64_t shuffledBlocks = 1;
  std::array<OpFoldResult, 3> tileCounts;
};

/// For a schedule with `producer_threads`. It is all of its kernel.
void emitWarpgroupContraction(KernelEmitter &emitter, const Nest &nest,
                              const Schedule &schedule);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_CONTRACTIONEMITTER_H
