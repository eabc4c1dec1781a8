// RUN: mlir-opt %load_plugins %s --split-input-file --verify-diagnostics

// expected-error @+1 {{unknown attribute `nothing` in dialect `stablehlo`}}
module attributes {mhlo.attr = #stablehlo.nothing<>} {}

// -----

// expected-error @+1 {{unknown or repeated field 'lhs'}}
module attributes {mhlo.attr = #stablehlo.dot<lhs = [0]>} {}

// -----

// expected-error @+1 {{missing field 'type'}}
module attributes {mhlo.attr = #mhlo.channel_handle<handle = 1>} {}

// -----

// expected-error @+1 {{a layout needs 'b', 'f' and each spatial dimension from 0 up, once each}}
module attributes {mhlo.attr = #stablehlo.conv<[b, 1, f]x[0, i, o]->[b, 0, f]>} {}

// -----

// expected-error @+1 {{expected dot_dimension_numbers = #mhlo.dot<...>}}
module attributes {mhlo.attr = #mhlo.ragged_dot<lhs_ragged_dimensions = [0]>} {}

// -----

// expected-error @+1 {{result_index cannot be empty}}
module attributes {mhlo.attr = #mhlo.result_alias<result_index = []>} {}

// -----

// expected-error @+1 {{is no function, so cannot have #mhlo.result_alias<result_index = [0]>}}
module attributes {mhlo.attr = #mhlo.result_alias<result_index = [0]>} {}

// -----

// expected-error @+1 {{mode HIGHEST needs tolerances of zero, but has atol = 0.000000e+00, rtol = 0.000000e+00, ulps = 2}}
module attributes {mhlo.attr = #stablehlo.result_accuracy<ulps = 2, mode = #stablehlo.result_accuracy_mode<HIGHEST>>} {}

// -----

// expected-error @+1 {{has 2 bounds for a rank of 1}}
func.func private @f(tensor<?xf32, #stablehlo.bounds<2, 2>>) -> tensor<f32>

// -----

// expected-error @+1 {{dimension 0 cannot have the bound 4; a bound is not negative, and is `?` where the size is static}}
func.func private @f(tensor<4xf32, #stablehlo.bounds<4>>) -> tensor<f32>

// -----

// expected-error @+1 {{has #mhlo.result_alias<result_index = [1]> on argument 0, but no such result}}
func.func private @f(tensor<f32> {mhlo.alias = #mhlo.result_alias<result_index = [1]>}) -> tensor<f32>

// -----

// expected-error @+1 {{cannot alias an argument of 'tensor<i32>' with a result of 'tensor<f32>'}}
func.func private @f(tensor<i32> {mhlo.alias = #mhlo.result_alias<result_index = [0]>}) -> tensor<f32>

// -----

// expected-error @+1 {{needs one replication flag, or one for each of the 1 tensors of argument 0, but has [true, false]}}
func.func private @f(tensor<f32> {mhlo.parameter_replication = [true, false]}) -> tensor<f32>

// -----

// expected-error @+1 {{needs a function @main, and an array in "mhlo.spmd_parameters_sharding"}}
module attributes {mhlo.spmd_parameters_sharding = []} {}

// -----

// expected-error @+1 {{has 0 shardings for 1 arguments}}
module attributes {mhlo.spmd_parameters_sharding = []} {
  func.func private @main(tensor<f32>)
}

// -----

// expected-error @+1 {{prefetches #mhlo.cross_program_prefetch<parameter = 0, indices = [1]>, which is no argument of @main}}
module attributes {mhlo.cross_program_prefetches = [#mhlo.cross_program_prefetch<parameter = 0, indices = [1]>]} {
  func.func private @main(tensor<f32>)
}

// -----

// The module's attribute is verified before the function that it speaks of.
module attributes {mhlo.spmd_parameters_sharding = []} {
  // expected-error @+1 {{requires attribute 'function_type'}}
  "func.func"() <{sym_name = "main"}> ({}) : () -> ()
}

// -----

// expected-error @below {{a part of the axis "y" needs positive sizes, but has (4)0}}
func.func private @f() attributes {a = #sdy.axis_ref "y":(4)0}

// -----

func.func @encoded_padding(%x: tensor<1x4x1xf32>, %w: tensor<1x1x1xf32>) {
  // expected-error @below {{needs padding to be a tensor without an encoding}}
  %y = "stablehlo.convolution"(%x, %w) {
    dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
    padding = dense<0> : tensor<1x2xi64, "odd">,
    feature_group_count = 1 : i64, batch_group_count = 1 : i64
  } : (tensor<1x4x1xf32>, tensor<1x1x1xf32>) -> tensor<1x4x1xf32>
  return
}
