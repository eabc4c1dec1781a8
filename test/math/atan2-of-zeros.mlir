// MLIR's own folder gives NaN for each of these.

// RUN: hlo-run %s --test
// RUN: hlo-run %s --test --target=rocdl-emu
// Vulkan kernels have neither vectors nor complex.angle.
// RUN: sed '/^func.func @vector_splats/,$d' %s | hlo-run - --test --target=vulkan
// RUN: mlir-opt %load_rocdl %s --inline --canonicalize | hlo-run - --test

func.func private @compute_angle(%y: f32, %x: f32) -> f32 {
  %angle = math.atan2 %y, %x : f32
  return %angle : f32
}

func.func @after_inlining(%x: tensor<1xf32>) -> tensor<1xf32>
    attributes {hlo.inputs = ["1"], hlo.expect = ["-3.1415927"]} {
  %y = linalg.map ins(%x : tensor<1xf32>) outs(%x : tensor<1xf32>) (%scale: f32, %unused: f32) {
    %zero = arith.constant 0.0 : f32
    %negative = arith.negf %zero : f32
    %angle = func.call @compute_angle(%negative, %negative) : (f32, f32) -> f32
    %scaled = arith.mulf %angle, %scale : f32
    linalg.yield %scaled : f32
  }
  return %y : tensor<1xf32>
}

func.func @tensors() -> tensor<4xf64>
    attributes {hlo.inputs = [], hlo.expect = ["0,-0,3.141592653589793,-3.141592653589793"]} {
  %y = arith.constant dense<[0.0, -0.0, 0.0, -0.0]> : tensor<4xf64>
  %x = arith.constant dense<[0.0, 0.0, -0.0, -0.0]> : tensor<4xf64>
  %angle = math.atan2 %y, %x : tensor<4xf64>
  return %angle : tensor<4xf64>
}

func.func @in_kernel(%out: memref<2xf32>) -> memref<2xf32>
    attributes {hlo.inputs = ["1"], hlo.expect = ["0,1"]} {
  %one = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %one, %sy = %one, %sz = %one) {
    %zero = arith.constant 0.0 : f32
    %scalar = math.atan2 %zero, %zero : f32
    memref.store %scalar, %out[%t] : memref<2xf32>
    gpu.terminator
  }
  return %out : memref<2xf32>
}

func.func @vector_splats(%out: memref<2xf32>) -> memref<2xf32>
    attributes {hlo.inputs = ["1"], hlo.expect = ["3.1415927"]} {
  %one = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %one, %sy = %one, %sz = %one) {
    %zeros = arith.constant dense<0.0> : vector<2xf32>
    %negatives = arith.constant dense<-0.0> : vector<2xf32>
    %angles = math.atan2 %zeros, %negatives : vector<2xf32>
    vector.store %angles, %out[%t] : memref<2xf32>, vector<2xf32>
    gpu.terminator
  }
  return %out : memref<2xf32>
}

// Upstream's lowering of complex.angle creates a math.atan2.
func.func @complex_angle(%out: memref<1xf32>) -> memref<1xf32>
    attributes {hlo.inputs = ["1"], hlo.expect = ["3.1415927"]} {
  %one = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %one, %sy = %one, %sz = %one) {
    %zero = arith.constant 0.0 : f32
    %negative = arith.negf %zero : f32
    %z = complex.create %negative, %zero : complex<f32>
    %angle = complex.angle %z : complex<f32>
    memref.store %angle, %out[%t] : memref<1xf32>
    gpu.terminator
  }
  return %out : memref<1xf32>
}
