// WMMA at 64 lanes. A[m][k] = m + k and B[k][n] = (k == n) * 2, so each lane
// checks that D[m][n] = 2 * (m + n) + 1 at the rows that it should hold.

// DEFINE: %{run} = hlo-run - --test --target=rocdl-emu --options=wave-size=64
// RUN: sed 's/SLOTS/16/g; s/K_OF/0/; s/ROW_OF/l floordiv 16 + e * 4/' %s | %{run} --chip=gfx1100
// RUN: sed 's/SLOTS/4/g; s/K_OF/l floordiv 16 * 4/; s/ROW_OF/l floordiv 16 mod 2 * 8 + l floordiv 32 * 4 + e/' %s \
// RUN:   | %{run} --chip=gfx1201

func.func @product(%errors: memref<64x4xf32>) -> memref<64x4xf32> attributes {
    hlo.inputs = ["1"], hlo.expect = ["0"]} {
  %one = arith.constant 1 : index
  %lanes = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%l, %ty, %tz) in (%sx = %lanes, %sy = %one, %sz = %one) {
    %outer = affine.apply affine_map<(l) -> (l mod 16)>(%l)
    %first = affine.apply affine_map<(l) -> (K_OF)>(%l)
    %outers = vector.broadcast %outer : index to vector<SLOTSxindex>
    %firsts = vector.broadcast %first : index to vector<SLOTSxindex>
    %steps = vector.step : vector<SLOTSxindex>
    %k = arith.addi %firsts, %steps : vector<SLOTSxindex>
    %sum = arith.addi %outers, %k : vector<SLOTSxindex>
    %integers = arith.index_cast %sum : vector<SLOTSxindex> to vector<SLOTSxi32>
    %a = arith.sitofp %integers : vector<SLOTSxi32> to vector<SLOTSxf16>
    %diagonal = arith.cmpi eq, %outers, %k : vector<SLOTSxindex>
    %unit = arith.uitofp %diagonal : vector<SLOTSxi1> to vector<SLOTSxf16>
    %b = arith.addf %unit, %unit : vector<SLOTSxf16>
    %c = arith.constant dense<1.0> : vector<4xf32>
    %d = amdgpu.wmma 16x16x16 %a * %b + %c : vector<SLOTSxf16>, vector<SLOTSxf16>, vector<4xf32>
    affine.for %e = 0 to 4 {
      %wanted = affine.apply affine_map<(l, e) -> ((ROW_OF + l mod 16) * 2 + 1)>(%l, %e)
      %integer = arith.index_cast %wanted : index to i32
      %real = arith.sitofp %integer : i32 to f32
      %actual = vector.extract %d[%e] : f32 from vector<4xf32>
      %error = arith.subf %actual, %real : f32
      memref.store %error, %errors[%l, %e] : memref<64x4xf32>
    }
    gpu.terminator
  }
  return %errors : memref<64x4xf32>
}
