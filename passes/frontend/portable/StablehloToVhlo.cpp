// Turns stablehlo and func ops into the vhlo of a given version.

#include "dialects/stablehlo/StablehloOps.h"
#include "dialects/vhlo/Encoding.h"
#include "dialects/vhlo/Opset.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/frontend/portable/Defaults.h"
#include "passes/frontend/portable/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;
using vhlo::Record;

namespace mlir::hlo {
#define GEN_PASS_DEF_VHLOTOVERSIONPASS
#include "passes/frontend/portable/Passes.h.inc"
} // namespace mlir::hlo

/// vhlo has tensors where stablehlo has arrays.
static Attribute toTensor(Attribute value) {
  Builder b(value.getContext());
  if (auto list = dyn_cast<DenseI64ArrayAttr>(value))
    return b.getI64TensorAttr(list);
  if (auto flags = dyn_cast<DenseBoolArrayAttr>(value))
    return DenseElementsAttr::get(
        RankedTensorType::get(flags.size(), b.getI1Type()), flags.asArrayRef());
  return value;
}

/// The fields of a record, or for a null `value` those that stand for none.
static SmallVector<Attribute> split(Builder b, Record::Kind kind,
                                    Attribute value) {
  auto fields = [&](auto... parts) {
    auto convert = llvm::makeVisitor(
        [&](int64_t part) -> Attribute { return b.getI64IntegerAttr(part); },
        [&](bool part) -> Attribute { return b.getBoolAttr(part); },
        [&](Type part) -> Attribute { return TypeAttr::get(part); },
        [&](ArrayRef<int64_t> part) -> Attribute {
          return b.getI64TensorAttr(part);
        });
    return SmallVector<Attribute>{convert(parts)...};
  };
  if (!value)
    return SmallVector<Attribute>(7, kind == Record::Channel
                                         ? Attribute(b.getI64IntegerAttr(0))
                                         : TypeAttr::get(b.getNoneType()));
  return TypeSwitch<Attribute, SmallVector<Attribute>>(value)
      .Case([&](ChannelHandleAttr a) {
        return fields(a.getHandle(), a.getType());
      })
      .Case([&](ConvDimensionNumbersAttr a) {
        return fields(
            a.getInputBatchDimension(), a.getInputFeatureDimension(),
            a.getInputSpatialDimensions(), a.getKernelInputFeatureDimension(),
            a.getKernelOutputFeatureDimension(), a.getKernelSpatialDimensions(),
            a.getOutputBatchDimension(), a.getOutputFeatureDimension(),
            a.getOutputSpatialDimensions());
      })
      .Case([&](DotDimensionNumbersAttr a) {
        return fields(
            a.getLhsBatchingDimensions(), a.getRhsBatchingDimensions(),
            a.getLhsContractingDimensions(), a.getRhsContractingDimensions());
      })
      .Case([&](DotAlgorithmAttr a) {
        return fields(a.getLhsPrecisionType(), a.getRhsPrecisionType(),
                      a.getAccumulationType(), a.getLhsComponentCount(),
                      a.getRhsComponentCount(), a.getNumPrimitiveOperations(),
                      a.getAllowImpreciseAccumulation());
      })
      .Case([&](GatherDimensionNumbersAttr a) {
        return fields(a.getOffsetDims(), a.getCollapsedSliceDims(),
                      a.getOperandBatchingDims(),
                      a.getStartIndicesBatchingDims(), a.getStartIndexMap(),
                      a.getIndexVectorDim());
      })
      .Case([&](ScatterDimensionNumbersAttr a) {
        return fields(a.getUpdateWindowDims(), a.getInsertedWindowDims(),
                      a.getInputBatchingDims(),
                      a.getScatterIndicesBatchingDims(),
                      a.getScatterDimsToOperandDims(), a.getIndexVectorDim());
      });
}

/// The version that first allowed something that shows in no field of `op`.
static unsigned getVersionOfUse(Operation *op) {
  if (isa<AllGatherOp, AllReduceOp, AllToAllOp>(op) && op->getNumOperands() > 1)
    return 5;
  if (isa<CompositeOp>(op) && op->getNumRegions())
    return 14;
  if (isa<CollectiveBroadcastOp>(op) && op->getNumOperands() > 1)
    return 20;
  if (isa<ConvolutionOp, DynamicConvOp>(op)) {
    Type lhs = getElementTypeOrSelf(op->getOperand(0));
    Type rhs = getElementTypeOrSelf(op->getOperand(1));
    return lhs != rhs && lhs.isFloat(8) && rhs.isFloat(8) ? 20 : 0;
  }
  auto call = dyn_cast<CustomCallOp>(op);
  if (!call)
    return 0;
  auto hasFuture = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<FutureType>);
  };
  if (hasFuture(op->getOperandTypes()) || hasFuture(op->getResultTypes()))
    return 17;
  return isa_and_present<DictionaryAttr>(call.getBackendConfigAttr()) ? 3 : 0;
}

namespace {
class Serializer {
public:
  Serializer(vhlo::VhloDialect *dialect, unsigned target)
      : dialect(dialect), builder(dialect->getContext()), target(target) {}

  /// Describes the vhlo form of `op`, but for its operands and regions. It
  /// changes nothing, as the ops after it still look at their operands' types.
  FailureOr<OperationState> plan(Operation *op);

  static void replace(Operation *op, OperationState &state);

private:
  template <typename T>
  LogicalResult require(Operation *op, std::optional<unsigned> version,
                        const T &what) {
    if (version && *version <= target)
      return success();
    InFlightDiagnostic error = emitError(op->getLoc());
    error << "cannot write '" << op->getName() << "' for StableHLO 1." << target
          << ".0: " << what;
    if (version)
      return error << " needs 1." << *version << ".0";
    return error << " has no portable form";
  }

  vhlo::VhloDialect *dialect;
  Builder builder;
  unsigned target;
};
} // namespace

FailureOr<OperationState> Serializer::plan(Operation *op) {
  // The newest version that the target has, or else the first; and the next.
  OperationName name = op->getName();
  const vhlo::OpVersion *version = nullptr, *next = nullptr;
  for (unsigned number = vhlo::kNewestOpVersion;
       number > 0 && (!version || version->since > target); --number) {
    name = vhlo::getVersionedName(op->getName(), number);
    next = std::exchange(version, dialect->lookup(name));
  }
  if (!version ||
      (version->target != op->getName() && !isa<func::ReturnOp>(op)))
    return require(op, std::nullopt, "an op of that dialect");
  if (failed(require(op, version->since, "the op")) ||
      failed(require(op, getVersionOfUse(op), "this use of it")))
    return failure();

  OperationState state(op->getLoc(), name);
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions()) {
    if (!region.empty() && !region.hasOneBlock())
      return require(op, std::nullopt, "a region of several blocks");
    llvm::append_range(types, region.getArgumentTypes());
  }
  for (Type type : types)
    if (failed(require(op, vhlo::getFirstVersion(type), type)))
      return failure();
  for (Type type : op->getResultTypes())
    state.addTypes(vhlo::PortableType::get(op->getContext(), type));

  NamedAttrList fields;
  for (StringAttr name : op->getName().getAttributeNames()) {
    Attribute value = op->getAttr(name);
    if (std::optional<Record> record = vhlo::findRecord(op->getName(), name)) {
      for (auto [field, part] :
           llvm::zip(record->fields, split(builder, record->kind, value)))
        fields.set(field, part);
    } else if (value) {
      fields.set(name, toTensor(value));
    }
  }
  // Only what says nothing may be left out for an older version of the op.
  for (NamedAttribute field : NamedAttrList(fields)) {
    if (llvm::is_contained(version->fields, field.getName()))
      continue;
    auto list = dyn_cast<DenseElementsAttr>(field.getValue());
    if (!(list && list.empty()) &&
        field.getValue() != TypeAttr::get(builder.getNoneType()) &&
        field.getValue() != hlo::getDefaultField(op, field.getName()))
      return require(op, next ? std::optional(next->since) : std::nullopt,
                     field.getName());
    fields.erase(field.getName());
  }
  for (NamedAttribute other : op->getDiscardableAttrs())
    fields.set(other.getName(), toTensor(other.getValue()));
  for (StringAttr field : version->fields) {
    if (fields.get(field))
      continue;
    Attribute value = hlo::getDefaultField(op, field);
    if (!value)
      return require(op, std::nullopt, "leaving out " + field.str());
    fields.set(field, value);
  }

  for (NamedAttribute field : fields) {
    Attribute value = field.getValue();
    if (failed(require(op, vhlo::getFirstVersion(value), field.getName())))
      return failure();
    if (isa<CustomCallOp>(op) && field.getName() == "api_version")
      value = builder.getAttr<vhlo::ApiVersionAttr>(
          cast<IntegerAttr>(value).getInt());
    else
      value = builder.getAttr<vhlo::PortableAttr>(value);
    state.addAttribute(field.getName(), value);
  }
  return state;
}

void Serializer::replace(Operation *op, OperationState &state) {
  state.addOperands(op->getOperands());
  for (Region &region : op->getRegions()) {
    for (Value argument : region.getArguments())
      argument.setType(
          vhlo::PortableType::get(op->getContext(), argument.getType()));
    state.addRegion()->takeBody(region);
  }
  op->replaceAllUsesWith(OpBuilder(op).create(state));
  op->erase();
}

namespace {
struct VhloToVersionPass final
    : hlo::impl::VhloToVersionPassBase<VhloToVersionPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(serialize(getOperation())))
      signalPassFailure();
  }

  LogicalResult serialize(ModuleOp module) {
    FailureOr<unsigned> minor =
        hlo::parseTargetVersion(target, module.getLoc());
    if (failed(minor) || failed(hlo::deserialize(module)))
      return failure();

    Serializer serializer(getContext().getLoadedDialect<vhlo::VhloDialect>(),
                          *minor);
    std::vector<std::pair<Operation *, OperationState>> plans;
    WalkResult result = module.walk([&](Operation *op) -> WalkResult {
      if (isa<ModuleOp>(op))
        return success();
      FailureOr<OperationState> state = serializer.plan(op);
      if (succeeded(state))
        plans.emplace_back(op, std::move(*state));
      return LogicalResult(state);
    });
    if (result.wasInterrupted())
      return failure();
    for (auto &[op, state] : plans)
      Serializer::replace(op, state);
    return success();
  }
};
} // namespace
