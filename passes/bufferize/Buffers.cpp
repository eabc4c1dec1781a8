#include "passes/bufferize/Buffers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/support/Carries.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::kernel;

Value kernel::getRootBuffer(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

Value kernel::copyToNewBuffer(OpBuilder &b, Value buffer) {
  Location loc = buffer.getLoc();
  Value copy =
      memref::AllocOp::create(b, loc, memref::getMixedSizes(b, loc, buffer),
                              getElementTypeOrSelf(buffer));
  memref::CopyOp::create(b, loc, buffer, copy);
  return copy;
}

SetVector<Operation *> kernel::getAliasUsers(Value buffer) {
  SetVector<Value> aliases;
  aliases.insert(buffer);
  auto addBuffers = [&](ValueRange values) {
    for (Value value : values)
      if (isa<BaseMemRefType>(value.getType()))
        aliases.insert(value);
  };
  SetVector<Operation *> users;
  for (size_t i = 0; i < aliases.size(); ++i) {
    for (Operation *user : aliases[i].getUsers()) {
      if (!users.insert(user))
        continue;
      Operation *passer =
          user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
      if (passer->hasTrait<OpTrait::IsIsolatedFromAbove>())
        continue;
      addBuffers(passer->getResults());
      for (Region &region : passer->getRegions())
        addBuffers(region.getArguments());
    }
  }
  return users;
}

//===----------------------------------------------------------------------===//
// Pinning
//===----------------------------------------------------------------------===//

static bool isStaticBuffer(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && buffer.hasStaticShape();
}

/// Bufferization has the condition of a loop pass on a copy of each carry that
/// the body replaces. Pinning makes that needless. Gives the operands changed.
static SmallVector<OpOperand *> dropConditionCopies(scf::WhileOp loop) {
  SmallVector<OpOperand *> changed;
  for (auto [passed, argument] : llvm::zip(
           loop.getConditionOp().getArgsMutable(), loop.getBeforeArguments())) {
    auto alloc = passed.get().getDefiningOp<memref::AllocOp>();
    if (!alloc || alloc.getType() != argument.getType() ||
        !alloc.getResult().hasNUses(2))
      continue;
    for (Operation *user : alloc->getUsers()) {
      auto copy = dyn_cast<memref::CopyOp>(user);
      if (!copy || copy.getSource() != argument)
        continue;
      passed.set(argument);
      changed.push_back(&passed);
      copy.erase();
      alloc.erase();
      break;
    }
  }
  return changed;
}

/// Where an extent comes from in the first iteration: an index value, or a
/// dimension of a buffer.
static std::pair<Value, int64_t> traceExtent(Value buffer, int64_t dim,
                                             const Carries &carries) {
  for (unsigned i : llvm::seq(carries.size()))
    if (buffer == carries.getArguments(i).back())
      return traceExtent(carries.getInit(i), dim, carries);
  auto alloc = buffer.getDefiningOp<memref::AllocOp>();
  if (!alloc || !alloc.getType().isDynamicDim(dim))
    return {buffer, dim};
  Value size = alloc.getDynamicSizes()[alloc.getType().getDynamicDimIndex(dim)];
  auto read = size.getDefiningOp<memref::DimOp>();
  if (read && read.getConstantIndex())
    return traceExtent(read.getSource(), *read.getConstantIndex(), carries);
  return {size, -1};
}

/// If the first iteration changes no shape, by induction none does.
static bool keepsShapes(const Carries &carries) {
  for (unsigned i : llvm::seq(carries.size())) {
    Value init = carries.getInit(i);
    auto type = dyn_cast<BaseMemRefType>(init.getType());
    if (type && !type.hasRank())
      return false;
    for (int64_t dim : llvm::seq(type ? type.getRank() : 0))
      if (type.isDynamicDim(dim) &&
          traceExtent(carries.getYielded(i).get(), dim, carries) !=
              traceExtent(init, dim, carries))
        return false;
  }
  return true;
}

static void pinCarries(Carries carries) {
  llvm::BitVector pinned(carries.size());
  SmallVector<std::pair<Value, Value>> moves;
  OpBuilder b(carries.getBody()->getTerminator());
  for (unsigned i : llvm::seq(carries.size())) {
    Value home = carries.getInit(i), next = carries.getYielded(i).get();
    if (next == carries.getArguments(i).back()) {
      pinned[i] = isa<MemRefType>(home.getType());
    } else if (isa<MemRefType>(home.getType())) {
      pinned.set(i);
      // Carries may swap, so any that could be another's source is set aside.
      auto alloc = getRootBuffer(next).getDefiningOp<memref::AllocOp>();
      bool isFresh = alloc && alloc->getBlock() == carries.getBody();
      moves.emplace_back(isFresh ? next : copyToNewBuffer(b, next), home);
    }
  }
  for (auto [next, home] : moves)
    memref::CopyOp::create(b, home.getLoc(), next, home);
  for (unsigned i : pinned.set_bits())
    carries.replace(i, [&](unsigned) { return carries.getInit(i); });
  carries.erase(pinned);
}

static void pinBranchResults(Operation *branch) {
  auto yields = llvm::map_to_vector(branch->getRegions(), [](Region &region) {
    return region.front().getTerminator();
  });
  OpBuilder b(branch);
  llvm::BitVector pinned(branch->getNumResults());
  for (OpResult result : branch->getResults()) {
    unsigned i = result.getResultNumber();
    Value home = yields[0]->getOperand(i);
    if (llvm::any_of(yields,
                     [&](auto *y) { return y->getOperand(i) != home; })) {
      if (!isStaticBuffer(result.getType()))
        continue;
      auto type = cast<MemRefType>(result.getType());
      home = memref::AllocOp::create(
          b, branch->getLoc(),
          MemRefType::get(type.getShape(), type.getElementType()));
      for (Operation *yield : yields) {
        OpBuilder atEnd(yield);
        memref::CopyOp::create(atEnd, yield->getLoc(), yield->getOperand(i),
                               home);
      }
      if (home.getType() != type)
        home = memref::CastOp::create(b, branch->getLoc(), type, home);
    }
    result.replaceAllUsesWith(home);
    pinned.set(i);
  }
  for (Operation *yield : yields)
    yield->eraseOperands(pinned);
  IRRewriter(b).eraseOpResults(branch, pinned);
}

void kernel::pinYieldedBuffers(Operation *root) {
  root->walk([](Operation *op) {
    if (!op->getNumRegions() ||
        llvm::none_of(op->getResultTypes(), llvm::IsaPred<MemRefType>))
      return;
    if (isa<scf::IfOp>(op))
      return pinBranchResults(op);
    SmallVector<OpOperand *> dropped;
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      dropped = dropConditionCopies(loop);
    std::optional<Carries> carries = Carries::of(op);
    if (carries && keepsShapes(*carries))
      return pinCarries(*carries);
    for (OpOperand *passed : dropped) {
      OpBuilder b(passed->getOwner());
      passed->set(copyToNewBuffer(b, passed->get()));
    }
  });
}

//===----------------------------------------------------------------------===//
// Forwarding
//===----------------------------------------------------------------------===//

/// Whether `reader` is done with its element of `target` before the launch that
/// holds it stores to the same element of `source`.
static bool readsBeforeOverwrite(Operation *reader, Value target,
                                 Value source) {
  if (auto copy = dyn_cast<memref::CopyOp>(reader))
    return copy.getSource() == target && copy.getTarget() == source;
  auto load = dyn_cast<LoadOp>(reader);
  auto launch = reader->getParentOfType<LaunchOp>();
  if (!load || !launch || load.getBuffer() != target)
    return false;
  auto nest = reader->getParentOfType<ParallelOp>();
  return llvm::all_of(source.getUsers(), [&](Operation *user) {
    auto store = dyn_cast<StoreOp>(user);
    if (!store || !launch->isAncestor(store))
      return true;
    auto storeNest = store->getParentOfType<ParallelOp>();
    if (nest != storeNest)
      return nest->isBeforeInBlock(storeNest) && nest.getShared() &&
             nest.getShared()->empty();
    return store->getParentOp() == nest &&
           nest.getBody()->findAncestorOpInBlock(*load)->isBeforeInBlock(
               store) &&
           Access(load).getSubscripts() == Access(store).getSubscripts();
  });
}

/// The first op of its block to use the source of `copy`, if that is a
/// temporary of the block which nothing uses afterwards.
static Operation *findFirstUseOfTemporary(memref::CopyOp copy) {
  auto temporary = copy.getSource().getDefiningOp<memref::AllocOp>();
  if (!temporary || temporary->getBlock() != copy->getBlock() ||
      temporary.getType() != copy.getTarget().getType())
    return nullptr;
  Operation *first = copy;
  for (Operation *user : getAliasUsers(temporary)) {
    Operation *peer = copy->getBlock()->findAncestorOpInBlock(*user);
    if (!peer || copy->isBeforeInBlock(peer))
      return nullptr;
    if (peer->isBeforeInBlock(first))
      first = peer;
  }
  return first;
}

static bool fillsNewBuffer(memref::CopyOp copy) {
  auto alloc = copy.getTarget().getDefiningOp<memref::AllocOp>();
  return alloc && alloc->getNextNode() == copy;
}

/// Lets a new buffer that starts as a copy of a dying one be that one.
static void takeOver(memref::CopyOp copy) {
  Operation *heir = copy.getTarget().getDefiningOp();
  heir->replaceAllUsesWith(ValueRange(copy.getSource()));
  copy.erase();
  heir->erase();
}

/// Whether the ops from `first` up to `copy` could overwrite the copy's target.
static bool isTargetDeadFrom(Operation *first, memref::CopyOp copy) {
  Value source = copy.getSource(), target = copy.getTarget();
  Block *block = copy->getBlock();
  for (Operation *user : getAliasUsers(getRootBuffer(target))) {
    Operation *peer = block->findAncestorOpInBlock(*user);
    if (!peer || peer->isBeforeInBlock(first) || !peer->isBeforeInBlock(copy))
      continue;
    if (peer != first || !readsBeforeOverwrite(user, target, source))
      return false;
  }
  return true;
}

bool kernel::canWriteToTarget(memref::CopyOp copy) {
  Operation *first = findFirstUseOfTemporary(copy);
  return first && isTargetDeadFrom(first, copy);
}

static bool writeDirectly(memref::CopyOp copy, Operation *first) {
  Value source = copy.getSource(), target = copy.getTarget();
  if (!getRootBuffer(target).getDefiningOp<memref::AllocOp>() ||
      !isTargetDeadFrom(first, copy))
    return false;
  Operation *definition = target.getDefiningOp();
  if (definition->getBlock() == copy->getBlock() &&
      first->isBeforeInBlock(definition)) {
    if (definition->getNumOperands())
      return false;
    definition->moveBefore(first);
  }
  copy.erase();
  source.replaceAllUsesWith(target);
  source.getDefiningOp()->erase();
  return true;
}

static void alternateBuffers(memref::CopyOp copy) {
  constexpr int64_t kMinElements = 1024;
  std::optional<Carries> carries = Carries::of(copy->getParentOp());
  auto secondBuffer = copy.getSource().getDefiningOp<memref::AllocOp>();
  auto home = copy.getTarget().getDefiningOp<memref::AllocOp>();
  if (!carries || carries->getBody() != copy->getBlock() || !home ||
      carries->getLoop()->isAncestor(home) ||
      !home.getType().hasStaticShape() ||
      home.getType().getNumElements() < kMinElements)
    return;
  for (Operation *user : home->getUsers()) {
    Operation *peer = copy->getBlock()->findAncestorOpInBlock(*user);
    if (peer ? copy->isBeforeInBlock(peer)
             : llvm::any_of(user->getResultTypes(),
                            llvm::IsaPred<BaseMemRefType>) &&
                   !carries->getLoop()->isAncestor(user))
      return;
  }

  copy.erase();
  secondBuffer->moveBefore(carries->getLoop());
  OpBuilder before(carries->getLoop());
  Value no = arith::ConstantIntOp::create(before, home.getLoc(), 0, 1);
  Value yes = arith::ConstantIntOp::create(before, home.getLoc(), 1, 1);
  unsigned current = carries->size(), next = current + 1, odd = current + 2;
  carries->append({home, secondBuffer, no});
  Operation *loop = carries->getLoop();
  for (auto [buffer, i] : {std::pair(home, current), {secondBuffer, next}})
    for (BlockArgument argument : carries->getArguments(i))
      replaceAllUsesInRegionWith(buffer, argument, *argument.getParentRegion());
  carries->getYielded(current).set(carries->getArguments(next).back());
  carries->getYielded(next).set(carries->getArguments(current).back());
  OpBuilder atEnd(carries->getBody()->getTerminator());
  carries->getYielded(odd).set(arith::XOrIOp::create(
      atEnd, home.getLoc(), carries->getArguments(odd).back(), yes));

  // An odd number of turns leaves the result in the second buffer.
  OpBuilder b(loop->getNextNode());
  Location loc = loop->getLoc();
  Value isAway = loop->getResult(odd);
  b.setInsertionPointToStart(scf::IfOp::create(b, loc, isAway).thenBlock());
  memref::CopyOp::create(b, loc, secondBuffer, home);
}

void kernel::forwardCopies(Operation *root) {
  SmallVector<memref::CopyOp> early, late, remaining;
  // Buffers are handed over late, so that until then each has few users.
  root->walk([&](memref::CopyOp copy) {
    (fillsNewBuffer(copy) ? late : early).push_back(copy);
  });
  for (memref::CopyOp copy : llvm::concat<memref::CopyOp>(
           llvm::reverse(early), llvm::reverse(late))) {
    Operation *first = findFirstUseOfTemporary(copy);
    if (copy.getSource() == copy.getTarget())
      copy.erase();
    else if (first && fillsNewBuffer(copy))
      takeOver(copy);
    else if (first && !writeDirectly(copy, first))
      remaining.push_back(copy);
  }
  for (memref::CopyOp copy : remaining)
    // A GPU kernel, which a forall becomes, cannot carry buffers.
    if (findFirstUseOfTemporary(copy) &&
        !copy->getParentOfType<scf::ForallOp>())
      alternateBuffers(copy);
}
