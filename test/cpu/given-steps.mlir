// The chooser keeps `cpu.lanes`, `cpu.unroll` and the target's properties, and fills in the rest.
// RUN: mlir-hlo-opt %s --hlo-choose-cpu-schedules --verify-diagnostics | FileCheck %s
// RUN: hlo-run %s --test
// RUN: sed 's/vector_bytes = 64/vector_bytes = 48/' %s | not mlir-hlo-opt --hlo-choose-cpu-schedules 2>&1 \
// RUN:   | grep 'vector_bytes is 48.*must be a power of two'
// RUN: sed 's/vector_bytes = 64/vector_byte = 64/' %s | not mlir-hlo-opt --hlo-choose-cpu-schedules 2>&1 \
// RUN:   | grep "did you mean 'vector_bytes'"

// CHECK: register_count = {{.*}} vector_bytes = 64
module attributes {hlo.target = #kernel.target<"cpu", {vector_bytes = 64}>} {

// CHECK-LABEL: func @unroll_is_given
//       CHECK:   hlo.schedule = {{.*}} lanes = [16], {{.*}} unroll = [3]}
func.func @unroll_is_given(%x: tensor<100xf32>) -> tensor<100xf32> attributes {hlo.inputs = ["3"], hlo.expect = ["9"]} {
  %empty = tensor.empty() : tensor<100xf32>
  %y = kernel.launch outs(%out = %empty : tensor<100xf32>) {
    kernel.parallel (%i) in (100) {
      %v = kernel.load %x[%i] : tensor<100xf32>
      %square = arith.mulf %v, %v : f32
      kernel.store %square, %out[%i] : memref<100xf32>
    } {cpu.unroll = array<i64: 3>}
  }
  return %y : tensor<100xf32>
}

// CHECK-LABEL: func @lanes_are_given_twice
//       CHECK:   hlo.schedule = {{.*}} lanes = [2],
func.func @lanes_are_given_twice(%x: tensor<5xf32>) -> tensor<5xf32>
    attributes {hlo.inputs = ["1,2,3,4,5"], hlo.expect = ["2,4,6,8,10"]} {
  %empty = tensor.empty() : tensor<5xf32>
  %y = kernel.launch outs(%out = %empty : tensor<5xf32>) {
    // expected-warning @below {{lanes is [4], but the loops have cpu.lanes [2], which is used}}
    kernel.parallel (%i) in (5) {
      %v = kernel.load %x[%i] : tensor<5xf32>
      %sum = arith.addf %v, %v : f32
      kernel.store %sum, %out[%i] : memref<5xf32>
    } {cpu.lanes = array<i64: 2>}
  } {hlo.schedule = {lanes = [4]}}
  return %y : tensor<5xf32>
}
}
