// Compiles elementwise ops on unranked tensors once for each rank.

#include "dialects/chlo/ChloOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "passes/classic/tensor/Passes.h"
#include "passes/frontend/expand/Chlo.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_RANKSPECIALIZATIONCLUSTERPASS
#define GEN_PASS_DEF_RANKSPECIALIZATIONTOSCFPASS
#include "passes/classic/tensor/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using ClusterOp = chlo::RankSpecializationClusterOp;

/// Whether `op` means the same on any reshaping of its operands that keeps
/// their elements aligned.
static bool isRankAgnostic(Operation *op) {
  return isa_and_nonnull<mhlo::MhloDialect, chlo::ChloDialect>(
             op->getDialect()) &&
         (op->hasTrait<mlir::OpTrait::Elementwise>() ||
          op->hasTrait<hlo::OpTrait::BroadcastingElementwise>()) &&
         !op->hasAttr("broadcast_dimensions") &&
         llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
}

static bool needsSpecialization(Operation &op) {
  return isRankAgnostic(&op) &&
         llvm::any_of(op.getOperandTypes(), llvm::IsaPred<UnrankedTensorType>);
}

static bool isScalar(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getRank() == 0;
}

//===----------------------------------------------------------------------===//
// Clustering
//===----------------------------------------------------------------------===//

/// Moves `ops` into a cluster where the last of them was.
static void formCluster(ArrayRef<Operation *> ops) {
  if (ops.empty())
    return;
  SmallPtrSet<Operation *, 8> members(llvm::from_range, ops);
  auto isOutside = [&](Operation *op) { return !members.contains(op); };
  SetVector<Value> operands;
  SmallVector<Value> results;
  for (Operation *op : ops) {
    for (Value operand : op->getOperands())
      if (isOutside(operand.getDefiningOp()))
        operands.insert(operand);
    if (llvm::any_of(op->getUsers(), isOutside))
      results.push_back(op->getResult(0));
  }

  OpBuilder builder(ops.back());
  Location loc = ops.back()->getLoc();
  auto cluster = ClusterOp::create(builder, loc, ValueRange(results).getTypes(),
                                   operands.getArrayRef());
  for (auto [inner, outer] : llvm::zip_equal(results, cluster.getResults()))
    inner.replaceUsesWithIf(
        outer, [&](OpOperand &use) { return isOutside(use.getOwner()); });
  Block *body = builder.createBlock(&cluster.getBody());
  for (Operation *op : ops)
    op->moveBefore(body, body->end());
  chlo::RankSpecializationClusterYieldOp::create(builder, loc, results);
  for (Value operand : operands)
    replaceAllUsesInRegionWith(
        operand, body->addArgument(operand.getType(), loc), cluster.getBody());
}

static void formClusters(Block *block) {
  if (isa<ClusterOp>(block->getParentOp()))
    return;
  // Clusters that are there already form again, with their neighbours.
  for (auto cluster : llvm::make_early_inc_range(block->getOps<ClusterOp>())) {
    Block &body = cluster.getBody().front();
    if (llvm::all_of(body.without_terminator(), needsSpecialization) &&
        body.getTerminator()->getOperandTypes() == cluster.getResultTypes()) {
      cluster->replaceAllUsesWith(inlineCluster(cluster));
      cluster.erase();
    }
  }
  // A run goes on past other ops until one of them needs a value from it.
  SetVector<Operation *> run;
  auto usesRun = [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return run.contains(operand.getDefiningOp());
    });
  };
  for (Operation &op : *block) {
    if (needsSpecialization(op))
      run.insert(&op);
    else if (op.getNumRegions() > 0 || usesRun(&op))
      formCluster(run.takeVector());
  }
  formCluster(run.takeVector());
}

//===----------------------------------------------------------------------===//
// Specializing
//===----------------------------------------------------------------------===//

namespace {
/// Builds the code for one result of a cluster, from the ops that it needs.
class Specializer {
public:
  Specializer(OpBuilder &builder, ClusterOp cluster, unsigned resultNumber,
              int64_t maxRank);

  Value build();

private:
  using Builder = function_ref<Value()>;

  /// Copies the ops, given a ranked stand-in for each input.
  Value buildOps(ArrayRef<Value> ranked);
  Value buildIf(Value condition, Builder onTrue, Builder onFalse);
  Value buildCanStayFlat();
  Value buildFromRank(int64_t rank, Value needed, ValueRange reduced);
  Value flatten(Value tensor, Value shape);
  Value compare(Value index, int64_t number,
                arith::CmpIPredicate predicate = arith::CmpIPredicate::eq);

  OpBuilder &builder;
  ClusterOp cluster;
  Location loc;
  Value result;
  int64_t maxRank;
  SmallVector<Operation *> ops;
  /// The arguments of nonzero or unknown rank; their shapes; their elements.
  SmallVector<Value> inputs, shapes, flat;
  /// One shape of each set of inputs that are bound to have the same.
  SmallVector<Value> distinctShapes;
};
} // namespace

static RankedTensorType getDynamicType(int64_t rank, Value like) {
  return RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                               getElementTypeOrSelf(like));
}

Specializer::Specializer(OpBuilder &builder, ClusterOp cluster,
                         unsigned resultNumber, int64_t maxRank)
    : builder(builder), cluster(cluster), loc(cluster.getLoc()),
      maxRank(maxRank) {
  Block &body = cluster.getBody().front();
  result = body.getTerminator()->getOperand(resultNumber);
  DenseSet<Value> needed = {result};
  llvm::EquivalenceClasses<void *> sameShape;
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    if (!needed.contains(op.getResult(0)))
      continue;
    ops.push_back(&op);
    needed.insert_range(op.getOperands());
    auto shaped = llvm::filter_to_vector(
        op.getOperands(), [](Value operand) { return !isScalar(operand); });
    if (op.hasTrait<mlir::OpTrait::Elementwise>() || shaped.size() == 1)
      for (Value operand : shaped)
        sameShape.unionSets(operand.getAsOpaquePointer(),
                            op.getResult(0).getAsOpaquePointer());
  }
  std::reverse(ops.begin(), ops.end());

  DenseSet<void *> seen;
  for (auto [argument, operand] :
       llvm::zip_equal(body.getArguments(), cluster->getOperands())) {
    if (!needed.contains(argument) || isScalar(argument))
      continue;
    inputs.push_back(argument);
    shapes.push_back(shape::ShapeOfOp::create(builder, loc, operand));
    flat.push_back(flatten(operand, shapes.back()));
    void *key = sameShape.getOrInsertLeaderValue(argument.getAsOpaquePointer());
    if (seen.insert(key).second)
      distinctShapes.push_back(shapes.back());
  }
}

Value Specializer::flatten(Value tensor, Value shape) {
  Value count = shape::NumElementsOp::create(builder, loc, shape);
  return mhlo::DynamicReshapeOp::create(
      builder, loc, getDynamicType(1, tensor), tensor,
      tensor::FromElementsOp::create(builder, loc, count));
}

Value Specializer::compare(Value index, int64_t number,
                           arith::CmpIPredicate predicate) {
  return arith::CmpIOp::create(
      builder, loc, predicate, index,
      arith::ConstantIndexOp::create(builder, loc, number));
}

Value Specializer::buildOps(ArrayRef<Value> ranked) {
  IRMapping mapping;
  mapping.map(cluster.getBody().getArguments(), cluster->getOperands());
  mapping.map(inputs, ranked);
  for (Operation *op : ops) {
    Operation *copy = builder.clone(*op, mapping);
    int64_t rank = 0;
    for (Type type : copy->getOperandTypes())
      rank = std::max(rank, cast<ShapedType>(type).getRank());
    copy->getResult(0).setType(getDynamicType(rank, op->getResult(0)));
  }
  return mapping.lookup(result);
}

Value Specializer::buildIf(Value condition, Builder onTrue, Builder onFalse) {
  auto branch = scf::IfOp::create(builder, loc, getDynamicType(1, result),
                                  condition, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, loc, onTrue());
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, loc, onFalse());
  return branch.getResult(0);
}

/// Flat operands broadcast rightly if their shapes are equal, or if there are
/// two shapes and one has a single element.
Value Specializer::buildCanStayFlat() {
  Value condition = shape::ShapeEqOp::create(builder, loc, distinctShapes);
  if (distinctShapes.size() == 2)
    for (Value shape : distinctShapes)
      condition = arith::OrIOp::create(
          builder, loc, condition,
          compare(shape::NumElementsOp::create(builder, loc, shape), 1));
  return condition;
}

Value Specializer::buildFromRank(int64_t rank, Value needed,
                                 ValueRange reduced) {
  auto atThisRank = [&] {
    Value ones = shape::ConstShapeOp::create(
        builder, loc,
        builder.getIndexTensorAttr(SmallVector<int64_t>(rank, 1)));
    Type anyExtents = shape::getExtentTensorType(builder.getContext());
    SmallVector<Value> ranked;
    for (auto [elements, shape] : llvm::zip_equal(flat, reduced)) {
      Value padded = shape::BroadcastOp::create(builder, loc, anyExtents, shape,
                                                ones, /*error=*/nullptr);
      ranked.push_back(mhlo::DynamicReshapeOp::create(
          builder, loc, getDynamicType(rank, elements), elements,
          castShape(builder, loc, padded, ones.getType())));
    }
    Value value = buildOps(ranked);
    return flatten(value, shape::ShapeOfOp::create(builder, loc, value));
  };

  Value fits = compare(needed, rank, arith::CmpIPredicate::ule);
  if (rank < maxRank)
    return buildIf(fits, atThisRank,
                   [&] { return buildFromRank(rank + 1, needed, reduced); });
  cf::AssertOp::create(builder, loc, fits,
                       "broadcasting these shapes takes a rank above " +
                           std::to_string(maxRank) + "; raise max-target-rank");
  return atThisRank();
}

Value Specializer::build() {
  if (inputs.empty())
    return buildOps({});
  Type anyExtents = shape::getExtentTensorType(builder.getContext());
  Value elements, shape = distinctShapes.front();
  if (distinctShapes.size() == 1) {
    elements = buildOps(flat);
  } else {
    // Merging dimensions would hide a mismatch, so look for one first.
    cf::AssertOp::create(
        builder, loc,
        shape::IsBroadcastableOp::create(builder, loc, distinctShapes),
        "the operands' shapes cannot be broadcast together");
    auto withReducedRank = [&] {
      ValueRange reduced =
          mhlo::MinimumBroadcastShapesOp::create(
              builder, loc, SmallVector<Type>(shapes.size(), anyExtents),
              shapes)
              .getResults();
      Value needed = arith::ConstantIndexOp::create(builder, loc, 0);
      for (Value extents : reduced)
        needed = arith::MaxUIOp::create(
            builder, loc, needed, shape::RankOp::create(builder, loc, extents));
      return buildFromRank(1, needed, reduced);
    };
    elements = buildIf(
        buildCanStayFlat(), [&] { return buildOps(flat); }, withReducedRank);
    shape = shape::BroadcastOp::create(builder, loc, anyExtents, distinctShapes,
                                       /*error=*/nullptr);
  }
  return mhlo::DynamicReshapeOp::create(
      builder, loc, UnrankedTensorType::get(getElementTypeOrSelf(result)),
      elements, castShape(builder, loc, shape, anyExtents));
}

static void specialize(ClusterOp cluster, int64_t maxRank) {
  if (!llvm::all_of(llvm::make_pointer_range(
                        cluster.getBody().front().without_terminator()),
                    isRankAgnostic))
    return;
  OpBuilder builder(cluster);
  for (OpResult result : cluster->getResults()) {
    Value value =
        Specializer(builder, cluster, result.getResultNumber(), maxRank)
            .build();
    result.replaceAllUsesWith(
        castShape(builder, cluster.getLoc(), value, result.getType()));
  }
  cluster.erase();
}

namespace {
struct RankSpecializationClusterPass final
    : hlo::impl::RankSpecializationClusterPassBase<
          RankSpecializationClusterPass> {
  void runOnOperation() override { getOperation().walk(formClusters); }
};

struct RankSpecializationToScfPass final
    : hlo::impl::RankSpecializationToScfPassBase<RankSpecializationToScfPass> {
  using Base::Base;

  void runOnOperation() override {
    // Each rank nests one more branch.
    constexpr int highest = 64;
    if (maxTargetRank < 1 || maxTargetRank > highest) {
      emitError(getOperation().getLoc())
          << "max-target-rank must be from 1 to " << highest << ", but is "
          << maxTargetRank.getValue();
      return signalPassFailure();
    }
    getOperation().walk(
        [&](ClusterOp cluster) { specialize(cluster, maxTargetRank); });
  }
};
} // namespace
