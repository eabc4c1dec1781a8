// RUN: mlir-hlo-opt %s --mhlo-rank-specialization-cluster -o %t.clusters
// RUN: FileCheck %s --check-prefix=CLUSTER < %t.clusters
// RUN: mlir-hlo-opt %t.clusters --mhlo-rank-specialization-to-scf -o %t
// RUN: FileCheck %s < %t
// RUN: not mlir-hlo-opt %t.clusters --mhlo-rank-specialization-to-scf=max-target-rank=0 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: error: max-target-rank must be from 1 to 64, but is 0

// One compilation serves each rank.
// RUN: mlir-hlo-opt %t --hlo-to-cpu -o %t.llvm
// DEFINE: %{run} = hlo-run %t.llvm --compile-from=llvm --function=main
// RUN: %{run} --input=f32=3 --input=f32=5 > %t.out
// RUN: %{run} --input=2xf32=1,2 --input=f32=5 >> %t.out
// RUN: %{run} --input=2x1xf32=1,2 --input=2xf32=10,20 >> %t.out
// RUN: %{run} --input=1x2x1xf32=1,2 --input=1x2x1xf32=10,20 >> %t.out
// RUN: %{run} --input=2x1x2x1xf32=1 --input=2x1x2xf32=1 >> %t.out
// RUN: %{run} --input=2x1x2x1x2xf32=1 --input=2x1x2x1xf32=2 >> %t.out
// RUN: %{run} --input=2x1x2x1x2x1xf32=1 --input=2x1x2x1x2xf32=3 >> %t.out
// RUN: %{run} --input=2x1x2x1x2x1x2xf32=1 --input=2x1x2x1x2x1xf32=4 >> %t.out
// RUN: %{run} --input=2x1x2x1x2x1x2x1xf32=1 --input=2x1x2x1x2x1x2xf32=5 >> %t.out
// RUN: not %{run} --input=2x1x2x1x2x1x2x1x2xf32=1 --input=2x1x2x1x2x1x2x1xf32=1 >> %t.out 2>&1
// RUN: not %{run} --input=2x3xf32=1 --input=3x2xf32=1 >> %t.out 2>&1
// RUN: FileCheck %s --check-prefix=VALUE < %t.out
// VALUE: {{^}}f32=-28
// VALUE: 2xf32=-12,-18
// VALUE: 2x2xf32=-22,-42,-28,-48
// VALUE: 1x2x1xf32=-22,-48
// VALUE: 2x2x2x2xf32=-4,-4,
// VALUE: 2x2x2x2x2xf32=-6,-6,
// VALUE: 2x2x2x2x2x2xf32=-8,-8,
// VALUE: 2x2x2x2x2x2x2xf32=-10,-10,
// VALUE: 2x2x2x2x2x2x2x2xf32=-12,-12,
// VALUE: error: {{.*}}takes a rank above 8
// VALUE: error: {{.*}}cannot be broadcast

// Unranked programs also run as they are, and as clusters.
// RUN: hlo-run %s --function=one_shape --input=1x2x1xf32=-1,2 | FileCheck %s --check-prefix=FLAT
// RUN: hlo-run %t.clusters --function=one_shape --input=1x2x1xf32=-1,2 | FileCheck %s --check-prefix=FLAT
// RUN: hlo-run %s --function=one_shape --input=1x2x1xf32=-1,2 --target=rocdl-emu --chip=gfx942 | FileCheck %s --check-prefix=FLAT
// FLAT: 1x2x1xf32=1,2
// FLAT: 1x2x1xi1=0,1

// RUN: mlir-hlo-opt %t.clusters --mhlo-rank-specialization-to-scf=max-target-rank=2 | FileCheck %s --check-prefix=TWO
// TWO: cf.assert {{.*}}rank above 2
// TWO-NOT: tensor<?x?x?xf32>

// CLUSTER-LABEL: func @main
//       CLUSTER:   mhlo.constant
//       CLUSTER:   "chlo.rank_specialization_cluster"
//  CLUSTER-NEXT:   ^bb0(%{{.+}}: tensor<*xf32>, %{{.+}}: tensor<*xf32>, %{{.+}}: tensor<f32>):
//  CLUSTER-NEXT:     chlo.square
//  CLUSTER-NEXT:     chlo.broadcast_add
//  CLUSTER-NEXT:     %[[LAST:.+]] = chlo.broadcast_multiply
//  CLUSTER-NEXT:     "chlo.rank_specialization_cluster_yield"(%[[LAST]])
// CHECK-LABEL: func @main
//       CHECK:   shape.shape_eq
//       CHECK:   scf.if
//       CHECK:     chlo.broadcast_add {{.*}} -> tensor<?xf32>
//       CHECK:   else
//       CHECK:     mhlo.minimum_broadcast_shapes
//       CHECK:     cf.assert
//       CHECK:     chlo.broadcast_add {{.*}} -> tensor<?x?x?x?x?x?x?x?xf32>
//       CHECK:   mhlo.dynamic_reshape {{.*}} -> tensor<*xf32>
func.func @main(%x: tensor<*xf32>, %y: tensor<*xf32>) -> tensor<*xf32> {
  %0 = chlo.square %x : tensor<*xf32> -> tensor<*xf32>
  %1 = chlo.broadcast_add %0, %y : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %factor = mhlo.constant dense<-2.0> : tensor<f32>
  %2 = chlo.broadcast_multiply %1, %factor : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// CHECK-LABEL: func @one_shape
//   CHECK-NOT:   scf.if
//       CHECK:   mhlo.abs {{.*}} : tensor<?xf32>
//   CHECK-NOT:   scf.if
func.func @one_shape(%x: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi1>) {
  %0 = mhlo.abs %x : tensor<*xf32>
  %1 = mhlo.compare EQ, %0, %x : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xi1>
  return %0, %1 : tensor<*xf32>, tensor<*xi1>
}

// RUN: hlo-run %t --function=adjacent --input=1x2xf32=-1,2 --expect=1x2xf32=-1,-2
// CLUSTER-LABEL: func @adjacent
//  CLUSTER-NEXT:   "chlo.rank_specialization_cluster"
//  CLUSTER-NEXT:   ^bb0
//  CLUSTER-NEXT:     mhlo.abs
//  CLUSTER-NEXT:     mhlo.negate
func.func @adjacent(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "chlo.rank_specialization_cluster"(%x) ({
  ^bb0(%a: tensor<*xf32>):
    %1 = mhlo.abs %a : tensor<*xf32>
    "chlo.rank_specialization_cluster_yield"(%1) : (tensor<*xf32>) -> ()
  }) : (tensor<*xf32>) -> tensor<*xf32>
  %2 = "chlo.rank_specialization_cluster"(%0) ({
  ^bb0(%a: tensor<*xf32>):
    %3 = mhlo.negate %a : tensor<*xf32>
    "chlo.rank_specialization_cluster_yield"(%3) : (tensor<*xf32>) -> ()
  }) : (tensor<*xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}
