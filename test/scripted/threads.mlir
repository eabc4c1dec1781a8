// RUN: %compare_cpu %S/Inputs/program.mlir
// RUN: %compare_gpu %S/Inputs/program.mlir
// RUN: %compare_gpu %S/Inputs/matmul.mlir
// RUN: %report_gpu %S/Inputs/matmul.mlir --remarks-filter=hlo-fast-path 2>&1 | FileCheck %s
// CHECK-DAG: a tile that is mapped to one thread uses multiply-adds
// CHECK-DAG: launch shape grid 8x1x1, block 128x1x1
// CHECK-DAG: launches 2

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %tile_loop = transform.structured.tile_using_forall %matmul tile_sizes [32, 64]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %part, %part_loop = transform.structured.tile_using_forall %tile tile_sizes [4, 4]
        (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!op) -> (!op, !op)
    transform.yield
  }
}
