// Large collectives are MPI's own, and run beside independent kernels.

// RUN: %mpirun -n 4 hlo-run %s --test --verify-passes
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=fused --hlo-bufferize --hlo-order-kernels | FileCheck %s
// RUN: not %mpirun -n 4 hlo-run %s --function=one_rank_leaves 2>&1 | FileCheck %s --check-prefix=ENDED
// ENDED: waits for data from rank 0, which has ended

!row = tensor<16384xf32>
!rows = tensor<32768xf32>
!matrix = tensor<64x64xf32>
#pairs = dense<[[2, 0], [1, 3]]> : tensor<2x2xi64>

module attributes {mhlo.num_replicas = 4 : i32} {
  // 65536 times the rank, plus the index.
  func.func private @create_row() -> !row {
    %id = stablehlo.replica_id : tensor<ui32>
    %rank = stablehlo.convert %id : (tensor<ui32>) -> tensor<f32>
    %scale = stablehlo.constant dense<65536.0> : tensor<f32>
    %first = stablehlo.multiply %rank, %scale : tensor<f32>
    %firsts = stablehlo.broadcast_in_dim %first, dims = [] : (tensor<f32>) -> !row
    %iota = stablehlo.iota dim = 0 : !row
    %row = stablehlo.add %firsts, %iota : !row
    return %row : !row
  }

  // Every 8191st element, of each rank.
  func.func private @gather_samples(%row: !row) -> tensor<12xf32> {
    %own = stablehlo.slice %row [0:16384:8191] : (!row) -> tensor<3xf32>
    %all = "stablehlo.all_gather"(%own) {all_gather_dim = 0, replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>}
        : (tensor<3xf32>) -> tensor<12xf32>
    return %all : tensor<12xf32>
  }

  // CHECK-LABEL: func @gather_beside_product
  // CHECK:       call @hlo_all_gather_f32_start
  // CHECK:       kernel.reduce
  // CHECK:       call @hlo_all_gather_f32_finish
  func.func @gather_beside_product(%x: !matrix) -> (tensor<12xf32>, !matrix) attributes {hlo.inputs = ["2"], hlo.expect = [
      "139264,147455,8190, 73728,81919,204798, 139264,147455,8190, 73728,81919,204798", "256"]} {
    %row = call @create_row() : () -> !row
    %both = "stablehlo.all_gather"(%row) {all_gather_dim = 0, replica_groups = #pairs} : (!row) -> !rows
    %middle = stablehlo.slice %both [8192:24576] : (!rows) -> !row
    %product = stablehlo.dot %x, %x : (!matrix, !matrix) -> !matrix
    %samples = call @gather_samples(%middle) : (!row) -> tensor<12xf32>
    return %samples, %product : tensor<12xf32>, !matrix
  }

  func.func @all_to_all() -> tensor<12xf32> attributes {hlo.expect = [
      "139264,147455,16382, 65536,73727,204798, 131072,139263,8190, 73728,81919,212990"]} {
    %row = call @create_row() : () -> !row
    %mixed = "stablehlo.all_to_all"(%row) {split_dimension = 0, concat_dimension = 0, split_count = 2, replica_groups = #pairs}
        : (!row) -> !row
    %samples = call @gather_samples(%mixed) : (!row) -> tensor<12xf32>
    return %samples : tensor<12xf32>
  }

  func.func @broadcast() -> tensor<12xf32> attributes {hlo.expect = [
      "131072,139263,147454, 65536,73727,81918, 131072,139263,147454, 65536,73727,81918"]} {
    %row = call @create_row() : () -> !row
    %first = "stablehlo.collective_broadcast"(%row) {replica_groups = #pairs} : (!row) -> !row
    %samples = call @gather_samples(%first) : (!row) -> tensor<12xf32>
    return %samples : tensor<12xf32>
  }

  // Rank 0 takes part only in the first collective, which creates the communicator.
  func.func @one_rank_leaves() -> tensor<f32> {
    %row = call @create_row() : () -> !row
    %both = "stablehlo.all_gather"(%row) {all_gather_dim = 0, replica_groups = #pairs} : (!row) -> !rows
    %id = stablehlo.replica_id : tensor<ui32>
    %stays = stablehlo.convert %id : (tensor<ui32>) -> tensor<i1>
    %result = "stablehlo.if"(%stays) ({
      %again = "stablehlo.all_gather"(%row) {all_gather_dim = 0, replica_groups = #pairs} : (!row) -> !rows
      stablehlo.return %again : !rows
    }, {
      stablehlo.return %both : !rows
    }) : (tensor<i1>) -> !rows
    %first = stablehlo.slice %result [0:1] : (!rows) -> tensor<1xf32>
    %scalar = stablehlo.reshape %first : (tensor<1xf32>) -> tensor<f32>
    return %scalar : tensor<f32>
  }
}
