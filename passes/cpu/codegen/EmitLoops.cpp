#include "passes/cpu/codegen/Emitter.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/cpu/schedule/BlockAccumulations.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

Emitter::Values
Emitter::emitFor(Value begin, Value end, int64_t step, ValueRange inits,
                 function_ref<Values(Value iv, ValueRange carried)> body) {
  auto loop = scf::ForOp::create(
      b, begin, end, constant(step), inits,
      [&](OpBuilder &, Location, Value iv, ValueRange carried) {
        scf::YieldOp::create(b, body(iv, carried));
      });
  return loop.getResults();
}

/// Emits the loops of `op` from `first` inwards, but for the last
/// `skippedCount`.
Emitter::Values Emitter::emitLoops(LoopOpInterface op, unsigned first,
                                   ValueRange inits, LoopBody body,
                                   unsigned skippedCount) {
  if (first + skippedCount == op.getIvs().size())
    return body(inits);
  Value iv = op.getIvs()[first];
  LoopStep step = getStep(iv);
  int64_t lanes = step.lanes, stride = step.getElements();

  int64_t spacing = lanes;
  auto emitSteps = [&](Value base, int64_t offset, unsigned count, Value tail,
                       ValueRange carried) {
    llvm::SaveAndRestore restoreUnrolled(unrolled);
    llvm::SaveAndRestore restoreVector(vectorLoop);
    positions[iv] = {base, offset, spacing};
    if (count > 1)
      unrolled.push_back({dependence.of(iv), 0, count});
    if (lanes > 1)
      vectorLoop = {iv, lanes, tail, count - 1,
                    std::max<int64_t>(op.getStaticExtents()[first], 0) % lanes};
    return emitLoops(op, first + 1, carried, body, skippedCount);
  };
  auto emitWhole = [&](Value base, ValueRange carried) {
    return emitSteps(base, 0, step.unroll, {}, carried);
  };
  auto lanesBelow = [&](Value n) { return buildLeadingMask(b, n, lanes); };

  OpFoldResult extent = op.getExtents()[first];
  if (auto dynamic = dyn_cast<Value>(extent)) {
    Value end = get(dynamic, 0), whole = end;
    if (stride > 1)
      whole = arith::SubIOp::create(
          b, end, arith::RemSIOp::create(b, end, constant(stride)));
    Values results = emitFor(constant(0), whole, stride, inits, emitWhole);
    if (stride == 1)
      return results;
    return emitFor(
        whole, end, lanes, results, [&](Value i, ValueRange carried) {
          Value tail = lanes > 1 ? lanesBelow(arith::SubIOp::create(b, end, i))
                                 : Value();
          return emitSteps(i, 0, 1, tail, carried);
        });
  }

  int64_t size = *getConstantIntValue(extent), rest = size % stride;
  // Where no vector needs the steps to be adjacent, each runs through a part of
  // the loop, and so reads memory in one sequence.
  auto nest = dyn_cast<ParallelOp>(*op);
  if (nest && !rest && size > stride && !getVectorLoop(nest) &&
      !nest.getOps<ReduceOp>().empty()) {
    spacing = size / stride;
    return emitFor(constant(0), constant(spacing), 1, inits, emitWhole);
  }
  // A last step that overlaps the one before saves the code for a shorter one.
  if (rest && size > stride && isa<ParallelOp>(op) && dependence.isRepeatable())
    return emitFor(constant(0), constant(size), stride, inits,
                   [&](Value i, ValueRange carried) {
                     return emitWhole(
                         arith::MinSIOp::create(b, i, constant(size - stride)),
                         carried);
                   });
  Values results = inits;
  if (size - rest == stride)
    results = emitWhole({}, results);
  else if (size > stride)
    results =
        emitFor(constant(0), constant(size - rest), stride, results, emitWhole);
  if (!rest)
    return results;
  Value tail = rest % lanes ? lanesBelow(constant(rest % lanes)) : Value();
  return emitSteps({}, size - rest, llvm::divideCeil(rest, lanes), tail,
                   results);
}

void Emitter::emitNest(ParallelOp nest) {
  llvm::SaveAndRestore restore(dependence, Dependence(nest));
  emitLoops(nest, 0, {}, [&](ValueRange) {
    emitBlock(*nest.getBody());
    return Values();
  });
}

void Emitter::emitTiles(ParallelOp tiles, Value begin, Value end) {
  auto counts = llvm::map_to_vector(
      cast<LoopOpInterface>(*tiles).getExtents(), [&](OpFoldResult count) {
        return emitIndex(IndexExpr::of(count), 0, b.getI64Type());
      });
  emitFor(begin, end, 1, {}, [&](Value number, ValueRange) {
    // `starts[n]` holds where all loops but the outermost n are at zero.
    Values starts(counts.size() + 1, buildInteger(b, b.getI1Type(), 1));
    Value rest = number;
    for (unsigned i : llvm::reverse(llvm::seq<unsigned>(counts.size()))) {
      Value position =
          i ? b.createOrFold<arith::RemUIOp>(rest, counts[i]) : rest;
      rest = b.createOrFold<arith::DivUIOp>(rest, counts[i]);
      positions[tiles.getBody()->getArgument(i)] = {position};
      starts[i] = b.createOrFold<arith::AndIOp>(
          starts[i + 1], arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                               position, constant(0)));
    }
    Value isFirst =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, number, begin);
    for (Operation &op : *tiles.getBody()) {
      std::optional<OpBuilder::InsertionGuard> guard;
      auto outerLoops = op.getAttrOfType<IntegerAttr>(kOncePerAttr);
      if (outerLoops && outerLoops.getValue().ult(starts.size())) {
        auto branch = scf::IfOp::create(
            b, arith::OrIOp::create(b, isFirst, starts[outerLoops.getInt()]));
        guard.emplace(b);
        b.setInsertionPointToStart(branch.thenBlock());
      }
      emitOp(&op);
    }
    return Values();
  });
}

//===----------------------------------------------------------------------===//
// Reductions and scans
//===----------------------------------------------------------------------===//

Value Emitter::accumulate(ReduceOp op, Value sum, Copy copy) {
  int64_t lanes = getLanes(sum);
  Value next;
  auto product = op.getYielded().getDefiningOp<arith::MulFOp>();
  if (product && op.getKind() == vector::CombiningKind::ADD) {
    Value lhs = get(product.getLhs(), copy, lanes);
    next = math::FmaOp::create(b, lhs, get(product.getRhs(), copy, lanes), sum);
  } else {
    next = vector::makeArithReduction(b, op.getLoc(), op.getKind(), sum,
                                      get(op.getYielded(), copy, lanes));
  }
  bool isTail =
      vectorLoop.tail && vectorLoop.iv.getParentBlock() == op.getBody() &&
      getStepOf(copy, dependence.of(vectorLoop.iv)) == vectorLoop.tailStep;
  return isTail ? arith::SelectOp::create(b, vectorLoop.tail, next, sum) : next;
}

/// The two loads of `op`, if its last loop is the dot product of two aligned
/// pairs of i16 and its lanes are those of a parallel loop; otherwise none.
static SmallVector<LoadOp, 2> matchPairs(ReduceOp op) {
  auto product = op.getYielded().getDefiningOp<arith::MulIOp>();
  ValueRange ivs = op.getBody()->getArguments();
  constexpr size_t kOpCount = 6;
  if (!product || op.getKind() != vector::CombiningKind::ADD ||
      !op.getType().isInteger(32) || ivs.empty() ||
      getLoopExtent(ivs.back()) != kDotProductLength ||
      getStep(ivs.back()).getElements() > 1 ||
      op.getBody()->getOperations().size() != kOpCount ||
      llvm::any_of(ivs, [](Value iv) { return getStep(iv).lanes > 1; }))
    return {};
  SmallVector<LoadOp, 2> loads;
  for (Value factor : product->getOperands()) {
    auto extension = factor.getDefiningOp<arith::ExtSIOp>();
    auto load =
        extension ? extension.getIn().getDefiningOp<LoadOp>() : LoadOp();
    if (!load || load->getParentOp() != op || !load.getType().isInteger(16) ||
        !load.getBuffer().getDefiningOp<memref::AllocaOp>())
      return {};
    Address address = getAddress(load);
    IndexExpr start = address.offset - IndexExpr::of(ivs.back());
    if (!address.dynamicallyStrided.empty() || start.uses(ivs.back()) ||
        start.getOffset() % kDotProductLength ||
        llvm::any_of(start.getTerms(), [](const IndexExpr::Term &term) {
          return !term.atom.value || !getLoopExtent(term.atom.value) ||
                 term.coefficient % kDotProductLength;
        }))
      return {};
    loads.push_back(load);
  }
  return loads;
}

Value Emitter::accumulatePairs(ArrayRef<LoadOp> loads, Value sum, Copy copy) {
  int64_t lanes = getLanes(sum);
  Value lhs = broadcast(b, emitPairLoad(loads[0], copy), lanes);
  Value rhs = broadcast(b, emitPairLoad(loads[1], copy), lanes);
  return arith::AddIOp::create(b, sum, multiplyAddPairs(b, lhs, rhs));
}

/// Each lane of the reduction has a sum of its own, and so has each unrolled
/// step unless they are chained.
void Emitter::emitReduce(ReduceOp op) {
  LoopSet outerLoops = dependence.of(op.getResult()), ownLoop = 0;
  LoopStep own;
  for (Value iv : op.getBody()->getArguments()) {
    if (getStep(iv).getElements() > 1) {
      own = getStep(iv);
      ownLoop = dependence.of(iv);
    }
  }
  int64_t lanes = std::max(getLanesOf(outerLoops), own.lanes);
  Value neutral = broadcast(
      b, buildNeutralElement(b, op.getLoc(), op.getKind(), op.getType()),
      lanes);
  SmallVector<Copy> copies = getCopies(outerLoops);
  int64_t partCount = own.unroll / countChainedSteps(op);
  Values sums;
  for (Copy copy : copies) {
    sums.push_back(own.lanes > 1 ? neutral : get(op.getInit(), copy, lanes));
    sums.append(partCount - 1, neutral);
  }

  SmallVector<LoadOp, 2> pairs = matchPairs(op);
  bool hasPairs = !pairs.empty();
  auto emitStep = [&](ValueRange carried) {
    if (hasPairs) {
      positions[op.getBody()->getArguments().back()] = {};
      for (LoadOp load : pairs)
        emitted[load].clear();
    } else {
      emitBlock(*op.getBody());
    }
    Values next = carried;
    for (Copy stepCopy : getCopies(ownLoop)) {
      unsigned step = getStepOf(stepCopy, ownLoop);
      for (auto [i, outer] : llvm::enumerate(copies)) {
        Copy copy = withStep(outer, ownLoop, step);
        Value &sum = next[i * partCount + step % partCount];
        sum = hasPairs ? accumulatePairs(pairs, sum, copy)
                       : accumulate(op, sum, copy);
      }
    }
    return next;
  };
  sums = emitLoops(op, 0, sums, emitStep, /*skippedCount=*/hasPairs);

  auto combine = [&](Value lhs, Value rhs) {
    return vector::makeArithReduction(b, op.getLoc(), op.getKind(), lhs, rhs);
  };
  for (auto [i, copy] : llvm::enumerate(copies)) {
    Values parts(ArrayRef<Value>(sums).slice(i * partCount, partCount));
    for (size_t next = 0; next + 1 < parts.size(); next += 2)
      parts.push_back(combine(parts[next], parts[next + 1]));
    Value total = parts.back();
    if (own.lanes > 1)
      total =
          combine(get(op.getInit(), copy), reduceLanes(b, op.getKind(), total));
    set(op, copy, total);
  }
}

void Emitter::emitSequence(SequenceOp op) {
  LoopSet ownLoops = 0;
  int64_t ownLanes = 1;
  for (Value iv : op.getBody()->getArguments()) {
    ownLoops |= dependence.of(iv);
    ownLanes *= getStep(iv).lanes;
  }
  SmallVector<std::pair<Operation *, Copy>> scans;
  Values inits;
  for (auto prefix : op.getBody()->getOps<PrefixOp>()) {
    LoopSet loops = dependence.of(prefix.getResult()) & ~ownLoops;
    Value neutral =
        buildNeutralElement(b, op.getLoc(), prefix.getKind(), prefix.getType());
    for (Copy copy : getCopies(loops)) {
      scans.emplace_back(prefix, copy);
      inits.push_back(
          broadcast(b, neutral, std::max(getLanesOf(loops), ownLanes)));
    }
  }
  emitLoops(op, 0, inits, [&](ValueRange carried) {
    for (auto [scan, total] : llvm::zip_equal(scans, carried))
      totals[scan] = total;
    emitBlock(*op.getBody());
    return llvm::map_to_vector<6>(scans,
                                  [&](auto scan) { return totals[scan]; });
  });
}

Value Emitter::emitPrefix(PrefixOp op, Copy copy) {
  Value value =
      get(op.getValue(), copy, getLanesOf(dependence.of(op.getResult())));
  Value &total = totals[{op, copy}];
  auto addTotal = [&](Value part) {
    return vector::makeArithReduction(b, op.getLoc(), op.getKind(), total,
                                      part);
  };
  if (!vectorLoop.iv || vectorLoop.iv.getParentBlock() != op->getBlock())
    return total = addTotal(value);
  // The total takes the last lane before the sum, to keep its chain short.
  Value scanned = scanLanes(b, op.getKind(), value), result = addTotal(scanned);
  total = addTotal(vector::ShuffleOp::create(
      b, scanned, scanned,
      SmallVector<int64_t>(vectorLoop.lanes, vectorLoop.lanes - 1)));
  return result;
}
