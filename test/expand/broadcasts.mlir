// RUN: mlir-hlo-opt %s --chlo-legalize-to-hlo | FileCheck %s
// RUN: mlir-hlo-opt %s --chlo-legalize-to-hlo=legalize-broadcasts=false | FileCheck %s --check-prefix=KEPT
// RUN: mlir-hlo-opt %s --chlo-legalize-to-hlo=expand-compositions=false | FileCheck %s --check-prefix=WHOLE
// RUN: hlo-run %s --function=static --input=2x2xf32=1,2,3,4 --input=2xf32=10,20 | FileCheck %s --check-prefix=STATIC
// RUN: hlo-run %s --function=dynamic --input=2x1xf32=1,2 --input=2xf32=10,20 | FileCheck %s --check-prefix=DYNAMIC
// DEFINE: %{run} = hlo-run - --function=dynamic --input=2x1xf32=1,2 --input=2xf32=10,20 | FileCheck %s --check-prefix=DYNAMIC
// RUN: mlir-hlo-opt %s --chlo-legalize-to-hlo | %{run}
// RUN: mlir-hlo-opt %s --chlo-legalize-to-hlo=legalize-broadcasts=false | %{run}
// RUN: mlir-hlo-opt %s --chlo-legalize-to-hlo=expand-compositions=false | %{run}
// RUN: mlir-hlo-opt %s --chlo-legalize-to-stablehlo -o %t
// RUN: FileCheck %s --check-prefix=STABLEHLO --implicit-check-not=mhlo. < %t
// RUN: hlo-run %t --function=dynamic --input=2x1xf32=1,2 --input=2xf32=10,20 | FileCheck %s --check-prefix=DYNAMIC
// RUN: not hlo-run %s --function=dynamic --input=2x3xf32=1 --input=2xf32=1 2>&1 | FileCheck %s --check-prefix=MISMATCH

// CHECK-LABEL: func @static
//  CHECK-SAME:   (%[[X:.+]]: tensor<2x2xf32>, %[[Y:.+]]: tensor<2xf32>)
//       CHECK:   %[[ROWS:.+]] = "mhlo.broadcast_in_dim"(%[[Y]]) {{.*}}dense<1>
//       CHECK:   mhlo.add %[[X]], %[[ROWS]]
//       CHECK:   %[[COLUMNS:.+]] = "mhlo.broadcast_in_dim"(%[[Y]]) {{.*}}dense<0>
//       CHECK:   mhlo.subtract %[[X]], %[[COLUMNS]]
//   CHECK-NOT:   chlo.
// KEPT: chlo.broadcast_add
// KEPT-NOT: chlo.square
// WHOLE-NOT: chlo.broadcast_add
// WHOLE: chlo.square
// STATIC: 2x2xf32=11,22,13,24
// STATIC: 2x2xf32=-9,-8,-17,-16
// STATIC: 2xf32=100,400
func.func @static(%x: tensor<2x2xf32>, %y: tensor<2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2xf32>) {
  %0 = chlo.broadcast_add %x, %y : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %1 = chlo.broadcast_subtract %x, %y {broadcast_dimensions = array<i64: 0>}
      : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %2 = chlo.square %y : tensor<2xf32> -> tensor<2xf32>
  return %0, %1, %2 : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func @dynamic
//       CHECK:   %[[WITNESS:.+]] = shape.cstr_broadcastable
//       CHECK:   shape.assuming %[[WITNESS]]
//       CHECK:     %[[SHAPE:.+]] = shape.broadcast
//       CHECK:     %[[LHS:.+]] = "mhlo.dynamic_broadcast_in_dim"(%{{.+}}, %[[SHAPE]])
//       CHECK:     %[[RHS:.+]] = "mhlo.dynamic_broadcast_in_dim"(%{{.+}}, %[[SHAPE]])
//       CHECK:     mhlo.multiply %[[LHS]], %[[RHS]]
//   CHECK-NOT:   chlo.
// STABLEHLO: stablehlo.dynamic_broadcast_in_dim
// DYNAMIC: 2x2xf32=10,20,20,40
// DYNAMIC: 2x1xf32=11,22
// DYNAMIC: 2x2xf32=1,20,2,20
// DYNAMIC: 2xf32=0.5,0.5
// MISMATCH: error: {{.*}}broadcast
func.func @dynamic(%x: tensor<?x?xf32>, %y: tensor<?xf32>)
    -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>) {
  %0 = chlo.broadcast_multiply %x, %y : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  %1 = chlo.broadcast_add %x, %y {broadcast_dimensions = array<i64: 0>}
      : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  %limit = chlo.constant dense<15.0> : tensor<f32>
  %small = chlo.broadcast_compare %y, %limit {comparison_direction = #chlo<comparison_direction LT>}
      : (tensor<?xf32>, tensor<f32>) -> tensor<?xi1>
  %2 = chlo.broadcast_select %small, %x, %y : (tensor<?xi1>, tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  %3 = "chlo.constant_like"(%y) {value = 0.5 : f32} : (tensor<?xf32>) -> tensor<?xf32>
  return %0, %1, %2, %3 : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>
}
