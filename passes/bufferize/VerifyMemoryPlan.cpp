// Follows the writes to each arena in program order. Lifetimes alone would not
// do, since CSE joins the views that take turns at one offset.

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "passes/bufferize/Buffers.h"
#include "passes/bufferize/VerifyBuffers.h"
#include "passes/support/Nests.h"

#include <map>

using namespace mlir;
using namespace mlir::kernel;
using memref::ViewOp;

/// The nonempty view of an allocation that `buffer` is a part of, or null.
static ViewOp findArenaView(Value buffer) {
  while (auto part = buffer.getDefiningOp<ViewLikeOpInterface>()) {
    buffer = part.getViewSource();
    auto view = dyn_cast<ViewOp>(*part);
    if (!view ||
        !isa_and_nonnull<memref::AllocOp, gpu::AllocOp>(buffer.getDefiningOp()))
      continue;
    std::optional<ByteRange> range = getByteRange(view);
    return range && range->begin < range->end ? view : nullptr;
  }
  return nullptr;
}

static bool mayWrite(Operation *op, Value buffer) {
  if (isa<MemoryEffectOpInterface>(op))
    return hasEffect<MemoryEffects::Write>(op, buffer);
  return true;
}

namespace {
class PlanVerifier {
public:
  explicit PlanVerifier(SymbolTableCollection &symbols) : symbols(symbols) {}

  LogicalResult verifyRegions(Operation *parent, bool isInLoop) {
    for (Region &region : parent->getRegions())
      for (Operation &op : region.getOps())
        if (failed(verifyOp(&op, isInLoop)))
          return failure();
    return success();
  }

private:
  struct Use {
    ViewOp view;
    bool isWrite;
  };

  LogicalResult verifyOp(Operation *op, bool isInLoop) {
    if (auto view = dyn_cast<ViewOp>(op))
      overwriters.erase(view);
    SmallVector<Use> uses = collectUses(op);
    for (Use use : uses) {
      if (use.isWrite)
        recordWrite(use.view);
      else if (failed(verifyIntact(use.view, op)))
        return failure();
    }
    // The accesses of one op have no order. A GPU kernel may be a whole loop,
    // whose own temporaries do take turns.
    for (Use use : uses)
      if ((!use.isWrite || isa<LaunchOp>(op)) &&
          failed(verifyIntact(use.view, op)))
        return failure();
    if (isa<LaunchOp>(op))
      return success();
    // A second round shows what one iteration overwrites for the next.
    bool isLoop = isa<LoopLikeOpInterface>(op);
    if (isLoop && !isInLoop && failed(verifyRegions(op, /*isInLoop=*/true)))
      return failure();
    return verifyRegions(op, isInLoop || isLoop);
  }

  SmallVector<Use> collectUses(Operation *op) {
    SmallVector<Use> uses;
    if (isa<LaunchOp>(op)) {
      for (Access access : getAccesses(op))
        if (ViewOp view = findArenaView(access.getBuffer()))
          uses.push_back({view, access.isStore()});
    } else if (op->getNumRegions() || !isMemoryEffectFree(op)) {
      for (OpOperand &operand : op->getOpOperands())
        if (ViewOp view = findArenaView(operand.get()))
          uses.push_back({view, isWritten(operand)});
    }
    return uses;
  }

  bool isWritten(OpOperand &operand) {
    Operation *op = operand.getOwner();
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto access =
          symbols
              .lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr())
              .getArgAttrOfType<StringAttr>(
                  operand.getOperandNumber(),
                  bufferization::BufferizationDialect::kBufferAccessAttrName);
      return !access || access != "read";
    }
    auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
    if (!launch)
      return mayWrite(op, operand.get());
    auto kernel =
        symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(op, launch.getKernel());
    if (!kernel)
      return true;
    Value argument =
        kernel.getArgument(operand.getOperandNumber() -
                           launch.getKernelOperands().getBeginOperandIndex());
    auto [known, isNew] = writtenArguments.try_emplace(argument);
    if (isNew)
      known->second =
          llvm::any_of(getAliasUsers(argument), [](Operation *user) {
            return llvm::any_of(user->getOperands(), [&](Value buffer) {
              return mayWrite(user, buffer);
            });
          });
    return known->second;
  }

  void recordWrite(ViewOp view) {
    ByteRange range = *getByteRange(view);
    std::map<int64_t, ViewOp> &views = contents[view.getSource()];
    for (auto next = views.upper_bound(range.begin);
         next != views.end() && getByteRange(next->second)->begin < range.end;
         next = views.erase(next))
      overwriters[next->second] = view;
    views[range.end] = view;
    overwriters.erase(view);
  }

  LogicalResult verifyIntact(ViewOp view, Operation *user) {
    ViewOp other = overwriters.lookup(view);
    if (!other)
      return success();
    ByteRange range = *getByteRange(view), overlap = *getByteRange(other);
    InFlightDiagnostic error =
        emitError(view.getLoc())
        << "this view of bytes [" << range.begin << ", " << range.end
        << ") is overwritten through the view of bytes [" << overlap.begin
        << ", " << overlap.end
        << ") while it is live; move one of them, or edit before "
           "hlo-plan-memory";
    error.attachNote(other.getLoc()) << "the other view";
    error.attachNote(user->getLoc()) << "still used here";
    return error;
  }

  SymbolTableCollection &symbols;
  /// For each arena, the disjoint views that hold data, by their end offset.
  DenseMap<Value, std::map<int64_t, ViewOp>> contents;
  /// The views whose data is lost, each with the view that overwrote it.
  DenseMap<ViewOp, ViewOp> overwriters;
  DenseMap<Value, bool> writtenArguments;
};
} // namespace

LogicalResult kernel::verifyMemoryPlan(func::FuncOp function,
                                       SymbolTableCollection &symbols) {
  return PlanVerifier(symbols).verifyRegions(function, /*isInLoop=*/false);
}
