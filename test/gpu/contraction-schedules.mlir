// Each key of a contraction's schedule reaches the kernel, and changes no value.

// DEFINE: %{run} = hlo-run %s --test --baseline-target=cpu --compare=%t.plain.mlir --rtol=1e-4 --atol=1e-4
// RUN: sed 's/hlo[.]schedule =/unused =/' %s > %t.plain.mlir
// RUN: %{run} --target=rocdl-emu --chip=gfx942
// RUN: %{run} --target=rocdl-emu --chip=gfx1100
// RUN: %vulkan %{run} --target=vulkan 2>&1 | FileCheck %s --check-prefix=VULKAN --implicit-check-not=Validation
// VULKAN: functions passed
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=kernels' | FileCheck %s

// The slices in shared memory, for the first four functions.
// CHECK: gpu.func @kernel0({{.*}} memref<512xf32, #gpu.address_space<workgroup>>
// CHECK: gpu.func @kernel1({{.*}} memref<3072xf32, #gpu.address_space<workgroup>>
// CHECK: gpu.func @kernel2({{.*}} memref<8192xf32, #gpu.address_space<workgroup>>
// CHECK: gpu.func @kernel3({{.*}} memref<1536xf32, #gpu.address_space<workgroup>>

!lhs = tensor<70x76xf32>
!rhs = tensor<76x132xf32>
!result = tensor<70x132xf32>

// CHECK-LABEL: func @one_stage
//       CHECK:   %[[GRID:.*]] = arith.constant 15 : index
//       CHECK:   blocks in (%[[GRID]],
func.func @one_stage(%a: !lhs, %b: !rhs) -> !result {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [32, 32, 8], stages = 1}} : (!lhs, !rhs) -> !result
  return %c : !result
}

// CHECK-LABEL: func @three_stages
//       CHECK:   %[[GRID:.*]] = arith.constant 9 : index
//       CHECK:   blocks in (%[[GRID]],
func.func @three_stages(%a: !lhs, %b: !rhs) -> !result {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [32, 64, 16], stages = 3}} : (!lhs, !rhs) -> !result
  return %c : !result
}

// CHECK-LABEL: func @large_tile
//       CHECK:   %[[GRID:.*]] = arith.constant 2 : index
//       CHECK:   blocks in (%[[GRID]],
func.func @large_tile(%a: !lhs, %b: !rhs) -> !result {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [128, 128, 32], stages = 2}} : (!lhs, !rhs) -> !result
  return %c : !result
}

// CHECK-LABEL: func @every_key
//       CHECK:   %[[GRID:.*]] = arith.constant 15 : index
//       CHECK:   %[[THREADS:.*]] = arith.constant 128 : index
//       CHECK:   blocks in (%[[GRID]], {{.*}} threads in (%[[THREADS]],
func.func @every_key(%a: !lhs, %b: !rhs) -> !result {
  %c = stablehlo.dot %a, %b {hlo.schedule = {
    kind = "contraction", tile = [32, 32, 8], stages = 4, threads = 128, instruction = "fma", subgroup_tile = [16, 32],
    load_widths = [4, 2], unroll = 2, vector_width = 2, epilogue_unroll = 2, row_group = 3, merge = "none"}} : (!lhs, !rhs) -> !result
  return %c : !result
}

// CHECK-LABEL: func @split_k
//       CHECK:   %[[GRID:.*]] = arith.constant 60 : index
//       CHECK:   blocks in (%[[GRID]],
//       CHECK:   gpu.launch_func
func.func @split_k(%a: !lhs, %b: !rhs) -> !result {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [32, 32, 8], split_k = 4}} : (!lhs, !rhs) -> !result
  %d = stablehlo.tanh %c : !result
  return %d : !result
}

func.func @odd_tile(%a: tensor<30x41xf16>, %b: tensor<41x50xf16>) -> tensor<30x50xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [17, 21, 7]}} : (tensor<30x41xf16>, tensor<41x50xf16>) -> tensor<30x50xf32>
  return %c : tensor<30x50xf32>
}

// Both operands are transposed on their way to shared memory.
func.func @transposed(%a: tensor<72x64xbf16>, %b: tensor<72x136xbf16>) -> tensor<64x136xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] {hlo.schedule = {tile = [64, 64, 32], threads = 64}}
    : (tensor<72x64xbf16>, tensor<72x136xbf16>) -> tensor<64x136xf32>
  return %c : tensor<64x136xf32>
}

func.func @entry_for_each_loop(%a: tensor<3x20x24xi32>, %b: tensor<3x24x20xi32>) -> tensor<3x20x20xi32> {
  %c = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1] {hlo.schedule = {tile = [2, 16, 16, 8]}}
    : (tensor<3x20x24xi32>, tensor<3x24x20xi32>) -> tensor<3x20x20xi32>
  return %c : tensor<3x20x20xi32>
}

func.func @matrix_by_vector(%a: tensor<40x50xf32>, %b: tensor<50x1xf32>) -> tensor<40x1xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [16, 16, 16]}} : (tensor<40x50xf32>, tensor<50x1xf32>) -> tensor<40x1xf32>
  return %c : tensor<40x1xf32>
}
