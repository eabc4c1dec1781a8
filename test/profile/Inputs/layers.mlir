// Locations as JAX writes them: a name, then a call stack from the inside out.
#library = loc(callsite("dense"("/venv/site-packages/flax/linear.py":280:8 to :40) at "model"("model.py":12:4 to :30)))

func.func @main(%x: tensor<32x48xf32>, %w: tensor<48x48xf32>) -> (tensor<32x48xf32>, tensor<48x48xf32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %loop:2 = stablehlo.while(%i = %zero, %h = %x) : tensor<i32>, tensor<32x48xf32>
  cond {
    %more = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %product = stablehlo.dot %h, %w : (tensor<32x48xf32>, tensor<48x48xf32>) -> tensor<32x48xf32>
        loc("jit(model)/dot_general"(#library))
    stablehlo.return %next, %product : tensor<i32>, tensor<32x48xf32>
  }
  %e = call @exp(%w) : (tensor<48x48xf32>) -> tensor<48x48xf32> loc("jit(model)/exp"("model"("model.py":20:2 to :9)))
  return %loop#1, %e : tensor<32x48xf32>, tensor<48x48xf32>
}

// As in JAX's own functions, the op has no line.
func.func private @exp(%x: tensor<48x48xf32>) -> tensor<48x48xf32> {
  %e = stablehlo.exponential %x : tensor<48x48xf32> loc("exp")
  return %e : tensor<48x48xf32>
}
