// Each stage's output resumes to the same result.
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=kernels' -o %t.kernels
// RUN: mlir-hlo-opt %t.kernels --hlo-to-rocdl='chip=gfx942 compile-from=kernels compile-to=llvm' -o %t.llvm
// RUN: rm -rf %t.dump
// RUN: mlir-hlo-opt %t.llvm --hlo-to-rocdl='chip=gfx942 compile-from=llvm dump-dir=%t.dump' -o %t.binary
// RUN: hlo-run %t.kernels --test --target=rocdl-emu --compile-from=kernels
// RUN: hlo-run %t.binary --test --target=rocdl-emu --compile-from=binary
// RUN: llvm-readelf --notes %t.dump/*.hsaco | FileCheck %s --check-prefix=OBJECT
// OBJECT: .name: kernel0
// OBJECT: .vgpr_spill_count: 0

// Neighbours that do not depend on each other share a launch, and equal kernels
// are built once.
// RUN: FileCheck %s --input-file=%t.kernels --check-prefix=ONCE
//     ONCE: gpu.func @kernel0
// ONCE-NOT: gpu.func
// ONCE-COUNT-2: gpu.launch_func @kernels::@kernel0
// ONCE-NOT: gpu.launch_func

// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx90a,gfx1201' | FileCheck %s --check-prefix=CHIPS
// CHIPS: gpu.binary @kernels {{.*}}__CLANG_OFFLOAD_BUNDLE__{{.*}}--gfx90a{{.*}}--gfx1201

// RUN: mlir-hlo-opt %s --hlo-to-nvvm=chip=sm_90 | FileCheck %s --check-prefix=PTX
// PTX: gpu.binary @kernels {{.*}}.target sm_90{{.*}}mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32

// RUN: not mlir-hlo-opt %s --hlo-to-rocdl 2>&1 | FileCheck %s --check-prefix=NO-CHIP
// NO-CHIP: error: no chip is given
// RUN: not hlo-run %s --target=rocdl-emu --chip=gfx999 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: unknown chip 'gfx999'; AMD's are gfx90a
// RUN: not hlo-run %s --target=hip 2>&1 | FileCheck %s --check-prefix=HIP
// HIP: error: the target hip needs the GPU's chip

func.func @main(%x: tensor<16x16xf16>, %y: tensor<16x16xf16>, %z: tensor<16x16xf16>) -> (tensor<16x16xf32>, tensor<16x16xf32>)
    attributes {hlo.inputs = ["1", "2", "3"], hlo.expect = ["32", "48"]} {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (tensor<16x16xf16>, tensor<16x16xf16>) -> tensor<16x16xf32>
  %1 = stablehlo.dot_general %x, %z, contracting_dims = [1] x [0] : (tensor<16x16xf16>, tensor<16x16xf16>) -> tensor<16x16xf32>
  return %0, %1 : tensor<16x16xf32>, tensor<16x16xf32>
}

func.func @again(%x: tensor<16x16xf16>, %y: tensor<16x16xf16>, %z: tensor<16x16xf16>) -> (tensor<16x16xf32>, tensor<16x16xf32>)
    attributes {hlo.inputs = ["1", "2", "3"], hlo.expect = ["32", "48"]} {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (tensor<16x16xf16>, tensor<16x16xf16>) -> tensor<16x16xf32>
  %1 = stablehlo.dot_general %x, %z, contracting_dims = [1] x [0] : (tensor<16x16xf16>, tensor<16x16xf16>) -> tensor<16x16xf32>
  return %0, %1 : tensor<16x16xf32>, tensor<16x16xf32>
}
