// Sorts of long rows by integer keys, with a stable pass for each digit. A pass
// counts the digits of each chunk, scans the counts, and then sorts each chunk
// by the digit and stores its runs at their final offsets.

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/gpu/schedule/LongAccumulations.h"
#include "passes/gpu/schedule/Schedule.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/linalg/Launches.h"
#include "passes/support/Attributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using expr::Expr;
using lowering::Index;
using lowering::LinalgBuilder;

namespace {
class RadixPassBuilder {
public:
  RadixPassBuilder(kernel::LaunchOp launch, const GpuTargetInfo &gpu,
                   const Schedule &schedule);
  void build();

private:
  /// `body` gets the row and the position along `extents`, of which the last
  /// is sequential if `isOrdered`.
  kernel::LaunchOp buildLaunch(StringRef name, ArrayRef<Index> extents,
                               bool isOrdered,
                               function_ref<void(ArrayRef<Index>)> body);
  Value allocate(ArrayRef<Index> extents, Type element);
  kernel::Subscripts getSubscripts(ArrayRef<Index> position);
  Expr load(Value buffer, ArrayRef<Index> position);
  void store(Value value, Value buffer, ArrayRef<Index> position);
  IRMapping mapRow();
  Index getChunkLength(const Index &chunkIndex);
  Values loadItem(const Index &position);
  Expr getDigit(ValueRange item);

  Value countDigits();
  Value computeOffsets(Value counts);
  void moveItems(Value offsets, ValueRange targets);
  void storeResults(ValueRange item, const Index &position);

  const GpuTargetInfo &gpu;
  kernel::LaunchOp launch;
  kernel::ParallelOp nest;
  kernel::SortOp sort;
  RadixKey key;
  LinalgBuilder b;
  lowering::Indices rows, row;
  int64_t length, chunk, chunkCount, passCount, digitBits;

  int64_t pass = 0;
  /// The live parts of the items, as the last pass has left them.
  Values sources;
};
} // namespace

RadixPassBuilder::RadixPassBuilder(kernel::LaunchOp launch,
                                   const GpuTargetInfo &gpu,
                                   const Schedule &schedule)
    : gpu(gpu), launch(launch), nest(kernel::getNests(launch)[0]),
      sort(findSort(nest)), key(*matchRadixKey(sort)),
      b(OpBuilder(launch), sort.getLoc()),
      length(countPoints(getAxes(sort.getParentOp()))),
      chunk(schedule.tile->front()),
      chunkCount(llvm::divideCeil(length, chunk)),
      passCount(llvm::divideCeil(key.bitCount, schedule.digitBits)),
      digitBits(schedule.digitBits) {
  for (OpFoldResult extent : getExtents(getAxes(nest)))
    rows.push_back(isa<Value>(extent) ? b.index(cast<Value>(extent))
                                      : Index(*getConstantIntValue(extent)));
}

kernel::LaunchOp
RadixPassBuilder::buildLaunch(StringRef name, ArrayRef<Index> extents,
                              bool isOrdered,
                              function_ref<void(ArrayRef<Index>)> body) {
  lowering::Indices sizes = rows;
  llvm::append_range(sizes, extents);
  lowering::buildLaunch(
      b, {}, sizes,
      [&](int64_t axis) { return isOrdered && axis + 1 == std::ssize(sizes); },
      [&](lowering::Indices position, ValueRange) {
        row.assign(position.begin(), position.begin() + rows.size());
        body(ArrayRef(position).drop_front(rows.size()));
      });
  auto built = cast<kernel::LaunchOp>(launch->getPrevNode());
  kernel::simplifyNests(built);
  deriveName(built, launch, name + Twine(pass));
  return built;
}

Value RadixPassBuilder::allocate(ArrayRef<Index> extents, Type element) {
  SmallVector<OpFoldResult> sizes;
  for (const Index &size : llvm::concat<const Index>(rows, extents))
    sizes.push_back(size.getFoldResult(b));
  return memref::AllocOp::create(b, sizes, element);
}

kernel::Subscripts RadixPassBuilder::getSubscripts(ArrayRef<Index> position) {
  kernel::Subscripts subscripts = toSubscripts(b, row);
  subscripts.append(toSubscripts(b, position));
  return subscripts;
}

Expr RadixPassBuilder::load(Value buffer, ArrayRef<Index> position) {
  return b.expr(
      kernel::createLoad(b, b.getLoc(), buffer, getSubscripts(position)));
}

void RadixPassBuilder::store(Value value, Value buffer,
                             ArrayRef<Index> position) {
  kernel::createStore(b, b.getLoc(), value, buffer, getSubscripts(position));
}

IRMapping RadixPassBuilder::mapRow() {
  IRMapping mapping;
  for (auto [iv, index] : llvm::zip_equal(nest.getBody()->getArguments(), row))
    mapping.map(iv, index.getValue(b));
  return mapping;
}

Index RadixPassBuilder::getChunkLength(const Index &chunkIndex) {
  if (length % chunk == 0)
    return chunk;
  return (Index(length) - chunkIndex * chunk).min(chunk);
}

Values RadixPassBuilder::loadItem(const Index &position) {
  if (pass > 0)
    return llvm::map_to_vector<4>(
        sources, [&](Value buffer) -> Value { return load(buffer, position); });
  IRMapping mapping = mapRow();
  mapPosition(b, sort.getParentOp(), position.getValue(b), mapping);
  return llvm::map_to_vector<4>(key.liveParts, [&](unsigned part) {
    return kernel::cloneComputation(b, sort.getItem()[part], nest, mapping);
  });
}

Expr RadixPassBuilder::getDigit(ValueRange item) {
  IRMapping mapping = mapRow();
  for (auto [part, value] : llvm::zip(key.liveParts, item))
    mapping.map(sort.getBody()->getArgument(part), value);
  Expr bits = b.expr(kernel::cloneComputation(b, key.value, nest, mapping));
  return convert(lshr(bits, pass * digitBits), b.getI32Type()) &
         ((1 << digitBits) - 1);
}

Value RadixPassBuilder::countDigits() {
  lowering::Indices extents{chunkCount, 1 << digitBits};
  Type word = b.getI32Type();
  Value counts = allocate(extents, word);
  buildLaunch("count", extents, /*isOrdered=*/false, [&](ArrayRef<Index> at) {
    Value zero = b.zero(word);
    OpFoldResult extent = getChunkLength(at[0]).getFoldResult(b);
    auto count = kernel::ReduceOp::create(b, vector::CombiningKind::ADD, zero,
                                          ArrayRef(extent));
    store(count, counts, at);
    b.setInsertionPointToStart(count.getBody());
    Index rank = b.index(count.getBody()->getArgument(0));
    Expr digit = getDigit(loadItem(at[0] * chunk + rank));
    Value isBin = digit == b.integer(word, at[1]);
    kernel::YieldOp::create(b, arith::ExtUIOp::create(b, word, isBin));
  });
  return counts;
}

/// For each chunk and digit, what turns an item's rank in its sorted chunk into
/// its position in the row.
Value RadixPassBuilder::computeOffsets(Value counts) {
  lowering::Indices extents{chunkCount, 1 << digitBits};
  auto addEarlier = [&](Value value) {
    return b.expr(
        kernel::PrefixOp::create(b, vector::CombiningKind::ADD, value));
  };
  Value sums = allocate(extents, b.getI32Type());
  auto sumChunks = [&](ArrayRef<Index> at) {
    store(addEarlier(load(counts, {at[1], at[0]})), sums, {at[1], at[0]});
  };
  splitLongAccumulations(buildLaunch("sums", {extents[1], extents[0]},
                                     /*isOrdered=*/true, sumChunks),
                         gpu);
  Value offsets = allocate(extents, b.getI32Type());
  buildLaunch("offsets", extents, /*isOrdered=*/true, [&](ArrayRef<Index> at) {
    Expr total = load(sums, {chunkCount - 1, at[1]});
    Expr inOtherChunks = addEarlier(total - load(counts, at));
    Expr sum = load(sums, at);
    store(inOtherChunks - total + sum, offsets, at);
  });
  return offsets;
}

/// Runs what follows the original sort.
void RadixPassBuilder::storeResults(ValueRange item, const Index &position) {
  IRMapping mapping = mapRow();
  kernel::SequenceOp sequence = sort.getParentOp();
  mapPosition(b, sequence, position.getValue(b), mapping);
  for (auto [part, value] : llvm::zip(key.liveParts, item))
    mapping.map(sort.getResult(part), value);
  for (Operation &op :
       llvm::make_range(nest.getBody()->begin(), sequence->getIterator()))
    b.clone(op, mapping);
  for (Operation &op : *sequence.getBody())
    if (&op != sort)
      b.clone(op, mapping);
}

void RadixPassBuilder::moveItems(Value offsets, ValueRange targets) {
  auto sortChunk = [&](ArrayRef<Index> at) {
    OpFoldResult extent = getChunkLength(at[0]).getFoldResult(b);
    Block *body = kernel::SequenceOp::create(b, ArrayRef(extent)).getBody();
    b.setInsertionPointToStart(body);
    Index rank = b.index(body->getArgument(0));
    Values item = loadItem(at[0] * chunk + rank);
    item.push_back(b.integer(b.getI32Type(), rank));
    ValueRange sorted =
        createKeySort(b, item, digitBits, [&](ValueRange parts) -> Value {
          return getDigit(parts);
        }).getResults();
    Index digit = b.toIndex(getDigit(sorted), b.getI32Type());
    Index position =
        b.toIndex(load(offsets, {at[0], digit}), b.getI32Type()) + rank;
    if (targets.empty())
      return storeResults(sorted, position);
    for (auto [target, part] : llvm::zip(targets, sorted))
      store(part, target, position);
  };
  Schedule schedule;
  schedule.kind = ScheduleKind::RadixSort;
  buildLaunch("move", Index(chunkCount), /*isOrdered=*/false, sortChunk)
      ->setAttr(kScheduleAttrName, schedule.getDictionary(b.getContext()));
}

void RadixPassBuilder::build() {
  for (; pass < passCount; ++pass) {
    Value offsets = computeOffsets(countDigits());
    Values targets;
    if (pass + 1 < passCount)
      for (unsigned part : key.liveParts)
        targets.push_back(
            allocate(Index(length), sort.getResult(part).getType()));
    moveItems(offsets, targets);
    sources = targets;
  }
  launch.erase();
}

void simt::splitRadixSort(kernel::LaunchOp launch, const GpuTargetInfo &gpu,
                          const Schedule &schedule) {
  RadixPassBuilder(launch, gpu, schedule).build();
}
