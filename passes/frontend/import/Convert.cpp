// stablehlo and mhlo come from one op table, so one walk converts either way:
// it renames each op and swaps attributes and types for their equivalents.

#include "dialects/hlo/Dialect.h"
#include "dialects/mhlo/MhloOps.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "passes/frontend/import/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_STABLEHLOLEGALIZETOHLOPASS
#define GEN_PASS_DEF_HLOLEGALIZETOSTABLEHLOPASS
#include "passes/frontend/import/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

namespace {
/// Gets an op that cannot become its equivalent, and why not if it has one.
using OrphanHandler = function_ref<LogicalResult(Operation *, StringRef)>;

class Converter {
public:
  Converter(MLIRContext *context, bool toMhlo);

  /// Converts everything inside `root`.
  LogicalResult run(Operation *root, OrphanHandler handleOrphan);

private:
  /// Replaces one of the two types of attribute or type by the other, built
  /// from the tuple that `getParameters` gives.
  template <typename Stablehlo, typename Mhlo, typename Getter>
  void addEquivalents(Getter getParameters);
  template <typename From, typename To, typename Getter>
  void addReplacement(Getter getParameters);

  std::optional<RegisteredOperationName> findEquivalent(OperationName name);
  Attribute convertInherent(StringRef name, Attribute attr);
  void convertInPlace(Operation *op);
  void replace(Operation *op, RegisteredOperationName equivalent);

  MLIRContext *context;
  bool toMhlo;
  AttrTypeReplacer replacer;
  DenseMap<OperationName, std::optional<RegisteredOperationName>> equivalents;
};
} // namespace

template <typename From, typename To, typename Getter>
void Converter::addReplacement(Getter getParameters) {
  using Base = std::conditional_t<std::is_base_of_v<Type, To>, Type, Attribute>;
  replacer.addReplacement([=, this](From from) -> std::optional<Base> {
    return std::apply([&](auto... all) { return To::get(context, all...); },
                      getParameters(from));
  });
}

template <typename Stablehlo, typename Mhlo, typename Getter>
void Converter::addEquivalents(Getter getParameters) {
  if (toMhlo)
    addReplacement<Stablehlo, Mhlo>(getParameters);
  else
    addReplacement<Mhlo, Stablehlo>(getParameters);
}

/// The equivalent op of a value that another attribute holds by its own C++
/// type.
template <typename Stablehlo, typename Mhlo, typename Attr>
static auto castEquivalent(Attr, Attribute equivalent) {
  return cast_if_present<
      std::conditional_t<std::is_same_v<Attr, Mhlo>, Stablehlo, Mhlo>>(
      equivalent);
}

Converter::Converter(MLIRContext *context, bool toMhlo)
    : context(context), toMhlo(toMhlo) {
#define EQUIVALENTS(Name) stablehlo::Name, mhlo::Name
  addEquivalents<EQUIVALENTS(TokenType)>([](auto) { return std::tuple(); });
  addEquivalents<EQUIVALENTS(FutureType)>(
      [](auto t) { return std::tuple(t.getTypes()); });

  auto enumValue = [](auto attr) { return std::tuple(attr.getValue()); };
  addEquivalents<EQUIVALENTS(ComparisonDirectionAttr)>(enumValue);
  addEquivalents<EQUIVALENTS(ComparisonTypeAttr)>(enumValue);
  addEquivalents<EQUIVALENTS(FftTypeAttr)>(enumValue);
  addEquivalents<EQUIVALENTS(PrecisionAttr)>(enumValue);
  addEquivalents<EQUIVALENTS(ResultAccuracyModeAttr)>(enumValue);
  addEquivalents<EQUIVALENTS(RngAlgorithmAttr)>(enumValue);
  addEquivalents<EQUIVALENTS(RngDistributionAttr)>(enumValue);
  addEquivalents<EQUIVALENTS(TransposeAttr)>(enumValue);

  auto addRecord = [&]<typename Stablehlo, typename Mhlo, typename Record>() {
    replacer.addReplacement([toMhlo](Record attr) -> std::optional<Attribute> {
      return toMhlo ? Attribute(Mhlo::get(attr)) : Stablehlo::get(attr);
    });
  };
  addRecord.operator()<EQUIVALENTS(ChannelHandleAttr), Channel>();
  addRecord.operator()<EQUIVALENTS(ConvDimensionNumbersAttr), ConvDimensions>();
  addRecord.operator()<EQUIVALENTS(DotAlgorithmAttr), DotAlgorithm>();
  addRecord.operator()<EQUIVALENTS(DotDimensionNumbersAttr), DotDimensions>();
  addRecord
      .operator()<EQUIVALENTS(GatherDimensionNumbersAttr), GatherDimensions>();
  addRecord.operator()<EQUIVALENTS(OutputOperandAliasAttr), OperandAlias>();
  addRecord.
  operator()<EQUIVALENTS(ScatterDimensionNumbersAttr), ScatterDimensions>();
  addRecord.operator()<EQUIVALENTS(TypeExtensionsAttr), Bounds>();

  addEquivalents<EQUIVALENTS(ResultAccuracyAttr)>([this](auto attr) {
    auto mode = attr.getMode();
    return std::tuple(attr.getAtol(), attr.getRtol(), attr.getUlps(),
                      castEquivalent<EQUIVALENTS(ResultAccuracyModeAttr)>(
                          mode, replacer.replace(mode)));
  });
  addEquivalents<EQUIVALENTS(SubAxisInfoAttr)>(
      [](auto attr) { return std::tuple(attr.getPreSize(), attr.getSize()); });
  addEquivalents<EQUIVALENTS(AxisRefAttr)>([this](auto attr) {
    auto info = attr.getSubAxisInfo();
    return std::tuple(attr.getName(),
                      castEquivalent<EQUIVALENTS(SubAxisInfoAttr)>(
                          info, info ? replacer.replace(info) : Attribute()));
  });
  addEquivalents<EQUIVALENTS(ReplicaGroupMeshAxesAttr)>(
      [](auto attr) { return std::tuple(attr.getMesh(), attr.getAxes()); });
  addEquivalents<EQUIVALENTS(MeshAxisAttr)>(
      [](auto attr) { return std::tuple(attr.getName(), attr.getSize()); });
  addEquivalents<EQUIVALENTS(MeshAttr)>([this](auto attr) {
    auto axes = llvm::map_to_vector(attr.getAxes(), [&](auto axis) {
      return castEquivalent<EQUIVALENTS(MeshAxisAttr)>(axis,
                                                       replacer.replace(axis));
    });
    return std::tuple(axes, attr.getDeviceIds());
  });
#undef EQUIVALENTS
}

std::optional<RegisteredOperationName>
Converter::findEquivalent(OperationName name) {
  auto [entry, isNew] = equivalents.try_emplace(name);
  if (!isNew)
    return entry->second;
  // stablehlo's `async_*` are mhlo's `future_*`; mhlo's `async_*` have no
  // equivalent op.
  StringRef mnemonic = name.stripDialect();
  std::string equivalent = toMhlo ? "mhlo." : "stablehlo.";
  if (mnemonic.consume_front(toMhlo ? "async_" : "future_"))
    equivalent += toMhlo ? "future_" : "async_";
  else if (mnemonic.starts_with("async_"))
    return std::nullopt;
  entry->second =
      RegisteredOperationName::lookup(equivalent + mnemonic.str(), context);
  return entry->second;
}

Attribute Converter::convertInherent(StringRef name, Attribute attr) {
  Builder builder(context);
  if (auto array = dyn_cast<DenseI64ArrayAttr>(attr))
    return builder.getI64TensorAttr(array);
  if (auto flags = dyn_cast<DenseBoolArrayAttr>(attr))
    return DenseElementsAttr::get(
        RankedTensorType::get(flags.size(), builder.getI1Type()),
        flags.asArrayRef());
  auto dense = dyn_cast<DenseIntElementsAttr>(attr);
  if (!dense || isDenseInEveryDialect(name))
    return replacer.replace(attr);
  SmallVector<int64_t> values = getInts(dense);
  if (dense.getElementType().isInteger(1))
    return builder.getDenseBoolArrayAttr(
        SmallVector<bool>(values.begin(), values.end()));
  return builder.getDenseI64ArrayAttr(values);
}

void Converter::convertInPlace(Operation *op) {
  // The ops on buffers need their attributes to stay mhlo's.
  bool onBuffers = op->getName().getDialectNamespace().starts_with("lmhlo");
  replacer.replaceElementsIn(op, /*replaceAttrs=*/!onBuffers,
                             /*replaceLocs=*/false,
                             /*replaceTypes=*/true);
}

void Converter::replace(Operation *op, RegisteredOperationName equivalent) {
  auto types = llvm::map_to_vector(
      op->getResultTypes(), [&](Type type) { return replacer.replace(type); });
  Operation *converted = Operation::create(
      op->getLoc(), equivalent, types, op->getOperands(),
      cast<DictionaryAttr>(replacer.replace(op->getRawDictionaryAttrs())),
      /*properties=*/nullptr, /*successors=*/{}, op->getNumRegions());
  for (StringAttr name : equivalent.getAttributeNames())
    if (Attribute attr = op->getInherentAttr(name).value_or(Attribute()))
      converted->setInherentAttr(name, convertInherent(name, attr));
  for (auto [from, to] : llvm::zip(op->getRegions(), converted->getRegions())) {
    to.takeBody(from);
    for (Block &block : to)
      for (BlockArgument argument : block.getArguments())
        argument.setType(replacer.replace(argument.getType()));
  }
  op->getBlock()->getOperations().insert(op->getIterator(), converted);
  op->replaceAllUsesWith(converted);
  op->erase();
}

/// What keeps an mhlo op from becoming its equivalent; empty if nothing does.
static StringRef findObstacle(Operation *op) {
  if (auto call = dyn_cast<mhlo::CustomCallOp>(op))
    if (call.getCustomCallSchedule() != CustomCallSchedule::NONE)
      return "a custom_call_schedule";
  if (auto exchange = dyn_cast<mhlo::AllToAllOp>(op))
    if (!exchange.getSplitCount())
      return "no split_count";
  if (!isa<mhlo::CustomCallOp, mhlo::ReturnOp>(op) &&
      (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>) ||
       llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>)))
    return "an unranked tensor";
  return {};
}

LogicalResult Converter::run(Operation *root, OrphanHandler handleOrphan) {
  Dialect *source = context->getLoadedDialect(toMhlo ? "stablehlo" : "mhlo");
  if (!source)
    return success();
  bool converted = true;
  root->walk([&](Operation *op) {
    if (op == root || op->getDialect() != source)
      return convertInPlace(op);
    std::optional<RegisteredOperationName> equivalent =
        findEquivalent(op->getName());
    StringRef obstacle = toMhlo ? StringRef() : findObstacle(op);
    if (equivalent && obstacle.empty())
      return replace(op, *equivalent);
    for (OpResult result : op->getResults())
      result.setType(replacer.replace(result.getType()));
    for (Region &region : op->getRegions())
      for (BlockArgument argument : region.getArguments())
        argument.setType(replacer.replace(argument.getType()));
    converted &= succeeded(handleOrphan(op, equivalent ? obstacle : ""));
  });
  return success(converted);
}

void hlo::convertStablehloToMhlo(Operation *root) {
  // mhlo has an equivalent op for every op.
  (void)Converter(root->getContext(), /*toMhlo=*/true).run(root, nullptr);
}

/// Replaces `op` by the custom call that JAX and XLA use to carry it.
static void encodeAsCustomCall(Operation *op) {
  IRRewriter rewriter(op);
  auto call = stablehlo::CustomCallOp::create(
      rewriter, op->getLoc(), op->getResultTypes(), op->getOperands(),
      rewriter.getNamedAttr("call_target_name", op->getName().getIdentifier()));
  call->setDiscardableAttr("mhlo.attributes", op->getAttrDictionary());
  call->setDiscardableAttr("mhlo.version", rewriter.getI64IntegerAttr(1));
  call.setHasSideEffect(!isMemoryEffectFree(op));
  rewriter.replaceOp(op, call);
}

LogicalResult
hlo::convertMhloToStablehlo(Operation *root,
                            const HloLegalizeToStablehloPassOptions &options) {
  auto handleOrphan = [&](Operation *op, StringRef obstacle) -> LogicalResult {
    if (options.allowXlaFeatures)
      return success();
    if (isa<mhlo::AcosOp, mhlo::AcoshOp, mhlo::AsinOp, mhlo::AsinhOp,
            mhlo::AtanhOp, mhlo::CoshOp, mhlo::ErfOp, mhlo::SinhOp,
            mhlo::TopKOp>(op) ||
        (options.allowExperimentalFeatures && !op->getNumRegions())) {
      encodeAsCustomCall(op);
      return success();
    }
    return op->emitOpError()
           << "has no stablehlo form" << (obstacle.empty() ? "" : " with ")
           << obstacle << "; allow-xla-features leaves it as it is";
  };
  return Converter(root->getContext(), /*toMhlo=*/false)
      .run(root, handleOrphan);
}

namespace {
struct StablehloLegalizeToHlo final
    : hlo::impl::StablehloLegalizeToHloPassBase<StablehloLegalizeToHlo> {
  void runOnOperation() override { convertStablehloToMhlo(getOperation()); }
};

struct HloLegalizeToStablehlo final
    : hlo::impl::HloLegalizeToStablehloPassBase<HloLegalizeToStablehlo> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convertMhloToStablehlo(
            getOperation(), {allowExperimentalFeatures, allowXlaFeatures})))
      signalPassFailure();
  }
};
} // namespace
