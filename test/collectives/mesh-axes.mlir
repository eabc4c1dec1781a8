// Groups that are given as the axes of a mesh, of which the first varies slowest.

// RUN: %mpirun -n 4 hlo-run %s --input=4xi32=0,1,2,3 | FileCheck %s
// CHECK:      8xi32=0,2,1,3,0,2,1,3
// CHECK-NEXT: 16xi32=0,2,1,3,0,2,1,3,0,2,1,3,0,2,1,3

sdy.mesh @mesh = <["a"=2, "b"=2]>

func.func @main(%whole: tensor<4xi32>) -> (tensor<8xi32>, tensor<16xi32>) {
  %all:2 = sdy.manual_computation(%whole) in_shardings=[<@mesh, [{"a", "b"}]>]
      out_shardings=[<@mesh, [{"a", "b"}]>, <@mesh, [{"a", "b"}]>] manual_axes={"a", "b"} (%x: tensor<1xi32>) {
    %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 0,
        replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "a">]>,
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids} : (tensor<1xi32>) -> tensor<2xi32>
    %1 = "stablehlo.all_gather"(%x) {all_gather_dim = 0,
        replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh,
            axes = [#stablehlo.axis_ref<name = "b">, #stablehlo.axis_ref<name = "a">]>,
        channel_handle = #stablehlo.channel_handle<handle = 2, type = 1>, use_global_device_ids} : (tensor<1xi32>) -> tensor<4xi32>
    sdy.return %0, %1 : tensor<2xi32>, tensor<4xi32>
  } : (tensor<4xi32>) -> (tensor<8xi32>, tensor<16xi32>)
  return %all#0, %all#1 : tensor<8xi32>, tensor<16xi32>
}
