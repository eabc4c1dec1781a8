// 8-bit floats use the chip's instructions for their type, or else those for bf16.

// DEFINE: %{run} = hlo-run %s --test --baseline-target=cpu --rtol=1e-4 --atol=1e-4
// RUN: %{run} --target=rocdl-emu --chip=gfx942
// RUN: %{run} --target=rocdl-emu --chip=gfx950
// RUN: %{run} --target=rocdl-emu --chip=gfx1201
// RUN: %{run} --target=nvvm-emu --chip=sm_80
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=scheduled' | FileCheck %s --check-prefix=FNUZ
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx950 compile-to=scheduled' | FileCheck %s --check-prefix=OCP

// NVIDIA's are for large products, so this marks the small ones as a large one is.
// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_89 compile-to=fused' | sed -E 's/(arith.mulf [^:]*) :/\1 {hlo.allows_tf32} :/' > %t.mlir
// RUN: mlir-hlo-opt %t.mlir --hlo-to-nvvm='chip=sm_89 compile-to=scheduled' | FileCheck %s --check-prefix=ADA
// RUN: hlo-run %t.mlir --test --target=nvvm-emu --chip=sm_89 --baseline-target=cpu --compare=%s --rtol=1e-4 --atol=1e-4

// FNUZ: instruction = "mfma.f32.{{.*}}bf16
// OCP: instruction = "mfma.f32.{{.*}}.fp8.fp8"
// ADA: instruction = "mma.m16n8k32.e4m3"
func.func @e4m3(%x: tensor<20x80xf8E4M3FN>, %y: tensor<80x24xf8E4M3FN>) -> tensor<20x24xf32> {
  %0 = stablehlo.dot %x, %y : (tensor<20x80xf8E4M3FN>, tensor<80x24xf8E4M3FN>) -> tensor<20x24xf32>
  return %0 : tensor<20x24xf32>
}

// FNUZ: instruction = "mfma.f32.{{.*}}.bf8.bf8"
// OCP: instruction = "mfma.f32.{{.*}}bf16
func.func @e5m2_fnuz(%x: tensor<16x37xf8E5M2FNUZ>, %y: tensor<16x37xf8E5M2FNUZ>) -> tensor<16x16xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [1] : (tensor<16x37xf8E5M2FNUZ>, tensor<16x37xf8E5M2FNUZ>) -> tensor<16x16xf32>
  return %0 : tensor<16x16xf32>
}

// OCP: instruction = "mfma.f32.{{.*}}bf16
// ADA: instruction = "mma.m16n8k16.bf16"
func.func @mixed(%x: tensor<16x32xf8E5M2>, %y: tensor<16x32xf8E4M3FN>) -> tensor<16x16xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [1] : (tensor<16x32xf8E5M2>, tensor<16x32xf8E4M3FN>) -> tensor<16x16xf32>
  return %0 : tensor<16x16xf32>
}
