// RUN: mlir-hlo-opt %s --chlo-legalize-to-stablehlo -o %t
// RUN: not grep -E '(chlo|mhlo)\.' %t

// DEFINE: %{scan} = --function=scan --input=2x3xi32=1,2,3,4,5,6 --input=2xi32=0,100 | FileCheck %s --check-prefix=SCAN
// RUN: hlo-run %s %{scan}
// RUN: hlo-run %t %{scan}
// SCAN: 2x3xi32=6,5,3,115,111,106
// SCAN: 2xi32=6,115
func.func @scan(%x: tensor<2x?xi32>, %init: tensor<2xi32>) -> (tensor<2x?xi32>, tensor<2xi32>) {
  %0:2 = chlo.scan(%x) inits (%init) dimension=1 attributes {is_reverse = true} {
  ^bb0(%slice: tensor<2xi32>, %carry: tensor<2xi32>):
    %1 = chlo.broadcast_add %slice, %carry : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    stablehlo.return %1, %1 : tensor<2xi32>, tensor<2xi32>
  } : (tensor<2x?xi32>, tensor<2xi32>) -> (tensor<2x?xi32>, tensor<2xi32>)
  return %0#0, %0#1 : tensor<2x?xi32>, tensor<2xi32>
}

// DEFINE: %{top} = --function=top_k --input=5xf32=1,7,nan,7,3 --input=2x3xui8=1,200,3,6,5,4 | FileCheck %s --check-prefix=TOP
// RUN: hlo-run %s %{top}
// RUN: hlo-run %t %{top}
// TOP: 3xf32=nan,7,7
// TOP: 3xi32=2,1,3
// TOP: 2x2xi32=1,2,0,1
func.func @top_k(%x: tensor<5xf32>, %y: tensor<?x?xui8>) -> (tensor<3xf32>, tensor<3xi32>, tensor<?x2xi32>) {
  %0:2 = chlo.top_k(%x, k = 3) : tensor<5xf32> -> (tensor<3xf32>, tensor<3xi32>)
  %1:2 = chlo.top_k(%y, k = 2) : tensor<?x?xui8> -> (tensor<?x2xui8>, tensor<?x2xi32>)
  return %0#0, %0#1, %1#1 : tensor<3xf32>, tensor<3xi32>, tensor<?x2xi32>
}

// DEFINE: %{ragged} = --function=ragged_dot --input=1x4x1xf32=1,2,3,4 --input=2x1x1x1xf32=10,100 --input=2xi32=1,2 \
// DEFINE:   | FileCheck %s --check-prefix=RAGGED
// RUN: hlo-run %s %{ragged}
// RUN: hlo-run %t %{ragged}
// The last row is in no group.
// RAGGED: 1x4x1xf32=10,200,300,0
// RAGGED: 2x1x1x1xf32=1,13
func.func @ragged_dot(%x: tensor<1x4x1xf32>, %w: tensor<2x1x1x1xf32>, %sizes: tensor<2xi32>)
    -> (tensor<1x4x1xf32>, tensor<2x1x1x1xf32>) {
  %0 = "chlo.ragged_dot"(%x, %w, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<
    lhs_batching_dimensions = [0], rhs_batching_dimensions = [1],
    lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [2],
    lhs_ragged_dimensions = [1], rhs_group_dimensions = [0]>
  } : (tensor<1x4x1xf32>, tensor<2x1x1x1xf32>, tensor<2xi32>) -> tensor<1x4x1xf32>
  %1 = "chlo.ragged_dot"(%x, %x, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<
    lhs_batching_dimensions = [0], rhs_batching_dimensions = [0],
    lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1],
    lhs_ragged_dimensions = [1], rhs_group_dimensions = []>
  } : (tensor<1x4x1xf32>, tensor<1x4x1xf32>, tensor<2xi32>) -> tensor<2x1x1x1xf32>
  return %0, %1 : tensor<1x4x1xf32>, tensor<2x1x1x1xf32>
}

// JAX's cumsum for GPUs. It must not become a loop over the elements.
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=hlo | FileCheck %s --check-prefix=CUMULATIVE
// CUMULATIVE-LABEL: @cumulative_sum
//   CUMULATIVE-NOT: mhlo.while
//       CUMULATIVE: mhlo.reduce_window
func.func @cumulative_sum(%x: tensor<2x3xi32>) -> (tensor<2x3xi32>, tensor<2xi32>)
    attributes {hlo.inputs = ["1,2,3,4,5,6"], hlo.expect = ["6,5,3,15,11,6", "6,15"]} {
  %zeros = stablehlo.constant dense<0> : tensor<2xi32>
  %0:2 = chlo.scan(%x) inits (%zeros) dimension=1 attributes {is_associative = true, is_reverse = true} {
  ^bb0(%input: tensor<2xi32>, %carry: tensor<2xi32>):
    %sum = stablehlo.add %input, %carry : tensor<2xi32>
    stablehlo.return %sum, %sum : tensor<2xi32>, tensor<2xi32>
  } : (tensor<2x3xi32>, tensor<2xi32>) -> (tensor<2x3xi32>, tensor<2xi32>)
  return %0#0, %0#1 : tensor<2x3xi32>, tensor<2xi32>
}
