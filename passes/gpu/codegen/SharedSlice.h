// How a slice of a contraction's operand lies in shared memory.

#ifndef HLO_PASSES_GPU_CODEGEN_SHAREDSLICE_H
#define HLO_PASSES_GPU_CODEGEN_SHAREDSLICE_H

#include "passes/gpu/codegen/KernelBuilder.h"

namespace mlir::hlo::simt {

/// A line is a row of the lhs or a column of the rhs; or, unless the slice
/// `isDepthMinor`, one index of the summed dimension.
///
/// The index of each 16-byte chunk in its line is XORed with bits of the line's
/// index, so that lanes which access different lines use different banks.
struct SharedSlice {
  /// Conversions between a line's index and its offset in the tile.
  IndexExpr getLine(const IndexExpr &offset) const;
  IndexExpr getOffset(const IndexExpr &line) const;

  int64_t getChunkLength() const;
  /// Cuts the lines into panels that `wgmma` and TMA can swizzle. No panel has
  /// values from two runs of `runLength`.
  void cutIntoPanels(int64_t runLength);
  /// Those of `length` values from `first` on. `length` is a power of two that
  /// divides `first`.
  Indices getAddresses(KernelBuilder &k, const IndexExpr &line,
                       const IndexExpr &first, int64_t length) const;

  bool isDepthMinor;
  int64_t elementBytes, lineCount, lineLength, linesPerBlock;
  /// Adjacent offsets go to the same line of this many consecutive blocks, so
  /// that a lane's results form vectors.
  int64_t interleave = 1;
  /// Between the offsets that adjacent lanes store to, when they transpose.
  int64_t storeStride = 1;
  IndexExpr start = 0;
  /// If not 0, this many values of every line come before the next of any.
  int64_t panelLength = 0;
};

/// The chunks that fill all banks once.
inline int64_t countBankChunks(const GpuTargetInfo &gpu) {
  return gpu.sharedBanks * 4 / GpuTargetInfo::accessBytes;
}

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_SHAREDSLICE_H
