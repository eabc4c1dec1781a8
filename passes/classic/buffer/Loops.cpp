#include "passes/classic/buffer/Loops.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::hlo;
using linalg::LinalgOp;

static constexpr int64_t kThreadsPerBlock = 256;

namespace {
/// Emits the loops of one op from the outside in.
class Nest {
public:
  explicit Nest(LinalgOp op) : b(op.getLoc(), op), op(op) {
    for (const Range &range : op.createLoopRanges(b, op.getLoc()))
      extents.push_back(
          getValueOrCreateConstantIndexOp(b, op.getLoc(), range.size));
    ivs.resize(extents.size());
    op.getParallelDims(parallel);
    op.getReductionDims(reductions);
  }

  void emitParallelLoops() {
    enterParallel(parallel, {});
    if (Operation *combiner = matchCombiner())
      emitReduce(combiner);
    else
      emitSequentialLoops();
  }

  void emitLaunch() {
    Value one = index(1), threads = index(kThreadsPerBlock), total = one;
    for (unsigned dim : parallel)
      total = b.createOrFold<arith::MulIOp>(total, extents[dim]);
    auto atLeastOne = [&](Value x) {
      return b.createOrFold<arith::MaxUIOp>(x, one);
    };
    Value blocks =
        atLeastOne(b.createOrFold<arith::CeilDivUIOp>(total, threads));
    threads = atLeastOne(b.createOrFold<arith::MinUIOp>(total, threads));
    bool isFull = isEqualConstantIntOrValue(
        b.createOrFold<arith::MulIOp>(blocks, threads), total);
    auto launch = gpu::LaunchOp::create(b, blocks, one, one, threads, one, one);
    b.setInsertionPointToEnd(&launch.getBody().front());
    b.setInsertionPoint(gpu::TerminatorOp::create(b));

    Value id = arith::AddIOp::create(
        b, arith::MulIOp::create(b, launch.getBlockIds().x, threads),
        launch.getThreadIds().x);
    if (!isFull) {
      auto guard = scf::IfOp::create(
          b, arith::CmpIOp::create(b, arith::CmpIPredicate::ult, id, total),
          /*withElseRegion=*/false);
      b.setInsertionPointToStart(guard.thenBlock());
    }
    for (unsigned dim : llvm::reverse(parallel)) {
      bool isFirst = dim == parallel.front();
      ivs[dim] = isFirst ? id : arith::RemUIOp::create(b, id, extents[dim]);
      if (!isFirst)
        id = arith::DivUIOp::create(b, id, extents[dim]);
    }
    emitSequentialLoops();
  }

private:
  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }

  /// With no dimensions, the loop runs once.
  scf::ParallelOp enterParallel(ArrayRef<unsigned> dims, ValueRange inits) {
    SmallVector<Value> ends =
        llvm::map_to_vector(dims, [&](unsigned dim) { return extents[dim]; });
    if (ends.empty())
      ends.push_back(index(1));
    SmallVector<Value> begins(ends.size(), index(0));
    SmallVector<Value> steps(ends.size(), index(1));
    auto loop = scf::ParallelOp::create(b, begins, ends, steps, inits);
    b.setInsertionPointToStart(loop.getBody());
    for (auto [dim, iv] : llvm::zip(dims, loop.getInductionVars()))
      ivs[dim] = iv;
    return loop;
  }

  SmallVector<Value> getSubscripts(OpOperand *operand) {
    return *affine::expandAffineMap(b, b.getLoc(),
                                    op.getMatchingIndexingMap(operand), ivs);
  }

  Value load(OpOperand *operand) {
    if (!isa<MemRefType>(operand->get().getType()))
      return operand->get();
    return memref::LoadOp::create(b, operand->get(), getSubscripts(operand));
  }

  /// Clones the body for the present point, all but `combiner`.
  IRMapping emitBody(Operation *combiner = nullptr) {
    IRMapping mapping;
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
      if (op.payloadUsesValueFromOperand(operand) &&
          !(combiner && op.isDpsInit(operand)))
        mapping.map(op.getMatchingBlockArgument(operand), load(operand));
    for (Operation &nested : op.getBlock()->without_terminator()) {
      if (&nested == combiner)
        continue;
      if (auto position = dyn_cast<linalg::IndexOp>(nested)) {
        mapping.map(position.getResult(), ivs[position.getDim()]);
        continue;
      }
      b.clone(nested, mapping)->walk([&](linalg::IndexOp position) {
        position.replaceAllUsesWith(ivs[position.getDim()]);
        position.erase();
      });
    }
    return mapping;
  }

  void emitSequentialLoops() {
    for (unsigned dim : reductions) {
      auto loop = scf::ForOp::create(b, index(0), extents[dim], index(1));
      b.setInsertionPointToStart(loop.getBody());
      ivs[dim] = loop.getInductionVar();
    }
    IRMapping mapping = emitBody();
    for (OpOperand &output : op.getDpsInitsMutable())
      memref::StoreOp::create(
          b, mapping.lookupOrDefault(op.getMatchingYieldValue(&output)->get()),
          output.get(), getSubscripts(&output));
  }

  Operation *matchCombiner() {
    SmallVector<Operation *> combiners;
    bool matches = !reductions.empty() && op.getNumDpsInits() == 1 &&
                   matchReduction(op.getRegionOutputArgs(), 0, combiners) &&
                   combiners.size() == 1 &&
                   combiners[0]->hasTrait<mlir::OpTrait::IsCommutative>();
    return matches ? combiners[0] : nullptr;
  }

  void emitReduce(Operation *combiner) {
    OpOperand *output = op.getDpsInitOperand(0);
    // The output's subscripts do not depend on these.
    for (unsigned dim : reductions)
      ivs[dim] = index(0);
    SmallVector<Value> subscripts = getSubscripts(output);
    Value start = memref::LoadOp::create(b, output->get(), subscripts);
    scf::ParallelOp loop = enterParallel(reductions, start);

    Value sum = op.getRegionOutputArgs()[0];
    Value term = combiner->getOperand(combiner->getOperand(0) == sum);
    IRMapping mapping = emitBody(combiner);
    auto reduce = scf::ReduceOp::create(b, mapping.lookupOrDefault(term));
    Block &body = reduce.getReductions()[0].front();
    mapping.map(ValueRange{sum, term}, body.getArguments());
    b.setInsertionPointToStart(&body);
    scf::ReduceReturnOp::create(b, b.clone(*combiner, mapping)->getResult(0));

    b.setInsertionPointAfter(loop);
    memref::StoreOp::create(b, loop.getResult(0), output->get(), subscripts);
  }

  ImplicitLocOpBuilder b;
  LinalgOp op;
  SmallVector<Value> extents, ivs;
  SmallVector<unsigned> parallel, reductions;
};
} // namespace

void hlo::convertToParallelLoops(LinalgOp op) {
  Nest(op).emitParallelLoops();
  op->erase();
}

void hlo::convertToLaunch(LinalgOp op) {
  Nest(op).emitLaunch();
  op->erase();
}
