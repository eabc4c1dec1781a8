#include "passes/linalg/Reducer.h"

#include "dialects/mhlo/MhloOps.h"
#include "passes/fusion/BlockedAccumulator.h"
#include "passes/linalg/Regions.h"
#include "passes/linalg/scalar/ScalarOps.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;
using kernel::kBlockLength;

bool lowering::mayExceed(ArrayRef<Index> lengths, int64_t limit) {
  uint64_t count = 1;
  for (const Index &length : lengths)
    count = llvm::SaturatingMultiply<uint64_t>(
        count, length.getConstant().value_or(INT64_MAX));
  return std::cmp_greater(count, limit);
}

//===----------------------------------------------------------------------===//
// Bodies
//===----------------------------------------------------------------------===//

/// Whether some op of `body` may round its result.
static bool mayRound(Region &body) {
  auto isInexact = [](Type type) {
    return isa<FloatType, ComplexType>(getElementTypeOrSelf(type));
  };
  return llvm::any_of(body.front(), [&](Operation &op) {
    return llvm::any_of(op.getResultTypes(), isInexact) &&
           !isa<mhlo::AbsOp, mhlo::ConstantOp, mhlo::MaxOp, mhlo::MinOp,
                mhlo::NegOp, mhlo::SelectOp>(op);
  });
}

static Type getWidenedType(Type type) {
  auto tensor = cast<ShapedType>(type);
  return tensor.clone(getAccumulatorType(tensor.getElementType()));
}

static bool isNarrow(Type type) { return getWidenedType(type) != type; }

bool Reducer::shouldWiden(Region &body, ArrayRef<Index> lengths) {
  // XLA rounds each step of a reduction or scan of up to this length.
  constexpr int64_t kMaxNarrowLength = 16;
  return llvm::any_of(body.getArgumentTypes(), isNarrow) &&
         (isSumRegion(body) ||
          (mayRound(body) && mayExceed(lengths, kMaxNarrowLength))) &&
         isScalarRegion(body) &&
         llvm::none_of(
             body.front(),
             llvm::IsaPred<mhlo::BitcastConvertOp, mhlo::StochasticConvertOp>);
}

/// Copies `body` to `widened`, with f32 for each narrower float.
static void cloneWidened(Region &body, Region &widened) {
  IRMapping mapping;
  body.cloneInto(&widened, mapping);
  for (Value argument : widened.getArguments())
    argument.setType(getWidenedType(argument.getType()));
  for (Operation &op : widened.front()) {
    // Constants and values from outside the body keep their types.
    OpBuilder b(&op);
    for (OpOperand &operand : op.getOpOperands())
      if (Value value = operand.get(); isNarrow(value.getType()))
        operand.set(mhlo::ConvertOp::create(
            b, op.getLoc(), getWidenedType(value.getType()), value));
    if (op.getNumOperands() > 0)
      for (Value result : op.getResults())
        result.setType(getWidenedType(result.getType()));
  }
}

bool Reducer::isPlain(Region &body) {
  Value accumulator = body.getArgument(0);
  Operation *combiner =
      body.front().getTerminator()->getOperand(0).getDefiningOp();
  return body.getNumArguments() == 2 && accumulator.hasOneUse() &&
         *accumulator.user_begin() == combiner && isScalarRegion(body) &&
         isa<mhlo::AddOp, mhlo::AndOp, mhlo::MaxOp, mhlo::MinOp, mhlo::MulOp,
             mhlo::OrOp, mhlo::XorOp>(combiner) &&
         !isa<ComplexType>(getElementTypeOrSelf(accumulator));
}

//===----------------------------------------------------------------------===//
// Operands and results
//===----------------------------------------------------------------------===//

Reducer::Reducer(LinalgBuilder &b, Region &body, ValueRange operands,
                 TypeRange originals, ArrayRef<Index> lengths)
    : b(b), body(body),
      isLongAndInexact(mayRound(body) && mayExceed(lengths, 2 * kBlockLength)) {
  if (shouldWiden(body, lengths))
    cloneWidened(body, widenedBody);
  size_t count = operands.size() / 2;
  for (size_t i : llvm::seq(count)) {
    Type element = getArgumentElementType(getBody(), i);
    inputs.push_back(
        b.convert(operands[i], getElementTypeOrSelf(originals[i]), element));
    inits.push_back(buildConvert(b, b.getLoc(), b.extract(operands[count + i]),
                                 getElementTypeOrSelf(originals[count + i]),
                                 element));
  }
}

bool Reducer::needsBlocks() const { return isLongAndInexact && !isPlain(body); }

Values Reducer::fill(ArrayRef<Index> sizes) {
  return llvm::map_to_vector<2>(
      inits, [&](Value init) { return b.fill(sizes, init); });
}

Values Reducer::combine(ValueRange accumulators, ValueRange elements) {
  Values arguments = accumulators;
  llvm::append_range(arguments, elements);
  return inlineRegion(b, getBody(), arguments);
}

Values Reducer::finish(Values results) {
  for (auto [i, result] : llvm::enumerate(results))
    result = b.convert(result, getArgumentElementType(getBody(), i),
                       getArgumentElementType(body, i));
  return results;
}

//===----------------------------------------------------------------------===//
// Trees of blocks
//===----------------------------------------------------------------------===//

/// A loop with an accumulator of its own, which advances along `axis` by
/// `stride` elements.
struct Reducer::Level {
  size_t axis;
  Index size;
  int64_t stride;
  /// Whether it covers the whole axis, rather than one block.
  bool isOutermost;
};

/// A body need not have an identity, so each level starts from its first term.
Values Reducer::foldLevels(ArrayRef<Level> levels, const Indices &origin,
                           function_ref<Values(Indices)> getElements,
                           Expr usesInits) {
  const Level &level = levels.front();
  Index count = level.size.ceilDiv(level.stride);
  if (!level.isOutermost)
    count = (level.size % (level.stride * kBlockLength)).is(0)
                ? kBlockLength
                : (level.size - origin[level.axis])
                      .ceilDiv(level.stride)
                      .min(kBlockLength);
  auto getPosition = [&](const Index &step) {
    Indices position = origin;
    position[level.axis] = position[level.axis] + step * level.stride;
    return position;
  };
  if (levels.size() == 1) {
    Values first = getElements(origin);
    if (!matchPattern(usesInits.getValue(), m_Zero()))
      first = b.when(usesInits, [&] { return combine(inits, first); }, first);
    return b.loop(count - 1, first, [&](Index step, ValueRange total) {
      return combine(total, getElements(getPosition(step + 1)));
    });
  }
  return b.loop(count, inits, [&](Index step, ValueRange total) {
    Values partial = foldLevels(levels.drop_front(), getPosition(step),
                                getElements, usesInits & b.equal(step, 0));
    return b.when(
        b.less(0, step), [&] { return combine(total, partial); }, partial);
  });
}

Values Reducer::fold(ArrayRef<Index> sizes,
                     function_ref<Values(Indices)> getElements,
                     Value usesInits) {
  if (!mayExceed(sizes, 0))
    return inits;
  if (!isLongAndInexact && !usesInits)
    return b.loopNest(sizes, inits, [&](Indices position, ValueRange total) {
      return combine(total, getElements(std::move(position)));
    });

  SmallVector<Level> levels;
  Expr hasElements = b.boolean(true);
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (size.is(1) && (!levels.empty() || axis + 1 < sizes.size()))
      continue;
    if (!size.getConstant())
      hasElements = hasElements & b.less(0, size);
    int64_t stride = 1;
    for (int64_t depth = 1;
         isLongAndInexact && depth < kernel::kDynamicLevelCount &&
         mayExceed(size, 2 * kBlockLength * stride);
         ++depth)
      stride *= kBlockLength;
    for (int64_t inner = stride; inner > 0; inner /= kBlockLength)
      levels.push_back({axis, size, inner, inner == stride});
  }
  auto foldAll = [&] {
    return foldLevels(levels, Indices(sizes.size()), getElements,
                      usesInits ? b.expr(usesInits) : b.boolean(true));
  };
  return b.when(hasElements, foldAll, inits);
}
