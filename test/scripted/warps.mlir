// RUN: %compare_gpu %S/Inputs/program.mlir
// RUN: %compare_gpu %S/Inputs/matmul.mlir
// RUN: %report_gpu %S/Inputs/matmul.mlir | FileCheck %s
// CHECK: launch shape grid 4x1x1, block 128x1x1
// CHECK: total
// CHECK: launches 2
// CHECK: matrix cores {{100|9[0-9]}}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %tile_loop = transform.structured.tile_using_forall %matmul tile_sizes [64, 64]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %part, %part_loop = transform.structured.tile_using_forall %tile tile_sizes [32, 64]
        (mapping = [#gpu.warp<y>, #gpu.warp<x>]) : (!op) -> (!op, !op)
    %step, %step_loop = transform.structured.tile_using_for %part tile_sizes [0, 0, 16] : (!op) -> (!op, !op)
    transform.structured.vectorize %step vector_sizes [32, 64, 16] {create_named_contraction} : !op
    transform.yield
  }
}
