#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "passes/linalg/library/Passes.h"
#include "passes/support/Remarks.h"
#include "passes/support/RuntimeCall.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_FFTTORUNTIMEPASS
#include "passes/linalg/library/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static constexpr size_t kMaxAxes = 3;

static LogicalResult rewriteFft(mhlo::FftOp op, SymbolTable &symbols) {
  auto from = cast<ShapedType>(op.getOperand().getType());
  auto to = cast<ShapedType>(op.getType());
  size_t axes = op.getFftLength().size();
  bool toReal = op.getFftType() == FftType::IRFFT;
  ArrayRef<int64_t> lengths = (toReal ? to : from).getShape().take_back(axes);
  auto isPositive = [](int64_t size) { return size > 0; };
  Type part =
      cast<ComplexType>((toReal ? from : to).getElementType()).getElementType();
  if (axes == 0 || axes > kMaxAxes || !isa<Float32Type, Float64Type>(part) ||
      !llvm::all_of(from.getShape().take_back(axes), isPositive) ||
      !llvm::all_of(to.getShape().take_back(axes), isPositive)) {
    remarkSlowPath(op.getLoc(), "RuntimeFft")
        << "runs as generated loops on the CPU, since the runtime takes only "
           "f32 and f64, and 1 to 3 axes that are static and not empty";
    return success();
  }

  ImplicitLocOpBuilder b(op.getLoc(), op);
  RuntimeCall call(b);
  for (size_t i = axes; i < kMaxAxes; ++i)
    call.addInteger(1);
  for (int64_t length : lengths)
    call.addInteger(length);
  call.addInput(op.getOperand());
  SmallVector<OpFoldResult> sizes = getSizes(b, op.getOperand());
  sizes.back() = b.getIndexAttr(to.getShape().back());
  call.addOutput(sizes, to.getElementType());
  FailureOr<SmallVector<Value>> results =
      call.emit("hlo_" + stringifyFftType(op.getFftType()).lower() +
                    (part.isF32() ? "_f32" : "_f64"),
                symbols);
  if (succeeded(results))
    replaceWithCasts(b, op, *results);
  return results;
}

namespace {
struct FftToRuntime final : hlo::impl::FftToRuntimePassBase<FftToRuntime> {
  void runOnOperation() override {
    SymbolTableCollection tables;
    getOperation().walk([&](mhlo::FftOp op) {
      if (canCallRuntime(op) &&
          failed(rewriteFft(
              op, tables.getSymbolTable(op->getParentOfType<ModuleOp>()))))
        signalPassFailure();
    });
  }
};
} // namespace
