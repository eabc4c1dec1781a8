#ifndef HLO_PASSES_FRONTEND_COLLECTIVES_PASSES_TD
#define HLO_PASSES_FRONTEND_COLLECTIVES_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerCollectivesPass : Pass<"hlo-lower-collectives", "ModuleOp"> {
  let summary = "Turns collectives among several processes into runtime calls";
  let description = [{
    The runtime only moves data. Reductions stay in the program, and combine a
    group's operands from first to last. A program of one process is left for
    `hlo-legalize-to-linalg`, except for its `ragged_all_to_all`s.

    `infeed`, `outfeed`, and a `send` or `recv` with the host become calls of
    the host's callback.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "bufferization::BufferizationDialect",
    "func::FuncDialect", "memref::MemRefDialect", "mhlo::MhloDialect",
    "tensor::TensorDialect"
  ];
}

#endif // HLO_PASSES_FRONTEND_COLLECTIVES_PASSES_TD
