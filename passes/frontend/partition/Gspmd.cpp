// Reads GSPMD's shardings, such as "{devices=[2,1,2]<=[2,2]T(1,0)
// last_tile_dim_replicate}".

#include "dialects/hlo/Base.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/frontend/collectives/Grid.h"
#include "passes/frontend/partition/Steps.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

/// Reads numbers that commas separate, between `open` and `close`.
static std::optional<SmallVector<int64_t>>
consumeList(StringRef &text, StringRef open, StringRef close) {
  SmallVector<int64_t> values;
  if (!text.consume_front(open))
    return std::nullopt;
  do {
    text = text.ltrim();
    if (text.consumeInteger(10, values.emplace_back()) || values.back() < 0)
      return std::nullopt;
  } while (text.consume_front(","));
  return text.consume_front(close) ? std::optional(values) : std::nullopt;
}

/// A list, or "<=[shape]T(permutation)": 0 to `count - 1`, transposed.
static std::optional<SmallVector<int64_t>> consumeDevices(StringRef &text,
                                                          int64_t count) {
  if (!text.starts_with("<="))
    return consumeList(text, "", "");
  auto shape = consumeList(text, "<=[", "]");
  if (!shape || countElements(*shape) != count)
    return std::nullopt;
  SmallVector<int64_t> strides = computeSuffixProduct(*shape);
  if (text.starts_with("T")) {
    auto permutation = consumeList(text, "T(", ")");
    if (!permutation || permutation->size() != shape->size() ||
        !isPermutationVector(*permutation))
      return std::nullopt;
    applyPermutationToVector(*shape, *permutation);
    applyPermutationToVector(strides, *permutation);
  }
  SmallVector<int64_t> transposedStrides = computeSuffixProduct(*shape);
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t index) {
    return linearize(delinearize(index, transposedStrides), strides);
  });
}

/// `text` is without its braces. The dimensions in `openDims` may be split
/// further. Null if `text` is no sharding of a tensor of `rank`.
static sdy::TensorShardingAttr parseSharding(MLIRContext *context,
                                             StringRef text, size_t rank,
                                             ArrayRef<int64_t> openDims) {
  SmallVector<int64_t> counts(rank, 1), devices;
  bool isUnknown = text.starts_with("unknown");
  if (text.consume_front("devices=")) {
    auto tiles = consumeList(text, "[", "]");
    std::optional<int64_t> count = tiles ? countElements(*tiles) : std::nullopt;
    if (!count || *count < 1 || *count > kMostProcesses)
      return nullptr;
    auto listed = consumeDevices(text, *count);
    bool hasCopies = text.contains("last_tile_dim_replicate") ||
                     text.contains("last_tile_dims={replicated}");
    if (!listed || std::ssize(*listed) != *count ||
        tiles->size() != rank + hasCopies)
      return nullptr;
    counts = *tiles;
    if (!llvm::equal(*listed, llvm::seq(*count)))
      devices = *listed;
  } else if (!isUnknown && !text.starts_with("replicated") &&
             !text.starts_with("maximal")) {
    return nullptr;
  }

  SmallVector<sdy::MeshAxisAttr> axes;
  SmallVector<sdy::DimensionShardingAttr> dimensions;
  for (auto [dim, count] : llvm::enumerate(counts)) {
    std::string name = dim < rank ? "d" + std::to_string(dim) : "copy";
    SmallVector<sdy::AxisRefAttr> refs;
    if (count > 1) {
      axes.push_back(sdy::MeshAxisAttr::get(context, name, count));
      refs.push_back(sdy::AxisRefAttr::get(context, name, 0, 0));
    }
    if (dim < rank)
      dimensions.push_back(sdy::DimensionShardingAttr::get(
          context, refs,
          !isUnknown && !llvm::is_contained(openDims, int64_t(dim)),
          std::nullopt));
  }
  return sdy::TensorShardingAttr::get(
      context, sdy::MeshAttr::get(context, axes, devices), dimensions, {}, {});
}

/// The texts between the outermost braces; those of its elements for a tuple.
static SmallVector<StringRef> splitTuple(StringRef text) {
  SmallVector<StringRef> parts;
  text = text.trim();
  if (!text.consume_front("{") || !text.consume_back("}"))
    return parts;
  if (!text.ltrim().starts_with("{"))
    return {text.ltrim()};
  for (size_t index = 0, start = 0, depth = 0; index < text.size(); ++index) {
    if (text[index] == '{' && depth++ == 0)
      start = index + 1;
    else if (text[index] == '}' && depth > 0 && --depth == 0)
      parts.push_back(text.slice(start, index).ltrim());
  }
  return parts;
}

static FailureOr<SmallVector<sdy::TensorShardingAttr>>
parseShardings(Operation *op, Attribute attribute, TypeRange types,
               ArrayRef<int64_t> openDims = {}) {
  auto text = dyn_cast<StringAttr>(attribute);
  if (text && text.strref().contains("manual"))
    return op->emitOpError("has the sharding ")
           << text << ", but a shard_map must be an sdy.manual_computation; "
           << "export it with Shardy";
  SmallVector<StringRef> parts = splitTuple(text ? text.strref() : "");
  SmallVector<sdy::TensorShardingAttr> shardings;
  for (auto [index, type] : llvm::enumerate(types)) {
    // Tuples and tokens are never split.
    auto tensor = dyn_cast<RankedTensorType>(type);
    StringRef part = !tensor                        ? "replicated"
                     : parts.size() == 1            ? parts[0]
                     : parts.size() == types.size() ? parts[index]
                                                    : "";
    shardings.push_back(parseSharding(op->getContext(), part,
                                      tensor ? tensor.getRank() : 0, openDims));
    if (!shardings.back())
      return op->emitOpError("has the sharding ")
             << attribute << ", which is not valid for " << type;
  }
  return shardings;
}

static LogicalResult importSignature(func::FuncOp function) {
  auto name = StringAttr::get(function.getContext(), kGspmdShardingAttrName);
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (Attribute text = function.removeArgAttr(index, name)) {
      auto shardings = parseShardings(function, text, type);
      if (failed(shardings))
        return failure();
      function.setArgAttr(index, kShardingAttrName, shardings->front());
    }
  }
  for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
    if (Attribute text = function.removeResultAttr(index, name)) {
      auto shardings = parseShardings(function, text, type);
      if (failed(shardings))
        return failure();
      function.setResultAttr(index, kShardingAttrName, shardings->front());
    }
  }
  return success();
}

static LogicalResult importOp(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op))
    return importSignature(function);
  Attribute text = op->removeDiscardableAttr(kGspmdShardingAttrName);
  if (!text)
    return success();
  auto target = op->getAttrOfType<StringAttr>("call_target_name");
  bool isConstraint = target && target == "Sharding" &&
                      op->getNumOperands() == 1 &&
                      llvm::equal(op->getOperandTypes(), op->getResultTypes());
  std::optional<SmallVector<int64_t>> openDims;
  if (auto config = op->getAttrOfType<StringAttr>("backend_config");
      config && isConstraint) {
    StringRef rest = config.strref();
    openDims = consumeList(rest, "unspecified_dims=[", "]");
  }
  auto shardings = parseShardings(op, text, op->getResultTypes(),
                                  openDims.value_or(SmallVector<int64_t>()));
  if (failed(shardings))
    return failure();
  if (isConstraint)
    IRRewriter(op).replaceOpWithNewOp<sdy::ShardingConstraintOp>(
        op, op->getOperand(0), shardings->front());
  else
    op->setAttr(kShardingAttrName, sdy::TensorShardingPerValueAttr::get(
                                       op->getContext(), *shardings));
  return success();
}

LogicalResult partition::importGspmdShardings(ModuleOp module) {
  return failure(
      module.walk([](Operation *op) -> WalkResult { return importOp(op); })
          .wasInterrupted());
}
