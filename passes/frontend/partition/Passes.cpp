#include "passes/frontend/partition/Passes.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Pass/PassManager.h"
#include "passes/frontend/collectives/Grid.h"
#include "passes/frontend/partition/Steps.h"
#include "passes/frontend/portable/Shardings.h"
#include "passes/frontend/simplify/Passes.h"
#include "passes/support/Signature.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_PROPAGATESHARDINGSPASS
#define GEN_PASS_DEF_SPLITSHARDSPASS
#include "passes/frontend/partition/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

bool hlo::isShardMap(Operation *op) {
  auto manual = dyn_cast<sdy::ManualComputationOp>(op);
  return manual && findManualMesh(manual);
}

bool hlo::hasSplitSharding(Operation *op) {
  AttrTypeWalker finder;
  finder.addWalk([](sdy::DimensionShardingAttr dimension) {
    return WalkResult(success(dimension.getAxes().empty()));
  });
  finder.addWalk([](DictionaryAttr attributes) {
    auto text = attributes.getAs<StringAttr>(kGspmdShardingAttrName);
    return WalkResult(failure(text && text.strref().contains("devices=")));
  });
  return finder.walk(op->getAttrDictionary()).wasInterrupted();
}

void hlo::buildPartitionPipeline(OpPassManager &pm) {
  pm.addPass(createExpandCompositesPass());
  pm.addPass(createInlinePass());
  pm.addPass(createSplitShardsPass());
}

/// Whether each user of `op` may as well have its own, with its own sharding.
static bool isFreeToRepeat(Operation *op) {
  StringRef mnemonic = getMnemonic(op);
  auto isScalar = [](Value value) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    return type && type.getRank() == 0;
  };
  if (mnemonic == "constant")
    return op->getAttrOfType<SplatElementsAttr>("value") &&
           !isScalar(op->getResult(0));
  return mnemonic == "iota" ||
         (mnemonic == "broadcast_in_dim" && isScalar(op->getOperand(0)));
}

static LogicalResult normalize(func::FuncOp function) {
  WalkResult result = function.walk([](Operation *op) -> WalkResult {
    if (isa<sdy::NamedComputationOp>(op) ||
        (isa<sdy::ManualComputationOp>(op) && !isShardMap(op)))
      return inlineComputation(op);
    if (isa<sdy::ShardingGroupOp>(op)) {
      op->erase();
    } else if (isFreeToRepeat(op)) {
      SmallVector<OpOperand *> uses(llvm::make_pointer_range(op->getUses()));
      for (OpOperand *use : llvm::drop_begin(uses, !uses.empty()))
        use->set(OpBuilder(op).clone(*op)->getResult(0));
    }
    return success();
  });
  return failure(result.wasInterrupted());
}

/// Calls `finish` for each function, once all its tensors have a sharding.
static LogicalResult forEachGraph(ModuleOp module,
                                  function_ref<LogicalResult(Graph &)> finish) {
  if (failed(importGspmdShardings(module)))
    return failure();
  std::optional<Meshes> meshes;
  if (failed(findMeshes(module, meshes)))
    return failure();
  if (!meshes)
    return success();
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (function.isExternal() || function->hasAttr(kArgumentShards))
      continue;
    Graph graph(function, *meshes);
    if (failed(normalize(function)) || failed(buildGraph(graph)))
      return failure();
    propagateShardings(graph);
    if (failed(finish(graph)))
      return failure();
  }
  return success();
}

namespace {
struct PropagateShardings final
    : hlo::impl::PropagateShardingsPassBase<PropagateShardings> {
  void runOnOperation() override {
    if (failed(forEachGraph(getOperation(), [](Graph &graph) {
          annotateShardings(graph);
          return success();
        })))
      signalPassFailure();
  }
};

struct SplitShards final : hlo::impl::SplitShardsPassBase<SplitShards> {
  void runOnOperation() override {
    bool hasSplit = false;
    if (failed(forEachGraph(getOperation(), [&](Graph &graph) {
          hasSplit = true;
          return splitShards(graph);
        })))
      return signalPassFailure();
    if (hasSplit)
      recordSignatures(getOperation());
  }
};
} // namespace
