#include "dialects/builder/Builder.h"

#include "dialects/chlo/ChloOps.h"
#include "dialects/hlo/rules/Rules.h"
#include "dialects/mhlo/MhloOps.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::hlo;

//===----------------------------------------------------------------------===//
// Handles
//===----------------------------------------------------------------------===//

Handles::Handles(ArrayRef<Handle> list)
    : builder(list.empty() ? nullptr : &list[0].getBuilder()), handles(list) {}

Handles::Handles(GraphBuilder &builder, ValueRange values) : builder(&builder) {
  for (Value value : values)
    handles.emplace_back(builder, value);
}

Handle Handles::operator[](size_t index) const {
  if (index < size())
    return handles[index];
  assert(builder && "indexing a list that the caller made empty");
  builder->fail("no value " + Twine(index) + " in a list of " + Twine(size()));
  return {*builder, Value()};
}

//===----------------------------------------------------------------------===//
// GraphBuilder
//===----------------------------------------------------------------------===//

GraphBuilder::GraphBuilder(MLIRContext &context)
    : builder(UnknownLoc::get(&context), &context),
      module(ModuleOp::create(builder.getLoc())) {
  context.loadDialect<chlo::ChloDialect, func::FuncDialect, mhlo::MhloDialect,
                      stablehlo::StablehloDialect>();
}

GraphBuilder::~GraphBuilder() {
  for (std::unique_ptr<Region> &region : abandoned)
    region->dropAllReferences();
}

void GraphBuilder::fail(const Twine &message) {
  if (error)
    return;
  llvm::raw_string_ostream os(error.emplace());
  if (!isa<UnknownLoc>(builder.getLoc()))
    os << builder.getLoc() << ": ";
  os << message;
}

void GraphBuilder::attempt(StringRef what,
                           function_ref<LogicalResult()> action) {
  if (error)
    return;
  ScopedDiagnosticHandler handler(
      builder.getContext(), [&](Diagnostic &report) { fail(report.str()); });
  if (failed(action()))
    fail("cannot build " + what);
}

SmallVector<Value> GraphBuilder::getValues(const Handles &handles) {
  SmallVector<Value> values;
  for (Handle handle : handles) {
    if (&handle.getBuilder() != this || !handle)
      fail("a handle is empty, or belongs to another builder");
    if (error)
      return {};
    values.push_back(handle.getValue());
  }
  return values;
}

void GraphBuilder::fill(Region &region, TypeRange arguments, Body body,
                        StringRef terminator) {
  if (!body || llvm::is_contained(arguments, Type()))
    fail("a region needs a callback, and a type for each argument");
  if (error)
    return;
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(
      &region, {}, arguments,
      SmallVector<Location>(arguments.size(), builder.getLoc()));
  SmallVector<Value> results = getValues(body({*this, block->getArguments()}));
  if (!error)
    builder.OpBuilder::create(builder.getLoc(),
                              builder.getStringAttr(terminator), results);
}

void GraphBuilder::addFunction(StringRef name, TypeRange arguments, Body body,
                               ArrayRef<NamedAttribute> attributes) {
  if (error)
    return;
  auto function = func::FuncOp::create(
      builder.getLoc(), name, builder.getFunctionType({}, {}), attributes);
  module->push_back(function);
  fill(function.getBody(), arguments, body, func::ReturnOp::getOperationName());
  if (!error)
    function.setType(builder.getFunctionType(
        arguments, function.front().back().getOperandTypes()));
}

llvm::Expected<OwningOpRef<ModuleOp>> GraphBuilder::finish() {
  attempt("the module", [&] { return verify(*module); });
  if (error)
    return llvm::createStringError(*error);
  fail("the builder has finished");
  return std::move(module);
}

//===----------------------------------------------------------------------===//
// OpRequest
//===----------------------------------------------------------------------===//

OpRequest::OpRequest(GraphBuilder &graph, StringRef name)
    : graph(graph), state(graph.builder.getLoc(), name) {
  if (!graph.builder.getInsertionBlock())
    fail("must be built inside addFunction");
}

void OpRequest::fail(const Twine &message) {
  graph.fail("'" + state.name.getStringRef() + "' op " + message);
}

/// Short replica groups are filled up with -1.
Attribute OpRequest::getTable(StringRef name, Table rows) {
  bool areGroups = name == "replica_groups";
  size_t width = areGroups ? 0 : 2;
  for (const SmallVector<int64_t> &row : rows)
    if (areGroups)
      width = std::max(width, row.size());
    else if (row.size() != width)
      fail("needs pairs in " + name + ", but has " + rules::describe(row));
  SmallVector<int64_t> values;
  for (SmallVector<int64_t> row : rows) {
    row.resize(width, -1);
    values.append(row);
  }
  auto type = RankedTensorType::get({int64_t(rows.size()), int64_t(width)},
                                    getBuilder().getI64Type());
  return DenseIntElementsAttr::get(type, values);
}

Attribute OpRequest::getFlags(ArrayRef<bool> flags) {
  return DenseElementsAttr::get(
      RankedTensorType::get(flags.size(), getBuilder().getI1Type()), flags);
}

void OpRequest::addOperands(const Handles &operands, StringRef expected,
                            bool (*isValid)(Type)) {
  groupSizes.push_back(operands.size());
  for (Value value : graph.getValues(operands)) {
    if (!isValid(value.getType()))
      fail("operand #" + Twine(state.operands.size()) + " must be " + expected +
           ", but is " + rules::describe(value.getType()));
    state.addOperands(value);
  }
}

void OpRequest::addAttribute(StringRef name, Attribute value) {
  if (value)
    state.addAttribute(name, value);
  else
    fail("needs a value for " + name);
}

void OpRequest::setTypes(TypeRange types) {
  if (llvm::is_contained(types, Type()))
    fail("needs a type for each result");
  hasTypes = true;
  state.addTypes(types);
}

SmallVector<Type> OpRequest::getRegionArguments() {
  StringRef name = state.name.stripDialect();
  SmallVector<Type> operands(ValueRange(state.operands).getTypes()), types;
  ArrayRef<Type> firstGroup = ArrayRef(operands).take_front(groupSizes[0]);
  auto addScalars = [&](ArrayRef<Type> of, int times) {
    for (Type type : of)
      types.append(times, rules::getScalar(type));
  };
  if (name == "map" || name == "sort") {
    addScalars(operands, name == "map" ? 1 : 2);
  } else if (name == "reduce" || name == "reduce_window" || name == "scatter") {
    ArrayRef<Type> last = ArrayRef(operands).take_back(groupSizes.back());
    addScalars(last, 1);
    addScalars(last, 1);
  } else if (name.contains("reduce") || name == "select_and_scatter") {
    addScalars(firstGroup.take_front(), 2);
  } else if (name == "scan") {
    types = operands;
    int64_t dim = cast<IntegerAttr>(state.attributes.get("dimension")).getInt();
    for (Type &type : MutableArrayRef(types).take_front(firstGroup.size()))
      type = RankedTensorType::get(
          rules::dropDims(rules::Ints(cast<ShapedType>(type).getShape()), dim),
          rules::getElement(type));
  } else if (name != "if" && name != "case") {
    types = operands;
  }
  return types;
}

static StringRef getTerminator(OperationName name) {
  if (name.getStringRef() ==
      chlo::RankSpecializationClusterOp::getOperationName())
    return chlo::RankSpecializationClusterYieldOp::getOperationName();
  return isa<mhlo::MhloDialect>(name.getDialect())
             ? StringRef(mhlo::ReturnOp::getOperationName())
             : stablehlo::ReturnOp::getOperationName();
}

Handles OpRequest::create() {
  for (Body body : bodies)
    if (!graph.error)
      graph.fill(*state.addRegion(), getRegionArguments(), body,
                 getTerminator(state.name));
  if (state.name.hasTrait<mlir::OpTrait::AttrSizedOperandSegments>())
    state.addAttribute("operandSegmentSizes",
                       getBuilder().getDenseI32ArrayAttr(groupSizes));
  StringRef name = state.name.getStringRef();
  MLIRContext *context = state.getContext();
  if (!hasTypes)
    graph.attempt(name, [&] {
      return hlo::detail::inferTypes(
          {context, name, state.location, state.operands,
           state.attributes.getDictionary(context), /*properties=*/nullptr,
           state.regions, /*readProperty=*/nullptr},
          state.types);
    });
  Operation *op = nullptr;
  graph.attempt(name, [&] {
    op = graph.builder.OpBuilder::create(state);
    return failure(failed(state.name.verifyInvariants(op)) ||
                   failed(state.name.verifyRegionInvariants(op)));
  });
  if (!op)
    llvm::move(state.regions, std::back_inserter(graph.abandoned));
  return {graph, graph.error ? ValueRange() : op->getResults()};
}
