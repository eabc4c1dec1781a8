// Each `tile` gives its own kernel, with the values of the general lowering.
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=scheduled -o %t.scheduled
// RUN: FileCheck %s --check-prefix=SCHEDULED --implicit-check-not=cpu. < %t.scheduled
// RUN: mlir-hlo-opt %t.scheduled --hlo-bufferize --hlo-schedule-cpu-kernels | FileCheck %s
// RUN: sed 's/{hlo.schedule = .*}}//' %s > %t.default
// RUN: hlo-run %s --compare=%t.default --baseline-options=fast-paths=false --atol=1e-4

// Resuming gives the code of a straight run.
// RUN: mlir-hlo-opt %s --hlo-to-cpu -o %t.straight
// RUN: mlir-hlo-opt %t.scheduled --hlo-to-cpu | diff - %t.straight
// RUN: mlir-hlo-opt %s --hlo-to-cpu=compile-to=fused | mlir-hlo-opt --hlo-to-cpu | diff - %t.straight

// SCHEDULED: hlo.target = #kernel.target<"cpu", {
// SCHEDULED: lanes = [{{.*}}tile = [12, 16, 90]
// SCHEDULED: lanes = [{{.*}}tile = [25, 35, 32]
// SCHEDULED: lanes = [{{.*}}stages = 2{{.*}}tile = [50, 7, 45]

// CHECK: kernel.parallel ({{.*}}) in (5, 5)
// CHECK: kernel.reduce {{.*}} in (90)
// CHECK: kernel.parallel ({{.*}}) in (2, 2)
// CHECK: kernel.sequence ({{.*}}) in (3)
// CHECK: kernel.parallel ({{.*}}) in (10)
// CHECK: kernel.sequence ({{.*}}) in (2)
// CHECK: cpu.prefetch = 1

!lhs = tensor<50x90xf32>
!rhs = tensor<90x70xf32>
!product = tensor<50x70xf32>
func.func @main(%a: !lhs, %b: !rhs, %c: !rhs, %d: !rhs) -> (!product, !product, !product) {
  %0 = stablehlo.dot %a, %b {hlo.schedule = {tile = [12, 16, 90]}} : (!lhs, !rhs) -> !product
  %1 = stablehlo.dot %a, %c {hlo.schedule = {tile = [25, 35, 32]}} : (!lhs, !rhs) -> !product
  %2 = stablehlo.dot %a, %d {hlo.schedule = {tile = [50, 7, 45], stages = 2}} : (!lhs, !rhs) -> !product
  return %0, %1, %2 : !product, !product, !product
}
