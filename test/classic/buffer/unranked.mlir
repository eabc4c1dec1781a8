// RUN: mlir-hlo-opt %s --mhlo-rank-specialization-cluster --mhlo-rank-specialization-to-scf=max-target-rank=2 \
// RUN:   --chlo-legalize-to-hlo --hlo-legalize-to-lhlo --lhlo-legalize-tensor-load-op -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=mhlo.dynamic_reshape < %t.mlir
// RUN: hlo-run %t.mlir --test
// RUN: mlir-hlo-opt %t.mlir --lhlo-legalize-to-gpu | hlo-run - --test --target=rocdl-emu --chip=gfx942

// CHECK-LABEL: func @sum(%arg0: memref<*xf32>, %arg1: memref<*xf32>) -> memref<*xf32>
//       CHECK:   shape.shape_of %arg0 : memref<*xf32>
//       CHECK:   memref.reshape %arg0{{.*}} -> memref<?xf32>
//       CHECK:   lmhlo.add
//       CHECK:   memref.reshape {{.*}} -> memref<*xf32>
func.func @sum(%x: tensor<*xf32>, %y: tensor<*xf32>) -> tensor<*xf32> attributes {
    hlo.inputs = ["2x1x1xf32=1,2", "3xf32=10,20,30"], hlo.expect = ["2x1x3xf32=11,21,31,12,22,32"]} {
  %0 = chlo.broadcast_add %x, %y : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// The caller owns the result, so it is a copy.
// CHECK-LABEL: func @identity
//       CHECK:   lmhlo.copy
func.func @identity(%x: tensor<*xui8>) -> tensor<*xui8> attributes {
    hlo.inputs = ["ui8=200"], hlo.expect = ["ui8=200"]} {
  return %x : tensor<*xui8>
}

// CHECK-LABEL: func @forgets_its_rank
//       CHECK:   memref.cast {{.*}} : memref<?x?xi32> to memref<*xi32>
func.func @forgets_its_rank(%x: tensor<2xi32>, %shape: tensor<2xi32>) -> tensor<*xi32> attributes {
    hlo.inputs = ["1,2", "2,1"], hlo.expect = ["2x1xi32=1,2"]} {
  %0 = mhlo.dynamic_reshape %x, %shape : (tensor<2xi32>, tensor<2xi32>) -> tensor<*xi32>
  return %0 : tensor<*xi32>
}
