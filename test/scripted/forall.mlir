// RUN: %compare_cpu %S/Inputs/program.mlir
// RUN: %compare_gpu %S/Inputs/program.mlir
// RUN: %vulkan hlo-run %S/Inputs/program.mlir --target=vulkan --options=after-linalg=%s --baseline-target=cpu --atol=1e-4

// RUN: mlir-hlo-opt %S/Inputs/matmul.mlir --hlo-to-cpu=after-linalg=%s | FileCheck %s --check-prefix=CPU
// CPU: %[[TASK:.+]] = llvm.mlir.addressof @tiles_task
// CPU: llvm.call @hlo_parallel_for(%[[TASK]],

// The fill is one launch, and the product another.
// RUN: %compare_gpu %S/Inputs/matmul.mlir
// RUN: %report_gpu %S/Inputs/matmul.mlir | FileCheck %s --check-prefix=GPU
// GPU: launch shape grid 8x1x1
// GPU: total
// GPU: launches 2
// GPU: matrix cores {{100|9[0-9]}}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %tile_loop = transform.structured.tile_using_forall %matmul tile_sizes [32, 64]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    transform.yield
  }
}
