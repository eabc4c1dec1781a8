// Bufferization and deallocation take only structured loops, so branches become
// scf ops again.

#include "dialects/mhlo/MhloOps.h"
#include "passes/frontend/expand/Passes.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_HLOSTRUCTUREBRANCHESPASS
#include "passes/frontend/expand/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

/// A buffer that is never accessed. Deallocation still compares its address.
static Value buildPlaceholder(OpBuilder &builder, Location loc,
                              BaseMemRefType type) {
  Value slot = memref::AllocaOp::create(
      builder, loc,
      MemRefType::get({}, type.getElementType(), AffineMap(),
                      type.getMemorySpace()));
  auto ranked = dyn_cast<MemRefType>(type);
  if (!ranked)
    return memref::CastOp::create(builder, loc, type, slot);
  auto orZero = [&](int64_t value) -> OpFoldResult {
    if (ShapedType::isStatic(value))
      return builder.getIndexAttr(value);
    return arith::ConstantIndexOp::create(builder, loc, 0).getResult();
  };
  auto [strides, offset] = ranked.getStridesAndOffset();
  return memref::ReinterpretCastOp::create(
      builder, loc, ranked, slot, orZero(offset),
      llvm::map_to_vector(ranked.getShape(), orZero),
      llvm::map_to_vector(strides, orZero));
}

namespace {
/// Upstream's transformation fills unused values with poison, which has no
/// buffer and no address.
struct TensorTransformation final : ControlFlowToSCFTransformation {
  Value getUndefValue(Location loc, OpBuilder &builder, Type type) override {
    if (hlo::isToken(type))
      return mhlo::CreateTokenOp::create(builder, loc, type);
    if (auto buffer = dyn_cast<BaseMemRefType>(type);
        buffer && (!buffer.hasRank() || cast<MemRefType>(buffer).isStrided()))
      return buildPlaceholder(builder, loc, buffer);
    auto tensor = dyn_cast<TensorType>(type);
    if (!tensor)
      return ControlFlowToSCFTransformation::getUndefValue(loc, builder, type);
    SmallVector<int64_t> shape;
    if (tensor.hasRank())
      for (int64_t extent : tensor.getShape())
        shape.push_back(ShapedType::isDynamic(extent) ? 0 : extent);
    Value empty =
        tensor::EmptyOp::create(builder, loc, shape, tensor.getElementType());
    return hlo::castShape(builder, loc, empty, type);
  }
};

struct HloStructureBranchesPass final
    : hlo::impl::HloStructureBranchesPassBase<HloStructureBranchesPass> {
  void runOnOperation() override {
    Region &body = getOperation().getBody();
    if (body.empty() || body.hasOneBlock())
      return markAllAnalysesPreserved();
    IRRewriter rewriter(&getContext());
    (void)eraseUnreachableBlocks(rewriter, body);
    TensorTransformation transformation;
    DominanceInfo dominance;
    if (failed(transformCFGToSCF(body, transformation, dominance)))
      signalPassFailure();
  }
};
} // namespace
