// How the kernels use memory, by the emulator's counts and in the machine code.

// DEFINE: %{report} = hlo-run %s --target=rocdl-emu --chip=gfx942 --report

// RUN: rm -rf %t && %{report} --function=sum --options=dump-dir=%t | FileCheck %s --check-prefix=SUM
// RUN: grep -q global_load_dwordx4 %t/kernels.s && grep -q global_store_dwordx4 %t/kernels.s
// SUM: bytes moved 786432
// SUM: coalescing 100.0%
func.func @sum(%x: tensor<256x256xf32>, %y: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %0 = stablehlo.add %x, %y : tensor<256x256xf32>
  return %0 : tensor<256x256xf32>
}

// RUN: %{report} --function=transpose | FileCheck %s --check-prefix=TRANSPOSE
// TRANSPOSE: coalescing 100.0%
// TRANSPOSE: bank conflicts 1.00-way
func.func @transpose(%x: tensor<128x256xf32>) -> tensor<256x128xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<128x256xf32>) -> tensor<256x128xf32>
  return %0 : tensor<256x128xf32>
}

// The input is read once, and only the result is written.
// RUN: %{report} --function=normalize | FileCheck %s --check-prefix=NORMALIZE
// NORMALIZE: total
// NORMALIZE: bytes moved 524288
func.func @normalize(%x: tensor<64x1024xf32>) -> tensor<64x1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.exponential %x : tensor<64x1024xf32>
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<64x1024xf32>, tensor<f32>) -> tensor<64xf32>
  %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (tensor<64xf32>) -> tensor<64x1024xf32>
  %3 = stablehlo.divide %0, %2 : tensor<64x1024xf32>
  return %3 : tensor<64x1024xf32>
}

// A small loop is one kernel, with tiles of three types in workgroup memory.
// RUN: hlo-run %s --function=three_types --target=rocdl-emu --baseline-target=cpu --atol=1e-4
func.func @three_types(%a: tensor<64x8xf32>, %b: tensor<64x8xi32>, %c: tensor<64x8xf64>) -> (tensor<64x64xf32>, tensor<64x64xi32>, tensor<64x64xf64>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %nine = arith.constant 9 : index
  %x = stablehlo.constant dense<0.0> : tensor<64x64xf32>
  %y = stablehlo.constant dense<0> : tensor<64x64xi32>
  %z = stablehlo.constant dense<0.0> : tensor<64x64xf64>
  %0:3 = scf.for %i = %zero to %nine step %one iter_args(%p = %x, %q = %y, %r = %z) -> (tensor<64x64xf32>, tensor<64x64xi32>, tensor<64x64xf64>) {
    %1 = stablehlo.dot_general %a, %a, contracting_dims = [1] x [1] : (tensor<64x8xf32>, tensor<64x8xf32>) -> tensor<64x64xf32>
    %2 = stablehlo.dot_general %b, %b, contracting_dims = [1] x [1] : (tensor<64x8xi32>, tensor<64x8xi32>) -> tensor<64x64xi32>
    %3 = stablehlo.dot_general %c, %c, contracting_dims = [1] x [1] : (tensor<64x8xf64>, tensor<64x8xf64>) -> tensor<64x64xf64>
    %4 = stablehlo.add %p, %1 : tensor<64x64xf32>
    %5 = stablehlo.add %q, %2 : tensor<64x64xi32>
    %6 = stablehlo.add %r, %3 : tensor<64x64xf64>
    scf.yield %4, %5, %6 : tensor<64x64xf32>, tensor<64x64xi32>, tensor<64x64xf64>
  }
  return %0#0, %0#1, %0#2 : tensor<64x64xf32>, tensor<64x64xi32>, tensor<64x64xf64>
}
