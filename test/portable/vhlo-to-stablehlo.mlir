// RUN: mlir-hlo-opt %s --split-input-file --verify-diagnostics \
// RUN:   --vhlo-legalize-to-stablehlo | FileCheck %s

// The ops of 1.18.0 to 1.20.0.
// CHECK-LABEL: func @newest
//       CHECK:   stablehlo.custom_call @target(%arg0) : (
//       CHECK:   "stablehlo.collective_broadcast"(%arg0, %arg1) <{has_dynamic_root, replica_groups
//       CHECK:   "stablehlo.collective_reduce"(%arg0) <{channel_handle = #stablehlo.channel_handle<handle = 2, type = 0>, replica_groups
func.func @newest(%x: tensor<f32>, %root: tensor<1xi32>) {
  "vhlo.custom_call_v2"(%x) {api_version = 1 : i32, backend_config = "",
      call_target_name = "target", called_computations = [], has_side_effect = false,
      operand_layouts = [], output_operand_aliases = [], result_layouts = [],
      result_tilings = []} : (tensor<f32>) -> ()
  %0 = "vhlo.collective_broadcast_v2"(%x, %root) {channel_id = 0, has_dynamic_root = true,
      replica_groups = dense<0> : tensor<1x1xi64>} : (tensor<f32>, tensor<1xi32>) -> tensor<f32>
  %1 = "vhlo.collective_reduce_v1"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    "vhlo.return_v1"(%a) : (tensor<f32>) -> ()
  }) {channel_id = 2, has_dynamic_root = false, replica_groups = dense<0> : tensor<1x1xi64>,
      use_global_device_ids = false} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

// expected-error @below {{lacks the attribute "iota_dimension"}}
%0 = "vhlo.iota_v1"() : () -> tensor<2xf32>

// -----

// expected-error @below {{'stablehlo.iota' cannot have "zero" as its attribute "iota_dimension"}}
%0 = "vhlo.iota_v1"() {iota_dimension = "zero"} : () -> tensor<2xf32>

// -----

func.func @malformed(%x: tensor<f32>) {
  // expected-error @below {{has a malformed field of "channel_handle"}}
  %0 = "vhlo.collective_permute_v1"(%x) {channel_id = "one",
      source_target_pairs = dense<0> : tensor<1x2xi64>} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

// expected-error @below {{unknown op 'vhlo.func_v2'; this build reads StableHLO 1.0.0 to 1.27.0}}
"vhlo.func_v2"() : () -> ()

// -----

// Casts that stand for each other have no value to give way to.
// CHECK-LABEL: module @casts_in_a_circle
//  CHECK-NEXT:   %[[CAST:.+]] = unrealized_conversion_cast %[[CAST]]
//  CHECK-NEXT:   stablehlo.negate %[[CAST]]
module @casts_in_a_circle {
  %0 = unrealized_conversion_cast %1 : tensor<f32> to tensor<f32>
  %1 = unrealized_conversion_cast %0 : tensor<f32> to tensor<f32>
  %2 = "vhlo.negate_v1"(%1) : (tensor<f32>) -> tensor<f32>
}
