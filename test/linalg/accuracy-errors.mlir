// RUN: mlir-hlo-opt %s --split-input-file --verify-diagnostics --hlo-to-cpu=compile-to=linalg
// RUN: mlir-hlo-opt %s --split-input-file --verify-diagnostics --stablehlo-legalize-to-linalg

func.func @constant_is_not_folded() -> tensor<f64> {
  %x = stablehlo.constant dense<1.0> : tensor<f64>
  // expected-error @+1 {{ulps = 1, which allows 1 ULP for some inputs: its error bound on 'f64' is 3 ULP; use ulps = 3 or mode HIGHEST}}
  %y = stablehlo.exponential %x {result_accuracy = #stablehlo.result_accuracy<ulps = 1, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<f64>
  return %y : tensor<f64>
}

// -----

func.func @atol_of_unbounded_function(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{cannot meet its result_accuracy of atol = 0.001, rtol = 0, ulps = 0}}
  %y = stablehlo.exponential %x {result_accuracy = #stablehlo.result_accuracy<atol = 1.0e-3, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func @rtol_below_rounding(%x: tensor<bf16>) -> tensor<bf16> {
  // expected-error @+1 {{which allows 0.128 ULP for some inputs: its error bound on 'bf16' is 0.5 ULP}}
  %y = stablehlo.sqrt %x {result_accuracy = #stablehlo.result_accuracy<rtol = 1.0e-3, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<bf16>
  return %y : tensor<bf16>
}

// -----

func.func @complex_f64(%x: tensor<complex<f64>>) -> tensor<complex<f64>> {
  // expected-error @+1 {{it has no error bound on 'complex<f64>'; use mode HIGHEST}}
  %y = stablehlo.log %x {result_accuracy = #stablehlo.result_accuracy<ulps = 4, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<complex<f64>>
  return %y : tensor<complex<f64>>
}

// -----

func.func @complex_bf16(%x: tensor<2xcomplex<f32>>) -> tensor<complex<f32>> {
  // expected-error @+1 {{cannot multiply complex numbers with an algorithm whose lhs_precision_type is 'bf16'; use f32 or f64}}
  %y = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) -> tensor<complex<f32>>
  return %y : tensor<complex<f32>>
}
