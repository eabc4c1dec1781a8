// Nine rows of packed tiles on four threads leave none for the last.
// RUN: %compare_cpu %S/Inputs/program.mlir --verify-passes

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %packed = transform.structured.pack %matmul packed_sizes = [8, 64, 16] : (!op) -> !op
    %tile, %tile_loop = transform.structured.tile_using_forall %packed num_threads [4, 2] : (!op) -> (!op, !op)
    %step, %step_loop = transform.structured.tile_using_for %tile tile_sizes [0, 0, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}
