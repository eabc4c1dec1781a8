#ifndef HLO_PASSES_LINALG_PASSES_TD
#define HLO_PASSES_LINALG_PASSES_TD

include "passes/linalg/ToLinalgPass.td"

def LegalizeToLinalgPass : ToLinalgPass<"hlo-legalize-to-linalg", "false"> {
  let summary = "Lower mhlo to Linalg and SCF on signless tensors";
  let description = [{
    Lowers every mhlo op that has a meaning in one process. Integers become
    signless, tuples are flattened and a token becomes `tensor<0xi1>`. On a
    module this includes the signatures of functions; on a function, casts
    bridge its own signature and those that it calls.

    An op that has no lowering stays, between casts. A warning says why.

    Example:

    ```mlir
    func.func @f(%x: tensor<4xui32>, %y: tensor<4xui32>) -> tensor<4xui32> {
      %0 = mhlo.maximum %x, %y : tensor<4xui32>
      return %0 : tensor<4xui32>
    }
    ```
  }];
  let options = commonOptions # [
    Option<"fastPaths", "fast-paths", "bool", "false",
           "Lower scans and scatters to the kernel dialect">,
  ];
}

def PackArgmaxPass : Pass<"hlo-pack-argmax", "::mlir::func::FuncOp"> {
  let summary = "Compute an argmax or argmin as the maximum of integer keys";
  let description = [{
    A `reduce` of values and their indices keeps its order, so it is neither
    vectorized nor split along its axis. If its body selects the first NaN or
    else the first extremum, and only the index is used, each element of up to
    32 bits becomes one i64 that holds its rank and its index.

    Example:

    ```mlir
    func.func @f(%x: tensor<100xi32>) -> tensor<i32> {
      %lowest = mhlo.constant dense<-2147483648> : tensor<i32>
      %zero = mhlo.constant dense<0> : tensor<i32>
      %indices = "mhlo.iota"() {iota_dimension = 0} : () -> tensor<100xi32>
      %r:2 = "mhlo.reduce"(%x, %indices, %lowest, %zero) ({
      ^bb0(%a: tensor<i32>, %i: tensor<i32>, %b: tensor<i32>, %j: tensor<i32>):
        %keeps = mhlo.compare GE, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
        %value = mhlo.maximum %a, %b : tensor<i32>
        %index = mhlo.select %keeps, %i, %j : tensor<i1>, tensor<i32>
        mhlo.return %value, %index : tensor<i32>, tensor<i32>
      }) {dimensions = dense<0> : tensor<1xi64>}
        : (tensor<100xi32>, tensor<100xi32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
      return %r#1 : tensor<i32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::mhlo::MhloDialect"];
}

def FlattenTuplePass : Pass<"mhlo-flatten-tuple"> {
  let summary = "Remove tuples from the operands and results of mhlo ops";
  let description = [{
    A custom call or a fusion takes and gives the leaves of its tuples. Tuples
    remain only where a function's signature has them.

    Example:

    ```mlir
    func.func @f(%x: tensor<f32>) -> tensor<i32> {
      %0 = mhlo.custom_call @g(%x) : (tensor<f32>) -> tuple<tensor<f32>, tensor<i32>>
      %1 = mhlo.get_tuple_element %0[1] : (tuple<tensor<f32>, tensor<i32>>) -> tensor<i32>
      return %1 : tensor<i32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::mhlo::MhloDialect"];
}

def ExpandHloTuplesPass : Pass<"expand-hlo-tuples", "::mlir::ModuleOp"> {
  let summary = "Remove tuples from the signatures of functions";
  let description = [{
    A function takes and gives the leaves of its tuples, in depth-first order.
    Its callers change with it.

    Example:

    ```mlir
    func.func @main(%x: tuple<tensor<f32>, tensor<i32>>) -> tuple<tensor<f32>, tensor<i32>> {
      return %x : tuple<tensor<f32>, tensor<i32>>
    }
    ```
  }];
  let options = [
    Option<"entryFunction", "entry-function", "std::string", "\"\"",
           "The function to change; by default, all">,
  ];
  let dependentDialects = ["::mlir::mhlo::MhloDialect"];
}

#endif // HLO_PASSES_LINALG_PASSES_TD
