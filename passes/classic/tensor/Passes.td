#ifndef HLO_PASSES_CLASSIC_TENSOR_PASSES_TD
#define HLO_PASSES_CLASSIC_TENSOR_PASSES_TD

include "mlir/Pass/PassBase.td"

def LegalizeControlFlowPass
    : Pass<"mhlo-legalize-control-flow", "func::FuncOp"> {
  let summary = "Replaces if, case and while by blocks and branches";
  let description = [{
    Their regions become blocks of the function. Control flow inside another
    op's region stays, since such a region holds one block.

    Example:

    ```mlir
    func.func @f(%p: tensor<i1>, %x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
      %0 = "mhlo.if"(%p) ({
        mhlo.return %x : tensor<f32>
      }, {
        mhlo.return %y : tensor<f32>
      }) : (tensor<i1>) -> tensor<f32>
      return %0 : tensor<f32>
    }
    ```
  }];
  let dependentDialects = ["cf::ControlFlowDialect", "tensor::TensorDialect"];
}

def ControlFlowToScfPass : Pass<"mhlo-control-flow-to-scf", "func::FuncOp"> {
  let summary = "Replaces counted while loops by scf.for";
  let description = [{
    The loop must test `i < limit` for an integer `i` and a limit that does not
    change, and add a positive constant to `i`. The final `i` is the true one,
    also where the step overshoots.

    If `i` is unsigned, or its last step could wrap round, the `scf.for` counts
    steps and is inside an `scf.while` with the loop's own test. That repeats
    it only after a wrap.

    Example:

    ```mlir
    func.func @f(%start: tensor<i32>) -> tensor<i32> {
      %limit = mhlo.constant dense<10> : tensor<i32>
      %step = mhlo.constant dense<3> : tensor<i32>
      %0 = mhlo.while(%i = %start) : tensor<i32> cond {
        %1 = mhlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
        mhlo.return %1 : tensor<i1>
      } do {
        %1 = mhlo.add %i, %step : tensor<i32>
        mhlo.return %1 : tensor<i32>
      }
      return %0 : tensor<i32>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "scf::SCFDialect", "tensor::TensorDialect"
  ];
}

def LegalizeToStdPass : Pass<"mhlo-legalize-to-std", "func::FuncOp"> {
  let summary = "Replaces elementwise ops by arith and math ops on tensors";
  let description = [{
    Takes constants and each elementwise op whose operands are floats or
    signless integers of one shape. Edge cases keep their meaning, so an integer
    division gets its guards. An `iota` of up to 2^20 elements becomes an
    integer constant and a `convert`. The `add` of a reducer that sums floats
    stays, so that the pipelines still keep that sum accurate.

    Example:

    ```mlir
    func.func @f(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xi1> {
      %0 = mhlo.add %x, %y : tensor<4xf32>
      %1 = mhlo.compare NE, %0, %y : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
      return %1 : tensor<4xi1>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "math::MathDialect", "tensor::TensorDialect"
  ];
}

def LegalizeGatherToTorchIndexSelectPass
    : Pass<"mhlo-legalize-gather-to-torch-index-select", "func::FuncOp"> {
  let summary = "Replaces a gather of whole rows by torch_index_select";
  let description = [{
    The gather must have static shapes, index and collapse dimension 0 alone,
    and put the row's dimensions last.

    Example:

    ```mlir
    func.func @f(%x: tensor<5x4xf32>, %i: tensor<3x1xi32>) -> tensor<3x4xf32> {
      %0 = "mhlo.gather"(%x, %i) {
        dimension_numbers = #mhlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                         start_index_map = [0], index_vector_dim = 1>,
        slice_sizes = dense<[1, 4]> : tensor<2xi64>
      } : (tensor<5x4xf32>, tensor<3x1xi32>) -> tensor<3x4xf32>
      return %0 : tensor<3x4xf32>
    }
    ```
  }];
}

def LegalizeTrigonometricToApproximationPass
    : Pass<"mhlo-legalize-trigonometric-to-approximation", "func::FuncOp"> {
  let summary = "Expands the circular and hyperbolic math ops inline";
  let description = [{
    Takes `sin`, `cos`, `tan`, `sinh`, `cosh`, `tanh`, their inverses and
    `atan2`, on scalars and vectors. The code and its error bounds are those of
    `hlo-expand-math`.

    Example:

    ```mlir
    func.func @f(%x: f32) -> f32 {
      %0 = math.tanh %x : f32
      return %0 : f32
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "math::MathDialect", "scf::SCFDialect",
    "vector::VectorDialect"
  ];
}

def SinkConstantsToControlFlowPass
    : Pass<"mhlo-sink-constants-to-control-flow", "func::FuncOp"> {
  let summary = "Copies constants into the mhlo regions that use them";
  let description = [{
    Each region gets one copy of a constant. An original that is left without a
    user goes.

    Example:

    ```mlir
    func.func @f(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
      %one = mhlo.constant dense<1.0> : tensor<f32>
      %0 = "mhlo.if"(%p) ({
        mhlo.return %one : tensor<f32>
      }, {
        mhlo.return %x : tensor<f32>
      }) : (tensor<i1>) -> tensor<f32>
      return %0 : tensor<f32>
    }
    ```
  }];
}

def LowerComplexPass : Pass<"mhlo-test-lower-complex", "func::FuncOp"> {
  let summary = "Replaces complex arithmetic by real arithmetic";
  let description = [{
    Takes `add`, `subtract`, `multiply`, `divide`, `negate`, `abs`, `sign`,
    `sqrt`, the two exponentials, `sine`, `cosine`, `tan`, `tanh`, and tests for
    equality. The formulas are the main pipeline's, so `divide` and `abs` do not
    overflow early. A `complex` that is only taken apart again goes. The `add`
    of a reducer that sums stays.

    Example:

    ```mlir
    func.func @f(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
      %z = mhlo.complex %x, %y : tensor<complex<f32>>
      %0 = mhlo.add %z, %z : tensor<complex<f32>>
      %1 = mhlo.real %0 : (tensor<complex<f32>>) -> tensor<f32>
      return %1 : tensor<f32>
    }
    ```
  }];
  let dependentDialects = ["shape::ShapeDialect", "tensor::TensorDialect"];
}

def LowerGeneralDotPass : Pass<"mhlo-test-lower-general-dot", "func::FuncOp"> {
  let summary = "Replaces dot_general by a product of two matrices";
  let description = [{
    The op must have static shapes, no batch dimension and no algorithm. Its
    precision is kept.

    Example:

    ```mlir
    func.func @f(%a: tensor<4x2x3xf32>, %b: tensor<4x5xf32>) -> tensor<2x3x5xf32> {
      %0 = "mhlo.dot_general"(%a, %b) {
        dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [0],
                                          rhs_contracting_dimensions = [0]>
      } : (tensor<4x2x3xf32>, tensor<4x5xf32>) -> tensor<2x3x5xf32>
      return %0 : tensor<2x3x5xf32>
    }
    ```
  }];
}

def MaterializeBroadcastsPass
    : Pass<"mhlo-test-materialize-broadcasts", "func::FuncOp"> {
  let summary = "Broadcasts clamp's scalar bounds";
  let description = [{
    A bound of rank 0 gets the operand's shape, be it static or dynamic.

    Example:

    ```mlir
    func.func @f(%low: tensor<f32>, %x: tensor<4xf32>, %high: tensor<4xf32>) -> tensor<4xf32> {
      %0 = mhlo.clamp %low, %x, %high : (tensor<f32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = ["shape::ShapeDialect"];
}

def OptimizeMhloPass : Pass<"mhlo-test-optimize", "func::FuncOp"> {
  let summary = "Replaces a gather with one start vector by dynamic_slice";
  let description = [{
    The shapes must be static. Dimensions that the vector does not name start at
    zero.

    Example:

    ```mlir
    func.func @f(%x: tensor<5x4xf32>, %i: tensor<i32>) -> tensor<4xf32> {
      %0 = "mhlo.gather"(%x, %i) {
        dimension_numbers = #mhlo.gather<offset_dims = [0], collapsed_slice_dims = [0],
                                         start_index_map = [0], index_vector_dim = 0>,
        slice_sizes = dense<[1, 4]> : tensor<2xi64>
      } : (tensor<5x4xf32>, tensor<i32>) -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }
    ```
  }];
}

def BroadcastPropagationPass
    : Pass<"mhlo-broadcast-propagation", "func::FuncOp"> {
  let summary = "Moves dynamic broadcasts and shape checks ahead of arithmetic";
  let description = [{
    A `dynamic_broadcast_in_dim` moves above an elementwise producer that has no
    other user. Shapes are taken from where they are decided and leave
    `shape.assuming` regions. Those regions take in the elementwise ops that
    follow them, and merge.

    Example:

    ```mlir
    func.func @f(%x: tensor<?xf32>, %shape: tensor<2xindex>) -> tensor<?x?xf32> {
      %0 = mhlo.negate %x : tensor<?xf32>
      %1 = "mhlo.dynamic_broadcast_in_dim"(%0, %shape) {broadcast_dimensions = dense<1> : tensor<1xi64>}
          : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
      return %1 : tensor<?x?xf32>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "shape::ShapeDialect", "tensor::TensorDialect"
  ];
}

def RankSpecializationClusterPass
    : Pass<"mhlo-rank-specialization-cluster", "func::FuncOp"> {
  let summary = "Groups elementwise ops on unranked tensors";
  let description = [{
    Each run of elementwise or broadcasting ops with an unranked operand moves
    into a `chlo.rank_specialization_cluster`. A run goes on past other ops
    until one of them has a region or uses a value from it. Adjacent clusters
    merge.

    Example:

    ```mlir
    func.func @f(%x: tensor<*xf32>, %y: tensor<*xf32>) -> tensor<*xf32> {
      %0 = chlo.broadcast_add %x, %y : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
      %1 = mhlo.tanh %0 : tensor<*xf32>
      return %1 : tensor<*xf32>
    }
    ```
  }];
  let dependentDialects = ["chlo::ChloDialect"];
}

def RankSpecializationToScfPass
    : Pass<"mhlo-rank-specialization-to-scf", "func::FuncOp"> {
  let summary = "Replaces clusters of unranked ops by ranked code";
  let description = [{
    Operands that are bound to have one shape are flattened. Otherwise a branch
    at run time flattens them if their shapes are equal, or if there are two
    shapes and one has a single element. Failing that,
    `minimum_broadcast_shapes` merges dimensions, and there is a branch for each
    rank up to `max-target-rank`. Shapes that need a higher rank, or cannot be
    broadcast, fail an assertion.

    Example:

    ```mlir
    func.func @f(%x: tensor<*xf32>) -> tensor<*xf32> {
      %0 = "chlo.rank_specialization_cluster"(%x) ({
      ^bb0(%a: tensor<*xf32>):
        %1 = mhlo.tanh %a : tensor<*xf32>
        "chlo.rank_specialization_cluster_yield"(%1) : (tensor<*xf32>) -> ()
      }) : (tensor<*xf32>) -> tensor<*xf32>
      return %0 : tensor<*xf32>
    }
    ```
  }];
  let options = [
    Option<"maxTargetRank", "max-target-rank", "int", "8",
           "The highest rank to make a branch for">,
  ];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "mhlo::MhloDialect",
    "scf::SCFDialect", "shape::ShapeDialect", "tensor::TensorDialect"
  ];
}

def UnfuseBatchNormPass : Pass<"mhlo-test-unfuse-batch-norm", "func::FuncOp"> {
  let summary = "Replaces batch_norm_inference by arithmetic";
  let description = [{
    The statistics are broadcast along `feature_index`. Shapes may be dynamic.

    Example:

    ```mlir
    func.func @f(%x: tensor<2x3xf32>, %scale: tensor<3xf32>, %offset: tensor<3xf32>,
                 %mean: tensor<3xf32>, %variance: tensor<3xf32>) -> tensor<2x3xf32> {
      %0 = "mhlo.batch_norm_inference"(%x, %scale, %offset, %mean, %variance)
          {epsilon = 0.5 : f32, feature_index = 1 : i64}
          : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
      return %0 : tensor<2x3xf32>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "shape::ShapeDialect", "tensor::TensorDialect"
  ];
}

def InferShapedTypeMethodsPass
    : Pass<"mhlo-test-infer-shaped-type-methods", "func::FuncOp"> {
  let summary = "Shows what an op's shape inference answers";
  let description = [{
    Two unregistered ops ask about their operand's producer.
    `mhlo_test.get_return_type_components` becomes
    `mhlo_test.return_type_components`, with the attributes `dimsN` and
    `element_typeN` for result N. `mhlo_test.reify_return_type_shapes` is
    replaced by code that computes the shape.

    Example:

    ```mlir
    func.func @f(%x: tensor<?x3xf32>) -> tensor<2xindex> {
      %0 = mhlo.abs %x : tensor<?x3xf32>
      %1 = "mhlo_test.reify_return_type_shapes"(%0) : (tensor<?x3xf32>) -> tensor<2xindex>
      return %1 : tensor<2xindex>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "shape::ShapeDialect", "tensor::TensorDialect"
  ];
}

#endif // HLO_PASSES_CLASSIC_TENSOR_PASSES_TD
