// A plugin's scheduler gives the tile of the kernels that it matches, unless the user has given one.
// DEFINE: %{plugin} = --load-dialect-plugin=%build/lib/ProductTilesPlugin.so
// RUN: mlir-hlo-opt %s %{plugin} --hlo-to-cpu=compile-to=scheduled | FileCheck %s -DK=64
// RUN: mlir-hlo-opt %s %{plugin} --hlo-to-rocdl='chip=gfx942 compile-to=scheduled' | FileCheck %s -DK=16
// RUN: hlo-run %s %{plugin} --test --baseline-options=fast-paths=false --atol=1e-4
// RUN: hlo-run %s %{plugin} --test --target=rocdl-emu --baseline-target=cpu --atol=1e-4

// CHECK-LABEL: @matched
// CHECK: tile = [16, 32, [[K]]]
func.func @matched(%a: tensor<48x128xf32>, %b: tensor<128x96xf32>) -> tensor<48x96xf32> {
  %c = stablehlo.dot %a, %b : (tensor<48x128xf32>, tensor<128x96xf32>) -> tensor<48x96xf32>
  return %c : tensor<48x96xf32>
}

// CHECK-LABEL: @given
// CHECK: tile = [32, 16, 32]
func.func @given(%a: tensor<48x128xf32>, %b: tensor<128x96xf32>) -> tensor<48x96xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [32, 16, 32]}} : (tensor<48x128xf32>, tensor<128x96xf32>) -> tensor<48x96xf32>
  return %c : tensor<48x96xf32>
}
