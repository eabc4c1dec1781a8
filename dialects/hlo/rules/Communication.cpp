// Rules of tokens, transfers and collectives.

#include "dialects/hlo/rules/Rules.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rules;

static LogicalResult makeToken(OpView &op) { return op.infer(op.getToken()); }

static LogicalResult checkTensorsThenToken(OpView &op) {
  auto isStatic = [](Type type) {
    return !isToken(type) && cast<ShapedType>(type).hasStaticShape();
  };
  if (op.results.empty() || !isToken(op.results.back()) ||
      !llvm::all_of(ArrayRef(op.results).drop_back(), isStatic))
    return op.fail(
        "needs to give static tensors and then a token, but gives {}",
        TypeRange(op.results));
  return success();
}

static LogicalResult infeed(OpView &op) {
  if (failed(checkTensorsThenToken(op))) // C1-C3
    return failure();
  auto isLayout = [](Attribute attr) {
    auto list = dyn_cast<ArrayAttr>(attr);
    return list && llvm::all_of(list, llvm::IsaPred<IntegerAttr>);
  };
  auto layouts = op.get<ArrayAttr>("layout");
  if (layouts && (layouts.size() != op.results.size() - 1 ||
                  !llvm::all_of(layouts, isLayout)))
    return op.fail("needs {} lists of integers in layout, but has {}",
                   op.results.size() - 1, Attribute(layouts));
  return success();
}

namespace {
enum ChannelType { DeviceToDevice = 1, DeviceToHost = 2, HostToDevice = 3 };
} // namespace

static LogicalResult checkChannel(OpView &op, ChannelType withHost) {
  int64_t expected = op.getFlag("is_host_transfer") ? withHost : DeviceToDevice;
  int64_t actual = op.get<Channel>("channel_handle").getType();
  if (actual != expected) // C1
    return op.fail("needs a channel of type {}, but has {}", expected, actual);
  return success();
}

static LogicalResult sendValues(OpView &op) {
  return failed(checkChannel(op, DeviceToHost)) ? failure() : makeToken(op);
}

static LogicalResult receiveValues(OpView &op) {
  return failure(failed(checkChannel(op, HostToDevice)) ||
                 failed(checkTensorsThenToken(op)));
}

//===----------------------------------------------------------------------===//
// Collectives
//===----------------------------------------------------------------------===//

static bool areDistinctIds(Ints ids) {
  llvm::sort(ids);
  return ids.empty() ||
         (ids[0] >= 0 &&
          std::adjacent_find(ids.begin(), ids.end()) == ids.end());
}

namespace {
/// What a collective asks of its groups, beyond that no process is in two.
struct Groups {
  /// Whether every process must be in one.
  bool complete = true;
  /// Whether a group may be shorter than the others, and filled up with -1.
  bool ragged = false;
  int64_t size = dynamic;
};
} // namespace

static LogicalResult checkGroups(OpView &op, Groups required = {}) {
  bool isGlobal = op.getFlag("use_global_device_ids");
  auto channel =
      op.get<Channel>(op.isOnBuffers() ? "channel_id" : "channel_handle");
  if (isGlobal && (!channel || channel.getHandle() <= 0))
    return op.fail("needs a positive channel handle for use_global_device_ids");

  Attribute attr = op.getAttr("replica_groups");
  auto table = dyn_cast<DenseIntElementsAttr>(attr);
  if (!table) {
    bool namesAxes = true;
    attr.walk([&](ArrayAttr axes) {
      namesAxes &= llvm::none_of(axes, llvm::IsaPred<TypedAttr>);
    });
    return namesAxes ? success()
                     : op.fail("needs references to axes, but has {}", attr);
  }
  ArrayRef<int64_t> shape = table.getType().getShape();
  if (shape.size() != 2 || (isGlobal && table.empty()) ||
      !agree(shape[1], required.size))
    return op.fail("needs a row of {} processes for each replica group, but "
                   "has {}",
                   required.size, table.getType());
  Ints ids = getInts(table);
  if (required.ragged)
    llvm::erase(ids, -1);
  if (!areDistinctIds(ids))
    return op.fail("has a negative or repeated process in its groups: {}", ids);
  if (required.complete && !ids.empty() &&
      *llvm::max_element(ids) >= int64_t(ids.size()))
    return op.fail("needs all processes from 0 up in its groups, but has {}",
                   ids);
  return success();
}

/// The operands that carry data: all but the roots, if the op has them.
static FailureOr<ArrayRef<Type>> getPayload(OpView &op) {
  ArrayRef<Type> payload = op.operands;
  if (op.isOnBuffers() && op.getOperation()->getNumOperands() % 2)
    return op.fail("needs an output for each input, but has {} operands",
                   op.getOperation()->getNumOperands());
  bool hasRoots = op.getFlag("has_dynamic_root");
  if (payload.size() <= size_t(hasRoots))
    return op.fail("needs at least one operand");
  if (!hasRoots)
    return payload;
  Type roots = op.getTensor(Extent(payload.size() - 1),
                            IntegerType::get(op.getContext(), 32));
  if (!areCompatible(payload.back(), roots))
    return op.fail("needs roots of {}, but has {}", roots, payload.back());
  return payload.drop_back();
}

/// The element type in which the op's computation combines `operand`.
static FailureOr<Type> getReducedElement(OpView &op, Type operand) {
  FailureOr<SmallVector<Type>> sums =
      checkReducer(op, *op.regions[0], operand, getScalar(operand));
  if (failed(sums))
    return failure();
  return getElementLike(op, sums->front(), op.inferred.size());
}

static LogicalResult allReduce(OpView &op) {
  FailureOr<ArrayRef<Type>> payload = getPayload(op);
  if (failed(payload) || failed(checkGroups(op, {.ragged = true}))) // C1-C4
    return failure();
  for (Type operand : *payload) {
    FailureOr<Type> element = getReducedElement(op, operand); // C5
    if (failed(element))
      return failure();
    (void)op.infer(getShape(operand), *element); // C6, C7
  }
  return success();
}

/// Infers the next result: `operand`, but for a dimension that the number of
/// processes multiplies or, without `grows`, divides.
static LogicalResult inferScaled(OpView &op, Type operand, StringRef key,
                                 bool grows, Type element) {
  Shape shape = getShape(operand);
  int64_t dim = op.getInt(key);
  if (failed(checkDim(op, key, dim, shape.size())))
    return failure();
  int64_t before = std::exchange(shape[dim], Extent()).size, after = dynamic;
  size_t index = op.inferred.size();
  if (index < op.results.size() && dim < op.result(index).getRank())
    shape[dim] = after = op.result(index).getDimSize(dim);
  auto [part, whole] =
      grows ? std::pair(before, after) : std::pair(after, before);
  if (part == 0 || (part != dynamic && whole != dynamic &&
                    (whole == 0 || whole % part != 0)))
    return op.fail("cannot make a size of {} from parts of {}", whole, part);
  return op.infer(shape, element);
}

static LogicalResult allGather(OpView &op) {
  if (failed(getPayload(op)) || failed(checkGroups(op))) // C2-C5
    return failure();
  StringRef key = op.isOnBuffers() ? "all_gather_dimension" : "all_gather_dim";
  for (auto [i, operand] : llvm::enumerate(op.operands))
    if (failed(inferScaled(op, operand, key, /*grows=*/true,
                           getElementLike(op, operand, i)))) // C1, C6
      return failure();
  return success();
}

static LogicalResult reduceScatter(OpView &op) {
  if (failed(getPayload(op)) || failed(checkGroups(op))) // C3-C6
    return failure();
  for (Type operand : op.operands) {
    FailureOr<Type> element = getReducedElement(op, operand); // C7, C9
    if (failed(element) ||                                    // C1, C2, C8
        failed(inferScaled(op, operand, "scatter_dimension", /*grows=*/false,
                           *element)))
      return failure();
  }
  return success();
}

static LogicalResult passThrough(OpView &op, Groups required) {
  FailureOr<ArrayRef<Type>> payload = getPayload(op);
  if (failed(payload) || failed(checkGroups(op, required)))
    return failure();
  op.inferred.assign(payload->begin(), payload->end());
  return success();
}

static LogicalResult allToAll(OpView &op) {
  int given = bool(op.getAttr("split_dimension")) +
              bool(op.getAttr("concat_dimension")) +
              bool(op.getAttr("split_count"));
  if (given == 0 || op.isOnBuffers())
    return passThrough(op, {});
  int64_t count = op.getInt("split_count");
  if (given != 3 || count <= 0) // C4
    return op.fail("needs split_dimension, concat_dimension and a positive "
                   "split_count");
  if (failed(passThrough(op, {.size = count}))) // C5-C8
    return failure();
  int64_t split = op.getInt("split_dimension");
  int64_t joined = op.getInt("concat_dimension");
  for (Type &type : op.inferred) {
    Shape shape = getShape(type);
    if (failed(checkDim(op, "split_dimension", split, shape.size())) || // C1
        failed(checkDim(op, "concat_dimension", joined, shape.size()))) // C3
      return failure();
    if (int64_t size = shape[split].getLimit(); size != dynamic) {
      if (shape[split].isStatic() && size % count != 0) // C2
        return op.fail("cannot split a size of {} into {} parts", size, count);
      shape[split] = shape[split].withLimit(size / count);
    }
    if (int64_t size = shape[joined].getLimit(); size != dynamic) {
      FailureOr<int64_t> total = narrow(op, DoubleWidth(size) * count, joined);
      if (failed(total))
        return failure();
      shape[joined] = shape[joined].withLimit(*total);
    }
    type = op.getTensor(shape, getElement(type)); // C9
  }
  return success();
}

static LogicalResult collectivePermute(OpView &op) {
  auto table = op.get<DenseIntElementsAttr>("source_target_pairs");
  ArrayRef<int64_t> shape = table.getType().getShape();
  if (shape.size() != 2 || shape[1] != 2) // C1
    return op.fail("needs pairs in source_target_pairs, but has {}",
                   table.getType());
  Ints ends[2], ids = getInts(table);
  for (auto [i, id] : llvm::enumerate(ids))
    ends[i % 2].push_back(id);
  if (!areDistinctIds(ends[0]) || !areDistinctIds(ends[1])) // C2-C4
    return op.fail("has a negative or repeated process in its sources {} or "
                   "targets {}",
                   ends[0], ends[1]);
  return op.infer(op.operands[0]);
}

void rules::addCommunicationRules(RuleTable &table) {
  table.add({"after_all", "create_token", "outfeed"}, makeToken);
  table.add({"all_gather"}, allGather);
  table.add({"all_reduce", "collective_reduce"}, allReduce);
  table.add({"all_to_all"}, allToAll);
  table.add({"collective_broadcast"},
            [](OpView &op) { return passThrough(op, {.complete = false}); });
  table.add({"collective_permute"}, collectivePermute);
  table.add({"cross-replica-sum"},
            [](OpView &op) { return op.infer(op.operands[0]); });
  table.add({"reduce_scatter"}, reduceScatter);
  table.add({"send"}, sendValues);
  table.addChecked({"infeed"}, infeed);
  table.addChecked({"recv"}, receiveValues);
}
