#include "passes/linalg/library/SortKeys.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/support/RuntimeCall.h"

using namespace mlir;
using namespace mlir::hlo;

/// isnan(tested) ? replacement : integer
static Value replaceIfNan(ImplicitLocOpBuilder &b, Value tested,
                          const APInt &replacement, Value integer) {
  Value isNan =
      mhlo::CompareOp::create(b, tested, tested, mhlo::ComparisonDirection::NE);
  Value constant = mhlo::ConstantOp::create(
      b,
      DenseElementsAttr::get(cast<ShapedType>(integer.getType()), replacement));
  return mhlo::SelectOp::create(b, isNan, constant, integer);
}

/// The key of the 0-D tensor `key.value`.
static Value buildScalarKey(ImplicitLocOpBuilder &b, SortKey key) {
  Type element = getElementTypeOrSelf(key.value);
  unsigned width = std::max(32u, element.getIntOrFloatBitWidth());
  auto type = RankedTensorType::get({}, b.getIntegerType(width));
  auto constant = [&](const APInt &number) -> Value {
    return mhlo::ConstantOp::create(b, DenseElementsAttr::get(type, number));
  };

  Value result;
  if (auto real = dyn_cast<FloatType>(element)) {
    // A conversion would change the bits of a NaN, and so their order.
    bool usesOwnBits = real.getWidth() % 8 == 0 && hasNegativeZero(real);
    unsigned ownWidth = usesOwnBits ? real.getWidth() : 32;
    Value bits = mhlo::BitcastConvertOp::create(
        b, type.clone(b.getIntegerType(ownWidth)),
        usesOwnBits ? key.value
                    : convertElements(b, key.value, b.getF32Type()));
    bits = convertElements(b, bits, type.getElementType());
    // A float is a sign and a magnitude. Negating the magnitude makes the zeros
    // equal; complementing it keeps them apart.
    Value magnitude = mhlo::AndOp::create(
        b, bits, constant(APInt::getLowBitsSet(width, ownWidth - 1)));
    Value sign = mhlo::ShiftRightArithmeticOp::create(
        b, bits, constant(APInt(width, width - 1)));
    result = mhlo::XorOp::create(b, magnitude, sign);
    if (!key.totalOrder) {
      result = mhlo::SubtractOp::create(b, result, sign);
      result =
          replaceIfNan(b, key.value, APInt::getSignedMaxValue(width), result);
    }
  } else if (element.isUnsignedInteger(width)) {
    result = mhlo::XorOp::create(
        b, mhlo::BitcastConvertOp::create(b, type, key.value),
        constant(APInt::getSignedMinValue(width)));
  } else {
    result = convertElements(b, key.value, type.getElementType());
  }
  return key.descending ? mhlo::NotOp::create(b, result) : result;
}

/// An mhlo.map whose body `buildBody` makes from the elements.
static Value buildMap(ImplicitLocOpBuilder &b, ValueRange inputs,
                      function_ref<Value(ValueRange)> buildBody) {
  auto body = std::make_unique<Block>();
  for (Value input : inputs)
    body->addArgument(RankedTensorType::get({}, getElementTypeOrSelf(input)),
                      b.getLoc());
  Value result;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(body.get());
    result = buildBody(body->getArguments());
    mhlo::ReturnOp::create(b, result);
  }
  auto type = cast<ShapedType>(inputs.front().getType());
  auto map = mhlo::MapOp::create(
      b, type.clone(getElementTypeOrSelf(result)), inputs,
      b.getI64TensorAttr(llvm::to_vector(llvm::seq(type.getRank()))));
  map.getComputation().push_back(body.release());
  return map;
}

Value hlo::buildIntegerKeys(ImplicitLocOpBuilder &b, SortKey key) {
  return buildMap(b, key.value, [&](ValueRange elements) {
    return buildScalarKey(b, {elements[0], key.descending, key.totalOrder});
  });
}

Value hlo::buildIntegerKeys(ImplicitLocOpBuilder &b, mhlo::SortOp sort,
                            ArrayRef<SortKey> keys) {
  SortKey key = keys.back();
  SmallVector<Value> nanKeys;
  for (const SortKey &earlier : keys.drop_back())
    if (earlier.isPartialOrder())
      nanKeys.push_back(earlier.value);

  Block &comparator = sort.getComparator().front();
  DenseSet<Value> needed = {key.value};
  needed.insert_range(nanKeys);
  SmallVector<Operation *> steps;
  for (Operation &op : llvm::reverse(comparator.without_terminator())) {
    if (op.getNumResults() != 1 || !needed.contains(op.getResult(0)))
      continue;
    needed.insert_range(op.getOperands());
    steps.push_back(&op);
  }

  SmallVector<Value> inputs, arguments;
  for (auto [i, input] : llvm::enumerate(sort.getInputs())) {
    Value argument = comparator.getArgument(2 * i);
    // The first input gives the shape even to a key that is constant.
    if (i == 0 || needed.contains(argument)) {
      inputs.push_back(input);
      arguments.push_back(argument);
    }
  }
  return buildMap(b, inputs, [&](ValueRange elements) {
    IRMapping mapping;
    mapping.map(arguments, elements);
    for (Operation *op : llvm::reverse(steps))
      b.clone(*op, mapping);
    key.value = mapping.lookupOrDefault(key.value);
    Value result = buildScalarKey(b, key);
    // A NaN equals nothing, so the comparator never reaches the keys after it.
    APInt zero(getElementTypeOrSelf(result).getIntOrFloatBitWidth(), 0);
    for (Value earlier : nanKeys)
      result = replaceIfNan(b, mapping.lookupOrDefault(earlier), zero, result);
    return result;
  });
}
