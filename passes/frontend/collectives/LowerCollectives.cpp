// Collectives as calls that move bits, with mhlo ops to arrange and reduce.

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "passes/frontend/collectives/Passes.h"
#include "passes/frontend/collectives/Transfers.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LOWERCOLLECTIVESPASS
#include "passes/frontend/collectives/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

using Sizes = SmallVector<int64_t>;

/// From this size on, each process reduces only a share of an all_reduce.
static constexpr int64_t kSharedReductionElements = 4096;

static RankedTensorType typeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

static Sizes prepend(int64_t size, ArrayRef<int64_t> shape) {
  Sizes sizes = {size};
  llvm::append_range(sizes, shape);
  return sizes;
}

/// The order of dimensions in which the one at `from` moves to `to`.
static Sizes moveDimension(int64_t rank, int64_t from, int64_t to) {
  Sizes order = llvm::to_vector(llvm::seq(rank));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return order;
}

namespace {
/// Lowers one collective. A "stack" has a row for each member of the group.
class Lowering {
public:
  /// `rank` is this process's, as a tensor<i32>.
  Lowering(Operation *op, RankTable groups, Value rank, SymbolTable &symbols)
      : op(op), b(op->getLoc(), op), groups(std::move(groups)), rank(rank),
        symbols(symbols) {}

  LogicalResult run();

private:
  Value lower(Value operand, RankedTensorType result);

  /// Calls the runtime's `routine`. Either `input` or `result` may be null.
  Value exchange(StringRef routine, Value input, RankedTensorType result);
  Value gather(Value tensor) {
    RankedTensorType type = typeOf(tensor);
    return exchange("all_gather", tensor,
                    type.clone(prepend(groups.width, type.getShape())));
  }
  Value scatter(Value stack) {
    return exchange("all_to_all", stack, typeOf(stack));
  }

  Value reshape(Value tensor, ArrayRef<int64_t> shape) {
    return mhlo::ReshapeOp::create(b, typeOf(tensor).clone(shape), tensor);
  }
  Value sliceRows(Value tensor, int64_t first, int64_t count);
  Value split(Value tensor, int64_t dimension);
  Value join(Value stack, int64_t dimension);
  Value combine(Value lhs, Value rhs);
  Value fold(Value stack);
  Value isInOwnGroup(int64_t position);
  Value allReduce(Value tensor);

  Operation *op;
  ImplicitLocOpBuilder b;
  RankTable groups;
  Value rank;
  SymbolTable &symbols;
  bool hasFailed = false;
};
} // namespace

Value Lowering::exchange(StringRef routine, Value input,
                         RankedTensorType result) {
  RuntimeCall call(b);
  call.addInput(arith::ConstantOp::create(b, b.getI64TensorAttr(groups.ranks)));
  call.addInteger(isa<mhlo::SendOp, mhlo::RecvOp>(op) ? getChannel(op)
                                                      : groups.width);
  if (input)
    call.addInput(convertToCarrier(b, input));
  FailureOr<Value> output =
      emitTransferCall(b, call, routine, result ? result : typeOf(input),
                       /*hasOutput=*/bool(result), symbols);
  hasFailed |= failed(output);
  if (failed(output) && result)
    return tensor::EmptyOp::create(b, result, ValueRange());
  return output.value_or(Value());
}

Value Lowering::sliceRows(Value tensor, int64_t first, int64_t count) {
  Sizes shape(typeOf(tensor).getShape());
  Sizes starts(shape.size(), 0), limits = shape, strides(shape.size(), 1);
  starts[0] = first;
  limits[0] = first + count;
  shape[0] = count;
  return mhlo::SliceOp::create(
      b, typeOf(tensor).clone(shape), tensor, b.getI64TensorAttr(starts),
      b.getI64TensorAttr(limits), b.getI64TensorAttr(strides));
}

/// Cuts `tensor` along `dimension` into a stack.
Value Lowering::split(Value tensor, int64_t dimension) {
  Sizes shape(typeOf(tensor).getShape());
  shape[dimension] /= groups.width;
  shape.insert(shape.begin() + dimension, groups.width);
  return transpose(b, reshape(tensor, shape),
                   moveDimension(shape.size(), dimension, 0));
}

/// Concatenates the rows of a stack along their `dimension`.
Value Lowering::join(Value stack, int64_t dimension) {
  Sizes shape(typeOf(stack).getShape().drop_front());
  shape[dimension] *= groups.width;
  return reshape(
      transpose(b, stack, moveDimension(shape.size() + 1, 0, dimension)),
      shape);
}

/// Whether this process's group has a member at `position`, as a tensor<i1>.
Value Lowering::isInOwnGroup(int64_t position) {
  SmallVector<bool> table(*llvm::max_element(groups.ranks) + 1);
  for (int64_t row : llvm::seq(groups.getNumRows()))
    for (int64_t member : groups.getRow(row))
      if (member >= 0)
        table[member] = groups.getRow(row)[position] >= 0;
  auto type = RankedTensorType::get(table.size(), b.getI1Type());
  Value all = mhlo::ConstantOp::create(b, DenseElementsAttr::get(type, table));
  return reshape(mhlo::DynamicSliceOp::create(b,
                                              type.clone(ArrayRef<int64_t>{1}),
                                              all, rank, b.getI64TensorAttr(1)),
                 {});
}

Value Lowering::combine(Value lhs, Value rhs) {
  if (isa<mhlo::CrossReplicaSumOp>(op))
    return mhlo::AddOp::create(b, lhs, rhs);
  auto map = mhlo::MapOp::create(
      b, lhs.getType(), ValueRange{lhs, rhs},
      b.getI64TensorAttr(llvm::to_vector(llvm::seq(typeOf(lhs).getRank()))));
  IRMapping mapping;
  op->getRegion(0).cloneInto(&map.getComputation(), mapping);
  return map;
}

/// Combines a stack's rows from first to last, which fixes the rounding.
Value Lowering::fold(Value stack) {
  stack = convertElements(b, stack, getElementTypeOrSelf(op->getResult(0)));
  ArrayRef<int64_t> shape = typeOf(stack).getShape().drop_front();
  auto getRow = [&](int64_t row) {
    return reshape(sliceRows(stack, row, 1), shape);
  };
  bool isRagged = llvm::is_contained(groups.ranks, -1);
  Value total = getRow(0);
  for (int64_t row : llvm::seq<int64_t>(1, groups.width)) {
    Value next = combine(total, getRow(row));
    total = isRagged ? mhlo::SelectOp::create(b, total.getType(),
                                              isInOwnGroup(row), next, total)
                     : next;
  }
  return total;
}

Value Lowering::allReduce(Value tensor) {
  RankedTensorType type = typeOf(tensor);
  int64_t count = type.getNumElements();
  if (count < kSharedReductionElements || groups.width <= 2 ||
      llvm::is_contained(groups.ranks, -1))
    return fold(gather(tensor));

  // A reduce_scatter and an all_gather: each process sends less than twice its
  // operand, however large the group. The padding repeats some elements.
  Value flat = reshape(tensor, count);
  int64_t padded = llvm::alignTo(count, groups.width);
  if (padded > 2 * count)
    return fold(gather(tensor));
  if (padded != count)
    flat = mhlo::ConcatenateOp::create(
        b, type.clone(ArrayRef(padded)),
        ValueRange{flat, sliceRows(flat, 0, padded - count)}, uint64_t(0));
  Value whole = join(gather(fold(scatter(split(flat, 0)))), 0);
  return reshape(sliceRows(whole, 0, count), type.getShape());
}

/// The type of the value may differ from `result`, if that misjudges the group.
Value Lowering::lower(Value operand, RankedTensorType result) {
  if (isa<mhlo::AllReduceOp, mhlo::CrossReplicaSumOp>(op))
    return allReduce(operand);
  if (auto allGather = dyn_cast<mhlo::AllGatherOp>(op))
    return join(gather(operand), allGather.getAllGatherDim());
  if (auto allToAll = dyn_cast<mhlo::AllToAllOp>(op))
    return join(scatter(split(operand, *allToAll.getSplitDimension())),
                *allToAll.getConcatDimension());
  if (auto reduce = dyn_cast<mhlo::ReduceScatterOp>(op))
    return fold(scatter(split(operand, reduce.getScatterDimension())));
  return exchange(isa<mhlo::CollectiveBroadcastOp>(op) ? "broadcast"
                                                       : "permute",
                  operand, result);
}

LogicalResult Lowering::run() {
  SmallVector<Value> results;
  if (auto send = dyn_cast<mhlo::SendOp>(op)) {
    for (Value input : send.getInputs())
      exchange("send", input, nullptr);
    results.push_back(send.getToken());
  } else if (auto receive = dyn_cast<mhlo::RecvOp>(op)) {
    for (Value result : op->getResults().drop_back())
      results.push_back(exchange("recv", nullptr, typeOf(result)));
    results.push_back(receive.getToken());
  } else {
    for (auto [operand, result] :
         llvm::zip(op->getOperands(), op->getResults())) {
      Type actual =
          results.emplace_back(lower(operand, typeOf(result))).getType();
      if (actual != result.getType())
        return op->emitOpError("gives ")
               << actual << " in a group of " << groups.width
               << " processes, not " << result.getType();
    }
  }
  op->replaceAllUsesWith(results);
  op->erase();
  return failure(hasFailed);
}

static LogicalResult checkSupported(Operation *op, int64_t groupSize) {
  auto allToAll = dyn_cast<mhlo::AllToAllOp>(op);
  if (isa<mhlo::CollectiveReduceOp>(op) || op->hasAttr("has_dynamic_root") ||
      (allToAll && !allToAll.getSplitDimension()))
    return op->emitOpError("runs on one process only in this form; use "
                           "all_reduce, all_gather or an all_to_all that has "
                           "a split_dimension");
  if (failed(checkCanTransfer(op, " on several processes")))
    return failure();
  for (Region &body : op->getRegions())
    if (cast<ShapedType>(body.getArgument(0).getType()).getRank() != 0)
      return op->emitOpError("needs a body that combines scalars");

  auto dimension = op->getAttrOfType<IntegerAttr>(
      allToAll ? "split_dimension" : "scatter_dimension");
  for (Value operand : dimension ? op->getOperands() : ValueRange())
    if (int64_t size = typeOf(operand).getDimSize(dimension.getInt());
        size % groupSize != 0)
      return op->emitOpError("cannot split a size of ")
             << size << " among " << groupSize << " processes";
  return success();
}

/// Starts `function` by joining the other processes. Returns the rank.
static FailureOr<Value> emitJoin(func::FuncOp function, Grid grid,
                                 SymbolTable &symbols) {
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  RuntimeCall call(b);
  call.addInteger(grid.size());
  FailureOr<SmallVector<Value>> rank =
      call.emit("hlo_join", symbols, b.getI32Type());
  if (failed(rank))
    return failure();
  return tensor::FromElementsOp::create(
             b, RankedTensorType::get({}, b.getI32Type()), *rank)
      .getResult();
}

static void lowerProcessId(Operation *op, Grid grid, Value rank) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value partitions = mhlo::ConstantOp::create(
      b, DenseElementsAttr::get(typeOf(rank), int32_t(grid.partitions)));
  Value id = isa<mhlo::ReplicaIdOp>(op)
                 ? Value(mhlo::DivOp::create(b, rank, partitions))
                 : Value(mhlo::RemOp::create(b, rank, partitions));
  replaceWithCasts(
      b, op, convertElements(b, id, getElementTypeOrSelf(op->getResult(0))));
}

static SmallVector<Operation *> findCollectives(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa_and_nonnull<mhlo::MhloDialect>(op->getDialect()) &&
        (isCollective(op) || isProcessId(op)))
      ops.push_back(op);
  });
  return ops;
}

static LogicalResult lowerFunction(func::FuncOp function, Grid grid,
                                   SymbolTable &symbols) {
  SmallVector<Operation *> ops = findCollectives(function);
  // Every process must join, even one that then takes a path with no message.
  if (function.isExternal() || (ops.empty() && !function.isPublic()))
    return success();
  FailureOr<Value> rank = emitJoin(function, grid, symbols);
  if (failed(rank))
    return failure();
  for (Operation *op : ops) {
    if (isProcessId(op)) {
      lowerProcessId(op, grid, *rank);
      continue;
    }
    if (isRaggedAllToAll(op)) {
      if (failed(lowerRaggedAllToAll(op, grid, symbols)))
        return failure();
      continue;
    }
    FailureOr<RankTable> groups = grid.getGroups(op);
    if (failed(groups) || failed(checkSupported(op, groups->width)) ||
        failed(Lowering(op, std::move(*groups), *rank, symbols).run()))
      return failure();
  }
  return success();
}

/// Lowers the ops that call the runtime even if there is only one process.
static LogicalResult lowerLocalTransfers(ModuleOp module, Grid grid) {
  SymbolTableCollection tables;
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (isHostTransfer(op))
      return lowerHostTransfer(op, tables.getSymbolTable(module));
    if (grid.size() == 1 && isRaggedAllToAll(op))
      return lowerRaggedAllToAll(op, grid, tables.getSymbolTable(module));
    return success();
  });
  return failure(result.wasInterrupted());
}

namespace {
struct LowerCollectives final
    : hlo::impl::LowerCollectivesPassBase<LowerCollectives> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Grid> grid = Grid::of(module);
    if (failed(grid) || failed(lowerLocalTransfers(module, *grid)))
      return signalPassFailure();
    if (grid->size() == 1 || findCollectives(module).empty())
      return;
    // The ops that the counts were worked out from are about to go.
    Builder b(module);
    module->setAttr(kNumReplicas, b.getI32IntegerAttr(grid->replicas));
    module->setAttr(kNumPartitions, b.getI32IntegerAttr(grid->partitions));
    SymbolTable symbols(module);
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (failed(lowerFunction(function, *grid, symbols)))
        return signalPassFailure();
  }
};
} // namespace
