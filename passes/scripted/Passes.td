#ifndef HLO_PASSES_SCRIPTED_PASSES_TD
#define HLO_PASSES_SCRIPTED_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar scriptedDialects = [
  "bufferization::BufferizationDialect", "kernel::KernelDialect",
  "linalg::LinalgDialect", "math::MathDialect", "scf::SCFDialect",
  "tensor::TensorDialect"
];
defvar targetOptions = [
  Option<"fastPaths", "fast-paths", "bool", "true",
         "Also apply the rewrites that are only for speed">,
  Option<"forGpu", "for-gpu", "bool", "false",
         "A workgroup runs each tile, and not a thread of the CPU">,
];

def PrepareScriptedPass : Pass<"hlo-prepare-scripted", "func::FuncOp"> {
  let summary = "Rewrites what transform scripts leave, for fusion";
  let description = [{
    Tile loops with independent iterations become `scf.forall`, and partial
    tiles are peeled. A loop over the tiles of a reduction joins that reduction.
    Vector contractions, reductions, masks and large vectors become Linalg ops
    of the vectors' shapes. Each `linalg.pack`, and each Linalg op on buffers,
    becomes a `kernel.launch`.
  }];
  let options = targetOptions;
  let dependentDialects = scriptedDialects;
}

def FitTileLaunchesPass : Pass<"hlo-fit-tile-launches", "func::FuncOp"> {
  let summary = "Fits the launches in a scf.forall to their tiles";
  let description = [{
    Run it after `hlo-fuse-kernels`. Each launch writes its tile of the result
    in place. For the CPU, an operand that small tiles of a product would read
    with large strides is packed ahead of them. For a GPU, the loops get static
    extents, and an inner `scf.forall` that is not mapped to threads joins the
    launch in it.
  }];
  let options = targetOptions;
  let dependentDialects = scriptedDialects;
}

def MapTilesToThreadsPass : Pass<"hlo-map-tiles-to-threads", "ModuleOp"> {
  let summary = "Outlines each scf.forall on buffers, for the CPU's threads";
  let description = [{
    The body becomes a function of a range of iterations, so `hlo-plan-memory`
    gives each thread temporaries of its own. Its call has the attribute
    `hlo.on_threads`. Vector contractions become multiply-adds.
  }];
  let dependentDialects = scriptedDialects # ["ub::UBDialect"];
}

def LowerThreadCallsPass : Pass<"hlo-lower-thread-calls", "ModuleOp"> {
  let summary = "Lowers each call with hlo.on_threads to hlo_parallel_for";
  let dependentDialects = ["arith::ArithDialect", "LLVM::LLVMDialect"];
}

def MapTilesToWorkgroupsPass
    : Pass<"hlo-map-tiles-to-workgroups", "func::FuncOp"> {
  let summary = "Makes each scf.forall on buffers one that can be a GPU kernel";
  let description = [{
    Each workgroup gets its own part of the temporaries, and copies become
    launches. `hlo-gpu-build-kernels` then builds the kernel.
  }];
  let dependentDialects = scriptedDialects;
}

#endif // HLO_PASSES_SCRIPTED_PASSES_TD
