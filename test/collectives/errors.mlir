// RUN: mlir-hlo-opt %s --split-input-file --verify-diagnostics --hlo-split-shards --hlo-lower-collectives

sdy.mesh @mesh = <["x"=2, "y"=2]>
// expected-error @below {{must be distinct axes of}}
func.func @repeated_axis(%x: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"x"}]>}) {
  return
}

// -----

sdy.mesh @mesh = <["x"=2]>
// expected-error @below {{needs a static shape of that rank}}
func.func @dynamic_shards(%x: tensor<?xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  return
}

// -----

// expected-error @below {{which is not valid for 'tensor<4xf32>'}}
func.func @wrong_rank(%x: tensor<4xf32> {mhlo.sharding = "{devices=[2,2]<=[4]}"}) {
  return
}

// -----

sdy.mesh @mesh = <["x"=2]>
func.func @uneven(%x: tensor<3xf32>) {
  // expected-error @below {{cannot split 'tensor<3xf32>' evenly}}
  sdy.manual_computation(%x) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[] manual_axes={"x"} (%part: tensor<1xf32>) {
    sdy.return
  } : (tensor<3xf32>) -> ()
  return
}

// -----

module attributes {mhlo.num_replicas = 2 : i32} {
  func.func @unknown_process(%x: tensor<f32>) {
    // expected-error @below {{names process 2, but the number of replicas is 2}}
    %0 = "mhlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 2]]> : tensor<1x2xi64>} : (tensor<f32>) -> tensor<f32>
    return
  }
}

// -----

module attributes {mhlo.num_replicas = 3 : i32} {
  func.func @process_left_out(%x: tensor<1xf32>) {
    // expected-error @below {{has groups for 2 processes, but the number of replicas is 3}}
    %0 = "mhlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<1xf32>) -> tensor<2xf32>
    return
  }
}

// -----

func.func @wrong_result(%x: tensor<1xf32>) {
  // expected-error @below {{gives 'tensor<2xf32>' in a group of 2 processes, not 'tensor<3xf32>'}}
  %0 = "mhlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<1xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @dynamic(%x: tensor<?xf32>) {
  // expected-error @below {{needs static shapes on several processes}}
  %0 = "mhlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<?xf32>) -> tensor<?xf32>
  return
}
