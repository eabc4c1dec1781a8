#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "passes/target/llvm/Passes.h"

using namespace mlir;

static LLVM::GlobalOp addMessage(SymbolTable &symbols, cf::AssertOp op,
                                 size_t number) {
  OpBuilder b(op.getContext());
  std::string text = op.getMsg().str() + '\0';
  auto message = LLVM::GlobalOp::create(
      b, op.getLoc(), LLVM::LLVMArrayType::get(b.getI8Type(), text.size()),
      /*isConstant=*/true, LLVM::Linkage::Private,
      "hlo_message_" + std::to_string(number), b.getStringAttr(text));
  symbols.insert(message);
  return message;
}

/// cf.assert %c, "text"  =>  if (!%c) hlo_fail("text")
static void lower(cf::AssertOp op, LLVM::LLVMFuncOp fail,
                  LLVM::GlobalOp message) {
  ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
  Block *before = op->getBlock(), *after = before->splitBlock(op);
  Block *failure =
      b.createBlock(before->getParent(), before->getParent()->end());
  LLVM::CallOp::create(b, fail, Value(LLVM::AddressOfOp::create(b, message)));
  LLVM::UnreachableOp::create(b);
  b.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(b, op.getArg(), after, failure);
  op.erase();
}

LogicalResult hlo::lowerAsserts(ModuleOp module) {
  SmallVector<cf::AssertOp> asserts;
  SmallVector<ModuleOp> inners;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto check = dyn_cast<cf::AssertOp>(op))
      asserts.push_back(check);
    else if (auto inner = dyn_cast<ModuleOp>(op); inner && inner != module)
      inners.push_back(inner);
    return op != module && op->hasTrait<OpTrait::SymbolTable>()
               ? WalkResult::skip()
               : WalkResult::advance();
  });
  for (ModuleOp inner : inners)
    if (failed(lowerAsserts(inner)))
      return failure();
  if (asserts.empty())
    return success();
  OpBuilder b(module.getContext());
  FailureOr<LLVM::LLVMFuncOp> fail = LLVM::lookupOrCreateFn(
      b, module, "hlo_fail", b.getType<LLVM::LLVMPointerType>(),
      b.getType<LLVM::LLVMVoidType>(), /*isVarArg=*/false, /*isReserved=*/true);
  if (failed(fail))
    return failure();

  SymbolTable symbols(module);
  DenseMap<StringAttr, LLVM::GlobalOp> messages;
  // Each splits its block, so going forward would move the ops after it many
  // times.
  for (cf::AssertOp op : llvm::reverse(asserts)) {
    LLVM::GlobalOp &message = messages[op.getMsgAttr()];
    if (!message)
      message = addMessage(symbols, op, messages.size());
    lower(op, *fail, message);
  }
  return success();
}
