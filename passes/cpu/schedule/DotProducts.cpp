// Obeys `dot_product_length`: packs the operands of an integer contraction as
// pairs of i16, which the emitter multiplies and adds in one instruction.

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/cpu/schedule/LaunchRewriter.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

StringRef LaunchRewriter::findDotProductConflict(const Member &main) const {
  for (Role role : {PackLhs, PackRhs})
    if (schedule.nests[main.source].roles[role].isPresent == false)
      return "it needs both pack_lhs and pack_rhs";
  ReduceOp reduce = getTiledReduction(main);
  ArrayRef<int64_t> extents = reduce.getStaticExtents();
  if (extents.back() < kDotProductLength)
    return "the last loop of the reduction needs a static extent of 2 or more";
  if (extents.size() > 1 && extents.back() % kDotProductLength)
    return "the last of several reduction loops needs an even extent";
  Value iv = reduce.getBody()->getArguments().back();
  if (getTileSize(main.source, iv).value_or(0) % kDotProductLength)
    return "tile needs an even entry for the last loop of the reduction";
  std::optional<Contraction> contraction = matchContraction(reduce);
  if (!contraction || !llvm::all_of(contraction->loads, [&](LoadOp load) {
        return llvm::is_contained(load.getIndices(), iv);
      }))
    return "both operands must vary with the last loop of the reduction";
  return findHoistingConflict(reduce);
}

LogicalResult LaunchRewriter::prepareDotProducts(const Member &main) {
  int64_t length = *schedule.nests[main.source].dotProductLength;
  if (length == 1)
    return success();
  if (StringRef conflict = findDotProductConflict(main); !conflict.empty())
    return emitError(main.source) << "dot_product_length is " << length
                                  << ", but must be 1: " << conflict;
  ReduceOp reduce = getTiledReduction(main);
  int64_t last = reduce.getStaticExtents().back() - 1;
  if (last % kDotProductLength)
    return success();
  // The product that has no pair joins the initial value.
  ImplicitLocOpBuilder b(reduce.getLoc(), reduce);
  IRMapping mapping;
  mapping.map(reduce.getBody()->getArgument(0),
              arith::ConstantIndexOp::create(b, last));
  Value product = cloneComputation(b, reduce.getYielded(), reduce, mapping);
  reduce.getInitMutable().assign(
      arith::AddIOp::create(b, reduce.getInit(), product));
  cast<LoopOpInterface>(*reduce).setExtents(OpFoldResult(b.getIndexAttr(last)));
  return success();
}

/// Replaces the loop of `iv` by one over pairs, which takes its step, and one
/// within a pair, which takes `innerStep`.
static void splitIntoPairs(Value iv, LoopStep innerStep) {
  auto loops = cast<LoopOpInterface>(iv.getParentBlock()->getParentOp());
  unsigned position = cast<BlockArgument>(iv).getArgNumber();
  auto steps = llvm::map_to_vector(loops.getIvs(), getStep);
  steps.insert(steps.begin() + position + 1, innerStep);
  OpBuilder b(isa<ParallelOp>(*loops) ? loops.getOperation()
                                      : loops->getParentOp());
  Value pairCount = IndexExpr::of(getMixedExtent(iv))
                        .floorDiv(kDotProductLength)
                        .materialize(b, loops.getLoc());
  replaceLoops(
      loops, position, 1,
      {getAsOpFoldResult(pairCount), b.getIndexAttr(kDotProductLength)},
      [](ArrayRef<IndexExpr> ivs) {
        return Subscripts{ivs[0] * kDotProductLength + ivs[1]};
      });
  for (auto [each, step] : llvm::zip_equal(loops.getIvs(), steps))
    setStep(each, step);
}

/// Moves what `store` packs and `load` reads to a buffer of i16, in which the
/// elements of a pair along `dim` are adjacent.
static void narrowScratch(StoreOp store, LoadOp load, unsigned dim) {
  auto scratch = load.getBuffer().getDefiningOp<memref::AllocaOp>();
  ImplicitLocOpBuilder b(scratch.getLoc(), scratch);
  Type narrow = b.getI16Type(), wide = load.getType();
  SmallVector<int64_t> shape(scratch.getType().getShape());
  bool interleaves = dim + 1 < shape.size();
  if (interleaves) {
    shape[dim] /= kDotProductLength;
    shape.push_back(kDotProductLength);
  }
  Value pairs = memref::AllocaOp::create(b, MemRefType::get(shape, narrow),
                                         scratch.getDynamicSizes());
  for (Access access : {Access(store), Access(load)}) {
    Subscripts subscripts = access.getSubscripts();
    if (interleaves) {
      subscripts.push_back(subscripts[dim].mod(kDotProductLength));
      subscripts[dim] = subscripts[dim].floorDiv(kDotProductLength);
    }
    access.set(pairs, subscripts);
  }
  scratch.erase();

  b.setInsertionPoint(store);
  store.getValueMutable().assign(
      b.createOrFold<arith::TruncIOp>(narrow, store.getValue()));
  load.getResult().setType(narrow);
  b.setInsertionPointAfter(load);
  auto extended = arith::ExtSIOp::create(b, wide, load);
  load.getResult().replaceAllUsesExcept(extended, extended);
}

void LaunchRewriter::createDotProducts(ArrayRef<Member> members,
                                       const Member &main) {
  ReduceOp reduce = getTiledReduction(main);
  Value iv = reduce.getBody()->getArguments().back();
  int64_t index = getLoopIndex(iv);
  splitIntoPairs(iv, {});
  for (const Member &pack : members) {
    if (pack.source != main.source || pack.role > PackRhs)
      continue;
    auto store = *ParallelOp(pack.nest).getOps<StoreOp>().begin();
    auto load = cast<LoadOp>(
        *llvm::find_if(store.getBuffer().getUsers(), llvm::IsaPred<LoadOp>));
    // The loops of a nest that packs are the dimensions of its buffer.
    auto own = cast<BlockArgument>(findLoop(pack.nest, index));
    unsigned dim = own.getArgNumber();
    if (dim + 1 < own.getOwner()->getNumArguments())
      splitIntoPairs(own, {1, kDotProductLength});
    narrowScratch(store, load, dim);
  }
  simplifyNests(launch);
}
