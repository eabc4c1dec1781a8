// A stable radix sort of a row in one workgroup. Each thread has consecutive
// items, and counts their digits in counters of its own. A scan of all
// counters, by digit and then by thread, turns them into ranks.

#include "passes/gpu/codegen/Emitters.h"
#include "passes/gpu/codegen/ThreadGroupOps.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/target/math/Expr.h"

#include <numeric>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using expr::Expr;

namespace {
class RadixSorter {
public:
  RadixSorter(KernelEmitter &row, kernel::SortOp op, int64_t digitBits);
  ~RadixSorter();

  void loadItems();
  void sortByDigit(const IndexExpr &round);
  void storeItems();

private:
  /// Skips an element in 32, or the threads' items would share banks.
  static IndexExpr getAddress(const IndexExpr &slot) {
    return slot + slot.floorDiv(kRadixPaddingPeriod);
  }
  Expr toExpr(Value value) { return {k.b, k.b.getLoc(), value}; }
  Expr resize(Value value, Type type);
  void scanCounters();

  KernelEmitter &row;
  KernelBuilder &k;
  kernel::SortOp op;
  RadixKey key;
  Axes axes;
  IndexExpr count;
  int64_t digitBits, threads, itemsPerThread;
  /// The counters of the digits `d` and `d + pairCount` are adjacent, and are
  /// scanned together as one 32-bit word.
  int64_t pairCount;
  Values parts;
  Value counters;
};
} // namespace

RadixSorter::RadixSorter(KernelEmitter &row, kernel::SortOp op,
                         int64_t digitBits)
    : row(row), k(row.kernel), op(op), key(*matchRadixKey(op)),
      axes(getAxes(op.getParentOp())), count(row.count(axes)),
      digitBits(digitBits), threads(k.getThreadCount()),
      itemsPerThread(llvm::divideCeil(SortPlan(op, k.gpu).length, threads)),
      pairCount(1 << (digitBits - 1)) {
  for (unsigned part : key.liveParts)
    parts.push_back(
        k.allocateSharedMemory(op.getResult(part).getType(),
                               countPaddedSlots(threads * itemsPerThread)));
  counters = k.allocateSharedMemory(k.b.getI16Type(), 2 * pairCount * threads);
}

RadixSorter::~RadixSorter() {
  for (Value part : parts)
    k.deallocateSharedMemory(part);
  k.deallocateSharedMemory(counters);
}

/// Extends with zeros, or truncates.
Expr RadixSorter::resize(Value value, Type type) {
  if (value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return toExpr(arith::ExtUIOp::create(k.b, type, value));
  return convert(toExpr(value), type);
}

/// The slots past the end repeat the last item.
void RadixSorter::loadItems() {
  Indices slots, positions;
  for (int64_t i : llvm::seq(itemsPerThread)) {
    slots.push_back(k.getThread() + i * threads);
    positions.push_back(k.clamp(slots.back(), count));
  }
  KernelEmitter items = row.nest(itemsPerThread);
  items.bindPoints(axes, positions);
  auto values = llvm::map_to_vector(key.liveParts, [&](unsigned part) {
    return items.get(op.getItem()[part]);
  });
  for (auto [part, buffer] : llvm::zip(values, parts))
    k.store(part, buffer, llvm::map_to_vector(slots, getAddress));
  k.barrier();
}

/// Replaces each counter by the sum of those before it.
void RadixSorter::scanCounters() {
  Type word = k.b.getI32Type(), half = k.b.getI16Type();
  Indices addresses =
      getIndexRange(k.getThread() * (2 * pairCount), 2 * pairCount);
  Values halves = k.load(counters, addresses), words;
  for (int64_t i : llvm::seq(pairCount)) {
    Expr low = resize(halves[2 * i], word);
    words.push_back(low | resize(halves[2 * i + 1], word) << 16);
  }
  Values sums = words;
  Value zero = toExpr(words[0]).constant(0);
  Expr lowDigitCount =
      toExpr(scanInThreadGroup(k, vector::CombiningKind::ADD, sums, zero,
                               {threads, 1, k.getThread(), 0, nullptr}))
      << 16;
  for (int64_t i : llvm::seq(pairCount)) {
    Expr before = toExpr(sums[i]) - toExpr(words[i]) + lowDigitCount;
    halves[2 * i] = resize(before, half);
    halves[2 * i + 1] = resize(lshr(before, 16), half);
  }
  k.store(halves, counters, addresses);
}

void RadixSorter::sortByDigit(const IndexExpr &round) {
  Type word = k.b.getI32Type();
  Indices slots = getIndexRange(k.getThread() * itemsPerThread, itemsPerThread);
  KernelEmitter items = row.nest(itemsPerThread);
  SmallVector<Values, 2> values;
  for (auto [part, buffer] : llvm::zip(key.liveParts, parts)) {
    values.push_back(k.load(buffer, llvm::map_to_vector(slots, getAddress)));
    items.bind(op.getBody()->getArgument(part), values.back());
  }
  Values keys = items.get(key.value);

  Value zero = arith::ConstantIntOp::create(k.b, 0, 16);
  for (int64_t pair : llvm::seq(pairCount))
    k.store({zero, zero}, counters,
            getIndexRange((k.getThread() + pair * threads) * 2, 2));
  Expr shift =
      resize(k.materialize(round * digitBits, word), key.value.getType());
  Indices addresses;
  Values earlierCounts;
  for (auto [slot, bits] : llvm::zip(slots, keys)) {
    // The slots past the end have the greatest digit, and so stay last.
    Expr digit = resize(lshr(toExpr(bits), shift), word);
    if (Value isReal = k.isLess(slot, count))
      digit = select(toExpr(isReal), digit, -1);
    IndexExpr pair = k.withRange(digit & (pairCount - 1), pairCount);
    IndexExpr half = k.withRange(lshr(digit, digitBits - 1) & 1, 2);
    addresses.push_back((k.getThread() + pair * threads) * 2 + half);
    earlierCounts.push_back(k.load(counters, addresses.back())[0]);
    k.store((toExpr(earlierCounts.back()) + 1).getValue(), counters,
            addresses.back());
  }
  k.barrier();
  scanCounters();
  k.barrier();

  Indices ranks;
  for (auto [address, earlier] : llvm::zip(addresses, earlierCounts)) {
    Expr rank = toExpr(k.load(counters, address)[0]) + toExpr(earlier);
    ranks.push_back(
        getAddress(k.withRange(resize(rank, word), threads * itemsPerThread)));
  }
  for (auto [part, buffer] : llvm::zip(values, parts))
    k.store(part, buffer, ranks);
  k.barrier();
}

void RadixSorter::storeItems() {
  // Several items at once overlap the latencies of their loads.
  constexpr int64_t kMaxUnrolled = 4;
  int64_t used = std::min<uint64_t>(threads * itemsPerThread,
                                    op.getFirst().value_or(INT64_MAX));
  int64_t stepCount = llvm::divideCeil(used, threads);
  int64_t width = count.getConstant() >= stepCount * threads
                      ? std::gcd(stepCount, kMaxUnrolled)
                      : 1;
  k.createFor(stepCount / width, [&](const IndexExpr &step) {
    Indices slots;
    for (int64_t i : llvm::seq(width))
      slots.push_back((step * width + i) * threads + k.getThread());
    k.createIf(k.isLess(slots.back(), count), [&] {
      KernelEmitter items = row.nest(width);
      items.bindPoints(axes, slots);
      for (Value result : op.getResults())
        items.bind(result, Values(width));
      for (auto [part, buffer] : llvm::zip(key.liveParts, parts))
        items.bind(op.getResult(part),
                   k.load(buffer, llvm::map_to_vector(slots, getAddress)));
      items.emit(*op->getBlock());
    });
  });
}

void simt::emitRadixSort(KernelEmitter &emitter, const Nest &nest,
                         const Schedule &schedule) {
  KernelBuilder &k = emitter.kernel;
  kernel::SortOp op = findSort(nest.op);
  int64_t roundCount =
      llvm::divideCeil(matchRadixKey(op)->bitCount, schedule.digitBits);
  k.forEachUnit(k.countUnits(getExtents(nest.axes)), [&](const IndexExpr &at) {
    KernelEmitter row = emitter.nest();
    row.bindPoint(nest.axes, at);
    row.getCaptures(op.getParentOp());
    k.createIf(k.isLess(0, row.count(getAxes(op.getParentOp()))), [&] {
      RadixSorter sorter(row, op, schedule.digitBits);
      sorter.loadItems();
      k.createFor(roundCount,
                  [&](const IndexExpr &round) { sorter.sortByDigit(round); });
      sorter.storeItems();
      k.barrier();
    });
  });
}
