#include "plugins/pjrt/ShardingPropagation.h"

#include "dialects/stablehlo/StablehloOps.h"
#include "passes/frontend/portable/Shardings.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::hlo::pjrt {
using Sharding = sdy::TensorShardingAttr;
using DimensionList = SmallVector<int64_t>;
static constexpr int64_t kNoDimension = -1;

static ArrayRef<int64_t> getTensorShape(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

/// The dimensions of `value` that are in neither list.
static DimensionList getOtherDimensions(Value value, ArrayRef<int64_t> first,
                                        ArrayRef<int64_t> second = {}) {
  return llvm::filter_to_vector<6>(
      llvm::seq<int64_t>(getTensorShape(value).size()), [&](int64_t dim) {
        return !llvm::is_contained(first, dim) &&
               !llvm::is_contained(second, dim);
      });
}

static DimensionList matchDotDimensions(stablehlo::DotGeneralOp dot,
                                        bool isLhs) {
  auto numbers = dot.getDotDimensionNumbers();
  DimensionList lhsFree =
      getOtherDimensions(dot.getLhs(), numbers.getLhsBatchingDimensions(),
                         numbers.getLhsContractingDimensions());
  if (isLhs) {
    lhsFree.insert(lhsFree.begin(), numbers.getLhsBatchingDimensions().begin(),
                   numbers.getLhsBatchingDimensions().end());
    return lhsFree;
  }
  DimensionList dims(numbers.getRhsBatchingDimensions());
  dims.append(lhsFree.size(), kNoDimension);
  dims.append(getOtherDimensions(dot.getRhs(),
                                 numbers.getRhsBatchingDimensions(),
                                 numbers.getRhsContractingDimensions()));
  return dims;
}

/// Matches the dimensions that have as many elements before them.
static DimensionList matchReshapedDimensions(ArrayRef<int64_t> operandShape,
                                             ArrayRef<int64_t> resultShape) {
  DimensionList dims(resultShape.size(), kNoDimension);
  for (size_t to : llvm::seq(resultShape.size()))
    for (size_t from : llvm::seq(operandShape.size()))
      if (operandShape[from] == resultShape[to] &&
          llvm::product_of(operandShape.take_front(from)) ==
              llvm::product_of(resultShape.take_front(to)))
        dims[to] = from;
  return dims;
}

/// For the leading dimensions of `result`, those of `operand` that they are.
static DimensionList matchDimensions(OpOperand &operand, OpResult result) {
  using namespace stablehlo;
  ArrayRef<int64_t> from = getTensorShape(operand.get());
  ArrayRef<int64_t> to = getTensorShape(result);
  return TypeSwitch<Operation *, DimensionList>(operand.getOwner())
      .Case([](TransposeOp op) { return DimensionList(op.getPermutation()); })
      .Case([&](ReshapeOp) { return matchReshapedDimensions(from, to); })
      .Case([&](ReduceOp op) {
        return getOtherDimensions(operand.get(), op.getDimensions());
      })
      .Case([&](DotGeneralOp op) {
        return matchDotDimensions(op, operand.getOperandNumber() == 0);
      })
      .Case([&](BroadcastInDimOp op) {
        DimensionList dims(to.size(), kNoDimension);
        for (auto [index, dim] : llvm::enumerate(op.getBroadcastDimensions()))
          dims[dim] = index;
        return dims;
      })
      .Default([&](Operation *op) {
        bool isMatch = from.size() == to.size() &&
                       (!isa<WhileOp>(op) ||
                        operand.getOperandNumber() == result.getResultNumber());
        return isMatch ? getOtherDimensions(result, {}) : DimensionList();
      });
}

static Sharding findStatedSharding(OpResult result) {
  Operation *op = result.getOwner();
  auto perValue =
      op->getAttrOfType<sdy::TensorShardingPerValueAttr>("sdy.sharding");
  if (auto manual = dyn_cast<sdy::ManualComputationOp>(op))
    perValue = manual.getOutShardings();
  if (perValue && perValue.getShardings().size() == op->getNumResults())
    return perValue.getShardings()[result.getResultNumber()];
  return isa<sdy::ShardingConstraintOp, sdy::ReshardOp>(op)
             ? op->getAttrOfType<Sharding>("sharding")
             : nullptr;
}

/// Null unless `sharding` splits `value` evenly, as an inner one need not.
static Sharding keepIfEven(Sharding sharding, Value value, Operation *user) {
  ArrayRef<int64_t> shape = getTensorShape(value);
  sdy::MeshAttr mesh =
      sharding ? findMesh(user, sharding.getMeshOrRef()) : nullptr;
  if (!mesh || sharding.getDimShardings().size() != shape.size())
    return nullptr;
  for (auto [size, dimension] : llvm::zip(shape, sharding.getDimShardings())) {
    int64_t shardCount = 1;
    for (sdy::AxisRefAttr part : dimension.getAxes())
      for (sdy::MeshAxisAttr axis : mesh.getAxes())
        if (axis.getName() == part.getName())
          shardCount *= part.getSize() ? part.getSize() : axis.getSize();
    if (shardCount < 1 || size % shardCount)
      return nullptr;
  }
  return sharding;
}

namespace {
class ShardingPropagator {
public:
  /// Returns the shardings of the results.
  SmallVector<Sharding> propagate(func::FuncOp function,
                                  ArrayRef<Sharding> arguments);

private:
  SmallVector<Sharding> lookUp(Operation *user);
  Sharding inferFromOperands(OpResult result);
  void visit(Operation *op);

  SymbolTableCollection symbols;
  DenseMap<Value, Sharding> shardings;
  /// By a function and the shardings of its arguments.
  DenseMap<std::pair<Operation *, ArrayAttr>, SmallVector<Sharding>> results;
};
} // namespace

static ArrayAttr packShardings(MLIRContext *context,
                               ArrayRef<Sharding> shardings) {
  return ArrayAttr::get(context,
                        llvm::map_to_vector(shardings, [&](Attribute sharding) {
                          return sharding ? sharding : UnitAttr::get(context);
                        }));
}

SmallVector<Sharding> ShardingPropagator::lookUp(Operation *user) {
  return llvm::map_to_vector(user->getOperands(), [&](Value operand) {
    return keepIfEven(shardings.lookup(operand), operand, user);
  });
}

/// A dimension gets the axes of the first matching one, if they are unused.
Sharding ShardingPropagator::inferFromOperands(OpResult result) {
  MLIRContext *context = result.getContext();
  ArrayRef<int64_t> shape = getTensorShape(result);
  SmallVector<sdy::DimensionShardingAttr> dimensions(
      shape.size(), sdy::DimensionShardingAttr::get(
                        context, {}, /*is_closed=*/true, std::nullopt));
  Attribute mesh;
  llvm::SmallDenseSet<StringRef> usedAxes;
  for (OpOperand &operand : result.getOwner()->getOpOperands()) {
    Sharding sharding = shardings.lookup(operand.get());
    ArrayRef<int64_t> operandShape = getTensorShape(operand.get());
    if (!sharding || (mesh && mesh != sharding.getMeshOrRef()) ||
        sharding.getDimShardings().size() != operandShape.size())
      continue;
    for (auto [from, size, dimension] :
         llvm::zip(matchDimensions(operand, result), shape, dimensions)) {
      if (from == kNoDimension || operandShape[from] != size ||
          !dimension.getAxes().empty())
        continue;
      sdy::DimensionShardingAttr source = sharding.getDimShardings()[from];
      if (llvm::any_of(source.getAxes(), [&](sdy::AxisRefAttr axis) {
            return usedAxes.contains(axis.getName());
          }))
        continue;
      dimension = source;
      for (sdy::AxisRefAttr axis : source.getAxes()) {
        usedAxes.insert(axis.getName());
        mesh = sharding.getMeshOrRef();
      }
    }
  }
  return mesh ? Sharding::get(context, mesh, dimensions, {}, {}) : nullptr;
}

void ShardingPropagator::visit(Operation *op) {
  if (auto call = dyn_cast<stablehlo::CustomCallOp>(op);
      call && !op->getNumResults() &&
      call.getCallTargetName() == "xla_ffi_partitioned_python_cpu_callback")
    op->setAttr(kOperandShardingsAttrName,
                packShardings(op->getContext(), lookUp(op)));

  SmallVector<Sharding> returned;
  if (auto call = dyn_cast<func::CallOp>(op))
    returned = propagate(
        symbols.lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr()),
        lookUp(op));
  for (OpResult result : op->getResults()) {
    Sharding sharding = findStatedSharding(result);
    if (!sharding)
      sharding = returned.empty() ? inferFromOperands(result)
                                  : returned[result.getResultNumber()];
    shardings[result] = sharding;
  }

  if (auto loop = dyn_cast<stablehlo::WhileOp>(op))
    for (auto [argument, operand] :
         llvm::zip(loop.getBody().getArguments(), op->getOperands()))
      shardings[argument] = shardings.lookup(operand);
}

SmallVector<Sharding>
ShardingPropagator::propagate(func::FuncOp function,
                              ArrayRef<Sharding> arguments) {
  std::pair key(function.getOperation(),
                packShardings(function.getContext(), arguments));
  // A recursive call finds this entry.
  auto [entry, isNew] = results.try_emplace(key, function.getNumResults());
  if (!isNew || !function.getBody().hasOneBlock())
    return entry->second;
  for (auto [argument, sharding] :
       llvm::zip(function.getArguments(), arguments))
    shardings[argument] = sharding;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    visit(op);
    return isa<sdy::ManualComputationOp>(op) ? WalkResult::skip()
                                             : WalkResult::advance();
  });
  SmallVector<Sharding> returned = lookUp(function.front().getTerminator());
  return results[key] = std::move(returned);
}

SmallVector<Sharding> propagateShardings(func::FuncOp main) {
  auto arguments =
      llvm::map_to_vector(llvm::seq(main.getNumArguments()), [&](auto index) {
        return main.getArgAttrOfType<Sharding>(index, "sdy.sharding");
      });
  SmallVector<Sharding> results =
      ShardingPropagator().propagate(main, arguments);
  for (auto [index, sharding] : llvm::enumerate(results))
    if (auto stated = main.getResultAttrOfType<Sharding>(index, "sdy.sharding"))
      sharding = stated;
  return results;
}
} // namespace mlir::hlo::pjrt
