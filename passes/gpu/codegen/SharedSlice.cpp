#include "passes/gpu/codegen/SharedSlice.h"

#include <numeric>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// Transposes each run of `rows` x `columns` indices.
static IndexExpr transposeIndex(const IndexExpr &index, int64_t rows,
                                int64_t columns) {
  if (rows == 1 || columns == 1)
    return index;
  return index.floorDiv(rows * columns) * (rows * columns) +
         index.mod(columns) * rows + index.floorDiv(columns).mod(rows);
}

IndexExpr SharedSlice::getLine(const IndexExpr &offset) const {
  return transposeIndex(offset, linesPerBlock, interleave);
}

IndexExpr SharedSlice::getOffset(const IndexExpr &line) const {
  return transposeIndex(line, interleave, linesPerBlock);
}

int64_t SharedSlice::getChunkLength() const {
  return std::gcd(lineLength, GpuTargetInfo::accessBytes / elementBytes);
}

void SharedSlice::cutIntoPanels(int64_t runLength) {
  constexpr int64_t kMaxSwizzleBytes = 128;
  panelLength = std::gcd(runLength, kMaxSwizzleBytes / elementBytes);
}

/// Both are less than `limit`, a multiple of a power of two above `mask`.
static IndexExpr xorIndices(KernelBuilder &k, const IndexExpr &index,
                            const IndexExpr &mask, int64_t limit) {
  if (mask == 0)
    return index;
  Value lhs = k.materialize(index, k.b.getI32Type());
  Value rhs = k.materialize(mask, k.b.getI32Type());
  return k.withRange(arith::XOrIOp::create(k.b, lhs, rhs), limit);
}

Indices SharedSlice::getAddresses(KernelBuilder &k, const IndexExpr &line,
                                  const IndexExpr &first,
                                  int64_t length) const {
  if (panelLength != 0 && panelLength != lineLength) {
    SharedSlice panel = *this;
    panel.lineLength = panelLength;
    Indices addresses;
    for (int64_t done = 0; done < length; done += panelLength) {
      panel.start = start + (first + done).floorDiv(panelLength) * panelLength *
                                lineCount;
      addresses.append(panel.getAddresses(k, line, first.mod(panelLength),
                                          std::min(length, panelLength)));
    }
    return addresses;
  }
  int64_t chunkLength = getChunkLength(), chunkCount = lineLength / chunkLength;
  int64_t period = countBankChunks(k.gpu);
  // Short lines lie side by side in the banks, and share their mask.
  int64_t linesPerMask = period / std::gcd(chunkCount, period);

  // Adjacent lanes read adjacent values of `key`.
  IndexExpr key = getOffset(line).floorDiv(interleave);
  IndexExpr slot = key.mod(period), storedLine = line;
  if (int64_t stride = storeStride / interleave; stride > 1) {
    // They store values `stride` apart, which differ in higher bits too.
    slot = xorIndices(
        k, slot, key.floorDiv(std::max(stride, period)).mod(period), period);
    int64_t run = std::min(linesPerMask, linesPerBlock);
    storedLine = line.floorDiv(run) * run + slot.mod(run);
  }

  Indices addresses;
  for (int64_t done = 0; done < length; done += chunkLength) {
    IndexExpr chunk = xorIndices(k, (first + done).floorDiv(chunkLength),
                                 slot.floorDiv(linesPerMask), chunkCount);
    addresses.append(getIndexRange(start + storedLine * lineLength +
                                       chunk * chunkLength +
                                       first.mod(chunkLength),
                                   std::min(length, chunkLength)));
  }
  return addresses;
}
