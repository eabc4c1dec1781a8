// What Vulkan lacks, or leaves to the driver.

// RUN: rm -rf %t
// RUN: %vulkan hlo-run %s --test --target=vulkan --options=dump-dir=%t 2>&1 | FileCheck %s --implicit-check-not=Validation
// RUN: ls %t/*.spv | xargs -n 1 spirv-val --target-env vulkan1.2
// Lavapipe writes other code without AVX-512.
// RUN: env GALLIUM_OVERRIDE_CPU_CAPS=avx hlo-run %s --test --target=vulkan
// CHECK: functions passed

func.func @round_f64(%x: tensor<6xf64>) -> (tensor<6xf64>, tensor<6xf64>, tensor<6xf64>, tensor<6xf64>) attributes {
    hlo.inputs = ["2.5,-0.25,100000000.5,-100000001.75,0.49999999999999994,1e300"], hlo.rtol = 0.0, hlo.atol = 0.0,
    hlo.expect = ["2,-1,100000000,-100000002,0,1e300", "3,-0.0,100000001,-100000001,1,1e300",
                  "2,-0.0,100000000,-100000002,0,1e300", "3,-0.0,100000001,-100000002,0,1e300"]} {
  %0 = stablehlo.floor %x : tensor<6xf64>
  %1 = stablehlo.ceil %x : tensor<6xf64>
  %2 = stablehlo.round_nearest_even %x : tensor<6xf64>
  %3 = stablehlo.round_nearest_afz %x : tensor<6xf64>
  return %0, %1, %2, %3 : tensor<6xf64>, tensor<6xf64>, tensor<6xf64>, tensor<6xf64>
}

func.func @sine_of_huge_f64(%x: tensor<1xf64>) -> tensor<1xf64>
    attributes {hlo.inputs = ["1.6221161732240875e+144"], hlo.expect = ["-0.9999515210708614"], hlo.rtol = 1.0e-15} {
  %0 = stablehlo.sine %x : tensor<1xf64>
  return %0 : tensor<1xf64>
}

func.func @maximum(%x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<3xi32>
    attributes {hlo.inputs = ["-0.0,nan,1", "0.0,1,2"], hlo.expect = ["0,2143289344,1073741824"]} {
  %0 = stablehlo.maximum %x, %y : tensor<3xf32>
  %1 = stablehlo.bitcast_convert %0 : (tensor<3xf32>) -> tensor<3xi32>
  return %1 : tensor<3xi32>
}

func.func @round_to_half(%x: tensor<4xf32>) -> tensor<4xf16>
    attributes {hlo.inputs = ["2049,2051,65519,-65520"], hlo.expect = ["2048,2052,65504,-inf"], hlo.rtol = 0.0} {
  %0 = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xf16>
  return %0 : tensor<4xf16>
}

func.func @bfloat(%x: tensor<2xbf16>) -> tensor<2xbf16>
    attributes {hlo.inputs = ["1.5,-3"], hlo.expect = ["2.25,9"]} {
  %0 = stablehlo.multiply %x, %x : tensor<2xbf16>
  return %0 : tensor<2xbf16>
}

func.func @four_bits(%x: tensor<3xi4>, %y: tensor<3xi4>) -> (tensor<3xi4>, tensor<3xi32>)
    attributes {hlo.inputs = ["7,-8,-1", "1,3,-2"], hlo.expect = ["-8,-5,-3", "7,3,-1"]} {
  %0 = stablehlo.add %x, %y : tensor<3xi4>
  %1 = stablehlo.maximum %x, %y : tensor<3xi4>
  %2 = stablehlo.convert %1 : (tensor<3xi4>) -> tensor<3xi32>
  return %0, %2 : tensor<3xi4>, tensor<3xi32>
}

func.func @count_bits(%x: tensor<3xi64>) -> (tensor<3xi64>, tensor<3xi64>)
    attributes {hlo.inputs = ["0,5,-4294967296"], hlo.expect = ["0,2,32", "64,61,0"]} {
  %0 = stablehlo.popcnt %x : tensor<3xi64>
  %1 = stablehlo.count_leading_zeros %x : tensor<3xi64>
  return %0, %1 : tensor<3xi64>, tensor<3xi64>
}

func.func @compare_extended(%x: tensor<3xi32>) -> tensor<3xi1>
    attributes {hlo.inputs = ["-1,0,1"], hlo.expect = ["0,1,1"]} {
  %zero = stablehlo.constant dense<0> : tensor<3xi64>
  %0 = stablehlo.convert %x : (tensor<3xi32>) -> tensor<3xi64>
  %1 = stablehlo.compare GE, %0, %zero : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
  return %1 : tensor<3xi1>
}

func.func @power(%x: tensor<3xf64>, %y: tensor<3xf64>) -> tensor<3xf64>
    attributes {hlo.inputs = ["3,2,10", "-1,0.5,300"], hlo.expect = ["0.3333333333333333,1.4142135623730951,1e300"]} {
  %0 = stablehlo.power %x, %y : tensor<3xf64>
  return %0 : tensor<3xf64>
}

// The first row's sum has no terms.
func.func @empty_loop(%a: tensor<2x2xf32>, %b: tensor<2x1xf32>) -> tensor<2x1xf32>
    attributes {hlo.inputs = ["2,0,1,4", "6,11"], hlo.expect = ["3,2"]} {
  %0 = "stablehlo.triangular_solve"(%a, %b) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  return %0 : tensor<2x1xf32>
}

// Lavapipe folds arithmetic with a constant zero as if on real numbers.
func.func @zeros(%x: tensor<3xf32>) -> (tensor<3xi32>, tensor<3xi1>) attributes {
    hlo.inputs = ["-0,inf,nan"], hlo.expect = ["0,0,0", "0,1,1"]} {
  %zero = stablehlo.constant dense<0.0> : tensor<3xf32>
  %sum = stablehlo.add %x, %zero : tensor<3xf32>
  %bits = stablehlo.bitcast_convert %sum : (tensor<3xf32>) -> tensor<3xi32>
  %top = stablehlo.constant dense<31> : tensor<3xi32>
  %signs = stablehlo.shift_right_logical %bits, %top : tensor<3xi32>
  %product = stablehlo.multiply %x, %zero : tensor<3xf32>
  %isNan = stablehlo.compare NE, %product, %product : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  return %signs, %isNan : tensor<3xi32>, tensor<3xi1>
}
