// A kernel in a module whose name the pipeline also uses.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @reverse(%x: memref<4xf32>, %y: memref<4xf32>) kernel {
      %i = gpu.thread_id x
      %j = affine.apply affine_map<(i) -> (3 - i)>(%i)
      %element = memref.load %x[%i] : memref<4xf32>
      memref.store %element, %y[%j] : memref<4xf32>
      gpu.return
    }
  }
  func.func @reverse(%x: memref<4xf32>, %y: memref<4xf32>) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    gpu.launch_func @kernels::@reverse blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
        args(%x : memref<4xf32>, %y : memref<4xf32>)
    return
  }
}
