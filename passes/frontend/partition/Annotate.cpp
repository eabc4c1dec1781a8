// Writes the shardings of a graph into its function.

#include "passes/frontend/partition/Steps.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

/// `stated` with the automatic axes that `edge` has got, and closed.
static sdy::TensorShardingAttr completeBorder(sdy::ManualComputationOp op,
                                              sdy::TensorShardingAttr stated,
                                              const Edge *edge) {
  if (!edge)
    return stated;
  const Sharding &inner = edge->inner->sharding;
  // The names of another mesh cannot be mixed with those of the main one.
  if (stated.getMeshOrRef() != inner.mesh->reference ||
      stated.getDimShardings().size() != inner.dims.size())
    return stated;
  SmallVector<sdy::DimensionShardingAttr> dimensions;
  for (auto [dimension, axes] :
       llvm::zip_equal(stated.getDimShardings(), inner.dims)) {
    auto refs =
        llvm::filter_to_vector(dimension.getAxes(), [&](sdy::AxisRefAttr axis) {
          return llvm::is_contained(op.getManualAxes().getValue(),
                                    axis.getName());
        });
    llvm::append_range(refs, inner.mesh->getAxisRefs(axes));
    dimensions.push_back(sdy::DimensionShardingAttr::get(
        op.getContext(), refs, /*is_closed=*/true, std::nullopt));
  }
  return sdy::TensorShardingAttr::get(op.getContext(), stated.getMeshOrRef(),
                                      dimensions, {}, {});
}

static void annotateShardMap(Graph &graph, sdy::ManualComputationOp op) {
  SmallVector<sdy::TensorShardingAttr> inputs, outputs;
  for (auto [use, stated] :
       llvm::zip_equal(op->getOpOperands(), op.getInShardings().getShardings()))
    inputs.push_back(completeBorder(op, stated, graph.edgeOfUse.lookup(&use)));
  for (auto [result, stated] :
       llvm::zip_equal(op.getResults(), op.getOutShardings().getShardings()))
    outputs.push_back(
        completeBorder(op, stated, graph.edgeOfResult.lookup(result)));
  op.setInShardingsAttr(
      sdy::TensorShardingPerValueAttr::get(op.getContext(), inputs));
  op.setOutShardingsAttr(
      sdy::TensorShardingPerValueAttr::get(op.getContext(), outputs));
}

void partition::annotateShardings(Graph &graph) {
  func::FuncOp function = graph.function;
  function.walk([&](Operation *op) {
    if (auto manual = dyn_cast<sdy::ManualComputationOp>(op))
      return annotateShardMap(graph, manual);
    bool hasDimensions = false;
    auto shardings = llvm::map_to_vector(op->getResults(), [&](Value result) {
      Node *node = graph.nodeOfValue.lookup(result);
      hasDimensions |= node && node->type.getRank() > 0;
      return (node ? node->sharding : graph.meshes.getWhole(0)).getAttribute();
    });
    if (hasDimensions)
      op->setAttr(kShardingAttrName, sdy::TensorShardingPerValueAttr::get(
                                         op->getContext(), shardings));
  });
  if (!graph.exit)
    return;
  for (BlockArgument argument : function.getArguments())
    if (Node *node = graph.nodeOfValue.lookup(argument))
      function.setArgAttr(argument.getArgNumber(), kShardingAttrName,
                          node->sharding.getAttribute());
  for (OpOperand &use : graph.exit->getOpOperands())
    if (Edge *edge = graph.edgeOfUse.lookup(&use))
      function.setResultAttr(use.getOperandNumber(), kShardingAttrName,
                             edge->inner->sharding.getAttribute());
}
