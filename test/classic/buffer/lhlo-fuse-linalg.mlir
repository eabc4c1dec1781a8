// RUN: mlir-hlo-opt %s --lhlo-legalize-to-linalg --lhlo-fuse-linalg -o %t.unit.mlir
// RUN: FileCheck %s --check-prefixes=CHECK,UNIT < %t.unit.mlir
// RUN: hlo-run %t.unit.mlir --test
// RUN: mlir-hlo-opt %s --lhlo-legalize-to-linalg --lhlo-fuse-linalg='tile-sizes=2 use-parallel-loops' -o %t.two.mlir
// RUN: FileCheck %s --check-prefixes=CHECK,TWO < %t.two.mlir
// RUN: hlo-run %t.two.mlir --test
// RUN: not mlir-hlo-opt %s --lhlo-fuse-linalg=tile-sizes=-1 2>&1 | FileCheck %s --check-prefix=NEGATIVE

// NEGATIVE: error: tile-sizes cannot be negative

!v = memref<3xi32>

// The producer that both paths share is computed once a tile.
// CHECK-LABEL: func @diamond
//   CHECK-NOT:   linalg
//        UNIT:   scf.for {{.*}} step %c1
//         TWO:   scf.parallel {{.*}} step (%c2{{.*}})
//         TWO:     affine.min
// CHECK-COUNT-3:   linalg.generic
//   CHECK-NOT:   linalg.generic
func.func @diamond(%x: !v) -> !v attributes {hlo.inputs = ["1,-2,3"], hlo.expect = ["2,6,12"]} {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  %y = memref.alloc() : !v
  "lmhlo.abs"(%x, %a) : (!v, !v) -> ()
  "lmhlo.multiply"(%a, %a, %b) : (!v, !v, !v) -> ()
  "lmhlo.add"(%a, %b, %y) : (!v, !v, !v) -> ()
  return %y : !v
}

// CHECK-LABEL: func @input_is_overwritten
//       CHECK:   arith.muli
//       CHECK:   memref.store
//       CHECK:   scf.{{for|parallel}}
//   CHECK-NOT:     arith.muli
//       CHECK:   return
func.func @input_is_overwritten(%x: !v) -> !v attributes {hlo.inputs = ["1,2,3"], hlo.expect = ["8,6,12"]} {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  %y = memref.alloc() : !v
  memref.copy %x, %a : !v to !v
  "lmhlo.multiply"(%a, %a, %b) : (!v, !v, !v) -> ()
  %first = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  memref.store %seven, %a[%first] : !v
  "lmhlo.add"(%a, %b, %y) : (!v, !v, !v) -> ()
  return %y : !v
}

// The checks that the sizes agree are no obstacle.
// CHECK-LABEL: func @dynamic
//   CHECK-NOT:   linalg
//       CHECK:   cf.assert
//       CHECK:   scf.{{for|parallel}}
// CHECK-COUNT-2:   linalg.generic
func.func @dynamic(%x: memref<?xi32>) -> memref<?xi32> attributes {
    hlo.inputs = ["3xi32=1,-2,3"], hlo.expect = ["3xi32=2,0,6"]} {
  %first = arith.constant 0 : index
  %size = memref.dim %x, %first : memref<?xi32>
  %a = memref.alloc(%size) : memref<?xi32>
  %y = memref.alloc(%size) : memref<?xi32>
  "lmhlo.abs"(%x, %a) : (memref<?xi32>, memref<?xi32>) -> ()
  "lmhlo.add"(%a, %x, %y) : (memref<?xi32>, memref<?xi32>, memref<?xi32>) -> ()
  memref.dealloc %a : memref<?xi32>
  return %y : memref<?xi32>
}
