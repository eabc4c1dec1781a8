// The launches that fusion forms inside a scf.forall.

#include "passes/scripted/Steps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "passes/fusion/Element.h"
#include "passes/support/Nests.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::scripted;
using namespace mlir::kernel;

//===----------------------------------------------------------------------===//
// Destinations
//===----------------------------------------------------------------------===//

/// The `tensor.empty` operand that `value` is computed in, or null.
static OpOperand *findEmptyDestination(Value value) {
  while (auto result = dyn_cast<OpResult>(value)) {
    OpOperand *init = nullptr;
    if (auto loop = dyn_cast<scf::ForOp>(result.getOwner()))
      init = loop.getTiedLoopInit(result);
    else if (auto op = dyn_cast<DestinationStyleOpInterface>(result.getOwner()))
      init = op.getTiedOpOperand(result);
    if (!init)
      return nullptr;
    value = init->get();
    if (value.getDefiningOp<tensor::EmptyOp>())
      return init;
  }
  return nullptr;
}

static void forwardSlice(tensor::ParallelInsertSliceOp insert) {
  OpOperand *init = findEmptyDestination(insert.getSource());
  DominanceInfo dominance;
  if (!init || !llvm::all_of(insert->getOperands().drop_front(), [&](Value v) {
        return dominance.properlyDominates(v, init->getOwner());
      }))
    return;
  OpBuilder b(init->getOwner());
  init->set(tensor::ExtractSliceOp::create(
      b, insert.getLoc(), insert.getSourceType(), insert.getDest(),
      insert.getMixedOffsets(), insert.getMixedSizes(),
      insert.getMixedStrides()));
}

/// Has a launch read the element that it is about to overwrite through its own
/// destination, since bufferization would otherwise copy that.
static void readDestination(LaunchOp launch, Value tensor, Value buffer) {
  auto stores =
      llvm::filter_to_vector(buffer.getUsers(), llvm::IsaPred<StoreOp>);
  if (stores.size() != 1 || !isa<ParallelOp>(stores[0]->getParentOp()))
    return;
  Access store = *Access::of(stores[0]);
  Subscripts own = store.getSubscripts(), at = own;
  while (true) {
    for (auto load : store->getBlock()->getOps<LoadOp>())
      if (load.getBuffer() == tensor && load->isBeforeInBlock(store) &&
          Access(load).getSubscripts() == at)
        Access(load).set(buffer, own);
    auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>();
    if (!slice)
      return;
    OpBuilder b(store);
    at = buildSliceSubscripts(b, slice, at);
    tensor = slice.getSource();
  }
}

/// Has a launch write the new buffer that its result is only copied to, as
/// after `transform.structured.bufferize_to_allocation`.
static void forwardBuffer(bufferization::MaterializeInDestinationOp copy) {
  auto launch = copy.getSource().getDefiningOp<LaunchOp>();
  auto cast = copy.getDest().getDefiningOp<memref::CastOp>();
  if (cast && !cast->hasOneUse())
    return;
  auto alloc = (cast ? Value(cast.getSource()) : Value(copy.getDest()))
                   .getDefiningOp<memref::AllocOp>();
  Block *block = copy->getBlock();
  if (!launch || !alloc || launch.getNumResults() != 1 ||
      !launch->hasOneUse() || hasSchedule(launch) ||
      !launch.getOperand(0).getDefiningOp<tensor::EmptyOp>() ||
      launch->getBlock() != block || alloc->getBlock() != block ||
      llvm::any_of(alloc->getUsers(), [&](Operation *user) {
        return user != cast.getOperation() &&
               block->findAncestorOpInBlock(*user)->isBeforeInBlock(copy);
      }))
    return;
  OpBuilder b(copy);
  Block *body = LaunchOp::create(b, launch.getLoc()).getBody();
  body->getOperations().splice(body->end(), launch.getBody()->getOperations());
  launch.getBody()->getArgument(0).replaceAllUsesWith(alloc);
  copy.erase();
  launch.erase();
}

void scripted::forwardDestinations(func::FuncOp function) {
  function.walk(forwardBuffer);
  function.walk([](Operation *op) {
    if (auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(op))
      return forwardSlice(insert);
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop || !loop->getParentOfType<scf::ForallOp>())
      return;
    for (auto [argument, yielded] :
         llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
      OpOperand *init = findEmptyDestination(yielded);
      if (!init || !loop->isAncestor(init->getOwner()))
        continue;
      auto type = cast<ShapedType>(argument.getType());
      auto empty = init->get().getDefiningOp<tensor::EmptyOp>();
      // The sizes of a carried tensor may change.
      auto hasSizesOf = [&](Value tensor) {
        return llvm::all_of(llvm::seq(type.getRank()), [&](int64_t dim) {
          return ValueBoundsConstraintSet::areEqual({tensor, dim},
                                                    {empty.getResult(), dim})
              .value_or(false);
        });
      };
      if (type.hasStaticShape() || hasSizesOf(argument) ||
          hasSizesOf(loop.getTiedLoopInit(argument)->get()))
        init->set(argument);
    }
  });
  function.walk([](LaunchOp launch) {
    if (launch->getParentOfType<scf::ForallOp>())
      for (auto [tensor, buffer] : llvm::zip(launch.getDestinations(),
                                             launch.getBody()->getArguments()))
        readDestination(launch, tensor, buffer);
  });
  eraseDeadCode(function);
}

//===----------------------------------------------------------------------===//
// Static extents
//===----------------------------------------------------------------------===//

static Value buildZero(ImplicitLocOpBuilder &b, Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  if (!complex)
    return arith::ConstantOp::create(b, b.getZeroAttr(type));
  Value part = buildZero(b, complex.getElementType());
  return complex::CreateOp::create(b, type, part, part);
}

/// Runs `access` only within the `sizes` of the loops that it depends on.
static void guardAccess(Access access, ParallelOp nest,
                        ArrayRef<std::pair<Value, Value>> sizes) {
  bool dependsOnAll =
      access.isStore() || llvm::any_of(access->getOperands(), [&](Value index) {
        return isa<OpResult>(index) && isDefinedIn(index, nest);
      });
  ImplicitLocOpBuilder b(access->getLoc(), access);
  Value condition;
  for (auto [iv, size] : sizes) {
    if (!dependsOnAll && !llvm::is_contained(access->getOperands(), iv))
      continue;
    Value isInside =
        arith::CmpIOp::create(b, arith::CmpIPredicate::slt, iv, size);
    condition =
        condition ? arith::AndIOp::create(b, condition, isInside) : isInside;
  }
  if (!condition)
    return;
  auto branch = scf::IfOp::create(b, access->getResultTypes(), condition,
                                  /*withElseRegion=*/!access.isStore());
  access->moveBefore(branch.thenBlock(), branch.thenBlock()->begin());
  if (access.isStore())
    return;
  access->replaceAllUsesWith(branch);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, access->getResults());
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, buildZero(b, branch.getResultTypes()[0]));
}

void scripted::boundExtents(LaunchOp launch) {
  Builder builder(launch);
  auto bound = [&](OpFoldResult size) {
    std::optional<int64_t> limit = findUpperBound(size);
    return limit ? builder.getIndexAttr(std::max<int64_t>(*limit, 0)) : size;
  };
  for (auto scratch : llvm::to_vector(launch.getOps<memref::AllocaOp>())) {
    OpBuilder b(scratch);
    scratch->replaceAllUsesWith(memref::AllocaOp::create(
        b, scratch.getLoc(),
        llvm::map_to_vector(scratch.getMixedSizes(), bound),
        scratch.getType().getElementType()));
    scratch.erase();
  }
  for (ParallelOp nest : getNests(launch)) {
    auto loops = cast<LoopOpInterface>(*nest);
    SmallVector<OpFoldResult> extents = loops.getExtents();
    SmallVector<std::pair<Value, Value>> sizes;
    for (auto [iv, extent] : llvm::zip(loops.getIvs(), extents)) {
      auto size = dyn_cast<Value>(extent);
      extent = bound(extent);
      if (size && isa<Attribute>(extent))
        sizes.emplace_back(iv, size);
    }
    loops.setExtents(extents);
    for (Access access : getAccesses(nest))
      guardAccess(access, nest, sizes);
  }
}

//===----------------------------------------------------------------------===//
// Inner foralls
//===----------------------------------------------------------------------===//

/// The launch of one nest that is all of the body of `forall`, if it writes
/// each tile in place and reads the shared tensors in no other way.
static LaunchOp findOnlyLaunch(scf::ForallOp forall) {
  auto launches = forall.getOps<LaunchOp>();
  if (!llvm::hasSingleElement(launches))
    return nullptr;
  LaunchOp launch = *launches.begin();
  auto inserts = forall.getTerminator().getYieldingOps();
  if (hasSchedule(launch) || !llvm::hasSingleElement(*launch.getBody()) ||
      !forall.getNumResults() ||
      launch.getNumResults() != forall.getNumResults() ||
      llvm::range_size(inserts) != forall.getNumResults())
    return nullptr;
  for (auto [op, result, tile, shared] :
       llvm::zip(inserts, launch.getResults(), launch.getDestinations(),
                 forall.getRegionIterArgs())) {
    auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(op);
    auto slice = tile.getDefiningOp<tensor::ExtractSliceOp>();
    if (!insert || !slice || insert.getSource() != result ||
        insert.getDest() != shared || slice.getSource() != shared ||
        !shared.hasNUses(2) || !tile.hasOneUse() ||
        !slice.isSameAs(insert, isEqualConstantIntOrValue))
      return nullptr;
  }
  bool isAlone =
      llvm::all_of(forall.getBody()->without_terminator(), [&](Operation &op) {
        return &op == launch || isScalarOp(&op) ||
               (op.getNumResults() == 1 &&
                llvm::is_contained(launch.getDestinations(), op.getResult(0)));
      });
  return isAlone && getNests(launch)[0].getDynamicExtents().empty() ? launch
                                                                    : nullptr;
}

static void sinkForall(scf::ForallOp forall, LaunchOp tileLaunch) {
  OpBuilder b(forall);
  auto launch = LaunchOp::create(b, tileLaunch.getLoc(), forall.getOutputs());
  launch->setDiscardableAttrs(tileLaunch->getDiscardableAttrDictionary());
  ParallelOp nest = getNests(tileLaunch)[0];
  nest->moveBefore(launch.getBody(), launch.getBody()->end());
  nest.removeSharedAttr();
  for (auto [tile, tileBuffer, buffer] : llvm::zip(
           tileLaunch.getDestinations(), tileLaunch.getBody()->getArguments(),
           launch.getBody()->getArguments())) {
    for (Operation *user : llvm::to_vector(tileBuffer.getUsers())) {
      Access access = *Access::of(user);
      b.setInsertionPoint(user);
      access.set(buffer, buildSliceSubscripts(
                             b, tile.getDefiningOp<tensor::ExtractSliceOp>(),
                             access.getSubscripts()));
    }
  }
  Operation *first = &nest.getBody()->front();
  for (Operation &op :
       llvm::make_early_inc_range(forall.getBody()->without_terminator()))
    if (isScalarOp(&op))
      op.moveBefore(first);
  replaceLoops(
      nest, 0, 0, forall.getMixedUpperBound(), [&](ArrayRef<IndexExpr> ivs) {
        for (auto [old, iv] : llvm::zip(forall.getInductionVars(), ivs))
          old.replaceAllUsesWith(iv.getValue());
        return Subscripts();
      });
  forall->replaceAllUsesWith(launch);
  forall.erase();
  simplifyNests(launch);
  boundExtents(launch);
}

/// Records on `nest` the subgroups that the mapping of `forall` needs.
static void recordSubgroupCount(scf::ForallOp forall, ParallelOp nest) {
  constexpr int64_t kWarpsPerWarpgroup = 4;
  int64_t count = isMappedTo<gpu::GPUWarpgroupMappingAttr>(forall)
                      ? kWarpsPerWarpgroup
                      : isMappedTo<gpu::GPUWarpMappingAttr>(forall);
  for (OpFoldResult bound : forall.getMixedUpperBound())
    count *= findUpperBound(bound).value_or(0);
  if (count > 0)
    nest->setAttr(kSubgroupCountAttrName,
                  Builder(forall).getI64IntegerAttr(count));
}

void scripted::sinkInnerForalls(func::FuncOp function) {
  for (scf::ForallOp forall : collectHostOps<scf::ForallOp>(function)) {
    if (!forall->getParentOfType<scf::ForallOp>() || !forall.isNormalized() ||
        isMappedToThreads(forall) || isRunByOneThread(forall))
      continue;
    if (LaunchOp launch = findOnlyLaunch(forall)) {
      recordSubgroupCount(forall, getNests(launch)[0]);
      sinkForall(forall, launch);
    }
  }
}
