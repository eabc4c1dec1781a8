func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = stablehlo.custom_call @Sharding(%0) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = stablehlo.dot_general %1, %x, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %3:2 = "chlo.top_k"(%2) {k = 2 : i64, is_stable = true} : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xi32>)
  %4:2 = chlo.top_k(%3#0, k = 2) : tensor<2x2xf32> -> (tensor<2x2xf32>, tensor<2x2xi32>)
  return %4#0 : tensor<2x2xf32>
}
