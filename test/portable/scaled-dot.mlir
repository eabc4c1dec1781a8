// The block scaling and sparsity of StableHLO 1.26's dot_general.

// RUN: sed 's/MATRIX_PRODUCT/accumulation_type = none, allow_imprecise_accumulation = none, lhs_component_count = none, rhs_component_count = none, \
// RUN:   lhs_precision_type = none, rhs_precision_type = none, num_primitive_operations = none, precision_config = [], \
// RUN:   lhs_batching_dimensions = array<i64>, rhs_batching_dimensions = array<i64>, \
// RUN:   lhs_contracting_dimensions = array<i64: 1>, rhs_contracting_dimensions = array<i64: 0>/' %s \
// RUN:   | split-file - %t
// RUN: mlir-hlo-opt %t/values.mlir --stablehlo-deserialize | hlo-run - --test
// RUN: mlir-hlo-opt %t/errors.mlir --stablehlo-deserialize --split-input-file --verify-diagnostics

//--- values.mlir

// The products with the identity show the operand itself. Blocks 0 and 1
// interleave in chunks of 2: the scales are 1 1 10 10 1 1 10 10.
func.func @strided_blocks(%x: tensor<1x8xi8>, %scale: tensor<1x2xf32>, %zero: tensor<1x2xi8>) -> tensor<1x8xf32> attributes {
    hlo.inputs = ["1,2,3,4,5,6,7,8", "1,10", "0,1"], hlo.expect = ["1,2,20,30,5,6,60,70"]} {
  %identity = call @identity() : () -> tensor<8x8xi8>
  %0 = "vhlo.dot_general_v3"(%x, %identity, %scale, %zero) {
      block_scaling_config = {lhs = {scale_idx = 2, zero_idx = 3, steps = [0, 2], strides = [0, 4]}},
      sparsity_config = none, MATRIX_PRODUCT} : (tensor<1x8xi8>, tensor<8x8xi8>, tensor<1x2xf32>, tensor<1x2xi8>) -> tensor<1x8xf32>
  return %0 : tensor<1x8xf32>
}

// Blocks of 3: the last one is partial, and the last scale is padding.
func.func @padded_scales(%x: tensor<8x1xi8>, %scale: tensor<4x1xf8E8M0FNU>) -> tensor<8x1xf32> attributes {
    hlo.inputs = ["1,2,3,4,5,6,7,8", "1,2,0.5,64"], hlo.expect = ["1,2,3,8,10,12,3.5,4"]} {
  %identity = call @identity() : () -> tensor<8x8xi8>
  %0 = "vhlo.dot_general_v3"(%identity, %x, %scale) {
      block_scaling_config = {rhs = {scale_idx = 2, block_sizes = [3, 1]}},
      sparsity_config = none, MATRIX_PRODUCT} : (tensor<8x8xi8>, tensor<8x1xi8>, tensor<4x1xf8E8M0FNU>) -> tensor<8x1xf32>
  return %0 : tensor<8x1xf32>
}

// The stored elements are scaled, and go to slots 0 and 2 of two interleaved groups.
func.func @sparse(%x: tensor<1x2xi8>, %scale: tensor<1x1xi8>, %slots: tensor<1x2xui8>) -> tensor<1x8xi32> attributes {
    hlo.inputs = ["7,9", "100", "0,2"], hlo.expect = ["700,0,0,0,0,900,0,0"]} {
  %identity = call @identity() : () -> tensor<8x8xi8>
  %0 = "vhlo.dot_general_v3"(%x, %identity, %scale, %slots) {block_scaling_config = {lhs = {scale_idx = 2}},
      sparsity_config = {lhs = {num_non_zero = 1, block_size = 4, dimension = 1, stride = 2, idx = 3}},
      MATRIX_PRODUCT} : (tensor<1x2xi8>, tensor<8x8xi8>, tensor<1x1xi8>, tensor<1x2xui8>) -> tensor<1x8xi32>
  return %0 : tensor<1x8xi32>
}

func.func private @identity() -> tensor<8x8xi8> {
  %row = stablehlo.iota dim = 0 : tensor<8x8xi8>
  %column = stablehlo.iota dim = 1 : tensor<8x8xi8>
  %0 = stablehlo.compare EQ, %row, %column : (tensor<8x8xi8>, tensor<8x8xi8>) -> tensor<8x8xi1>
  %1 = stablehlo.convert %0 : (tensor<8x8xi1>) -> tensor<8x8xi8>
  return %1 : tensor<8x8xi8>
}

//--- errors.mlir

func.func @too_few_scales(%x: tensor<8x8xf32>, %scale: tensor<8x3xf32>) {
  // expected-error @below {{whose scale_idx does not fit 'tensor<8x8xf32>'}}
  %0 = "vhlo.dot_general_v3"(%x, %x, %scale) {block_scaling_config = {lhs = {scale_idx = 2}},
      sparsity_config = none, MATRIX_PRODUCT} : (tensor<8x8xf32>, tensor<8x8xf32>, tensor<8x3xf32>) -> tensor<8x8xf32>
  return
}

// -----

func.func @missing_indices(%x: tensor<8x8xf32>) {
  // expected-error @below {{which is not 1:m sparsity of 'tensor<8x8xf32>'}}
  %0 = "vhlo.dot_general_v3"(%x, %x) {block_scaling_config = none,
      sparsity_config = {lhs = {num_non_zero = 1, block_size = 4, dimension = 1, stride = 1, idx = 2}},
      MATRIX_PRODUCT} : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return
}
