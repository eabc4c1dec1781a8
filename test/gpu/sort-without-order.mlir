// A comparator that is no order still leaves a permutation.

// RUN: hlo-run %s --test
// RUN: hlo-run %s --test --fast-paths=false
// RUN: hlo-run %s --test --target=rocdl-emu --chip=gfx1100
// RUN: hlo-run %s --test --target=vulkan

// The comparator is a hash of its arguments. The sums of the positions and their
// squares are those of 0, 1, ..., and each key stays with its position.
func.func private @sums(%at: tensor<?xi64>) -> (tensor<i64>, tensor<i64>, tensor<i64>) {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %squares = stablehlo.multiply %at, %at : tensor<?xi64>
  %0:2 = "stablehlo.sort"(%squares, %at) <{dimension = 0 : i64}> ({
  ^bb0(%a: tensor<i64>, %b: tensor<i64>, %i: tensor<i64>, %j: tensor<i64>):
    %three = stablehlo.constant dense<3> : tensor<i64>
    %two = stablehlo.constant dense<2> : tensor<i64>
    %mixed = stablehlo.xor %a, %j : tensor<i64>
    %kind = stablehlo.remainder %mixed, %three : tensor<i64>
    %beats = stablehlo.compare LT, %kind, %two : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %beats : tensor<i1>
  }) : (tensor<?xi64>, tensor<?xi64>) -> (tensor<?xi64>, tensor<?xi64>)
  %again = stablehlo.multiply %0#1, %0#1 : tensor<?xi64>
  %errors = stablehlo.xor %again, %0#0 : tensor<?xi64>
  %1 = stablehlo.reduce(%0#1 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<?xi64>, tensor<i64>) -> tensor<i64>
  %2 = stablehlo.reduce(%again init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<?xi64>, tensor<i64>) -> tensor<i64>
  %3 = stablehlo.reduce(%errors init: %zero) applies stablehlo.or across dimensions = [0] : (tensor<?xi64>, tensor<i64>) -> tensor<i64>
  return %1, %2, %3 : tensor<i64>, tensor<i64>, tensor<i64>
}

func.func @short() -> (tensor<i64>, tensor<i64>, tensor<i64>)
    attributes {hlo.expect = ["4950", "328350", "0"]} {
  %n = stablehlo.constant dense<100> : tensor<1xi64>
  %at = stablehlo.dynamic_iota %n, dim = 0 : (tensor<1xi64>) -> tensor<?xi64>
  %0:3 = call @sums(%at) : (tensor<?xi64>) -> (tensor<i64>, tensor<i64>, tensor<i64>)
  return %0#0, %0#1, %0#2 : tensor<i64>, tensor<i64>, tensor<i64>
}

func.func @long(%n: tensor<1xi64>) -> (tensor<i64>, tensor<i64>, tensor<i64>)
    attributes {hlo.inputs = ["5000"], hlo.expect = ["12497500", "41654167500", "0"]} {
  %at = stablehlo.dynamic_iota %n, dim = 0 : (tensor<1xi64>) -> tensor<?xi64>
  %0:3 = call @sums(%at) : (tensor<?xi64>) -> (tensor<i64>, tensor<i64>, tensor<i64>)
  return %0#0, %0#1, %0#2 : tensor<i64>, tensor<i64>, tensor<i64>
}
