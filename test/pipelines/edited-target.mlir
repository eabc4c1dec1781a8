// The ops decide which target and stage IR is for, whatever its attributes have been changed to.
// RUN: mlir-hlo-opt %s --hlo-to-cpu -o %t.cpu
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=llvm' -o %t.rocdl

// RUN: sed 's/hlo.stage = "llvm"/hlo.stage = "lvm"/' %t.cpu | not hlo-run - 2>&1 | FileCheck %s --check-prefix=STAGE
// STAGE: error: hlo.stage names an unknown stage 'lvm'; did you mean 'llvm'?
// RUN: sed 's/"hlo-to-cpu"/"cpu"/' %t.cpu | not hlo-run - 2>&1 | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: error: hlo.pipeline is "cpu", which is no pipeline

// RUN: sed 's/"hlo-to-cpu"/"hlo-to-rocdl"/' %t.cpu | not hlo-run - --target=rocdl-emu 2>&1 | FileCheck %s --check-prefix=CPU
// CPU: error: this 'llvm.func' is specific to hlo-to-cpu, so hlo-to-rocdl cannot resume it
// RUN: sed 's/hlo.pipeline = "hlo-to-rocdl",//' %t.rocdl > %t.unnamed
// RUN: not hlo-run %t.unnamed 2>&1 | FileCheck %s --check-prefix=GPU
// RUN: not mlir-hlo-opt %t.unnamed --hlo-to-nvvm=chip=sm_80 2>&1 | FileCheck %s --check-prefix=GPU
// GPU: error: this '{{.*}}' is specific to {{hlo-to-rocdl|a GPU pipeline}}, so hlo-to-{{cpu|nvvm}} cannot resume it
// RUN: not hlo-run %t.rocdl --target=rocdl-emu --chip=gfx1100 2>&1 | FileCheck %s --check-prefix=CHIP
// CHIP: error: the kernels were lowered for gfx942, but the chip is gfx1100

// RUN: sed 's/hlo.stage = "llvm"/hlo.stage = "hlo"/' %t.cpu | hlo-run - --test
// RUN: sed 's/hlo.stage = "llvm"/hlo.stage = "hlo"/' %t.rocdl | hlo-run - --test --target=rocdl-emu
// RUN: sed 's/hlo.stage = "llvm"/hlo.stage = "binary"/' %t.rocdl | hlo-run - --test --target=rocdl-emu

// Buffers that are still the host's are moved, although the stage says that they have been.
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg --hlo-fuse-kernels --hlo-bufferize --hlo-gpu-build-kernels=chip=gfx942 \
// RUN:   | sed 's/"linalg"/"kernels"/' | hlo-run - --test --target=rocdl-emu

// A size that is replaced everywhere changes neither a kernel's grid nor its loops.
// RUN: mlir-hlo-opt %S/stages.mlir --hlo-to-rocdl='chip=gfx942 compile-to=kernels' | sed 's/<2x/<9x/g' \
// RUN:   | not mlir-hlo-opt --hlo-to-rocdl=chip=gfx942 2>&1 | FileCheck %s --check-prefix=GRID
// GRID: error: a kernel that was emitted for i32[2], i32[2], i32[2] is given 'memref<9xi32>'
// RUN: mlir-hlo-opt %S/stages.mlir --hlo-to-cpu=compile-to=linalg --hlo-fuse-kernels | sed 's/<2x/<9x/g' > %t.fused
// RUN: not hlo-run %t.fused 2>&1 | FileCheck %s --check-prefix=LOOPS
// RUN: mlir-hlo-opt %t.fused --hlo-bufferize | not hlo-run - 2>&1 | FileCheck %s --check-prefix=LOOPS
// LOOPS: error: result 0, '{{tensor|memref}}<9xi32>', has 9 elements, but kernels store at most 2

// Code that names no CPU takes the one of the options; code for one CPU is refused for another.
// RUN: mlir-hlo-opt %t.cpu --hlo-to-cpu='triple=aarch64-linux-gnu' -o %t.arm
// RUN: FileCheck %s --check-prefix=NAMED < %t.arm
// NAMED: llvm.target_triple = "aarch64-unknown-linux-gnu"
// RUN: mlir-hlo-opt %t.arm --hlo-to-cpu='triple=aarch64-linux-gnu' | diff - %t.arm
// RUN: not mlir-hlo-opt %t.arm --hlo-to-cpu='triple=x86_64-linux-gnu cpu=haswell' 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: error: this IR was lowered for aarch64-unknown-linux-gnu {{.*}}, but the options ask for x86_64-unknown-linux-gnu haswell

func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> attributes {hlo.inputs = ["1,2,3"], hlo.expect = ["3,6,11"]} {
  %offsets = stablehlo.constant dense<[2.0, 4.0, 8.0]> : tensor<3xf32>
  %sum = stablehlo.add %x, %offsets : tensor<3xf32>
  return %sum : tensor<3xf32>
}
