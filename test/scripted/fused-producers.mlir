// The whole program in each tile, with the product's operands padded in temporaries.
// RUN: %compare_cpu %S/Inputs/program.mlir
// RUN: %compare_gpu %S/Inputs/program.mlir
// RUN: %report_gpu %S/Inputs/program.mlir | FileCheck %s
// CHECK: total
// CHECK: launches 1

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tanh = transform.get_consumers_of_result %matmul[0] : (!op) -> !op
    %exponential = transform.get_producer_of_operand %matmul[0] : (!op) -> !op
    %fill = transform.get_producer_of_operand %matmul[2] : (!op) -> !op
    %tile, %tile_loop = transform.structured.tile_using_forall %tanh tile_sizes [32, 48]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %product, %loop1 = transform.structured.fuse_into_containing_op %matmul into %tile_loop : (!op, !op) -> (!op, !op)
    %lhs, %loop2 = transform.structured.fuse_into_containing_op %exponential into %loop1 : (!op, !op) -> (!op, !op)
    %zero, %loop3 = transform.structured.fuse_into_containing_op %fill into %loop2 : (!op, !op) -> (!op, !op)
    %step, %step_loop = transform.structured.tile_using_for %product tile_sizes [0, 0, 16] : (!op) -> (!op, !op)
    %padded, %pad, %copy = transform.structured.pad %step {padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32],
        padding_dimensions = [0, 1, 2], nofold_flags = [1, 1, 0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
