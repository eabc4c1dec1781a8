// No extent is a multiple of a tile size.
func.func @main(%x: tensor<70x50xf32>, %w: tensor<50x100xf32>) -> tensor<70x100xf32> {
  %e = stablehlo.exponential %x : tensor<70x50xf32>
  %p = stablehlo.dot_general %e, %w, contracting_dims = [1] x [0] : (tensor<70x50xf32>, tensor<50x100xf32>) -> tensor<70x100xf32>
  %y = stablehlo.tanh %p : tensor<70x100xf32>
  return %y : tensor<70x100xf32>
}
