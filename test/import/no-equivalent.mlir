// RUN: mlir-hlo-opt %s --hlo-legalize-to-stablehlo --verify-diagnostics
// RUN: mlir-hlo-opt %s --hlo-legalize-to-stablehlo=allow-xla-features | FileCheck %s --check-prefix=LEFT
// RUN: mlir-hlo-opt %s --hlo-legalize-to-stablehlo=allow-experimental-features | FileCheck %s --check-prefix=CALLS

func.func @f(%x: tensor<4xf32>, %any: tensor<*xf32>) {
  // LEFT: mhlo.topk
  // CALLS: stablehlo.custom_call @mhlo.topk(%arg0) {mhlo.attributes = {k = 2 : i64}, mhlo.version = 1 : i64}
  %0:2 = mhlo.topk(%x, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
  // LEFT: mhlo.trace
  // CALLS: stablehlo.custom_call @mhlo.trace(%arg0) {has_side_effect = true
  // expected-error @+1 {{has no stablehlo form; allow-xla-features leaves it as it is}}
  mhlo.trace %x, "here" : tensor<4xf32>
  // expected-error @+1 {{has no stablehlo form with a custom_call_schedule}}
  mhlo.custom_call @g() {custom_call_schedule = #mhlo<custom_call_schedule LATEST>} : () -> ()
  // expected-error @+1 {{has no stablehlo form with no split_count}}
  %1 = "mhlo.all_to_all"(%x) {replica_groups = dense<0> : tensor<1x1xi64>} : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{has no stablehlo form with an unranked tensor}}
  %2 = mhlo.negate %any : tensor<*xf32>
  // LEFT: stablehlo.sine
  // CALLS: stablehlo.sine
  %3 = mhlo.sine %x : tensor<4xf32>
  return
}

// LEFT: "lmhlo.compare"{{.*}}#mhlo<comparison_direction LT>
func.func @buffers_keep_their_attributes(%x: memref<f32>, %flag: memref<i1>) {
  "lmhlo.compare"(%x, %x, %flag) {comparison_direction = #mhlo<comparison_direction LT>}
      : (memref<f32>, memref<f32>, memref<i1>) -> ()
  return
}
