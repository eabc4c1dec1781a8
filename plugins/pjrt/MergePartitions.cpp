#include "plugins/pjrt/MergePartitions.h"

#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/frontend/collectives/Grid.h"
#include "passes/frontend/import/AsyncCollectives.h"
#include "passes/frontend/portable/Shardings.h"
#include "passes/frontend/simplify/Passes.h"
#include "plugins/pjrt/ShardingPropagation.h"
#include "plugins/pjrt/Shards.h"
#include "llvm/ADT/IntEqClasses.h"

namespace mlir::hlo::pjrt {
using Partitions = ArrayRef<int64_t>;

//===----------------------------------------------------------------------===//
// Collectives
//===----------------------------------------------------------------------===//

/// Combines `operands` from first to last, with the body of `op`.
static Value createGroupReduction(ImplicitLocOpBuilder &b, Operation *op,
                                  ArrayRef<Value> operands) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  auto type = cast<ShapedType>(operands.front().getType()).clone(element);
  auto dims = llvm::to_vector(llvm::seq(type.getRank()));
  Value total;
  for (Value operand : operands) {
    if (operand.getType() != type)
      operand = stablehlo::ConvertOp::create(b, type, operand);
    if (!total) {
      total = operand;
      continue;
    }
    auto map =
        stablehlo::MapOp::create(b, type, ValueRange{total, operand}, dims);
    IRMapping mapping;
    op->getRegion(0).cloneInto(&map.getComputation(), mapping);
    total = map;
  }
  return total;
}

/// Part `index` of `partCount` equal parts along `dim`.
static Value createPart(ImplicitLocOpBuilder &b, Value whole, int64_t dim,
                        int64_t index, int64_t partCount) {
  auto type = cast<RankedTensorType>(whole.getType());
  SmallVector<int64_t> shape(type.getShape()), position(type.getRank());
  shape[dim] /= partCount;
  position[dim] = index;
  return createBlockSlice(b, whole, type.clone(shape), position);
}

static Value createZeros(ImplicitLocOpBuilder &b, Type type) {
  auto tensor = cast<RankedTensorType>(type);
  Value zero = stablehlo::ConstantOp::create(
      b, DenseElementsAttr::get(tensor.clone(b.getI1Type()), false));
  return stablehlo::ConvertOp::create(b, type, zero);
}

/// The result for each member of a group, given the operand of each.
static SmallVector<Value> createGroupResults(ImplicitLocOpBuilder &b,
                                             Operation *op,
                                             ArrayRef<Value> operands) {
  int64_t count = operands.size();
  auto createForEachMember = [&](auto create) {
    return llvm::map_to_vector(llvm::seq(count), create);
  };
  if (auto exchange = dyn_cast<stablehlo::AllToAllOp>(op))
    return createForEachMember([&](int64_t member) {
      auto parts = llvm::map_to_vector(operands, [&](Value operand) {
        return createPart(b, operand, exchange.getSplitDimension(), member,
                          count);
      });
      return createConcatenation(b, parts, exchange.getConcatDimension());
    });

  Value shared = operands.front();
  if (auto gather = dyn_cast<stablehlo::AllGatherOp>(op))
    shared = createConcatenation(b, operands, gather.getAllGatherDim());
  else if (op->getNumRegions())
    shared = createGroupReduction(b, op, operands);
  auto scatter = dyn_cast<stablehlo::ReduceScatterOp>(op);
  return createForEachMember([&](int64_t member) {
    return scatter ? createPart(b, shared, scatter.getScatterDimension(),
                                member, count)
                   : shared;
  });
}

//===----------------------------------------------------------------------===//
// Copying a body
//===----------------------------------------------------------------------===//

/// `sharding` along those of its axes that are manual in `op`.
static sdy::TensorShardingAttr
keepManualAxes(sdy::ManualComputationOp op, sdy::TensorShardingAttr sharding) {
  auto isManual = [&](sdy::AxisRefAttr axis) {
    return llvm::is_contained(op.getManualAxes().getValue(), axis.getName());
  };
  auto dimensions =
      llvm::map_to_vector(sharding.getDimShardings(), [&](auto dimension) {
        return sdy::DimensionShardingAttr::get(
            op.getContext(),
            llvm::filter_to_vector(dimension.getAxes(), isManual),
            /*is_closed=*/true, std::nullopt);
      });
  return sdy::TensorShardingAttr::get(
      op.getContext(), sharding.getMeshOrRef(), dimensions, {},
      llvm::filter_to_vector(sharding.getUnreducedAxes(), isManual));
}

/// A number for each partition. Those that differ only along the axes that
/// `sharding` names have the same one, and together have each shard once.
static SmallVector<int64_t> numberShardSets(Operation *user,
                                            sdy::TensorShardingAttr sharding,
                                            int64_t partitionCount) {
  llvm::SmallDenseSet<StringRef> names;
  for (sdy::DimensionShardingAttr dimension : sharding.getDimShardings())
    for (sdy::AxisRefAttr axis : dimension.getAxes())
      names.insert(axis.getName());
  sdy::MeshAttr mesh = findMesh(user, sharding.getMeshOrRef());
  SmallVector<int64_t> numbers(partitionCount);
  int64_t stride = partitionCount;
  for (sdy::MeshAxisAttr axis : mesh.getAxes()) {
    stride /= axis.getSize();
    if (names.contains(axis.getName()))
      continue;
    for (int64_t index : llvm::seq(partitionCount))
      numbers[mesh.getDeviceIds().empty() ? index
                                          : mesh.getDeviceIds()[index]] +=
          index / stride % axis.getSize() * stride;
  }
  return numbers;
}

namespace {
class PartitionMerger {
public:
  PartitionMerger(ModuleOp module, int64_t partitionCount)
      : b(module.getLoc(), module.getContext()), symbols(module),
        grid{1, partitionCount}, mappings(partitionCount) {}

  /// Replaces the outermost manual computations that `function` reaches.
  LogicalResult mergeIn(func::FuncOp function);
  /// Erases the functions that only the replaced computations called.
  void eraseInlinedFunctions();

private:
  func::FuncOp findCallee(Operation *op);
  /// The ops in `op` and its callees whose results depend on the partition.
  SetVector<Operation *> findPartitionOps(Operation *op);
  SmallVector<Value> lookUp(ValueRange values, Partitions partitions);
  void map(ValueRange originals, ValueRange copies, Partitions partitions);

  // Each emits the code of `partitions`, and maps the results of `op`.
  LogicalResult copyOps(Block &block, Partitions partitions);
  LogicalResult copyOp(Operation *op, Partitions partitions);
  LogicalResult copyInlined(Operation *op, Block &body, Partitions partitions);
  LogicalResult copyManual(sdy::ManualComputationOp op, Partitions partitions);
  LogicalResult copyCollective(Operation *op, Partitions partitions);
  LogicalResult copyControlFlow(Operation *op, Partitions partitions);
  LogicalResult copyInLockstep(Operation *op, Partitions partitions);
  LogicalResult copyCallback(Operation *op);

  ImplicitLocOpBuilder b;
  SymbolTable symbols;
  Grid grid;
  /// For each partition, from the original values to its own.
  std::vector<IRMapping> mappings;
  DenseMap<Operation *, SetVector<Operation *>> partitionOpsByFunction;
  SetVector<Operation *> inlinedFunctions;
  DenseSet<Operation *> activeFunctions, mergedFunctions;
  int64_t copiedOpCount = 0;
};
} // namespace

func::FuncOp PartitionMerger::findCallee(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return symbols.lookup<func::FuncOp>(call.getCallee());
  if (auto composite = dyn_cast<stablehlo::CompositeOp>(op))
    return symbols.lookup<func::FuncOp>(composite.getDecomposition());
  return nullptr;
}

SetVector<Operation *> PartitionMerger::findPartitionOps(Operation *op) {
  SetVector<Operation *> found;
  op->walk([&](Operation *nested) {
    if (isCollective(nested) || isProcessId(nested) ||
        isa<sdy::ManualComputationOp>(nested))
      found.insert(nested);
    func::FuncOp callee = findCallee(nested);
    if (!callee)
      return;
    if (partitionOpsByFunction.try_emplace(callee).second) {
      SetVector<Operation *> inCallee = findPartitionOps(callee);
      partitionOpsByFunction[callee] = std::move(inCallee);
    }
    found.insert_range(partitionOpsByFunction[callee]);
  });
  return found;
}

/// The copies of `values` in the first partition, then in the second, and so
/// on.
SmallVector<Value> PartitionMerger::lookUp(ValueRange values,
                                           Partitions partitions) {
  SmallVector<Value> copies;
  for (int64_t partition : partitions)
    for (Value value : values)
      copies.push_back(mappings[partition].lookupOrDefault(value));
  return copies;
}

void PartitionMerger::map(ValueRange originals, ValueRange copies,
                          Partitions partitions) {
  for (auto [index, partition] : llvm::enumerate(partitions))
    mappings[partition].map(
        originals, copies.slice(index * originals.size(), originals.size()));
}

LogicalResult PartitionMerger::copyOps(Block &block, Partitions partitions) {
  for (Operation &op : block.without_terminator())
    if (failed(copyOp(&op, partitions)))
      return failure();
  return success();
}

LogicalResult PartitionMerger::copyOp(Operation *op, Partitions partitions) {
  b.setLoc(op->getLoc());
  copiedOpCount += std::ssize(partitions);
  if (copiedOpCount > kMaxCopiedOps)
    return op->emitError("a copy of each shard_map for each of ")
           << grid.partitions << " devices exceeds the limit of "
           << kMaxCopiedOps << " ops; use fewer devices";
  if (findPartitionOps(op).empty()) {
    for (int64_t partition : partitions)
      b.clone(*op, mappings[partition]);
    return success();
  }
  if (isProcessId(op)) {
    auto type = cast<ShapedType>(op->getResult(0).getType());
    for (int64_t partition : partitions) {
      uint32_t id = isa<stablehlo::PartitionIdOp>(op) ? partition : 0;
      Value constant =
          stablehlo::ConstantOp::create(b, DenseElementsAttr::get(type, id));
      mappings[partition].map(op->getResult(0), constant);
    }
    return success();
  }
  if (isCollective(op))
    return copyCollective(op, partitions);
  if (auto manual = dyn_cast<sdy::ManualComputationOp>(op))
    return copyManual(manual, partitions);
  if (isa<sdy::NamedComputationOp>(op))
    return copyInlined(op, op->getRegion(0).front(), partitions);
  if (isa<stablehlo::WhileOp, stablehlo::CaseOp, stablehlo::IfOp>(op))
    return copyControlFlow(op, partitions);

  func::FuncOp callee = findCallee(op);
  if (!callee || !callee.getBody().hasOneBlock() ||
      !activeFunctions.insert(callee).second)
    return op->emitOpError("cannot contain a collective or partition_id in a "
                           "program for several devices");
  inlinedFunctions.insert(callee);
  LogicalResult result = copyInlined(op, callee.front(), partitions);
  activeFunctions.erase(callee);
  return result;
}

LogicalResult PartitionMerger::copyInlined(Operation *op, Block &body,
                                           Partitions partitions) {
  map(body.getArguments(), lookUp(op->getOperands(), partitions), partitions);
  if (failed(copyOps(body, partitions)))
    return failure();
  map(op->getResults(), lookUp(body.getTerminator()->getOperands(), partitions),
      partitions);
  return success();
}

LogicalResult PartitionMerger::copyManual(sdy::ManualComputationOp op,
                                          Partitions partitions) {
  Block &body = op.getBody().front();
  for (auto [operand, argument, sharding] :
       llvm::zip(op->getOperands(), body.getArguments(),
                 op.getInShardings().getShardings())) {
    FailureOr<ShardGrid> shards = computeShardGrid(
        op, keepManualAxes(op, sharding), operand.getType(), grid.partitions);
    if (failed(shards))
      return failure();
    for (int64_t partition : partitions)
      mappings[partition].map(
          argument,
          createBlockSlice(b, mappings[partition].lookupOrDefault(operand),
                           shards->shardType, shards->getPosition(partition)));
  }
  if (failed(copyOps(body, partitions)))
    return failure();

  b.setLoc(op.getLoc());
  for (auto [result, returned, stated] :
       llvm::zip(op.getResults(), body.getTerminator()->getOperands(),
                 op.getOutShardings().getShardings())) {
    sdy::TensorShardingAttr sharding = keepManualAxes(op, stated);
    FailureOr<ShardGrid> shards =
        computeShardGrid(op, sharding, result.getType(), grid.partitions);
    if (failed(shards))
      return failure();
    if (shards->isWhole()) {
      map(result, lookUp(returned, partitions), partitions);
      continue;
    }
    SmallVector<int64_t> sets = numberShardSets(op, sharding, grid.partitions);
    DenseMap<int64_t, SmallVector<Value>> shardsBySet;
    for (int64_t partition : partitions) {
      SmallVector<Value> &parts = shardsBySet[sets[partition]];
      parts.resize(llvm::product_of(shards->shardCounts));
      parts[shards->getShardIndex(partition)] =
          mappings[partition].lookupOrDefault(returned);
    }
    DenseMap<int64_t, Value> joinedBySet;
    for (int64_t partition : partitions) {
      Value &joined = joinedBySet[sets[partition]];
      ArrayRef<Value> parts = shardsBySet[sets[partition]];
      if (llvm::is_contained(parts, Value()))
        return op.emitOpError("cannot join the shards of ") << stated;
      if (!joined)
        joined = joinShards(b, parts, *shards);
      mappings[partition].map(result, joined);
    }
  }
  return success();
}

LogicalResult PartitionMerger::copyCollective(Operation *op,
                                              Partitions partitions) {
  if (!isa<stablehlo::AllGatherOp, stablehlo::AllReduceOp,
           stablehlo::AllToAllOp, stablehlo::CollectiveBroadcastOp,
           stablehlo::CollectivePermuteOp, stablehlo::ReduceScatterOp>(op) ||
      op->getNumOperands() != op->getNumResults())
    return op->emitOpError("is not supported in a program for several devices");
  FailureOr<RankTable> groups = grid.getGroups(op);
  if (failed(groups))
    return failure();
  bool isPermutation = isa<stablehlo::CollectivePermuteOp>(op);
  for (auto [operand, result] :
       llvm::zip(op->getOperands(), op->getResults())) {
    if (isPermutation || isa<stablehlo::CollectiveBroadcastOp>(op)) {
      Value zeros = createZeros(b, result.getType());
      for (int64_t partition : partitions)
        mappings[partition].map(result, zeros);
    }
    for (int64_t row : llvm::seq(groups->getNumRows())) {
      Partitions members =
          groups->getRow(row).take_while([](int64_t id) { return id >= 0; });
      if (members.empty() || !llvm::binary_search(partitions, members.front()))
        continue;
      if (isPermutation)
        map(result, lookUp(operand, members.front()), members.back());
      else
        map(result, createGroupResults(b, op, lookUp(operand, members)),
            members);
    }
  }
  return success();
}

/// Partitions that communicate inside `op` must take the same path through it,
/// so they share one copy. The others may each take their own.
LogicalResult PartitionMerger::copyControlFlow(Operation *op,
                                               Partitions partitions) {
  llvm::IntEqClasses classes(grid.partitions);
  for (Operation *nested : findPartitionOps(op)) {
    if (isProcessId(nested))
      continue;
    FailureOr<RankTable> groups =
        isCollective(nested) ? grid.getGroups(nested)
                             : RankTable{SmallVector<int64_t>(partitions),
                                         std::ssize(partitions)};
    if (failed(groups))
      return failure();
    for (int64_t row : llvm::seq(groups->getNumRows()))
      for (int64_t member : groups->getRow(row))
        if (member >= 0)
          classes.join(groups->getRow(row).front(), member);
  }
  llvm::MapVector<unsigned, SmallVector<int64_t>> membersByLeader;
  for (int64_t partition : partitions)
    membersByLeader[classes.findLeader(partition)].push_back(partition);
  for (const auto &[leader, members] : membersByLeader)
    if (failed(copyInLockstep(op, members)))
      return failure();
  return success();
}

LogicalResult PartitionMerger::copyInLockstep(Operation *op,
                                              Partitions partitions) {
  auto loop = dyn_cast<stablehlo::WhileOp>(op);
  // The first partition's condition stands for all.
  Partitions first = partitions.take_front();
  OperationState state(op->getLoc(), op->getName());
  state.addOperands(lookUp(op->getOperands(), loop ? partitions : first));
  for ([[maybe_unused]] int64_t partition : partitions)
    state.addTypes(op->getResultTypes());
  for (Region &region : op->getRegions()) {
    OpBuilder::InsertionGuard guard(b);
    TypeRange types = loop ? TypeRange(state.types) : TypeRange();
    Block *block =
        b.createBlock(state.addRegion(), {}, types,
                      SmallVector<Location>(types.size(), op->getLoc()));
    map(region.getArguments(), block->getArguments(), partitions);
    if (failed(copyOps(region.front(), partitions)))
      return failure();
    bool isCondition = loop && &region == &loop.getCond();
    stablehlo::ReturnOp::create(
        b, lookUp(region.front().getTerminator()->getOperands(),
                  isCondition ? first : partitions));
  }
  map(op->getResults(), b.create(state)->getResults(), partitions);
  return success();
}

/// Calls a partitioned callback with the shards of each partition.
LogicalResult PartitionMerger::copyCallback(Operation *op) {
  auto shardings = cast<ArrayAttr>(op->removeAttr(kOperandShardingsAttrName));
  b.setLoc(op->getLoc());
  for (auto [operand, sharding] : llvm::zip(op->getOperands(), shardings)) {
    FailureOr<ShardGrid> shards =
        computeShardGrid(op, dyn_cast<sdy::TensorShardingAttr>(sharding),
                         operand.getType(), grid.partitions);
    if (failed(shards))
      return failure();
    for (auto [partition, mapping] : llvm::enumerate(mappings))
      mapping.map(operand, createBlockSlice(b, operand, shards->shardType,
                                            shards->getPosition(partition)));
  }
  for (IRMapping &mapping : mappings)
    b.clone(*op, mapping);
  return success();
}

LogicalResult PartitionMerger::mergeIn(func::FuncOp function) {
  if (!mergedFunctions.insert(function).second)
    return success();
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<sdy::ManualComputationOp>(op) && !findCallee(op) &&
        !op->hasAttr(kOperandShardingsAttrName))
      return WalkResult::advance();
    ops.push_back(op);
    return WalkResult::skip();
  });
  auto partitions = llvm::to_vector(llvm::seq(grid.partitions));
  for (Operation *op : ops) {
    if (func::FuncOp callee = findCallee(op)) {
      if (failed(mergeIn(callee)))
        return failure();
      continue;
    }
    b.setInsertionPoint(op);
    if (failed(isa<sdy::ManualComputationOp>(op) ? copyOp(op, partitions)
                                                 : copyCallback(op)))
      return failure();
    op->replaceAllUsesWith(lookUp(op->getResults(), int64_t(0)));
    op->erase();
    // They refer to erased ops, whose addresses may be used again.
    for (IRMapping &mapping : mappings)
      mapping.clear();
    partitionOpsByFunction.clear();
  }
  return success();
}

void PartitionMerger::eraseInlinedFunctions() {
  for (Operation *function : inlinedFunctions)
    if (!mergedFunctions.contains(function))
      symbols.erase(function);
}

LogicalResult mergePartitions(func::FuncOp main, int64_t partitionCount) {
  auto module = main->getParentOfType<ModuleOp>();
  PartitionMerger merger(module, partitionCount);
  if (failed(replaceAsyncCollectives(module)) || failed(merger.mergeIn(main)))
    return failure();
  merger.eraseInlinedFunctions();
  module->removeAttr(kNumPartitions);
  return success();
}
} // namespace mlir::hlo::pjrt
