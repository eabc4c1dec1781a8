// Schedules in which each point of a nest belongs to one thread.

#include "passes/gpu/codegen/Emitters.h"
#include "passes/gpu/codegen/Tiles.h"
#include "passes/gpu/schedule/Matchers.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// A branch for each point would wait for each one's loads in turn. So where
/// all points take the first branch, as inside a padded tensor, they take it
/// together.
static void emitVersionedIf(KernelEmitter &points, scf::IfOp op) {
  KernelBuilder &k = points.kernel;
  points.getCaptures(op);
  Value allHold;
  for (Value condition : points.get(op.getCondition()))
    allHold = k.createAnd(allHold, condition);
  auto versions = scf::IfOp::create(
      k.b, SmallVector<Type>(points.getWidth(), op.getType(0)), allHold,
      /*addThenBlock=*/true, /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(k.b);
  k.b.setInsertionPointToEnd(versions.thenBlock());
  scf::YieldOp::create(k.b, points.nest().get(op.thenYield().getOperand(0)));
  k.b.setInsertionPointToEnd(versions.elseBlock());
  scf::YieldOp::create(k.b, points.nest().get(op.getResult(0)));
  points.bind(op.getResult(0), versions.getResults());
}

/// Runs `count` points, from `first` on and a workgroup's threads apart.
static void emitUnrolledPoints(KernelEmitter &emitter, kernel::ParallelOp op,
                               ArrayRef<Axis> axes, const IndexExpr &first,
                               int64_t count) {
  Indices positions;
  for (int64_t i : llvm::seq(count))
    positions.push_back(first + i * emitter.kernel.getThreadCount());
  KernelEmitter points = emitter.nest(count);
  points.bindPoints(axes, positions);
  for (Operation &nested : *op.getBody()) {
    auto branch = dyn_cast<scf::IfOp>(nested);
    if (branch && branch.getNumResults() == 1 && !writesMemory(branch))
      emitVersionedIf(points, branch);
    else
      points.emit(&nested);
  }
}

void simt::emitElementwise(KernelEmitter &emitter, const Nest &nest,
                           const Schedule &schedule) {
  KernelBuilder &k = emitter.kernel;
  kernel::ParallelOp op = nest.op;
  TiledLoops loops =
      applyTile(*schedule.tile, orderForStores(nest.axes, op)).first;
  int64_t width = schedule.vectorWidth, stride = k.getThreadCount() * width;
  int64_t unroll = std::max<int64_t>(schedule.unroll, 1);
  k.forEachUnit(countTilesOnHost(k, loops), [&](const IndexExpr &index) {
    Tile tile(emitter, loops, index);
    auto emitVectors = [&](const IndexExpr &first, int64_t count) {
      k.createFor(count, [&](const IndexExpr &step) {
        IndexExpr offset = first + step * stride;
        k.createIf(tile.contains(offset), [&] {
          KernelEmitter points = emitter.nest(width);
          tile.bindVector(points, offset);
          points.emit(*op.getBody());
        });
      });
    };
    int64_t stepCount =
        llvm::divideCeilSigned(loops.getTileSize(), stride * unroll);
    if (unroll == 1)
      return emitVectors(k.getThread() * width, stepCount);
    k.createFor(stepCount, [&](const IndexExpr &step) {
      IndexExpr first = step * (stride * unroll) + k.getThread();
      Value containsAll = tile.contains(first + (unroll - 1) * stride);
      k.createIf(containsAll, [&] {
        emitUnrolledPoints(emitter, op, loops.segments[0].axes,
                           index * loops.getTileSize() + first, unroll);
      });
      if (containsAll)
        k.createIf(
            arith::XOrIOp::create(k.b, containsAll,
                                  arith::ConstantIntOp::create(k.b, 1, 1)),
            [&] { emitVectors(first, unroll); });
    });
  });
}

void simt::emitTranspose(KernelEmitter &emitter, const Nest &nest,
                         const Schedule &schedule) {
  KernelBuilder &k = emitter.kernel;
  kernel::ParallelOp op = nest.op;
  TransposeMatch transpose = *matchTranspose(nest);
  TiledLoops others(transpose.others, 1);
  TiledLoops across(transpose.across, *schedule.tile);
  TiledLoops along(transpose.along, *schedule.tile);
  int64_t rows = across.getTileSize(), columns = along.getTileSize();
  // With an odd row length, a column of the tile lies in different banks.
  int64_t rowLength = columns | 1, threads = k.getThreadCount();
  Values buffers;
  for (kernel::LoadOp load : transpose.loads)
    buffers.push_back(k.allocateSharedMemory(load.getType(), rows * rowLength));

  OpFoldResult counts[] = {countTilesOnHost(k, others),
                           countTilesOnHost(k, across),
                           countTilesOnHost(k, along)};
  k.forEachTile(counts, [&](const Indices &at) {
    Tile rowTile(emitter, across, at[1]), columnTile(emitter, along, at[2]);
    auto emitStep = [&](const IndexExpr &step, bool isReading) {
      IndexExpr offset = step * threads + k.getThread();
      IndexExpr row = isReading ? offset.mod(rows) : offset.floorDiv(columns);
      IndexExpr column =
          isReading ? offset.floorDiv(rows) : offset.mod(columns);
      IndexExpr address = row * rowLength + column;
      Value hasRow = rowTile.contains(row);
      k.createIf(k.createAnd(hasRow, columnTile.contains(column)), [&] {
        KernelEmitter point = emitter.nest();
        point.bindPoint(transpose.others, at[0]);
        rowTile.bindVector(point, row);
        columnTile.bindVector(point, column);
        for (auto [load, buffer] : llvm::zip(transpose.loads, buffers)) {
          if (isReading)
            k.store(point.get(load), buffer, address);
          else
            point.bind(load, k.load(buffer, address));
        }
        if (!isReading)
          point.emit(*op.getBody());
      });
    };
    for (bool isReading : {true, false}) {
      k.createFor(llvm::divideCeilSigned(rows * columns, threads),
                  [&](const IndexExpr &step) { emitStep(step, isReading); });
      k.barrier();
    }
  });
  for (Value buffer : buffers)
    k.deallocateSharedMemory(buffer);
}
