// An edited hlo.target decides the schedules, and remarks give the reasons.

// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=kernels' --remarks-filter='hlo-.*' 2> %t.remarks \
// RUN:   | FileCheck %s --implicit-check-not=amdgpu.mfma
// RUN: FileCheck %s --input-file=%t.remarks --check-prefix=REMARK
// RUN: sed '/^module/s/attributes.*/{/' %s > %t.plain.mlir
// RUN: hlo-run %s --target=rocdl-emu --chip=gfx942 --baseline-target=cpu --compare=%t.plain.mlir --atol=1e-4

// REMARK: target.mlir:[[#@LINE+9]]:{{.*}}no matrix instruction for operands of type f16
// REMARK: target.mlir:[[#@LINE+8]]:{{.*}}dot_general_0 gets {{.*}}instruction = "fma"{{.*}} estimated cost

// CHECK: gpu.dynamic_shared_memory
// CHECK: math.fma
// CHECK: %[[THREADS:.*]] = arith.constant 64 : index
// CHECK: threads in (%[[THREADS]], {{.*}} dynamic_shared_memory_size
module attributes {hlo.target = #kernel.target<"gpu", {matrix_instructions = [], max_threads = 64, static_shared_memory = 256}>} {
  func.func @main(%a: tensor<40x48xf16>, %b: tensor<48x40xf16>) -> tensor<40x40xf32> {
    %c = stablehlo.dot %a, %b : (tensor<40x48xf16>, tensor<48x40xf16>) -> tensor<40x40xf32>
    return %c : tensor<40x40xf32>
  }
}
