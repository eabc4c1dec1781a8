// hlo.fusion, optimization_barrier and mhlo.fusion decide the kernels, on every
// target, and change no value.

// DEFINE: %{check} = FileCheck %s --implicit-check-not=kernel.launch
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=fused | %{check}
// RUN: mlir-hlo-opt %s --hlo-to-cpu='compile-to=fused fast-paths=false' | FileCheck %s --check-prefix=GENERAL
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=fused' | %{check}
// RUN: mlir-hlo-opt %s --hlo-to-spirv=compile-to=fused | %{check}

// RUN: sed 's/hlo[.]\(fusion =\|schedule =\)/unused_\1/' %s > %t.mlir
// DEFINE: %{run} = hlo-run %s --test --compare=%t.mlir --rtol=1e-4 --atol=1e-4
// RUN: %{run} --verify-passes
// RUN: %{run} --target=rocdl-emu --chip=gfx942 --baseline-target=cpu
// RUN: %vulkan %{run} --target=vulkan --baseline-target=cpu

// CHECK-LABEL: func @never
//       CHECK:   kernel.launch
//       CHECK:     math.exp
//       CHECK:   kernel.launch
//       CHECK:     math.tanh
func.func @never(%x: tensor<40x33xf32>) -> tensor<40x33xf32> {
  %e = stablehlo.exponential %x {hlo.fusion = "never"} : tensor<40x33xf32>
  %y = stablehlo.tanh %e : tensor<40x33xf32>
  return %y : tensor<40x33xf32>
}

// The two transposes would cancel.
// CHECK-LABEL: func @never_on_data_movement
// CHECK-COUNT-2: kernel.launch
func.func @never_on_data_movement(%x: tensor<4x3xf32>) -> tensor<4x3xf32> {
  %t = stablehlo.transpose %x, dims = [1, 0] {hlo.fusion = "never"} : (tensor<4x3xf32>) -> tensor<3x4xf32>
  %u = stablehlo.transpose %t, dims = [1, 0] : (tensor<3x4xf32>) -> tensor<4x3xf32>
  %y = stablehlo.negate %u : tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}

// The expansion is one kernel, whose result is stored.
// CHECK-LABEL: func @never_on_chlo
// CHECK-COUNT-2: kernel.launch
func.func @never_on_chlo(%x: tensor<50xf32>) -> tensor<50xf32> {
  %e = chlo.sinh %x {hlo.fusion = "never"} : tensor<50xf32> -> tensor<50xf32>
  %y = stablehlo.add %e, %x : tensor<50xf32>
  return %y : tensor<50xf32>
}

func.func private @square_of_exp(%x: tensor<50xf32>) -> tensor<50xf32> {
  %e = stablehlo.exponential %x : tensor<50xf32>
  %y = stablehlo.multiply %e, %e : tensor<50xf32>
  return %y : tensor<50xf32>
}

// CHECK-LABEL: func @never_on_call
//       CHECK:   kernel.launch
//       CHECK:     math.exp
//       CHECK:     arith.mulf
//       CHECK:   kernel.launch
//       CHECK:     arith.addf
func.func @never_on_call(%x: tensor<50xf32>) -> tensor<50xf32> {
  %e = call @square_of_exp(%x) {hlo.fusion = "never"} : (tensor<50xf32>) -> tensor<50xf32>
  %y = stablehlo.add %e, %x : tensor<50xf32>
  return %y : tensor<50xf32>
}

// CHECK-LABEL: func @barrier
//       CHECK:   kernel.launch
//       CHECK:     kernel.reduce
//       CHECK:   kernel.launch
//       CHECK:     math.tanh
func.func @barrier(%x: tensor<24x24xf32>, %w: tensor<24x24xf32>) -> tensor<24x24xf32> {
  %p = stablehlo.dot %x, %w : (tensor<24x24xf32>, tensor<24x24xf32>) -> tensor<24x24xf32>
  %b = stablehlo.optimization_barrier %p : tensor<24x24xf32>
  %y = stablehlo.tanh %b : tensor<24x24xf32>
  return %y : tensor<24x24xf32>
}

// CHECK-LABEL: func @always_in_product
//       CHECK:   kernel.launch
//       CHECK:     kernel.reduce
//       CHECK:       math.exp
// GENERAL-LABEL: func @always_in_product
//       GENERAL:   kernel.reduce
//       GENERAL:     math.exp
func.func @always_in_product(%x: tensor<24x40xf32>, %w: tensor<40x20xf32>) -> tensor<24x20xf32> {
  %e = stablehlo.exponential %x {hlo.fusion = "always"} : tensor<24x40xf32>
  %y = stablehlo.dot %e, %w : (tensor<24x40xf32>, tensor<40x20xf32>) -> tensor<24x20xf32>
  return %y : tensor<24x20xf32>
}

// CHECK-LABEL: func @always_on_reduction
//       CHECK:   kernel.launch
//       CHECK:     kernel.parallel
//       CHECK:       kernel.reduce
//   CHECK-NOT:     kernel.parallel
//       CHECK:   return
func.func @always_on_reduction(%x: tensor<9x17xf32>) -> tensor<9x17xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = "stablehlo.reduce"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {dimensions = array<i64: 1>, hlo.fusion = "always"} : (tensor<9x17xf32>, tensor<f32>) -> tensor<9xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<9xf32>) -> tensor<9x17xf32>
  %y = stablehlo.subtract %x, %sums : tensor<9x17xf32>
  return %y : tensor<9x17xf32>
}

// The ops around the region stay outside its kernel.
// CHECK-LABEL: func @region
//       CHECK:   kernel.launch
//       CHECK:     math.tanh
//       CHECK:   kernel.launch
//   CHECK-DAG:     math.exp
//   CHECK-DAG:     kernel.reduce
//   CHECK-DAG:     kernel.reduce
//       CHECK:   kernel.launch
//       CHECK:     arith.negf
// GENERAL-LABEL: func @region
// GENERAL-COUNT-3: kernel.launch
//   GENERAL-NOT:   kernel.launch
func.func @region(%x: tensor<32x32xf32>, %w: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %t = stablehlo.tanh %x : tensor<32x32xf32>
  %r = "mhlo.fusion"(%t, %w) ({
  ^bb0(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>):
    %e = mhlo.exponential %a : tensor<32x32xf32>
    %p = "mhlo.dot"(%b, %e) : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32>
    %q = "mhlo.dot"(%p, %b) : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32>
    mhlo.return %q : tensor<32x32xf32>
  }) : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32>
  %y = stablehlo.negate %r : tensor<32x32xf32>
  return %y : tensor<32x32xf32>
}
