#include "passes/support/Switches.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

/// The number of the case that `op` takes. Any greater one, as an unsigned
/// number, stands for the default.
static Value buildCaseNumber(ImplicitLocOpBuilder &b, scf::IndexSwitchOp op) {
  int64_t count = op.getNumCases();
  if (llvm::equal(op.getCases(), llvm::seq(count)))
    return op.getArg();
  Value number = arith::ConstantIndexOp::create(b, count);
  for (auto [i, value] : llvm::enumerate(op.getCases())) {
    Value isTaken =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, op.getArg(),
                              arith::ConstantIndexOp::create(b, value));
    Value own = arith::ConstantIndexOp::create(b, i);
    number = arith::SelectOp::create(b, isTaken, own, number);
  }
  return number;
}

/// Fills `into` with a choice among `branches`, the first of which has the
/// number `first`. Halving them keeps the nest shallow.
static void buildChoice(Region &into, Value number, int64_t first,
                        ArrayRef<Region *> branches) {
  if (branches.size() == 1)
    return into.takeBody(*branches.front());
  Operation *yield = branches.front()->front().getTerminator();
  ImplicitLocOpBuilder b(yield->getLoc(), yield->getContext());
  b.createBlock(&into);
  int64_t half = branches.size() / 2;
  Value isEarly =
      arith::CmpIOp::create(b, arith::CmpIPredicate::ult, number,
                            arith::ConstantIndexOp::create(b, first + half));
  auto choice = scf::IfOp::create(b, yield->getOperandTypes(), isEarly);
  scf::YieldOp::create(b, choice.getResults());
  buildChoice(choice.getThenRegion(), number, first, branches.take_front(half));
  buildChoice(choice.getElseRegion(), number, first + half,
              branches.drop_front(half));
}

static void replaceByIfs(scf::IndexSwitchOp op) {
  if (llvm::none_of(op.getResultTypes(), llvm::IsaPred<TensorType>))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto branches =
      llvm::to_vector(llvm::make_pointer_range(op.getCaseRegions()));
  branches.push_back(&op.getDefaultRegion());
  Region tree;
  buildChoice(tree, buildCaseNumber(b, op), /*first=*/0, branches);

  Operation *yield = tree.front().getTerminator();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         tree.front().getOperations());
  op->replaceAllUsesWith(yield->getOperands());
  yield->erase();
  op.erase();
}

void kernel::replaceSwitchesByIfs(Operation *root) { root->walk(replaceByIfs); }
