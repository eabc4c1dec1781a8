// Each function takes one schedule, at sizes that leave partial tiles.

// DEFINE: %{run} = hlo-run %s --test --baseline-target=cpu --rtol=1e-4 --atol=1e-4
// RUN: %{run} --target=rocdl-emu --chip=gfx942
// RUN: %{run} --target=rocdl-emu --chip=gfx1100
// RUN: %{run} --target=nvvm-emu --chip=sm_80
// RUN: %vulkan %{run} --target=vulkan 2>&1 | FileCheck %s --implicit-check-not=Validation
// CHECK: functions passed

func.func @elementwise(%x: tensor<130x128xf32>, %y: tensor<128xf32>) -> tensor<130x128xf32> {
  %0 = stablehlo.broadcast_in_dim %y, dims = [1] : (tensor<128xf32>) -> tensor<130x128xf32>
  %1 = stablehlo.maximum %x, %0 : tensor<130x128xf32>
  return %1 : tensor<130x128xf32>
}

func.func @transpose(%x: tensor<2x37x50xf32>) -> tensor<2x50x37xf32> {
  %0 = stablehlo.transpose %x, dims = [0, 2, 1] : (tensor<2x37x50xf32>) -> tensor<2x50x37xf32>
  return %0 : tensor<2x50x37xf32>
}

func.func @row_sums(%x: tensor<3x1100xf32>, %init: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1] : (tensor<3x1100xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

func.func @column_maxima(%x: tensor<301x19xi64>, %init: tensor<i64>) -> tensor<19xi64> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.maximum across dimensions = [0] : (tensor<301x19xi64>, tensor<i64>) -> tensor<19xi64>
  return %0 : tensor<19xi64>
}

func.func @softmax(%x: tensor<40x300xf32>) -> tensor<40x300xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.exponential %x : tensor<40x300xf32>
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<40x300xf32>, tensor<f32>) -> tensor<40xf32>
  %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (tensor<40xf32>) -> tensor<40x300xf32>
  %3 = stablehlo.divide %0, %2 : tensor<40x300xf32>
  return %3 : tensor<40x300xf32>
}

func.func @cumulative_sum(%x: tensor<3x2500xi32>) -> tensor<3x2500xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 1, 2500>, padding = dense<[[0, 0], [2499, 0]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) : (tensor<3x2500xi32>, tensor<i32>) -> tensor<3x2500xi32>
  return %0 : tensor<3x2500xi32>
}

func.func @dot_with_bias(%x: tensor<2x45x70xf32>, %w: tensor<2x70x36xf32>, %bias: tensor<36xf32>) -> tensor<2x45x36xf32> {
  %0 = stablehlo.dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x45x70xf32>, tensor<2x70x36xf32>) -> tensor<2x45x36xf32>
  %1 = stablehlo.broadcast_in_dim %bias, dims = [2] : (tensor<36xf32>) -> tensor<2x45x36xf32>
  %2 = stablehlo.add %0, %1 : tensor<2x45x36xf32>
  return %2 : tensor<2x45x36xf32>
}

func.func @padded_convolution(%x: tensor<1x9x9x8xf32>, %w: tensor<3x3x8x20xf32>) -> tensor<1x5x5x20xf32> {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2], pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x9x9x8xf32>, tensor<3x3x8x20xf32>) -> tensor<1x5x5x20xf32>
  return %0 : tensor<1x5x5x20xf32>
}

func.func @dynamic(%x: tensor<?x?xi32>) -> tensor<?x?xi32>
    attributes {hlo.inputs = ["2x3xi32=1,2,3,4,5,6"], hlo.expect = ["3x2xi32=1,4,2,5,3,6"]} {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<?x?xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// Only in order do these updates give the baseline's result.
func.func @scatter(%x: tensor<50x3xi32>, %at: tensor<9001x1xi32>, %new: tensor<9001x3xi32>) -> tensor<50x3xi32> {
  %0 = "stablehlo.scatter"(%x, %at, %new) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<i32>, %update: tensor<i32>):
    %next = stablehlo.subtract %update, %old : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }) : (tensor<50x3xi32>, tensor<9001x1xi32>, tensor<9001x3xi32>) -> tensor<50x3xi32>
  return %0 : tensor<50x3xi32>
}

func.func @sum_in_uneven_parts(%x: tensor<140009xi32>, %init: tensor<i32>) -> tensor<i32> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0] : (tensor<140009xi32>, tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}

func.func @first_maximum(%x: tensor<2x3001xi32>) -> tensor<2xi32> {
  %lowest = stablehlo.constant dense<-2147483648> : tensor<i32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %at = stablehlo.iota dim = 1 : tensor<2x3001xi32>
  %0:2 = stablehlo.reduce(%x init: %lowest), (%at init: %zero) across dimensions = [1] : (tensor<2x3001xi32>, tensor<2x3001xi32>, tensor<i32>, tensor<i32>) -> (tensor<2xi32>, tensor<2xi32>)
  reducer(%a: tensor<i32>, %b: tensor<i32>) (%i: tensor<i32>, %j: tensor<i32>) {
    %keeps = stablehlo.compare GE, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %value = stablehlo.select %keeps, %a, %b : tensor<i1>, tensor<i32>
    %index = stablehlo.select %keeps, %i, %j : tensor<i1>, tensor<i32>
    stablehlo.return %value, %index : tensor<i32>, tensor<i32>
  }
  return %0#1 : tensor<2xi32>
}

func.func @scatter_in_batches(%x: tensor<3x8x2xi32>, %at: tensor<3x1001xi32>, %new: tensor<3x1001x2xi32>) -> tensor<3x8x2xi32> {
  %0 = "stablehlo.scatter"(%x, %at, %new) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>}> ({
  ^bb0(%old: tensor<i32>, %update: tensor<i32>):
    %next = stablehlo.subtract %update, %old : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }) : (tensor<3x8x2xi32>, tensor<3x1001xi32>, tensor<3x1001x2xi32>) -> tensor<3x8x2xi32>
  return %0 : tensor<3x8x2xi32>
}

// The sort shares a kernel with its neighbours, and all of them with the loop.
func.func @sorts_in_a_loop(%x: tensor<3x20xi32>) -> tensor<3x20xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0:2 = stablehlo.while(%i = %zero, %rows = %x) : tensor<i32>, tensor<3x20xi32>
  cond {
    %end = stablehlo.constant dense<9> : tensor<i32>
    %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %sorted = "stablehlo.sort"(%rows) <{dimension = 1 : i64}> ({
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %less : tensor<i1>
    }) : (tensor<3x20xi32>) -> tensor<3x20xi32>
    %next = stablehlo.subtract %x, %sorted : tensor<3x20xi32>
    %one = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %j, %next : tensor<i32>, tensor<3x20xi32>
  }
  return %0#1 : tensor<3x20xi32>
}

// Three schedules side by side in one grid, and a launch that must wait for it.
// RUN: hlo-run %s --function=neighbours --target=rocdl-emu --report | FileCheck %s --check-prefix=SHARED
// SHARED: total
// SHARED: launches 2
func.func @neighbours(%x: tensor<300x170xi32>, %y: tensor<200x180xi32>, %z: tensor<51000xi32>) -> (tensor<170x300xi32>, tensor<200xi32>, tensor<51000xi32>, tensor<51000xi32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<300x170xi32>) -> tensor<170x300xi32>
  %1 = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<200x180xi32>, tensor<i32>) -> tensor<200xi32>
  %2 = stablehlo.multiply %z, %z : tensor<51000xi32>
  %3 = stablehlo.reverse %2, dims = [0] : tensor<51000xi32>
  return %0, %1, %2, %3 : tensor<170x300xi32>, tensor<200xi32>, tensor<51000xi32>, tensor<51000xi32>
}
