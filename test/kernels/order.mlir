// A kernel that frees a buffer runs early, but never before one that it depends on.

// RUN: hlo-run %s --test --verify-passes
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=kernels | FileCheck %s

!column = tensor<128x1xf32>
!row = tensor<1x128xf32>
!matrix = tensor<128x128xf32>

// As written, three matrices of 64 KiB are live at once.
// CHECK-LABEL: func @consumers_come_last
// CHECK-SAME:  hlo.temporary_bytes = {{6....}} :
func.func @consumers_come_last(%a: !column, %b: !row, %c: !row, %d: !row) -> (!column, !column, !column)
    attributes {hlo.inputs = ["1", "2", "3", "4"], hlo.expect = ["256", "384", "512"]} {
  %0 = stablehlo.dot %a, %b {hlo.fusion = "never"} : (!column, !row) -> !matrix
  %1 = stablehlo.dot %a, %c {hlo.fusion = "never"} : (!column, !row) -> !matrix
  %2 = stablehlo.dot %a, %d {hlo.fusion = "never"} : (!column, !row) -> !matrix
  %3 = stablehlo.dot %0, %a : (!matrix, !column) -> !column
  %4 = stablehlo.dot %1, %a : (!matrix, !column) -> !column
  %5 = stablehlo.dot %2, %a : (!matrix, !column) -> !column
  return %3, %4, %5 : !column, !column, !column
}

// The update in place allocates nothing, but must wait for the product that reads the old values.
func.func @update_follows_reader(%a: !column, %b: !row, %c: !row) -> (!column, !column, !column)
    attributes {hlo.inputs = ["1", "2", "3"], hlo.expect = ["384", "32768", "384"]} {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.dot %a, %b {hlo.fusion = "never"} : (!column, !row) -> !matrix
  %1 = stablehlo.dot %a, %c {hlo.fusion = "never"} : (!column, !row) -> !matrix
  %ones = stablehlo.broadcast_in_dim %a, dims = [0, 1] : (!column) -> !matrix
  %2 = stablehlo.dot %0, %ones {hlo.fusion = "never"} : (!matrix, !matrix) -> !matrix
  %patch = stablehlo.constant dense<130.0> : !column
  %3 = stablehlo.dynamic_update_slice %0, %patch, %zero, %zero : (!matrix, !column, tensor<i32>, tensor<i32>) -> !matrix
  %4 = stablehlo.dot %1, %a : (!matrix, !column) -> !column
  %5 = stablehlo.dot %2, %a : (!matrix, !column) -> !column
  %6 = stablehlo.dot %3, %a : (!matrix, !column) -> !column
  return %4, %5, %6 : !column, !column, !column
}
