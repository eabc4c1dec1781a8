// Scales and indices reach their elements by broadcasts and reshapes, which
// fuse into the product.

#include "passes/frontend/portable/ScaledDot.h"

#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace {
/// Rewrites one operand of a product by its entry in a configuration.
class DotOperandExpander {
public:
  DotOperandExpander(Operation *dot, Type element)
      : dot(dot), element(element), b(dot->getLoc(), dot) {}

  /// `(operand - zero point) * scale`, with those of each element's block.
  FailureOr<Value> dequantize(Value operand, DictionaryAttr config) {
    FailureOr<Value> scale = spreadBlocks(operand, config, "scale_idx");
    if (failed(scale))
      return failure();
    if (config.contains("zero_idx")) {
      FailureOr<Value> zero = spreadBlocks(operand, config, "zero_idx");
      if (failed(zero))
        return failure();
      operand = SubtractOp::create(b, operand, *zero);
    }
    return Value(MulOp::create(b, operand, *scale));
  }

  /// Puts each element at its index in a group of `block_size`, among zeros.
  FailureOr<Value> densify(Value operand, DictionaryAttr config) {
    RankedTensorType type = getType(operand);
    Value indices = getOperand(config, "idx");
    int64_t dim = getInteger(config.get("dimension")),
            stride = getInteger(config.get("stride")),
            groupSize = getInteger(config.get("block_size"));
    if (!indices || getType(indices).getShape() != type.getShape() ||
        getInteger(config.get("num_non_zero")) != 1 || dim < 0 ||
        dim >= type.getRank() || stride < 1 || groupSize < 1 ||
        type.getDimSize(dim) % stride ||
        !hlo::countElements({type.getNumElements(), groupSize}))
      return dot->emitOpError("has the sparsity ")
             << config << ", which is not 1:m sparsity of " << type;

    int64_t size = type.getDimSize(dim);
    auto repeat = [&](Value value) {
      return repeatDimension(value, dim, {size / stride, groupSize, stride, 1});
    };
    indices = repeat(convert(indices, b.getI64Type()));
    operand = repeat(operand);
    Value slots = IotaOp::create(b, indices.getType(), dim + 1);
    Value isStored =
        CompareOp::create(b, indices, slots, ComparisonDirection::EQ);
    Value zeros =
        ConstantOp::create(b, DenseElementsAttr::get(getType(isStored), false));
    return reshapeDimension(
        SelectOp::create(b, isStored, operand, convert(zeros, element)), type,
        dim, size * groupSize);
  }

  Value convert(Value value, Type to) {
    return ConvertOp::create(b, getType(value).clone(to), value);
  }

private:
  static RankedTensorType getType(Value value) {
    return cast<RankedTensorType>(value.getType());
  }

  /// -1 for anything but an integer.
  static int64_t getInteger(Attribute value) {
    auto integer = dyn_cast_if_present<IntegerAttr>(value);
    return integer ? integer.getValue().trySExtValue().value_or(-1) : -1;
  }

  Value getOperand(DictionaryAttr config, StringRef key) {
    uint64_t index = getInteger(config.get(key));
    return index < dot->getNumOperands() ? dot->getOperand(index) : Value();
  }

  /// `value` in the shape of `like`, with `sizes` in place of dimension `dim`.
  Value reshapeDimension(Value value, RankedTensorType like, int64_t dim,
                         ArrayRef<int64_t> sizes) {
    auto shape = llvm::to_vector(like.getShape());
    shape.insert(shape.erase(&shape[dim]), sizes.begin(), sizes.end());
    return ReshapeOp::create(b, getType(value).clone(shape), value);
  }

  /// Splits dimension `dim` into `sizes[0]` and `sizes[2]`, and broadcasts to
  /// all four `sizes`.
  Value repeatDimension(Value value, int64_t dim,
                        std::array<int64_t, 4> sizes) {
    value = reshapeDimension(value, getType(value), dim,
                             {sizes[0], 1, sizes[2], 1});
    auto shape = llvm::to_vector(getType(value).getShape());
    llvm::copy(sizes, &shape[dim]);
    return BroadcastInDimOp::create(
        b, getType(value).clone(shape), value,
        llvm::to_vector(llvm::seq<int64_t>(shape.size())));
  }

  Value takePrefix(Value value, int64_t dim, int64_t size) {
    auto limits = llvm::to_vector(getType(value).getShape());
    limits[dim] = size;
    return SliceOp::create(b, value, SmallVector<int64_t>(limits.size(), 0),
                           limits, SmallVector<int64_t>(limits.size(), 1));
  }

  /// The operand that `key` names, with each entry repeated over its block. A
  /// block is chunks of `step` elements that start `stride` apart.
  FailureOr<Value> spreadBlocks(Value operand, DictionaryAttr config,
                                StringRef key) {
    RankedTensorType type = getType(operand);
    auto fail = [&] {
      return dot->emitOpError("has the block scaling ")
             << config << ", whose " << key << " does not fit " << type;
    };
    Value blocks = getOperand(config, key);
    if (!blocks || getType(blocks).getRank() != type.getRank())
      return fail();
    blocks = convert(blocks, element);
    if (!type.getNumElements())
      return operand;
    for (int64_t dim = 0; dim < type.getRank(); ++dim) {
      auto getEntry = [&](StringRef name, int64_t otherwise) {
        auto list = config.getAs<ArrayAttr>(name);
        int64_t entry =
            list && dim < std::ssize(list) ? getInteger(list[dim]) : 0;
        return entry ? entry : otherwise;
      };
      RankedTensorType before = getType(blocks);
      int64_t size = type.getDimSize(dim), count = before.getDimSize(dim);
      int64_t blockSize = getEntry("block_sizes", count ? size / count : 0);
      int64_t step = getEntry("steps", blockSize);
      int64_t stride = getEntry("strides", step);
      if (blockSize < 1 || step < 1 || stride < step || blockSize % step ||
          stride % step)
        return fail();
      int64_t chunkCount = blockSize / step, interleaved = stride / step;
      int64_t superblockCount = llvm::divideCeilSigned(
          llvm::divideCeilSigned(size, stride), chunkCount);
      if (interleaved > count / superblockCount ||
          !hlo::countElements({before.getNumElements(), blockSize}))
        return fail();
      blocks = takePrefix(blocks, dim, superblockCount * interleaved);
      blocks = repeatDimension(
          blocks, dim, {superblockCount, chunkCount, interleaved, step});
      blocks = reshapeDimension(blocks, before, dim,
                                superblockCount * chunkCount * stride);
      blocks = takePrefix(blocks, dim, size);
    }
    return blocks;
  }

  Operation *dot;
  Type element;
  ImplicitLocOpBuilder b;
};
} // namespace

/// The result's element type, or f32 if that would round scaled values more.
static Type getDequantizedType(Operation *dot) {
  Type result = getElementTypeOrSelf(dot->getResult(0));
  bool hasFloats = llvm::any_of(dot->getOperandTypes(), [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  });
  return hasFloats && !result.isF64() && !isa<ComplexType>(result)
             ? Float32Type::get(dot->getContext())
             : result;
}

LogicalResult hlo::expandScaledDot(Operation *dot) {
  auto scaling = dot->getAttrOfType<DictionaryAttr>("block_scaling_config");
  auto sparsity = dot->getAttrOfType<DictionaryAttr>("sparsity_config");
  if (!scaling && !sparsity)
    return success();
  auto isStaticTensor = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && hlo::countElements(tensor.getShape());
  };
  if (dot->getNumOperands() < 2 || dot->getNumResults() != 1 ||
      !llvm::all_of(dot->getOperandTypes(), isStaticTensor))
    return dot->emitOpError("with block scaling or sparsity needs one result "
                            "and operands of static shapes, but has ")
           << dot->getOperandTypes();

  Type element = getDequantizedType(dot);
  DotOperandExpander expander(dot, element);
  SmallVector<Value> operands;
  for (auto [index, side] : llvm::enumerate(std::array{"lhs", "rhs"})) {
    auto getConfig = [&](DictionaryAttr both) {
      return both ? both.getAs<DictionaryAttr>(side) : DictionaryAttr();
    };
    FailureOr<Value> operand =
        expander.convert(dot->getOperand(index), element);
    if (DictionaryAttr config = getConfig(scaling))
      operand = expander.dequantize(*operand, config);
    if (DictionaryAttr config = getConfig(sparsity);
        config && succeeded(operand))
      operand = expander.densify(*operand, config);
    if (failed(operand))
      return failure();
    operands.push_back(*operand);
  }
  dot->setOperands(operands);
  return success();
}
