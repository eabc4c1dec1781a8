// Draws inside and outside a loop advance one counter, on every target.

// RUN: hlo-run %s --test --verify-passes
// RUN: hlo-run %s --test --target=rocdl-emu --chip=gfx942
// RUN: %vulkan hlo-run %s --test --target=vulkan

func.func @main() -> (tensor<2xui64>, tensor<4xi1>) attributes {hlo.expect = ["16,0", "0"]} {
  %low = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %count = stablehlo.constant dense<3> : tensor<i32>
  %high = stablehlo.constant dense<2000000000> : tensor<i32>
  %shape = stablehlo.constant dense<4> : tensor<1xi64>
  %first = stablehlo.rng %low, %high, %shape, distribution = UNIFORM
      : (tensor<i32>, tensor<i32>, tensor<1xi64>) -> tensor<4xi32>
  %none = stablehlo.constant dense<false> : tensor<4xi1>
  %loop:2 = stablehlo.while(%i = %low, %repeats = %none) : tensor<i32>, tensor<4xi1> cond {
    %more = stablehlo.compare LT, %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.rng %low, %high, %shape, distribution = UNIFORM
        : (tensor<i32>, tensor<i32>, tensor<1xi64>) -> tensor<4xi32>
    %same = stablehlo.compare EQ, %first, %next : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %any = stablehlo.or %repeats, %same : tensor<4xi1>
    %j = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %j, %any : tensor<i32>, tensor<4xi1>
  }
  %counter = mhlo.xla.rng_get_and_update_state {delta = 0 : i64}
  return %counter, %loop#1 : tensor<2xui64>, tensor<4xi1>
}
