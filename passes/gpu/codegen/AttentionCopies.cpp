// Copies an attention's operands to shared memory.

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "passes/gpu/codegen/AttentionEmitter.h"

#include <numeric>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

StagedOperand AttentionEmitter::describeOperand(Value value, TiledLoops outer,
                                                TiledLoops depth,
                                                int64_t linesPerBlock,
                                                int64_t interleave,
                                                int64_t start) const {
  int alongDepth = 0, alongOuter = 0;
  int64_t elementBytes = getElementBytes(intrinsic.input), loadBytes = 1;
  for (Operation *op : Slice(value, attention.nest).ops) {
    if (auto load = dyn_cast<kernel::LoadOp>(op)) {
      alongDepth += isContiguousAlong(load, depth.segments[0].axes.back().iv);
      alongOuter += isContiguousAlong(load, outer.segments[0].axes.back().iv);
      loadBytes = std::max(loadBytes, getElementBytes(load.getType()));
    }
  }
  bool isDepthMinor = alongDepth >= alongOuter;
  int64_t width =
      std::gcd((isDepthMinor ? depth : outer).getMaxVectorLength(),
               GpuTargetInfo::accessBytes / std::max(loadBytes, elementBytes));
  SharedSlice slice{/*isDepthMinor=*/true, elementBytes, outer.getTileSize(),
                    depth.getTileSize(), linesPerBlock};
  slice.interleave = interleave;
  slice.start = start;
  if (!isDepthMinor && intrinsic.hasTransposingReads() && interleave == 1) {
    slice.isDepthMinor = false;
    std::swap(slice.lineCount, slice.lineLength);
  } else if (!isDepthMinor) {
    slice.storeStride = width;
  }
  // Panels repeat their swizzle, so fewer addresses take a register.
  if (wgmma ||
      (slice.storeStride == 1 &&
       slice.lineLength * elementBytes % (4 * k.gpu.sharedBanks) == 0 &&
       k.gpu.sharedBanks == 32))
    slice.cutIntoPanels(slice.lineLength);
  return {value, std::move(outer), std::move(depth), isDepthMinor, width,
          slice};
}

SharedSlice AttentionEmitter::getKeySlice(const StagedOperand &operand,
                                          const IndexExpr &step) const {
  SharedSlice slice = operand.slice;
  slice.start =
      slice.start + step.mod(layout.bufferCount) * layout.getKeyOperandSize();
  return slice;
}

SliceCopy AttentionEmitter::startCopy(KernelEmitter &emitter,
                                      const StagedOperand &operand,
                                      const IndexExpr &tile,
                                      const IndexExpr &step) {
  bool isValue = attention.product && &operand == &keyOperands.back();
  const Tile &outer =
      copyTiles.emplace_back(emitter, operand.outer, isValue ? 0 : tile);
  const Tile &depth =
      copyTiles.emplace_back(emitter, operand.depth, isValue ? tile : 0);
  return {emitter,
          operand.value,
          operand.isDepthMinor,
          operand.loadWidth,
          getKeySlice(operand, step),
          outer,
          depth,
          {.usesBufferLoads = k.gpu.hasBufferLoads}};
}

SliceCopy AttentionEmitter::startKeyCopy(KernelEmitter &emitter,
                                         const StagedOperand &operand,
                                         const KeyTiles &tiles,
                                         const IndexExpr &step) {
  if (!layout.delaysProduct || &operand != &keyOperands.back())
    return startCopy(emitter, operand, getKeyTile(tiles, step), step);
  // The tile past the last is zeros.
  return startCopy(emitter, operand,
                   step == 0 ? keyTileCount : getKeyTile(tiles, step - 1),
                   step);
}

/// Makes all but the latest groups of copies visible to all threads.
void AttentionEmitter::waitForCopies(int64_t pendingCount) {
  if (isAsync)
    NVVM::CpAsyncWaitGroupOp::create(b, pendingCount);
  if (wgmma)
    fenceAsyncProxy(k);
  k.barrier();
}

void AttentionEmitter::stageRows(KernelEmitter &emitter,
                                 const IndexExpr &rowTileIndex) {
  for (const StagedOperand &operand : rowOperands)
    startCopy(emitter, operand, rowTileIndex, 0).store(staging, isAsync);
  if (isAsync)
    NVVM::CpAsyncCommitGroupOp::create(b);
  if (!layout.keepsRowsInRegisters)
    return;
  waitForCopies(0);
  rowFragments.clear();
  for (auto [operand, depth] : llvm::zip(rowOperands, layout.depths)) {
    Fragments &all = rowFragments.emplace_back(rowBlocks);
    for (int64_t first = 0; first < depth.padded;
         first += depth.readLength * intrinsic.groups) {
      Fragments part =
          loadRowFragments(staging, operand.slice, first, depth.readLength);
      for (auto [block, added] : llvm::zip(all, part))
        block.append(added);
    }
  }
  k.barrier();
}

/// Emits only the loads, so that nothing waits for them yet.
KernelEmitter AttentionEmitter::startKeyValues(KernelEmitter &emitter,
                                               const IndexExpr &tile) {
  int64_t threads = k.getThreadCount();
  KernelEmitter points =
      emitter.nest(llvm::divideCeil(layout.keyTile, threads));
  if (keyValues.empty())
    return points;
  Indices keys;
  for (int64_t done = 0; done < layout.keyTile; done += threads)
    keys.push_back(k.clamp(tile * layout.keyTile +
                               (k.getThread() + done).mod(layout.keyTile),
                           attention.getKeyCount()));
  for (kernel::ReduceOp reduction : attention.reductions)
    points.bindIndex(attention.getKeyIv(reduction), keys);
  for (Value value : llvm::make_first_range(keyValues)) {
    Operation *reduction = value.getParentBlock()->getParentOp();
    for (Operation *op : Slice(value, reduction).ops)
      if (isa<kernel::LoadOp>(op) && op->getParentOp() == reduction)
        points.emit(op);
  }
  return points;
}

void AttentionEmitter::storeKeyValues(KernelEmitter &points,
                                      const IndexExpr &step) {
  if (keyValues.empty())
    return;
  k.createIf(k.isLess(k.getThread(), layout.keyTile), [&] {
    KernelEmitter inner = points.nest();
    for (auto [value, buffer] : keyValues) {
      for (auto [i, element] : llvm::enumerate(inner.get(value))) {
        Type type = getKeyValueStorageType(value);
        k.store(element.getType() == type
                    ? element
                    : arith::ExtUIOp::create(b, type, element).getResult(),
                buffer,
                step.mod(2) * layout.keyTile + k.getThread() +
                    i * k.getThreadCount());
      }
    }
  });
}
