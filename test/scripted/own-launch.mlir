// The script bufferizes and maps the loops itself. Its launch is kept.
// RUN: %compare_gpu %S/Inputs/matmul.mlir
// RUN: %report_gpu %S/Inputs/matmul.mlir | FileCheck %s
// CHECK: launch shape grid 2x4x1, block 16x8x1
// CHECK: total
// CHECK: launches 2

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %tile_loop = transform.structured.tile_using_forall %matmul tile_sizes [32, 64]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %part, %part_loop = transform.structured.tile_using_forall %tile tile_sizes [4, 4]
        (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!op) -> (!op, !op)
    %module = transform.bufferization.one_shot_bufferize %root : (!op) -> !op
    %function = transform.structured.match ops{["func.func"]} in %module : (!op) -> !op
    %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch : (!op) -> !op
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [16, 8, 1] : (!op) -> !op
    transform.yield
  }
}
