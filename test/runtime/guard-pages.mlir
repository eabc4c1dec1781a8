// Whatever an index holds, generated code stays inside its buffers, each of which ends at an unreadable page here.
// RUN: env HLO_GUARD_PAGES=1 hlo-run %s --test
// RUN: env HLO_GUARD_PAGES=1 hlo-run %s --test --fast-paths=false

func.func @slices(%x: tensor<19xi32>, %low: tensor<i64>, %high: tensor<i64>, %unsigned: tensor<ui64>)
    -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) attributes {
    hlo.inputs = ["0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18", "-9223372036854775808", "9223372036854775807",
                  "18446744073709551615"],
    hlo.expect = ["0,1", "17,18", "17,18"]} {
  %a = stablehlo.dynamic_slice %x, %low, sizes = [2] : (tensor<19xi32>, tensor<i64>) -> tensor<2xi32>
  %b = stablehlo.dynamic_slice %x, %high, sizes = [2] : (tensor<19xi32>, tensor<i64>) -> tensor<2xi32>
  %c = stablehlo.dynamic_slice %x, %unsigned, sizes = [2] : (tensor<19xi32>, tensor<ui64>) -> tensor<2xi32>
  return %a, %b, %c : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
}

func.func @update(%x: tensor<2x3xi32>, %new: tensor<1x2xi32>, %row: tensor<i64>, %column: tensor<i64>)
    -> tensor<2x3xi32> attributes {
    hlo.inputs = ["0", "1,2", "-9223372036854775808", "9223372036854775807"], hlo.expect = ["0,1,2, 0,0,0"]} {
  %y = stablehlo.dynamic_update_slice %x, %new, %row, %column
      : (tensor<2x3xi32>, tensor<1x2xi32>, tensor<i64>, tensor<i64>) -> tensor<2x3xi32>
  return %y : tensor<2x3xi32>
}

// 2^32 would be row 0 if it were narrowed before it is clamped.
func.func @gather_rows(%x: tensor<3x2xf32>, %rows: tensor<5xi64>) -> tensor<5x2xf32> attributes {
    hlo.inputs = ["1,2,3,4,5,6", "-9223372036854775808,-1,3,4294967296,9223372036854775807"],
    hlo.expect = ["1,2, 1,2, 5,6, 5,6, 5,6"]} {
  %y = "stablehlo.gather"(%x, %rows) <{slice_sizes = array<i64: 1, 2>, dimension_numbers = #stablehlo.gather<
      offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<3x2xf32>, tensor<5xi64>) -> tensor<5x2xf32>
  return %y : tensor<5x2xf32>
}

// One more than a vector of any width.
func.func @gather_elements(%x: tensor<3xf32>, %at: tensor<17xui32>) -> tensor<17xf32> attributes {
    hlo.inputs = ["1,2,3", "4294967295"], hlo.expect = ["3"]} {
  %y = "stablehlo.gather"(%x, %at) <{slice_sizes = array<i64: 1>, dimension_numbers = #stablehlo.gather<
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<3xf32>, tensor<17xui32>) -> tensor<17xf32>
  return %y : tensor<17xf32>
}

// The end of the window at the largest index overflows.
func.func @scatter_windows(%x: tensor<4xi32>, %at: tensor<6xi64>, %new: tensor<6x2xi32>) -> tensor<4xi32> attributes {
    hlo.inputs = ["0", "-9223372036854775808,-2,2,4,4294967296,9223372036854775807", "1"], hlo.expect = ["0,0,1,1"]} {
  %y = "stablehlo.scatter"(%x, %at, %new) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) : (tensor<4xi32>, tensor<6xi64>, tensor<6x2xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

func.func @histogram(%x: tensor<3xf32>, %at: tensor<5xi32>, %new: tensor<5xf32>) -> tensor<3xf32> attributes {
    hlo.inputs = ["0", "-2147483648,-1,2,3,2147483647", "1"], hlo.expect = ["0,0,1"]} {
  %y = "stablehlo.scatter"(%x, %at, %new) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<3xf32>, tensor<5xi32>, tensor<5xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
