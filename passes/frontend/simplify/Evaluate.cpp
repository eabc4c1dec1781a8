// Computes mhlo ops on constants. An elementwise op is not defined again here:
// its scalar code is built by the table that lowers it, and then folded.

#include "passes/frontend/simplify/Rules.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/linalg/scalar/ScalarOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using hlo::getInts;

namespace {

Type makeSignless(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer ? IntegerType::get(type.getContext(), integer.getWidth())
                 : type;
}

Attribute withSignedness(Attribute element, Type type) {
  auto integer = dyn_cast<IntegerAttr>(element);
  return integer ? IntegerAttr::get(type, integer.getValue()) : element;
}

/// The scalar code of one elementwise op, and an interpreter for it.
class ScalarProgram {
public:
  explicit ScalarProgram(Operation *op)
      : elementType(getElementTypeOrSelf(op->getResult(0))) {
    for (Type type : op->getOperandTypes())
      block.addArgument(makeSignless(getElementTypeOrSelf(type)), op->getLoc());
    OpBuilder builder(op->getContext());
    builder.setInsertionPointToEnd(&block);
    result =
        hlo::buildScalarOp(builder, op->getLoc(), op, block.getArguments());
  }

  Attribute run(ArrayRef<DenseElementsAttr> operands, int64_t position) {
    if (!result)
      return {};
    values.clear();
    for (auto [argument, operand] : llvm::zip(block.getArguments(), operands))
      values[argument] = withSignedness(
          operand.getValues<Attribute>()[operand.isSplat() ? 0 : position],
          argument.getType());
    for (Operation &op : block)
      if (op.getNumResults() == 1)
        values[op.getResult(0)] = fold(&op);
    Attribute element = values.lookup(result);
    return isa_and_present<IntegerAttr, FloatAttr, ArrayAttr>(element)
               ? withSignedness(element, elementType)
               : Attribute();
  }

private:
  /// Null stands for what arith leaves undefined, such as a division by zero.
  /// The table guards those with a select, which then discards it.
  Attribute fold(Operation *op) {
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return values.lookup(value); });
    if (isa<arith::SelectOp>(op)) {
      auto condition = dyn_cast_if_present<BoolAttr>(operands[0]);
      return condition ? operands[condition.getValue() ? 1 : 2] : Attribute();
    }
    if (llvm::is_contained(operands, Attribute()))
      return {};
    if (isa<complex::CreateOp>(op))
      return ArrayAttr::get(op->getContext(), operands);
    // arith folds only the narrowings that are exact.
    if (auto narrow = dyn_cast<arith::TruncFOp>(op))
      if (isa<Float32Type, Float16Type, BFloat16Type>(narrow.getType()))
        if (auto wide = dyn_cast<FloatAttr>(operands[0]))
          return FloatAttr::get(narrow.getType(), wide.getValueAsDouble());
    SmallVector<OpFoldResult, 1> folded;
    if (failed(op->fold(operands, folded)) || folded.empty())
      return {};
    if (auto value = dyn_cast<Value>(folded[0]))
      return values.lookup(value);
    return cast<Attribute>(folded[0]);
  }

  Type elementType;
  Block block;
  Value result;
  DenseMap<Value, Attribute> values;
};

DenseElementsAttr evaluateElementwise(Operation *op, ShapedType type,
                                      ArrayRef<DenseElementsAttr> operands,
                                      int64_t count) {
  // A bitcast between widths changes the rank, and so is not elementwise.
  for (DenseElementsAttr operand : operands)
    if (operand.getType().getShape() != type.getShape() &&
        (operand.getType().getRank() || isa<mhlo::BitcastConvertOp>(op)))
      return {};
  ScalarProgram program(op);
  SmallVector<Attribute> elements;
  for (int64_t position = 0; position < count; ++position)
    if (!elements.emplace_back(program.run(operands, position)))
      return {};
  return DenseElementsAttr::get(type, elements);
}

using Index = SmallVector<int64_t>;

Attribute elementAt(DenseElementsAttr tensor, const Index &index) {
  SmallVector<uint64_t> position(index.begin(), index.end());
  return tensor.getValues<Attribute>()[position];
}

DenseElementsAttr generate(ShapedType type,
                           function_ref<Attribute(Index)> element) {
  Index strides = computeStrides(type.getShape());
  SmallVector<Attribute> elements;
  for (int64_t position = 0; position < type.getNumElements(); ++position)
    elements.push_back(element(delinearize(position, strides)));
  return DenseElementsAttr::get(type, elements);
}

DenseElementsAttr evaluateMovement(Operation *op, ShapedType type,
                                   ArrayRef<DenseElementsAttr> operands) {
  DenseElementsAttr source = operands.front();
  ArrayRef<int64_t> shape = source.getType().getShape();
  return TypeSwitch<Operation *, DenseElementsAttr>(op)
      .Case([&](mhlo::BroadcastInDimOp op) {
        Index dims = getInts(op.getBroadcastDimensions());
        return generate(type, [&](Index index) {
          Index from;
          for (auto [dim, size] : llvm::zip(dims, shape))
            from.push_back(size == 1 ? 0 : index[dim]);
          return elementAt(source, from);
        });
      })
      .Case([&](mhlo::TransposeOp op) {
        Index inverse = invertPermutationVector(getInts(op.getPermutation()));
        return generate(type, [&](Index index) {
          return elementAt(source, applyPermutation(index, inverse));
        });
      })
      .Case([&](mhlo::ReverseOp op) {
        Index dims = getInts(op.getDimensions());
        return generate(type, [&](Index index) {
          for (int64_t dim : dims)
            index[dim] = shape[dim] - 1 - index[dim];
          return elementAt(source, index);
        });
      })
      .Case([&](mhlo::SliceOp op) {
        Index starts = getInts(op.getStartIndices());
        Index strides = getInts(op.getStrides());
        return generate(type, [&](Index index) {
          for (auto [i, start, stride] : llvm::zip(index, starts, strides))
            i = start + i * stride;
          return elementAt(source, index);
        });
      })
      .Case([&](mhlo::ConcatenateOp op) {
        uint64_t dim = op.getDimension();
        return generate(type, [&](Index index) {
          const DenseElementsAttr *part = operands.begin();
          for (; index[dim] >= part->getType().getDimSize(dim); ++part)
            index[dim] -= part->getType().getDimSize(dim);
          return elementAt(*part, index);
        });
      })
      .Case([&](mhlo::PadOp op) {
        Index lows = getInts(op.getEdgePaddingLow());
        Index gaps = getInts(op.getInteriorPadding());
        return generate(type, [&](Index index) {
          for (auto [i, low, gap, size] : llvm::zip(index, lows, gaps, shape)) {
            if (i < low || (i - low) % (gap + 1) ||
                (i - low) / (gap + 1) >= size)
              return operands[1].getSplatValue<Attribute>();
            i = (i - low) / (gap + 1);
          }
          return elementAt(source, index);
        });
      })
      .Default(DenseElementsAttr());
}

} // namespace

DenseElementsAttr hlo::evaluate(Operation *op,
                                ArrayRef<DenseElementsAttr> operands,
                                int64_t elementLimit) {
  if (op->getNumResults() != 1 || op->getNumRegions() || operands.empty())
    return {};
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (!type || !type.hasStaticShape() || !type.getNumElements() ||
      !isa<IntegerType, FloatType, ComplexType>(type.getElementType()))
    return {};

  if (auto query = dyn_cast<mhlo::GetDimensionSizeOp>(op)) {
    auto source = dyn_cast<RankedTensorType>(query.getOperand().getType());
    int64_t size = source ? source.getDimSize(query.getDimension()) : -1;
    return llvm::isUInt<31>(size) ? DenseElementsAttr::get(type, int32_t(size))
                                  : DenseElementsAttr();
  }

  for (auto [value, operand] : llvm::zip_equal(operands, op->getOperands()))
    if (!value || value.getType() != operand.getType() ||
        value.getElementType().isIndex())
      return {};
  bool allSplat = llvm::all_of(operands, [](DenseElementsAttr operand) {
    return operand.isSplat() && !operand.empty();
  });
  if (allSplat && isa<mhlo::BroadcastInDimOp, mhlo::BroadcastOp, mhlo::SliceOp,
                      mhlo::TransposeOp, mhlo::ReverseOp, mhlo::ReshapeOp>(op))
    return DenseElementsAttr(operands[0]).resizeSplat(type);

  bool isElementwise = hasScalarForm(op);
  if (allSplat && isElementwise)
    return evaluateElementwise(op, type, operands, 1);
  if (type.getNumElements() > elementLimit)
    return {};
  if (isElementwise)
    return evaluateElementwise(op, type, operands, type.getNumElements());
  if (isa<mhlo::ReshapeOp>(op))
    return DenseElementsAttr(operands[0]).reshape(type);
  return evaluateMovement(op, type, operands);
}
