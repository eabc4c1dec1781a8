// A carry that grows is freed by upstream's passes, after each of which the IR resumes too.
// RUN: env HLO_GUARD_PAGES=1 %python %root/test/random/Inputs/resume.py %s

func.func @doubled(%seed: tensor<?xi32>, %count: tensor<i32>) -> tensor<?xi32>
    attributes {hlo.inputs = ["2xi32=2,3", "2"], hlo.expect = ["8xi32=2,3,2,3,2,3,2,3"]} {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %result:2 = stablehlo.while(%i = %zero, %x = %seed) : tensor<i32>, tensor<?xi32>
  cond {
    %more = stablehlo.compare LT, %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %twice = stablehlo.concatenate %x, %x, dim = 0 : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    stablehlo.return %next, %twice : tensor<i32>, tensor<?xi32>
  }
  return %result#1 : tensor<?xi32>
}
