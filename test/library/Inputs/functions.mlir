// The functions that bound-function.mlir calls.

// On buffers, with a kernel of its own and two settings.
func.func @scale_rows(%x: memref<?x?xf32>, %y: memref<?x?xf32>, %factor: f32, %step: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x?xf32>
  %columns = memref.dim %x, %c1 : memref<?x?xf32>
  gpu.launch blocks(%i, %by, %bz) in (%gx = %rows, %gy = %c1, %gz = %c1)
             threads(%j, %ty, %tz) in (%sx = %columns, %sy = %c1, %sz = %c1) {
    %element = memref.load %x[%i, %j] : memref<?x?xf32>
    %scaled = arith.mulf %element, %factor : f32
    %row = arith.index_cast %i : index to i32
    %integer = arith.muli %row, %step : i32
    %offset = arith.sitofp %integer : i32 to f32
    %sum = arith.addf %scaled, %offset : f32
    memref.store %sum, %y[%i, %j] : memref<?x?xf32>
    gpu.terminator
  }
  return
}

// On tensors, with a callee whose name the program also has.
func.func @sum_and_difference(%x: tensor<3xui8>, %y: tensor<3xui8>) -> (tensor<3xui8>, tensor<3xui8>) {
  %sum = call @combine(%x, %y) : (tensor<3xui8>, tensor<3xui8>) -> tensor<3xui8>
  %difference = stablehlo.subtract %x, %y : tensor<3xui8>
  return %sum, %difference : tensor<3xui8>, tensor<3xui8>
}
func.func @combine(%x: tensor<3xui8>, %y: tensor<3xui8>) -> tensor<3xui8> {
  %sum = stablehlo.add %x, %y : tensor<3xui8>
  return %sum : tensor<3xui8>
}

// Linalg on buffers.
func.func @product(%a: memref<2x3xf32>, %b: memref<3x2xf32>, %c: memref<2x2xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<2x2xf32>)
  linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<3x2xf32>) outs(%c : memref<2x2xf32>)
  return
}
