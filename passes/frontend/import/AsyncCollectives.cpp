#include "passes/frontend/import/AsyncCollectives.h"

#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/JSON.h"

using namespace mlir;

/// The op for a target without its `-start` or `-done`; empty for any other.
static StringRef getCollectiveOpName(StringRef target) {
  return llvm::StringSwitch<StringRef>(target)
      .Case("all-gather", "stablehlo.all_gather")
      .Case("all-reduce", "stablehlo.all_reduce")
      .Case("all-to-all", "stablehlo.all_to_all")
      .Case("collective-permute", "stablehlo.collective_permute")
      .Case("reduce-scatter", "stablehlo.reduce_scatter")
      .Default("");
}

/// An integer, a list of equally long lists of them, or `true`; otherwise null.
static Attribute convertJsonValue(Builder b, const llvm::json::Value &value) {
  if (std::optional<int64_t> integer = value.getAsInteger())
    return b.getI64IntegerAttr(*integer);
  if (value.getAsBoolean() == true)
    return b.getUnitAttr();
  std::vector<std::vector<int64_t>> rows;
  llvm::json::Path::Root root;
  if (!fromJSON(value, rows, root))
    return {};
  int64_t columnCount = rows.empty() ? 2 : rows.front().size();
  SmallVector<int64_t> elements;
  for (ArrayRef<int64_t> row : rows) {
    if (std::ssize(row) != columnCount)
      return {};
    llvm::append_range(elements, row);
  }
  return DenseIntElementsAttr::get(
      RankedTensorType::get({std::ssize(rows), columnCount}, b.getI64Type()),
      elements);
}

static LogicalResult replaceStart(stablehlo::CustomCallOp call,
                                  StringRef opName) {
  auto frontend =
      call->getAttrOfType<DictionaryAttr>("mhlo.frontend_attributes");
  auto text = frontend ? frontend.getAs<StringAttr>("async_collective_config")
                       : StringAttr();
  std::optional<llvm::json::Value> config =
      llvm::expectedToOptional(llvm::json::parse(text ? text.getValue() : ""));
  if (!config || !config->getAsObject())
    return call.emitOpError("needs a JSON object in the frontend attribute "
                            "async_collective_config");

  IRRewriter rewriter(call);
  Location loc = call.getLoc();
  OperationState state(loc, opName, call.getInputs(), call.getResultTypes());
  for (const auto &[key, value] : *config->getAsObject()) {
    StringRef name = llvm::StringSwitch<StringRef>(key)
                         .Case("all_gather_dimension", "all_gather_dim")
                         .Case("channel_id", "channel_handle")
                         .Case("permutation", "source_target_pairs")
                         .Default(key);
    Attribute attribute = convertJsonValue(rewriter, value);
    constexpr int64_t kDeviceToDevice = 1;
    if (auto id = dyn_cast_if_present<IntegerAttr>(attribute);
        id && name == "channel_handle")
      attribute = rewriter.getAttr<stablehlo::ChannelHandleAttr>(
          id.getInt(), kDeviceToDevice);
    if (attribute && llvm::is_contained(state.name.getAttributeNames(), name))
      state.addAttribute(name, attribute);
  }

  for (auto reducer :
       call.getCalledComputations().getAsRange<FlatSymbolRefAttr>()) {
    auto function =
        SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, reducer);
    if (!function || !function.getBody().hasOneBlock())
      return call.emitOpError("needs a function of one block as its reducer, "
                              "not ")
             << reducer;
    Region *body = state.addRegion();
    IRMapping mapping;
    function.getBody().cloneInto(body, mapping);
    Operation *terminator = body->front().getTerminator();
    OpBuilder inside(terminator);
    stablehlo::ReturnOp::create(inside, loc, terminator->getOperands());
    terminator->erase();
  }
  Operation *collective = rewriter.create(state);
  rewriter.replaceOp(call, collective);
  return verify(collective);
}

LogicalResult hlo::replaceAsyncCollectives(ModuleOp module) {
  WalkResult result = module.walk([](stablehlo::CustomCallOp call) {
    auto [collective, phase] = call.getCallTargetName().rsplit('-');
    StringRef opName = getCollectiveOpName(collective);
    if (opName.empty())
      return WalkResult::advance();
    if (phase == "start")
      return WalkResult(replaceStart(call, opName));
    if (phase == "done" &&
        llvm::equal(call.getOperandTypes(), call.getResultTypes()))
      IRRewriter(call).replaceOp(call, call.getInputs());
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
