// In the stock mlir-opt too, a constant without its data gets as far as kernels, but not into code.

// RUN: mlir-opt %load_plugins %s --pass-pipeline='builtin.module(hlo-to-cpu{compile-to=kernels})' | FileCheck %s
// RUN: mlir-opt %load_plugins %s --pass-pipeline='builtin.module(hlo-to-cpu)' --verify-diagnostics
// RUN: mlir-opt %load_plugins %s --pass-pipeline='builtin.module(hlo-to-rocdl{chip=gfx942})' --verify-diagnostics

// CHECK: memref.global {{.*}} dense_resource<__elided__>
func.func @main(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  // expected-error @below {{the data of this constant, '__elided__', was elided}}
  %w = stablehlo.constant dense_resource<__elided__> : tensor<64x64xf32>
  %y = stablehlo.dot %x, %w : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}
