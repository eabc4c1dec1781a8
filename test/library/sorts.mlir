// RUN: hlo-run %s --test
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=fused | FileCheck %s
// RUN: mlir-hlo-opt %s --hlo-to-cpu='compile-to=linalg fast-paths=false' | not grep hlo_argsort

// CHECK-LABEL: func @zeros_tie
//       CHECK:   call @hlo_argsort_i32
func.func @zeros_tie(%x: tensor<?xf32>, %tag: tensor<?xui8>) -> tensor<?xui8> attributes {
    hlo.inputs = ["6xf32=0,inf,-0.0,-1e-45,0,-inf", "6xui8=0,1,2,3,4,255"],
    hlo.expect = ["6xui8=255,3,0,2,4,1"]} {
  %0:2 = "stablehlo.sort"(%x, %tag) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<ui8>, %d: tensor<ui8>):
    %less = stablehlo.compare LT, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {is_stable = true} : (tensor<?xf32>, tensor<?xui8>) -> (tensor<?xf32>, tensor<?xui8>)
  return %0#1 : tensor<?xui8>
}

func.func @nan_of_either_sign_is_last(%x: tensor<5xf32>, %tag: tensor<5xi32>) -> tensor<5xi32> attributes {
    hlo.inputs = ["-nan,inf,nan,-nan,1", "0,1,2,3,4"], hlo.expect = ["4,1,0,2,3"]} {
  %0:2 = "stablehlo.sort"(%x, %tag) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {is_stable = true} : (tensor<5xf32>, tensor<5xi32>) -> (tensor<5xf32>, tensor<5xi32>)
  return %0#1 : tensor<5xi32>
}

// CHECK-LABEL: func @top_k_is_in_total_order
//       CHECK:   call @hlo_argsort_descending_f32
func.func @top_k_is_in_total_order(%x: tensor<6xf32>) -> tensor<5xi32> attributes {
    hlo.inputs = ["-0.0,0,nan,inf,0,-1"], hlo.expect = ["2,3,1,4,0"]} {
  %values, %indices = chlo.top_k(%x, k = 5) : tensor<6xf32> -> (tensor<5xf32>, tensor<5xi32>)
  return %indices : tensor<5xi32>
}

// CHECK-LABEL: func @no_key
//   CHECK-NOT:   call @hlo_argsort
func.func @no_key(%x: tensor<4xi32>) -> tensor<4xi32> attributes {
    hlo.inputs = ["3,1,4,2"], hlo.expect = ["1,2,3,4"]} {
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %difference = stablehlo.subtract %a, %b : tensor<i32>
    %less = stablehlo.compare LT, %difference, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
