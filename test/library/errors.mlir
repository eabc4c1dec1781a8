// RUN: mlir-hlo-opt %s --split-input-file --verify-diagnostics --hlo-lower-custom-calls=bind=mine

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{custom call 'Sharding' changes types}}
  %0 = mhlo.custom_call @Sharding(%x) : (tensor<2xf32>) -> tensor<1xf32>
  // expected-error@+1 {{custom call 'lapack_sfoo_ffi' is not a known target}}
  %1 = mhlo.custom_call @lapack_sfoo_ffi(%x) : (tensor<2xf32>) -> tensor<1xf32>
  // expected-error@+1 {{needs element types '(f64) -> (f64, f64)', not '(f32) -> f32'}}
  %2 = mhlo.custom_call @lapack_dgeqrf_ffi(%x) : (tensor<2xf32>) -> tensor<1xf32>
  // expected-error@+1 {{needs a matrix as operand 0}}
  %3:2 = mhlo.custom_call @lapack_sgeqrf_ffi(%x) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  // expected-error@+1 {{needs indices_of_shape_operands to name the shape of result 0}}
  %4 = mhlo.custom_call @mine(%x) : (tensor<2xf32>) -> tensor<?xf32>
  // expected-error@+1 {{cannot pass its setting "list" to C}}
  mhlo.custom_call @mine(%x) {mhlo.backend_config = {list = [1]}} : (tensor<2xf32>) -> ()
  // expected-error@+1 {{needs a reduction_dim, a comparator}}
  %5 = mhlo.custom_call @ApproxTopK(%x) : (tensor<2xf32>) -> tensor<1xf32>
  // expected-error@+1 {{needs an error_message}}
  mhlo.custom_call @shape_assertion(%x) : (tensor<2xf32>) -> ()
  // expected-error@+1 {{'check.expect_eq' needs two tensors of numbers of one type}}
  mhlo.custom_call @check.expect_eq(%x) : (tensor<2xf32>) -> ()
  // expected-error@+1 {{takes and gives floats of one type}}
  %6 = mhlo.custom_call @cpu_lgamma_ffi(%x) : (tensor<2xf32>) -> tensor<1xf32>
  // expected-error@+1 {{takes 4 tensors and gives one}}
  %7 = mhlo.custom_call @cpu_csr_sparse_dense_ffi(%x) : (tensor<2xf32>) -> tensor<1xf32>
  // expected-error@+1 {{takes three diagonals}}
  %8 = mhlo.custom_call @tridiagonal_solve_perturbed_ffi(%x, %x, %x, %x)
      : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // expected-error@+1 {{the first a matrix}}
  %9 = mhlo.custom_call @Qr(%x) : (tensor<2xf32>) -> tensor<2xf32>
  // expected-error@+1 {{must give one tensor}}
  mhlo.custom_call @AllocateBuffer() : () -> ()
  return
}

// -----

func.func @f(%a: tensor<2x2xf32>) {
  // expected-error@+1 {{needs the backend_config "LOWER,}}
  %vectors, %values = mhlo.custom_call @Eigh(%a) : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>)
  // expected-error@+1 {{custom call 'Qr' gives 'tensor<2x2xf32>', 'tensor<2xf32>', not}}
  %qr = mhlo.custom_call @Qr(%a) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-error@+1 {{needs a vector of scales for each matrix}}
  %q = mhlo.custom_call @ProductOfElementaryHouseholderReflectors(%a, %a)
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-error@+1 {{needs the integer setting 'uplo'}}
  %0:2 = mhlo.custom_call @lapack_spotrf_ffi(%a) : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
  // expected-error@+1 {{needs 'uplo' to be the code of one of the letters LU, not 88}}
  %1:2 = mhlo.custom_call @lapack_spotrf_ffi(%a) {mhlo.backend_config = {uplo = 88 : ui8}}
      : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  // expected-note@+1 {{taken here}}
  mhlo.custom_call @mine(%a) : (tensor<2xf32>) -> ()
  // expected-error@+1 {{needs the C function 'mine' with type '(memref<?xi32>) -> ()'}}
  mhlo.custom_call @mine(%b) : (tensor<2xi32>) -> ()
  return
}
