// Gives mhlo its folders and canonicalization patterns. They come from here, as
// a dialect extension, because they need the table of scalar code.

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/frontend/simplify/Rules.h"

using namespace mlir;

namespace {

struct MhloFolder final : DialectFoldInterface {
  explicit MhloFolder(Dialect *dialect) : DialectFoldInterface(dialect) {}

  LogicalResult fold(Operation *op, ArrayRef<Attribute> operands,
                     SmallVectorImpl<OpFoldResult> &results) const override {
    if (hlo::isAnnotated(op))
      return failure();
    OpFoldResult result = hlo::findEqualValue(op);
    if (!result) {
      auto values = llvm::map_to_vector(operands, [](Attribute operand) {
        return dyn_cast_if_present<DenseElementsAttr>(operand);
      });
      result = hlo::evaluate(op, values, hlo::kFoldLimit);
    }
    if (!result)
      return failure();
    results.push_back(result);
    return success();
  }
};

struct MhloCanonicalizer final : hlo::CanonicalizationInterface {
  explicit MhloCanonicalizer(Dialect *dialect)
      : hlo::CanonicalizationInterface(dialect) {}

  void populate(RewritePatternSet &patterns) const override {
    hlo::populateArithmeticPatterns(patterns);
    hlo::populateControlFlowPatterns(patterns);
    hlo::populateDynamismPatterns(patterns);
    hlo::populateMovementPatterns(patterns);
  }
};

} // namespace

void hlo::registerSimplifyExtensions(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, mhlo::MhloDialect *dialect) {
    context->loadDialect<arith::ArithDialect, complex::ComplexDialect,
                         math::MathDialect, tensor::TensorDialect>();
    dialect->addInterfaces<MhloFolder, MhloCanonicalizer>();
  });
}
