// RUN: mlir-hlo-opt %s --split-input-file --verify-diagnostics=only-expected --hlo-to-cpu
// RUN: not mlir-hlo-opt %s --split-input-file --hlo-to-spirv 2>&1 | FileCheck %s

func.func @main(%x: memref<4xf32, "far">, %y: memref<4xf32>) {
  // CHECK: error: the host cannot address
  // expected-error @below {{the CPU cannot address 'memref<4xf32, "far">'}}
  "lmhlo.negate"(%x, %y) : (memref<4xf32, "far">, memref<4xf32>) -> ()
  return
}

// -----

func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @below {{next_after}}
  %y = chlo.broadcast_next_after %x, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
