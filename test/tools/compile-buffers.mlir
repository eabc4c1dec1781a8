// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: hlo-compile %s -o cache.so
// RUN: clang -Wall -Werror -I. %S/Inputs/buffers.c ./cache.so -Wl,-rpath,%t -o buffers
// RUN: ./buffers
// RUN: hlo-compile %s -o cache.so --target=vulkan
// RUN: ./buffers

func.func @main(%cache: tensor<4xf32> {tf.aliasing_output = 0 : i32}, %addend: tensor<1xf32>) -> tensor<4xf32> {
  %index = stablehlo.constant dense<2> : tensor<i32>
  %old = stablehlo.slice %cache [2:3] : (tensor<4xf32>) -> tensor<1xf32>
  %sum = stablehlo.add %old, %addend : tensor<1xf32>
  %new = stablehlo.dynamic_update_slice %cache, %sum, %index : (tensor<4xf32>, tensor<1xf32>, tensor<i32>) -> tensor<4xf32>
  return %new : tensor<4xf32>
}
