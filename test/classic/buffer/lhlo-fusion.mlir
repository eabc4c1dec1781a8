// RUN: mlir-hlo-opt %s --lhlo-fusion -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: hlo-run %t.mlir --test
// RUN: mlir-hlo-opt %s --lhlo-fusion=max-num-arguments-per-kernel=2 -o %t.limit.mlir
// RUN: FileCheck %s --check-prefix=LIMIT < %t.limit.mlir
// RUN: hlo-run %t.limit.mlir --test

!v = memref<2xi32>

// LIMIT-LABEL: func @constant_and_chain
//       LIMIT:   lmhlo.add
//   LIMIT-NOT:   lmhlo.terminator
//       LIMIT:   return
// CHECK-LABEL: func @constant_and_chain
// CHECK-COUNT-3: memref.alloc
//  CHECK-NEXT:   lmhlo.fusion
//  CHECK-NEXT:     lmhlo.constant
//  CHECK-NEXT:     lmhlo.broadcast
//  CHECK-NEXT:     lmhlo.add
//  CHECK-NEXT:     lmhlo.terminator
//       CHECK:   memref.dealloc
func.func @constant_and_chain(%x: !v) -> !v attributes {hlo.inputs = ["1,2"], hlo.expect = ["8,9"]} {
  %seven = memref.alloc() : memref<i32>
  "lmhlo.constant"(%seven) {value = dense<7> : tensor<i32>} : (memref<i32>) -> ()
  %sevens = memref.alloc() : !v
  "lmhlo.broadcast"(%seven, %sevens) {broadcast_sizes = dense<2> : tensor<1xi64>} : (memref<i32>, !v) -> ()
  memref.dealloc %seven : memref<i32>
  %y = memref.alloc() : !v
  "lmhlo.add"(%x, %sevens, %y) : (!v, !v, !v) -> ()
  return %y : !v
}

// The reverse overwrites what the first op reads, and the last op reads the result.
// CHECK-LABEL: func @write_in_between
//   CHECK-NOT:   lmhlo.fusion
//       CHECK:   return
func.func @write_in_between(%x: !v) -> !v attributes {hlo.inputs = ["1,2"], hlo.expect = ["-4,1"]} {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  %y = memref.alloc() : !v
  "lmhlo.reverse"(%x, %a) {dimensions = dense<0> : tensor<1xi64>} : (!v, !v) -> ()
  "lmhlo.multiply"(%a, %a, %b) : (!v, !v, !v) -> ()
  "lmhlo.iota"(%y) {iota_dimension = 0} : (!v) -> ()
  "lmhlo.dot"(%y, %x, %a) {dot_dimension_numbers = #mhlo.dot<lhs_batching_dimensions = [0],
      rhs_batching_dimensions = [0]>} : (!v, !v, !v) -> ()
  "lmhlo.subtract"(%a, %b, %y) : (!v, !v, !v) -> ()
  return %y : !v
}

// CHECK-LABEL: func @reduce_ends_a_group
//       CHECK:   lmhlo.fusion
//  CHECK-NEXT:     lmhlo.abs
//  CHECK-NEXT:     lmhlo.reduce
//   CHECK-NOT:   lmhlo.negate
//       CHECK:   }) : () -> ()
//  CHECK-NEXT:   lmhlo.negate
func.func @reduce_ends_a_group(%x: memref<2x2xi32>, %zero: memref<i32>) -> !v attributes {
    hlo.inputs = ["1,-2, -3,4", "0"], hlo.expect = ["-3,-7"]} {
  %a = memref.alloc() : memref<2x2xi32>
  %y = memref.alloc() : !v
  "lmhlo.abs"(%x, %a) : (memref<2x2xi32>, memref<2x2xi32>) -> ()
  "lmhlo.reduce"(%a, %zero, %y) ({
  ^bb0(%p: memref<i32>, %q: memref<i32>, %sum: memref<i32>):
    "lmhlo.add"(%p, %q, %sum) : (memref<i32>, memref<i32>, memref<i32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) {dimensions = dense<1> : tensor<1xi64>} : (memref<2x2xi32>, memref<i32>, !v) -> ()
  "lmhlo.negate"(%y, %y) : (!v, !v) -> ()
  return %y : !v
}
