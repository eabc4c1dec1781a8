// A launch that is tiled already keeps its schedule, whichever pass or pipeline it is given to.
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=linalg --hlo-fuse-kernels --hlo-bufferize --hlo-plan-memory \
// RUN:   --hlo-schedule-cpu-kernels -o %t.scheduled
// RUN: FileCheck %s < %t.scheduled
// RUN: env HLO_GUARD_PAGES=1 hlo-run %t.scheduled --compare=%s --atol=1e-3
// RUN: mlir-hlo-opt %t.scheduled --hlo-fuse-kernels --hlo-bufferize --hlo-plan-memory --hlo-schedule-cpu-kernels \
// RUN:   | hlo-run - --compare=%s --atol=1e-3
// CHECK: cpu.once_per
// CHECK: cpu.tiles

// Without any stage, or with one that claims too much, the ops show what is left to do.
// RUN: sed 's/hlo.stage = "linalg"//' %t.scheduled | hlo-run - --compare=%s --atol=1e-3
// RUN: sed 's/"linalg"/"llvm"/' %t.scheduled | hlo-run - --compare=%s --atol=1e-3

// RUN: not hlo-run %t.scheduled --target=rocdl-emu 2>&1 | FileCheck %s --check-prefix=GPU
// RUN: mlir-hlo-opt %t.scheduled --hlo-emit-cpu-kernels -o %t.emitted
// RUN: not hlo-run %t.emitted --target=rocdl-emu 2>&1 | FileCheck %s --check-prefix=GPU
// GPU: error: this '{{kernel.launch|llvm.func}}' is specific to hlo-to-cpu, so hlo-to-rocdl cannot resume it

// RUN: sed 's/256x256xf32/128x256xf32/g' %t.scheduled | not hlo-run - 2>&1 | FileCheck %s --check-prefix=BOUNDS
// BOUNDS: error: 'kernel.load' reaches element 65535 of 'memref<128x256xf32>', which has 32768
// RUN: sed 's/256x256xf32/128x256xf32/g' %t.emitted | not hlo-run - 2>&1 | FileCheck %s --check-prefix=EMITTED
// EMITTED: error: a kernel that was emitted for f32[256,256] is given 'memref<128x256xf32>'

!matrix = tensor<256x256xf32>
func.func @main(%a: !matrix, %b: !matrix) -> !matrix {
  %c = stablehlo.dot %a, %b : (!matrix, !matrix) -> !matrix
  return %c : !matrix
}
