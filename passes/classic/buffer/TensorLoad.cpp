#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/classic/buffer/Accesses.h"
#include "passes/classic/buffer/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LHLOTENSORLOADPASS
#include "passes/classic/buffer/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

/// The last op in the block of `view` before its buffer may change.
static Operation *findEndOfValidity(bufferization::ToTensorOp view) {
  Value root = getRoot(view.getBuffer());
  Operation *lastUser = view;
  for (Operation *user : view->getUsers())
    if (Operation *peer = view->getBlock()->findAncestorOpInBlock(*user);
        peer && isa<tensor::ExtractOp>(user) && lastUser->isBeforeInBlock(peer))
      lastUser = peer;
  Operation *end = view;
  for (; end != lastUser; end = end->getNextNode()) {
    Accesses accesses = getAccesses(end->getNextNode());
    if (accesses.writesUnknown ||
        (root ? llvm::is_contained(accesses.writes, root)
              : !accesses.writes.empty()))
      break;
  }
  return end;
}

static void forward(bufferization::ToTensorOp view) {
  Value buffer = view.getBuffer();
  Operation *end = findEndOfValidity(view);
  SmallVector<Operation *> replaced;
  for (OpOperand &use : llvm::make_early_inc_range(view->getUses())) {
    Operation *user = use.getOwner();
    Operation *peer = view->getBlock()->findAncestorOpInBlock(*user);
    ImplicitLocOpBuilder b(user->getLoc(), user);
    Operation *replacement = nullptr;
    if (isa<shape::ShapeOfOp>(user))
      use.set(buffer);
    else if (auto dim = dyn_cast<tensor::DimOp>(user))
      replacement = memref::DimOp::create(b, buffer, dim.getIndex());
    else if (auto extract = dyn_cast<tensor::ExtractOp>(user);
             extract && peer && !end->isBeforeInBlock(peer))
      replacement = memref::LoadOp::create(b, buffer, extract.getIndices());
    if (replacement) {
      user->replaceAllUsesWith(replacement);
      replaced.push_back(user);
    }
  }
  for (Operation *user : replaced)
    user->erase();
  if (view->use_empty())
    view.erase();
}

namespace {
struct LhloTensorLoad final
    : hlo::impl::LhloTensorLoadPassBase<LhloTensorLoad> {
  void runOnOperation() override {
    SmallVector<bufferization::ToTensorOp> views;
    getOperation()->walk(
        [&](bufferization::ToTensorOp view) { views.push_back(view); });
    llvm::for_each(views, forward);
  }
};
} // namespace
