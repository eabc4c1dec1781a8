// The schedules, on extents that only the run knows.

// DEFINE: %{run} = hlo-run %s --test --baseline-target=cpu --rtol=1e-4 --atol=1e-4
// RUN: %{run} --target=rocdl-emu --chip=gfx942
// RUN: %{run} --target=rocdl-emu --chip=gfx1100
// RUN: %{run} --target=nvvm-emu --chip=sm_80
// RUN: %vulkan %{run} --target=vulkan 2>&1 | FileCheck %s --implicit-check-not=Validation
// CHECK: functions passed

// RUN: hlo-run %s --function=dot --input=2xi32=70,45 --input=2xi32=45,130 --target=rocdl-emu --report \
// RUN:   | FileCheck %s --check-prefix=TILED
// TILED: total
// TILED: matrix cores {{9[0-9]|100}}.

// Numbers from 0 to 10, with no pattern along either axis.
func.func private @integers(%shape: tensor<2xi32>) -> tensor<?x?xi32> {
  %i = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<2xi32>) -> tensor<?x?xi32>
  %j = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi32>) -> tensor<?x?xi32>
  %0 = "stablehlo.map"(%i, %j) <{dimensions = array<i64: 0, 1>}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %prime = stablehlo.constant dense<8191> : tensor<i32>
    %eleven = stablehlo.constant dense<11> : tensor<i32>
    %1 = stablehlo.multiply %a, %eleven : tensor<i32>
    %2 = stablehlo.add %1, %b : tensor<i32>
    %3 = stablehlo.remainder %2, %prime : tensor<i32>
    %4 = stablehlo.multiply %3, %3 : tensor<i32>
    %5 = stablehlo.remainder %4, %prime : tensor<i32>
    %6 = stablehlo.remainder %5, %eleven : tensor<i32>
    stablehlo.return %6 : tensor<i32>
  }) : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  %held = stablehlo.optimization_barrier %0 : tensor<?x?xi32>
  return %held : tensor<?x?xi32>
}

func.func @dot(%left: tensor<2xi32>, %right: tensor<2xi32>) -> tensor<?x?xf32>
    attributes {hlo.inputs = ["70,45", "45,130"]} {
  %0 = call @integers(%left) : (tensor<2xi32>) -> tensor<?x?xi32>
  %1 = call @integers(%right) : (tensor<2xi32>) -> tensor<?x?xi32>
  %x = stablehlo.convert %0 : (tensor<?x?xi32>) -> tensor<?x?xf32>
  %w = stablehlo.convert %1 : (tensor<?x?xi32>) -> tensor<?x?xf32>
  %2 = stablehlo.dot %x, %w : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}

func.func @empty_sums(%left: tensor<2xi32>, %right: tensor<2xi32>) -> tensor<?x?xf32>
    attributes {hlo.inputs = ["3,0", "0,2"]} {
  %0 = call @dot(%left, %right) : (tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

func.func @no_rows(%left: tensor<2xi32>, %right: tensor<2xi32>) -> tensor<?x?xf32>
    attributes {hlo.inputs = ["0,5", "5,2"]} {
  %0 = call @dot(%left, %right) : (tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

func.func @transpose(%shape: tensor<2xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>)
    attributes {hlo.inputs = ["37,50"]} {
  %x = call @integers(%shape) : (tensor<2xi32>) -> tensor<?x?xi32>
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<?x?xi32>) -> tensor<?x?xi32>
  return %x, %0 : tensor<?x?xi32>, tensor<?x?xi32>
}

// More steps than lavapipe lets one thread take.
func.func @sums(%shape: tensor<2xi32>) -> (tensor<?xi32>, tensor<?xi32>, tensor<i32>)
    attributes {hlo.inputs = ["2,70001"]} {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %x = call @integers(%shape) : (tensor<2xi32>) -> tensor<?x?xi32>
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<?x?xi32>, tensor<i32>) -> tensor<?xi32>
  %1 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<?x?xi32>, tensor<i32>) -> tensor<?xi32>
  %2 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<?x?xi32>, tensor<i32>) -> tensor<i32>
  return %0, %1, %2 : tensor<?xi32>, tensor<?xi32>, tensor<i32>
}

func.func @sort(%shape: tensor<2xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>)
    attributes {hlo.inputs = ["2,9001"]} {
  %x = call @integers(%shape) : (tensor<2xi32>) -> tensor<?x?xi32>
  %at = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi32>) -> tensor<?x?xi32>
  %0:2 = "stablehlo.sort"(%x, %at) <{dimension = 1 : i64, is_stable = true}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>, %i: tensor<i32>, %j: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<?x?xi32>, tensor<?x?xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>)
  return %0#0, %0#1 : tensor<?x?xi32>, tensor<?x?xi32>
}

func.func @top_k(%shape: tensor<2xi32>) -> tensor<?x3xi32> attributes {hlo.inputs = ["5,40"]} {
  %x = call @integers(%shape) : (tensor<2xi32>) -> tensor<?x?xi32>
  %values, %at = mhlo.topk(%x, k = 3) : tensor<?x?xi32> -> (tensor<?x3xi32>, tensor<?x3xi32>)
  return %at : tensor<?x3xi32>
}

// Each row of indices is a batch. Only in order do the updates give the
// baseline's result.
func.func @scatter(%shape: tensor<2xi32>, %x: tensor<2x9xi32>) -> tensor<2x9xi32>
    attributes {hlo.inputs = ["2,70001", "0"]} {
  %0 = call @integers(%shape) : (tensor<2xi32>) -> tensor<?x?xi32>
  %at = tensor.cast %0 : tensor<?x?xi32> to tensor<2x?xi32>
  %1 = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi32>) -> tensor<2x?xi32>
  %2 = "stablehlo.scatter"(%x, %at, %1) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>}> ({
  ^bb0(%old: tensor<i32>, %update: tensor<i32>):
    %next = stablehlo.subtract %update, %old : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }) : (tensor<2x9xi32>, tensor<2x?xi32>, tensor<2x?xi32>) -> tensor<2x9xi32>
  return %2 : tensor<2x9xi32>
}

func.func @centered_rows(%shape: tensor<2xi32>) -> tensor<?x100xi32> attributes {hlo.inputs = ["7,100"]} {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = call @integers(%shape) : (tensor<2xi32>) -> tensor<?x?xi32>
  %x = tensor.cast %0 : tensor<?x?xi32> to tensor<?x100xi32>
  %squares = stablehlo.multiply %x, %x : tensor<?x100xi32>
  %sums = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<?x100xi32>, tensor<i32>) -> tensor<?xi32>
  %own = shape.shape_of %x : tensor<?x100xi32> -> tensor<2xindex>
  %1 = stablehlo.dynamic_broadcast_in_dim %sums, %own, dims = [0] : (tensor<?xi32>, tensor<2xindex>) -> tensor<?x100xi32>
  %2 = stablehlo.subtract %squares, %1 : tensor<?x100xi32>
  return %2 : tensor<?x100xi32>
}
