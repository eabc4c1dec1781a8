// RUN: not mlir-hlo-opt %s --hlo-to-spirv 2>&1 | FileCheck %s

func.func @main(%x: memref<2xf32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = vector.load %x[%t] : memref<2xf32>, vector<2xf32>
    // CHECK: error: 'math.exp' op takes 'vector<2xf32>', but only scalars for Vulkan
    %e = math.exp %v : vector<2xf32>
    vector.store %e, %x[%t] : memref<2xf32>, vector<2xf32>
    gpu.terminator
  }
  return
}
