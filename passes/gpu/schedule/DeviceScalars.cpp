#include "passes/gpu/schedule/DeviceScalars.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/fusion/Element.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/support/Carries.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

static bool isScalarType(Type type) {
  return type.isIntOrIndexOrFloat() || isa<ComplexType>(type);
}

/// Whether a kernel can recompute `op` from its operands.
static bool isScalarComputation(Operation *op) {
  // A load after an update in place would force a copy of the tensor.
  constexpr int64_t kMaxCopiedElements = 1024;
  auto extract = dyn_cast<tensor::ExtractOp>(op);
  if (!extract)
    return op->getNumRegions() == 0 && op->getNumResults() == 1 &&
           isMemoryEffectFree(op) && isScalarType(op->getResult(0).getType()) &&
           llvm::all_of(op->getOperandTypes(), isScalarType);
  RankedTensorType type = extract.getTensor().getType();
  return isScalarType(type.getElementType()) &&
         ((type.hasStaticShape() &&
           type.getNumElements() <= kMaxCopiedElements) ||
          llvm::none_of(extract.getTensor().getUsers(),
                        llvm::IsaPred<kernel::LaunchOp, LoopLikeOpInterface,
                                      tensor::InsertSliceOp>));
}

/// The nest whose body has `use` as anything but the extent of a loop.
static kernel::ParallelOp findUsingNest(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<kernel::LoopOpInterface>(user) && use.get().getType().isIndex())
    return nullptr;
  return user->getParentOfType<kernel::ParallelOp>();
}

static bool isSliceOffset(OpOperand &use) {
  auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(use.getOwner());
  return isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(use.getOwner()) &&
         slice.getSizes().empty() && slice.getStrides().empty();
}

namespace {
/// Finds the scalars of a function that follow from elements of tensors, and
/// that no condition, size or call on the host depends on.
class DeviceScalarAnalysis {
public:
  explicit DeviceScalarAnalysis(func::FuncOp function);

  SetVector<Value> deviceScalars;
  /// Those that launch kernels in any case.
  SmallVector<kernel::Carries> loops;

private:
  void addLoop(Operation *op);
  void addEdge(Value from, Value to) {
    successors[from].push_back(to);
    predecessors[to].push_back(from);
  }

  DenseMap<Value, SmallVector<Value, 2>> successors, predecessors;
  /// The operands through which `loops` pass their scalars.
  DenseSet<OpOperand *> carryUses;
};
} // namespace

/// The result of a loop stands for its carry.
void DeviceScalarAnalysis::addLoop(Operation *op) {
  std::optional<kernel::Carries> carries = kernel::Carries::of(op);
  if (!carries || collectLaunchOps(op).empty())
    return;
  loops.push_back(*carries);
  for (OpResult result : op->getResults()) {
    unsigned i = result.getResultNumber();
    if (!result.getType().isSignlessInteger())
      continue;
    SmallVector<OpOperand *, 3> uses{
        &op->getOpOperands().take_back(carries->size())[i],
        &carries->getYielded(i)};
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      uses.push_back(&loop.getConditionOp().getArgsMutable()[i]);
    for (OpOperand *use : uses) {
      carryUses.insert(use);
      addEdge(use->get(), result);
    }
    for (Value argument : carries->getArguments(i))
      addEdge(result, argument);
  }
}

DeviceScalarAnalysis::DeviceScalarAnalysis(func::FuncOp function) {
  // Each kernel gets a copy of the computation, so its size is limited.
  constexpr int64_t kMaxOpCount = 256;
  SmallVector<Value> elements;
  DenseMap<Value, int64_t> opCounts;
  DenseSet<Operation *> computations;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<kernel::LaunchOp, scf::ForallOp>(op))
      return WalkResult::skip();
    addLoop(op);
    if (!isScalarComputation(op))
      return WalkResult::advance();
    int64_t opCount = 1;
    for (Value operand : op->getOperands())
      opCount += opCounts.lookup(operand);
    if (opCount > kMaxOpCount)
      return WalkResult::advance();
    opCounts[op->getResult(0)] = opCount;
    computations.insert(op);
    for (Value operand : op->getOperands())
      if (isScalarType(operand.getType()))
        addEdge(operand, op->getResult(0));
    if (isa<tensor::ExtractOp>(op))
      elements.push_back(op->getResult(0));
    return WalkResult::advance();
  });
  if (elements.empty())
    return;

  auto isHostUse = [&](OpOperand &use) {
    return use.getOwner()->getParentOfType<scf::ForallOp>() ||
           !(computations.contains(use.getOwner()) ||
             carryUses.contains(&use) || findUsingNest(use) ||
             isSliceOffset(use));
  };
  SetVector<Value> hostScalars;
  for (Value value : llvm::concat<const Value>(
           elements, llvm::to_vector(llvm::make_first_range(predecessors))))
    if (llvm::any_of(value.getUses(), isHostUse))
      hostScalars.insert(value);
  for (size_t i = 0; i < hostScalars.size(); ++i)
    hostScalars.insert_range(predecessors.lookup(hostScalars[i]));

  for (Value element : elements)
    if (!hostScalars.contains(element))
      deviceScalars.insert(element);
  for (size_t i = 0; i < deviceScalars.size(); ++i)
    deviceScalars.insert_range(successors.lookup(deviceScalars[i]));
}

/// Builds a launch that stores `scalar` to a new tensor of rank 0.
static Value storeScalar(OpBuilder b, Value scalar) {
  Location loc = scalar.getLoc();
  Value empty =
      tensor::EmptyOp::create(b, loc, ArrayRef<int64_t>(), scalar.getType());
  auto launch = kernel::LaunchOp::create(b, loc, empty);
  b.setInsertionPointToStart(launch.getBody());
  kernel::Subscripts ivs;
  kernel::enterLoops<kernel::ParallelOp>(b, loc, {}, ivs);
  kernel::createStore(b, loc, scalar, launch.getBody()->getArgument(0), {});
  return launch.getResult(0);
}

/// Has the loop carry the scalars with the indices `demoted` as tensors.
static void demoteCarries(kernel::Carries carries, llvm::BitVector demoted) {
  SmallVector<Value> inits;
  for (unsigned i : demoted.set_bits())
    inits.push_back(
        storeScalar(OpBuilder(carries.getLoop()), carries.getInit(i)));
  unsigned next = carries.size();
  carries.append(inits);
  Operation *loop = carries.getLoop();
  for (unsigned i : demoted.set_bits()) {
    unsigned added = next++;
    carries.getYielded(added).set(
        storeScalar(OpBuilder(carries.getBody()->getTerminator()),
                    carries.getYielded(i).get()));
    carries.replace(i, [&](unsigned region) {
      Value tensor = region < loop->getNumRegions()
                         ? Value(carries.getArguments(added)[region])
                         : loop->getResult(added);
      OpBuilder b(loop);
      b.setInsertionPointAfterValue(tensor);
      return tensor::ExtractOp::create(b, loop->getLoc(), tensor, ValueRange());
    });
  }
  demoted.resize(carries.size());
  carries.erase(demoted);
}

/// As a view, the slice would need its offsets on the host.
static void replaceSliceWithLaunch(OffsetSizeAndStrideOpInterface slice) {
  ImplicitLocOpBuilder b(slice.getLoc(), slice);
  Location loc = b.getLoc();
  auto insert = dyn_cast<tensor::InsertSliceOp>(*slice);
  Value source = slice->getOperand(0);
  auto type =
      cast<ShapedType>((insert ? source : slice->getResult(0)).getType());
  Value destination = insert ? Value(insert.getDest())
                             : tensor::EmptyOp::create(b, type.getShape(),
                                                       type.getElementType());
  auto launch = kernel::LaunchOp::create(b, destination);
  b.setInsertionPointToStart(launch.getBody());
  kernel::Subscripts ivs;
  kernel::enterLoops<kernel::ParallelOp>(
      b, loc, getAsIndexOpFoldResult(b.getContext(), type.getShape()), ivs);
  kernel::Subscripts inWhole = kernel::buildSliceSubscripts(b, slice, ivs);
  Value element = kernel::createLoad(b, loc, source, insert ? ivs : inWhole);
  kernel::createStore(b, loc, element, launch.getBody()->getArgument(0),
                      insert ? inWhole : ivs);
  slice->replaceAllUsesWith(launch);
  slice->erase();
}

static Value recomputeScalar(OpBuilder &b, Value value,
                             const SetVector<Value> &deviceScalars,
                             IRMapping &mapping) {
  Operation *op = value.getDefiningOp();
  if (mapping.contains(value) || !deviceScalars.contains(value) || !op ||
      op->getNumRegions())
    return mapping.lookupOrDefault(value);
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return recomputeScalar(b, operand, deviceScalars, mapping);
  });
  if (!isa<tensor::ExtractOp>(op))
    return b.clone(*op, mapping)->getResult(0);
  mapping.map(value, kernel::createLoad(b, op->getLoc(), operands[0],
                                        kernel::toSubscripts(
                                            ArrayRef(operands).drop_front())));
  return mapping.lookup(value);
}

static void sinkScalars(func::FuncOp function,
                        const SetVector<Value> &deviceScalars) {
  SetVector<Operation *> slices;
  for (Value value : deviceScalars)
    for (OpOperand &use : value.getUses())
      if (isSliceOffset(use))
        slices.insert(use.getOwner());
  for (Operation *slice : slices)
    replaceSliceWithLaunch(cast<OffsetSizeAndStrideOpInterface>(slice));

  llvm::MapVector<kernel::ParallelOp, SmallVector<OpOperand *>> usesByNest;
  for (Value value : deviceScalars)
    for (OpOperand &use : value.getUses())
      if (kernel::ParallelOp nest = findUsingNest(use))
        usesByNest[nest].push_back(&use);
  for (auto &[nest, uses] : usesByNest) {
    auto b = OpBuilder::atBlockBegin(nest.getBody());
    IRMapping mapping;
    for (OpOperand *use : uses)
      use->set(recomputeScalar(b, use->get(), deviceScalars, mapping));
  }
  SmallVector<Operation *> originals;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getNumResults() == 1 && deviceScalars.contains(op->getResult(0)))
      originals.push_back(op);
    return isa<kernel::LaunchOp>(op) ? WalkResult::skip()
                                     : WalkResult::advance();
  });
  for (Operation *op : llvm::reverse(originals))
    if (op->use_empty() && !op->getNumRegions())
      op->erase();
}

void simt::keepScalarsOnDevice(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    DeviceScalarAnalysis analysis(function);
    SmallVector<std::pair<kernel::Carries, llvm::BitVector>> demotions;
    for (const kernel::Carries &carries : analysis.loops) {
      llvm::BitVector demoted;
      for (Value result : carries.getLoop()->getResults())
        demoted.push_back(analysis.deviceScalars.contains(result));
      if (demoted.any())
        demotions.emplace_back(carries, std::move(demoted));
    }
    for (const auto &[carries, demoted] : demotions)
      demoteCarries(carries, demoted);
    if (!demotions.empty())
      analysis = DeviceScalarAnalysis(function);
    if (!analysis.deviceScalars.empty())
      sinkScalars(function, analysis.deviceScalars);
  }
}
