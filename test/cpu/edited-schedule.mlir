// Steps that were written by hand are followed, or refused with the way out.
// RUN: split-file %s %t
// RUN: mlir-hlo-opt %t/valid.mlir --hlo-emit-cpu-kernels -o %t/emitted.mlir
// RUN: FileCheck %s < %t/emitted.mlir
// RUN: hlo-run %t/emitted.mlir --input=11xf32=1,2,3,4,5,6,7,8,9,10,11 --expect=11xf32=1,4,9,16,25,36,49,64,81,100,121
// RUN: mlir-hlo-opt %t/valid.mlir --hlo-to-cpu=compile-to=kernels | FileCheck %s
// RUN: mlir-hlo-opt %t/invalid.mlir --hlo-emit-cpu-kernels --verify-diagnostics
// RUN: sed 's/i64: 4/i64: 3/' %t/valid.mlir | not hlo-run - 2>&1 | grep 'asks for 3 lanes'

// CHECK-COUNT-2: arith.mulf {{.*}} : vector<4xf32>

//--- valid.mlir
func.func @main(%x: memref<11xf32>) -> memref<11xf32> {
  %y = memref.alloc() : memref<11xf32>
  kernel.launch {
    kernel.parallel (%i) in (11) {
      %v = kernel.load %x[%i] : memref<11xf32>
      %square = arith.mulf %v, %v : f32
      kernel.store %square, %y[%i] : memref<11xf32>
    } {cpu.lanes = array<i64: 4>, cpu.unroll = array<i64: 2>}
  }
  return %y : memref<11xf32>
}

//--- invalid.mlir
func.func @odd_lanes() {
  kernel.launch {
    // expected-error @below {{asks for 3 lanes, unrolled 1 times}}
    kernel.parallel (%i) in (11) {} {cpu.lanes = array<i64: 3>}
  }
  return
}

func.func @two_vector_loops() {
  kernel.launch {
    // expected-error @below {{cannot take loop 1 in these steps}}
    kernel.parallel (%i, %j) in (8, 8) {} {cpu.lanes = array<i64: 4, 4>}
  }
  return
}

func.func @malformed_attributes() {
  kernel.launch {
    // expected-error @below {{unknown attribute 'cpu.lane'; did you mean 'cpu.lanes'?}}
    kernel.parallel (%i) in (8) {} {cpu.lane = array<i64: 4>}
  }
  kernel.launch {
    // expected-error @below {{cpu.lanes = array<i64: 4>, but needs an array<i64> with an entry for each of its 2 loops}}
    kernel.parallel (%i, %j) in (8, 8) {} {cpu.lanes = array<i64: 4>}
  }
  kernel.launch {
    // expected-error @below {{which belongs on the nest with cpu.tiles}}
    kernel.parallel (%i) in (8) {} {cpu.threads}
  }
  kernel.launch {
    // expected-error @below {{cpu.threads = false, but it takes no value}}
    kernel.parallel (%i) in (8) {} {cpu.threads = false, cpu.tiles}
  }
  return
}

func.func @wrong_tiles(%x: f32, %y: memref<8x8xf32>) {
  kernel.launch {
    kernel.parallel (%i) in (8) { kernel.store %x, %y[0, %i] : memref<8x8xf32> }
    // expected-error @below {{so the 'kernel.parallel' beside it would not run}}
    kernel.parallel (%i) in (8) {} {cpu.tiles}
  }
  kernel.launch {
    // expected-error @below {{but its points are tiles}}
    kernel.parallel (%tile) in (8) {
      kernel.parallel (%i) in (8) { kernel.store %x, %y[%tile, %i] : memref<8x8xf32> }
    } {cpu.lanes = array<i64: 4>, cpu.tiles}
  }
  kernel.launch {
    kernel.parallel (%tile) in (8) {
      // expected-error @below {{cpu.once_per = 0 : i64, but depends on 1 of the 1 tile loops}}
      kernel.parallel (%i) in (8) { kernel.store %x, %y[%tile, %i] : memref<8x8xf32> } {cpu.once_per = 0}
    } {cpu.tiles}
  }
  return
}

func.func @conflicting_lanes(%zero: f32, %x: memref<8x8xf32>, %y: memref<8xf32>) {
  kernel.launch {
    kernel.parallel (%i) in (8) {
      // expected-error @below {{another loop around its body has lanes}}
      %sum = kernel.reduce <add> %zero : f32 (%k) in (8) {
        %value = kernel.load %x[%i, %k] : memref<8x8xf32>
        kernel.yield %value : f32
      } {cpu.lanes = array<i64: 4>}
      kernel.store %sum, %y[%i] : memref<8xf32>
    } {cpu.lanes = array<i64: 4>}
  }
  kernel.launch {
    kernel.parallel () in () {
      // expected-error @below {{its iterations run in order}}
      kernel.sequence (%i) in (7) {
        %value = kernel.load %y[%i] : memref<8xf32>
        kernel.store %value, %y[%i + 1] : memref<8xf32>
      } {cpu.lanes = array<i64: 4>}
    }
  }
  return
}
