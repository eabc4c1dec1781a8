// The chips' own f8 conversions. gfx942 has the FNUZ types.

// RUN: hlo-run %s --test --target=rocdl-emu --chip=gfx950
// RUN: hlo-run %s --test --target=rocdl-emu --chip=gfx1201
// RUN: sed 's/E4M3FN/E4M3FNUZ/g; s/E5M2/E5M2FNUZ/g; s/416/nan/' %s | hlo-run - --test --target=rocdl-emu --chip=gfx942
// RUN: not hlo-run %s --test --target=rocdl-emu --chip=gfx1100 2>&1 | FileCheck %s
// CHECK: error: {{.*}}amdgpu.packed_trunc_2xfp8

// Ties go to even, and what is too large is not saturated.
func.func @round_trip(%x: memref<4x2xf32>) -> memref<4x2xf32> attributes {
    hlo.inputs = ["1.0625,1.125, -1.1875,-1.375, 420,5e4, 1e3,0.3"],
    hlo.expect = ["1,1, -1.25,-1.5, 416,49152, nan,0.3125"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %a = memref.load %x[%t, %ty] : memref<4x2xf32>
    %b = memref.load %x[%t, %one] : memref<4x2xf32>
    %low = amdgpu.packed_trunc_2xfp8 %b, %a into undef[word 0] : f32 to vector<4xf8E4M3FN>
    %fp8 = amdgpu.packed_trunc_2xfp8 %b, %b into %low[word 1] : f32 to vector<4xf8E4M3FN> into vector<4xf8E4M3FN>
    %bf8 = amdgpu.packed_trunc_2xfp8 %a, %b into undef[word 1] : f32 to vector<4xf8E5M2>
    %c = amdgpu.ext_packed_fp8 %fp8[1] : vector<4xf8E4M3FN> to f32
    %pair = amdgpu.ext_packed_fp8 %bf8[1] : vector<4xf8E5M2> to vector<2xf32>
    %d = vector.extract %pair[1] : f32 from vector<2xf32>
    memref.store %c, %x[%t, %ty] : memref<4x2xf32>
    memref.store %d, %x[%t, %one] : memref<4x2xf32>
    gpu.terminator
  }
  return %x : memref<4x2xf32>
}
