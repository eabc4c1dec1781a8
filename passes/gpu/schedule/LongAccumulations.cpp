#include "passes/gpu/schedule/LongAccumulations.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/fusion/SplitReductions.h"
#include "passes/gpu/schedule/Contraction.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/gpu/schedule/NestSchedules.h"
#include "passes/support/Tiles.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// Builds, before `launch`, an array whose element at (p, point of `nest`) is
/// the result of `prefix` over the first p parts of `partLength` iterations.
static Value createPartOffsets(kernel::LaunchOp launch, kernel::ParallelOp nest,
                               kernel::PrefixOp prefix, OpFoldResult partCount,
                               int64_t partLength, OpFoldResult stepCount) {
  Location loc = prefix.getLoc();
  ImplicitLocOpBuilder b(loc, launch);
  SmallVector<OpFoldResult> points =
      cast<kernel::LoopOpInterface>(*nest).getExtents();
  SmallVector<OpFoldResult> extents = points;
  extents.insert(extents.begin(), partCount);
  Value offsets, buffer;
  if (launch.getNumResults())
    offsets = tensor::EmptyOp::create(b, extents, prefix.getType());
  else
    offsets = buffer = memref::AllocOp::create(b, extents, prefix.getType());
  auto enterLaunch = [&](const Twine &suffix) {
    b.setInsertionPoint(launch);
    auto part = kernel::LaunchOp::create(
        b, ValueRange(offsets).take_front(launch.getNumResults() != 0));
    deriveName(part, launch, suffix);
    if (part.getNumResults()) {
      offsets = part.getResult(0);
      buffer = part.getBody()->getArgument(0);
    }
    b.setInsertionPointToStart(part.getBody());
  };

  // Element p first gets the total of part p - 1, which is never a short one.
  // The first parts come last, so that the scan finds them in the cache.
  enterLaunch("totals");
  Block *body = kernel::ParallelOp::create(b, extents).getBody();
  b.setInsertionPointToStart(body);
  kernel::Subscripts at = kernel::toSubscripts(body->getArguments());
  at[0] = IndexExpr::of(partCount) - 1 - at[0];
  Value part = at[0].materialize(b, loc);
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value previous =
      arith::MaxSIOp::create(b, (at[0] - 1).materialize(b, loc), zero);
  Value neutral =
      kernel::buildNeutralElement(b, loc, prefix.getKind(), prefix.getType());
  auto total = kernel::ReduceOp::create(b, prefix.getKind(), neutral,
                                        ArrayRef(stepCount));
  Value isFirst =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, part, zero);
  kernel::createStore(
      b, loc, arith::SelectOp::create(b, isFirst, neutral, total), buffer, at);
  b.setInsertionPointToStart(total.getBody());
  IRMapping mapping;
  mapping.map(nest.getBody()->getArguments(),
              body->getArguments().drop_front());
  mapping.map(prefix->getBlock()->getArgument(0),
              (IndexExpr::of(previous) * partLength +
               IndexExpr::of(total.getBody()->getArgument(0)))
                  .materialize(b, loc));
  kernel::YieldOp::create(
      b, kernel::cloneComputation(b, prefix.getValue(), nest, mapping));
  kernel::simplifyNests(body->getParentOp());

  enterLaunch("offsets");
  body = kernel::ParallelOp::create(b, points).getBody();
  b.setInsertionPointToStart(body);
  auto scan = kernel::SequenceOp::create(b, ArrayRef(partCount));
  b.setInsertionPointToStart(scan.getBody());
  at = kernel::toSubscripts(scan.getBody()->getArguments());
  at.append(kernel::toSubscripts(body->getArguments()));
  Value offset = kernel::PrefixOp::create(
      b, prefix.getKind(), kernel::createLoad(b, loc, buffer, at));
  kernel::createStore(b, loc, offset, buffer, at);
  return offsets;
}

/// Scans the parts in parallel, each from the result of those before it.
static void splitScan(kernel::LaunchOp launch, kernel::ParallelOp nest,
                      kernel::SequenceOp scan, kernel::PrefixOp prefix,
                      int64_t partLength) {
  Location loc = scan.getLoc();
  ImplicitLocOpBuilder b(loc, launch);
  IndexExpr length =
      IndexExpr::of(cast<kernel::LoopOpInterface>(*scan).getExtents()[0]);
  OpFoldResult partCount = getAsOpFoldResult(
      (length + (partLength - 1)).floorDiv(partLength).materialize(b, loc));
  OpFoldResult stepCount = getAsOpFoldResult(b.createOrFold<arith::MinSIOp>(
      length.materialize(b, loc),
      arith::ConstantIndexOp::create(b, partLength)));
  Value offsets =
      createPartOffsets(launch, nest, prefix, partCount, partLength, stepCount);

  kernel::replaceLoops(nest, 0, 0, partCount, [](ArrayRef<IndexExpr>) {
    return kernel::Subscripts();
  });
  ValueRange ivs = nest.getBody()->getArguments();
  b.setInsertionPoint(scan);
  Value offset = kernel::createLoad(b, loc, offsets, kernel::toSubscripts(ivs));
  b.setInsertionPointAfter(prefix);
  Value total =
      vector::makeArithReduction(b, loc, prefix.getKind(), offset, prefix);
  prefix.getResult().replaceAllUsesExcept(total, total.getDefiningOp());

  // All parts run equally long, so that threads can share them. Past the end,
  // the last repeats its final element and stores nothing.
  bool isEven = length.mod(partLength).getConstant() == 0;
  Value isInside;
  b.setInsertionPointToStart(scan.getBody());
  kernel::replaceLoops(scan, 0, 1, stepCount, [&](ArrayRef<IndexExpr> steps) {
    Value position =
        (IndexExpr::of(ivs[0]) * partLength + steps[0]).materialize(b, loc);
    if (isEven)
      return kernel::Subscripts{IndexExpr::of(position)};
    Value last = (length - 1).materialize(b, loc);
    isInside =
        arith::CmpIOp::create(b, arith::CmpIPredicate::sle, position, last);
    return kernel::Subscripts{
        IndexExpr::of(Value(arith::MinSIOp::create(b, position, last)))};
  });
  for (Operation &op : llvm::make_early_inc_range(*scan.getBody())) {
    if (isEven || !writesMemory(&op))
      continue;
    b.setInsertionPoint(&op);
    op.moveBefore(scf::IfOp::create(b, isInside).thenYield());
  }
  kernel::simplifyNests(nest);
}

/// The iterations of `loop` in a part if its parts should run in parallel to
/// fill the chip, and otherwise 0.
static int64_t chooseParallelPartLength(kernel::ParallelOp nest,
                                        kernel::LoopOpInterface loop,
                                        const GpuTargetInfo &gpu) {
  // Fewer steps of one thread take less time than the added launches.
  constexpr int64_t kMinThreadSteps = 64, kMinColumnPart = 32;
  if (!hasStaticExtents(nest) || !hasStaticExtents(loop) || isInTile(nest))
    return 0;
  Axes axes = orderForStores(getAxes(nest), nest);
  int64_t points = countPoints(axes), length = countPoints(getAxes(loop));
  int64_t expected = countSaturatingThreads(gpu);
  bool alongRows = runsAlongRows(loop, axes);
  int64_t threadGroup =
      gpu.getDefaultThreads() /
      (alongRows ? 1 : std::min(roundUpToPowerOfTwo(points), kThreadsPerLine));
  if (points == 0 || points * threadGroup >= expected ||
      length < kMinThreadSteps * threadGroup)
    return 0;
  // Several rounds of workgroups, so that the last leaves little idle.
  int64_t share = roundUpToPowerOfTwo(points * length / (4 * expected));
  if (alongRows)
    return std::max<int64_t>(share / 2, 8) * threadGroup;
  // The parts must be too few to be split again.
  return std::max(
      {share, kMinColumnPart,
       roundUpToPowerOfTwo(2 * length / (kMinThreadSteps * threadGroup))});
}

/// Fusion has split the reductions along rows, and those with few results.
static void splitColumnReduction(kernel::LaunchOp launch,
                                 kernel::ParallelOp nest,
                                 const GpuTargetInfo &gpu) {
  Reductions reductions = findReductions({nest, getAxes(nest)});
  kernel::ReduceOp reduce = reductions.longest;
  if (reductions.all.size() != 1 || kernel::matchContraction(reduce) ||
      hasLargeContraction({nest, getAxes(nest)}) ||
      runsAlongRows(reduce, orderForStores(getAxes(nest), nest)))
    return;
  int64_t partLength = chooseParallelPartLength(nest, reduce, gpu);
  if (partLength == 0)
    return;
  int64_t steps = llvm::divideCeil(
      partLength, llvm::product_of(reduce.getStaticExtents().drop_front()));
  if (steps < reduce.getStaticExtents()[0])
    deriveName(kernel::splitReduction(launch, nest, reduce, steps), launch,
               "parts");
}

void simt::splitLongAccumulations(kernel::LaunchOp launch,
                                  const GpuTargetInfo &gpu) {
  // The loops of a nest share the limit.
  int64_t maxPartLength = gpu.maxLoopSteps / 4;
  auto isLong = [&](kernel::LoopOpInterface loops) {
    return countSteps(loops) > gpu.maxLoopSteps && !loops.getIvs().empty() &&
           hasUniformExtents(loops);
  };
  kernel::ParallelOp nest = kernel::getNests(launch)[0];
  if (launch.getNumResults())
    splitColumnReduction(launch, nest, gpu);
  int partCount = 0;
  for (auto reduce : llvm::to_vector(nest.getOps<kernel::ReduceOp>())) {
    if (!isLong(reduce) || !canRunFirst(reduce) || writesMemory(reduce))
      continue;
    kernel::flattenLoops(launch, reduce);
    deriveName(kernel::splitReduction(launch, nest, reduce, maxPartLength),
               launch, Twine(++partCount));
  }

  kernel::SequenceOp scan = findOnlySequence(nest);
  if (!scan || scan.getStaticExtents().size() != 1 ||
      !llvm::hasSingleElement(scan.getOps<kernel::PrefixOp>()))
    return;
  int64_t partLength =
      findScan(nest) ? chooseParallelPartLength(nest, scan, gpu) : 0;
  if (isLong(scan))
    partLength = maxPartLength;
  if (partLength)
    splitScan(launch, nest, scan, *scan.getOps<kernel::PrefixOp>().begin(),
              partLength);
}
