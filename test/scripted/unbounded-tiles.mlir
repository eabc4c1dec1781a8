// With dynamic shapes, these tiles have no largest size.
// RUN: sed 's/70x/?x/g' %S/Inputs/program.mlir > %t.mlir
// DEFINE: %{inputs} = --input=5x50xf32=0.25 --input=50x100xf32=0.01
// RUN: %compare_cpu %t.mlir %{inputs}
// RUN: %compare_gpu %t.mlir %{inputs} --remarks-filter=hlo-fast-path 2>&1 | FileCheck %s
// CHECK: each tile of this scf.forall has launches of its own: the size of a tile has no constant bound

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %matmul num_threads [4, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}
