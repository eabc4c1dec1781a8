// A pass plugin that adds a pattern of its own to the ROCDL lowering: where the
// program allows it, f32 division becomes the chip's one-instruction
// reciprocal.
//
//   mlir-opt --load-pass-plugin=FastDividePlugin.so kernels.mlir
//     --pass-pipeline='builtin.module(fast-divide-to-rocdl{chip=gfx942})'

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "passes/target/gpu_common/ModulePass.h"
#include "passes/target/rocdl/Lowering.h"

using namespace mlir;
using namespace mlir::hlo;

namespace {
/// x / y = x * rcp(y)
struct DivideByReciprocal final : ConvertOpToLLVMPattern<arith::DivFOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(arith::DivFOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.getType().isF32() ||
        !bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::arcp))
      return rewriter.notifyMatchFailure(op, "needs f32 and the flag arcp");
    Value reciprocal = ROCDL::ROCDLRcp::create(rewriter, op.getLoc(),
                                               op.getType(), adaptor.getRhs());
    rewriter.replaceOpWithNewOp<LLVM::FMulOp>(op, adaptor.getLhs(), reciprocal);
    return success();
  }
};

struct FastDivideToROCDL {
  static constexpr StringLiteral argument = "fast-divide-to-rocdl";
  static constexpr StringLiteral description =
      "gpu-to-rocdl, with division by the hardware's reciprocal";
  static constexpr auto insertDialects = rocdl::insertROCDLDependentDialects;

  static LogicalResult run(ModuleOp root, const rocdl::Options &options) {
    return rocdl::lowerToROCDL(
        root, options,
        [](const rocdl::Target &, LLVMTypeConverter &converter,
           RewritePatternSet &patterns, ConversionTarget &) {
          patterns.add<DivideByReciprocal>(converter, /*benefit=*/3);
        });
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "FastDivide", "0.1", [] {
            registerPass([] {
              return std::make_unique<device::ModulePass<FastDivideToROCDL>>(
                  rocdl::Options());
            });
          }};
}
