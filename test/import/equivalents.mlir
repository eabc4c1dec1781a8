// RUN: mlir-hlo-opt %s --stablehlo-legalize-to-hlo | FileCheck %s --implicit-check-not=stablehlo

// Every op comes back from mhlo as it was, and so does this file.
// DEFINE: %{there-and-back} = mlir-hlo-opt --stablehlo-legalize-to-hlo --hlo-legalize-to-stablehlo
// RUN: mlir-hlo-opt %S/../dialects/stablehlo.mlir > %t.all
// RUN: %{there-and-back} %t.all | diff - %t.all
// RUN: mlir-hlo-opt %s > %t.this
// RUN: %{there-and-back} %t.this | diff - %t.this

// CHECK-LABEL: func @lists_become_tensors
//  CHECK-NEXT:   "mhlo.transpose"(%arg0) <{permutation = dense<[1, 0]> : tensor<2xi64>}> {user.list = array<i64: 7>}
func.func @lists_become_tensors(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] {user.list = array<i64: 7>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: func private @types_in_signatures
//  CHECK-SAME:   (tuple<!mhlo.token, tensor<?xf32, #mhlo.type_extensions<bounds = [4]>>>)
func.func private @types_in_signatures(tuple<!stablehlo.token, tensor<?xf32, #stablehlo.bounds<4>>>)

// CHECK-LABEL: func @nested_attributes
//  CHECK-NEXT:   mode = #mhlo.result_accuracy_mode<TOLERANCE>
//  CHECK-NEXT:   mesh = #mhlo.mesh<axes = [<name = "x", size = 4>]>, axes = [#mhlo.axis_ref<name = "x", sub_axis_info = (1)2>]
func.func @nested_attributes(%x: tensor<2xf32>) -> tensor<4xf32> {
  %0 = stablehlo.tanh %x {result_accuracy = #stablehlo.result_accuracy<
      ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<2xf32>
  %1 = "stablehlo.all_gather"(%0) {all_gather_dim = 0, replica_groups = #stablehlo.replica_group_mesh_axes<
      mesh = #stablehlo.mesh<axes = [<name = "x", size = 4>]>,
      axes = [#stablehlo.axis_ref<name = "x", sub_axis_info = (1)2>]>} : (tensor<2xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
