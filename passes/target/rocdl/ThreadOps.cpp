// How AMD chips move values between lanes, and tell a thread its place.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "passes/target/rocdl/Patterns.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;

Value AmdSubgroup::shuffle(ImplicitLocOpBuilder &b, Value word,
                           Value source) const {
  return LLVM::CallIntrinsicOp::create(
             b, word.getType(), b.getStringAttr("llvm.amdgcn.wave.shuffle"),
             ValueRange{word, source})
      .getResult(0);
}

Value AmdSubgroup::shuffleXor(ImplicitLocOpBuilder &b, Value word,
                              unsigned mask) const {
  auto i32 = [&](unsigned x) -> Value {
    return arith::ConstantIntOp::create(b, x, 32);
  };
  // DPP is cheapest. It can permute within 4 lanes, and mirror 8 or 16.
  constexpr unsigned kRowMirror = 0x140, kHalfRowMirror = 0x141;
  if (mask < 4 || mask == 7 || mask == 15) {
    unsigned control = mask == 15  ? kRowMirror
                       : mask == 7 ? kHalfRowMirror
                                   : mask | (1 ^ mask) << 2 | (2 ^ mask) << 4 |
                                         (3 ^ mask) << 6;
    return ROCDL::DPPUpdateOp::create(b, word.getType(), i32(0), word, control,
                                      /*rowMask=*/15, /*bankMask=*/15,
                                      /*boundCtrl=*/true);
  }
  // The swizzle's fields are an and-mask, an or-mask and a xor-mask.
  if (mask < 32)
    return ROCDL::DsSwizzleOp::create(b, word.getType(), word,
                                      i32(31 | mask << 10));
  Value lane = buildLaneId(b);
  return shuffle(b, word, arith::XOrIOp::create(b, lane, i32(mask)));
}

Value AmdSubgroup::getActiveLanes(ImplicitLocOpBuilder &b, bool) const {
  return ROCDL::BallotOp::create(b, b.getIntegerType(size),
                                 arith::ConstantIntOp::create(b, 1, 1));
}

Value AmdSubgroup::readLane(ImplicitLocOpBuilder &b, Value word, Value source,
                            Value) const {
  return ROCDL::ReadlaneOp::create(b, word.getType(), word, source);
}

/// Reads the hidden kernel arguments, so that no device library is needed.
/// They start with the grid's size as 3 x i32 and the block's as 3 x i16.
static LogicalResult lowerSize(Operation *op, gpu::Dimension dimension,
                               bool ofBlock, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  int axis = static_cast<int>(dimension);
  auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
  if (auto known = !kernel   ? std::nullopt
                   : ofBlock ? kernel.getKnownBlockSize()
                             : kernel.getKnownGridSize()) {
    rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(op, (*known)[axis]);
    return success();
  }
  Type pointer = LLVM::LLVMPointerType::get(b.getContext(), /*constant*/ 4);
  auto hidden = LLVM::CallIntrinsicOp::create(
      b, pointer, b.getStringAttr("llvm.amdgcn.implicitarg.ptr"), ValueRange());
  Value address = LLVM::GEPOp::create(
      b, pointer, b.getI8Type(), hidden.getResult(0),
      ArrayRef<LLVM::GEPArg>{ofBlock ? 12 + 2 * axis : 4 * axis});
  Value size =
      LLVM::LoadOp::create(b, b.getIntegerType(ofBlock ? 16 : 32), address);
  rewriter.replaceOpWithNewOp<arith::IndexCastUIOp>(op, b.getIndexType(), size);
  return success();
}

static LogicalResult lowerBlockDim(gpu::BlockDimOp op, PatternRewriter &b) {
  return lowerSize(op, op.getDimension(), /*ofBlock=*/true, b);
}

static LogicalResult lowerGridDim(gpu::GridDimOp op, PatternRewriter &b) {
  return lowerSize(op, op.getDimension(), /*ofBlock=*/false, b);
}

// These chips have no clusters: each workgroup is one by itself.

static LogicalResult lowerClusterId(gpu::ClusterIdOp op, PatternRewriter &b) {
  b.replaceOpWithNewOp<gpu::BlockIdOp>(op, op.getDimension());
  return success();
}

static LogicalResult lowerClusterDim(gpu::ClusterDimOp op, PatternRewriter &b) {
  b.replaceOpWithNewOp<gpu::GridDimOp>(op, op.getDimension());
  return success();
}

static LogicalResult lowerClusterBlockId(gpu::ClusterBlockIdOp op,
                                         PatternRewriter &b) {
  b.replaceOpWithNewOp<arith::ConstantIndexOp>(op, 0);
  return success();
}

static LogicalResult lowerClusterDimBlocks(gpu::ClusterDimBlocksOp op,
                                           PatternRewriter &b) {
  b.replaceOpWithNewOp<arith::ConstantIndexOp>(op, 1);
  return success();
}

void rocdl::populateGridRewrites(RewritePatternSet &patterns) {
  patterns.add(lowerBlockDim).add(lowerGridDim);
  patterns.add(lowerClusterId).add(lowerClusterDim);
  patterns.add(lowerClusterBlockId).add(lowerClusterDimBlocks);
}
