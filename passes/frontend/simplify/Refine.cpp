// Makes types static in place. HLO ops accept any operand type that could be
// the right one, so only the ops of other dialects need casts.

#include "passes/frontend/simplify/Rules.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

using Shape = std::optional<SmallVector<int64_t>>;

bool hlo::acceptsRefinedOperands(Operation *op) {
  if (isa<tensor::CastOp, tensor::DimOp>(op))
    return true;
  // The exceptions compare their operands with a type written elsewhere.
  return llvm::is_contained<StringRef>({"mhlo", "stablehlo", "chlo"},
                                       op->getName().getDialectNamespace()) &&
         !llvm::is_contained<StringRef>(
             {"async_start", "composite", "fusion", "return", "tuple", "while"},
             op->getName().stripDialect());
}

Value hlo::skipCast(Value value) {
  auto cast = value.getDefiningOp<tensor::CastOp>();
  return tensor::canFoldIntoConsumerOp(cast) ? cast.getSource() : value;
}

void hlo::refineOperands(Operation *op) {
  if (acceptsRefinedOperands(op))
    for (OpOperand &use : op->getOpOperands())
      use.set(skipCast(use.get()));
}

/// Drops the casts of values that a loop or branch now takes as they are.
static void refineYields(Operation *op) {
  auto refine = [&](MutableArrayRef<OpOperand> uses) {
    for (auto [use, type] : llvm::zip(uses, op->getResultTypes()))
      if (Value source = hlo::skipCast(use.get()); source.getType() == type)
        use.set(source);
  };
  if (auto loop = dyn_cast<mhlo::WhileOp>(op)) {
    refine(op->getOpOperands());
    refine(loop.getBody().front().getTerminator()->getOpOperands());
  } else if (isa<mhlo::IfOp, mhlo::CaseOp>(op)) {
    for (Region &branch : op->getRegions())
      refine(branch.front().getTerminator()->getOpOperands());
  }
}

Type hlo::mergeShape(Type type, ArrayRef<int64_t> shape) {
  auto tensor = dyn_cast<TensorType>(type);
  auto ranked = dyn_cast<RankedTensorType>(type);
  // A bounded size may shrink at run time, so its type stays as it is.
  if (!tensor || (ranked && (ranked.getEncoding() ||
                             ranked.getRank() != int64_t(shape.size()))))
    return type;
  SmallVector<int64_t> sizes(shape.size(), ShapedType::kDynamic);
  for (auto [dim, size] : llvm::enumerate(shape)) {
    if (ranked && !ranked.isDynamicDim(dim))
      sizes[dim] = ranked.getDimSize(dim);
    else if (size >= 0)
      sizes[dim] = size;
  }
  return tensor.clone(sizes);
}

void hlo::refineType(Value value, Type type) {
  Type old = value.getType();
  if (type == old)
    return;
  value.setType(type);
  auto isStrict = [](OpOperand &use) {
    return !acceptsRefinedOperands(use.getOwner());
  };
  if (llvm::none_of(value.getUses(), isStrict))
    return;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  value.replaceUsesWithIf(
      tensor::CastOp::create(builder, value.getLoc(), old, value), isStrict);
}

static Shape getShape(Type tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor);
  return type ? Shape(llvm::to_vector(type.getShape())) : std::nullopt;
}

/// The sizes in a shape tensor. Of a concatenation, only some may be known.
static Shape getSizes(Value shape) {
  auto parts = shape.getDefiningOp<mhlo::ConcatenateOp>();
  if (!parts)
    return hlo::matchIntegers(shape);
  SmallVector<int64_t> sizes;
  for (Value part : parts->getOperands()) {
    auto type = cast<ShapedType>(part.getType());
    if (Shape known = hlo::matchIntegers(part))
      sizes.append(*known);
    else if (type.hasStaticShape())
      sizes.append(type.getNumElements(), ShapedType::kDynamic);
    else
      return std::nullopt;
  }
  return sizes;
}

static SmallVector<Shape> inferCustomCall(mhlo::CustomCallOp op) {
  SmallVector<Shape> shapes;
  if (auto indices =
          op->getAttrOfType<DenseIntElementsAttr>("indices_of_shape_operands"))
    for (uint64_t index : hlo::getInts(indices))
      shapes.push_back(index < op->getNumOperands()
                           ? getSizes(op->getOperand(index))
                           : std::nullopt);
  if (op.getCallTargetName() == "stablehlo.dynamic_rng_bit_generator" &&
      op->getNumOperands() == 2)
    return {getShape(op->getOperandTypes()[0]), getSizes(op->getOperand(1))};
  if (op.getCallTargetName() == "Sharding" && op->getNumOperands() == 1)
    return {getShape(op->getOperandTypes()[0])};
  return shapes;
}

/// The sizes on which all the branches agree.
static SmallVector<Shape> inferBranches(Operation *op) {
  SmallVector<Shape> shapes;
  for (unsigned index = 0; index < op->getNumResults(); ++index) {
    auto getYielded = [&](Region &branch) {
      return getShape(
          hlo::skipCast(branch.front().getTerminator()->getOperand(index))
              .getType());
    };
    Shape &shape = shapes.emplace_back(getYielded(op->getRegion(0)));
    for (Region &branch : op->getRegions().drop_front()) {
      Shape other = getYielded(branch);
      if (!shape || !other)
        shape.reset();
      else
        for (auto [size, otherSize] : llvm::zip(*shape, *other))
          size = size == otherSize ? size : ShapedType::kDynamic;
    }
  }
  return shapes;
}

static SmallVector<Shape> inferShapes(Operation *op) {
  if (isa<mhlo::DynamicBroadcastInDimOp, mhlo::DynamicReshapeOp,
          mhlo::DynamicIotaOp, mhlo::RngOp>(op))
    return {getSizes(op->getOperands().back())};
  if (auto call = dyn_cast<mhlo::CustomCallOp>(op))
    return inferCustomCall(call);
  if (isa<mhlo::IfOp, mhlo::CaseOp>(op))
    return inferBranches(op);
  // A carry may change its size, so the first one says nothing of the last.
  if (auto loop = dyn_cast<mhlo::WhileOp>(op))
    return llvm::map_to_vector(loop.getBody().getArgumentTypes(), getShape);

  if (!op->hasTrait<hlo::OpTrait::HasOpRules>())
    return {};
  return llvm::map_to_vector(
      hlo::inferResultTypes(op).value_or(SmallVector<Type>()), getShape);
}

void hlo::refineResultTypes(Operation *op) {
  for (auto [result, shape] : llvm::zip(op->getResults(), inferShapes(op)))
    if (shape)
      refineType(result, mergeShape(result.getType(), *shape));
  refineYields(op);
}
