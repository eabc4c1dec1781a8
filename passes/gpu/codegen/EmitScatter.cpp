// Scatters, in parallel and yet with each element's updates in their order.
//
// Each workgroup owns the targets with some key. Its threads sift the updates
// together, and then apply the few that it owns one after another.

#include "mlir/Dialect/Math/IR/Math.h"
#include "passes/gpu/codegen/Emitters.h"
#include "passes/gpu/codegen/Tiles.h"
#include "passes/gpu/schedule/Matchers.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// The updates whose ownership one word records, the first in its top bit.
static constexpr int64_t kWordBits = 32;

/// The word for the updates from `first` on.
static Value sift(KernelEmitter &emitter, kernel::SequenceOp updates,
                  const IndexExpr &key, const IndexExpr &first, int64_t owners,
                  const IndexExpr &owner) {
  KernelBuilder &k = emitter.kernel;
  Axes axes = getAxes(updates);
  IndexExpr count = emitter.count(axes);
  Value zero = arith::ConstantOp::create(k.b, k.b.getI32IntegerAttr(0));
  auto step = [&](const IndexExpr &bit, ValueRange word) -> Values {
    KernelEmitter inner = emitter.nest();
    inner.bindPoint(axes, k.clamp(first + bit, count));
    Value isOwn = k.compare(arith::CmpIPredicate::eq,
                            inner.substitute(key)[0].mod(owners), owner);
    isOwn = k.createAnd(isOwn, k.isLess(first + bit, count));
    Value shifted = arith::AddIOp::create(k.b, word[0], word[0]);
    return {arith::OrIOp::create(
        k.b, shifted, arith::ExtUIOp::create(k.b, zero.getType(), isOwn))};
  };
  return k.createFor(kWordBits, zero, step)[0];
}

static void apply(KernelEmitter &emitter, kernel::SequenceOp updates,
                  Value word, const IndexExpr &first) {
  KernelBuilder &k = emitter.kernel;
  auto toIndex = [&](Value value) {
    return IndexExpr::of(
        arith::IndexCastOp::create(k.b, k.b.getIndexType(), value).getResult());
  };
  Value top = arith::ConstantOp::create(k.b, k.b.getI32IntegerAttr(INT32_MIN));
  auto step = [&](const IndexExpr &, ValueRange rest) -> Values {
    Value bit = math::CountLeadingZerosOp::create(k.b, rest[0]);
    KernelEmitter inner = emitter.nest();
    inner.bindPoint(getAxes(updates), first + toIndex(bit));
    inner.emit(*updates.getBody());
    return {arith::XOrIOp::create(k.b, rest[0],
                                  arith::ShRUIOp::create(k.b, top, bit))};
  };
  k.createFor(toIndex(math::CtPopOp::create(k.b, word)), word, step);
}

void simt::emitScatter(KernelEmitter &emitter, const Nest &nest,
                       const Schedule &schedule) {
  KernelBuilder &k = emitter.kernel;
  Scatter scatter = *matchScatter(nest);
  kernel::SequenceOp updates = scatter.updates;
  TiledLoops window(scatter.window, *schedule.tile);
  int64_t threads = k.getThreadCount(), owners = schedule.owners;
  Value words = k.allocateSharedMemory(k.b.getI32Type(), threads);
  OpFoldResult counts[] = {k.countUnits(getExtents(scatter.batch)),
                           countTilesOnHost(k, window),
                           k.b.getIndexAttr(owners)};
  k.forEachTile(counts, [&](const Indices &at) {
    KernelEmitter outer = emitter.nest();
    outer.bindPoint(scatter.batch, at[0]);
    Tile tile(outer, window, at[1]);
    IndexExpr wordCount =
        (outer.count(getAxes(updates)) + (kWordBits - 1)).floorDiv(kWordBits);
    auto round = [&](const IndexExpr &i) {
      auto getFirst = [&](const IndexExpr &word) {
        return (i * threads + word) * kWordBits;
      };
      k.store(sift(outer, updates, scatter.key, getFirst(k.getThread()), owners,
                   at[2]),
              words, k.getThread());
      k.barrier();
      k.createIf(tile.contains(k.getThread()), [&] {
        KernelEmitter inner = outer.nest();
        tile.bindVector(inner, k.getThread());
        k.createFor(
            k.clamp(wordCount, threads + 1), [&](const IndexExpr &word) {
              apply(inner, updates, k.load(words, word)[0], getFirst(word));
            });
      });
      k.barrier();
    };
    k.createFor((wordCount + (threads - 1)).floorDiv(threads), round);
  });
  k.deallocateSharedMemory(words);
}
