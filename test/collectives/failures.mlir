// RUN: split-file %s %t

// RUN: not %mpirun -n 3 hlo-run %t/pair.mlir --function=swap 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: the program needs 2 processes (2 replicas times 1 partitions), but has 3

// RUN: not %mpirun -n 3 hlo-run %t/automatic.mlir 2>&1 | FileCheck %s --check-prefix=AUTOMATIC
// AUTOMATIC: the program needs 2 processes (1 replicas times 2 partitions), but has 3

// Only rank 0 has an input, and it would wait for rank 1.
// RUN: hlo-run %t/automatic.mlir --input=2xf32=1,2 --output='%t/x{rank}.npy'
// RUN: not %mpirun -n 2 hlo-run %t/pair.mlir --function=swap --input='%t/x{rank}.npy' 2>&1 | FileCheck %s --check-prefix=INPUT
// INPUT-NOT: time limit
// INPUT: cannot read '{{.*}}x1.npy'
// INPUT-NOT: time limit

// RUN: not %mpirun -n 2 hlo-run %t/pair.mlir --function=nothing_sent 2>&1 | FileCheck %s --check-prefix=ENDED
// ENDED: rank 1 waits for data from rank 0, which has ended

// RUN: not %mpirun -n 2 hlo-run %t/pair.mlir --function=id --output=%t/y.npy 2>&1 | FileCheck %s --check-prefix=DIFFERS
// DIFFERS: result 0 of rank 1 differs from that of a lower rank

//--- pair.mlir
module attributes {mhlo.num_replicas = 2 : i32} {
  func.func @swap(%x: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>} : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }

  func.func @nothing_sent(%start: !stablehlo.token) -> tensor<f32> {
    %0:2 = "stablehlo.recv"(%start) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!stablehlo.token) -> (tensor<f32>, !stablehlo.token)
    return %0#0 : tensor<f32>
  }

  func.func @id() -> tensor<ui32> {
    %0 = stablehlo.replica_id : tensor<ui32>
    return %0 : tensor<ui32>
  }
}

//--- automatic.mlir
sdy.mesh @mesh = <["x"=2]>
func.func @main(%x: tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}
