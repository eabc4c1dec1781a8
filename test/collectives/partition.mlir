// RUN: %mpirun -n 4 hlo-run %s --test

// Both steps can be printed and resumed.
// RUN: mlir-hlo-opt %s --hlo-propagate-shardings -o %t.sharded
// RUN: FileCheck %s --check-prefix=SHARDED < %t.sharded
// RUN: mlir-hlo-opt %t.sharded --hlo-split-shards -o %t.split
// RUN: FileCheck %s --implicit-check-not=mhlo.all_ --implicit-check-not=mhlo.reduce_scatter < %t.split
// RUN: %mpirun -n 4 hlo-run %t.split --test

// RUN: mlir-hlo-opt %s --hlo-split-shards --remarks-filter=hlo-fast-path -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

sdy.mesh @mesh = <["x"=2, "y"=2]>

// A split contraction whose result is split too needs half an all_reduce.
// SHARDED-LABEL: @product
// SHARDED: stablehlo.dot_general {{.*}}[<@mesh, [{"x"}, {"y"}]>]
// CHECK-LABEL: @product
// CHECK: stablehlo.dot_general {{.*}} (tensor<1x1xi32>, tensor<1x2xi32>) -> tensor<1x2xi32>
// CHECK: mhlo.reduce_scatter
func.func @product(%a: tensor<2x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}]>},
                   %b: tensor<2x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {}]>})
    -> (tensor<2x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}]>})
    attributes {hlo.inputs = ["1,2,3,4", "1,10,100,1000"], hlo.expect = ["201,2010,403,4030"]} {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

// Five elements make shards of two, and the last rank has only padding.
// CHECK-LABEL: @uneven
// CHECK-SAME: tensor<2xi32>
// CHECK: mhlo.all_reduce
func.func @uneven(%x: tensor<5xi32> {mhlo.sharding = "{devices=[4]<=[4]}"}) -> (tensor<5xi32>, tensor<i32>)
    attributes {hlo.inputs = ["1,2,3,4,5"], hlo.expect = ["1,3,5,7,9", "25"]} {
  %iota = stablehlo.iota dim = 0 : tensor<5xi32>
  %odd = stablehlo.add %x, %iota : tensor<5xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %sum = stablehlo.reduce(%odd init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<5xi32>, tensor<i32>) -> tensor<i32>
  return %odd, %sum : tensor<5xi32>, tensor<i32>
}

// CHECK-LABEL: @rows_to_columns
// CHECK: mhlo.all_to_all
func.func @rows_to_columns(%x: tensor<2x2xi32> {mhlo.sharding = "{devices=[2,1,2]0,2,1,3 last_tile_dim_replicate}"})
    -> tensor<2x2xi32> attributes {hlo.inputs = ["1,2,3,4"], hlo.expect = ["1,2,3,4"]} {
  %0 = stablehlo.custom_call @Sharding(%x) {mhlo.sharding = "{devices=[1,2,2]<=[2,2]T(1,0) last_tile_dim_replicate}"}
      : (tensor<2x2xi32>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

// The carry stays split, and so does the body of a shard_map along "y".
// CHECK-LABEL: @loop
// CHECK: stablehlo.while({{.*}}) : tensor<i32>, tensor<1xi32>
// CHECK: stablehlo.add {{.*}} : tensor<1xi32>
func.func @loop(%x: tensor<4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x", "y"}]>}) -> tensor<4xi32>
    attributes {hlo.inputs = ["1,2,3,4"], hlo.expect = ["1,5,3,7"]} {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %0:2 = stablehlo.while(%i = %zero, %carry = %x) : tensor<i32>, tensor<4xi32> cond {
    %more = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = sdy.manual_computation(%carry) in_shardings=[<@mesh, [{"x", ?}]>] out_shardings=[<@mesh, [{"x", ?}]>]
        manual_axes={"x"} (%half: tensor<2xi32>) {
      %iota = stablehlo.iota dim = 0 : tensor<2xi32>
      %sum = stablehlo.add %half, %iota : tensor<2xi32>
      sdy.return %sum : tensor<2xi32>
    } : (tensor<4xi32>) -> tensor<4xi32>
    %count = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %count, %next : tensor<i32>, tensor<4xi32>
  }
  return %0#1 : tensor<4xi32>
}

// Only the rows that are looked up travel. An index beyond the table is clamped.
// CHECK-LABEL: @lookup
// CHECK: mhlo.all_reduce
func.func @lookup(%table: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y", "x"}]>}, %rows: tensor<3x1xi32>)
    -> tensor<3xf32> attributes {hlo.inputs = ["0,1,2,3,4,5,6,7", "5,99,2"], hlo.expect = ["5,7,2"]} {
  %0 = "stablehlo.gather"(%table, %rows) {slice_sizes = array<i64: 1>,
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
      : (tensor<8xf32>, tensor<3x1xi32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @no_rule
// CHECK: mhlo.all_gather
func.func @no_rule(%x: tensor<2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}]>}) -> tensor<1x2xi32>
    attributes {hlo.inputs = ["1,2"], hlo.expect = ["1,2"]} {
  // REMARK: partition.mlir:[[@LINE+1]]:{{.*}}stablehlo.broadcast has no sharding rule
  %0 = stablehlo.broadcast %x, sizes = [1] : (tensor<2xi32>) -> tensor<1x2xi32>
  return %0 : tensor<1x2xi32>
}
