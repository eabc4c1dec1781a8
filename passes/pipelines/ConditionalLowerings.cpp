#include "passes/pipelines/ConditionalLowerings.h"

#include "mlir/Conversion/ShapeToStandard/ShapeToStandard.h"
#include "mlir/Dialect/Shape/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"
#include "passes/classic/tensor/Passes.h"
#include "passes/frontend/expand/Passes.h"
#include "passes/pipelines/Stages.h"
#include "passes/support/Conditional.h"
#include "passes/support/UserAttributes.h"

using namespace mlir;

static bool isUnranked(Operation *op) {
  return llvm::any_of(op->getOperandTypes(),
                      llvm::IsaPred<UnrankedTensorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>);
}

void hlo::addRankSpecialization(OpPassManager &pm) {
  addPassesIfAny(pm, isUnranked, [](OpPassManager &pm) {
    addPassesKeepingAttributes(pm, [](OpPassManager &pm) {
      pm.addPass(createRankSpecializationClusterPass());
      pm.addPass(createRankSpecializationToScfPass());
    });
  });
}

void hlo::addShapeLowering(OpPassManager &pm) {
  auto predicate = [](Operation *op) {
    return isa_and_nonnull<shape::ShapeDialect>(op->getDialect()) ||
           isUnranked(op);
  };
  addPassesIfAny(pm, predicate, [](OpPassManager &pm) {
    pm.addPass(createHloExpandShapeTypesPass());
    pm.addPass(createConvertShapeConstraintsPass());
    // Inlines each shape.assuming, whose check is now an assertion.
    addPassesKeepingAttributes(
        pm, [](OpPassManager &pm) { pm.addPass(createCanonicalizerPass()); },
        /*erasesDeadCode=*/true);
    pm.addPass(createShapeToShapeLoweringPass());
    pm.addPass(createConvertShapeToStandardPass());
    pm.addPass(createHloExpandShapesPass());
  });
}

void hlo::addBranchStructuring(OpPassManager &pm) {
  // Neither bufferization nor deallocation takes a loop made of branches.
  auto predicate = [](Operation *op) {
    return op->getBlock() && !op->getBlock()->isEntryBlock() &&
           (usesTensors(op) ||
            llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>));
  };
  addPassesIfAny(pm, predicate, [](OpPassManager &pm) {
    pm.addPass(createHloStructureBranchesPass());
  });
}
