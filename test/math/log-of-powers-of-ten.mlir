// JAX computes log10 like this, and its users expect whole numbers.

// RUN: hlo-run %s --test --rtol=0
// RUN: hlo-run %s --test --rtol=0 --target=vulkan

func.func @main(%x: tensor<6xf32>) -> tensor<6xf32>
    attributes {hlo.inputs = ["1e-7,1e-2,1,10,1e3,1e5"], hlo.expect = ["-7,-2,0,1,3,5"]} {
  %scale = stablehlo.constant dense<0.434294492> : tensor<6xf32>
  %natural = stablehlo.log %x : tensor<6xf32>
  %decimal = stablehlo.multiply %natural, %scale : tensor<6xf32>
  return %decimal : tensor<6xf32>
}
