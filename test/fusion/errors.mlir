// An attribute that cannot be obeyed is an error at its op.

// RUN: mlir-hlo-opt %s --split-input-file --verify-diagnostics --hlo-to-cpu=compile-to=fused -o /dev/null

func.func @unknown_mode(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{hlo.fusion is "sometimes", but must be "never" or "always"}}
  %y = stablehlo.tanh %x {hlo.fusion = "sometimes"} : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

func.func @schedule_is_no_dictionary(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{hlo.schedule is [4], but must be a dictionary}}
  %y = stablehlo.tanh %x {hlo.schedule = [4]} : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

func.func @frontend_syntax(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{hlo_schedule is "{tile = [4}", which is no dictionary}}
  %y = stablehlo.tanh %x {mhlo.frontend_attributes = {hlo_schedule = "{tile = [4}"}} : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

func.func @in_scalar_body(%x: tensor<8xf32>, %init: tensor<f32>) -> tensor<f32> {
  %y = "stablehlo.reduce"(%x, %init) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    // expected-error @+1 {{cannot have hlo.fusion, since it is in the body of 'mhlo.reduce'}}
    %c = stablehlo.add %a, %b {hlo.fusion = "never"} : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func private @callee(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-note @+1 {{the other value is set here}}
  %y = stablehlo.tanh %x {hlo.fusion = "always"} : tensor<8xf32>
  return %y : tensor<8xf32>
}

func.func @conflict_with_callee(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{hlo.fusion is "never", but 'mhlo.tanh', to which it applies, has "always"}}
  %y = call @callee(%x) {hlo.fusion = "never"} : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

func.func @consumer_needs_memory(%x: tensor<8xcomplex<f32>>) -> tensor<8xcomplex<f32>> {
  // expected-error @+1 {{hlo.fusion is "always", but a consumer, 'bufferization.to_buffer', needs the result in memory}}
  %n = stablehlo.negate %x {hlo.fusion = "always"} : tensor<8xcomplex<f32>>
  // expected-note @+1 {{this is the consumer}}
  %y = stablehlo.fft %n, type = FFT, length = [8] : (tensor<8xcomplex<f32>>) -> tensor<8xcomplex<f32>>
  return %y : tensor<8xcomplex<f32>>
}

// -----

func.func @schedule_of_library_call(%x: tensor<8xcomplex<f32>>) -> tensor<8xcomplex<f32>> {
  // expected-error @+1 {{no kernel can take this hlo.schedule, since the op becomes a call of a library}}
  %y = stablehlo.fft %x, type = FFT, length = [8] {hlo.schedule = {tile = [4]}} : (tensor<8xcomplex<f32>>) -> tensor<8xcomplex<f32>>
  return %y : tensor<8xcomplex<f32>>
}

// -----

func.func @barrier_in_region(%x: tensor<8xf32>) -> tensor<8xf32> {
  %r = "mhlo.fusion"(%x) ({
  ^bb0(%a: tensor<8xf32>):
    // expected-error @+1 {{the mhlo.fusion region of this op cannot be one kernel, since this op has hlo.fusion = "never" or feeds an optimization_barrier}}
    %e = mhlo.exponential %a : tensor<8xf32>
    %b = mhlo.optimization_barrier %e : tensor<8xf32>
    %t = mhlo.tanh %b : tensor<8xf32>
    mhlo.return %t : tensor<8xf32>
  }) : (tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
