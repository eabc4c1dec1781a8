// Makes composites, and turns them into calls or the chlo ops they stand for.

#include "passes/frontend/simplify/Calls.h"

#include "dialects/chlo/ChloOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/frontend/import/Passes.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;

namespace mlir::hlo {
#define GEN_PASS_DEF_EXPANDCOMPOSITESPASS
#define GEN_PASS_DEF_STABLEHLOLEGALIZECOMPOSITETOCALLPASS
#define GEN_PASS_DEF_STABLEHLOWRAPINCOMPOSITEPASS
#include "passes/frontend/simplify/Passes.h.inc"
} // namespace mlir::hlo

static bool isComposite(Operation *op) {
  return isa<stablehlo::CompositeOp, mhlo::CompositeOp>(op);
}

static StringRef getCompositeName(Operation *composite) {
  return composite->getAttrOfType<StringAttr>("name");
}

static void replaceComposite(Operation *composite, Operation *replacement) {
  hlo::copyUserAttributes(composite, replacement);
  hlo::inheritFrontendDecisions(composite, replacement);
  composite->replaceAllUsesWith(replacement);
  composite->erase();
}

void hlo::replaceCompositeWithCall(Operation *composite) {
  OpBuilder b(composite);
  replaceComposite(
      composite,
      func::CallOp::create(
          b, composite->getLoc(),
          composite->getAttrOfType<FlatSymbolRefAttr>("decomposition"),
          composite->getResultTypes(), composite->getOperands()));
}

/// Serialization wraps a chlo op in a composite of its name and attributes,
/// whose decomposition is slow. Undoes that, if it gives a valid op.
static LogicalResult restoreChloOp(Operation *composite) {
  MLIRContext *context = composite->getContext();
  auto name =
      RegisteredOperationName::lookup(getCompositeName(composite), context);
  auto version = composite->getAttrOfType<IntegerAttr>("version");
  if (!name || !isa<chlo::ChloDialect>(name->getDialect()) || !version ||
      version.getInt() != 1)
    return failure();
  OperationState state(composite->getLoc(), *name, composite->getOperands(),
                       composite->getResultTypes());
  if (auto all =
          composite->getAttrOfType<DictionaryAttr>("composite_attributes"))
    state.addAttributes(all.getValue());

  Operation *op = OpBuilder(composite).create(state);
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  // An attribute that the op does not have, or not in that form, is lost.
  bool keptAll = llvm::all_of(state.attributes, [&](NamedAttribute attribute) {
    return (llvm::is_contained(name->getAttributeNames(),
                               attribute.getName()) ||
            attribute.getName() == hlo::kFrontendAttrName) &&
           op->getAttr(attribute.getName()) == attribute.getValue();
  });
  if (!keptAll || failed(verify(op))) {
    op->erase();
    return failure();
  }
  replaceComposite(composite, op);
  return success();
}

/// What the op's regions capture becomes further operands.
static void wrapInComposite(Operation *op, SymbolTable &symbols,
                            int32_t version) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  SmallVector<Value> inputs(op->getOperands());
  llvm::append_range(inputs, captured);

  IRRewriter rewriter(op);
  Location loc = op->getLoc();
  StringAttr name = op->getName().getIdentifier();
  auto body = func::FuncOp::create(
      loc, name.str() + ".impl",
      rewriter.getFunctionType(ValueRange(inputs), op->getResultTypes()));
  body.setPrivate();
  auto builder = OpBuilder::atBlockEnd(body.addEntryBlock());
  IRMapping mapping;
  mapping.map(inputs, body.getArguments());
  func::ReturnOp::create(builder, loc,
                         builder.clone(*op, mapping)->getResults());

  auto composite = stablehlo::CompositeOp::create(
      rewriter, loc, op->getResultTypes(), inputs, name,
      op->getAttrDictionary(), FlatSymbolRefAttr::get(symbols.insert(body)),
      rewriter.getI32IntegerAttr(version), /*composite_regionsCount=*/0);
  rewriter.replaceOp(op, composite);
}

namespace {

struct WrapInCompositePass final
    : hlo::impl::StablehloWrapInCompositePassBase<WrapInCompositePass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (llvm::is_contained(opNames, op->getName().getStringRef()))
        ops.push_back(op);
    });
    SymbolTableCollection tables;
    for (Operation *op : ops) {
      if (op->mightHaveTrait<mlir::OpTrait::IsTerminator>() ||
          !op->getParentOfType<func::FuncOp>()) {
        op->emitOpError("cannot be moved into a function");
        return signalPassFailure();
      }
      wrapInComposite(
          op, tables.getSymbolTable(op->getParentOfType<ModuleOp>()), version);
    }
  }
};

struct ExpandCompositesPass final
    : hlo::impl::ExpandCompositesPassBase<ExpandCompositesPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isComposite(op) && failed(restoreChloOp(op)))
        hlo::replaceCompositeWithCall(op);
    });
  }
};

struct CompositeToCallPass final
    : hlo::impl::StablehloLegalizeCompositeToCallPassBase<CompositeToCallPass> {
  using Base::Base;

  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      if (isComposite(op) && !llvm::is_contained(except, getCompositeName(op)))
        hlo::replaceCompositeWithCall(op);
    });
  }
};

} // namespace
