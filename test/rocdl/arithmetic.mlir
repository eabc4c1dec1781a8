// What the stock lowering leaves over or aborts on, with values.

// RUN: %run_on_each_chip --test

func.func @bf16_math(%x: memref<4xbf16>) -> memref<4xbf16> attributes {
    hlo.inputs = ["0,1,-2,3.5"],
    hlo.expect = ["1,2.71875,0.135742188,33"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %v = memref.load %x[%t] : memref<4xbf16>
    %e = math.exp %v : bf16
    memref.store %e, %x[%t] : memref<4xbf16>
    gpu.terminator
  }
  return %x : memref<4xbf16>
}

func.func @complex_exp(%z: memref<4xcomplex<f32>>) -> memref<4xcomplex<f32>> attributes {
    hlo.inputs = ["(0,0),(1,1),(-2,0.5),(0,3)"],
    hlo.expect = ["(1,0),(1.46869394,2.28735529),(0.118767885,0.0648831911),(-0.989992497,0.141120008)"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %v = memref.load %z[%t] : memref<4xcomplex<f32>>
    %e = complex.exp %v : complex<f32>
    memref.store %e, %z[%t] : memref<4xcomplex<f32>>
    gpu.terminator
  }
  return %z : memref<4xcomplex<f32>>
}

// Doubles in one f8 type and converts to another.
func.func @f8_arithmetic(%x: memref<4xf8E4M3FN>, %y: memref<4xf32>) -> memref<4xf32> attributes {
    hlo.inputs = ["1.125,-0.001953125,96,448", "0"],
    hlo.expect = ["2.25,-0.00390625,192,nan"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %v = memref.load %x[%t] : memref<4xf8E4M3FN>
    %sum = arith.addf %v, %v : f8E4M3FN
    %wide = arith.extf %sum : f8E4M3FN to f32
    %other = arith.truncf %wide : f32 to f8E4M3FNUZ
    %back = arith.extf %other : f8E4M3FNUZ to f32
    memref.store %back, %y[%t] : memref<4xf32>
    gpu.terminator
  }
  return %y : memref<4xf32>
}

func.func @powers(%x: memref<4xi32>, %n: memref<4xi32>, %y: memref<4xf32>) -> (memref<4xi32>, memref<4xf32>) attributes {
    hlo.inputs = ["3,-1,2,-2", "5,-3,-1,3", "2"],
    hlo.expect = ["243,-1,0,-8", "32,0.125,0.5,8"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %base = memref.load %x[%t] : memref<4xi32>
    %exponent = memref.load %n[%t] : memref<4xi32>
    %float = memref.load %y[%t] : memref<4xf32>
    %0 = math.ipowi %base, %exponent : i32
    %1 = math.fpowi %float, %exponent : f32, i32
    memref.store %0, %x[%t] : memref<4xi32>
    memref.store %1, %y[%t] : memref<4xf32>
    gpu.terminator
  }
  return %x, %y : memref<4xi32>, memref<4xf32>
}

// Large arguments take the library's long range reduction.
func.func @library_math(%x: memref<4xf64>, %y: memref<4xf32>) -> (memref<4xf64>, memref<4xf32>) attributes {
    hlo.inputs = ["0.5,-3,1e+22,1e+300", "0.1,-1,2,1e-40"],
    hlo.expect = ["0.479425538604203,-0.1411200080598672,-0.8522008497671888,-0.8178819121159085", "0.0996679946,-0.761594156,0.96402758,1e-40"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %double = memref.load %x[%t] : memref<4xf64>
    %single = memref.load %y[%t] : memref<4xf32>
    %0 = math.sin %double : f64
    %1 = math.tanh %single : f32
    memref.store %0, %x[%t] : memref<4xf64>
    memref.store %1, %y[%t] : memref<4xf32>
    gpu.terminator
  }
  return %x, %y : memref<4xf64>, memref<4xf32>
}

// A buffer in the default address space, with a dynamic index.
func.func @private_buffer(%x: memref<4xi32>) -> memref<4xi32> attributes {
    hlo.inputs = ["2,0,3,1"],
    hlo.expect = ["3,2,1,0"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %copy = memref.alloca() : memref<4xi32>
    memref.copy %x, %copy : memref<4xi32> to memref<4xi32>
    gpu.barrier
    %v = memref.load %copy[%t] : memref<4xi32>
    %i = arith.index_cast %v : i32 to index
    %w = memref.load %copy[%i] : memref<4xi32>
    memref.store %w, %x[%t] : memref<4xi32>
    gpu.terminator
  }
  return %x : memref<4xi32>
}

// Transposes the right half. The read runs over the edge of the view.
func.func @subview_and_vectors(%x: memref<2x4xf32>) -> memref<2x4xf32> attributes {
    hlo.inputs = ["1,2,3,4,5,6,7,8"],
    hlo.expect = ["1,2,3,7,5,6,-1,-1"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %c0 = arith.constant 0 : index
    %padding = arith.constant -1.0 : f32
    %column = memref.subview %x[0, 2] [2, 1] [1, 1] : memref<2x4xf32> to memref<2x1xf32, strided<[4, 1], offset: 2>>
    %v = vector.transfer_read %column[%c0, %t], %padding : memref<2x1xf32, strided<[4, 1], offset: 2>>, vector<2x2xf32>
    %w = vector.transpose %v, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
    %at = affine.apply affine_map<(d) -> (d + 2)>(%t)
    vector.transfer_write %w, %x[%c0, %at] : vector<2x2xf32>, memref<2x4xf32>
    gpu.terminator
  }
  return %x : memref<2x4xf32>
}

// All threads add into LDS, and then add that to the result.
func.func @atomics(%x: memref<f32>) -> memref<f32> attributes {
    hlo.inputs = ["0.5"],
    hlo.expect = ["2450.5"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 70 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %zero = arith.constant 0.0 : f32
    %half = arith.constant 0.5 : f32
    %shared = memref.alloc() : memref<f32, #gpu.address_space<workgroup>>
    %is_first = arith.cmpi ult, %t, %one : index
    scf.if %is_first {
      memref.store %zero, %shared[] : memref<f32, #gpu.address_space<workgroup>>
    }
    gpu.barrier
    memref.atomic_rmw addf %half, %shared[] : (f32, memref<f32, #gpu.address_space<workgroup>>) -> f32
    gpu.barrier
    %sum = memref.load %shared[] : memref<f32, #gpu.address_space<workgroup>>
    memref.atomic_rmw addf %sum, %x[] : (f32, memref<f32>) -> f32
    gpu.terminator
  }
  return %x : memref<f32>
}

func.func @atomic_product(%x: memref<4xf32>, %y: memref<f32>) -> memref<f32> attributes {
    hlo.inputs = ["1,2,3,4", "0.5"],
    hlo.expect = ["12"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %v = memref.load %x[%t] : memref<4xf32>
    memref.atomic_rmw mulf %v, %y[] : (f32, memref<f32>) -> f32
    gpu.terminator
  }
  return %y : memref<f32>
}

func.func @clamp(%x: memref<4xf32>) -> memref<4xf32> attributes {
    hlo.inputs = ["-1,3.5,20,nan"],
    hlo.expect = ["3,3.5,9,nan"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %low = arith.constant 3.0 : f32
    %high = arith.constant 9.0 : f32
    %v = memref.load %x[%t] : memref<4xf32>
    %c = math.clampf %v to [%low, %high] : f32
    memref.store %c, %x[%t] : memref<4xf32>
    gpu.terminator
  }
  return %x : memref<4xf32>
}

func.func @directed_rounding(%x: memref<4x3xf32>) -> memref<4x3xf32> attributes {
    hlo.inputs = ["2051,0,0, -2049,0,0, 1e5,0,0, -1e-9,0,0"],
    hlo.expect = ["2050,2050,2052, -2048,-2050,-2048, 65504,65504,inf, -0,-5.9604645e-8,-0"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %v = memref.load %x[%t, %ty] : memref<4x3xf32>
    %a = arith.truncf %v toward_zero : f32 to f16
    %b = arith.truncf %v downward : f32 to f16
    %c = arith.truncf %v upward : f32 to f16
    %all = vector.from_elements %a, %b, %c : vector<3xf16>
    %wide = arith.extf %all : vector<3xf16> to vector<3xf32>
    vector.store %wide, %x[%t, %ty] : memref<4x3xf32>, vector<3xf32>
    gpu.terminator
  }
  return %x : memref<4x3xf32>
}

func.func @f8_vectors(%x: memref<4x2xf8E4M3FN>) -> memref<4x2xf8E4M3FN> attributes {
    hlo.inputs = ["1,2, 0,0.5, -1,3, 2,2"],
    hlo.expect = ["8,2, 0.75,0.5, 12,3, 12,2"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %v = vector.load %x[%t, %ty] : memref<4x2xf8E4M3FN>, vector<2xf8E4M3FN>
    %w = vector.fma %v, %v, %v : vector<2xf8E4M3FN>
    %sum = vector.reduction <add>, %w : vector<2xf8E4M3FN> into f8E4M3FN
    memref.store %sum, %x[%t, %ty] : memref<4x2xf8E4M3FN>
    gpu.terminator
  }
  return %x : memref<4x2xf8E4M3FN>
}

func.func @reduction_with_branches(%x: memref<4xf32>) -> memref<4xf32> attributes {
    hlo.inputs = ["1,7,-2,3"],
    hlo.expect = ["7,7,7,7"]} {
  %one = arith.constant 1 : index
  %threads = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%t, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %v = memref.load %x[%t] : memref<4xf32>
    %most = gpu.all_reduce %v uniform {
    ^bb0(%a: f32, %b: f32):
      %isMore = arith.cmpf ogt, %a, %b : f32
      cf.cond_br %isMore, ^left, ^right
    ^left:
      gpu.yield %a : f32
    ^right:
      gpu.yield %b : f32
    } : (f32) -> f32
    memref.store %most, %x[%t] : memref<4xf32>
    gpu.terminator
  }
  return %x : memref<4xf32>
}
