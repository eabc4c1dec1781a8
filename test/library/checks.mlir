// RUN: hlo-run %s --test
// RUN: not hlo-run %s --function=shapes --input=i32=7 --input=i32=-3 2>&1 | FileCheck %s --check-prefix=SHAPES
// RUN: not hlo-run %s --function=integers --input=2xui16=1,3 2>&1 | FileCheck %s --check-prefix=INTEGERS
// RUN: not hlo-run %s --function=ulps --input=3xf16=1.0039,nan,0 2>&1 | FileCheck %s --check-prefix=ULPS
// RUN: not hlo-run %s --function=tolerance --input='complex<f32>=(1,2.2)' 2>&1 | FileCheck %s --check-prefix=TOLERANCE

// SHAPES: error: {{.*}}7 is not -3 (100%s, -3)
func.func @shapes(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> attributes {
    hlo.inputs = ["7", "7"], hlo.expect = ["7"]} {
  %same = stablehlo.compare EQ, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%same, %a, %b) {has_side_effect = true,
      error_message = "{0} is not {1} (100%s, {1})"} : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()
  return %a : tensor<i32>
}

func.func @integers(%x: tensor<2xui16>) -> tensor<i1> attributes {hlo.inputs = ["1,2"], hlo.expect = ["1"]} {
  // INTEGERS: error: {{.*}}check.expect_eq_const at {{.*}}checks.mlir:[[#@LINE+1]] failed: element 1 is 3, expected 2
  check.expect_eq_const %x, dense<[1, 2]> : tensor<2xui16>
  check.expect_eq %x, %x : tensor<2xui16>
  %0 = stablehlo.custom_call @check.eq(%x, %x) : (tensor<2xui16>, tensor<2xui16>) -> tensor<i1>
  return %0 : tensor<i1>
}

// Three steps of f16 above 1 are 1.0029, and four 1.0039. Zero is two steps from 1.2e-7.
func.func @ulps(%x: tensor<3xf16>) -> tensor<3xf16> attributes {
    hlo.inputs = ["1.0029,nan,-6e-8"], hlo.expect = ["1.0029,nan,-6e-8"]} {
  %expected = stablehlo.constant dense<[1.0, 0x7E00, 1.2e-7]> : tensor<3xf16>
  // ULPS: error: {{.*}}check.expect_close at {{.*}} failed: element 0 is 1.0039
  stablehlo.custom_call @check.expect_close(%x, %expected) {has_side_effect = true} : (tensor<3xf16>, tensor<3xf16>) -> ()
  check.expect_close %x, %expected, max_ulp_difference = 3, min_ulp_difference = 3 : tensor<3xf16>, tensor<3xf16>
  return %x : tensor<3xf16>
}

func.func @tolerance(%z: tensor<complex<f32>>) -> tensor<complex<f32>> attributes {
    hlo.inputs = ["(1,2.05)"], hlo.expect = ["(1,2.05)"]} {
  // TOLERANCE: error: {{.*}} (imaginary part) failed: element 0 is 2.2
  check.expect_almost_eq_const %z, dense<(1.0, 2.0)> : tensor<complex<f32>>, tolerance = 0.1
  check.expect_almost_eq %z, %z : tensor<complex<f32>>
  return %z : tensor<complex<f32>>
}
