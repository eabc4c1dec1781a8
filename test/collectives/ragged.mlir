// JAX's ragged_all_to_all.

// RUN: split-file %s %t
// DEFINE: %{pair} = %mpirun -n 2 hlo-run %t/pair.mlir --input=6x2xf32=1,2,3,4,5,6,7,8,9,10,11,12 --input=8x2xf32=-1 \
// DEFINE:   --input=4xi32=0,1,0,2 --input=4xi32=1,2,2,0 --input=4xi32=3,1,0,99

// RUN: %{pair} --input=4xi32=1,2,2,0 --expect=8x2xf32=7,8,9,10,-1,-1,1,2,-1,-1,3,4,5,6,-1,-1
// RUN: not %{pair} --input=4xi32=1,1,2,0 2>&1 | FileCheck %s --check-prefix=SIZES
// SIZES: recv_sizes[1] of ragged_all_to_all is 1, but the sender's send_sizes has 2

// DEFINE: %{single} = hlo-run %t/single.mlir --input=3xui8=1,2,3 --input=4xui8=0 --input=2xi64=2,0 --input=2xui32=1,2
// RUN: %{single} --input=2xi64=0,2 --expect=4xui8=3,0,1,2
// RUN: not %{single} --input=2xi64=0,3 2>&1 | FileCheck %s --check-prefix=BOUNDS
// BOUNDS: slice 1 of ragged_all_to_all has 2 rows from offset 3, but the output has 4 rows

//--- pair.mlir
sdy.mesh @mesh = <["x"=2]>
func.func @main(%0: tensor<6x2xf32>, %1: tensor<8x2xf32>, %2: tensor<4xi32>, %3: tensor<4xi32>, %4: tensor<4xi32>, %5: tensor<4xi32>)
    -> tensor<8x2xf32> {
  %all = sdy.manual_computation(%0, %1, %2, %3, %4, %5)
      in_shardings=[<@mesh, [{"x"}, {}]>, <@mesh, [{"x"}, {}]>, <@mesh, [{"x"}]>, <@mesh, [{"x"}]>, <@mesh, [{"x"}]>, <@mesh, [{"x"}]>]
      out_shardings=[<@mesh, [{"x"}, {}]>] manual_axes={"x"}
      (%operand: tensor<3x2xf32>, %output: tensor<4x2xf32>, %a: tensor<2xi32>, %b: tensor<2xi32>, %c: tensor<2xi32>, %d: tensor<2xi32>) {
    %result = stablehlo.custom_call @ragged_all_to_all(%operand, %output, %a, %b, %c, %d)
        {api_version = 4 : i32, backend_config = {channel_id = 1, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}}
        : (tensor<3x2xf32>, tensor<4x2xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<4x2xf32>
    sdy.return %result : tensor<4x2xf32>
  } : (tensor<6x2xf32>, tensor<8x2xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<8x2xf32>
  return %all : tensor<8x2xf32>
}

//--- single.mlir
func.func @main(%operand: tensor<3xui8>, %output: tensor<4xui8>, %from: tensor<2xi64>, %sizes: tensor<2xui32>, %to: tensor<2xi64>)
    -> tensor<4xui8> {
  %result = stablehlo.custom_call @ragged_all_to_all(%operand, %output, %from, %sizes, %to, %sizes)
      {api_version = 4 : i32, backend_config = {replica_groups = dense<0> : tensor<1x1xi64>}}
      : (tensor<3xui8>, tensor<4xui8>, tensor<2xi64>, tensor<2xui32>, tensor<2xi64>, tensor<2xui32>) -> tensor<4xui8>
  return %result : tensor<4xui8>
}
