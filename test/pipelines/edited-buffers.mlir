// RUN: mlir-hlo-opt %s --hlo-to-cpu --split-input-file --verify-diagnostics -o /dev/null
// RUN: mlir-hlo-opt %s --hlo-emit-cpu-kernels --split-input-file --verify-diagnostics -o /dev/null

func.func @view_past_arena() -> f32 {
  %arena = memref.alloc() : memref<64xi8>
  %c32 = arith.constant 32 : index
  // expected-error @below {{covers bytes [32, 96) of a buffer of 64 bytes}}
  %view = memref.view %arena[%c32][] : memref<64xi8> to memref<16xf32>
  %value = memref.load %view[%c32] : memref<16xf32>
  return %value : f32
}

// -----

func.func @cast_past_buffer(%x: memref<2x3xf32>) -> memref<8xf32> {
  // expected-error @below {{covers 8 elements, but 'memref<2x3xf32>' has 6}}
  %flat = memref.reinterpret_cast %x to offset: [0], sizes: [8], strides: [1] : memref<2x3xf32> to memref<8xf32>
  return %flat : memref<8xf32>
}

// -----

func.func @reversed_load_before_start(%x: memref<8xf32>, %y: memref<8xf32>) {
  kernel.launch {
    kernel.parallel (%i) in (8) {
      // expected-error @below {{'kernel.load' reaches element -1 of 'memref<8xf32>'}}
      %value = kernel.load %x[6 - %i] : memref<8xf32>
      kernel.store %value, %y[%i] : memref<8xf32>
    }
  }
  return
}

// -----

func.func @unequal_shared_loops() {
  kernel.launch {
    kernel.parallel (%i) in (8) {} {shared = array<i64: 0>}
    // expected-error @below {{shares loops of extents [4], but the one before shares [8]}}
    kernel.parallel (%i, %j) in (8, 4) {} {shared = array<i64: 1>}
  }
  return
}

// -----

func.func @overlap_within_launch(%x: memref<16xf32>) {
  %arena = memref.alloc() : memref<128xi8>
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  // expected-error @below {{this view of bytes [0, 64) is overwritten through the view of bytes [32, 96)}}
  %first = memref.view %arena[%c0][] : memref<128xi8> to memref<16xf32>
  // expected-note @below {{the other view}}
  %second = memref.view %arena[%c32][] : memref<128xi8> to memref<16xf32>
  memref.copy %x, %first : memref<16xf32> to memref<16xf32>
  // expected-note @below {{still used here}}
  kernel.launch {
    kernel.parallel (%i) in (16) {
      %value = kernel.load %first[%i] : memref<16xf32>
      kernel.store %value, %second[%i] : memref<16xf32>
    }
  }
  return
}

// -----

func.func @overlap_between_iterations(%x: memref<16xf32>, %y: memref<16xf32>, %count: index) {
  %arena = memref.alloc() : memref<64xi8>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @below {{is overwritten through the view of bytes [0, 64)}}
  %invariant = memref.view %arena[%c0][] : memref<64xi8> to memref<16xf32>
  // expected-note @below {{the other view}}
  %temporary = memref.view %arena[%c0][] : memref<64xi8> to memref<16xf32>
  memref.copy %x, %invariant : memref<16xf32> to memref<16xf32>
  scf.for %step = %c0 to %count step %c1 {
    // expected-note @below {{still used here}}
    kernel.launch {
      kernel.parallel (%i) in (16) {
        %value = kernel.load %invariant[%i] : memref<16xf32>
        kernel.store %value, %y[%i] : memref<16xf32>
      }
    }
    memref.copy %y, %temporary : memref<16xf32> to memref<16xf32>
  }
  return
}
