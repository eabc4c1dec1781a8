#ifndef HLO_PASSES_CLASSIC_BUFFER_PASSES_TD
#define HLO_PASSES_CLASSIC_BUFFER_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar bufferDialects = [
  "arith::ArithDialect", "bufferization::BufferizationDialect",
  "memref::MemRefDialect", "tensor::TensorDialect"
];
defvar twinDialects = bufferDialects # [
  "mhlo::MhloDialect", "scf::SCFDialect", "shape::ShapeDialect"
];

def HloToLhloPass : Pass<"hlo-legalize-to-lhlo", "ModuleOp"> {
  let summary = "Moves mhlo ops from tensors to buffers";
  let description = [{
    Each result gets a `memref.alloc`, which is not freed, and each op its lmhlo
    form. Signatures, calls, branches, `shape.assuming` and reducers move to
    buffers too, as do `if`, `case`, `while` and `fusion` where their shapes are
    static. An elementwise op that lmhlo lacks, such as `erf`, becomes the body
    of an `lmhlo.map`. Any other op with no lmhlo form stays on tensors, between
    `bufferization.to_tensor` and `to_buffer`, and so does a function that it
    refers to. Of the ops on unranked tensors only `dynamic_reshape` moves,
    always to `memref.reshape`; rank specialization leaves no other.

    Example:

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = mhlo.negate %x : tensor<4xf32>
      return %0 : tensor<4xf32>
    }
    ```
  }];
  let options = [
    Option<"convertToLmhloOnly", "convert-to-lmhlo-only", "bool", "false",
           "Emit lmhlo's dynamic reshape and broadcast, not memref views">,
  ];
  let dependentDialects =
      bufferDialects # ["lmhlo::LmhloDialect", "shape::ShapeDialect"];
}

def MhloFusionPass : Pass<"mhlo-fusion"> {
  let summary = "Groups mhlo ops into mhlo.fusion";
  let description = [{
    Joins a producer and its consumer where `InferFusibilityOpInterface` allows
    it, their iteration spaces are provably of one shape, and no cycle results.
    The main pipelines do their own fusion, and need none of this.

    Example:

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = mhlo.negate %x : tensor<4xf32>
      %1 = mhlo.add %0, %x : tensor<4xf32>
      return %1 : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = ["mhlo::MhloDialect"];
}

def LhloToLinalgPass : Pass<"lhlo-legalize-to-linalg"> {
  let summary = "Lowers lmhlo and lmhlo_gpu ops to Linalg on buffers";
  let description = [{
    Covers each op whose mhlo equivalent `hlo-legalize-to-linalg` covers. Control flow
    and fusions stay, around lowered contents. Temporary buffers are not freed.
    An f32 `reduce` that adds over 4,096 terms, or an unknown number, sums in f64.
    A constant that is not a splat becomes a global, so it stays if the pass is
    run on a function and not on the module.

    Example:

    ```mlir
    func.func @f(%x: memref<4xf32>, %y: memref<4xf32>) {
      "lmhlo.negate"(%x, %y) : (memref<4xf32>, memref<4xf32>) -> ()
      return
    }
    ```
  }];
  let dependentDialects = twinDialects;
}

def LhloFuseLinalgPass : Pass<"lhlo-fuse-linalg", "func::FuncOp"> {
  let summary = "Tiles Linalg ops on buffers and fuses their producers in";
  let description = [{
    In a function of one block, tiles each `linalg.generic` that writes an
    argument or a returned buffer. An op that fills a temporary for it is
    recomputed tile by tile, unless something overwrites that op's inputs in
    between, and is erased if nothing else needs it.

    Example with `tile-sizes=2`:

    ```mlir
    #id = affine_map<(i) -> (i)>
    func.func @f(%x: memref<4xf32>, %y: memref<4xf32>) {
      %t = memref.alloc() : memref<4xf32>
      linalg.abs ins(%x : memref<4xf32>) outs(%t : memref<4xf32>)
      linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
          ins(%t : memref<4xf32>) outs(%y : memref<4xf32>) {
      ^bb0(%in: f32, %out: f32):
        %0 = arith.negf %in : f32
        linalg.yield %0 : f32
      }
      return
    }
    ```
  }];
  let options = [
    Option<"useParallelLoops", "use-parallel-loops", "bool", "false",
           "Use scf.parallel for the parallel dimensions">,
    ListOption<"tileSizes", "tile-sizes", "int64_t",
               "By loop; 0 or a missing size leaves it whole. Default: all 1">,
  ];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "memref::MemRefDialect",
    "scf::SCFDialect"
  ];
}

def LhloToAffinePass : Pass<"lhlo-legalize-to-affine"> {
  let summary = "Lowers lmhlo ops of static shapes to affine loops";
  let description = [{
    `lhlo-legalize-to-linalg`, and then a nest of `affine.for` for each Linalg
    op.

    Example:

    ```mlir
    func.func @f(%x: memref<4xf32>, %y: memref<4xf32>) {
      "lmhlo.negate"(%x, %y) : (memref<4xf32>, memref<4xf32>) -> ()
      return
    }
    ```
  }];
  let dependentDialects = twinDialects;
}

def LhloToGpuPass : Pass<"lhlo-legalize-to-gpu"> {
  let summary = "Lowers lmhlo ops to gpu.launch";
  let description = [{
    `lhlo-legalize-to-linalg`, and then a launch for each Linalg op, with one
    thread for each output element. An op that needs a loop on the host
    stays.

    Example:

    ```mlir
    func.func @f(%x: memref<4xf32>, %y: memref<4xf32>) {
      "lmhlo.negate"(%x, %y) : (memref<4xf32>, memref<4xf32>) -> ()
      return
    }
    ```
  }];
  let dependentDialects = twinDialects # ["gpu::GPUDialect"];
}

def LhloToParallelLoopsPass : Pass<"lhlo-legalize-to-parallel-loops"> {
  let summary = "Lowers lmhlo's reductions to scf.parallel";
  let description = [{
    Applies to `reduce`, `reduce_window` and `select_and_scatter`. An outer
    `scf.parallel` covers the outputs. A reducer that is one commutative op
    gives an inner `scf.parallel` with `scf.reduce`, and any other `scf.for`.

    Example:

    ```mlir
    func.func @f(%x: memref<2x3xi32>, %init: memref<i32>, %y: memref<2xi32>) {
      "lmhlo.reduce"(%x, %init, %y) ({
      ^bb0(%a: memref<i32>, %b: memref<i32>, %c: memref<i32>):
        "lmhlo.add"(%a, %b, %c) : (memref<i32>, memref<i32>, memref<i32>) -> ()
        "lmhlo.terminator"() : () -> ()
      }) {dimensions = dense<1> : tensor<1xi64>}
          : (memref<2x3xi32>, memref<i32>, memref<2xi32>) -> ()
      return
    }
    ```
  }];
  let dependentDialects = twinDialects;
}

def LhloTensorLoadPass : Pass<"lhlo-legalize-tensor-load-op"> {
  let summary = "Reads elements and shapes from a buffer, not its tensor";
  let description = [{
    `tensor.extract`, `tensor.dim` and `shape.shape_of` of a
    `bufferization.to_tensor` go to the buffer. An extract stays if the buffer
    may have been written in between.

    Example:

    ```mlir
    func.func @f(%x: memref<?xf32>, %i: index) -> f32 {
      %t = bufferization.to_tensor %x : memref<?xf32> to tensor<?xf32>
      %0 = tensor.extract %t[%i] : tensor<?xf32>
      return %0 : f32
    }
    ```
  }];
  let dependentDialects = ["memref::MemRefDialect"];
}

def LhloFusionPass : Pass<"lhlo-fusion"> {
  let summary = "Groups lmhlo ops into lmhlo.fusion";
  let description = [{
    Joins the last writer of a buffer and a reader where no cycle results.
    Elementwise ops, scalar constants, row and column reductions and the ops
    that only move data take part. A reduction has no reader in its group, a
    constant none outside it, and a group's outputs have one number of elements.

    Example:

    ```mlir
    func.func @f(%x: memref<4xf32>, %y: memref<4xf32>) {
      %t = memref.alloc() : memref<4xf32>
      "lmhlo.abs"(%x, %t) : (memref<4xf32>, memref<4xf32>) -> ()
      "lmhlo.negate"(%t, %y) : (memref<4xf32>, memref<4xf32>) -> ()
      return
    }
    ```
  }];
  let options = [
    Option<"maxNumArgumentsPerKernel", "max-num-arguments-per-kernel",
           "unsigned", "64", "The most buffers that a group may use">,
  ];
  let dependentDialects = ["lmhlo::LmhloDialect"];
}

def InjectContextPass : Pass<"disc-ral-inject-execution-context", "ModuleOp"> {
  let summary = "Passes a function's inputs and outputs through a context";
  let description = [{
    The entry function becomes `(!disc_ral.context) -> ()`. It stays as it is if
    it has callers, or takes or gives anything but buffers and ranked tensors.

    Example:

    ```mlir
    func.func @main(%x: memref<4xf32>) -> memref<4xf32> {
      return %x : memref<4xf32>
    }
    ```
  }];
  let options = [
    Option<"entryFuncName", "entry-func-name", "std::string", "\"main\"",
           "The function to change">,
  ];
  let dependentDialects = bufferDialects # ["disc_ral::DiscRalDialect"];
}

def LowerContextPass : Pass<"disc-ral-legalize-to-runtime", "ModuleOp"> {
  let summary = "Lowers disc_ral to calls of the runtime";
  let description = [{
    A public function of a context gives its name to one on tensors, which fills
    a new context, calls it and returns what it sent. The types come from the
    ops with constant indices. `disc_ral.dispatch` to `f` calls the C function
    `_mlir_ciface_f` with the context, the operands and any `backend_config`.
  }];
  let dependentDialects =
      bufferDialects # ["disc_ral::DiscRalDialect", "mhlo::MhloDialect"];
}

def LhloToHloPass : Pass<"lhlo-legalize-to-hlo"> {
  let summary = "Moves lmhlo and lmhlo_gpu ops back to tensors";
  let description = [{
    This is how the pipelines take buffer programs. Control flow becomes scf, and
    every other op its mhlo equivalent. A temporary that only such ops use disappears,
    so they fuse as any mhlo ops do. An op with no equivalent op is an error.

    Example:

    ```mlir
    func.func @f(%x: memref<4xf32>, %y: memref<4xf32>) {
      %t = memref.alloc() : memref<4xf32>
      "lmhlo.abs"(%x, %t) : (memref<4xf32>, memref<4xf32>) -> ()
      "lmhlo.negate"(%t, %y) : (memref<4xf32>, memref<4xf32>) -> ()
      return
    }
    ```
  }];
  let dependentDialects = twinDialects;
}

#endif // HLO_PASSES_CLASSIC_BUFFER_PASSES_TD
