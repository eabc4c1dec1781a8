// RUN: mlir-opt %load_plugins %s --split-input-file --verify-diagnostics

func.func @infeed_c3(%a: !stablehlo.token) {
  // expected-error @+1 {{needs to give static tensors and then a token, but gives (tensor<4xf32>)}}
  %0 = "stablehlo.infeed"(%a)
      : (!stablehlo.token) -> tensor<4xf32>
  return
}

// -----

func.func @infeed_layout(%a: !stablehlo.token) {
  // expected-error @+1 {{needs 1 lists of integers in layout, but has [0]}}
  %0:2 = "stablehlo.infeed"(%a) {layout = [0]}
      : (!stablehlo.token) -> (tensor<4xf32>, !stablehlo.token)
  return
}

// -----

func.func @send_c1(%a: !stablehlo.token) {
  // expected-error @+1 {{needs a channel of type 1, but has 2}}
  %0 = "stablehlo.send"(%a) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>}
      : (!stablehlo.token) -> !stablehlo.token
  return
}

// -----

func.func @all_reduce_c1(%a: tensor<4xf32>) {
  // expected-error @+1 {{has a negative or repeated process in its groups: [1, 1]}}
  %0 = "stablehlo.all_reduce"(%a) ({
  ^bb0(%x0: tensor<f32>, %x1: tensor<f32>):
    stablehlo.return %x0 : tensor<f32>
  }) {replica_groups = dense<[[1, 1]]> : tensor<1x2xi64>}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @all_reduce_c3(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs all processes from 0 up in its groups, but has [0, 2]}}
  %0 = "stablehlo.all_reduce"(%a) ({
  ^bb0(%x0: tensor<f32>, %x1: tensor<f32>):
    stablehlo.return %x0 : tensor<f32>
  }) {replica_groups = dense<[[0, 2]]> : tensor<1x2xi64>}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @all_reduce_c4(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a positive channel handle for use_global_device_ids}}
  %0 = "stablehlo.all_reduce"(%a) ({
  ^bb0(%x0: tensor<f32>, %x1: tensor<f32>):
    stablehlo.return %x0 : tensor<f32>
  }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @all_reduce_of_nothing() {
  // expected-error @+1 {{needs at least one operand}}
  "stablehlo.all_reduce"() ({
  ^bb0(%x0: tensor<f32>, %x1: tensor<f32>):
    stablehlo.return %x0 : tensor<f32>
  }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}
      : () -> ()
  return
}

// -----

func.func @mesh_axes(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs references to axes, but has #stablehlo.replica_group_mesh_axes<mesh = @m, axes = [0]>}}
  %0 = "stablehlo.all_reduce"(%a) ({
  ^bb0(%x0: tensor<f32>, %x1: tensor<f32>):
    stablehlo.return %x0 : tensor<f32>
  }) {replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @m, axes = [0]>}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @all_gather_c6(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot make a size of 6 from parts of 4}}
  %0 = "stablehlo.all_gather"(%a) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, all_gather_dim = 0}
      : (tensor<4xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @collective_broadcast_c4(%a: tensor<4xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{needs roots of tensor<1xi32>, but has tensor<2xi32>}}
  %0 = "stablehlo.collective_broadcast"(%a, %b) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, has_dynamic_root}
      : (tensor<4xf32>, tensor<2xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @all_to_all_c2(%a: tensor<3xf32>) {
  // expected-error @+1 {{cannot split a size of 3 into 2 parts}}
  %0 = "stablehlo.all_to_all"(%a) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_dimension = 0, concat_dimension = 0, split_count = 2}
      : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @all_to_all_c4(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs split_dimension, concat_dimension and a positive split_count}}
  %0 = "stablehlo.all_to_all"(%a) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_dimension = 0, concat_dimension = 0, split_count = 0}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @all_to_all_c8(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a row of 4 processes for each replica group, but has tensor<1x2xi64>}}
  %0 = "stablehlo.all_to_all"(%a) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_dimension = 0, concat_dimension = 0, split_count = 4}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @collective_permute_c1(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs pairs in source_target_pairs, but has tensor<2xi64>}}
  %0 = "stablehlo.collective_permute"(%a) {source_target_pairs = dense<0> : tensor<2xi64>}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @collective_permute_c3(%a: tensor<4xf32>) {
  // expected-error @+1 {{has a negative or repeated process in its sources [0, 1] or targets [2, 2]}}
  %0 = "stablehlo.collective_permute"(%a) {source_target_pairs = dense<[[0, 2], [1, 2]]> : tensor<2x2xi64>}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @long_list_is_cut(%a: tensor<4xf32>) {
  // expected-error @+1 {{0, 0, ...]}}
  %0 = "stablehlo.collective_broadcast"(%a) {replica_groups = dense<0> : tensor<100x100xi64>}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}
