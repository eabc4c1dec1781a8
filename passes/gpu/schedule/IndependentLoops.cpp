// Interchanges a sequential loop with the parallel loops that all of its nests
// share. The tensors that the loop defines shrink to private buffers.

#include "passes/gpu/schedule/IndependentLoops.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "passes/gpu/schedule/Analysis.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/support/Carries.h"
#include "passes/support/Tiles.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// The most elements of a tensor that a thread holds privately.
static constexpr int64_t kMaxPrivateElements = 64;

static ArrayRef<int64_t> getStaticShape(Value shaped) {
  return cast<ShapedType>(shaped.getType()).getShape();
}

//===----------------------------------------------------------------------===//
// Analysis
//===----------------------------------------------------------------------===//

namespace {
/// A parallel loop that the nests share. Those that lack it, such as the update
/// of a time, are repeated by every element.
struct ElementAxis {
  int64_t extent = 0;
  DenseMap<Operation *, Value> ivByNest;
  /// By the leader of a class of arrays.
  DenseMap<Value, unsigned> dimensions;
};

class IndependentLoop {
public:
  explicit IndependentLoop(kernel::Carries carries)
      : carries(carries), loop(carries.getLoop()) {}

  bool analyze();
  void fuse();

private:
  struct ArrayAccess {
    kernel::ParallelOp nest;
    Value array;
    kernel::Subscripts subscripts;
    bool isStore;
  };

  bool collect(Operation &op);
  bool collectLaunch(kernel::LaunchOp launch);
  bool isVariant(Value value) const {
    return loop->isAncestor(value.getParentRegion()->getParentOp());
  }
  /// Arrays are in one class if one is updated or carried to give the other.
  void unite(Value lhs, Value rhs) { classes.unionSets(lhs, rhs); }
  Value getLeader(Value array) { return classes.getOrInsertLeaderValue(array); }
  std::optional<ElementAxis> findAxis(kernel::ParallelOp nest, Value iv);
  SmallVector<int64_t> getPrivateShape(Value array);
  bool isPrivate(Value array) {
    return llvm::product_of(getPrivateShape(array)) <= kMaxPrivateElements;
  }
  bool isUpdatedInPlace(unsigned carry);
  bool isProfitable();

  Value allocatePrivate(ImplicitLocOpBuilder &b, Value array);
  void
  forEachPrivateElement(Value array,
                        function_ref<void(const kernel::Subscripts &inPrivate,
                                          const kernel::Subscripts &inWhole)>
                            body);
  void copyPrivate(ImplicitLocOpBuilder &b, ValueRange arrays,
                   ValueRange targets);
  void inlineLaunch(ImplicitLocOpBuilder &b, kernel::LaunchOp launch);
  void inlineNest(ImplicitLocOpBuilder &b, kernel::ParallelOp nest);
  void storeResults(ImplicitLocOpBuilder &b, kernel::LaunchOp fused,
                    ArrayRef<unsigned> usedResults);

  kernel::Carries carries;
  Operation *loop;
  SmallVector<kernel::LaunchOp> launches;
  SmallVector<tensor::ExtractOp> extracts;
  std::vector<ArrayAccess> accesses;
  llvm::EquivalenceClasses<Value> classes;
  SmallVector<ElementAxis, 2> axes;

  /// The nest that replaces the loop, and each array's buffer in it.
  kernel::ParallelOp elements;
  DenseMap<Value, Value> buffers;
};
} // namespace

bool IndependentLoop::collectLaunch(kernel::LaunchOp launch) {
  if (!launch.getNumResults() || !canRestructure(launch) ||
      isNeverFused(launch) || launches.size() == kMaxLaunchesInLoop)
    return false;
  launches.push_back(launch);
  for (auto [destination, buffer, result] :
       llvm::zip(launch.getDestinations(), launch.getBody()->getArguments(),
                 launch.getResults())) {
    if (!isVariant(destination) ||
        ShapedType::isDynamicShape(getStaticShape(result)))
      return false;
    unite(buffer, result);
    if (!destination.getDefiningOp<tensor::EmptyOp>())
      unite(destination, result);
  }
  WalkResult result = launch.getBody()->walk([&](Operation *op) {
    auto nest = op->getParentOfType<kernel::ParallelOp>();
    if (auto parallel = dyn_cast<kernel::ParallelOp>(op))
      return WalkResult(success(!nest && hasStaticExtents(parallel)));
    if (auto scratch = dyn_cast<memref::AllocaOp>(op))
      return WalkResult(success(scratch.getType().hasStaticShape()));
    std::optional<kernel::Access> access = kernel::Access::of(op);
    if (!nest || !access)
      return WalkResult(success(
          nest && !isa<kernel::SortOp>(op) &&
          llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>)));
    // The private buffers of a loop that has been fused stay as they are.
    Value array = access->getBuffer();
    if (isVariant(array) &&
        !nest->isAncestor(array.getParentRegion()->getParentOp()))
      accesses.push_back(
          {nest, array, access->getSubscripts(), access->isStore()});
    return WalkResult(
        success(!array.getDefiningOp<tensor::EmptyOp>() &&
                (isVariant(array) || isa<TensorType>(array.getType()))));
  });
  return !result.wasInterrupted();
}

bool IndependentLoop::collect(Operation &op) {
  if (auto launch = dyn_cast<kernel::LaunchOp>(op))
    return collectLaunch(launch);
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    extracts.push_back(extract);
    return !extract.getTensor().getDefiningOp<tensor::EmptyOp>();
  }
  if (isa<tensor::EmptyOp>(op))
    return llvm::all_of(op.getUsers(), llvm::IsaPred<kernel::LaunchOp>);
  return op.getNumRegions() == 0 && isMemoryEffectFree(&op) &&
         llvm::none_of(op.getOperandTypes(), llvm::IsaPred<ShapedType>) &&
         llvm::none_of(op.getResultTypes(), llvm::IsaPred<ShapedType>);
}

/// Follows `iv` of `nest` through the arrays to the loops of other nests.
std::optional<ElementAxis> IndependentLoop::findAxis(kernel::ParallelOp nest,
                                                     Value iv) {
  ElementAxis axis;
  axis.extent = *kernel::getLoopExtent(iv);
  axis.ivByNest[nest] = iv;
  for (size_t count = 0;
       std::exchange(count, axis.ivByNest.size() + axis.dimensions.size()) !=
       axis.ivByNest.size() + axis.dimensions.size();) {
    for (ArrayAccess &access : accesses) {
      Value own = axis.ivByNest.lookup(access.nest);
      auto known = axis.dimensions.find(getLeader(access.array));
      if (known != axis.dimensions.end()) {
        Value index = access.subscripts[known->second].getValue();
        if (!index || (own && index != own) ||
            !llvm::is_contained(access.nest.getBody()->getArguments(), index) ||
            kernel::getLoopExtent(index) != axis.extent)
          return std::nullopt;
        axis.ivByNest[access.nest] = index;
        continue;
      }
      for (auto [dim, subscript] : llvm::enumerate(access.subscripts))
        if (own && subscript.getValue() == own &&
            getStaticShape(access.array)[dim] == axis.extent)
          axis.dimensions.try_emplace(getLeader(access.array), dim);
    }
  }
  // The last iteration has changed nothing, so it has checked every access.
  for (ArrayAccess &access : accesses)
    if (access.isStore && axis.ivByNest.contains(access.nest) &&
        !axis.dimensions.contains(getLeader(access.array)))
      return std::nullopt;
  for (tensor::ExtractOp extract : extracts)
    if (axis.dimensions.contains(getLeader(extract.getTensor())))
      return std::nullopt;
  for (const ElementAxis &other : axes)
    for (auto [op, own] : axis.ivByNest)
      if (other.ivByNest.lookup(op) == own)
        return std::nullopt;
  return axis;
}

SmallVector<int64_t> IndependentLoop::getPrivateShape(Value array) {
  SmallVector<int64_t> shape(getStaticShape(array));
  for (const ElementAxis &axis : axes)
    if (auto known = axis.dimensions.find(getLeader(array));
        known != axis.dimensions.end())
      shape[known->second] = 1;
  return shape;
}

/// Whether the carry only passes through launches as their destination, as the
/// stacked outputs of a scan do. It can then stay in device memory.
bool IndependentLoop::isUpdatedInPlace(unsigned carry) {
  SmallVector<BlockArgument, 2> arguments = carries.getArguments(carry);
  if (!arguments.front().hasOneUse() ||
      llvm::any_of(axes, [&](const ElementAxis &axis) {
        return !axis.dimensions.contains(getLeader(arguments.front()));
      }))
    return false;
  Value value = arguments.back();
  while (value.hasOneUse()) {
    OpOperand &use = *value.use_begin();
    if (!isa<kernel::LaunchOp>(use.getOwner()))
      return &use == &carries.getYielded(carry);
    value = use.getOwner()->getResult(use.getOperandNumber());
  }
  return false;
}

/// A thread does alone what was parallel along other loops than `axes`.
bool IndependentLoop::isProfitable() {
  // The instructions that take as long as a barrier, or as a launch.
  constexpr double kBarrierWork = 256, kLaunchWork = 1024;
  constexpr int64_t kWorkgroupElements = 1024;
  double serializedWork = 0, elementCount = 1;
  for (const ElementAxis &axis : axes)
    elementCount *= axis.extent;
  for (kernel::LaunchOp launch : launches) {
    for (kernel::ParallelOp nest : kernel::getNests(launch)) {
      double sharedPoints = 1;
      for (const ElementAxis &axis : axes)
        sharedPoints *= axis.ivByNest.contains(nest) ? axis.extent : 1;
      if (kernel::estimateTrips(nest) > sharedPoints ||
          !nest.getOps<kernel::ReduceOp>().empty() ||
          !nest.getOps<kernel::SequenceOp>().empty())
        serializedWork += kernel::estimateWork(nest) / sharedPoints;
    }
  }
  return serializedWork <=
         launches.size() *
             (elementCount < kWorkgroupElements ? kBarrierWork : kLaunchWork);
}

bool IndependentLoop::analyze() {
  for (Region &region : loop->getRegions())
    for (Operation &op : region.front().without_terminator())
      if (!collect(op))
        return false;
  for (OpResult result : loop->getResults()) {
    unsigned i = result.getResultNumber();
    auto type = dyn_cast<ShapedType>(result.getType());
    if (!type && !result.getType().isIntOrIndexOrFloat())
      return false;
    if (!type)
      continue;
    Value yielded = carries.getYielded(i).get();
    if (!isa<TensorType>(type) || !type.hasStaticShape() || !isVariant(yielded))
      return false;
    unite(result, yielded);
    for (Value argument : carries.getArguments(i))
      unite(result, argument);
  }
  if (accesses.empty())
    return false;

  kernel::ParallelOp largest =
      llvm::max_element(accesses, [](ArrayAccess &lhs, ArrayAccess &rhs) {
        return kernel::estimateTrips(lhs.nest) <
               kernel::estimateTrips(rhs.nest);
      })->nest;
  for (const Axis &candidate : orderForStores(getAxes(largest), largest))
    if (candidate.extent > 1)
      if (std::optional<ElementAxis> axis = findAxis(largest, candidate.iv))
        axes.push_back(std::move(*axis));
  if (axes.empty())
    return false;

  DenseSet<Value> inDeviceMemory;
  for (OpResult result : loop->getResults()) {
    if (!isa<TensorType>(result.getType()) || isPrivate(result))
      continue;
    if (!isUpdatedInPlace(result.getResultNumber()))
      return false;
    inDeviceMemory.insert(getLeader(result));
  }
  return llvm::all_of(accesses,
                      [&](ArrayAccess &access) {
                        return isPrivate(access.array) ||
                               inDeviceMemory.contains(getLeader(access.array));
                      }) &&
         isProfitable();
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

Value IndependentLoop::allocatePrivate(ImplicitLocOpBuilder &b, Value array) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(elements.getBody());
  return buffers[array] = memref::AllocaOp::create(
             b, MemRefType::get(getPrivateShape(array),
                                getElementTypeOrSelf(array)));
}

void IndependentLoop::forEachPrivateElement(
    Value array,
    function_ref<void(const kernel::Subscripts &, const kernel::Subscripts &)>
        body) {
  SmallVector<int64_t> shape = getPrivateShape(array);
  for (int64_t position : llvm::seq(llvm::product_of(shape))) {
    kernel::Subscripts inPrivate = kernel::delinearize(position, shape);
    kernel::Subscripts inWhole = inPrivate;
    for (auto [axis, iv] : llvm::zip(axes, elements.getBody()->getArguments()))
      if (auto known = axis.dimensions.find(getLeader(array));
          known != axis.dimensions.end())
        inWhole[known->second] = IndexExpr::of(iv);
    body(inPrivate, inWhole);
  }
}

/// Loads all elements before it stores any, since carries may swap.
void IndependentLoop::copyPrivate(ImplicitLocOpBuilder &b, ValueRange arrays,
                                  ValueRange targets) {
  SmallVector<Value> loaded;
  for (Value array : arrays)
    forEachPrivateElement(array, [&](auto &at, auto &) {
      loaded.push_back(
          kernel::createLoad(b, b.getLoc(), buffers.at(array), at));
    });
  Value *next = loaded.begin();
  for (Value target : targets)
    forEachPrivateElement(target, [&](auto &at, auto &) {
      kernel::createStore(b, b.getLoc(), *next++, buffers.at(target), at);
    });
}

void IndependentLoop::inlineNest(ImplicitLocOpBuilder &b,
                                 kernel::ParallelOp nest) {
  // With constant subscripts, private buffers become registers.
  constexpr int64_t kMaxUnrolledOps = 512;
  IRMapping shared;
  for (auto [axis, iv] : llvm::zip(axes, elements.getBody()->getArguments()))
    if (Value own = axis.ivByNest.lookup(nest))
      shared.map(own, iv);
  SmallVector<Value> ivs;
  SmallVector<int64_t> extents;
  for (const Axis &axis : getAxes(nest)) {
    if (shared.contains(axis.iv))
      continue;
    ivs.push_back(axis.iv);
    extents.push_back(axis.extent);
  }
  auto cloneBody = [&](ArrayRef<IndexExpr> point) {
    IRMapping mapping = shared;
    for (auto [iv, index] : llvm::zip_equal(ivs, point))
      mapping.map(iv, index.materialize(b, b.getLoc()));
    for (Operation &op : *nest.getBody())
      b.clone(op, mapping);
  };
  int64_t pointCount = llvm::product_of(extents), opCount = 0;
  nest->walk([&](Operation *) { ++opCount; });
  if (pointCount <= 1 || pointCount * opCount <= kMaxUnrolledOps) {
    for (int64_t position : llvm::seq(pointCount))
      cloneBody(kernel::delinearize(position, extents));
    return;
  }
  OpBuilder::InsertionGuard guard(b);
  kernel::Subscripts point;
  kernel::enterLoops<kernel::SequenceOp>(
      b, b.getLoc(), getAsIndexOpFoldResult(b.getContext(), extents), point);
  cloneBody(point);
}

void IndependentLoop::inlineLaunch(ImplicitLocOpBuilder &b,
                                   kernel::LaunchOp launch) {
  b.setInsertionPoint(launch);
  for (auto [destination, argument, result] :
       llvm::zip(launch.getDestinations(), launch.getBody()->getArguments(),
                 launch.getResults())) {
    Value buffer = isPrivate(result) ? allocatePrivate(b, result)
                                     : buffers.lookup(destination);
    buffers[argument] = buffer;
    buffers[result] = buffer;
    if (isPrivate(result) && buffers.contains(destination))
      copyPrivate(b, destination, result);
  }
  for (Value scratch : launch.getOps<memref::AllocaOp>())
    allocatePrivate(b, scratch);
  for (kernel::ParallelOp nest : kernel::getNests(launch)) {
    for (kernel::Access access : kernel::getAccesses(nest)) {
      Value array = access.getBuffer(), buffer = buffers.lookup(array);
      if (!buffer)
        continue;
      kernel::Subscripts subscripts = access.getSubscripts();
      for (auto [subscript, size] :
           llvm::zip(subscripts, getStaticShape(buffer)))
        if (size == 1)
          subscript = 0;
      access.set(buffer, subscripts);
    }
    inlineNest(b, nest);
  }
}

/// What several elements have computed alike is stored by the first of them.
void IndependentLoop::storeResults(ImplicitLocOpBuilder &b,
                                   kernel::LaunchOp fused,
                                   ArrayRef<unsigned> usedResults) {
  for (auto [i, target] :
       llvm::zip_equal(usedResults, fused.getBody()->getArguments())) {
    Value result = loop->getResult(i);
    bool isScalar = !isa<TensorType>(result.getType());
    if (!isScalar && !isPrivate(result))
      continue;
    b.setInsertionPointToEnd(elements.getBody());
    for (auto [axis, iv] :
         llvm::zip(axes, elements.getBody()->getArguments())) {
      if (axis.dimensions.contains(getLeader(result)))
        continue;
      Value isFirst =
          arith::CmpIOp::create(b, arith::CmpIPredicate::eq, iv,
                                arith::ConstantIndexOp::create(b, 0));
      b.setInsertionPointToStart(scf::IfOp::create(b, isFirst).thenBlock());
    }
    if (isScalar) {
      kernel::createStore(b, b.getLoc(), result, target, {});
      continue;
    }
    forEachPrivateElement(result, [&](auto &inPrivate, auto &inWhole) {
      Value element =
          kernel::createLoad(b, b.getLoc(), buffers.at(result), inPrivate);
      kernel::createStore(b, b.getLoc(), element, target, inWhole);
    });
  }
}

void IndependentLoop::fuse() {
  ImplicitLocOpBuilder b(loop->getLoc(), loop);
  SmallVector<unsigned> usedResults;
  SmallVector<Value> destinations;
  llvm::BitVector arrayCarries;
  for (OpResult result : loop->getResults()) {
    auto type = dyn_cast<TensorType>(result.getType());
    bool isInPlace = type && !isPrivate(result);
    arrayCarries.push_back(type != nullptr);
    if (result.use_empty() && !isInPlace)
      continue;
    usedResults.push_back(result.getResultNumber());
    destinations.push_back(
        isInPlace ? carries.getInit(result.getResultNumber())
                  : tensor::EmptyOp::create(
                        b, type ? type.getShape() : ArrayRef<int64_t>(),
                        getElementTypeOrSelf(result)));
  }
  auto fused = kernel::LaunchOp::create(b, destinations);
  for (auto [i, result, argument] : llvm::zip_equal(
           usedResults, fused.getResults(), fused.getBody()->getArguments())) {
    Value replacement = result;
    if (!arrayCarries[i])
      replacement = tensor::ExtractOp::create(b, result, ValueRange());
    else if (!isPrivate(loop->getResult(i)))
      buffers[carries.getArguments(i).back()] = argument;
    loop->getResult(i).replaceAllUsesWith(replacement);
  }
  b.setInsertionPointToStart(fused.getBody());
  elements = kernel::ParallelOp::create(
      b, llvm::map_to_vector(axes, [&](const ElementAxis &axis) {
        return OpFoldResult(b.getIndexAttr(axis.extent));
      }));
  loop->moveBefore(elements.getBody(), elements.getBody()->end());

  b.setInsertionPoint(loop);
  SmallVector<Value> yielded, carried;
  for (unsigned i : arrayCarries.set_bits()) {
    Value result = loop->getResult(i);
    if (!isPrivate(result))
      continue;
    Value buffer = allocatePrivate(b, result);
    for (Value argument : carries.getArguments(i))
      buffers[argument] = buffer;
    forEachPrivateElement(result, [&](auto &inPrivate, auto &inWhole) {
      Value element =
          kernel::createLoad(b, b.getLoc(), carries.getInit(i), inWhole);
      kernel::createStore(b, b.getLoc(), element, buffer, inPrivate);
    });
    yielded.push_back(carries.getYielded(i).get());
    carried.push_back(result);
  }
  for (kernel::LaunchOp launch : launches)
    inlineLaunch(b, launch);
  b.setInsertionPoint(carries.getBody()->getTerminator());
  copyPrivate(b, yielded, carried);
  for (tensor::ExtractOp extract : extracts) {
    b.setInsertionPoint(extract);
    Value tensor = extract.getTensor();
    extract.replaceAllUsesWith(kernel::createLoad(
        b, extract.getLoc(), buffers.lookup_or(tensor, tensor),
        kernel::toSubscripts(extract.getIndices())));
    extract.erase();
  }
  storeResults(b, fused, usedResults);

  for (kernel::LaunchOp launch : llvm::reverse(launches)) {
    launch->dropAllUses();
    launch.erase();
  }
  carries.erase(arrayCarries);
  kernel::simplifyNests(fused);
}

void simt::fuseIndependentLoops(ModuleOp module, const GpuTargetInfo &gpu) {
  SmallVector<Operation *> loops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<scf::ForOp, scf::WhileOp>(op) && !op->use_empty() &&
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      loops.push_back(op);
    return isa<kernel::LaunchOp, scf::ForallOp>(op) ? WalkResult::skip()
                                                    : WalkResult::advance();
  });
  for (Operation *op : llvm::reverse(loops)) {
    std::optional<kernel::Carries> carries = kernel::Carries::of(op);
    if (!carries || isInTile(op) || kernel::countSteps(op) > gpu.maxLoopSteps)
      continue;
    if (IndependentLoop loop(*carries); loop.analyze())
      loop.fuse();
  }
}
