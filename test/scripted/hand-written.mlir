// RUN: hlo-run %s --test
// RUN: hlo-run %s --test --target=rocdl-emu --chip=gfx942

func.func @padded_tiles(%x: tensor<3x3xf32>, %w: tensor<3x3xf32>) -> tensor<3x3xf32> attributes {
    hlo.inputs = ["1,2,3, 4,5,6, 7,8,9", "1,0,2, 0,1,0, 3,0,1"], hlo.expect = ["10,2,5, 22,5,14, 34,8,23"]} {
  %zero = arith.constant 0.0 : f32
  %tiles = tensor.empty() : tensor<2x2x2x2xf32>
  %lhs = linalg.pack %x padding_value(%zero : f32) inner_dims_pos = [0, 1] inner_tiles = [2, 2]
      into %tiles : tensor<3x3xf32> -> tensor<2x2x2x2xf32>
  %rhs = linalg.pack %w padding_value(%zero : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 2]
      into %tiles : tensor<3x3xf32> -> tensor<2x2x2x2xf32>
  %init = linalg.fill ins(%zero : f32) outs(%tiles : tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
  %product = linalg.mmt4d ins(%lhs, %rhs : tensor<2x2x2x2xf32>, tensor<2x2x2x2xf32>)
      outs(%init : tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
  %empty = tensor.empty() : tensor<3x3xf32>
  %y = linalg.unpack %product inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %empty : tensor<2x2x2x2xf32> -> tensor<3x3xf32>
  return %y : tensor<3x3xf32>
}

// The destination of the insertion is defined after the read.
func.func @inserted_read(%x: tensor<2x2xf32>, %s: tensor<f32>) -> tensor<2x2x2xf32> attributes {
    hlo.inputs = ["1,2,3,4", "9"], hlo.expect = ["9,9,9,9, 1,2,3,4"]} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %part = vector.transfer_read %x[%c0, %c0], %zero {in_bounds = [true, true]} : tensor<2x2xf32>, vector<2x2xf32>
  %scalar = tensor.extract %s[] : tensor<f32>
  %splat = vector.broadcast %scalar : f32 to vector<2x2x2xf32>
  %whole = vector.insert %part, %splat[1] : vector<2x2xf32> into vector<2x2x2xf32>
  %empty = tensor.empty() : tensor<2x2x2xf32>
  %y = vector.transfer_write %whole, %empty[%c0, %c0, %c0] {in_bounds = [true, true, true]} : vector<2x2x2xf32>, tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}
