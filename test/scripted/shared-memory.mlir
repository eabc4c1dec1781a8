// The script stages the left operand in workgroup memory.
// RUN: %compare_gpu %S/Inputs/matmul.mlir
// RUN: %report_gpu %S/Inputs/matmul.mlir | FileCheck %s
// CHECK: LDS 2048 bytes
// CHECK: bytes moved {{[0-9]+}} ({{[0-9]+}} read, 65536 written

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %tile_loop = transform.structured.tile_using_forall %matmul tile_sizes [32, 32]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %step, %step_loop = transform.structured.tile_using_for %tile tile_sizes [0, 0, 16] : (!op) -> (!op, !op)
    %padded, %pad, %copy = transform.structured.pad %step {padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32],
        padding_dimensions = [0, 1, 2], nofold_flags = [1, 0, 0], copy_back_op = "none"} : (!op) -> (!op, !op, !op)
    %lhs = transform.get_producer_of_operand %padded[0] : (!op) -> !op
    %buffer, %ops = transform.structured.bufferize_to_allocation %lhs
        {memory_space = #gpu.address_space<workgroup>} : !op
    %part, %part_loop = transform.structured.tile_using_forall %padded tile_sizes [4, 4]
        (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!op) -> (!op, !op)
    transform.yield
  }
}
