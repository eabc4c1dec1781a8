// jaxlib's CPU kernels other than LAPACK's.

// RUN: hlo-run %s --test --verify-passes
// RUN: hlo-run %s --test --target=rocdl-emu --chip=gfx942
// RUN: %vulkan hlo-run %s --test --target=vulkan
// RUN: not hlo-run %s --function=csr --input=4xf32=1 --input=4xi32=0,2,2,5 --input=4xi32=0 --input=2x2xf32=1 2>&1 \
// RUN:   | FileCheck %s
// CHECK: error: {{.*}}row 2 of a sparse matrix spans [2, 5) of its 4 values

func.func @gamma(%x: tensor<6xf32>) -> (tensor<6xf32>, tensor<6xf32>) attributes {
    hlo.inputs = ["0.5,5,-0.5,0,-0.0,-1"],
    hlo.expect = ["0.57236494,3.1780538,1.2655121,inf,inf,inf", "-1.96351,1.5061177,0.036489974,-inf,inf,nan"],
    hlo.atol = 1.0e-6} {
  %0 = stablehlo.custom_call @cpu_lgamma_ffi(%x) : (tensor<6xf32>) -> tensor<6xf32>
  %1 = stablehlo.custom_call @cpu_digamma_ffi(%x) : (tensor<6xf32>) -> tensor<6xf32>
  stablehlo.custom_call @dce_sink(%1) {has_side_effect = true} : (tensor<6xf32>) -> ()
  return %0, %1 : tensor<6xf32>, tensor<6xf32>
}

func.func @dynamic_gamma(%x: tensor<?x1xf16>, %shape: tensor<2xi32>) -> tensor<?x1xf16> attributes {
    hlo.inputs = ["2x1xf16=1,5", "2,1"], hlo.expect = ["2x1xf16=0,3.178"]} {
  %0 = stablehlo.custom_call @cpu_lgamma_ffi(%x, %shape) {indices_of_shape_operands = dense<1> : tensor<1xi64>}
      : (tensor<?x1xf16>, tensor<2xi32>) -> tensor<?x1xf16>
  return %0 : tensor<?x1xf16>
}

!diagonal = tensor<2x3xf32>
!sides = tensor<2x3x2xf32>

// The first system needs a row exchange. The second is singular, and its zero pivot becomes 4 * 2^-23.
func.func @tridiagonal(%lower: !diagonal, %main: !diagonal, %upper: !diagonal, %b: !sides) -> !sides attributes {
    hlo.inputs = ["9,2,1, 0,0,0", "0,1,3, 2,0,4", "1,1,9, 0,0,0", "2,1, 7,2, 11,4,  2,4, 1,0, 4,8"],
    hlo.expect = ["1,0, 2,1, 3,1,  1,2, 2097152,0, 1,2"], hlo.atol = 1.0e-6} {
  %0 = stablehlo.custom_call @tridiagonal_solve_perturbed_ffi(%lower, %main, %upper, %b)
      : (!diagonal, !diagonal, !diagonal, !sides) -> !sides
  return %0 : !sides
}

// The last value is padding.
func.func @csr(%values: tensor<4xf32>, %offsets: tensor<4xi32>, %columns: tensor<4xi32>, %x: tensor<2x2xf32>)
    -> tensor<3x2xf32> attributes {
    hlo.inputs = ["1,2,3,9", "0,2,2,4", "0,1,1,2", "1,2, 10,20"], hlo.expect = ["21,42, 0,0, 30,60"]} {
  %0 = stablehlo.custom_call @cpu_csr_sparse_dense_ffi(%values, %offsets, %columns, %x)
      : (tensor<4xf32>, tensor<4xi32>, tensor<4xi32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// JAX ends this function as it would a region.
func.func private @greater(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<i1> {
  %0 = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  stablehlo.return %0 : tensor<i1>
}

func.func @approx_max_k(%x: tensor<4xf32>, %lowest: tensor<f32>, %none: tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
    attributes {hlo.inputs = ["5,1,9,4", "-inf", "-1"], hlo.expect = ["9,5", "2,0"]} {
  %iota = stablehlo.iota dim = 0 : tensor<4xi32>
  %0:2 = stablehlo.custom_call @ApproxTopK(%x, %iota, %lowest, %none) {called_computations = [@greater],
      mhlo.backend_config = {aggregate_to_topk = true, is_fallback = true, reduction_dim = 0, top_k = 2}}
      : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
  return %0#0, %0#1 : tensor<2xf32>, tensor<2xi32>
}
