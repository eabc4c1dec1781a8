// What a training step keeps until its backward pass, and where.

// RUN: hlo-run %s --test --verify-passes
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=kernels | FileCheck %s

!column = tensor<128x1xf32>
!row = tensor<1x128xf32>
!matrix = tensor<128x128xf32>

// Of three matrices of 64 KiB, only %x is kept.
// CHECK-LABEL: func @rematerialized
// CHECK-SAME:  hlo.temporary_bytes = {{6....}} :
func.func @rematerialized(%m: !matrix) -> !column attributes {hlo.inputs = ["0.125"], hlo.expect = ["172032"]} {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %one = stablehlo.constant dense<1.0> : !matrix
  %x = stablehlo.dot %m, %m : (!matrix, !matrix) -> !matrix
  %next = stablehlo.add %x, %one : !matrix
  %square = stablehlo.multiply %next, %next : !matrix
  %sum = stablehlo.add %square, %next : !matrix
  %early = stablehlo.reduce(%sum init: %zero) applies stablehlo.maximum across dimensions = [1] : (!matrix, tensor<f32>) -> tensor<128xf32>
  %0 = stablehlo.reshape %early : (tensor<128xf32>) -> !row
  %1 = stablehlo.dot %0, %m : (!row, !matrix) -> !row
  %2 = stablehlo.dot %1, %m : (!row, !matrix) -> !row
  %3 = stablehlo.dot %2, %m : (!row, !matrix) -> !row
  %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (!row) -> !matrix
  %5 = stablehlo.multiply %4, %square : !matrix
  %6 = stablehlo.multiply %4, %x : !matrix
  %7 = stablehlo.subtract %5, %6 : !matrix
  %8 = stablehlo.divide %7, %x : !matrix
  %late = stablehlo.reduce(%8 init: %zero) applies stablehlo.maximum across dimensions = [1] : (!matrix, tensor<f32>) -> tensor<128xf32>
  %result = stablehlo.reshape %late : (tensor<128xf32>) -> !column
  return %result : !column
}

// The first matrix is dead before the result is written, so it lies there.
// CHECK-LABEL: func @temporary_in_result
// CHECK-NOT:   hlo.temporary_bytes
// CHECK:       memref.reinterpret_cast
func.func @temporary_in_result(%a: !column, %b: !row) -> !matrix attributes {hlo.inputs = ["1", "2"], hlo.expect = ["512"]} {
  %0 = stablehlo.dot %a, %b {hlo.fusion = "never"} : (!column, !row) -> !matrix
  %1 = stablehlo.dot %0, %a {hlo.fusion = "never"} : (!matrix, !column) -> !column
  %2 = stablehlo.dot %1, %b : (!column, !row) -> !matrix
  return %2 : !matrix
}
