// The tiles that products get for the caches. The target's L2 cache is tiny, so that small products exceed it.
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=scheduled | FileCheck %s
// RUN: hlo-run %s --test --baseline-options=fast-paths=false --rtol=1e-4 --atol=1e-3 --verify-passes

module attributes {hlo.target = #kernel.target<"cpu", {vector_bytes = 32, register_count = 16, l1_bytes = 4096,
    l2_bytes = 16384, block_row_bytes = 128, max_panel_bytes = 65536, core_count = 1}>} {

// CHECK-LABEL: func @converted_rows_are_packed_once
//       CHECK:   kernel.launch
//   CHECK-NOT:   kernel.launch
//       CHECK:   pack_lhs = {{{.*}} tile = [60, {{16|24}}, 64], tile_order = [0, 1]
func.func @converted_rows_are_packed_once(%a: tensor<60x64xbf16>, %b: tensor<64x96xbf16>) -> tensor<60x96xf32> {
  %c = stablehlo.dot %a, %b : (tensor<60x64xbf16>, tensor<64x96xbf16>) -> tensor<60x96xf32>
  return %c : tensor<60x96xf32>
}

// CHECK-LABEL: func @transposed_operand_is_packed_in_blocks
//       CHECK:   pack_lhs = {{{.*}} tile = [50, 45, 32]
func.func @transposed_operand_is_packed_in_blocks(%a: tensor<1013x50xf32>, %b: tensor<1013x45xf32>) -> tensor<50x45xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (tensor<1013x50xf32>, tensor<1013x45xf32>) -> tensor<50x45xf32>
  return %c : tensor<50x45xf32>
}

// CHECK-LABEL: func @few_rows_stream_their_weights
//       CHECK:   pack_rhs = false{{.*}} tile = [3, 300, 16]
func.func @few_rows_stream_their_weights(%a: tensor<3x131xf32>, %b: tensor<131x300xf32>) -> tensor<3x300xf32> {
  %c = stablehlo.dot %a, %b : (tensor<3x131xf32>, tensor<131x300xf32>) -> tensor<3x300xf32>
  return %c : tensor<3x300xf32>
}

// CHECK-LABEL: func @two_products_share_their_tiles
func.func @two_products_share_their_tiles(%x: tensor<400x70xf16>, %gate: tensor<70x350xf16>, %up: tensor<70x350xf16>)
    -> tensor<400x350xf32> {
  %a = stablehlo.dot %x, %gate : (tensor<400x70xf16>, tensor<70x350xf16>) -> tensor<400x350xf32>
  %b = stablehlo.dot %x, %up : (tensor<400x70xf16>, tensor<70x350xf16>) -> tensor<400x350xf32>
  %c = stablehlo.multiply %a, %b : tensor<400x350xf32>
  return %c : tensor<400x350xf32>
}
}
