#include "passes/bufferize/Passes.h"

#include "dialects/kernel/KernelOps.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "passes/bufferize/Buffers.h"
#include "passes/bufferize/DonatedArguments.h"
#include "passes/support/Limits.h"
#include "passes/support/Switches.h"

#include <set>

namespace mlir::hlo {
#define GEN_PASS_DEF_BUFFERIZEKERNELSPASS
#include "passes/bufferize/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::bufferization;

namespace {
/// What of a function held tensors, which is where a copy changes nothing.
struct TensorUse {
  func::FuncOp function;
  llvm::BitVector results;
  bool yieldsBuffers = false;
};
} // namespace

/// The analysis takes a tensor to be read at its `to_buffer`, but CSE may have
/// given `call` that of an earlier one, with an update in place between them.
static void readTensorsAtCall(func::CallOp call) {
  OpBuilder b(call);
  for (OpOperand &operand : call->getOpOperands()) {
    auto read =
        kernel::getRootBuffer(operand.get()).getDefiningOp<ToBufferOp>();
    if (!read || !read.getReadOnly())
      continue;
    SmallVector<Operation *> chain = {operand.get().getDefiningOp()};
    while (chain.back() != read)
      chain.push_back(cast<ViewLikeOpInterface>(chain.back())
                          .getViewSource()
                          .getDefiningOp());
    IRMapping mapping;
    for (Operation *op : llvm::reverse(chain))
      b.clone(*op, mapping);
    operand.set(mapping.lookup(operand.get()));
    for (Operation *op : chain)
      if (op->use_empty())
        op->erase();
  }
}

static TensorUse prepare(func::FuncOp function) {
  kernel::replaceSwitchesByIfs(function);
  function.walk(readTensorsAtCall);
  OpBuilder b(function);
  for (BlockArgument argument : function.getArguments())
    if (isa<TensorType>(argument.getType()))
      function.setArgAttr(argument.getArgNumber(),
                          BufferizationDialect::kWritableAttrName,
                          b.getBoolAttr(false));
  TensorUse use{function, {}};
  for (Type type : function.getResultTypes())
    use.results.push_back(isa<RankedTensorType>(type));
  function.walk([&](Operation *op) {
    use.yieldsBuffers |=
        op->getNumRegions() &&
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
    // The analysis must know that nothing else writes a tensor's memory.
    auto read = dyn_cast<ToTensorOp>(op);
    if (read && !read.getRestrict() &&
        isa<MemRefType>(read.getBuffer().getType())) {
      b.setInsertionPoint(read);
      read.getBufferMutable().assign(
          kernel::copyToNewBuffer(b, read.getBuffer()));
      read.setRestrict(true);
      read.setWritable(true);
    }
    if (auto empty = dyn_cast<tensor::EmptyOp>(op)) {
      // One buffer for each user; a shared one would be copied.
      for (OpOperand &user : llvm::make_early_inc_range(empty->getUses())) {
        b.setInsertionPoint(user.getOwner());
        user.set(AllocTensorOp::create(b, empty.getLoc(), empty.getType(),
                                       empty.getDynamicSizes()));
      }
      empty.erase();
    }
  });
  return use;
}

/// The analysis takes time quadratic in the readers of a tensor. Where nothing
/// can overwrite one, its loads read the buffer instead.
static void hideReaders(Value tensor, bool isReadOnly) {
  constexpr size_t kFewReaders = 4;
  auto isLoad = [](OpOperand &use) {
    return isa<kernel::LoadOp>(use.getOwner());
  };
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  size_t loads = llvm::count_if(tensor.getUses(), isLoad);
  if (!type || loads <= kFewReaders ||
      (!isReadOnly &&
       !llvm::all_of(tensor.getUsers(),
                     llvm::IsaPred<kernel::LoadOp, func::ReturnOp>)))
    return;
  OpBuilder b(tensor.getContext());
  b.setInsertionPointAfterValue(tensor);
  tensor.replaceUsesWithIf(
      ToBufferOp::create(b, tensor.getLoc(),
                         getMemRefTypeWithStaticIdentityLayout(type), tensor,
                         /*read_only=*/true),
      isLoad);
}

static void hideReaders(func::FuncOp function) {
  for (Value argument : function.getArguments())
    hideReaders(argument, /*isReadOnly=*/true);
  for (Operation &op : function.front()) {
    if (isa<arith::ConstantOp>(op))
      hideReaders(op.getResult(0), /*isReadOnly=*/true);
    else if (isa<kernel::LaunchOp>(op))
      for (auto [destination, result] :
           llvm::zip(op.getOperands(), op.getResults()))
        if (destination.getDefiningOp<AllocTensorOp>() &&
            destination.hasOneUse())
          hideReaders(result, /*isReadOnly=*/false);
  }
}

/// The analysis takes time cubic in a chain of updates of one tensor, and in a
/// tree of branches. A copy now and then cuts these, and `forwardCopies`
/// removes it again.
static void cutLongChains(func::FuncOp function) {
  constexpr int kMostLinks = 16;
  DenseMap<Value, int> links;
  DenseMap<Operation *, int> branchesWithin;
  auto countLinks = [&](Operation *op) {
    int most = 0;
    for (Value operand : op->getOperands())
      most = std::max(most, links.lookup(operand));
    return most;
  };
  function.walk([&](Operation *op) {
    if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>) ||
        isa<AllocTensorOp>(op))
      return;
    // Launches, loops and branches update; what has no region is a view.
    int count = countLinks(op);
    for (Region &region : op->getRegions())
      if (!region.empty() && !region.front().empty())
        count = std::max(count, countLinks(&region.front().back()));
    count += op->getNumRegions() > 0;
    if (isa<scf::IfOp>(op)) {
      int branches = branchesWithin.lookup(op) + 1;
      count = std::max(count, branches);
      branchesWithin[op->getParentOp()] += count < kMostLinks ? branches : 0;
    }
    OpBuilder b(op->getNextNode());
    for (Value result : op->getResults()) {
      auto type = dyn_cast<RankedTensorType>(result.getType());
      if (type && count < kMostLinks) {
        links[result] = count;
      } else if (type) {
        auto copy = AllocTensorOp::create(b, op->getLoc(), type, {}, result);
        result.replaceAllUsesExcept(copy, copy);
      }
    }
  });
}

/// The allocation that `buffer` covers whole, or null.
static Value getWholeAllocation(Value buffer) {
  while (isa_and_nonnull<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp, memref::ReshapeOp>(
      buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer.getDefiningOp<memref::AllocOp>() ? buffer : Value();
}

static void returnOwnBuffers(func::ReturnOp op, const llvm::BitVector &which) {
  DenseSet<Value> returned;
  OpBuilder b(op);
  for (unsigned i : which.set_bits()) {
    Value buffer = op.getOperand(i), allocation = getWholeAllocation(buffer);
    if (allocation && returned.insert(allocation).second)
      continue;
    op.setOperand(i, kernel::copyToNewBuffer(b, buffer));
  }
}

/// The bytes of an allocation are computed with no regard for overflow.
static void checkDynamicSizes(func::FuncOp function) {
  // Most buffers have the sizes of an earlier one, and each check is a branch.
  std::set<SmallVector<const void *>> checked;
  function.walk([&](memref::AllocOp alloc) {
    SmallVector<const void *> key{alloc->getBlock()};
    for (OpFoldResult size : alloc.getMixedSizes())
      key.push_back(size.getOpaqueValue());
    if (alloc.getType().hasStaticShape() || !checked.insert(key).second)
      return;
    OpBuilder b(alloc);
    Location loc = alloc.getLoc();
    cf::AssertOp::create(
        b, loc, hlo::buildHasFewElements(b, loc, alloc.getMixedSizes()),
        hlo::kTooManyElements);
  });
}

/// Bufferization casts to the most general layout wherever it is unsure.
static void dropCasts(func::FuncOp function) {
  function.walk([](memref::CastOp cast) {
    if (cast.getType() == cast.getSource().getType())
      cast.replaceAllUsesWith(cast.getSource());
    if (cast->use_empty())
      cast.erase();
  });
}

namespace {
struct Bufferize final : hlo::impl::BufferizeKernelsPassBase<Bufferize> {
  void runOnOperation() override {
    SmallVector<TensorUse> uses;
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal())
        uses.push_back(prepare(function));

    OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.allowReturnAllocsFromLoops = true;
    options.setFunctionBoundaryTypeConversion(
        LayoutMapOption::IdentityLayoutMap);
    options.unknownTypeConverterFn = [](TensorType type, Attribute space,
                                        const BufferizationOptions &) {
      return getMemRefTypeWithStaticIdentityLayout(type, space);
    };
    for (TensorUse &use : uses) {
      for (Value copy : kernel::copyDonatedArguments(use.function))
        hideReaders(copy, /*isReadOnly=*/false);
      hideReaders(use.function);
      cutLongChains(use.function);
    }
    BufferizationState state;
    if (failed(runOneShotModuleBufferize(getOperation(), options, state)))
      return signalPassFailure();

    for (TensorUse &use : uses) {
      dropCasts(use.function);
      if (!use.yieldsBuffers)
        kernel::pinYieldedBuffers(use.function);
      for (auto op : use.function.getOps<func::ReturnOp>())
        returnOwnBuffers(op, use.results);
      kernel::forwardCopies(use.function);
      kernel::reuseDonatedArguments(use.function);
      checkDynamicSizes(use.function);
    }
  }
};
} // namespace
