// RUN: %compare_cpu %S/Inputs/program.mlir
// RUN: %compare_gpu %S/Inputs/program.mlir

// The right operand is packed once, in panels, and the steps join the reduction.
// RUN: mlir-hlo-opt %S/Inputs/matmul.mlir --hlo-to-cpu='after-linalg=%s compile-to=fused' \
// RUN:   | FileCheck %s --implicit-check-not='scf.for %' --implicit-check-not=vector. --implicit-check-not=8x2x64x16
// CHECK: %[[PANELS:.+]] = kernel.launch outs({{.*}} : tensor<2x8x16x64xf32>)
// CHECK: scf.forall
// CHECK:   kernel.reduce <add> {{.*}} in (8, 16)
// CHECK:     kernel.load %[[PANELS]]

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %packed = transform.structured.pack %matmul packed_sizes = [8, 64, 16] : (!op) -> !op
    %tile, %tile_loop = transform.structured.tile_using_forall %packed tile_sizes [1, 1] : (!op) -> (!op, !op)
    %step, %step_loop = transform.structured.tile_using_for %tile tile_sizes [0, 0, 1] : (!op) -> (!op, !op)
    transform.structured.vectorize %step : !op
    transform.yield
  }
}
