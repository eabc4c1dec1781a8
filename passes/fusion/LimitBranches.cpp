// Keeps the branches of a launch few. Each pad is one, and so is each input of
// a concatenation.

#include "passes/fusion/Fusion.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/fusion/Element.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::kernel;
using tensor::ConcatOp;

/// Whether `op` only feeds another concatenation along the same dimension.
static bool isInnerNode(ConcatOp op) {
  auto user = op->hasOneUse() ? dyn_cast<ConcatOp>(*op->user_begin()) : nullptr;
  return user && user.getDim() == op.getDim() &&
         user->getBlock() == op->getBlock() && !hlo::isAnnotated(op);
}

static void splitTree(ConcatOp root) {
  SmallVector<ConcatOp> nodes;
  SmallVector<Value> leaves, pending = {root};
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    auto node = value.getDefiningOp<ConcatOp>();
    if (node && (node == root || isInnerNode(node))) {
      nodes.push_back(node);
      llvm::append_range(pending, node.getInputs());
    } else {
      leaves.push_back(value);
    }
  }
  if (std::ssize(leaves) <= kMaxBranchesInLaunch)
    return;

  std::ranges::reverse(leaves);
  constexpr size_t kInputsInChunk = 16;
  ImplicitLocOpBuilder b(root.getLoc(), root);
  SmallVector<Value> chunks;
  for (size_t first = 0; first < leaves.size(); first += kInputsInChunk)
    chunks.push_back(b.createOrFold<ConcatOp>(
        root.getDim(),
        ArrayRef(leaves).drop_front(first).take_front(kInputsInChunk)));
  root.getInputsMutable().assign(chunks);
  FailureOr<SmallVector<Value>> updated = root.decomposeOperation(b);
  if (failed(updated))
    return;
  hlo::copyUserAttributes(root, updated->front().getDefiningOp());
  root->replaceAllUsesWith(*updated);
  for (ConcatOp node : nodes)
    node.erase();
}

void kernel::splitLongConcatenations(Operation *root) {
  SmallVector<ConcatOp> trees;
  root->walk([&](ConcatOp op) {
    bool isOneKernel = hlo::hasSchedule(op) ||
                       hlo::getFusionMode(op) == hlo::FusionMode::Always ||
                       op->hasAttr(hlo::kFusionRegionAttrName);
    if (!isOneKernel && !isInnerNode(op) && classifyElement(op))
      trees.push_back(op);
  });
  llvm::for_each(trees, splitTree);
}

static int64_t countOwnBranches(Operation *op) {
  if (isa<ConcatOp>(op))
    return op->getNumOperands() - 1;
  int64_t count = isa<tensor::InsertSliceOp, tensor::PadOp>(op);
  op->walk([&](scf::IfOp) { ++count; });
  return count;
}

namespace {
/// The branches that a consumer gains by fusing a tensor.
struct BranchShare {
  /// Divided among the tensor's uses.
  double count = 0;
  /// The op to store instead. A view or a move is never worth a buffer.
  Operation *producer = nullptr;
};
} // namespace

/// Goes from producers to consumers, so that a sum of many pads is cut at its
/// partial sums and no pad is stored.
DenseSet<Operation *> kernel::findBranchCuts(Operation *root) {
  DenseSet<Operation *> cuts;
  DenseMap<Value, BranchShare> shares;
  root->walk([&](Operation *op) {
    std::optional<ElementKind> kind = classifyElement(op);
    if (!kind)
      return;
    SmallVector<BranchShare> inputs;
    double count = countOwnBranches(op);
    for (Value input : getInputs(op)) {
      BranchShare share = shares.lookup(input);
      if (share.producer && !cuts.contains(share.producer))
        count += inputs.emplace_back(share).count;
    }
    llvm::stable_sort(inputs, [](const BranchShare &a, const BranchShare &b) {
      return a.count < b.count;
    });
    while (count > kMaxBranchesInLaunch && !inputs.empty()) {
      cuts.insert(inputs.back().producer);
      count -= inputs.pop_back_val().count;
    }
    if (count == 0 || *kind > ElementKind::Compute || op->use_empty())
      return;
    bool isMove = *kind < ElementKind::Compute && !inputs.empty();
    for (Value result : op->getResults())
      shares[result] = {count / llvm::range_size(op->getUses()),
                        isMove ? inputs.back().producer : op};
  });
  return cuts;
}
