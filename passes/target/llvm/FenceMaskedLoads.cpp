#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "passes/target/llvm/Passes.h"

using namespace mlir;

/// Floats as large as `type`, as a fence takes nothing else; or null.
static Type getFencedType(Builder &b, VectorType type) {
  Type element = type.getElementType();
  if (element.isF32() || element.isF64())
    return type;
  if (!element.isIntOrFloat() || element.getIntOrFloatBitWidth() % 8)
    return {};
  int64_t bits = type.getNumElements() * element.getIntOrFloatBitWidth();
  for (FloatType part : {b.getF32Type(), b.getF16Type()})
    if (bits % part.getWidth() == 0)
      return VectorType::get(bits / part.getWidth(), part);
  return {};
}

static void fence(LLVM::MaskedLoadOp load) {
  ImplicitLocOpBuilder b(load.getLoc(), load->getNextNode());
  auto type = cast<VectorType>(load.getType());
  Type floats = getFencedType(b, type);
  if (!floats)
    return;
  auto uses = llvm::to_vector(llvm::make_pointer_range(load->getUses()));
  auto fenced = LLVM::CallIntrinsicOp::create(
      b, floats, b.getStringAttr("llvm.arithmetic.fence"),
      b.createOrFold<LLVM::BitcastOp>(floats, load));
  Value same = b.createOrFold<LLVM::BitcastOp>(type, fenced.getResult(0));
  for (OpOperand *use : uses)
    use->set(same);
}

void hlo::fenceMaskedLoads(ModuleOp module) {
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    function.walk(fence);
}
