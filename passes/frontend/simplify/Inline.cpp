// An inliner for tensor code. The stock one runs the canonicalizer on each
// function until nothing changes, which costs more than the rest of the stage.

#include "passes/frontend/simplify/Calls.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/frontend/import/Passes.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/support/UserAttributes.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace mlir::hlo {
#define GEN_PASS_DEF_INLINEPASS
#include "passes/frontend/simplify/Passes.h.inc"
} // namespace mlir::hlo

namespace {

struct Function {
  func::FuncOp op;
  SmallVector<func::CallOp> calls;
  int64_t size = 0;
  /// The references to it, calls included, in code that was reachable.
  int64_t references = 0;
  bool inlinable = false;
  /// Whether the calls in it have been dealt with.
  bool done = false;
  bool started = false;
};

/// Calls `use` with each name that `op` itself refers to.
void forEachReference(Operation *op, function_ref<void(StringAttr)> use) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return use(call.getCalleeAttr().getAttr());
  // Building every op's dictionary would take most of the pass's time.
  if (isa_and_present<mhlo::MhloDialect>(op->getDialect()) &&
      !isa<mhlo::CustomCallOp, mhlo::AsyncStartOp, SymbolUserOpInterface>(op))
    return;
  op->getAttrDictionary().walk(
      [&](SymbolRefAttr name) { use(name.getRootReference()); });
}

class Inliner {
public:
  Inliner(ModuleOp module, function_ref<bool(func::CallOp)> expected,
          int64_t budget)
      : module(module), expected(expected), budget(budget) {
    for (auto op : module.getOps<func::FuncOp>())
      functions[op.getSymNameAttr()].op = op;
  }

  LogicalResult run() {
    if (functions.size() <= 1)
      return success();
    SetVector<Function *> reachable = survey();
    for (Function *function : reachable)
      inlineBelow(*function);
    reachable = survey();
    for (auto &[name, function] : functions)
      if (!reachable.contains(&function))
        function.op.erase();
    return failure(hasFailed);
  }

private:
  Function *find(StringAttr name) {
    auto *found = functions.find(name);
    return found == functions.end() ? nullptr : &found->second;
  }

  /// Finds the reachable functions, and measures them.
  SetVector<Function *> survey() {
    SetVector<Function *> reachable;
    auto reach = [&](StringAttr name) {
      if (Function *function = find(name)) {
        ++function->references;
        reachable.insert(function);
      }
    };
    for (Operation &op : *module.getBody()) {
      if (auto function = dyn_cast<func::FuncOp>(op); !function)
        op.walk([&](Operation *op) { forEachReference(op, reach); });
      else if (!function.isPrivate())
        reach(function.getSymNameAttr());
    }
    for (size_t next = 0; next < reachable.size(); ++next) {
      Function &function = *reachable[next];
      function.inlinable =
          function.op.getBody().hasOneBlock() && !function.op.getNoInline();
      function.op.walk([&](Operation *op) {
        ++function.size;
        forEachReference(op, reach);
        if (auto call = dyn_cast<func::CallOp>(op))
          function.calls.push_back(call);
        // These depend on being at the top of a function.
        if (isa<memref::AllocaOp>(op) ||
            op->getName().getDialectNamespace() == "affine")
          function.inlinable = false;
      });
    }
    return reachable;
  }

  /// Works from the leaves up, with a stack of its own as calls may nest deep.
  void inlineBelow(Function &root) {
    SmallVector<Function *> stack = {&root};
    while (!stack.empty()) {
      Function &caller = *stack.back();
      if (!std::exchange(caller.started, true)) {
        for (func::CallOp call : caller.calls)
          if (Function *callee = getCallee(call); callee && !callee->started)
            stack.push_back(callee);
        continue;
      }
      stack.pop_back();
      if (caller.done)
        continue;
      for (func::CallOp call : caller.calls)
        inlineCall(caller, call);
      caller.done = true;
    }
  }

  Function *getCallee(func::CallOp call) {
    return SymbolTable::getNearestSymbolTable(call) == module
               ? find(call.getCalleeAttr().getAttr())
               : nullptr;
  }

  static bool lacksSourceLine(Location loc) {
    while (auto named = dyn_cast<NameLoc>(loc))
      loc = named.getChildLoc();
    return isa<UnknownLoc>(loc);
  }

  /// In JAX's own functions, such as `jnp.sort`, only the call has a line.
  static void inheritLocation(Location callLoc, Block &body) {
    if (lacksSourceLine(callLoc))
      return;
    for (Operation &op : body)
      if (lacksSourceLine(op.getLoc()))
        op.walk([&](Operation *nested) {
          if (lacksSourceLine(nested->getLoc()))
            nested->setLoc(callLoc);
        });
  }

  void inlineCall(Function &caller, func::CallOp call) {
    Function *callee = getCallee(call);
    if (!callee || !callee->done || !callee->inlinable || call.getNoInline() ||
        !expected(call))
      return;
    OwningOpRef<func::FuncOp> copy;
    Region *body = &callee->op.getBody();
    if (callee->references > 1) {
      if (callee->size > budget)
        return;
      budget -= callee->size;
      copy = callee->op.clone();
      body = &copy->getBody();
    }
    --callee->references;
    caller.size += callee->size;

    IRRewriter rewriter(call.getContext());
    Operation *exit = body->front().getTerminator();
    Operation *first = exit == &body->front().front() ? call.getOperation()
                                                      : &body->front().front();
    if (hlo::hasFrontendDecision(call))
      body->walk(
          [&](Operation *op) { hlo::inheritFrontendDecisions(call, op); });
    inheritLocation(call.getLoc(), body->front());
    rewriter.inlineBlockBefore(&body->front(), call, call.getOperands());
    call->replaceAllUsesWith(exit->getOperands());
    rewriter.eraseOp(exit);
    hasFailed |= failed(hlo::inheritUserAttributes(call, first));
    rewriter.eraseOp(call);
  }

  ModuleOp module;
  function_ref<bool(func::CallOp)> expected;
  int64_t budget;
  bool hasFailed = false;
  llvm::MapVector<StringAttr, Function> functions;
};

struct InlinePass final : hlo::impl::InlinePassBase<InlinePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(hlo::inlineCalls(
            getOperation(), [](func::CallOp) { return true; }, maxCopiedOps)))
      signalPassFailure();
  }
};

} // namespace

LogicalResult hlo::inlineCalls(ModuleOp module,
                               function_ref<bool(func::CallOp)> expected,
                               int64_t maxCopiedOps) {
  return Inliner(module, expected, maxCopiedOps).run();
}
