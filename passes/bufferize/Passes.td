#ifndef HLO_PASSES_BUFFERIZE_PASSES_TD
#define HLO_PASSES_BUFFERIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar kernelDialects = [
  "kernel::KernelDialect", "math::MathDialect", "scf::SCFDialect",
  "tensor::TensorDialect"
];

def RematerializePass : Pass<"hlo-rematerialize", "ModuleOp"> {
  let summary = "Copies cheap Linalg ops for their distant consumers";
  let description = [{
    Applies to a few instructions of arithmetic on one large tensor that is
    still live at the consumer. Fusion then computes the copy in the consumer,
    so the op's own result need not be kept until then.
  }];
}

def BufferizeKernelsPass : Pass<"hlo-bufferize", "ModuleOp"> {
  let summary = "Moves a program to buffers, with loop state kept in place";
  let description = [{
    Runs one-shot bufferization, then gives each carry of a loop and each result
    of a branch one buffer for good, so that no iteration allocates. Only
    the arguments that `hlo.donated` lists are written or returned, and no two
    results share a buffer.
  }];
  let dependentDialects = kernelDialects # [
    "bufferization::BufferizationDialect", "cf::ControlFlowDialect"
  ];
}

def OrderKernelsPass : Pass<"hlo-order-kernels", "ModuleOp"> {
  let summary = "Reorders kernels to free buffers early and overlap collectives";
  let description = [{
    A kernel that frees at least as many bytes as it allocates runs as early as
    it can, if that lowers the peak memory of its block. A large collective is
    split into a start and a finish, with independent kernels between them.
    Collectives keep their order, and nothing passes another call or an
    assertion.
  }];
}

def PlanMemoryPass : Pass<"hlo-plan-memory", "ModuleOp"> {
  let summary = "Places a function's temporary buffers in one arena";
  let description = [{
    Buffers that are never live together share space. Those of dynamic size are
    freed after their last use.
  }];
  let options = [
    Option<"stackBytes", "stack-bytes", "int64_t", "0",
           "Buffers of at most this size go on the stack">,
    Option<"reusesResults", "reuse-results", "bool", "false",
           "A result's buffer holds a temporary until it is first written">,
  ];
  let dependentDialects = kernelDialects # [
    "bufferization::BufferizationDialect"
  ];
}

#endif // HLO_PASSES_BUFFERIZE_PASSES_TD
