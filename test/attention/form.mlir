// DEFINE: %{fuse} = mlir-hlo-opt --hlo-to-rocdl='chip=gfx942 compile-to=fused' --remarks-filter=hlo-fast-path
// DEFINE: %{small} = sed 's/32768/75/g; s/128x/24x/g; s/x8x/x2x/g; s/<8x/<2x/g; s/%%shifted :/%%shifted {hlo.schedule = {kind = "attention"}} :/' %s

// The only buffers are the result and those of the key ranges.
// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_90a compile-to=kernels' | FileCheck %s --check-prefix=MEMORY
// MEMORY: wgmma.mma_async
// MEMORY: func.func @main
// MEMORY-NOT: memref<{{[0-9]{9,}|.*32768x32768}}

// RUN: %{fuse} %s | FileCheck %s
// CHECK: kernel.reduce <maxnumf>
// CHECK: {hlo.live_range}
// CHECK: } {hlo.attention = "queries"}
// CHECK-NEXT: } {hlo.name = "attention_0"}

// Both stages print, parse and resume.
// RUN: %{small} > %t.mlir
// RUN: sed 's/ {hlo.schedule = {kind = "attention"}}//' %t.mlir > %t.stored.mlir
// RUN: mlir-hlo-opt %t.mlir --hlo-to-cpu=compile-to=fused | mlir-hlo-opt --hlo-to-cpu=compile-to=scheduled \
// RUN:   | hlo-run - --compare=%t.stored.mlir --atol=2e-2
// RUN: mlir-hlo-opt %t.mlir --hlo-to-rocdl='chip=gfx942 compile-to=scheduled' \
// RUN:   | hlo-run - --target=rocdl-emu --chip=gfx942 --compare=%t.stored.mlir --baseline-target=cpu --atol=2e-2

// Without its attribute, the nest gets a general schedule and the same values.
// RUN: mlir-hlo-opt %t.mlir --hlo-to-cpu=compile-to=fused | sed 's/ {hlo.attention = "queries"}//; s/, hlo.schedule = {kind = "attention"}//' \
// RUN:   | hlo-run - --compare=%t.stored.mlir --atol=2e-2

// RUN: mlir-hlo-opt %s --hlo-to-cpu='compile-to=fused fast-paths=false' --remarks-filter=hlo-fast-path 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=hlo.attention
// OFF: the scores of this softmax are stored, since fast-paths is false
// RUN: sed 's/%%shifted :/%%shifted {hlo.fusion = "never"} :/' %s | %{fuse} 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NEVER --implicit-check-not=hlo.attention
// NEVER: the scores of this softmax are stored, since an op has hlo.fusion
// RUN: %{fuse} %t.stored.mlir 2>&1 | FileCheck %s --check-prefix=SMALL --implicit-check-not=hlo.attention
// SMALL: since it has 11250 scores and 75 keys, and storing is faster below 524288 or 64

// RUN: sed 's/"attention"/&, tile = [48, 32]/' %t.mlir | not mlir-hlo-opt --hlo-to-rocdl=chip=gfx942 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TILE
// TILE: but the tile of an attention must be [rows, keys], two powers of two
// RUN: sed 's/%%weights = .*%%sums /& {hlo.fusion = "never"}/' %t.mlir | not mlir-hlo-opt --hlo-to-cpu 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FORCED
// FORCED: error: hlo.schedule is {kind = "attention"}, but the scores of this softmax must be stored, since an op has hlo.fusion

!heads = tensor<32768x8x128xbf16>
!scores = tensor<8x32768x32768xbf16>
!rows = tensor<8x32768xbf16>
!indices = tensor<8x32768x32768xi32>
!mask = tensor<8x32768x32768xi1>

func.func @main(%q: !heads, %k: !heads, %v: !heads) -> tensor<8x32768x128xbf16> {
  %lowest = stablehlo.constant dense<0xFF80> : tensor<bf16>
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %fill = stablehlo.constant dense<-1.0e30> : !scores
  %products = stablehlo.dot_general %q, %k, batching_dims = [1] x [1], contracting_dims = [2] x [2] : (!heads, !heads) -> !scores
  %query = stablehlo.iota dim = 1 : !indices
  %key = stablehlo.iota dim = 2 : !indices
  %mask = stablehlo.compare GE, %query, %key : (!indices, !indices) -> !mask
  %scores = stablehlo.select %mask, %products, %fill : !mask, !scores
  %maximum = stablehlo.reduce(%scores init: %lowest) applies stablehlo.maximum across dimensions = [2] : (!scores, tensor<bf16>) -> !rows
  %maxima = stablehlo.broadcast_in_dim %maximum, dims = [0, 1] : (!rows) -> !scores
  %shifted = stablehlo.subtract %scores, %maxima : !scores
  %exponentials = stablehlo.exponential %shifted : !scores
  %sum = stablehlo.reduce(%exponentials init: %zero) applies stablehlo.add across dimensions = [2] : (!scores, tensor<bf16>) -> !rows
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0, 1] : (!rows) -> !scores
  %weights = stablehlo.divide %exponentials, %sums : !scores
  %result = stablehlo.dot_general %weights, %v, batching_dims = [0] x [1], contracting_dims = [2] x [0] : (!scores, !heads) -> tensor<8x32768x128xbf16>
  return %result : tensor<8x32768x128xbf16>
}
