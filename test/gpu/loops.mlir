// RUN: sed 's/hlo[.]schedule =/unused =/' %s > %t.plain.mlir
// DEFINE: %{run} = hlo-run %s --test --compare=%t.plain.mlir --baseline-target=cpu --rtol=1e-4 --atol=1e-4
// RUN: %{run} --target=nvvm-emu --chip=sm_90
// RUN: %vulkan %{run} --target=vulkan 2>&1 | FileCheck %s --check-prefix=VULKAN --implicit-check-not=Validation
// VULKAN: functions passed
// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_90 compile-to=kernels' | FileCheck %s

// Each column runs the whole loop in one thread. Two carries swap, one is the
// same for all columns, and one stacks the states.
// CHECK-LABEL: func.func @independent_columns
//   CHECK-NOT: scf.while
//       CHECK: return
func.func @independent_columns(%x: tensor<2x600xf32>, %y: tensor<2x600xf32>, %history: tensor<40x2x600xf32>)
    -> (tensor<2x600xf32>, tensor<f32>, tensor<40x2x600xf32>, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %count = stablehlo.constant dense<9> : tensor<i32>
  %half = stablehlo.constant dense<0.5> : tensor<f32>
  %0:5 = stablehlo.while(%i = %zero, %p = %x, %q = %y, %t = %half, %h = %history)
      : tensor<i32>, tensor<2x600xf32>, tensor<2x600xf32>, tensor<f32>, tensor<40x2x600xf32>
  cond {
    %continues = stablehlo.compare LT, %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %continues : tensor<i1>
  } do {
    %reversed = stablehlo.reverse %p, dims = [0] : tensor<2x600xf32>
    %time = stablehlo.broadcast_in_dim %t, dims = [] : (tensor<f32>) -> tensor<2x600xf32>
    %scaled = stablehlo.multiply %reversed, %time : tensor<2x600xf32>
    %next = stablehlo.subtract %q, %scaled : tensor<2x600xf32>
    %row = stablehlo.reshape %next : (tensor<2x600xf32>) -> tensor<1x2x600xf32>
    %stacked = stablehlo.dynamic_update_slice %h, %row, %i, %zero, %zero
        : (tensor<40x2x600xf32>, tensor<1x2x600xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<40x2x600xf32>
    %later = stablehlo.cosine %t : tensor<f32>
    %j = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %j, %next, %p, %later, %stacked
        : tensor<i32>, tensor<2x600xf32>, tensor<2x600xf32>, tensor<f32>, tensor<40x2x600xf32>
  }
  return %0#1, %0#3, %0#4, %0#0 : tensor<2x600xf32>, tensor<f32>, tensor<40x2x600xf32>, tensor<i32>
}

// The host reads the condition in every third iteration, so it runs past the
// end. The result has the true number of iterations.
// CHECK-LABEL: func.func @until_converged
//       CHECK: scf.while
//   CHECK-NOT: gpu.memcpy
//       CHECK: scf.if
//  CHECK-NEXT: gpu.memcpy
func.func @until_converged(%x: tensor<3000xf32>) -> (tensor<3000xf32>, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<50> : tensor<i32>
  %tolerance = stablehlo.constant dense<0.1> : tensor<f32>
  %factor = stablehlo.constant dense<0.7> : tensor<3000xf32>
  %0:2 = stablehlo.while(%i = %zero, %p = %x) : tensor<i32>, tensor<3000xf32>
  cond {
    %largest = stablehlo.reduce(%p init: %tolerance) applies stablehlo.maximum across dimensions = [0]
        : (tensor<3000xf32>, tensor<f32>) -> tensor<f32>
    %is_large = stablehlo.compare GT, %largest, %tolerance : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %is_early = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %continues = stablehlo.and %is_large, %is_early : tensor<i1>
    stablehlo.return %continues : tensor<i1>
  } do {
    %reversed = stablehlo.reverse %p, dims = [0] : tensor<3000xf32>
    %next = stablehlo.multiply %reversed, %factor {hlo.schedule = {poll_interval = 3}} : tensor<3000xf32>
    %j = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %j, %next : tensor<i32>, tensor<3000xf32>
  }
  return %0#1, %0#0 : tensor<3000xf32>, tensor<i32>
}

// Start indices stay on the device, also where a loop carries them.
// CHECK-LABEL: func.func @start_indices
//   CHECK-NOT: memref.load
//       CHECK: return
func.func @start_indices(%table: tensor<9xi32>, %x: tensor<9x2xcomplex<f32>>, %start: tensor<i32>)
    -> (tensor<9x2xcomplex<f32>>, tensor<1x2xcomplex<f32>>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %count = stablehlo.constant dense<3> : tensor<i32>
  %row = stablehlo.dynamic_slice %x, %start, %zero, sizes = [1, 2]
      : (tensor<9x2xcomplex<f32>>, tensor<i32>, tensor<i32>) -> tensor<1x2xcomplex<f32>>
  %0:3 = stablehlo.while(%i = %zero, %link = %start, %y = %x) : tensor<i32>, tensor<i32>, tensor<9x2xcomplex<f32>>
  cond {
    %continues = stablehlo.compare LT, %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %continues : tensor<i1>
  } do {
    %entry = stablehlo.dynamic_slice %table, %link, sizes = [1] : (tensor<9xi32>, tensor<i32>) -> tensor<1xi32>
    %next = stablehlo.reshape %entry : (tensor<1xi32>) -> tensor<i32>
    %square = stablehlo.multiply %row, %row : tensor<1x2xcomplex<f32>>
    %z = stablehlo.dynamic_update_slice %y, %square, %next, %zero
        : (tensor<9x2xcomplex<f32>>, tensor<1x2xcomplex<f32>>, tensor<i32>, tensor<i32>) -> tensor<9x2xcomplex<f32>>
    %negated = stablehlo.negate %z : tensor<9x2xcomplex<f32>>
    %j = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %j, %next, %negated : tensor<i32>, tensor<i32>, tensor<9x2xcomplex<f32>>
  }
  return %0#2, %row : tensor<9x2xcomplex<f32>>, tensor<1x2xcomplex<f32>>
}
