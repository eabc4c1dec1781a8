// The linalg stage is the same for every target, and each target resumes it to
// its own fast paths.

// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg -o %t.mlir
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=linalg' | diff %t.mlir -
// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_80 compile-to=linalg' | diff %t.mlir -
// RUN: mlir-hlo-opt %s --hlo-to-spirv=compile-to=linalg | diff %t.mlir -
// RUN: not grep mhlo %t.mlir

// RUN: mlir-hlo-opt %t.mlir --hlo-to-cpu=compile-to=fused \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CPU --implicit-check-not=_gpu --implicit-check-not=kernel.sort
// RUN: mlir-hlo-opt %t.mlir --hlo-to-rocdl='chip=gfx942 compile-to=fused' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,GPU --implicit-check-not=call --implicit-check-not=private

// RUN: mlir-hlo-opt %t.mlir --hlo-fuse-kernels \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CPU --implicit-check-not=_gpu --implicit-check-not=kernel.sort

// DEFINE: %{run} = hlo-run %t.mlir --test --compare=%s --rtol=1e-5 --atol=1e-5
// RUN: %{run} --verify-passes
// RUN: %{run} --target=rocdl-emu --chip=gfx942 --baseline-target=cpu

// CHECK-LABEL: func @sorted_prefix
//         CPU:   call @hlo_argsort_i32
//         GPU:   kernel.sort {{.*}} first 5
func.func @sorted_prefix(%x: tensor<3x40xui32>) -> tensor<3x5xi32> {
  %iota = stablehlo.iota dim = 1 : tensor<3x40xi32>
  %sorted:2 = "stablehlo.sort"(%x, %iota) ({
  ^bb0(%a: tensor<ui32>, %b: tensor<ui32>, %i: tensor<i32>, %j: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<ui32>, tensor<ui32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 1 : i64, is_stable = true} : (tensor<3x40xui32>, tensor<3x40xi32>) -> (tensor<3x40xui32>, tensor<3x40xi32>)
  %y = stablehlo.slice %sorted#1 [0:3, 0:5] : (tensor<3x40xi32>) -> tensor<3x5xi32>
  return %y : tensor<3x5xi32>
}

// CHECK-LABEL: func @two_transforms
// CPU-COUNT-2:   call @hlo_{{i?}}rfft_f32
//         GPU:   math.cos
func.func @two_transforms(%x: tensor<2x12xf32>) -> tensor<2x12xf32> {
  %f = stablehlo.fft %x, type = RFFT, length = [12] : (tensor<2x12xf32>) -> tensor<2x7xcomplex<f32>>
  %y = stablehlo.fft %f, type = IRFFT, length = [12] : (tensor<2x7xcomplex<f32>>) -> tensor<2x12xf32>
  return %y : tensor<2x12xf32>
}

// A GPU first reduces 56 parts.
// CHECK-LABEL: func @long_argmax
//     CPU-NOT:   kernel.parallel {{.*}} in (56)
//         GPU:   kernel.parallel {{.*}} in (56)
func.func @long_argmax(%x: tensor<3000xf32>) -> tensor<i32> {
  %iota = stablehlo.iota dim = 0 : tensor<3000xi32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %best:2 = stablehlo.reduce(%x init: %lowest), (%iota init: %zero) across dimensions = [0]
      : (tensor<3000xf32>, tensor<3000xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
    reducer(%a: tensor<f32>, %b: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {
    %wins = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %value = stablehlo.select %wins, %a, %b : tensor<i1>, tensor<f32>
    %index = stablehlo.select %wins, %i, %j : tensor<i1>, tensor<i32>
    stablehlo.return %value, %index : tensor<f32>, tensor<i32>
  }
  return %best#1 : tensor<i32>
}
