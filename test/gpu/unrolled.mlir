// RUN: sed 's/hlo[.]schedule =/unused =/' %s > %t.plain.mlir
// DEFINE: %{run} = hlo-run %s --test --compare=%t.plain.mlir --baseline-target=cpu --rtol=1e-4 --atol=1e-4
// RUN: %{run} --target=nvvm-emu --chip=sm_90
// RUN: %{run} --target=vulkan
// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_90 compile-to=scheduled' | FileCheck %s

// Some threads are all inside the padding's border, and the last tile is short.
func.func @padded(%x: tensor<21x37xf32>, %border: tensor<f32>) -> tensor<25x39xf32> {
  %0 = stablehlo.pad %x, %border, low = [2, 1], high = [2, 1], interior = [0, 0]
      {hlo.schedule = {threads = 64, unroll = 4}} : (tensor<21x37xf32>, tensor<f32>) -> tensor<25x39xf32>
  return %0 : tensor<25x39xf32>
}

// The three components share a thread group.
// CHECK-LABEL: @pair_forces
//       CHECK: kind = "reduction"{{.*}} unroll = 3
func.func @pair_forces(%x: tensor<70x90x3xf32>, %weights: tensor<70x90xf32>) -> tensor<70x3xf32> {
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %weights, dims = [0, 1] : (tensor<70x90xf32>) -> tensor<70x90x3xf32>
  %1 = stablehlo.add %x, %0 : tensor<70x90x3xf32>
  %2 = stablehlo.reduce(%1 init: %one) applies stablehlo.add across dimensions = [1]
      : (tensor<70x90x3xf32>, tensor<f32>) -> tensor<70x3xf32>
  return %2 : tensor<70x3xf32>
}
