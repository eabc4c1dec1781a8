// The counterpart of passes/linalg/TargetVariants.h.

#include "passes/fusion/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "passes/support/UserAttributes.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_INLINETARGETVARIANTSPASS
#include "passes/fusion/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

static Operation *findScheduledOp(func::FuncOp function) {
  Operation *found = nullptr;
  function.walk(
      [&](Operation *op) { found = hlo::hasSchedule(op) ? op : found; });
  return found;
}

static LogicalResult inlineVariant(func::CallOp call, func::FuncOp variant) {
  OpBuilder b(call);
  IRMapping mapping;
  mapping.map(variant.getArguments(), call.getOperands());
  Operation *first = call;
  for (Operation &op : variant.front().without_terminator()) {
    Operation *copy = b.clone(op, mapping);
    first = first == call ? copy : first;
  }
  for (auto [result, value] : llvm::zip_equal(
           call.getResults(), variant.front().getTerminator()->getOperands()))
    result.replaceAllUsesWith(mapping.lookup(value));
  if (failed(hlo::inheritUserAttributes(call, first)))
    return failure();
  call.erase();
  return success();
}

namespace {
struct InlineTargetVariants final
    : hlo::impl::InlineTargetVariantsPassBase<InlineTargetVariants> {
  using Base::Base;

  /// The variant of `cpuVariant` for this target. Adds both to `obsolete`.
  FailureOr<func::FuncOp> chooseVariant(func::FuncOp cpuVariant,
                                        const SymbolTable &symbols,
                                        SetVector<Operation *> &obsolete) {
    Attribute reference = cpuVariant->getAttr(hlo::kGpuVariantAttrName);
    auto name = dyn_cast<FlatSymbolRefAttr>(reference);
    auto gpuVariant =
        name ? symbols.lookup<func::FuncOp>(name.getAttr()) : func::FuncOp();
    if (!gpuVariant || !gpuVariant.getBody().hasOneBlock() ||
        !cpuVariant.getBody().hasOneBlock() ||
        gpuVariant.getFunctionType() != cpuVariant.getFunctionType())
      return emitError(cpuVariant.getLoc())
             << hlo::kGpuVariantAttrName << " is " << reference
             << ", but the two "
             << "functions must have one block each, and the type "
             << cpuVariant.getFunctionType() << "; remove the attribute to "
             << "call @" << cpuVariant.getName() << " on every target";
    func::FuncOp chosen = forGpu ? gpuVariant : cpuVariant;
    func::FuncOp unused = forGpu ? cpuVariant : gpuVariant;
    Operation *scheduled = findScheduledOp(unused);
    if (scheduled && !findScheduledOp(chosen))
      return emitError(scheduled->getLoc())
             << "no kernel can take this " << hlo::kScheduleAttrName
             << ", since "
             << "this target runs @" << chosen.getName() << " instead of @"
             << unused.getName() << "; set it there";
    obsolete.insert(cpuVariant);
    obsolete.insert(gpuVariant);
    unused.walk([&](func::CallOp call) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (callee && callee.isExternal())
        obsolete.insert(callee);
    });
    return chosen;
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto cpuVariants = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(), [](func::FuncOp function) {
          return function->hasAttr(hlo::kGpuVariantAttrName);
        });
    if (cpuVariants.empty())
      return markAllAnalysesPreserved();

    SymbolTable symbols(module);
    SetVector<Operation *> obsolete;
    DenseMap<StringRef, func::FuncOp> chosenByCallee;
    for (func::FuncOp cpuVariant : cpuVariants) {
      FailureOr<func::FuncOp> chosen =
          chooseVariant(cpuVariant, symbols, obsolete);
      if (failed(chosen))
        return signalPassFailure();
      chosenByCallee[cpuVariant.getName()] = *chosen;
      cpuVariant->removeAttr(hlo::kGpuVariantAttrName);
    }

    SmallVector<Operation *> callers;
    SmallVector<func::CallOp> calls;
    for (Operation &op : module.getOps())
      if (!obsolete.contains(&op))
        callers.push_back(&op);
    for (Operation *caller : callers)
      caller->walk([&](func::CallOp call) { calls.push_back(call); });
    for (func::CallOp call : calls)
      if (func::FuncOp chosen = chosenByCallee.lookup(call.getCallee());
          chosen && failed(inlineVariant(call, chosen)))
        return signalPassFailure();

    // An edit may have given them other users.
    SmallVector<Operation *> pending = std::move(callers);
    while (!pending.empty()) {
      auto uses = SymbolTable::getSymbolUses(pending.pop_back_val());
      if (!uses)
        return;
      for (const SymbolTable::SymbolUse &use : *uses)
        if (Operation *symbol =
                symbols.lookup(use.getSymbolRef().getRootReference());
            symbol && obsolete.remove(symbol))
          pending.push_back(symbol);
    }
    for (Operation *function : obsolete)
      if (cast<func::FuncOp>(function).isPrivate())
        function->erase();
  }
};
} // namespace
