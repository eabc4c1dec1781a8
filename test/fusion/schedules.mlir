// hlo.schedule follows its op to a kernel that has the op's own loops.

// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=fused | FileCheck %s
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=fused' | FileCheck %s

// RUN: sed 's/hlo[.]\(fusion =\|schedule =\)/unused_\1/' %s > %t.mlir
// DEFINE: %{run} = hlo-run %s --test --compare=%t.mlir --rtol=1e-4 --atol=1e-4
// RUN: %{run} --verify-passes
// RUN: %{run} --target=rocdl-emu --chip=gfx942 --baseline-target=cpu

// The transpose is absorbed into the product, and the tanh is its epilogue.
// CHECK-LABEL: func @product
//       CHECK:   kernel.launch
//       CHECK:     kernel.parallel {{.*}} (24, 20)
//       CHECK:       kernel.reduce {{.*}} (40)
//       CHECK:       math.tanh
//       CHECK:   hlo.name = "dot_general_0", hlo.schedule = {tile = [16, 16, 8]}
func.func @product(%x: tensor<40x24xf32>, %w: tensor<40x20xf32>) -> tensor<24x20xf32> {
  %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<40x24xf32>) -> tensor<24x40xf32>
  %p = stablehlo.dot %t, %w {hlo.schedule = {tile = [16, 16, 8]}} : (tensor<24x40xf32>, tensor<40x20xf32>) -> tensor<24x20xf32>
  %y = stablehlo.tanh %p : tensor<24x20xf32>
  return %y : tensor<24x20xf32>
}

// CHECK-LABEL: func @short_loops
//       CHECK:   kernel.parallel {{.*}} (1, 20)
//       CHECK:     kernel.reduce {{.*}} (2)
//       CHECK:   hlo.schedule = {tile = [1, 16, 2]}
func.func @short_loops(%x: tensor<1x2xf32>, %w: tensor<2x20xf32>) -> tensor<1x20xf32> {
  %p = stablehlo.dot %x, %w {hlo.schedule = {tile = [1, 16, 2]}} : (tensor<1x2xf32>, tensor<2x20xf32>) -> tensor<1x20xf32>
  return %p : tensor<1x20xf32>
}

// A consumer with other loops gets a kernel of its own.
// CHECK-LABEL: func @transposed_consumer
//       CHECK:   kernel.parallel {{.*}} (24, 20)
//       CHECK:   hlo.schedule = {tile = [16, 16, 8]}
//       CHECK:   kernel.launch
func.func @transposed_consumer(%x: tensor<24x40xf32>, %w: tensor<40x20xf32>) -> tensor<20x24xf32> {
  %p = stablehlo.dot %x, %w {hlo.schedule = {tile = [16, 16, 8]}} : (tensor<24x40xf32>, tensor<40x20xf32>) -> tensor<24x20xf32>
  %y = stablehlo.transpose %p, dims = [1, 0] : (tensor<24x20xf32>) -> tensor<20x24xf32>
  return %y : tensor<20x24xf32>
}

// CHECK-LABEL: func @expansion
//       CHECK:   kernel.launch
//   CHECK-NOT:   kernel.launch
//       CHECK:   hlo.schedule = {tile = [4, 32]}
//   CHECK-NOT:   kernel.launch
//       CHECK:   return
func.func @expansion(%x: tensor<9x70xf32>) -> tensor<9x70xf32> {
  %y = chlo.sinh %x {hlo.schedule = {tile = [4, 32]}} : tensor<9x70xf32> -> tensor<9x70xf32>
  return %y : tensor<9x70xf32>
}

// Without its schedule, the op would be folded away.
// CHECK-LABEL: func @identity
//       CHECK:   hlo.schedule = {tile = [64]}
func.func @identity(%x: tensor<100xi32>) -> tensor<100xi32> {
  %zero = stablehlo.constant dense<0> : tensor<100xi32>
  %y = stablehlo.add %x, %zero {hlo.schedule = {tile = [64]}} : tensor<100xi32>
  return %y : tensor<100xi32>
}

// CHECK-LABEL: func @linalg_op
//       CHECK:   kernel.parallel {{.*}} (24, 20)
//       CHECK:     kernel.reduce {{.*}} (40)
//       CHECK:   hlo.name = "projection", hlo.schedule = {tile = [16, 16, 8]}
func.func @linalg_op(%x: tensor<24x40xf32>, %w: tensor<40x20xf32>, %c: tensor<24x20xf32>) -> tensor<24x20xf32> {
  %y = linalg.matmul {hlo.name = "projection", hlo.schedule = {tile = [16, 16, 8]}}
      ins(%x, %w : tensor<24x40xf32>, tensor<40x20xf32>) outs(%c : tensor<24x20xf32>) -> tensor<24x20xf32>
  return %y : tensor<24x20xf32>
}

// The second broadcast would read the constant itself.
// CHECK-LABEL: func @splat
//       CHECK:   hlo.schedule = {tile = [32]}
func.func @splat() -> tensor<3x100xf32> {
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %row = stablehlo.broadcast_in_dim %one, dims = [] {hlo.schedule = {tile = [32]}} : (tensor<f32>) -> tensor<100xf32>
  %y = stablehlo.broadcast_in_dim %row, dims = [1] : (tensor<100xf32>) -> tensor<3x100xf32>
  return %y : tensor<3x100xf32>
}
