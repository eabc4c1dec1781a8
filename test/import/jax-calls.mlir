// JAX's custom calls that stand for other ops.

// RUN: hlo-run %s --test --verify-passes

func.func @pinned_loop(%x: tensor<2xf32>) -> tensor<2xf32> attributes {
    hlo.inputs = ["1,-3"], hlo.expect = ["4,-12"]} {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %pinned = stablehlo.custom_call @Pin(%x) : (tensor<2xf32>) -> memref<2xf32>
  %loop:2 = stablehlo.while(%i = %zero, %buffer = %pinned) : tensor<i32>, memref<2xf32>
  cond {
    %0 = stablehlo.compare LE, %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %0 : tensor<i1>
  } do {
    %0 = stablehlo.add %i, %one : tensor<i32>
    %1 = func.call @double(%buffer) : (memref<2xf32>) -> memref<2xf32>
    stablehlo.return %0, %1 : tensor<i32>, memref<2xf32>
  }
  %result = stablehlo.custom_call @Unpin(%loop#1) : (memref<2xf32>) -> tensor<2xf32>
  return %result : tensor<2xf32>
}

func.func private @double(%buffer: memref<2xf32>) -> memref<2xf32> {
  %0 = stablehlo.custom_call @Unpin(%buffer) : (memref<2xf32>) -> tensor<2xf32>
  %1 = stablehlo.add %0, %0 : tensor<2xf32>
  %2 = stablehlo.custom_call @Pin(%1) : (tensor<2xf32>) -> memref<2xf32>
  return %2 : memref<2xf32>
}

func.func @created_buffer() -> tensor<2xi32> attributes {hlo.expect = ["0,0"]} {
  %0 = stablehlo.custom_call @CreateBuffer() : () -> memref<2xi32, 1 : i32>
  %1 = stablehlo.custom_call @Unpin(%0) : (memref<2xi32, 1 : i32>) -> tensor<2xi32>
  return %1 : tensor<2xi32>
}
