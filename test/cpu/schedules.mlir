// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg --hlo-fuse-kernels --hlo-bufferize \
// RUN:   --hlo-schedule-cpu-kernels='triple=x86_64-linux-gnu cpu=icelake-server' | FileCheck %s
// RUN: hlo-run %s --test --baseline-options=fast-paths=false --rtol=1e-4 --atol=1e-3 --verify-passes
// RUN: hlo-run %s --test --options=random-schedules=1 --baseline-options=fast-paths=false --rtol=1e-4 --atol=1e-3

// CHECK-LABEL: func @dot_is_packed_and_register_tiled
//       CHECK:   memref.alloca() : memref<301x64xf32>
//       CHECK:   cpu.once_per = 1
//       CHECK:   cpu.lanes = array<i64: 1, 16>, cpu.unroll = array<i64: 6, 4>
//       CHECK:   cpu.threads
func.func @dot_is_packed_and_register_tiled(%a: tensor<119x301xf32>, %b: tensor<255x301xf32>) -> tensor<119x255xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<119x301xf32>, tensor<255x301xf32>) -> tensor<119x255xf32>
  return %c : tensor<119x255xf32>
}

// CHECK-LABEL: func @rows_of_three_are_unrolled
//       CHECK:   cpu.lanes = array<i64: 16, 1>, cpu.unroll = array<i64: 1, 3>
//   CHECK-NOT:   cpu.threads
func.func @rows_of_three_are_unrolled(%x: tensor<101x3xf32>, %scale: tensor<101xf32>) -> tensor<101x3xf32> {
  %scales = stablehlo.broadcast_in_dim %scale, dims = [0] : (tensor<101xf32>) -> tensor<101x3xf32>
  %y = stablehlo.multiply %x, %scales : tensor<101x3xf32>
  return %y : tensor<101x3xf32>
}

// CHECK-LABEL: func @transpose_goes_through_registers
//       CHECK:   cpu.lanes = array<i64: 1, 16>, cpu.unroll = array<i64: 16, 1>
func.func @transpose_goes_through_registers(%x: tensor<13x75xf32>) -> tensor<75x13xf32> {
  %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<13x75xf32>) -> tensor<75x13xf32>
  return %y : tensor<75x13xf32>
}

// CHECK-LABEL: func @maximum_keeps_nan_and_the_sign_of_zero
//       CHECK:   kernel.reduce <maxsi>
func.func @maximum_keeps_nan_and_the_sign_of_zero(%x: tensor<3x5xf32>) -> tensor<3xf32>
    attributes {hlo.inputs = ["1,-nan,inf,0,2,-0.0,0.0,-1,-0.0,-inf,-0.0,-3,-inf,-1,-2"], hlo.expect = ["nan,inf,-inf"]} {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %max = stablehlo.reduce(%x init: %lowest) applies stablehlo.maximum across dimensions = [1] : (tensor<3x5xf32>, tensor<f32>) -> tensor<3xf32>
  %one = stablehlo.constant dense<1.0> : tensor<3xf32>
  %inverse = stablehlo.divide %one, %max : tensor<3xf32>
  return %inverse : tensor<3xf32>
}

// CHECK-LABEL: func @transposed_convolution_skips_its_holes
// CHECK-COUNT-4: kernel.reduce
func.func @transposed_convolution_skips_its_holes(%x: tensor<2x17x14x24xf32>, %w: tensor<3x4x24x20xf32>) -> tensor<2x34x26x20xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {pad = [[2, 1], [-1, 3]], lhs_dilate = [2, 2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x17x14x24xf32>, tensor<3x4x24x20xf32>) -> tensor<2x34x26x20xf32>
  return %y : tensor<2x34x26x20xf32>
}

// CHECK-LABEL: func @cumulative_sum_is_a_scan
//       CHECK:   kernel.prefix <add>
//       CHECK:   cpu.lanes = array<i64: 16>
func.func @cumulative_sum_is_a_scan(%x: tensor<3x211xui32>) -> tensor<3x211xui32> {
  %zero = stablehlo.constant dense<0> : tensor<ui32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<ui32>, %b: tensor<ui32>):
    %sum = stablehlo.add %a, %b : tensor<ui32>
    stablehlo.return %sum : tensor<ui32>
  }) {window_dimensions = array<i64: 1, 211>, padding = dense<[[0, 0], [0, 210]]> : tensor<2x2xi64>}
      : (tensor<3x211xui32>, tensor<ui32>) -> tensor<3x211xui32>
  return %y : tensor<3x211xui32>
}
