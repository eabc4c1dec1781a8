// A short form is printed only where it gives every type back.
// RUN: mlir-opt %load_plugins %s | mlir-opt %load_plugins | FileCheck %s

func.func @tuple(%x: tensor<2xf32>) {
  // CHECK: stablehlo.tuple %arg0 : (tensor<2xf32>) -> tuple<tensor<?xf32>>
  %0 = "stablehlo.tuple"(%x) : (tensor<2xf32>) -> tuple<tensor<?xf32>>
  // CHECK: mhlo.tuple %arg0 : (tensor<2xf32>) -> tuple<tensor<?xf32>>
  %1 = "mhlo.tuple"(%x) : (tensor<2xf32>) -> tuple<tensor<?xf32>>
  return
}
