// DEFINE: %{bind} = custom-calls=reverse@%S/Inputs/gpu-module.mlir
// RUN: hlo-run %s --test --options=%{bind} --target=rocdl-emu --chip=gfx942

// The data stays on the device.
// RUN: mlir-hlo-opt %s --hlo-to-rocdl='chip=gfx942 compile-to=kernels %{bind}' \
// RUN:   | FileCheck %s --implicit-check-not=memcpy --implicit-check-not=memref.alloc
// CHECK: gpu.launch_func @{{.*}}::@reverse

// RUN: not hlo-run %s --options=custom-calls=reverse@%t.absent 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: custom-calls names the file '{{.*}}.absent', which cannot be read
// RUN: not hlo-run %s --options=custom-calls=reverse@%S/Inputs/functions.mlir 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: custom-calls binds 'reverse' to @reverse, but {{.*}} it defines @scale_rows, @sum_and_difference
// RUN: not hlo-run %s --options=custom-calls=reverse:product@%S/Inputs/functions.mlir 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: error: custom call 'reverse' is bound to @product, which has 3 parameters, but needs 2
// RUN: sed 's/4xf32/4xi32/g' %s > %t.mlir
// RUN: not hlo-run %t.mlir --options=%{bind} 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: error: custom call 'reverse' is bound to @reverse, which takes 'memref<4xf32>' for operand 0, not 'memref<4xi32>'
// RUN: not hlo-run %s --options=%{bind},reverse:other 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: error: custom-calls binds the target 'reverse' twice
// RUN: not hlo-run %s --options=%{bind} 2>&1 | FileCheck %s --check-prefix=CPU
// CPU: error: {{.*}}gpu.

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> attributes {hlo.inputs = ["1,2,3,4"], hlo.expect = ["15,7,1,-3"]} {
  %0 = stablehlo.multiply %x, %x : tensor<4xf32>
  %1 = stablehlo.custom_call @reverse(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = stablehlo.subtract %1, %x : tensor<4xf32>
  return %2 : tensor<4xf32>
}
