// RUN: mlir-opt %load_plugins %s --split-input-file --verify-diagnostics --mlir-print-op-generic \
// RUN:   | mlir-opt %load_plugins --split-input-file | FileCheck %s

// CHECK-LABEL: func @every_op
//  CHECK-SAME:   (%[[X:.+]]: tensor<?x8xf32>, %[[N:.+]]: index, %[[ZERO:.+]]: f32)
//       CHECK:   kernel.launch outs(%[[OUT:.+]] = %[[X]] : tensor<?x8xf32>)
//       CHECK:     kernel.parallel (%[[I:.+]]) in (%[[N]])
//       CHECK:       kernel.reduce <add> %[[ZERO]] : f32 (%[[K:.+]]) in (4)
//       CHECK:         kernel.load %[[X]][%[[I]], %[[K]] * 2 + 1] : tensor<?x8xf32>
//       CHECK:       kernel.sequence (%[[J:.+]]) in (8)
//       CHECK:         %[[SUM:.+]] = kernel.prefix <maximumf>
//       CHECK:         kernel.store %[[SUM]], %[[OUT]][%[[I]], %[[J]]] : memref<?x8xf32>
func.func @every_op(%x: tensor<?x8xf32>, %n: index, %zero: f32) -> tensor<?x8xf32> {
  %y = kernel.launch outs(%out = %x : tensor<?x8xf32>) {
    kernel.parallel (%i) in (%n) {
      %odd = kernel.reduce <add> %zero : f32 (%k) in (4) {
        %v = kernel.load %x[%i, %k * 2 + 1] : tensor<?x8xf32>
        kernel.yield %v : f32
      }
      kernel.sequence (%j) in (8) {
        %most = kernel.prefix <maximumf> %odd : f32
        kernel.store %most, %out[%i, %j] : memref<?x8xf32>
      }
    }
  }
  return %y : tensor<?x8xf32>
}

// -----

func.func @extents_and_variables() {
  kernel.launch {
    // expected-error @below {{has 2 extents, so needs as many index arguments}}
    kernel.parallel (%i) in (2, 3) {}
  }
  return
}

// -----

func.func @negative_extent() {
  kernel.launch {
    // expected-error @below {{has a negative extent}}
    kernel.parallel (%i) in (-2) {}
  }
  return
}

// -----

func.func @outside_a_launch() {
  // expected-error @below {{must be inside a kernel.launch}}
  kernel.sequence (%i) in (2) {}
  return
}

// -----

func.func @nest_in_two_sequences() {
  kernel.launch {
    kernel.sequence (%i) in (2) {
      kernel.sequence (%j) in (2) {
        // expected-error @below {{must be directly inside a launch or another nest}}
        kernel.parallel (%k) in (2) {}
      }
    }
  }
  return
}

// -----

func.func @shared_loop_is_missing() {
  kernel.launch {
    // expected-error @below {{shares loop 1, but has 1}}
    kernel.parallel (%i) in (2) {} {shared = array<i64: 1>}
  }
  return
}

// -----

func.func @yields_another_type(%zero: f32, %one: i32) {
  kernel.launch {
    // expected-error @below {{must end in a kernel.yield of 'f32'}}
    %sum = kernel.reduce <add> %zero : f32 (%i) in (2) {
      kernel.yield %one : i32
    }
  }
  return
}

// -----

func.func @too_few_subscripts(%x: memref<2x2xf32>) {
  // expected-error @below {{has 1 subscripts for a buffer of rank 2}}
  %v = kernel.load %x[0] : memref<2x2xf32>
  return
}

// -----

func.func @too_few_operands(%x: memref<2xf32>) {
  // expected-error @below {{has 0 operands for the map}}
  %v = "kernel.load"(%x) {map = affine_map<(i) -> (i)>} : (memref<2xf32>) -> f32
  return
}

// -----

func.func @destination_without_buffer(%x: tensor<2xf32>) {
  // expected-error @below {{needs one memref argument for each destination}}
  %y = "kernel.launch"(%x) ({^bb0:}) : (tensor<2xf32>) -> tensor<2xf32>
  return
}
