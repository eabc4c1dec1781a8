// Brings lmhlo programs back to tensors, for the main pipeline.

#include "dialects/hlo/Buffers.h"
#include "dialects/lmhlo/LmhloOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/classic/buffer/Accesses.h"
#include "passes/classic/buffer/EquivalentOps.h"
#include "passes/classic/buffer/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LHLOTOHLOPASS
#include "passes/classic/buffer/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

bool hlo::isShapeOfBuffer(Operation *op) {
  return isa<shape::ShapeOfOp>(op) &&
         isa<BaseMemRefType>(op->getOperand(0).getType());
}

/// Moves the ops of a region, bar its terminator, to the insertion point.
static void moveBody(OpBuilder &b, Region &region) {
  if (region.empty())
    return;
  Block &body = region.front();
  b.getInsertionBlock()->getOperations().splice(
      b.getInsertionPoint(), body.getOperations(), body.begin(),
      body.without_terminator().end());
}

static Value loadFirst(ImplicitLocOpBuilder &b, Value buffer) {
  SmallVector<Value> indices(cast<MemRefType>(buffer.getType()).getRank(),
                             arith::ConstantIndexOp::create(b, 0));
  return memref::LoadOp::create(b, buffer, indices);
}

/// Lowers the ops that have no mhlo equivalent but an upstream one.
static LogicalResult lowerToUpstream(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (isShapeOfBuffer(op)) {
    // Upstream's lowering of this op takes tensors only.
    op->setOperand(0, viewBuffer(b, op->getOperand(0)));
    return success();
  }
  if (isa<lmhlo::FusionOp>(op)) {
    moveBody(b, op->getRegion(0));
  } else if (isa<lmhlo::WhileOp>(op)) {
    if (op->getNumOperands() != 1)
      return op->emitOpError("needs exactly one buffer for its condition");
    auto loop = scf::WhileOp::create(b, TypeRange(), ValueRange());
    b.createBlock(&loop.getBefore());
    moveBody(b, op->getRegion(0));
    scf::ConditionOp::create(b, loadFirst(b, op->getOperand(0)), ValueRange());
    b.createBlock(&loop.getAfter());
    moveBody(b, op->getRegion(1));
    scf::YieldOp::create(b);
  } else if (isa<lmhlo::CaseOp>(op)) {
    Value index = loadFirst(b, op->getOperand(0));
    if (!index.getType().isSignlessInteger())
      return op->emitOpError("needs a signless index, not ") << index.getType();
    // True chooses the first branch.
    if (index.getType().isInteger(1))
      index = arith::SelectOp::create(b, index,
                                      arith::ConstantIndexOp::create(b, 0),
                                      arith::ConstantIndexOp::create(b, 1));
    else
      index = arith::IndexCastOp::create(b, b.getIndexType(), index);
    // The last branch also takes every index that is out of range.
    int64_t numbered = op->getNumRegions() - 1;
    auto choice = scf::IndexSwitchOp::create(
        b, TypeRange(), index, llvm::to_vector(llvm::seq(numbered)), numbered);
    for (auto [i, branch] : llvm::enumerate(op->getRegions())) {
      b.createBlock(int64_t(i) == numbered ? &choice.getDefaultRegion()
                                           : &choice.getCaseRegions()[i]);
      moveBody(b, branch);
      scf::YieldOp::create(b);
    }
  } else {
    return success();
  }
  op->erase();
  return success();
}

namespace {
/// Keeps the contents of a buffer in a tensor where all its writers are known.
/// A tensor may be read long after it is made, so any other buffer that can
/// change is copied when it is read.
class BufferTracker {
public:
  /// Looks at the users of `buffer`, all of which must still be there.
  void classify(Value buffer) {
    if (!isa<MemRefType>(buffer.getType()) || buffers.contains(buffer))
      return;
    bool isWritten = false, isSimple = true, hasOtherReaders = false;
    Block *home = buffer.getParentBlock();
    for (Operation *user : buffer.getUsers()) {
      if (ignoresContents(user))
        continue;
      isSimple &= home->findAncestorOpInBlock(*user) != nullptr;
      if (!isBufferComputation(user)) {
        hasOtherReaders = true;
        isSimple &=
            isa<func::ReturnOp, memref::LoadOp, bufferization::ToTensorOp>(
                user);
      } else if (llvm::is_contained(getWrittenBuffers(user), buffer)) {
        isWritten = true;
        isSimple &= user->getBlock() == home;
      }
    }
    auto function = dyn_cast<func::FuncOp>(home->getParentOp());
    bool isInput = isa<BlockArgument>(buffer) && home->isEntryBlock() &&
                   function && function.isPublic();
    bool isLocal = isa_and_present<memref::AllocOp, memref::AllocaOp>(
        buffer.getDefiningOp());
    State &state = buffers[buffer];
    state.isTracked = isSimple && (isLocal || isInput);
    state.isConstant = isSimple && isInput && !isWritten;
    state.needsMemory = !state.isTracked || isInput || hasOtherReaders;
  }

  Value read(ImplicitLocOpBuilder &b, Value buffer) {
    const State &state = buffers[buffer];
    if (state.contents)
      return state.contents;
    Value view = viewBuffer(b, buffer);
    if (state.isConstant)
      return view;
    return bufferization::AllocTensorOp::create(b, getTensorType(buffer),
                                                ValueRange(), view);
  }

  void write(ImplicitLocOpBuilder &b, Value tensor, Value buffer) {
    State &state = buffers[buffer];
    if (state.isTracked)
      state.contents = tensor;
    if (state.needsMemory)
      bufferization::MaterializeInDestinationOp::create(
          b, Type(), tensor, buffer, /*restrict=*/false, /*writable=*/true);
  }

  void eraseUnusedBuffers() {
    for (Value buffer : llvm::make_first_range(buffers))
      eraseIfUnused(buffer);
  }

private:
  struct State {
    Value contents;
    bool isTracked = false, isConstant = false, needsMemory = true;
  };
  DenseMap<Value, State> buffers;
};

struct LhloToHlo final : hlo::impl::LhloToHloPassBase<LhloToHlo> {
  void runOnOperation() override {
    if (getOperation()
            ->walk(
                [](Operation *op) { return WalkResult(lowerToUpstream(op)); })
            .wasInterrupted())
      return signalPassFailure();

    BufferTracker tracker;
    SmallVector<Operation *> ops;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto load = dyn_cast<bufferization::ToTensorOp>(op);
      if (!isBufferComputation(op) &&
          !(load && isa<MemRefType>(load.getBuffer().getType())))
        return WalkResult::advance();
      ops.push_back(op);
      op->walk([&](Operation *nested) {
        for (Value operand : nested->getOperands())
          if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
            tracker.classify(operand);
      });
      return WalkResult::skip();
    });

    for (Operation *op : ops)
      if (failed(convert(op, tracker)))
        return signalPassFailure();
    for (Operation *op : llvm::reverse(ops))
      if (op->use_empty())
        op->erase();
    tracker.eraseUnusedBuffers();
  }

  static LogicalResult convert(Operation *op, BufferTracker &tracker) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (auto load = dyn_cast<bufferization::ToTensorOp>(op)) {
      if (!llvm::all_of(load->getUsers(), llvm::IsaPred<shape::ShapeOfOp>))
        load.replaceAllUsesWith(tracker.read(b, load.getBuffer()));
      return success();
    }
    if (std::optional<StringRef> refusal = emitTensorEquivalent(
            b, op,
            {[&](Value buffer) { return tracker.read(b, buffer); },
             [&](Value tensor, Value buffer) {
               tracker.write(b, tensor, buffer);
             }}))
      return op->emitOpError("cannot be lowered: ") << *refusal;
    for (Value token : op->getResults())
      token.replaceAllUsesWith(mhlo::CreateTokenOp::create(b, token.getType()));
    return success();
  }
};
} // namespace
