// What is left of shape computations once the shape dialect is lowered.

#include "dialects/mhlo/MhloOps.h"
#include "passes/frontend/expand/Passes.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_HLOEXPANDSHAPESPASS
#include "passes/frontend/expand/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static bool isUnrankedReshape(mhlo::DynamicReshapeOp reshape) {
  return (!reshape.getType().hasRank() ||
          !reshape.getOperand().getType().hasRank()) &&
         !getElementTypeOrSelf(reshape.getOutputShape()).isUnsignedInteger();
}

static Value buildTensorReshape(OpBuilder &builder, mhlo::DynamicReshapeOp op) {
  // tensor.reshape is ranked exactly if its shape's length is static.
  Type element = op.getType().getElementType();
  int64_t rank = op.getOutputShape().getType().getDimSize(0);
  Type type = UnrankedTensorType::get(element);
  if (ShapedType::isStatic(rank))
    type = RankedTensorType::get(
        SmallVector<int64_t>(rank, ShapedType::kDynamic), element);
  return tensor::ReshapeOp::create(builder, op.getLoc(), type, op.getOperand(),
                                   op.getOutputShape());
}

/// Computes a list of extents one by one, which keeps it out of a kernel.
static void generateInSequence(tensor::GenerateOp op) {
  RankedTensorType type = op.getType();
  if (type.getRank() != 1 || !type.getElementType().isIndex())
    return;
  IRRewriter rewriter(op);
  Location loc = op.getLoc();
  auto buildExtent = [&](Value position) {
    Block &body = op.getBody().front();
    IRMapping mapping;
    mapping.map(body.getArgument(0), position);
    for (Operation &step : body.without_terminator())
      rewriter.clone(step, mapping);
    return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
  };
  auto buildIndex = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(rewriter, loc, value);
  };

  if (type.hasStaticShape()) {
    constexpr int64_t largestRank = 64;
    if (type.getNumElements() > largestRank)
      return;
    SmallVector<Value> extents;
    for (int64_t position : llvm::seq(type.getNumElements()))
      extents.push_back(buildExtent(buildIndex(position)));
    rewriter.replaceOpWithNewOp<tensor::FromElementsOp>(op, type, extents);
    return;
  }
  Value empty =
      tensor::EmptyOp::create(rewriter, loc, type, op.getDynamicExtents());
  auto step = [&](OpBuilder &, Location, Value position, ValueRange list) {
    Value next = tensor::InsertOp::create(rewriter, loc, buildExtent(position),
                                          list.front(), position);
    scf::YieldOp::create(rewriter, loc, next);
  };
  rewriter.replaceOpWithNewOp<scf::ForOp>(op, buildIndex(0),
                                          op.getDynamicExtents().front(),
                                          buildIndex(1), empty, step);
}

namespace {
struct HloExpandShapesPass final
    : hlo::impl::HloExpandShapesPassBase<HloExpandShapesPass> {
  void runOnOperation() override {
    getOperation().walk([](mhlo::DynamicReshapeOp op) {
      if (!isUnrankedReshape(op))
        return;
      OpBuilder builder(op);
      op.replaceAllUsesWith(castShape(
          builder, op.getLoc(), buildTensorReshape(builder, op), op.getType()));
      op.erase();
    });
    getOperation().walk(generateInSequence);
  }
};
} // namespace
