// Makes the answers of InferShapedTypeOpInterface visible in the IR.

#include "passes/classic/tensor/Passes.h"
#include "passes/linalg/scalar/TensorExpr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_INFERSHAPEDTYPEMETHODSPASS
#include "passes/classic/tensor/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

static void showComponents(RewriterBase &rewriter, Operation *query,
                           InferShapedTypeOpInterface op) {
  SmallVector<ShapedTypeComponents> components;
  if (failed(op.inferReturnTypeComponents(
          op.getContext(), std::nullopt, op->getOperands(),
          op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
          op->getRegions(), components)))
    return;
  OperationState answer(query->getLoc(), "mhlo_test.return_type_components",
                        query->getOperands(), query->getResultTypes());
  for (auto [index, component] : llvm::enumerate(components)) {
    std::string suffix = std::to_string(index);
    if (component.hasRank())
      answer.addAttribute("dims" + suffix,
                          rewriter.getI64ArrayAttr(component.getDims()));
    if (Type element = component.getElementType())
      answer.addAttribute("element_type" + suffix, TypeAttr::get(element));
  }
  rewriter.replaceOp(query, rewriter.create(answer));
}

static void showShapes(RewriterBase &rewriter, Operation *query,
                       InferShapedTypeOpInterface op) {
  SmallVector<Value> shapes;
  if (failed(op.reifyReturnTypeShapes(rewriter, op->getOperands(), shapes)))
    return;
  if (query->getNumResults() == 1)
    shapes = {shapes[cast<OpResult>(query->getOperand(0)).getResultNumber()]};
  if (shapes.size() != query->getNumResults())
    return;
  for (auto [shape, type] : llvm::zip_equal(shapes, query->getResultTypes())) {
    if (!tensor::CastOp::areCastCompatible(shape.getType(), type))
      return;
    shape = hlo::castShape(rewriter, query->getLoc(), shape, type);
  }
  rewriter.replaceOp(query, shapes);
}

namespace {
struct InferShapedTypeMethodsPass final
    : hlo::impl::InferShapedTypeMethodsPassBase<InferShapedTypeMethodsPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Operation *query) {
      if (query->getNumOperands() != 1)
        return;
      auto op =
          query->getOperand(0).getDefiningOp<InferShapedTypeOpInterface>();
      StringRef name = query->getName().getStringRef();
      rewriter.setInsertionPoint(query);
      if (op && name == "mhlo_test.get_return_type_components")
        showComponents(rewriter, query, op);
      else if (op && name == "mhlo_test.reify_return_type_shapes")
        showShapes(rewriter, query, op);
    });
  }
};
} // namespace
