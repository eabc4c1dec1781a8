// Emits each nest by its schedule, and the nests of a group in one workgroup.

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/gpu/codegen/Emitters.h"
#include "passes/gpu/schedule/Groups.h"
#include "passes/support/Attributes.h"
#include "passes/support/Tiles.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

Schedule simt::getSchedule(kernel::LaunchOp launch) {
  return *Schedule::read(launch.getLoc(), launch->getAttrOfType<DictionaryAttr>(
                                              kScheduleAttrName));
}

static NestEmitter *getNestEmitter(ScheduleKind kind) {
  switch (kind) {
  case ScheduleKind::Attention:
    return emitAttention;
  case ScheduleKind::Contraction:
    return emitContraction;
  case ScheduleKind::Histogram:
    return emitHistogram;
  case ScheduleKind::RadixSort:
    return emitRadixSort;
  case ScheduleKind::Reduction:
    return emitReduction;
  case ScheduleKind::Scan:
    return emitScan;
  case ScheduleKind::Scatter:
    return emitScatter;
  case ScheduleKind::Sort:
    return emitSort;
  case ScheduleKind::Transpose:
    return emitTranspose;
  default:
    return emitElementwise;
  }
}

static void emitNest(KernelEmitter &emitter, const Nest &nest,
                     const Schedule &schedule) {
  if (countPoints(nest.axes) != 0)
    getNestEmitter (*schedule.kind)(emitter, nest, schedule);
}

static bool isUsedIn(Value scratch, ArrayRef<kernel::ParallelOp> nests) {
  return llvm::any_of(scratch.getUsers(), [&](Operation *user) {
    return llvm::is_contained(nests,
                              user->getParentOfType<kernel::ParallelOp>());
  });
}

static bool isLiveAt(Value scratch, ArrayRef<kernel::ParallelOp> nests,
                     size_t position) {
  return isUsedIn(scratch, nests.take_front(position + 1)) &&
         isUsedIn(scratch, nests.drop_front(position));
}

static void emitGroup(KernelEmitter &emitter, kernel::LaunchOp launch,
                      const Schedule &schedule) {
  KernelBuilder &k = emitter.kernel;
  Group group = *matchGroup(launch, k.gpu);
  group.tile = *schedule.tile;
  SmallVector<kernel::ParallelOp> nests = kernel::getNests(launch);
  SmallVector<OpFoldResult> counts, extents = getExtents(getAxes(nests[0]));
  for (auto [position, tile] :
       llvm::zip(getSharedPositions(nests[0]), group.tile))
    counts.push_back(k.countUnits(extents[position], tile));

  k.forEachTile(counts, [&](Indices origins) {
    for (auto [origin, tile] : llvm::zip(origins, group.tile))
      origin = origin * tile;
    KernelEmitter inner = emitter.nest();
    llvm::MapVector<Value, Value> held;
    for (auto [position, op] : llvm::enumerate(nests)) {
      for (Value scratch : launch.getOps<memref::AllocaOp>()) {
        if (held.contains(scratch) || !isLiveAt(scratch, nests, position))
          continue;
        SmallVector<int64_t> shape = getTileShape(scratch, group);
        held[scratch] = k.allocateScratch(getElementTypeOrSelf(scratch),
                                          ShapedType::getNumElements(shape));
        Buffer buffer = Buffer::getRowMajor(held[scratch], shape);
        for (auto [dimension, origin] :
             llvm::zip(group.sharedDimensions.at(scratch), origins))
          buffer.offset =
              buffer.offset - k.multiply(origin, buffer.strides[dimension]);
        inner.bind(scratch, buffer);
      }
      emitNest(inner, getNestTile(op, group, origins),
               schedule.nests[position]);
      k.barrier();
      held.remove_if([&, next = position + 1](std::pair<Value, Value> entry) {
        bool isDone = !isUsedIn(entry.first, ArrayRef(nests).drop_front(next));
        if (isDone)
          k.deallocateScratch(entry.second);
        return isDone;
      });
    }
  });
}

void simt::emitLaunch(KernelEmitter &emitter, kernel::LaunchOp launch) {
  if (isRunByOneThread(launch))
    return emitOnOneThread(emitter, launch);
  Schedule schedule = getSchedule(launch);
  if (schedule.kind == ScheduleKind::Group)
    return emitGroup(emitter, launch, schedule);
  kernel::ParallelOp op = kernel::getNests(launch)[0];
  bool isPartOfMore = emitter.kernel.isInWorkgroup();
  emitNest(emitter, {op, getAxes(op)}, schedule);
  if (isPartOfMore)
    emitter.kernel.barrier();
}
