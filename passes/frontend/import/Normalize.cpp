// Removes what XLA accepts from other producers but StableHLO does not specify.

#include "dialects/hlo/Base.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "passes/frontend/import/AsyncCollectives.h"
#include "passes/frontend/import/Passes.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_NORMALIZEINPUTPASS
#include "passes/frontend/import/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

bool hlo::isForeignDeclaration(Operation *op) {
  return !op->getDialect() && isa_and_present<ModuleOp>(op->getParentOp()) &&
         !op->getNumOperands() && !op->getNumResults() && !op->getNumRegions();
}

std::string hlo::describeSeveralModules(int moduleCount) {
  return llvm::formatv("the file holds {0} modules, but a program is one "
                       "module; save each in a file of its own",
                       moduleCount);
}

LogicalResult hlo::checkOneModule(ModuleOp module) {
  auto nested = module.getOps<ModuleOp>();
  if (!module.getOps<FunctionOpInterface>().empty() ||
      !llvm::hasNItemsOrMore(nested, 2))
    return success();
  return emitError((*std::next(nested.begin())).getLoc(),
                   describeSeveralModules(llvm::range_size(nested)));
}

/// onnx-mlir records the machine that it ran on, which is not the target.
static void removeExporterTarget(ModuleOp module) {
  if (!module->removeAttr("onnx-mlir.symbol-postfix"))
    return;
  module->removeAttr("llvm.target_triple");
  module->removeAttr("llvm.data_layout");
}

static LogicalResult normalizeReturns(func::FuncOp function) {
  for (Block &block : function.getBody()) {
    Operation *terminator = &block.back();
    if (!terminator->hasTrait<hlo::OpTrait::IsReturn>() ||
        terminator->getName().stripDialect() != "return")
      continue;
    auto replacement = IRRewriter(terminator)
                           .replaceOpWithNewOp<func::ReturnOp>(
                               terminator, terminator->getOperands());
    // Nothing has compared the operands with the function's type so far.
    if (failed(replacement.verify()))
      return failure();
  }
  return success();
}

/// A pinned buffer has one use, so it means the same as a tensor; the memory
/// plan decides where it lives.
static LogicalResult replacePinnedBuffers(ModuleOp module) {
  constexpr StringLiteral kTarget = "call_target_name";
  auto hasBuffer = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<MemRefType>);
  };
  SmallVector<Operation *> calls;
  Operation *otherBufferOp = nullptr;
  module.walk([&](Operation *op) {
    StringRef dialect = op->getName().getDialectNamespace();
    if (dialect == "stablehlo" || dialect == "mhlo") {
      auto target = op->getAttrOfType<StringAttr>(kTarget);
      if (target && llvm::is_contained({"CreateBuffer", "Pin", "Unpin"},
                                       target.getValue()))
        calls.push_back(op);
    } else if (dialect != "func" && (hasBuffer(op->getOperandTypes()) ||
                                     hasBuffer(op->getResultTypes()))) {
      otherBufferOp = op;
    }
  });
  if (calls.empty())
    return success();
  if (otherBufferOp)
    return otherBufferOp->emitOpError(
        "uses a memref in a program with the custom calls Pin, Unpin or "
        "CreateBuffer, whose buffers only HLO ops may use");

  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) {
    return RankedTensorType::get(type.getShape(), type.getElementType());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  for (Operation *call : calls) {
    if (call->getNumOperands())
      IRRewriter(call).replaceOp(call, call->getOperands());
    else
      call->setAttr(kTarget,
                    StringAttr::get(call->getContext(), "AllocateBuffer"));
  }
  return success();
}

namespace {
struct NormalizeInput final
    : hlo::impl::NormalizeInputPassBase<NormalizeInput> {
  void runOnOperation() override {
    if (failed(hlo::checkOneModule(getOperation())))
      return signalPassFailure();
    removeExporterTarget(getOperation());
    for (Operation &op : llvm::make_early_inc_range(getOperation().getOps())) {
      if (hlo::isForeignDeclaration(&op))
        op.erase();
      else if (auto function = dyn_cast<func::FuncOp>(op);
               function && failed(normalizeReturns(function)))
        return signalPassFailure();
    }
    if (failed(replacePinnedBuffers(getOperation())) ||
        failed(hlo::replaceAsyncCollectives(getOperation())))
      signalPassFailure();
  }
};
} // namespace
