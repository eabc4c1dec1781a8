// Reduced from random programs that once went wrong.
// RUN: env HLO_GUARD_PAGES=1 hlo-run %s --test --verify-passes
// RUN: env HLO_GUARD_PAGES=1 hlo-run %s --test --verify-passes --fast-paths=false

func.func @case_of_one_branch(%i: tensor<i32>, %x: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>)
    attributes {hlo.inputs = ["5", "1,2,3"], hlo.expect = ["-1,-2,-3", "1,2,3"]} {
  %r:2 = "stablehlo.case"(%i) ({
    %y = stablehlo.negate %x : tensor<3xi32>
    stablehlo.return %y, %x : tensor<3xi32>, tensor<3xi32>
  }) : (tensor<i32>) -> (tensor<3xi32>, tensor<3xi32>)
  return %r#0, %r#1 : tensor<3xi32>, tensor<3xi32>
}

// The last vector has one lane, and was stored as four bytes.
func.func @narrowed_tail(%x: tensor<17xi32>) -> tensor<17xi8>
    attributes {hlo.inputs = ["259"], hlo.expect = ["3"]} {
  %y = stablehlo.convert %x : (tensor<17xi32>) -> tensor<17xi8>
  return %y : tensor<17xi8>
}

// Kernels that are emitted already hold raw pointers, so their buffers must not share memory.
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg --hlo-fuse-kernels --hlo-bufferize --hlo-emit-cpu-kernels \
// RUN:   | hlo-run - --test
func.func @planned_late(%x: tensor<64x512xf16>, %y: tensor<512x64xf16>) -> tensor<64x64xf16>
    attributes {hlo.inputs = ["1", "2"], hlo.expect = ["1024"]} {
  %z = stablehlo.dot %x, %y : (tensor<64x512xf16>, tensor<512x64xf16>) -> tensor<64x64xf16>
  return %z : tensor<64x64xf16>
}

// The canonicalizer joins this into one conversion that LLVM lacks.
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg --canonicalize | hlo-run - --test
func.func @integer_to_f8(%x: tensor<3xi8>) -> tensor<3xf8E5M2>
    attributes {hlo.inputs = ["-3,9,127"], hlo.expect = ["-3,8,128"], hlo.rtol = 0.0} {
  %y = stablehlo.convert %x : (tensor<3xi8>) -> tensor<3xf8E5M2>
  return %y : tensor<3xf8E5M2>
}

// What a case passes on is not updated in place while it is still needed.
func.func @update_after_case(%i: tensor<i32>, %x: tensor<3xi32>, %u: tensor<1xi32>) -> (tensor<3xi32>, tensor<3xi32>)
    attributes {hlo.inputs = ["1", "1,2,3", "9"], hlo.expect = ["-1,-2,-3", "-1,9,-3"]} {
  %y = stablehlo.negate %x : tensor<3xi32>
  %r = "stablehlo.case"(%i) ({
    stablehlo.return %y : tensor<3xi32>
  }, {
    stablehlo.return %y : tensor<3xi32>
  }) : (tensor<i32>) -> tensor<3xi32>
  %z = stablehlo.dynamic_update_slice %y, %u, %i : (tensor<3xi32>, tensor<1xi32>, tensor<i32>) -> tensor<3xi32>
  return %r, %z : tensor<3xi32>, tensor<3xi32>
}
func.func @update_of_case(%i: tensor<i32>, %x: tensor<3xi32>, %u: tensor<1xi32>) -> (tensor<3xi32>, tensor<3xi32>)
    attributes {hlo.inputs = ["1", "1,2,3", "9"], hlo.expect = ["1,2,3", "1,9,3"]} {
  %r = "stablehlo.case"(%i) ({
    stablehlo.return %x : tensor<3xi32>
  }, {
    stablehlo.return %x : tensor<3xi32>
  }) : (tensor<i32>) -> tensor<3xi32>
  %z = stablehlo.dynamic_update_slice %r, %u, %i : (tensor<3xi32>, tensor<1xi32>, tensor<i32>) -> tensor<3xi32>
  return %x, %z : tensor<3xi32>, tensor<3xi32>
}

// The load of the padding's row was masked, but folded into a shuffle that read it.
func.func @reversed_padding(%x: tensor<16x15xf64>, %p: tensor<f64>) -> tensor<17x19xf64>
    attributes {hlo.inputs = ["2", "2"], hlo.expect = ["2"]} {
  %y = stablehlo.pad %x, %p, low = [0, 1], high = [1, 3], interior = [0, 0]
      : (tensor<16x15xf64>, tensor<f64>) -> tensor<17x19xf64>
  %z = stablehlo.reverse %y, dims = [0, 1] : tensor<17x19xf64>
  return %z : tensor<17x19xf64>
}

// A type without NaN takes none of its sign, which a division would show.
func.func @sign_of_nan(%x: tensor<2xf32>) -> tensor<2xf32>
    attributes {hlo.inputs = ["nan,-nan"], hlo.expect = ["inf,inf"]} {
  %narrow = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xf6E2M3FN>
  %zero = stablehlo.convert %narrow : (tensor<2xf6E2M3FN>) -> tensor<2xf32>
  %one = stablehlo.constant dense<1.0> : tensor<2xf32>
  %y = stablehlo.divide %one, %zero : tensor<2xf32>
  return %y : tensor<2xf32>
}

// Without AVX-512, LLVM widened the vectors that it hoisted, and called a function of libgcc 13 to narrow them.
// RUN: %if x86_64 %{ hlo-run %s --test --options=features=-avx512f %}
func.func @repeated_bf16(%x: tensor<9x3x3xbf16>) -> tensor<9x3x33x3xbf16>
    attributes {hlo.inputs = ["1e-39"], hlo.expect = ["1e-39"], hlo.rtol = 0.0} {
  %y = stablehlo.broadcast_in_dim %x, dims = [0, 1, 3] : (tensor<9x3x3xbf16>) -> tensor<9x3x33x3xbf16>
  return %y : tensor<9x3x33x3xbf16>
}

// Fusion showed both operands to be zero, and MLIR folded that to NaN.
func.func @angle_of_zero(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
    attributes {hlo.inputs = ["1,2"], hlo.expect = ["0,0", "-3.1415927,-3.1415927"]} {
  %z = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xcomplex<f32>>
  %zero = stablehlo.imag %z : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
  %minus = stablehlo.negate %zero : tensor<2xf32>
  %right = stablehlo.atan2 %zero, %zero : tensor<2xf32>
  %left = stablehlo.atan2 %minus, %minus : tensor<2xf32>
  return %right, %left : tensor<2xf32>, tensor<2xf32>
}

// SPIR-V's UMin and UMax take no booleans.
// RUN: %vulkan hlo-run %s --test --target=vulkan --function=boolean_extrema
func.func @boolean_extrema(%x: tensor<4xi1>, %y: tensor<4xi1>) -> (tensor<4xi1>, tensor<4xi1>)
    attributes {hlo.inputs = ["0,0,1,1", "0,1,0,1"], hlo.expect = ["0,0,0,1", "0,1,1,1"]} {
  %minimum = stablehlo.minimum %x, %y : tensor<4xi1>
  %maximum = stablehlo.maximum %x, %y : tensor<4xi1>
  return %minimum, %maximum : tensor<4xi1>, tensor<4xi1>
}
