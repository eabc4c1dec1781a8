// RUN: mlir-hlo-opt %s --split-input-file --verify-diagnostics --vhlo-to-version=target=1.0.0
// RUN: echo | not mlir-hlo-opt --vhlo-to-version=target=1.28.0 2>&1 | FileCheck %s
// CHECK: error: target is '1.28.0'; give a version from 1.0.0 to 1.27.0, or 'current'

func.func @op(%x: tensor<f32>) {
  // expected-error @below {{cannot write 'stablehlo.tan' for StableHLO 1.0.0: the op needs 1.4.0}}
  %0 = stablehlo.tan %x : tensor<f32>
  return
}

// -----

// expected-error @below {{'tensor<2xi2>' needs 1.2.0}}
func.func @type(%x: tensor<2xi2>) {
  return
}

// -----

func.func @field(%x: tensor<f32>) {
  // expected-error @below {{"result_accuracy" needs 1.9.0}}
  %0 = stablehlo.exponential %x {result_accuracy = #stablehlo.result_accuracy<
      mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<f32>
  return
}

// -----

func.func @use() {
  // expected-error @below {{this use of it needs 1.3.0}}
  stablehlo.custom_call @target() {api_version = 4 : i32, backend_config = {}} : () -> ()
  return
}

// -----

func.func @dialect(%x: tensor<f32>) {
  // expected-error @below {{an op of that dialect has no portable form}}
  %0 = mhlo.add %x, %x : tensor<f32>
  return
}

// -----

// expected-error @below {{"user.map" has no portable form}}
func.func private @attribute() attributes {user.map = affine_map<(i) -> (i)>}
