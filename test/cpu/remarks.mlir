// RUN: mlir-hlo-opt %s --hlo-to-cpu='compile-to=scheduled triple=x86_64-linux-gnu cpu=x86-64-v3' \
// RUN:   --remarks-filter='hlo-(fast-path|schedule)' -o /dev/null 2>&1 | FileCheck %s

func.func @short(%x: tensor<64xf32>) -> tensor<64xf32> {
  // CHECK: remarks.mlir:[[#@LINE+2]]:{{.*}} runs on one thread: it takes about {{[0-9]+}} instructions
  // CHECK: remarks.mlir:[[#@LINE+1]]:{{.*}} gets {{.*}}tile = [64]{{.*}} from the cost model, at an estimated cost of
  %y = stablehlo.negate %x : tensor<64xf32>
  return %y : tensor<64xf32>
}

func.func @odd_blocks(%a: tensor<64x64xi8>) -> tensor<64x64xi32> {
  // CHECK: does not use dot-product instructions: tile needs an even entry
  %c = stablehlo.dot %a, %a {hlo.schedule = {tile = [32, 32, 9]}} : (tensor<64x64xi8>, tensor<64x64xi8>) -> tensor<64x64xi32>
  return %c : tensor<64x64xi32>
}

func.func @inner_product(%x: tensor<64xf32>, %y: tensor<64xf32>) -> tensor<f32> {
  // CHECK: gets no register tile: its operands must be loads
  // CHECK: is not vectorized: the schedule's lanes are all 1
  %c = stablehlo.dot %x, %y {hlo.schedule = {lanes = [1]}} : (tensor<64xf32>, tensor<64xf32>) -> tensor<f32>
  return %c : tensor<f32>
}
