// What stablehlo-legalize-to-linalg yields needs neither a plugin nor an option
// to be bufferized and run.

// RUN: mlir-hlo-opt %s --stablehlo-legalize-to-linalg \
// RUN:   | mlir-opt --one-shot-bufferize=bufferize-function-boundaries \
// RUN:       --convert-linalg-to-loops --expand-strided-metadata --lower-affine \
// RUN:       --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-runner --entry-point-result=i32 \
// RUN:       --shared-libs=%llvm_lib/libmlir_c_runner_utils.so \
// RUN:   | FileCheck %s

// CHECK: 1239
func.func @main() -> i32 {
  %digits = stablehlo.constant dense<[3, 9, 1]> : tensor<3xui8>
  %others = stablehlo.constant dense<[7, 7, 7]> : tensor<3xui8>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %swapped:3 = stablehlo.while(%a = %others, %b = %digits, %i = %zero)
      : tensor<3xui8>, tensor<3xui8>, tensor<i32>
  cond {
    %more = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %b, %a, %next : tensor<3xui8>, tensor<3xui8>, tensor<i32>
  }
  %two = stablehlo.constant dense<2> : tensor<ui8>
  %padded = stablehlo.pad %swapped#0, %two, low = [0], high = [1], interior = [0]
      : (tensor<3xui8>, tensor<ui8>) -> tensor<4xui8>
  %sorted = "stablehlo.sort"(%padded) ({
  ^bb0(%a: tensor<ui8>, %b: tensor<ui8>):
    %less = stablehlo.compare LT, %a, %b : (tensor<ui8>, tensor<ui8>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<4xui8>) -> tensor<4xui8>
  %tiny = stablehlo.convert %sorted : (tensor<4xui8>) -> tensor<4xf8E4M3FN>
  %wide = stablehlo.convert %tiny : (tensor<4xf8E4M3FN>) -> tensor<4xi32>
  // The update must not show in what the case has passed on.
  %same = "stablehlo.case"(%swapped#2) ({
    stablehlo.return %wide : tensor<4xi32>
  }, {
    stablehlo.return %wide : tensor<4xi32>
  }) : (tensor<i32>) -> tensor<4xi32>
  %seven = stablehlo.constant dense<7> : tensor<1xi32>
  %updated = stablehlo.dynamic_update_slice %wide, %seven, %swapped#2
      : (tensor<4xi32>, tensor<1xi32>, tensor<i32>) -> tensor<4xi32>
  %larger = stablehlo.maximum %same, %updated : tensor<4xi32>
  %weights = stablehlo.constant dense<[1000, 100, 10, 1]> : tensor<4xi32>
  %number = stablehlo.dot %larger, %weights : (tensor<4xi32>, tensor<4xi32>) -> tensor<i32>
  %result = tensor.extract %number[] : tensor<i32>
  return %result : i32
}
