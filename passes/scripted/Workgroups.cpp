// A scf.forall on buffers, before it becomes one GPU kernel.

#include "passes/scripted/Steps.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "passes/support/Limits.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::scripted;

/// Whether the users of `buffer` take one of any strided layout.
static bool canChangeLayout(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [](Operation *user) {
    if (isa<memref::SubViewOp, memref::CastOp>(user))
      return canChangeLayout(user->getResult(0));
    if (isa<memref::ExpandShapeOp, memref::CollapseShapeOp>(user))
      return cast<ShapedType>(user->getOperand(0).getType()).hasStaticShape() &&
             canChangeLayout(user->getResult(0));
    return isa<kernel::LoadOp, kernel::StoreOp, memref::LoadOp, memref::StoreOp,
               memref::CopyOp, memref::DimOp, memref::DeallocOp>(user);
  });
}

static void replaceBuffer(Value buffer, Value replacement) {
  for (Operation *user : llvm::to_vector(buffer.getUsers())) {
    ImplicitLocOpBuilder b(user->getLoc(), user);
    if (isa<memref::DeallocOp>(user)) {
      user->erase();
      continue;
    }
    Value view = TypeSwitch<Operation *, Value>(user)
                     .Case([&](memref::CastOp) { return replacement; })
                     .Case([&](memref::SubViewOp op) {
                       return memref::SubViewOp::create(
                           b,
                           memref::SubViewOp::inferRankReducedResultType(
                               op.getType().getShape(),
                               cast<MemRefType>(replacement.getType()),
                               op.getMixedOffsets(), op.getMixedSizes(),
                               op.getMixedStrides()),
                           replacement, op.getMixedOffsets(),
                           op.getMixedSizes(), op.getMixedStrides());
                     })
                     .Case([&](memref::ExpandShapeOp op) {
                       return memref::ExpandShapeOp::create(
                           b, op.getType().getShape(), replacement,
                           op.getReassociationIndices());
                     })
                     .Case([&](memref::CollapseShapeOp op) {
                       return memref::CollapseShapeOp::create(
                           b, replacement, op.getReassociationIndices());
                     })
                     .Default(Value());
    if (view) {
      replaceBuffer(user->getResult(0), view);
      user->erase();
    }
  }
  buffer.replaceAllUsesWith(replacement);
}

/// A kernel has no heap. A thread's temporary goes to its private memory, and a
/// workgroup's to its part of a buffer for all of them, unless its type asks
/// for workgroup memory.
static void placeTemporary(memref::AllocOp alloc, scf::ForallOp grid) {
  ImplicitLocOpBuilder b(alloc.getLoc(), alloc);
  SmallVector<OpFoldResult> sizes = alloc.getMixedSizes(), bounds;
  for (OpFoldResult size : sizes) {
    std::optional<int64_t> bound = findUpperBound(size);
    bounds.push_back(bound ? b.getIndexAttr(*bound) : size);
  }
  MemRefType type = alloc.getType();
  bool isOnChip = isRunByOneThread(alloc) || type.getMemorySpace();
  if (!canChangeLayout(alloc) || llvm::any_of(bounds, [&](OpFoldResult bound) {
        auto value = dyn_cast<Value>(bound);
        return value && (isOnChip || isDefinedIn(value, grid));
      }))
    return;

  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
  Value whole;
  if (isOnChip) {
    whole = memref::AllocaOp::create(b, bounds, type.getElementType(),
                                     type.getMemorySpace());
  } else {
    remarkSlowPath(alloc.getLoc(), "WorkgroupMemory")
        << "a tile's temporary is in device memory; for shared memory, give "
           "it the memory space #gpu.address_space<workgroup>";
    b.setInsertionPoint(grid);
    SmallVector<OpFoldResult> counts = grid.getMixedUpperBound();
    bounds.insert(bounds.begin(), counts.begin(), counts.end());
    whole = memref::AllocOp::create(b, bounds, type.getElementType());
    b.setInsertionPoint(alloc);
    SmallVector<Value> ivs = grid.getInductionVars();
    offsets.insert(offsets.begin(), ivs.begin(), ivs.end());
    sizes.insert(sizes.begin(), grid.getRank(), b.getIndexAttr(1));
  }
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  MemRefType partType = memref::SubViewOp::inferRankReducedResultType(
      type.getShape(), cast<MemRefType>(whole.getType()), offsets, sizes,
      strides);
  replaceBuffer(alloc, memref::SubViewOp::create(b, partType, whole, offsets,
                                                 sizes, strides));
  alloc.erase();
}

static void replaceCopyWithLaunch(memref::CopyOp copy) {
  if (!llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return;
  OpBuilder b(copy);
  SmallVector<OpFoldResult> sizes =
      memref::getMixedSizes(b, copy.getLoc(), copy.getSource());
  auto launch = kernel::LaunchOp::create(b, copy.getLoc());
  buildCopyNest(launch, copy.getSource(), copy.getTarget(), sizes);
  boundExtents(launch);
  copy.erase();
}

void scripted::prepareWorkgroups(func::FuncOp function) {
  normalizeForalls(function);
  IRRewriter rewriter(function.getContext());
  for (scf::ForallOp forall : collectHostOps<scf::ForallOp>(function)) {
    if (!forall->getParentOfType<scf::ForallOp>()) {
      forall.walk(replaceCopyWithLaunch);
      for (auto alloc : collectHostOps<memref::AllocOp>(forall))
        placeTemporary(alloc, forall);
      if (!collectHostOps<memref::AllocOp>(forall).empty()) {
        forall->setAttr(kSequentialAttrName, rewriter.getUnitAttr());
        continue;
      }
      // These guard the allocations, which have moved.
      forall.walk([](cf::AssertOp check) {
        if (check.getMsg() == kTooManyElements)
          check.erase();
      });
    } else if (!isMappedToThreads(forall) || isRunByOneThread(forall)) {
      if (!isRunByOneThread(forall))
        remarkSlowPath(forall.getLoc(), "InnerForall")
            << "the workgroup runs the tiles of this inner loop in turn, since "
               "its body is more than one kernel; map it to #gpu.thread";
      rewriter.setInsertionPoint(forall);
      (void)scf::forallToForLoop(rewriter, forall); // It has no results.
    }
  }
  kernel::eraseDeadCode(function);
}
