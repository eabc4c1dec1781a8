// TF32 drops the last bit of 1 + 2^-12. It serves only products of at least 2^27 multiply-adds, at precision DEFAULT or HIGH.

// DEFINE: %{schedule} = mlir-hlo-opt %s --hlo-to-nvvm=
// RUN: %{schedule}'chip=sm_80 compile-to=scheduled' | FileCheck %s
// RUN: %{schedule}'chip=sm_90a compile-to=scheduled' | FileCheck %s
// RUN: %{schedule}'chip=sm_90a compile-to=scheduled tf32=false' | FileCheck %s --check-prefix=EXACT
// RUN: %{schedule}'chip=sm_90a compile-to=fused' | mlir-hlo-opt --hlo-to-nvvm='chip=sm_90a compile-to=scheduled tf32=false' | FileCheck %s --check-prefix=EXACT
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=scheduled' | FileCheck %s --check-prefix=EXACT

// DEFINE: %{run} = hlo-run %s --function=large --target=nvvm-emu --input=512x512xf32=1.000244140625 --input=512x512xf32=1
// RUN: %{run} --chip=sm_80 --expect=512x512xf32=512 --rtol=0 --atol=0
// RUN: %{run} --chip=sm_90a --expect=512x512xf32=512 --rtol=0 --atol=0

// EXACT-NOT: instruction = "{{[a-z0-9.]*}}tf32"

!t = tensor<512x512xf32>

// CHECK-LABEL: func @large
//       CHECK:   instruction = "{{[a-z0-9.]*}}mma{{[a-z0-9.]*}}tf32"
func.func @large(%a: !t, %b: !t) -> !t {
  %c = stablehlo.dot %a, %b, precision = [HIGH, DEFAULT] : (!t, !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @small
//       CHECK:   instruction = "fma"
func.func @small(%a: tensor<511x512xf32>, %b: !t) -> tensor<511x512xf32> {
  %c = stablehlo.dot %a, %b : (tensor<511x512xf32>, !t) -> tensor<511x512xf32>
  return %c : tensor<511x512xf32>
}

// CHECK-LABEL: func @highest
//       CHECK:   instruction = "fma"
func.func @highest(%a: !t, %b: !t) -> !t {
  %c = stablehlo.dot %a, %b, precision = [DEFAULT, HIGHEST] : (!t, !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @f32_algorithm
//       CHECK:   instruction = "fma"
func.func @f32_algorithm(%a: !t, %b: !t) -> !t {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT],
    algorithm = <lhs_precision_type = f32, rhs_precision_type = f32, accumulation_type = f32, lhs_component_count = 1,
                 rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (!t, !t) -> !t
  return %c : !t
}

// A reduction has no precision that would allow it.
// CHECK-LABEL: func @sum_of_products
//   CHECK-NOT:   tf32
func.func @sum_of_products(%a: !t, %b: !t) -> !t {
  %x = stablehlo.broadcast_in_dim %a, dims = [0, 2] : (!t) -> tensor<512x512x512xf32>
  %y = stablehlo.broadcast_in_dim %b, dims = [1, 2] : (!t) -> tensor<512x512x512xf32>
  %products = stablehlo.multiply %x, %y : tensor<512x512x512xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %c = stablehlo.reduce(%products init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<512x512x512xf32>, tensor<f32>) -> !t
  return %c : !t
}
