// RUN: hlo-run %s --input=128x256xf16=1 --input=256x256xf16=1 --target=nvvm-emu --chip=sm_90a --report 2>&1 | FileCheck %s

// A warp's instruction reads 16 + 256 lines of 32 bytes.
// CHECK: occupancy at most 12 of 64 warps per multiprocessor
// CHECK: bank conflicts {{n/a|1.00-way}}
// CHECK: bytes per mma {{[0-9.]+}} of device memory requested, 8704.0 of LDS read
// CHECK: main loop {{[0-9.]+}}% matrix instructions (4 of
func.func @main(%a: tensor<128x256xf16>, %b: tensor<256x256xf16>) -> tensor<128x256xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {stages = 3, threads = 256, subgroup_tile = [64, 256], tile = [128, 256, 64]}} : (tensor<128x256xf16>, tensor<256x256xf16>) -> tensor<128x256xf32>
  return %c : tensor<128x256xf32>
}
