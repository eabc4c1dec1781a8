// Rows that are unrolled side by side keep separate totals between the blocks
// of a long scan.
// RUN: hlo-run %s --input=3x1xf32=1,2,3 --expect=3xf32=1001,2002,3003 --rtol=0

func.func @main(%x: memref<3x1xf32>) -> memref<3xf32> {
  %sums = memref.alloc() : memref<3x1001xf32>
  %last = memref.alloc() : memref<3xf32>
  kernel.launch {
    kernel.parallel (%i) in (3) {
      kernel.sequence (%j) in (1001) {
        %value = kernel.load %x[%i, 0] : memref<3x1xf32>
        %sum = kernel.prefix <add> %value : f32
        kernel.store %sum, %sums[%i, %j] : memref<3x1001xf32>
      } {cpu.lanes = array<i64: 4>}
    } {cpu.unroll = array<i64: 2>}
  }
  kernel.launch {
    kernel.parallel (%i) in (3) {
      %sum = kernel.load %sums[%i, 1000] : memref<3x1001xf32>
      kernel.store %sum, %last[%i] : memref<3xf32>
    }
  }
  memref.dealloc %sums : memref<3x1001xf32>
  return %last : memref<3xf32>
}
