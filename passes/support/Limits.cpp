#include "passes/support/Limits.h"

using namespace mlir;

static constexpr int64_t kMostRank = 64;
static constexpr int kMostRegionDepth = 128;

Value hlo::buildHasFewElements(OpBuilder &builder, Location loc,
                               ArrayRef<OpFoldResult> sizes) {
  ImplicitLocOpBuilder b(loc, builder);
  auto constant = [&](double value) {
    return b.createOrFold<arith::ConstantOp>(b.getF32FloatAttr(value));
  };
  // Floats do not wrap.
  double known = 1;
  Value product;
  for (OpFoldResult size : sizes) {
    if (std::optional<int64_t> value = getConstantIntValue(size)) {
      known *= std::max<uint64_t>(*value, 1);
      continue;
    }
    Value bits =
        arith::IndexCastOp::create(b, b.getI64Type(), cast<Value>(size));
    Value factor = arith::MaxNumFOp::create(
        b, arith::UIToFPOp::create(b, b.getF32Type(), bits), constant(1));
    product = product ? arith::MulFOp::create(b, product, factor) : factor;
  }
  return b.createOrFold<arith::CmpFOp>(arith::CmpFPredicate::OLE,
                                       product ? product : constant(1),
                                       constant(kMostElements / known));
}

static LogicalResult checkType(Type type, Location loc) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped || !shaped.hasRank())
    return success();
  if (shaped.getRank() > kMostRank)
    return emitError(loc) << "a value has the rank " << shaped.getRank()
                          << "; the most is " << kMostRank;
  // Strides must not overflow either, so an empty dimension is no excuse.
  int64_t count = 1;
  for (int64_t size : shaped.getShape())
    if (size > 0 &&
        (llvm::MulOverflow(count, size, count) || count > hlo::kMostElements))
      return emitError(loc)
             << type << " has too many elements; the most is 2^48";
  return success();
}

static LogicalResult checkOpLimits(Operation *op, int depth,
                                   DenseSet<Type> &seen) {
  auto checkTypes = [&](TypeRange types) {
    return success(llvm::all_of(types, [&](Type type) {
      return !seen.insert(type).second ||
             succeeded(checkType(type, op->getLoc()));
    }));
  };
  if (depth > kMostRegionDepth)
    return emitError(op->getLoc())
           << "regions are nested more than " << kMostRegionDepth << " deep";
  if (failed(checkTypes(op->getResultTypes())))
    return failure();
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      if (failed(checkTypes(block.getArgumentTypes())))
        return failure();
      for (Operation &inner : block)
        if (failed(checkOpLimits(&inner, depth + 1, seen)))
          return failure();
    }
  }
  return success();
}

LogicalResult hlo::checkLimits(ModuleOp module) {
  DenseSet<Type> seen;
  return checkOpLimits(module, 0, seen);
}
