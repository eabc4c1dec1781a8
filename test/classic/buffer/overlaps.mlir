// Buffer programs as people write them: in place, and through views.
// RUN: hlo-run %s --test
// RUN: mlir-hlo-opt %s --lhlo-fusion --lhlo-legalize-to-linalg --lhlo-fuse-linalg | hlo-run - --test
// RUN: mlir-hlo-opt %s --lhlo-legalize-to-affine | hlo-run - --test
// RUN: mlir-hlo-opt %s --lhlo-legalize-to-gpu | hlo-run - --test --target=rocdl-emu --chip=gfx942

!m = memref<2x2xi32>
!top = memref<2xi32, strided<[1]>>
!right = memref<2xi32, strided<[2], offset: 1>>

func.func @in_place(%x: !m) -> !m attributes {hlo.inputs = ["1,2, 3,4"], hlo.expect = ["10,14, 14,20"]} {
  %y = memref.alloc() : !m
  "lmhlo.copy"(%x, %y) : (!m, !m) -> ()
  "lmhlo.transpose"(%y, %y) {permutation = dense<[1, 0]> : tensor<2xi64>} : (!m, !m) -> ()
  "lmhlo.dot"(%y, %x, %y) {dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [0]>} : (!m, !m, !m) -> ()
  return %y : !m
}

// The row and the column share an element.
func.func @views(%x: !m) -> !m attributes {hlo.inputs = ["1,2, 3,4"], hlo.expect = ["1,-1, 3,-2"]} {
  %y = memref.alloc() : !m
  "lmhlo.copy"(%x, %y) : (!m, !m) -> ()
  %top = memref.subview %y[0, 0] [1, 2] [1, 1] : !m to !top
  %right = memref.subview %y[0, 1] [2, 1] [1, 1] : !m to !right
  "lmhlo.negate"(%top, %right) : (!top, !right) -> ()
  return %y : !m
}
