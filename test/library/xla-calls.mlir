// XLA's own linear algebra calls.

// RUN: hlo-run %s --test --verify-passes --atol=1e-5
// RUN: hlo-run %s --test --atol=1e-5 --target=rocdl-emu --chip=gfx942
// RUN: %vulkan hlo-run %s --test --atol=1e-5 --target=vulkan

!tall = tensor<3x2xf32>

func.func @qr(%a: !tall) -> (!tall, tensor<2xf32>, !tall) attributes {
    hlo.inputs = ["3,3, 4,4, 0,2"], hlo.expect = ["-5,-5, 0.5,-2, 0,1", "1.6,1", "-0.6,0, -0.8,0, 0,-1"]} {
  %0 = stablehlo.custom_call @Qr(%a) : (!tall) -> tuple<!tall, tensor<2xf32>>
  %r = stablehlo.get_tuple_element %0[0] : (tuple<!tall, tensor<2xf32>>) -> !tall
  %scales = stablehlo.get_tuple_element %0[1] : (tuple<!tall, tensor<2xf32>>) -> tensor<2xf32>
  %q = stablehlo.custom_call @ProductOfElementaryHouseholderReflectors(%r, %scales) : (!tall, tensor<2xf32>) -> !tall
  return %r, %scales, %q : !tall, tensor<2xf32>, !tall
}

func.func @wide_qr_of_dynamic_batch(%a: tensor<?x2x3xf16>) -> (tensor<?x2x3xf16>, tensor<?x2xf16>) attributes {
    hlo.inputs = ["2x2x3xf16=3,0,5, 4,5,0,  1,2,3, 0,4,5"],
    hlo.expect = ["2x2x3xf16=-5,-4,-3, 0.5,3,-4,  1,2,3, 0,4,5", "2x2xf16=1.6,0, 0,0"]} {
  %0:2 = stablehlo.custom_call @Qr(%a) : (tensor<?x2x3xf16>) -> (tensor<?x2x3xf16>, tensor<?x2xf16>)
  return %0#0, %0#1 : tensor<?x2x3xf16>, tensor<?x2xf16>
}

!batch = tensor<2x2x2xf32>
!values = tensor<2x2xf32>

// Each call reads one triangle. A matrix with a NaN gives NaN.
func.func @eigh(%a: !batch) -> (!values, !values, !batch) attributes {
    hlo.inputs = ["3,0, 4,-3,  nan,0, 0,1"],
    hlo.expect = ["-5,5, nan,nan", "-3,3, nan,nan", "0.2,0.8, 0.8,0.2,  nan,nan, nan,nan"]} {
  %0:2 = stablehlo.custom_call @Eigh(%a) {backend_config = "1,1,15,0.000001"} : (!batch) -> (!batch, !values)
  %1:2 = stablehlo.custom_call @Eigh(%a) {backend_config = "0,1,100,1e-6"} : (!batch) -> (!batch, !values)
  %squares = stablehlo.multiply %0#0, %0#0 : !batch
  return %0#1, %1#1, %squares : !values, !values, !batch
}

!z = tensor<?x2x2xcomplex<f32>, #stablehlo.bounds<3, ?, ?>>
!w = tensor<?x2xf32, #stablehlo.bounds<3, ?>>

func.func @complex_eigh_of_bounded_batch(%a: !z) -> !w attributes {
    hlo.inputs = ["1x2x2xcomplex<f32>=(2,0),(9,9), (0,1),(2,0)"], hlo.expect = ["1x2xf32=1,3"]} {
  %0 = stablehlo.custom_call @Eigh(%a) {backend_config = "1,1,15,0.000001"} : (!z) -> tuple<!z, !w>
  %1 = stablehlo.get_tuple_element %0[1] : (tuple<!z, !w>) -> !w
  return %1 : !w
}
