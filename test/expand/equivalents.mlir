// RUN: mlir-hlo-opt %s --chlo-legalize-to-high-level-mhlo | FileCheck %s
// RUN: mlir-hlo-opt %s --chlo-legalize-to-hlo | FileCheck %s --check-prefix=ALL

// CHECK-LABEL: func @only_equivalents
//       CHECK:   mhlo.erf
//       CHECK:   chlo.erfc
//       CHECK:   mhlo.topk(%{{.+}}, k = 2)
func.func @only_equivalents(%x: tensor<4xf32>) -> tensor<2xf32> {
  %0 = chlo.erf %x : tensor<4xf32> -> tensor<4xf32>
  %1 = chlo.erfc %0 : tensor<4xf32> -> tensor<4xf32>
  %2:2 = chlo.top_k(%1, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
  return %2#0 : tensor<2xf32>
}

// ALL-LABEL: func @unranked_ops_without_an_equivalent_stay
//       ALL:   mhlo.acos
//       ALL:   chlo.lgamma
//       ALL:   chlo.broadcast_add
func.func @unranked_ops_without_an_equivalent_stay(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = chlo.acos %x : tensor<*xf32> -> tensor<*xf32>
  %1 = chlo.lgamma %0 : tensor<*xf32> -> tensor<*xf32>
  %2 = chlo.broadcast_add %1, %x : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}
