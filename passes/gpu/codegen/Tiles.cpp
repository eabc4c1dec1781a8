#include "passes/gpu/codegen/Tiles.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

OpFoldResult simt::countTilesOnHost(KernelBuilder &k, const TiledLoops &loops) {
  SmallVector<OpFoldResult> counts;
  for (const auto &[axes, extent] : loops.segments)
    counts.push_back(k.countUnits(getExtents(axes), extent));
  return counts.size() == 1 ? counts[0] : k.countUnits(counts);
}

static IndexExpr divideRoundingUp(const IndexExpr &count, int64_t divisor) {
  return (count + (divisor - 1)).floorDiv(divisor);
}

IndexExpr simt::countTilesInKernel(KernelEmitter &emitter,
                                   const TiledLoops &loops) {
  IndexExpr product = 1;
  for (const auto &[axes, extent] : loops.segments)
    product = emitter.kernel.multiply(
        product, divideRoundingUp(emitter.count(axes), extent));
  return product;
}

Tile::Tile(KernelEmitter &emitter, const TiledLoops &loops,
           const IndexExpr &index)
    : k(emitter.kernel), loops(loops) {
  Indices tileCounts;
  for (const auto &[axes, extent] : loops.segments) {
    counts.push_back(emitter.count(axes));
    tileCounts.push_back(divideRoundingUp(counts.back(), extent));
  }
  origins = k.delinearize(index, tileCounts);
  for (auto [origin, segment] : llvm::zip(origins, loops.segments))
    origin = origin * segment.extent;
}

Indices Tile::getPositions(const IndexExpr &offset) const {
  Indices extents;
  for (const TiledLoops::Segment &segment : loops.segments)
    extents.push_back(segment.extent);
  Indices positions = k.delinearize(offset, extents);
  for (auto [position, origin] : llvm::zip(positions, origins))
    position = origin + position;
  return positions;
}

Value Tile::contains(const IndexExpr &offset) const {
  Value condition = k.isLess(offset, loops.getTileSize());
  for (auto [position, count] : llvm::zip(getPositions(offset), counts))
    condition = k.createAnd(condition, k.isLess(position, count));
  return condition;
}

bool Tile::dependsOn(Value value) const {
  return llvm::any_of(
      origins, [&](const IndexExpr &origin) { return origin.uses(value); });
}

void Tile::bindVector(KernelEmitter &points, const IndexExpr &offset,
                      bool isVector) const {
  for (auto [segment, position] :
       llvm::zip(loops.segments, getPositions(offset))) {
    if (isVector && &segment == &loops.segments.back())
      points.bindVector(segment.axes, position);
    else
      points.bindPoint(segment.axes, position);
  }
}

void Tile::bindClamped(KernelEmitter &points, const IndexExpr &offset,
                       bool isVector) const {
  for (auto [segment, position, count] :
       llvm::zip(loops.segments, getPositions(offset), counts)) {
    int64_t width = points.getWidth();
    if (isVector && &segment == &loops.segments.back())
      points.bindVector(
          segment.axes,
          k.clamp(position.floorDiv(width), count.floorDiv(width)) * width);
    else
      points.bindPoint(segment.axes, k.clamp(position, count));
  }
}

void simt::forEachThreadGroup(
    KernelEmitter &emitter, const TiledLoops &loops, const Schedule &schedule,
    function_ref<void(KernelEmitter &, const ThreadGroup &, Value isReal)>
        body) {
  KernelBuilder &k = emitter.kernel;
  int64_t size = schedule.threadGroup, groupCount = schedule.threads / size;
  IndexExpr thread = k.getThread().mod(schedule.threads);
  Value isActive = k.isLess(k.getThread(), schedule.threads);
  ThreadGroup threadGroup =
      *schedule.alongRows
          ? ThreadGroup{size, 1, thread.mod(size), thread.floorDiv(size),
                        isActive}
          : ThreadGroup{size, groupCount, thread.floorDiv(groupCount),
                        thread.mod(groupCount), isActive};
  k.forEachUnit(countTilesOnHost(k, loops), [&](const IndexExpr &index) {
    Tile tile(emitter, loops, index);
    k.createFor(llvm::divideCeilSigned(loops.getTileSize(), groupCount),
                [&](const IndexExpr &step) {
                  IndexExpr offset = step * groupCount + threadGroup.slot;
                  KernelEmitter point = emitter.nest();
                  tile.bindClamped(point, offset);
                  body(point, threadGroup,
                       k.createAnd(isActive, tile.contains(offset)));
                });
  });
}
