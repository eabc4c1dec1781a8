// Sorts. A thread group runs a bitonic network on each row, in workgroup
// memory. Every exchange puts the lesser item first, so the slots past the end
// of a row can be left out as if they held the greatest.

#include "passes/gpu/codegen/Emitters.h"
#include "passes/gpu/codegen/Tiles.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/target/math/Expr.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using expr::Expr;

//===----------------------------------------------------------------------===//
// The network
//===----------------------------------------------------------------------===//

namespace {
/// Slots that hold consecutive items of a row, the first `count` of them real.
struct Window {
  int64_t start, size;
  IndexExpr count;
};

/// Emits what one thread group does with its row.
class RowSorter {
public:
  RowSorter(KernelEmitter &emitter, kernel::SortOp op,
            const ThreadGroup &threadGroup, int64_t rowCount, int64_t slots)
      : emitter(emitter), k(emitter.kernel), op(op),
        axes(getAxes(op.getParentOp())), threadGroup(threadGroup),
        slots(slots) {
    for (Type type : op.getResultTypes())
      parts.push_back(k.allocateSharedMemory(type, rowCount * slots));
  }
  ~RowSorter() {
    for (Value part : parts)
      k.deallocateSharedMemory(part);
  }

  /// Computes the items of the row from `first` on.
  void fill(const Window &window, const IndexExpr &first);
  /// Merges sorted runs of `from` items until they are `to` long.
  void merge(const Window &window, int64_t from, int64_t to);
  /// Sorts each run, given that it is bitonic.
  void sortBitonic(const Window &window, int64_t run);
  /// Leaves in each run of `best` the better half of it and of its match in
  /// `fresh`, as a bitonic run.
  void keepBetter(const Window &best, const Window &fresh, int64_t run);
  /// Runs the rest of the sequence on the sorted items.
  void drain(const Window &window, Value isReal);

private:
  void share(int64_t count, function_ref<void(IndexExpr)> body);
  IndexExpr getAddress(const Window &window, const IndexExpr &at) const;
  Values read(const Window &window, const IndexExpr &at);
  void write(ValueRange item, const Window &window, const IndexExpr &at);
  Value goesFirst(ValueRange x, ValueRange y);
  Expr toWord(const IndexExpr &index);
  void exchange(const Window &window, Expr distance, Expr mask);

  KernelEmitter &emitter;
  KernelBuilder &k;
  kernel::SortOp op;
  Axes axes;
  const ThreadGroup &threadGroup;
  int64_t slots;
  Values parts;
};
} // namespace

/// Deals `count` jobs out among the thread group, and waits for them all.
void RowSorter::share(int64_t count, function_ref<void(IndexExpr)> body) {
  k.createFor(llvm::divideCeilSigned(count, threadGroup.size),
              [&](const IndexExpr &step) {
                IndexExpr job = step * threadGroup.size + threadGroup.member;
                k.createIf(
                    k.createAnd(threadGroup.isActive, k.isLess(job, count)),
                    [&] { body(job); });
              });
  k.barrier();
}

/// Neighbouring threads get neighbouring addresses, whichever way thread groups
/// lie.
IndexExpr RowSorter::getAddress(const Window &window,
                                const IndexExpr &at) const {
  return (at + window.start) * threadGroup.stride +
         threadGroup.slot * (threadGroup.stride == 1 ? slots : 1);
}

Values RowSorter::read(const Window &window, const IndexExpr &at) {
  return llvm::map_to_vector<4>(parts, [&](Value part) {
    return k.load(part, getAddress(window, at))[0];
  });
}

void RowSorter::write(ValueRange item, const Window &window,
                      const IndexExpr &at) {
  for (auto [value, part] : llvm::zip(item, parts))
    k.store(value, part, getAddress(window, at));
}

Value RowSorter::goesFirst(ValueRange x, ValueRange y) {
  KernelEmitter inner = emitter.nest();
  for (auto [i, argument] : llvm::enumerate(op.getBody()->getArguments()))
    inner.bind(argument, i < x.size() ? x[i] : y[i - x.size()]);
  inner.emit(*op.getBody());
  return inner.get(op.getYielded())[0];
}

Expr RowSorter::toWord(const IndexExpr &index) {
  return {k.b, k.b.getLoc(), k.materialize(index, k.b.getI32Type())};
}

void RowSorter::fill(const Window &window, const IndexExpr &first) {
  share(window.size, [&](const IndexExpr &at) {
    k.createIf(k.isLess(at, window.count), [&] {
      KernelEmitter inner = emitter.nest();
      inner.bindPoint(axes, first + at);
      Values item = llvm::map_to_vector<4>(
          op.getItem(), [&](Value part) { return inner.get(part)[0]; });
      write(item, window, at);
    });
  });
}

/// Orders each two slots that differ in the bits of `mask`, the highest of
/// which is `distance`.
void RowSorter::exchange(const Window &window, Expr distance, Expr mask) {
  share(window.size / 2, [&](const IndexExpr &pair) {
    Expr number = toWord(pair);
    Expr lower = number + (number & -distance);
    IndexExpr low = k.withRange(lower, window.size);
    IndexExpr high = k.withRange(lower ^ mask, window.size);
    k.createIf(k.isLess(high, window.count), [&] {
      Values x = read(window, low), y = read(window, high);
      k.createIf(goesFirst(y, x), [&] {
        write(y, window, low);
        write(x, window, high);
      });
    });
  });
}

void RowSorter::merge(const Window &window, int64_t from, int64_t to) {
  k.createFor(llvm::Log2_64(to / from), [&](const IndexExpr &stage) {
    Expr doublings = toWord(stage);
    Expr run = doublings.constant(from) << doublings;
    Expr mirror = (run - 1) | run;
    k.createFor(stage + (llvm::Log2_64(from) + 1), [&](const IndexExpr &step) {
      Expr distance = run >> toWord(step);
      exchange(window, distance, select(distance == run, mirror, distance));
    });
  });
}

void RowSorter::sortBitonic(const Window &window, int64_t run) {
  k.createFor(llvm::Log2_64(run), [&](const IndexExpr &step) {
    Expr distance = run / 2 >> toWord(step);
    exchange(window, distance, distance);
  });
}

void RowSorter::keepBetter(const Window &best, const Window &fresh,
                           int64_t run) {
  share(best.size, [&](const IndexExpr &at) {
    IndexExpr mirrored = at.floorDiv(run) * run + (run - 1) - at.mod(run);
    k.createIf(k.isLess(mirrored, fresh.count), [&] {
      Values held = read(best, at), rival = read(fresh, mirrored);
      k.createIf(goesFirst(rival, held), [&] { write(rival, best, at); });
    });
  });
}

void RowSorter::drain(const Window &window, Value isReal) {
  int64_t expected =
      std::min<uint64_t>(window.size, op.getFirst().value_or(window.size));
  share(expected, [&](const IndexExpr &at) {
    k.createIf(k.createAnd(isReal, k.isLess(at, window.count)), [&] {
      KernelEmitter inner = emitter.nest();
      inner.bindPoint(axes, at);
      for (auto [result, part] : llvm::zip(op.getResults(), read(window, at)))
        inner.bind(result, part);
      inner.emit(*op->getBlock());
    });
  });
}

//===----------------------------------------------------------------------===//
// The nest
//===----------------------------------------------------------------------===//

/// Passes a row of `count` items through, and sorts the best into `best`.
static void selectBest(KernelBuilder &k, RowSorter &sorter,
                       const SortPlan &plan, const Window &best) {
  int64_t size = plan.block;
  sorter.merge(best, 1, plan.kept);
  k.createFor(llvm::divideCeilSigned(plan.length, size) - 1,
              [&](const IndexExpr &round) {
                IndexExpr first = (round + 1) * size;
                Window fresh{size, size, best.count - first};
                sorter.fill(fresh, first);
                sorter.merge(fresh, 1, plan.kept);
                sorter.keepBetter(best, fresh, plan.kept);
                sorter.sortBitonic(best, plan.kept);
              });
  sorter.merge(best, plan.kept, size);
}

void simt::emitSort(KernelEmitter &emitter, const Nest &nest,
                    const Schedule &schedule) {
  KernelBuilder &k = emitter.kernel;
  kernel::SortOp op = findSort(nest.op);
  kernel::SequenceOp sequence = op.getParentOp();
  SortPlan plan(op, k.gpu);
  plan.block = schedule.block;
  int64_t slots = plan.getSlots(), size = plan.block ? plan.block : slots;
  TiledLoops loops =
      applyTile(*schedule.tile, orderForStores(nest.axes, sequence)).first;

  auto body = [&](KernelEmitter &row, const ThreadGroup &threadGroup,
                  Value isReal) {
    RowSorter sorter(row, op, threadGroup, schedule.threads / threadGroup.size,
                     slots);
    Window window{0, size, row.count(getAxes(sequence))};
    sorter.fill(window, 0);
    if (plan.block)
      selectBest(k, sorter, plan, window);
    else if (op.getBitonic())
      sorter.sortBitonic(window, size);
    else
      sorter.merge(window, 1, size);
    sorter.drain(window, isReal);
  };
  forEachThreadGroup(emitter, loops, schedule, body);
}
