// Reductions, windows and batch normalization.

// RUN: hlo-run %s --test --verify-passes
// RUN: mlir-hlo-opt %s --stablehlo-legalize-to-linalg=enable-primitive-ops \
// RUN:   | hlo-run - --test

func.func @reduce(%x: tensor<2x2x3xi32>, %z: tensor<i32>) -> tensor<2xi32>
    attributes {hlo.inputs = ["1,2,3,4,5,6,7,8,9,10,11,12", "0"],
                hlo.expect = ["30,48"]} {
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [2, 0] : (tensor<2x2x3xi32>, tensor<i32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

func.func @reduce_any_size(%x: tensor<?x?x3xi32>, %z: tensor<i32>) -> tensor<?xi32>
    attributes {hlo.inputs = ["2x2x3xi32=1,2,3,4,5,6,7,8,9,10,11,12", "0"],
                hlo.expect = ["2xi32=30,48"]} {
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [2, 0] : (tensor<?x?x3xi32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @reduce_nothing(%x: tensor<0x2xi32>, %z: tensor<i32>) -> tensor<2xi32>
    attributes {hlo.inputs = ["", "7"], hlo.expect = ["7,7"]} {
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.maximum across dimensions = [0] : (tensor<0x2xi32>, tensor<i32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

func.func @reduce_nothing_any_size(%x: tensor<?x?xi32>, %z: tensor<i32>) -> tensor<?xi32>
    attributes {hlo.inputs = ["0x2xi32=", "7"], hlo.expect = ["2xi32=7,7"]} {
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.maximum across dimensions = [0] : (tensor<?x?xi32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// A sum kept in bf16 would stop at 256.
func.func @reduce_sums_bf16_in_f32(%z: tensor<bf16>) -> tensor<bf16>
    attributes {hlo.inputs = ["0"], hlo.expect = ["1024"]} {
  %x = stablehlo.constant dense<1.0> : tensor<1024xbf16>
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0] : (tensor<1024xbf16>, tensor<bf16>) -> tensor<bf16>
  return %0 : tensor<bf16>
}

func.func @reduce_promotes(%x: tensor<2xui8>, %z: tensor<ui8>) -> tensor<ui32>
    attributes {hlo.inputs = ["200,100", "0"], hlo.expect = ["300"]} {
  %0 = "stablehlo.reduce"(%x, %z) <{dimensions = array<i64: 0>}> ({
  ^bb0(%p: tensor<ui32>, %q: tensor<ui32>):
    %r = stablehlo.add %p, %q : tensor<ui32>
    stablehlo.return %r : tensor<ui32>
  }) : (tensor<2xui8>, tensor<ui8>) -> tensor<ui32>
  return %0 : tensor<ui32>
}

func.func @argmax(%x: tensor<3xi32>, %i: tensor<3xi32>, %z: tensor<i32>) -> (tensor<i32>, tensor<i32>)
    attributes {hlo.inputs = ["3,9,4", "0,1,2", "-1"], hlo.expect = ["9", "1"]} {
  %0:2 = "stablehlo.reduce"(%x, %i, %z, %z) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: tensor<i32>, %ai: tensor<i32>, %b: tensor<i32>, %bi: tensor<i32>):
    %keep = stablehlo.compare GE, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %r = stablehlo.select %keep, %a, %b : tensor<i1>, tensor<i32>
    %ri = stablehlo.select %keep, %ai, %bi : tensor<i1>, tensor<i32>
    stablehlo.return %r, %ri : tensor<i32>, tensor<i32>
  }) : (tensor<3xi32>, tensor<3xi32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}

func.func @reduce_window(%x: tensor<3x4xi32>, %z: tensor<i32>) -> tensor<3x3xi32>
    attributes {hlo.inputs = ["1,2,3,4,5,6,7,8,9,10,11,12", "0"],
                hlo.expect = ["6,3,4,14,7,8,22,11,12"]} {
  %0 = "stablehlo.reduce_window"(%x, %z) <{window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 2, 1>, base_dilations = array<i64: 2, 1>, window_dilations = array<i64: 1, 2>, padding = dense<[[1, 0], [-1, 2]]> : tensor<2x2xi64>}> ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %r = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %r : tensor<i32>
  }) : (tensor<3x4xi32>, tensor<i32>) -> tensor<3x3xi32>
  return %0 : tensor<3x3xi32>
}

func.func @reduce_window_any_size(%x: tensor<?x?xi32>, %z: tensor<i32>) -> tensor<?x?xi32>
    attributes {hlo.inputs = ["3x4xi32=1,2,3,4,5,6,7,8,9,10,11,12", "0"],
                hlo.expect = ["3x3xi32=6,3,4,14,7,8,22,11,12"]} {
  %0 = "stablehlo.reduce_window"(%x, %z) <{window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 2, 1>, base_dilations = array<i64: 2, 1>, window_dilations = array<i64: 1, 2>, padding = dense<[[1, 0], [-1, 2]]> : tensor<2x2xi64>}> ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %r = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %r : tensor<i32>
  }) : (tensor<?x?xi32>, tensor<i32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

func.func @dynamic_reduce_window(%x: tensor<4xi32>, %z: tensor<i32>, %size: tensor<1xi32>, %one: tensor<1xi32>, %edges: tensor<1x2xi32>) -> tensor<4xi32>
    attributes {hlo.inputs = ["1,2,3,4", "0", "4", "1", "3,0"],
                hlo.expect = ["1,3,6,10"]} {
  %0 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %z, %size, %one, %one, %one, %edges) {called_computations = [@reducer]} : (tensor<4xi32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

func.func @dynamic_reduce_window_any_size(%x: tensor<?xi32>, %z: tensor<i32>, %size: tensor<1xi32>, %one: tensor<1xi32>, %edges: tensor<1x2xi32>) -> tensor<?xi32>
    attributes {hlo.inputs = ["4xi32=1,2,3,4", "0", "4", "1", "3,0"],
                hlo.expect = ["4xi32=1,3,6,10"]} {
  %0 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %z, %size, %one, %one, %one, %edges) {called_computations = [@reducer]} : (tensor<?xi32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @select_and_scatter(%x: tensor<4x3xf32>, %s: tensor<2x3xf32>, %z: tensor<f32>) -> tensor<4x3xf32>
    attributes {hlo.inputs = ["5,2,-4,-1,7,0,-5,1,3,9,-3,-2", "1,2,3,4,5,6", "0"],
                hlo.expect = ["0,0,0,0,8,3,0,0,6,4,0,0"]} {
  %0 = "stablehlo.select_and_scatter"(%x, %s, %z) <{window_dimensions = array<i64: 3, 2>, window_strides = array<i64: 2, 1>, padding = dense<[[1, 0], [0, 1]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %r = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %r : tensor<i1>
  }, {
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %r = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %r : tensor<f32>
  }) : (tensor<4x3xf32>, tensor<2x3xf32>, tensor<f32>) -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}

func.func @select_and_scatter_any_size(%x: tensor<?x?xf32>, %s: tensor<?x?xf32>, %z: tensor<f32>) -> tensor<?x?xf32>
    attributes {hlo.inputs = ["4x3xf32=5,2,-4,-1,7,0,-5,1,3,9,-3,-2", "2x3xf32=1,2,3,4,5,6", "0"],
                hlo.expect = ["4x3xf32=0,0,0,0,8,3,0,0,6,4,0,0"]} {
  %0 = "stablehlo.select_and_scatter"(%x, %s, %z) <{window_dimensions = array<i64: 3, 2>, window_strides = array<i64: 2, 1>, padding = dense<[[1, 0], [0, 1]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %r = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %r : tensor<i1>
  }, {
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %r = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %r : tensor<f32>
  }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

func.func @select_and_scatter_wide_window(%x: tensor<14xf32>, %s: tensor<4xf32>, %z: tensor<f32>) -> tensor<14xf32>
    attributes {hlo.inputs = ["43,1,27,4,14,24,21,20,1,0,6,0,33,26", "1,2,3,4", "0"],
                hlo.expect = ["1,0,2,0,0,0,0,0,0,0,0,0,7,0"]} {
  %0 = "stablehlo.select_and_scatter"(%x, %s, %z) <{window_dimensions = array<i64: 11>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %r = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %r : tensor<i1>
  }, {
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %r = stablehlo.add %p, %q : tensor<f32>
    stablehlo.return %r : tensor<f32>
  }) : (tensor<14xf32>, tensor<4xf32>, tensor<f32>) -> tensor<14xf32>
  return %0 : tensor<14xf32>
}

func.func @batch_norm_inference(%x: tensor<3x2xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<3x2xf32>
    attributes {hlo.inputs = ["1,-2,1,2,-1,0", "2,3", "1,4"],
                hlo.expect = ["-0.78885436,-3.276069,-0.78885436,2.5447862,-4.366563,-0.36564136"],
                hlo.rtol = 1.0e-5, hlo.atol = 1.0e-5} {
  %0 = "stablehlo.batch_norm_inference"(%x, %a, %b, %a, %b) <{epsilon = 0.25 : f32, feature_index = 1 : i64}> : (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

func.func @batch_norm_inference_any_size(%x: tensor<?x?xf32>, %a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?x?xf32>
    attributes {hlo.inputs = ["3x2xf32=1,-2,1,2,-1,0", "2xf32=2,3", "2xf32=1,4"],
                hlo.expect = ["3x2xf32=-0.78885436,-3.276069,-0.78885436,2.5447862,-4.366563,-0.36564136"],
                hlo.rtol = 1.0e-5, hlo.atol = 1.0e-5} {
  %0 = "stablehlo.batch_norm_inference"(%x, %a, %b, %a, %b) <{epsilon = 0.25 : f32, feature_index = 1 : i64}> : (tensor<?x?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

func.func @batch_norm_training(%x: tensor<3x2xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>)
    attributes {hlo.inputs = ["1,-2,1,2,-1,0", "2,3", "1,4"],
                hlo.expect = ["2.2493901,0.48675966,2.2493901,7.5132403,-1.4987803,4", "0.33333334,0", "0.8888889,2.6666667"],
                hlo.rtol = 1.0e-5, hlo.atol = 1.0e-5} {
  %0:3 = "stablehlo.batch_norm_training"(%x, %a, %b) <{epsilon = 0.25 : f32, feature_index = 1 : i64}> : (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>)
  return %0#0, %0#1, %0#2 : tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>
}

func.func @batch_norm_training_any_size(%x: tensor<?x2xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<?x2xf32>, tensor<2xf32>, tensor<2xf32>)
    attributes {hlo.inputs = ["3x2xf32=1,-2,1,2,-1,0", "2,3", "1,4"],
                hlo.expect = ["3x2xf32=2.2493901,0.48675966,2.2493901,7.5132403,-1.4987803,4", "0.33333334,0", "0.8888889,2.6666667"],
                hlo.rtol = 1.0e-5, hlo.atol = 1.0e-5} {
  %0:3 = "stablehlo.batch_norm_training"(%x, %a, %b) <{epsilon = 0.25 : f32, feature_index = 1 : i64}> : (tensor<?x2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<?x2xf32>, tensor<2xf32>, tensor<2xf32>)
  return %0#0, %0#1, %0#2 : tensor<?x2xf32>, tensor<2xf32>, tensor<2xf32>
}

func.func @batch_norm_grad(%x: tensor<3x2xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>, %g: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>)
    attributes {hlo.inputs = ["1,-2,1,2,-1,0", "2,3", "1,4", "4,3,4,-1,2,4"],
                hlo.expect = ["-5.4858203,-13.38226,-5.4858203,-7.3331366,-22.420311,-5.992057", "-12.52198,-12.611853", "10,6"],
                hlo.rtol = 1.0e-5, hlo.atol = 1.0e-5} {
  %0:3 = "stablehlo.batch_norm_grad"(%x, %a, %a, %b, %g) <{epsilon = 0.25 : f32, feature_index = 1 : i64}> : (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>)
  return %0#0, %0#1, %0#2 : tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>
}

func.func private @reducer(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> {
  %0 = stablehlo.add %a, %b : tensor<i32>
  return %0 : tensor<i32>
}

// Longer than a vector, so that every round of its prefix sum counts.
func.func @long_running_sum(%x: tensor<70xi32>) -> tensor<70xi32>
    attributes {hlo.inputs = ["1"], hlo.expect = ["1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63,64,65,66,67,68,69,70"]} {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {window_dimensions = array<i64: 70>, padding = dense<[[69, 0]]> : tensor<1x2xi64>}
      : (tensor<70xi32>, tensor<i32>) -> tensor<70xi32>
  return %y : tensor<70xi32>
}
