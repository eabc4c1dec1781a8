// A value that cannot be obeyed is an error that gives it and its limit.
// RUN: mlir-hlo-opt %s --hlo-to-cpu --split-input-file --verify-diagnostics

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{tile is [8, 8], but must be a list of 3 integers}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {tile = [8, 8]}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{tile is [0, 8, 8], but 0 is outside the range from 1 to}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {tile = [0, 8, 8]}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{unknown key 'tiles'; did you mean 'tile'?}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {tiles = [8, 8, 8]}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{tile_order is [1, 1], but must have each index from 0 to 1 once}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {tile_order = [1, 1]}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{lanes is [1, 3, 1], but each entry must be a power of two from 1 to 64}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {lanes = [1, 3, 1]}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{both must be 1 for loop 1: another loop around its body has lanes}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {lanes = [4, 4, 1]}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{unroll is [65, 1, 1], but 65 is outside the range from 1 to 64}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {unroll = [65, 1, 1]}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{stages is 9, but must be an integer from 1 to 8}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {stages = 9}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{pack_lhs is 1, but must be true, false or a dictionary of lanes and unroll}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {pack_lhs = 1}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{both must be 1 for loop 1: this part of the kernel lacks that loop}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {pack_lhs = {lanes = [1, 8, 1]}}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{constant_panel_width is 8, but must be 0: the operand that is read in vectors is not a constant}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {constant_panel_width = 8}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{compare_as_integers is true, but must be false, as the nest has no f32 or f64 maximum or minimum}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {compare_as_integers = true}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-error @below {{dot_product_length is 2, but must be 1, as the nest has no i32 dot of operands that fit in i16}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {dot_product_length = 2}}
      : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

// -----

func.func @main(%a: tensor<16x16xi8>) -> tensor<16x16xi32> {
  // expected-error @below {{dot_product_length is 2, but must be 1: tile needs an even entry for the last loop of the reduction}}
  %c = stablehlo.dot %a, %a {hlo.schedule = {dot_product_length = 2, tile = [8, 8, 7]}}
      : (tensor<16x16xi8>, tensor<16x16xi8>) -> tensor<16x16xi32>
  return %c : tensor<16x16xi32>
}
