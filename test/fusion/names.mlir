// A kernel has the name of its main op, and the locations of all its source ops.

// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=fused --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=fused -o %t
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg | mlir-hlo-opt --hlo-to-cpu=compile-to=fused | diff %t -

// CHECK: hlo.name = "dot_general_0"{{.*}} loc(fused["first", "activation"])
// CHECK: hlo.name = "dot_general_1"{{.*}} loc("second")
// CHECK: hlo.name = "exponential_0"
func.func @main(%x: tensor<200x300xf32>, %w: tensor<300x300xf32>, %z: tensor<9xf32>) -> (tensor<300x300xf32>, tensor<9xf32>) {
  %p = stablehlo.dot %x, %w : (tensor<200x300xf32>, tensor<300x300xf32>) -> tensor<200x300xf32> loc("first")
  %t = stablehlo.tanh %p : tensor<200x300xf32> loc("activation")
  %y = stablehlo.dot_general %t, %x, contracting_dims = [0] x [0] : (tensor<200x300xf32>, tensor<200x300xf32>) -> tensor<300x300xf32> loc("second")
  %e = stablehlo.exponential %z : tensor<9xf32>
  return %y, %e : tensor<300x300xf32>, tensor<9xf32>
}
