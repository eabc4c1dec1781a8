// The script lowers the contraction itself.
// RUN: %compare_gpu %S/Inputs/matmul.mlir
// RUN: %compare_cpu %S/Inputs/matmul.mlir --remarks-filter=hlo-fast-path 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK: vector code that the script has lowered or bufferized runs as written

// The accumulators stay in registers.
// RUN: mlir-hlo-opt %S/Inputs/matmul.mlir --hlo-to-cpu='after-linalg=%s compile-to=kernels' | FileCheck %s
// CHECK: scf.for {{.*}} iter_args({{.*}}) -> (vector<4x16xf32>)
// CHECK-COUNT-4: vector.fma

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %tile_loop = transform.structured.tile_using_forall %matmul tile_sizes [4, 16] : (!op) -> (!op, !op)
    %step, %step_loop = transform.structured.tile_using_for %tile tile_sizes [0, 0, 1] : (!op) -> (!op, !op)
    transform.structured.vectorize %step {create_named_contraction} : !op
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.lower_contraction lowering_strategy = "outerproduct"
      transform.apply_patterns.vector.lower_outerproduct
    } : !op
    transform.yield
  }
}
