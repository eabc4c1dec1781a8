// JAX's `set_xla_metadata` puts its strings on every op in its scope. This
// finds the scopes again, and gives each value to the ops that it is meant for.

#include "dialects/mhlo/MhloOps.h"
#include "mlir/AsmParser/AsmParser.h"
#include "passes/frontend/import/Passes.h"
#include "passes/support/UserAttributes.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_IMPORTFRONTENDATTRIBUTESPASS
#include "passes/frontend/import/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static DictionaryAttr getFrontendAttributes(Operation *op) {
  return dyn_cast_if_present<DictionaryAttr>(
      op->getDiscardableAttr(kFrontendAttrName));
}

bool hlo::hasFrontendDecision(Operation *op) {
  DictionaryAttr strings = getFrontendAttributes(op);
  return strings && (strings.contains(kFrontendScheduleKey) ||
                     strings.contains(kFrontendFusionKey));
}

void hlo::inheritFrontendDecisions(Operation *from, Operation *to) {
  if (!hasFrontendDecision(from))
    return;
  NamedAttrList strings(getFrontendAttributes(to));
  for (StringRef key : {kFrontendScheduleKey, kFrontendFusionKey})
    if (Attribute value = getFrontendAttributes(from).get(key);
        value && !strings.get(key))
      strings.set(key, value);
  to->setDiscardableAttr(kFrontendAttrName,
                         strings.getDictionary(to->getContext()));
}

/// Removes the frontend attribute `key` from `op`, and gives its value or null.
static Attribute takeFrontendAttribute(Operation *op, StringRef key) {
  NamedAttrList strings(getFrontendAttributes(op));
  Attribute value = strings.erase(key);
  if (value && strings.empty())
    op->removeDiscardableAttr(kFrontendAttrName);
  else if (value)
    op->setDiscardableAttr(kFrontendAttrName,
                           strings.getDictionary(op->getContext()));
  return value;
}

/// Splits `ops` into the sets that are connected by the values that they use
/// and give, or by nesting.
static SmallVector<SmallVector<Operation *>>
findScopes(ArrayRef<Operation *> ops) {
  llvm::EquivalenceClasses<const void *> classes;
  DenseSet<Operation *> members(llvm::from_range, ops);
  for (Operation *op : ops) {
    classes.insert(op);
    if (members.contains(op->getParentOp()))
      classes.unionSets(op, op->getParentOp());
    for (Value operand : op->getOperands()) {
      // JAX leaves its implicit broadcasts and its constants unmarked.
      Operation *producer = operand.getDefiningOp();
      while (producer && !members.contains(producer) &&
             producer->getNumOperands() && isAuxiliaryOp(producer)) {
        operand = producer->getOperand(0);
        producer = operand.getDefiningOp();
      }
      if (members.contains(producer))
        classes.unionSets(op, producer);
      else if (!producer || producer->getNumOperands())
        classes.unionSets(op, operand.getAsOpaquePointer());
    }
  }
  llvm::MapVector<const void *, SmallVector<Operation *>> scopes;
  for (Operation *op : ops)
    scopes[classes.getLeaderValue(op)].push_back(op);
  return llvm::to_vector(llvm::make_second_range(scopes));
}

static FailureOr<NamedAttribute>
parseFrontendAttribute(StringRef key, Attribute value, Location loc) {
  Builder b(loc.getContext());
  auto string = dyn_cast<StringAttr>(value);
  StringRef text = string ? string.getValue().trim() : "";
  if (key == kFrontendFusionKey) {
    text = text.trim('"');
    if (text == "never" || text == "always")
      return b.getNamedAttr(kFusionAttrName, b.getStringAttr(text));
    return emitError(loc) << key << " is " << value
                          << ", but must be \"never\" or \"always\"";
  }
  std::string reason;
  Attribute schedule;
  if (!text.empty()) {
    ScopedDiagnosticHandler handler(b.getContext(), [&](Diagnostic &error) {
      reason = ": " + error.str();
    });
    schedule = parseAttribute(text.starts_with("{") ? text.str()
                                                    : "{" + text.str() + "}",
                              b.getContext());
  }
  if (isa_and_present<DictionaryAttr>(schedule))
    return b.getNamedAttr(kScheduleAttrName, schedule);
  return emitError(loc) << key << " is " << value << ", which is no dictionary "
                        << "such as \"{tile = [128, 128, 32]}\"" << reason;
}

static bool givesOnlyScalars(Operation *op) {
  return llvm::all_of(op->getResultTypes(), [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getRank() == 0;
  });
}

/// `hlo.fusion` goes to each op of the scope that computes a tensor. It goes to
/// a scalar or a broadcast only if that is a result of the scope.
static LogicalResult applyFusionMode(NamedAttribute mode,
                                     ArrayRef<Operation *> scope) {
  DenseSet<Operation *> members(llvm::from_range, scope);
  auto isInScope = [&](Operation *user) {
    return members.contains(user) ||
           (user->hasTrait<mlir::OpTrait::IsTerminator>() &&
            members.contains(user->getParentOp()));
  };
  for (Operation *op : scope) {
    if (isControlFlowOp(op) || !op->getNumOperands() ||
        isa<mhlo::CustomCallOp, mhlo::OptimizationBarrierOp>(op) ||
        ((isAuxiliaryOp(op) ||
          (givesOnlyScalars(op) && !op->getNumRegions())) &&
         llvm::all_of(op->getUsers(), isInScope)))
      continue;
    if (failed(distributeUserAttributes(mode, op->getLoc(), op)))
      return failure();
  }
  return success();
}

static LogicalResult importFrontendAttribute(Operation *root, StringRef key) {
  llvm::MapVector<Attribute, SmallVector<Operation *>> opsByValue;
  root->walk([&](Operation *op) {
    if (!hasFrontendDecision(op))
      return;
    // The ops in a scalar body are in the scope of the op that has the body.
    Attribute value = takeFrontendAttribute(op, key);
    if (value && isTensorOp(op))
      opsByValue[value].push_back(op);
  });
  for (auto &[value, ops] : opsByValue) {
    FailureOr<NamedAttribute> named =
        parseFrontendAttribute(key, value, ops.front()->getLoc());
    if (failed(named))
      return failure();
    for (ArrayRef<Operation *> scope : findScopes(ops))
      if (failed(key == kFrontendFusionKey
                     ? applyFusionMode(*named, scope)
                     : distributeUserAttributes(*named, scope.back()->getLoc(),
                                                scope)))
        return failure();
  }
  return success();
}

namespace {
struct ImportFrontendAttributes final
    : hlo::impl::ImportFrontendAttributesPassBase<ImportFrontendAttributes> {
  void runOnOperation() override {
    if (failed(importFrontendAttribute(getOperation(), kFrontendScheduleKey)) ||
        failed(importFrontendAttribute(getOperation(), kFrontendFusionKey)))
      signalPassFailure();
  }
};
} // namespace
