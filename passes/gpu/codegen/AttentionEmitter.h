// Attention. A workgroup keeps a tile of rows and streams the keys through
// shared memory. For each tile of keys it computes the scores, runs the nest's
// own scalar code on them in registers, and adds them to the rows' reductions.

#ifndef HLO_PASSES_GPU_CODEGEN_ATTENTIONEMITTER_H
#define HLO_PASSES_GPU_CODEGEN_ATTENTIONEMITTER_H

#include "passes/gpu/codegen/MmaEmitter.h"
#include "passes/gpu/codegen/SliceCopy.h"
#include "passes/gpu/codegen/WarpgroupMma.h"
#include "passes/gpu/schedule/AttentionSchedules.h"

#include <deque>

namespace mlir::hlo::simt {

/// A factor of one of the products, on its way to shared memory. Its `outer`
/// loops are the rows, the keys or the columns.
struct StagedOperand {
  Value value;
  TiledLoops outer, depth;
  bool isDepthMinor;
  int64_t loadWidth;
  SharedSlice slice;
};

/// The tiles of keys that a workgroup visits, as i32: first `denseCount` from
/// `denseFirst` on, which need no mask, and then the rest of `count` from
/// `first` on.
struct KeyTiles {
  Value first, count, denseFirst, denseCount;
};

/// What the loop over the keys carries.
struct RowState {
  Values flatten() const;
  RowState withValues(ValueRange values) const;

  /// For each reduction: the blocks of the product, and for any other a value
  /// for each of the lane's rows.
  SmallVector<Values, 3> totals;
  Values shifts;
  /// Where the layout delays the product, the registers of its lhs.
  Values weights;
};

class AttentionEmitter {
public:
  AttentionEmitter(KernelBuilder &k, const kernel::Attention &attention,
                   const Schedule &schedule);
  void emit(KernelEmitter &emitter);

private:
  /// A lane's values: by block of rows, step along the depth, and register.
  using Fragments = std::vector<SmallVector<Values>>;

  StagedOperand describeOperand(Value value, TiledLoops outer, TiledLoops depth,
                                int64_t linesPerBlock, int64_t interleave,
                                int64_t start) const;
  SharedSlice getKeySlice(const StagedOperand &operand,
                          const IndexExpr &step) const;
  SliceCopy startCopy(KernelEmitter &emitter, const StagedOperand &operand,
                      const IndexExpr &tile, const IndexExpr &step);
  SliceCopy startKeyCopy(KernelEmitter &emitter, const StagedOperand &operand,
                         const KeyTiles &tiles, const IndexExpr &step);
  bool isCopiedThroughRegisters(const StagedOperand &operand) const {
    return !isAsync || operand.isDepthMinor != operand.slice.isDepthMinor;
  }
  void waitForCopies(int64_t pendingCount);
  void stageRows(KernelEmitter &emitter, const IndexExpr &rowTileIndex);
  KernelEmitter startKeyValues(KernelEmitter &emitter, const IndexExpr &tile);
  void storeKeyValues(KernelEmitter &points, const IndexExpr &step);

  size_t getProductIndex() const {
    return llvm::find(attention.reductions, attention.product) -
           attention.reductions.begin();
  }
  int64_t getRowsPerLane() const { return rowBlocks * layout.rowsPerBlock; }
  int64_t countColumnsPerLane(int64_t extent) const {
    return extent / intrinsic.n * layout.columnsPerBlock;
  }
  IndexExpr getRowOffset(int64_t row) const;
  IndexExpr getColumnOffset(int64_t column, int64_t interleave) const;
  Values unpackBlocks(ValueRange blocks, int64_t interleave) const;
  Value combine(vector::CombiningKind kind, Value lhs, Value rhs) const;
  Value combineAcrossLanes(vector::CombiningKind kind, Value value) const;
  bool hasFastExponential() const;
  void findDenseScale();
  Value createExponential(Value exponent, double scale = 1) const;

  void multiply(function_ref<Fragments(const IndexExpr &)> getLhs,
                const SharedSlice &rhs, AttentionLayout::Depth depth,
                Values &blocks);
  Fragments loadRowFragments(Value buffer, const SharedSlice &slice,
                             const IndexExpr &first, int64_t length) const;
  Values computeScores(unsigned index, const IndexExpr &step);
  Values startWarpgroupProduct(
      function_ref<WarpgroupMma::Operand(int64_t, int64_t)> getLhs,
      const SharedSlice &rhs, int64_t depth, Values sums);
  SmallVector<Values, 2> createScoreAccumulators() const;
  Values startScores(unsigned index, const IndexExpr &step, Values zeros);
  Values startWeightedSum(ValueRange weights, const IndexExpr &step,
                          ValueRange blocks);
  Values packBlocks(ValueRange elements) const;
  Values packWeightRegisters(ValueRange weights) const;
  void scaleRows(Values &blocks, ValueRange factors) const;
  Value roundWeights(ValueRange weights) const;
  Value getUnroundedWeight() const;
  Fragments packWeights(ValueRange weights, int64_t first) const;
  Values addWeightedValues(Values weights, const IndexExpr &step,
                           ValueRange factors, Values blocks);

  void bindKeys(KernelEmitter &points, const IndexExpr &tile,
                const IndexExpr &step, bool isDense);
  Values getTerms(KernelEmitter &points, Value term, vector::CombiningKind kind,
                  ValueRange isInside);
  Values reduceRows(vector::CombiningKind kind, ValueRange terms) const;
  Values getShifts(KernelEmitter &rows, ValueRange maxima) const;
  RowState addKeyTile(KernelEmitter &emitter, KernelEmitter &rows,
                      const IndexExpr &tile, const IndexExpr &step,
                      bool isDense, RowState state);

  Value createI32(int64_t value) const {
    return arith::ConstantIntOp::create(b, value, 32);
  }
  Value markUniform(Value value) const;
  Value reduceRowBound(KernelEmitter &emitter, const Tile &rowTile, Value bound,
                       vector::CombiningKind kind);
  KeyTiles findKeyTiles(KernelEmitter &emitter, const Tile &rowTile);
  IndexExpr getKeyTile(const KeyTiles &tiles, const IndexExpr &step);
  void prefetch(KernelEmitter &emitter, const KeyTiles &tiles,
                const IndexExpr &step);
  RowState emitIteration(KernelEmitter &emitter, KernelEmitter &rows,
                         const KeyTiles &tiles, const IndexExpr &step,
                         bool isDense, RowState state);
  RowState emitKeyLoops(KernelEmitter &emitter, KernelEmitter &rows,
                        const KeyTiles &tiles, RowState state);
  RowState createInitialState(KernelEmitter &rows);
  void emitEpilogue(KernelEmitter &emitter, const Tile &rowTile,
                    const RowState &state);
  void emitRowTile(KernelEmitter &emitter, const IndexExpr &rowTileIndex);

  KernelBuilder &k;
  ImplicitLocOpBuilder &b;
  const kernel::Attention &attention;
  bool isAsync;
  MmaIntrinsic intrinsic;
  MmaEmitter mma;
  std::optional<WarpgroupMma> wgmma;
  AttentionLayout layout;
  int64_t rowBlocks, keyTileCount;
  IndexExpr firstRow;
  TiledLoops rowLoops, columnLoops;
  /// One for each score. The weighted sum's value is the last key operand.
  std::deque<StagedOperand> rowOperands, keyOperands;
  /// For each score, if the layout keeps the rows in registers.
  SmallVector<Fragments, 2> rowFragments;
  /// Each with its buffer, which has room for two tiles.
  llvm::MapVector<Value, Value> keyValues;
  /// A copy refers to its tiles until it is stored.
  std::deque<Tile> copyTiles;
  Value staging, weightBuffer;
  /// In dense tiles, the maximum's term is `unscaledTerm * denseScale`, unless
  /// that is null.
  Value unscaledTerm;
  double denseScale = 1;
};

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_ATTENTIONEMITTER_H
