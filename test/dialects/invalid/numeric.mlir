// RUN: mlir-opt %load_plugins %s --split-input-file --verify-diagnostics

func.func @cholesky_c3(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{needs square matrices, but has tensor<2x3xf32>}}
  %0 = "stablehlo.cholesky"(%a)
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @triangular_solve_i6(%a: tensor<2x2xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{needs NO_TRANSPOSE, TRANSPOSE or ADJOINT in transpose_a}}
  %0 = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE_INVALID>}
      : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @triangular_solve_c3(%a: tensor<3x3xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{needs b of shape [3, ?], but has [2, 3]}}
  %0 = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose ADJOINT>}
      : (tensor<3x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @fft_c1(%a: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{needs 1 to 3 lengths, within a rank of 1, but has [3, 3]}}
  %0 = "stablehlo.fft"(%a) {fft_type = #stablehlo<fft_type FFT>, fft_length = array<i64: 3, 3>}
      : (tensor<3xcomplex<f32>>) -> tensor<3xcomplex<f32>>
  return
}

// -----

func.func @fft_c2(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot apply FFT to elements of f32}}
  %0 = "stablehlo.fft"(%a) {fft_type = #stablehlo<fft_type FFT>, fft_length = array<i64: 4>}
      : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
  return
}

// -----

func.func @fft_c4(%a: tensor<3xcomplex<f32>>) {
  // expected-error @+1 {{needs last dimensions of [5], but has tensor<3xcomplex<f32>>}}
  %0 = "stablehlo.fft"(%a) {fft_type = #stablehlo<fft_type IRFFT>, fft_length = array<i64: 8>}
      : (tensor<3xcomplex<f32>>) -> tensor<8xf32>
  return
}

// -----

func.func @batch_norm_training_c3(%a: tensor<2x3xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{needs equal shapes, but has (tensor<3xf32>, tensor<4xf32>, tensor<4xf32>)}}
  %0:3 = "stablehlo.batch_norm_training"(%a, %b, %c) {epsilon = 0.5 : f32, feature_index = 1}
      : (tensor<2x3xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x3xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @rng_c2(%a: tensor<i32>, %b: tensor<i32>, %c: tensor<1xi32>) {
  // expected-error @+1 {{needs floats for NORMAL, but has i32}}
  %0 = "stablehlo.rng"(%a, %b, %c) {rng_distribution = #stablehlo<rng_distribution NORMAL>}
      : (tensor<i32>, tensor<i32>, tensor<1xi32>) -> tensor<?xi32>
  return
}

// -----

func.func @rng_bit_generator_dynamic(%a: tensor<2xui64>) {
  // expected-error @+1 {{needs a static output, but has tensor<?xui32>}}
  %0:2 = "stablehlo.rng_bit_generator"(%a) {rng_algorithm = #stablehlo<rng_algorithm PHILOX>}
      : (tensor<2xui64>) -> (tensor<2xui64>, tensor<?xui32>)
  return
}

// -----

func.func @dequantize_of_bytes(%a: tensor<4xi8>) {
  // expected-error @+1 {{needs rows of 32-bit words, but has tensor<4xi8>}}
  %0 = "mhlo.dequantize"(%a) {min_range = 0.0 : f32, max_range = 1.0 : f32,
      mode = #mhlo<dequantize_mode MIN_COMBINED>, transpose_output = false}
      : (tensor<4xi8>) -> tensor<16xbf16>
  return
}

// -----

func.func @rng_state_dynamic() {
  // expected-error @+1 {{needs a result of tensor<2xui64>, but has tensor<?xui64>}}
  %0 = "mhlo.xla.rng_get_and_update_state"() {delta = 4 : i64} : () -> tensor<?xui64>
  return
}
