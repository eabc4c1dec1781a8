// The idioms of GoMLX, onnx-mlir, Reactant and tt-xla.

// RUN: hlo-run %s --test --verify-passes
// RUN: hlo-run %s --test --target=rocdl-emu --chip=gfx942
// RUN: %vulkan hlo-run %s --test --target=vulkan
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg --emit-bytecode | hlo-run - --test

module attributes {vendor.meshes = #vendor.meshes<[<"mesh" = 1x1>]>,
    llvm.target_triple = "s390x-ibm-zos", "onnx-mlir.symbol-postfix" = "model"} {

"onnx.EntryPoint"() {func = @attributes} : () -> ()

func.func @attributes(%x: tensor<2xf32> {vendor.role = #vendor.role<input>})
    -> (tensor<2xf32> {vendor.type = !vendor.buffer<2>}) attributes {
    vendor.effects = [#vendor<effect read>], hlo.inputs = ["1,-2"], hlo.expect = ["-1,2"]} {
  %0 = stablehlo.custom_call @tt.mark_argument(%x) {api_version = 0 : i32} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = stablehlo.negate %0 {vendor.finite = [#vendor<guaranteed YES>]} : tensor<2xf32> loc(fused<#vendor.scope<1>>["x"])
  return %1 : tensor<2xf32>
}

func.func private @square(%x: tensor<2xui32>) -> tensor<2xui32> {
  %0 = stablehlo.multiply %x, %x : tensor<2xui32>
  stablehlo.return %0 : tensor<2xui32>
}

func.func @stablehlo_return(%x: tensor<2xui32>) -> (tensor<2xui32>, tensor<2xui32>) attributes {
    hlo.inputs = ["2,3"], hlo.expect = ["4,9", "2,3"]} {
  %0 = func.call @square(%x) : (tensor<2xui32>) -> tensor<2xui32>
  "stablehlo.return"(%0, %x) : (tensor<2xui32>, tensor<2xui32>) -> ()
}

func.func @flatten(%x: tensor<2x?x2xi32>) -> tensor<?x2xi32> attributes {
    hlo.inputs = ["2x2x2xi32=1,2,3,4,5,6,7,8"], hlo.expect = ["4x2xi32=1,2,3,4,5,6,7,8"]} {
  %two = arith.constant 2 : index
  %shape = shape.shape_of %x : tensor<2x?x2xi32> -> tensor<3xindex>
  %count = shape.num_elements %shape : tensor<3xindex> -> index
  %columns = shape.get_extent %shape, %two : tensor<3xindex>, index -> index
  %rows = shape.div %count, %columns : index, index -> index
  %extents = shape.from_extents %rows, %columns : index, index
  %tensor = shape.to_extent_tensor %extents : !shape.shape -> tensor<2xindex>
  %0 = stablehlo.dynamic_reshape %x, %tensor : (tensor<2x?x2xi32>, tensor<2xindex>) -> tensor<?x2xi32>
  return %0 : tensor<?x2xi32>
}

func.func @shape_types(%x: tensor<?x?xi32>, %y: tensor<2xi32>) -> tensor<9xi64> attributes {
    hlo.inputs = ["3x1xi32=0", "2,5"], hlo.expect = ["3,5, 2,1, 3,5, 1, 6,4"]} {
  %one = shape.const_size 1
  %a = shape.shape_of %x : tensor<?x?xi32> -> !shape.shape
  %b = shape.value_as_shape %y : tensor<2xi32> -> !shape.shape
  %row = shape.const_shape [5] : !shape.shape
  %max = shape.max %a, %b : !shape.shape, !shape.shape -> !shape.shape
  %min = shape.min %a, %b : !shape.shape, !shape.shape -> !shape.shape
  %broadcast = shape.broadcast %a, %row : !shape.shape, !shape.shape -> !shape.shape
  %same = shape.meet %broadcast, %max : !shape.shape, !shape.shape -> !shape.shape
  %head, %tail = "shape.split_at"(%a, %one) : (!shape.shape, !shape.size) -> (!shape.shape, !shape.shape)
  %count = shape.num_elements %a : !shape.shape -> !shape.size
  %rank = shape.rank %a : !shape.shape -> !shape.size
  %product = shape.mul %count, %rank : !shape.size, !shape.size -> !shape.size
  %sum = shape.add %count, %one : !shape.size, !shape.size -> !shape.size
  %index = shape.size_to_index %sum : !shape.size
  %sizes = shape.from_extents %product, %index : !shape.size, index
  %0 = shape.concat %max, %min : !shape.shape, !shape.shape -> !shape.shape
  %1 = shape.concat %0, %same : !shape.shape, !shape.shape -> !shape.shape
  %2 = shape.concat %1, %tail : !shape.shape, !shape.shape -> !shape.shape
  %3 = shape.concat %2, %sizes : !shape.shape, !shape.shape -> !shape.shape
  %4 = shape.to_extent_tensor %3 : !shape.shape -> tensor<9xindex>
  %5 = arith.index_cast %4 : tensor<9xindex> to tensor<9xi64>
  return %5 : tensor<9xi64>
}

sdy.mesh @mesh = <["x"=2, "y"=2]>

func.func @after_shardy(%x: tensor<2x2xf32>) -> tensor<2x2xf32> attributes {
    hlo.inputs = ["1,2,3,4"], hlo.expect = ["1,0.5,0.5,4"]} {
  %half = sdy.constant {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"x"}, {}]>]>} dense<0.5> : tensor<2x2xf32>
  %mask = sdy.constant dense<"0x01000001"> : tensor<2x2xi1>
  %0 = sdy.all_slice [{"x"}, {}] %x out_sharding=<@mesh, [{"x"}, {}]> : tensor<2x2xf32>
  %1 = stablehlo.select %mask, %0, %half : tensor<2x2xi1>, tensor<2x2xf32>
  %2 = sdy.data_flow_edge %1 sharding=<@mesh, [{"x"}, {}]> : tensor<2x2xf32>
  %3 = sdy.all_to_all [{"x"}: 0->1] %2 out_sharding=<@mesh, [{}, {"x"}]> : tensor<2x2xf32>
  %4 = sdy.collective_permute %3 out_sharding=<@mesh, [{}, {"y"}]> : tensor<2x2xf32>
  %5 = sdy.all_reduce {"x"} %4 out_sharding=<@mesh, [{}, {"y"}]> : tensor<2x2xf32>
  %6 = sdy.reduce_scatter [{"x"}, {}] %5 out_sharding=<@mesh, [{"x"}, {"y"}]> : tensor<2x2xf32>
  %7 = sdy.all_gather [{"x"}, {"y"}] %6 out_sharding=<@mesh, [{}, {}]> : tensor<2x2xf32>
  return %7 : tensor<2x2xf32>
}

}
