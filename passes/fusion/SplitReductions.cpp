#include "passes/fusion/SplitReductions.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/fusion/Fusion.h"
#include "passes/fusion/Streams.h"
#include "passes/support/Nests.h"

#include <cmath>

using namespace mlir;
using namespace mlir::kernel;

/// The elements in a part that is worth a task of its own.
constexpr double kPart = 4096;

/// Whether `reduce` runs down the columns of what it reads.
static bool sumsRows(ParallelOp nest, ReduceOp reduce) {
  Value rows = reduce.getBody()->getArgument(0);
  double outputs = estimateCount(nest.getStaticExtents());
  return !matchContraction(reduce) &&
         llvm::any_of(getAccesses(reduce), [&](Access load) {
           return getAddress(load).getStride(rows) >= outputs;
         });
}

/// How many steps of the outermost loop go into a part, or 0 not to split. The
/// shapes alone decide, so that a sum has the same bits on any thread count.
static int64_t choosePartLength(ParallelOp nest, ReduceOp reduce, bool forGpu) {
  ArrayRef<int64_t> extents = reduce.getStaticExtents();
  if (extents.empty())
    return 0;
  double outputs = estimateCount(nest.getStaticExtents());
  double length = estimateCount(extents);
  double inner = estimateCount(extents.drop_front());
  bool isFloatSum = reduce.getKind() == vector::CombiningKind::ADD &&
                    isa<FloatType>(reduce.getType());
  if (ShapedType::isDynamic(extents[0]))
    return outputs < 256 && isFloatSum ? std::ceil(kPart / inner) : 0;

  // The CPU cuts such a product into blocks for its caches, within each tile.
  constexpr double kMinTiledOutputs = 65536;
  if (!forGpu && outputs >= kMinTiledOutputs && matchContraction(reduce))
    return 0;

  bool lacksParallelism =
      outputs <= 256 && length >= 2 * kPart && outputs * length >= 32 * kPart;
  bool isLongSum = isFloatSum && length > 8 * kPart;
  int64_t steps = std::ceil(kPart / inner);
  // Threads should each take whole rows, as they did when writing them.
  constexpr int64_t kRowParts = 16, kMinRows = 32;
  if (!forGpu && outputs * length >= 64 * kPart &&
      extents[0] >= kRowParts * kMinRows && sumsRows(nest, reduce))
    steps = std::min(steps, llvm::divideCeilSigned(extents[0], kRowParts));
  else if (!lacksParallelism && !isLongSum)
    return 0;
  for (int64_t even = steps; 2 * even > steps; --even)
    if (extents[0] % even == 0)
      return even < extents[0] ? even : 0;
  return steps < extents[0] ? steps : 0;
}

void kernel::flattenLoops(LaunchOp launch, ReduceOp reduce) {
  SmallVector<OpFoldResult> extents =
      cast<LoopOpInterface>(*reduce).getExtents();
  if (extents.size() < 2)
    return;
  ImplicitLocOpBuilder b(reduce.getLoc(), launch);
  SmallVector<Value> sizes =
      getValueOrCreateConstantIndexOp(b, b.getLoc(), extents);
  Value total = sizes.front();
  for (Value size : llvm::drop_begin(sizes))
    total = b.createOrFold<arith::MulIOp>(total, size);
  b.setInsertionPointToStart(reduce.getBody());
  auto delinearizeIv = [&](ArrayRef<IndexExpr> ivs) {
    Subscripts position(sizes.size());
    Value rest = ivs[0].getValue();
    for (size_t dim = sizes.size() - 1; dim > 0; --dim) {
      position[dim] =
          IndexExpr::of(Value(arith::RemUIOp::create(b, rest, sizes[dim])));
      rest = arith::DivUIOp::create(b, rest, sizes[dim]);
    }
    position[0] = IndexExpr::of(rest);
    return position;
  };
  replaceLoops(reduce, 0, sizes.size(), getAsOpFoldResult(total),
               delinearizeIv);
}

LaunchOp kernel::splitReduction(LaunchOp launch, ParallelOp nest,
                                ReduceOp reduce, int64_t steps) {
  Location loc = reduce.getLoc();
  OpBuilder b(launch);
  AffineExpr part, total;
  bindDims(b.getContext(), part, total);
  OpFoldResult length = cast<LoopOpInterface>(*reduce).getExtents()[0];
  OpFoldResult partCount = affine::makeComposedFoldedAffineApply(
      b, loc, part.ceilDiv(steps), {length});
  SmallVector<OpFoldResult> extents = cast<LoopOpInterface>(*nest).getExtents();
  extents.insert(extents.begin(), partCount);
  // The partial results, as the new launch writes them and as `nest` reads
  // them.
  Value written, read;
  LaunchOp parts;
  if (launch.getNumResults()) {
    Value empty = tensor::EmptyOp::create(b, loc, extents, reduce.getType());
    parts = LaunchOp::create(b, launch.getLoc(), empty);
    written = parts.getBody()->getArgument(0);
    read = parts.getResult(0);
  } else {
    written = read = memref::AllocOp::create(b, loc, extents, reduce.getType());
    parts = LaunchOp::create(b, launch.getLoc());
  }

  b.setInsertionPointToStart(parts.getBody());
  auto partsNest = ParallelOp::create(b, loc, extents);
  ValueRange ivs = partsNest.getBody()->getArguments();
  b.setInsertionPointToStart(partsNest.getBody());
  IRMapping mapping;
  mapping.map(nest.getBody()->getArguments(), ivs.drop_front());
  OpFoldResult partLength = b.getIndexAttr(steps);
  std::optional<int64_t> known = getConstantIntValue(length);
  if (!known || *known % steps) {
    IndexExpr left = IndexExpr::of(length) - IndexExpr::of(ivs[0]) * steps;
    partLength = Value(
        arith::MinSIOp::create(b, loc, left.materialize(b, loc),
                               arith::ConstantIndexOp::create(b, loc, steps)));
  }
  Value neutral =
      buildNeutralElement(b, loc, reduce.getKind(), reduce.getType());
  auto partial =
      cloneComputation(b, reduce, nest, mapping).getDefiningOp<ReduceOp>();
  partial.getInitMutable().assign(neutral);
  ArrayRef<OpFoldResult> newLoops(partLength);
  replaceLoops(partial, 0, 1, newLoops.take_front(steps > 1),
               [&](ArrayRef<IndexExpr> step) {
                 return Subscripts{IndexExpr::of(ivs[0]) * steps +
                                   (step.empty() ? 0 : step[0])};
               });
  createStore(b, loc, partial, written, toSubscripts(ivs));
  simplifyNests(parts);

  b.setInsertionPoint(reduce);
  auto sum = ReduceOp::create(b, loc, reduce.getKind(), reduce.getInit(),
                              ArrayRef(partCount));
  b.setInsertionPointToStart(sum.getBody());
  Subscripts at = toSubscripts(sum.getBody()->getArguments());
  at.append(toSubscripts(nest.getBody()->getArguments()));
  YieldOp::create(b, loc, createLoad(b, loc, read, at));
  reduce->replaceAllUsesWith(sum);
  reduce.erase();
  return parts;
}

/// Leaves `reduce` the first `length` steps of its outermost loop. A copy of it
/// takes the others, and gives it its initial value.
static void peelLastSteps(ReduceOp reduce, int64_t length) {
  int64_t restLength = reduce.getStaticExtents()[0] - length;
  if (!restLength)
    return;
  OpBuilder b(reduce);
  auto rest = cast<ReduceOp>(b.clone(*reduce));
  reduce.getInitMutable().assign(rest.getResult());
  auto restrict = [&](ReduceOp op, int64_t start, int64_t count) {
    replaceLoops(
        op, 0, 1, {b.getIndexAttr(count)},
        [&](ArrayRef<IndexExpr> ivs) { return Subscripts{ivs[0] + start}; });
  };
  restrict(reduce, 0, length);
  restrict(rest, length, restLength);
}

/// `splitReduction`, with parts of equal and static length.
static LaunchOp splitEvenly(LaunchOp launch, ParallelOp nest, ReduceOp reduce,
                            int64_t partCount) {
  int64_t steps = reduce.getStaticExtents()[0] / partCount;
  peelLastSteps(reduce, steps * partCount);
  LaunchOp parts = splitReduction(launch, nest, reduce, steps);
  simplifyNests(launch);
  return parts;
}

/// Gives each thread whole rows of a matrix that comes from memory.
static bool splitStreamedMatrix(LaunchOp launch, ParallelOp nest) {
  constexpr int64_t kMaxPartCount = 16, kMinDepth = 128;
  // What is written per element of the matrix, at most.
  constexpr int64_t kBytesPerPartialByte = 16;
  constexpr double kMaxCachedBytes = 8 << 20;
  std::optional<StreamedMatrix> matrix = findStreamedMatrix(nest);
  if (!matrix || !isMemoryEffectFree(matrix->reduce))
    return false;
  auto [reduce, load, reuseCount] = *matrix;
  int64_t depth = reduce.getStaticExtents()[0];
  int64_t elementBytes = getElementBytes(load.getType());
  double batchCount = estimateCount(nest.getStaticExtents().drop_back());
  // A constant is packed into one sequence, and a result is still in the caches
  // of the threads that wrote its rows.
  Operation *producer = load.getBuffer().getDefiningOp();
  bool isCached =
      isa_and_nonnull<LaunchOp>(producer) &&
      estimateCount(Access(load).getType().getShape()) * elementBytes <
          kMaxCachedBytes;
  if (depth < kMinDepth || isCached ||
      (producer && producer->hasTrait<OpTrait::ConstantLike>()))
    return false;

  int64_t affordableCount =
      depth * elementBytes /
      (kBytesPerPartialByte * reuseCount * getElementBytes(reduce.getType()));
  int64_t neededCount = kMaxPartCount * reuseCount / batchCount;
  int64_t partCount = llvm::bit_floor<uint64_t>(std::clamp<int64_t>(
      std::min(neededCount, affordableCount), 1, depth / (2 * kStreamCount)));
  if (partCount == 1 && depth % kStreamCount)
    return false;
  peelLastSteps(reduce, llvm::alignDown(depth, partCount * kStreamCount));
  interleaveStreams(reduce);
  if (partCount > 1)
    splitEvenly(launch, nest, reduce, partCount);
  return true;
}

void kernel::splitLongReductions(LaunchOp launch, bool forGpu) {
  SmallVector<ParallelOp> nests = getNests(launch);
  if (nests.size() != 1 || (!forGpu && splitStreamedMatrix(launch, nests[0])))
    return;
  for (auto reduce : llvm::to_vector(nests[0].getOps<ReduceOp>())) {
    bool hasOuterExtents =
        llvm::none_of(reduce.getDynamicExtents(), [&](Value extent) {
          return launch->isAncestor(extent.getParentBlock()->getParentOp());
        });
    int64_t steps = choosePartLength(nests[0], reduce, forGpu);
    if (!steps || !hasOuterExtents || !isMemoryEffectFree(reduce))
      continue;
    bool isStatic = reduce.getDynamicExtents().empty();
    // No part of the outermost loop bounds the length of a dynamic inner one.
    if (forGpu &&
        ShapedType::isDynamicShape(reduce.getStaticExtents().drop_front())) {
      flattenLoops(launch, reduce);
      steps = kPart;
    }
    // Operands are packed only for parts of a static length.
    int64_t length = reduce.getStaticExtents()[0];
    if (!forGpu && isStatic && length % steps && matchContraction(reduce)) {
      splitEvenly(launch, nests[0], reduce,
                  llvm::divideCeilSigned(length, steps));
      return;
    }
    LaunchOp parts = splitReduction(launch, nests[0], reduce, steps);
    // The parts, and their sum, may both still be long.
    if (isStatic) {
      splitLongReductions(parts, forGpu);
      return splitLongReductions(launch, forGpu);
    }
  }
}
