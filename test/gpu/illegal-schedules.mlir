// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=scheduled' --split-input-file --verify-diagnostics -o /dev/null

!t = tensor<512x512xf32>
func.func @contraction(%a: !t) -> (!t, !t, !t, !t, !t, !t, !t, !t) {
  // expected-error @+1 {{needs 262144 bytes of shared memory, but the limit is 65536}}
  %0 = stablehlo.dot %a, %a {hlo.schedule = {tile = [256, 256, 128], instruction = "fma"}} : (!t, !t) -> !t
  // expected-error @+1 {{did you mean 'stages'}}
  %1 = stablehlo.dot %0, %a {hlo.schedule = {stage = 2}} : (!t, !t) -> !t
  // expected-error @+1 {{stages is 0, but must be an integer from 1 to 16}}
  %2 = stablehlo.dot %1, %a {hlo.schedule = {stages = 0}} : (!t, !t) -> !t
  // expected-error @+1 {{threads is 2048, but the limit is 1024}}
  %3 = stablehlo.dot %2, %a {hlo.schedule = {threads = 2048}} : (!t, !t) -> !t
  // expected-error @+1 {{instruction is "wgmma", but for these types the target has mfma.f32.16x16x4f32, mfma.f32.32x32x2f32, fma}}
  %4 = stablehlo.dot %3, %a {hlo.schedule = {instruction = "wgmma"}} : (!t, !t) -> !t
  // expected-error @+1 {{tile has 4 entries, but must have 3}}
  %5 = stablehlo.dot %4, %a {hlo.schedule = {tile = [8, 8, 8, 8]}} : (!t, !t) -> !t
  // expected-error @+1 {{needs 1024 threads, but the limit is 64}}
  %6 = stablehlo.dot %5, %a {hlo.schedule = {tile = [64, 64, 8], subgroup_tile = [16, 16], threads = 64}} : (!t, !t) -> !t
  // expected-error @+1 {{row_group is 9, but must be at most 8}}
  %7 = stablehlo.dot %6, %a {hlo.schedule = {tile = [64, 64, 8], row_group = 9}} : (!t, !t) -> !t
  return %0, %1, %2, %3, %4, %5, %6, %7 : !t, !t, !t, !t, !t, !t, !t, !t
}

// -----

!t = tensor<48x48xf32>
func.func @pipeline(%a: !t) -> (!t, !t) {
  // expected-error @+1 {{split_k is 5, but must be a proper divisor of 48}}
  %0 = stablehlo.dot %a, %a {hlo.schedule = {split_k = 5}} : (!t, !t) -> !t
  // expected-error @+1 {{async_copies is true, but the target has none}}
  %1 = stablehlo.dot %0, %a {hlo.schedule = {async_copies = true}} : (!t, !t) -> !t
  return %0, %1 : !t, !t
}

// -----

!t = tensor<30x30xf32>
func.func @elementwise(%a: !t) -> (!t, !t, !t, !t) {
  // expected-error @+1 {{vector_width is 4, but the limit is 2}}
  %0 = stablehlo.exponential %a {hlo.schedule = {vector_width = 4}} : !t
  // expected-error @+1 {{stages is 2, but the limit is 1}}
  %1 = stablehlo.tanh %a {hlo.schedule = {stages = 2}} : !t
  // expected-error @+1 {{kind is "sort", but the nest does not have that form}}
  %2 = stablehlo.sine %a {hlo.schedule = {kind = "sort"}} : !t
  // expected-error @+1 {{threads is 96, but must be a power of two}}
  %3 = stablehlo.cosine %a {hlo.schedule = {threads = 96}} : !t
  return %0, %1, %2, %3 : !t, !t, !t, !t
}

// -----

// expected-error @+1 {{subgroup_size is 48, but must be a power of two of at most 64}}
module attributes {hlo.target = #kernel.target<"gpu", {subgroup_size = 48}>} {
}
