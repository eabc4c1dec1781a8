// DEFINE: %{run} = hlo-run %s --test --baseline-target=cpu --rtol=1e-4 --atol=1e-4
// RUN: %{run} --target=rocdl-emu --chip=gfx90a
// RUN: %{run} --target=rocdl-emu --chip=gfx942
// RUN: %{run} --target=rocdl-emu --chip=gfx950
// RUN: %{run} --target=rocdl-emu --chip=gfx1100
// RUN: %{run} --target=rocdl-emu --chip=gfx1201
// RUN: %{run} --target=nvvm-emu --chip=sm_80
// RUN: %{run} --target=nvvm-emu --chip=sm_90
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=kernels' | FileCheck %s --check-prefix=CDNA
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx1100 compile-to=kernels' | FileCheck %s --check-prefix=RDNA
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942,gfx1100 compile-to=kernels' | FileCheck %s --check-prefix=BOTH

// BOTH-NOT: amdgpu.{{mfma|wmma}}
// BOTH: math.fma
// BOTH-NOT: amdgpu.{{mfma|wmma}}

// CDNA: amdgpu.mfma 16x16x16 {{.*}} vector<4xf16>
// RDNA: amdgpu.wmma 16x16x16 {{.*}} vector<16xf16>
func.func @f16(%x: tensor<33x72xf16>, %y: tensor<72x40xf16>) -> tensor<33x40xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (tensor<33x72xf16>, tensor<72x40xf16>) -> tensor<33x40xf32>
  return %0 : tensor<33x40xf32>
}

// CDNA: amdgpu.mfma 16x16x16 {{.*}} vector<4xbf16>
// RDNA: amdgpu.wmma 16x16x16 {{.*}} vector<16xbf16>
func.func @bf16(%x: tensor<50x16xbf16>, %y: tensor<16x50xbf16>) -> tensor<16x16xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [0] x [1] : (tensor<50x16xbf16>, tensor<16x50xbf16>) -> tensor<16x16xf32>
  return %0 : tensor<16x16xf32>
}

// CDNA: amdgpu.mfma 16x16x16 {{.*}} vector<4xf16>
// RDNA: amdgpu.wmma 16x16x16 {{.*}} vector<16xf16>
func.func @padded_convolution(%x: tensor<1x6x6x8xf16>, %w: tensor<3x3x8x16xf16>) -> tensor<1x6x6x16xf32> {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x6x6x8xf16>, tensor<3x3x8x16xf16>) -> tensor<1x6x6x16xf32>
  return %0 : tensor<1x6x6x16xf32>
}

// CDNA: amdgpu.mfma 16x16x32 {{.*}} vector<8xi8>
// RDNA: amdgpu.wmma 16x16x16 {{.*}} vector<16xi8>
func.func @i8(%x: tensor<16x80xi8>, %y: tensor<12x80xi8>) -> tensor<16x12xi32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [1] : (tensor<16x80xi8>, tensor<12x80xi8>) -> tensor<16x12xi32>
  return %0 : tensor<16x12xi32>
}

// CDNA: amdgpu.mfma 16x16x4 {{.*}} vector<4xf64>
// RDNA: math.fma {{.*}} f64
func.func @f64(%x: tensor<16x20xf64>, %y: tensor<20x16xf64>) -> tensor<16x16xf64> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (tensor<16x20xf64>, tensor<20x16xf64>) -> tensor<16x16xf64>
  return %0 : tensor<16x16xf64>
}
