// RUN: hlo-run %s --test --baseline-options=fast-paths=false
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg | FileCheck %s

// One update for each row of a splat needs no scatter. Some are out of bounds.
// CHECK-NOT: kernel.launch
func.func @one_hot(%labels: tensor<8x1x1xi32>, %updates: tensor<8x1xf32>) -> tensor<8x131072xf32> {
  %splat = stablehlo.constant dense<0.5> : tensor<8x131072xf32>
  %two = stablehlo.constant dense<2> : tensor<8x1x1xi32>
  %indices = stablehlo.subtract %labels, %two : tensor<8x1x1xi32>
  %0 = "stablehlo.scatter"(%splat, %indices, %updates) ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    %difference = stablehlo.subtract %old, %new : tensor<f32>
    stablehlo.return %difference : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0],
      scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>}
    : (tensor<8x131072xf32>, tensor<8x1x1xi32>, tensor<8x1xf32>) -> tensor<8x131072xf32>
  return %0 : tensor<8x131072xf32>
}
