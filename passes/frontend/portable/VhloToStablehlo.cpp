// Turns vhlo ops into stablehlo and func ops. Only attributes differ: vhlo
// spells out defaults, has tensors for lists and strings for symbols, and
// gives each field of a structured attribute a name of its own.

#include "dialects/stablehlo/StablehloOps.h"
#include "dialects/vhlo/Opset.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "passes/frontend/portable/Defaults.h"
#include "passes/frontend/portable/Passes.h"
#include "passes/frontend/portable/ScaledDot.h"

using namespace mlir;
using namespace mlir::stablehlo;
using vhlo::Record;

namespace mlir::hlo {
#define GEN_PASS_DEF_VHLOLEGALIZETOSTABLEHLOPASS
#include "passes/frontend/portable/Passes.h.inc"
} // namespace mlir::hlo

/// A vector of i64 or i1 as an array; anything else as it is.
static Attribute toArray(Attribute value) {
  // A corrupt splat could ask for any amount of memory.
  constexpr int64_t kMaxLength = 1 << 16;
  auto list = dyn_cast_if_present<DenseIntElementsAttr>(value);
  if (!list || list.getType().getRank() != 1 || list.size() > kMaxLength)
    return value;
  if (list.getElementType().isSignlessInteger(64))
    return DenseI64ArrayAttr::get(value.getContext(),
                                  llvm::to_vector(list.getValues<int64_t>()));
  if (list.getElementType().isSignlessInteger(1))
    return DenseBoolArrayAttr::get(value.getContext(),
                                   llvm::to_vector(list.getValues<bool>()));
  return value;
}

static Attribute toSymbols(Attribute value) {
  if (auto name = dyn_cast<StringAttr>(value))
    return FlatSymbolRefAttr::get(name);
  if (auto names = dyn_cast<ArrayAttr>(value))
    return ArrayAttr::get(value.getContext(),
                          llvm::map_to_vector(names, toSymbols));
  return value;
}

static Attribute convertField(StringRef name, Attribute value) {
  if (name == "callee" || name == "decomposition" ||
      name == "called_computations")
    return toSymbols(value);
  if (name == "use_global_device_ids" || name == "has_dynamic_root")
    return UnitAttr::get(value.getContext());
  return name == "value" ? value : toArray(value);
}

namespace {
/// Hands out the fields of a record, and notes any of the wrong kind.
class RecordBuilder {
public:
  RecordBuilder(Operation *op, Record record) : op(op), record(record) {}

  /// Null, with `isValid`, means that the op has no such attribute.
  Attribute build() {
    switch (record.kind) {
    case Record::Channel:
      if (record.fields.size() == 2)
        return make<ChannelHandleAttr>(integer(0), integer(1));
      return integer(0) ? make<ChannelHandleAttr>(integer(0), int64_t(0))
                        : Attribute();
    case Record::Conv:
      return make<ConvDimensionNumbersAttr>(integer(0), integer(1), list(2),
                                            integer(3), integer(4), list(5),
                                            integer(6), integer(7), list(8));
    case Record::Dot:
      return make<DotDimensionNumbersAttr>(list(0), list(1), list(2), list(3));
    case Record::DotAlgorithm:
      if (!op->hasAttr(record.fields[0]) || isa_and_present<NoneType>(type(0)))
        return {};
      return make<DotAlgorithmAttr>(type(0), type(1), type(2), integer(3),
                                    integer(4), integer(5), integer(6) != 0);
    case Record::Gather:
      return makeIndexing<GatherDimensionNumbersAttr>();
    case Record::Scatter:
      return makeIndexing<ScatterDimensionNumbersAttr>();
    }
    llvm_unreachable("unknown kind of record");
  }

  bool isValid = true;

private:
  template <typename T, typename... Fields>
  Attribute make(Fields... fields) {
    return isValid ? T::get(op->getContext(), fields...) : Attribute();
  }

  template <typename T>
  Attribute makeIndexing() {
    return make<T>(list(0), list(1), list(2), list(3), list(4), integer(5));
  }

  template <typename T>
  T get(unsigned index) {
    auto value =
        dyn_cast_if_present<T>(toArray(op->getAttr(record.fields[index])));
    isValid &= bool(value);
    return value;
  }

  int64_t integer(unsigned index) {
    auto value = get<IntegerAttr>(index);
    return value ? value.getValue().trySExtValue().value_or(0) : 0;
  }

  Type type(unsigned index) {
    auto value = get<TypeAttr>(index);
    return value ? value.getValue() : Type();
  }

  /// A list that the op's version lacks is empty.
  ArrayRef<int64_t> list(unsigned index) {
    if (!op->hasAttr(record.fields[index]))
      return {};
    auto value = get<DenseI64ArrayAttr>(index);
    return value ? value.asArrayRef() : ArrayRef<int64_t>();
  }

  Operation *op;
  Record record;
};
} // namespace

/// Takes off the wrappers, which an op has unless it comes from bytecode.
static void unwrap(Operation *op) {
  auto unwrapType = [](Value value) {
    if (auto wrapper = dyn_cast<vhlo::PortableType>(value.getType()))
      value.setType(wrapper.getValue());
  };
  llvm::for_each(op->getResults(), unwrapType);
  for (Region &region : op->getRegions())
    llvm::for_each(region.getArguments(), unwrapType);
  for (NamedAttribute field : op->getAttrs()) {
    if (auto wrapper = dyn_cast<vhlo::PortableAttr>(field.getValue()))
      op->setAttr(field.getName(), wrapper.getValue());
    if (auto api = dyn_cast<vhlo::ApiVersionAttr>(field.getValue()))
      op->setAttr(field.getName(),
                  Builder(op->getContext()).getI32IntegerAttr(api.getValue()));
  }
}

static LogicalResult convert(Operation *op, const vhlo::OpVersion &version) {
  unwrap(op);
  for (StringAttr field : version.fields)
    if (!op->hasAttr(field))
      return op->emitOpError("lacks the attribute ") << field;

  if (version.target.stripDialect() == "dot_general" &&
      failed(hlo::expandScaledDot(op)))
    return failure();

  OperationState state(op->getLoc(), version.target, op->getOperands(),
                       op->getResultTypes());
  if (version.target.stripDialect() == "return" &&
      isa<vhlo::FuncOpV1>(op->getParentOp()))
    state.name =
        OperationName(func::ReturnOp::getOperationName(), op->getContext());
  for (StringAttr name : version.target.getAttributeNames()) {
    Attribute value;
    if (std::optional<Record> record = vhlo::findRecord(version.target, name)) {
      RecordBuilder builder(op, *record);
      value = builder.build();
      if (!builder.isValid)
        return op->emitOpError("has a malformed field of ") << name;
    } else if (Attribute field = op->getAttr(name)) {
      if (!hlo::isDefaultField(op, version.target, name, field))
        value = convertField(name, field);
    }
    if (value)
      state.addAttribute(name, value);
  }
  SmallVector<NamedAttribute> inherent(state.attributes.getAttrs());
  for (NamedAttribute other : op->getAttrs())
    if (!llvm::is_contained(version.fields, other.getName()) &&
        !llvm::is_contained(version.target.getAttributeNames(),
                            other.getName()))
      state.attributes.push_back(other);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);

  Operation *converted = OpBuilder(op).create(state);
  op->replaceAllUsesWith(converted);
  op->erase();
  // An op drops, without a word, an attribute of the wrong kind.
  for (NamedAttribute given : inherent)
    if (converted->getAttr(given.getName()) != given.getValue())
      return emitError(converted->getLoc())
             << "'" << state.name << "' cannot have " << given.getValue()
             << " as its attribute " << given.getName();
  return success();
}

LogicalResult hlo::deserialize(ModuleOp module) {
  auto *dialect = module.getContext()->getLoadedDialect<vhlo::VhloDialect>();
  if (!dialect)
    return success();
  bool changed = false;
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    // The writer put casts between vhlo's types and those of other dialects.
    if (isa<UnrealizedConversionCastOp>(op) &&
        llvm::equal(op->getOperandTypes(), op->getResultTypes()) &&
        !llvm::is_contained(op->getUsers(), op)) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
      return success();
    }
    const vhlo::OpVersion *version = dialect->lookup(op->getName());
    changed |= bool(version);
    return version ? convert(op, *version) : dialect->verifyKnown(op);
  });
  return failure(result.wasInterrupted() ||
                 (changed && failed(verify(module))));
}

namespace {
struct VhloToStablehloPass final
    : hlo::impl::VhloLegalizeToStablehloPassBase<VhloToStablehloPass> {
  void runOnOperation() override {
    if (failed(hlo::deserialize(getOperation())))
      signalPassFailure();
  }
};
} // namespace
