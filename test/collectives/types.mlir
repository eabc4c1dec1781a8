// The module states no counts, so it has a replica on each rank.
// RUN: %mpirun -n 2 hlo-run %s --test

// Rank 1 broadcasts its arguments, and the other rank offers zeros.
func.func @element_types(%p: tensor<2xi1>, %n: tensor<2xi4>, %h: tensor<2xbf16>, %u: tensor<2xui64>, %z: tensor<2xcomplex<f64>>, %e: tensor<0xf32>)
    -> (tensor<2xi1>, tensor<2xi4>, tensor<2xbf16>, tensor<2xui64>, tensor<2xcomplex<f64>>)
    attributes {hlo.inputs = ["1,0", "-8,7", "0.5,-3", "18446744073709551615,2", "(1,2),(3,4)", "0"],
                hlo.expect = ["1,0", "-8,7", "0.5,-3", "18446744073709551615,2", "(1,2),(3,4)"]} {
  %id = stablehlo.replica_id : tensor<ui32>
  %isOne = stablehlo.convert %id : (tensor<ui32>) -> tensor<i1>
  %own:5 = "stablehlo.if"(%isOne) ({
    stablehlo.return %p, %n, %h, %u, %z : tensor<2xi1>, tensor<2xi4>, tensor<2xbf16>, tensor<2xui64>, tensor<2xcomplex<f64>>
  }, {
    %0 = stablehlo.xor %p, %p : tensor<2xi1>
    %1 = stablehlo.subtract %n, %n : tensor<2xi4>
    %2 = stablehlo.subtract %h, %h : tensor<2xbf16>
    %3 = stablehlo.subtract %u, %u : tensor<2xui64>
    %4 = stablehlo.subtract %z, %z : tensor<2xcomplex<f64>>
    stablehlo.return %0, %1, %2, %3, %4 : tensor<2xi1>, tensor<2xi4>, tensor<2xbf16>, tensor<2xui64>, tensor<2xcomplex<f64>>
  }) : (tensor<i1>) -> (tensor<2xi1>, tensor<2xi4>, tensor<2xbf16>, tensor<2xui64>, tensor<2xcomplex<f64>>)
  %r:6 = "stablehlo.collective_broadcast"(%own#0, %own#1, %own#2, %own#3, %own#4, %e) {replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>}
      : (tensor<2xi1>, tensor<2xi4>, tensor<2xbf16>, tensor<2xui64>, tensor<2xcomplex<f64>>, tensor<0xf32>)
      -> (tensor<2xi1>, tensor<2xi4>, tensor<2xbf16>, tensor<2xui64>, tensor<2xcomplex<f64>>, tensor<0xf32>)
  return %r#0, %r#1, %r#2, %r#3, %r#4 : tensor<2xi1>, tensor<2xi4>, tensor<2xbf16>, tensor<2xui64>, tensor<2xcomplex<f64>>
}

func.func @sum_in_a_wider_type(%x: tensor<2xui8>) -> tensor<2xui32>
    attributes {hlo.inputs = ["200,1"], hlo.expect = ["400,2"]} {
  %sum = "stablehlo.all_reduce"(%x) ({
  ^bb0(%a: tensor<ui32>, %b: tensor<ui32>):
    %c = stablehlo.add %a, %b : tensor<ui32>
    stablehlo.return %c : tensor<ui32>
  }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<2xui8>) -> tensor<2xui32>
  return %sum : tensor<2xui32>
}

func.func @in_a_loop(%x: tensor<f32>, %limit: tensor<f32>) -> tensor<f32>
    attributes {hlo.inputs = ["3", "100"], hlo.expect = ["192"]} {
  %r = stablehlo.while(%y = %x) : tensor<f32> cond {
    %more = stablehlo.compare LT, %y, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %sum = "stablehlo.cross-replica-sum"(%y) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<f32>) -> tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }
  return %r : tensor<f32>
}

// Both ranks send more than MPI buffers, and receive in the other order.
#first = #stablehlo.channel_handle<handle = 1, type = 1>
#second = #stablehlo.channel_handle<handle = 2, type = 1>
#swap = dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>
!long = tensor<100000xf32>
func.func @sends_do_not_wait(%x: !long, %y: !long, %start: !stablehlo.token) -> (!long, !long)
    attributes {hlo.inputs = ["1", "2"], hlo.expect = ["2", "1"]} {
  %0 = "stablehlo.send"(%x, %start) {channel_handle = #first, source_target_pairs = #swap} : (!long, !stablehlo.token) -> !stablehlo.token
  %1 = "stablehlo.send"(%y, %0) {channel_handle = #second, source_target_pairs = #swap} : (!long, !stablehlo.token) -> !stablehlo.token
  %2:2 = "stablehlo.recv"(%1) {channel_handle = #second, source_target_pairs = #swap} : (!stablehlo.token) -> (!long, !stablehlo.token)
  %3:2 = "stablehlo.recv"(%2#1) {channel_handle = #first, source_target_pairs = #swap} : (!stablehlo.token) -> (!long, !stablehlo.token)
  return %2#0, %3#0 : !long, !long
}

// The second collective needs the values from before the update.
func.func @operand_outlives_update(%x: tensor<2xf32>, %index: tensor<i32>) -> (tensor<4xf32>, tensor<2xf32>)
    attributes {hlo.inputs = ["1,2", "0"], hlo.expect = ["2,4,2,4", "4,4"]} {
  %y = stablehlo.add %x, %x : tensor<2xf32>
  %first = "stablehlo.collective_permute"(%y) {source_target_pairs = #swap} : (tensor<2xf32>) -> tensor<2xf32>
  %last = stablehlo.slice %first [1:2] : (tensor<2xf32>) -> tensor<1xf32>
  %updated = stablehlo.dynamic_update_slice %y, %last, %index : (tensor<2xf32>, tensor<1xf32>, tensor<i32>) -> tensor<2xf32>
  %copy = "stablehlo.collective_permute"(%updated) {source_target_pairs = #swap} : (tensor<2xf32>) -> tensor<2xf32>
  %second = "stablehlo.all_gather"(%y) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}
      : (tensor<2xf32>) -> tensor<4xf32>
  return %second, %copy : tensor<4xf32>, tensor<2xf32>
}
