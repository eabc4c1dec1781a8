// Bounded dimensions beside static ones of the bound's size, as XLA runs them.

// RUN: hlo-run %s --test --verify-passes
// RUN: hlo-run %s --test --target=rocdl-emu --chip=gfx942
// RUN: not hlo-run %s --function=static_result --input=4xi32=1,2,3,4 --input=i32=3 2>&1 | FileCheck %s
// RUN: not hlo-run %s --function=two_bounded --input=4xi32=1,2,3,4 --input=i32=2 --input=i32=3 2>&1 | FileCheck %s
// CHECK: error: {{.*}}size

!n = tensor<i32>
!v = tensor<4xi32>
!m = tensor<4x2xi32>
!bv = tensor<?xi32, #stablehlo.bounds<4>>
!bm = tensor<?x2xi32, #stablehlo.bounds<4, ?>>

func.func private @vector(%x: !v, %n: !n) -> !bv {
  %0 = stablehlo.set_dimension_size %x, %n, dim = 0 : (!v, !n) -> !bv
  return %0 : !bv
}

func.func private @matrix(%x: !m, %n: !n) -> !bm {
  %0 = stablehlo.set_dimension_size %x, %n, dim = 0 : (!m, !n) -> !bm
  return %0 : !bm
}

func.func @elementwise(%x: !v, %n: !n) -> (!bv, !bv, !bv, !bv) attributes {
    hlo.inputs = ["1,5,2,9", "3"],
    hlo.expect = ["3xi32=-1,-4,0", "3xi32=2,5,2", "3xi32=1,2,2", "3xi32=0,5,4"]} {
  %b = call @vector(%x, %n) : (!v, !n) -> !bv
  %iota = stablehlo.iota dim = 0 : !v
  %two = stablehlo.constant dense<2> : !v
  %0 = stablehlo.subtract %iota, %b : (!v, !bv) -> !bv
  %greater = stablehlo.compare GT, %b, %two : (!bv, !v) -> tensor<?xi1, #stablehlo.bounds<4>>
  %1 = stablehlo.select %greater, %x, %two : (tensor<?xi1, #stablehlo.bounds<4>>, !v, !v) -> !bv
  %2 = stablehlo.clamp %iota, %b, %two : (!v, !bv, !v) -> !bv
  %3 = chlo.broadcast_multiply %b, %iota : (!bv, !v) -> !bv
  return %0, %1, %2, %3 : !bv, !bv, !bv, !bv
}

// Type inference makes the sum of a bounded and a static tensor static.
func.func @static_intermediates(%x: !v, %n: !n) -> (!n, !n) attributes {
    hlo.inputs = ["1,2,3,4", "2"], hlo.expect = ["18", "4"]} {
  %b = call @vector(%x, %n) : (!v, !n) -> !bv
  %zero = stablehlo.constant dense<0> : !n
  %0 = stablehlo.add %b, %x : (!bv, !v) -> !v
  %1 = stablehlo.add %0, %x : !v
  %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (!v) -> !m
  %3 = stablehlo.reshape %2 : (!m) -> tensor<1x8xi32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x8xi32>, !n) -> !n
  %5 = stablehlo.get_dimension_size %3, dim = 1 : (tensor<1x8xi32>) -> !n
  return %4, %5 : !n, !n
}

func.func @broadcast_to_bound(%x: !v, %n: !n) -> !bv attributes {
    hlo.inputs = ["1,2,3,4", "2"], hlo.expect = ["2xi32=3,4"]} {
  %b = call @vector(%x, %n) : (!v, !n) -> !bv
  %0 = stablehlo.broadcast_in_dim %n, dims = [] : (!n) -> !bv
  %1 = stablehlo.abs %0 : !bv
  %2 = stablehlo.add %b, %1 : !bv
  return %2 : !bv
}

func.func @empty(%x: !v, %n: !n) -> !n attributes {hlo.inputs = ["1,2,3,4", "0"], hlo.expect = ["0"]} {
  %b = call @vector(%x, %n) : (!v, !n) -> !bv
  %0 = stablehlo.dot %x, %b : (!v, !bv) -> !n
  return %0 : !n
}

func.func @products(%x: !v, %y: !m, %n: !n) -> (tensor<2xi32>, !bm, tensor<1x1x2xi32>) attributes {
    hlo.inputs = ["1,2,3,4", "1,2, 3,4, 5,6, 7,8", "2"], hlo.expect = ["7,10", "2x2xi32=1,2,6,8", "7,10"]} {
  %b = call @vector(%x, %n) : (!v, !n) -> !bv
  %0 = stablehlo.dot_general %b, %y, contracting_dims = [0] x [0] : (!bv, !m) -> tensor<2xi32>
  %1 = stablehlo.dot_general %b, %y, batching_dims = [0] x [0], contracting_dims = [] x [] : (!bv, !m) -> !bm
  %image = stablehlo.reshape %b : (!bv) -> tensor<1x1x?xi32, #stablehlo.bounds<?, ?, 4>>
  %filter = stablehlo.reshape %y : (!m) -> tensor<1x4x2xi32>
  %2 = stablehlo.convolution(%image, %filter) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x1x?xi32, #stablehlo.bounds<?, ?, 4>>, tensor<1x4x2xi32>) -> tensor<1x1x2xi32>
  return %0, %1, %2 : tensor<2xi32>, !bm, tensor<1x1x2xi32>
}

func.func @sort_and_argmax(%x: !v, %n: !n) -> (!bv, !n) attributes {
    hlo.inputs = ["5,7,2,9", "3"], hlo.expect = ["3xi32=2,0,1", "1"]} {
  %b = call @vector(%x, %n) : (!v, !n) -> !bv
  %iota = stablehlo.iota dim = 0 : !v
  %zero = stablehlo.constant dense<0> : !n
  %0:2 = "stablehlo.sort"(%b, %iota) ({
  ^bb0(%p: !n, %q: !n, %i: !n, %j: !n):
    %less = stablehlo.compare LT, %p, %q : (!n, !n) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (!bv, !v) -> (!bv, !bv)
  %1:2 = stablehlo.reduce(%b init: %zero), (%iota init: %zero) across dimensions = [0] : (!bv, !v, !n, !n) -> (!n, !n)
  reducer(%p: !n, %q: !n) (%i: !n, %j: !n) {
    %greater = stablehlo.compare GT, %p, %q : (!n, !n) -> tensor<i1>
    %value = stablehlo.maximum %p, %q : !n
    %index = stablehlo.select %greater, %i, %j : tensor<i1>, !n
    stablehlo.return %value, %index : !n, !n
  }
  return %0#1, %1#1 : !bv, !n
}

func.func @concatenate(%y: !m, %n: !n) -> (tensor<?x4xi32, #stablehlo.bounds<4, ?>>, tensor<?x2xi32, #stablehlo.bounds<8, ?>>)
    attributes {hlo.inputs = ["1,2, 3,4, 5,6, 7,8", "1"], hlo.expect = ["1x4xi32=1,2,1,2", "5x2xi32=1,2,1,2,3,4,5,6,7,8"]} {
  %b = call @matrix(%y, %n) : (!m, !n) -> !bm
  %0 = stablehlo.concatenate %y, %b, dim = 1 : (!m, !bm) -> tensor<?x4xi32, #stablehlo.bounds<4, ?>>
  %1 = stablehlo.concatenate %b, %y, dim = 0 : (!bm, !m) -> tensor<?x2xi32, #stablehlo.bounds<8, ?>>
  return %0, %1 : tensor<?x4xi32, #stablehlo.bounds<4, ?>>, tensor<?x2xi32, #stablehlo.bounds<8, ?>>
}

!column = tensor<?x1xi32, #stablehlo.bounds<4, ?>>
!half = tensor<?x2xi32, #stablehlo.bounds<2, ?>>

func.func @slices(%y: !m, %n: !n, %zero: !n, %one: !n) -> (!column, !half, !column, !bm, !bv) attributes {
    hlo.inputs = ["1,2, 3,4, 5,6, 7,8", "3", "0", "1"],
    hlo.expect = ["3x1xi32=2,4,6", "1x2xi32=3,4", "3x1xi32=2,4,6", "3x2xi32=1,0,3,1,5,2", "3xi32=2,4,6"]} {
  %b = call @matrix(%y, %n) : (!m, !n) -> !bm
  %0 = stablehlo.slice %b [0:4, 1:2] : (!bm) -> !column
  %1 = stablehlo.slice %b [1:4:2, 0:2] : (!bm) -> !half
  %2 = stablehlo.dynamic_slice %b, %zero, %one, sizes = [4, 1] : (!bm, !n, !n) -> !column
  %iota = stablehlo.iota dim = 0 : tensor<4x1xi32>
  %3 = stablehlo.dynamic_update_slice %b, %iota, %zero, %one : (!bm, tensor<4x1xi32>, !n, !n) -> !bm
  %4 = "stablehlo.gather"(%b, %one) {slice_sizes = array<i64: 4, 1>, dimension_numbers = #stablehlo.gather<
      offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 0>} : (!bm, !n) -> !bv
  return %0, %1, %2, %3, %4 : !column, !half, !column, !bm, !bv
}

func.func @scatter(%x: !v, %indices: !v, %n: !n) -> (!v, !v) attributes {
    hlo.inputs = ["1,2,3,4", "3,3,0,1", "2"], hlo.expect = ["1,2,3,7", "1,2,3,7"]} {
  %updates = call @vector(%x, %n) : (!v, !n) -> !bv
  %some = call @vector(%indices, %n) : (!v, !n) -> !bv
  %0 = "stablehlo.scatter"(%x, %some, %x) ({
  ^bb0(%p: !n, %q: !n):
    %sum = stablehlo.add %p, %q : !n
    stablehlo.return %sum : !n
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
      index_vector_dim = 1>} : (!v, !bv, !v) -> !v
  %1 = "stablehlo.scatter"(%x, %indices, %updates) ({
  ^bb0(%p: !n, %q: !n):
    %sum = stablehlo.add %p, %q : !n
    stablehlo.return %sum : !n
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
      index_vector_dim = 1>} : (!v, !v, !bv) -> !v
  return %0, %1 : !v, !v
}

func.func @loop(%x: !v, %n: !n) -> !bv attributes {hlo.inputs = ["1,2,3,4", "2"], hlo.expect = ["2xi32=3,6"]} {
  %b = call @vector(%x, %n) : (!v, !n) -> !bv
  %zero = stablehlo.constant dense<0> : !n
  %one = stablehlo.constant dense<1> : !n
  %0:2 = stablehlo.while(%i = %zero, %sum = %b) : !n, !bv
  cond {
    %continues = stablehlo.compare LT, %i, %n : (!n, !n) -> tensor<i1>
    stablehlo.return %continues : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : !n
    %added = stablehlo.add %sum, %x : (!bv, !v) -> !bv
    stablehlo.return %next, %added : !n, !bv
  }
  return %0#1 : !bv
}

// A static signature and unequal bounded sizes are still checked.

func.func @static_result(%x: !v, %n: !n) -> !v attributes {hlo.inputs = ["1,2,3,4", "4"], hlo.expect = ["2,4,6,8"]} {
  %b = call @vector(%x, %n) : (!v, !n) -> !bv
  %0 = stablehlo.add %b, %x : (!bv, !v) -> !v
  return %0 : !v
}

func.func @two_bounded(%x: !v, %n: !n, %k: !n) -> !bv attributes {
    hlo.inputs = ["1,2,3,4", "2", "2"], hlo.expect = ["2xi32=2,4"]} {
  %a = call @vector(%x, %n) : (!v, !n) -> !bv
  %b = call @vector(%x, %k) : (!v, !n) -> !bv
  %0 = stablehlo.add %a, %b : !bv
  return %0 : !bv
}
