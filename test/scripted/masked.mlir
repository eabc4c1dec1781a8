// Tiles in scf.for loops, with masked vectors and a reduction step of one.
// RUN: %compare_cpu %S/Inputs/program.mlir
// RUN: %compare_gpu %S/Inputs/program.mlir
// RUN: hlo-run %S/Inputs/program.mlir --options='after-linalg=%s fast-paths=false' --compare --atol=1e-4

// RUN: mlir-hlo-opt %S/Inputs/matmul.mlir --hlo-to-cpu='after-linalg=%s compile-to=fused' \
// RUN:   | FileCheck %s --implicit-check-not='scf.for %'
// CHECK: scf.forall
// CHECK:   kernel.parallel {{.*}} in (8, 32)
// CHECK:     kernel.reduce <add> {{.*}} in (128)

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %step, %step_loops:3 = transform.structured.tile_using_for %matmul tile_sizes [8, 32, 1] : (!op) -> (!op, !op, !op, !op)
    transform.structured.vectorize %step vector_sizes [8, 32, 1] : !op
    transform.yield
  }
}
