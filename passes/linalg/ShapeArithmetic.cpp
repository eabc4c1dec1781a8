// A program with dynamic shapes computes them on tiny tensors. Whatever derives
// from `get_dimension_size` is lowered to scalars instead, so that no size
// waits for a kernel or passes through memory.

#include "passes/linalg/Lowerings.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/linalg/scalar/ScalarOps.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

static bool isSmall(Type type) {
  constexpr int64_t largestRank = 32;
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && tensor.getNumElements() > 0 &&
         tensor.getNumElements() <= largestRank &&
         tensor.getElementType().isIntOrIndex();
}

static bool isMadeOfScalars(Value tensor) {
  return tensor.getDefiningOp<tensor::FromElementsOp>();
}

static bool isShapeArithmetic(Operation *op, ValueRange operands) {
  auto isKnown = [](Value operand) {
    return isSmall(operand.getType()) &&
           (isMadeOfScalars(operand) || matchPattern(operand, m_Constant()) ||
            operand.getDefiningOp<linalg::FillOp>());
  };
  return op->getNumResults() == 1 && isSmall(op->getResult(0).getType()) &&
         llvm::any_of(operands, isMadeOfScalars) &&
         llvm::all_of(operands, isKnown);
}

static Values getElements(LinalgBuilder &b, Value tensor) {
  Values elements;
  b.loopNest(
      b.sizes(tensor), {},
      [&](Indices position, ValueRange) {
        elements.push_back(b.extract(tensor, position));
        return Values();
      },
      /*unrollUpTo=*/INT64_MAX);
  return elements;
}

static bool keepsElementOrder(Operation *op) {
  if (auto concatenate = dyn_cast<mhlo::ConcatenateOp>(op))
    return concatenate.getDimension() == 0;
  return isa<mhlo::ReshapeOp>(op);
}

static Lowered lowerToScalars(LinalgBuilder &b, Operation *op,
                              ValueRange operands) {
  if (!isShapeArithmetic(op, operands) || isAnnotated(op))
    return Lowered::refuse("does not compute on sizes");
  auto type = cast<ShapedType>(getSignlessType(op->getResult(0).getType()));
  Values elements;
  auto slice = dyn_cast<mhlo::SliceOp>(op);
  if (keepsElementOrder(op)) {
    for (Value operand : operands)
      elements.append(getElements(b, operand));
  } else if (isa<mhlo::BroadcastInDimOp>(op) && getRank(operands[0]) == 0) {
    elements.assign(type.getNumElements(), b.extract(operands[0]));
  } else if (slice && type.getRank() == 1) {
    Index start = getIndices(slice.getStartIndices()).front();
    Index stride = getIndices(slice.getStrides()).front();
    for (int64_t i : llvm::seq(type.getNumElements()))
      elements.push_back(b.extract(operands[0], start + stride * i));
  } else if (hasScalarForm(op)) {
    SmallVector<Values> inputs;
    for (Value operand : operands)
      inputs.push_back(getElements(b, operand));
    for (int64_t i : llvm::seq(type.getNumElements())) {
      Values scalars;
      for (const Values &input : inputs)
        scalars.push_back(input[input.size() == 1 ? 0 : i]);
      elements.push_back(buildScalarOp(b, b.getLoc(), op, scalars));
    }
  } else {
    return Lowered::refuse("has no form on scalars");
  }
  return tensor::FromElementsOp::create(b, type, elements).getResult();
}

static Lowered lowerGetDimensionSize(LinalgBuilder &b,
                                     mhlo::GetDimensionSizeOp op,
                                     mhlo::GetDimensionSizeOpAdaptor in) {
  Value size =
      b.integer(b.getI32Type(), b.size(in.getOperand(), op.getDimension()));
  return tensor::FromElementsOp::create(b, op.getType(), size).getResult();
}

/// Drops the leading extents of a shape that are 1.
static Value dropLeadingOnes(LinalgBuilder &b, Value shape) {
  Index rank = b.size(shape, 0);
  Index ones = b.index(
      b.loop(rank, Index(0).getValue(b), [&](Index dim, ValueRange count) {
        Expr isOne = b.equal(b.index(b.extract(shape, dim)), 1);
        Expr isLeading = isOne & b.equal(b.index(count[0]), dim);
        return Values{b.select(isLeading, (dim + 1).getValue(b), count[0])};
      })[0]);
  return b.slice(shape, ones, rank - ones);
}

/// Goes through the axes from the last. One joins the axis after it if the same
/// shapes have extent 1 along both, and is skipped if all have.
static Lowered
lowerMinimumBroadcastShapes(LinalgBuilder &b, mhlo::MinimumBroadcastShapesOp,
                            mhlo::MinimumBroadcastShapesOpAdaptor in) {
  ValueRange shapes = in.getShapes();
  Index rank = 0;
  for (Value shape : shapes)
    rank = rank.max(b.size(shape, 0));
  Value one = Index(1).getValue(b);
  // The results, filled from their end, then how many axes they have.
  Values inits;
  for (size_t i = 0; i < shapes.size(); ++i)
    inits.push_back(b.fill(rank, one));
  inits.push_back(Index(0).getValue(b));

  Values merged = b.loop(rank, inits, [&](Index step, ValueRange carried) {
    Index count = b.index(carried.back());
    Index newest = rank - count.max(1);
    Indices extents;
    Expr allOnes = b.boolean(true), differs = b.equal(count, 0);
    for (auto [shape, result] : llvm::zip(shapes, carried)) {
      Index dim = b.size(shape, 0) - 1 - step;
      Value source = shape;
      extents.push_back(b.index(b.when(
          b.less(-1, dim), [&] { return Values{b.extract(source, dim)}; },
          one)[0]));
      Expr isOne = b.equal(extents.back(), 1);
      allOnes = allOnes & isOne;
      differs =
          differs | (isOne ^ b.equal(b.index(b.extract(result, newest)), 1));
    }
    count = b.choose(differs & ~allOnes, count + 1, count);
    newest = rank - count.max(1);
    Values next;
    for (auto [extent, result] : llvm::zip(extents, carried)) {
      Index product = b.index(b.extract(result, newest)) * extent;
      next.push_back(b.insert(product.getValue(b), result, newest));
    }
    next.push_back(count.getValue(b));
    return next;
  });
  merged.pop_back();
  for (Value &shape : merged)
    shape = dropLeadingOnes(b, shape);
  return merged;
}

void lowering::addShapeArithmeticLowerings(Lowerings &lowerings) {
  lowerings.add(lowerGetDimensionSize);
  lowerings.add(lowerMinimumBroadcastShapes);
  lowerings.add("", lowerToScalars);
}
