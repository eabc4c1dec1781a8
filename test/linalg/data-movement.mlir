// Ops that move elements, on static and on dynamic shapes.

// RUN: hlo-run %s --test --verify-passes
// RUN: mlir-hlo-opt %s --stablehlo-legalize-to-linalg=enable-primitive-ops \
// RUN:   | hlo-run - --test

func.func @broadcast_in_dim(%x: tensor<3x1xi32>) -> tensor<2x1x3xi32>
    attributes {hlo.inputs = ["1,2,3"], hlo.expect = ["1,2,3,1,2,3"]} {
  %0 = stablehlo.broadcast_in_dim %x, dims = [2, 0] : (tensor<3x1xi32>) -> tensor<2x1x3xi32>
  return %0 : tensor<2x1x3xi32>
}

func.func @broadcast(%x: tensor<2xi32>) -> tensor<2x2xi32>
    attributes {hlo.inputs = ["1,2"], hlo.expect = ["1,2,1,2"]} {
  %0 = stablehlo.broadcast %x, sizes = [2] : (tensor<2xi32>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

func.func @broadcast_any_size(%x: tensor<?xi32>) -> tensor<2x?xi32>
    attributes {hlo.inputs = ["2xi32=1,2"], hlo.expect = ["2x2xi32=1,2,1,2"]} {
  %0 = stablehlo.broadcast %x, sizes = [2] : (tensor<?xi32>) -> tensor<2x?xi32>
  return %0 : tensor<2x?xi32>
}

// Which axes grow is known only at run time.
func.func @dynamic_broadcast_in_dim(%x: tensor<1x3xi32>, %s: tensor<2xi32>) -> tensor<2x3xi32>
    attributes {hlo.inputs = ["1,2,3", "2,3"], hlo.expect = ["1,2,3,1,2,3"]} {
  %0 = stablehlo.dynamic_broadcast_in_dim %x, %s, dims = [0, 1] : (tensor<1x3xi32>, tensor<2xi32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

func.func @dynamic_broadcast_in_dim_any_size(%x: tensor<?x?xi32>, %s: tensor<2xi32>) -> tensor<?x?xi32>
    attributes {hlo.inputs = ["1x3xi32=1,2,3", "2,3"],
                hlo.expect = ["2x3xi32=1,2,3,1,2,3"]} {
  %0 = stablehlo.dynamic_broadcast_in_dim %x, %s, dims = [0, 1] : (tensor<?x?xi32>, tensor<2xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

func.func @transpose(%x: tensor<2x1x3xi32>) -> tensor<3x2x1xi32>
    attributes {hlo.inputs = ["1,2,3,4,5,6"], hlo.expect = ["1,4,2,5,3,6"]} {
  %0 = stablehlo.transpose %x, dims = [2, 0, 1] : (tensor<2x1x3xi32>) -> tensor<3x2x1xi32>
  return %0 : tensor<3x2x1xi32>
}

func.func @transpose_any_size(%x: tensor<?x1x?xi32>) -> tensor<?x?x1xi32>
    attributes {hlo.inputs = ["2x1x3xi32=1,2,3,4,5,6"],
                hlo.expect = ["3x2x1xi32=1,4,2,5,3,6"]} {
  %0 = stablehlo.transpose %x, dims = [2, 0, 1] : (tensor<?x1x?xi32>) -> tensor<?x?x1xi32>
  return %0 : tensor<?x?x1xi32>
}

func.func @reverse(%x: tensor<2x3xi32>) -> tensor<2x3xi32>
    attributes {hlo.inputs = ["1,2,3,4,5,6"], hlo.expect = ["3,2,1,6,5,4"]} {
  %0 = stablehlo.reverse %x, dims = [1] : (tensor<2x3xi32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

func.func @reverse_any_size(%x: tensor<?x?xi32>) -> tensor<?x?xi32>
    attributes {hlo.inputs = ["2x3xi32=1,2,3,4,5,6"],
                hlo.expect = ["2x3xi32=3,2,1,6,5,4"]} {
  %0 = stablehlo.reverse %x, dims = [1] : (tensor<?x?xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

func.func @reshape(%x: tensor<2x3xui8>) -> tensor<3x1x2xui8>
    attributes {hlo.inputs = ["250,251,252,253,254,255"],
                hlo.expect = ["250,251,252,253,254,255"]} {
  %0 = stablehlo.reshape %x : (tensor<2x3xui8>) -> tensor<3x1x2xui8>
  return %0 : tensor<3x1x2xui8>
}

func.func @reshape_to_scalar(%x: tensor<1x1xi32>) -> tensor<i32>
    attributes {hlo.inputs = ["1"], hlo.expect = ["1"]} {
  %0 = stablehlo.reshape %x : (tensor<1x1xi32>) -> tensor<i32>
  return %0 : tensor<i32>
}

func.func @dynamic_reshape(%x: tensor<2x3xi32>, %s: tensor<2xi64>) -> tensor<3x2xi32>
    attributes {hlo.inputs = ["1,2,3,4,5,6", "3,2"],
                hlo.expect = ["1,2,3,4,5,6"]} {
  %0 = stablehlo.dynamic_reshape %x, %s : (tensor<2x3xi32>, tensor<2xi64>) -> tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}

func.func @dynamic_reshape_any_size(%x: tensor<?x?xi32>, %s: tensor<2xi64>) -> tensor<?x?xi32>
    attributes {hlo.inputs = ["2x3xi32=1,2,3,4,5,6", "3,2"],
                hlo.expect = ["3x2xi32=1,2,3,4,5,6"]} {
  %0 = stablehlo.dynamic_reshape %x, %s : (tensor<?x?xi32>, tensor<2xi64>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

func.func @bitcast(%x: tensor<2x2xi32>) -> tensor<4xi32>
    attributes {hlo.inputs = ["1,2,3,4"], hlo.expect = ["1,2,3,4"]} {
  %0 = mhlo.bitcast %x : (tensor<2x2xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

func.func @bitcast_with_layouts(%x: tensor<2x1x3xi32>) -> (tensor<6xi32>, tensor<3x1x2xi32>, tensor<1x2x3xi32>)
    attributes {hlo.inputs = ["1,2,3,4,5,6"], hlo.expect = ["1,4,2,5,3,6", "1,4,2,5,3,6", "1,2,3,4,5,6"]} {
  %0 = mhlo.bitcast %x {source_layout = dense<[0, 2, 1]> : tensor<3xindex>} : (tensor<2x1x3xi32>) -> tensor<6xi32>
  %1 = mhlo.bitcast %x {result_layout = dense<[0, 2, 1]> : tensor<3xindex>} : (tensor<2x1x3xi32>) -> tensor<3x1x2xi32>
  %2 = mhlo.bitcast %x {source_layout = dense<[1, 0, 2]> : tensor<3xindex>, result_layout = dense<[1, 2, 0]> : tensor<3xindex>}
      : (tensor<2x1x3xi32>) -> tensor<1x2x3xi32>
  return %0, %1, %2 : tensor<6xi32>, tensor<3x1x2xi32>, tensor<1x2x3xi32>
}

func.func @bitcast_to_floats(%x: tensor<2x2xui16>) -> tensor<4xbf16>
    attributes {hlo.inputs = ["16256,16384,16448,16512"], hlo.expect = ["1,3,2,4"]} {
  %0 = mhlo.bitcast %x {source_layout = dense<[0, 1]> : tensor<2xindex>} : (tensor<2x2xui16>) -> tensor<4xbf16>
  return %0 : tensor<4xbf16>
}

func.func @slice(%x: tensor<3x4xi32>) -> tensor<2x2xi32>
    attributes {hlo.inputs = ["1,2,3,4,5,6,7,8,9,10,11,12"],
                hlo.expect = ["5,8,9,12"]} {
  %0 = stablehlo.slice %x [1:3, 0:4:3] : (tensor<3x4xi32>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

func.func @real_dynamic_slice(%x: tensor<7xi32>, %a: tensor<1xi32>, %b: tensor<1xi32>, %c: tensor<1xi32>) -> tensor<3xi32>
    attributes {hlo.inputs = ["1,2,3,4,5,6,7", "1", "6", "2"],
                hlo.expect = ["2,4,6"]} {
  %0 = stablehlo.real_dynamic_slice %x, %a, %b, %c : (tensor<7xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

func.func @real_dynamic_slice_any_size(%x: tensor<?xi32>, %a: tensor<1xi32>, %b: tensor<1xi32>, %c: tensor<1xi32>) -> tensor<?xi32>
    attributes {hlo.inputs = ["7xi32=1,2,3,4,5,6,7", "1", "6", "2"],
                hlo.expect = ["3xi32=2,4,6"]} {
  %0 = stablehlo.real_dynamic_slice %x, %a, %b, %c : (tensor<?xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @dynamic_slice_clamps(%x: tensor<3x4xi32>, %i: tensor<i64>, %j: tensor<i64>) -> tensor<2x2xi32>
    attributes {hlo.inputs = ["1,2,3,4,5,6,7,8,9,10,11,12", "-5", "4294967296"],
                hlo.expect = ["3,4,7,8"]} {
  %0 = stablehlo.dynamic_slice %x, %i, %j, sizes = [2, 2] : (tensor<3x4xi32>, tensor<i64>, tensor<i64>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

func.func @dynamic_slice_clamps_any_size(%x: tensor<?x?xi32>, %i: tensor<i64>, %j: tensor<i64>) -> tensor<2x2xi32>
    attributes {hlo.inputs = ["3x4xi32=1,2,3,4,5,6,7,8,9,10,11,12", "-5", "4294967296"],
                hlo.expect = ["3,4,7,8"]} {
  %0 = stablehlo.dynamic_slice %x, %i, %j, sizes = [2, 2] : (tensor<?x?xi32>, tensor<i64>, tensor<i64>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

func.func @dynamic_update_slice_clamps(%x: tensor<5xi32>, %u: tensor<2xi32>, %i: tensor<ui8>) -> tensor<5xi32>
    attributes {hlo.inputs = ["1,2,3,4,5", "8,9", "200"],
                hlo.expect = ["1,2,3,8,9"]} {
  %0 = stablehlo.dynamic_update_slice %x, %u, %i : (tensor<5xi32>, tensor<2xi32>, tensor<ui8>) -> tensor<5xi32>
  return %0 : tensor<5xi32>
}

func.func @dynamic_update_slice_clamps_any_size(%x: tensor<?xi32>, %u: tensor<?xi32>, %i: tensor<ui8>) -> tensor<?xi32>
    attributes {hlo.inputs = ["5xi32=1,2,3,4,5", "2xi32=8,9", "200"],
                hlo.expect = ["5xi32=1,2,3,8,9"]} {
  %0 = stablehlo.dynamic_update_slice %x, %u, %i : (tensor<?xi32>, tensor<?xi32>, tensor<ui8>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @pad_and_crop(%x: tensor<2x3xi32>, %v: tensor<i32>) -> tensor<3x4xi32>
    attributes {hlo.inputs = ["1,2,3,4,5,6", "0"],
                hlo.expect = ["0,0,0,0,2,3,0,0,5,6,0,0"]} {
  %0 = stablehlo.pad %x, %v, low = [1, -1], high = [0, 2], interior = [0, 0] : (tensor<2x3xi32>, tensor<i32>) -> tensor<3x4xi32>
  return %0 : tensor<3x4xi32>
}

func.func @pad_and_crop_any_size(%x: tensor<?x?xi32>, %v: tensor<i32>) -> tensor<?x?xi32>
    attributes {hlo.inputs = ["2x3xi32=1,2,3,4,5,6", "0"],
                hlo.expect = ["3x4xi32=0,0,0,0,2,3,0,0,5,6,0,0"]} {
  %0 = stablehlo.pad %x, %v, low = [1, -1], high = [0, 2], interior = [0, 0] : (tensor<?x?xi32>, tensor<i32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

func.func @pad_interior(%x: tensor<3xi32>, %v: tensor<i32>) -> tensor<7xi32>
    attributes {hlo.inputs = ["1,2,3", "0"], hlo.expect = ["0,0,2,0,0,3,0"]} {
  %0 = stablehlo.pad %x, %v, low = [-1], high = [1], interior = [2] : (tensor<3xi32>, tensor<i32>) -> tensor<7xi32>
  return %0 : tensor<7xi32>
}

func.func @pad_crops_everything(%x: tensor<2xi32>, %v: tensor<i32>) -> tensor<2xi32>
    attributes {hlo.inputs = ["1,2", "7"], hlo.expect = ["7,7"]} {
  %0 = stablehlo.pad %x, %v, low = [-3], high = [3], interior = [0] : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

func.func @dynamic_pad(%x: tensor<3xi32>, %v: tensor<i32>, %a: tensor<1xi32>, %b: tensor<1xi32>, %c: tensor<1xi32>) -> tensor<6xi32>
    attributes {hlo.inputs = ["1,2,3", "0", "2", "-1", "1"],
                hlo.expect = ["0,0,1,0,2,0"]} {
  %0 = stablehlo.dynamic_pad %x, %v, %a, %b, %c : (tensor<3xi32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<6xi32>
  return %0 : tensor<6xi32>
}

func.func @dynamic_pad_any_size(%x: tensor<?xi32>, %v: tensor<i32>, %a: tensor<1xi32>, %b: tensor<1xi32>, %c: tensor<1xi32>) -> tensor<?xi32>
    attributes {hlo.inputs = ["3xi32=1,2,3", "0", "2", "-1", "1"],
                hlo.expect = ["6xi32=0,0,1,0,2,0"]} {
  %0 = stablehlo.dynamic_pad %x, %v, %a, %b, %c : (tensor<?xi32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @concatenate(%x: tensor<2x1xi32>, %y: tensor<2x0xi32>, %z: tensor<2x2xi32>) -> tensor<2x3xi32>
    attributes {hlo.inputs = ["1,2", "", "7,8,9,10"],
                hlo.expect = ["1,7,8,2,9,10"]} {
  %0 = stablehlo.concatenate %x, %y, %z, dim = 1 : (tensor<2x1xi32>, tensor<2x0xi32>, tensor<2x2xi32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

func.func @concatenate_any_size(%x: tensor<?x?xi32>, %y: tensor<?x?xi32>, %z: tensor<2x?xi32>) -> tensor<2x?xi32>
    attributes {hlo.inputs = ["2x1xi32=1,2", "2x0xi32=", "2x2xi32=7,8,9,10"],
                hlo.expect = ["2x3xi32=1,7,8,2,9,10"]} {
  %0 = stablehlo.concatenate %x, %y, %z, dim = 1 : (tensor<?x?xi32>, tensor<?x?xi32>, tensor<2x?xi32>) -> tensor<2x?xi32>
  return %0 : tensor<2x?xi32>
}

func.func @iota() -> tensor<2x3xf32>
    attributes {hlo.expect = ["0,1,2,0,1,2"]} {
  %0 = stablehlo.iota dim = 1 : tensor<2x3xbf16>
  %1 = stablehlo.convert %0 : (tensor<2x3xbf16>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

func.func @dynamic_iota(%s: tensor<2xi32>) -> tensor<3x1xui16>
    attributes {hlo.inputs = ["3,1"], hlo.expect = ["0,1,2"]} {
  %0 = stablehlo.dynamic_iota %s, dim = 0 : (tensor<2xi32>) -> tensor<3x1xui16>
  return %0 : tensor<3x1xui16>
}

func.func @dynamic_iota_any_size(%s: tensor<2xi32>) -> tensor<?x?xui16>
    attributes {hlo.inputs = ["3,1"], hlo.expect = ["3x1xui16=0,1,2"]} {
  %0 = stablehlo.dynamic_iota %s, dim = 0 : (tensor<2xi32>) -> tensor<?x?xui16>
  return %0 : tensor<?x?xui16>
}

func.func @set_and_get_dimension_size(%x: tensor<4xi32>, %n: tensor<i32>) -> tensor<i32>
    attributes {hlo.inputs = ["1,2,3,4", "3"], hlo.expect = ["18"]} {
  %0 = stablehlo.set_dimension_size %x, %n, dim = 0 : (tensor<4xi32>, tensor<i32>) -> tensor<?xi32, #stablehlo.bounds<4>>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<?xi32, #stablehlo.bounds<4>>, tensor<i32>) -> tensor<i32>
  %2 = stablehlo.get_dimension_size %0, dim = 0 : (tensor<?xi32, #stablehlo.bounds<4>>) -> tensor<i32>
  %3 = stablehlo.multiply %1, %2 : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %3 : tensor<i32>
}

func.func @bitcast_convert_narrows(%x: tensor<1xui32>) -> tensor<1x4xi8>
    attributes {hlo.inputs = ["67305985"], hlo.expect = ["1,2,3,4"]} {
  %0 = stablehlo.bitcast_convert %x : (tensor<1xui32>) -> tensor<1x4xi8>
  return %0 : tensor<1x4xi8>
}

func.func @bitcast_convert_narrows_any_size(%x: tensor<?xui32>) -> tensor<?x4xi8>
    attributes {hlo.inputs = ["1xui32=67305985"],
                hlo.expect = ["1x4xi8=1,2,3,4"]} {
  %0 = stablehlo.bitcast_convert %x : (tensor<?xui32>) -> tensor<?x4xi8>
  return %0 : tensor<?x4xi8>
}

func.func @bitcast_convert_widens(%x: tensor<2xui16>) -> tensor<f32>
    attributes {hlo.inputs = ["0,16256"], hlo.expect = ["1"]} {
  %0 = stablehlo.bitcast_convert %x : (tensor<2xui16>) -> tensor<f32>
  return %0 : tensor<f32>
}

func.func @bitcast_convert_complex(%x: tensor<f64>) -> tensor<2xf32>
    attributes {hlo.inputs = ["2"], hlo.expect = ["0,2"]} {
  %0 = stablehlo.bitcast_convert %x : (tensor<f64>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

func.func @dequantize(%x: tensor<1x1xi32>) -> tensor<4x1xbf16>
    attributes {hlo.inputs = ["66176"], hlo.expect = ["-1,0,1,127"]} {
  %0 = "mhlo.dequantize"(%x) <{min_range = -1.0 : f32, max_range = 254.0 : f32, mode = #mhlo<dequantize_mode MIN_COMBINED>, transpose_output = true}> : (tensor<1x1xi32>) -> tensor<4x1xbf16>
  return %0 : tensor<4x1xbf16>
}

func.func @minimum_broadcast_shapes(%x: tensor<6xindex>, %y: tensor<5xindex>) -> tensor<5xi32>
    attributes {hlo.inputs = ["1,2,3,1,2,1", "1,1,1,2,3"],
                hlo.expect = ["6,2,1,2,3"]} {
  %0:2 = mhlo.minimum_broadcast_shapes %x, %y : tensor<6xindex>, tensor<5xindex> -> tensor<?xindex>, tensor<?xindex>
  %2 = arith.index_cast %0#0 : tensor<?xindex> to tensor<?xi32>
  %3 = arith.index_cast %0#1 : tensor<?xindex> to tensor<?xi32>
  %1 = "mhlo.concatenate"(%2, %3) <{dimension = 0 : i64}> : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %4 = stablehlo.reshape %1 : (tensor<?xi32>) -> tensor<5xi32>
  return %4 : tensor<5xi32>
}

func.func @select_on_one_flag(%p: tensor<i1>, %x: tensor<2xi32>, %y: tensor<2xi32>) -> tensor<2xi32>
    attributes {hlo.inputs = ["false", "1,2", "5,6"], hlo.expect = ["5,6"]} {
  %0 = stablehlo.select %p, %x, %y : (tensor<i1>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

func.func @select_on_one_flag_any_size(%p: tensor<i1>, %x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32>
    attributes {hlo.inputs = ["false", "2xi32=1,2", "2xi32=5,6"],
                hlo.expect = ["2xi32=5,6"]} {
  %0 = stablehlo.select %p, %x, %y : (tensor<i1>, tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @chlo_minimum_broadcast_shapes(%x: tensor<2xindex>) -> tensor<1xi32>
    attributes {hlo.inputs = ["2,3"], hlo.expect = ["6"]} {
  %0:2 = chlo.minimum_broadcast_shapes %x, %x : tensor<2xindex>, tensor<2xindex> -> tensor<?xindex>, tensor<?xindex>
  %1 = arith.index_cast %0#0 : tensor<?xindex> to tensor<?xi32>
  %2 = stablehlo.reshape %1 : (tensor<?xi32>) -> tensor<1xi32>
  return %2 : tensor<1xi32>
}
