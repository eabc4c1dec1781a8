// Removes sdy's ops and attributes, which mean nothing on one device.

#include "dialects/sdy/SdyOps.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "passes/frontend/portable/Passes.h"
#include "passes/frontend/portable/Shardings.h"

using namespace mlir;

namespace mlir::hlo {
#define GEN_PASS_DEF_SDYDROPSHARDINGSPASS
#include "passes/frontend/portable/Passes.h.inc"
} // namespace mlir::hlo

static bool isSharding(NamedAttribute attribute) {
  return attribute.getName().strref().starts_with("sdy.");
}

static DictionaryAttr dropShardings(DictionaryAttr attributes) {
  if (!attributes || llvm::none_of(attributes, isSharding))
    return attributes;
  return DictionaryAttr::getWithSorted(
      attributes.getContext(),
      llvm::filter_to_vector(attributes, std::not_fn(isSharding)));
}

static void dropAttributes(Operation *op) {
  op->setDiscardableAttrs(dropShardings(op->getRawDictionaryAttrs()));
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return;
  SmallVector<DictionaryAttr> arguments, results;
  function.getAllArgAttrs(arguments);
  function.getAllResultAttrs(results);
  function.setAllArgAttrs(llvm::map_to_vector(arguments, dropShardings));
  function.setAllResultAttrs(llvm::map_to_vector(results, dropShardings));
}

sdy::MeshAttr hlo::findMesh(Operation *user, Attribute meshOrRef) {
  auto name = dyn_cast<SymbolRefAttr>(meshOrRef);
  if (!name)
    return dyn_cast<sdy::MeshAttr>(meshOrRef);
  auto mesh = SymbolTable::lookupNearestSymbolFrom<sdy::MeshOp>(user, name);
  return mesh ? mesh.getMesh() : sdy::MeshAttr();
}

/// A collective that names a mesh for its groups gets a copy of its own.
static void copyMeshOfGroups(Operation *op) {
  auto groups =
      op->getAttrOfType<stablehlo::ReplicaGroupMeshAxesAttr>("replica_groups");
  sdy::MeshAttr mesh = groups ? hlo::findMesh(op, groups.getMesh()) : nullptr;
  if (!mesh)
    return;
  MLIRContext *context = op->getContext();
  auto axes = llvm::map_to_vector(mesh.getAxes(), [&](sdy::MeshAxisAttr axis) {
    return stablehlo::MeshAxisAttr::get(context, axis.getName(),
                                        axis.getSize());
  });
  DenseIntElementsAttr devices;
  if (!mesh.getDeviceIds().empty())
    devices = hlo::getDenseList(context, mesh.getDeviceIds());
  op->setAttr("replica_groups",
              stablehlo::ReplicaGroupMeshAxesAttr::get(
                  context, stablehlo::MeshAttr::get(context, axes, devices),
                  groups.getAxes()));
}

/// A body that each of several devices runs cannot be run on one.
static LogicalResult checkOneDevice(sdy::ManualComputationOp op) {
  for (sdy::TensorShardingAttr sharding :
       llvm::concat<const sdy::TensorShardingAttr>(
           op.getInShardings().getShardings(),
           op.getOutShardings().getShardings())) {
    sdy::MeshAttr mesh = hlo::findMesh(op, sharding.getMeshOrRef());
    if (!mesh)
      return op.emitOpError("uses the unknown mesh ")
             << sharding.getMeshOrRef();
    for (sdy::MeshAxisAttr axis : mesh.getAxes())
      if (axis.getSize() != 1 &&
          llvm::is_contained(op.getManualAxes().getValue(), axis.getName()))
        return op.emitOpError("runs on ")
               << axis.getSize() << " devices along \"" << axis.getName()
               << "\", but only one is there; export it for a mesh of one";
  }
  return success();
}

LogicalResult hlo::inlineComputation(Operation *op) {
  Block &body = op->getRegion(0).front();
  Operation *exit = body.getTerminator();
  if (!llvm::equal(body.getArgumentTypes(), op->getOperandTypes()) ||
      !llvm::equal(exit->getOperandTypes(), op->getResultTypes()))
    return op->emitOpError("has a body whose types differ from its own");
  IRRewriter rewriter(op);
  rewriter.inlineBlockBefore(&body, op, op->getOperands());
  rewriter.replaceOp(op, exit->getOperands());
  rewriter.eraseOp(exit);
  return success();
}

static LogicalResult drop(Operation *op) {
  if (auto manual = dyn_cast<sdy::ManualComputationOp>(op))
    if (failed(checkOneDevice(manual)))
      return failure();
  if (isa<sdy::ManualComputationOp, sdy::NamedComputationOp>(op))
    return hlo::inlineComputation(op);
  if (auto constant = dyn_cast<sdy::ConstantOp>(op)) {
    IRRewriter(op).replaceOpWithNewOp<stablehlo::ConstantOp>(
        op, constant.getType(), constant.getValue());
    return success();
  }
  // The other ops on values change only where their shards are.
  if (isa_and_present<sdy::SdyDialect>(op->getDialect()) &&
      !isa<sdy::MeshOp, sdy::ReturnOp>(op)) {
    op->replaceAllUsesWith(op->getOperands().take_front(op->getNumResults()));
    op->erase();
    return success();
  }
  dropAttributes(op);
  copyMeshOfGroups(op);
  return success();
}

namespace {
struct DropShardingsPass final
    : hlo::impl::SdyDropShardingsPassBase<DropShardingsPass> {
  void runOnOperation() override {
    if (!getContext().getLoadedDialect<sdy::SdyDialect>())
      return markAllAnalysesPreserved();
    SmallVector<sdy::MeshOp> meshes;
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      if (auto mesh = dyn_cast<sdy::MeshOp>(op))
        meshes.push_back(mesh);
      return drop(op);
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    for (sdy::MeshOp mesh : meshes)
      mesh.erase();
  }
};
} // namespace
