// The default schedules of large and of skinny products, and the order of their tiles.

// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_90a compile-to=scheduled' | FileCheck %s --check-prefixes=CHECK,HOPPER
// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_80 compile-to=scheduled' | FileCheck %s --check-prefixes=CHECK,AMPERE
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=scheduled' | FileCheck %s --check-prefixes=CHECK,CDNA

// RUN: sed 's/hlo[.]schedule =/unused =/' %s > %t.plain.mlir
// DEFINE: %{run} = hlo-run %s --baseline-target=cpu --compare=%t.plain.mlir --rtol=1e-4 --atol=1e-3
// RUN: %{run} --function=deep --target=nvvm-emu --chip=sm_90a
// RUN: %{run} --function=tile_order --target=rocdl-emu --chip=gfx942

// CHECK-LABEL: func @square
//      HOPPER:   instruction = "wgmma.bf16"{{.*}} tile = [128, 256, 64]
//      AMPERE:   async_copies = true{{.*}} tile = [128, 256, 64]
//        CDNA:   buffer_loads = true, chiplets = 8 {{.*}} tile = [256, 256, 64]
func.func @square(%a: tensor<4096x4096xbf16>, %b: tensor<4096x4096xbf16>) -> tensor<4096x4096xbf16> {
  %c = stablehlo.dot %a, %b : (tensor<4096x4096xbf16>, tensor<4096x4096xbf16>) -> tensor<4096x4096xbf16>
  return %c : tensor<4096x4096xbf16>
}

// CHECK-LABEL: func @odd
//      HOPPER:   pack_lhs = true, pack_rhs = true
func.func @odd(%a: tensor<4001x4003xbf16>, %b: tensor<4003x4005xbf16>) -> tensor<4001x4005xbf16> {
  %c = stablehlo.dot %a, %b : (tensor<4001x4003xbf16>, tensor<4003x4005xbf16>) -> tensor<4001x4005xbf16>
  return %c : tensor<4001x4005xbf16>
}

// CHECK-LABEL: func @deep
//       CHECK:   split_k = {{([2-9]|[1-9][0-9]+)}} :
func.func @deep(%a: tensor<32x16384xbf16>, %b: tensor<16384x64xbf16>) -> tensor<32x64xf32> {
  %c = stablehlo.dot %a, %b : (tensor<32x16384xbf16>, tensor<16384x64xbf16>) -> tensor<32x64xf32>
  return %c : tensor<32x64xf32>
}

// Neither the groups nor the chiplets divide the 2 x 5 x 3 tiles.
func.func @tile_order(%a: tensor<2x70x8xf32>, %b: tensor<2x8x40xf32>) -> tensor<2x70x40xf32> {
  %c = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1]
    {hlo.schedule = {tile = [16, 16, 8], row_group = 3, chiplets = 8}} : (tensor<2x70x8xf32>, tensor<2x8x40xf32>) -> tensor<2x70x40xf32>
  return %c : tensor<2x70x40xf32>
}
