// Runs the rules for the verifier, the builders and shape inference.

#include "dialects/hlo/rules/Rules.h"

#include "dialects/hlo/Buffers.h"
#include "dialects/hlo/Dialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rules;

//===----------------------------------------------------------------------===//
// Messages
//===----------------------------------------------------------------------===//

std::string rules::describe(int64_t value) {
  return value == dynamic ? "?" : std::to_string(value);
}

std::string rules::describe(StringRef text) { return text.str(); }

template <typename Range>
static std::string describeEach(Range range) {
  return llvm::join(
      llvm::map_range(range, [](auto value) { return describe(value); }), ", ");
}

std::string rules::describe(ArrayRef<int64_t> values) {
  // A splat of a few bytes can stand for millions.
  constexpr size_t maxShown = 128;
  return "[" + describeEach(values.take_front(maxShown)) +
         (values.size() > maxShown ? ", ...]" : "]");
}

std::string rules::describe(TypeRange types) {
  return "(" + describeEach(types) + ")";
}

std::string rules::describe(Type type) { return llvm::formatv("{0}", type); }

std::string rules::describe(Attribute attr) {
  return llvm::formatv("{0}", attr);
}

LogicalResult OpView::report(StringRef message,
                             ArrayRef<std::string> values) const {
  if (!location)
    return failure();
  std::string text;
  for (const std::string &value : values) {
    auto [head, tail] = message.split("{}");
    text += head.str() + value;
    message = tail;
  }
  text += message;
  if (op)
    return op->emitOpError(text);
  return emitError(*location) << "'" << name << "' op " << text;
}

//===----------------------------------------------------------------------===//
// OpView
//===----------------------------------------------------------------------===//

OpView::OpView(Operation *op, bool silent)
    : operands(op->getOperandTypes()), results(op->getResultTypes()),
      regions(op->getRegions()), op(op), name(op->getName()),
      values(op->getOperands()) {
  if (!silent)
    location = op->getLoc();
}

OpView::OpView(Operation *op, ValueRange inputs, ValueRange outputs)
    : operands(llvm::map_to_vector(inputs.getTypes(), asValue)),
      results(llvm::map_to_vector(outputs.getTypes(), asValue)),
      regions(op->getRegions()), op(op), name(op->getName()),
      location(op->getLoc()), values(inputs) {}

OpView::OpView(const detail::OpParts &parts)
    : operands(parts.operands.getTypes()), regions(parts.regions),
      parts(&parts), name(parts.name, parts.context), location(parts.location),
      values(parts.operands) {}

Attribute OpView::getAttr(StringRef key) const {
  if (op)
    return op->getAttr(key);
  if (parts->properties)
    if (Attribute attr =
            parts->readProperty(parts->context, parts->properties, key))
      return attr;
  return parts->attributes ? parts->attributes.get(key) : Attribute();
}

int64_t OpView::getInt(StringRef key, int64_t fallback) const {
  auto attr = get<IntegerAttr>(key);
  return attr ? attr.getValue().getSExtValue() : fallback;
}

bool OpView::getFlag(StringRef key) const {
  return get<UnitAttr>(key) || getInt(key);
}

std::optional<Ints> OpView::getConstant(unsigned index) const {
  // Such an operand has an entry or two for each dimension.
  constexpr int64_t maxElements = 1 << 12;
  // The constant may not have been verified yet, so it is not asked to fold.
  Operation *source = values[index].getDefiningOp();
  if (!source || !source->hasTrait<mlir::OpTrait::ConstantLike>())
    return std::nullopt;
  auto constant = source->getAttrOfType<DenseIntElementsAttr>("value");
  if (!constant || constant.getType() != operands[index] ||
      constant.getNumElements() > maxElements)
    return std::nullopt;
  return getInts(constant);
}

RankedTensorType OpView::getTensor(ArrayRef<Extent> shape, Type element) const {
  Ints sizes, bounds;
  for (Extent extent : shape) {
    sizes.push_back(extent.size);
    bounds.push_back(extent.isStatic() ? dynamic : extent.bound);
  }
  Dialect *dialect = name.getDialect();
  for (Type type : operands)
    if (!getBounds(type).empty())
      dialect = &cast<RankedTensorType>(type).getEncoding().getDialect();
  auto *hlo = dyn_cast<HloDialectInterface>(dialect);
  if (!hlo || llvm::all_of(bounds, ShapedType::isDynamic))
    return RankedTensorType::get(sizes, element);
  return RankedTensorType::get(sizes, element, hlo->getBoundsAttr(bounds));
}

LogicalResult OpView::checkResults() const {
  if (exists() && !areCompatible(inferred, results))
    return fail("has the results {}, but should have {}", TypeRange(results),
                TypeRange(inferred));
  return success();
}

Type OpView::getToken() const {
  return cast<HloDialectInterface>(name.getDialect())->getTokenType();
}

//===----------------------------------------------------------------------===//
// RuleTable
//===----------------------------------------------------------------------===//

void RuleTable::add(ArrayRef<StringRef> names, Rule rule) {
  for (StringRef name : names)
    entries[name] = {rule, /*needsResults=*/false};
}

void RuleTable::addChecked(ArrayRef<StringRef> names, Rule rule) {
  for (StringRef name : names)
    entries[name] = {rule, /*needsResults=*/true};
}

const RuleTable &RuleTable::get() {
  static const RuleTable table = [] {
    RuleTable table;
    addCommunicationRules(table);
    addControlFlowRules(table);
    addConvolutionRules(table);
    addDotRules(table);
    addElementwiseRules(table);
    addIndexingRules(table);
    addNumericRules(table);
    addReductionRules(table);
    addShapeRules(table);
    return table;
  }();
  return table;
}

/// mhlo's lists are tensors, which could have any rank.
static LogicalResult checkListRanks(OpView &op) {
  for (StringAttr key : op.getName().getAttributeNames()) {
    auto list = op.get<DenseIntElementsAttr>(key);
    if (list && list.getType().getRank() != 1 && !isDenseInEveryDialect(key))
      return op.fail("needs a 1-D list in {}, but has a {}", key.getValue(),
                     list.getType());
  }
  return success();
}

LogicalResult RuleTable::apply(OpView &op, StringRef namesake) const {
  if (op.exists() && !op.isIn("stablehlo") && failed(checkListRanks(op)))
    return failure();
  auto found = entries.find(op.getName().getStringRef());
  if (found == entries.end())
    found =
        entries.find(namesake.empty() ? op.getName().stripDialect() : namesake);
  if (found == entries.end())
    return success(op.exists());
  const Entry &entry = found->second;
  if (!op.exists())
    return failure(entry.needsResults || failed(entry.rule(op)));
  if (failed(entry.rule(op)))
    return failure();
  if (op.inferred.empty())
    op.inferred = op.results;
  return op.checkResults();
}

//===----------------------------------------------------------------------===//
// Entry points
//===----------------------------------------------------------------------===//

template <typename Effect>
static SmallVector<Value> getBuffersWith(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
    interface.getEffects(effects);
  SmallVector<Value> buffers;
  for (const MemoryEffects::EffectInstance &effect : effects)
    if (isa<Effect>(effect.getEffect()) && effect.getValue())
      buffers.push_back(effect.getValue());
  return buffers;
}

SmallVector<Value> hlo::getReadBuffers(Operation *op) {
  return getBuffersWith<MemoryEffects::Read>(op);
}

SmallVector<Value> hlo::getWrittenBuffers(Operation *op) {
  return getBuffersWith<MemoryEffects::Write>(op);
}

LogicalResult hlo::verifyAs(Operation *op, StringRef namesake,
                            ValueRange inputs, ValueRange outputs) {
  OpView view(op, inputs, outputs);
  return RuleTable::get().apply(view, namesake);
}

LogicalResult hlo::detail::verifyOp(Operation *op) {
  OpView view(op, /*silent=*/false);
  if (!view.isOnBuffers())
    return RuleTable::get().apply(view);
  SmallVector<Value> inputs = getReadBuffers(op);
  SmallVector<Value> outputs = getWrittenBuffers(op);
  if (inputs.size() + outputs.size() != op->getNumOperands())
    return view.fail("cannot share {} operands equally among its lists",
                     op->getNumOperands());
  return verifyAs(op, {}, inputs, outputs);
}

FailureOr<SmallVector<Type>> hlo::inferResultTypes(Operation *op) {
  OpView view(op, /*silent=*/true);
  if (!op->hasTrait<OpTrait::HasOpRules>() || view.isOnBuffers() ||
      failed(RuleTable::get().apply(view)))
    return failure();
  return std::move(view.inferred);
}

LogicalResult hlo::detail::inferTypes(const OpParts &parts,
                                      SmallVectorImpl<Type> &types) {
  OpView view(parts);
  if (failed(RuleTable::get().apply(view)))
    return failure();
  types = std::move(view.inferred);
  return success();
}

LogicalResult
hlo::detail::inferComponents(const OpParts &parts,
                             SmallVectorImpl<ShapedTypeComponents> &shapes) {
  SmallVector<Type> types;
  if (failed(inferTypes(parts, types)) ||
      !llvm::all_of(types, llvm::IsaPred<TensorType>))
    return failure();
  for (Type type : types) {
    if (auto ranked = dyn_cast<RankedTensorType>(type))
      shapes.emplace_back(ranked.getShape(), ranked.getElementType(),
                          ranked.getEncoding());
    else
      shapes.emplace_back(getElement(type));
  }
  return success();
}
