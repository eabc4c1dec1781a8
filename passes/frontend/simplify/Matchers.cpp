// What the rules share.

#include "passes/frontend/simplify/Rules.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "passes/frontend/simplify/Passes.h"

using namespace mlir;

std::optional<SmallVector<int64_t>> hlo::matchIntegers(Value value) {
  DenseIntElementsAttr list;
  if (!matchPattern(value, m_Constant(&list)) || list.size() > kFoldLimit)
    return std::nullopt;
  Type type = list.getElementType();
  bool isUnsigned = type.isUnsignedInteger() || type.isInteger(1);
  return llvm::map_to_vector(list, [&](const APInt &value) -> int64_t {
    return isUnsigned ? value.getLimitedValue(INT64_MAX) : value.getSExtValue();
  });
}

Attribute hlo::matchSplat(Value value) {
  while (isa_and_present<mhlo::BroadcastInDimOp, mhlo::DynamicBroadcastInDimOp,
                         mhlo::BroadcastOp>(value.getDefiningOp()) &&
         !isAnnotated(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  SplatElementsAttr splat;
  // A quantized constant holds its storage type, which is not its value.
  if (!matchPattern(value, m_Constant(&splat)) ||
      splat.getType() != value.getType() || splat.empty())
    return {};
  return splat.getSplatValue<Attribute>();
}

void hlo::replaceWithCasts(RewriterBase &rewriter, Operation *op,
                           ValueRange values) {
  SmallVector<Value> replacements(values);
  for (auto [value, type] : llvm::zip_equal(replacements, op->getResultTypes()))
    if (value.getType() != type)
      value = tensor::CastOp::create(rewriter, op->getLoc(), type, value);
  rewriter.replaceOp(op, replacements);
}
