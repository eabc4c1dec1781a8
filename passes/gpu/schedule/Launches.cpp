#include "passes/gpu/schedule/Launches.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "passes/gpu/schedule/Groups.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

SmallVector<kernel::LaunchOp> simt::collectLaunchOps(Operation *root) {
  SmallVector<kernel::LaunchOp> launches;
  root->walk<WalkOrder::PreOrder>([&](kernel::LaunchOp launch) {
    launches.push_back(launch);
    return WalkResult::skip();
  });
  return launches;
}

bool simt::isFusionRegion(kernel::LaunchOp launch) {
  return launch->hasAttr(kFusionRegionAttrName);
}

bool simt::canRestructure(kernel::LaunchOp launch) {
  return !launch->hasAttr(kScheduleAttrName) && !isFusionRegion(launch);
}

bool simt::isNeverFused(kernel::LaunchOp launch) {
  auto fusion = launch->getAttrOfType<StringAttr>(kFusionAttrName);
  return fusion && fusion == "never";
}

void simt::deriveName(kernel::LaunchOp part, kernel::LaunchOp whole,
                      const Twine &suffix) {
  if (auto name = whole->getAttrOfType<StringAttr>(kKernelNameAttrName))
    part->setAttr(
        kKernelNameAttrName,
        StringAttr::get(name.getContext(), name.getValue() + "." + suffix));
}

void simt::mapPosition(OpBuilder &b, kernel::SequenceOp sequence,
                       Value position, IRMapping &mapping) {
  for (auto [iv, index] :
       llvm::zip_equal(sequence.getBody()->getArguments(),
                       kernel::delinearize(IndexExpr::of(position),
                                           sequence.getStaticExtents())))
    mapping.map(iv, index.materialize(b, sequence.getLoc()));
}

kernel::LaunchOp simt::replaceDestinations(kernel::LaunchOp launch,
                                           ArrayRef<unsigned> kept,
                                           ValueRange added) {
  SmallVector<Value> destinations;
  for (unsigned index : kept)
    destinations.push_back(launch.getOperand(index));
  llvm::append_range(destinations, added);
  OpBuilder b(launch);
  auto replacement = kernel::LaunchOp::create(b, launch.getLoc(), destinations);
  replacement->setDiscardableAttrs(launch->getDiscardableAttrDictionary());
  Block *body = replacement.getBody();
  body->getOperations().splice(body->end(), launch.getBody()->getOperations());
  for (auto [newIndex, index] : llvm::enumerate(kept)) {
    launch.getResult(index).replaceAllUsesWith(replacement.getResult(newIndex));
    launch.getBody()->getArgument(index).replaceAllUsesWith(
        body->getArgument(newIndex));
  }
  SetVector<Value> old(llvm::from_range, launch.getDestinations());
  launch.erase();
  for (Value destination : old)
    if (destination.use_empty() && destination.getDefiningOp<tensor::EmptyOp>())
      destination.getDefiningOp()->erase();
  return replacement;
}

//===----------------------------------------------------------------------===//
// Splitting a group
//===----------------------------------------------------------------------===//

static bool isOnlyAccessedInNests(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [](Operation *user) {
    return kernel::Access::of(user) &&
           user->getParentOfType<kernel::ParallelOp>();
  });
}

/// Moves `nest` to a launch of its own. `tensors` holds the current contents of
/// each buffer of the group, if that is on tensors.
static kernel::LaunchOp outlineNest(OpBuilder &b, kernel::ParallelOp nest,
                                    DenseMap<Value, Value> &tensors) {
  SmallVector<kernel::Access> accesses = kernel::getAccesses(nest);
  SetVector<Value> written;
  for (kernel::Access access : accesses)
    if (access.isStore() && tensors.contains(access.getBuffer()))
      written.insert(access.getBuffer());
  auto own = kernel::LaunchOp::create(
      b, nest.getLoc(), llvm::map_to_vector(written, [&](Value buffer) {
        return tensors.at(buffer);
      }));
  nest->moveBefore(own.getBody(), own.getBody()->end());
  nest.removeSharedAttr();
  for (kernel::Access access : accesses) {
    Value buffer = access.getBuffer();
    if (written.contains(buffer))
      access->replaceUsesOfWith(
          buffer, own.getBody()->getArgument(llvm::find(written, buffer) -
                                             written.begin()));
    else if (Value tensor = tensors.lookup(buffer))
      access->replaceUsesOfWith(buffer, tensor);
  }
  for (auto [buffer, result] : llvm::zip_equal(written, own.getResults()))
    tensors[buffer] = result;
  return own;
}

SmallVector<kernel::LaunchOp> simt::splitGroup(kernel::LaunchOp launch) {
  Block *body = launch.getBody();
  bool isOnTensors = launch.getNumResults() != 0;
  if (isOnTensors &&
      (!llvm::all_of(body->getArguments(), isOnlyAccessedInNests) ||
       !llvm::all_of(body->getOps<memref::AllocaOp>(), isOnlyAccessedInNests)))
    return {};
  DenseMap<Value, Value> tensors;
  for (auto [buffer, tensor] :
       llvm::zip_equal(body->getArguments(), launch.getDestinations()))
    tensors[buffer] = tensor;

  IRRewriter rewriter(launch);
  SmallVector<kernel::LaunchOp> parts;
  for (Operation &op : llvm::make_early_inc_range(*body)) {
    auto scratch = dyn_cast<memref::AllocaOp>(op);
    if (auto nest = dyn_cast<kernel::ParallelOp>(op)) {
      parts.push_back(outlineNest(rewriter, nest, tensors));
      if (!isOnTensors)
        deriveName(parts.back(), launch, Twine(parts.size()));
      if (Attribute fusion = launch->getAttr(kFusionAttrName))
        parts.back()->setAttr(kFusionAttrName, fusion);
    } else if (!scratch) {
      op.moveBefore(launch);
    } else if (isOnTensors) {
      tensors[scratch] = tensor::EmptyOp::create(
          rewriter, scratch.getLoc(), scratch.getType().getShape(),
          scratch.getType().getElementType(), scratch.getDynamicSizes());
    } else {
      rewriter.replaceOpWithNewOp<memref::AllocOp>(scratch, scratch.getType(),
                                                   scratch.getDynamicSizes());
    }
  }
  rewriter.replaceOp(
      launch, llvm::map_to_vector(body->getArguments(), [&](Value buffer) {
        return tensors.at(buffer);
      }));
  return parts;
}

//===----------------------------------------------------------------------===//
// Small loops
//===----------------------------------------------------------------------===//

/// It is on nests, and so is part of a kernel's structure.
static constexpr llvm::StringLiteral kSmallLoopAttrName = "hlo.in_small_loop";

static bool isSmallLaunch(kernel::LaunchOp launch) {
  auto schedule = launch->getAttrOfType<DictionaryAttr>(kScheduleAttrName);
  auto merge = schedule ? schedule.getAs<StringAttr>("merge") : nullptr;
  return (!schedule || (merge && merge == "loop")) && !isNeverFused(launch) &&
         kernel::estimateWork(launch) <= kMaxWorkgroupWork &&
         llvm::all_of(kernel::getNests(launch), hasStaticExtents);
}

static bool isSmallLoop(Operation *loop, const GpuTargetInfo &gpu) {
  int64_t launchCount = 0;
  double scratchBytes = 0;
  WalkResult result = loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto launch = dyn_cast<kernel::LaunchOp>(op);
    if (!launch)
      return WalkResult(failure(isa<CallOpInterface>(op)));
    if (!isSmallLaunch(launch) || ++launchCount > kMaxLaunchesInLoop)
      return WalkResult::interrupt();
    scratchBytes += countSortBytes(launch, gpu);
    for (auto scratch : launch.getOps<memref::AllocaOp>())
      scratchBytes += kernel::estimateCount(scratch.getType().getShape()) *
                      getElementBytes(scratch.getType().getElementType());
    return WalkResult::skip();
  });
  return !result.wasInterrupted() &&
         2 * scratchBytes <= gpu.getDefaultSharedBytes() &&
         kernel::countSteps(loop) <= gpu.maxLoopSteps;
}

void simt::markSmallLoops(Operation *root, const GpuTargetInfo &gpu) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<kernel::LaunchOp>(op))
      return WalkResult::skip();
    if (!isa<scf::ForOp, scf::WhileOp>(op) || !isSmallLoop(op, gpu))
      return WalkResult::advance();
    op->walk([](kernel::ParallelOp nest) {
      nest->setAttr(kSmallLoopAttrName, UnitAttr::get(nest.getContext()));
    });
    return WalkResult::skip();
  });
}

bool simt::isInSmallLoop(kernel::LaunchOp launch) {
  return llvm::any_of(launch.getOps<kernel::ParallelOp>(), [](Operation *nest) {
    return nest->hasAttr(kSmallLoopAttrName);
  });
}
