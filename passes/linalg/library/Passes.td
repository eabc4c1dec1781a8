#ifndef HLO_PASSES_LINALG_LIBRARY_PASSES_TD
#define HLO_PASSES_LINALG_LIBRARY_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar callDialects = [
  "arith::ArithDialect", "bufferization::BufferizationDialect",
  "func::FuncDialect", "memref::MemRefDialect", "mhlo::MhloDialect",
  "scf::SCFDialect", "tensor::TensorDialect"
];

def LowerCustomCallsPass : Pass<"hlo-lower-custom-calls", "ModuleOp"> {
  let summary = "Turns custom calls into mhlo ops or calls of C functions";
  let description = [{
    Annotations such as `Sharding` are dropped; `mhlo.*`, `ApproxTopK` and the
    gamma functions become mhlo ops; JAX's and XLA's linear algebra,
    `shape_assertion`, `check.*` and the ops of the check dialect become calls
    of the runtime. `stablehlo.dynamic_top_k`,
    `dynamic_reduce_window` and `dynamic_rng_bit_generator` stay for
    `hlo-legalize-to-linalg`. Any other target must be listed in `bind`.
  }];
  let options = [
    ListOption<"bindings", "bind", "std::string",
               "Targets that are C functions, each TARGET or TARGET:FUNCTION">,
  ];
  let dependentDialects = callDialects;
}

def BindFunctionsPass : Pass<"hlo-bind-functions", "ModuleOp"> {
  let summary = "Turns custom calls into calls of functions from MLIR files";
  let description = [{
    Each function joins the module with the symbols that it uses, such as a
    `gpu.module`. One on tensors returns the results. One on memrefs takes the
    operands and then the results.
  }];
  let options = [
    ListOption<"bindings", "bind", "std::string",
               "Each TARGET@FILE or TARGET:FUNCTION@FILE">,
  ];
  let dependentDialects = callDialects;
}

def SortToRuntimePass : Pass<"hlo-sort-to-runtime", "ModuleOp"> {
  let summary = "Gives top-k and sorts by key to the runtime's vector sort";
  let description = [{
    Applies to `mhlo.topk`, and to an `mhlo.sort` whose comparator is
    `f(a) < f(b)`, `f(a) > f(b)` or a lexicographic chain of those. The keys
    become integers, the runtime finds their stable order, and gathers apply it.
    If only a prefix of the sorted rows is used, only that is computed. Other
    sorts stay.
  }];
  let dependentDialects = callDialects;
}

def FftToRuntimePass : Pass<"hlo-fft-to-runtime", "ModuleOp"> {
  let summary = "Gives Fourier transforms to the runtime";
  let description = [{
    Applies to each `mhlo.fft` of f32 or f64 whose transformed dimensions are
    static and not empty.
  }];
  let dependentDialects = callDialects;
}

#endif // HLO_PASSES_LINALG_LIBRARY_PASSES_TD
