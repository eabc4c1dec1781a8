// Donated arguments are updated in place, and give the values of the same
// program without donation.

// RUN: sed 's/tf.aliasing_output/test.alias/g; s/jax.buffer_donor/test.donor/g' %s > %t.mlir
// DEFINE: %{target} = cpu
// DEFINE: %{run} = hlo-run %s --target=%{target}
// DEFINE: %{peak} = %{run} --benchmark=2 --print-limit=1
// DEFINE: %{check} = %{run} --test --compare=%t.mlir --baseline-target=cpu --atol=1e-4 --rtol=1e-4 && \
// DEFINE:   %{peak} --function=update_row | FileCheck %s && \
// DEFINE:   %{peak} --function=update_rows_in_loop | FileCheck %s && \
// DEFINE:   %{peak} --function=update_row_if | FileCheck %s && \
// DEFINE:   %{peak} --function=update_reshaped | FileCheck %s && \
// DEFINE:   %{peak} --function=apply_momentum | FileCheck %s
// RUN: %{check}
// REDEFINE: %{target} = rocdl-emu
// RUN: %{check}
// REDEFINE: %{target} = vulkan
// RUN: %{check}

// A !matrix has 17956 bytes, and those calls allocate less than 1000.
// CHECK: peak memory of a call, results included: {{[0-9][0-9]?[0-9]?}} bytes

!matrix = tensor<67x67xf32>
!row = tensor<1x67xf32>
!index = tensor<i32>

func.func @update_row(%cache: !matrix {tf.aliasing_output = 1 : i32}, %row: !row, %i: !index) -> (!row, !matrix) {
  %old = stablehlo.dynamic_slice %cache, %i, %i, sizes = [1, 67] : (!matrix, !index, !index) -> !row
  %new = stablehlo.dynamic_update_slice %cache, %row, %i, %i : (!matrix, !row, !index, !index) -> !matrix
  return %old, %new : !row, !matrix
}

func.func @update_rows_in_loop(%cache: !matrix {jax.buffer_donor = true}, %row: !row, %count: !index) -> !matrix {
  %zero = stablehlo.constant dense<0> : !index
  %one = stablehlo.constant dense<1> : !index
  %loop:2 = stablehlo.while(%i = %zero, %state = %cache) : !index, !matrix
  cond {
    %more = stablehlo.compare LE, %i, %count : (!index, !index) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %new = stablehlo.dynamic_update_slice %state, %row, %i, %zero : (!matrix, !row, !index, !index) -> !matrix
    %next = stablehlo.add %i, %one : !index
    stablehlo.return %next, %new : !index, !matrix
  }
  return %loop#1 : !matrix
}

func.func @update_row_if(%cache: !matrix {tf.aliasing_output = 0 : i32}, %row: !row, %i: !index) -> !matrix {
  %two = stablehlo.constant dense<2> : !index
  %condition = stablehlo.compare GE, %i, %two : (!index, !index) -> tensor<i1>
  %result = "stablehlo.if"(%condition) ({
    %new = stablehlo.dynamic_update_slice %cache, %row, %i, %i : (!matrix, !row, !index, !index) -> !matrix
    stablehlo.return %new : !matrix
  }, {
    stablehlo.return %cache : !matrix
  }) : (tensor<i1>) -> !matrix
  return %result : !matrix
}

func.func @update_reshaped(%cache: !matrix {jax.buffer_donor = true}, %part: tensor<5xf32>, %i: !index) -> !matrix {
  %flat = stablehlo.reshape %cache : (!matrix) -> tensor<4489xf32>
  %new = stablehlo.dynamic_update_slice %flat, %part, %i : (tensor<4489xf32>, tensor<5xf32>, !index) -> tensor<4489xf32>
  %result = stablehlo.reshape %new : (tensor<4489xf32>) -> !matrix
  return %result : !matrix
}

func.func @apply_momentum(%weights: !matrix {jax.buffer_donor = true}, %velocity: !matrix {jax.buffer_donor = true},
                          %gradient: !matrix) -> (!matrix, !matrix) {
  %new_velocity = stablehlo.add %velocity, %gradient : !matrix
  %new_weights = stablehlo.subtract %weights, %new_velocity : !matrix
  return %new_weights, %new_velocity : !matrix, !matrix
}

// In the rest, a donated argument is still needed where a result is written.

func.func @old_value_is_returned(%cache: !matrix {tf.aliasing_output = 0 : i32}, %row: !row, %i: !index)
    -> (!matrix, !matrix, !matrix) {
  %new = stablehlo.dynamic_update_slice %cache, %row, %i, %i : (!matrix, !row, !index, !index) -> !matrix
  return %new, %cache, %cache : !matrix, !matrix, !matrix
}

func.func @add_transpose(%x: !matrix {tf.aliasing_output = 0 : i32}) -> !matrix {
  %transposed = stablehlo.transpose %x, dims = [1, 0] : (!matrix) -> !matrix
  %sum = stablehlo.add %x, %transposed : !matrix
  return %sum : !matrix
}

func.func @shift_rows(%x: !matrix {tf.aliasing_output = 0 : i32}) -> !matrix {
  %one = stablehlo.constant dense<1> : !index
  %head = stablehlo.slice %x [0:66, 0:67] : (!matrix) -> tensor<66x67xf32>
  %new = stablehlo.dynamic_update_slice %x, %head, %one, %one : (!matrix, tensor<66x67xf32>, !index, !index) -> !matrix
  return %new : !matrix
}

func.func @swap(%x: !matrix {tf.aliasing_output = 0 : i32}, %y: !matrix {tf.aliasing_output = 1 : i32})
    -> (!matrix, !matrix) {
  %negated = stablehlo.negate %y : !matrix
  %difference = stablehlo.subtract %x, %y : !matrix
  return %negated, %difference : !matrix, !matrix
}

func.func @square(%x: !matrix {tf.aliasing_output = 0 : i32}) -> !matrix {
  %product = stablehlo.dot %x, %x : (!matrix, !matrix) -> !matrix
  return %product : !matrix
}

// Partial sums of a long reduction must not replace the addend.
func.func @add_product(%x: tensor<19x35xf32> {tf.aliasing_output = 0 : i32}, %lhs: tensor<19x4100xf32>,
                       %rhs: tensor<4100x35xf32>) -> tensor<19x35xf32> {
  %product = stablehlo.dot %lhs, %rhs : (tensor<19x4100xf32>, tensor<4100x35xf32>) -> tensor<19x35xf32>
  %sum = stablehlo.add %x, %product : tensor<19x35xf32>
  return %sum : tensor<19x35xf32>
}

func.func @subtract_row_sums(%x: !matrix {tf.aliasing_output = 0 : i32}) -> !matrix {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (!matrix, tensor<f32>) -> tensor<67xf32>
  %broadcast = stablehlo.broadcast_in_dim %sums, dims = [0] : (tensor<67xf32>) -> !matrix
  %difference = stablehlo.subtract %x, %broadcast : !matrix
  return %difference : !matrix
}

func.func @update_dynamic(%x: tensor<?xf32> {tf.aliasing_output = 0 : i32}, %part: tensor<1xf32>, %i: !index)
    -> tensor<?xf32> attributes {hlo.inputs = ["3xf32=1,2,3", "7", "1"], hlo.expect = ["3xf32=1,7,3"]} {
  %new = stablehlo.dynamic_update_slice %x, %part, %i : (tensor<?xf32>, tensor<1xf32>, !index) -> tensor<?xf32>
  return %new : tensor<?xf32>
}
