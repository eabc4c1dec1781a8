// Products with wgmma: each layout and swizzle, and each way to fill the ring.

// RUN: sed 's/hlo[.]schedule =/unused =/' %s > %t.plain.mlir
// RUN: hlo-run %s --test --target=nvvm-emu --chip=sm_90a --baseline-target=cpu --compare=%t.plain.mlir --rtol=1e-4 --atol=2e-4
// RUN: mlir-hlo-opt %s --hlo-to-nvvm='chip=sm_90a dump-dir=%t' -o /dev/null
// RUN: FileCheck %s < %t/kernels.ptx
// RUN: %if cuda-toolkit %{ %cuda/bin/ptxas -arch=sm_90a %t/kernels.ptx -o /dev/null 2>&1 | count 0 %}

// CHECK: .extern .shared .align 1024

// Two workgroups take six tiles, with remainders along all loops.
// CHECK-LABEL: .entry kernel0(
//  CHECK-NEXT:   .param .align 64 .b8 kernel0_param_0[128]
//   CHECK-DAG:   cp.async.bulk.tensor.2d
//   CHECK-DAG:   wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {{.*}}, 1, 1, 1, 0, 1;
func.func @persistent(%a: tensor<300x200xbf16>, %b: tensor<200x136xbf16>) -> tensor<300x136xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [128, 128, 64], stages = 3, threads = 256, workgroups = 2, row_group = 2, vector_width = 4}}
    : (tensor<300x200xbf16>, tensor<200x136xbf16>) -> tensor<300x136xf32>
  return %c : tensor<300x136xf32>
}

// CHECK-LABEL: .entry kernel1(
//       CHECK:   wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {{.*}}, 1, 1, 1, 1, 0;
func.func @swizzle_64(%a: tensor<72x136xf16>, %b: tensor<40x72xf16>) -> tensor<136x40xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [0] x [1] {hlo.schedule = {tile = [128, 32, 32], stages = 2, threads = 128, instruction = "wgmma.f16", vector_width = 8}}
    : (tensor<72x136xf16>, tensor<40x72xf16>) -> tensor<136x40xf32>
  return %c : tensor<136x40xf32>
}

func.func @swizzle_32(%a: tensor<2x24x104xf16>, %b: tensor<2x104x88xf16>) -> tensor<2x24x88xf32> {
  %c = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1]
    {hlo.schedule = {tile = [64, 96, 48], stages = 1, threads = 256, instruction = "wgmma.f16"}}
    : (tensor<2x24x104xf16>, tensor<2x104x88xf16>) -> tensor<2x24x88xf32>
  return %c : tensor<2x24x88xf32>
}

// The producers gather the input, and TMA copies the filter.
// CHECK-LABEL: .entry kernel3(
//   CHECK-DAG:   cp.async.cg.shared.global
//   CHECK-DAG:   cp.async.bulk.tensor.2d
//   CHECK-DAG:   fence.proxy.async
func.func @convolution(%x: tensor<2x9x7x24xbf16>, %w: tensor<3x3x24x40xbf16>) -> tensor<2x9x7x40xf32> {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64, hlo.schedule = {tile = [64, 64, 32], stages = 5, workgroups = 1}}
    : (tensor<2x9x7x24xbf16>, tensor<3x3x24x40xbf16>) -> tensor<2x9x7x40xf32>
  return %0 : tensor<2x9x7x40xf32>
}

// CHECK-LABEL: .entry kernel4(
//   CHECK-NOT:   cp.async.bulk
//       CHECK:   ret;
func.func @unaligned(%a: tensor<33x75xbf16>, %b: tensor<75x42xbf16>) -> tensor<33x42xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [64, 32, 16], stages = 4, producer_threads = 128}}
    : (tensor<33x75xbf16>, tensor<75x42xbf16>) -> tensor<33x42xf32>
  return %c : tensor<33x42xf32>
}

// The second tile of the rhs starts at an address that TMA cannot take.
func.func @odd_tile(%a: tensor<30x48xf16>, %b: tensor<48x56xf16>) -> tensor<30x56xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [17, 21, 16], instruction = "wgmma.f16"}} : (tensor<30x48xf16>, tensor<48x56xf16>) -> tensor<30x56xf32>
  return %c : tensor<30x56xf32>
}

func.func @packed(%a: tensor<33x75xbf16>, %b: tensor<75x41xbf16>) -> tensor<33x41xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {pack_lhs = true, pack_rhs = true}} : (tensor<33x75xbf16>, tensor<75x41xbf16>) -> tensor<33x41xf32>
  return %c : tensor<33x41xf32>
}

// The instruction takes bytes only along k, so the producers transpose the rhs.
func.func @transposed_bytes(%a: tensor<40x144xi8>, %b: tensor<144x48xi8>) -> tensor<40x48xi32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [64, 48, 64], instruction = "wgmma.s8"}} : (tensor<40x144xi8>, tensor<144x48xi8>) -> tensor<40x48xi32>
  return %c : tensor<40x48xi32>
}

// Each part has several blocks of slices, of which the last is short.
func.func @long_split_sum(%a: tensor<8x1424xbf16>, %b: tensor<1424x32xbf16>) -> tensor<8x32xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {instruction = "wgmma.bf16", split_k = 2}} : (tensor<8x1424xbf16>, tensor<1424x32xbf16>) -> tensor<8x32xf32>
  return %c : tensor<8x32xf32>
}

func.func @bias_and_residual(%a: tensor<70x32xf16>, %b: tensor<32x72xf16>, %bias: tensor<72xf32>, %x: tensor<70x72xf32>) -> tensor<70x72xf32> {
  %c = stablehlo.dot %a, %b {hlo.schedule = {tile = [64, 64, 32], instruction = "wgmma.f16", vector_width = 4, epilogue_unroll = 4}}
    : (tensor<70x32xf16>, tensor<32x72xf16>) -> tensor<70x72xf32>
  %rows = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<72xf32>) -> tensor<70x72xf32>
  %biased = stablehlo.add %c, %rows : tensor<70x72xf32>
  %y = stablehlo.add %biased, %x : tensor<70x72xf32>
  return %y : tensor<70x72xf32>
}

func.func @dynamic_rows(%a: tensor<?x64xf16>, %b: tensor<64x32xf16>) -> tensor<?x32xf32>
    attributes {hlo.inputs = ["130x64xf16=0.5", "64x32xf16=3"]} {
  %c = stablehlo.dot %a, %b {hlo.schedule = {instruction = "wgmma.f16"}} : (tensor<?x64xf16>, tensor<64x32xf16>) -> tensor<?x32xf32>
  return %c : tensor<?x32xf32>
}

func.func @dynamic_sum(%a: tensor<?x24xf16>, %b: tensor<?x32xf16>) -> tensor<24x32xf32>
    attributes {hlo.inputs = ["300x24xf16=0.5", "300x32xf16=3"]} {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] {hlo.schedule = {instruction = "wgmma.f16"}}
    : (tensor<?x24xf16>, tensor<?x32xf16>) -> tensor<24x32xf32>
  return %c : tensor<24x32xf32>
}
