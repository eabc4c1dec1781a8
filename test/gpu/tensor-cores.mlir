// Products on NVIDIA's chips: each layout of the operands, with and without asynchronous copies.

// DEFINE: %{run} = hlo-run %s --test --target=nvvm-emu --chip=sm_80 --baseline-target=cpu --compare=%t.plain.mlir --rtol=1e-4 --atol=1e-4
// RUN: sed 's/hlo[.]schedule =/unused =/' %s > %t.plain.mlir
// RUN: %{run}
// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_80 compile-to=kernels' | FileCheck %s

// CHECK-LABEL: gpu.func @kernel0
//   CHECK-NOT:   vector.load
//       CHECK:   nvgpu.device_async_copy
//       CHECK:   nvgpu.ldmatrix {{.*}} transpose = false
//       CHECK:   nvvm.cp.async.wait.group 1
func.func @depth_minor(%a: tensor<40x104xf16>, %b: tensor<48x104xf16>) -> tensor<40x48xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
    {hlo.schedule = {tile = [32, 64, 32], stages = 3, threads = 64, async_copies = true}}
    : (tensor<40x104xf16>, tensor<48x104xf16>) -> tensor<40x48xf32>
  return %c : tensor<40x48xf32>
}

// CHECK-LABEL: gpu.func @kernel1
//       CHECK:   nvgpu.ldmatrix {{.*}} transpose = true
func.func @outer_minor(%a: tensor<72x40xbf16>, %b: tensor<72x48xbf16>) -> tensor<40x48xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] {hlo.schedule = {tile = [32, 32, 16], stages = 2, async_copies = true}}
    : (tensor<72x40xbf16>, tensor<72x48xbf16>) -> tensor<40x48xf32>
  return %c : tensor<40x48xf32>
}

func.func @through_registers(%a: tensor<33x75xbf16>, %b: tensor<75x40xbf16>) -> tensor<33x40xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [32, 24, 64], async_copies = false}} : (tensor<33x75xbf16>, tensor<75x40xbf16>) -> tensor<33x40xf32>
  return %c : tensor<33x40xf32>
}

// The lhs is not aligned, so only the rhs is copied asynchronously.
func.func @mixed_copies(%a: tensor<20x75xf16>, %b: tensor<75x32xf16>) -> tensor<20x32xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [16, 32, 16], stages = 4, async_copies = true}} : (tensor<20x75xf16>, tensor<75x32xf16>) -> tensor<20x32xf32>
  return %c : tensor<20x32xf32>
}

func.func @multiply_adds(%a: tensor<24x40xf32>, %b: tensor<32x40xf32>) -> tensor<24x32xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] {hlo.schedule = {tile = [16, 16, 16], stages = 1, async_copies = true}}
    : (tensor<24x40xf32>, tensor<32x40xf32>) -> tensor<24x32xf32>
  return %c : tensor<24x32xf32>
}

// More than 48 KiB, which the launch asks for.
// RUN: mlir-hlo-opt %s --hlo-to-nvvm=chip=sm_80 | FileCheck %s --check-prefix=PTX
// PTX: .extern .shared .align 16 .b8 __dynamic_shmem__
// CHECK-LABEL: func @large_tile
//       CHECK:   dynamic_shared_memory_size
func.func @large_tile(%a: tensor<64x200xbf16>, %b: tensor<200x72xbf16>) -> tensor<64x72xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [128, 128, 64], stages = 3}} : (tensor<64x200xbf16>, tensor<200x72xbf16>) -> tensor<64x72xf32>
  return %c : tensor<64x72xf32>
}
