// JAX's custom calls that start and finish a collective.

// RUN: %mpirun -n 2 hlo-run %s --input=4xi32=1,2,30,40 | FileCheck %s
// CHECK:      8xi32=1,2,30,40,1,2,30,40
// CHECK-NEXT: 4xi32=31,42,31,42
// CHECK-NEXT: 2xi32=31,42
// CHECK-NEXT: 4xi32=1,30,2,40
// CHECK-NEXT: 4xi32=0,0,1,2

sdy.mesh @mesh = <["a"=2]>

func.func private @add(%x: tensor<i32>, %y: tensor<i32>) -> tensor<i32> {
  %0 = stablehlo.add %x, %y : tensor<i32>
  return %0 : tensor<i32>
}

func.func @main(%whole: tensor<4xi32>) -> (tensor<8xi32>, tensor<4xi32>, tensor<2xi32>, tensor<4xi32>, tensor<4xi32>) {
  %all:5 = sdy.manual_computation(%whole) in_shardings=[<@mesh, [{"a"}]>]
      out_shardings=[<@mesh, [{"a"}]>, <@mesh, [{"a"}]>, <@mesh, [{"a"}]>, <@mesh, [{"a"}]>, <@mesh, [{"a"}]>]
      manual_axes={"a"} (%x: tensor<2xi32>) {
    %started = stablehlo.custom_call @"all-gather-start"(%x) {mhlo.frontend_attributes = {async_collective_config =
        "{\"all_gather_dimension\": 0, \"replica_groups\": [[0, 1]], \"use_global_device_ids\": true, \"channel_id\": 1}"}}
        : (tensor<2xi32>) -> tensor<4xi32>
    %0 = stablehlo.custom_call @"all-gather-done"(%started) : (tensor<4xi32>) -> tensor<4xi32>
    %1 = stablehlo.custom_call @"all-reduce-start"(%x) {called_computations = [@add],
        mhlo.frontend_attributes = {async_collective_config =
        "{\"replica_groups\": [[0, 1]], \"use_global_device_ids\": true, \"channel_id\": 1}"}}
        : (tensor<2xi32>) -> tensor<2xi32>
    %2 = stablehlo.custom_call @"reduce-scatter-start"(%x) {called_computations = [@add],
        mhlo.frontend_attributes = {async_collective_config =
        "{\"scatter_dimension\": 0, \"replica_groups\": [[0, 1]], \"tiled\": true, \"use_global_device_ids\": true, \"channel_id\": 1}"}}
        : (tensor<2xi32>) -> tensor<1xi32>
    %3 = stablehlo.custom_call @"all-to-all-start"(%x) {mhlo.frontend_attributes = {async_collective_config =
        "{\"split_dimension\": 0, \"concat_dimension\": 0, \"split_count\": 2, \"replica_groups\": [[0, 1]], \"channel_id\": 1}"}}
        : (tensor<2xi32>) -> tensor<2xi32>
    %4 = stablehlo.custom_call @"collective-permute-start"(%x) {mhlo.frontend_attributes = {async_collective_config =
        "{\"permutation\": [[0, 1]], \"channel_id\": 1}"}} : (tensor<2xi32>) -> tensor<2xi32>
    sdy.return %0, %1, %2, %3, %4 : tensor<4xi32>, tensor<2xi32>, tensor<1xi32>, tensor<2xi32>, tensor<2xi32>
  } : (tensor<4xi32>) -> (tensor<8xi32>, tensor<4xi32>, tensor<2xi32>, tensor<4xi32>, tensor<4xi32>)
  return %all#0, %all#1, %all#2, %all#3, %all#4 : tensor<8xi32>, tensor<4xi32>, tensor<2xi32>, tensor<4xi32>, tensor<4xi32>
}
