// Rules of factorizations, transforms, normalization and random numbers.

#include "dialects/hlo/rules/Rules.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rules;

static LogicalResult checkSquare(OpView &op) {
  ArrayRef<int64_t> shape = op.operand(0).getShape();
  if (shape.size() < 2 || !agree(shape.end()[-2], shape.back()))
    return op.fail("needs square matrices, but has {}", op.operand(0));
  return success();
}

static LogicalResult inferLike(OpView &op, Type type) {
  return op.infer(getShape(type), getElementLike(op, type, op.inferred.size()));
}

static LogicalResult cholesky(OpView &op) {
  return failed(checkSquare(op)) ? failure() // C2, C3
                                 : inferLike(op, op.operand(0));
}

static LogicalResult triangularSolve(OpView &op) {
  if (failed(checkSameElements(op, op.operands)) || failed(checkSquare(op)))
    return failure(); // C1, C2
  if (op.getEnum<Transpose>("transpose_a") == Transpose::TRANSPOSE_INVALID)
    return op.fail("needs NO_TRANSPOSE, TRANSPOSE or ADJOINT in transpose_a");
  Ints expected(op.operand(0).getShape());
  expected.end()[op.getFlag("left_side") ? -1 : -2] = dynamic;
  // lmhlo has never related the sizes of its matrices, and programs rely on it.
  if (op.isOnBuffers())
    expected.end()[-1] = expected.end()[-2] = dynamic;
  if (!llvm::equal(op.operand(1).getShape(), expected, agree)) // C3
    return op.fail("needs b of shape {}, but has {}", expected,
                   op.operand(1).getShape());
  return inferLike(op, op.operand(1));
}

static LogicalResult fft(OpView &op) {
  auto kind = op.getEnum<FftType>("fft_type");
  Ints lengths = op.getList("fft_length");
  Shape shape = getShape(op.operand(0));
  Type element = getElement(op.operand(0));
  if (lengths.empty() || lengths.size() > std::min<size_t>(shape.size(), 3) ||
      *llvm::min_element(lengths) < 0) // C1, C3
    return op.fail("needs 1 to 3 lengths, within a rank of {}, but has {}",
                   shape.size(), lengths);
  if (kind == FftType::RFFT ? !isa<Float32Type, Float64Type>(element)
                            : !isa<ComplexType>(element)) // C2
    return op.fail("cannot apply {} to elements of {}", stringifyEnum(kind),
                   element);
  if (kind == FftType::FFT || kind == FftType::IFFT)
    return op.infer(op.operand(0));

  Ints from = lengths, to = lengths; // C4, C5
  int64_t &halved = (kind == FftType::RFFT ? to : from).back();
  halved = halved ? halved / 2 + 1 : 0;
  if (!llvm::equal(op.operand(0).getShape().take_back(from.size()), from,
                   agree))
    return op.fail("needs last dimensions of {}, but has {}", from,
                   op.operand(0));
  shape.back() = to.back();
  return op.infer(shape, kind == FftType::RFFT
                             ? ComplexType::get(element)
                             : cast<ComplexType>(element).getElementType());
}

/// Checks the operands of a batch norm, of which those that are not vectors
/// have indices in `whole`. Infers the first result, and `vectors` more.
static LogicalResult inferBatchNorm(OpView &op, ArrayRef<int64_t> whole,
                                    int vectors) {
  Shape shape = getShape(op.operand(0));
  int64_t dim = op.getInt("feature_index");
  if (failed(checkDim(op, "feature_index", dim, shape.size())) || // C1
      failed(checkSameElements(op, op.operands)))                 // C2
    return failure();
  Type element = getElement(op.operand(0));
  SmallVector<Type> features = {op.getTensor(shape[dim], element)};
  features.append(dropDims(op.operands, whole));
  auto tensors =
      llvm::map_to_vector(whole, [&](int64_t i) { return op.operands[i]; });
  FailureOr<Type> vector = mergeShapes(op, features, element);
  if (failed(vector) || failed(mergeShapes(op, tensors, element)))
    return failure();
  (void)inferLike(op, op.operand(0));
  for (int i = 0; i < vectors; ++i)
    (void)inferLike(op, *vector);
  return success();
}

static LogicalResult rng(OpView &op) {
  Type element = getElement(op.operand(0));
  if (failed(checkSameElements(op, {op.operands[0], op.operands[1]}))) // C1
    return failure();
  if (op.getEnum<RngDistribution>("rng_distribution") ==
          RngDistribution::NORMAL &&
      !isa<FloatType>(element)) // C2
    return op.fail("needs floats for NORMAL, but has {}", element);
  FailureOr<Shape> shape = getShapeOperand(op, 2); // C3
  return failed(shape) ? failure() : op.infer(*shape, element);
}

static LogicalResult rngBitGenerator(OpView &op) {
  if (!op.result(1).hasStaticShape())
    return op.fail("needs a static output, but has {}", op.result(1));
  op.inferred = {op.operands[0], op.results[1]}; // C1
  return success();
}

static Type getUnsigned(OpView &op, unsigned width) {
  return IntegerType::get(op.getContext(), width, IntegerType::Unsigned);
}

/// The syntax has no place for a less exact type.
static LogicalResult rngState(OpView &op) {
  Type state = op.getTensor(Extent(2), getUnsigned(op, 64));
  if (op.exists() && op.results[0] != state)
    return op.fail("needs a result of {}, but has {}", state, op.results[0]);
  return op.infer(state);
}

static LogicalResult unpack(OpView &op) {
  Shape shape = getShape(op.operand(0));
  if (shape.empty() || !getElement(op.operand(0)).isInteger(32))
    return op.fail("needs rows of 32-bit words, but has {}", op.operand(0));
  if (int64_t words = shape.back().getLimit(); words != dynamic) {
    FailureOr<int64_t> size =
        narrow(op, DoubleWidth(words) * (op.getFlag("is_16bits") ? 2 : 4),
               shape.size() - 1);
    if (failed(size))
      return failure();
    shape.back() = shape.back().withLimit(*size);
  }
  if (op.getFlag("transpose_output"))
    std::reverse(shape.begin(), shape.end());
  return op.infer(shape, BFloat16Type::get(op.getContext()));
}

void rules::addNumericRules(RuleTable &table) {
  table.add({"batch_norm_grad"},
            [](OpView &op) { return inferBatchNorm(op, {0, 4}, 2); });
  table.add({"batch_norm_inference"},
            [](OpView &op) { return inferBatchNorm(op, {0}, 0); });
  table.add({"batch_norm_training"},
            [](OpView &op) { return inferBatchNorm(op, {0}, 2); });
  table.add({"cholesky"}, cholesky);
  table.add({"dequantize"}, unpack);
  table.add({"fft"}, fft);
  table.add({"partition_id", "replica_id"},
            [](OpView &op) { return op.infer({}, getUnsigned(op, 32)); });
  table.add({"rng"}, rng);
  table.add({"triangular_solve"}, triangularSolve);
  table.add({"xla.rng_get_and_update_state"}, rngState);
  table.addChecked({"rng_bit_generator"}, rngBitGenerator);
}
