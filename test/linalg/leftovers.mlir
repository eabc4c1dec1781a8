// An op that has no lowering stays valid, and the user learns why.

// RUN: mlir-hlo-opt %s --split-input-file --verify-diagnostics --hlo-legalize-to-linalg | FileCheck %s
// RUN: not mlir-hlo-opt %s --split-input-file --stablehlo-legalize-to-linalg 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ERROR

// CHECK-LABEL: func @queue
//       CHECK:   arith.maxui
//       CHECK:   %[[DATA:.+]] = builtin.unrealized_conversion_cast {{.*}} to tensor<2xui8>
//       CHECK:   "mhlo.outfeed"(%[[DATA]],
func.func @queue(%x: tensor<2xui8>, %token: !mhlo.token) -> !mhlo.token {
  %0 = mhlo.maximum %x, %x : tensor<2xui8>
  // ERROR: :[[@LINE+2]]:8: error: 'mhlo.outfeed' has no lowering to upstream dialects
  // expected-warning @below {{'mhlo.outfeed' is not lowered, since it needs a queue or a channel}}
  %1 = "mhlo.outfeed"(%0, %token) : (tensor<2xui8>, !mhlo.token) -> !mhlo.token
  return %1 : !mhlo.token
}

// -----

module attributes {mhlo.num_replicas = 2 : i32} {
  func.func @two_replicas() -> tensor<ui32> {
    // expected-warning @below {{involves several processes}}
    %0 = mhlo.replica_id : tensor<ui32>
    return %0 : tensor<ui32>
  }
}

// -----

func.func @group_of_two(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-warning @below {{involves several processes}}
  %0 = "mhlo.cross-replica-sum"(%x) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @einsum_of_unequal_sizes(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<f32> {
  // expected-warning @below {{has an einsum_config that does not fit its operands and result}}
  %0 = "mhlo.einsum"(%x, %y) <{einsum_config = "i,i->"}> : (tensor<2xf32>, tensor<3xf32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @top_k_without_k(%x: tensor<4xf32>) -> tensor<?xf32> {
  // expected-warning @below {{has operands or results that its target does not take}}
  %0 = mhlo.custom_call @stablehlo.dynamic_top_k(%x) : (tensor<4xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @unknown_op_in_a_body
//       CHECK:   mhlo.custom_call @mine
func.func @unknown_op_in_a_body(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "mhlo.map"(%x) <{dimensions = dense<0> : tensor<1xi64>}> ({
  ^bb0(%a: tensor<f32>):
    %r = mhlo.custom_call @mine(%a) : (tensor<f32>) -> tensor<f32>
    mhlo.return %r : tensor<f32>
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// dot_general would refuse this zero point.
// CHECK-LABEL: func @quantized_dot
//       CHECK:   "mhlo.dot"
!q = tensor<2x2x!quant.uniform<i8:f32, 2.0:15>>
func.func @quantized_dot(%x: !q) -> !q {
  %0 = "mhlo.dot"(%x, %x) : (!q, !q) -> !q
  return %0 : !q
}
