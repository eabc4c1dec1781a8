#include "passes/support/UserAttributes.h"

#include "dialects/kernel/KernelOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::hlo;

//===----------------------------------------------------------------------===//
// Reading and verifying
//===----------------------------------------------------------------------===//

static FusionMode parseFusionMode(Attribute value) {
  auto text = dyn_cast_if_present<StringAttr>(value);
  return llvm::StringSwitch<FusionMode>(text ? text.getValue() : "")
      .Case("never", FusionMode::Never)
      .Case("always", FusionMode::Always)
      .Default(FusionMode::Default);
}

FusionMode hlo::getFusionMode(Operation *op) {
  return parseFusionMode(op->getDiscardableAttr(kFusionAttrName));
}

void hlo::setFusionMode(Operation *op, FusionMode mode) {
  op->setDiscardableAttr(
      kFusionAttrName,
      StringAttr::get(op->getContext(),
                      mode == FusionMode::Never ? "never" : "always"));
}

bool hlo::isAnnotated(Operation *op) {
  return llvm::any_of(op->getRawDictionaryAttrs(), [](NamedAttribute named) {
    return named.getName() == kScheduleAttrName ||
           named.getName() == kFusionAttrName;
  });
}

SmallVector<NamedAttribute, 2> hlo::getUserAttributes(Operation *op) {
  return llvm::filter_to_vector<2>(
      op->getRawDictionaryAttrs(), [](NamedAttribute named) {
        return llvm::is_contained({kScheduleAttrName, kFusionAttrName,
                                   kKernelNameAttrName, kFusionRegionAttrName},
                                  named.getName().getValue());
      });
}

void hlo::copyUserAttributes(Operation *from, Operation *to) {
  for (NamedAttribute named : getUserAttributes(from))
    to->setDiscardableAttr(named.getName(), named.getValue());
}

bool hlo::isControlFlowOp(Operation *op) {
  return op->getNumRegions() &&
         (isa_and_present<scf::SCFDialect>(op->getDialect()) ||
          llvm::is_contained({"assuming", "async_start", "case", "fusion",
                              "future_start", "if", "manual_computation",
                              "rank_specialization_cluster", "while"},
                             op->getName().stripDialect()));
}

/// The op of whose scalar body `op` is a part, or null.
static Operation *findScalarBodyOwner(Operation *op) {
  do
    op = op->getParentOp();
  while (op && isControlFlowOp(op));
  return op && !isa<FunctionOpInterface, ModuleOp>(op) ? op : nullptr;
}

static bool isIdentifier(StringRef text) {
  return !text.empty() && !llvm::isDigit(text.front()) &&
         llvm::all_of(text, [](char c) {
           return llvm::isAlnum(c) || c == '_' || c == '.';
         });
}

/// What the value of `named` should be, or an empty string if it is that.
static StringRef findExpectedValue(NamedAttribute named) {
  Attribute value = named.getValue();
  if (named.getName() == kScheduleAttrName)
    return isa<DictionaryAttr>(value)
               ? ""
               : "a dictionary, such as {tile = [128, 128, 32]}";
  if (named.getName() == kFusionAttrName)
    return parseFusionMode(value) != FusionMode::Default
               ? ""
               : "\"never\" or \"always\"";
  if (named.getName() == kFusionRegionAttrName)
    return isa<IntegerAttr>(value) ? "" : "an integer";
  auto name = dyn_cast<StringAttr>(value);
  return name && isIdentifier(name)
             ? ""
             : "a string of letters, digits, '_' and '.' that does not start "
               "with a digit";
}

static bool givesTensors(Operation *op) {
  return llvm::any_of(op->getResultTypes(),
                      llvm::IsaPred<TensorType, TupleType>);
}

LogicalResult hlo::verifyUserAttributes(Operation *op) {
  for (NamedAttribute named : getUserAttributes(op)) {
    StringRef name = named.getName();
    if (StringRef expected = findExpectedValue(named); !expected.empty())
      return emitError(op->getLoc()) << name << " is " << named.getValue()
                                     << ", but must be " << expected;
    // The call of an emitted kernel keeps its name.
    if (name == kKernelNameAttrName && !givesTensors(op))
      continue;
    if (name == kScheduleAttrName &&
        op->hasTrait<mlir::OpTrait::ConstantLike>())
      return emitError(op->getLoc())
             << "'" << op->getName() << "' cannot have " << name
             << ", since no kernel computes a constant; set it on a consumer";
    if (Operation *owner = findScalarBodyOwner(op))
      return emitError(op->getLoc())
             << "'" << op->getName() << "' cannot have " << name
             << ", since it is in the body of '" << owner->getName()
             << "'; set it on that op";
    if (!isa<kernel::LaunchOp>(op) && !givesTensors(op))
      return emitError(op->getLoc())
             << "'" << op->getName() << "' cannot have " << name
             << ", since it gives no tensor; set it on an op that does";
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Distributing
//===----------------------------------------------------------------------===//

bool hlo::isViewOp(Operation *op) {
  return isa<mhlo::DynamicReshapeOp, mhlo::ReshapeOp, tensor::CastOp,
             tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp,
             UnrealizedConversionCastOp>(op);
}

bool hlo::isAuxiliaryOp(Operation *op) {
  return isViewOp(op) || op->hasTrait<mlir::OpTrait::ConstantLike>() ||
         isa<mhlo::BroadcastInDimOp, mhlo::BroadcastOp,
             mhlo::DynamicBroadcastInDimOp, mhlo::GetDimensionSizeOp,
             mhlo::GetTupleElementOp, mhlo::TupleOp, linalg::FillOp,
             tensor::EmptyOp, tensor::FromElementsOp>(op);
}

namespace {
/// In ascending order of an op's claim to a schedule.
enum class OpClass {
  Cast,
  Auxiliary,
  ControlFlow,
  Scalar,
  Elementwise,
  Reduction,
  Contraction
};
using OpSet = SetVector<Operation *>;
} // namespace

static OpClass getOpClass(Operation *op) {
  if (isa<tensor::CastOp, tensor::EmptyOp, UnrealizedConversionCastOp>(op))
    return OpClass::Cast;
  if (isAuxiliaryOp(op))
    return OpClass::Auxiliary;
  if (isControlFlowOp(op))
    return OpClass::ControlFlow;
  if (isa<kernel::LaunchOp, bufferization::ToTensorOp, CallOpInterface>(op))
    return OpClass::Reduction;
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
      linalgOp && linalgOp.getNumReductionLoops())
    return linalgOp.getNumDpsInputs() == 2 && op->getNumResults() == 1 &&
                   linalgOp.payloadUsesValueFromOperand(&op->getOpOperand(1))
               ? OpClass::Contraction
               : OpClass::Reduction;
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  return llvm::StringSwitch<OpClass>(op->getName().stripDialect())
      .Cases({"convolution", "dot", "dot_general", "dynamic_conv", "einsum",
              "ragged_dot"},
             OpClass::Contraction)
      .Cases({"batch_norm_grad", "batch_norm_training", "cholesky", "fft",
              "reduce", "reduce_window", "scan", "scatter",
              "select_and_scatter", "sort", "top_k", "topk",
              "triangular_solve"},
             OpClass::Reduction)
      .Default(type && !type.getRank() ? OpClass::Scalar
                                       : OpClass::Elementwise);
}

/// The ops of the highest class; of elementwise ones, those that feed no other.
static SmallVector<Operation *> findMainOps(const OpSet &ops) {
  OpClass highest = OpClass::Cast;
  for (Operation *op : ops)
    highest = std::max(highest, getOpClass(op));
  SmallVector<Operation *> mainOps;
  // The ops whose results reach an op of the highest class.
  DenseSet<Operation *> feeders;
  for (Operation *op : llvm::reverse(ops)) {
    bool isHighest = getOpClass(op) == highest;
    if (isHighest && (highest >= OpClass::Reduction || !feeders.contains(op)))
      mainOps.push_back(op);
    if (isHighest || feeders.contains(op))
      op->walk([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          feeders.insert(operand.getDefiningOp());
      });
  }
  return mainOps;
}

/// The ops that compute what is used outside `ops`.
static SmallVector<Operation *> findResultOps(const OpSet &ops) {
  auto isInside = [&](Operation *user) {
    // Sizes are read for checks and for the shapes of other tensors.
    if (isa<tensor::DimOp>(user))
      return true;
    while (user && !ops.contains(user))
      user = user->getParentOp();
    return user != nullptr;
  };
  OpSet results;
  SmallVector<Operation *> pending;
  for (Operation *op : ops)
    if (!llvm::all_of(op->getUsers(), isInside))
      pending.push_back(op);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    size_t pendingCount = pending.size();
    if (isViewOp(op) || isa<mhlo::TupleOp>(op))
      for (Value operand : op->getOperands())
        if (ops.contains(operand.getDefiningOp()) &&
            (operand == op->getOperand(0) || !isViewOp(op)))
          pending.push_back(operand.getDefiningOp());
    if (pending.size() == pendingCount)
      results.insert(op);
  }
  return results.takeVector();
}

static LogicalResult mergeAttribute(Operation *op, NamedAttribute named,
                                    Location loc) {
  Attribute own = op->getDiscardableAttr(named.getName());
  Attribute merged = named.getValue();
  auto emitConflict = [&] {
    InFlightDiagnostic error = emitError(loc)
                               << named.getName().getValue() << " is "
                               << named.getValue() << ", but '" << op->getName()
                               << "', to which it applies, has " << own
                               << "; remove one of the two";
    error.attachNote(op->getLoc()) << "the other value is set here";
    return error;
  };
  if (auto ownKeys = dyn_cast_if_present<DictionaryAttr>(own)) {
    NamedAttrList keys(ownKeys);
    for (NamedAttribute key : cast<DictionaryAttr>(merged))
      if (Attribute old = keys.set(key.getName(), key.getValue());
          old && old != key.getValue())
        return emitConflict();
    merged = keys.getDictionary(op->getContext());
  } else if (own && own != merged && named.getName() == kFusionAttrName) {
    return emitConflict();
  }
  op->setDiscardableAttr(named.getName(), merged);
  return success();
}

bool hlo::isTensorOp(Operation *op) {
  return givesTensors(op) && !findScalarBodyOwner(op);
}

LogicalResult hlo::distributeUserAttributes(ArrayRef<NamedAttribute> attributes,
                                            Location loc,
                                            ArrayRef<Operation *> ops) {
  OpSet tensorOps(llvm::from_range, llvm::make_filter_range(ops, isTensorOp));
  for (NamedAttribute named : attributes) {
    SmallVector<Operation *> targets;
    FusionMode mode = named.getName() == kFusionAttrName
                          ? parseFusionMode(named.getValue())
                          : FusionMode::Default;
    if (mode == FusionMode::Never)
      targets = findResultOps(tensorOps);
    else if (mode == FusionMode::Always ||
             named.getName() == kFusionRegionAttrName)
      targets = llvm::filter_to_vector(tensorOps, [](Operation *op) {
        return getOpClass(op) != OpClass::Cast &&
               !op->hasTrait<mlir::OpTrait::ConstantLike>();
      });
    else
      targets = findMainOps(tensorOps);
    if (targets.empty() && named.getName() == kScheduleAttrName)
      return emitError(loc) << "this op computes nothing, so no kernel can "
                               "take its "
                            << kScheduleAttrName << "; set it on another op";
    for (Operation *op : targets)
      if (failed(mergeAttribute(op, named, loc)))
        return failure();
  }
  return success();
}

LogicalResult hlo::inheritUserAttributes(Operation *source, Operation *first) {
  SmallVector<NamedAttribute, 2> attributes = getUserAttributes(source);
  if (attributes.empty())
    return success();
  if (failed(verifyUserAttributes(source)))
    return failure();
  SmallVector<Operation *> ops;
  for (Operation *op = first; op != source; op = op->getNextNode())
    op->walk([&](Operation *inner) { ops.push_back(inner); });
  return distributeUserAttributes(attributes, source->getLoc(), ops);
}

//===----------------------------------------------------------------------===//
// Tracking
//===----------------------------------------------------------------------===//

LogicalResult UserAttributeTracker::markOps(Operation *root) {
  WalkResult result = root->walk([&](Operation *op) -> WalkResult {
    SmallVector<NamedAttribute, 2> attributes = getUserAttributes(op);
    if (attributes.empty())
      return success();
    if (failed(verifyUserAttributes(op)))
      return failure();
    if (!givesTensors(op))
      return success();
    bool mayVanish =
        !hasSchedule(op) &&
        (getFusionMode(op) != FusionMode::Never || isAuxiliaryOp(op));
    entries.push_back({op->getLoc(), op->getName(), std::move(attributes),
                       mayVanish || op->use_empty()});
    op->setLoc(OpaqueLoc::get(reinterpret_cast<uintptr_t>(&entries.back()),
                              TypeID::get<void>(), op->getLoc()));
    entriesByMarker[op->getLoc()] = &entries.back();
    return success();
  });
  return failure(result.wasInterrupted());
}

UserAttributeTracker::Entry *UserAttributeTracker::removeMarker(Location &loc) {
  Entry *entry = entriesByMarker.lookup(loc);
  if (entry)
    loc = entry->loc;
  return entry;
}

LogicalResult UserAttributeTracker::restoreAttributes(Operation *root,
                                                      bool erasesDeadCode) {
  if (entries.empty())
    return success();
  root->walk([&](Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          if (Location loc = argument.getLoc(); removeMarker(loc))
            argument.setLoc(loc);
    Location loc = op->getLoc();
    Entry *entry = removeMarker(loc);
    if (!entry)
      return;
    op->setLoc(loc);
    // A rewrite may have copied them to the wrong one of its ops.
    for (NamedAttribute named : entry->attributes)
      if (op->getDiscardableAttr(named.getName()) == named.getValue())
        op->removeDiscardableAttr(named.getName());
    if (isTensorOp(op))
      entry->ops.push_back(op);
  });
  for (const Entry &entry : entries) {
    if (entry.ops.empty() && (erasesDeadCode || entry.mayVanish))
      continue;
    if (entry.ops.empty())
      return emitError(entry.loc)
             << "'" << entry.name << "' computes nothing, so no kernel can "
             << "take its " << entry.attributes.back().getName().getValue()
             << "; set it on another op";
    if (failed(
            distributeUserAttributes(entry.attributes, entry.loc, entry.ops)))
      return failure();
  }
  return success();
}

namespace {
struct KeepAttributesPass final
    : PassWrapper<KeepAttributesPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(KeepAttributesPass)

  KeepAttributesPass(OpPassManager passes, bool erasesDeadCode)
      : passes(std::move(passes)), erasesDeadCode(erasesDeadCode) {}

  StringRef getName() const override { return "KeepUserAttributes"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    UserAttributeTracker tracker;
    if (failed(tracker.markOps(getOperation())) ||
        failed(runPipeline(passes, getOperation())) ||
        failed(tracker.restoreAttributes(getOperation(), erasesDeadCode)))
      signalPassFailure();
  }

  OpPassManager passes;
  bool erasesDeadCode;
};
} // namespace

void hlo::addPassesKeepingAttributes(OpPassManager &pm,
                                     function_ref<void(OpPassManager &)> build,
                                     bool erasesDeadCode) {
  OpPassManager passes(pm.getOpAnchorName(), OpPassManager::Nesting::Implicit);
  build(passes);
  pm.addPass(
      std::make_unique<KeepAttributesPass>(std::move(passes), erasesDeadCode));
}
